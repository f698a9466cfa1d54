//! Keeps the costly parts of each set's page for as long as their snapshot is in use.

use std::sync::{Arc, Weak};

use rollcall_core::assess::fixes::Fix;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::model::SetId;

use crate::single_flight::{Retention, SingleFlight};
use crate::wire::{Release, Revision, Stage};

/// The parts of a set's page that are costly to work out.
pub struct SetOverview {
    pub stages: Vec<Stage>,
    /// The fix for each of the set's first few causes, in their order.
    pub fixes: Vec<Fix>,
    /// This is `None` while the database is down, since the rest of the page does not need it.
    pub history: Option<ReleaseHistory>,
}

/// A set's revisions, and its releases without their commands.
pub struct ReleaseHistory {
    pub revisions: Revisions,
    pub releases: Vec<Release>,
}

/// The revisions that a set has, or has had.
#[derive(Clone, Default)]
pub struct Revisions {
    /// The present revision first, and then the others, newest first.
    pub rows: Vec<Revision>,
    /// How many instances have a stack whose revision is not known.
    pub unknown: usize,
    /// Whether the set's latest read has failed, or is overdue or still to come.
    pub is_set_unread: bool,
}

impl Revisions {
    /// Counts the reasons why more instances may run a revision than its row says.
    pub fn unread(&self) -> usize {
        self.unknown + usize::from(self.is_set_unread)
    }
}

/// The overviews that have been asked for, by the address of their snapshot and by their set.
pub struct OverviewCache {
    entries: SingleFlight<(usize, SetId), Entry>,
}

#[derive(Clone)]
struct Entry {
    /// This also keeps any later snapshot from getting the same address.
    snapshot: Weak<Snapshot>,
    overview: Arc<SetOverview>,
}

impl OverviewCache {
    pub fn new() -> Self {
        Self {
            entries: SingleFlight::new(Retention::UntilForgotten),
        }
    }

    /// Returns the overview of a set in `snapshot`, and awaits `build` only if there is none yet.
    /// One that lacks its history is built again.
    pub async fn get_or_build(
        &self,
        snapshot: &Arc<Snapshot>,
        set: &SetId,
        build: impl Future<Output = SetOverview>,
    ) -> Arc<SetOverview> {
        let key = (Arc::as_ptr(snapshot).addr(), set.clone());
        let entry = self
            .entries
            .get_or_run(
                key,
                |entry| entry.overview.history.is_some(),
                async |_incomplete| {
                    self.entries
                        .forget(|entry| entry.snapshot.strong_count() == 0);
                    Entry {
                        snapshot: Arc::downgrade(snapshot),
                        overview: Arc::new(build.await),
                    }
                },
            )
            .await;
        entry.overview
    }
}
