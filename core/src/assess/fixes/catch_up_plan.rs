//! Works out the steps that bring instances up to date, and what stands in their way.
//!
//! The steps repeat whatever was last asked of each instance. In particular, an instance that was
//! being removed is never deployed to. A deployment comes after whatever has to be repaired or
//! checked first, and is left out where it could only fail again.

use std::collections::HashSet;

use itertools::Itertools;

use super::action::SetAction;
use super::fix::{Fix, FixStep};
use super::hold::Hold;
use super::leftovers::Leftovers;
use super::set::SetFixes;
use super::stuck_stacks::{StuckStacks, failed_on_deleted_stack};
use crate::assess::reasons::causes::Cause;
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::needed_change::NeededChange;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::Instance;

/// What it takes to bring some instances up to date, and what stands in the way.
pub struct CatchUpPlan<'a> {
    fixes: &'a SetFixes<'a>,
    requests: LastRequests,
    stuck_stacks: StuckStacks<'a>,
    leftovers: Leftovers<'a>,
    /// What has to change in the set itself. Causes that need no such change add nothing.
    needed_changes: Vec<NeededChange>,
    /// The instances to deploy to, which leaves out those that need the set to change first.
    deployable: Vec<usize>,
    /// Why some instances that are waiting for the release are not among those.
    hold: Option<Hold<'a>>,
}

impl<'a> CatchUpPlan<'a> {
    /// `indexes` is sorted. `causes` are the failures that bear on those instances.
    pub fn new(fixes: &'a SetFixes<'a>, indexes: &[usize], causes: &[Cause]) -> Self {
        let requests = LastRequests::of_instances(fixes, indexes);

        let mut needed_changes = Vec::new();
        let mut bound_to_fail: HashSet<usize> = HashSet::new();
        if let Some(data) = fixes.set.data()
            && !requests.to_deploy.is_empty()
        {
            let attribution = FailureAttribution::new(data);
            for cause in causes {
                let change = NeededChange::for_cause(data, cause, &attribution);
                if change.rules_out_retry() {
                    bound_to_fail.extend(&cause.member_indexes);
                }
                if change != NeededChange::Nothing && !needed_changes.contains(&change) {
                    needed_changes.push(change);
                }
            }
        }

        // An instance that has not been tried would get the same faulty definition. One that failed
        // for another cause has got past that fault, or does not meet it.
        let mut deployable = Vec::new();
        let mut hold = None;
        for &index in &requests.to_deploy {
            let was_tried = fixes.set.verdict.instance_states[index] == InstanceState::Failed;
            if !was_tried && let Some(change) = &fixes.set.verdict.needed_change {
                // The failure that calls for this change may be in an account that is not shown.
                if !needed_changes.contains(change) {
                    needed_changes.push(change.clone());
                }
            } else if !was_tried && let Some(reason) = Hold::for_waiting_instance(fixes, index) {
                hold = Some(reason);
            } else if !bound_to_fail.contains(&index) {
                deployable.push(index);
            }
        }

        Self {
            fixes,
            stuck_stacks: StuckStacks::find(fixes, &requests.to_deploy),
            leftovers: Leftovers::find(fixes, &requests.to_deploy),
            requests,
            needed_changes,
            deployable,
            hold,
        }
    }

    /// Builds the fix, whose summary is made around `advice`.
    pub fn into_fix(self, advice: String) -> Fix {
        let mut fix = self
            .fixes
            .build_fix_that_deploys(self.summary(advice), || self.steps());
        // Control Tower's sets get fixed advice, but a stuck stack stops Control Tower too.
        if self.fixes.set.summary.is_owned_by_control_tower()
            && let Some(warning) = self.stuck_stacks.warning()
        {
            fix.summary += &format!(" {warning}");
        }
        fix
    }

    /// Surrounds `advice` with what stands in the way of a retry.
    pub fn summary(&self, advice: String) -> String {
        let mut sentences = Vec::new();
        sentences.extend(self.stuck_stacks.warning());
        sentences.push(advice);
        sentences.extend(
            self.needed_changes
                .iter()
                .filter_map(NeededChange::sentence),
        );
        sentences.extend(self.hold.as_ref().map(Hold::sentence));
        sentences.extend(self.stuck_stacks.describe_gone_stacks());
        sentences.extend(self.leftovers.warning());
        if !self.requests.to_recreate.is_empty() {
            sentences.extend(self.fixes.warning_before_recreating());
        }
        sentences.extend(self.stuck_stacks.doubt());
        sentences.iter().filter(|text| !text.is_empty()).join(" ")
    }

    /// Returns the steps. Destructive repairs come after the deployments that do not depend on
    /// them, because an unconfirmed fix ends before its first destructive step.
    fn steps(&self) -> Vec<FixStep> {
        let (destructive_repairs, gentle_repairs): (Vec<FixStep>, Vec<FixStep>) = self
            .stuck_stacks
            .repair_steps()
            .into_iter()
            .partition(|step| step.action.is_destructive());

        let mut to_retry = Vec::new();
        let mut to_continue = Vec::new();
        let mut to_roll_out = Vec::new();
        let mut to_retry_after_repair = Vec::new();
        let mut to_try_without_stack = Vec::new();
        for &index in &self.deployable {
            if self.stuck_stacks.includes(index) {
                to_retry_after_repair.push(index);
            } else if self.stuck_stacks.is_gone(index) {
                to_try_without_stack.push(index);
            } else {
                match self.fixes.set.verdict.instance_states[index] {
                    InstanceState::Failed => to_retry.push(index),
                    InstanceState::Cancelled => to_continue.push(index),
                    _ => to_roll_out.push(index),
                }
            }
        }

        let fixes = self.fixes;
        let mut steps = gentle_repairs;
        steps.extend(self.leftovers.listing_steps());
        if self.needed_changes.contains(&NeededChange::PerhapsMade) && !self.deployable.is_empty() {
            let note = "Shows the set as it is now. Go on only if the fault has been corrected.";
            steps.push(fixes.step(SetAction::DescribeSet, note));
        }
        let retries = if self.leftovers.are_likely() {
            "Once what was left behind is deleted, retries"
        } else {
            "Retries"
        };
        steps.extend(fixes.update_instances(&to_retry, retries));
        steps.extend(fixes.update_instances(&to_continue, "Continues the halted rollout to"));
        steps.extend(
            fixes.update_instances(&to_roll_out, "Rolls the set's present template out to"),
        );
        steps.extend(destructive_repairs);
        steps.extend(fixes.update_instances(
            &to_retry_after_repair,
            "Once the repair of each stack has ended, retries",
        ));
        steps.extend(
            fixes.update_instances(&to_try_without_stack, "Although no stack is there, tries"),
        );
        steps.extend(fixes.recreate_instances(&self.requests.to_recreate));
        steps.extend(fixes.detach_instances(&self.requests.to_detach));
        steps.extend(fixes.delete_instances(&self.requests.to_delete));
        steps
    }
}

/// Some instances, sorted by what was last asked of each.
#[derive(Default)]
struct LastRequests {
    to_deploy: Vec<usize>,
    /// The instances that were to be deployed to, and whose stacks have been deleted.
    to_recreate: Vec<usize>,
    to_detach: Vec<usize>,
    to_delete: Vec<usize>,
}

impl LastRequests {
    fn of_instances(fixes: &SetFixes, indexes: &[usize]) -> Self {
        let mut requests = Self::default();
        let Some(data) = fixes.set.data() else {
            return requests;
        };
        let attribution = FailureAttribution::new(data);
        for &index in indexes {
            let instance = &data.instances[index];
            if fixes.set.verdict.instance_states[index] == InstanceState::Inoperable {
                // Every update skips an inoperable instance, so it has to leave the set.
                requests.to_detach.push(index);
            } else if attribution.is_being_removed(instance) {
                match requested_removal(&attribution, instance) {
                    RequestedRemoval::RetainStack => requests.to_detach.push(index),
                    RequestedRemoval::DeleteStack => requests.to_delete.push(index),
                    // Neither answer is safe to guess, so the instance gets no step.
                    RequestedRemoval::Unknown => {}
                }
            } else if failed_on_deleted_stack(instance) {
                requests.to_recreate.push(index);
            } else {
                requests.to_deploy.push(index);
            }
        }
        requests
    }
}

/// What an unfinished removal was to do with an instance's stack.
enum RequestedRemoval {
    RetainStack,
    DeleteStack,
    Unknown,
}

fn requested_removal(attribution: &FailureAttribution, instance: &Instance) -> RequestedRemoval {
    let removal = attribution.deployment_named_by(instance);
    let request = removal.and_then(|operation| operation.request.as_ref());
    match request.and_then(|request| request.retain_stacks) {
        Some(true) => RequestedRemoval::RetainStack,
        Some(false) => RequestedRemoval::DeleteStack,
        None => RequestedRemoval::Unknown,
    }
}
