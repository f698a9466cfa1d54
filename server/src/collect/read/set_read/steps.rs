//! Takes one read of a set through its steps: operations, definition, instances and results.

use std::sync::Arc;

use rollcall_core::assess::fixes::summarize_template;
use rollcall_core::assess::stackset::earlier_failures::FailureTracker;
use rollcall_core::assess::stackset::retention::drop_old_operations;
use rollcall_core::model::{
    Definition, ListedSet, Moment, Observed, OuTarget, Place, RevisionId, StackSet,
    TemplateSummary, Time,
};

use super::instances::{InstanceLister, is_settling};
use super::validations::update_validation_details;
use crate::aws::{AwsFailure, PlaceReader, Priority, SetReader};
use crate::collect::read::backfill::Backfill;
use crate::collect::read::operations::{OperationLister, have_same_states, last_progress_time};
use crate::collect::read::plan::{
    Activity, OperationsComparison, ReadPurpose, Situation, plan_read,
};
use crate::collect::read::queue::ListingCursor;
use crate::collect::read::reader::Reader;

/// One read of one set.
pub struct SetRead<'a> {
    pub reader: &'a Reader,
    pub listed: &'a ListedSet,
    /// What the fact store had when the read began.
    pub stored: &'a Observed<StackSet>,
    pub purpose: ReadPurpose,
    pub priority: Priority,
    pub began: Moment,
}

impl SetRead<'_> {
    /// Returns the set's new document, which is a copy of the stored one with parts read anew.
    ///
    /// The read fails if the operations or the instances cannot be listed, since a verdict needs
    /// them to agree. A failure of any other part is kept inside the document.
    pub async fn run(&self, cursor: &mut ListingCursor) -> Result<Arc<StackSet>, AwsFailure> {
        let id = &self.listed.summary.id;
        let old = self.stored.data.clone().unwrap_or_default();
        let mut set = StackSet::clone(&old);

        // 1. List the operations, and choose from them what else to read.
        let set_reader = self.set_reader(self.priority);
        self.operation_lister(&set_reader)
            .update(&mut set.operations)
            .await?;
        // Only the instances show which old operations still matter, and a first read has none yet.
        if self.stored.data.is_some() {
            drop_old_operations(&mut set, self.horizon());
        }
        let situation = self.situation(&old, &set);
        let Some(plan) = plan_read(situation) else {
            update_validation_details(self.reader, &mut set, self.purpose).await;
            // An unchanged document keeps its `Arc`, so that its verdict is reused.
            return Ok(if set == *old { old } else { Arc::new(set) });
        };
        // The operations may have shown a deployment that was not known when the read began.
        let set_reader = match situation.activity {
            Activity::Deploying => self.set_reader(Priority::Urgent),
            Activity::Settling | Activity::Idle => set_reader,
        };
        if plan.records_operations_first {
            self.reader
                .record(id, self.began, Ok(Arc::new(set.clone())));
        }

        // 2. Read what the set is, and what owns it.
        if plan.reads_definition {
            self.update_definition(&set_reader, &mut set).await;
        }
        if self.is_parent_stack_due(&set) {
            self.update_parent_stack(&mut set).await;
        }

        // 3. List the instances, as far as the plan asks for.
        let instance_lister = InstanceLister {
            set_reader: &set_reader,
            operation_lister: self.operation_lister(&set_reader),
            id,
            old: &old,
        };
        instance_lister
            .update(plan.listing, &mut set, cursor)
            .await?;

        // 4. Read the results of the operations that a verdict depends on, and the details that
        // AWS leaves out of some failures.
        Backfill::new(&set_reader, id)
            .fill_in_outcomes(&old, &mut set, self.began.time)
            .await;
        self.update_earlier_failures(&set_reader, &old, &mut set)
            .await;
        update_validation_details(self.reader, &mut set, self.purpose).await;
        set.progressed_at = last_progress_time(self.stored.data.as_deref(), &set, self.began.time);
        Ok(Arc::new(set))
    }

    fn set_reader(&self, priority: Priority) -> SetReader {
        SetReader::new(&self.reader.aws, &self.listed.admin_place, priority)
    }

    fn operation_lister<'a>(&'a self, set_reader: &'a SetReader) -> OperationLister<'a> {
        OperationLister {
            set_reader,
            id: &self.listed.summary.id,
            purpose: self.purpose,
            horizon: self.horizon(),
        }
    }

    /// Returns the time from which history is kept.
    fn horizon(&self) -> Time {
        self.began.time - self.reader.settings.history_retention
    }

    /// Sums up what the plan depends on. `set` is `old` with fresh operations.
    fn situation(&self, old: &StackSet, set: &StackSet) -> Situation {
        let is_old_trusted = self.stored.data.is_some()
            && self.stored.read.is_ok()
            && self.purpose != ReadPurpose::Full;
        let operations = if !is_old_trusted {
            OperationsComparison::Untrusted
        } else if have_same_states(&set.operations, &old.operations)
            && !old.has_deployed_since_described()
        {
            OperationsComparison::Unchanged
        } else {
            OperationsComparison::Changed
        };
        let activity = if set.active_deployment().is_some() {
            Activity::Deploying
        } else if is_settling(old, self.began.time) {
            Activity::Settling
        } else {
            Activity::Idle
        };
        Situation {
            purpose: self.purpose,
            operations,
            activity,
            stored_instances: old.instances.len(),
            lacks_definition: set.targets_error.is_some()
                || set.definition.revision.is_none()
                || set.definition.template_summary.is_none(),
        }
    }

    /// Reads the set's definition and its target OUs.
    ///
    /// A failure is kept in the set and does not fail the read. It costs only the coverage, and the
    /// rollout is judged all the same.
    async fn update_definition(&self, set_reader: &SetReader, set: &mut StackSet) {
        let id = &self.listed.summary.id;
        let (description, ou_targets) = tokio::join!(
            set_reader.describe_set(id),
            self.read_ou_targets(set_reader)
        );

        let mut failure = None;
        match description {
            Ok(description) => {
                let since = set.newest_change_at().unwrap_or(self.began.time);
                let mut definition = description.definition;
                if let Some(body) = description.template {
                    let revision = self.reader.record_template(id, body.clone(), since).await;
                    definition.template_summary =
                        summary_of_template(body, &revision, &set.definition).await;
                    definition.revision = Some(revision);
                }
                set.definition = definition;
                set.follow_release(self.began.time);
            }
            Err(description_failure) => {
                // The operation that led to this read may have brought another template.
                set.definition.revision = None;
                set.definition.template_summary = None;
                failure = Some(description_failure);
            }
        }
        match ou_targets {
            Ok(ou_targets) => set.targets = ou_targets,
            // If both calls fail, this is the failure that is kept.
            Err(targets_failure) => failure = Some(targets_failure),
        }
        set.targets_error = failure.map(|failure| failure.into_partial(set.targets_error.as_ref()));
    }

    /// Carries over the failures that AWS has overwritten. If the results of a missed deployment
    /// cannot be read, the failures from before it stand, and the set has a blind spot.
    async fn update_earlier_failures(
        &self,
        set_reader: &SetReader,
        old: &StackSet,
        set: &mut StackSet,
    ) {
        let mut tracker = FailureTracker::new(old, set);
        let mut read_failure = None;
        for deployment in tracker.missed_deployments() {
            let results = set_reader.list_results(&self.listed.summary.id, &deployment.id);
            match results.await {
                Ok(results) => tracker.add_results(deployment, results),
                Err(failure) => read_failure = Some(failure),
            }
        }

        set.earlier_failures = tracker.finish();
        if let Some(failure) = read_failure {
            set.details_error = Some(failure.into_partial(old.details_error.as_ref()));
        }
    }

    /// Returns `None` for a self-managed set, which targets no OUs.
    async fn read_ou_targets(
        &self,
        set_reader: &SetReader,
    ) -> Result<Option<Vec<OuTarget>>, AwsFailure> {
        let summary = &self.listed.summary;
        if !summary.is_service_managed() {
            return Ok(None);
        }
        let ou_targets = set_reader.list_ou_targets(&summary.id).await?;
        Ok(Some(ou_targets))
    }

    /// The stack that owns a set is looked for in a full read, and in the set's first read unless a
    /// gate is waiting for that. A search that failed is repeated in the same way.
    fn is_parent_stack_due(&self, set: &StackSet) -> bool {
        let is_unread = self.stored.data.is_none() || set.is_parent_stack_unread;
        self.purpose == ReadPurpose::Full || (is_unread && !self.purpose.is_for_gate())
    }

    async fn update_parent_stack(&self, set: &mut StackSet) {
        let admin_place = &self.listed.admin_place;
        let place = Place::new(&admin_place.account, &admin_place.region);
        let place_reader = PlaceReader::new(&self.reader.aws, &place, self.priority);
        let search = place_reader.find_stack_with_resource(&self.listed.summary.id);
        match search.await {
            Ok(parent_stack) => {
                set.parent_stack = parent_stack;
                set.is_parent_stack_unread = false;
            }
            // The permission for this call is optional, and `doctor` reports that it is missing.
            Err(failure) => set.is_parent_stack_unread = failure.kind.is_temporary(),
        }
    }
}

/// Returns the summary of the template `body`, whose revision is `revision`. The template is parsed
/// only if the stored definition does not have that summary already.
async fn summary_of_template(
    body: String,
    revision: &RevisionId,
    stored: &Definition,
) -> Option<TemplateSummary> {
    if stored.revision.as_ref() == Some(revision) && stored.template_summary.is_some() {
        return stored.template_summary.clone();
    }
    // Parsing a large template would hold up the other tasks of this thread.
    match tokio::task::spawn_blocking(move || summarize_template(&body)).await {
        Ok(summary) => Some(summary),
        Err(error) => {
            tracing::warn!(%error, %revision, "A template could not be summarized");
            None
        }
    }
}
