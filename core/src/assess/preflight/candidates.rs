//! Selects the instances that an update would reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::assess::organization::{Directory, StackRef};
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::{AccountId, Action, OuId, Place, Region, RevisionId, Text, Time};

/// An instance that a deployment would update, create or remove.
pub struct Candidate {
    pub place: Place,
    pub step: Step,
    /// The overrides that the instance would have. It is `None` if it keeps those that it has.
    pub new_overrides: Option<Overrides>,
    /// The instance's stack, if it was found in the place's inventory.
    pub stack: Option<StackRef>,
    /// Whether the instance is up to date, and so has the set's present parameter values except
    /// where it overrides them.
    pub is_current: bool,
    /// Whether something other than the set may have updated the stack of a current instance, and
    /// so given it other values.
    pub may_be_edited: bool,
    /// The template that the instance runs.
    pub running_template: RunningTemplate,
    /// Whether the instance should have a stack, which has not been seen since its last deployment.
    pub is_stack_unseen: bool,
    /// Whether the instance is current although its stack has been deleted.
    pub is_stack_missing: bool,
    /// When the set's last update was created before the stack last changed. Stacks that differ in
    /// this may have fetched different files from the same `TemplateURL`.
    pub last_update_at: Option<Time>,
}

/// Parameter values of one instance, by name.
pub type Overrides = Arc<BTreeMap<Text, Text>>;

/// What a deployment does with one instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Update,
    Create,
    /// The instance is created once this stack of the same place has been deleted.
    CreateAfterDeleting(StackRef),
    /// The instance is removed, and its stack is deleted.
    Delete,
    /// The instance is removed, and its stack stays.
    Retain,
}

impl Step {
    pub fn removes(self) -> bool {
        matches!(self, Self::Delete | Self::Retain)
    }
}

/// The template that an instance runs before the update.
pub enum RunningTemplate {
    /// The instance has no stack.
    Nothing,
    /// The instance runs the revision with this id.
    Revision(RevisionId),
    Unknown,
}

/// The accounts, OUs and regions that an update is limited to.
///
/// An instance must match all three lists. An empty list matches everything.
#[derive(Default)]
pub struct UpdateTargets {
    pub accounts: Vec<AccountId>,
    pub ous: Vec<OuId>,
    pub regions: Vec<Region>,
}

impl UpdateTargets {
    /// Selects the instances of an existing set. The error is a sentence for the user.
    pub fn select_existing_instances(
        &self,
        set: &AssessedSet,
        snapshot: &Snapshot,
    ) -> Result<Vec<Candidate>, String> {
        let mut candidates = Vec::new();
        for index in set.indexes_where(is_reached_by_updates) {
            if self.matches(&set.instances()[index].place, &snapshot.directory) {
                candidates.push(existing_candidate(set, index, snapshot));
            }
        }
        self.check_targets_are_reached(&candidates)?;
        Ok(candidates)
    }

    /// Selects the instances that a new set would get. The error is a sentence for the user.
    pub fn select_new_instances(&self, directory: &Directory) -> Result<Vec<Candidate>, String> {
        if self.regions.is_empty() || (self.accounts.is_empty() && self.ous.is_empty()) {
            return Err(
                "A set that does not exist yet needs targets: regions, and accounts or OUs."
                    .to_owned(),
            );
        }
        let regions: BTreeSet<&Region> = self.regions.iter().collect();
        let mut candidates = Vec::new();
        for account in directory.accounts().iter() {
            // A set that is aimed at OUs never reaches the management account.
            let is_out_of_reach = !self.ous.is_empty() && directory.is_management(&account.id);
            if !account.is_usable() || is_out_of_reach {
                continue;
            }
            for &region in &regions {
                let place = Place::new(&account.id, region);
                if self.matches(&place, directory) {
                    candidates.push(new_candidate(place));
                }
            }
        }
        self.check_targets_are_reached(&candidates)?;
        Ok(candidates)
    }

    fn matches(&self, place: &Place, directory: &Directory) -> bool {
        let Place { account, region } = place;
        (self.accounts.is_empty() || self.accounts.contains(account))
            && (self.regions.is_empty() || self.regions.contains(region))
            && (self.ous.is_empty()
                || self
                    .ous
                    .iter()
                    .any(|ou| directory.is_account_in(account, ou)))
    }

    /// Refuses a target that selects no instance, since its prediction would be a false all-clear.
    fn check_targets_are_reached(&self, candidates: &[Candidate]) -> Result<(), String> {
        let places = candidates.iter().map(|candidate| &candidate.place);
        for account in &self.accounts {
            if !places.clone().any(|place| place.account == *account) {
                return Err(unreached_target_error(account));
            }
        }
        for region in &self.regions {
            if !places.clone().any(|place| place.region == *region) {
                return Err(unreached_target_error(region));
            }
        }
        if candidates.is_empty() && !self.ous.is_empty() {
            return Err(unreached_target_error("those OUs"));
        }
        Ok(())
    }
}

fn unreached_target_error(target: &str) -> String {
    format!("The update would reach no instance in {target}; check the targets.")
}

pub(super) fn is_reached_by_updates(state: InstanceState) -> bool {
    !matches!(state, InstanceState::Skipped | InstanceState::Inoperable)
}

pub(super) fn new_candidate(place: Place) -> Candidate {
    Candidate {
        place,
        step: Step::Create,
        new_overrides: Some(Overrides::default()),
        stack: None,
        is_current: false,
        may_be_edited: false,
        running_template: RunningTemplate::Nothing,
        is_stack_unseen: false,
        is_stack_missing: false,
        last_update_at: None,
    }
}

/// Describes an update of the set's instance at `index`.
pub(super) fn existing_candidate(
    set: &AssessedSet,
    index: usize,
    snapshot: &Snapshot,
) -> Candidate {
    let last_operation = set.last_deployment();
    let deployed_at = last_operation.and_then(|operation| operation.ended_at);
    let instance = &set.instances()[index];
    let stack = set.members.stacks[index];
    // Only the stacks of current instances are checked.
    let stack_check = set.members.checks[index];

    let running_template = if let Some(revision) = &set.members.revisions[index] {
        RunningTemplate::Revision(revision.clone())
    } else {
        let never_had_a_stack = instance.stack_id.is_none();
        let stack_is_gone =
            stack.is_none() && was_read_since(snapshot, &instance.place, deployed_at);
        if never_had_a_stack || stack_is_gone {
            RunningTemplate::Nothing
        } else {
            RunningTemplate::Unknown
        }
    };
    // The template of a current instance's stack is asked for only after such an update.
    let has_own_template = stack.is_some_and(|stack_ref| {
        let member = snapshot.inventories.stack_at(stack_ref);
        member.template.is_some()
    });
    Candidate {
        place: instance.place.clone(),
        step: Step::Update,
        new_overrides: None,
        stack,
        is_current: stack_check.is_some(),
        may_be_edited: stack_check.is_some() && has_own_template,
        running_template,
        last_update_at: stack.and_then(|stack_ref| {
            last_update_before(snapshot.inventories.stack_at(stack_ref).changed_at(), set)
        }),
        is_stack_unseen: stack.is_none() && stack_check == Some(StackCheck::Unverified),
        is_stack_missing: stack_check == Some(StackCheck::Missing),
    }
}

fn last_update_before(time: Time, set: &AssessedSet) -> Option<Time> {
    let newest_first = set.operations();
    let first_earlier = newest_first.partition_point(|operation| operation.created_at > time);
    let mut earlier = newest_first[first_earlier..].iter();
    let update = earlier.find(|operation| operation.action == Action::Update)?;
    Some(update.created_at)
}

/// Returns whether the latest read of `place` succeeded, and was no earlier than `deployed_at`.
fn was_read_since(snapshot: &Snapshot, place: &Place, deployed_at: Option<Time>) -> bool {
    let Some(inventory) = snapshot.inventories.get(place) else {
        return false;
    };
    let read = &inventory.observed.read;
    let is_recent = match deployed_at {
        Some(deployed_at) => read
            .last_success_at
            .is_some_and(|read_at| read_at >= deployed_at),
        None => true,
    };
    read.is_ok() && is_recent
}
