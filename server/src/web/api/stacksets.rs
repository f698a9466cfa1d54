//! StackSets, with their gaps, causes and dependencies.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::list::{List, Listing, Paging, Row};
use super::operations::Operation;
use crate::assess::fixes::Fix;
use crate::assess::fixes::set::SetFixes;
use crate::assess::reasons::catalogue::Category;
use crate::assess::snapshot::links::Relation;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::{CoverageState, GapState};
use crate::assess::stackset::rollout::{Counts, RolloutState};
use crate::fleet::SetQuery;
use crate::model::{self, AccountId, Read, Region, SetId, Time};
use crate::records::RenderedFix;
use crate::web::App;
use crate::web::actions::find_set;
use crate::web::error::Result;
use crate::web::params::{NoFilter, Query};

#[derive(Serialize, ToSchema)]
pub struct StackSet {
    id: SetId,
    name: String,
    description: Option<String>,
    /// Where the set itself lives.
    region: Region,
    administrator_account_id: AccountId,
    /// `SERVICE_MANAGED` or `SELF_MANAGED`.
    permission_model: String,
    /// `control_tower`, or null.
    managed_by: Option<&'static str>,
    auto_deployment: Option<AutoDeployment>,
    read: Read,
    rollout: Rollout,
    coverage: Coverage,
    drift: Drift,
    /// The newest CREATE, UPDATE or DELETE.
    last_operation: Option<Operation>,
    /// The newest UPDATE, or CREATE with preferences, that targeted more than one account.
    last_rollout: Option<Operation>,
}

#[derive(Serialize, ToSchema)]
struct AutoDeployment {
    enabled: bool,
    retain_stacks_on_removal: bool,
    depends_on: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Rollout {
    state: RolloutState,
    counts: Counts,
}

#[derive(Serialize, ToSchema)]
struct Coverage {
    state: CoverageState,
    missing: usize,
    excluded: usize,
    /// Why it is unknown.
    reason: Option<String>,
}

/// The result of the last check, however old.
#[derive(Clone, Serialize, ToSchema)]
pub struct Drift {
    /// AWS's word: `DRIFTED`, `IN_SYNC`, `NOT_CHECKED` or `UNKNOWN`.
    status: String,
    checked_at: Option<Time>,
}

impl From<&model::Drift> for Drift {
    fn from(drift: &model::Drift) -> Self {
        Self { status: drift.status.to_string(), checked_at: drift.checked_at }
    }
}

impl From<&AssessedSet> for StackSet {
    fn from(set: &AssessedSet) -> Self {
        let (summary, coverage) = (&set.summary, &set.verdict.coverage);
        Self {
            id: summary.id.clone(),
            name: summary.name.to_string(),
            description: summary.description.as_deref().map(str::to_owned),
            region: set.route.region.clone(),
            administrator_account_id: set.administrator.clone(),
            permission_model: summary.permission_model.to_string(),
            managed_by: summary.is_control_towers().then_some("control_tower"),
            auto_deployment: set.auto_deployment().map(|auto| AutoDeployment {
                enabled: auto.enabled,
                retain_stacks_on_removal: auto.retain_stacks_on_removal,
                depends_on: auto.depends_on.iter().map(ToString::to_string).collect(),
            }),
            read: set.observed.read.clone(),
            rollout: Rollout { state: set.verdict.state, counts: set.verdict.counts },
            coverage: Coverage {
                state: coverage.state,
                missing: coverage.missing,
                excluded: coverage.excluded(),
                reason: coverage.why_unknown.clone(),
            },
            drift: (&summary.drift).into(),
            last_operation: set.last_operation().map(|operation| Operation::new(set, operation)),
            last_rollout: set.last_rollout().map(|operation| Operation::new(set, operation)),
        }
    }
}

impl Row for StackSet {
    const NAME: &str = "stacksets";
    const COLUMNS: &[&str] = &[
        "id",
        "name",
        "region",
        "administrator_account_id",
        "permission_model",
        "managed_by",
        "rollout.state",
        "rollout.counts.total",
        "rollout.counts.current",
        "rollout.counts.failed",
        "rollout.counts.cancelled",
        "rollout.counts.inoperable",
        "rollout.counts.outdated",
        "rollout.counts.running",
        "rollout.counts.pending",
        "rollout.counts.skipped",
        "coverage.state",
        "coverage.missing",
        "coverage.excluded",
        "drift.status",
        "drift.checked_at",
        "last_operation.status",
        "last_operation.created_at",
        "read.state",
        "read.last_success_at",
    ];

    fn key(&self) -> String {
        self.id.to_string()
    }
}

/// Every StackSet, with its verdicts.
#[utoipa::path(
    get,
    path = "/stacksets",
    tag = "StackSets",
    params(SetQuery, Paging),
    responses((status = OK, body = List<StackSet>)),
)]
pub async fn list_stacksets(State(app): State<App>, Listing(paging, query): Listing<SetQuery>) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_sets(&query);
    paging.with_unread(fleet.unread_set_lists()).respond(rows.len(), move |at| StackSet::from(&fleet.sets[rows[at]]))
}

/// One StackSet.
#[utoipa::path(get, path = "/stacksets/{set}", tag = "StackSets", responses((status = OK, body = StackSet)))]
pub async fn show_stackset(
    State(app): State<App>,
    Path(set): Path<String>,
    _: Query<NoFilter>,
) -> Result<Json<StackSet>> {
    Ok(Json(find_set(&app.fleet(), &set)?.1.into()))
}

#[derive(Serialize, ToSchema)]
pub struct Gap {
    account_id: AccountId,
    account_name: Option<String>,
    ou_path: Option<String>,
    region: Region,
    state: GapState,
    /// Why it counts as excluded.
    reason: Option<&'static str>,
}

impl Row for Gap {
    const NAME: &str = "gaps";
    const COLUMNS: &[&str] = &["account_id", "account_name", "ou_path", "region", "state", "reason"];

    fn key(&self) -> String {
        format!("{} {}", self.account_id, self.region)
    }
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
    State(app): State<App>,
    Path(set): Path<String>,
    Listing(paging, query): Listing<GapQuery>,
) -> Result<Response> {
    let fleet = app.fleet();
    let verdict = find_set(&fleet, &set)?.1.verdict.clone();
    let gaps = &verdict.coverage.gaps;
    let rows: Vec<usize> =
        (0..gaps.len()).filter(|&at| query.state.is_none_or(|state| gaps[at].state() == state)).collect();
    paging.respond(rows.len(), move |at| {
        let gap = &verdict.coverage.gaps[rows[at]];
        Gap {
            account_id: gap.place.account.clone(),
            account_name: fleet.directory.name_of(&gap.place.account).map(str::to_owned),
            ou_path: fleet.directory.path_of(&gap.place.account).map(str::to_owned),
            region: gap.place.region.clone(),
            state: gap.state(),
            reason: gap.exclusion,
        }
    })
}

#[derive(Serialize, ToSchema)]
pub struct Cause {
    category: Category,
    /// With account ids, regions, ARNs and request ids blanked.
    message: String,
    count: usize,
    explanation: &'static str,
    fix: RenderedFix,
}

impl Row for Cause {
    const NAME: &str = "causes";
    const COLUMNS: &[&str] = &["category", "message", "count", "explanation", "fix.summary"];

    fn key(&self) -> String {
        format!("{} {}", self.category, self.message)
    }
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
    State(app): State<App>,
    Path(set): Path<String>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let fleet = app.fleet();
    let set = find_set(&fleet, &set)?.1.clone();
    paging.respond(set.verdict.causes.len(), move |at| {
        let cause = &set.verdict.causes[at];
        Cause {
            category: cause.entry.category,
            message: cause.message.clone(),
            count: cause.members.len(),
            explanation: cause.entry.explanation,
            fix: SetFixes { set: &set, directory: &fleet.directory }.for_cause(cause).render(),
        }
    })
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Dependency {
    relation: Relation,
    stackset_id: SetId,
    stackset_name: String,
    /// In how many account-regions.
    instances: usize,
    exports: Vec<String>,
}

impl Row for Dependency {
    const NAME: &str = "dependencies";
    const COLUMNS: &[&str] = &["relation", "stackset_id", "stackset_name", "instances", "exports"];

    fn key(&self) -> String {
        format!("{} {}", self.relation, self.stackset_id)
    }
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
    State(app): State<App>,
    Path(set): Path<String>,
    Listing(paging, _): Listing<NoFilter>,
) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.links.ties[find_set(&fleet, &set)?.0].dependencies.iter().filter_map(
        |(&(relation, other), dependency)| {
            let other = &fleet.sets[other?].summary;
            let exports = dependency.exports.iter().map(ToString::to_string).collect();
            Some(Dependency {
                relation,
                stackset_id: other.id.clone(),
                stackset_name: other.name.to_string(),
                instances: dependency.sites.len(),
                exports,
            })
        },
    );
    paging.respond_with(rows.collect())
}
