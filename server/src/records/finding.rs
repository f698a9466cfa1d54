//! Findings: the verdicts that are stored and announced.

use serde::{Deserialize, Serialize};

use super::fix::RenderedFix;
use super::subject::Subject;
use crate::model::{AccountId, Place, Time, digest, own_enum};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub kind: FindingKind,
    pub severity: Severity,
    pub subject: Subject,
    pub title: String,
    pub evidence: Vec<String>,
    pub fix: Option<RenderedFix>,
    /// How many instances, or other things, it covers. A mute lapses when this grows.
    pub extent: usize,
    /// The accounts that it touches, sorted.
    pub accounts: Vec<AccountId>,
    /// The account-regions that it covers, sorted. A finding from before these were stored has only `accounts`.
    #[serde(default)]
    pub places: Vec<Place>,
}

impl Finding {
    pub fn withhold_destructive_steps(&mut self) {
        self.fix.iter_mut().for_each(RenderedFix::withhold_destructive_steps);
    }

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
