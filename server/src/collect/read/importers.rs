//! Reads who imports the exports of one account and region. That takes a call for each export.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use rollcall_core::model::{Inventory, Place, Text};

use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use crate::aws::{AwsFailure, PlaceReader, Priority};

/// How many exports of one place are asked about at a time.
const CALLS_AT_ONCE: usize = 4;

/// The answers for this many exports are recorded, and so become visible, together.
const EXPORTS_PER_BATCH: usize = 100;

/// Which exports to read the importers of.
#[derive(Clone, Copy, PartialEq)]
pub enum ImporterSelection {
    /// Those whose importers were never read, or were read before a stack here changed.
    UnknownOrOld,
    All,
}

/// What AWS answered about one export.
struct ImportersAnswer {
    export_name: Text,
    /// The names of the stacks that import it.
    importers: Result<Vec<Text>, AwsFailure>,
}

/// Reads the importers of the selected exports into the place's inventory.
pub async fn read_importers(reader: &Reader, place: &Place, selection: ImporterSelection) {
    let key = ReadKey::Importers(place.clone());
    let depth = match selection {
        ImporterSelection::UnknownOrOld => Depth::Usual,
        ImporterSelection::All => Depth::Thorough,
    };
    reader
        .queue
        .run(key, depth, async || {
            // In a first pass, nearly every place waits here. Boxing keeps each of those small.
            let _permit = reader.importers_limiter.acquire(&place.region).await;
            Box::pin(read_in_batches(reader, place, selection)).await;
        })
        .await;
}

/// Asks about each export once. If stacks change meanwhile, the pass that sees it asks again.
async fn read_in_batches(reader: &Reader, place: &Place, selection: ImporterSelection) {
    let place_reader = PlaceReader::new(&reader.aws, place, Priority::Bulk);
    let mut asked_names = HashSet::new();
    while let Some(inventory_before) = reader.fact_store.document_if_read_ok(place) {
        let export_names = next_batch(&inventory_before, selection, &mut asked_names);
        if export_names.is_empty() {
            return;
        }
        let answers: Vec<ImportersAnswer> = stream::iter(export_names)
            .map(|export_name| list_importers(reader, &place_reader, place, export_name))
            .buffered(CALLS_AT_ONCE)
            .collect()
            .await;
        reader.fact_store.amend(place, |inventory| {
            apply_answers(inventory, answers, &inventory_before)
        });
    }
}

/// Returns the names of the next exports to ask about, and adds them to `asked_names`.
fn next_batch(
    inventory: &Inventory,
    selection: ImporterSelection,
    asked_names: &mut HashSet<Text>,
) -> Vec<Text> {
    let mut batch = Vec::new();
    for export in &inventory.exports {
        if batch.len() == EXPORTS_PER_BATCH {
            break;
        }
        let is_selected = selection == ImporterSelection::All || export.all_importers().is_none();
        if is_selected && asked_names.insert(export.name.clone()) {
            batch.push(export.name.clone());
        }
    }
    batch
}

async fn list_importers(
    reader: &Reader,
    place_reader: &PlaceReader,
    place: &Place,
    export_name: Text,
) -> ImportersAnswer {
    let _region_permit = reader.region_limiter.acquire(&place.region).await;
    // Boxing keeps this future small while it waits for the permit.
    let importers = Box::pin(place_reader.list_importers(&export_name)).await;
    ImportersAnswer {
        export_name,
        importers,
    }
}

/// Puts the answers into the inventory. `inventory_before` is how that was when they were asked
/// for.
fn apply_answers(
    inventory: &mut Inventory,
    answers: Vec<ImportersAnswer>,
    inventory_before: &Inventory,
) {
    // If a stack has changed during the calls, the answers may already be out of date.
    let have_stacks_changed = !inventory.has_same_stacks_as(inventory_before);
    let first_failure = answers
        .iter()
        .find_map(|answer| answer.importers.as_ref().err())
        .cloned();

    for answer in answers {
        let mut exports = inventory.exports.iter_mut();
        if let Some(export) = exports.find(|export| export.name == answer.export_name) {
            export.has_old_importers = answer.importers.is_ok() && have_stacks_changed;
            export.importers = answer.importers.ok();
        }
    }

    // An earlier failure stands for as long as any export lacks its importers.
    if !lacks_importers(inventory) {
        inventory.importers_error = None;
    }
    if let Some(failure) = first_failure {
        inventory.importers_error = Some(failure.into_partial(inventory.importers_error.as_ref()));
    }
}

/// Whether any export has no list of importers at all, not even an old one.
pub fn lacks_importers(inventory: &Inventory) -> bool {
    inventory
        .exports
        .iter()
        .any(|export| export.importers.is_none())
}
