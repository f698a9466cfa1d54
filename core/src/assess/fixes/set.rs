//! Builds the steps of fixes for a StackSet.
//!
//! The `catch_up` module chooses among these steps for instances that are behind, `creation` builds
//! the steps that create instances, and `restore` builds the fix that returns to an earlier
//! template. Instances are given by their indexes in the set.

use std::collections::BTreeMap;

use super::action::{InstanceSelection, SetAction, StepAction, Targeting};
use super::batches::{Batch, Destination, split_into_batches};
use super::fix::{Fix, FixStep};
use super::ownership::fix_respecting_owner;
use super::pace::{pace_of, pace_of_rollout_to};
use crate::assess::blind_spots::Topic;
use crate::assess::organization::StageIndex;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::{
    ConcurrencyMode, Instance, Operation, OperationId, OuId, Place, Preferences, Region,
};

/// An operation that continues no rollout works on at least this many accounts at once.
const DEFAULT_CONCURRENCY: usize = 10;

/// Builds fixes for one set.
pub struct SetFixes<'a> {
    pub set: &'a AssessedSet,
    pub snapshot: &'a Snapshot,
}

impl<'a> SetFixes<'a> {
    /// Builds a fix for the set. `build_steps` is not called for a set that must not be changed,
    /// and destructive steps are withheld while the set's rollout cannot be read.
    pub fn build_fix(
        &self,
        summary: impl Into<String>,
        build_steps: impl FnOnce() -> Vec<FixStep>,
    ) -> Fix {
        let topic = Topic::Rollout(&self.set.summary.id);
        let completeness = self.snapshot.blind_spots.completeness(topic);
        fix_respecting_owner(self.set, summary.into(), build_steps).based_on(completeness)
    }

    /// Builds a fix that deploys the set's present release. Its commands are withheld while another
    /// deployment is active, because that may bring a new release, which they would spread.
    pub(super) fn build_fix_that_deploys(
        &self,
        summary: String,
        build_steps: impl FnOnce() -> Vec<FixStep>,
    ) -> Fix {
        let mut fix = self.build_fix(summary, build_steps);
        fix.awaits_deployment = self.set.active_deployment().is_some();
        fix
    }

    /// Builds a fix for the set that has no commands.
    pub fn advice(&self, summary: impl Into<String>) -> Fix {
        self.build_fix(summary, Vec::new)
    }

    /// Returns steps that deploy the set's present template to the instances. Each step's note
    /// begins with `verb_phrase`, such as `Retries`.
    ///
    /// Each step stays within one stage, and is no faster than the rollout that it continues.
    pub(super) fn update_instances(&self, indexes: &[usize], verb_phrase: &str) -> Vec<FixStep> {
        let Some(set) = self.set.data() else {
            return Vec::new();
        };
        let stages = &self.snapshot.directory.stages;
        let mut indexes_by_stage: BTreeMap<StageIndex, Vec<usize>> = BTreeMap::new();
        for &index in indexes {
            let stage = stages.stage_of(&set.instances[index].place.account);
            indexes_by_stage.entry(stage).or_default().push(index);
        }

        let mut steps = Vec::new();
        for (stage, indexes) in indexes_by_stage {
            let concurrency = pace_of_rollout_to(self.set, &indexes);
            for batch in self.batches_without_ous(&indexes) {
                let mut instances = batch.describe();
                if stages.are_declared() {
                    instances += &format!(", in the stage {}", stages.name(stage));
                }
                let selection = InstanceSelection {
                    preferences: self.preferences_at_pace(&batch, concurrency),
                    ..self.select(&batch)
                };
                let note = format!("{verb_phrase} {instances}. Parameter overrides are kept.");
                steps.push(self.step(SetAction::UpdateInstances(selection), note));
            }
        }
        steps
    }

    /// Returns steps that deploy the set's template over stacks that were edited by hand.
    pub fn overwrite_instances(&self, indexes: &[usize]) -> Vec<FixStep> {
        let mut steps = Vec::new();
        for batch in self.batches_without_ous(indexes) {
            let note = format!(
                "Deploys the set's template to {} again. Whatever the edit added is deleted.",
                batch.describe()
            );
            steps.push(self.step(SetAction::OverwriteInstances(self.select(&batch)), note));
        }
        steps
    }

    /// Returns steps that take the instances out of the set and leave their stacks alone.
    ///
    /// AWS forgets an instance's overrides with it. So the first steps show those of each instance
    /// that may be wanted again, because nobody asked for its removal and its account is in use.
    pub fn detach_instances(&self, indexes: &[usize]) -> Vec<FixStep> {
        let mut steps = Vec::new();
        if let Some(data) = self.set.data()
            && self.may_have_overrides()
        {
            let attribution = FailureAttribution::new(data);
            for &index in indexes {
                let instance = &data.instances[index];
                let is_skipped = self.set.verdict.instance_states[index] == InstanceState::Skipped;
                if !is_skipped && !attribution.is_being_removed(instance) {
                    steps.push(self.save_overrides(&instance.place));
                }
            }
        }
        steps.extend(self.detach_in_batches(indexes));
        steps
    }

    /// Returns whether an instance of the set could override a parameter. That is assumed for as
    /// long as the set's template is unknown.
    pub(super) fn may_have_overrides(&self) -> bool {
        let Some(data) = self.set.data() else {
            return true;
        };
        let summary = data.definition.template_summary.as_ref();
        !data.definition.parameters.is_empty()
            || summary.is_none_or(|summary| summary.may_have_parameters)
    }

    /// Returns the step that shows an instance's overrides before a later step discards them.
    fn save_overrides(&self, place: &Place) -> FixStep {
        let note = format!(
            "Shows the ParameterOverrides of {}. Save them, because the removal discards them. A \
             NoEcho value is masked, and has to come from your own records.",
            self.describe_place(place)
        );
        self.step(SetAction::DescribeInstance(place.clone()), note)
    }

    /// Returns a phrase such as `shop (111122223333) in eu-west-1`.
    pub(super) fn describe_place(&self, place: &Place) -> String {
        let account = self.snapshot.directory.label(&place.account);
        format!("{account} in {}", place.region)
    }

    fn detach_in_batches(&self, indexes: &[usize]) -> Vec<FixStep> {
        let mut steps = Vec::new();
        for batch in self.batches_with_ous(indexes) {
            let note = format!(
                "Removes {} from the set, with any overrides. No stack is deleted.{}",
                batch.describe(),
                self.removal_caution()
            );
            steps.push(self.step(SetAction::DetachInstances(self.select(&batch)), note));
        }
        steps
    }

    /// Returns steps that finish a removal, by deleting the instances together with their stacks.
    pub(super) fn delete_instances(&self, indexes: &[usize]) -> Vec<FixStep> {
        let mut steps = Vec::new();
        for batch in self.batches_with_ous(indexes) {
            let note = format!(
                "Goes on with the removal: deletes {}, with their stacks and resources.{}",
                batch.describe(),
                self.removal_caution()
            );
            steps.push(self.step(SetAction::DeleteInstances(self.select(&batch)), note));
        }
        steps
    }

    /// Returns the step that checks every instance for drift.
    pub fn detect_drift(&self) -> FixStep {
        // With full tolerance, a failure in one account does not stop the check of the others.
        let preferences = Preferences {
            failure_tolerance_percentage: Some(100),
            max_concurrent_percentage: Some(25),
            ..Preferences::default()
        };
        let effect_on_deployments = if self.set.summary.queues_operations {
            "A deployment of this set waits for it."
        } else {
            "While it runs AWS refuses to deploy this set, which can make a pipeline fail."
        };
        let note =
            format!("Checks every instance again and changes no resource. {effect_on_deployments}");
        self.step(SetAction::DetectDrift(preferences), note)
    }

    /// Returns the step that stops a running operation.
    pub fn stop_operation(&self, id: &OperationId) -> FixStep {
        let note = "Cancels the instances that have not started, and waits for those that have.";
        self.step(SetAction::StopOperation(id.clone()), note)
    }

    /// Returns the step that shows the parameter overrides of the instance in `place`.
    pub fn show_overrides(&self, place: &Place) -> FixStep {
        let account = self.snapshot.directory.label(&place.account);
        let note = format!("Shows the overrides of {account}.");
        self.step(SetAction::DescribeInstance(place.clone()), note)
    }

    pub(super) fn step(&self, action: SetAction, note: impl Into<String>) -> FixStep {
        FixStep {
            action: StepAction::OnSet {
                admin_place: self.set.admin_place.clone(),
                set: self.set.summary.id.clone(),
                action,
            },
            note: note.into(),
        }
    }

    /// Returns the sentence, with a space before it, that ends the note of a step which removes
    /// instances. It is empty for a self-managed set, which has no target OUs.
    fn removal_caution(&self) -> &'static str {
        if self.set.summary.is_service_managed() {
            " AWS does not promise that the OU stays a target of the set, so check that afterwards."
        } else {
            ""
        }
    }

    /// Batches the instances for an update, which names accounts alone.
    fn batches_without_ous(&self, indexes: &[usize]) -> Vec<Batch<'a>> {
        let instances = self.set.instances();
        split_into_batches(indexes.iter().map(|&index| Destination {
            place: &instances[index].place,
            ou: None,
        }))
    }

    /// Batches the instances for a removal, which also has to name their target OUs.
    fn batches_with_ous(&self, indexes: &[usize]) -> Vec<Batch<'a>> {
        let instances = self.set.instances();
        split_into_batches(indexes.iter().map(|&index| Destination {
            place: &instances[index].place,
            ou: Some(self.target_ou_of(&instances[index])),
        }))
    }

    /// Returns the target OU that the instance was deployed through. AWS refuses any other OU, such
    /// as the account's present parent.
    pub(super) fn target_ou_of(&self, instance: &'a Instance) -> &'a OuId {
        if let Some(ou) = &instance.target_ou {
            return ou;
        }

        // AWS has not reported the OU, so take the likeliest of the set's targets.
        let directory = &self.snapshot.directory;
        let target_ous: &[OuId] = match self.set.data() {
            Some(data) => &data.definition.organizational_units,
            None => &[],
        };
        let target_above_account = target_ous
            .iter()
            .find(|ou| directory.is_account_in(&instance.place.account, ou));
        target_above_account
            .or(target_ous.first())
            .unwrap_or(&directory.organization.root)
    }

    /// Converts a batch into the arguments of an action.
    pub(super) fn select(&self, batch: &Batch) -> InstanceSelection {
        let targeting = if self.set.summary.is_service_managed() {
            let ous = batch.ous.iter().copied().cloned().collect();
            Targeting::ServiceManaged { ous }
        } else {
            Targeting::SelfManaged
        };
        InstanceSelection {
            accounts: batch.accounts.iter().copied().cloned().collect(),
            regions: batch.regions.iter().copied().cloned().collect(),
            targeting,
            preferences: self.preferences_for(batch),
        }
    }

    /// Returns preferences for an operation that continues no rollout, such as a removal. Without
    /// preferences, AWS works on one account at a time.
    fn preferences_for(&self, batch: &Batch) -> Preferences {
        let last_pace = self.set.last_rollout().map_or(1, pace_of);
        self.preferences_at_pace(batch, last_pace.max(DEFAULT_CONCURRENCY))
    }

    /// Returns preferences under which the batch deploys to at most `concurrency` accounts at once,
    /// while any failure fails the operation.
    pub(super) fn preferences_at_pace(&self, batch: &Batch, concurrency: usize) -> Preferences {
        let region_order = match self.set.last_rollout() {
            Some(last_rollout) => region_order_for(batch, last_rollout),
            None => Vec::new(),
        };
        let concurrency = concurrency.min(batch.accounts.len());

        Preferences {
            max_concurrent_count: u32::try_from(concurrency).ok(),
            // In strict mode, a tolerance of zero would limit the concurrency to one.
            concurrency_mode: Some(ConcurrencyMode::SoftFailureTolerance),
            region_order,
            ..Preferences::default()
        }
    }
}

/// Returns the batch's regions in the order that `rollout` asked for. The list is empty if there is
/// only one region, or if that order does not mention them all.
fn region_order_for(batch: &Batch, rollout: &Operation) -> Vec<Region> {
    let Some(preferences) = &rollout.preferences else {
        return Vec::new();
    };
    let order: Vec<Region> = preferences
        .region_order
        .iter()
        .filter(|region| batch.regions.contains(region))
        .cloned()
        .collect();
    if order.len() > 1 && order.len() == batch.regions.len() {
        order
    } else {
        Vec::new()
    }
}
