//! The body of a webhook.

use serde::Serialize;
use url::Url;

use crate::model::words::{number, shorten};
use crate::model::{Alert, AlertEvent, PublishedFinding, Subject, Time};

const LINES_IN_A_SUMMARY: usize = 5;

#[derive(Serialize)]
pub struct Message<'a> {
    id: &'a str,
    event: AlertEvent,
    at: Time,
    /// What Slack shows.
    text: String,
    finding: &'a PublishedFinding,
    /// All that a summary stands for, `finding` included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Brief<'a>>,
    url: Option<Url>,
}

#[derive(Serialize)]
struct Brief<'a> {
    id: &'a str,
    subject: &'a Subject,
    title: &'a str,
}

impl<'a> Message<'a> {
    pub fn new(alert: &'a Alert, console: Option<&Url>) -> Self {
        let first = &alert.findings[0];
        let label = match alert.event {
            AlertEvent::FindingOpened => first.severity.to_string().to_uppercase(),
            AlertEvent::FindingResolved => "RESOLVED".to_owned(),
        };
        let is_summary = alert.findings.len() > 1;
        let (mut lines, path) = if is_summary {
            let titles = alert.findings.iter().take(LINES_IN_A_SUMMARY).map(|finding| format!("• {}", finding.title));
            let heading =
                format!("[{label}] {} findings of the kind {}, among them:", number(alert.findings.len()), first.kind);
            ([heading].into_iter().chain(titles).collect::<Vec<_>>(), format!("/findings?kind={}", first.kind))
        } else {
            let evidence = first.evidence.iter().take(if alert.event == AlertEvent::FindingOpened { 3 } else { 0 });
            (
                [format!("[{label}] {}", first.title)]
                    .into_iter()
                    .chain(evidence.map(|line| format!("• {line}")))
                    .collect(),
                first.subject.path(),
            )
        };
        lines.iter_mut().for_each(|line| *line = inert(&shorten(line, 400)));
        let url = console.and_then(|console| console.join(&path).ok());
        lines.extend(url.as_ref().map(Url::to_string));
        let briefs = alert.findings.iter().filter(|_| is_summary).map(|it| Brief {
            id: &it.id,
            subject: &it.subject,
            title: &it.title,
        });
        Self {
            id: &alert.id,
            event: alert.event,
            at: alert.at,
            text: lines.join("\n"),
            finding: first,
            findings: briefs.collect(),
            url,
        }
    }
}

/// Keeps text from AWS from becoming a link, a mention or a line of its own in chat.
fn inert(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('@', "@\u{200b}").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_from_aws_cannot_mention_or_link() {
        assert_eq!(super::inert("<!channel> @here\n<http://x|y>"), "&lt;!channel&gt; @\u{200b}here &lt;http://x|y&gt;");
    }
}
