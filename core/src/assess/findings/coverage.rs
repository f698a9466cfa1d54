//! The rules about instances that a set lacks: those that it should have, and those that it has
//! recently lost.

use std::time::Duration;

use itertools::Itertools;

use super::answer::Answer;
use super::draft::FindingDraft;
use super::set_context::SetContext;
use crate::assess::stackset::coverage::{CoverageState, Gap};
use crate::model::words::{count, singular_or_plural};
use crate::model::{AccountId, Action, Operation, Place, Time};
use crate::records::FindingKind;

/// Stacks that a DELETE destroyed are reported for this long.
const REPORT_REMOVALS_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Judges `coverage_gap`: a targeted place has no instance.
///
/// The rule cannot tell while instances are being created or deleted, since an automatic
/// deployment may be filling the gap at this moment. Nor can it while a blind spot hides the
/// coverage, as when the settings name an OU that has been renamed. An account that has only just
/// joined does not count yet, because AWS deploys the automatic sets to it one after another.
pub fn judge_coverage_gap(context: &SetContext) -> Answer {
    let set = context.set;
    if set.operations().iter().any(is_creating_or_deleting) {
        return Answer::CannotTell;
    }
    match set.coverage() {
        CoverageState::Gaps => judge_known_gaps(context),
        CoverageState::Full => Answer::Absent,
        // A set that has no targets cannot miss one.
        CoverageState::Unknown if set.verdict.coverage.has_no_targets() => Answer::Absent,
        CoverageState::Unknown => Answer::CannotTell,
    }
}

fn is_creating_or_deleting(operation: &Operation) -> bool {
    operation.is_active() && matches!(operation.action, Action::Create | Action::Delete)
}

fn judge_known_gaps(context: &SetContext) -> Answer {
    let has_just_joined = |account: &AccountId| {
        let directory = &context.snapshot.directory;
        context
            .set
            .awaits_automatic_deployment(account, directory, context.now)
    };
    let missing = context.set.verdict.coverage.missing_gaps();
    let gaps: Vec<&Gap> = missing
        .filter(|gap| !has_just_joined(&gap.place.account))
        .collect();
    let answer = if gaps.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(coverage_gap_finding(context, &gaps))
    };

    // A gap that is already open does not end because its account has joined anew.
    let open_accounts = context.affected_accounts(FindingKind::CoverageGap);
    answer.in_doubt_if(open_accounts.iter().any(has_just_joined))
}

fn coverage_gap_finding(context: &SetContext, gaps: &[&Gap]) -> FindingDraft {
    let accounts: Vec<&AccountId> = gaps.iter().map(|gap| &gap.place.account).dedup().collect();
    let title = format!(
        "{} is missing {} in {}",
        context.name,
        count(gaps.len(), "instance"),
        count(accounts.len(), "account")
    );
    let evidence = accounts
        .iter()
        .map(|account| context.snapshot.directory.label(account));

    FindingDraft::new(FindingKind::CoverageGap, &context.subject, title)
        .with_evidence(evidence)
        .affecting(gaps.iter().map(|gap| &gap.place))
        .with_fix(context.fixes.for_gaps(gaps))
}

/// Judges `instances_removed`: a recent DELETE destroyed stacks.
///
/// The rule cannot tell without the request and the results of each recent DELETE.
pub fn judge_instances_removed(context: &SetContext) -> Answer {
    let operations = context.set.operations();
    let places = places_of_destroyed_stacks(operations, context.now);
    let answer = if places.is_empty() {
        Answer::Absent
    } else {
        Answer::Present(instances_removed_finding(context, places))
    };

    let has_unread_delete = operations
        .iter()
        .filter(|operation| is_recent_delete(operation, context.now))
        .any(|delete| delete.request.is_none() || delete.outcome.is_none());
    answer.in_doubt_if(has_unread_delete || context.has_unread_operation_details())
}

/// Returns whether the operation is a DELETE that is still running, or that ended recently enough
/// for `instances_removed` to report it.
pub fn is_recent_delete(operation: &Operation, now: Time) -> bool {
    let ended_at = operation.ended_at.unwrap_or(now);
    operation.action == Action::Delete && now.since(ended_at) < REPORT_REMOVALS_FOR
}

/// Returns the place of each stack that a recent DELETE is known to have destroyed.
fn places_of_destroyed_stacks(operations: &[Operation], now: Time) -> Vec<&Place> {
    let mut places = Vec::new();
    for operation in operations {
        if is_recent_delete(operation, now)
            && let Some(request) = &operation.request
            && request.retain_stacks != Some(true)
            && let Some(outcome) = &operation.outcome
        {
            places.extend(&outcome.removed);
        }
    }
    places
}

fn instances_removed_finding(context: &SetContext, places: Vec<&Place>) -> FindingDraft {
    let title = format!(
        "{} of {} {} destroyed in the past 7 days",
        count(places.len(), "stack"),
        context.name,
        singular_or_plural(places.len(), "was", "were")
    );
    let auto_deployment = context.set.auto_deployment();
    let follows_accounts = auto_deployment.as_ref().is_some_and(|auto| auto.enabled);
    let retains_stacks = auto_deployment.is_some_and(|auto| auto.retain_stacks_on_removal);
    let advice = if follows_accounts && !retains_stacks {
        "If an account left a target OU by mistake, move it back; its old resources are gone. To \
         keep stacks next time, set RetainStacksOnAccountRemoval."
    } else {
        "A person or a deployment tool deleted these instances with their stacks. If that was a \
         mistake, create them again; their old resources are gone."
    };
    FindingDraft::new(FindingKind::InstancesRemoved, &context.subject, title)
        .with_evidence(places.iter().map(|place| context.describe_place(place)))
        .affecting(places)
        .with_fix(context.fixes.advice(advice))
}
