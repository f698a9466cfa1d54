//! What going from one template to another changes in the instances of a StackSet.

use rollcall_core::assess::changes::{self, ChangeAction, Risk};
use rollcall_core::assess::stack::change_set::{Disposal, Replacement};
use rollcall_core::model::{AccountId, Region};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::list::Row;
use super::open_enum::OpenEnum;

/// What an update would change, over all the instances that it reaches.
// The first release compared no templates, so its predictions have none of these fields.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// One row for each way in which a resource changes, worst first.
    #[serde(default)]
    #[schema(required = true)]
    pub changes: Vec<ChangeRow>,
    /// The instances that change. Those that change in the same way form one group.
    #[serde(default)]
    #[schema(required = true)]
    pub instance_groups: Vec<InstanceGroup>,
    /// How many instances could not be compared. Unless this is 0, more may change than is listed.
    // This is `None` only in an answer from the first release. A default of 0 would claim that
    // every instance was compared.
    #[schema(value_type = usize, required = true)]
    pub uncompared: Option<usize>,
    /// The worst that may happen besides `changes`, as when a nested stack is removed. `notices`
    /// says why.
    #[schema(value_type = Option<Risk>)]
    pub hidden_risk: Option<OpenEnum<Risk>>,
    /// Each thing that may happen besides `changes`, including changes to access.
    #[serde(default)]
    #[schema(required = true)]
    pub hidden_risks: Vec<HiddenRisk>,
    /// What else to know, each in a sentence or two.
    #[serde(default)]
    #[schema(required = true)]
    pub notices: Vec<String>,
}

impl Changes {
    /// Whether every instance is known to have been compared.
    pub fn is_fully_compared(&self) -> bool {
        self.uncompared == Some(0)
    }

    /// Whether more may change than is listed.
    pub fn may_be_incomplete(&self) -> bool {
        !self.is_fully_compared() || self.hidden_risk.is_some() || !self.hidden_risks.is_empty()
    }
}

impl From<changes::Changes> for Changes {
    fn from(changes: changes::Changes) -> Self {
        let hidden_risk = changes.worst_hidden_risk();
        let hidden_risks = changes.hidden_risks.into_iter();
        let groups = changes.instance_groups.into_iter();
        Self {
            changes: changes.changes.into_iter().map(ChangeRow::from).collect(),
            instance_groups: groups.map(InstanceGroup::from).collect(),
            uncompared: Some(changes.uncompared),
            hidden_risk: hidden_risk.map(OpenEnum::Known),
            hidden_risks: hidden_risks.map(HiddenRisk::from).collect(),
            notices: changes.notices,
        }
    }
}

/// Something that an update may do although no comparison of the templates can show it.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct HiddenRisk {
    /// What is at stake.
    #[schema(value_type = Vec<Risk>)]
    pub risks: Vec<OpenEnum<Risk>>,
    /// The resource that it is about. Null if it is not about one.
    pub logical_id: Option<String>,
    /// Why it cannot be ruled out.
    pub explanation: String,
}

impl From<changes::HiddenRisk> for HiddenRisk {
    fn from(hidden: changes::HiddenRisk) -> Self {
        Self {
            risks: hidden.risks.into_iter().map(OpenEnum::Known).collect(),
            logical_id: hidden.logical_id.map(String::from),
            explanation: hidden.explanation,
        }
    }
}

/// What happens to one resource, in all the instances where it has the same fate and values.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct ChangeRow {
    /// The resource's name in the template. In a nested stack, it is a path such as `Storage/Archive`.
    pub logical_id: String,
    /// The resource's type, such as `AWS::S3::Bucket`.
    #[serde(rename = "type")]
    pub resource_type: String,
    /// What happens to the resource.
    #[schema(value_type = ChangeAction)]
    pub action: OpenEnum<ChangeAction>,
    /// Whether the resource is replaced. Null unless it is modified.
    #[schema(value_type = Option<Replacement>)]
    pub replacement: Option<OpenEnum<Replacement>>,
    /// Whether the change is certain, including any replacement.
    // This and `has_varying_values` are absent in an answer from an earlier release.
    #[serde(default)]
    #[schema(required = true)]
    pub is_certain: bool,
    /// The properties that replace the resource or, if none does, those that are edited.
    pub caused_by: Vec<String>,
    /// Whether the resource holds data, is removed or may be replaced, and is neither retained nor
    /// snapshotted.
    pub destroys_data: bool,
    /// Whether the change is to IAM, a resource policy, a network rule, or a service that audits or
    /// detects.
    #[serde(default)]
    #[schema(required = true)]
    pub security: bool,
    /// What is most worth a reviewer's attention in such a change, as in `Allows any principal`.
    #[serde(default)]
    #[schema(required = true)]
    pub concerns: Vec<String>,
    /// The first twenty statements, attached policies and network rules that go, and the first
    /// twenty that come.
    #[serde(default)]
    #[schema(required = true)]
    pub statements: Vec<StatementChange>,
    /// Whether a DeletionPolicy or an UpdateReplacePolicy would save less than it does today.
    #[serde(default)]
    #[schema(required = true)]
    pub weakens_retention: bool,
    /// What becomes of the old resource. Null if it stays.
    #[schema(value_type = Option<Disposal>)]
    pub old_resource: Option<OpenEnum<Disposal>>,
    /// In how many instances this happens.
    pub instances: usize,
    /// In how many accounts this happens.
    pub accounts: usize,
    /// The whole row, in one sentence.
    pub summary: String,
    /// The first twenty edits to the resource, as they are in one of the instances.
    pub properties: Vec<PropertyChange>,
    /// Whether those edits have other values in other instances of the row. That is so only where
    /// there are too many different values to give each a row.
    #[serde(default)]
    #[schema(required = true)]
    pub has_varying_values: bool,
    /// The instances in which this happens, as indexes into a prediction's `instance_groups`.
    pub groups: Vec<usize>,
}

impl ChangeRow {
    /// Whether the resource may be replaced. A value that this build does not know counts as yes.
    pub fn may_replace(&self) -> bool {
        self.replacement
            .as_ref()
            .is_some_and(|replacement| *replacement != Replacement::Never)
    }
}

impl From<changes::ChangeRow> for ChangeRow {
    fn from(row: changes::ChangeRow) -> Self {
        let properties = row.properties.into_iter();
        let statements = row.statements.into_iter();
        Self {
            logical_id: row.logical_id,
            resource_type: row.resource_type,
            action: row.action.into(),
            replacement: row.replacement.map(OpenEnum::Known),
            is_certain: row.is_certain,
            has_varying_values: row.has_varying_values,
            caused_by: row.caused_by,
            destroys_data: row.destroys_data,
            security: row.concerns_security,
            concerns: row.concerns,
            statements: statements.map(StatementChange::from).collect(),
            weakens_retention: row.weakens_retention,
            old_resource: row.old_resource.map(OpenEnum::Known),
            instances: row.instances,
            accounts: row.accounts,
            summary: row.summary,
            properties: properties.map(PropertyChange::from).collect(),
            groups: row.groups,
        }
    }
}

impl Row for ChangeRow {
    const NAME: &str = "changes";
    const COLUMNS: &[&str] = &[
        "logical_id",
        "type",
        "action",
        "replacement",
        "caused_by",
        "destroys_data",
        "instances",
        "security",
    ];
}

/// An edit to one property of a resource.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct PropertyChange {
    /// The path to the property, such as `Tags.0.Value`.
    pub path: String,
    /// The old value. Null for a viewer, because a template may hold secrets.
    pub before: Option<String>,
    /// The new value. Null for a viewer, because a template may hold secrets.
    pub after: Option<String>,
}

impl From<changes::PropertyChange> for PropertyChange {
    fn from(change: changes::PropertyChange) -> Self {
        Self {
            path: change.path,
            before: change.before,
            after: change.after,
        }
    }
}

/// A statement of a policy, an attached policy or a network rule that is added or removed.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct StatementChange {
    /// Whether it is added or removed. An edited one is both.
    #[schema(value_type = ChangeAction)]
    pub action: OpenEnum<ChangeAction>,
    /// The property of the resource that has it.
    pub property: String,
    /// The statement. Null for a viewer, because a template may hold secrets.
    pub text: Option<String>,
}

impl From<changes::StatementChange> for StatementChange {
    fn from(change: changes::StatementChange) -> Self {
        Self {
            action: change.action.into(),
            property: change.property,
            text: change.text,
        }
    }
}

/// Instances that all change in the same way.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct InstanceGroup {
    /// The instances, in order of account and region.
    pub members: Vec<GroupMember>,
}

impl From<changes::InstanceGroup> for InstanceGroup {
    fn from(group: changes::InstanceGroup) -> Self {
        Self {
            members: group.members.into_iter().map(GroupMember::from).collect(),
        }
    }
}

/// One instance of a group.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GroupMember {
    /// The account's twelve-digit id.
    pub account_id: AccountId,
    /// The account's name. Null if the account is not in the organization.
    pub account_name: Option<String>,
    /// The region of the instance.
    pub region: Region,
}

impl From<changes::GroupMember> for GroupMember {
    fn from(member: changes::GroupMember) -> Self {
        Self {
            account_id: member.account_id,
            account_name: member.account_name,
            region: member.region,
        }
    }
}

/// One parameter, output or export that changes.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct NamedChange {
    /// The name of the parameter, the output or the export.
    pub name: String,
    /// What happens to it.
    #[schema(value_type = ChangeAction)]
    pub action: OpenEnum<ChangeAction>,
    /// The old value. For an output or an export, only an operator sees it.
    pub before: Option<String>,
    /// The new value. For an output or an export, only an operator sees it.
    pub after: Option<String>,
}

pub fn to_named_changes(changes: Vec<changes::NamedChange>) -> Vec<NamedChange> {
    let mut rows = Vec::new();
    for change in changes {
        rows.push(NamedChange {
            name: change.name,
            action: change.action.into(),
            before: change.before,
            after: change.after,
        });
    }
    rows
}
