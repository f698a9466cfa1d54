//! Delivers the outbox to a webhook, at least once and in order for each finding.

mod message;
mod webhook;

use std::collections::HashMap;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;
pub use webhook::{Webhook, WebhookSettings};

use crate::model::{DAY, Time};
use crate::store::{Store, StoreError};

const TICK: Duration = Duration::from_millis(500);
const RETRY_SECONDS: [u64; 7] = [2, 5, 10, 20, 60, 120, 300];
/// An alert that is refused for this long is dropped, so that it does not hold up newer ones for ever.
const GIVE_UP_AFTER: Duration = DAY.saturating_mul(7);

pub struct Courier {
    store: Store,
    webhook: Webhook,
    /// By alert: how often it was refused, and when to try again. A restart tries everything at once.
    refused: HashMap<String, (usize, Instant)>,
}

impl Courier {
    pub fn new(store: Store, webhook: Webhook) -> Self {
        Self { store, webhook, refused: HashMap::new() }
    }

    /// Only the process that collects delivers, so that no alert is sent twice.
    pub async fn run(mut self, is_leader: impl Fn() -> bool) {
        loop {
            let outcome = if is_leader() { self.deliver_due().await } else { Ok(false) };
            if !outcome.inspect_err(|error| tracing::debug!(%error, "cannot reach the outbox")).unwrap_or(false) {
                tokio::time::sleep(TICK).await;
            }
        }
    }

    /// Says whether anything went out, in which case more may be waiting behind it.
    async fn deliver_due(&mut self) -> Result<bool, StoreError> {
        let mut alerts = self.store.next_alerts().await?;
        self.refused.retain(|id, _| alerts.iter().any(|alert| alert.id == *id));
        alerts.retain(|alert| self.refused.get(&alert.id).is_none_or(|(_, due)| *due <= Instant::now()));
        let deliveries = alerts.iter().map(async |alert| {
            let outcome = self.webhook.announce(alert).await;
            if outcome.is_ok() || Time::now().since(alert.at) > GIVE_UP_AFTER {
                // Sending it again while the database is down would double it.
                while self.store.remove_alert(&alert.id).await.is_err() {
                    tokio::time::sleep(TICK).await;
                }
            }
            outcome
        });
        let outcomes = join_all(deliveries).await;
        for (alert, error) in
            alerts.iter().zip(&outcomes).filter_map(|(alert, outcome)| Some((alert, outcome.as_ref().err()?)))
        {
            let attempts = self.refused.get(&alert.id).map_or(0, |(attempts, _)| *attempts);
            let pause = Duration::from_secs(RETRY_SECONDS[attempts.min(RETRY_SECONDS.len() - 1)])
                .mul_f64(0.8 + fastrand::f64() / 5.0);
            tracing::warn!(alert = alert.id, attempt = attempts + 1, "{error}");
            self.refused.insert(alert.id.clone(), (attempts + 1, Instant::now() + pause));
        }
        Ok(outcomes.iter().any(Result::is_ok))
    }
}
