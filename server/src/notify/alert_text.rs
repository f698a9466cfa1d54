//! Puts an alert into words. The webhook, Slack and PagerDuty formats all carry this same text.

use itertools::Itertools;
use url::Url;

use rollcall_core::model::AccountId;
use rollcall_core::model::words::{number, shorten, singular_or_plural};
use rollcall_core::records::{
    Alert, AlertChange, AlertEvent, AnnouncedFinding, RenderedFix, SubjectType,
};

const MAX_TITLES_LISTED: usize = 5;
const MAX_ACCOUNTS_NAMED: usize = 5;
const MAX_ACCOUNTS_IN_HEADING: usize = 2;
const MAX_LINE_LENGTH: usize = 400;
const MAX_ADVICE_LENGTH: usize = 800;
/// A shortened command could do harm, so a longer one is left out. The console still shows it.
const MAX_COMMAND_LENGTH: usize = 2000;

/// The words of one alert. Each piece is one line of plain text.
pub struct AlertText {
    /// A word such as `CRITICAL` or `RESOLVED`.
    pub label: String,
    pub heading: String,
    /// Why the alert is sent now, and the organization and accounts that it is about.
    pub context: Vec<String>,
    /// The evidence, with the main cause first, and the subject's other findings.
    pub details: Vec<String>,
    /// The summary of the fix.
    pub advice: Option<String>,
    pub command: Option<FirstCommand>,
    /// The console's page for the alert, if the console's address is known.
    pub url: Option<Url>,
}

/// The first step of the fix.
pub struct FirstCommand {
    /// What the command does, whether it is destructive, and which account to run it in.
    pub introduction: String,
    pub command: String,
}

impl AlertText {
    pub fn new(alert: &Alert, console: Option<&Url>) -> Self {
        let fix = fix_to_offer(alert);
        Self {
            label: label(alert),
            heading: one_line(&heading(alert), MAX_LINE_LENGTH),
            context: one_line_each(&context(alert)),
            details: one_line_each(&details(alert)),
            advice: fix.map(|fix| one_line(&fix.summary, MAX_ADVICE_LENGTH)),
            command: fix.and_then(first_command),
            url: console.and_then(|console| console.join(&console_path(alert)).ok()),
        }
    }

    /// Returns the label and the heading together, as a chat message begins.
    pub fn labelled_heading(&self) -> String {
        format!("[{}] {}", self.label, self.heading)
    }

    pub fn details_with_bullets(&self) -> Vec<String> {
        self.details
            .iter()
            .map(|line| format!("• {line}"))
            .collect()
    }
}

/// Keeps text from AWS from becoming a link or a mention in chat.
pub fn escape_for_chat(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        // A zero-width space after the sign keeps `@here` from notifying anybody.
        .replace('@', "@\u{200b}")
}

fn label(alert: &Alert) -> String {
    if alert.event == AlertEvent::FindingOpened {
        return alert.findings[0].severity.to_string().to_uppercase();
    }
    // "RESOLVED" reads as an all-clear, so it is used only when the subject is really well again.
    let closed_without_a_fix = alert
        .findings
        .iter()
        .any(|finding| finding.closed_because.is_some());
    if closed_without_a_fix || !alert.still_open.is_empty() {
        "CLOSED".to_owned()
    } else {
        "RESOLVED".to_owned()
    }
}

/// Says what happened, and where.
fn heading(alert: &Alert) -> String {
    let first = &alert.findings[0];
    if alert.is_summary() {
        let count = number(alert.findings.len());
        return format!("{count} findings are like this one: {}", first.title);
    }
    if !needs_accounts_in_heading(first) {
        return first.title.clone();
    }
    let accounts = name_accounts(first, MAX_ACCOUNTS_IN_HEADING);
    format!("{}. Where: {accounts}", first.title)
}

/// The title of a finding about a stack or an account already says where it is.
fn needs_accounts_in_heading(finding: &AnnouncedFinding) -> bool {
    finding.subject.kind == SubjectType::Stackset && finding.account_count > 0
}

/// Returns the worst finding's fix. A resolution needs none, and no one fix suits a whole summary.
fn fix_to_offer(alert: &Alert) -> Option<&RenderedFix> {
    if alert.event == AlertEvent::FindingResolved || alert.is_summary() {
        return None;
    }
    alert.findings[0].fix.as_ref()
}

fn console_path(alert: &Alert) -> String {
    let first = &alert.findings[0];
    match alert.event {
        AlertEvent::FindingOpened if alert.is_summary() => format!("/findings?kind={}", first.kind),
        AlertEvent::FindingOpened => first.subject.path(),
        AlertEvent::FindingResolved if alert.is_summary() => {
            "/history?kind=finding_resolved".to_owned()
        }
        AlertEvent::FindingResolved => format!("/history?finding={}", first.id),
    }
}

fn context(alert: &Alert) -> Vec<String> {
    let first = &alert.findings[0];
    let mut lines = Vec::new();
    if let Some(reason) = reason_for_alert(first) {
        lines.push(reason);
    }
    if !alert.organization.is_empty() {
        lines.push(format!("Organization: {}", alert.organization));
    }
    let has_heading_named_all =
        needs_accounts_in_heading(first) && first.account_count <= MAX_ACCOUNTS_IN_HEADING;
    if !alert.is_summary() && first.account_count > 0 && !has_heading_named_all {
        let label = singular_or_plural(first.account_count, "Account", "Accounts");
        let accounts = name_accounts(first, MAX_ACCOUNTS_NAMED);
        lines.push(format!("{label}: {accounts}"));
    }
    lines
}

/// Explains why a finding that is not new is announced again, or why it ended without a fix.
fn reason_for_alert(finding: &AnnouncedFinding) -> Option<String> {
    match finding.change {
        Some(AlertChange::Worse) => Some("It has got worse.".to_owned()),
        Some(AlertChange::Spread) => Some("It has spread.".to_owned()),
        Some(AlertChange::Unmuted) => Some("Its mute has ended.".to_owned()),
        Some(AlertChange::New) => None,
        None => {
            let reason = finding.closed_because.as_ref()?;
            Some(format!("It is closed because {reason}."))
        }
    }
}

/// Names the first `limit` accounts of the finding, and counts the others.
fn name_accounts(finding: &AnnouncedFinding, limit: usize) -> String {
    let named = finding
        .accounts
        .iter()
        .take(limit)
        .map(|(id, name)| account_label(id, name.as_deref()))
        .join(", ");
    if finding.account_count <= limit {
        named
    } else {
        format!("{named} and {} more", number(finding.account_count - limit))
    }
}

fn account_label(id: &AccountId, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{name} ({id})"),
        None => id.to_string(),
    }
}

fn details(alert: &Alert) -> Vec<String> {
    let mut lines = Vec::new();
    // The first finding's title is in the heading.
    let other_findings = &alert.findings[1..];
    if alert.is_summary() {
        for finding in other_findings.iter().take(MAX_TITLES_LISTED) {
            lines.push(finding.title.clone());
        }
    } else if alert.event == AlertEvent::FindingOpened {
        lines.extend_from_slice(&alert.findings[0].evidence);
        for finding in other_findings {
            lines.push(format!("Also: {}", finding.title));
        }
    } else {
        for finding in other_findings {
            lines.push(format!("Also ended: {}", finding.title));
        }
    }
    for title in alert.ended.iter().take(MAX_TITLES_LISTED) {
        lines.push(format!("No longer so: {title}"));
    }
    for title in &alert.still_open {
        lines.push(format!("Still open: {title}"));
    }
    lines
}

fn first_command(fix: &RenderedFix) -> Option<FirstCommand> {
    let step = fix.steps.first()?;
    if step.command.len() > MAX_COMMAND_LENGTH {
        return None;
    }
    let which = if fix.steps.len() > 1 {
        format!("The first of {} commands", fix.steps.len())
    } else {
        "The command".to_owned()
    };
    let warning = if step.destructive {
        ", which is DESTRUCTIVE"
    } else {
        ""
    };
    let introduction = format!(
        "{which}{warning}. {} Run it in {}:",
        step.note, step.account_id
    );
    Some(FirstCommand {
        introduction: one_line(&introduction, MAX_LINE_LENGTH),
        command: step.command.clone(),
    })
}

/// Shortens `text` and replaces its line breaks, so that text from AWS cannot pose as a line of
/// Rollcall's own.
fn one_line(text: &str, max_length: usize) -> String {
    shorten(text, max_length).replace(char::is_control, " ")
}

fn one_line_each(texts: &[String]) -> Vec<String> {
    texts
        .iter()
        .map(|text| one_line(text, MAX_LINE_LENGTH))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_aws_cannot_mention_link_or_begin_a_line() {
        let line = one_line("<!channel> @here\n<http://x|y>", MAX_LINE_LENGTH);
        assert_eq!(
            escape_for_chat(&line),
            "&lt;!channel&gt; @\u{200b}here &lt;http://x|y&gt;"
        );
    }
}
