//! Decides whether a prediction passes a required check.
//!
//! The rule works on the API's types, so that the command line can apply it to the answer of a
//! server of any release. Whatever this build does not understand never passes.

use rollcall_core::assess::changes::{ChangeAction, Risk};
use rollcall_core::assess::preflight::PreflightVerdict;

use crate::wire::{ChangeRow, Changes, Check, FailOn, OpenEnum, Prediction};

/// Says which changes fail a check.
#[derive(Clone, Default)]
pub struct CheckRule {
    pub fail_on: Vec<FailOn>,
    /// The logical ids of the resources whose changes are approved.
    pub allowed_ids: Vec<String>,
}

impl CheckRule {
    /// Fills in the prediction's `check` and its reasons, and returns the result.
    ///
    /// Known bad news comes first: an instance that is blocked, or a change that is refused, fails
    /// the check even if other instances are undecided.
    pub fn apply(&self, prediction: &mut Prediction) -> Check {
        let verdict = &prediction.verdict;
        let refusals = self.describe_refused_changes(&prediction.changes);
        let doubts = self.describe_doubts(&prediction.changes);
        let is_blocked =
            *verdict == PreflightVerdict::Partial || *verdict == PreflightVerdict::Halts;

        let check = if is_blocked || !refusals.is_empty() {
            Check::Fail
        } else if *verdict != PreflightVerdict::NoBlockers || !doubts.is_empty() {
            Check::Undecided
        } else {
            Check::Pass
        };
        prediction.check = Some(check.into());
        prediction.check_reasons = [refusals, doubts].concat();
        check
    }

    /// Whether a change would fail the check, if its resource were not allowed.
    pub fn is_waived(&self, change: &ChangeRow) -> bool {
        self.allows(&change.logical_id) && self.kind_refusing(change).is_some()
    }

    fn allows(&self, logical_id: &str) -> bool {
        self.allowed_ids.iter().any(|id| id == logical_id)
    }

    fn kind_refusing(&self, change: &ChangeRow) -> Option<FailOn> {
        let mut kinds = self.fail_on.iter().copied();
        kinds.find(|&kind| is_of_kind(change, kind))
    }

    fn describe_refused_changes(&self, changes: &Changes) -> Vec<String> {
        let mut reasons = Vec::new();
        for change in &changes.changes {
            if let Some(kind) = self.kind_refusing(change)
                && !self.allows(&change.logical_id)
            {
                reasons.push(format!("Fails on {kind}: {}", change.summary));
            }
        }
        reasons.dedup();
        reasons
    }

    /// Says why a change that the prediction does not list might be one that is refused.
    fn describe_doubts(&self, changes: &Changes) -> Vec<String> {
        if self.fail_on.is_empty() {
            return Vec::new();
        }
        let mut reasons = Vec::new();
        if !changes.is_fully_compared() {
            reasons.push("Not ruled out: more may change than could be compared.".to_owned());
        }
        for hidden in &changes.hidden_risks {
            let logical_id = hidden.logical_id.as_deref();
            if !logical_id.is_some_and(|id| self.allows(id))
                && hidden.risks.iter().any(|risk| self.may_refuse(risk))
            {
                reasons.push(format!("Not ruled out: {}", hidden.explanation));
            }
        }
        // A server of an earlier release gives only the worst risk.
        if changes.hidden_risks.is_empty()
            && let Some(risk) = &changes.hidden_risk
            && self.may_refuse(risk)
        {
            reasons.push("Not ruled out: more may change than is listed.".to_owned());
        }
        reasons
    }

    fn may_refuse(&self, risk: &OpenEnum<Risk>) -> bool {
        self.fail_on.iter().any(|&kind| match risk {
            OpenEnum::Known(Risk::Destroy) => kind != FailOn::Security,
            OpenEnum::Known(Risk::Replace) => matches!(kind, FailOn::Replace | FailOn::Remove),
            OpenEnum::Known(Risk::Security) => kind == FailOn::Security,
            OpenEnum::Other(_) => true,
        })
    }
}

fn is_of_kind(change: &ChangeRow, kind: FailOn) -> bool {
    match kind {
        FailOn::Destroy => change.destroys_data,
        FailOn::Replace => change.destroys_data || change.may_replace(),
        FailOn::Remove => change.action == ChangeAction::Remove || change.weakens_retention,
        FailOn::Security => change.security,
    }
}
