//! The flags that say which changes fail a check.
//!
//! The command line applies them itself, so that they also work with a server of an earlier release.

use serde_json::json;

use super::planned::value_for_set;
use super::report::{CheckedPrediction, Outcome};
use crate::cli::client::Answer;
use crate::service::CheckRule;
use crate::wire::{Check, FailOn, Prediction, Totals};

#[derive(clap::Args)]
pub struct CheckFlags {
    /// Also exit 1 for such a change, and 3 if one cannot be ruled out: destroy (data is lost),
    /// replace (that, or any replacement), remove (any resource) or security (access or auditing)
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_fail_on)]
    fail_on: Vec<FailOn>,
    /// A resource whose change is intended, and does not fail the check. Write SET:LOGICAL_ID for
    /// that of one set only
    #[arg(long, value_name = "LOGICAL_ID", value_delimiter = ',')]
    allow: Vec<String>,
}

fn parse_fail_on(text: &str) -> Result<FailOn, &'static str> {
    let kind = text.trim().parse();
    kind.map_err(|_| "use destroy, replace, remove or security")
}

impl CheckFlags {
    /// Applies the flags to the prediction for the set called `set_name`.
    pub fn check(&self, set_name: &str, answer: Answer<Prediction>) -> CheckedPrediction {
        let Answer {
            value: mut prediction,
            mut json,
        } = answer;
        let is_from_earlier_release = prediction.check.is_none();
        let rule = self.rule_for(set_name);
        let mut check = rule.apply(&mut prediction);

        let needs_new_fields =
            self.fail_on.contains(&FailOn::Security) || self.fail_on.contains(&FailOn::Remove);
        if is_from_earlier_release && needs_new_fields {
            check = check.min(Check::Undecided);
            let reason = "The server is too old for --fail-on security or remove; upgrade it.";
            prediction.check_reasons.push(reason.to_owned());
        }
        prediction.totals = Totals::of(&prediction.changes.changes);
        json["check"] = json!(check);
        json["check_reasons"] = json!(prediction.check_reasons);
        CheckedPrediction {
            prediction,
            json,
            rule,
            outcome: Outcome::from(check),
        }
    }

    fn rule_for(&self, set_name: &str) -> CheckRule {
        let approvals = self.allow.iter();
        let allowed_ids = approvals.filter_map(|approval| value_for_set(approval, set_name));
        CheckRule {
            fail_on: self.fail_on.clone(),
            allowed_ids: allowed_ids.map(str::to_owned).collect(),
        }
    }

    /// Says which of the approvals name no change of any of these sets.
    pub fn describe_unused_approvals(&self, sets: &[(&str, &Prediction)]) -> Vec<String> {
        let mut notes = Vec::new();
        for approval in &self.allow {
            let is_used = sets.iter().any(|(set_name, prediction)| {
                value_for_set(approval, set_name).is_some_and(|id| mentions(prediction, id))
            });
            if !is_used {
                notes.push(format!(
                    "`--allow {approval}` names no change. Remove it, so that it cannot approve a \
                     later one."
                ));
            }
        }
        notes
    }
}

fn mentions(prediction: &Prediction, logical_id: &str) -> bool {
    let mut rows = prediction.changes.changes.iter();
    let mut hidden_risks = prediction.changes.hidden_risks.iter();
    rows.any(|row| row.logical_id == logical_id)
        || hidden_risks.any(|hidden| hidden.logical_id.as_deref() == Some(logical_id))
}
