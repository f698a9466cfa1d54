//! The result of a check, of one set or of several, before it is printed.

use serde_json::{Value, json};

use crate::cli::exit::Exit;
use crate::service::CheckRule;
use crate::wire::{Check, Prediction, Totals};

/// How a check ended. The values are listed worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Fails,
    /// The server refused the request.
    Refused,
    Undecided,
    Passes,
}

impl From<Check> for Outcome {
    fn from(check: Check) -> Self {
        match check {
            Check::Fail => Self::Fails,
            Check::Undecided => Self::Undecided,
            Check::Pass => Self::Passes,
        }
    }
}

impl Outcome {
    pub fn exit(self) -> Exit {
        match self {
            Self::Fails => Exit::Failed,
            Self::Refused => Exit::Usage,
            Self::Undecided => Exit::NoVerdict,
            Self::Passes => Exit::Success,
        }
    }

    /// Returns the words that follow the subject in a heading.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Fails => "fails",
            Self::Refused => "is refused",
            Self::Undecided => "is undecided",
            Self::Passes => "passes",
        }
    }

    fn to_check(self) -> Check {
        match self {
            Self::Fails => Check::Fail,
            Self::Refused | Self::Undecided => Check::Undecided,
            Self::Passes => Check::Pass,
        }
    }
}

/// A prediction, to which `--fail-on` and `--allow` have been applied.
pub struct CheckedPrediction {
    pub prediction: Prediction,
    /// The same, with any fields that a later release has added.
    pub json: Value,
    pub rule: CheckRule,
    pub outcome: Outcome,
}

/// What is known of one set's part in a deployment.
pub struct SetReport {
    pub name: String,
    pub outcome: Outcome,
    /// It is `None` if nothing about the set could be predicted.
    pub checked: Option<CheckedPrediction>,
    /// What keeps the check from passing, besides what the prediction says.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
}

impl SetReport {
    pub fn prediction(&self) -> Option<&Prediction> {
        Some(&self.checked.as_ref()?.prediction)
    }

    /// Whether the deployment is known to leave the set alone.
    pub fn is_unchanged(&self) -> bool {
        self.outcome == Outcome::Passes
            && self
                .prediction()
                .is_none_or(|prediction| !prediction.changes_set && prediction.instances == 0)
    }

    /// Whether more may change than is listed.
    pub fn may_be_incomplete(&self) -> bool {
        !self.doubts.is_empty()
            || self
                .prediction()
                .is_some_and(|prediction| prediction.changes.may_be_incomplete())
    }
}

/// The report on a whole deployment.
pub struct Report {
    /// The sets that change or may change, worst first.
    pub sets: Vec<SetReport>,
    pub unchanged_names: Vec<String>,
    pub notes: Vec<String>,
    /// Whether the command named its one set, so that no summary of several is wanted.
    pub is_about_one_set: bool,
    /// The line that names the organization.
    pub organization: Option<String>,
}

impl Report {
    /// The worst result of any set is that of the whole.
    pub fn outcome(&self) -> Outcome {
        let outcomes = self.sets.iter().map(|set| set.outcome);
        outcomes.min().unwrap_or(Outcome::Passes)
    }

    pub fn to_json(&self, organization_id: Option<String>) -> Value {
        let mut sets = Vec::new();
        for set in &self.sets {
            sets.push(json!({
                "name": set.name,
                "check": set.outcome.to_check(),
                "doubts": set.doubts,
                "notes": set.notes,
                "prediction": set.checked.as_ref().map(|checked| &checked.json),
            }));
        }
        json!({
            "organization_id": organization_id,
            "check": self.outcome().to_check(),
            "totals": total_of(&self.sets),
            "sets": sets,
            "unchanged": self.unchanged_names,
            "notes": self.notes,
        })
    }
}

pub fn total_of(sets: &[SetReport]) -> Totals {
    let predictions = sets.iter().filter_map(SetReport::prediction);
    Totals::of(predictions.flat_map(|prediction| &prediction.changes.changes))
}
