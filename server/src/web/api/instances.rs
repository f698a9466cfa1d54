//! Stack instances.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use super::stacksets::Drift;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::InstanceState;
use crate::fleet::{Fleet, InstanceQuery};
use crate::model::{AccountId, Region, SetId};
use crate::web::App;
use crate::web::actions::find_set;
use crate::web::error::Result;

#[derive(Serialize, ToSchema)]
pub struct Instance {
    stackset_id: SetId,
    stackset_name: String,
    account_id: AccountId,
    /// Null if the account is not in the organization.
    account_name: Option<String>,
    ou_path: Option<String>,
    region: Region,
    state: InstanceState,
    /// AWS's word, as is `detailed_status`.
    status: String,
    detailed_status: Option<String>,
    reason: Option<String>,
    stack_id: Option<String>,
    /// How a current instance compares with the member account; null for the others.
    stack_check: Option<StackCheck>,
    last_operation_id: Option<String>,
    drift: Drift,
}

impl Row for Instance {
    const NAME: &str = "instances";
    const COLUMNS: &[&str] = &[
        "stackset_id",
        "stackset_name",
        "account_id",
        "account_name",
        "ou_path",
        "region",
        "state",
        "status",
        "detailed_status",
        "reason",
        "stack_id",
        "stack_check",
        "drift.status",
    ];

    fn key(&self) -> String {
        format!("{} {} {}", self.stackset_id, self.account_id, self.region)
    }
}

/// The instances of all StackSets.
#[utoipa::path(
    get,
    path = "/instances",
    tag = "StackSets",
    params(InstanceQuery, Paging),
    responses((status = OK, body = List<Instance>)),
)]
pub async fn list_instances(State(app): State<App>, listing: Listing<InstanceQuery>) -> Result<Response> {
    list(app.fleet(), None, listing)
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
    State(app): State<App>,
    Path(set): Path<String>,
    listing: Listing<InstanceQuery>,
) -> Result<Response> {
    let fleet = app.fleet();
    list(fleet.clone(), Some(find_set(&fleet, &set)?.0), listing)
}

fn list(fleet: Arc<Fleet>, set: Option<usize>, Listing(paging, query): Listing<InstanceQuery>) -> Result<Response> {
    let rows = fleet.select_instances(set, &query);
    paging.respond(rows.len(), move |at| {
        let (set, position) = (&fleet.sets[rows[at].set], rows[at].instance);
        let instance = &set.instances()[position];
        Instance {
            stackset_id: set.summary.id.clone(),
            stackset_name: set.summary.name.to_string(),
            account_id: instance.place.account.clone(),
            account_name: fleet.directory.name_of(&instance.place.account).map(str::to_owned),
            ou_path: fleet.directory.path_of(&instance.place.account).map(str::to_owned),
            region: instance.place.region.clone(),
            state: set.verdict.states[position],
            status: instance.status.to_string(),
            detailed_status: instance.detailed_status.as_ref().map(ToString::to_string),
            reason: instance.reason.as_deref().map(str::to_owned),
            stack_id: instance.stack_id.as_deref().map(str::to_owned),
            stack_check: set.members.checks[position],
            last_operation_id: instance.last_operation.as_deref().map(str::to_owned),
            drift: (&instance.drift).into(),
        }
    })
}
