//! Handles the parameters whose value is not known until the deployment, such as one from SSM.
//!
//! The prediction shows what happens if each such value stays what it is today. Every instance is
//! also examined with those values left open, and is undecided if it could then fare differently.

use super::candidates::{Candidate, Step};
use super::examination::{Assumptions, Examination, InstanceOutlook};
use super::instance::Examiner;
use super::prediction::Obstacle;
use super::problems::Problem;
use super::proposal::{Omitted, ProposedUpdate, UnknownValues};
use crate::assess::changes::{HiddenRisk, Risks};
use crate::assess::template::TemplateError;
use crate::model::words::list;

/// Collects what the unknown values could change, over the instances of one prediction.
pub struct UnknownValueDoubts {
    /// The parameters in words. It is empty if there are none.
    names: String,
    assumption: UnknownValues,
    risks: Risks,
}

impl UnknownValueDoubts {
    pub fn new(update: ProposedUpdate) -> Self {
        Self {
            names: list(&update.proposal.unknown_parameters),
            assumption: update.proposal.unknown_values,
            risks: Risks::new(),
        }
    }

    /// Makes the `shown` examination undecided if other values could change its outcome.
    pub fn revise(
        &mut self,
        shown: &mut Examination,
        examiner: &mut Examiner,
        candidate: &Candidate,
        omitted: Omitted,
    ) -> Result<(), TemplateError> {
        let is_settled = self.names.is_empty() || self.assumption == UnknownValues::AreUnchanged;
        if is_settled || candidate.step.removes() {
            return Ok(());
        }
        let assumptions = Assumptions {
            unknown_values_differ: true,
            ..omitted.into()
        };
        let open = examiner.examine(candidate, assumptions)?;
        self.risks.extend(open.risks_beyond(shown));

        let names = &self.names;
        let may_not_happen = self.assumption == UnknownValues::DecideWhetherToUpdate
            && candidate.step == Step::Update;
        let is_blocked_anyway = open.outlook() == InstanceOutlook::Blocked && !may_not_happen;
        let harm = match &shown.problem {
            Some(problem) if problem.blocks && is_blocked_anyway => None,
            Some(problem) if problem.blocks => Some(problem.detail.clone()),
            Some(_) => None,
            None => open.describe_harm_beyond(shown),
        };
        if let Some(harm) = harm {
            shown.problem = Some(Problem {
                blocks: false,
                obstacle: Obstacle::ValueUnknown,
                detail: format!("Depending on the value of {names}: {harm}"),
            });
        }
        Ok(())
    }

    pub fn hidden_risk(&self) -> Option<HiddenRisk> {
        let explanation = format!(
            "The value of {} is not known until the deployment. The changes are those if it stays \
             as it is; another value could remove or replace more, or change access.",
            self.names
        );
        HiddenRisk::in_general(&self.risks, explanation)
    }

    /// Says what the prediction takes on trust, if it takes anything.
    pub fn describe_assumption(&self) -> Option<String> {
        if self.names.is_empty() || !self.risks.is_empty() {
            return None;
        }
        Some(format!(
            "The value of {} is not known until the deployment, and is assumed to stay as it is.",
            self.names
        ))
    }
}
