//! The body of a webhook.

use serde::Serialize;
use url::Url;

use crate::model::Time;
use crate::model::words::{number, shorten};
use crate::records::{Alert, AlertEvent};
use crate::wire;

const MAX_DETAILS: usize = 5;
/// Keeps the body small enough for receivers that limit it.
const MAX_LISTED: usize = 200;

#[derive(Serialize)]
pub struct Message<'a> {
    id: &'a str,
    event: AlertEvent,
    at: Time,
    /// What Slack shows.
    text: String,
    finding: wire::Finding,
    /// How many findings it stands for.
    count: usize,
    /// In a summary: the first of them, `finding` included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Brief<'a>>,
    url: Option<Url>,
}

#[derive(Serialize)]
struct Brief<'a> {
    id: &'a str,
    subject: wire::Subject,
    title: &'a str,
}

impl<'a> Message<'a> {
    pub fn new(alert: &'a Alert, console: Option<&Url>) -> Self {
        let first = &alert.findings[0];
        let summarized = if alert.findings.len() > 1 { &alert.findings[..] } else { &[] };
        let path = if summarized.is_empty() { first.subject.path() } else { format!("/findings?kind={}", first.kind) };
        let url = console.and_then(|console| console.join(&path).ok());
        let lines = lines(alert).into_iter().map(|line| inert(&shorten(&line, 400)));
        let text = itertools::join(lines.chain(url.as_ref().map(Url::to_string)), "\n");
        let findings =
            summarized.iter().map(|it| Brief { id: &it.id, subject: (&it.subject).into(), title: &it.title });
        Self {
            id: &alert.id,
            event: alert.event,
            at: alert.at,
            text,
            finding: first.clone().into(),
            count: alert.findings.len(),
            findings: findings.take(MAX_LISTED).collect(),
            url,
        }
    }
}

fn lines(alert: &Alert) -> Vec<String> {
    let first = &alert.findings[0];
    let label = match alert.event {
        AlertEvent::FindingOpened => first.severity.to_string().to_uppercase(),
        AlertEvent::FindingResolved if alert.still_open.is_empty() => "RESOLVED".to_owned(),
        AlertEvent::FindingResolved => "CLOSED".to_owned(),
    };
    let (heading, details) = match (&alert.findings[..], alert.event) {
        ([only], AlertEvent::FindingOpened) => (only.title.clone(), only.evidence.iter().collect()),
        ([only], AlertEvent::FindingResolved) => (only.title.clone(), Vec::new()),
        (all, _) => {
            let heading = format!("{} findings of the kind {}, among them:", number(all.len()), first.kind);
            (heading, all.iter().map(|finding| &finding.title).collect())
        }
    };
    let details = details.into_iter().take(MAX_DETAILS).map(|line| format!("• {line}"));
    let still_open = alert.still_open.iter().map(|title| format!("Still open: {title}"));
    [format!("[{label}] {heading}")].into_iter().chain(details).chain(still_open).collect()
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
