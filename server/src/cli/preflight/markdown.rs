//! Renders a prediction as Markdown, for a pull request or the summary of a CI job.

use indexmap::IndexMap;
use itertools::Itertools;
use rollcall_core::model::words::{count, number, shorten};

use super::report::{CheckedPrediction, Report, SetReport};
use super::wording;
use crate::cli::format::ListLength;
use crate::cli::output::sanitize;
use crate::service::CheckRule;
use crate::wire::{ChangeRow, Changes, Warning};

/// GitHub refuses a comment of more than 65,536 characters. Without `--all`, a report stays this far
/// below that.
const MAX_REPORT_BYTES: usize = 60_000;
/// One table takes no more of that than this, which leaves room for the other parts.
const MAX_TABLE_BYTES: usize = 15_000;
/// Each set gets at least this much room, for as long as there is any.
const MIN_SECTION_BYTES: usize = 4_000;
/// How many items of each list are shown without `--all`.
const ITEMS_SHOWN: usize = 20;
/// How many characters of each of those are shown without `--all`.
const ITEM_CHARS_SHOWN: usize = 600;
/// How many edits of each row of the table are shown without `--all`.
const EDITS_SHOWN: usize = 5;

pub fn render(report: &Report, length: ListLength) -> String {
    let mut head = vec![format!("### {}", escape(&wording::describe_result(report)))];
    let has_several_sets = report.sets.len() > 1;
    if has_several_sets {
        let results = report.sets.iter().map(wording::describe_set_result);
        head.push(bullet_list(&results.collect_vec(), length));
    }
    head.extend(report.organization.as_deref().map(escape));
    head.extend(report.notes.iter().map(|note| quote(note)));
    if !report.unchanged_names.is_empty() {
        let title = format!("{} unchanged", count(report.unchanged_names.len(), "set"));
        head.push(collapsible(
            &title,
            &bullet_list(&report.unchanged_names, length),
        ));
    }

    // The worst sets come first, and each may use what the ones before it have left of their share.
    let mut text = fit(head, length.limit(MAX_TABLE_BYTES));
    for (index, set) in report.sets.iter().enumerate() {
        let mut blocks = Vec::new();
        if has_several_sets {
            blocks.push(format!(
                "#### {}",
                escape(&wording::describe_set_result(set))
            ));
        }
        blocks.extend(set_blocks(set, length));

        let room = length.limit(MAX_REPORT_BYTES).saturating_sub(text.len());
        let sets_left = report.sets.len() - index;
        if room < MIN_SECTION_BYTES {
            text += &format!(
                "\n\nAnd {}; `--all` shows them.",
                count(sets_left, "more set")
            );
            break;
        }
        text += "\n\n";
        text += &fit(blocks, (room / sets_left).max(MIN_SECTION_BYTES));
    }
    text
}

/// Joins as many of the blocks as fit into `max_bytes`, and says so if any is left out.
fn fit(blocks: Vec<String>, max_bytes: usize) -> String {
    let block_count = blocks.len();
    let mut room = max_bytes;
    let mut kept = Vec::new();
    for block in blocks {
        if let Some(rest) = room.checked_sub(block.len() + "\n\n".len()) {
            room = rest;
            kept.push(block);
        }
    }
    if kept.len() < block_count {
        let left_out = count(block_count - kept.len(), "more part");
        kept.push(format!(
            "**{left_out} did not fit here.** `--all` shows everything."
        ));
    }
    kept.join("\n\n")
}

fn set_blocks(set: &SetReport, length: ListLength) -> Vec<String> {
    let mut blocks = Vec::new();
    let check_reasons = set
        .prediction()
        .into_iter()
        .flat_map(|known| &known.check_reasons);
    let reasons = set
        .doubts
        .iter()
        .chain(check_reasons)
        .cloned()
        .collect_vec();
    if !reasons.is_empty() {
        blocks.push(bullet_list(&reasons, length));
    }
    blocks.extend(set.notes.iter().map(|note| quote(note)));
    if let Some(checked) = &set.checked {
        blocks.extend(prediction_blocks(checked, length));
    }
    blocks
}

fn prediction_blocks(checked: &CheckedPrediction, length: ListLength) -> Vec<String> {
    let prediction = &checked.prediction;
    let mut blocks = vec![escape(&prediction.summary)];
    for cause in &prediction.causes {
        let heading = escape(&wording::describe_cause(cause));
        let instances = wording::describe_instances(prediction, cause);
        blocks.push(format!("**{heading}.** {}", escape(&cause.remedy)));
        blocks.push(bullet_list(&instances, length));
    }
    blocks.extend(change_blocks(&prediction.changes, &checked.rule, length));
    let outputs = wording::describe_outputs(prediction);
    if !outputs.is_empty() {
        blocks.push(bullet_list(&outputs, length));
    }
    blocks.extend(wording::other_notices(prediction).map(|notice| quote(notice)));
    if !prediction.warnings.is_empty() {
        let warnings: Vec<String> = prediction.warnings.iter().map(describe_warning).collect();
        blocks.push(collapsible("Warnings", &bullet_list(&warnings, length)));
    }
    let not_checked = bullet_list(&prediction.not_checked, length);
    blocks.push(collapsible("Not checked", &not_checked));
    blocks
}

/// Renders the table of changes, then the changes to access, and then the accounts in which the
/// risky ones happen.
fn change_blocks(changes: &Changes, rule: &CheckRule, length: ListLength) -> Vec<String> {
    if let Some(sentence) = wording::describe_absence_of_changes(changes) {
        return vec![sentence.to_owned()];
    }
    let (mut security, others): (Vec<_>, Vec<_>) =
        changes.changes.iter().partition(|change| change.security);
    let mut blocks = Vec::new();
    if !others.is_empty() {
        blocks.push(change_table(&others, rule, length));
    }
    if !security.is_empty() {
        blocks.push(format!("##### {}", wording::SECURITY_HEADING));
    }
    security.sort_by_key(|change| change.concerns.is_empty() && !change.destroys_data);
    blocks.extend(security.iter().map(|change| security_block(change, rule)));

    let account_lists = account_lists(changes, length);
    if !account_lists.is_empty() {
        blocks.push(collapsible("Accounts", &account_lists.join("\n\n")));
    }
    blocks
}

fn change_table(changes: &[&ChangeRow], rule: &CheckRule, length: ListLength) -> String {
    let mut table = "| Resource | Type | What happens | Edits |\n|---|---|---|---|".to_owned();
    for (index, change) in changes.iter().enumerate() {
        if table.len() > length.limit(MAX_TABLE_BYTES) {
            let hidden = count(changes.len() - index, "more change");
            table += &format!("\n\nAnd {hidden}; `--all` lists them.");
            break;
        }
        table += &format!("\n{}", change_row(change, rule, length));
    }
    table
}

fn change_row(change: &ChangeRow, rule: &CheckRule, length: ListLength) -> String {
    let resource = escape(&change.logical_id);
    let resource_type = escape(&change.resource_type);
    let summary = change_summary(change, rule);
    let edit_lines = wording::describe_edits(change);
    let shown_lines = edit_lines.iter().take(length.limit(EDITS_SHOWN));
    let mut edits = shown_lines.map(|line| escape(line)).join("<br>");
    if edit_lines.len() > length.limit(EDITS_SHOWN) {
        edits += "<br>and more";
    }
    format!("| {resource} | {resource_type} | {summary} | {edits} |")
}

fn change_summary(change: &ChangeRow, rule: &CheckRule) -> String {
    let summary = escape(&wording::describe_change(change, rule));
    if change.destroys_data {
        format!("**{summary}**")
    } else {
        summary
    }
}

fn security_block(change: &ChangeRow, rule: &CheckRule) -> String {
    let resource_type = escape(&change.resource_type);
    let mut block = format!("{} ({resource_type})", change_summary(change, rule));
    for concern in &change.concerns {
        block += &format!(" **{}.**", escape(concern));
    }
    let lines = wording::describe_security_edits(change);
    if !lines.is_empty() {
        // Each line begins with a sign and has no line break in it, so none can end the block.
        let diff = lines.iter().map(|line| sanitize(line)).join("\n");
        block += &format!("\n\n```diff\n{diff}\n```");
    }
    block
}

fn quote(note: &str) -> String {
    format!("> {}", escape(note))
}

/// Lists the accounts of each risky change. Changes that have the same accounts share one list.
fn account_lists(changes: &Changes, length: ListLength) -> Vec<String> {
    let risky_changes = changes
        .changes
        .iter()
        .filter(|change| wording::should_list_accounts(change, length));
    let mut summaries_by_accounts: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
    for change in risky_changes.take(length.limit(ITEMS_SHOWN)) {
        let accounts = wording::describe_accounts(changes, change);
        let summaries = summaries_by_accounts.entry(accounts).or_default();
        summaries.push(escape(&change.summary));
    }

    let mut lists = Vec::new();
    for (accounts, summaries) in summaries_by_accounts {
        let bullets = bullet_list(&accounts, length);
        lists.push(format!("{}\n\n{bullets}", summaries.join(" ")));
    }
    lists
}

fn describe_warning(warning: &Warning) -> String {
    format!(
        "Line {}: {} {}",
        warning.line, warning.message, warning.remedy
    )
}

/// Escapes each item and makes it a bullet. If the list is cut short, a last bullet says so.
fn bullet_list(items: &[String], length: ListLength) -> String {
    let limit = length.limit(ITEMS_SHOWN);
    let mut bullets = Vec::new();
    for item in items.iter().take(limit) {
        let shown = shorten(item, length.limit(ITEM_CHARS_SHOWN));
        bullets.push(format!("- {}", escape(&shown)));
    }
    if items.len() > limit {
        let hidden = number(items.len() - limit);
        bullets.push(format!("- and {hidden} more; `--all` lists them"));
    }
    bullets.join("\n")
}

/// Hides `body` until the reader clicks on `title`.
fn collapsible(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}\n\n</details>")
}

/// Escapes text so that it cannot become markup, leave its table cell, or mention anybody.
fn escape(text: &str) -> String {
    const MARKUP_CHARACTERS: &str = r"\`*_[]<>|&~#$";
    const ZERO_WIDTH_SPACE: char = '\u{200b}';

    let mut escaped = String::new();
    for character in sanitize(text).chars() {
        if MARKUP_CHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        // The invisible space parts the `@` from the name, so that nobody is notified.
        if character == '@' {
            escaped.push(ZERO_WIDTH_SPACE);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn text_from_a_template_cannot_leave_its_cell_or_mention_anybody() {
        assert_eq!(
            escape("a|b\n<img> [x](y) @all"),
            "a\\|b \\<img\\> \\[x\\](y) @\u{200b}all"
        );
    }
}
