//! The pipeline gate. It answers only from a read begun after it was asked, and waiting callers share those reads.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use moka::future::Cache;
use tokio::time::{Instant, timeout_at};

use super::Collector;
use super::shared::SharedReads;
use super::stackset::{Depth, LARGE, Lane};
use crate::assess::reasons::causes::Cause;
use crate::assess::stackset::gate::judge_operation;
use crate::assess::stackset::rollout::{Counts, Rollout, RolloutState};
use crate::aws::{FailureKind, Priority, SetReader};
use crate::fleet::{SetLookupError, pick_set};
use crate::model::{ListedSet, Operation, OperationReport, ReadState, RegionTally, SetId, Text, Time};

/// Even a caller that will not wait gets the time that one read takes.
const FIRST_READ: Duration = Duration::from_secs(15);

pub struct Gates {
    sets: SharedReads<(SetId, Option<Text>), GateAnswer>,
    /// Whether the lists were read well enough to call a set not found.
    lists: SharedReads<(), bool>,
    /// Verdicts on large operations that have ended. They cannot change, and take longer to read than a request may.
    settled: Cache<(SetId, Text), (Operation, Judged)>,
}

impl Default for Gates {
    fn default() -> Self {
        Self { sets: SharedReads::default(), lists: SharedReads::default(), settled: Cache::new(64) }
    }
}

pub struct GateRequest {
    pub set: String,
    pub operation: Option<Text>,
    pub since: Option<Time>,
    pub wait: Duration,
}

#[derive(Clone, Debug)]
pub struct GateAnswer {
    pub result: RolloutState,
    pub counts: Counts,
    pub read_at: Option<Time>,
    pub stackset: Option<SetId>,
    /// Why it is unknown.
    pub reason: Option<String>,
    pub causes: Arc<Vec<Cause>>,
    deployed_at: Option<Time>,
}

impl GateAnswer {
    fn unknown(reason: impl Into<String>) -> Self {
        let (counts, causes) = Default::default();
        Self {
            result: RolloutState::Unknown,
            counts,
            read_at: None,
            stackset: None,
            reason: Some(reason.into()),
            causes,
            deployed_at: None,
        }
    }
}

impl Collector {
    pub async fn gate(self: &Arc<Self>, request: GateRequest) -> Result<GateAnswer, SetLookupError> {
        let arrived = Instant::now();
        let mut answer = GateAnswer::unknown("AWS has not answered yet.");
        let (mut after, mut deadline) = (arrived, arrived + request.wait.max(FIRST_READ));
        while let Ok(looked) = timeout_at(deadline, self.look(&request, arrived, after)).await {
            (after, answer) = looked?;
            deadline = arrived + request.wait;
            let next = (after + self.settings.running_pace()).max(Instant::now());
            if answer.result.is_settled()
                || timeout_at(deadline, tokio::time::sleep_until(next)).await.is_err()
                || deadline <= Instant::now()
            {
                break;
            }
        }
        Ok(answer)
    }

    async fn look(
        self: &Arc<Self>,
        request: &GateRequest,
        arrived: Instant,
        after: Instant,
    ) -> Result<(Instant, GateAnswer), SetLookupError> {
        let find =
            || pick_set(self.ledger.view(|facts| facts.listed_sets()).into_values(), |set| &set.summary, &request.set);
        let relist = || self.gates.lists.get((), after, self.clone().relist());
        let unknown = |reason: &str| Ok((Instant::now(), GateAnswer::unknown(reason)));
        if !self.is_verified() || find().is_err() {
            let is_certain = relist().await.is_some_and(|(_, is_certain)| is_certain);
            if !self.is_verified() {
                return unknown("The organization cannot be read.");
            } else if !is_certain && matches!(find(), Err(SetLookupError::NotFound)) {
                return unknown("The set is not known, and not every list of StackSets could be read.");
            }
        }
        let mut listed = find()?;
        loop {
            let key = (listed.summary.id.clone(), request.operation.clone());
            let read =
                self.gates.sets.get(key, after, self.clone().read_for_gate(listed.clone(), request.operation.clone()));
            let Some((began, mut answer)) = read.await else { return unknown("The read was interrupted.") };
            // A deleted set still answers, as an empty one, and its name may since have gone to a new set.
            if matches!(answer.result, RolloutState::Empty | RolloutState::Unknown) {
                self.gates.lists.get((), arrived, self.clone().relist()).await;
                let again = find()?;
                if again.summary.id != listed.summary.id {
                    listed = again;
                    continue;
                }
            }
            if let Some(since) =
                request.since.filter(|&since| answer.read_at.is_some() && answer.deployed_at <= Some(since))
            {
                answer = GateAnswer {
                    result: RolloutState::Unknown,
                    reason: Some(format!("No deployment was created after {since}.")),
                    causes: Arc::default(),
                    ..answer
                };
            }
            return Ok((began, GateAnswer { stackset: Some(listed.summary.id), ..answer }));
        }
    }

    async fn relist(self: Arc<Self>) -> bool {
        if !self.is_verified() && !matches!(self.verify().await, Ok(Ok(_))) {
            return false;
        }
        let routes = self.watched_routes();
        let lists = join_all(routes.iter().map(|route| self.read_set_list(route, Priority::Urgent))).await;
        let has_every_route = self.status().journal.has_baseline;
        has_every_route
            && lists.iter().any(|list| list.read.is_ok())
            && lists.iter().all(|list| list.read.state != ReadState::Error)
    }

    async fn read_for_gate(self: Arc<Self>, listed: ListedSet, operation: Option<Text>) -> GateAnswer {
        let began = Time::now();
        let judged = match operation {
            Some(operation) => self.judge_one(&listed, &operation).await,
            None => self.judge_whole(listed).await,
        };
        match judged {
            Ok((result, counts, causes, deployed_at)) => GateAnswer {
                result,
                counts,
                read_at: Some(began),
                stackset: None,
                reason: None,
                causes: Arc::new(causes),
                deployed_at,
            },
            Err(reason) => GateAnswer::unknown(reason),
        }
    }

    async fn judge_whole(self: &Arc<Self>, listed: ListedSet) -> Result<Judged, String> {
        let observed = self.read_set(&listed, Depth::Gate, &mut Lane::default()).await;
        let directory = self.fleet().directory.clone();
        if !observed.read.is_ok() || !directory.is_known() {
            return Err(observed.read.error.unwrap_or_else(|| "The organization has not been read yet.".to_owned()));
        }
        let rollout = Rollout::of(observed.data.as_deref(), &directory);
        let deployed_at = observed.data.as_ref().and_then(|set| Some(set.deployments().next()?.created_at));
        Ok((rollout.state, rollout.counts, rollout.causes, deployed_at))
    }

    async fn judge_one(&self, listed: &ListedSet, id: &str) -> Result<Judged, String> {
        let (reader, set) = (SetReader::new(&self.aws, &listed.route, Priority::Urgent), &listed.summary.id);
        let operation = reader.operation(set, id).await.map_err(|failure| match failure.kind {
            FailureKind::NotFound => format!("The set has no operation {id}."),
            _ => failure.message,
        })?;
        let created_at = Some(operation.created_at);
        if let Some(counts) = self.polled_counts(set, &operation) {
            return Ok((RolloutState::InProgress, counts, Vec::new(), created_at));
        }
        let key = (set.clone(), operation.id.clone());
        if let Some((_, judged)) = self.gates.settled.get(&key).await.filter(|(it, _)| it.reports_same_as(&operation)) {
            return Ok(judged);
        }
        let results = reader.results(set, id).await.map_err(|failure| failure.message)?;
        let report = OperationReport { operation, results };
        let (result, counts, causes) = judge_operation(&report);
        let judged = (result, counts, causes, created_at);
        if result.is_settled() && counts.total > LARGE {
            self.gates.settled.insert(key, (report.operation, judged.clone())).await;
        }
        Ok(judged)
    }

    /// The progress of a large running operation as the poller has it, which saves paging through its results.
    fn polled_counts(&self, set: &SetId, operation: &Operation) -> Option<Counts> {
        let outcome = self
            .ledger
            .view(|facts| facts.stacksets.get(set)?.data.as_ref()?.operation(&operation.id)?.outcome.clone())?;
        let total = outcome.sum(RegionTally::accounts);
        (operation.is_active() && total > LARGE).then(|| Counts {
            total,
            current: outcome.sum(|region| region.succeeded),
            failed: outcome.sum(|region| region.failed),
            cancelled: outcome.sum(|region| region.cancelled),
            running: outcome.sum(|region| region.running),
            pending: outcome.sum(|region| region.pending),
            ..Counts::default()
        })
    }
}

/// The verdict, its evidence, and when the deployment that it is about was created.
type Judged = (RolloutState, Counts, Vec<Cause>, Option<Time>);
