//! One pass over the organization: its tree, every administrator's sets and every account's stacks, all at once.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::backfill::explain_gaps;
use super::inventory::read_place;
use super::plan::Depth;
use super::read_tree;
use super::reader::{Reader, WrongOrganization};
use super::stackset::{read_set_in_turn, read_set_list};
use crate::assess::organization::Directory;
use crate::aws::{Failure, FailureKind, Header, Priority};
use crate::collect::ledger::{Key, TheOrganization};
use crate::model::{
    Account, AccountId, ListedSet, Moment, Organization, OuId, Place, Region, Route, Scope, SetId, Time,
};

/// Enough to keep an administrator's rate limit full, and few enough that each set is done soon after it is begun.
const SETS_AT_ONCE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thoroughness {
    Scheduled,
    /// Also tries disabled and denied regions again.
    Refresh,
    /// Trusts nothing that is stored.
    Full,
}

struct Pass {
    reader: Arc<Reader>,
    header: Header,
    order: PassOrder,
    /// Stand in for an account's own until those are known.
    callers_regions: Vec<Region>,
    account_slots: Semaphore,
    members: Mutex<JoinSet<()>>,
    /// What this pass has taken on. Whatever else is stored has gone from the organization or the settings.
    visited: Mutex<HashSet<Scope>>,
}

pub struct PassOrder {
    pub thoroughness: Thoroughness,
    /// Tells which lists of regions are fresh enough already.
    pub last_pass_ended: Option<Time>,
    /// Scopes that a verdict is waiting for, and that are tried again even if their region seems closed.
    pub blind: HashSet<Scope>,
}

pub async fn read_everything(reader: &Arc<Reader>, order: PassOrder) -> Result<(), WrongOrganization> {
    let began = Moment::now();
    reader.aws.begin_afresh();
    reader.turns.tidy();
    reader.progress.found.store(0, Ordering::Relaxed);
    reader.progress.read.store(0, Ordering::Relaxed);
    let stored = reader.ledger.expect(&TheOrganization).data;
    let (header, failure) = match (reader.verify().await?, &stored) {
        (Ok(header), _) => (header, None),
        // Organizations alone may be down, and the accounts that were there last time can still be read.
        (Err(failure), Some(stored)) if reader.is_verified() => (header_of(stored), Some(failure)),
        (Err(failure), _) => {
            reader.ledger.fail_everything(began, &failure);
            reader.ledger.record(&TheOrganization, began, Err(failure));
            return Ok(());
        }
    };
    let mut pass = Pass {
        reader: reader.clone(),
        header,
        order,
        callers_regions: reader.aws.default_regions(),
        account_slots: Semaphore::new(reader.aws.settings.max_in_flight),
        members: Mutex::default(),
        visited: Mutex::default(),
    };
    pass.callers_regions = pass.regions_of(&pass.header.caller).await;
    let pass = Arc::new(pass);
    let _cancel = CancelMembers(&pass);
    pass.run(began, stored, failure).await;
    Ok(())
}

/// The member tasks hold the pass, so dropping it alone would not stop them.
struct CancelMembers<'a>(&'a Pass);

impl Drop for CancelMembers<'_> {
    fn drop(&mut self) {
        self.0.members.lock().abort_all();
    }
}

impl Pass {
    async fn run(self: &Arc<Self>, began: Moment, stored: Option<Arc<Organization>>, failure: Option<Failure>) {
        let (reader, caller) = (&self.reader, &self.header.caller);
        let others = async {
            let tree = match failure {
                Some(failure) => Err(failure),
                None => self.read_tree(stored.as_deref()).await.map(Arc::new),
            };
            if let Ok(tree) = &tree {
                self.expect_set_lists(&Directory::new(tree.clone()));
            }
            let observed = reader.ledger.record(&TheOrganization, began, tree);
            let directory = Directory::new(observed.data?);
            let enterable =
                directory.accounts().iter().filter(|account| reader.settings.may_enter(account, &directory));
            enterable.for_each(|account| self.visit(&account.id));
            let administrators = reader.settings.administrators(&directory);
            let read = |(account, as_delegate)| self.read_administrator(account, as_delegate);
            stream::iter(administrators).for_each_concurrent(reader.aws.settings.max_in_flight, read).await;
            Some((directory, observed.read.is_ok()))
        };
        let ((), tree) = tokio::join!(self.read_administrator(caller.clone(), false), others);
        if let Some((directory, _)) = &tree {
            let listed = reader.ledger.view(|facts| facts.listed_sets());
            stream::iter(listed.into_values())
                .for_each_concurrent(SETS_AT_ONCE, async |set| {
                    let _turn = reader.turns.of(&set.summary.id).lock_owned().await;
                    explain_gaps(reader, &set, directory).await;
                })
                .await;
        }
        let members = std::mem::take(&mut *self.members.lock());
        members.join_all().await;
        if tree.is_some_and(|(_, is_fresh)| is_fresh) {
            self.forget_the_rest();
        }
    }

    async fn read_tree(self: &Arc<Self>, stored: Option<&Organization>) -> Result<Organization, Failure> {
        let settings = &self.reader.settings;
        let found = |account: &Account, lineage: &[OuId]| {
            if settings.may_enter_below(account, lineage) {
                self.visit(&account.id);
            }
        };
        let mut tree = read_tree(&self.reader.aws, &self.header, &found).await?;
        let Some(stored) = stored else { return Ok(tree) };
        // An account that moves between OUs during the walk can be missed, and must not be taken to have left.
        if stored.accounts.iter().any(|old| tree.accounts.binary_search_by(|account| account.id.cmp(&old.id)).is_err())
        {
            tree = read_tree(&self.reader.aws, &self.header, &found).await?;
        }
        if tree.delegates_error.is_some() {
            tree.delegates.clone_from(&stored.delegates);
        }
        Ok(tree)
    }

    /// Comes before the tree is shown, so that no list is missing without being known to be.
    fn expect_set_lists(&self, directory: &Directory) {
        for (account, as_delegate) in self.reader.settings.administrators(directory) {
            for region in self.known_regions(&account) {
                self.reader.ledger.expect(&Route { account: account.clone(), region, as_delegate });
            }
        }
    }

    /// Starts on a member account in the background, unless this pass already has.
    fn visit(self: &Arc<Self>, account: &AccountId) {
        if !self.visited.lock().insert(Scope::Regions(account.clone())) {
            return;
        }
        self.reader.progress.found.fetch_add(1, Ordering::Relaxed);
        for region in self.known_regions(account) {
            self.reader.ledger.expect(&Place::new(account, &region));
        }
        let (pass, account) = (self.clone(), account.clone());
        self.members.lock().spawn(async move {
            let _slot = pass.account_slots.acquire().await;
            Box::pin(pass.read_account(&account)).await;
            pass.reader.progress.read.fetch_add(1, Ordering::Relaxed);
        });
    }

    async fn read_account(&self, account: &AccountId) {
        let places: Vec<Place> =
            self.regions_of(account).await.iter().map(|region| Place::new(account, region)).collect();
        self.visited.lock().extend(places.iter().cloned().map(Scope::Inventory));
        let due = places.iter().filter(|place| self.is_worth_trying(*place));
        join_all(due.map(|place| read_place(&self.reader, place, self.order.thoroughness == Thoroughness::Full))).await;
    }

    /// Each call to a closed region is a refusal in CloudTrail, so a scheduled pass makes it only with a reason.
    fn is_worth_trying(&self, key: &impl Key) -> bool {
        let read = self.reader.ledger.expect(key).read;
        self.order.thoroughness > Thoroughness::Scheduled
            || !read.state.is_closed_region()
            || read.may_reopen()
            || self.order.blind.contains(&key.scope())
    }

    fn known_regions(&self, account: &AccountId) -> Vec<Region> {
        let stored = || self.reader.ledger.view(|facts| facts.regions.get(account)?.data.as_deref().cloned());
        self.reader.settings.regions.clone().or_else(stored).unwrap_or_else(|| self.callers_regions.clone())
    }

    /// Regions are seldom enabled, so a scheduled pass asks only where it has no answer.
    async fn regions_of(&self, account: &AccountId) -> Vec<Region> {
        let reader = &self.reader;
        if reader.settings.regions.is_none() {
            let (known, began) = (reader.ledger.expect(account), Moment::now());

            if !known.read.is_ok()
                || (self.order.thoroughness > Thoroughness::Scheduled
                    && known.read.tried_at <= self.order.last_pass_ended)
            {
                let listed = reader.aws.session(account, Priority::Bulk).enabled_regions().await;
                let listed = listed.map_err(|failure| match failure.kind {
                    FailureKind::DeniedByPolicy => Failure { kind: FailureKind::Denied, ..failure },
                    _ => failure,
                });
                reader.ledger.record(account, began, listed.map(Arc::new));
            }
        }
        self.known_regions(account)
    }

    async fn read_administrator(self: &Arc<Self>, account: AccountId, as_delegate: bool) {
        let regions =
            if account == self.header.caller { self.callers_regions.clone() } else { self.regions_of(&account).await };
        let routes = regions.into_iter().map(|region| Route { account: account.clone(), region, as_delegate });
        join_all(routes.map(|route| self.read_route(route))).await;
    }

    async fn read_route(self: &Arc<Self>, route: Route) {
        self.visited.lock().insert(Scope::SetList(route.clone()));
        let mut list = self.reader.ledger.expect(&route);
        if self.is_worth_trying(&route) {
            list = read_set_list(&self.reader, &route, Priority::Routine).await;
        }
        let Some(summaries) = list.data.filter(|summaries| !summaries.is_empty()) else { return };
        let mut listed = self.reader.ledger.view(|facts| facts.listed_sets());
        let is_unclaimed = |id: &SetId| self.visited.lock().insert(Scope::StackSet(id.clone()));
        let sets: Vec<ListedSet> =
            summaries.iter().filter(|set| is_unclaimed(&set.id)).filter_map(|set| listed.remove(&set.id)).collect();
        for set in &sets {
            // The poller leaves a pending set to the pass.
            self.reader.ledger.expect(&set.summary.id);
        }
        let depth = if self.order.thoroughness == Thoroughness::Full { Depth::Full } else { Depth::Pass };
        let mut reads = JoinSet::new();
        for set in sets {
            if reads.len() >= SETS_AT_ONCE {
                reads.join_next().await;
            }
            let reader = self.reader.clone();
            reads.spawn(async move { read_set_in_turn(&reader, &set, depth).await });
        }
        reads.join_all().await;
    }

    fn forget_the_rest(&self) {
        let visited = self.visited.lock();
        let is_unvisited =
            |scope: &Scope| !matches!(scope, Scope::Organization | Scope::StackSet(_)) && !visited.contains(scope);
        self.reader.ledger.remove(|facts| facts.scopes().into_iter().filter(is_unvisited).collect());
        self.reader.ledger.remove(|facts| {
            let has_lost_a_list =
                facts.set_lists.values().any(|list| list.data.is_none() && list.read.last_success_at.is_some());
            let listed = facts.listed_sets();
            facts
                .stacksets
                .keys()
                .filter(|id| !has_lost_a_list && !listed.contains_key(id))
                .cloned()
                .map(Scope::StackSet)
                .collect()
        });
    }
}

fn header_of(stored: &Organization) -> Header {
    let Organization { id, partition, management_account, caller, .. } = stored.clone();
    Header { id, partition, management_account, caller }
}
