//! StackSet operations.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::tolerance::{RegionReport, max_masked_failures};
use crate::fleet::{Fleet, OperationQuery};
use crate::model::{self, Preferences, SetId, Time};
use crate::web::App;
use crate::web::actions::{find_set, read_operation};
use crate::web::error::Result;
use crate::web::params::{NoFilter, Query};

#[derive(Serialize, ToSchema)]
pub struct Operation {
    id: String,
    stackset_id: SetId,
    /// AWS's word, as is `status`. SUCCEEDED means only that the tolerance held.
    action: String,
    status: String,
    reason: Option<String>,
    created_at: Time,
    ended_at: Option<Time>,
    /// Null if AWS gave no count and the results have not been read.
    failed_instances: Option<usize>,
    /// Null if AWS recorded none.
    preferences: Option<Preferences>,
}

impl Operation {
    pub fn new(set: &AssessedSet, operation: &model::Operation) -> Self {
        Self {
            id: operation.id.to_string(),
            stackset_id: set.summary.id.clone(),
            action: operation.action.to_string(),
            status: operation.status.to_string(),
            reason: operation.reason.as_deref().map(str::to_owned),
            created_at: operation.created_at,
            ended_at: operation.ended_at,
            failed_instances: (operation.failed_instances.is_some() || operation.outcome.is_some())
                .then(|| operation.failures()),
            preferences: operation.preferences.clone(),
        }
    }
}

impl Row for Operation {
    const NAME: &str = "operations";
    const COLUMNS: &[&str] = &[
        "id",
        "stackset_id",
        "action",
        "status",
        "created_at",
        "ended_at",
        "failed_instances",
        "preferences.failure_tolerance_count",
        "preferences.failure_tolerance_percentage",
        "preferences.max_concurrent_count",
        "preferences.max_concurrent_percentage",
        "preferences.concurrency_mode",
        "preferences.region_concurrency",
        "preferences.region_order",
    ];

    fn key(&self) -> String {
        format!("{} {}", self.stackset_id, self.id)
    }
}

/// The operations of all StackSets, newest first.
#[utoipa::path(
    get,
    path = "/operations",
    tag = "Operations",
    params(OperationQuery, Paging),
    responses((status = OK, body = List<Operation>)),
)]
pub async fn list_operations(State(app): State<App>, listing: Listing<OperationQuery>) -> Result<Response> {
    list(app.fleet(), None, listing)
}

/// The operations of one StackSet, newest first.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/operations",
    tag = "Operations",
    params(OperationQuery, Paging),
    responses((status = OK, body = List<Operation>)),
)]
pub async fn list_operations_of_set(
    State(app): State<App>,
    Path(set): Path<String>,
    listing: Listing<OperationQuery>,
) -> Result<Response> {
    let fleet = app.fleet();
    list(fleet.clone(), Some(find_set(&fleet, &set)?.0), listing)
}

fn list(fleet: Arc<Fleet>, set: Option<usize>, Listing(paging, query): Listing<OperationQuery>) -> Result<Response> {
    let rows = fleet.select_operations(set, &query);
    paging.respond(rows.len(), move |at| {
        let (set, operation) = fleet.operation(rows[at]);
        Operation::new(set, operation)
    })
}

#[derive(Serialize, ToSchema)]
pub struct OperationDetail {
    #[serde(flatten)]
    operation: Operation,
    /// In rollout order.
    regions: Vec<RegionReport>,
    /// How many instances could fail while AWS still reported SUCCEEDED.
    max_masked_failures: usize,
}

/// One operation, with its tolerance and concurrency in each region. May ask AWS for its results.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/operations/{id}",
    tag = "Operations",
    responses((status = OK, body = OperationDetail)),
)]
pub async fn show_operation(
    State(app): State<App>,
    Path((set, id)): Path<(String, String)>,
    _: Query<NoFilter>,
) -> Result<Json<OperationDetail>> {
    let fleet = app.fleet();
    let (_, set) = find_set(&fleet, &set)?;
    let counted = set
        .data()
        .and_then(|data| data.operation(&id))
        .filter(|it| it.outcome.as_ref().is_some_and(|outcome| outcome.is_final));
    let operation = match counted {
        Some(operation) => operation.clone(),
        None => match read_operation(&app, set, &id).await? {
            (operation, Err(error)) if operation.outcome.is_none() => return Err(error.into()),
            (operation, _) => operation,
        },
    };
    let regions = RegionReport::all(&operation);
    Ok(Json(OperationDetail {
        operation: Operation::new(set, &operation),
        max_masked_failures: max_masked_failures(&regions),
        regions,
    }))
}
