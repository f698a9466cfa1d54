//! Prints a prediction for a terminal or a pipeline's log.

use console::Style;
use itertools::Itertools;
use rollcall_core::assess::changes::ChangeAction;
use rollcall_core::assess::preflight::PreflightVerdict;
use rollcall_core::model::words::number;

use super::report::{CheckedPrediction, Report, SetReport};
use super::wording;
use crate::cli::format::{ListLength, print_heading};
use crate::cli::output::{print_line, sanitize};
use crate::wire::{ChangeRow, PredictedCause, Prediction};

/// How many lines of each list of accounts or edits are printed without `--all`.
const LINES_SHOWN: usize = 5;

pub fn print_report(report: &Report, length: ListLength) {
    let heading = sanitize(&wording::describe_result(report));
    print_line(Style::new().bold().apply_to(heading));
    for set in &report.sets {
        if report.sets.len() > 1 {
            print_heading(&sanitize(&wording::describe_set_result(set)));
        }
        for sentence in set.doubts.iter().chain(&set.notes) {
            print_line(sanitize(sentence));
        }
        if let Some(checked) = &set.checked {
            print_prediction(checked, length);
            if report.is_about_one_set {
                print_limits(&checked.prediction);
            }
        }
    }
    if !report.unchanged_names.is_empty() {
        let names = sanitize(&report.unchanged_names.join(", "));
        print_line(format!("\nUnchanged: {names}"));
    }
    for note in &report.notes {
        print_line(format!("\nNote: {}", sanitize(note)));
    }
    if !report.is_about_one_set && !report.sets.is_empty() {
        let predictions = report.sets.iter().filter_map(SetReport::prediction);
        let lines = predictions.flat_map(|prediction| prediction.not_checked.clone());
        print_line("\nNot checked:");
        print_list("  ", &lines.unique().collect_vec(), ListLength::Full);
    }
    if let Some(organization) = &report.organization {
        print_line(format!("\n{}", sanitize(organization)));
    }
}

pub fn print_prediction(checked: &CheckedPrediction, length: ListLength) {
    let prediction = &checked.prediction;
    print_list("", &prediction.check_reasons, length);
    let headline = format!("{}: {}", prediction.verdict, prediction.summary);
    print_line(sanitize(&headline));
    print_changes(checked, length);
    let outputs = wording::describe_outputs(prediction);
    if !outputs.is_empty() {
        print_line("\nOutputs and exports");
        print_list("  ", &outputs, length);
    }
    for cause in &prediction.causes {
        print_cause(prediction, cause, length);
    }
    for notice in wording::other_notices(prediction) {
        print_line(format!("\nNote: {}", sanitize(notice)));
    }
    for warning in &prediction.warnings {
        let text = sanitize(&format!("{} {}", warning.message, warning.remedy));
        print_line(format!("\nWarning, line {}: {text}", warning.line));
    }
}

/// Good news comes with its limits, so that it is not taken for a guarantee.
pub fn print_limits(prediction: &Prediction) {
    if prediction.verdict == PreflightVerdict::NoBlockers {
        print_line("\nChecked:");
        print_list("  ", &prediction.checked, ListLength::Full);
        print_line("Not checked:");
        print_list("  ", &prediction.not_checked, ListLength::Full);
    }
}

fn print_changes(checked: &CheckedPrediction, length: ListLength) {
    let changes = &checked.prediction.changes;
    if let Some(sentence) = wording::describe_absence_of_changes(changes) {
        print_line(format!("\n{sentence}"));
    }
    let (security, others): (Vec<_>, Vec<_>) =
        changes.changes.iter().partition(|change| change.security);
    for change in others {
        print_change(change, checked, length);
    }
    if !security.is_empty() {
        print_heading(wording::SECURITY_HEADING);
    }
    for change in security {
        print_change(change, checked, length);
    }
}

fn print_change(change: &ChangeRow, checked: &CheckedPrediction, length: ListLength) {
    let (sign, style) = sign_and_style(change);
    let summary = wording::describe_change(change, &checked.rule);
    let summary = style.apply_to(sanitize(&format!("{sign:>3} {summary}")));
    print_line(format!("\n{summary} {}", sanitize(&change.resource_type)));
    if change.security {
        print_list("      ! ", &change.concerns, ListLength::Full);
        print_list(
            "      ",
            &wording::describe_security_edits(change),
            ListLength::Full,
        );
    } else {
        print_list("      ", &wording::describe_edits(change), length);
    }
    if wording::should_list_accounts(change, length) {
        let accounts = wording::describe_accounts(&checked.prediction.changes, change);
        print_list("      in ", &accounts, length);
    }
}

fn sign_and_style(change: &ChangeRow) -> (&'static str, Style) {
    let bold = Style::new().bold();
    if change.action == ChangeAction::Add {
        ("+", bold.green())
    } else if change.action == ChangeAction::Remove {
        ("-", bold.red())
    } else if change.may_replace() {
        ("-/+", bold.red())
    } else {
        ("~", bold.yellow())
    }
}

fn print_cause(prediction: &Prediction, cause: &PredictedCause, length: ListLength) {
    print_line(format!("\n{}", sanitize(&wording::describe_cause(cause))));
    let instances = wording::describe_instances(prediction, cause);
    print_list("  ", &instances, length);
    print_line(format!("  {}", sanitize(&cause.remedy)));
}

/// Prints each line after `prefix`. If the list is cut short, a last line says how many are left.
fn print_list(prefix: &str, lines: &[String], length: ListLength) {
    let limit = length.limit(LINES_SHOWN);
    for line in lines.iter().take(limit) {
        print_line(format!("{prefix}{}", sanitize(line)));
    }
    if lines.len() > limit {
        let hidden = number(lines.len() - limit);
        print_line(format!("{prefix}… {hidden} more; --all lists them."));
    }
}
