//! Builds the fixes that create instances, where one is missing or has lost its stack.
//!
//! A new instance gets the set's present release, so these fixes say what speaks against that
//! release, and withhold their commands if it is bound to fail.

use super::fix::{Fix, FixStep};
use super::set::SetFixes;
use crate::assess::stackset::coverage::Gap;
use crate::model::AccountId;

const GAP_ADVICE: &str = "Create the missing instances. If an account is left out on purpose, say \
    so in the settings file.";

const DELETED_STACK_ADVICE: &str = "The stack was deleted in the member account. Take the instance \
    out of the set, then create it again.";

const STOPPED_RELEASE_WARNING: &str = "Somebody stopped the last update, perhaps because its \
    template is bad. A new instance gets that template, so find out why first.";

impl SetFixes<'_> {
    /// Returns the fix that creates an instance in each of these gaps.
    pub fn for_gaps(&self, gaps: &[&Gap]) -> Fix {
        let accounts: Vec<&AccountId> = gaps.iter().map(|gap| &gap.place.account).collect();
        let places_and_ous = gaps.iter().map(|gap| (&gap.place, &gap.ou));
        self.for_new_instances(GAP_ADVICE, &accounts, || {
            self.create_instances(places_and_ous)
        })
    }

    /// Returns the fix for the current instances with these indexes, whose stacks are gone.
    pub fn for_deleted_stacks(&self, indexes: &[usize]) -> Fix {
        let mut advice = DELETED_STACK_ADVICE.to_owned();
        if let Some(warning) = self.warning_before_recreating() {
            advice += &format!(" {warning}");
        }
        let instances = self.set.instances();
        let accounts: Vec<&AccountId> = indexes
            .iter()
            .map(|&index| &instances[index].place.account)
            .collect();
        self.for_new_instances(&advice, &accounts, || self.recreate_instances(indexes))
    }

    fn for_new_instances(
        &self,
        advice: &str,
        accounts: &[&AccountId],
        build_steps: impl FnOnce() -> Vec<FixStep>,
    ) -> Fix {
        if self.set.verdict.needed_change.is_some() {
            return self.advice(format!(
                "Correct the set first: it has failed in other accounts because of its template, \
                 its parameters or its capabilities, and would fail here too. {advice}"
            ));
        }
        if self.set.verdict.holds.is_release_suspect {
            return self.advice(format!(
                "Find out first why the set has failed in other accounts. Its release may be at \
                 fault, so no command is offered that deploys it here. {advice}"
            ));
        }

        let mut sentences = Vec::new();
        if self.set.was_last_update_stopped() {
            sentences.push(STOPPED_RELEASE_WARNING.to_owned());
        }
        sentences.extend(self.warn_of_skipped_stage(accounts));
        sentences.push(advice.to_owned());
        self.build_fix_that_deploys(sentences.join(" "), build_steps)
    }

    /// Returns a warning if a new instance in one of `accounts` would get the release ahead of an
    /// earlier stage.
    fn warn_of_skipped_stage(&self, accounts: &[&AccountId]) -> Option<String> {
        let stages = &self.snapshot.directory.stages;
        let unfinished_stage = self.set.verdict.holds.first_unfinished_stage?;
        let last_stage = accounts
            .iter()
            .map(|account| stages.stage_of(account))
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
