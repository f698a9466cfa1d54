//! Adapts a fix to whatever manages the set, such as Control Tower or another deployment tool.

use super::fix::{Fix, FixStep};
use crate::assess::stackset::AssessedSet;

const CONTROL_TOWER_ADVICE: &str = "Control Tower manages this set; do not change it through \
    CloudFormation. Fix the cause, then update the account, re-register its OU or reset the \
    landing zone in Control Tower.";

const UNKNOWN_OWNER_CAUTION: &str = "AWS did not say whether a stack manages this set. If one \
    does, it may undo what you do by hand.";

/// Builds a fix for `set`, or for one of its stacks.
///
/// If another tool manages the set, the summary starts with a caution about that. If the settings
/// give the set a runbook, the summary ends with the link. AWS tells users not to touch Control
/// Tower's sets, so those get fixed advice and no steps.
pub fn fix_respecting_owner(
    set: &AssessedSet,
    summary: String,
    build_steps: impl FnOnce() -> Vec<FixStep>,
) -> Fix {
    if set.summary.is_owned_by_control_tower() {
        return Fix::advice(CONTROL_TOWER_ADVICE);
    }

    let mut sentences = Vec::new();
    if let Some(owner) = &set.verdict.owner {
        sentences.push(owner.caution());
    } else if set.data().is_some_and(|data| data.is_parent_stack_unread) {
        sentences.push(UNKNOWN_OWNER_CAUTION.to_owned());
    }
    sentences.push(summary);
    if let Some(link) = &set.verdict.runbook {
        sentences.push(format!("Runbook: {link}"));
    }
    Fix::new(sentences.join(" "), build_steps())
}
