//! Alerts that have not been delivered yet, in the order in which they arose.

use sqlx::AnyConnection;

use super::{Result, Store, parse_or_warn};
use crate::model::to_json;
use crate::records::Alert;

impl Store {
    /// Oldest first.
    pub async fn queued_alerts(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT id FROM outbox ORDER BY revision, ordinal").fetch_all(&self.pool).await?)
    }

    /// None if it has gone. A damaged one is removed.
    pub async fn alert(&self, id: &str) -> Result<Option<Alert>> {
        let query = sqlx::query_scalar("SELECT document FROM outbox WHERE id = $1").bind(id);
        let document: Option<String> = query.fetch_optional(&self.pool).await?;
        let alert = document.and_then(|document| parse_or_warn("outbox", id, &document));
        if alert.is_none() {
            self.remove_alert(id).await?;
        }
        Ok(alert)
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
