//! Works out what a set's page shows of its stages, causes and revisions, once for each snapshot.
//!
//! Each of those takes a walk over all the set's instances, which would be most of a page's time.

use std::sync::Arc;

use rollcall_core::assess::fixes::set::SetFixes;
use rollcall_core::assess::stackset::AssessedSet;

use super::overview_cache::{ReleaseHistory, SetOverview};
use super::releases::{ReleaseDetail, Releases};
use super::revisions::list_revisions;
use super::viewer::Viewer;
use crate::wire::Stage;

/// A page shows the fixes of only this many causes.
const MAX_CAUSES: usize = 5;

/// Returns the overview of `set`, which must be from the viewer's fleet.
pub async fn set_overview(viewer: &Viewer, set: &AssessedSet) -> Arc<SetOverview> {
    let cache = &viewer.service.set_overviews;
    cache
        .get_or_build(
            &viewer.fleet.snapshot,
            &set.summary.id,
            build_overview(viewer, set),
        )
        .await
}

async fn build_overview(viewer: &Viewer, set: &AssessedSet) -> SetOverview {
    let snapshot = &viewer.fleet.snapshot;
    let history = load_history(viewer, set).await;
    let fixes = SetFixes { set, snapshot };
    let causes = set.verdict.causes.iter().take(MAX_CAUSES);
    SetOverview {
        stages: set
            .stages(&snapshot.directory)
            .iter()
            .map(Stage::from)
            .collect(),
        fixes: causes.map(|cause| fixes.for_cause(cause)).collect(),
        history,
    }
}

async fn load_history(viewer: &Viewer, set: &AssessedSet) -> Option<ReleaseHistory> {
    if viewer.published().status().database_error.is_some() {
        return None;
    }
    match Releases::load(viewer, set, ReleaseDetail::Names).await {
        Ok(releases) => Some(ReleaseHistory {
            revisions: list_revisions(set, &releases),
            releases: releases.rows_without_commands(),
        }),
        Err(error) => {
            tracing::warn!(?error, "a page could not list a set's revisions");
            None
        }
    }
}
