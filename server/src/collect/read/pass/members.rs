//! Reads the stacks of the member accounts during a pass.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::join_all;
use rollcall_core::assess::organization::Directory;
use rollcall_core::model::{AccountId, Facts, PASSES_PER_EMPTY_PLACE_READ, Place, hash_of};

use super::context::Pass;
use super::options::Thoroughness;
use crate::collect::read::importers::{ImporterSelection, read_importers};
use crate::collect::read::inventory::read_stacks;
use crate::collect::read::pending_reads::Importance;
use crate::collect::read::queue::ReadKey;

impl Pass {
    /// Returns the accounts whose stacks the settings allow to be read.
    pub(super) fn accounts_to_enter<'a>(
        &'a self,
        directory: &'a Directory,
    ) -> impl Iterator<Item = &'a AccountId> {
        directory
            .accounts()
            .iter()
            .filter(|account| self.reader.settings.may_enter(account, directory))
            .map(|account| &account.id)
    }

    /// Starts reading a member account in the background, unless this pass already has.
    pub(super) fn start_account(self: &Arc<Self>, account: &AccountId) {
        if !self.claim(account) {
            return;
        }
        if self.options.thoroughness == Thoroughness::Tree && self.has_been_entered(account) {
            return;
        }
        self.reader.pass_progress.count_account_found();
        // The places are registered at once, so that the account counts as unread and not as empty.
        for region in self.known_regions(account) {
            self.reader
                .fact_store
                .register(&Place::new(account, &region));
        }
        self.spawn(
            Importance::Essential,
            self.clone().read_account(account.clone()),
        );
    }

    fn has_been_entered(&self, account: &AccountId) -> bool {
        self.reader.fact_store.view(|facts| {
            let first_place = facts
                .inventories
                .range(Place::lower_bound_of(account)..)
                .next();
            first_place.is_some_and(|(place, _inventory)| place.account == *account)
        })
    }

    async fn read_account(self: Arc<Self>, account: AccountId) {
        let mut reads = Vec::new();
        for region in self.read_regions_if_due(&account).await {
            let place = Place::new(&account, &region);
            if self.is_place_due(&place) {
                reads.push(self.read_place(place));
            }
        }
        join_all(reads).await;
        self.reader.pass_progress.count_account_read();
    }

    /// Reads the place's stacks, and then starts reading its importers in the background.
    async fn read_place(self: &Arc<Self>, place: Place) {
        // Each place is counted beside its account, so that its end shows the pass to be moving.
        let _pending = self.pending_reads.register(Importance::Essential);
        read_stacks(&self.reader, &place).await;

        let inventory = self.reader.fact_store.document_if_read_ok(&place);
        if inventory.is_some_and(|inventory| !inventory.exports.is_empty()) {
            let importance = self.importance_of_detail(&ReadKey::Importers(place.clone()));
            self.spawn(importance, self.clone().read_place_importers(place));
        }
    }

    async fn read_place_importers(self: Arc<Self>, place: Place) {
        let selection = if self.is_full() {
            ImporterSelection::All
        } else {
            ImporterSelection::UnknownOrOld
        };
        read_importers(&self.reader, &place, selection).await;
    }

    fn is_place_due(&self, place: &Place) -> bool {
        !self.may_skip_as_empty(place)
            && self.is_worth_trying(place)
            && !self.may_leave_to_straggler(place)
    }

    /// Most places hold no stack, and each call is a CloudTrail event. So scheduled passes read the
    /// empty places in turns.
    fn may_skip_as_empty(&self, place: &Place) -> bool {
        !self.is_refresh_or_full()
            && self.reader.fact_store.get_or_register(place).is_empty()
            && !self.empty_places_with_instances.contains(place)
            && !has_turn_in_pass(place, self.options.number)
    }
}

/// Gives each place a turn in one of every [`PASSES_PER_EMPTY_PLACE_READ`] passes. The hash, which
/// is the same in every pass, spreads the places evenly over those.
fn has_turn_in_pass(place: &Place, pass_number: u64) -> bool {
    let turn = hash_of(place).wrapping_add(pass_number);
    turn.is_multiple_of(u64::from(PASSES_PER_EMPTY_PLACE_READ))
}

/// Returns the places that were empty at their last read, although an instance has a stack there.
pub(super) fn empty_places_with_instances(facts: &Facts) -> HashSet<Place> {
    let mut empty_places = HashSet::new();
    for (place, inventory) in &facts.inventories {
        if inventory.is_empty() {
            empty_places.insert(place);
        }
    }

    let mut places = HashSet::new();
    for set in facts
        .stacksets
        .values()
        .filter_map(|set| set.data.as_deref())
    {
        for instance in set.instances.iter() {
            if instance.stack_id.is_some() && empty_places.contains(&instance.place) {
                places.insert(instance.place.clone());
            }
        }
    }
    places
}
