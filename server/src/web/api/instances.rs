//! Stack instances, and the targets that have or lack one.

use std::sync::Arc;

use axum::extract::Path;
use axum::response::Response;

use super::list::{Located, Paging};
use crate::assess::blind_spots::Question;
use crate::fleet::{Fleet, InstanceQuery, TargetQuery};
use crate::service::{AreaQuery, Result, Viewer, find_set};
use crate::wire::{Instance, List, Target};

/// The instances of all StackSets.
#[utoipa::path(
    get,
    path = "/instances",
    tag = "StackSets",
    params(AreaQuery, InstanceQuery, Paging),
    responses((status = OK, body = List<Instance>)),
)]
pub async fn list_instances(Viewer { fleet, .. }: Viewer, listing: Located<InstanceQuery>) -> Result<Response> {
    list(fleet, None, listing)
}

/// The instances of one StackSet.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/instances",
    tag = "StackSets",
    params(AreaQuery, InstanceQuery, Paging),
    responses((status = OK, body = List<Instance>)),
)]
pub async fn list_instances_of_set(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    listing: Located<InstanceQuery>,
) -> Result<Response> {
    list(fleet.clone(), Some(find_set(&fleet, &set)?.0), listing)
}

fn list(
    fleet: Arc<Fleet>,
    set: Option<usize>,
    Located(paging, area, query): Located<InstanceQuery>,
) -> Result<Response> {
    let question = set.map_or(Question::Sets, |set| Question::Rollout(&fleet.snapshot.sets[set].summary.id));
    let (rows, paging) =
        (fleet.select_instances(set, &area, &query), paging.with_unread(fleet.blind_count(question, &area)));
    paging.respond(&fleet, rows, |fleet, &row| fleet.rank(query.sort, row), |fleet, &row| Instance::new(fleet, row))
}

/// Every account and region that has or should have an instance of the set.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/targets",
    tag = "StackSets",
    params(AreaQuery, TargetQuery, Paging),
    responses((status = OK, body = List<Target>)),
)]
pub async fn list_targets(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    Located(paging, area, query): Located<TargetQuery>,
) -> Result<Response> {
    let (position, set) = find_set(&fleet, &set)?;
    let (rows, paging) = (
        fleet.select_targets(position, &area, &query),
        paging.with_unread(fleet.coverage_doubts(set, &area) + fleet.unverified_in(set, &area)),
    );
    paging.respond(&fleet, rows, |fleet, &row| fleet.rank(query.sort, row), |fleet, &row| Target::new(fleet, row))
}
