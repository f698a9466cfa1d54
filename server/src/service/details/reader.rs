//! Reads each kind of detail through its cache.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rollcall_core::assess::organization::PlaceInventory;
use rollcall_core::assess::stack::root_cause::StackEventLog;
use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::assess::stackset::{AssessedSet, outcome};
use rollcall_core::model::{
    ChangeSet, Instance, MAX_OPERATION_ID_LENGTH, Operation, OperationId, OperationReport,
    OperationRequest, Place, ResourceDrift, Stack, StackId, Text,
};
use tokio::sync::Semaphore;

use super::change_sets::read_pending_change_sets;
use super::error::DetailError;
use super::events::read_event_log;
use super::key::{DetailKey, OperationProgress};
use crate::aws::{Aws, AwsFailure, PlaceReader, Priority, SetDescription, SetReader};
use crate::service::cache::{Expiry, TypedCache};
use crate::service::error::Error;

/// A read that would exceed this number is refused rather than queued.
const MAX_CONCURRENT_READS: usize = 48;
/// How many answers of each kind are kept.
const CACHE_CAPACITY: u64 = 128;
const CACHE_LIFETIME: Duration = Duration::from_secs(30);
/// Only a deployment changes overrides, and their key names the set's latest. So they are kept for
/// longer, and a prediction that ran out of time goes on from them when it is asked for again.
const OVERRIDES_LIFETIME: Duration = Duration::from_secs(60 * 60);
const OVERRIDES_CAPACITY: u64 = 20_000;
/// What an operation was aimed at never changes.
const REQUESTS_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const REQUESTS_CAPACITY: u64 = 1000;
/// How long a caller waits for a read. The read itself goes on, to serve the next request.
const TIMEOUT: Duration = Duration::from_secs(20);

type DetailCache<Value> = TypedCache<DetailKey, Value>;
type DetailResult<Value> = Result<Arc<Value>, DetailError>;

/// Reads details from AWS on request, and caches them briefly.
pub struct Details {
    aws: Arc<Aws>,
    /// One permit for each read that may be running.
    permits: Arc<Semaphore>,
    event_logs: DetailCache<StackEventLog>,
    change_sets: DetailCache<Vec<ChangeSet>>,
    drifts: DetailCache<Vec<ResourceDrift>>,
    operations: DetailCache<OperationReport>,
    requests: DetailCache<OperationRequest>,
    set_descriptions: DetailCache<SetDescription>,
    templates: DetailCache<String>,
    overrides: DetailCache<BTreeMap<Text, Text>>,
}

/// An operation, and the outcome of asking AWS for its results.
pub struct OperationDetails {
    /// The operation with its results counted, or as it is stored if the read failed.
    pub operation: Operation,
    pub report: DetailResult<OperationReport>,
}

impl Details {
    pub fn new(aws: Arc<Aws>) -> Self {
        Self {
            aws,
            permits: Arc::new(Semaphore::new(MAX_CONCURRENT_READS)),
            event_logs: new_cache(),
            change_sets: new_cache(),
            drifts: new_cache(),
            operations: new_cache(),
            requests: TypedCache::new(REQUESTS_CAPACITY, Expiry::AfterWrite(REQUESTS_LIFETIME)),
            set_descriptions: new_cache(),
            templates: new_cache(),
            overrides: TypedCache::new(OVERRIDES_CAPACITY, Expiry::AfterWrite(OVERRIDES_LIFETIME)),
        }
    }

    /// Reads the events that explain a stack's latest operation.
    pub async fn stack_events(
        &self,
        inventory: &PlaceInventory,
        stack: &Stack,
    ) -> DetailResult<StackEventLog> {
        let key = stack_key(inventory, stack);
        self.read_events(&inventory.place, &stack.id, key).await
    }

    /// Reads the events of an instance's stack. It goes by the ARN, which still works after a
    /// failed create has deleted the stack.
    pub async fn instance_events(
        &self,
        instance: &Instance,
        arn: &StackId,
        state: InstanceState,
    ) -> DetailResult<StackEventLog> {
        let key = DetailKey::InstanceEvents {
            arn: arn.clone(),
            last_operation: instance.last_operation.clone(),
            state,
        };
        self.read_events(&instance.place, arn, key).await
    }

    async fn read_events(
        &self,
        place: &Place,
        arn: &StackId,
        key: DetailKey,
    ) -> DetailResult<StackEventLog> {
        let read = read_event_log(self.place_reader(place), arn.clone());
        self.read_cached(&self.event_logs, key, read).await
    }

    /// Reads a stack's change sets that have not been run yet.
    pub async fn change_sets(
        &self,
        inventory: &PlaceInventory,
        stack: &Stack,
    ) -> DetailResult<Vec<ChangeSet>> {
        let key = stack_key(inventory, stack);
        let read = read_pending_change_sets(self.place_reader(&inventory.place), stack.id.clone());
        self.read_cached(&self.change_sets, key, read).await
    }

    /// Reads what a stack's last drift check found.
    pub async fn stack_drift(
        &self,
        inventory: &PlaceInventory,
        stack: &Stack,
    ) -> DetailResult<Vec<ResourceDrift>> {
        let key = stack_key(inventory, stack);
        let reader = self.place_reader(&inventory.place);
        let arn = stack.id.clone();
        let read = async move { reader.list_drifts(&arn).await };
        self.read_cached(&self.drifts, key, read).await
    }

    /// Reads the template that a stack runs.
    pub async fn stack_template(
        &self,
        inventory: &PlaceInventory,
        stack: &Stack,
    ) -> DetailResult<String> {
        let key = DetailKey::StackTemplate {
            arn: stack.id.clone(),
            changed_at: stack.changed_at(),
        };
        let reader = self.place_reader(&inventory.place);
        let arn = stack.id.clone();
        let read = async move { reader.read_template(&arn).await };
        self.read_cached(&self.templates, key, read).await
    }

    /// Reads the template of the stack that is nested in `root` under `path`, such as `Data/Logs`.
    pub async fn nested_template(
        &self,
        inventory: &PlaceInventory,
        root: &Stack,
        path: &Text,
    ) -> DetailResult<String> {
        let key = DetailKey::NestedTemplate {
            root: root.id.clone(),
            root_changed_at: root.changed_at(),
            path: path.clone(),
        };
        let reader = self.place_reader(&inventory.place);
        let mut arn = root.id.to_string();
        let path = path.clone();
        let read = async move {
            for logical_id in path.split('/') {
                arn = reader.find_nested_stack(&arn, logical_id).await?;
            }
            reader.read_template(&arn).await
        };
        self.read_cached(&self.templates, key, read).await
    }

    /// Reads what the set's drift check `check` found in the instance at `place`.
    pub async fn instance_drift(
        &self,
        set: &AssessedSet,
        place: &Place,
        check: &Operation,
    ) -> DetailResult<Vec<ResourceDrift>> {
        let key = DetailKey::InstanceDrift {
            set: set.summary.id.clone(),
            place: place.clone(),
            check: check.id.clone(),
        };
        let reader = self.set_reader(set);
        let set_id = set.summary.id.clone();
        let place = place.clone();
        let check_id = check.id.clone();
        let read = async move { reader.list_drifts(&set_id, &place, &check_id).await };
        self.read_cached(&self.drifts, key, read).await
    }

    /// Reads the parameter overrides of the instance at `place`.
    pub async fn overrides(
        &self,
        set: &AssessedSet,
        place: &Place,
    ) -> DetailResult<BTreeMap<Text, Text>> {
        let deployment = set.last_deployment();
        let key = DetailKey::InstanceOverrides {
            set: set.summary.id.clone(),
            place: place.clone(),
            deployment: deployment.map(|operation| operation.id.clone()),
            deployment_ended_at: deployment.and_then(|operation| operation.ended_at),
        };
        let reader = self.set_reader(set);
        let set_id = set.summary.id.clone();
        let place = place.clone();
        let read = async move { reader.read_overrides(&set_id, &place).await };
        self.read_cached(&self.overrides, key, read).await
    }

    /// Reads a set's present parameters and template.
    pub async fn describe_set(&self, set: &AssessedSet) -> DetailResult<SetDescription> {
        let key = DetailKey::SetDescription {
            set: set.summary.id.clone(),
            tried_at: set.observed.read.tried_at,
        };
        let reader = self.set_reader(set);
        let set_id = set.summary.id.clone();
        let read = async move { reader.describe_set(&set_id).await };
        self.read_cached(&self.set_descriptions, key, read).await
    }

    /// Lists a set's newest operations. They are not cached, since the caller asks what is new.
    pub async fn newest_operations(
        &self,
        set: &AssessedSet,
    ) -> Result<Vec<Operation>, DetailError> {
        let reader = self.set_reader(set);
        let first_page = reader.list_newest_operations(&set.summary.id);
        match tokio::time::timeout(TIMEOUT, first_page).await {
            Ok(listed) => Ok(listed?),
            Err(_elapsed) => Err(DetailError::Slow),
        }
    }

    /// Reads an operation and its results. If that fails and the operation is stored, this returns
    /// the stored one, with the failure beside it.
    pub async fn operation_details(
        &self,
        set: &AssessedSet,
        id: &str,
    ) -> Result<OperationDetails, Error> {
        let stored = stored_operation(set, id);
        if stored.is_none() && !could_be_operation_id(id) {
            let name = &set.summary.name;
            return Err(Error::NotFound(format!("{name} has no operation {id}.")));
        }
        let report = self.operation_report(set, id).await;
        let operation = match (&report, stored) {
            (Ok(report), _) => Operation {
                outcome: Some(outcome::from_results(&report.operation, &report.results)),
                ..report.operation.clone()
            },
            (Err(_), Some(stored)) => stored.clone(),
            (Err(error), None) => return Err(error.clone().into()),
        };
        Ok(OperationDetails { operation, report })
    }

    /// Returns an operation with its results counted. It asks AWS only if the stored counts may
    /// still change, and fails if there are no counts at all.
    pub async fn counted_operation(&self, set: &AssessedSet, id: &str) -> Result<Operation, Error> {
        if let Some(stored) = stored_operation(set, id)
            && let Some(outcome) = &stored.outcome
            && outcome.is_final
        {
            return Ok(stored.clone());
        }
        let OperationDetails { operation, report } = self.operation_details(set, id).await?;
        match report {
            Err(error) if operation.outcome.is_none() => Err(error.into()),
            _ => Ok(operation),
        }
    }

    /// Reads which OUs and accounts an operation was aimed at.
    pub async fn operation_request(
        &self,
        set: &AssessedSet,
        id: &OperationId,
    ) -> DetailResult<OperationRequest> {
        let key = DetailKey::Operation {
            set: set.summary.id.clone(),
            id: id.clone(),
            progress: None,
        };
        let reader = self.set_reader(set);
        let set_id = set.summary.id.clone();
        let id = id.clone();
        let read = async move {
            let operation = reader.describe_operation(&set_id, &id).await?;
            Ok(operation.request.unwrap_or_default())
        };
        self.read_cached(&self.requests, key, read).await
    }

    async fn operation_report(&self, set: &AssessedSet, id: &str) -> DetailResult<OperationReport> {
        let key = DetailKey::Operation {
            set: set.summary.id.clone(),
            id: id.into(),
            progress: stored_operation(set, id).map(OperationProgress::from),
        };
        let reader = self.set_reader(set);
        let set_id = set.summary.id.clone();
        let id = OperationId::from(id);
        let read = async move {
            let operation = reader.describe_operation(&set_id, &id).await?;
            let results = reader.list_results(&set_id, &id).await?;
            Ok(OperationReport { operation, results })
        };
        self.read_cached(&self.operations, key, read).await
    }

    /// Returns the answer that is cached under `key`, or else runs `read` and caches its answer.
    async fn read_cached<Value: Send + Sync + 'static>(
        &self,
        cache: &DetailCache<Value>,
        key: DetailKey,
        read: impl Future<Output = Result<Value, AwsFailure>> + Send + 'static,
    ) -> DetailResult<Value> {
        // The permit is taken inside the read, so a cached or shared answer needs none.
        let permits = self.permits.clone();
        let limited_read = async move {
            let _permit = permits.try_acquire().map_err(|_| DetailError::Busy)?;
            read.await.map_err(DetailError::Aws)
        };
        // The read is a task of its own, so that it fills the cache even if this caller gives up.
        let cache = cache.clone();
        let task = tokio::spawn(async move { cache.get_or_read(key, limited_read).await });
        match tokio::time::timeout(TIMEOUT, task).await {
            Ok(Ok(answer)) => answer.map_err(Arc::unwrap_or_clone),
            Ok(Err(_)) | Err(_) => Err(DetailError::Slow),
        }
    }

    fn place_reader(&self, place: &Place) -> PlaceReader {
        PlaceReader::new(&self.aws, place, Priority::Urgent)
    }

    fn set_reader(&self, set: &AssessedSet) -> SetReader {
        SetReader::new(&self.aws, &set.admin_place, Priority::Urgent)
    }
}

fn new_cache<Value: Send + Sync + 'static>() -> DetailCache<Value> {
    TypedCache::new(CACHE_CAPACITY, Expiry::AfterWrite(CACHE_LIFETIME))
}

fn stack_key(inventory: &PlaceInventory, stack: &Stack) -> DetailKey {
    DetailKey::Stack {
        arn: stack.id.clone(),
        place_tried_at: inventory.observed.read.tried_at,
    }
}

fn stored_operation<'a>(set: &'a AssessedSet, id: &str) -> Option<&'a Operation> {
    set.data()?.operation(id)
}

/// Whether `text` has the form of an operation's id, and so is worth asking AWS about.
fn could_be_operation_id(text: &str) -> bool {
    (1..=MAX_OPERATION_ID_LENGTH).contains(&text.len())
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '-')
}
