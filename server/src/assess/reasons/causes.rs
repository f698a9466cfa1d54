//! Groups many failures into a few causes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::catalogue::{Entry, classify};

#[derive(Clone, Debug)]
pub struct Cause {
    pub entry: &'static Entry,
    /// The reason, unwrapped, with what differs between accounts blanked.
    pub message: String,
    /// Positions in the list that was grouped.
    pub members: Vec<usize>,
}

/// Largest first.
pub fn group<'a>(failures: impl Iterator<Item = (usize, Option<&'a str>)>) -> Vec<Cause> {
    let mut causes: HashMap<_, Cause> = HashMap::new();
    for (position, reason) in failures {
        let reason = reason.unwrap_or_default();
        if is_operation_cancellation(reason) {
            continue;
        }
        let (entry, message) = (classify(reason), message_of(reason));
        let cause = causes.entry((entry.category, message.clone()));
        cause.or_insert(Cause { entry, message, members: Vec::new() }).members.push(position);
    }
    let mut causes: Vec<Cause> = causes.into_values().collect();
    causes.sort_by_key(|cause| (Reverse(cause.members.len()), cause.members[0]));
    causes
}

fn is_operation_cancellation(reason: &str) -> bool {
    reason.starts_with("Cancelled since failure tolerance")
        || reason.starts_with("Attempt to stop stack instance operation")
}

/// A reason that reports no failure of its own. Only a whole match counts: a real failure may quote one of these.
pub fn is_noise(reason: &str) -> bool {
    const NOISE: [&str; 5] = [
        "Resource creation cancelled",
        "Resource update cancelled",
        "User Initiated",
        "User initiated operation",
        "No updates are to be performed",
    ];
    NOISE.iter().any(|noise| noise.eq_ignore_ascii_case(reason.trim().trim_end_matches('.')))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns in this file are constant, and a test compiles them")
}

/// The resource that a reason names, and the message inside AWS's wrappers.
pub fn unwrap_reason(reason: &str) -> (Option<&str>, &str) {
    static INSTANCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)^ResourceLogicalId:\s*([^,]*), ResourceType:[^,]*, ResourceStatusReason:\s*(.*?)\.?$")
    });
    static HANDLER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)^Resource handler returned message: "(.*)" \(RequestToken:"#));
    let (resource, text) = match INSTANCE.captures(reason).map(|found| found.extract()) {
        Some((_, [resource, text])) => (Some(resource), text),
        None => (None, reason),
    };
    (resource, HANDLER.captures(text).map_or(text, |found| found.extract::<1>().1[0]).trim())
}

fn message_of(reason: &str) -> String {
    static BLANKS: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
        [
            (r"\s*\((?:Service|RequestId|Request ID): [^)]*\)+(?: \(SDK Attempt Count: \d+\))?", ""),
            (r#"arn:aws[a-z-]*:[^\s"',\])]*[^\s"',\]).]"#, "<arn>"),
            (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>"),
            (r"(?i)(request ?(?:id|token)[:=]? ?)[A-Za-z0-9+/=-]{8,}", "$1<id>"),
            (r"\b([a-z]{1,10})-(?:[0-9a-f]{17}|[0-9a-f]{8})\b", "$1-<id>"),
            (r"[0-9]{12}", "<account>"),
            (r"(?:eusc-de|us-gov|[a-z]{2})-(?:north|south|east|west|central)[a-z]*-[0-9]+", "<region>"),
        ]
        .map(|(source, blank)| (pattern(source), blank))
    });
    let (resource, text) = unwrap_reason(reason);
    if text.is_empty() || is_noise(text) {
        return "AWS gave no reason of substance; the stack's events have the real failure".to_owned();
    }
    let blanked =
        BLANKS.iter().fold(text.to_owned(), |text, (varying, blank)| varying.replace_all(&text, *blank).into_owned());
    resource.map_or(blanked.clone(), |resource| format!("{resource}: {blanked}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouped(reasons: &[String]) -> Vec<(String, usize)> {
        let causes = group(reasons.iter().map(|reason| Some(reason.as_str())).enumerate());
        causes
            .into_iter()
            .map(|cause| (format!("{}: {}", cause.entry.category, cause.message), cause.members.len()))
            .collect()
    }

    #[test]
    fn reasons_that_differ_only_by_place_and_request_are_one_cause() {
        let reason = |account: &str, region: &str, token: &str| {
            format!(
                "ResourceLogicalId:Logs, ResourceType:AWS::S3::Bucket, ResourceStatusReason:Resource handler \
                 returned message: \"logs-{account}-{region} already exists in vpc-0{token} (Service: S3, Status \
                 Code: 409, Request ID: {token})\" (RequestToken: {token}, HandlerErrorCode: AlreadyExists)."
            )
        };
        let reasons = [
            "Rate exceeded".to_owned(),
            reason("000000001001", "us-gov-west-1", "123456789abcdef0"),
            reason("111122223333", "ap-southeast-2", "fedcba9876543210"),
            "Cancelled since failure tolerance has exceeded".to_owned(),
        ];
        let exists = "already_exists: Logs: logs-<account>-<region> already exists in vpc-<id>";
        assert_eq!(grouped(&reasons), [(exists.to_owned(), 2), ("transient: Rate exceeded".to_owned(), 1)]);
    }
}
