//! Stores and searches the events that say what changed, and when.

use futures::TryStreamExt;
use rollcall_core::model::{AccountId, FindingId, SetId, Time, to_json};
use rollcall_core::records::{Audience, Event, EventKind, Finding, FindingKind, Subject};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use super::columns::without_nul;
use super::error::Result;
use super::pool::{Store, Transaction};

const EVENT_COLUMNS: &str =
    "id, happened_at, kind, summary, stackset, accounts, actor, finding, audience, setbacks";

/// The condition of every search. A filter that is not in use is bound to a value that matches all
/// rows, so that one statement serves every combination.
const CONDITION: &str = "(kind = $9 OR finding = $10 \
                          OR (($1 = '' OR SUBSTR(stackset, 1, LENGTH($1)) = $1) \
                              AND accounts LIKE $2 \
                              AND audience <> $5)) \
                         AND ($3 = '' OR kind = $3) \
                         AND ($4 = '' OR finding = $4) \
                         AND happened_at BETWEEN $6 AND $7 \
                         AND id < $8";

/// No event has this as its kind, or as its finding.
const NO_MATCH: &str = "-";

/// An event's id is hexadecimal and begins with its time, so every id sorts before this.
const ABOVE_EVERY_ID: &str = "g";

type AnyQuery = sqlx::query::Query<'static, sqlx::Any, sqlx::any::AnyArguments>;

/// Which events to find. A field that is `None` does not narrow the search.
#[derive(Clone, Debug, Default)]
pub struct HistoryFilter {
    /// A prefix of the set's id: either the whole id, or the set's name and a colon.
    pub stackset: Option<String>,
    /// An event must concern one of these accounts. They must be sorted.
    pub accounts: Option<Vec<AccountId>>,
    pub kind: Option<EventKind>,
    /// The id of a finding.
    pub finding: Option<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Whether to add the events about times when Rollcall read nothing. They concern every set and
    /// every account, although they name none.
    pub includes_outages: bool,
}

impl Store {
    /// Returns up to `limit` events, newest first. With `before_id`, only events older than that
    /// one are returned. The events' accounts are not loaded.
    pub async fn history(
        &self,
        filter: &HistoryFilter,
        before_id: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let mut before_id = before_id.unwrap_or(ABOVE_EVERY_ID).to_owned();
        // Some rows are rejected only after they have been fetched, so one query may not be enough.
        while events.len() < limit {
            let query = filter.select(EVENT_COLUMNS, &before_id, "ORDER BY id DESC LIMIT $11");
            let rows = query.bind(limit as i64).fetch_all(self.executor()).await?;
            for row in &rows {
                if filter.matches_accounts(row)
                    && let Some(event) = event_from_row(row)
                {
                    events.push(event);
                }
            }
            let may_have_more = rows.len() == limit;
            match rows.last() {
                Some(last_row) if may_have_more => before_id = last_row.get("id"),
                _ => break,
            }
        }
        events.truncate(limit);
        Ok(events)
    }

    pub async fn count_history(&self, filter: &HistoryFilter) -> Result<usize> {
        if filter.is_decided_by_sql() {
            let query = filter.select("COUNT(*)", ABOVE_EVERY_ID, "");
            let count: i64 = query.fetch_one(self.executor()).await?.get(0);
            return Ok(count as usize);
        }
        let mut rows = filter
            .select("accounts", ABOVE_EVERY_ID, "")
            .fetch(self.executor());
        let mut count = 0;
        while let Some(row) = rows.try_next().await? {
            if filter.matches_accounts(&row) {
                count += 1;
            }
        }
        Ok(count)
    }

    /// Adds an event that is not part of a collector's commit.
    pub async fn add_event(&self, event: Event) -> Result<()> {
        let mut transaction = self.begin_write().await?;
        insert(&mut transaction, &[event]).await?;
        transaction.commit().await
    }
}

impl HistoryFilter {
    /// Builds the query, with `suffix` after its condition.
    ///
    /// The query can look for one account, but not for any of several. That part of the filter is
    /// left to [`Self::matches_accounts`].
    fn select(&self, columns: &str, before_id: &str, suffix: &str) -> AnyQuery {
        let accounts_pattern = match self.accounts.as_deref() {
            Some([only_account]) => format!("%{only_account}%"),
            // This pattern requires some account, whichever it is.
            Some(_) => "_%".to_owned(),
            None => "%".to_owned(),
        };
        // Some events are meant only for the organization's history, and some only for an
        // account's.
        let excluded_audience = match self.accounts {
            Some(_) => Audience::Organization,
            None => Audience::Accounts,
        };
        let (outage_kind, outage_finding) = self.marks_of_outages();
        let sql = format!("SELECT {columns} FROM history WHERE {CONDITION} {suffix}");
        sqlx::query(AssertSqlSafe(sql))
            .bind(without_nul(self.stackset.as_deref().unwrap_or_default()))
            .bind(accounts_pattern)
            .bind(self.kind.map(|kind| kind.to_string()).unwrap_or_default())
            .bind(without_nul(self.finding.as_deref().unwrap_or_default()))
            .bind(excluded_audience.to_string())
            .bind(self.since.map_or(i64::MIN, Time::millis))
            .bind(self.until.map_or(i64::MAX, Time::millis))
            .bind(before_id.to_owned())
            .bind(outage_kind)
            .bind(outage_finding)
    }

    /// Returns the kind of event that records a downtime, and the id of the finding that says that
    /// AWS cannot be read. Neither matches any event unless the filter includes outages.
    fn marks_of_outages(&self) -> (String, String) {
        if !self.includes_outages {
            return (NO_MATCH.to_owned(), NO_MATCH.to_owned());
        }
        let finding_id = Finding::id_for(FindingKind::CollectorFailing, &Subject::organization());
        (
            EventKind::CollectionResumed.to_string(),
            finding_id.to_string(),
        )
    }

    /// Whether [`Self::select`] returns only rows that match.
    fn is_decided_by_sql(&self) -> bool {
        self.accounts
            .as_ref()
            .is_none_or(|accounts| accounts.len() == 1)
    }

    fn matches_accounts(&self, row: &AnyRow) -> bool {
        let Some(wanted) = &self.accounts else {
            return true;
        };
        let accounts: String = row.get("accounts");
        // The only rows without an account that the query returns are those about outages.
        if accounts.is_empty() {
            return true;
        }
        accounts
            .split(',')
            .any(|account| contains_account(wanted, account))
    }
}

fn contains_account(sorted_ids: &[AccountId], account: &str) -> bool {
    sorted_ids
        .binary_search_by(|id| str::cmp(id, account))
        .is_ok()
}

/// Returns `None` if the row's kind or audience is not one that this version knows.
fn event_from_row(row: &AnyRow) -> Option<Event> {
    let stackset = get_text(row, "stackset");
    let failures_json = get_text(row, "setbacks");
    Some(Event {
        id: row.get("id"),
        at: Time::from_millis(row.get("happened_at")),
        kind: get_text(row, "kind")?.parse().ok()?,
        summary: row.get("summary"),
        stackset: stackset.as_deref().map(SetId::from),
        accounts: Vec::new(),
        actor: get_text(row, "actor"),
        finding: get_text(row, "finding").map(FindingId::from),
        audience: get_text(row, "audience")?.parse().ok()?,
        failures: failures_json.and_then(|json| serde_json::from_str(&json).ok()),
    })
}

fn get_text(row: &AnyRow, column: &str) -> Option<String> {
    row.get(column)
}

/// Adds events. One whose id is already stored is skipped.
pub(super) async fn insert(transaction: &mut Transaction, events: &[Event]) -> Result<()> {
    let sql = "INSERT INTO history (id, happened_at, kind, summary, stackset, accounts, actor, \
               finding, audience, setbacks) \
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING";
    for event in events {
        sqlx::query(sql)
            .bind(&event.id)
            .bind(event.at.millis())
            .bind(event.kind.to_string())
            .bind(without_nul(&event.summary))
            .bind(event.stackset.as_deref().map(without_nul))
            .bind(itertools::join(&event.accounts, ","))
            .bind(event.actor.as_deref().map(without_nul))
            .bind(event.finding.as_deref())
            .bind(event.audience.to_string())
            .bind(event.failures.as_ref().map(to_json))
            .execute(transaction.executor())
            .await?;
    }
    Ok(())
}
