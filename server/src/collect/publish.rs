//! Judges what has been read, stores it with all that follows from it, and only then shows it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::lease::LEASE;
use super::{Alerting, Collector};
use crate::assess::findings;
use crate::assess::snapshot::Snapshot;
use crate::assess::timeline::{Circumstances, Happenings, Reconciliation};
use crate::fleet::Fleet;
use crate::model::{Facts, Time};
use crate::records::{Journal, Mute, OpenFinding};
use crate::store::{Batch, StoreError};

/// Some findings open by the passing of time alone.
const AT_LEAST_EVERY: Duration = Duration::from_secs(30);
const COMMIT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Publisher {
    /// The revision that the ledger was loaded from; none once it has departed from the database.
    pub loaded: Option<i64>,
    /// False in a scan beside a server that holds the lease.
    pub stores: bool,
    open: BTreeMap<String, OpenFinding>,
    journal: Journal,
    pass_running_since: Option<Time>,
    /// Grows while the database fails, so that no event or alert is lost.
    batch: Batch,
    /// A load of mutes may bring one back before its removal is committed.
    lapsed: Vec<(String, Mute)>,
}

impl Collector {
    /// Takes over whatever has been stored since the last load.
    pub(super) async fn reload(&self) -> Result<(), StoreError> {
        let mut publisher = self.publisher.lock().await;
        // A gate's read in a process that does not collect is never stored.
        publisher.loaded.take_if(|_| self.ledger.has_changed_documents());
        let (known, since) =
            publisher.loaded.map_or((Facts::default(), -1), |revision| (self.ledger.view(Facts::clone), revision));
        let update = self.store.load(known, since).await?;
        if let Some(id) = &update.row.organization {
            *self.organization.lock() = Some(id.into());
        }
        self.ledger.replace(update.facts.clone());
        *publisher = Publisher {
            loaded: Some(update.row.revision),
            open: update.findings,
            journal: update.row.journal,
            ..Publisher::default()
        };
        let (before, declarations) = (self.fleet(), self.settings.declarations.clone());
        let snapshot = blocking(move || Snapshot::new(&update.facts, &declarations, Some(&before))).await;
        self.show(&publisher, snapshot);
        Ok(())
    }

    pub(super) async fn publish_forever(self: Arc<Self>) {
        loop {
            let has_backlog = !self.publisher.lock().await.batch.is_empty();
            let patience = if has_backlog { Duration::from_secs(2) } else { AT_LEAST_EVERY };
            drop(tokio::time::timeout(patience, self.ledger.changed.notified()).await);
            let effort = self.publish().await;
            // Judging everything anew for each scope that arrives would be quadratic.
            let restraint = if self.status().journal.is_collecting { 12 } else { 3 };
            tokio::time::sleep((effort * restraint).max(Duration::from_millis(250))).await;
        }
    }

    pub(super) async fn begin_pass(&self, began: Time) {
        let mut publisher = self.publisher.lock().await;
        publisher.pass_running_since = Some(began);
        publisher.journal.is_collecting = true;
        publisher.journal.alerts_from = match self.settings.alerting {
            Alerting::Off => None,
            Alerting::From(severity) => Some(severity),
            Alerting::AsBefore => publisher.journal.alerts_from,
        };
        publisher.batch.journal = Some(publisher.journal.clone());
        self.show_journal(&publisher.journal);
        self.ledger.changed.notify_one();
    }

    pub(super) async fn end_pass(&self, began: Time, was_full: bool) {
        let mut publisher = self.publisher.lock().await;
        publisher.pass_running_since = None;
        let is_read = self.ledger.view(|facts| facts.organization.read.is_ok());
        self.publish_with(&mut publisher, |journal| {
            journal.is_collecting = false;
            journal.pass_began_at = Some(began);
            journal.pass_ended_at = Some(Time::now());
            journal.full_pass_began_at = was_full.then_some(began).or(journal.full_pass_began_at);
            journal.has_baseline |= is_read;
        })
        .await;
        if publisher.stores
            && let Err(error) = self.store.prune(began - self.settings.history_retention, began).await
        {
            tracing::warn!(%error, "old history could not be dropped");
        }
    }

    /// Gives how long the judging took.
    pub(super) async fn publish(&self) -> Duration {
        self.publish_with(&mut *self.publisher.lock().await, |_| ()).await
    }

    async fn publish_with(&self, publisher: &mut Publisher, note: impl FnOnce(&mut Journal)) -> Duration {
        let (started, now, before) = (Instant::now(), Time::now(), self.fleet());
        let (facts, dirty) = self.ledger.take();
        publisher.loaded = None;
        publisher.batch.reads.extend(dirty.reads);
        publisher.batch.documents.extend(dirty.documents);

        let (settings, open, earlier) = (self.settings.clone(), publisher.open.clone(), before.clone());
        let (facts, snapshot, found, happenings) = blocking(move || {
            let snapshot = Snapshot::new(&facts, &settings.declarations, Some(&earlier));
            let found = findings::find(&snapshot, open.values().map(|open| &open.finding), now);
            let happenings = Happenings::between(&earlier, &snapshot, now, now - settings.history_retention);
            (facts, snapshot, found, happenings)
        })
        .await;
        let mut mutes = (*self.fleet().mutes).clone();
        publisher.lapsed.retain(|(id, lapsed)| mutes.get(id) == Some(lapsed));
        mutes.retain(|id, _| !publisher.lapsed.iter().any(|(lapsed, _)| lapsed == id));
        let circumstances = Circumstances {
            now,
            mutes: &mutes,
            alerts_from: publisher.journal.alerts_from,
            is_baseline: !publisher.journal.has_baseline,
            pass_running_since: publisher.pass_running_since,
        };
        publisher.take_in(Reconciliation::new(&publisher.open, &found, &circumstances), happenings);
        let unnoted = publisher.journal.clone();
        note(&mut publisher.journal);
        if publisher.journal != unnoted {
            publisher.batch.journal = Some(publisher.journal.clone());
        }
        let effort = started.elapsed();
        self.commit(publisher, &facts).await;
        self.show(publisher, snapshot);
        effort
    }

    async fn commit(&self, publisher: &mut Publisher, facts: &Facts) {
        if !publisher.stores || publisher.batch.is_empty() {
            publisher.batch = Batch::default();
            return;
        }
        let commit = self.store.commit(&self.holder, facts, &publisher.batch, || Time::now() + LEASE);
        let error = match tokio::time::timeout(COMMIT_TIMEOUT, commit).await {
            Ok(outcome) => outcome.err().map(|error| error.to_string()),
            Err(_) => Some("it does not answer".to_owned()),
        };
        match &error {
            None => publisher.batch = Batch::default(),
            Some(error) if self.status().database_error.is_none() => {
                tracing::error!(error, "cannot write to the database; keeping changes in memory")
            }
            Some(_) => {}
        }
        self.update_status(|status| status.database_error = error);
    }

    fn show(&self, publisher: &Publisher, snapshot: Snapshot) {
        let fleet = Fleet::new(Arc::new(snapshot), publisher.open.values().cloned().collect(), Some(&self.fleet()));
        self.fleet.send_modify(|shown| *shown = Arc::new(fleet.with_mutes(shown.mutes.clone())));
        self.show_journal(&publisher.journal);
    }
}

impl Publisher {
    fn take_in(&mut self, reconciliation: Reconciliation, happenings: Happenings) {
        for (id, open) in &reconciliation.changed {
            match open {
                Some(open) => self.open.insert(id.clone(), open.clone()),
                None => self.open.remove(id),
            };
        }
        self.lapsed.extend(reconciliation.lapsed_mutes.iter().cloned());
        self.batch.findings.extend(reconciliation.changed);
        self.batch.lapsed_mutes.extend(reconciliation.lapsed_mutes);
        self.batch.events.extend(happenings.events.into_iter().chain(reconciliation.events));
        self.batch.samples.extend(happenings.samples);
        self.batch.alerts.extend(reconciliation.alerts);
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and this task with it.
        Err(_) => std::future::pending().await,
    }
}
