//! Stack instances.

use std::sync::Arc;

use axum::extract::Path;
use axum::response::Response;

use super::list::{Listing, Paging};
use crate::fleet::{Fleet, InstanceQuery};
use crate::service::{Result, Viewer, find_set};
use crate::wire::{Instance, List};

/// The instances of all StackSets.
#[utoipa::path(
    get,
    path = "/instances",
    tag = "StackSets",
    params(InstanceQuery, Paging),
    responses((status = OK, body = List<Instance>)),
)]
pub async fn list_instances(Viewer { fleet, .. }: Viewer, listing: Listing<InstanceQuery>) -> Result<Response> {
    list(fleet, None, listing)
}

/// The instances of one StackSet.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/instances",
    tag = "StackSets",
    params(InstanceQuery, Paging),
    responses((status = OK, body = List<Instance>)),
)]
pub async fn list_instances_of_set(
    Viewer { fleet, .. }: Viewer,
    Path(set): Path<String>,
    listing: Listing<InstanceQuery>,
) -> Result<Response> {
    list(fleet.clone(), Some(find_set(&fleet, &set)?.0), listing)
}

fn list(fleet: Arc<Fleet>, set: Option<usize>, Listing(paging, query): Listing<InstanceQuery>) -> Result<Response> {
    let rows = fleet.select_instances(set, &query);
    paging.respond(rows.len(), move |at| Instance::new(&fleet, rows[at]))
}
