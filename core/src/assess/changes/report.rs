//! The changes of a whole update, as a user sees them. They are never stored.

use super::effects::{ChangeAction, HiddenRisk, Risk};
use crate::assess::stack::change_set::{Disposal, Replacement};
use crate::model::{AccountId, Region};

/// What an update would change, over all the instances that it reaches.
#[derive(Debug, Default)]
pub struct Changes {
    /// One row for each way in which a resource changes, worst first.
    pub changes: Vec<ChangeRow>,
    /// The instances that change. Those that change in the same way are in one group.
    pub instance_groups: Vec<InstanceGroup>,
    /// How many instances could not be compared. Unless it is 0, more may change than is listed.
    pub uncompared: usize,
    /// What may happen besides `changes`, as when a nested stack is removed. `notices` has the
    /// explanations of the first fifty too.
    pub hidden_risks: Vec<HiddenRisk>,
    /// Other things to know about the comparison, each in a sentence or two.
    pub notices: Vec<String>,
}

/// One resource that changes in the same way in some of the instances.
#[derive(Clone, Debug)]
pub struct ChangeRow {
    pub logical_id: String,
    /// The resource's type, such as `AWS::S3::Bucket`.
    pub resource_type: String,
    pub action: ChangeAction,
    /// Whether the resource is replaced. It is null unless the action is `modify`.
    pub replacement: Option<Replacement>,
    /// Whether the change is certain, including any replacement.
    pub is_certain: bool,
    /// The properties that replace the resource or, if none does, those that are edited.
    pub caused_by: Vec<String>,
    /// Whether the resource holds data, is removed or may be replaced, and is neither retained nor
    /// snapshotted.
    pub destroys_data: bool,
    /// Whether the change is one to access, or to a service that audits or detects.
    pub concerns_security: bool,
    /// What is most worth a reviewer's attention in such a change.
    pub concerns: Vec<String>,
    /// The first twenty statements and rules that go, and the first twenty that come.
    pub statements: Vec<StatementChange>,
    /// Whether a DeletionPolicy or an UpdateReplacePolicy would save less than it does today.
    pub weakens_retention: bool,
    /// What becomes of the old resource. It is null if the resource stays.
    pub old_resource: Option<Disposal>,
    /// How many instances have this change.
    pub instances: usize,
    /// How many accounts have this change.
    pub accounts: usize,
    /// The row in one sentence.
    pub summary: String,
    /// The first twenty edits, as they are in one of the instances.
    pub properties: Vec<PropertyChange>,
    /// Whether those edits have other values in other instances of the row.
    pub has_varying_values: bool,
    /// The indexes in `instance_groups` of the groups that have this change.
    pub groups: Vec<usize>,
}

/// One edited value of a resource.
#[derive(Clone, Debug)]
pub struct PropertyChange {
    /// The path to the value, such as `Tags.0.Value`.
    pub path: String,
    /// The deployed value. It is null unless the caller is an operator.
    pub before: Option<String>,
    /// The new value. It is null unless the caller is an operator.
    pub after: Option<String>,
}

/// A statement of a policy, an attached policy or a network rule that is added or removed.
#[derive(Clone, Debug)]
pub struct StatementChange {
    pub action: ChangeAction,
    /// The top-level property that has it.
    pub property: String,
    /// It is null unless the caller is an operator.
    pub text: Option<String>,
}

/// Instances that all change in the same way.
#[derive(Debug)]
pub struct InstanceGroup {
    /// The instances, in order of account and region.
    pub members: Vec<GroupMember>,
}

/// One instance of a group.
#[derive(Debug)]
pub struct GroupMember {
    pub account_id: AccountId,
    pub account_name: Option<String>,
    pub region: Region,
}

impl Changes {
    pub fn add_hidden_risk(&mut self, hidden: HiddenRisk) {
        self.notices.push(hidden.explanation.clone());
        self.hidden_risks.push(hidden);
    }

    /// Returns the worst that may become of a resource besides what `changes` lists.
    pub fn worst_hidden_risk(&self) -> Option<Risk> {
        let risks = self.hidden_risks.iter().flat_map(|hidden| &hidden.risks);
        risks.copied().filter(|risk| *risk != Risk::Security).min()
    }

    /// Whether nothing can change but what `changes` lists.
    pub fn is_complete(&self) -> bool {
        self.uncompared == 0 && self.hidden_risks.is_empty()
    }

    /// Removes the values of all properties. A template may hold secrets, so only operators may see
    /// what is in it.
    pub fn hide_values(&mut self) {
        for row in &mut self.changes {
            for property in &mut row.properties {
                property.before = None;
                property.after = None;
            }
            for statement in &mut row.statements {
                statement.text = None;
            }
        }
    }
}

impl ChangeRow {
    /// Returns whether the resource is removed, or may be replaced.
    pub fn is_risky(&self) -> bool {
        self.action == ChangeAction::Remove || self.replacement.is_some_and(Replacement::may_happen)
    }
}
