//! Findings, with their mutes and the account-regions that they cover.

use rollcall_core::assess::organization::{Directory, PlaceFilter};
use rollcall_core::model::{AccountId, Region, Time};
use rollcall_core::records;
use rollcall_core::records::{AnnouncedFinding, FindingKind, OpenFinding, Severity, SubjectType};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fixes::Fix;
use super::list::Row;
use super::open_enum::OpenEnum;
use crate::fleet::Fleet;

/// A problem that Rollcall has found, as the API and webhooks show it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// The finding's id, which is stable and safe to put in a URL.
    pub id: String,
    /// The kind of problem.
    #[schema(value_type = FindingKind)]
    pub kind: OpenEnum<FindingKind>,
    /// How much the problem matters.
    #[schema(value_type = Severity)]
    pub severity: OpenEnum<Severity>,
    /// What the finding is about.
    pub subject: Subject,
    /// The problem, in one line.
    pub title: String,
    /// Up to five lines that show the problem.
    pub evidence: Vec<String>,
    /// What to do about the problem. Null if Rollcall has no advice.
    pub fix: Option<Fix>,
    /// When the finding was opened.
    pub first_seen_at: Time,
    /// The mute on the finding. Null unless it is muted.
    pub mute: Option<Mute>,
    /// The id of another open finding that already says all that this one does. It is absent if
    /// there is none, and in an alert.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<String>,
}

impl Finding {
    pub fn new(fleet: &Fleet, open: &OpenFinding) -> Self {
        let original = fleet.original_of(open);
        Self {
            repeats: original.map(|original| original.finding.id.to_string()),
            ..Self::with_mute(open, fleet.mute_of(open))
        }
    }

    /// Whether the finding only describes a set, and asks for nothing to be done.
    pub fn is_fact_about_set(&self) -> bool {
        matches!(self.kind, OpenEnum::Known(kind) if kind.is_fact_about_set())
    }

    /// Presents a finding with the given mute, which the published fleet may not have yet.
    pub fn with_mute(open: &OpenFinding, mute: Option<&records::Mute>) -> Self {
        let announced = AnnouncedFinding::new(open.finding.clone(), open.first_seen_at);
        Self {
            mute: mute.map(Mute::from),
            ..Self::from(announced)
        }
    }
}

impl From<AnnouncedFinding> for Finding {
    fn from(finding: AnnouncedFinding) -> Self {
        Self {
            id: finding.id.to_string(),
            kind: finding.kind.into(),
            severity: finding.severity.into(),
            subject: Subject::from(&finding.subject),
            title: finding.title,
            evidence: finding.evidence,
            fix: finding.fix.map(Fix::from),
            first_seen_at: finding.first_seen_at,
            mute: None,
            repeats: None,
        }
    }
}

impl Row for Finding {
    const NAME: &str = "findings";
    const COLUMNS: &[&str] = &[
        "id",
        "kind",
        "severity",
        "subject.type",
        "subject.id",
        "subject.name",
        "title",
        "fix.summary",
        "first_seen_at",
        "mute.reason",
        "mute.until",
        "mute.by",
    ];
}

/// The StackSet, stack, account or organization that a finding is about.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Subject {
    /// The kind of subject.
    #[serde(rename = "type")]
    #[schema(value_type = SubjectType)]
    pub kind: OpenEnum<SubjectType>,
    /// The subject's id.
    pub id: String,
    /// The subject's name.
    pub name: String,
    /// The account's id, if the subject is a stack or an account.
    pub account_id: Option<AccountId>,
    /// The region, if the subject is a stack.
    pub region: Option<Region>,
}

impl From<&records::Subject> for Subject {
    fn from(subject: &records::Subject) -> Self {
        Self {
            kind: subject.kind.into(),
            id: subject.id.clone(),
            name: subject.name.clone(),
            account_id: subject.account_id.clone(),
            region: subject.region.clone(),
        }
    }
}

/// An operator's decision to silence a finding for a while.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Mute {
    /// Why the finding is muted.
    pub reason: String,
    /// When the mute ends.
    pub until: Time,
    /// Who muted the finding.
    pub by: String,
    /// How many things the finding covered when it was muted. The mute lapses if the finding comes
    /// to cover any other thing, or gets worse.
    pub extent: usize,
}

impl From<&records::Mute> for Mute {
    fn from(mute: &records::Mute) -> Self {
        Self {
            reason: mute.reason.clone(),
            until: mute.until,
            by: mute.by.clone(),
            extent: mute.affected_count,
        }
    }
}

/// A request to mute a finding.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MuteRequest {
    /// Why the finding is to be muted.
    #[schema(min_length = 1, max_length = 500)]
    pub reason: String,
    /// When the mute is to end.
    pub until: Time,
}

/// An account-region that a finding covers.
#[derive(Clone, Serialize, ToSchema)]
#[schema(as = Covered)]
pub struct Affected {
    /// The account's twelve-digit id.
    pub account_id: AccountId,
    /// The account's name. Null if the account is not in the organization.
    pub account_name: Option<String>,
    /// The path of the account's OU, such as `/Workloads/Prod`.
    pub ou_path: Option<String>,
    /// The region. Null if the finding is about the account as a whole.
    pub region: Option<Region>,
}

impl Affected {
    /// Lists what `finding` covers within `filter`, in order of account and region.
    pub fn all(fleet: &Fleet, finding: &records::Finding, filter: &PlaceFilter) -> Vec<Self> {
        let directory = &fleet.snapshot.directory;
        let is_about_whole_accounts = finding.places.is_empty();
        if is_about_whole_accounts {
            let accounts = finding.accounts.iter();
            accounts
                .filter(|account| filter.matches_account(account, directory))
                .map(|account| Self::new(directory, account, None))
                .collect()
        } else {
            let places = finding.places.iter();
            places
                .filter(|place| filter.matches(place, directory))
                .map(|place| Self::new(directory, &place.account, Some(&place.region)))
                .collect()
        }
    }

    fn new(directory: &Directory, account: &AccountId, region: Option<&Region>) -> Self {
        Self {
            account_id: account.clone(),
            account_name: directory.account_name(account).map(str::to_owned),
            ou_path: directory.account_path(account).map(str::to_owned),
            region: region.cloned(),
        }
    }
}

impl Row for Affected {
    const NAME: &str = "affected";
    const COLUMNS: &[&str] = &["account_id", "account_name", "ou_path", "region"];
}
