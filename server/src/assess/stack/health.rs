//! What a stack's status means for whoever runs it.

use std::time::Duration;

use crate::model::{Export, Refusal, Stack, Time, own_enum};

pub const HANGING_AFTER: Duration = Duration::from_secs(45 * 60);

own_enum!(
    /// Worst first.
    Health { Stuck, Dead, RolledBack, Busy, Unknown, Review, Healthy }
);

impl Health {
    pub fn of(status: &str) -> Self {
        match status {
            "CREATE_COMPLETE" | "UPDATE_COMPLETE" | "IMPORT_COMPLETE" => Self::Healthy,
            "REVIEW_IN_PROGRESS" => Self::Review,
            "ROLLBACK_COMPLETE" => Self::Dead,
            "UPDATE_ROLLBACK_COMPLETE" | "IMPORT_ROLLBACK_COMPLETE" => Self::RolledBack,
            _ if status.ends_with("_IN_PROGRESS") => Self::Busy,
            _ if status.ends_with("_FAILED") => Self::Stuck,
            _ => Self::Unknown,
        }
    }

    pub fn is_broken(self) -> bool {
        self <= Self::RolledBack
    }
}

/// Whether CloudFormation refuses to update a stack in this status until somebody steps in.
pub fn refuses_updates(status: &str) -> bool {
    matches!(status, "ROLLBACK_COMPLETE" | "DELETE_FAILED") || status.ends_with("ROLLBACK_FAILED")
}

/// `seen_at` is when the stack was read, so that old data cannot make a stack hang.
pub fn is_hanging(stack: &Stack, seen_at: Time) -> bool {
    Health::of(&stack.status) == Health::Busy
        && seen_at.since(stack.resumed_after.unwrap_or(stack.changed_at())) > HANGING_AFTER
}

pub fn is_export_refusal(reason: &str) -> bool {
    reason.contains("as it is in use by") && reason.to_ascii_lowercase().contains("export")
}

/// Why its latest update or delete was refused over an export. A refused delete leaves a healthy status.
pub fn export_refusal(stack: &Stack) -> Option<&str> {
    match &stack.refusal {
        Some(Refusal::OverExport(reason)) => Some(reason),
        _ => stack.reason.as_deref().filter(|reason| is_export_refusal(reason)),
    }
}

pub fn left_resources_behind(stack: &Stack) -> bool {
    stack.status == "UPDATE_COMPLETE"
        && stack.reason.as_ref().is_some_and(|reason| reason.contains("could not be deleted"))
}

own_enum!(ExportState { Pinned, Unknown, Unpinned });

impl ExportState {
    pub fn of(export: &Export) -> Self {
        match export.importers.as_deref() {
            None => Self::Unknown,
            Some([]) => Self::Unpinned,
            Some(_) => Self::Pinned,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Health::*;
    use super::*;

    #[test]
    fn a_status_that_ends_in_complete_need_not_be_healthy() {
        let statuses =
            ["ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "NEW_COMPLETE"];
        assert_eq!(statuses.map(Health::of), [Dead, RolledBack, Busy, Unknown]);
        assert_eq!(["UPDATE_ROLLBACK_FAILED", "UPDATE_FAILED"].map(refuses_updates), [true, false]);
    }
}
