//! Builds the fix for missing instances. A new instance gets the set's present release, so the fix
//! says what speaks against that release.

use super::fix::Fix;
use super::set::SetFixes;
use crate::assess::stackset::coverage::Gap;
use crate::model::{Action, OperationStatus};

const ADVICE: &str = "Create the missing instances. If an account is left out on purpose, say so \
    in the settings file.";

const STOPPED_RELEASE_WARNING: &str = "Somebody stopped the last update, perhaps because its \
    template is bad. A new instance gets that template, so find out why first.";

impl SetFixes<'_> {
    /// Returns the fix that creates an instance in each of these gaps, unless that must fail.
    pub fn for_gaps(&self, gaps: &[&Gap]) -> Fix {
        if self.set.verdict.needed_change.is_some() {
            return self.advice(format!(
                "Correct the set first: it has failed in other accounts because of its template, \
                 its parameters or its capabilities, and would fail here too. {ADVICE}"
            ));
        }
        if self.set.verdict.holds.is_release_suspect {
            return self.advice(format!(
                "Find out first why the set has failed in other accounts. Its release may be at \
                 fault, so no command is offered that deploys it here. {ADVICE}"
            ));
        }

        let mut sentences = Vec::new();
        if self.was_last_update_stopped() {
            sentences.push(STOPPED_RELEASE_WARNING.to_owned());
        }
        sentences.extend(self.warn_of_skipped_stage(gaps));
        sentences.push(ADVICE.to_owned());
        let places_and_ous = gaps.iter().map(|gap| (&gap.place, &gap.ou));
        self.build_fix(sentences.join(" "), || {
            self.create_instances(places_and_ous)
        })
    }

    fn was_last_update_stopped(&self) -> bool {
        let mut newest_first = self.set.operations().iter();
        let last_update = newest_first.find(|operation| operation.action == Action::Update);
        last_update.is_some_and(|update| update.status == OperationStatus::Stopped)
    }

    /// Returns a warning if a new instance would get the release ahead of an earlier stage.
    fn warn_of_skipped_stage(&self, gaps: &[&Gap]) -> Option<String> {
        let stages = &self.snapshot.directory.stages;
        let unfinished_stage = self.set.verdict.holds.first_unfinished_stage?;
        let last_stage = gaps
            .iter()
            .map(|gap| stages.stage_of(&gap.place.account))
            .max()?;
        if last_stage <= unfinished_stage {
            return None;
        }
        Some(format!(
            "A new instance gets the present release, which the stage {} does not have everywhere \
             yet. Finish that stage first, unless the instance cannot wait.",
            stages.name(unfinished_stage)
        ))
    }
}
