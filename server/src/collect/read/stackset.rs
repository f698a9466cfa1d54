//! Reads single sets into the fact store, and follows up on the deployments that have ended.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use rollcall_core::model::{ListedSet, Moment, Operation, OperationId, Place, StackSet};

use super::inventory::reread_known_places;
use super::plan::ReadPurpose;
use super::queue::{FinishedSetRead, ListingCursor};
use super::reader::Reader;
use super::set_read::SetRead;
use super::templates::{UnreadTemplates, read_member_templates};
use crate::aws::{AwsFailure, Priority};

/// Makes sure that the fact store has the outcome of a read of the set that began after this call.
pub async fn read_set(reader: &Arc<Reader>, listed: &ListedSet, purpose: ReadPurpose) {
    let requested_at = Instant::now();
    let set_reads = &reader.queue.sets;
    set_reads
        .get_or_run(
            listed.summary.id.clone(),
            |latest| latest.began.instant > requested_at && latest.purpose.covers(purpose),
            |latest| read_and_record_set(reader, listed, purpose, latest),
        )
        .await;
}

/// Returns the set with operations and instances that were both read after `after`. Also returns
/// when the earlier of those two reads began.
///
/// Whatever another read has fetched since then is not fetched again.
pub async fn read_set_for_gate(
    reader: &Arc<Reader>,
    listed: &ListedSet,
    after: Instant,
) -> (Moment, Result<Arc<StackSet>, AwsFailure>) {
    let set_reads = &reader.queue.sets;
    let read = set_reads
        .get_or_run(
            listed.summary.id.clone(),
            |latest| latest.began.instant > after && has_listed_since(latest, after),
            |latest| {
                let purpose = match &latest {
                    Some(latest)
                        if has_listed_since(latest, after) && is_stored(reader, listed, latest) =>
                    {
                        // The instances are fresh, so only the operations remain to be checked.
                        ReadPurpose::Poll
                    }
                    _ => ReadPurpose::Gate,
                };
                read_and_record_set(reader, listed, purpose, latest)
            },
        )
        .await;

    let began = match read.cursor.whole_listing_sent {
        Some(sent) if sent.instant > after && sent.instant < read.began.instant => sent,
        _ => read.began,
    };
    (began, read.outcome)
}

/// Whether the read succeeded, and its instances were all listed after `after`.
fn has_listed_since(read: &FinishedSetRead, after: Instant) -> bool {
    let sent = read.cursor.whole_listing_sent;
    read.outcome.is_ok() && sent.is_some_and(|sent| sent.instant > after)
}

/// Whether the fact store still has the read's instances. A process that follows another replaces
/// its facts with the stored ones, which may be older.
fn is_stored(reader: &Reader, listed: &ListedSet, read: &FinishedSetRead) -> bool {
    let stored = reader.fact_store.document_if_read_ok(&listed.summary.id);
    match (stored, &read.outcome) {
        (Some(stored), Ok(set)) => Arc::ptr_eq(&stored.instances, &set.instances),
        _ => false,
    }
}

/// Reads a set and records the outcome. `latest` is the read before this one.
///
/// If a deployment has ended since then, the places that it touched are read again in the
/// background.
async fn read_and_record_set(
    reader: &Arc<Reader>,
    listed: &ListedSet,
    purpose: ReadPurpose,
    latest: Option<FinishedSetRead>,
) -> FinishedSetRead {
    let mut cursor = ListingCursor::default();
    if let Some(latest) = latest
        && is_stored(reader, listed, &latest)
    {
        cursor = latest.cursor;
    }
    let id = &listed.summary.id;
    let stored = reader.fact_store.get_or_register(id);
    let began = Moment::now();
    let was_deploying = stored
        .data
        .as_ref()
        .is_some_and(|set| set.active_deployment().is_some());
    let priority = if purpose.is_for_gate() || was_deploying {
        Priority::Urgent
    } else {
        Priority::Routine
    };

    let read = SetRead {
        reader,
        listed,
        stored: &stored,
        purpose,
        priority,
        began,
    };
    let outcome = read.run(&mut cursor).await;
    reader.record(id, began, outcome.clone());

    if let Some(old) = &stored.data
        && let Ok(new) = &outcome
    {
        let touched_places = places_touched_by_ended_deployments(old, new);
        if !touched_places.is_empty() {
            reader.spawn(follow_up_deployment(
                reader.clone(),
                listed.clone(),
                touched_places,
            ));
        }
    }
    FinishedSetRead {
        began,
        purpose,
        outcome,
        cursor,
    }
}

/// Reads the stacks that a deployment has touched, and then whichever of their templates are
/// needed.
async fn follow_up_deployment(reader: Arc<Reader>, listed: ListedSet, touched_places: Vec<Place>) {
    reread_known_places(&reader, touched_places).await;
    read_member_templates(&reader, &listed, UnreadTemplates::Skip).await;
}

/// Returns the places whose stacks may have changed through the deployments that have ended between
/// `old` and `new`.
fn places_touched_by_ended_deployments(old: &StackSet, new: &StackSet) -> Vec<Place> {
    let already_ended: BTreeSet<&OperationId> = old
        .operations
        .iter()
        .filter(|operation| !operation.is_active())
        .map(|operation| &operation.id)
        .collect();
    let newly_ended: Vec<&Operation> = new
        .deployments()
        .filter(|deployment| !deployment.is_active() && !already_ended.contains(&deployment.id))
        .collect();
    if newly_ended.is_empty() {
        return Vec::new();
    }

    let mut places = Vec::new();
    for instance in new.instances.iter() {
        let may_be_touched = match &instance.last_operation {
            Some(id) => newly_ended.iter().any(|deployment| deployment.id == *id),
            None => true,
        };
        if may_be_touched {
            places.push(instance.place.clone());
        }
    }
    // An instance that was deleted is no longer listed, so only the deployment's results name it.
    for deployment in newly_ended {
        if let Some(outcome) = &deployment.outcome {
            places.extend_from_slice(&outcome.removed);
        }
    }
    places
}
