//! Reads what the gate's decision rests on.
//!
//! Whatever the caller requires is read afresh: the tree for `coverage`, and the member accounts
//! for `stacks`.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rollcall_core::assess::blind_spots::with_overdue_reads;
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::snapshot::gate_decision::Requirement;
use rollcall_core::model::words::list;
use rollcall_core::model::{
    AccountId, Facts, Inventory, LatestRead, ListedSet, Moment, Observed, Organization, Place,
    StackSet, Time,
};

use super::failed_stacks::read_stacks_of_failures;
use super::request::GateCriteria;
use crate::aws::{ACCOUNTS_PER_PAGE, Aws, AwsFailure};
use crate::collect::PublishedFleet;
use crate::collect::read::{
    LARGE_SET_INSTANCES, ReadPurpose, Reader, UnreadTemplates, explain_gaps, read_member_templates,
    read_places, read_set, read_tree,
};

/// A tree with more pages than this takes longer to read than a request may.
const MAX_TREE_PAGES: usize = 50;

/// What a decision is made from.
pub struct Evidence {
    /// A snapshot that holds only this set, narrowed to the accounts that are judged.
    pub snapshot: Snapshot,
    /// Sentences about what was not read afresh, and about what was left out.
    pub notes: Vec<String>,
}

/// Reads the evidence on one set that one caller's criteria call for.
pub struct EvidenceReader<'a> {
    pub reader: &'a Arc<Reader>,
    pub published: &'a PublishedFleet,
    pub listed: &'a ListedSet,
    pub criteria: &'a GateCriteria,
}

impl EvidenceReader<'_> {
    /// Reads afresh what the caller requires, and judges `set` together with that. If
    /// `reached_places` is given, the stacks are read only there.
    pub async fn gather(
        &self,
        mut set: Observed<StackSet>,
        reached_places: Option<&[Place]>,
    ) -> Evidence {
        let mut notes = Vec::new();
        let mut tree = self.stored_tree();
        if self.criteria.requires_coverage() {
            notes.extend(self.refresh_tree(&mut tree).await);
            if let Some(organization) = tree.data.clone() {
                explain_gaps(self.reader, self.listed, &Directory::new(organization)).await;
            }
        }

        let directory = self.published.fleet().snapshot.directory.clone();
        let places = self.judged_places(&set, &directory);
        if self.criteria.required.contains(&Requirement::Stacks) {
            let places_to_read = reached_places.unwrap_or(&places);
            notes.extend(self.refresh_stacks(places_to_read, &directory).await);
        } else if let Some(document) = &set.data {
            read_stacks_of_failures(self.reader, document, &places).await;
        }

        if self.criteria.has_requirements() {
            // Those reads may have taken a while, and the set may have been deployed again since.
            read_set(self.reader, self.listed, ReadPurpose::Poll).await;
            set = self.stored_set();
        }

        let mut snapshot = self.build_snapshot(tree, set, &places);
        if !self.criteria.judges_every_account() {
            notes.extend(self.describe_ignored_accounts(&snapshot));
            snapshot = snapshot.narrow_to(&self.judged_accounts(&snapshot));
        }
        Evidence { snapshot, notes }
    }

    /// Returns a snapshot that holds only this set, as it was last read.
    pub fn snapshot_as_stored(&self) -> Snapshot {
        self.build_snapshot(self.stored_tree(), self.stored_set(), &[])
    }

    /// Reads the tree into `tree`. If it is too large, this reads nothing and returns a note that
    /// says how old the stored one is.
    ///
    /// The fact store's tree is left for the next pass, which also reads what a new account holds.
    async fn refresh_tree(&self, tree: &mut Observed<Organization>) -> Option<String> {
        let pages = match &tree.data {
            Some(stored) => stored.units.len() + stored.accounts.len() / ACCOUNTS_PER_PAGE,
            None => 0,
        };
        if pages > MAX_TREE_PAGES {
            let read_at = tree.read.last_success_at?.readable();
            return Some(format!(
                "The organization is too large to read for the gate; its accounts are as of \
                 {read_at}."
            ));
        }
        let began = Moment::now();
        let outcome = read_organization(&self.reader.aws).await;
        tree.record(began, outcome.map(Arc::new).map_err(Into::into));
        None
    }

    /// Reads the stacks of `places` into the fact store, with the templates that they run. If there
    /// are too many places, this reads nothing and returns a note that says how old their data is.
    async fn refresh_stacks(&self, places: &[Place], directory: &Directory) -> Option<String> {
        let settings = &self.reader.settings;
        let mut places_to_read = Vec::new();
        if settings.is_direct {
            // With `--direct` no pass has run, so there is no older data to fall back on.
            for place in places {
                if settings.may_read(place, directory) {
                    places_to_read.push(place.clone());
                }
            }
        } else {
            // Only the places that Rollcall enters have an inventory.
            let stored = self.stored_inventories(places);
            if stored.len() > LARGE_SET_INSTANCES {
                return describe_stale_stacks(&stored);
            }
            places_to_read.extend(stored.into_keys());
        }
        read_places(self.reader, places_to_read).await;
        read_member_templates(self.reader, self.listed, UnreadTemplates::Retry).await;
        None
    }

    /// Builds a snapshot of this set alone, so that the gate need not wait for the publisher's next
    /// snapshot of the whole organization.
    fn build_snapshot(
        &self,
        organization: Observed<Organization>,
        set: Observed<StackSet>,
        places: &[Place],
    ) -> Snapshot {
        let summary = &self.listed.summary;
        let set_list = just_read(Arc::new(vec![summary.clone()]));
        let facts = Facts {
            organization,
            stacksets: [(summary.id.clone(), set)].into(),
            set_lists: [(self.listed.admin_place.clone(), set_list)].into(),
            inventories: self.stored_inventories(places),
            ..Facts::default()
        };
        let settings = &self.reader.settings;
        let allowed_age = settings.max_read_age(&self.published.status().progress);
        let facts = with_overdue_reads(&facts, Moment::now(), allowed_age);
        Snapshot::new(&facts, &settings.declarations, None)
    }

    /// Returns a note if the set is behind in an account that the caller asked to ignore.
    fn describe_ignored_accounts(&self, snapshot: &Snapshot) -> Option<String> {
        let ignored = &self.criteria.account_filter.ignored;
        let accounts_behind = snapshot.sets[0]
            .targets()
            .filter(|target| target.condition.is_behind())
            .map(|target| &target.place.account)
            .filter(|account| ignored.contains(*account))
            .dedup();
        let names = list(accounts_behind.map(|account| snapshot.directory.label(account)));
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "The set is behind in {names}, which the gate was told to ignore."
        ))
    }

    /// Returns the accounts that the set has a target in and that the criteria include.
    fn judged_accounts(&self, snapshot: &Snapshot) -> Vec<AccountId> {
        let account_filter = &self.criteria.account_filter;
        let targets = snapshot.sets[0].targets();
        let accounts = targets.map(|target| &target.place.account).dedup();
        accounts
            .filter(|account| account_filter.includes(account, &snapshot.directory))
            .cloned()
            .collect()
    }

    /// Returns the places that the set has an instance in and that the criteria include.
    fn judged_places(&self, set: &Observed<StackSet>, directory: &Directory) -> Vec<Place> {
        let Some(set) = &set.data else {
            return Vec::new();
        };
        let account_filter = &self.criteria.account_filter;
        let places = set.instances.iter().map(|instance| &instance.place);
        places
            .filter(|place| account_filter.includes(&place.account, directory))
            .cloned()
            .collect()
    }

    fn stored_tree(&self) -> Observed<Organization> {
        let fact_store = &self.reader.fact_store;
        fact_store.view(|facts| facts.organization.clone())
    }

    pub fn stored_set(&self) -> Observed<StackSet> {
        self.reader
            .fact_store
            .get_or_register(&self.listed.summary.id)
    }

    /// Returns the stored inventories of those of `places` that have one.
    fn stored_inventories(&self, places: &[Place]) -> BTreeMap<Place, Observed<Inventory>> {
        self.reader.fact_store.view(|facts| {
            let mut inventories = BTreeMap::new();
            for place in places {
                if let Some(inventory) = facts.inventories.get(place) {
                    inventories.insert(place.clone(), inventory.clone());
                }
            }
            inventories
        })
    }
}

async fn read_organization(aws: &Arc<Aws>) -> Result<Organization, AwsFailure> {
    let header = aws.identify_organization().await?;
    // A pass starts on each account as soon as it is found. The gate has no use for that callback.
    read_tree(aws, &header, &|_, _| ()).await
}

/// Returns a note on when the stalest of `inventories` was read, unless none has ever been read.
fn describe_stale_stacks(inventories: &BTreeMap<Place, Observed<Inventory>>) -> Option<String> {
    let read_times = inventories
        .values()
        .filter_map(|inventory| inventory.read.last_success_at);
    let oldest = read_times.min()?.readable();
    Some(format!(
        "The set is too large to read its stacks for the gate; the oldest read is of {oldest}."
    ))
}

/// Wraps a document as the result of a read that has just succeeded.
pub fn just_read<Document>(document: Arc<Document>) -> Observed<Document> {
    Observed {
        data: Some(document),
        read: LatestRead::succeeded(Time::now()),
    }
}
