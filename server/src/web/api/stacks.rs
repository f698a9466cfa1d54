//! Stacks, with their root cause, removal order, change sets and drift.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use super::stacksets::Drift;
use crate::assess::fixes::Fix;
use crate::assess::fixes::stack::StackFixes;
use crate::assess::organization::StackRef;
use crate::assess::reasons::catalogue::Category;
use crate::assess::stack::change_set::Change;
use crate::assess::stack::exports::removal_order;
use crate::assess::stack::health::Health;
use crate::collect::OnDemandError;
use crate::fleet::{Fleet, StackQuery};
use crate::model::{AccountId, Read, Region, SetId, Time};
use crate::records::RenderedFix;
use crate::web::App;
use crate::web::actions::{StackPath, find_stack};
use crate::web::error::Result;
use crate::web::params::{NoFilter, Query};

#[derive(Serialize, ToSchema)]
pub struct Stack {
    account_id: AccountId,
    account_name: Option<String>,
    region: Region,
    name: String,
    id: String,
    /// AWS's word.
    status: String,
    health: Health,
    reason: Option<String>,
    /// The set that owns it, or the stack that it is nested in.
    stackset_id: Option<SetId>,
    /// When its latest operation began.
    changed_at: Time,
    drift: Drift,
}

impl Stack {
    fn new(fleet: &Fleet, stack_ref: StackRef) -> Self {
        let (site, stack) = fleet.sites.stack(stack_ref);
        Self {
            account_id: site.place.account.clone(),
            account_name: fleet.directory.name_of(&site.place.account).map(str::to_owned),
            region: site.place.region.clone(),
            name: stack.name.to_string(),
            id: stack.id.to_string(),
            status: stack.status.to_string(),
            health: Health::of(&stack.status),
            reason: stack.reason.as_deref().map(str::to_owned),
            stackset_id: fleet.owner(stack_ref).map(|set| set.summary.id.clone()),
            changed_at: stack.changed_at(),
            drift: (&stack.drift).into(),
        }
    }
}

impl Row for Stack {
    const NAME: &str = "stacks";
    const COLUMNS: &[&str] = &[
        "account_id",
        "account_name",
        "region",
        "name",
        "id",
        "status",
        "health",
        "reason",
        "stackset_id",
        "changed_at",
        "drift.status",
    ];

    fn key(&self) -> String {
        self.id.clone()
    }
}

/// The live stacks of every account and region.
#[utoipa::path(
    get, path = "/stacks", tag = "Stacks", params(StackQuery, Paging), responses((status = OK, body = List<Stack>)),
)]
pub async fn list_stacks(State(app): State<App>, Listing(paging, query): Listing<StackQuery>) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_stacks(&query);
    paging
        .with_unread(fleet.unread_in(&query.account, &query.region))
        .respond(rows.len(), move |at| Stack::new(&fleet, rows[at]))
}

#[derive(Serialize, ToSchema)]
pub struct StackDetail {
    #[serde(flatten)]
    stack: Stack,
    read: Read,
    fix: Option<RenderedFix>,
    /// The earliest real failure of its latest operation.
    root_cause: Option<RootCause>,
    /// The logical ids of the resources that are still in progress.
    waiting_on: Vec<String>,
    /// Why its events, or a nested stack's, could not be read. The root cause is then unknown, not absent.
    events_error: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct RootCause {
    stack_name: String,
    logical_id: String,
    resource_type: String,
    reason: String,
    category: Category,
    at: Time,
    remedy: &'static str,
    /// If the resource is a StackSet: that set, whose causes say more.
    stackset_id: Option<SetId>,
}

/// One stack, with its root cause and what to do. Asks AWS for its events.
#[utoipa::path(
    get,
    path = "/stacks/{account}/{region}/{name}",
    tag = "Stacks",
    params(StackPath),
    responses((status = OK, body = StackDetail)),
)]
pub async fn show_stack(
    State(app): State<App>,
    Path(path): Path<StackPath>,
    _: Query<NoFilter>,
) -> Result<Json<StackDetail>> {
    let fleet = app.fleet();
    let stack_ref = find_stack(&fleet, &path)?;
    let (site, stack) = fleet.sites.stack(stack_ref);
    let (trail, events_error) = match app.collector.on_demand.stack_trail(site, stack).await {
        Ok(trail) => (Some(trail.clone()), trail.errors.first().cloned()),
        Err(busy @ OnDemandError::Busy) => return Err(busy.into()),
        Err(error) => (None, Some(error.to_string())),
    };
    let trail = trail.as_deref();
    let root_cause = trail.and_then(|trail| trail.root_cause()).map(|cause| RootCause {
        stack_name: cause.event.stack_name.to_string(),
        logical_id: cause.event.logical_id.to_string(),
        resource_type: cause.event.resource_type.to_string(),
        reason: cause.reason().to_owned(),
        category: cause.entry.category,
        at: cause.event.at,
        remedy: cause.entry.remedy,
        stackset_id: cause.stackset().and_then(|set| fleet.find_set(set).ok()).map(|(_, set)| set.summary.id.clone()),
    });
    Ok(Json(StackDetail {
        stack: Stack::new(&fleet, stack_ref),
        read: site.observed.read.clone(),
        fix: StackFixes { place: &site.place, stack, trail }
            .for_status(site.observed.read.last_success_at)
            .as_ref()
            .map(Fix::render),
        root_cause,
        waiting_on: trail
            .iter()
            .flat_map(|trail| trail.waiting_on())
            .map(|event| event.logical_id.to_string())
            .collect(),
        events_error,
    }))
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Removal {
    name: String,
    stackset_id: Option<SetId>,
    /// One of its exports has unknown importers, so stacks may be missing before it.
    uncertain: bool,
    /// It and another import from each other, so one must drop its import first.
    in_cycle: bool,
}

impl Row for Removal {
    const NAME: &str = "removal-order";
    const COLUMNS: &[&str] = &["name", "stackset_id", "uncertain", "in_cycle"];

    fn key(&self) -> String {
        self.name.clone()
    }
}

/// The stack and all that import from it, each before the stacks that it imports from.
#[utoipa::path(
    get,
    path = "/stacks/{account}/{region}/{name}/removal-order",
    tag = "Stacks",
    params(StackPath, Paging),
    responses((status = OK, body = List<Removal>)),
)]
pub async fn list_removal_order(
    State(app): State<App>,
    Path(path): Path<StackPath>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let fleet = app.fleet();
    let stack_ref = find_stack(&fleet, &path)?;
    let (site, stack) = fleet.sites.stack(stack_ref);
    let order =
        site.inventory().into_iter().flat_map(|inventory| removal_order(inventory, &stack.name)).map(|step| Removal {
            name: step.name.to_owned(),
            stackset_id: fleet.owner_of_named(stack_ref.site, step.name).map(|set| set.summary.id.clone()),
            uncertain: step.is_uncertain,
            in_cycle: step.is_in_cycle,
        });
    paging.with_unread(site.observed.read.state.is_unread().into()).respond_with(order.collect())
}

#[derive(Serialize, ToSchema)]
pub struct ChangeSet {
    name: String,
    id: String,
    status: String,
    execution_status: String,
    created_at: Option<Time>,
    changes: Vec<Change>,
}

impl Row for ChangeSet {
    const NAME: &str = "change-sets";
    const COLUMNS: &[&str] = &["name", "id", "status", "execution_status", "created_at", "changes.logical_id"];

    fn key(&self) -> String {
        self.id.clone()
    }
}

/// What its pending change sets would replace or delete. Asks AWS.
#[utoipa::path(
    get,
    path = "/stacks/{account}/{region}/{name}/change-sets",
    tag = "Stacks",
    params(StackPath, Paging),
    responses((status = OK, body = List<ChangeSet>)),
)]
pub async fn list_change_sets(
    State(app): State<App>,
    Path(path): Path<StackPath>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let fleet = app.fleet();
    let (site, stack) = fleet.sites.stack(find_stack(&fleet, &path)?);
    let found = app.collector.on_demand.change_sets(site, stack).await?;
    paging.respond(found.len(), move |at| ChangeSet {
        name: found[at].name.to_string(),
        id: found[at].id.to_string(),
        status: found[at].status.to_string(),
        execution_status: found[at].execution_status.to_string(),
        created_at: found[at].created_at,
        changes: found[at].changes.iter().map(Change::of).collect(),
    })
}

#[derive(Serialize, ToSchema)]
pub struct ResourceDrift {
    logical_id: String,
    resource_type: String,
    /// AWS's word, such as `MODIFIED` or `DELETED`.
    status: String,
    checked_at: Option<Time>,
    differences: Vec<Difference>,
}

#[derive(Serialize, ToSchema)]
struct Difference {
    path: String,
    expected: String,
    actual: String,
}

impl Row for ResourceDrift {
    const NAME: &str = "drift";
    const COLUMNS: &[&str] = &["logical_id", "resource_type", "status", "checked_at", "differences.path"];

    fn key(&self) -> String {
        self.logical_id.clone()
    }
}

/// What the last drift check found in each resource. Asks AWS, and starts no check.
#[utoipa::path(
    get,
    path = "/stacks/{account}/{region}/{name}/drift",
    tag = "Stacks",
    params(StackPath, Paging),
    responses((status = OK, body = List<ResourceDrift>)),
)]
pub async fn list_drifts(
    State(app): State<App>,
    Path(path): Path<StackPath>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let fleet = app.fleet();
    let (site, stack) = fleet.sites.stack(find_stack(&fleet, &path)?);
    let found = app.collector.on_demand.stack_drift(site, stack).await?;
    paging.respond(found.len(), move |at| {
        let drift = &found[at];
        let differences = drift.differences.iter().map(|it| Difference {
            path: it.path.to_string(),
            expected: it.expected.to_string(),
            actual: it.actual.to_string(),
        });
        ResourceDrift {
            logical_id: drift.logical_id.to_string(),
            resource_type: drift.resource_type.to_string(),
            status: drift.status.to_string(),
            checked_at: drift.checked_at,
            differences: differences.collect(),
        }
    })
}
