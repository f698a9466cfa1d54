//! Facts that are read only when somebody asks, and never stored.

use super::{Text, Time};

#[derive(Clone, Debug, PartialEq)]
pub struct StackEvent {
    pub at: Time,
    pub stack_id: Text,
    pub stack_name: Text,
    pub logical_id: Text,
    pub physical_id: Text,
    pub resource_type: Text,
    pub status: Text,
    pub reason: Option<Text>,
}

impl StackEvent {
    /// About the stack itself rather than one of its resources.
    pub fn is_stack_level(&self) -> bool {
        self.physical_id == self.stack_id
    }

    /// The ARN of the nested stack that this event is about.
    pub fn nested_stack(&self) -> Option<&Text> {
        let is_nested = self.resource_type == "AWS::CloudFormation::Stack" && !self.is_stack_level();
        (is_nested && self.physical_id.starts_with("arn:")).then_some(&self.physical_id)
    }

    /// The first event of a create, update, delete or import. A rollback belongs to the operation before it.
    pub fn begins_operation(&self) -> bool {
        self.is_stack_level()
            && matches!(
                self.status.as_str(),
                "CREATE_IN_PROGRESS" | "UPDATE_IN_PROGRESS" | "DELETE_IN_PROGRESS" | "IMPORT_IN_PROGRESS"
            )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangeSet {
    pub id: Text,
    pub name: Text,
    pub status: Text,
    pub execution_status: Text,
    pub created_at: Option<Time>,
    pub changes: Vec<ResourceChange>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceChange {
    pub logical_id: Text,
    pub resource_type: Text,
    pub action: Text,
    /// `True`, `False` or `Conditional`.
    pub replacement: Option<Text>,
    pub policy_action: Option<Text>,
    /// Each changed property with its RequiresRecreation.
    pub properties: Vec<(Text, Text)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResourceDrift {
    pub logical_id: Text,
    pub resource_type: Text,
    pub status: Text,
    pub checked_at: Option<Time>,
    pub differences: Vec<PropertyDifference>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PropertyDifference {
    pub path: Text,
    pub expected: Text,
    pub actual: Text,
}
