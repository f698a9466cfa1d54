//! Handles the instances whose parameter overrides have not been read.
//!
//! Reading them takes a call for each instance, so most are inferred from the stack. That inference
//! can be wrong: an override that equals the set's present value looks like no override. So each
//! such instance is also examined as if it were wrong. Where that would be worse, the instance is
//! one that AWS has to be asked about, and the prediction gives no all-clear until it has been.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::candidates::Candidate;
use super::examination::{Assumptions, Examination, InstanceOutlook};
use super::instance::Examiner;
use super::prediction::Obstacle;
use super::problems::Problem;
use super::proposal::Omitted;
use crate::assess::changes::{HiddenRisk, Risks};
use crate::assess::template::TemplateError;
use crate::model::words::{count, list};
use crate::model::{Place, Text};

/// Up to this many inferred parameters are tried in every combination.
pub const MAX_PARAMETERS_COMBINED: usize = 4;
/// Of more than that, this many are each tried alone. All of them are also tried together.
const MAX_PARAMETERS_TRIED_ALONE: usize = 8;

/// Collects what unread overrides could make worse, over the instances of one prediction.
#[derive(Default)]
pub struct UnreadOverrides {
    /// The places where the update is worse if an inference is wrong.
    doubtful_places: BTreeSet<Place>,
    /// The parameters whose inference those doubts are about.
    doubtful_names: BTreeSet<Text>,
    /// The risks so far that only a wrong inference would bring.
    risks: Risks,
}

impl UnreadOverrides {
    /// Examines one instance. It is undecided if a wrong inference would block it or lose data.
    pub fn examine(
        &mut self,
        examiner: &mut Examiner,
        candidate: &Candidate,
        omitted: Omitted,
    ) -> Result<Examination, TemplateError> {
        let mut inferred = examiner.examine(candidate, omitted.into())?;
        let mut first_harm = None;
        for names in &choices_of(&inferred.inferred_parameters) {
            let assumptions = Assumptions {
                misjudged_parameters: names,
                ..omitted.into()
            };
            let other = examiner.examine(candidate, assumptions)?;
            let harm = other.describe_harm_beyond(&inferred);
            let risks = other.risks_beyond(&inferred);
            if harm.is_none() && risks.is_empty() {
                continue;
            }
            self.record_doubt(&candidate.place, names, risks);
            if let Some(harm) = harm {
                let names = list(names);
                first_harm.get_or_insert(format!("Depending on its override of {names}: {harm}"));
            }
        }

        if let Some(detail) = first_harm
            && inferred.outlook() == InstanceOutlook::Clear
        {
            inferred.problem = Some(Problem {
                blocks: false,
                obstacle: Obstacle::OverridesUnknown,
                detail,
            });
        }
        Ok(inferred)
    }

    fn record_doubt(&mut self, place: &Place, names: &[Text], risks: Risks) {
        self.doubtful_places.insert(place.clone());
        self.doubtful_names.extend(names.iter().cloned());
        self.risks.extend(risks);
    }

    /// Returns a risk if an unread override could remove or replace more than is listed.
    pub fn hidden_risk(&self) -> Option<HiddenRisk> {
        let instances = count(self.doubtful_places.len(), "instance");
        let names = list(&self.doubtful_names);
        let explanation = format!(
            "The overrides of {instances} have not been read. Depending on whether {names} is \
             overridden there, the update may remove or replace more than is listed, or change \
             access."
        );
        HiddenRisk::in_general(&self.risks, explanation)
    }

    /// Returns the places whose overrides must be read before the update can be called safe.
    pub fn into_doubtful_places(self) -> BTreeSet<Place> {
        self.doubtful_places
    }
}

/// Returns the groups of parameters to try, beginning with the smallest.
fn choices_of(names: &[Text]) -> Vec<Vec<Text>> {
    if names.len() <= MAX_PARAMETERS_COMBINED {
        let combinations = names.iter().cloned().powerset();
        return combinations.filter(|group| !group.is_empty()).collect();
    }
    let tried_alone = names.iter().take(MAX_PARAMETERS_TRIED_ALONE);
    let mut choices: Vec<Vec<Text>> = tried_alone.map(|name| vec![name.clone()]).collect();
    choices.push(names.to_vec());
    choices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_of_three_parameters_are_tried_together() {
        let names: [Text; 3] = ["Backup".into(), "Legacy".into(), "Stage".into()];
        let first_and_last = vec![names[0].clone(), names[2].clone()];
        assert!(choices_of(&names).contains(&first_and_last));
    }
}
