//! One pass over the organization: its tree, every administrator's sets and every account's stacks, all at once.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::ledger::TheOrganization;
use super::stackset::Depth;
use super::{Collector, WrongOrganization, read_tree};
use crate::assess::organization::Directory;
use crate::assess::stackset::members::StackCheck;
use crate::aws::{Failure, FailureKind, Header, Priority};
use crate::model::{Account, AccountId, ListedSet, Organization, OuId, Place, Read, Region, Route, Scope, SetId, Time};

/// Enough to keep an administrator's rate limit full, and few enough that each set is done soon after it is begun.
const SETS_AT_ONCE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Thoroughness {
    Scheduled,
    /// Also tries disabled and denied regions again.
    Refresh,
    /// Trusts nothing that is stored.
    Full,
}

struct Pass {
    collector: Arc<Collector>,
    header: Header,
    thoroughness: Thoroughness,
    /// Stand in for an account's own until those are known.
    callers_regions: Vec<Region>,
    account_slots: Semaphore,
    members: Mutex<JoinSet<()>>,
    /// What this pass has taken on. Whatever else is stored has gone from the organization or the settings.
    visited: Mutex<HashSet<Scope>>,
}

impl Collector {
    pub(super) async fn pass(self: &Arc<Self>, thoroughness: Thoroughness) -> Result<(), WrongOrganization> {
        let began = Time::now();
        self.aws.begin_afresh();
        self.lanes.tidy();
        self.accounts_found.store(0, Ordering::Relaxed);
        self.accounts_read.store(0, Ordering::Relaxed);
        let stored = self.ledger.expect(&TheOrganization).data;
        let (header, failure) = match (self.verify().await?, &stored) {
            (Ok(header), _) => (header, None),
            // Organizations alone may be down, and the accounts that were there last time can still be read.
            (Err(failure), Some(stored)) if self.is_verified() => (header_of(stored), Some(failure)),
            (Err(failure), _) => {
                self.ledger.fail_everything(began, &failure);
                self.ledger.record(&TheOrganization, began, Err(failure));
                return Ok(());
            }
        };
        let mut pass = Pass {
            collector: self.clone(),
            header,
            thoroughness,
            callers_regions: self.aws.default_regions(),
            account_slots: Semaphore::new(self.aws.settings.max_in_flight),
            members: Mutex::default(),
            visited: Mutex::default(),
        };
        pass.callers_regions = pass.regions_of(&pass.header.caller).await;
        let pass = Arc::new(pass);
        let _cancel = CancelMembers(&pass);
        pass.run(began, stored, failure).await;
        Ok(())
    }

    /// A stack is called missing only if its set was read after its account, so such sets are read once more.
    pub(super) async fn confirm_missing_stacks(self: &Arc<Self>) {
        let fleet = self.fleet();
        let doubtful = fleet.sets.iter().filter(|set| !set.members.with_check(StackCheck::Missing).is_empty());
        let listed: Vec<_> = doubtful.map(|set| set.listed()).collect();
        join_all(
            listed.iter().map(async |set| {
                self.read_set(set, Depth::Poll, &mut *self.lanes.of(&set.summary.id).lock().await).await
            }),
        )
        .await;
    }
}

/// The member tasks hold the pass, so dropping it alone would not stop them.
struct CancelMembers<'a>(&'a Pass);

impl Drop for CancelMembers<'_> {
    fn drop(&mut self) {
        self.0.members.lock().abort_all();
    }
}

impl Pass {
    async fn run(self: &Arc<Self>, began: Time, stored: Option<Arc<Organization>>, failure: Option<Failure>) {
        let (collector, caller) = (&self.collector, &self.header.caller);
        let others = async {
            let tree = match failure {
                Some(failure) => Err(failure),
                None => self.read_tree(stored.as_deref()).await.map(Arc::new),
            };
            let observed = collector.ledger.record(&TheOrganization, began, tree);
            let directory = Directory::new(observed.data?);
            let enterable =
                directory.accounts().iter().filter(|account| collector.settings.may_enter(account, &directory));
            enterable.for_each(|account| self.visit(&account.id));
            let administrators = collector.settings.administrators(&directory);
            let read = |(account, as_delegate)| self.read_administrator(account, as_delegate);
            stream::iter(administrators).for_each_concurrent(collector.aws.settings.max_in_flight, read).await;
            Some((directory, observed.read.is_ok()))
        };
        let ((), tree) = tokio::join!(self.read_administrator(caller.clone(), false), others);
        if let Some((directory, _)) = &tree {
            let listed = collector.ledger.view(|facts| facts.listed_sets());
            stream::iter(listed.into_values())
                .for_each_concurrent(SETS_AT_ONCE, async |set| {
                    let lane = collector.lanes.of(&set.summary.id);
                    let _turn = lane.lock().await;
                    collector.explain_gaps(&set, directory).await;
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
        let settings = &self.collector.settings;
        let found = |account: &Account, lineage: &[OuId]| {
            let is_excluded = settings.exclude_accounts.contains(&account.id)
                || lineage.iter().any(|ou| settings.exclude_ous.contains(ou));
            if account.is_usable() && !is_excluded {
                self.visit(&account.id);
            }
        };
        let mut tree = read_tree(&self.collector.aws, &self.header, &found).await?;
        let Some(stored) = stored else { return Ok(tree) };
        // An account that moves between OUs during the walk can be missed, and must not be taken to have left.
        if stored.accounts.iter().any(|old| tree.accounts.binary_search_by(|account| account.id.cmp(&old.id)).is_err())
        {
            tree = read_tree(&self.collector.aws, &self.header, &found).await?;
        }
        if tree.delegates_error.is_some() {
            tree.delegates.clone_from(&stored.delegates);
        }
        Ok(tree)
    }

    /// Starts on a member account in the background, unless this pass already has.
    fn visit(self: &Arc<Self>, account: &AccountId) {
        if !self.visited.lock().insert(Scope::Regions(account.clone())) {
            return;
        }
        self.collector.accounts_found.fetch_add(1, Ordering::Relaxed);
        for region in self.known_regions(account) {
            self.collector.ledger.expect(&Place::new(account, &region));
        }
        let (pass, account) = (self.clone(), account.clone());
        self.members.lock().spawn(async move {
            let _slot = pass.account_slots.acquire().await;
            Box::pin(pass.read_account(&account)).await;
            pass.collector.accounts_read.fetch_add(1, Ordering::Relaxed);
        });
    }

    async fn read_account(&self, account: &AccountId) {
        let places: Vec<Place> =
            self.regions_of(account).await.iter().map(|region| Place::new(account, region)).collect();
        self.visited.lock().extend(places.iter().cloned().map(Scope::Inventory));
        let due = places.iter().filter(|place| self.is_worth_trying(&self.collector.ledger.expect(*place).read));
        join_all(due.map(|place| self.collector.read_place(place, self.thoroughness == Thoroughness::Full))).await;
    }

    fn is_worth_trying(&self, read: &Read) -> bool {
        self.thoroughness > Thoroughness::Scheduled || !read.state.is_closed_region()
    }

    fn known_regions(&self, account: &AccountId) -> Vec<Region> {
        let stored = || self.collector.ledger.view(|facts| facts.regions.get(account)?.data.as_deref().cloned());
        self.collector.settings.regions.clone().or_else(stored).unwrap_or_else(|| self.callers_regions.clone())
    }

    /// Regions are seldom enabled, so a scheduled pass asks only where it has no answer.
    async fn regions_of(&self, account: &AccountId) -> Vec<Region> {
        let collector = &self.collector;
        if collector.settings.regions.is_none() {
            let (known, began) = (collector.ledger.expect(account), Time::now());
            let last_pass_ended = collector.status().journal.pass_ended_at;
            if !known.read.is_ok()
                || (self.thoroughness > Thoroughness::Scheduled && known.read.tried_at <= last_pass_ended)
            {
                let listed = collector.aws.session(account, Priority::Bulk).enabled_regions().await;
                let listed = listed.map_err(|failure| match failure.kind {
                    FailureKind::DeniedByPolicy => Failure { kind: FailureKind::Denied, ..failure },
                    _ => failure,
                });
                collector.ledger.record(account, began, listed.map(Arc::new));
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
        let mut list = self.collector.ledger.expect(&route);
        if self.is_worth_trying(&list.read) {
            list = self.collector.read_set_list(&route, Priority::Routine).await;
        }
        let Some(summaries) = list.data.filter(|summaries| !summaries.is_empty()) else { return };
        let mut listed = self.collector.ledger.view(|facts| facts.listed_sets());
        let is_unclaimed = |id: &SetId| self.visited.lock().insert(Scope::StackSet(id.clone()));
        let sets: Vec<ListedSet> =
            summaries.iter().filter(|set| is_unclaimed(&set.id)).filter_map(|set| listed.remove(&set.id)).collect();
        for set in &sets {
            // The poller leaves a pending set to the pass.
            self.collector.ledger.expect(&set.summary.id);
        }
        let depth = if self.thoroughness == Thoroughness::Full { Depth::Full } else { Depth::Pass };
        let mut reads = JoinSet::new();
        for set in sets {
            if reads.len() >= SETS_AT_ONCE {
                reads.join_next().await;
            }
            let collector = self.collector.clone();
            reads.spawn(async move {
                collector.read_set(&set, depth, &mut *collector.lanes.of(&set.summary.id).lock().await).await
            });
        }
        reads.join_all().await;
    }

    fn forget_the_rest(&self) {
        let visited = self.visited.lock();
        let is_unvisited =
            |scope: &Scope| !matches!(scope, Scope::Organization | Scope::StackSet(_)) && !visited.contains(scope);
        self.collector.ledger.remove(|facts| facts.scopes().into_iter().filter(is_unvisited).collect());
        self.collector.ledger.remove(|facts| {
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
