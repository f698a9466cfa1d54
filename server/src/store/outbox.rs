//! Alerts that have not been delivered yet, in the order in which they arose.

use sqlx::AnyConnection;

use super::{Result, Store, parse_or_warn};
use crate::model::to_json;
use crate::records::Alert;

impl Store {
    /// The oldest alert of each lane. A lane is a kind of finding, so one finding's alerts stay in order.
    pub async fn next_alerts(&self) -> Result<Vec<Alert>> {
        let sql = "SELECT id, document FROM (\
                       SELECT id, document, revision, ordinal, \
                           ROW_NUMBER() OVER (PARTITION BY lane ORDER BY revision, ordinal) AS turn FROM outbox\
                   ) AS queued WHERE turn = 1 ORDER BY revision, ordinal";
        let rows: Vec<(String, String)> = sqlx::query_as(sql).fetch_all(&self.pool).await?;
        let mut alerts = Vec::new();
        for (id, document) in rows {
            match parse_or_warn("outbox", &id, &document) {
                Some(alert) => alerts.push(alert),
                // It would hold up its lane for ever.
                None => self.remove_alert(&id).await?,
            }
        }
        Ok(alerts)
    }

    pub async fn remove_alert(&self, id: &str) -> Result<()> {
        sqlx::query("DELETE FROM outbox WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn outbox_depth(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT COUNT(*) FROM outbox").fetch_one(&self.pool).await?)
    }
}

pub(super) async fn insert(connection: &mut AnyConnection, revision: i64, alerts: &[Alert]) -> Result<()> {
    for (ordinal, alert) in (0_i64..).zip(alerts) {
        sqlx::query(
            "INSERT INTO outbox (id, lane, revision, ordinal, document) VALUES ($1, $2, $3, $4, $5) \
             ON CONFLICT DO NOTHING",
        )
        .bind(&alert.id)
        .bind(alert.findings[0].kind.to_string())
        .bind(revision)
        .bind(ordinal)
        .bind(to_json(alert))
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
