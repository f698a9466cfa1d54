//! Checks whether the stack of one current instance is really there and sound.
//!
//! The difficulty is timing. The set and the member account are read at different moments, and a
//! deployment may change the stack in between. A read of the account therefore proves something
//! only if it began after the deployment ended. Whatever cannot be proved is `Unverified`, so that
//! a race gives neither a false alarm nor a false all-clear.

use crate::assess::organization::{Inventories, PlaceInventory, StackRef};
use crate::assess::stack::health::Health;
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::revisions::RevisionSource;
use crate::assess::stackset::rollout::{account_count, is_main_rollout};
use crate::model::{
    Action, Instance, Operation, RevisionId, Stack, StackSet, StackStatus, Time, own_enum,
};

own_enum!(
    /// The result of comparing a current instance with its stack in the member account.
    StackCheck { Missing, Unhealthy, Modified, Unverified, Ok }
);

impl StackCheck {
    /// The results that say that something is wrong with the stack.
    pub const BROKEN: [Self; 3] = [Self::Missing, Self::Unhealthy, Self::Modified];
}

/// Checks the instances of one set. It holds what is the same for all of them.
pub(super) struct StackChecker<'a> {
    set: &'a StackSet,
    inventories: &'a Inventories,
    attribution: FailureAttribution<'a>,
    revision_source: RevisionSource<'a>,
    /// Whether any deployment of the set is active.
    is_deploying: bool,
    /// The latest time at which any deployment of the set ended.
    last_deployment_end: Option<Time>,
    /// The newest UPDATE that reached most of the set's accounts.
    last_wide_update: Option<&'a Operation>,
}

/// What is known about one instance and its stack.
pub(super) struct StackEvidence<'a> {
    instance: &'a Instance,
    /// The inventory of the instance's place, if Rollcall reads that place.
    inventory: Option<&'a PlaceInventory>,
    /// Where the instance's stack is in that inventory, if it is there.
    pub stack_ref: Option<StackRef>,
    stack: Option<&'a Stack>,
    /// The revision that the stack runs, if that is known.
    pub revision: Option<RevisionId>,
    /// When the last deployment to this instance began, as far as that is known.
    deployment_start: Option<Time>,
    /// When the deployment that the instance names ended. It is `None` if that deployment is still
    /// active, or if the instance names none.
    deployment_end: Option<Time>,
}

impl<'a> StackChecker<'a> {
    pub fn new(set: &'a StackSet, inventories: &'a Inventories) -> Self {
        let accounts = account_count(set);
        let last_wide_update = set
            .deployments()
            .filter(|operation| operation.action == Action::Update)
            .find(|update| is_main_rollout(update, accounts));
        Self {
            set,
            inventories,
            attribution: FailureAttribution::new(set),
            revision_source: RevisionSource::new(set),
            is_deploying: set.active_deployment().is_some(),
            last_deployment_end: set.last_deployment_end(),
            last_wide_update,
        }
    }

    pub fn gather_evidence(&self, instance: &'a Instance) -> StackEvidence<'a> {
        let inventory_index = self.inventories.index_of(&instance.place);
        let stack_ref = match (inventory_index, &instance.stack_id) {
            (Some(index), Some(stack_id)) => self.inventories.stack_with_id(index, stack_id),
            _ => None,
        };
        let stack = stack_ref.map(|stack_ref| self.inventories.stack_at(stack_ref));

        // After a drift check, no instance names its deployment. An update that reached most of
        // the set is then assumed to have reached this instance too.
        let named_deployment = self.attribution.deployment_named_by(instance);
        let likely_deployment = named_deployment.or(self.last_wide_update);
        StackEvidence {
            instance,
            inventory: inventory_index.map(|index| &self.inventories.all[index]),
            stack_ref,
            stack,
            revision: self.revision_source.revision(instance, stack),
            deployment_start: likely_deployment.map(|operation| operation.created_at),
            deployment_end: named_deployment.and_then(|operation| operation.ended_at),
        }
    }

    /// Checks the stack of a current instance.
    pub fn check(&self, evidence: &StackEvidence) -> StackCheck {
        if self.may_be_deploying_to(evidence) {
            return StackCheck::Unverified;
        }
        let Some(inventory) = evidence.inventory else {
            return StackCheck::Unverified;
        };
        match evidence.stack {
            Some(stack) => self.check_found_stack(evidence, inventory, stack),
            None => self.check_absent_stack(evidence, inventory),
        }
    }

    /// For an unverified instance, returns what was wrong with its stack when it was last seen.
    ///
    /// A problem is reported however old the read is, as long as that read began after the
    /// instance's own deployment ended.
    pub fn find_last_seen_problem(&self, evidence: &StackEvidence) -> Option<StackCheck> {
        if self.may_be_deploying_to(evidence) {
            return None;
        }
        let deployed_at = self.deployed_at(evidence)?;
        let observed = &evidence.inventory?.observed;
        let last_read_at = observed.read.last_success_at?;
        if observed.data.is_none() || last_read_at < deployed_at {
            return None;
        }
        match evidence.stack {
            Some(stack) if is_broken(stack, evidence.deployment_start) => {
                Some(StackCheck::Unhealthy)
            }
            None if evidence.instance.stack_id.is_some() => Some(StackCheck::Missing),
            _ => None,
        }
    }

    /// Whether the active deployment may be the one that made this instance current.
    fn may_be_deploying_to(&self, evidence: &StackEvidence) -> bool {
        self.is_deploying && evidence.deployment_end.is_none()
    }

    /// Returns a time by which the last deployment to this instance had certainly ended.
    fn deployed_at(&self, evidence: &StackEvidence) -> Option<Time> {
        evidence.deployment_end.or(self.last_deployment_end)
    }

    fn check_found_stack(
        &self,
        evidence: &StackEvidence,
        inventory: &PlaceInventory,
        stack: &Stack,
    ) -> StackCheck {
        if !was_read_since(inventory, self.deployed_at(evidence)) {
            return StackCheck::Unverified;
        }
        if is_broken(stack, evidence.deployment_start) {
            return StackCheck::Unhealthy;
        }
        // A stack that is being deleted or rolled back is not sound. It is not called broken yet,
        // because an operation of the set may be doing that.
        if is_being_undone(&stack.status) {
            return StackCheck::Unverified;
        }
        if self.attribution.predates_release(evidence.instance) {
            return StackCheck::Unverified;
        }
        self.check_template(evidence, stack)
    }

    /// Checks that a sound stack runs the set's present template.
    fn check_template(&self, evidence: &StackEvidence, stack: &Stack) -> StackCheck {
        if !self
            .revision_source
            .needs_own_template(evidence.instance, stack)
        {
            return StackCheck::Ok;
        }
        let Some(stack_revision) = &evidence.revision else {
            return StackCheck::Unverified;
        };
        let Some(set_revision) = &self.set.definition.revision else {
            return StackCheck::Unverified;
        };
        if stack_revision == set_revision {
            StackCheck::Ok
        } else if self.is_deploying {
            // The set may have a new template that has not reached this stack yet.
            StackCheck::Unverified
        } else {
            StackCheck::Modified
        }
    }

    /// Decides whether a stack that is not in the inventory is really gone. Any deployment of the
    /// set may have removed it on purpose, so the read has to be newer than all of them.
    fn check_absent_stack(
        &self,
        evidence: &StackEvidence,
        inventory: &PlaceInventory,
    ) -> StackCheck {
        let is_certainly_gone = !self.is_deploying
            && evidence.instance.stack_id.is_some()
            && was_read_since(inventory, self.last_deployment_end);
        if is_certainly_gone {
            StackCheck::Missing
        } else {
            StackCheck::Unverified
        }
    }
}

/// Whether the latest read of `inventory` succeeded, and began no earlier than `time` if there is
/// such a time.
fn was_read_since(inventory: &PlaceInventory, time: Option<Time>) -> bool {
    let read = &inventory.observed.read;
    read.is_ok() && time.is_none_or(|time| read.has_succeeded_since(time))
}

/// Whether the stack's status is a problem, given when its instance's last deployment began.
///
/// A rollback from before that deployment is no problem. A deployment that restores the old
/// template changes nothing in a stack that had rolled back to it, so the stack keeps its status
/// although it is sound.
fn is_broken(stack: &Stack, deployment_start: Option<Time>) -> bool {
    match Health::from_status(&stack.status) {
        Health::RolledBack => deployment_start.is_none_or(|start| stack.changed_at() >= start),
        health => health.is_broken(),
    }
}

fn is_being_undone(status: &StackStatus) -> bool {
    matches!(
        status,
        StackStatus::DeleteInProgress
            | StackStatus::RollbackInProgress
            | StackStatus::UpdateRollbackInProgress
            | StackStatus::UpdateRollbackCompleteCleanupInProgress
            | StackStatus::ImportRollbackInProgress
    )
}
