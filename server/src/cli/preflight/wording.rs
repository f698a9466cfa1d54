//! The lines about a prediction that its text and its Markdown have in common. None of them is
//! escaped yet.

use std::collections::BTreeMap;

use itertools::Itertools;
use rollcall_core::assess::changes::ChangeAction;
use rollcall_core::assess::preflight::PreflightVerdict;
use rollcall_core::assess::stack::change_set::Replacement;
use rollcall_core::model::words::{count, number};
use rollcall_core::model::{AccountId, Region};

use super::report::{Report, SetReport, total_of};
use crate::cli::format::ListLength;
use crate::service::CheckRule;
use crate::wire::{ChangeRow, Changes, OpenEnum, PredictedCause, Prediction, PropertyChange};

pub const SECURITY_HEADING: &str = "Access and security";

/// Returns a heading such as `Preflight of logs fails: 0 to add, 0 to change, 28 to destroy`.
pub fn describe_result(report: &Report) -> String {
    let result = report.outcome().in_words();
    let totals = describe_totals(&report.sets);
    match &report.sets[..] {
        [] => "Preflight passes: no StackSet changes".to_owned(),
        [only] => format!("Preflight of {} {result}: {totals}", only.name),
        all => format!(
            "Preflight of {} {result}: {totals}",
            count(all.len(), "StackSet")
        ),
    }
}

/// Returns the heading of one set among several.
pub fn describe_set_result(set: &SetReport) -> String {
    let totals = describe_totals(std::slice::from_ref(set));
    format!("{} {}: {totals}", set.name, set.outcome.in_words())
}

/// Whether every instance of the set was compared and decided, and no change destroys data.
fn is_known_to_keep_data(set: &SetReport) -> bool {
    let Some(prediction) = set.prediction() else {
        return false;
    };
    let mut changes = prediction.changes.changes.iter();
    prediction.verdict == PreflightVerdict::NoBlockers
        && !set.may_be_incomplete()
        && !changes.any(|change| change.destroys_data)
}

/// Counts the resources over all instances, as Terraform counts those of a plan.
fn describe_totals(sets: &[SetReport]) -> String {
    if sets.iter().all(|set| set.checked.is_none()) {
        return "the changes are not known".to_owned();
    }
    let totals = total_of(sets);
    let mut text = format!(
        "{} to add, {} to change, {} to destroy",
        number(totals.add),
        number(totals.change),
        number(totals.destroy)
    );
    // `--fail-on destroy` is only about data, so the heading must not seem to contradict it.
    if totals.destroy > 0 && sets.iter().all(is_known_to_keep_data) {
        text += " (no loss of data found)";
    }
    if totals.retain > 0 {
        text += &format!(", {} to leave behind", number(totals.retain));
    }
    if totals.uncertain > 0 {
        text += &format!(" ({} not certain)", number(totals.uncertain));
    }
    if sets.iter().any(SetReport::may_be_incomplete) {
        text += ", and perhaps more";
    }
    text
}

/// Returns the notices that the reasons for the check's result do not already give.
pub fn other_notices(prediction: &Prediction) -> impl Iterator<Item = &String> {
    let reasons = &prediction.check_reasons;
    let notices = prediction.changes.notices.iter();
    notices.filter(|notice| !reasons.iter().any(|reason| reason.ends_with(*notice)))
}

/// Returns a change's summary, which says so if `--allow` keeps it from failing the check.
pub fn describe_change(change: &ChangeRow, rule: &CheckRule) -> String {
    if rule.is_waived(change) {
        format!("{} This is allowed.", change.summary)
    } else {
        change.summary.clone()
    }
}

/// Returns the statements that go and come as the lines of a diff, and then the other edits.
pub fn describe_security_edits(change: &ChangeRow) -> Vec<String> {
    let mut lines = Vec::new();
    for statement in &change.statements {
        let sign = if statement.action == ChangeAction::Add {
            '+'
        } else {
            '-'
        };
        lines.push(match &statement.text {
            Some(text) => format!("{sign} {}: {text}", statement.property),
            None => format!("{sign} {}", statement.property),
        });
    }
    for edit in &change.properties {
        let property = top_level_property(edit);
        let mut statements = change.statements.iter();
        let is_shown = statements.any(|statement| statement.property == property);
        if !is_shown || change.may_replace() {
            lines.push(format!("~ {}", describe_edit(change, edit)));
        }
    }
    lines
}

/// A path such as `Tags.0.Value` begins with the name of a top-level property.
fn top_level_property(edit: &PropertyChange) -> &str {
    edit.path.split('.').next().unwrap_or_default()
}

/// Returns the sentence that says that nothing changes. Returns `None` if something does, or if an
/// instance could not be compared.
pub fn describe_absence_of_changes(changes: &Changes) -> Option<&'static str> {
    if !changes.changes.is_empty() || !changes.is_fully_compared() {
        None
    } else if changes.may_be_incomplete() {
        Some("No resource is sure to change, but some may, for the reasons given here.")
    } else {
        Some("No resource changes.")
    }
}

/// Whether to list the accounts of a change. Without `--all`, only a risky change has them listed.
pub fn should_list_accounts(change: &ChangeRow, length: ListLength) -> bool {
    let is_risky = change.action == ChangeAction::Remove || change.may_replace();
    is_risky || length == ListLength::Full
}

/// Returns a line for each account in which a change happens, with its regions. They are sorted.
pub fn describe_accounts(changes: &Changes, change: &ChangeRow) -> Vec<String> {
    let mut regions_by_account: BTreeMap<String, Vec<&Region>> = BTreeMap::new();
    for &group_index in &change.groups {
        let Some(group) = changes.instance_groups.get(group_index) else {
            continue;
        };
        for member in &group.members {
            let account = account_label(&member.account_id, member.account_name.as_deref());
            let regions = regions_by_account.entry(account).or_default();
            regions.push(&member.region);
        }
    }
    let mut lines = Vec::new();
    for (account, regions) in regions_by_account {
        lines.push(format!("{account}: {}", regions.iter().sorted().join(" ")));
    }
    lines.sort();
    lines
}

/// Returns a line for each edit to a resource.
pub fn describe_edits(change: &ChangeRow) -> Vec<String> {
    let edits = change.properties.iter();
    edits.map(|edit| describe_edit(change, edit)).collect()
}

/// Describes an edit with its values, if they may be seen, and says if it replaces the resource.
fn describe_edit(change: &ChangeRow, edit: &PropertyChange) -> String {
    let mut line = edit.path.clone();
    if let (Some(before), Some(after)) = (&edit.before, &edit.after) {
        line.push_str(&format!(": {before} -> {after}"));
    }
    let property = top_level_property(edit);
    if change.caused_by.iter().any(|cause| cause == property) {
        let remark = match change.replacement {
            Some(OpenEnum::Known(Replacement::Always)) => "  (forces replacement)",
            Some(OpenEnum::Known(Replacement::Conditional)) => "  (may force replacement)",
            _ => "",
        };
        line.push_str(remark);
    }
    line
}

/// Returns a line for each output and each export that changes.
pub fn describe_outputs(prediction: &Prediction) -> Vec<String> {
    let mut lines = Vec::new();
    for (noun, changes) in [
        ("output", &prediction.outputs),
        ("export", &prediction.exports),
    ] {
        for change in changes {
            let verb = match change.action {
                OpenEnum::Known(ChangeAction::Add) => "Adds",
                OpenEnum::Known(ChangeAction::Remove) => "Removes",
                _ => "Changes",
            };
            let mut line = format!("{verb} the {noun} {}", change.name);
            if let (Some(before), Some(after)) = (&change.before, &change.after) {
                line += &format!(": {before} -> {after}");
            }
            lines.push(line);
        }
    }
    lines
}

/// Returns a heading such as `3 instances blocked (export_in_use)`.
pub fn describe_cause(cause: &PredictedCause) -> String {
    let instances = count(cause.count, "instance");
    let state = if cause.blocks { "blocked" } else { "undecided" };
    format!("{instances} {state} ({})", cause.category)
}

/// Returns a line for each instance that has a cause, with what stands in the way there.
pub fn describe_instances(prediction: &Prediction, cause: &PredictedCause) -> Vec<String> {
    let instances = if cause.blocks {
        &prediction.blocked
    } else {
        &prediction.undecided
    };
    let mut lines = Vec::new();
    for instance in instances {
        if instance.category == cause.category {
            let account = account_label(&instance.account_id, instance.account_name.as_deref());
            lines.push(format!(
                "{account} {}: {}",
                instance.region, instance.detail
            ));
        }
    }
    lines
}

fn account_label(id: &AccountId, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{name} ({id})"),
        None => id.to_string(),
    }
}
