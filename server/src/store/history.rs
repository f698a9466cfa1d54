//! What changed and when.

use sqlx::{AnyConnection, AssertSqlSafe};

use super::{Result, Store, storable};
use crate::model::{AccountId, SetId, Time};
use crate::records::{Event, Sample};

#[derive(Clone, Debug, Default)]
pub struct HistoryFilter {
    pub stackset: Option<SetId>,
    pub account: Option<AccountId>,
    pub kind: Option<crate::records::EventKind>,
}

const MATCHES: &str = "($1 = '' OR stackset = $1) AND accounts LIKE $2 AND ($3 = '' OR kind = $3)";

impl HistoryFilter {
    fn arguments(&self) -> [String; 3] {
        let account = self.account.as_ref().map_or("%".to_owned(), |account| format!("%{account}%"));
        [
            storable(self.stackset.as_deref().unwrap_or_default()),
            account,
            self.kind.map(|kind| kind.to_string()).unwrap_or_default(),
        ]
    }
}

impl Store {
    /// Newest first, from the event after the one with the id `after`. Their accounts are not loaded.
    pub async fn history(&self, filter: &HistoryFilter, after: Option<&str>, limit: usize) -> Result<Vec<Event>> {
        let sql = format!(
            "SELECT id, happened_at, kind, summary, stackset, actor FROM history WHERE {MATCHES} AND id < $4 ORDER \
             BY id DESC LIMIT $5"
        );
        let query =
            sqlx::query_as::<_, (String, i64, String, String, Option<String>, Option<String>)>(AssertSqlSafe(sql));
        let query = filter.arguments().into_iter().fold(query, |query, argument| query.bind(argument));
        let rows = query.bind(after.unwrap_or("g")).bind(limit as i64).fetch_all(&self.pool).await?;
        let events = rows.into_iter().filter_map(|(id, at, kind, summary, stackset, actor)| {
            let stackset = stackset.as_deref().map(SetId::from);
            Some(Event {
                id,
                at: Time::from_millis(at),
                kind: kind.parse().ok()?,
                summary,
                stackset,
                accounts: Vec::new(),
                actor,
            })
        });
        Ok(events.collect())
    }

    pub async fn count_history(&self, filter: &HistoryFilter) -> Result<usize> {
        let query =
            sqlx::query_scalar::<_, i64>(AssertSqlSafe(format!("SELECT COUNT(*) FROM history WHERE {MATCHES}")));
        let query = filter.arguments().into_iter().fold(query, |query, argument| query.bind(argument));
        Ok(query.fetch_one(&self.pool).await? as usize)
    }

    /// The newest `limit`, oldest first.
    pub async fn samples(&self, stackset: &SetId, limit: usize) -> Result<Vec<Sample>> {
        let sql = "SELECT taken_at, current_instances, total_instances FROM samples WHERE stackset = $1 ORDER BY \
                   taken_at DESC LIMIT $2";
        let rows: Vec<(i64, i64, i64)> =
            sqlx::query_as(sql).bind(&**stackset).bind(limit as i64).fetch_all(&self.pool).await?;
        let sample = |(at, current, total): (i64, i64, i64)| Sample {
            stackset: stackset.clone(),
            at: Time::from_millis(at),
            current: current as usize,
            total: total as usize,
        };
        Ok(rows.into_iter().rev().map(sample).collect())
    }

    pub async fn add_event(&self, event: Event) -> Result<()> {
        let mut transaction = self.begin().await?;
        insert(&mut transaction, &[event], &[]).await?;
        Ok(transaction.commit().await?)
    }

    /// Drops history from before `horizon`, and sign-ins that have ended.
    pub async fn prune(&self, horizon: Time, now: Time) -> Result<()> {
        let statements = [
            ("DELETE FROM history WHERE happened_at < $1", horizon),
            // A set's last sample stays, because it still describes the present.
            (
                "DELETE FROM samples WHERE taken_at < $1 AND taken_at < (SELECT MAX(taken_at) FROM samples AS later \
                 WHERE later.stackset = samples.stackset)",
                horizon,
            ),
            ("DELETE FROM sign_ins WHERE expires_at < $1", now),
        ];
        for (sql, moment) in statements {
            sqlx::query(sql).bind(moment.millis()).execute(&self.pool).await?;
        }
        Ok(())
    }
}

pub(super) async fn insert(connection: &mut AnyConnection, events: &[Event], samples: &[Sample]) -> Result<()> {
    for event in events {
        sqlx::query(
            "INSERT INTO history (id, happened_at, kind, summary, stackset, accounts, actor) \
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        )
        .bind(&event.id)
        .bind(event.at.millis())
        .bind(event.kind.to_string())
        .bind(storable(&event.summary))
        .bind(event.stackset.as_deref().map(storable))
        .bind(itertools::join(&event.accounts, ","))
        .bind(event.actor.as_deref().map(storable))
        .execute(&mut *connection)
        .await?;
    }
    for sample in samples {
        sqlx::query(
            "INSERT INTO samples (stackset, taken_at, current_instances, total_instances) \
             VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        )
        .bind(storable(&sample.stackset))
        .bind(sample.at.millis())
        .bind(sample.current as i64)
        .bind(sample.total as i64)
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
