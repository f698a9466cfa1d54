//! The rules that compare a set's current instances with their stacks in the member accounts.
//!
//! AWS goes on calling an instance current when somebody deletes, breaks or edits its stack. None
//! of these rules can tell about an instance whose stack has not been checked.

use super::answer::Answer;
use super::draft::FindingDraft;
use super::set_context::SetContext;
use crate::assess::fixes::FixStep;
use crate::assess::fixes::stack::StackFixes;
use crate::assess::organization::StackRef;
use crate::assess::stack::health::Health;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::words::singular_or_plural;
use crate::records::FindingKind;

/// The fix for unhealthy stacks has commands for each stack, but no more than this many in all.
const MAX_REPAIR_STEPS: usize = 20;

/// Judges `instance_stack_missing`: the stack of a current instance is gone.
///
/// The rule cannot tell if one of those places was read after the set. A DELETE that began in
/// between would explain the missing stack, so the rule waits for the set's next read.
pub fn judge_stack_missing(context: &SetContext) -> Answer {
    let missing = context.set.members.indexes_with_check(StackCheck::Missing);
    let answer = if context
        .set
        .has_unconfirmed_missing_stack(&context.snapshot.inventories)
    {
        Answer::CannotTell
    } else if missing.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(stack_missing_finding(context, missing))
    };
    answer.in_doubt_if(context.has_unchecked_stack_where_open(FindingKind::InstanceStackMissing))
}

fn stack_missing_finding(context: &SetContext, missing: &[usize]) -> FindingDraft {
    let title = broken_stacks_title(context, missing.len(), "gone");
    FindingDraft::new(FindingKind::InstanceStackMissing, &context.subject, title)
        .with_evidence(
            missing
                .iter()
                .map(|&index| context.describe_instance(index)),
        )
        .affecting(context.places_of(missing))
        .with_fix(context.fixes.for_deleted_stacks(missing))
}

/// Judges `instance_stack_unhealthy`: the stack of a current instance is in a broken status, or
/// that of an outdated instance takes no update.
///
/// The rule cannot tell while an affected stack is busy, because an attempt at repair is no
/// recovery until it has worked.
pub fn judge_stack_unhealthy(context: &SetContext) -> Answer {
    let kind = FindingKind::InstanceStackUnhealthy;
    let mut unhealthy = find_outdated_with_stuck_stack(context);
    unhealthy.extend(
        context
            .set
            .members
            .indexes_with_check(StackCheck::Unhealthy),
    );
    unhealthy.sort();
    let answer = if unhealthy.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(stack_unhealthy_finding(context, &unhealthy))
    };

    let has_unsettled_stack = context
        .affected_instances(kind)
        .into_iter()
        .filter_map(|index| context.set.members.stacks[index])
        .map(|stack_ref| context.snapshot.inventories.stack_at(stack_ref))
        .any(|stack| Health::from_status(&stack.status).is_undecided());
    answer.in_doubt_if(has_unsettled_stack || context.has_unchecked_stack_where_open(kind))
}

/// Returns the indexes of the outdated instances whose stack is stuck or dead.
///
/// A failed instance becomes outdated when a canary leaves it out. Its rollout is then only worth
/// an info finding, so nothing else would warn of its stack.
fn find_outdated_with_stuck_stack(context: &SetContext) -> Vec<usize> {
    let mut indexes = context
        .set
        .indexes_where(|state| state == InstanceState::Outdated);
    indexes.retain(|&index| has_stuck_stack(context, index));
    indexes
}

fn has_stuck_stack(context: &SetContext, index: usize) -> bool {
    let Some(stack_ref) = context.set.members.stacks[index] else {
        return false;
    };
    let (inventory, stack) = context.snapshot.inventories.stack(stack_ref);
    if !Health::from_status(&stack.status).is_stuck_or_dead() {
        return false;
    }
    let completeness = context.snapshot.inventory_completeness(inventory);
    completeness.is_complete()
}

fn stack_unhealthy_finding(context: &SetContext, unhealthy: &[usize]) -> FindingDraft {
    let stack_refs: Vec<StackRef> = unhealthy
        .iter()
        .filter_map(|&index| context.set.members.stacks[index])
        .collect();
    let states = &context.set.verdict.instance_states;
    let are_all_current = unhealthy
        .iter()
        .all(|&index| states[index] == InstanceState::Current);
    let repair = "Repair each in its account; its page has the root cause.";
    let advice = if are_all_current {
        format!("Somebody changed these stacks directly. {repair}")
    } else {
        repair.to_owned()
    };
    let title = if are_all_current {
        broken_stacks_title(context, unhealthy.len(), "broken")
    } else {
        let instances = context.describe_instance_count(unhealthy.len());
        let have = singular_or_plural(unhealthy.len(), "has a broken stack", "have broken stacks");
        format!("{instances} {have}")
    };
    let evidence = stack_refs
        .iter()
        .map(|&stack_ref| describe_stack_status(context, stack_ref));
    FindingDraft::new(FindingKind::InstanceStackUnhealthy, &context.subject, title)
        .with_evidence(evidence)
        .affecting(context.places_of(unhealthy))
        .with_fix(
            context
                .fixes
                .build_fix(advice, || repair_steps(context, &stack_refs)),
        )
}

fn describe_stack_status(context: &SetContext, stack_ref: StackRef) -> String {
    let (inventory, stack) = context.snapshot.inventories.stack(stack_ref);
    format!(
        "{}: {}",
        context.describe_place(&inventory.place),
        stack.status
    )
}

/// Returns the first steps that repair the stacks, with the destructive ones last.
fn repair_steps(context: &SetContext, stack_refs: &[StackRef]) -> Vec<FixStep> {
    let mut steps = Vec::new();
    for &stack_ref in stack_refs {
        let (inventory, stack) = context.snapshot.inventories.stack(stack_ref);
        if let Some(fix) = StackFixes::new(context.snapshot, inventory, stack).for_status() {
            steps.extend(fix.steps);
        }
        if steps.len() >= MAX_REPAIR_STEPS {
            steps.truncate(MAX_REPAIR_STEPS);
            break;
        }
    }
    steps.sort_by_key(|step| step.action.is_destructive());
    steps
}

/// Judges `instance_stack_modified`: the stack of a current instance runs another template than
/// the set's.
///
/// The rule cannot tell while an affected stack is broken, since its template is then not compared.
pub fn judge_stack_modified(context: &SetContext) -> Answer {
    let kind = FindingKind::InstanceStackModified;
    let members = &context.set.members;
    let modified = members.indexes_with_check(StackCheck::Modified);
    let answer = if modified.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(stack_modified_finding(context, modified))
    };

    let has_broken_stack = context
        .affected_instances(kind)
        .into_iter()
        .any(|index| members.checks[index] == Some(StackCheck::Unhealthy));
    answer.in_doubt_if(has_broken_stack || context.has_unchecked_stack_where_open(kind))
}

fn stack_modified_finding(context: &SetContext, modified: &[usize]) -> FindingDraft {
    let title = broken_stacks_title(context, modified.len(), "running another template");
    let advice = "Somebody updated these stacks in their accounts, with another template. The \
                  set's next update undoes that, so find out why first. The set's History tab \
                  shows what differs.";
    let fixes = &context.fixes;
    FindingDraft::new(FindingKind::InstanceStackModified, &context.subject, title)
        .with_evidence(
            modified
                .iter()
                .map(|&index| describe_revision(context, index)),
        )
        .affecting(context.places_of(modified))
        .with_fix(fixes.build_fix(advice, || fixes.overwrite_instances(modified)))
}

fn describe_revision(context: &SetContext, index: usize) -> String {
    let instance = context.describe_instance(index);
    let revision = context.set.members.revisions[index].as_deref();
    format!("{instance} runs revision {}", revision.unwrap_or_default())
}

/// Returns a title such as `AWS calls 1 instance of baseline current, but its stack is gone`.
fn broken_stacks_title(context: &SetContext, instance_count: usize, condition: &str) -> String {
    let instances = context.describe_instance_count(instance_count);
    let stacks_are = singular_or_plural(instance_count, "its stack is", "their stacks are");
    format!("AWS calls {instances} current, but {stacks_are} {condition}")
}
