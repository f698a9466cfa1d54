//! History: the events that Rollcall has noticed, and samples of each rollout's progress.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::subject::SubjectType;
use crate::model::{AccountId, FindingId, SetId, Time, digest, own_enum};

/// An event's id is hexadecimal: 12 digits of time, 2 of kind and 16 of digest.
const EVENT_ID_LENGTH: usize = 30;

/// One entry in the history.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Ids sort by time. A change that is noticed twice gets the same id both times.
    pub id: String,
    pub at: Time,
    pub kind: EventKind,
    pub summary: String,
    /// The set that the event is about, if it is about one.
    pub stackset: Option<SetId>,
    /// The accounts that the event concerns.
    pub accounts: Vec<AccountId>,
    /// The name of the person or token that caused the event, if one did.
    pub actor: Option<String>,
    /// The id of the finding that the event is about, if it is about one.
    pub finding: Option<FindingId>,
    pub audience: Audience,
    /// For the end of a deployment, the accounts where it did not succeed, if those are known.
    pub failures: Option<DeploymentFailures>,
}

impl Event {
    /// Creates an event that is not yet linked to any set, account or finding.
    ///
    /// `distinguishing_key` goes into the id. It must differ between events that have the same
    /// time and kind.
    pub fn new(at: Time, kind: EventKind, distinguishing_key: &str, summary: String) -> Self {
        let millis = at.millis();
        let kind_index = kind as u8;
        let key_digest = digest(&[distinguishing_key]);
        Self {
            id: format!("{millis:012x}{kind_index:02x}{key_digest}"),
            at,
            kind,
            summary,
            stackset: None,
            accounts: Vec::new(),
            actor: None,
            finding: None,
            audience: Audience::All,
            failures: None,
        }
    }

    /// Creates an event that is linked to `finding`, to its accounts, and to its set if it has one.
    pub fn about_finding(at: Time, kind: EventKind, finding: &Finding, summary: String) -> Self {
        let mut event = Self::new(at, kind, &finding.id, summary);
        event.finding = Some(finding.id.clone());
        event.accounts = finding.accounts.clone();
        if finding.subject.kind == SubjectType::Stackset {
            event.stackset = Some(SetId::from(finding.subject.id.as_str()));
        }
        event
    }

    /// Returns whether `text` has the form of an event's id.
    pub fn is_id(text: &str) -> bool {
        text.len() == EVENT_ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

// An event's id contains the index of its kind, so a new kind must be added at the end.
own_enum!(
    /// What happened. Events of the same moment are ordered as their kinds are here.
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
        FindingSpread,
        FindingWorsened,
        StacksetCreated,
        StacksetDeleted,
        AccountJoined,
        AccountMoved,
        AccountLeft,
        DefinitionChanged,
        CollectionResumed,
    }
);

own_enum!(
    /// Whose history shows an event. For example, when a finding reaches one more account, that
    /// account's history shows it opening, and the organization's history shows it spreading.
    Audience { All, Accounts, Organization }
);

/// The accounts in which a deployment did not succeed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeploymentFailures {
    /// The accounts in which the deployment failed.
    pub failed: Vec<AccountId>,
    /// The accounts that the deployment had not reached when it was cancelled.
    pub cancelled: Vec<AccountId>,
}

/// How far a set's rollout had come at one moment. A sample is valid until the set's next one.
#[derive(Clone, Debug, PartialEq)]
pub struct RolloutSample {
    pub stackset: SetId,
    pub at: Time,
    /// How many instances were current.
    pub current: usize,
    /// How many instances a rollout could reach.
    pub total: usize,
}
