//! Follows up on an event about a member account. The next pass may be hours away, so nothing that
//! such a read leaves open is left to it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stack::health::Health;
use rollcall_core::model::{AccountId, Facts, Inventory, Observed, Place, Scope};

use crate::collect::published_fleet::PublishedFleet;
use crate::collect::read::{Cause, DueRead, ReadKey, Reader, read_enabled_regions, read_places};

/// Finding the templates to read takes a walk over a set, so places that are read together share one.
const TIME_TO_GATHER_TEMPLATES: Duration = Duration::from_secs(1);

/// A place whose read failed, or that has a stack at work, is read again this often, for as long as
/// its last event is no older than [`FOLLOW_UP_TIME`].
const FOLLOW_UP_INTERVAL: Duration = Duration::from_mins(1);
const FOLLOW_UP_TIME: Duration = Duration::from_mins(15);

/// Reads the place's stacks, and makes due whatever that leads to.
pub async fn follow_up_place(reader: Arc<Reader>, published: Arc<PublishedFleet>, place: Place) {
    let was_at_fault = reader
        .fact_store
        .get_or_register(&place)
        .read
        .state
        .is_fault();
    if was_at_fault {
        // The event may be about the very stack that brings the reader role.
        reader.aws.forget_refusal(&place.account).await;
    }
    read_places(&reader, vec![place.clone()]).await;

    let inventory = reader.fact_store.get_or_register(&place);
    if was_at_fault && inventory.read.is_ok() {
        let scopes = reader
            .fact_store
            .view(|facts| failed_scopes_of(&place.account, facts));
        for scope in scopes {
            make_due(&reader, ReadKey::Document(scope), Duration::ZERO);
        }
    }
    let scope = Scope::Inventory(place.clone());
    if is_unsettled(&inventory)
        && reader
            .fact_store
            .event_log
            .was_cued_within(&scope, FOLLOW_UP_TIME)
    {
        let read = DueRead {
            key: ReadKey::Document(scope),
            cause: Cause::FollowUp,
        };
        reader
            .queue
            .make_due(read, Instant::now() + FOLLOW_UP_INTERVAL);
    }
    queue_templates(&reader, &published.fleet().snapshot, &place);
}

/// Lists the account's regions, and makes due those that have never been read.
pub async fn follow_up_regions(
    reader: Arc<Reader>,
    published: Arc<PublishedFleet>,
    account: AccountId,
) {
    read_enabled_regions(&reader, &account).await;

    let directory = published.fleet().snapshot.directory.clone();
    let regions = reader
        .fact_store
        .document_if_read_ok(&account)
        .unwrap_or_default();
    for region in regions.iter() {
        let place = Place::new(&account, region);
        if reader.settings.may_read(&place, &directory)
            && reader
                .fact_store
                .get_or_register(&place)
                .read
                .tried_at
                .is_none()
        {
            make_due(
                &reader,
                ReadKey::Document(Scope::Inventory(place)),
                Duration::ZERO,
            );
        }
    }
}

fn is_unsettled(inventory: &Observed<Inventory>) -> bool {
    let mut stacks = inventory.data.iter().flat_map(|data| data.stacks.iter());
    inventory.read.state.is_fault()
        || stacks.any(|stack| Health::from_status(&stack.status) == Health::Busy)
}

fn failed_scopes_of(account: &AccountId, facts: &Facts) -> Vec<Scope> {
    let mut scopes = Vec::new();
    if facts
        .regions
        .get(account)
        .is_some_and(|regions| regions.read.state.is_fault())
    {
        scopes.push(Scope::Regions(account.clone()));
    }
    let from_account_on = facts.inventories.range(Place::lower_bound_of(account)..);
    for (place, inventory) in from_account_on.take_while(|(place, _)| place.account == *account) {
        if inventory.read.state.is_fault() {
            scopes.push(Scope::Inventory(place.clone()));
        }
    }
    scopes
}

/// Only its template shows whether a member stack that has changed was edited by hand.
fn queue_templates(reader: &Reader, snapshot: &Snapshot, place: &Place) {
    for set in &snapshot.sets {
        if set
            .data()
            .is_some_and(|data| data.instance_index(place).is_some())
        {
            let key = ReadKey::Templates(set.summary.id.clone());
            make_due(reader, key, TIME_TO_GATHER_TEMPLATES);
        }
    }
}

fn make_due(reader: &Reader, key: ReadKey, delay: Duration) {
    let cause = Cause::Event;
    reader
        .queue
        .make_due(DueRead { key, cause }, Instant::now() + delay);
}
