//! StackSets, with their gaps, causes and dependencies.

use axum::Json;
use axum::extract::Path;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::list::{Listing, Paging};
use crate::assess::stackset::coverage::GapState;
use crate::fleet::SetQuery;
use crate::service::{Result, Viewer, find_set};
use crate::web::params::{NoFilter, Query};
use crate::wire::{Cause, Dependency, Gap, List, StackSet};

/// Every StackSet, with its verdicts.
#[utoipa::path(
    get,
    path = "/stacksets",
    tag = "StackSets",
    params(SetQuery, Paging),
    responses((status = OK, body = List<StackSet>)),
)]
pub async fn list_stacksets(
    Viewer { fleet, .. }: Viewer,
    Listing(paging, query): Listing<SetQuery>,
) -> Result<Response> {
    let rows = fleet.select_sets(&query);
    paging
        .with_unread(fleet.unread_set_lists())
        .respond(rows.len(), move |at| StackSet::from(&fleet.snapshot.sets[rows[at]]))
}

/// One StackSet.
#[utoipa::path(get, path = "/stacksets/{set}", tag = "StackSets", responses((status = OK, body = StackSet)))]
pub async fn show_stackset(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    _: Query<NoFilter>,
) -> Result<Json<StackSet>> {
    Ok(Json(find_set(&fleet, &set)?.1.into()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GapQuery {
    state: Option<GapState>,
}

/// Where the set should have an instance and has none. Empty while its coverage is `unknown`.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/gaps",
    tag = "StackSets",
    params(GapQuery, Paging),
    responses((status = OK, body = List<Gap>)),
)]
pub async fn list_gaps(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    Listing(paging, query): Listing<GapQuery>,
) -> Result<Response> {
    let verdict = find_set(&fleet, &set)?.1.verdict.clone();
    let gaps = &verdict.coverage.gaps;
    let rows: Vec<usize> =
        (0..gaps.len()).filter(|&at| query.state.is_none_or(|state| gaps[at].state() == state)).collect();
    paging.respond(rows.len(), move |at| Gap::new(&fleet, &verdict.coverage.gaps[rows[at]]))
}

/// Its failed and inoperable instances, grouped by cause, largest first.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/causes",
    tag = "StackSets",
    params(Paging),
    responses((status = OK, body = List<Cause>)),
)]
pub async fn list_causes(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let set = find_set(&fleet, &set)?.1.clone();
    paging.respond(set.verdict.causes.len(), move |at| Cause::new(&fleet, &set, &set.verdict.causes[at]))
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
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    paging.respond_with(Dependency::all(&fleet, find_set(&fleet, &set)?.0))
}
