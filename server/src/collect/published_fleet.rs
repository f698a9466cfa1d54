//! Holds what requests see: the latest fleet, the collector's status, and the promised refreshes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::model::{Facts, Time};
use rollcall_core::records::{CollectionProgress, Mutes};
use tokio::sync::{Notify, watch};

use super::read::Thoroughness;
use super::refreshes::{RefreshKind, Refreshes};
use crate::fleet::Fleet;

/// The latest fleet and status. Anyone may read or watch them, and only collection changes them.
pub struct PublishedFleet {
    fleet: watch::Sender<Arc<Fleet>>,
    status: watch::Sender<CollectorStatus>,
    /// Whatever needs both this and `status` locks this first. The count of passes then cannot
    /// change between reading it and promising a pass.
    refreshes: Mutex<Refreshes>,
    refresh_requested: Notify,
}

/// How collection is going, as this process sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CollectorStatus {
    /// How many passes have finished, and had their data published, since this process started.
    pub passes: u64,
    /// Whether this process collects. If it does not, it publishes what another process stores.
    pub is_leader: bool,
    pub progress: CollectionProgress,
    /// The longest interval at which any set is polled.
    pub slowest_poll_interval: Duration,
    /// Why the latest use of the database failed, if it did.
    pub database_error: Option<String>,
    /// A sentence for each thing that the settings name and the organization does not have.
    pub unmatched_settings: Vec<String>,
}

impl PublishedFleet {
    /// Starts with an empty fleet.
    pub fn new(poll_interval: Duration) -> Self {
        let empty_snapshot = Snapshot::new(&Facts::default(), &Declarations::default(), None);
        let empty_fleet = Fleet::new(Arc::new(empty_snapshot), Vec::new(), None);
        let status = CollectorStatus {
            slowest_poll_interval: poll_interval,
            ..CollectorStatus::default()
        };
        Self {
            fleet: watch::Sender::new(Arc::new(empty_fleet)),
            status: watch::Sender::new(status),
            refreshes: Mutex::default(),
            refresh_requested: Notify::new(),
        }
    }

    pub fn fleet(&self) -> Arc<Fleet> {
        self.fleet.borrow().clone()
    }

    pub fn status(&self) -> CollectorStatus {
        self.status.borrow().clone()
    }

    pub(super) fn is_collecting(&self) -> bool {
        self.status.borrow().progress.is_collecting
    }

    pub fn watch_fleet(&self) -> watch::Receiver<Arc<Fleet>> {
        self.fleet.subscribe()
    }

    pub fn watch_status(&self) -> watch::Receiver<CollectorStatus> {
        self.status.subscribe()
    }

    /// Publishes a fleet. The mutes that are already published stay, since they may be newer than
    /// the ones that the fleet was built with.
    pub(super) fn set_fleet(&self, fleet: Fleet) {
        self.fleet.send_modify(|published| {
            let mutes = published.mutes.clone();
            *published = Arc::new(fleet.with_mutes(mutes));
        });
    }

    /// Publishes the mutes, and returns whether they have changed.
    pub(super) fn set_mutes(&self, mutes: Mutes) -> bool {
        self.fleet.send_if_modified(|published| {
            let has_changed = *published.mutes != mutes;
            if has_changed {
                *published = Arc::new(published.with_mutes(Arc::new(mutes)));
            }
            has_changed
        })
    }

    /// Publishes the progress of this process or another, and counts the pass if one has ended.
    ///
    /// The fleet must be published first, because whoever waits for the count expects its data.
    pub(super) fn set_progress(&self, progress: &CollectionProgress) {
        let mut refreshes = self.refreshes.lock();
        self.update_status(|status| {
            let has_pass_ended = progress.pass_ended_at != status.progress.pass_ended_at;
            if has_pass_ended {
                status.passes = refreshes.count_finished_pass(status.passes, progress);
            }
            status.progress = progress.clone();
        });
    }

    /// Edits the status. Its watchers are woken only if that changes it.
    pub(super) fn update_status(&self, edit: impl FnOnce(&mut CollectorStatus)) {
        self.status.send_if_modified(|status| {
            let before = status.clone();
            edit(status);
            *status != before
        });
    }

    /// Returns a time for a request or the start of a pass, later than all that came before.
    pub(super) fn next_timestamp(&self) -> Time {
        let mut refreshes = self.refreshes.lock();
        refreshes.next_timestamp(Time::now(), &self.status().progress)
    }

    /// Requests a refresh. Returns the number that the status's `passes` will reach once everything
    /// has been read after `requested_at`.
    pub(super) fn promise_refresh(&self, kind: RefreshKind, requested_at: Time) -> u64 {
        let mut refreshes = self.refreshes.lock();
        let status = self.status();
        let mut promised_pass = status.passes + 1;
        if status.progress.is_collecting {
            // The pass that is under way began too early to count.
            promised_pass += 1;
        }
        refreshes.promise(kind, requested_at, promised_pass);
        self.refresh_requested.notify_one();
        promised_pass
    }

    /// Takes in the latest requests that other processes have left in the database.
    pub(super) fn record_refresh_requests(&self, ordinary_at: Option<Time>, full_at: Option<Time>) {
        let mut refreshes = self.refreshes.lock();
        if let Some(requested_at) = ordinary_at {
            refreshes.record_request(RefreshKind::Ordinary, requested_at);
        }
        if let Some(requested_at) = full_at {
            refreshes.record_request(RefreshKind::Full, requested_at);
        }
        drop(refreshes);
        self.refresh_requested.notify_one();
    }

    /// Returns how thorough the next pass must be to answer every request.
    pub(super) fn requested_thoroughness(&self) -> Thoroughness {
        let refreshes = self.refreshes.lock();
        refreshes.requested_thoroughness(&self.status().progress)
    }

    pub(super) async fn wait_for_refresh_request(&self) {
        while self.requested_thoroughness() == Thoroughness::Scheduled {
            self.refresh_requested.notified().await;
        }
    }
}
