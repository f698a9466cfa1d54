//! Reads one set, or one of its operations, from AWS and judges it.
//!
//! Listing the instances of a large set takes many calls, so this takes shortcuts while
//! such a set is being deployed. A shortcut can only ever answer that the rollout is in progress.

use std::sync::Arc;

use rollcall_core::assess::snapshot::gate_decision::Requirement;
use rollcall_core::assess::stackset::gate::group_failures_with_details;
use rollcall_core::assess::stackset::judged_deployment::{
    JudgedPart, choose_deployment, has_failed_or_was_stopped,
};
use rollcall_core::assess::stackset::rollout::{Counts, Rollout, RolloutState};
use rollcall_core::model::{ListedSet, Moment, Operation, OperationId, StackSet, Time};
use tokio::time::Instant;

use super::operations::OperationReader;
use super::read::{GateAttempt, GateRead};
use super::request::GateCriteria;
use super::requirements::RequirementCheck;
use super::shared_reads::Timed;
use super::shortfall::Shortfall;
use crate::aws::{AwsFailure, Priority, SetReader};
use crate::collect::PublishedFleet;
use crate::collect::read::{LARGE_SET_INSTANCES, ReadPurpose, Reader, read_set, read_set_for_gate};
use crate::wire::GateOperation;

/// The results of at most this many deployments are read, to find one in the judged accounts.
const MAX_DEPLOYMENTS_SEARCHED: usize = 5;

/// Makes the gate's reads of sets and operations.
pub struct RolloutJudge {
    reader: Arc<Reader>,
    published: Arc<PublishedFleet>,
    operations: OperationReader,
}

impl RolloutJudge {
    pub fn new(reader: Arc<Reader>, published: Arc<PublishedFleet>) -> Self {
        Self {
            operations: OperationReader::new(reader.clone(), published.clone()),
            reader,
            published,
        }
    }

    /// Judges the set by `criteria`, from a read that began after `fresh_after`.
    pub async fn read_and_judge(
        &self,
        listed: &ListedSet,
        criteria: &GateCriteria,
        fresh_after: Instant,
    ) -> Timed<GateAttempt> {
        let check = RequirementCheck {
            reader: &self.reader,
            published: &self.published,
            listed,
            criteria,
            fresh_after: fresh_after.into(),
        };
        if criteria.required.contains(&Requirement::Current) {
            read_set(&self.reader, listed, ReadPurpose::Release).await;
        }

        let began;
        let outcome;
        if let Some(operation_id) = &criteria.operation {
            began = Moment::now();
            outcome = self.judge_one_operation(operation_id, &check).await;
        } else {
            let (read_began, set) = self.read_whole_set(listed, fresh_after).await;
            began = read_began;
            outcome = match set {
                Ok(set) => self.judge_whole_set(set, &check).await,
                Err(failure) => Err(failure.message),
            };
        }
        Timed {
            began: began.instant.into(),
            value: GateAttempt {
                read_at: began.time,
                outcome,
            },
        }
    }

    /// Reads the set's operations and instances. Also returns when that read began, which is in the
    /// past if the poller's latest listing is fresh enough to be used.
    async fn read_whole_set(
        &self,
        listed: &ListedSet,
        fresh_after: Instant,
    ) -> (Moment, Result<Arc<StackSet>, AwsFailure>) {
        let began = Moment::now();
        match self.stored_set_if_large_and_deploying(listed).await {
            Some(set) => (began, Ok(set)),
            None => read_set_for_gate(&self.reader, listed, fresh_after.into()).await,
        }
    }

    /// Returns the set as the poller has it, if it is large and AWS confirms that its deployment is
    /// still active. That one call saves waiting for a listing of all its instances.
    async fn stored_set_if_large_and_deploying(&self, listed: &ListedSet) -> Option<Arc<StackSet>> {
        let set_id = &listed.summary.id;
        let set = self.reader.fact_store.document_if_read_ok(set_id)?;
        if set.instances.len() <= LARGE_SET_INSTANCES {
            return None;
        }
        let deployment = set.active_deployment()?;
        let set_reader = self.set_reader(listed);
        let described = set_reader
            .describe_operation(set_id, &deployment.id)
            .await
            .ok()?;
        if described.is_active() {
            Some(set)
        } else {
            None
        }
    }

    /// Judges a set by all of its instances and, once its rollout has settled, by the requirements.
    async fn judge_whole_set(
        &self,
        set: Arc<StackSet>,
        check: &RequirementCheck<'_>,
    ) -> Result<GateRead, String> {
        let criteria = check.criteria;
        let directory = self.published.fleet().snapshot.directory.clone();
        if !directory.is_known() {
            return Err("The organization has not been read yet.".to_owned());
        }
        let part = JudgedPart {
            set: &set,
            directory: &directory,
            filter: &criteria.account_filter,
        };

        // 1. There is no verdict before the deployment or the release that the caller awaits.
        let deployments = self.find_deployments(&part, check).await?;
        let deployment = choose_deployment(&deployments);
        let mut read = read_of_rollout(&part, deployment);
        if let Some(since) = criteria.since
            && deployment.is_none()
        {
            return Ok(read.into_unknown(describe_absent_deployment(since, criteria)));
        }
        if let Some(mismatch) = criteria.describe_other_release(&set) {
            return Ok(read.into_unknown(mismatch));
        }

        // 2. Nor is there one while the set is being deployed, with two exceptions.
        if !read.result.is_settled() {
            if criteria.fails_fast
                && let Some(failure) = self.find_first_failure(&deployments, check).await?
            {
                return Ok(GateRead {
                    action: None,
                    deployed_at: read.deployed_at,
                    ..failure
                });
            }
            if !check.may_pass_beside_deployments(&part) {
                return Ok(read);
            }
        }

        // 3. The check judges the set again, so its figures replace those above.
        let (decision, snapshot) = check.decide_on_rollout(set.clone()).await;
        let verdict = &snapshot.sets[0].verdict;
        read.counts = verdict.counts;
        read.causes = verdict.causes.clone().into();
        let shortfall = Shortfall::in_set(&snapshot, &criteria.required);
        read = read.with_decision(decision, shortfall);

        if let Some(deployment) = deployment
            && has_failed_or_was_stopped(deployment)
            && criteria.since.is_some()
            && read.would_pass()
        {
            let status = &deployment.status;
            read = read.into_failure(format!("The deployment ended {status}."));
        }
        if let Some(since) = criteria.since {
            read.notes
                .extend(part.describe_instances_deployed_before(since));
            read.notes
                .extend(describe_earlier_setback(&deployments, deployment));
        }
        Ok(check.confirm_release(read, &snapshot).await)
    }

    /// Returns the deployments that a verdict on the judged accounts can be about, newest first.
    async fn find_deployments<'a>(
        &self,
        part: &JudgedPart<'a>,
        check: &RequirementCheck<'_>,
    ) -> Result<Vec<&'a Operation>, String> {
        let mut deployments = part.deployments();
        let Some(since) = check.criteria.since else {
            return Ok(deployments);
        };
        deployments.retain(|deployment| deployment.created_at > since);
        if !deployments.is_empty() || !part.has_hidden_deployment() {
            return Ok(deployments);
        }

        // After a drift check, only a deployment's results show where it went.
        let newest_first = part.set.deployments();
        let candidates: Vec<&Operation> = newest_first
            .take_while(|deployment| deployment.created_at > since)
            .take(MAX_DEPLOYMENTS_SEARCHED)
            .collect();
        for candidate in candidates {
            let read = self
                .operations
                .read(check.listed, &candidate.id, check.criteria);
            let places = read.await?.reached_places;
            if places
                .iter()
                .any(|place| part.certainly_includes(&place.account))
            {
                return Ok(vec![candidate]);
            }
        }
        Ok(Vec::new())
    }

    /// Returns the verdict of `--fail-fast` if one of the active deployments has failed in a judged
    /// account. A failure that an earlier deployment left behind does not count.
    async fn find_first_failure(
        &self,
        deployments: &[&Operation],
        check: &RequirementCheck<'_>,
    ) -> Result<Option<GateRead>, String> {
        for deployment in deployments {
            if !deployment.is_active() || deployment.is_queued() {
                continue;
            }
            let read = self
                .operations
                .read(check.listed, &deployment.id, check.criteria);
            let read = read.await?;
            if read.result == RolloutState::InProgress && read.counts.failed > 0 {
                return Ok(Some(fail_fast(read, &deployment.id, check)));
            }
        }
        Ok(None)
    }

    /// Judges an operation by its own results and, once it has settled, by the requirements.
    async fn judge_one_operation(
        &self,
        id: &OperationId,
        check: &RequirementCheck<'_>,
    ) -> Result<GateRead, String> {
        let criteria = check.criteria;
        let mut read = self.operations.read(check.listed, id, criteria).await?;
        if let Some(since) = criteria.since
            && read.deployed_at <= Some(since)
        {
            return Ok(read.into_unknown(format!("No deployment was created after {since}.")));
        }
        if read.result == RolloutState::InProgress && criteria.fails_fast && read.counts.failed > 0
        {
            return Ok(fail_fast(read, id, check));
        }
        if !read.result.is_settled() {
            return Ok(read);
        }

        let (decision, snapshot) = check.decide_on_operation(&read).await;
        if let (Some(action), Some(set)) = (&read.action, snapshot.sets[0].data()) {
            read.causes = group_failures_with_details(id, action, &read.unsuccessful, set).into();
        }
        let shortfall = Shortfall::in_operation(
            &snapshot,
            &read.unsuccessful,
            &read.reached_places,
            &criteria.required,
        );
        read = read.with_decision(decision, shortfall);
        if read.would_pass() {
            read = check.confirm_release(read, &snapshot).await;
        }
        Ok(read)
    }

    fn set_reader(&self, listed: &ListedSet) -> SetReader {
        SetReader::new(&self.reader.aws, &listed.admin_place, Priority::Urgent)
    }
}

/// Judges the rollout as a whole, and counts the instances in the judged accounts.
fn read_of_rollout(part: &JudgedPart, deployment: Option<&Operation>) -> GateRead {
    let rollout = Rollout::new(Some(part.set), part.directory);
    let mut counts = Counts::default();
    for (instance, &state) in part.set.instances.iter().zip(&rollout.instance_states) {
        if part
            .filter
            .includes(&instance.place.account, part.directory)
        {
            counts.add(state);
        }
    }

    let mut read = GateRead::new(rollout.state, counts, Vec::new());
    if !part.filter.selects_part() {
        read.causes = rollout.causes.into();
    }
    read.deployed_at = part
        .set
        .deployments()
        .next()
        .map(|newest| newest.created_at);
    if let Some(deployment) = deployment {
        let failed_elsewhere = part.count_failures_elsewhere(deployment);
        read.operation = Some(GateOperation::new(deployment, failed_elsewhere));
    }
    read
}

/// Returns a note if a deployment other than the judged one has failed or was stopped. The judged
/// one may be its retry, or may have nothing to do with it.
fn describe_earlier_setback(
    newest_first: &[&Operation],
    judged: Option<&Operation>,
) -> Option<String> {
    let judged = judged?;
    let earlier = newest_first
        .iter()
        .find(|other| other.id != judged.id && has_failed_or_was_stopped(other))?;
    Some(format!(
        "Another deployment since that time, the {} operation {}, ended {}.",
        earlier.action, earlier.id, earlier.status
    ))
}

fn describe_absent_deployment(since: Time, criteria: &GateCriteria) -> String {
    if criteria.account_filter.selects_part() {
        format!("No deployment that was created after {since} has reached these accounts.")
    } else {
        format!("No deployment was created after {since}.")
    }
}

/// Turns the read of an active operation that has a failure into a verdict.
fn fail_fast(read: GateRead, id: &OperationId, check: &RequirementCheck) -> GateRead {
    let snapshot = check.evidence().snapshot_as_stored();
    let shortfall = Shortfall::in_active_operation(&snapshot, id, &read.unsuccessful);
    let failure = read.into_failure("The operation is still running.".to_owned());
    GateRead {
        shortfall: Arc::new(shortfall),
        ..failure
    }
}
