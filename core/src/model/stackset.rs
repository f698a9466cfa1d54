//! StackSets and their instances.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::drift::Drift;
use super::enums::aws_enum;
use super::ids::{AccountId, OperationId, OuId, Place, Region, RevisionId, SetId, StackId};
use super::operation::Operation;
use super::read::PartialFailure;
use super::release_history::{EarlierFailure, ReleaseOrigin};
use super::text::{SharedText, Text};
use super::time::Time;
use super::unknown_status::UnknownStatus;
use super::validation::ValidationDetail;

/// An execution role whose name starts with this is made from a template that the set's owner wrote.
pub const CUSTOM_ROLE_PREFIX: &str = "stacksets-exec-custom-";

/// The account and region from which a set is administered. Every call about a set is made from the
/// place, and in the role, that listed the set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AdminPlace {
    pub account: AccountId,
    pub region: Region,
    /// Whether calls carry `CallAs=DELEGATED_ADMIN`.
    pub as_delegate: bool,
}

/// What ListStackSets reports about one set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetSummary {
    pub id: SetId,
    pub name: Text,
    pub description: Option<Text>,
    pub permission_model: PermissionModel,
    pub auto_deployment: Option<AutoDeployment>,
    pub drift: Drift,
    /// Whether managed execution is on, so that AWS queues a second operation instead of refusing
    /// it.
    #[serde(default)]
    pub queues_operations: bool,
}

impl SetSummary {
    pub fn is_service_managed(&self) -> bool {
        self.permission_model == PermissionModel::ServiceManaged
    }

    /// Whether Control Tower created the set, judging by its name.
    pub fn is_owned_by_control_tower(&self) -> bool {
        self.name.starts_with("AWSControlTower")
    }
}

aws_enum!(
    /// Whether a set deploys through AWS Organizations, or through roles that its owner created.
    PermissionModel { ServiceManaged, SelfManaged }
);

/// What a service-managed set does when an account enters or leaves one of its target OUs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AutoDeployment {
    pub enabled: bool,
    pub retain_stacks_on_removal: bool,
    /// The ARNs of the sets that must deploy first.
    pub depends_on: Vec<Text>,
}

/// One complete read of a StackSet. Operations and instances share a document because a verdict
/// needs them to agree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StackSet {
    pub definition: Definition,
    /// The OUs and regions of a service-managed set. It is `None` until they have been read.
    pub targets: Option<Vec<OuTarget>>,
    /// The operations, newest first.
    pub operations: Vec<Operation>,
    /// The instances, sorted by place.
    pub instances: Arc<Vec<Instance>>,
    /// When an active deployment was last seen to finish an instance.
    pub progressed_at: Option<Time>,
    /// The ARN of the stack that has the set as a resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_stack: Option<Text>,
    /// Whether the search for that stack met a fault in AWS, so that there may be one after all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_parent_stack_unread: bool,
    /// Why `targets` is absent or old.
    pub targets_error: Option<PartialFailure>,
    /// Why some operation lacks its details.
    pub details_error: Option<PartialFailure>,
    /// The details of the instances that failed AWS's validation, sorted by place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validation_details: Vec<ValidationDetail>,
    /// Since when the set has had the release that it was last seen with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release_origin: Option<ReleaseOrigin>,
    /// The failures that AWS no longer shows, sorted by place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_failures: Vec<EarlierFailure>,
}

impl StackSet {
    /// Returns the CREATE, UPDATE and DELETE operations, newest first.
    pub fn deployments(&self) -> impl DoubleEndedIterator<Item = &Operation> {
        self.operations
            .iter()
            .filter(|operation| operation.is_deployment())
    }

    /// Returns the deployment that is under way, or else the oldest one that is queued.
    pub fn active_deployment(&self) -> Option<&Operation> {
        let oldest_first = self.deployments().rev();
        let active = oldest_first.filter(|operation| operation.is_active());
        // `false` sorts first, and `min_by_key` returns the first of several equal items.
        active.min_by_key(|operation| operation.is_queued())
    }

    /// Returns the latest time at which any deployment of the set ended.
    pub fn last_deployment_end(&self) -> Option<Time> {
        self.deployments()
            .filter_map(|deployment| deployment.ended_at)
            .max()
    }

    /// Whether every deployment among `listed` is one of this set's known operations.
    pub fn knows_every_deployment_in(&self, listed: &[Operation]) -> bool {
        let mut deployments = listed.iter().filter(|operation| operation.is_deployment());
        deployments.all(|deployment| self.operation(&deployment.id).is_some())
    }

    pub fn operation(&self, id: &str) -> Option<&Operation> {
        self.operations
            .iter()
            .find(|operation| operation.id.as_str() == id)
    }

    /// Returns the detail that was read for the instance at `place` after it failed in
    /// `deployment`.
    pub fn validation_detail(
        &self,
        place: &Place,
        deployment: Option<&OperationId>,
    ) -> Option<&ValidationDetail> {
        let details = &self.validation_details;
        let index = details
            .binary_search_by(|detail| detail.place.cmp(place))
            .ok()?;
        Some(&details[index]).filter(|detail| detail.deployment.as_ref() == deployment)
    }

    /// Returns the index in `instances` of the instance at `place`.
    pub fn instance_index(&self, place: &Place) -> Option<usize> {
        self.instances
            .binary_search_by(|instance| instance.place.cmp(place))
            .ok()
    }
}

/// What DescribeStackSet reports beyond the summary, without the text of the template.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub arn: Option<Text>,
    pub parameters: BTreeMap<Text, Text>,
    pub organizational_units: Vec<OuId>,
    /// The digest that identifies the template. It is `None` if the template could not be read
    /// after the set's latest operation.
    #[serde(default)]
    pub revision: Option<RevisionId>,
    /// What advice needs to know about that template. It is `None` while the template is unread,
    /// and in a document from a release that did not store it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template_summary: Option<TemplateSummary>,
    /// The capabilities that were acknowledged. A call that updates the set has to repeat them, and
    /// the two roles below.
    #[serde(default)]
    pub capabilities: Vec<Text>,
    #[serde(default)]
    pub administration_role_arn: Option<Text>,
    #[serde(default)]
    pub execution_role_name: Option<Text>,
    pub auto_deployment: Option<AutoDeployment>,
}

/// The facts about a set's template that decide what is safe to advise. It holds no property's
/// value, because only operators may see those.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TemplateSummary {
    /// Whether the template is able to take parameters, which an instance could override.
    pub may_have_parameters: bool,
    /// The logical ids of the resources that have a fixed name and outlive their stack.
    pub retained_named_resources: Vec<Text>,
    /// Whether that list may be incomplete, because the template has a macro, a loop, a module or a
    /// nested stack, or could not be parsed.
    pub has_unseen_resources: bool,
}

/// An OU that a service-managed set deploys to, with the regions that it deploys to there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OuTarget {
    pub ou: OuId,
    pub regions: Vec<Region>,
}

/// A set's record of its stack in one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub place: Place,
    pub status: InstanceStatus,
    pub detailed_status: Option<DetailedStatus>,
    /// AWS's explanation of the status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<SharedText>,
    /// The ARN of the instance's stack, if it has one.
    pub stack_id: Option<StackId>,
    /// The OU that was targeted, which need not be the account's parent.
    pub target_ou: Option<OuId>,
    /// The id of the last operation that reached the instance, which may be a drift check.
    pub last_operation: Option<OperationId>,
    #[serde(default, skip_serializing_if = "Drift::is_unchecked")]
    pub drift: Drift,
}

aws_enum!(
    /// Whether AWS considers an instance to be up to date with its set.
    InstanceStatus { Current, Outdated, Inoperable } or UnknownStatus
);

aws_enum!(
    /// What the last operation did to an instance.
    DetailedStatus {
        Pending,
        Running,
        Succeeded,
        Failed,
        Cancelled,
        Inoperable,
        SkippedSuspendedAccount,
        FailedImport,
    } or UnknownStatus
);
