//! Builds the fixes for instances that are behind.
//!
//! This module chooses the instances and the remedy. `catch_up_plan` adds what stands in the way of
//! a retry, and the steps.

use super::catch_up_plan::CatchUpPlan;
use super::deploying_role::remedy_in_set;
use super::fix::Fix;
use super::name_conflicts::sets_that_may_have_held_the_name;
use super::retry_cautions::{RetryCaution, caution_before_retry};
use super::set::SetFixes;
use super::stuck_stacks::failed_on_deleted_stack;
use crate::assess::reasons::causes::Cause;
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::Instance;
use crate::model::words::{list, number};

const HALTED_BEFORE_INSTANCE: &str =
    "Nothing failed here: the release has not come this far. Fix what failed elsewhere first.";

const STACK_DELETED: &str = "The stack was deleted in the member account, so a retry finds nothing \
    to update. Take the instance out of the set, then create it again.";

/// This follows [`advise_on_several_causes`] where the fix for each cause is not at hand.
pub const WHERE_CAUSES_ARE_EXPLAINED: &str = "The set's page and `rollcall status` give each fix.";

/// Returns the sentence that stands in for the remedies when failures have several causes.
pub fn advise_on_several_causes(cause_count: usize) -> String {
    format!(
        "The failures have {} different causes, and each needs its own fix before a retry.",
        number(cause_count)
    )
}

impl SetFixes<'_> {
    /// Returns the fix for all the instances that are behind. It leaves out inoperable ones, which
    /// have a finding and a fix of their own.
    pub fn catch_up(&self) -> Fix {
        let behind = self
            .set
            .indexes_where(|state| state.is_behind() && state != InstanceState::Inoperable);
        self.for_instances(&behind, &self.set.verdict.causes)
    }

    /// Returns the fix for some instances that are waiting for the release.
    pub fn for_waiting(&self, indexes: &[usize]) -> Fix {
        let advice = self
            .caution_for(indexes)
            .unwrap_or_else(|| HALTED_BEFORE_INSTANCE.to_owned());
        CatchUpPlan::new(self, indexes, &self.set.verdict.causes).into_fix(advice)
    }

    /// Returns the fix for the instances that failed for one cause.
    pub fn for_cause(&self, cause: &Cause) -> Fix {
        self.for_causes(std::slice::from_ref(cause))
    }

    /// Returns the advice of [`Self::for_cause`], without its commands or the set's owner.
    pub fn advice_for_cause(&self, cause: &Cause) -> String {
        let causes = std::slice::from_ref(cause);
        CatchUpPlan::new(self, &cause.member_indexes, causes).summary(self.remedy_for(cause))
    }

    /// Returns the fix for the instances that failed for any of these causes.
    pub fn for_causes(&self, causes: &[Cause]) -> Fix {
        let mut indexes: Vec<usize> = Vec::new();
        for cause in causes {
            indexes.extend(&cause.member_indexes);
        }
        indexes.sort();
        self.for_instances(&indexes, causes)
    }

    /// Returns the fix for the instances with these sorted indexes, which `causes` bear on.
    fn for_instances(&self, indexes: &[usize], causes: &[Cause]) -> Fix {
        let mut sentences = Vec::new();
        sentences.extend(self.caution_for(indexes));
        if !causes.is_empty() {
            sentences.push(self.remedy_for_all(causes));
        }
        CatchUpPlan::new(self, indexes, causes).into_fix(sentences.join(" "))
    }

    /// Returns the fix for one instance, or `None` if that instance is not behind.
    pub fn for_instance(&self, index: usize) -> Option<Fix> {
        let verdict = &self.set.verdict;
        let own_cause = verdict
            .causes
            .iter()
            .find(|cause| cause.member_indexes.binary_search(&index).is_ok());
        if let Some(cause) = own_cause {
            let cause_of_this_instance = Cause {
                member_indexes: vec![index],
                ..cause.clone()
            };
            return Some(self.for_cause(&cause_of_this_instance));
        }

        if !verdict.instance_states[index].is_behind() {
            return None;
        }
        Some(self.for_waiting(&[index]))
    }

    fn caution_for(&self, indexes: &[usize]) -> Option<String> {
        caution_before_retry(self.set, &self.snapshot.directory, indexes)
            .map(RetryCaution::sentence)
    }

    fn is_being_removed(&self, instance: &Instance) -> bool {
        self.set
            .data()
            .is_some_and(|data| FailureAttribution::new(data).is_being_removed(instance))
    }

    fn remedy_for_all(&self, causes: &[Cause]) -> String {
        match causes {
            [only] => self.remedy_for(only),
            several => {
                let advice = advise_on_several_causes(several.len());
                format!("{advice} {WHERE_CAUSES_ARE_EXPLAINED}")
            }
        }
    }

    /// Returns the advice for one cause of failure.
    fn remedy_for(&self, cause: &Cause) -> String {
        // The cause's own message has its ARNs blanked out, and with them the role that was denied.
        let first_instance = &self.set.instances()[cause.member_indexes[0]];
        if failed_on_deleted_stack(first_instance) && !self.is_being_removed(first_instance) {
            return STACK_DELETED.to_owned();
        }
        let reason = first_instance.reason.as_deref().unwrap_or_default();
        let remedy = remedy_in_set(self.set, cause.catalogue_entry, reason);

        let other_sets = sets_that_may_have_held_the_name(self.snapshot, self.set, cause);
        if other_sets.is_empty() {
            return remedy.to_owned();
        }
        format!(
            "{} was still deleting its stacks in the same accounts when this ran, and may have \
             held the name, so try a retry first. If it fails again: {remedy}",
            list(&other_sets)
        )
    }
}
