//! Prints causes, findings and fixes, with their commands.

use std::collections::HashSet;

use console::Style;
use indexmap::IndexMap;
use rollcall_core::assess::findings::{describe_failures, is_description_of_failures};
use rollcall_core::assess::fixes::{WHERE_CAUSES_ARE_EXPLAINED, advise_on_several_causes};
use rollcall_core::model::words::number;
use rollcall_core::records::FindingKind;

use super::format::{colored_state, print_heading};
use super::output::{print_line, sanitize};
use crate::wire::{Finding, Fix, OpenEnum, Step};

const ONE_OPERATION_AT_A_TIME: &str =
    "Each command above starts an operation. Let one end before you start the next.";

/// Groups findings by their subject, and leaves out each that only repeats another of them. The
/// findings must be sorted worst first, and the groups are then in that order too.
pub fn group_by_subject(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let ids: HashSet<&String> = findings.iter().map(|finding| &finding.id).collect();
    let mut by_subject: IndexMap<&str, Vec<&Finding>> = IndexMap::new();
    for finding in findings {
        let is_repeat = finding.repeats.as_ref().is_some_and(|id| ids.contains(id));
        if !is_repeat {
            let group = by_subject.entry(&finding.subject.id).or_default();
            group.push(finding);
        }
    }
    by_subject.into_values().collect()
}

/// Prints the findings with their evidence and their fixes, one subject after another.
pub fn print_findings(findings: &[Finding]) {
    for group in group_by_subject(findings) {
        AdvicePrinter::default().print_group(&group);
    }
}

/// Prints what is wrong with one subject. Its causes and findings overlap, so the printer leaves
/// out each line of evidence, sentence of advice and command that it has already printed.
#[derive(Default)]
pub struct AdvicePrinter {
    printed: HashSet<String>,
}

impl AdvicePrinter {
    /// Introduces the causes of a set's failures, if there is more than one.
    pub fn introduce_causes(&mut self, cause_count: usize) {
        if cause_count > 1 {
            let sentence = advise_on_several_causes(cause_count);
            print_line(format!("\n{sentence}"));
            self.mark_printed(&sentence);
            self.mark_printed(WHERE_CAUSES_ARE_EXPLAINED);
        }
    }

    /// Prints the heading of a cause.
    pub fn print_cause(&mut self, instance_count: usize, message: &str) {
        let heading = format!("{} × {message}", number(instance_count));
        print_heading(&sanitize(&heading));
        // A finding has the same cause among its evidence, in this form.
        self.mark_printed(&describe_failures(instance_count, message));
    }

    /// Prints the advice for one cause in full, since a reader may look at that cause alone.
    pub fn print_remedy(&mut self, remedy: &str) {
        print_line(format!("  {}", sanitize(remedy)));
        for sentence in sentences_of(remedy) {
            self.mark_printed(sentence);
        }
    }

    /// Prints the findings about one subject, each with its evidence and its fix.
    pub fn print_group(&mut self, findings: &[&Finding]) {
        let has_fix_for_whole_rollout = findings.iter().any(|finding| is_about_rollout(finding));
        for finding in findings {
            self.print_title_and_evidence(finding);
            let Some(fix) = &finding.fix else {
                continue;
            };
            if !is_about_failures(finding) {
                // The advice on another problem is printed whole, so that it stands by itself.
                print_line(format!("  {}", sanitize(&fix.summary)));
                self.print_steps(fix);
            } else if is_about_rollout(finding) || !has_fix_for_whole_rollout {
                self.print_fix(fix);
            } else {
                // The commands for the whole rollout include those for its masked failures.
                let has_new_step = false;
                self.print_new_sentences(&fix.summary, has_new_step);
            }
        }
    }

    fn print_title_and_evidence(&mut self, finding: &Finding) {
        let severity = colored_state(&finding.severity);
        print_line(format!("\n{severity}: {}", describe_title(finding)));
        for line in &finding.evidence {
            // Only a cause is left out if it was printed before. Other evidence, such as an
            // account's name, is printed under every finding that has it.
            let is_new = self.mark_printed(line);
            if is_new || !is_description_of_failures(line) {
                print_line(format!("  - {}", sanitize(line)));
            }
        }
    }

    /// Prints the parts of a fix that have not been printed yet.
    pub fn print_fix(&mut self, fix: &Fix) {
        self.print_new_sentences(&fix.summary, self.has_new_step(fix));
        self.print_steps(fix);
    }

    /// Prints the sentences of a fix's summary that have not been printed yet.
    fn print_new_sentences(&mut self, summary: &str, has_new_step: bool) {
        let mut sentences = Vec::new();
        let mut has_skipped_a_sentence = false;
        for sentence in sentences_of(summary) {
            if self.mark_printed(sentence) {
                sentences.push(sentence);
            } else {
                has_skipped_a_sentence = true;
            }
        }
        // A skipped sentence may say what must be done before the new commands are run.
        if has_skipped_a_sentence && has_new_step {
            sentences.insert(0, "Follow the advice above first.");
        }
        if !sentences.is_empty() {
            print_line(format!("  {}", sanitize(&sentences.join(" "))));
        }
    }

    /// Prints the commands of a fix that have not been printed yet.
    pub fn print_steps(&mut self, fix: &Fix) {
        for step in &fix.steps {
            if self.mark_printed(&key_of(step)) {
                print_step(step);
            }
        }
        // A fix has a script only if its steps are several operations of one set.
        if fix.script.is_some() && self.mark_printed(ONE_OPERATION_AT_A_TIME) {
            print_line(format!("  {ONE_OPERATION_AT_A_TIME}"));
        }
    }

    /// Whether [`Self::print_fix`] would print anything.
    pub fn has_more_to_say(&self, fix: &Fix) -> bool {
        let mut sentences = sentences_of(&fix.summary);
        self.has_new_step(fix) || sentences.any(|sentence| !self.printed.contains(sentence))
    }

    fn has_new_step(&self, fix: &Fix) -> bool {
        let mut steps = fix.steps.iter();
        steps.any(|step| !self.printed.contains(&key_of(step)))
    }

    /// Records that `text` has been printed. Returns whether this is the first time.
    fn mark_printed(&mut self, text: &str) -> bool {
        self.printed.insert(text.to_owned())
    }
}

/// Whether the finding's fix retries failed instances.
pub fn is_about_failures(finding: &Finding) -> bool {
    is_about_rollout(finding) || finding.kind == FindingKind::FailuresMasked
}

fn is_about_rollout(finding: &Finding) -> bool {
    matches!(finding.kind, OpenEnum::Known(kind) if kind.covers_waiting_instances())
}

/// The same command is another step if it is for another account.
fn key_of(step: &Step) -> String {
    format!("{} {}", step.account_id, step.command)
}

fn sentences_of(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(". ").map(str::trim)
}

/// Formats a finding's title, with a remark if the finding is muted.
pub fn describe_title(finding: &Finding) -> String {
    let title = sanitize(&finding.title);
    if finding.mute.is_some() {
        format!("{title} (muted)")
    } else {
        title
    }
}

/// Prints a command below a shell comment that says what it does and where to run it.
fn print_step(step: &Step) {
    let warning = if step.destructive {
        format!("{} ", Style::new().red().bold().apply_to("DESTRUCTIVE."))
    } else {
        String::new()
    };
    let note = sanitize(&step.note);
    let account = &step.account_id;
    print_line(format!(
        "    # {warning}{note} Run it in account {account}."
    ));
    print_line(format!("    {}", sanitize(&step.command)));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fix_to_run_in(account: &str) -> Fix {
        let step = Step {
            command: "aws cloudformation list-stacks".to_owned(),
            account_id: account.into(),
            destructive: false,
            note: String::new(),
        };
        Fix {
            summary: "Look at what was left behind.".to_owned(),
            steps: vec![step],
            script: None,
        }
    }

    #[test]
    fn the_same_command_is_printed_again_for_another_account() {
        let mut advice = AdvicePrinter::default();
        advice.print_fix(&fix_to_run_in("111111111111"));

        assert!(!advice.has_more_to_say(&fix_to_run_in("111111111111")));
        assert!(advice.has_more_to_say(&fix_to_run_in("222222222222")));
    }
}
