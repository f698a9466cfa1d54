//! The filters of each list.
//!
//! The API and the console share them, so a page's CSV holds the page's rows. The comments on the
//! fields become the API's documentation.

use rollcall_core::assess::stack::health::{ExportState, Health};
use rollcall_core::assess::stackset::coverage::CoverageState;
use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::assess::stackset::rollout::{InstanceState, RolloutState};
use rollcall_core::assess::stackset::target::TargetState;
use rollcall_core::model::ReadState;
use rollcall_core::records::{FindingKind, Severity};
use serde::Deserialize;
use utoipa::IntoParams;

use super::sort::{
    AccountColumn, ExportColumn, InstanceColumn, SetColumn, Sort, StackColumn, TargetColumn,
};

/// Whether an optional filter lets `value` through. A filter that is not set allows every value.
pub fn filter_allows<T: PartialEq>(filter: Option<T>, value: T) -> bool {
    filter.is_none_or(|wanted| wanted == value)
}

/// Like [`filter_allows`], for a value that a row may lack. A row without it passes only if the
/// filter is not set.
pub fn filter_allows_optional<T: PartialEq>(filter: Option<T>, value: Option<T>) -> bool {
    filter.is_none() || filter == value
}

/// Filters and sorts the list of sets.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SetQuery {
    /// The rollout's state. One that is `complete` or `empty` and not confirmed counts as
    /// `unknown`.
    pub state: Option<RolloutState>,
    /// Whether every account that should have an instance has one.
    pub coverage: Option<CoverageState>,
    /// Part of the name, or the whole id or ARN.
    pub q: Option<String>,
    /// `name`, `state`, `current`, `behind`, `missing` or `deployed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<SetColumn>>,
}

/// Filters and sorts a list of instances.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InstanceQuery {
    /// The instance's state. The manual's page on verdicts explains each.
    pub state: Option<InstanceState>,
    /// Only those that are failed, cancelled, inoperable or outdated; or only the others.
    pub behind: Option<bool>,
    /// How a current instance compares with the stack in its account.
    pub stack_check: Option<StackCheck>,
    /// The id of the revision that it runs.
    pub revision: Option<String>,
    /// Part of the account's name or id, or of the reason.
    pub q: Option<String>,
    /// `stackset`, `account`, `ou`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<InstanceColumn>>,
}

/// Filters and sorts a list of targets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TargetQuery {
    /// The target's state. The manual's page on verdicts explains each.
    pub state: Option<TargetState>,
    /// Only those that lack the set: failed, cancelled, inoperable, outdated, missing, or with a
    /// stack that is gone or broken; or only the others.
    pub behind: Option<bool>,
    /// How a current instance compares with the stack in its account.
    pub stack_check: Option<StackCheck>,
    /// The id of the revision that it runs.
    pub revision: Option<String>,
    /// Part of the account's name or id, or of the reason.
    pub q: Option<String>,
    /// `account`, `ou`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<TargetColumn>>,
}

/// Filters and sorts the list of stacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StackQuery {
    /// What the stack's status means.
    pub health: Option<Health>,
    /// The whole name.
    pub name: Option<String>,
    /// Part of the name, or the whole ARN.
    pub q: Option<String>,
    /// `name`, `account`, `region`, `health` or `changed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<StackColumn>>,
}

/// Filters and sorts a list of exports, or of export names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// Whether a stack imports the export.
    pub state: Option<ExportState>,
    /// The name of a StackSet that imports the export, or of a stack outside any set that does.
    pub importer: Option<String>,
    /// The whole name.
    pub name: Option<String>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `account`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<ExportColumn>>,
}

/// Filters and sorts the list of accounts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AccountQuery {
    /// Part of the name or id.
    pub q: Option<String>,
    /// `name`, `id`, `ou`, `joined`, `behind` or `missing`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<AccountColumn>>,
}

/// Filters the list of the account-regions that Rollcall reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AccountRegionQuery {
    /// The state of the latest read.
    pub state: Option<ReadState>,
}

/// Filters the list of findings.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    /// The kind of finding.
    pub kind: Option<FindingKind>,
    /// How much the finding matters.
    pub severity: Option<Severity>,
    /// Only those that are muted, or only the others.
    pub muted: Option<bool>,
    /// The id of the set, stack or account that it is about.
    pub subject: Option<String>,
    /// Part of the title.
    pub q: Option<String>,
}

/// Filters a list of operations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OperationQuery {
    /// Only those that are queued, running or stopping; or only the others.
    pub active: Option<bool>,
}
