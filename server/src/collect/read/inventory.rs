//! Reads the stacks and exports of one account and region.

use std::sync::Arc;

use futures::future::join_all;
use rollcall_core::assess::stack::health::{Health, is_export_refusal};
use rollcall_core::model::{
    ExportRollbackCause, Facts, Inventory, Moment, Observed, Place, Scope, Stack, StackEvent,
    StackStatus, Time,
};

use super::importers::{ImporterSelection, lacks_importers, read_importers};
use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use crate::aws::{AwsFailure, PlaceReader, Priority};

/// Reads a place's stacks and exports into the fact store.
///
/// The importers are left to [`read_importers`], so that the stacks never wait for them.
pub async fn read_stacks(reader: &Reader, place: &Place) {
    let key = ReadKey::Document(Scope::Inventory(place.clone()));
    reader
        .queue
        .run(key, Depth::Usual, || {
            read_and_record_inventory(reader, place)
        })
        .await;
}

/// Reads the stacks of all these places. Their importers follow in the background.
pub async fn read_places(reader: &Arc<Reader>, places: Vec<Place>) {
    let reads = places
        .into_iter()
        .map(|place| read_stacks_then_spawn_importers(reader, place));
    join_all(reads).await;
}

/// Does as [`read_places`] does, but only for the places that have been tried before. That leaves
/// out those that the settings exclude, and those that a pass has yet to reach.
pub async fn reread_known_places(reader: &Arc<Reader>, mut places: Vec<Place>) {
    reader
        .fact_store
        .view(|facts| places.retain(|place| has_been_tried(facts, place)));
    read_places(reader, places).await;
}

fn has_been_tried(facts: &Facts, place: &Place) -> bool {
    let inventory = facts.inventories.get(place);
    inventory.is_some_and(|inventory| inventory.read.tried_at.is_some())
}

async fn read_stacks_then_spawn_importers(reader: &Arc<Reader>, place: Place) {
    read_stacks(reader, &place).await;
    let task_reader = reader.clone();
    reader.spawn(async move {
        read_importers(&task_reader, &place, ImporterSelection::UnknownOrOld).await;
    });
}

async fn read_and_record_inventory(reader: &Reader, place: &Place) {
    let _region_permit = reader.region_limiter.acquire(&place.region).await;
    let began = Moment::now();
    // Boxing keeps this future small while it waits for the permit, as very many do in a pass.
    let outcome = Box::pin(read_inventory(reader, place)).await;
    reader.record(place, began, outcome.map(Arc::new));
}

/// Lists the stacks, and adds what the listing does not say, mostly from the previous inventory.
async fn read_inventory(reader: &Reader, place: &Place) -> Result<Inventory, AwsFailure> {
    let place_reader = PlaceReader::new(&reader.aws, place, Priority::Bulk);
    let mut inventory = place_reader.read_inventory().await?;

    let stored = reader.fact_store.get_or_register(place);
    for stack in inventory.stacks_mut() {
        // What is stored of the stack holds only if no operation has begun on it since.
        let earlier = find_stored_stack(&stored, stack)
            .filter(|earlier| earlier.changed_at() == stack.changed_at());
        if let Some(earlier) = earlier
            && is_busy(stack)
        {
            stack.resumed_after = last_seen_at_rest(earlier, &stored);
        }
        let is_nested = stack.root_id.is_some();
        if stack.status == StackStatus::UpdateRollbackComplete && !is_nested {
            let refusal = match earlier.and_then(|earlier| earlier.refusal.clone()) {
                None | Some(ExportRollbackCause::Unread) => {
                    read_refusal(&place_reader, stack).await
                }
                Some(known_refusal) => known_refusal,
            };
            stack.refusal = Some(refusal);
        }
    }

    // Importers and templates may have come in during the calls above, so they are taken from the
    // latest facts.
    let latest = reader.fact_store.get_or_register(place);
    carry_over_importers(&mut inventory, &latest);
    carry_over_templates(&mut inventory, &latest);
    Ok(inventory)
}

fn find_stored_stack<'a>(stored: &'a Observed<Inventory>, stack: &Stack) -> Option<&'a Stack> {
    let inventory = stored.data.as_deref()?;
    let index = inventory.index_of_id(&stack.id)?;
    Some(&inventory.stacks[index])
}

fn is_busy(stack: &Stack) -> bool {
    Health::from_status(&stack.status) == Health::Busy
}

/// Returns when a stack that is now busy was last seen at rest. That is all there is to go by when
/// it becomes busy without AWS saying when, as in a continued rollback.
fn last_seen_at_rest(earlier: &Stack, stored: &Observed<Inventory>) -> Option<Time> {
    if is_busy(earlier) {
        earlier.resumed_after
    } else {
        stored.read.last_success_at
    }
}

/// Reads the events of a stack's last operation, to learn whether it was rolled back because an
/// export was in use.
async fn read_refusal(place_reader: &PlaceReader, stack: &Stack) -> ExportRollbackCause {
    let listed = place_reader
        .list_events(&stack.id, |events| {
            events.iter().any(StackEvent::begins_operation)
        })
        .await;
    let Ok(newest_first) = listed else {
        return ExportRollbackCause::Unread;
    };
    for event in newest_first {
        let begins_operation = event.begins_operation();
        if let Some(reason) = event.reason
            && is_export_refusal(&reason)
        {
            return ExportRollbackCause::OverExport(reason.into());
        }
        if begins_operation {
            break;
        }
    }
    ExportRollbackCause::NotOverExport
}

/// Gives each export the importers that are stored for it. They are marked as old if any stack here
/// may have changed, since that stack may have begun or ceased to import.
fn carry_over_importers(inventory: &mut Inventory, stored: &Observed<Inventory>) {
    let Some(earlier) = &stored.data else {
        return;
    };
    let may_stacks_have_changed = !stored.read.is_ok() || !earlier.has_same_stacks_as(inventory);
    for export in &mut inventory.exports {
        let Some(known) = earlier.export(&export.name) else {
            continue;
        };
        export.importers.clone_from(&known.importers);
        export.has_old_importers =
            known.importers.is_some() && (may_stacks_have_changed || known.has_old_importers);
    }
    if lacks_importers(inventory) {
        inventory
            .importers_error
            .clone_from(&earlier.importers_error);
    }
}

/// Gives each stack that has not changed the template revision that is stored for it.
fn carry_over_templates(inventory: &mut Inventory, stored: &Observed<Inventory>) {
    for stack in inventory.stacks_mut() {
        if let Some(earlier) = find_stored_stack(stored, stack)
            && earlier.is_same_version_as(stack)
        {
            stack.template.clone_from(&earlier.template);
        }
    }
}
