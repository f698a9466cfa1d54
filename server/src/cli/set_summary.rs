//! Describes a StackSet in a few words: its rollout, its instances, its coverage, and what AWS says
//! of it.

use rollcall_core::assess::stackset::rollout::Counts;

use super::format::{colored_state, print_table};
use super::output::sanitize;
use crate::wire::StackSet;

pub fn print_set_table(sets: &[StackSet]) {
    print_table(
        ["STACKSET", "ROLLOUT", "INSTANCES", "COVERAGE", "AWS SAYS"],
        sets.iter().map(table_row),
    );
}

fn table_row(set: &StackSet) -> [String; 5] {
    [
        sanitize(&set.name),
        describe_rollout(set),
        describe_instances(set),
        describe_coverage(set),
        describe_what_aws_says(set),
    ]
}

/// Returns the state of the rollout, such as `partial` or `complete, but lacks 2 instances`.
pub fn describe_rollout(set: &StackSet) -> String {
    let state = set.rollout.state_to_show();
    match set.describe_faults_despite_completion() {
        // This has no color, because a green `complete` would read as an all-clear.
        Some(faults) => format!("{state}, but {faults}"),
        None => colored_state(state),
    }
}

/// Returns a text such as `9 of 29 current (3 failed, 17 cancelled)`.
pub fn describe_instances(set: &StackSet) -> String {
    Counts::from(set.rollout.counts).sentence()
}

/// Returns a text such as `full` or `3 missing`.
pub fn describe_coverage(set: &StackSet) -> String {
    match set.coverage.missing {
        0 => colored_state(&set.coverage.state),
        missing => format!("{missing} {}", colored_state("missing")),
    }
}

/// Returns a text such as `UPDATE FAILED (2026-03-01 14:05 UTC)`, or nothing if no deployment is
/// known.
pub fn describe_what_aws_says(set: &StackSet) -> String {
    let Some(operation) = set.operation_to_show() else {
        return String::new();
    };
    let action = &operation.action;
    let status = operation.describe_status();
    let created_at = operation.created_at.to_the_minute();
    sanitize(&format!("{action} {status} ({created_at})"))
}
