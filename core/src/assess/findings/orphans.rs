//! The rule about orphans: stacks that are named after a set, but belong to none of its instances.

use super::answer::Answer;
use super::draft::FindingDraft;
use super::set_context::SetContext;
use crate::assess::fixes::FixStep;
use crate::assess::fixes::stack::StackFixes;
use crate::assess::organization::PlaceInventory;
use crate::assess::snapshot::Snapshot;
use crate::assess::stack::health::ExportState;
use crate::assess::stackset::AssessedSet;
use crate::model::words::{count, singular_or_plural};
use crate::model::{Place, Region, Stack};
use crate::records::FindingKind;

/// The fix has commands to delete at most this many stacks.
const MAX_STACKS_TO_DELETE: usize = 20;

const ADVICE_IF_LEFT_BY_SET: &str = "They were retained when their instances were removed. Keep \
    them, import them into the set, or delete them.";

const ADVICE_IF_ORIGIN_UNKNOWN: &str = "Such a stack was either retained when its instance was \
    removed, or belongs to a set of the same name in an account that Rollcall does not read; \
    `--stackset-accounts all` reads them all. Find out which before you delete one.";

/// An orphaned stack, with the inventory of its place.
#[derive(Clone, Copy)]
struct Orphan<'a> {
    inventory: &'a PlaceInventory,
    stack: &'a Stack,
}

/// Judges `orphaned_stack`.
///
/// The rule cannot tell while a deployment runs, or while an affected account's stacks cannot be
/// read. Nor can it while a set of this name has not been read well enough to disown a stack there.
pub fn judge_orphaned_stack(context: &SetContext) -> Answer {
    let orphans = find_orphans(context);
    let answer = if orphans.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(orphaned_stack_finding(context, &orphans))
    };
    let has_unread_stacks = context.has_unread_stacks_where_open(FindingKind::OrphanedStack);
    answer.in_doubt_if(
        context.is_deploying() || has_unread_stacks || has_stack_of_unknown_owner(context),
    )
}

/// Returns whether an affected account has a stack that is named after the set, that no instance
/// names, and that a set of this name may yet own.
fn has_stack_of_unknown_owner(context: &SetContext) -> bool {
    let accounts = context.affected_accounts(FindingKind::OrphanedStack);
    context.links.same_named_stacks.iter().any(|&stack_ref| {
        let (inventory, stack) = context.snapshot.inventories.stack(stack_ref);
        let place = &inventory.place;
        accounts.binary_search(&place.account).is_ok()
            && context
                .snapshot
                .may_be_owned_by_set_named(context.name, place, stack)
    })
}

fn find_orphans<'a>(context: &SetContext<'a>) -> Vec<Orphan<'a>> {
    let mut orphans = Vec::new();
    for &stack_ref in &context.links.same_named_stacks {
        let (inventory, stack) = context.snapshot.inventories.stack(stack_ref);
        if is_orphan_of_this_set(context, &inventory.place, stack) {
            orphans.push(Orphan { inventory, stack });
        }
    }
    orphans
}

/// Returns whether the stack is an orphan that should be reported under this set.
///
/// A stack's name gives only the name of its set, and several sets may have that name. The stack
/// is an orphan only if all of them disown it. It is reported once: under the first of those sets
/// that deploys to its region or, if none does, under the first of them.
fn is_orphan_of_this_set(context: &SetContext, place: &Place, stack: &Stack) -> bool {
    let same_named_sets: Vec<&AssessedSet> = context
        .snapshot
        .sets
        .iter()
        .filter(|set| set.summary.name == context.name)
        .collect();
    let reporting_set = same_named_sets
        .iter()
        .find(|set| deploys_to(set, &place.region))
        .or(same_named_sets.first());

    let is_reported_here =
        reporting_set.is_some_and(|set| set.summary.id == context.set.summary.id);
    is_reported_here
        && !context
            .snapshot
            .may_be_owned_by_set_named(context.name, place, stack)
}

fn deploys_to(set: &AssessedSet, region: &Region) -> bool {
    set.instances()
        .iter()
        .any(|instance| instance.place.region == *region)
}

fn orphaned_stack_finding(context: &SetContext, orphans: &[Orphan]) -> FindingDraft {
    let left_by_set: Vec<Orphan> = orphans
        .iter()
        .copied()
        .filter(|orphan| was_left_by_set(context, orphan, orphans))
        .collect();

    let name = context.name;
    let stacks = count(orphans.len(), "stack");
    let are_all_left_by_set = left_by_set.len() == orphans.len();
    let title = if are_all_left_by_set {
        let gets = singular_or_plural(orphans.len(), "gets", "get");
        format!("{stacks} left by {name} no longer {gets} its updates")
    } else {
        let belongs = singular_or_plural(orphans.len(), "belongs", "belong");
        format!("{stacks} named after {name} {belongs} to none of its instances")
    };
    let advice = if are_all_left_by_set {
        ADVICE_IF_LEFT_BY_SET
    } else {
        ADVICE_IF_ORIGIN_UNKNOWN
    };

    // Only a stack that this set is known to have left is offered for deletion.
    let fix = context
        .fixes
        .build_fix(advice, || deletion_steps(context.snapshot, &left_by_set));
    FindingDraft::new(FindingKind::OrphanedStack, &context.subject, title)
        .with_evidence(
            orphans
                .iter()
                .map(|orphan| describe_orphan(context, orphan)),
        )
        .affecting(orphans.iter().map(|orphan| &orphan.inventory.place))
        .with_fix(fix)
}

/// Returns whether the set's own history proves that it retained this very stack.
///
/// The name proves nothing, because any account can administer a set of the same name. A DELETE
/// must have retained a stack in the place after this stack was created, and the place must have
/// no other orphan that could be the one.
fn was_left_by_set(context: &SetContext, orphan: &Orphan, all_orphans: &[Orphan]) -> bool {
    let place = &orphan.inventory.place;
    let has_retained_stack_there = context
        .document
        .operations
        .iter()
        .filter(|operation| operation.retained_stack_at(place))
        .any(|delete| orphan.stack.created_at < delete.created_at);
    if !has_retained_stack_there {
        return false;
    }
    let orphans_there = all_orphans
        .iter()
        .filter(|other| other.inventory.place == *place);
    orphans_there.count() == 1
}

fn deletion_steps(snapshot: &Snapshot, orphans: &[Orphan]) -> Vec<FixStep> {
    let deletable = orphans
        .iter()
        .filter(|orphan| is_safe_to_delete(snapshot, orphan));
    let mut steps = Vec::new();
    for orphan in deletable.take(MAX_STACKS_TO_DELETE) {
        let fixes = StackFixes::new(snapshot, orphan.inventory, orphan.stack);
        steps.extend(fixes.delete_stack("Deletes the stack and its resources."));
    }
    steps
}

/// Returns whether a fresh read shows that nothing imports from the stack, and it is not known to
/// be protected against deletion.
fn is_safe_to_delete(snapshot: &Snapshot, orphan: &Orphan) -> bool {
    let Orphan { inventory, stack } = *orphan;
    let are_exports_unused = inventory
        .exports()
        .iter()
        .filter(|export| stack.name == export.stack_name)
        .all(|export| snapshot.export_state(inventory, export) == ExportState::Unpinned);
    let is_protected = stack.is_protected == Some(true);
    are_exports_unused && !is_protected && snapshot.inventory_completeness(inventory).is_complete()
}

fn describe_orphan(context: &SetContext, orphan: &Orphan) -> String {
    let place = &orphan.inventory.place;
    let account = context.snapshot.directory.label(&place.account);
    format!("{} in {account}, {}", orphan.stack.name, place.region)
}
