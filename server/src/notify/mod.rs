//! Delivers the outbox to a webhook, at least once and in order for each finding.

mod message;
mod queue;
mod webhook;

use std::time::Duration;

use futures::future::join_all;

use self::queue::Queue;
use self::webhook::Refusal;
use crate::model::{DAY, Time};
use crate::records::Alert;
use crate::store::{Store, StoreError};

pub use webhook::{Webhook, WebhookSettings};

const TICK: Duration = Duration::from_millis(500);
/// An alert that is refused for this long is dropped, so that it does not hold up newer ones for ever.
const GIVE_UP_AFTER: Duration = DAY.saturating_mul(7);

pub struct Courier {
    store: Store,
    webhook: Webhook,
    /// A restart tries everything at once.
    queue: Queue,
}

impl Courier {
    pub fn new(store: Store, webhook: Webhook) -> Self {
        Self { store, webhook, queue: Queue::default() }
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
        let queued = self.store.queued_alerts().await?;
        for id in self.queue.keep_only(&queued) {
            self.store.alert(id).await?.inspect(|alert| self.queue.add(alert));
        }
        let mut alerts = Vec::new();
        for id in self.queue.due(&queued) {
            alerts.extend(self.store.alert(id).await?);
        }
        let outcomes = join_all(alerts.iter().map(|alert| self.deliver(alert))).await;
        for (alert, outcome) in alerts.iter().zip(&outcomes) {
            if let Err(refusal) = outcome {
                let attempt = self.queue.put_off(&alert.id, refusal.retry_after);
                tracing::warn!(alert = alert.id, attempt, "{refusal}");
            }
        }
        Ok(outcomes.iter().any(Result::is_ok))
    }

    async fn deliver(&self, alert: &Alert) -> Result<(), Refusal> {
        let outcome = self.webhook.announce(alert).await;
        if outcome.is_ok() || Time::now().since(alert.at) > GIVE_UP_AFTER {
            // Sending it again while the database is down would double it.
            while self.store.remove_alert(&alert.id).await.is_err() {
                tokio::time::sleep(TICK).await;
            }
        }
        outcome
    }
}
