//! Builds the fixes for a single stack.

use super::action::{StackAction, StepAction};
use super::fix::{Fix, FixStep};
use super::ownership::fix_respecting_owner;
use crate::assess::blind_spots::Completeness;
use crate::assess::organization::PlaceInventory;
use crate::assess::reasons::catalogue::Category;
use crate::assess::snapshot::Snapshot;
use crate::assess::stack::health::{Health, export_refusal, is_hanging, left_resources_behind};
use crate::assess::stack::nested::root_of;
use crate::assess::stack::root_cause::{RootCause, StackEventLog};
use crate::assess::stackset::AssessedSet;
use crate::model::words::list;
use crate::model::{Place, Stack, StackEvent, StackStatus, Time, stack_name_in};

/// How to change or remove an export that other stacks import.
pub const PINNED_EXPORT_ADVICE: &str = "Take two deployments: first deploy every importer without the \
    import, while the export still exists; then change or remove the export.";

/// What to do about a stack that has drifted.
pub const DRIFT_ADVICE: &str =
    "Undo the change that was made by hand, or put it in the template. Then check again.";

/// Builds fixes for one stack.
pub struct StackFixes<'a> {
    place: &'a Place,
    stack: &'a Stack,
    /// The stack's events, if they have been read. The advice is more specific with them.
    events: Option<&'a StackEventLog>,
    /// Whether the stacks of this place have been read completely and recently.
    completeness: Completeness,
    /// The set that the stack belongs to, if any.
    owner: Option<&'a AssessedSet>,
    /// The top of the tree that the stack is nested in, if that stack still exists.
    root: Option<&'a Stack>,
    /// When the stack was last read.
    read_at: Option<Time>,
}

impl<'a> StackFixes<'a> {
    /// `inventory` is that of the place which holds `stack`.
    pub fn new(snapshot: &'a Snapshot, inventory: &'a PlaceInventory, stack: &'a Stack) -> Self {
        let stack_ref = snapshot
            .inventories
            .find_stack(&inventory.place, &stack.name);
        Self {
            place: &inventory.place,
            stack,
            events: None,
            completeness: snapshot.inventory_completeness(inventory),
            owner: stack_ref.and_then(|stack_ref| snapshot.owner(stack_ref)),
            root: root_of(inventory, stack),
            read_at: inventory.observed.read.last_success_at,
        }
    }

    /// Adds the stack's events, if they could be read, to make the advice more specific.
    pub fn with_events(self, events: Option<&'a StackEventLog>) -> Self {
        Self { events, ..self }
    }

    /// Returns the fix that the stack's status calls for, or `None` if it needs none.
    pub fn for_status(&self) -> Option<Fix> {
        let mut fix = self.choose_fix()?;
        if let Some(set) = self.owner {
            let Fix { summary, steps, .. } = fix;
            fix = fix_respecting_owner(set, summary, || steps);
        }
        Some(fix.based_on(self.completeness))
    }

    /// Returns the step that checks the stack for drift.
    pub fn detect_drift(&self) -> FixStep {
        let note = "Checks the stack again. It changes no resource.";
        self.step(StackAction::DetectDrift, note)
    }

    /// Returns the steps that delete the stack, turning off its termination protection first if
    /// that is on. `note` describes the deletion.
    pub fn delete_stack(&self, note: &str) -> Vec<FixStep> {
        let delete = StackAction::Delete {
            resources_to_retain: Vec::new(),
        };
        let Some(is_protected) = self.stack.is_protected else {
            // AWS may leave the protection out of a listing.
            let note = format!("{note} AWS refuses if termination protection is on.");
            return vec![self.step(delete, note)];
        };

        let mut steps = Vec::new();
        if is_protected {
            let warning = "Somebody has protected this stack against deletion; ask why first. \
                           This turns that off.";
            steps.push(self.step(StackAction::DisableTerminationProtection, warning));
        }
        steps.push(self.step(delete, note));
        steps
    }

    /// Chooses a fix by the stack's status, without regard to its owner or to how fresh it is.
    fn choose_fix(&self) -> Option<Fix> {
        let health = Health::from_status(&self.stack.status);
        if let Some(root_id) = &self.stack.root_id
            && health.is_broken()
            && !self.is_abandoned_by_root()
        {
            let root_name = stack_name_in(root_id);
            return Some(Fix::advice(self.advice_for_nested_stack(root_name)));
        }

        match self.stack.status {
            StackStatus::RollbackComplete => Some(self.fix_failed_creation()),
            StackStatus::UpdateRollbackFailed => Some(self.fix_failed_update_rollback()),
            StackStatus::DeleteFailed | StackStatus::RollbackFailed => {
                Some(self.fix_failed_deletion())
            }
            StackStatus::CreateFailed | StackStatus::UpdateFailed => {
                Some(self.fix_failure_without_rollback())
            }
            _ => self.choose_fix_by_symptom(health),
        }
    }

    /// A nested stack is repaired through its root. A root that is not stuck itself has no rollback
    /// to continue, so the reader has to be told what to do with it.
    fn advice_for_nested_stack(&self, root_name: &str) -> String {
        let is_stuck = Health::from_status(&self.stack.status) == Health::Stuck;
        if !is_stuck || self.is_root_stuck_or_busy() {
            return format!("This stack is nested. Act on its root stack, {root_name}.");
        }
        format!(
            "This stack is nested in {root_name}, which does not show the fault. The next update of \
             {root_name} that reaches this stack will fail on it. This stack's events name the \
             resource that failed: repair that first. CloudFormation continues a rollback only from \
             a root stack whose own rollback has failed, so ask AWS Support before you replace or \
             delete this stack."
        )
    }

    /// Chooses a fix for a stack whose status has none of its own.
    fn choose_fix_by_symptom(&self, health: Health) -> Option<Fix> {
        if health == Health::Stuck {
            let summary = "Its rollback failed. Fix the cause, then try the operation again.";
            Some(self.fix_with_root_cause(summary, Vec::new()))
        } else if export_refusal(self.stack).is_some() {
            Some(Fix::advice(PINNED_EXPORT_ADVICE))
        } else if health == Health::RolledBack {
            let summary = "It runs its old template. Deploy the change again.";
            Some(self.fix_with_root_cause(summary, Vec::new()))
        } else if is_hanging(self.stack, self.read_at) {
            Some(self.fix_hanging_operation())
        } else if left_resources_behind(self.stack) {
            Some(self.fix_leftover_resources())
        } else {
            None
        }
    }

    /// Returns whether this nested stack was dropped by its root, which then failed to delete it.
    /// Such a stack can no longer be reached through the root.
    fn is_abandoned_by_root(&self) -> bool {
        self.stack.status == StackStatus::DeleteFailed && !self.is_root_stuck_or_busy()
    }

    fn is_root_stuck_or_busy(&self) -> bool {
        self.root.is_some_and(|root| {
            matches!(
                Health::from_status(&root.status),
                Health::Stuck | Health::Busy
            )
        })
    }

    fn fix_failed_creation(&self) -> Fix {
        let summary = "Its first creation failed, so it can only be deleted. Delete it, then \
                       create it again.";
        let note = "Deletes the stack. The rollback has already removed its resources, but for any \
                    that it retained.";
        self.fix_with_root_cause(summary, self.delete_stack(note))
    }

    fn fix_failure_without_rollback(&self) -> Fix {
        let summary = "It stopped part-way with rollback switched off. Deploy it again to go on, \
                       or roll it back.";
        let note = "Undoes the failed operation. After a failed create, that deletes the stack.";
        self.fix_with_root_cause(summary, vec![self.step(StackAction::RollBack, note)])
    }

    fn fix_failed_update_rollback(&self) -> Fix {
        let mut summary =
            String::from("Its rollback failed, and it takes no update until that is finished.");
        let plain_retry = StackAction::ContinueRollback {
            resources_to_skip: Vec::new(),
        };
        let note = "Try this first, once what blocked the rollback is repaired.";
        let mut steps = vec![self.step(plain_retry, note)];

        let Some(events) = self.events else {
            summary += " The stack's page in Rollcall reads its events, to say what blocks it and \
                        what could be skipped.";
            return self.fix_with_root_cause(&summary, steps);
        };

        let blockers = events.rollback_blockers();
        if !blockers.is_empty() {
            let logical_ids = blockers.iter().map(|blocker| &blocker.event.logical_id);
            summary += &format!(" It is blocked by {}.", list(logical_ids));
        }

        let resources_to_skip = events.resources_to_skip();
        if !resources_to_skip.is_empty() {
            let note = format!(
                "If that fails again. CloudFormation then takes {} as rolled back, though they no \
                 longer match the template: put that right before the next update, or it fails \
                 too.",
                list(&resources_to_skip)
            );
            steps.push(self.step(StackAction::ContinueRollback { resources_to_skip }, note));
        }
        self.fix_with_root_cause(&summary, steps)
    }

    /// Returns the fix for a failed delete, or for a failed rollback of the stack's creation.
    fn fix_failed_deletion(&self) -> Fix {
        let mut steps = self.delete_stack("Deletes the stack and what is left of its resources.");

        // AWS accepts --retain-resources only after a failed delete.
        let resources_to_retain = self.undeleted_logical_ids();
        if self.stack.status == StackStatus::DeleteFailed && !resources_to_retain.is_empty() {
            let note = format!(
                "If that fails again: deletes the stack and leaves {} behind, untracked.",
                list(&resources_to_retain)
            );
            steps.push(self.step(
                StackAction::Delete {
                    resources_to_retain,
                },
                note,
            ));
        }

        let summary =
            "Some of its resources could not be deleted. Clear what holds them, then delete it.";
        self.fix_with_root_cause(summary, steps)
    }

    fn fix_hanging_operation(&self) -> Fix {
        let awaited = self
            .events
            .map(StackEventLog::resources_in_progress)
            .unwrap_or_default();
        let summary = if awaited.is_empty() {
            "Its events show which resource it is waiting on.".to_owned()
        } else {
            let resources = awaited
                .iter()
                .map(|event| format!("{} ({})", event.logical_id, event.resource_type));
            format!(
                "It is waiting on {}. {}",
                list(resources),
                hanging_hint(&awaited)
            )
        };

        let mut steps = Vec::new();
        let can_be_cancelled =
            self.stack.status == StackStatus::UpdateInProgress && self.stack.root_id.is_none();
        if can_be_cancelled {
            let note = "Stops the update and rolls it back.";
            steps.push(self.step(StackAction::CancelUpdate, note));
        }
        Fix::new(summary, steps)
    }

    fn fix_leftover_resources(&self) -> Fix {
        let undeleted = self.undeleted_resources();
        let resources = if undeleted.is_empty() {
            "the resources with a DELETE_FAILED event".to_owned()
        } else {
            let names = undeleted
                .iter()
                .map(|event| format!("{} ({})", event.logical_id, event.physical_id));
            list(names)
        };
        Fix::advice(format!(
            "CloudFormation no longer tracks {resources}. Delete by hand whatever is not wanted."
        ))
    }

    /// Builds a fix, and adds the remedy for the root cause if the events show a known one.
    fn fix_with_root_cause(&self, summary: &str, mut steps: Vec<FixStep>) -> Fix {
        let known_cause = self
            .events
            .and_then(StackEventLog::root_cause)
            .filter(|cause| cause.catalogue_entry.category != Category::Unclassified);
        let Some(cause) = known_cause else {
            return Fix::new(summary, steps);
        };

        if let Some(step) = self.show_set_failures(&cause) {
            steps.insert(0, step);
        }
        let remedy = &cause.catalogue_entry.remedy;
        Fix::new(
            format!("{summary} So that it does not fail again: {remedy}"),
            steps,
        )
    }

    /// If the resource that failed is a StackSet, returns the step that lists its failures.
    fn show_set_failures(&self, cause: &RootCause) -> Option<FixStep> {
        let action = StackAction::ShowSetFailures {
            set: cause.stackset()?.to_owned(),
            operation_id: cause.stackset_operation()?.to_owned(),
        };
        let note = "Lists the instances that failed in the StackSet, even if it has been deleted \
                    since. From a delegated administrator, add --call-as DELEGATED_ADMIN.";
        Some(self.step(action, note))
    }

    /// Returns the event of each resource that could not be deleted, if the events have been read.
    fn undeleted_resources(&self) -> Vec<&'a StackEvent> {
        self.events
            .map(StackEventLog::undeleted_resources)
            .unwrap_or_default()
    }

    /// Returns the logical ids of the resources that could not be deleted. They are taken from the
    /// events if those name any, and otherwise from the stack's status reason.
    fn undeleted_logical_ids(&self) -> Vec<String> {
        let undeleted = self.undeleted_resources();
        if undeleted.is_empty() {
            let reason = self.stack.reason.as_deref();
            return reason
                .and_then(parse_failed_logical_ids)
                .unwrap_or_default();
        }
        undeleted
            .iter()
            .map(|event| event.logical_id.to_string())
            .collect()
    }

    fn step(&self, action: StackAction, note: impl Into<String>) -> FixStep {
        FixStep {
            action: StepAction::OnStack {
                place: self.place.clone(),
                arn: self.stack.id.clone(),
                action,
            },
            note: note.into(),
        }
    }
}

/// Suggests where to look, given the events of the resources that a stack is waiting on.
fn hanging_hint(awaited: &[&StackEvent]) -> &'static str {
    if awaited
        .iter()
        .any(|event| is_custom_resource(&event.resource_type))
    {
        "A custom resource that never answers holds a stack for an hour: read its function's logs."
    } else if awaited
        .iter()
        .any(|event| may_wait_for_signal(&event.resource_type))
    {
        "It may be waiting for a cfn-signal that never comes: read the instance's boot log."
    } else {
        "Look at that resource in its own service's console."
    }
}

fn is_custom_resource(resource_type: &str) -> bool {
    resource_type.starts_with("Custom::") || resource_type.ends_with("::CustomResource")
}

fn may_wait_for_signal(resource_type: &str) -> bool {
    ["::Instance", "::AutoScalingGroup", "::WaitCondition"]
        .iter()
        .any(|suffix| resource_type.ends_with(suffix))
}

/// Parses a status reason such as `The following resource(s) failed to delete: [A, B].`
fn parse_failed_logical_ids(reason: &str) -> Option<Vec<String>> {
    let rest = reason.strip_prefix("The following resource(s) failed to")?;
    let (_, after_bracket) = rest.split_once('[')?;
    let (names, _) = after_bracket.split_once(']')?;
    let logical_ids = names
        .split(',')
        .map(str::trim)
        .filter(|name| is_logical_id(name))
        .map(str::to_owned)
        .collect();
    Some(logical_ids)
}

fn is_logical_id(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric())
}
