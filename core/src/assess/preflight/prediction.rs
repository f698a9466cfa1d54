//! The answer that preflight gives. It is never stored.

use super::instance_changes::StepCounts;
use crate::assess::changes::{Changes, DefinitionChanges};
use crate::assess::fixes::stack::PINNED_EXPORT_ADVICE;
use crate::model::{AccountId, Region, own_enum};

/// What an update of a StackSet would change, and where it would fail.
#[derive(Debug)]
pub struct Prediction {
    pub verdict: PreflightVerdict,
    /// The verdict in a sentence or two.
    pub summary: String,
    /// How many instances the update would reach.
    pub instances: usize,
    pub steps: StepCounts,
    /// Whether the set itself is created, updated or deleted, and not just some of its instances.
    pub changes_set: bool,
    /// The region where the rollout would halt.
    pub halts_in: Option<Region>,
    /// How many failures AWS would hide under SUCCEEDED.
    pub masked_failures: usize,
    /// The instances whose update would fail.
    pub blocked: Vec<Affected>,
    /// The instances that are not known to be blocked, and not known to be clear.
    pub undecided: Vec<Affected>,
    /// The blocked and undecided instances, grouped by cause. Blockers come first, and larger
    /// groups come before smaller ones.
    pub causes: Vec<PredictedCause>,
    /// The regions, in the order in which the rollout would reach them.
    pub regions: Vec<RegionOutlook>,
    pub warnings: Vec<Warning>,
    pub changes: Changes,
    /// The outputs and exports that change. Its parameters are not compared.
    pub definitions: DefinitionChanges,
    /// What preflight looks for.
    pub checked: Vec<String>,
    /// What preflight does not look for, and may still make the update fail.
    pub not_checked: Vec<String>,
}

impl Prediction {
    /// Returns all the instances that have `cause`, where the cause itself lists only examples.
    pub fn affected_by(&self, cause: &PredictedCause) -> Vec<&Affected> {
        let instances = if cause.blocks {
            &self.blocked
        } else {
            &self.undecided
        };
        instances
            .iter()
            .filter(|instance| instance.category == cause.category)
            .collect()
    }
}

own_enum!(
    /// Whether the update would go through. `halts` means that AWS would refuse or stop it, and
    /// `partial` that some instances would fail within the failure tolerance. No verdict says that
    /// the changes are safe.
    PreflightVerdict { Halts, Partial, Undecided, NoBlockers }
);

/// One instance that is blocked or undecided.
#[derive(Clone, Debug)]
pub struct Affected {
    pub account_id: AccountId,
    pub account_name: Option<String>,
    pub region: Region,
    /// The most serious of the instance's obstacles.
    pub category: Obstacle,
    pub detail: String,
}

/// The instances that one kind of obstacle blocks, or leaves undecided.
#[derive(Debug)]
pub struct PredictedCause {
    pub category: Obstacle,
    /// True if the instances are blocked, and false if they are undecided.
    pub blocks: bool,
    /// How many instances have this cause.
    pub count: usize,
    pub remedy: String,
    /// The first ten of those instances.
    pub examples: Vec<Affected>,
}

/// How the rollout would go in one region. AWS applies the failure tolerance to each region.
#[derive(Debug)]
pub struct RegionOutlook {
    pub region: Region,
    /// How many accounts the update would reach in this region.
    pub accounts: usize,
    /// How many of them may fail before the rollout halts.
    pub tolerated_failures: usize,
    pub blocked: usize,
    pub undecided: usize,
}

/// A mistake in the template that would cause trouble during or after the rollout.
#[derive(Debug, PartialEq)]
pub struct Warning {
    pub kind: WarningKind,
    /// The resource or the parameter that the warning is about.
    pub logical_id: String,
    /// The line in the template, counting from 1.
    pub line: usize,
    pub message: String,
    pub remedy: String,
}

own_enum!(
    /// The kind of mistake that a warning is about.
    WarningKind {
        RetentionIncomplete,
        SignalNeverSent,
        SignalNotAwaited,
        InitPackagesShape,
        DefaultIgnored,
        ParameterMissing,
    }
);

own_enum!(
    /// What stands in the way of an instance. The first ten values block the instance, or may
    /// block it. The others leave it undecided.
    Obstacle {
        StackNotUpdatable,
        ExportInUse,
        ExportMissing,
        ExportDuplicate,
        AlreadyExists,
        TypeChanged,
        InvalidTemplate,
        TypeUnavailable,
        InvalidProperty,
        DeleteBlocked,
        AccountUnreadable,
        ParameterOmitted,
        NameUnknown,
        ImportersUnknown,
        ValueMayChange,
        OverridesUnknown,
        ValueUnknown,
    }
);

impl Obstacle {
    /// Returns what the user can do about the obstacle.
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::StackNotUpdatable => {
                "Repair or delete the member stack first; its page has the commands."
            }
            Self::ExportInUse => PINNED_EXPORT_ADVICE,
            Self::ExportMissing => {
                "Deploy the exporting stack there first, or put the import under a condition."
            }
            Self::ExportDuplicate => "Rename the export, or remove it from the other stack first.",
            Self::AlreadyExists => {
                "If the stack has the resource already, keep its logical id and undo the edit that \
                 replaces it. Another name would get past this, and would delete the old resource. \
                 If the resource is new, put the region or the account into its name, or give it a \
                 condition that is false in these instances only."
            }
            Self::TypeChanged => "Give the new resource another logical id.",
            Self::InvalidTemplate => {
                "Correct the template for these instances, or the override that they have."
            }
            Self::TypeUnavailable => {
                "Check the spelling of the type. If it is right, put the resource under a \
                 condition that leaves these regions out."
            }
            Self::InvalidProperty => {
                "Keep the old value. To get the new one, add another resource beside this one, and \
                 move whatever uses it."
            }
            Self::DeleteBlocked => {
                "Ask whoever protected the stack. To remove only the instance, retain its stack."
            }
            Self::ValueUnknown => {
                "Check by hand that the value is what it should be, or write it out in the \
                 configuration."
            }
            Self::AccountUnreadable => "Make the account readable; `rollcall doctor` says how.",
            Self::ParameterOmitted => {
                "Say what your deploy tool does, with `--omitted-parameters keep` or `default`; or \
                 pass each parameter. The AWS CLI's update-stack-set resets what it is not given."
            }
            Self::NameUnknown => {
                "Check these by hand, or give the parameter's value with the request."
            }
            Self::ImportersUnknown => {
                "Try again once they are read; Data freshness says if that is failing."
            }
            Self::ValueMayChange => {
                "Create a change set on one member stack: it says whether the resource would be \
                 replaced."
            }
            Self::OverridesUnknown => {
                "Ask again: the overrides that were read are kept, and more are read. The notes \
                 say why these were not."
            }
        }
    }
}
