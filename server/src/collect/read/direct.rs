//! Reads only what one answer needs, for a command that runs without a server.

use std::sync::Arc;

use futures::future::join_all;
use rollcall_core::assess::organization::Directory;
use rollcall_core::model::{AccountId, Facts, ListedSet, Moment, Place, Region};

use super::history::explain_gaps;
use super::importers::{ImporterSelection, read_importers};
use super::inventory::read_stacks;
use super::plan::ReadPurpose;
use super::reader::{Reader, Verification};
use super::set_list::read_set_list;
use super::stackset::read_set;
use super::templates::{UnreadTemplates, read_member_templates};
use super::tree::read_tree;
use crate::aws::{AwsFailure, Priority};
use crate::collect::scope_key::OrganizationKey;
use crate::collect::settings::Administrator;

/// Reads the tree and the sets into a fact store that only this command fills.
///
/// With `only_set`, only the sets with that name or id are read, and other accounts are entered
/// only if the caller lists no such set. Fails if the tree cannot be read. Any other failure is
/// recorded.
pub async fn read_sets(reader: &Arc<Reader>, only_set: Option<&str>) -> Result<(), AwsFailure> {
    let began = Moment::now();
    let verification = reader
        .verify_organization()
        .await
        .expect("the fact store is new, and so belongs to no other organization");
    let identity = match verification {
        Verification::Confirmed(identity) => identity,
        Verification::Unanswered(failure) => return Err(failure),
    };

    // The caller's own lists need no tree, so the two are read at the same time.
    let tree_read = read_tree(&reader.aws, &identity, &|_, _| ());
    let (tree, regions) = tokio::join!(tree_read, read_caller_lists(reader, &identity.caller));
    let tree = Arc::new(tree?);
    reader
        .fact_store
        .record(&OrganizationKey, began, Ok(tree.clone()));
    let directory = Directory::new(tree);

    // The caller can be among the other administrators, as a delegate. Asking it needs no role.
    let administrators = reader.settings.other_administrators(&directory);
    let (caller_as_delegate, other_accounts): (Vec<_>, Vec<_>) = administrators
        .into_iter()
        .partition(|administrator| administrator.account == identity.caller);
    read_lists(reader, &caller_as_delegate, &regions).await;
    if only_set.is_none() || wanted_sets(reader, only_set).is_empty() {
        read_lists(reader, &other_accounts, &regions).await;
    }

    let sets = wanted_sets(reader, only_set);
    join_all(
        sets.iter()
            .map(|listed| read_set_and_history(reader, listed, &directory)),
    )
    .await;
    Ok(())
}

/// Reads the stacks and importers in these places. It then reads the templates that are needed of
/// the stacks of `sets`.
pub async fn read_members(reader: &Reader, places: &[Place], sets: &[ListedSet]) {
    join_all(
        places
            .iter()
            .map(|place| read_stacks_and_importers(reader, place)),
    )
    .await;
    for set in sets {
        read_member_templates(reader, set, UnreadTemplates::Skip).await;
    }
}

async fn read_stacks_and_importers(reader: &Reader, place: &Place) {
    read_stacks(reader, place).await;
    read_importers(reader, place, ImporterSelection::UnknownOrOld).await;
}

async fn read_set_and_history(reader: &Arc<Reader>, listed: &ListedSet, directory: &Directory) {
    read_set(reader, listed, ReadPurpose::Pass).await;
    explain_gaps(reader, listed, directory).await;
}

/// Reads the lists of the caller's own sets, and returns the regions in which it did. The other
/// administrators are asked in the same regions.
async fn read_caller_lists(reader: &Reader, caller: &AccountId) -> Vec<Region> {
    let regions = read_regions(reader, caller).await;
    read_lists(reader, &[Administrator::as_itself(caller)], &regions).await;
    regions
}

/// Returns the configured regions, or else those that the account has enabled. If those cannot be
/// listed, it returns the ones that every account has.
pub async fn read_regions(reader: &Reader, account: &AccountId) -> Vec<Region> {
    if let Some(configured) = &reader.settings.regions {
        return configured.clone();
    }
    let began = Moment::now();
    let session = reader.aws.session(account, Priority::Urgent);
    let outcome = session.list_enabled_regions().await;
    reader
        .fact_store
        .record(account, began, outcome.clone().map(Arc::new));
    outcome.unwrap_or_else(|_| reader.aws.default_regions())
}

/// Reads each administrator's list of sets in each region, all at the same time.
async fn read_lists(reader: &Reader, administrators: &[Administrator], regions: &[Region]) {
    let mut admin_places = Vec::new();
    for administrator in administrators {
        for region in regions {
            admin_places.push(administrator.in_region(region.clone()));
        }
    }
    let reads = admin_places
        .iter()
        .map(|admin_place| read_set_list(reader, admin_place, Priority::Urgent));
    join_all(reads).await;
}

/// Returns the sets that have been listed so far and that `only_set` names, or all if it is `None`.
fn wanted_sets(reader: &Reader, only_set: Option<&str>) -> Vec<ListedSet> {
    let listed_sets = reader.fact_store.view(Facts::listed_sets);
    let mut sets: Vec<ListedSet> = listed_sets.into_values().collect();
    if let Some(name_or_id) = only_set {
        sets.retain(|set| set.summary.name == name_or_id || *set.summary.id == *name_or_id);
    }
    sets
}
