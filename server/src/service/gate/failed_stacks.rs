//! Reads the stacks of failed instances, so that the gate's advice knows which of them are stuck.
//!
//! A pipeline asks as soon as its deployment ends, which is before the poller has read them.

use std::sync::Arc;
use std::time::Duration;

use rollcall_core::model::{DetailedStatus, Facts, Place, StackSet};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::collect::read::{Reader, read_places};

/// The gate reads at most this many places for the sake of its advice.
const MAX_PLACES: usize = 20;
/// Advice must not hold up the verdict for longer than this.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Reads those of `places` in which an instance has failed, and which were last read before the
/// set's latest deployment ended.
pub async fn read_stacks_of_failures(reader: &Arc<Reader>, set: &StackSet, places: &[Place]) {
    let due_places: Vec<Place> = reader.fact_store.view(|facts| {
        let due = places.iter().filter(|place| is_due(facts, set, place));
        due.take(MAX_PLACES).cloned().collect()
    });
    if due_places.is_empty() {
        return;
    }

    // Other callers may be sharing these reads, so they go on if the gate stops waiting.
    let finished = Arc::new(Notify::new());
    let task_finished = finished.clone();
    let task_reader = reader.clone();
    reader.spawn(async move {
        read_places(&task_reader, due_places).await;
        task_finished.notify_one();
    });
    if timeout(TIMEOUT, finished.notified()).await.is_err() {
        // The advice itself says which stacks have not been read since the failure.
        tracing::debug!("The gate answers without the stacks of some failed instances");
    }
}

fn is_due(facts: &Facts, set: &StackSet, place: &Place) -> bool {
    let Some(index) = set.instance_index(place) else {
        return false;
    };
    let instance = &set.instances[index];
    if instance.detailed_status != Some(DetailedStatus::Failed) || instance.stack_id.is_none() {
        return false;
    }
    // Only the places that Rollcall enters have an inventory.
    let Some(inventory) = facts.inventories.get(place) else {
        return false;
    };
    let Some(last_end) = set.last_deployment_end() else {
        return false;
    };
    inventory.read.is_ok() && !inventory.read.has_succeeded_since(last_end)
}
