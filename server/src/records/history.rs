//! What changed and when.

use super::Finding;
use super::subject::SubjectType;
use crate::model::{AccountId, SetId, Time, digest, own_enum};

own_enum!(
    /// In the order in which events of one moment are told.
    EventKind {
        RefreshRequested,
        DeploymentStarted,
        DeploymentEnded,
        RolloutChanged,
        ExportPinned,
        ExportUnpinned,
        FindingResolved,
        FindingOpened,
        FindingMuted,
        FindingUnmuted,
    }
);

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Sorts by time, and is the same if the same change is noticed twice.
    pub id: String,
    pub at: Time,
    pub kind: EventKind,
    pub summary: String,
    pub stackset: Option<SetId>,
    pub accounts: Vec<AccountId>,
    /// Who did it, if a person or a token did.
    pub actor: Option<String>,
}

impl Event {
    /// `about` tells it from other events of that kind and moment.
    pub fn new(at: Time, kind: EventKind, about: &str, summary: String) -> Self {
        let id = format!("{:012x}{:02x}{}", at.millis(), kind as u8, digest(&[about]));
        Self { id, at, kind, summary, stackset: None, accounts: Vec::new(), actor: None }
    }

    pub fn is_id(text: &str) -> bool {
        text.len() == 30 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    pub fn about_finding(at: Time, kind: EventKind, finding: &Finding, summary: String) -> Self {
        let stackset = (finding.subject.kind == SubjectType::Stackset).then(|| finding.subject.id.as_str().into());
        Self { stackset, accounts: finding.accounts.clone(), ..Self::new(at, kind, &finding.id, summary) }
    }
}

/// How many of a set's instances were current from this moment on.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub stackset: SetId,
    pub at: Time,
    pub current: usize,
    pub total: usize,
}
