//! Finds and orders the rows that a list's filters select.

use std::sync::Arc;

use super::Fleet;
use super::query::*;
use super::search::Needle;
use crate::assess::organization::{ExportRef, Site, StackRef};
use crate::assess::snapshot::{InstanceRef, OperationRef};
use crate::assess::stack::health::{ExportState, Health};
use crate::assess::stackset::AssessedSet;
use crate::model::{AccountId, Operation, Region};
use crate::records::OpenFinding;

/// Whether an optional filter lets this value through.
fn allows<T: PartialEq>(filter: &Option<T>, value: &T) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == value)
}

impl Fleet {
    pub fn select_sets(&self, query: &SetQuery) -> Vec<usize> {
        let needle = Needle::new(&query.q);
        let is_wanted = |set: &AssessedSet| {
            allows(&query.state, &set.verdict.state)
                && allows(&query.coverage, &set.verdict.coverage.state)
                && needle.is_in(&set.summary.name)
        };
        let mut rows: Vec<usize> =
            (0..self.snapshot.sets.len()).filter(|&at| is_wanted(&self.snapshot.sets[at])).collect();
        if let Some(sort) = query.sort {
            let verdict = |at: &usize| &self.snapshot.sets[*at].verdict;
            match sort.key {
                SetColumn::Name => sort.apply(&mut rows, |&at| self.snapshot.sets[at].summary.name.to_lowercase()),
                SetColumn::State => sort.apply(&mut rows, |at| verdict(at).state),
                SetColumn::Current => sort.apply(&mut rows, |at| verdict(at).counts.current),
                SetColumn::Behind => sort.apply(&mut rows, |at| verdict(at).counts.behind()),
                SetColumn::Missing => sort.apply(&mut rows, |at| verdict(at).coverage.missing),
                SetColumn::Deployed => {
                    sort.apply(&mut rows, |&at| self.snapshot.sets[at].telling_operation().map(|it| it.created_at))
                }
            }
        }
        rows
    }

    pub fn select_instances(&self, only_set: Option<usize>, query: &InstanceQuery) -> Arc<[InstanceRef]> {
        self.index.instances.get(&(only_set, query), || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, set) in
                self.snapshot.sets.iter().enumerate().filter(|(position, _)| allows(&only_set, position))
            {
                let is_wanted = |&at: &usize| {
                    let (instance, state) = (&set.instances()[at], set.verdict.states[at]);
                    allows(&query.state, &state)
                        && allows(&query.behind, &state.is_behind())
                        && query.stack_check.is_none_or(|check| set.members.checks[at] == Some(check))
                        && allows(&query.region, &instance.place.region)
                        && query.ou.as_ref().is_none_or(|ou| self.snapshot.directory.is_in(&instance.place.account, ou))
                        && (self.account_matches(&needle, &instance.place.account)
                            || instance.reason.as_ref().is_some_and(|it| needle.is_in(it)))
                };
                let range = query.account.as_ref().map_or(0..set.instances().len(), |account| set.range_of(account));
                rows.extend(range.filter(is_wanted).map(|instance| InstanceRef { set: position, instance }));
            }
            if let Some(sort) = query.sort {
                let place = |row: &InstanceRef| &self.snapshot.sets[row.set].instances()[row.instance].place;
                match sort.key {
                    InstanceColumn::Stackset => sort.apply(&mut rows, |row| row.set),
                    InstanceColumn::Account => {
                        sort.apply(&mut rows, |row| self.snapshot.directory.name_of(&place(row).account))
                    }
                    InstanceColumn::Ou => {
                        sort.apply(&mut rows, |row| self.snapshot.directory.path_of(&place(row).account))
                    }
                    InstanceColumn::Region => sort.apply(&mut rows, |row| &place(row).region),
                    InstanceColumn::State => {
                        sort.apply(&mut rows, |row| self.snapshot.sets[row.set].verdict.states[row.instance])
                    }
                }
            }
            rows
        })
    }

    pub fn select_stacks(&self, query: &StackQuery) -> Arc<[StackRef]> {
        self.index.stacks.get(query, || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, site) in self.sites_in(&query.account, &query.region) {
                let wanted = site.stacks().iter().enumerate();
                let wanted = wanted.filter(|(_, stack)| {
                    query.health.is_none_or(|health| Health::of(&stack.status) == health) && needle.is_in(&stack.name)
                });
                rows.extend(wanted.map(|(stack, _)| StackRef { site: position, stack }));
            }
            if let Some(sort) = query.sort {
                let stack = |row: &StackRef| self.snapshot.sites.stack(*row).1;
                match sort.key {
                    StackColumn::Name => sort.apply(&mut rows, |row| &stack(row).name),
                    StackColumn::Account => sort.apply(&mut rows, |row| {
                        self.snapshot.directory.name_of(&self.snapshot.sites.all[row.site].place.account)
                    }),
                    StackColumn::Region => sort.apply(&mut rows, |row| &self.snapshot.sites.all[row.site].place.region),
                    StackColumn::Health => sort.apply(&mut rows, |row| Health::of(&stack(row).status)),
                    StackColumn::Changed => sort.apply(&mut rows, |row| stack(row).changed_at()),
                }
            }
            rows
        })
    }

    pub fn select_exports(&self, query: &ExportQuery) -> Arc<[ExportRef]> {
        self.index.exports.get(query, || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, site) in self.sites_in(&query.account, &query.region) {
                let wanted = site.exports().iter().enumerate().filter(|(_, export)| {
                    allows(&query.state, &ExportState::of(export))
                        && allows(&query.name.as_deref(), &export.name.as_str())
                        && needle.is_in(&export.name)
                });
                rows.extend(wanted.map(|(export, _)| ExportRef { site: position, export }));
            }
            if let Some(sort) = query.sort {
                match sort.key {
                    ExportColumn::Name => sort.apply(&mut rows, |row| &self.snapshot.sites.export(*row).1.name),
                    ExportColumn::Account => sort.apply(&mut rows, |row| {
                        self.snapshot.directory.name_of(&self.snapshot.sites.all[row.site].place.account)
                    }),
                    ExportColumn::Region => {
                        sort.apply(&mut rows, |row| &self.snapshot.sites.all[row.site].place.region)
                    }
                    ExportColumn::State => {
                        sort.apply(&mut rows, |row| ExportState::of(self.snapshot.sites.export(*row).1))
                    }
                }
            }
            rows
        })
    }

    /// Positions in the directory.
    pub fn select_accounts(&self, query: &AccountQuery) -> Arc<[usize]> {
        self.index.positions.get(query, || {
            let (needle, accounts) = (Needle::new(&query.q), self.snapshot.directory.accounts());
            let is_wanted = |id: &AccountId| {
                query.ou.as_ref().is_none_or(|ou| self.snapshot.directory.is_in(id, ou))
                    && self.account_matches(&needle, id)
            };
            let mut rows: Vec<usize> = (0..accounts.len()).filter(|&at| is_wanted(&accounts[at].id)).collect();
            if let Some(sort) = query.sort {
                match sort.key {
                    AccountColumn::Name => sort.apply(&mut rows, |row| accounts[*row].name.to_lowercase()),
                    AccountColumn::Id => sort.apply(&mut rows, |row| *row),
                    AccountColumn::Ou => {
                        sort.apply(&mut rows, |row| self.snapshot.directory.path(&accounts[*row].parent))
                    }
                    AccountColumn::Joined => sort.apply(&mut rows, |row| accounts[*row].joined_at),
                    AccountColumn::Behind => {
                        sort.apply(&mut rows, |row| self.account_summaries()[*row].counts.behind())
                    }
                    AccountColumn::Missing => sort.apply(&mut rows, |row| self.account_summaries()[*row].missing),
                }
            }
            rows
        })
    }

    pub fn select_sites(&self, query: &SiteQuery) -> Arc<[usize]> {
        self.index.positions.get(query, || {
            let sites = self
                .sites_in(&query.account, &query.region)
                .filter(|(_, site)| allows(&query.state, &site.observed.read.state));
            sites.map(|(position, _)| position).collect()
        })
    }

    /// Newest first.
    pub fn select_operations(&self, only_set: Option<usize>, query: &OperationQuery) -> Arc<[OperationRef]> {
        self.index.operations.get(&(only_set, query), || {
            let mut rows = Vec::new();
            for (position, set) in
                self.snapshot.sets.iter().enumerate().filter(|(position, _)| allows(&only_set, position))
            {
                let wanted = set
                    .operations()
                    .iter()
                    .enumerate()
                    .filter(|(_, operation)| allows(&query.active, &operation.is_active()));
                rows.extend(wanted.map(|(operation, _)| OperationRef { set: position, operation }));
            }
            rows.sort_by_key(|row| std::cmp::Reverse(self.operation(*row).1.created_at));
            rows
        })
    }

    pub fn operation(&self, row: OperationRef) -> (&AssessedSet, &Operation) {
        let set = &self.snapshot.sets[row.set];
        (set, &set.operations()[row.operation])
    }

    pub fn select_findings(&self, query: &FindingQuery) -> Vec<usize> {
        let needle = Needle::new(&query.q);
        let is_wanted = |open: &OpenFinding| {
            let finding = &open.finding;
            allows(&query.kind, &finding.kind)
                && allows(&query.severity, &finding.severity)
                && query.muted.is_none_or(|muted| self.mute_of(open).is_some() == muted)
                && query.account.as_ref().is_none_or(|account| finding.accounts.binary_search(account).is_ok())
                && needle.is_in(&finding.title)
        };
        (0..self.findings.len()).filter(|&at| is_wanted(&self.findings[at])).collect()
    }

    /// How many account-regions within these filters may hold something that Rollcall has not seen.
    pub fn unread_in(&self, account: &Option<AccountId>, region: &Option<Region>) -> usize {
        let places = self.unread().sites.iter().map(|&position| &self.snapshot.sites.all[position].place);
        let unread = places.filter(|place| allows(account, &place.account) && allows(region, &place.region)).count();
        // Until the tree has been read, not even the accounts are known.
        unread.max((!self.snapshot.directory.is_known()).into())
    }

    fn sites_in<'a>(
        &'a self,
        account: &Option<AccountId>,
        region: &'a Option<Region>,
    ) -> impl Iterator<Item = (usize, &'a Site)> + use<'a> {
        let range =
            account.as_ref().map_or(0..self.snapshot.sites.all.len(), |account| self.snapshot.sites.range_of(account));
        range
            .map(|position| (position, &self.snapshot.sites.all[position]))
            .filter(|(_, site)| allows(region, &site.place.region))
    }

    fn account_matches(&self, needle: &Needle, id: &AccountId) -> bool {
        needle.is_in(id) || self.snapshot.directory.name_of(id).is_some_and(|name| needle.is_in(name))
    }
}
