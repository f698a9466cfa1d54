//! Reads the lists of StackSets, and says whose lists there are to read.

use std::sync::Arc;

use rollcall_core::model::{AccountId, AdminPlace, Facts, Moment, Observed, Scope, SetSummary};

use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use crate::aws::{Priority, SetReader};
use crate::collect::settings::{Administrators, CollectSettings};

/// Reads the list of sets that one place administers, and returns the list as it then stands.
///
/// A set that has left this list, and is in no other, is removed from the fact store.
pub async fn read_set_list(
    reader: &Reader,
    admin_place: &AdminPlace,
    priority: Priority,
) -> Observed<Vec<SetSummary>> {
    let key = ReadKey::Document(Scope::SetList(admin_place.clone()));
    reader
        .queue
        .run(key, Depth::Usual, || {
            read_and_record_list(reader, admin_place, priority)
        })
        .await;
    reader.fact_store.get_or_register(admin_place)
}

async fn read_and_record_list(reader: &Reader, admin_place: &AdminPlace, priority: Priority) {
    let old_list = reader.fact_store.get_or_register(admin_place);
    let began = Moment::now();
    let outcome = SetReader::new(&reader.aws, admin_place, priority)
        .list_sets()
        .await;
    let new_list = reader.record(admin_place, began, outcome.map(Arc::new));

    if let Some(old_summaries) = &old_list.data
        && old_list.data != new_list.data
    {
        reader
            .fact_store
            .remove_scopes(|facts| no_longer_listed(old_summaries, facts));
    }
}

fn no_longer_listed(old_summaries: &[SetSummary], facts: &Facts) -> Vec<Scope> {
    let listed_sets = facts.listed_sets();
    old_summaries
        .iter()
        .filter(|summary| !listed_sets.contains_key(&summary.id))
        .map(|summary| Scope::StackSet(summary.id.clone()))
        .collect()
}

/// Returns the places whose lists are worth reading between passes.
///
/// A closed region is left out, unless it may reopen. If every account is asked for its sets, most
/// have none, so only the usual administrators and the lists that have sets are kept.
pub fn watched_admin_places(reader: &Reader) -> Vec<AdminPlace> {
    reader
        .fact_store
        .view(|facts| select_watched_places(facts, &reader.settings))
}

fn select_watched_places(facts: &Facts, settings: &CollectSettings) -> Vec<AdminPlace> {
    let asks_every_account = matches!(settings.administrators, Administrators::All);
    let mut watched = Vec::new();
    for (admin_place, list) in &facts.set_lists {
        if list.read.state.is_closed_region() && !list.read.may_reopen() {
            continue;
        }
        let has_sets = list.data.as_ref().is_some_and(|sets| !sets.is_empty());
        if !asks_every_account || has_sets || is_usual_administrator(&admin_place.account, facts) {
            watched.push(admin_place.clone());
        }
    }
    watched
}

/// Whether the account is the caller, the management account or a delegate.
fn is_usual_administrator(account: &AccountId, facts: &Facts) -> bool {
    let Some(organization) = &facts.organization.data else {
        return false;
    };
    *account == organization.caller
        || *account == organization.management_account
        || organization.delegates.contains(account)
}
