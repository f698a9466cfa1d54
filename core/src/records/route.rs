//! The rule that selects the findings for an alert route.
//!
//! A route's address and keys are secrets, so they are not part of this stored type.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::finding::{Finding, FindingKind};
use super::severity::Severity;
use super::subject::{Subject, SubjectType};
use crate::model::own_enum;

/// The name of the route that `--webhook-url` creates.
pub const DEFAULT_ROUTE: &str = "webhook";

/// Selects the findings that one route is notified of.
///
/// A finding must match each of the lists. An empty list matches every finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RouteRule {
    pub name: String,
    pub format: RouteFormat,
    pub min_severity: Severity,
    /// The names of teams.
    pub teams: Vec<String>,
    /// OUs, each given by its id or its path.
    pub ous: Vec<String>,
    /// Wildcard patterns for the names of sets.
    pub stacksets: Vec<String>,
    pub kinds: Vec<FindingKind>,
    /// What the findings must be about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<SubjectType>,
}

own_enum!(
    /// The format in which a route's alerts are sent.
    RouteFormat { Webhook, Slack, Pagerduty }
);

impl RouteRule {
    /// Creates a rule that selects every finding of at least `min_severity`.
    pub fn for_everything(name: &str, format: RouteFormat, min_severity: Severity) -> Self {
        Self {
            name: name.to_owned(),
            format,
            min_severity,
            teams: Vec::new(),
            ous: Vec::new(),
            stacksets: Vec::new(),
            kinds: Vec::new(),
            subjects: Vec::new(),
        }
    }

    /// Returns whether the route is limited to the accounts of some teams or OUs.
    pub fn is_for_some_accounts(&self) -> bool {
        !self.teams.is_empty() || !self.ous.is_empty()
    }

    /// Returns whether `severity` is high enough for this route.
    pub fn accepts_severity(&self, severity: Severity) -> bool {
        severity.is_at_least(self.min_severity)
    }

    /// Returns whether the finding matches `kinds`, `subjects` and `stacksets`. Its severity and
    /// its accounts are not considered.
    pub fn matches_kind_and_subject(&self, finding: &Finding) -> bool {
        let subject = &finding.subject;
        let matches_kind = self.kinds.is_empty() || self.kinds.contains(&finding.kind);
        let matches_type = self.subjects.is_empty() || self.subjects.contains(&subject.kind);
        matches_kind && matches_type && self.matches_set(subject)
    }

    fn matches_set(&self, subject: &Subject) -> bool {
        if self.stacksets.is_empty() {
            return true;
        }
        subject.kind == SubjectType::Stackset
            && self
                .stacksets
                .iter()
                .any(|pattern| WildMatch::new(pattern).matches(&subject.name))
    }
}
