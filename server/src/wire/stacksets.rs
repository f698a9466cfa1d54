//! StackSets, each with the verdicts on its rollout and its coverage.

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::condition::describe_gaps_and_broken_stacks;
use rollcall_core::assess::stackset::coverage::CoverageState;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::{self, AccountId, Region, SetId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::counts::Counts;
use super::drift::Drift;
use super::list::Row;
use super::open_enum::OpenEnum;
use super::operations::Operation;
use super::read::Read;

/// A StackSet, with the verdicts on its rollout and its coverage.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct StackSet {
    /// The id of the organization that the answer is about. Null until that has been read.
    pub organization_id: Option<String>,
    /// The set's id, as `name:uuid`.
    pub id: SetId,
    /// The set's name.
    pub name: String,
    /// The description that the set has in AWS.
    pub description: Option<String>,
    /// The region that holds the set itself.
    pub region: Region,
    /// The account that holds the set itself.
    pub administrator_account_id: AccountId,
    /// The set's permission model: `SERVICE_MANAGED` or `SELF_MANAGED`.
    pub permission_model: String,
    /// The tool that owns the set: `control_tower`, `control_tower_customizations`, `quick_setup`,
    /// `service_catalog`, `parent_stack`, or what the settings file says. Null if no tool is known
    /// to own it.
    pub managed_by: Option<String>,
    /// The link to the set's runbook, from the settings file.
    pub runbook: Option<String>,
    /// Whether AWS queues a second operation instead of refusing it.
    #[serde(default)]
    #[schema(required = true)]
    pub managed_execution: bool,
    /// What happens when an account joins or leaves a target OU.
    pub auto_deployment: Option<AutoDeployment>,
    /// How fresh the set's instances and operations are.
    pub read: Read,
    /// How far the set's present template has come.
    pub rollout: Rollout,
    /// Whether every account that should have an instance has one.
    pub coverage: Coverage,
    /// What the last drift check of the set found.
    pub drift: Drift,
    /// The newest CREATE, UPDATE or DELETE.
    pub last_operation: Option<Operation>,
    /// The newest UPDATE, or CREATE with preferences, that targeted more than one account.
    pub last_rollout: Option<Operation>,
    /// The deployment that explains the set's state, which the console shows under "AWS says". It
    /// is the active deployment if there is one. Otherwise, while instances are failed, cancelled
    /// or inoperable, it is the newest deployment that left one of them so. Otherwise it is the
    /// newest.
    pub explaining_operation: Option<Operation>,
}

impl StackSet {
    /// Returns the operation to show under "AWS says". A server of an earlier release names no
    /// explaining operation, so its newest deployment stands in.
    pub fn operation_to_show(&self) -> Option<&Operation> {
        self.explaining_operation
            .as_ref()
            .or(self.last_operation.as_ref())
    }

    /// Says what is wrong with a set whose instances were all current at the last read. Returns
    /// `None` for any other set, and if nothing is wrong.
    pub fn describe_faults_despite_completion(&self) -> Option<String> {
        if self.rollout.state != RolloutState::Complete {
            return None;
        }
        describe_gaps_and_broken_stacks(self.coverage.missing, self.rollout.broken_stacks)
    }

    pub fn new(set: &AssessedSet, directory: &Directory) -> Self {
        let summary = &set.summary;
        let owner = set.verdict.owner.as_ref();
        Self {
            id: summary.id.clone(),
            name: summary.name.to_string(),
            organization_id: directory.organization_id(),
            description: summary.description.as_deref().map(str::to_owned),
            region: set.admin_place.region.clone(),
            administrator_account_id: set.administrator.clone(),
            permission_model: summary.permission_model.to_string(),
            managed_by: owner.map(|owner| owner.key().to_owned()),
            runbook: set.verdict.runbook.clone(),
            managed_execution: summary.queues_operations,
            auto_deployment: set.auto_deployment().map(AutoDeployment::from),
            read: Read::from(&set.observed.read),
            rollout: Rollout::from(set),
            coverage: Coverage::from(set),
            drift: Drift::from(&summary.drift),
            last_operation: set
                .last_deployment()
                .map(|operation| Operation::new(set, operation)),
            last_rollout: set
                .last_rollout()
                .map(|operation| Operation::new(set, operation)),
            explaining_operation: set
                .explaining_operation()
                .map(|operation| Operation::new(set, operation)),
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
        "rollout.confirmed",
        "explaining_operation.status",
        "explaining_operation.created_at",
    ];
}

/// What a StackSet does when an account joins or leaves one of its target OUs.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct AutoDeployment {
    /// Whether an account that joins gets an instance of the set.
    pub enabled: bool,
    /// Whether an account that leaves keeps its stacks.
    pub retain_stacks_on_removal: bool,
    /// The ARNs of the StackSets that are deployed before this one.
    pub depends_on: Vec<String>,
}

impl From<model::AutoDeployment> for AutoDeployment {
    fn from(setting: model::AutoDeployment) -> Self {
        Self {
            enabled: setting.enabled,
            retain_stacks_on_removal: setting.retain_stacks_on_removal,
            depends_on: setting.depends_on.iter().map(ToString::to_string).collect(),
        }
    }
}

/// How far a StackSet's present template has come.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Rollout {
    /// The state of the rollout as it was last read. The manual's page on verdicts explains each
    /// value.
    #[schema(value_type = RolloutState)]
    pub state: OpenEnum<RolloutState>,
    /// False while a blind spot could hide a change of the state. `complete` is an all-clear only
    /// if this is true.
    #[serde(default)]
    #[schema(required = true)]
    pub confirmed: bool,
    /// How many current instances have a stack that is gone, broken or running another template.
    #[serde(default)]
    #[schema(required = true)]
    pub broken_stacks: usize,
    /// The set's instances, by state.
    pub counts: Counts,
}

impl Rollout {
    /// Returns the state to show. Bad news is shown however old it is, and good news only if it is
    /// confirmed.
    pub fn state_to_show(&self) -> OpenEnum<RolloutState> {
        let is_good_news =
            self.state == RolloutState::Complete || self.state == RolloutState::Empty;
        if is_good_news && !self.confirmed {
            OpenEnum::Known(RolloutState::Unknown)
        } else {
            self.state.clone()
        }
    }
}

impl From<&AssessedSet> for Rollout {
    fn from(set: &AssessedSet) -> Self {
        Self {
            state: set.rollout().last_read.into(),
            confirmed: set.rollout().is_confirmed(),
            broken_stacks: set.count_broken_stacks(),
            counts: set.verdict.counts.into(),
        }
    }
}

/// Whether every account that should have an instance of a StackSet has one.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    /// The coverage, in one word. The manual's page on verdicts explains each value.
    #[schema(value_type = CoverageState)]
    pub state: OpenEnum<CoverageState>,
    /// How many account-regions should have an instance, and have none.
    pub missing: usize,
    /// How many account-regions were left out on purpose.
    pub excluded: usize,
    /// Why the coverage is unknown. Null if it is known.
    pub reason: Option<String>,
}

impl From<&AssessedSet> for Coverage {
    fn from(set: &AssessedSet) -> Self {
        Self {
            state: set.coverage().into(),
            missing: set.verdict.coverage.missing,
            excluded: set.verdict.coverage.excluded(),
            reason: set.why_coverage_is_unknown().map(str::to_owned),
        }
    }
}
