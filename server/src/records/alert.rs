//! Alerts, as they wait in the outbox.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, FindingKind, OpenFinding, Severity};
use super::fix::RenderedFix;
use super::mute::Mute;
use super::subject::Subject;
use crate::model::{Time, own_enum};

own_enum!(AlertEvent { FindingOpened, FindingResolved });

/// One message in the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub event: AlertEvent,
    pub at: Time,
    /// More than one in a summary; never empty.
    pub findings: Vec<AnnouncedFinding>,
    /// For a resolution: the titles of what is still wrong with the same subjects, so that it is not taken for an
    /// all-clear. A retry that fails outright, for one, ends `failures_masked` and mends nothing.
    #[serde(default)]
    pub still_open: Vec<String>,
}

impl Alert {
    pub fn new(event: AlertEvent, findings: Vec<AnnouncedFinding>, at: Time) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), event, at, findings, still_open: Vec::new() }
    }
}

/// What an alert keeps of a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnnouncedFinding {
    pub id: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub subject: Subject,
    pub title: String,
    pub evidence: Vec<String>,
    pub fix: Option<RenderedFix>,
    pub first_seen_at: Time,
    pub mute: Option<Mute>,
}

impl OpenFinding {
    pub fn announced(&self, mute: Option<&Mute>) -> AnnouncedFinding {
        let Finding { id, kind, severity, subject, title, evidence, fix, .. } = self.finding.clone();
        let first_seen_at = self.first_seen_at;
        AnnouncedFinding { id, kind, severity, subject, title, evidence, fix, first_seen_at, mute: mute.cloned() }
    }
}
