//! The rules about a rollout that is still running.

use std::time::Duration;

use super::answer::Answer;
use super::draft::FindingDraft;
use super::evidence::describe_cause;
use super::set_context::SetContext;
use crate::assess::fixes::Fix;
use crate::assess::stackset::rollout::InstanceState;
use crate::assess::stackset::tolerance::RegionReport;
use crate::model::words::list;
use crate::model::{HOUR, Operation, Region};
use crate::records::FindingKind;

/// A rollout has stalled once it has settled no instance for this long.
const STALLED_AFTER: Duration = HOUR;

/// Judges `tolerance_spent`: one more failure in some region would stop the running deployment, or
/// that failure has happened and the deployment has not ended yet.
///
/// The rule cannot tell without the deployment's results.
pub fn judge_tolerance_spent(context: &SetContext) -> Answer {
    let Some(operation) = running_deployment(context) else {
        return Answer::Absent;
    };
    let reports = RegionReport::for_operation(operation);
    let passed_regions = regions_where(&reports, |report| report.exceeded);
    let spent_regions = regions_where(&reports, RegionReport::has_used_up_tolerance);

    let answer = if !passed_regions.is_empty() {
        Answer::Present(tolerance_passed_finding(context, &passed_regions))
    } else if !spent_regions.is_empty() {
        Answer::Present(tolerance_spent_finding(context, operation, &spent_regions))
    } else {
        Answer::Absent
    };
    answer.in_doubt_if(operation.outcome.is_none() || context.has_unread_operation_details())
}

/// Returns the deployment that is under way. One that is only queued has not begun.
fn running_deployment<'a>(context: &SetContext<'a>) -> Option<&'a Operation> {
    let active = context.set.active_deployment();
    active.filter(|operation| !operation.is_queued())
}

fn regions_where(reports: &[RegionReport], is_wanted: fn(&RegionReport) -> bool) -> Vec<Region> {
    let wanted_reports = reports.iter().filter(|report| is_wanted(report));
    wanted_reports.map(|report| report.region.clone()).collect()
}

fn tolerance_passed_finding(context: &SetContext, passed_regions: &[Region]) -> FindingDraft {
    let title = format!(
        "The rollout of {} has passed its failure tolerance in {}",
        context.name,
        list(passed_regions)
    );
    let advice = "AWS finishes the instances that are running there and cancels the rest. Clear \
                  the causes, and retry once the operation has ended.";
    finding_about_failures(context, title).with_fix(context.fixes.advice(advice))
}

/// Starts a `tolerance_spent` finding that covers the failed instances and quotes their causes.
fn finding_about_failures(context: &SetContext, title: String) -> FindingDraft {
    let failed = context
        .set
        .indexes_where(|state| state == InstanceState::Failed);
    FindingDraft::new(FindingKind::ToleranceSpent, &context.subject, title)
        .with_evidence(context.set.verdict.causes.iter().map(describe_cause))
        .affecting(context.places_of(&failed))
}

fn tolerance_spent_finding(
    context: &SetContext,
    operation: &Operation,
    spent_regions: &[Region],
) -> FindingDraft {
    let regions = list(spent_regions);
    let title = format!(
        "One more failure in {regions} stops the rollout of {}",
        context.name
    );
    let advice = "If the failures share a cause that the remaining accounts have too, stop it and \
                  fix that first.";
    finding_about_failures(context, title).with_fix(fix_by_stopping(context, operation, advice))
}

/// Judges `rollout_stalled`: the running deployment has settled no instance for `STALLED_AFTER`.
pub fn judge_rollout_stalled(context: &SetContext) -> Answer {
    let Some(operation) = running_deployment(context) else {
        return Answer::Absent;
    };

    // The set's last progress may belong to an earlier deployment.
    let idle_since = match context.document.progressed_at {
        Some(progressed_at) => progressed_at.max(operation.created_at),
        None => operation.created_at,
    };
    // The time is measured up to the last read and not up to the present, so that old data cannot
    // make a rollout stall.
    let Some(last_read_at) = context.set.observed.read.last_success_at else {
        return Answer::CannotTell;
    };
    if last_read_at.since(idle_since) < STALLED_AFTER {
        return Answer::Absent;
    }

    let title = format!(
        "The rollout of {} has made no progress since {}",
        context.name,
        idle_since.readable()
    );
    let running = context
        .set
        .indexes_where(|state| state == InstanceState::Running);
    let evidence = running
        .iter()
        .map(|&index| format!("Waiting on {}", context.describe_instance(index)));
    let advice = "Open the running instances' stacks to see which resource they are waiting on.";
    let finding = FindingDraft::new(FindingKind::RolloutStalled, &context.subject, title)
        .with_evidence(evidence)
        .affecting(context.places_of(&running))
        .with_fix(fix_by_stopping(context, operation, advice));
    Answer::Present(finding)
}

fn fix_by_stopping(context: &SetContext, operation: &Operation, advice: &str) -> Fix {
    let fixes = &context.fixes;
    fixes.build_fix(advice, || vec![fixes.stop_operation(&operation.id)])
}
