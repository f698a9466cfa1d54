//! Searches a set's past operations for why an instance is absent.
//!
//! The search can take long, so it does not hold the set's lock while it reads. The set is polled
//! as usual meanwhile.

use std::collections::HashSet;

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::stackset::coverage::{self, Gap};
use rollcall_core::model::{Action, ListedSet, Operation, OperationId, StackSet};

use super::backfill::Backfill;
use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use crate::aws::{AwsFailure, Priority, SetReader};

/// This many operations are read and then recorded together, so that little is lost if the search
/// is interrupted.
const OPERATIONS_PER_BATCH: usize = 50;

/// Reads the set's CREATE and DELETE operations, if it lacks instances for reasons that only those
/// can explain.
pub async fn explain_gaps(reader: &Reader, listed: &ListedSet, directory: &Directory) {
    let key = ReadKey::History(listed.summary.id.clone());
    reader
        .queue
        .run(key, Depth::Usual, || {
            search_history(reader, listed, directory)
        })
        .await;
}

/// Reads batches of operations until no gap is left, no operation is left, or a call fails.
async fn search_history(reader: &Reader, listed: &ListedSet, directory: &Directory) {
    let summary = &listed.summary;
    let set_reader = SetReader::new(&reader.aws, &listed.admin_place, Priority::Routine);
    let backfill = Backfill::new(&set_reader, &summary.id);
    let mut tried_ids = HashSet::new();

    while let Some(set) = reader.fact_store.document_if_read_ok(&summary.id) {
        let declaration = reader.settings.declarations.for_set(summary);
        let gaps = coverage::unexplained_gaps(summary, &set, directory, &declaration);
        if gaps.is_empty() {
            return;
        }
        let mut batch = next_batch(&set, &gaps, &mut tried_ids);
        if batch.is_empty() {
            return;
        }
        let failure = read_details(&backfill, &mut batch, &gaps).await.err();
        let has_failed = failure.is_some();

        // A read of the set that is under way would overwrite the batch with its own copy.
        let set_reads = &reader.queue.sets;
        set_reads
            .between_runs(&summary.id, |_latest| {
                reader
                    .fact_store
                    .amend(&summary.id, |set| apply_details(set, batch, failure));
            })
            .await;
        if has_failed {
            return;
        }
    }
}

/// Returns copies of the next operations that lack details, and adds them to `tried_ids`.
fn next_batch(
    set: &StackSet,
    gaps: &[Gap],
    tried_ids: &mut HashSet<OperationId>,
) -> Vec<Operation> {
    let mut batch = Vec::new();
    for operation in &set.operations {
        if batch.len() == OPERATIONS_PER_BATCH {
            break;
        }
        if !matches!(operation.action, Action::Create | Action::Delete) {
            continue;
        }
        let lacks_details =
            operation.request.is_none() || coverage::lacks_needed_results(operation, gaps);
        if lacks_details && tried_ids.insert(operation.id.clone()) {
            batch.push(operation.clone());
        }
    }
    batch
}

/// Fills in the operations one after another. What was read before a failure stays in them.
async fn read_details(
    backfill: &Backfill<'_>,
    operations: &mut [Operation],
    gaps: &[Gap],
) -> Result<(), AwsFailure> {
    for operation in operations {
        // It takes the request to know whether the results matter.
        backfill.read_request_if_missing(operation).await?;
        if coverage::lacks_needed_results(operation, gaps) {
            backfill.read_results(operation).await?;
        }
    }
    Ok(())
}

/// Copies the details that were read into the set, which may have been read anew meanwhile.
fn apply_details(set: &mut StackSet, batch: Vec<Operation>, failure: Option<AwsFailure>) {
    for detailed in batch {
        let Some(stored) = set
            .operations
            .iter_mut()
            .find(|stored| stored.id == detailed.id)
        else {
            continue;
        };
        // If the operation has moved on since, the outcome that was read is out of date.
        if detailed.outcome.is_some() && stored.has_same_progress_as(&detailed) {
            stored.outcome = detailed.outcome;
        }
        if detailed.request.is_some() {
            stored.request = detailed.request;
        }
    }
    if let Some(failure) = failure {
        set.details_error = Some(failure.into_partial(set.details_error.as_ref()));
    }
}
