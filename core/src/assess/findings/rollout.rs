//! The rules about a rollout that has ended without reaching every instance.

use super::answer::Answer;
use super::draft::{FindingDraft, MAX_EVIDENCE_LINES};
use super::evidence::describe_cause;
use super::set_context::SetContext;
use super::severity::default_severity;
use crate::assess::reasons::causes::{self, Cause};
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::rollout::{Counts, InstanceState, RolloutState};
use crate::assess::stackset::tolerance::{RegionReport, describe_preferences, max_masked_failures};
use crate::model::words::{count, number, singular_or_plural};
use crate::model::{Operation, OperationStatus};
use crate::records::{FindingKind, Severity};

/// Judges `kind`, which is `RolloutFailed` or `RolloutPartial`.
///
/// The rule cannot tell while a deployment runs, because a retry is no recovery until it has ended.
pub fn judge_incomplete_rollout(kind: FindingKind, context: &SetContext) -> Answer {
    let present_kind = match context.set.verdict.state {
        RolloutState::Failed => FindingKind::RolloutFailed,
        RolloutState::Partial => FindingKind::RolloutPartial,
        RolloutState::Complete | RolloutState::Empty => return Answer::Absent,
        RolloutState::InProgress | RolloutState::Unknown => return Answer::CannotTell,
    };
    if kind != present_kind {
        return judge_superseded_rollout(kind, context);
    }
    let attribution = FailureAttribution::new(context.document);
    Answer::Present(incomplete_rollout_finding(context, kind, &attribution))
}

/// Judges a kind that no longer describes the rollout as a whole, as when a canary has turned a
/// failed rollout into a partial one. Its finding stays open for the failures that it has
/// announced, until a deployment tries those instances again.
fn judge_superseded_rollout(kind: FindingKind, context: &SetContext) -> Answer {
    let standing = earlier_failures_covered_by(kind, context);
    let Some(open) = context.open_finding(kind) else {
        return Answer::Absent;
    };
    if standing.is_empty() {
        return Answer::Absent;
    }

    let title = format!(
        "{} failed earlier, and no later deployment has tried {}",
        context.describe_instance_count(standing.len()),
        singular_or_plural(standing.len(), "it", "them")
    );
    let causes = causes_of(context, &standing);
    let finding = FindingDraft::new(kind, &context.subject, title)
        .with_severity(open.severity)
        .with_evidence(causes.iter().map(describe_cause))
        .with_failed_places(context.places_of(&standing))
        .affecting(context.places_of(&standing))
        .with_fix(context.fixes.for_causes(&causes));
    Answer::Present(finding)
}

/// Returns the instances whose failure AWS no longer shows, and which the open finding of this kind
/// has as failed.
fn earlier_failures_covered_by(kind: FindingKind, context: &SetContext) -> Vec<usize> {
    let Some(open) = context.open_finding(kind) else {
        return Vec::new();
    };
    let mut indexes = context.set.verdict.earlier_failures.clone();
    indexes.retain(|&index| {
        let place = &context.document.instances[index].place;
        open.failed.binary_search(place).is_ok()
    });
    indexes
}

fn causes_of(context: &SetContext, indexes: &[usize]) -> Vec<Cause> {
    let attribution = FailureAttribution::new(context.document);
    causes::group_by_cause(indexes.iter().map(|&index| attribution.failure_at(index)))
}

/// Judges `failures_masked`: instances are still failed from a deployment that AWS calls SUCCEEDED.
///
/// The rule cannot tell while a deployment runs. Nor can it for a failed instance whose deployment
/// is not known.
pub fn judge_failures_masked(context: &SetContext) -> Answer {
    if context.is_deploying() {
        return Answer::CannotTell;
    }
    let attribution = FailureAttribution::new(context.document);
    let answer = match context.set.masking_operation() {
        Some(operation) => Answer::Present(failures_masked_finding(context, operation)),
        None => Answer::Absent,
    };

    let affected = context.affected_instances(FindingKind::FailuresMasked);
    let has_unexplained_failure = affected.into_iter().any(|index| {
        let instance = &context.document.instances[index];
        context.set.verdict.instance_states[index] == InstanceState::Failed
            && attribution.deployment_of(instance).is_none()
    });
    answer.in_doubt_if(has_unexplained_failure)
}

/// `kind` is `RolloutFailed` or `RolloutPartial`.
fn incomplete_rollout_finding(
    context: &SetContext,
    kind: FindingKind,
    attribution: &FailureAttribution,
) -> FindingDraft {
    let set = context.set;
    let behind = set.indexes_where(InstanceState::is_behind);
    let earlier_failures = earlier_failures_to_report(kind, context);
    let mut failed = set
        .indexes_where(|state| matches!(state, InstanceState::Failed | InstanceState::Inoperable));
    failed.extend(&earlier_failures);
    failed.sort();

    let was_halted_by_failure = behind
        .iter()
        .any(|&index| was_cancelled_by_failure(context, index, attribution));
    let severity = if was_halted_by_failure {
        Severity::Critical
    } else if set.verdict.counts.broken() == 0 && failed.is_empty() {
        // Instances were only left out, as a canary does on purpose.
        Severity::Info
    } else {
        default_severity(kind)
    };

    let is_removal = behind
        .iter()
        .all(|&index| attribution.is_being_removed(&context.document.instances[index]));
    let title = if is_removal {
        let other_states = set.verdict.counts.describe_not_current();
        format!(
            "The removal of {} did not finish: {other_states}",
            context.name
        )
    } else {
        incomplete_rollout_title(context, severity)
    };

    FindingDraft::new(kind, &context.subject, title)
        .with_severity(severity)
        .with_evidence(incomplete_rollout_evidence(context, &earlier_failures))
        .with_failed_places(context.places_of(&failed))
        .affecting(context.places_of(&behind))
        .with_fix(context.fixes.catch_up())
}

/// Returns the failures that AWS no longer shows, except those that keep the finding of the other
/// kind open. They would otherwise be announced a second time.
fn earlier_failures_to_report(kind: FindingKind, context: &SetContext) -> Vec<usize> {
    let other_kind = if kind == FindingKind::RolloutFailed {
        FindingKind::RolloutPartial
    } else {
        FindingKind::RolloutFailed
    };
    let reported_elsewhere = earlier_failures_covered_by(other_kind, context);
    let mut indexes = context.set.verdict.earlier_failures.clone();
    indexes.retain(|index| reported_elsewhere.binary_search(index).is_err());
    indexes
}

/// Returns whether the instance was cancelled because its deployment failed, and not because
/// somebody stopped it.
fn was_cancelled_by_failure(
    context: &SetContext,
    index: usize,
    attribution: &FailureAttribution,
) -> bool {
    context.set.verdict.instance_states[index] == InstanceState::Cancelled
        && attribution
            .deployment_of(&context.document.instances[index])
            .is_some_and(|deployment| deployment.status == OperationStatus::Failed)
}

/// The severity is `Info` only if every instance that is behind is waiting for the release.
fn incomplete_rollout_title(context: &SetContext, severity: Severity) -> String {
    let counts = Counts {
        skipped: 0,
        total: context.set.verdict.counts.reachable(),
        ..context.set.verdict.counts
    };
    let behind = counts.behind();
    let instances = context.describe_instance_count(counts.total);
    let which = if behind < counts.total {
        format!("{} of {instances}", number(behind))
    } else if behind == 2 {
        format!("Both instances of {}", context.name)
    } else if behind > 2 {
        format!("All {instances}")
    } else {
        instances
    };
    if severity == Severity::Info {
        let verb = singular_or_plural(behind, "is", "are");
        format!("{which} {verb} waiting for the present release")
    } else {
        let states = counts.describe_not_current();
        let verb = singular_or_plural(behind, "lacks", "lack");
        format!("{which} {verb} the present release ({states})")
    }
}

/// Returns the largest cause, then the regions in which the rollout halted, then the other causes.
/// In that order, cutting the evidence short loses the least important lines.
fn incomplete_rollout_evidence(context: &SetContext, earlier_failures: &[usize]) -> Vec<String> {
    let mut cause_lines = context.set.verdict.causes.iter().map(describe_cause);

    let mut lines = Vec::new();
    if let Some(largest_cause) = cause_lines.next() {
        lines.push(largest_cause);
    }
    if let Some(operation) = context.set.explaining_operation() {
        for report in RegionReport::for_operation(operation) {
            if report.exceeded {
                lines.push(describe_halt(&report));
            }
        }
    }
    lines.extend(cause_lines.take(MAX_EVIDENCE_LINES));
    for cause in causes_of(context, earlier_failures) {
        lines.push(format!(
            "Not tried again since it failed: {}",
            describe_cause(&cause)
        ));
    }
    lines
}

fn describe_halt(report: &RegionReport) -> String {
    format!(
        "AWS stopped the rollout after {} in {}, where the tolerance was {}",
        count(report.failed, "failure"),
        report.region,
        report.tolerated_failures
    )
}

/// `operation` is the deployment whose SUCCEEDED hides the most failures.
fn failures_masked_finding(context: &SetContext, operation: &Operation) -> FindingDraft {
    let masked = &context.set.verdict.masking.instance_indexes;
    let causes = causes_of(context, masked);

    // The last line of evidence is reserved for the settings that hid the failures.
    let mut evidence: Vec<String> = causes
        .iter()
        .take(MAX_EVIDENCE_LINES - 1)
        .map(describe_cause)
        .collect();
    evidence.push(describe_masking_settings(operation));

    let instances = context.describe_instance_count(masked.len());
    let title = format!("AWS says SUCCEEDED, but {instances} failed");
    FindingDraft::new(FindingKind::FailuresMasked, &context.subject, title)
        .with_evidence(evidence)
        .affecting(context.places_of(masked))
        .with_fix(context.fixes.for_causes(&causes))
}

fn describe_masking_settings(operation: &Operation) -> String {
    let regions = RegionReport::for_operation(operation);
    let allowed = max_masked_failures(&regions).max(operation.failure_count());
    format!(
        "AWS reports SUCCEEDED because the operation's tolerance allowed up to {}. It ran with {}",
        count(allowed, "failure"),
        describe_preferences(operation.preferences.as_ref())
    )
}
