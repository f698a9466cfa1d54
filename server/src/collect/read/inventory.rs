//! Reads the stacks, exports and importers of one account and region.

use std::sync::Arc;

use futures::{StreamExt, stream};
use itertools::Itertools;

use super::reader::Reader;
use crate::assess::stack::health::{Health, is_export_refusal};
use crate::aws::{Failure, PlaceReader, Priority};
use crate::model::{Inventory, Moment, Observed, Place, Refusal, Stack, StackEvent, StackStatus};

const IMPORTS_AT_ONCE: usize = 4;

/// Unless `is_full`, importers are asked for again only if a stack here has changed.
pub async fn read_place(reader: &Reader, place: &Place, is_full: bool) {
    let (old, began) = (reader.ledger.expect(place), Moment::now());
    let outcome = read(&PlaceReader::new(&reader.aws, place, Priority::Bulk), old, is_full).await;
    reader.ledger.record(place, began, outcome.map(Arc::new));
}

/// Reads again, in the background, the places that a deployment has just touched.
pub fn revisit(reader: &Arc<Reader>, mut places: Vec<Place>) {
    reader
        .ledger
        .view(|facts| places.retain(|place| facts.inventories.get(place).is_some_and(|it| it.read.tried_at.is_some())));
    let reader = reader.clone();
    tokio::spawn(async move { read_places(&reader, places).await });
}

pub async fn read_places(reader: &Reader, places: Vec<Place>) {
    let read = |place: Place| async move { read_place(reader, &place, false).await };
    stream::iter(places).for_each_concurrent(reader.aws.settings.max_in_flight, read).await;
}

async fn read(reader: &PlaceReader, old: Observed<Inventory>, is_full: bool) -> Result<Inventory, Failure> {
    let mut inventory = reader.inventory().await?;
    // Adding or dropping an import takes an update of the importer, so importers hold while no stack changes.
    let unchanged = old.data.as_deref().filter(|earlier| {
        !is_full
            && old.read.is_ok()
            && earlier.stacks.len() == inventory.stacks.len()
            && earlier.stacks.iter().zip(&inventory.stacks).all(|(a, b)| a.is_same_version_as(b))
    });
    let mut unknown = Vec::new();
    for export in &mut inventory.exports {
        export.importers = unchanged.and_then(|earlier| earlier.export(&export.name)?.importers.clone());
        if export.importers.is_none() {
            unknown.push(async { reader.importers(&export.name).await.map(|names| export.importers = Some(names)) });
        }
    }
    let outcomes: Vec<_> = stream::iter(unknown).buffer_unordered(IMPORTS_AT_ONCE).collect().await;
    let earlier_error = old.data.as_ref().and_then(|old| old.importers_error.as_ref());
    inventory.importers_error = outcomes
        .into_iter()
        .filter_map(Result::err)
        .min_by(|a, b| a.message.cmp(&b.message))
        .map(|failure| failure.partial(earlier_error));

    for stack in &mut inventory.stacks {
        let earlier = old.data.as_deref().and_then(|old| Some(&old.stacks[old.position_of_id(&stack.id)?]));
        let earlier = earlier.filter(|earlier| earlier.changed_at() == stack.changed_at());
        if let Some(earlier) = earlier.filter(|_| Health::of(&stack.status) == Health::Busy) {
            let was_busy = Health::of(&earlier.status) == Health::Busy;
            stack.resumed_after = if was_busy { earlier.resumed_after } else { old.read.last_success_at };
        }
        if stack.status == StackStatus::UpdateRollbackComplete && stack.root_id.is_none() {
            stack.refusal = match earlier.and_then(|earlier| earlier.refusal.clone()) {
                None | Some(Refusal::Unread) => Some(refusal_of(reader, stack).await),
                known => known,
            };
        }
    }
    Ok(inventory)
}

async fn refusal_of(reader: &PlaceReader, stack: &Stack) -> Refusal {
    let Ok(events) = reader.events(&stack.id, |events| events.iter().any(StackEvent::begins_operation)).await else {
        return Refusal::Unread;
    };
    let mut reasons =
        events.into_iter().take_while_inclusive(|event| !event.begins_operation()).filter_map(|event| event.reason);
    reasons.find(|reason| is_export_refusal(reason)).map_or(Refusal::NotOverExport, Refusal::OverExport)
}
