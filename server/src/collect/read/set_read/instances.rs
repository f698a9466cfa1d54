//! Lists a set's instances, and makes sure that its operations account for what they show.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use rollcall_core::model::{DetailedStatus, Instance, OperationId, SetId, StackSet, Time};

use crate::aws::{AwsFailure, FailureKind, InstanceFilter, SetReader};
use crate::collect::read::operations::{OperationLister, merge_operations};
use crate::collect::read::plan::Listing;
use crate::collect::read::queue::ListingCursor;

/// How many pages of a large, deploying set one read lists.
const PAGES_PER_SLICE: usize = 6;

/// How many operations one read describes because instances name them and the list does not.
const MAX_UNLISTED_OPERATIONS: usize = 3;

/// For how long after an operation's end its instances and results are expected to catch up.
const SETTLING_TIME: Duration = Duration::from_mins(5);

/// Every status but `Succeeded`. They are in the order in which an instance goes through them, so
/// that one cannot slip past between two calls that list them in this order.
const UNSUCCESSFUL_STATUSES: [DetailedStatus; 7] = [
    DetailedStatus::Pending,
    DetailedStatus::Running,
    DetailedStatus::Failed,
    DetailedStatus::Cancelled,
    DetailedStatus::Inoperable,
    DetailedStatus::FailedImport,
    DetailedStatus::SkippedSuspendedAccount,
];

/// Lists the instances during one read of a set.
pub struct InstanceLister<'a> {
    pub set_reader: &'a SetReader,
    pub operation_lister: OperationLister<'a>,
    pub id: &'a SetId,
    /// The set as it was stored before this read.
    pub old: &'a StackSet,
}

impl InstanceLister<'_> {
    /// Updates as many of the set's instances as `listing` asks for.
    pub async fn update(
        &self,
        listing: Listing,
        set: &mut StackSet,
        cursor: &mut ListingCursor,
    ) -> Result<(), AwsFailure> {
        match listing {
            Listing::Nothing => {}
            Listing::Slice => self.update_slice(set, cursor).await?,
            Listing::AllIfAnyDiffers => {
                if self.does_any_unsuccessful_instance_differ().await? {
                    self.update_all(set, cursor).await?;
                }
            }
            Listing::All => self.update_all(set, cursor).await?,
        }
        Ok(())
    }

    async fn update_all(
        &self,
        set: &mut StackSet,
        cursor: &mut ListingCursor,
    ) -> Result<(), AwsFailure> {
        cursor.next_page = None;
        set.instances = self.list_all(cursor).await?;
        let have_instances_changed = !Arc::ptr_eq(&set.instances, &self.old.instances);
        if have_instances_changed {
            // The list of operations lags, and an operation may begin while the instances are
            // listed. Missing it would make a rollout that has only just started look partial.
            self.add_operations_that_instances_name(set).await?;
            self.find_operation_behind_open_instances(set, cursor)
                .await?;
        }
        Ok(())
    }

    async fn list_all(&self, cursor: &mut ListingCursor) -> Result<Arc<Vec<Instance>>, AwsFailure> {
        let listing = self
            .set_reader
            .list_instances(self.id, InstanceFilter::All)
            .await?;
        cursor.whole_listing_sent = listing.first_sent;
        Ok(sort_and_share(listing.instances, &self.old.instances))
    }

    /// Lists the next few pages, and every instance that is running or has failed. All other
    /// instances stay as they were.
    async fn update_slice(
        &self,
        set: &mut StackSet,
        cursor: &mut ListingCursor,
    ) -> Result<(), AwsFailure> {
        // The token is taken out, so that the next read starts over if this call fails.
        let next_pages = InstanceFilter::Pages {
            start_token: cursor.next_page.take(),
            max_pages: PAGES_PER_SLICE,
        };
        let slice = self.set_reader.list_instances(self.id, next_pages).await?;
        cursor.next_page = slice.next_token;

        let mut fresh_instances = slice.instances;
        for status in [DetailedStatus::Running, DetailedStatus::Failed] {
            let filter = InstanceFilter::WithStatus(&status);
            let listing = self.set_reader.list_instances(self.id, filter).await?;
            fresh_instances.extend(listing.instances);
        }
        let old_then_fresh = set.instances.iter().cloned().chain(fresh_instances);
        set.instances = sort_and_share(old_then_fresh, &set.instances);
        Ok(())
    }

    /// Checks, with one page for each status, whether the instances that have not simply succeeded
    /// differ from the stored ones.
    ///
    /// An operation that is not listed yet shows up among those instances. The exception is one
    /// that has left every instance current, and that changes no verdict for the worse.
    async fn does_any_unsuccessful_instance_differ(&self) -> Result<bool, AwsFailure> {
        for status in UNSUCCESSFUL_STATUSES {
            let filter = InstanceFilter::FirstPageWithStatus(&status);
            let page = self.set_reader.list_instances(self.id, filter).await?;
            let stored_count = self.count_stored_with(&status);
            let is_count_plausible = match page.next_token {
                None => stored_count == page.instances.len(),
                // There are more pages, so only a lower bound is known.
                Some(_) => stored_count > 0,
            };
            let are_all_as_stored = page
                .instances
                .iter()
                .all(|instance| self.is_as_stored(instance));
            if !is_count_plausible || !are_all_as_stored {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count_stored_with(&self, status: &DetailedStatus) -> usize {
        let stored = self.old.instances.iter();
        stored
            .filter(|instance| instance.detailed_status.as_ref() == Some(status))
            .count()
    }

    fn is_as_stored(&self, instance: &Instance) -> bool {
        let index = self.old.instance_index(&instance.place);
        index.is_some_and(|index| self.old.instances[index] == *instance)
    }

    /// Describes the operations that instances have begun to name, and that are not listed yet.
    async fn add_operations_that_instances_name(
        &self,
        set: &mut StackSet,
    ) -> Result<(), AwsFailure> {
        let named_now = operations_named_by_instances(set);
        let named_before = operations_named_by_instances(self.old);
        let unlisted_ids: Vec<&OperationId> = named_now
            .difference(&named_before)
            .filter(|operation_id| set.operation(operation_id).is_none())
            .take(MAX_UNLISTED_OPERATIONS)
            .collect();
        for operation_id in unlisted_ids {
            match self
                .set_reader
                .describe_operation(self.id, operation_id)
                .await
            {
                Ok(described) => merge_operations(&mut set.operations, vec![described]),
                Err(failure) if failure.kind == FailureKind::NotFound => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    /// Lists the operations again if an instance is pending or running while no deployment is.
    async fn find_operation_behind_open_instances(
        &self,
        set: &mut StackSet,
        cursor: &mut ListingCursor,
    ) -> Result<(), AwsFailure> {
        if set.active_deployment().is_some() || !set.instances.iter().any(is_open) {
            return Ok(());
        }
        let count_before = set.operations.len();
        self.operation_lister.update(&mut set.operations).await?;
        // If the new operation has already ended, the instances were listed while it ran.
        let has_new_operation = set.operations.len() > count_before;
        if has_new_operation && set.active_deployment().is_none() {
            set.instances = self.list_all(cursor).await?;
        }
        Ok(())
    }
}

/// Whether the newest operation has just ended, and its instances or results have yet to show that.
pub fn is_settling(set: &StackSet, now: Time) -> bool {
    let Some(newest) = set.operations.first() else {
        return false;
    };
    let has_just_ended = newest
        .ended_at
        .is_some_and(|ended_at| now.since(ended_at) < SETTLING_TIME);
    if !has_just_ended {
        return false;
    }
    let do_results_lag = newest
        .outcome
        .as_ref()
        .is_some_and(|outcome| !outcome.is_final);
    let mut open_instances = set.instances.iter().filter(|instance| is_open(instance));
    do_results_lag
        || open_instances.any(|instance| instance.last_operation.as_ref() == Some(&newest.id))
}

/// Whether an operation has yet to finish with the instance.
fn is_open(instance: &Instance) -> bool {
    matches!(
        instance.detailed_status,
        Some(DetailedStatus::Pending | DetailedStatus::Running)
    )
}

fn operations_named_by_instances(set: &StackSet) -> BTreeSet<OperationId> {
    set.instances
        .iter()
        .filter_map(|instance| instance.last_operation.clone())
        .collect()
}

/// Sorts the instances by place. Of two in the same place, the later one wins.
///
/// If the result equals `old`, then `old` itself is returned, so that comparing addresses is enough
/// to tell whether anything has changed.
fn sort_and_share(
    instances: impl IntoIterator<Item = Instance>,
    old: &Arc<Vec<Instance>>,
) -> Arc<Vec<Instance>> {
    // The sort is stable, and the first of equal ones is kept. So the later ones must come first.
    let mut sorted = Vec::from_iter(instances);
    sorted.reverse();
    sorted.sort_by(|a, b| a.place.cmp(&b.place));
    sorted.dedup_by(|a, b| a.place == b.place);
    sorted.shrink_to_fit();
    if sorted == **old {
        old.clone()
    } else {
        Arc::new(sorted)
    }
}
