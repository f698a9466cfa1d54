//! Reads the templates of those of a set's stacks that may not be running the set's present one.
//!
//! A stack's template is read once, and again only after the stack has changed.

use std::collections::HashSet;

use futures::future::join_all;
use rollcall_core::assess::stack::health::Health;
use rollcall_core::assess::stackset::revisions::RevisionSource;
use rollcall_core::model::{
    Instance, Inventory, ListedSet, MemberTemplate, Place, SetId, Stack, StackId, StackSet,
};

use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use crate::aws::{AwsFailure, PlaceReader, Priority, SetReader};

/// The templates of this many stacks are read at a time, and then recorded together.
const STACKS_PER_BATCH: usize = 100;

/// What to do about the templates that could not be read before.
#[derive(Clone, Copy, PartialEq)]
pub enum UnreadTemplates {
    /// They are tried again.
    Retry,
    /// They stay unread until their stacks change.
    Skip,
}

/// A stack whose template is to be read, as it was when it was chosen.
struct DueStack {
    place: Place,
    stack: Stack,
}

/// Reads the templates that are needed to know which revision each of the set's stacks runs.
pub async fn read_member_templates(reader: &Reader, listed: &ListedSet, unread: UnreadTemplates) {
    let key = ReadKey::Templates(listed.summary.id.clone());
    let depth = match unread {
        UnreadTemplates::Retry => Depth::Thorough,
        UnreadTemplates::Skip => Depth::Usual,
    };
    reader
        .queue
        .run(key, depth, || read_in_batches(reader, listed, unread))
        .await;
}

/// Stops as soon as the set deploys. The end of that deployment brings the next read.
async fn read_in_batches(reader: &Reader, listed: &ListedSet, unread: UnreadTemplates) {
    let id = &listed.summary.id;
    let mut tried_stack_ids = HashSet::new();
    while let Some(set) = reader.fact_store.document_if_read_ok(id) {
        if set.active_deployment().is_some() {
            return;
        }
        let batch = next_batch(reader, &set, unread, &mut tried_stack_ids);
        if batch.is_empty() {
            return;
        }
        let bodies = join_all(batch.iter().map(|due| read_template(reader, due))).await;

        // The work of a deployment that is not known yet would look like an edit by hand.
        if !confirm_no_new_deployment(reader, listed, &set).await {
            return;
        }
        for (due, body) in batch.into_iter().zip(bodies) {
            record_template(reader, id, &due, body).await;
        }
    }
}

/// Returns the next stacks whose templates are needed, and adds them to `tried_stack_ids`.
fn next_batch(
    reader: &Reader,
    set: &StackSet,
    unread: UnreadTemplates,
    tried_stack_ids: &mut HashSet<StackId>,
) -> Vec<DueStack> {
    let revision_source = RevisionSource::new(set);
    let mut batch = Vec::new();
    for instance in set.instances.iter() {
        if batch.len() == STACKS_PER_BATCH {
            break;
        }
        let Some(inventory) = reader.fact_store.document_if_read_ok(&instance.place) else {
            continue;
        };
        let Some(stack) = find_stack_of(instance, &inventory) else {
            continue;
        };
        let is_template_unknown = match &stack.template {
            None => true,
            Some(MemberTemplate::Unread) => unread == UnreadTemplates::Retry,
            Some(MemberTemplate::Revision(_)) => false,
        };
        let is_due = is_template_unknown
            && Health::from_status(&stack.status) != Health::Busy
            && revision_source.needs_own_template(instance, stack);
        if is_due && tried_stack_ids.insert(stack.id.clone()) {
            batch.push(DueStack {
                place: instance.place.clone(),
                stack: stack.clone(),
            });
        }
    }
    batch
}

fn find_stack_of<'a>(instance: &Instance, inventory: &'a Inventory) -> Option<&'a Stack> {
    let stack_id = instance.stack_id.as_ref()?;
    let index = inventory.index_of_id(stack_id)?;
    Some(&inventory.stacks[index])
}

async fn read_template(reader: &Reader, due: &DueStack) -> Result<String, AwsFailure> {
    let _region_permit = reader.region_limiter.acquire(&due.place.region).await;
    let place_reader = PlaceReader::new(&reader.aws, &due.place, Priority::Bulk);
    // Boxing keeps this future small while it waits for the permit.
    Box::pin(place_reader.read_template(&due.stack.id)).await
}

/// Lists the first page of the set's operations, and returns whether `set` knows every deployment
/// on it. If the call fails, that is not confirmed.
async fn confirm_no_new_deployment(reader: &Reader, listed: &ListedSet, set: &StackSet) -> bool {
    let set_reader = SetReader::new(&reader.aws, &listed.admin_place, Priority::Routine);
    let Ok(first_page) = set_reader.list_newest_operations(&listed.summary.id).await else {
        return false;
    };
    set.knows_every_deployment_in(&first_page)
}

/// Records which revision a stack runs, unless the stack has changed since it was chosen.
async fn record_template(
    reader: &Reader,
    set_id: &SetId,
    due: &DueStack,
    body: Result<String, AwsFailure>,
) {
    let template = match body {
        Ok(body) => {
            let revision = reader
                .record_template(set_id, body, due.stack.changed_at())
                .await;
            MemberTemplate::Revision(revision)
        }
        Err(_) => MemberTemplate::Unread,
    };
    reader.fact_store.amend(&due.place, |inventory| {
        let mut stacks = inventory.stacks_mut().iter_mut();
        if let Some(stack) = stacks.find(|stack| stack.is_same_version_as(&due.stack)) {
            stack.template = Some(template);
        }
    });
}
