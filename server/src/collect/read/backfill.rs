//! Reads the requests and results of a set's operations.
//!
//! Results take a call for every hundred instances of every operation. So they are read only where
//! a verdict depends on them, and never again once they are final.

use std::collections::BTreeSet;

use rollcall_core::assess::findings::is_recent_delete;
use rollcall_core::assess::stackset::attribution::known_failures;
use rollcall_core::assess::stackset::outcome;
use rollcall_core::assess::stackset::rollout::{account_count, is_main_rollout, may_be_rollout};
use rollcall_core::model::{
    Action, DetailedStatus, Instance, InstanceStatus, Operation, OperationId, OperationOutcome,
    Place, RegionTally, SetId, StackSet, Time,
};

use super::plan::LARGE_SET_INSTANCES;
use crate::aws::{AwsFailure, SetReader};

/// How many operations are searched for a set's main rollout, and for the source of its failures.
const MAX_SEARCHED_OPERATIONS: usize = 10;

/// Fills in the details of one set's operations.
pub struct Backfill<'a> {
    set_reader: &'a SetReader,
    id: &'a SetId,
}

impl<'a> Backfill<'a> {
    pub fn new(set_reader: &'a SetReader, id: &'a SetId) -> Self {
        Self { set_reader, id }
    }

    /// Fills in the outcome of every operation that a verdict or the history depends on. `old` is
    /// the set as it was before this read.
    ///
    /// A failure does not fail the read of the set. The first one is kept as its `details_error`.
    pub async fn fill_in_outcomes(&self, old: &StackSet, set: &mut StackSet, now: Time) {
        let updated = self.update_relevant_outcomes(set, now).await;
        let searched = self.search_older_operations(old, set).await;
        let first_failure = updated.and(searched).err();
        set.details_error =
            first_failure.map(|failure| failure.into_partial(set.details_error.as_ref()));
    }

    /// Updates the outcomes of what is running, the last rollout, recent or unfinished deletes, and
    /// whatever left an instance failed. It goes on after a failure, and returns the first one.
    async fn update_relevant_outcomes(
        &self,
        set: &mut StackSet,
        now: Time,
    ) -> Result<(), AwsFailure> {
        let instances = set.instances.clone();
        let relevance = Relevance::new(set, &instances, now);
        let mut has_found_last_rollout = false;
        let mut is_newest = true;
        let mut first_failure = None;

        // The operations run from new to old.
        for operation in &mut set.operations {
            if operation.is_queued() {
                // It has no results yet. The empty outcome marks it as one to keep updated.
                operation.outcome.get_or_insert_default();
                continue;
            }
            let may_be_last_rollout = !has_found_last_rollout && may_be_rollout(operation);
            let is_relevant_delete = relevance.is_relevant_delete(operation);
            let is_relevant = may_be_last_rollout
                || is_relevant_delete
                || operation.is_active()
                || operation.outcome.is_some()
                || relevance.has_left_a_failure(operation);

            if is_relevant && operation.is_deployment() {
                let updated = self.update_outcome(operation, &instances, is_newest).await;
                first_failure = first_failure.or(updated.err());
                // Only a delete's request says whether it retained the stacks.
                if is_relevant_delete {
                    let described = self.read_request_if_missing(operation).await;
                    first_failure = first_failure.or(described.err());
                }
            }

            // A deployment to a single account is only a retry, so the search goes on past it.
            let is_retry = operation
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.accounts <= 1);
            if may_be_last_rollout && !is_retry {
                has_found_last_rollout = true;
            }
            is_newest = false;
        }
        match first_failure {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Updates one deployment's outcome, from the instances if they are enough, and otherwise from
    /// its results.
    async fn update_outcome(
        &self,
        deployment: &mut Operation,
        instances: &[Instance],
        is_newest: bool,
    ) -> Result<(), AwsFailure> {
        if deployment
            .outcome
            .as_ref()
            .is_some_and(|outcome| outcome.is_final)
        {
            return Ok(());
        }
        // The instances that a delete has removed are no longer there to be counted.
        if deployment.action == Action::Delete {
            return self.read_results(deployment).await;
        }
        let counted = outcome::from_instances(deployment, instances);
        if deployment.is_active() {
            return self
                .update_running_outcome(deployment, counted, instances.len())
                .await;
        }
        // Instances show only the present, so they can speak only for the newest operation.
        if is_newest && can_replace_results(&counted, deployment, instances) {
            deployment.outcome = Some(counted);
            return Ok(());
        }
        self.read_results(deployment).await
    }

    /// Combines two sources for a running deployment. Its results say how many accounts it targets,
    /// and `counted`, which comes from the instances, says how far it has come.
    async fn update_running_outcome(
        &self,
        deployment: &mut Operation,
        counted: OperationOutcome,
        instance_count: usize,
    ) -> Result<(), AwsFailure> {
        // Early results may be incomplete. If that is cheap, they are read again until the first
        // instance settles.
        let are_results_due = match &deployment.outcome {
            None => true,
            Some(earlier) => {
                let has_none_settled = earlier.sum(RegionTally::finished) == 0;
                earlier.accounts == 0 || (has_none_settled && instance_count <= LARGE_SET_INSTANCES)
            }
        };
        let do_instances_name_it = counted.accounts > 0;
        if are_results_due || !do_instances_name_it {
            self.read_results(deployment).await?;
        }
        if do_instances_name_it && let Some(targeted) = &deployment.outcome {
            deployment.outcome = Some(outcome::with_totals(counted, targeted));
        }
        Ok(())
    }

    async fn search_older_operations(
        &self,
        old: &StackSet,
        set: &mut StackSet,
    ) -> Result<(), AwsFailure> {
        self.find_main_rollout(set).await?;
        self.trace_failures(set).await?;
        self.locate_missed_failures(old, set).await
    }

    /// Reads the results of the deployments that have failed somewhere since the previous read.
    /// A later deployment may have repaired those instances, and the history of their accounts
    /// must still have the failure.
    async fn locate_missed_failures(
        &self,
        old: &StackSet,
        set: &mut StackSet,
    ) -> Result<(), AwsFailure> {
        let Some(newest_known) = old.operations.first() else {
            return Ok(());
        };
        let missed = set.operations.iter_mut().filter(|operation| {
            operation.created_at > newest_known.created_at
                && operation.is_deployment()
                && operation.failure_count() > 0
                && operation.outcome.is_none()
        });
        for deployment in missed.take(MAX_SEARCHED_OPERATIONS) {
            self.read_results(deployment).await?;
        }
        Ok(())
    }

    /// Reads results, from new to old, until it meets a rollout that reached most of the set.
    async fn find_main_rollout(&self, set: &mut StackSet) -> Result<(), AwsFailure> {
        let accounts = account_count(set);
        let rollouts = set
            .operations
            .iter_mut()
            .filter(|operation| may_be_rollout(operation));
        for rollout in rollouts.take(MAX_SEARCHED_OPERATIONS) {
            if rollout.outcome.is_none() {
                self.read_results(rollout).await?;
            }
            if is_main_rollout(rollout, accounts) {
                break;
            }
        }
        Ok(())
    }

    /// Reads results until it is known in which deployment each failed instance failed. After a
    /// drift check, an instance names that check as its last operation, and not the deployment.
    async fn trace_failures(&self, set: &mut StackSet) -> Result<(), AwsFailure> {
        let mut untraced_places = failed_places_that_name_no_deployment(set);
        let candidates = set
            .operations
            .iter_mut()
            .filter(|operation| may_have_left_failures(operation));
        for deployment in candidates.take(MAX_SEARCHED_OPERATIONS) {
            if untraced_places.is_empty() {
                break;
            }
            let may_have_failures = deployment.outcome.is_none() || deployment.failure_count() > 0;
            if may_have_failures && known_failures(deployment).is_none() {
                self.read_results(deployment).await?;
            }
            let failed_places = known_failures(deployment).unwrap_or_default();
            untraced_places.retain(|place| failed_places.binary_search(place).is_err());
        }
        Ok(())
    }

    /// Reads the operation's results, and sets its outcome from them.
    pub async fn read_results(&self, operation: &mut Operation) -> Result<(), AwsFailure> {
        let results = self.set_reader.list_results(self.id, &operation.id).await?;
        operation.outcome = Some(outcome::from_results(operation, &results));
        Ok(())
    }

    pub async fn read_request_if_missing(
        &self,
        operation: &mut Operation,
    ) -> Result<(), AwsFailure> {
        if operation.request.is_none() {
            let described = self
                .set_reader
                .describe_operation(self.id, &operation.id)
                .await?;
            operation.request = described.request;
        }
        Ok(())
    }
}

/// What makes an operation that has ended still matter to a verdict.
struct Relevance<'a> {
    now: Time,
    newest_delete_id: Option<OperationId>,
    /// The ids of the last operations of the instances that are not current.
    unfinished_ids: BTreeSet<&'a OperationId>,
    /// The ids of the last operations of the instances that have failed.
    failed_ids: BTreeSet<&'a OperationId>,
}

impl<'a> Relevance<'a> {
    fn new(set: &StackSet, instances: &'a [Instance], now: Time) -> Self {
        let mut unfinished_ids = BTreeSet::new();
        let mut failed_ids = BTreeSet::new();
        for instance in instances {
            let Some(operation_id) = &instance.last_operation else {
                continue;
            };
            if instance.status != InstanceStatus::Current {
                unfinished_ids.insert(operation_id);
            }
            if has_failed(instance) {
                failed_ids.insert(operation_id);
            }
        }
        let newest_delete = set
            .deployments()
            .find(|deployment| deployment.action == Action::Delete);
        Self {
            now,
            newest_delete_id: newest_delete.map(|delete| delete.id.clone()),
            unfinished_ids,
            failed_ids,
        }
    }

    /// Whether the operation is a delete that is recent, is the set's newest, or left an instance
    /// behind.
    fn is_relevant_delete(&self, operation: &Operation) -> bool {
        is_recent_delete(operation, self.now)
            || self.newest_delete_id.as_ref() == Some(&operation.id)
            || (operation.action == Action::Delete && self.unfinished_ids.contains(&operation.id))
    }

    fn has_left_a_failure(&self, operation: &Operation) -> bool {
        self.failed_ids.contains(&operation.id)
    }
}

/// Whether the outcome that was `counted` from the instances says all that the results would.
fn can_replace_results(
    counted: &OperationOutcome,
    deployment: &Operation,
    instances: &[Instance],
) -> bool {
    let counted_failures = counted.sum(|region| region.failed);
    let agrees_with_aws = deployment
        .failed_instances
        .is_none_or(|reported| reported == counted_failures);
    // Only the results have an account gate's own reason.
    let mut reasons = instances
        .iter()
        .filter_map(|instance| instance.reason.as_ref());
    let has_gate_failure = reasons.any(|reason| reason.contains("AccountGate"));
    counted.is_final && counted.accounts > 0 && agrees_with_aws && !has_gate_failure
}

fn failed_places_that_name_no_deployment(set: &StackSet) -> Vec<Place> {
    let mut places = Vec::new();
    for instance in set.instances.iter().filter(|instance| has_failed(instance)) {
        let last_operation = instance
            .last_operation
            .as_ref()
            .and_then(|id| set.operation(id));
        if !last_operation.is_some_and(Operation::is_deployment) {
            places.push(instance.place.clone());
        }
    }
    places
}

fn may_have_left_failures(operation: &Operation) -> bool {
    operation.is_deployment() && !operation.is_active() && operation.failed_instances != Some(0)
}

fn has_failed(instance: &Instance) -> bool {
    instance.detailed_status == Some(DetailedStatus::Failed)
}
