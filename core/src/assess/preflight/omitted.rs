//! Handles the parameters that a request leaves out.
//!
//! AWS's API resets such a parameter to its default, but some deploy tools keep its value. If the
//! request does not say which will happen, each instance is examined both ways. The prediction
//! shows the case in which the values are kept, and reports where resetting them would differ.

use super::candidates::Candidate;
use super::examination::{Examination, InstanceOutlook};
use super::instance::Examiner;
use super::overrides::UnreadOverrides;
use super::prediction::Obstacle;
use super::problems::Problem;
use super::proposal::{Omitted, ProposedUpdate};
use crate::assess::changes::{HiddenRisk, Risks};
use crate::assess::template::TemplateError;
use crate::model::words::list;

/// Examines instances under each treatment of the omitted parameters that is possible.
pub struct OmittedParameters<'a> {
    /// The treatment whose changes the prediction shows.
    pub shown_treatment: Omitted,
    /// The parameters that may or may not be reset to another value. It is empty if the request
    /// says how omitted parameters are treated.
    ambiguous_names: Vec<&'a str>,
    /// The parameters without a default that a call which resets the others leaves out.
    required_names: Vec<&'a str>,
    /// The risks so far that only resetting those parameters would bring.
    risks_if_reset: Risks,
}

impl<'a> OmittedParameters<'a> {
    pub fn new(update: ProposedUpdate<'a>) -> Self {
        let ambiguous_names = match update.proposal.omitted {
            Some(_) => Vec::new(),
            None => update.resettable_parameters().collect(),
        };
        let required_names = match update.proposal.omitted {
            Some(Omitted::Default) => update.omitted_required_parameters().collect(),
            Some(Omitted::Keep) | None => Vec::new(),
        };
        Self {
            required_names,
            shown_treatment: update.proposal.omitted.unwrap_or(Omitted::Keep),
            ambiguous_names,
            risks_if_reset: Risks::new(),
        }
    }

    /// Examines one instance. It is undecided if it fares differently with the ambiguous parameters
    /// kept and with them reset.
    pub fn examine(
        &mut self,
        examiner: &mut Examiner,
        overrides: &mut UnreadOverrides,
        candidate: &Candidate,
    ) -> Result<Examination, TemplateError> {
        if candidate.step.removes() {
            return examiner.examine(candidate, self.shown_treatment.into());
        }
        if self.ambiguous_names.is_empty() {
            let mut examination = overrides.examine(examiner, candidate, self.shown_treatment)?;
            examination.problem = examination.problem.or_else(|| self.doubt_about_the_call());
            return Ok(examination);
        }
        let mut kept = overrides.examine(examiner, candidate, Omitted::Keep)?;
        let reset = overrides.examine(examiner, candidate, Omitted::Default)?;
        if let Some(detail) = self.describe_difference(&kept, &reset) {
            kept.problem = Some(Problem {
                blocks: false,
                obstacle: Obstacle::ParameterOmitted,
                detail,
            });
        }
        self.risks_if_reset.extend(reset.risks_beyond(&kept));
        Ok(kept)
    }

    /// Returns a risk if resetting would change more in any instance examined so far.
    pub fn hidden_risk(&self) -> Option<HiddenRisk> {
        let explanation = format!(
            "The changes are those if {} keeps its value. Being reset would remove or replace \
             more, or change access; `--omitted-parameters default` shows what.",
            list(&self.ambiguous_names)
        );
        HiddenRisk::in_general(&self.risks_if_reset, explanation)
    }

    /// AWS refuses such a call for a stack. It does not document what it does for a set.
    fn doubt_about_the_call(&self) -> Option<Problem> {
        if self.required_names.is_empty() {
            return None;
        }
        Some(Problem {
            blocks: false,
            obstacle: Obstacle::ParameterOmitted,
            detail: format!(
                "The call leaves out {}, which has no default, so AWS will probably refuse it. \
                 Pass a value, or UsePreviousValue",
                list(&self.required_names)
            ),
        })
    }

    /// Explains how one treatment is worse than the other, or returns `None` if neither is.
    fn describe_difference(&self, kept: &Examination, reset: &Examination) -> Option<String> {
        // An instance that is blocked either way is simply blocked.
        if kept.outlook() == InstanceOutlook::Blocked && reset.outlook() == InstanceOutlook::Blocked
        {
            return None;
        }
        let names = list(&self.ambiguous_names);
        if let Some(harm) = reset.describe_harm_beyond(kept) {
            return Some(format!(
                "If leaving out {names} resets it to its default: {harm}"
            ));
        }
        let harm = kept.describe_harm_beyond(reset)?;
        Some(format!("If leaving out {names} keeps its value: {harm}"))
    }
}
