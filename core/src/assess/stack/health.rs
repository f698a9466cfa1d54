//! Judges the state of a stack, and of its exports, from what AWS last reported about them.

use std::time::Duration;

use crate::assess::blind_spots::Completeness;
use crate::model::{Export, ExportRollbackCause, Stack, StackStatus, Time, own_enum};

/// A stack that has been busy for longer than this is taken to be hanging.
pub const HANGING_AFTER: Duration = Duration::from_secs(45 * 60);

own_enum!(
    /// What a stack's status means for whoever runs it. The values are listed worst first.
    Health {
        /// An operation or its rollback failed, and did not leave the stack in a stable state.
        Stuck,
        /// The stack's creation was rolled back, so it can only be deleted.
        Dead,
        /// The latest update or import was rolled back. The stack runs what it ran before.
        RolledBack,
        /// An operation is in progress.
        Busy,
        /// The stack is deleted, or has a status that Rollcall does not know.
        Unknown,
        /// The stack is waiting for its first change set to be run.
        Review,
        Healthy,
    }
);

impl Health {
    pub fn from_status(status: &StackStatus) -> Self {
        use StackStatus::*;
        match status {
            CreateComplete | UpdateComplete | ImportComplete => Self::Healthy,
            ReviewInProgress => Self::Review,
            RollbackComplete => Self::Dead,
            UpdateRollbackComplete | ImportRollbackComplete => Self::RolledBack,
            CreateInProgress
            | RollbackInProgress
            | UpdateInProgress
            | UpdateCompleteCleanupInProgress
            | UpdateRollbackInProgress
            | UpdateRollbackCompleteCleanupInProgress
            | ImportInProgress
            | ImportRollbackInProgress
            | DeleteInProgress => Self::Busy,
            CreateFailed | RollbackFailed | UpdateFailed | UpdateRollbackFailed
            | ImportRollbackFailed | DeleteFailed => Self::Stuck,
            // A status that AWS adds later is judged by its ending. `_COMPLETE` is not trusted,
            // because rollbacks end that way too.
            Other(name) if name.to_text().ends_with("_IN_PROGRESS") => Self::Busy,
            Other(name) if name.to_text().ends_with("_FAILED") => Self::Stuck,
            Other(_) | DeleteComplete => Self::Unknown,
        }
    }

    /// Returns whether the stack's latest operation failed.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Stuck | Self::Dead | Self::RolledBack)
    }

    /// Returns whether the stack is broken in a way that has left it without a working state.
    pub fn is_stuck_or_dead(self) -> bool {
        matches!(self, Self::Stuck | Self::Dead)
    }

    /// Returns whether the status says neither that the stack is sound nor that it is broken.
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Busy | Self::Unknown)
    }
}

/// Returns whether CloudFormation refuses to update a stack in this status until somebody repairs
/// or deletes it.
pub fn refuses_updates(status: &StackStatus) -> bool {
    match status {
        StackStatus::RollbackComplete
        | StackStatus::RollbackFailed
        | StackStatus::UpdateRollbackFailed
        | StackStatus::ImportRollbackFailed
        | StackStatus::DeleteFailed => true,
        StackStatus::Other(name) => name.to_text().ends_with("ROLLBACK_FAILED"),
        _ => false,
    }
}

/// Returns whether the stack had been busy for too long when it was read, at `seen_at`.
///
/// The time of the read is used in place of the present time, so that a stack does not appear to
/// hang merely because Rollcall's data is old.
pub fn is_hanging(stack: &Stack, seen_at: Option<Time>) -> bool {
    let Some(seen_at) = seen_at else {
        return false;
    };
    let busy_since = stack.resumed_after.unwrap_or(stack.changed_at());
    Health::from_status(&stack.status) == Health::Busy && seen_at.since(busy_since) > HANGING_AFTER
}

/// Returns whether `reason` is CloudFormation's refusal to change or delete an imported export.
pub fn is_export_refusal(reason: &str) -> bool {
    reason.contains("as it is in use by") && reason.to_ascii_lowercase().contains("export")
}

/// Returns AWS's reason if the stack's latest update or delete was refused over an imported export.
/// The status cannot show that, since a refused delete leaves it healthy.
pub fn export_refusal(stack: &Stack) -> Option<&str> {
    if let Some(ExportRollbackCause::OverExport(reason)) = &stack.refusal {
        return Some(reason);
    }
    let status_reason = stack.reason.as_deref();
    status_reason.filter(|reason| is_export_refusal(reason))
}

/// Returns whether the latest update succeeded, but its cleanup could not delete some old resource.
pub fn left_resources_behind(stack: &Stack) -> bool {
    let status_reason = stack.reason.as_deref().unwrap_or_default();
    stack.status == StackStatus::UpdateComplete && status_reason.contains("could not be deleted")
}

own_enum!(
    /// Whether another stack imports an export. An imported export is `pinned`: CloudFormation
    /// refuses to change or remove it.
    ExportState { Pinned, Unknown, Unpinned }
);

impl ExportState {
    /// Judges an export. `completeness` is that of the export's account and region.
    ///
    /// An export is called unpinned only on complete and current data, because an importer may have
    /// appeared since the last good read.
    pub fn from_export(export: &Export, completeness: Completeness) -> Self {
        let Some(importers) = &export.importers else {
            return Self::Unknown;
        };
        if !importers.is_empty() {
            Self::Pinned
        } else if completeness.is_complete() && !export.has_old_importers {
            Self::Unpinned
        } else {
            Self::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn health_of(status: &str) -> Health {
        Health::from_status(&status.into())
    }

    #[test]
    fn a_status_with_complete_in_it_need_not_be_healthy() {
        assert_eq!(health_of("ROLLBACK_COMPLETE"), Health::Dead);
        assert_eq!(health_of("UPDATE_ROLLBACK_COMPLETE"), Health::RolledBack);
        assert_eq!(
            health_of("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"),
            Health::Busy
        );
    }

    #[test]
    fn a_new_status_is_judged_by_its_ending_but_never_as_healthy() {
        assert_eq!(health_of("NEW_IN_PROGRESS"), Health::Busy);
        assert_eq!(health_of("NEW_FAILED"), Health::Stuck);
        assert_eq!(health_of("NEW_COMPLETE"), Health::Unknown);
    }

    #[test]
    fn a_failed_rollback_prevents_updates_and_a_failed_update_does_not() {
        assert!(refuses_updates(&StackStatus::UpdateRollbackFailed));
        assert!(!refuses_updates(&StackStatus::UpdateFailed));
    }
}
