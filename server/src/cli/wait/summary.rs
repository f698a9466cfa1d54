//! Puts the gate's answer into words.

use rollcall_core::assess::stackset::rollout::{Counts, RolloutState};
use rollcall_core::model::Action;
use rollcall_core::model::words::{count, list};

use crate::cli::advice::AdvicePrinter;
use crate::cli::format::{colored_state, optional_text, print_heading, print_table};
use crate::cli::output::{print_line, sanitize};
use crate::wire::{Gate, GateAccount, GateOperation};

const ACCOUNTS_SHOWN: usize = 20;

/// What the gate was asked to judge, as the user named it.
pub struct JudgedRollout<'a> {
    pub set: &'a str,
    /// The OUs that the question is narrowed to.
    pub ous: &'a [String],
    /// The stage that the question is narrowed to, if any.
    pub stage: Option<&'a str>,
    /// The id of the one operation that is judged. `None` if the whole set is.
    pub operation: Option<&'a str>,
}

impl JudgedRollout<'_> {
    /// Describes an answer in one line. The line says exactly what was judged, because the success
    /// of one operation is not that of the set, and a drift check deploys nothing.
    pub fn describe(&self, gate: &Gate) -> String {
        let mut set = self.set.to_owned();
        if let Some(stage) = self.stage {
            set += &format!(" in the stage {stage}");
        }
        if !self.ous.is_empty() {
            set += &format!(" in {}", list(self.ous));
        }
        let result = gate.result.to_string().replace('_', " ");
        let action = gate.action.as_deref().map(Action::from);
        let detail = self.describe_detail(gate, action.as_ref());
        let line = match (self.operation, action) {
            (None, _) => format!("{set} is {result}: {detail}"),
            (Some(id), Some(Action::DetectDrift)) if gate.result == RolloutState::Complete => {
                let instances = count(gate.counts.total, "instance");
                format!("{set}: drift check {id} has finished, having looked at {instances}")
            }
            (Some(id), Some(action)) => {
                format!("{set}: {action} operation {id} is {result}: {detail}")
            }
            (Some(id), None) => format!("{set}: operation {id} is {result}: {detail}"),
        };
        sanitize(&line)
    }

    /// Describes what is behind the result: the counts of instances, the gate's reason, or both.
    fn describe_detail(&self, gate: &Gate, action: Option<&Action>) -> String {
        let word_for_success = if self.operation.is_none() {
            "current"
        } else if action == Some(&Action::Delete) {
            "removed"
        } else {
            "succeeded"
        };
        let counts = Counts::from(gate.counts).sentence_with(word_for_success);
        match (gate.result, &gate.reason) {
            (RolloutState::Empty, None) => {
                "it reached no instance; --allow-empty accepts that".to_owned()
            }
            (RolloutState::Unknown, Some(reason)) => reason.clone(),
            (_, Some(reason)) => format!("{counts}. {reason}"),
            (_, None) => counts,
        }
    }
}

/// Prints which operation was judged, where the rollout is behind, why, and what to do about it.
pub fn print_details(gate: &Gate, set_key: &str) {
    if let Some(operation) = &gate.operation {
        print_line(sanitize(&describe_operation(operation, gate)));
    }
    print_table(
        ["ACCOUNT", "ID", "REGION", "STATE"],
        gate.accounts.iter().take(ACCOUNTS_SHOWN).map(account_row),
    );
    if gate.accounts.len() > ACCOUNTS_SHOWN {
        let command = sanitize(&format!("rollcall status {set_key} --all"));
        print_line(format!("… and more; `{command}` lists them."));
    }
    let mut advice = AdvicePrinter::default();
    advice.introduce_causes(gate.causes.len());
    for cause in &gate.causes {
        advice.print_cause(cause.count, &cause.message);
        advice.print_remedy(&cause.remedy);
    }
    // The heading is printed only if a fix has a sentence or a command that is not above.
    if gate.fixes.iter().any(|fix| advice.has_more_to_say(fix)) {
        print_heading("What to do");
    }
    for fix in &gate.fixes {
        advice.print_fix(fix);
    }
    for note in &gate.notes {
        print_line(format!("Note: {}", sanitize(note)));
    }
}

fn describe_operation(operation: &GateOperation, gate: &Gate) -> String {
    let opening = if gate.result == RolloutState::Unknown {
        "The last known deployment is"
    } else {
        "This is about"
    };
    let mut text = format!(
        "{opening} the {} operation {}, created at {}, which AWS reports as {}",
        operation.action,
        operation.id,
        operation.created_at.to_the_minute(),
        operation.status
    );
    if let Some(reason) = &operation.reason {
        text += &format!(": {}", reason.trim_end_matches('.'));
    }
    text += ".";
    if operation.failed_elsewhere > 0 {
        let places = count(operation.failed_elsewhere, "account-region");
        text += &format!(" It failed elsewhere, in {places} outside the judged accounts.");
    }
    text
}

fn account_row(account: &GateAccount) -> [String; 4] {
    [
        optional_text(account.account_name.as_deref()),
        account.account_id.to_string(),
        account.region.to_string(),
        colored_state(&account.state),
    ]
}
