//! Reads one operation for the gate, and judges its results.
//!
//! Listing the results of a large operation takes many calls, so this takes shortcuts while it is
//! active. A shortcut can only ever answer that the operation is in progress.

use std::sync::Arc;

use itertools::Itertools;
use rollcall_core::assess::stackset::gate::{AccountFilter, judge_operation};
use rollcall_core::assess::stackset::rollout::{Counts, RolloutState};
use rollcall_core::model::{
    ListedSet, Operation, OperationId, OperationReport, OperationResult, RegionTally, ResultStatus,
    SetId,
};

use super::read::GateRead;
use super::request::GateCriteria;
use crate::aws::{FailureKind, Priority, SetReader};
use crate::collect::PublishedFleet;
use crate::collect::read::{LARGE_SET_INSTANCES, Reader};
use crate::service::cache::{Expiry, TypedCache};
use crate::wire::Gate;

const SETTLED_OPERATIONS_KEPT: u64 = 64;

/// Makes the gate's reads of single operations.
pub struct OperationReader {
    reader: Arc<Reader>,
    published: Arc<PublishedFleet>,
    /// The verdicts on large operations that have ended. They cannot change, and their results take
    /// longer to read than a request may.
    settled_operations: TypedCache<ResultsKey, SettledOperation>,
}

/// The verdict on an operation, and the operation as AWS described it then.
struct SettledOperation {
    operation: Operation,
    read: GateRead,
}

/// Names the results of one operation, in the accounts that the filter includes.
#[derive(PartialEq, Eq, Hash)]
struct ResultsKey {
    set: SetId,
    operation: OperationId,
    account_filter: AccountFilter,
}

impl OperationReader {
    pub fn new(reader: Arc<Reader>, published: Arc<PublishedFleet>) -> Self {
        Self {
            reader,
            published,
            settled_operations: TypedCache::new(SETTLED_OPERATIONS_KEPT, Expiry::Never),
        }
    }

    /// Reads an operation, and judges its results in the accounts that the filter includes.
    ///
    /// The operation itself is always read afresh. Its results are not read if it is large, and
    /// either still active or unchanged since it was last judged as settled.
    pub async fn read(
        &self,
        listed: &ListedSet,
        operation_id: &str,
        criteria: &GateCriteria,
    ) -> Result<GateRead, String> {
        let account_filter = &criteria.account_filter;
        let set_id = &listed.summary.id;
        let set_reader = SetReader::new(&self.reader.aws, &listed.admin_place, Priority::Urgent);
        let operation = match set_reader.describe_operation(set_id, operation_id).await {
            Ok(operation) => operation,
            Err(failure) if failure.kind == FailureKind::NotFound => {
                return Err(Gate::describe_unknown_operation(operation_id));
            }
            Err(failure) => return Err(failure.message),
        };

        if let Some(counts) = self.polled_counts_if_large_and_active(set_id, &operation)
            && !(criteria.fails_fast && counts.failed > 0)
        {
            let read = GateRead::new(RolloutState::InProgress, counts, Vec::new());
            return Ok(read.with_operation(&operation, 0));
        }
        let key = ResultsKey {
            set: set_id.clone(),
            operation: operation.id.clone(),
            account_filter: account_filter.clone(),
        };
        if let Some(settled) = self.settled_operations.get(&key).await
            && settled.operation.has_same_progress_as(&operation)
        {
            return Ok(settled.read.clone());
        }

        let results = set_reader.list_results(set_id, operation_id).await;
        let report = OperationReport {
            operation,
            results: results.map_err(|failure| failure.message)?,
        };
        let read = self.judge_results(&report, account_filter);
        if read.result.is_settled() && read.counts.total > LARGE_SET_INSTANCES {
            let settled = SettledOperation {
                operation: report.operation,
                read: read.clone(),
            };
            self.settled_operations.insert(key, settled).await;
        }
        Ok(read)
    }

    fn judge_results(&self, report: &OperationReport, account_filter: &AccountFilter) -> GateRead {
        let fleet = self.published.fleet();
        let directory = &fleet.snapshot.directory;
        let verdict = judge_operation(report, |account| {
            account_filter.includes(account, directory)
        });
        let (judged, others): (Vec<&OperationResult>, Vec<&OperationResult>) = report
            .results
            .iter()
            .partition(|result| account_filter.includes(&result.place.account, directory));
        let failed_elsewhere = others
            .iter()
            .filter(|result| result.status == ResultStatus::Failed)
            .count();

        let mut read = GateRead::new(verdict.state, verdict.counts, verdict.causes)
            .with_operation(&report.operation, failed_elsewhere);
        let places = judged.iter().map(|result| result.place.clone());
        read.reached_places = places.sorted().collect();
        read.unsuccessful = judged
            .into_iter()
            .filter(|result| result.status != ResultStatus::Succeeded)
            .cloned()
            .collect();
        read
    }

    /// Returns the progress of a large, active operation as the poller has counted it.
    fn polled_counts_if_large_and_active(
        &self,
        set_id: &SetId,
        operation: &Operation,
    ) -> Option<Counts> {
        // With `--direct` there is no poller, so the stored counts would never move.
        if self.reader.settings.is_direct || !operation.is_active() {
            return None;
        }
        let outcome = self.reader.fact_store.view(|facts| {
            let stored_set = facts.stacksets.get(set_id)?.data.as_ref()?;
            stored_set.operation(&operation.id)?.outcome.clone()
        })?;
        let total = outcome.sum(RegionTally::accounts);
        if total <= LARGE_SET_INSTANCES {
            return None;
        }
        Some(Counts {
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
