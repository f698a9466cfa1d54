//! The routes for StackSets, with their gaps, causes and dependencies.

use axum::Json;
use axum::extract::Path;
use axum::response::Response;
use rollcall_core::assess::stackset::coverage::{self, GapState};
use serde::Deserialize;
use utoipa::IntoParams;

use super::list_request::{ListRequest, PlaceListRequest};
use super::paging::Paging;
use crate::fleet::{Fleet, RankPart, SetQuery, rank_of_place, rank_of_row};
use crate::service::{PlaceQuery, Result, Viewer, find_set, lists, narrow_to_accounts};
use crate::web::params::{NoFilter, Query};
use crate::wire::{Cause, Dependency, Gap, List, StackSet};

/// Every StackSet, with its verdicts.
///
/// Narrowed to an account, an OU or a team, they are those of its accounts alone.
#[utoipa::path(
    get,
    path = "/stacksets",
    tag = "StackSets",
    params(PlaceQuery, SetQuery, Paging),
    responses((status = OK, body = List<StackSet>)),
)]
pub async fn list_stacksets(
    viewer: Viewer,
    request: PlaceListRequest<SetQuery>,
) -> Result<Response> {
    let narrowed = narrow_to_accounts(&viewer.fleet, &request.filter)?;
    let sets = lists::sets(&narrowed, &request.filter, &request.query);
    request.paging.respond(
        &narrowed,
        sets,
        |fleet, &index| rank_of_row(fleet, request.query.sort, index),
        |fleet, &index: &usize| {
            StackSet::new(&fleet.snapshot.sets[index], &fleet.snapshot.directory)
        },
    )
}

/// One StackSet.
#[utoipa::path(
    get,
    path = "/stacksets/{set}",
    tag = "StackSets",
    responses((status = OK, body = StackSet)),
)]
pub async fn show_stackset(
    viewer: Viewer,
    Path(set): Path<String>,
    _: Query<NoFilter>,
) -> Result<Json<StackSet>> {
    let (_, stackset) = find_set(&viewer.fleet, &set)?;
    Ok(Json(StackSet::new(
        stackset,
        &viewer.fleet.snapshot.directory,
    )))
}

/// Filters the list of a set's gaps.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GapQuery {
    /// Whether the instance is missing, or was left out on purpose.
    state: Option<GapState>,
}

/// Where the set should have an instance and has none. Empty while its coverage is `unknown`.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/gaps",
    tag = "StackSets",
    params(PlaceQuery, GapQuery, Paging),
    responses((status = OK, body = List<Gap>)),
)]
pub async fn list_gaps(
    viewer: Viewer,
    Path(set): Path<String>,
    request: PlaceListRequest<GapQuery>,
) -> Result<Response> {
    let (set_index, _) = find_set(&viewer.fleet, &set)?;
    let gaps = lists::gaps(
        &viewer.fleet,
        set_index,
        &request.filter,
        request.query.state,
    );
    request.paging.respond(
        &viewer.fleet,
        gaps,
        |fleet, &index| rank_of_place(&gap_at(fleet, set_index, index).place),
        move |fleet, &index| Gap::new(fleet, gap_at(fleet, set_index, index)),
    )
}

fn gap_at(fleet: &Fleet, set_index: usize, gap_index: usize) -> &coverage::Gap {
    &fleet.snapshot.sets[set_index].verdict.coverage.gaps[gap_index]
}

/// Its failed and inoperable instances, grouped by cause, largest first.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/causes",
    tag = "StackSets",
    params(PlaceQuery, Paging),
    responses((status = OK, body = List<Cause>)),
)]
pub async fn list_causes(
    viewer: Viewer,
    Path(set): Path<String>,
    request: PlaceListRequest<NoFilter>,
) -> Result<Response> {
    let narrowed = narrow_to_accounts(&viewer.fleet, &request.filter)?;
    let (set_index, _) = find_set(&narrowed, &set)?;
    let causes = lists::causes(&narrowed, set_index, &request.filter);
    let total = causes.rows.len();
    // Causes have nothing to rank them by, so each is ranked by its distance from the end.
    request.paging.respond(
        &narrowed,
        causes,
        |_, &index: &usize| vec![RankPart::count(total - index).descending()],
        move |fleet, &index| describe_cause(fleet, set_index, index),
    )
}

fn describe_cause(fleet: &Fleet, set_index: usize, cause_index: usize) -> Cause {
    let set = &fleet.snapshot.sets[set_index];
    Cause::new(fleet, set, &set.verdict.causes[cause_index])
}

/// The StackSets that import this one's exports, and those whose exports it imports.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/dependencies",
    tag = "StackSets",
    params(Paging),
    responses((status = OK, body = List<Dependency>)),
)]
pub async fn list_dependencies(
    viewer: Viewer,
    Path(set): Path<String>,
    request: ListRequest<NoFilter>,
) -> Result<Response> {
    let (set_index, _) = find_set(&viewer.fleet, &set)?;
    let dependencies = lists::dependencies(&viewer.fleet, set_index);
    request.paging.respond_in_order(&viewer.fleet, dependencies)
}
