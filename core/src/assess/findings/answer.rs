//! The answer that a rule gives about one kind of problem with one subject.

use super::draft::FindingDraft;

/// What a rule can say. Of these answers, only `Absent` ends an open finding.
#[must_use]
pub enum Answer {
    /// The problem is there, in the places that the finding names and in no other that the open
    /// finding covered.
    Present(FindingDraft),
    /// The problem is there, and may also still be in other places that the open finding covered.
    PresentAtLeast(FindingDraft),
    /// The rule has seen that the problem is not there.
    Absent,
    /// The rule cannot tell. An open finding stays open, and none is opened.
    CannotTell,
}

impl Answer {
    /// Weakens the answer because the rule could not see everything. What it did see still counts,
    /// but it no longer says that the problem is absent anywhere.
    pub fn in_doubt(self) -> Self {
        match self {
            Self::Present(finding) | Self::PresentAtLeast(finding) => Self::PresentAtLeast(finding),
            Self::Absent | Self::CannotTell => Self::CannotTell,
        }
    }

    /// Applies [`Self::in_doubt`] if the condition holds.
    pub fn in_doubt_if(self, is_in_doubt: bool) -> Self {
        if is_in_doubt { self.in_doubt() } else { self }
    }

    /// Returns the problem that the rule saw, if it saw one.
    pub fn into_seen(self) -> Option<FindingDraft> {
        match self {
            Self::Present(finding) | Self::PresentAtLeast(finding) => Some(finding),
            Self::Absent | Self::CannotTell => None,
        }
    }
}
