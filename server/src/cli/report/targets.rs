//! Prints the accounts that had, or should have had, a set at one time.

use itertools::Itertools;
use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::assess::stackset::target::TargetState;

use crate::cli::client::Client;
use crate::cli::format::{
    colored_state, describe_target_state, optional_text, optional_time, print_table,
};
use crate::cli::notices::warn_if_incomplete;
use crate::cli::output::{print_line, sanitize};
use crate::wire::{List, OpenEnum, Target};

pub fn print_targets(client: &Client, targets: &List<Target>) {
    let first_old_row = targets.items.iter().find(|target| !target.watched);
    if let Some(unwatched) = first_old_row {
        print_line(explain_old_row(unwatched));
    }
    print_table(
        [
            "ACCOUNT",
            "ID",
            "OU",
            "REGION",
            "HAD RELEASE",
            "STATE",
            "DRIFT",
            "OTHER VALUES",
            "REVISION",
            "SEEN",
        ],
        targets.items.iter().map(table_row),
    );
    if targets.items.is_empty() {
        print_line("No account that matches had the set, or is known to have needed it.");
    }
    if targets.items.iter().any(has_unverified_stack) {
        print_line(
            "\nWhere the stack is unverified, Rollcall had not seen it. The state and the revision \
             are then only what the set says, and the stack may have been edited or deleted.",
        );
    }
    // Old rows are one reason for `unread`, and have been explained already.
    let explained_count = usize::from(first_old_row.is_some());
    if targets.unread != Some(explained_count) {
        warn_if_incomplete(client, targets);
    }
}

/// Says why a row is older than the time that was asked about.
fn explain_old_row(target: &Target) -> String {
    let last_seen = optional_time(target.read_at);
    if target.between_records {
        format!(
            "A deployment was running then, and these rows are older: they were recorded at \
             {last_seen}. They have every failure that had been seen, but other accounts may have \
             been further along.\n"
        )
    } else {
        format!(
            "Rollcall was not watching then, or the set had been deleted. This is what it last \
             saw before, at {last_seen}.\n"
        )
    }
}

fn table_row(target: &Target) -> [String; 10] {
    [
        optional_text(target.account_name.as_deref()),
        sanitize(&target.account_id),
        optional_text(target.ou_path.as_deref()),
        sanitize(&target.region),
        target
            .has_release
            .as_ref()
            .map(colored_state)
            .unwrap_or_default(),
        describe_target_state(target),
        describe_drift(target),
        describe_differing_parameters(target),
        describe_revision(target),
        optional_time(target.read_at),
    ]
}

fn describe_revision(target: &Target) -> String {
    text_or_not_known(target, target.revision.clone())
}

fn describe_drift(target: &Target) -> String {
    let status = target.drift.as_ref().map(|drift| &drift.status);
    text_or_not_known(
        target,
        status.map(|status| status.to_lowercase().replace('_', " ")),
    )
}

/// Names the parameters for which the stack had another value than the set.
fn describe_differing_parameters(target: &Target) -> String {
    let parameters = target.differing_parameters.as_ref();
    let names = parameters.map(|all| all.iter().map(|parameter| &parameter.name).join(", "));
    text_or_not_known(target, names)
}

/// Returns the text of a cell. A value that is not known must not look as though there were none.
fn text_or_not_known(target: &Target, text: Option<String>) -> String {
    let has_no_stack = matches!(
        target.state,
        OpenEnum::Known(TargetState::Missing | TargetState::Excluded | TargetState::Skipped)
    );
    if text.is_none() && !has_no_stack {
        return "not known".to_owned();
    }
    optional_text(text.as_deref())
}

fn has_unverified_stack(target: &Target) -> bool {
    target.stack_check == Some(OpenEnum::Known(StackCheck::Unverified))
}
