//! Findings, their fixes and their mutes: the verdicts that are stored and announced.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AccountId, Place, Region, SetId, Stack, Time, digest, own_enum};

own_enum!(
    /// Worst first.
    Severity { Critical, Warning, Info }
);

impl Severity {
    pub fn is_at_least(self, floor: Self) -> bool {
        self <= floor
    }
}

own_enum!(FindingKind {
    CollectorFailing,
    FailuresMasked,
    RolloutFailed,
    InstanceStackMissing,
    StackStuck,
    ToleranceSpent,
    RolloutPartial,
    RolloutStalled,
    CoverageGap,
    InstanceInoperable,
    InstanceStackUnhealthy,
    InstancesRemoved,
    ExportBlocking,
    AccountUnreadable,
    StackDead,
    StackHanging,
    Drifted,
    DependsOnMissing,
    ToleranceUnlimited,
    StacksetPinned,
    ConcurrencyClamped,
    ClosedAccountInstances,
    OrphanedStack,
    ParameterOutlier,
    StackRolledBack,
    ResourcesLeftBehind,
});

own_enum!(SubjectType { Stackset, Stack, Account, Organization });

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Subject {
    #[serde(rename = "type")]
    pub kind: SubjectType,
    pub id: String,
    pub name: String,
    /// The account of a stack or of an account.
    pub account_id: Option<AccountId>,
    /// The region of a stack.
    pub region: Option<Region>,
}

impl Subject {
    pub fn stackset(id: &SetId) -> Self {
        Self::new(SubjectType::Stackset, id, id.name())
    }

    pub fn stack(place: &Place, stack: &Stack) -> Self {
        let (account_id, region) = (Some(place.account.clone()), Some(place.region.clone()));
        Self { account_id, region, ..Self::new(SubjectType::Stack, &stack.id, &stack.name) }
    }

    pub fn account(id: &AccountId, name: &str) -> Self {
        Self { account_id: Some(id.clone()), ..Self::new(SubjectType::Account, id, name) }
    }

    /// Its id is fixed, since the finding may open before the organization's own id is known.
    pub fn organization() -> Self {
        Self::new(SubjectType::Organization, "organization", "organization")
    }

    fn new(kind: SubjectType, id: &str, name: &str) -> Self {
        Self { kind, id: id.to_owned(), name: name.to_owned(), account_id: None, region: None }
    }

    pub fn place(&self) -> Option<Place> {
        Some(Place { account: self.account_id.clone()?, region: self.region.clone()? })
    }

    /// The console's page about it.
    pub fn path(&self) -> String {
        match (self.kind, self.place()) {
            (SubjectType::Stackset, _) => format!("/stacksets/{}", self.id),
            (SubjectType::Stack, Some(place)) => format!("/stacks/{}/{}/{}", place.account, place.region, self.name),
            (SubjectType::Account, _) => format!("/accounts/{}", self.id),
            _ => "/reads".to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub subject: Subject,
    pub title: String,
    pub evidence: Vec<String>,
    pub fix: Option<Fix>,
    /// How many instances, or other things, it covers. A mute lapses when this grows.
    pub extent: usize,
    /// The accounts that it touches, sorted.
    pub accounts: Vec<AccountId>,
}

impl Finding {
    pub fn id_of(kind: FindingKind, subject: &Subject) -> String {
        format!("{kind}-{}", digest(&[&subject.id]))
    }
}

/// A finding that has been opened and not yet resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenFinding {
    pub finding: Finding,
    pub first_seen_at: Time,
    /// The receiver of alerts was told of it, or it predates alerting, so its end is news.
    pub is_known: bool,
}

/// What to do about something, gentlest step first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fix {
    pub summary: String,
    pub steps: Vec<Step>,
}

impl Fix {
    pub fn advice(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), steps: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    /// One AWS CLI line, quoted for a POSIX shell.
    pub command: String,
    /// The account to run it in.
    pub account_id: AccountId,
    pub destructive: bool,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Mute {
    pub reason: String,
    pub until: Time,
    pub by: String,
    /// The finding's extent when it was muted. The mute lapses if that grows.
    pub extent: usize,
}

impl Mute {
    pub fn covers(&self, finding: &Finding, now: Time) -> bool {
        now < self.until && finding.extent <= self.extent
    }
}

/// By finding id.
pub type Mutes = std::collections::BTreeMap<String, Mute>;

/// A finding as the API and webhooks show it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Finding)]
pub struct PublishedFinding {
    /// Stable and URL-safe.
    pub id: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub subject: Subject,
    pub title: String,
    pub evidence: Vec<String>,
    pub fix: Option<Fix>,
    pub first_seen_at: Time,
    pub mute: Option<Mute>,
}

impl OpenFinding {
    pub fn mute<'a>(&self, mutes: &'a Mutes, now: Time) -> Option<&'a Mute> {
        mutes.get(&self.finding.id).filter(|mute| mute.covers(&self.finding, now))
    }

    pub fn published(&self, mute: Option<&Mute>) -> PublishedFinding {
        let Finding { id, kind, severity, subject, title, evidence, fix, .. } = self.finding.clone();
        let first_seen_at = self.first_seen_at;
        PublishedFinding { id, kind, severity, subject, title, evidence, fix, first_seen_at, mute: mute.cloned() }
    }
}

own_enum!(AlertEvent { FindingOpened, FindingResolved });

/// One message in the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub event: AlertEvent,
    pub at: Time,
    /// More than one in a summary; never empty.
    pub findings: Vec<PublishedFinding>,
    /// For a resolution: the titles of what is still wrong with the same subjects, so that it is not taken for an
    /// all-clear. A retry that fails outright, for one, ends `failures_masked` and mends nothing.
    #[serde(default)]
    pub still_open: Vec<String>,
}

impl Alert {
    pub fn new(event: AlertEvent, findings: Vec<PublishedFinding>, at: Time) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), event, at, findings, still_open: Vec::new() }
    }
}
