//! Keeps track of the failures that AWS has overwritten, so that each stands until its instance
//! succeeds, is removed or is skipped.

use std::collections::BTreeMap;

use super::attribution::FailureAttribution;
use crate::model::{
    Action, DetailedStatus, EarlierFailure, Instance, InstanceStatus, Operation, OperationResult,
    Place, ResultStatus, StackSet,
};

/// One read of a set looks at the results of at most this many deployments that it has missed.
const MAX_MISSED_DEPLOYMENTS: usize = 30;
/// At most this many of those are updates, whose results can take many calls to list.
const MAX_MISSED_UPDATES: usize = 5;

/// The last known failure of each instance that has not been tried since.
pub struct FailureTracker<'a> {
    old: &'a StackSet,
    new: &'a StackSet,
    failures: BTreeMap<Place, EarlierFailure>,
}

impl<'a> FailureTracker<'a> {
    /// Starts with the failures that `old` had, and that `new` no longer shows. `old` is empty at
    /// the set's first read.
    pub fn new(old: &'a StackSet, new: &'a StackSet) -> Self {
        let mut tracker = Self {
            old,
            new,
            failures: BTreeMap::new(),
        };
        for failure in &old.earlier_failures {
            tracker.add(failure.clone());
        }

        let attribution = FailureAttribution::new(old);
        for instance in old.instances.iter() {
            if instance.detailed_status == Some(DetailedStatus::Failed) {
                let deployment = attribution.deployment_of(instance);
                tracker.add(EarlierFailure {
                    place: instance.place.clone(),
                    deployment: deployment.map(|operation| operation.id.clone()),
                    reason: instance.reason.as_deref().map(Into::into),
                });
            }
        }
        tracker
    }

    /// Returns the deployments whose results have to be read, oldest first.
    ///
    /// They ended since the last read, and a later one may have overwritten what they did. So only
    /// their results show whether they repaired an instance, or failed in one.
    pub fn missed_deployments(&self) -> Vec<&'a Operation> {
        if !self.new.instances.iter().any(is_untried) {
            return Vec::new();
        }

        let followed_by_another = self.new.deployments().skip(1);
        let candidates = followed_by_another
            .filter(|deployment| deployment.action != Action::Delete)
            .filter(|deployment| self.has_just_ended(deployment))
            .take(MAX_MISSED_DEPLOYMENTS);
        let mut missed = Vec::new();
        let mut update_count = 0;
        for deployment in candidates {
            update_count += usize::from(deployment.action == Action::Update);
            if update_count > MAX_MISSED_UPDATES {
                break;
            }
            missed.push(deployment);
        }

        // A deployment without failures matters only if there is an older failure to end.
        if self.failures.is_empty() {
            while missed
                .pop_if(|oldest| oldest.failure_count() == 0)
                .is_some()
            {}
        }
        missed.reverse();
        missed
    }

    /// Takes in the results of one of the missed deployments. They must be given oldest first.
    pub fn add_results(&mut self, deployment: &Operation, results: Vec<OperationResult>) {
        for result in results {
            match result.status {
                ResultStatus::Succeeded => {
                    self.failures.remove(&result.place);
                }
                ResultStatus::Failed => self.add(EarlierFailure {
                    place: result.place,
                    deployment: Some(deployment.id.clone()),
                    reason: result.reason,
                }),
                _ => {}
            }
        }
    }

    /// Returns the failures that stand, sorted by place.
    pub fn finish(self) -> Vec<EarlierFailure> {
        self.failures.into_values().collect()
    }

    /// Adds a failure, unless its instance is gone or has a result of its own by now.
    fn add(&mut self, failure: EarlierFailure) {
        let index = self.new.instance_index(&failure.place);
        if index.is_some_and(|index| is_untried(&self.new.instances[index])) {
            self.failures.insert(failure.place.clone(), failure);
        }
    }

    fn has_just_ended(&self, deployment: &Operation) -> bool {
        let as_seen_before = self.old.operation(&deployment.id);
        !deployment.is_active() && as_seen_before.is_none_or(Operation::is_active)
    }
}

/// Whether the instance's status is not the result of an attempt to deploy to it.
fn is_untried(instance: &Instance) -> bool {
    instance.status == InstanceStatus::Outdated
        && !matches!(
            instance.detailed_status,
            Some(DetailedStatus::Failed | DetailedStatus::SkippedSuspendedAccount)
        )
}
