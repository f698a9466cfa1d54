//! The answer of preflight: what an update would change, and where it would fail.

use rollcall_core::assess::preflight::{self, Obstacle, PreflightVerdict, WarningKind};
use rollcall_core::model::{AccountId, Region};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::changes::{Changes, NamedChange, to_named_changes};
use super::check::{Check, Totals};
use super::open_enum::OpenEnum;

/// What an update would change, and where it would fail.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Prediction {
    /// The id of the organization that the answer is about. Null until that has been read.
    pub organization_id: Option<String>,
    /// Whether a required check passes, given the request's `fail_on` and `allow`.
    // This is `None` only in an answer from an earlier release.
    #[schema(value_type = Check, required = true)]
    pub check: Option<OpenEnum<Check>>,
    /// Why the check does not pass, apart from the verdict. Each is a sentence or two.
    #[serde(default)]
    #[schema(required = true)]
    pub check_reasons: Vec<String>,
    /// How many resources change, over all instances.
    #[serde(default)]
    #[schema(required = true)]
    pub totals: Totals,
    /// The prediction, in one word.
    #[schema(value_type = PreflightVerdict)]
    pub verdict: OpenEnum<PreflightVerdict>,
    /// The prediction, in a sentence or two.
    pub summary: String,
    /// How many instances the update would reach.
    #[serde(default)]
    #[schema(required = true)]
    pub instances: usize,
    /// Whether the set itself is created, updated or deleted, and not just some of its instances.
    #[serde(default)]
    #[schema(required = true)]
    pub changes_set: bool,
    /// How many of the instances are new.
    #[serde(default)]
    #[schema(required = true)]
    pub added_instances: usize,
    /// How many of the instances are removed.
    #[serde(default)]
    #[schema(required = true)]
    pub removed_instances: usize,
    /// The region in which the rollout would halt. Null if it is not predicted to halt.
    pub halts_in: Option<Region>,
    /// How many failures AWS would hide under SUCCEEDED.
    #[serde(default)]
    #[schema(required = true)]
    pub masked_failures: usize,
    /// The instances that would fail.
    #[serde(default)]
    #[schema(required = true)]
    pub blocked: Vec<ObstructedInstance>,
    /// The instances that are neither known to be blocked nor known to be clear.
    #[serde(default)]
    #[schema(required = true)]
    pub undecided: Vec<ObstructedInstance>,
    /// The blocked and undecided instances, grouped by cause. Causes that block come first, and
    /// then the largest.
    pub causes: Vec<PredictedCause>,
    /// How the rollout would go in each region.
    #[serde(default)]
    #[schema(required = true)]
    pub regions: Vec<RegionOutlook>,
    /// Traps in the template that could cause trouble during or after the rollout.
    pub warnings: Vec<Warning>,
    /// What the update would change.
    #[serde(flatten)]
    pub changes: Changes,
    /// The outputs that change. They are compared in a sample of the instances.
    #[serde(default)]
    #[schema(required = true)]
    pub outputs: Vec<NamedChange>,
    /// The exports that change, in the same sample.
    #[serde(default)]
    #[schema(required = true)]
    pub exports: Vec<NamedChange>,
    /// What the prediction covers.
    pub checked: Vec<String>,
    /// What the prediction does not cover.
    pub not_checked: Vec<String>,
}

impl From<preflight::Prediction> for Prediction {
    fn from(prediction: preflight::Prediction) -> Self {
        let changes = Changes::from(prediction.changes);
        Self {
            organization_id: None,
            check: None,
            check_reasons: Vec::new(),
            totals: Totals::of(&changes.changes),
            changes_set: prediction.changes_set,
            added_instances: prediction.steps.created,
            removed_instances: prediction.steps.deleted + prediction.steps.retained,
            verdict: prediction.verdict.into(),
            summary: prediction.summary,
            instances: prediction.instances,
            halts_in: prediction.halts_in,
            masked_failures: prediction.masked_failures,
            blocked: convert_all(prediction.blocked),
            undecided: convert_all(prediction.undecided),
            causes: convert_all(prediction.causes),
            regions: convert_all(prediction.regions),
            warnings: convert_all(prediction.warnings),
            changes,
            outputs: to_named_changes(prediction.definitions.outputs),
            exports: to_named_changes(prediction.definitions.exports),
            checked: prediction.checked,
            not_checked: prediction.not_checked,
        }
    }
}

fn convert_all<Core, Wire: From<Core>>(items: Vec<Core>) -> Vec<Wire> {
    items.into_iter().map(Wire::from).collect()
}

/// An instance that an update would fail in, or that could not be decided.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Affected)]
pub struct ObstructedInstance {
    /// The account's twelve-digit id.
    pub account_id: AccountId,
    /// The account's name. Null if the account is not in the organization.
    pub account_name: Option<String>,
    /// The region of the instance.
    pub region: Region,
    /// The kind of obstacle.
    #[schema(value_type = Obstacle)]
    pub category: OpenEnum<Obstacle>,
    /// What stands in the way in this instance, in words.
    pub detail: String,
}

impl From<preflight::Affected> for ObstructedInstance {
    fn from(instance: preflight::Affected) -> Self {
        Self {
            account_id: instance.account_id,
            account_name: instance.account_name,
            region: instance.region,
            category: instance.category.into(),
            detail: instance.detail,
        }
    }
}

/// A group of instances that have the same kind of obstacle.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PredictedCause {
    /// The kind of obstacle.
    #[schema(value_type = Obstacle)]
    pub category: OpenEnum<Obstacle>,
    /// True if the obstacle blocks the instances, and false if it only leaves them undecided.
    pub blocks: bool,
    /// How many instances have the obstacle.
    pub count: usize,
    /// What to do about the obstacle.
    pub remedy: String,
    /// The first ten of the instances.
    pub examples: Vec<ObstructedInstance>,
}

impl From<preflight::PredictedCause> for PredictedCause {
    fn from(cause: preflight::PredictedCause) -> Self {
        Self {
            category: cause.category.into(),
            blocks: cause.blocks,
            count: cause.count,
            remedy: cause.remedy,
            examples: convert_all(cause.examples),
        }
    }
}

/// How a rollout would go in one region.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct RegionOutlook {
    /// The AWS region.
    pub region: Region,
    /// How many accounts the update would reach in this region.
    pub accounts: usize,
    /// How many accounts may fail in this region before the operation halts.
    pub tolerated_failures: usize,
    /// How many instances would fail.
    pub blocked: usize,
    /// How many instances could not be decided.
    pub undecided: usize,
}

impl From<preflight::RegionOutlook> for RegionOutlook {
    fn from(outlook: preflight::RegionOutlook) -> Self {
        Self {
            region: outlook.region,
            accounts: outlook.accounts,
            tolerated_failures: outlook.tolerated_failures,
            blocked: outlook.blocked,
            undecided: outlook.undecided,
        }
    }
}

/// A trap in the template that could cause trouble during or after the rollout.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Warning {
    /// The kind of trap.
    #[schema(value_type = WarningKind)]
    pub kind: OpenEnum<WarningKind>,
    /// The name in the template of the resource or parameter that the warning is about.
    #[serde(default)]
    #[schema(required = true)]
    pub logical_id: String,
    /// The line of the template that the warning is about.
    pub line: usize,
    /// What is wrong, in words.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

impl From<preflight::Warning> for Warning {
    fn from(warning: preflight::Warning) -> Self {
        Self {
            kind: warning.kind.into(),
            logical_id: warning.logical_id,
            line: warning.line,
            message: warning.message,
            remedy: warning.remedy,
        }
    }
}
