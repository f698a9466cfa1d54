//! Holds what the publisher carries from one round to the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rollcall_core::assess::timeline::{Downtime, HistoryDelta, PastRecorder, Reconciliation};
use rollcall_core::model::{FindingId, Time};
use rollcall_core::records::{CollectionProgress, LapsedMute, Mutes, OpenFinding};
use tokio_util::task::AbortOnDropHandle;

use crate::collect::fact_store::FactChanges;
use crate::store::{Batch, StoreError};

/// The publisher's mutable state. A round holds its lock from start to end.
#[derive(Default)]
pub struct PublisherState {
    /// The commit number that the fact store was loaded from. This becomes `None` once the fact
    /// store may differ from that commit number, and the next load must then be a whole one.
    pub loaded_commit: Option<i64>,
    /// Whether rounds are committed. They are not in a scan beside a server that holds the lease.
    pub is_leader: bool,
    /// The time before this process began to lead, for as long as the history has no row for it.
    pub unrecorded_downtime: Option<Downtime>,
    /// The open findings, by id.
    pub open_findings: BTreeMap<FindingId, Arc<OpenFinding>>,
    pub progress: CollectionProgress,
    /// Remembers what was last stored of the past, in order to tell what is new.
    pub past_recorder: PastRecorder,
    pub last_published_at: Option<Instant>,
    /// When the running pass began, for as long as alerts about stacks and accounts wait for its
    /// end.
    pub pass_running_since: Option<Time>,
    /// What has yet to be committed. It grows while the database fails, so that no event or alert
    /// is lost.
    pub batch: Batch,
    /// The commit of the previous batch, until its outcome has been taken in.
    pub running_commit: Option<AbortOnDropHandle<Result<(), FailedCommit>>>,
    /// When a follower last knew that it had everything that the database holds.
    pub caught_up_at: Option<Instant>,
    /// The mutes that have lapsed and are still published. A load of the mutes can bring one back
    /// before its removal is committed.
    pub lapsed_mutes: Vec<LapsedMute>,
}

/// A commit that failed, with its batch handed back.
pub struct FailedCommit {
    pub batch: Batch,
    pub error: StoreError,
}

impl PublisherState {
    /// Whether something that a round has found may not be in the database yet.
    pub fn has_unstored_changes(&self) -> bool {
        !self.batch.is_empty() || self.running_commit.is_some()
    }

    /// Returns the published mutes without those that have lapsed.
    pub fn mutes_in_force(&mut self, published_mutes: &Mutes) -> Mutes {
        // A lapsed mute need not be remembered once it has been removed or replaced.
        self.lapsed_mutes
            .retain(|lapsed| published_mutes.get(&lapsed.finding_id) == Some(&lapsed.mute));

        let mut mutes = published_mutes.clone();
        for lapsed in &self.lapsed_mutes {
            mutes.remove(&lapsed.finding_id);
        }
        mutes
    }

    /// Adds the changed scopes and the templates that were seen to the batch.
    pub fn queue_fact_changes(&mut self, changes: FactChanges) {
        self.batch.reads.extend(changes.reads);
        self.batch.documents.extend(changes.documents);
        self.batch.add_seen_templates(changes.seen_templates);
    }

    /// Adds what happened between two snapshots to the batch.
    pub fn queue_history(&mut self, history: HistoryDelta) {
        if let Some(downtime) = self.unrecorded_downtime
            && downtime.is_notable(&history.events)
        {
            self.batch.events.push(downtime.to_event());
            self.unrecorded_downtime = None;
        }
        self.batch.events.extend(history.events);
        self.batch.samples.extend(history.samples);
        self.batch.completions.extend(history.completions);
        self.batch.releases.extend(history.releases);
    }

    /// Adds the progress, as it now stands, to the batch.
    pub fn queue_progress(&mut self) {
        self.batch.progress = Some(self.progress.clone());
    }

    /// Updates the open findings, and adds their changes, events and alerts to the batch.
    pub fn apply_reconciliation(&mut self, reconciliation: Reconciliation) {
        for (id, changed) in &reconciliation.changed {
            if let Some(finding) = changed {
                self.open_findings
                    .insert(id.clone(), Arc::new(finding.clone()));
            } else {
                self.open_findings.remove(id);
            }
        }
        self.lapsed_mutes
            .extend_from_slice(&reconciliation.lapsed_mutes);

        self.batch.findings.extend(reconciliation.changed);
        self.batch.lapsed_mutes.extend(reconciliation.lapsed_mutes);
        self.batch.events.extend(reconciliation.events);
        self.batch.alerts.extend(reconciliation.alerts);
    }
}
