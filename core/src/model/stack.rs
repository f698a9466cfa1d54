//! The stacks and exports of one account and region.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::drift::Drift;
use super::enums::aws_enum;
use super::ids::{RevisionId, StackId, StackName};
use super::read::{Observed, PartialFailure};
use super::text::{Shared, SharedText, Text};
use super::time::Time;
use super::unknown_status::UnknownStatus;

/// The stacks and exports that one read found in one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    /// The stacks that have not been deleted, sorted by name.
    ///
    /// They stay shared when the inventory is copied in order to add its importers.
    #[serde(deserialize_with = "deserialize_stacks")]
    pub stacks: Arc<Vec<Stack>>,
    /// The exports, sorted by name.
    pub exports: Vec<Export>,
    /// Why some export's importers are unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importers_error: Option<PartialFailure>,
}

/// Loads the stacks, and lets each name share the text of its ARN again.
fn deserialize_stacks<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<Vec<Stack>>, D::Error> {
    let mut stacks = Vec::<Stack>::deserialize(deserializer)?;
    for stack in &mut stacks {
        stack.name = StackName::new(&stack.name, &stack.id);
    }
    stacks.shrink_to_fit();
    Ok(Arc::new(stacks))
}

impl Inventory {
    /// Returns the stacks for editing. They are copied first if another inventory shares them.
    pub fn stacks_mut(&mut self) -> &mut Vec<Stack> {
        Arc::make_mut(&mut self.stacks)
    }

    /// Whether no stack was created, changed or deleted between the two reads. A stack has to be
    /// updated to add or drop an import, so lists of importers stay valid while this is true.
    pub fn has_same_stacks_as(&self, other: &Self) -> bool {
        if self.stacks.len() != other.stacks.len() {
            return false;
        }
        let mut pairs = self.stacks.iter().zip(other.stacks.iter());
        pairs.all(|(stack, other_stack)| stack.is_same_version_as(other_stack))
    }

    /// Returns the index in `stacks` of the stack with this name.
    pub fn index_of_name(&self, name: &str) -> Option<usize> {
        self.stacks
            .binary_search_by(|stack| stack.name.as_str().cmp(name))
            .ok()
    }

    /// Returns the index in `stacks` of the stack with this ARN.
    pub fn index_of_id(&self, id: &StackId) -> Option<usize> {
        // Ids are compared by their addresses, which makes this faster than a search by name.
        self.stacks.iter().position(|stack| stack.id == *id)
    }

    pub fn export(&self, name: &str) -> Option<&Export> {
        let index = self
            .exports
            .binary_search_by(|export| export.name.as_str().cmp(name))
            .ok()?;
        Some(&self.exports[index])
    }
}

/// One CloudFormation stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// The stack's ARN.
    pub id: StackId,
    pub name: StackName,
    pub status: StackStatus,
    /// AWS's explanation of `status`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<SharedText>,
    pub created_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Time>,
    /// When a deletion of the stack began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted_at: Option<Time>,
    /// When the stack was last seen at rest, if it has become busy since and AWS does not say when.
    /// That happens when a rollback is continued.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumed_after: Option<Time>,
    /// The ARN of the outermost stack that this stack is nested in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_id: Option<StackId>,
    /// The name and the value of each parameter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Shared<Vec<(Text, Text)>>,
    #[serde(default, skip_serializing_if = "Drift::is_unchecked")]
    pub drift: Drift,
    /// Whether the latest update rolled back because of an export. AWS reports that only in the
    /// stack's events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<ExportRollbackCause>,
    /// Whether termination protection is on. It is `None` if AWS left that out of the listing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_protected: Option<bool>,
    /// The template that the stack runs. It is read only for a set's stack that may be running
    /// another template than the set's present one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<MemberTemplate>,
}

aws_enum!(StackStatus {
    CreateInProgress,
    CreateComplete,
    CreateFailed,
    RollbackInProgress,
    RollbackComplete,
    RollbackFailed,
    UpdateInProgress,
    UpdateCompleteCleanupInProgress,
    UpdateComplete,
    UpdateFailed,
    UpdateRollbackInProgress,
    UpdateRollbackCompleteCleanupInProgress,
    UpdateRollbackComplete,
    UpdateRollbackFailed,
    ImportInProgress,
    ImportComplete,
    ImportRollbackInProgress,
    ImportRollbackComplete,
    ImportRollbackFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
    ReviewInProgress,
} or UnknownStatus);

/// What the events of a rolled-back stack say about exports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportRollbackCause {
    /// CloudFormation refused to change or remove the export with this name.
    OverExport(SharedText),
    /// The stack rolled back for another reason.
    NotOverExport,
    /// The events could not be read.
    Unread,
}

/// The result of reading the template of a set's stack in a member account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberTemplate {
    /// The template is this revision.
    Revision(RevisionId),
    /// The template could not be read.
    Unread,
}

impl Stack {
    /// Returns when the stack's latest operation began.
    pub fn changed_at(&self) -> Time {
        let later_changes = [self.updated_at, self.deleted_at];
        let latest_change = later_changes.into_iter().flatten().max();
        latest_change.unwrap_or(self.created_at)
    }

    /// Returns the value of the parameter with this name.
    pub fn parameter(&self, name: &str) -> Option<&Text> {
        let (_, value) = self.parameters.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    /// Whether both are the same stack, and no operation began or advanced between the two reads.
    pub fn is_same_version_as(&self, other: &Self) -> bool {
        self.id == other.id
            && self.status == other.status
            && self.changed_at() == other.changed_at()
    }
}

/// Whether `value` is the row of asterisks that AWS shows in place of a NoEcho parameter.
pub fn is_masked(value: &str) -> bool {
    value.len() >= 4 && value.bytes().all(|byte| byte == b'*')
}

/// An output that one stack exports, and that other stacks in the same place may import.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub name: Text,
    pub value: Text,
    /// The name of the exporting stack.
    pub stack_name: Text,
    /// The sorted names of the importing stacks, as they were last listed. It is `None` if
    /// ListImports failed or is still to come.
    pub importers: Option<Vec<Text>>,
    /// Whether a stack in this place has changed since the importers were listed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_old_importers: bool,
}

impl Export {
    /// Returns the importers, but only if the list is known to be complete and up to date.
    pub fn all_importers(&self) -> Option<&[Text]> {
        if self.has_old_importers {
            return None;
        }
        self.importers.as_deref()
    }
}

/// A place that held no stack is read in only one of this many scheduled passes.
pub const PASSES_PER_EMPTY_PLACE_READ: u32 = 6;

impl Observed<Inventory> {
    /// Whether the latest read of the place succeeded and found no stack.
    pub fn is_empty(&self) -> bool {
        let Some(inventory) = &self.data else {
            return false;
        };
        self.read.is_ok() && inventory.stacks.is_empty()
    }
}
