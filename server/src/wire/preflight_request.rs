//! The request for a prediction of what an update would do.

use std::collections::BTreeMap;

use rollcall_core::assess::preflight::{InstanceAction, Omitted};
use rollcall_core::model::own_enum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::check::FailOn;
use super::preferences::Preferences;

/// The update whose outcome is to be predicted.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PreflightRequest {
    /// The new template, in JSON or YAML, of at most 1 MB. It may be left out only with
    /// `instances`. The set itself is then not updated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The new templates of nested stacks, by the logical ids that lead to each, such as `Storage`
    /// or `Storage/Backups`. The whole request may have at most 4 MB.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub nested_templates: BTreeMap<String, String>,
    /// The capabilities that the call would acknowledge, such as `CAPABILITY_IAM`. Unless this is
    /// given, one that the set lacks today is only a notice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Vec<String>>,
    /// The new values of parameters, by name.
    pub parameters: Option<BTreeMap<String, String>>,
    /// The names of the parameters that are sent with UsePreviousValue.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep_parameters: Vec<String>,
    /// The names of the parameters whose value is not known until the deployment. An instance
    /// whose outcome depends on one is undecided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_parameters: Vec<String>,
    /// Takes the unknown parameters to keep the values that they have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assume_unchanged: bool,
    /// The names of the parameters whose value must not appear in the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret_parameters: Vec<String>,
    /// Leaves the values of properties out of the answer, as for a viewer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hide_values: bool,
    /// What your deploy tool does with all other parameters. Unless this is given, an instance
    /// whose outcome depends on it is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_parameters: Option<Omitted>,
    /// The failure tolerance, concurrency and region order. AWS's defaults apply unless given.
    pub preferences: Option<Preferences>,
    /// Narrows the prediction to a canary, or says where a new set would be deployed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets: Option<PreflightTargets>,
    /// Says that the set does not exist yet. This is needed only if its name is much like that of
    /// an existing set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub create: bool,
    /// Instances that the deployment adds, removes or gives other overrides. Not with `targets`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<Vec<InstanceChange>>,
    /// Says that the deployment deletes the set, once `instances` have been removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delete: bool,
    /// Says that Customizations for Control Tower deploys the set from this home region. It creates
    /// a set that is missing, and does not update one whose template and values are unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub customizations_region: Option<String>,
    /// What other sets do in the same deployment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alongside: Option<Alongside>,
    /// The kinds of change that make `check` fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fail_on: Vec<FailOn>,
    /// The logical ids of the resources whose changes do not make it fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
}

impl PreflightRequest {
    /// Whether the request aims at OUs, which only a service-managed set can do.
    pub fn targets_ous(&self) -> bool {
        let mut changes = self.instances.iter().flatten();
        changes.any(|change| !change.targets.ous.is_empty())
            || self.targets.iter().any(|targets| !targets.ous.is_empty())
    }
}

/// One change to the instances in each of some regions of some accounts.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InstanceChange {
    /// What becomes of the instances.
    pub action: InstanceAction,
    /// The accounts and the regions.
    pub targets: InstanceTargets,
    /// All the overrides that the instances get. Without this, existing ones keep theirs.
    #[serde(default)]
    pub parameter_overrides: Option<BTreeMap<String, String>>,
    /// Whether a removal leaves the stacks in place.
    #[serde(default)]
    pub retain_stacks: bool,
}

impl InstanceChange {
    pub fn new(action: InstanceAction, targets: InstanceTargets) -> Self {
        Self {
            action,
            targets,
            parameter_overrides: None,
            retain_stacks: false,
        }
    }
}

/// The accounts and regions of an [`InstanceChange`]. An empty list selects nothing.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InstanceTargets {
    /// Accounts, by id or name.
    pub accounts: Vec<String>,
    /// OUs, by id or path, with the OUs below them.
    pub ous: Vec<String>,
    /// OUs as a manifest of Customizations names them, such as `Workloads:Prod` or `Root`.
    pub customizations_ous: Vec<String>,
    /// How `accounts` combines with the OUs. It is `union` unless given.
    pub account_filter: Option<AccountFilter>,
    /// Regions, by name.
    pub regions: Vec<String>,
}

own_enum!(
    /// How a list of accounts combines with the accounts of some OUs, as in AWS's AccountFilterType.
    AccountFilter { Union, Intersection, Difference }
);

/// What other sets do in the same deployment. Their order is not known, so whatever one of them
/// could clear out of the way leaves an instance undecided, and not blocked.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alongside {
    /// The names of the sets.
    pub stacksets: Vec<String>,
    /// The names of the exports that they add.
    pub added_exports: Vec<String>,
    /// The names of the exports that they remove.
    pub removed_exports: Vec<String>,
}

/// The account-regions that an update would reach. Each must match all the lists that are given.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PreflightTargets {
    /// Accounts, by id or name.
    pub accounts: Vec<String>,
    /// OUs, by id or path.
    pub ous: Vec<String>,
    /// Regions, by name.
    pub regions: Vec<String>,
}
