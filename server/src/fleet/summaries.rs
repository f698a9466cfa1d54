//! Totals over the whole organization: per account, per export name, and of what could not be read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Fleet;
use crate::assess::stack::health::{ExportState, Health};
use crate::assess::stackset::rollout::Counts;
use crate::model::{AccountId, ReadState, Region, Text, Time};

#[derive(Clone, Debug, Default)]
pub struct AccountSummary {
    pub counts: Counts,
    pub missing: usize,
    pub stacks: usize,
    pub broken_stacks: usize,
    /// Regions that could not be read, by accident.
    pub faults: usize,
}

/// One export name, across the organization.
#[derive(Debug, Default)]
pub struct ExportName {
    pub name: Text,
    pub total: usize,
    pub pinned: usize,
    pub unknown: usize,
    pub exporters: BTreeSet<SetOrStack>,
    /// With how many account-regions each imports it in.
    pub importers: BTreeMap<SetOrStack, usize>,
}

/// Like stacks in many accounts, taken together.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetOrStack {
    /// The stacks of the set at this position.
    Set(usize),
    /// The stacks of this name that no set owns.
    Stack(Text),
}

impl SetOrStack {
    pub fn is_set(&self) -> bool {
        matches!(self, Self::Set(_))
    }
}

#[derive(Debug, Default)]
pub struct Unread {
    /// Positions of the sites that may hold something unseen.
    pub sites: Vec<usize>,
    /// Faults first.
    pub groups: Vec<UnreadGroup>,
    pub faulty_accounts: usize,
    pub pending: usize,
    pub unknown_exports: usize,
    /// When the stalest site that is read well was read.
    pub oldest: Option<Time>,
    pub regions: BTreeSet<Region>,
    /// Most accounts refuse the reader role, so it has probably not been deployed.
    pub lacks_reader_role: bool,
}

/// Sites that cannot be read for the same reason.
#[derive(Debug)]
pub struct UnreadGroup {
    pub state: ReadState,
    pub error: String,
    pub accounts: BTreeSet<AccountId>,
    pub regions: BTreeSet<Region>,
    pub since: Option<Time>,
}

impl Fleet {
    /// In the order of the directory's accounts.
    pub fn account_summaries(&self) -> &[AccountSummary] {
        self.index.accounts.get_or_init(|| {
            let summarize = |id: &AccountId| {
                let sites = self.snapshot.sites.of_account(id);
                let stacks = sites.iter().flat_map(|site| site.stacks());
                let gaps = self.snapshot.sets.iter().flat_map(|set| set.verdict.coverage.gaps_of(id));
                AccountSummary {
                    counts: self
                        .snapshot
                        .sets
                        .iter()
                        .flat_map(|set| &set.verdict.states[set.range_of(id)])
                        .copied()
                        .collect(),
                    missing: gaps.filter(|gap| gap.exclusion.is_none()).count(),
                    stacks: stacks.clone().count(),
                    broken_stacks: stacks.filter(|stack| Health::of(&stack.status).is_broken()).count(),
                    faults: sites.iter().filter(|site| site.observed.read.state.is_fault()).count(),
                }
            };
            self.snapshot.directory.accounts().iter().map(|account| summarize(&account.id)).collect()
        })
    }

    /// Most pinned first.
    pub fn export_names(&self) -> &[ExportName] {
        self.index.export_names.get_or_init(|| {
            let mut names: HashMap<&Text, ExportName> = HashMap::new();
            for (position, site) in self.snapshot.sites.all.iter().enumerate() {
                let set_or_stack = |name: &Text| match self.snapshot.owner_position(position, name) {
                    Some(set) => SetOrStack::Set(set),
                    None => SetOrStack::Stack(name.clone()),
                };
                for export in site.exports() {
                    let row = names
                        .entry(&export.name)
                        .or_insert_with(|| ExportName { name: export.name.clone(), ..ExportName::default() });
                    row.total += 1;
                    row.pinned += usize::from(ExportState::of(export) == ExportState::Pinned);
                    row.unknown += usize::from(ExportState::of(export) == ExportState::Unknown);
                    row.exporters.insert(set_or_stack(&export.stack_name));
                    for importer in export.importers.iter().flatten().map(set_or_stack).collect::<BTreeSet<_>>() {
                        *row.importers.entry(importer).or_default() += 1;
                    }
                }
            }
            let mut names: Vec<ExportName> = names.into_values().collect();
            names.sort_by(|a, b| (Reverse(a.pinned), &a.name).cmp(&(Reverse(b.pinned), &b.name)));
            names
        })
    }

    pub fn unread(&self) -> &Unread {
        self.index.unread.get_or_init(|| {
            let mut unread = Unread::default();
            let mut groups: BTreeMap<_, UnreadGroup> = BTreeMap::new();
            let (mut faulty, mut refusing, mut accounts) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
            for (position, site) in self.snapshot.sites.all.iter().enumerate() {
                let (place, read) = (&site.place, &site.observed.read);
                accounts.insert(&place.account);
                unread.regions.insert(place.region.clone());
                unread.unknown_exports += site.exports().iter().filter(|export| export.importers.is_none()).count();
                unread.sites.extend(read.state.is_unread().then_some(position));
                match (read.state, &read.error) {
                    (ReadState::Ok, _) => unread.oldest = unread.oldest.into_iter().chain(read.last_success_at).min(),
                    (ReadState::Pending, _) | (_, None) => unread.pending += 1,
                    (state, Some(error)) => {
                        faulty.extend(state.is_fault().then_some(&place.account));
                        refusing.extend(
                            (state == ReadState::Denied && read.last_success_at.is_none()).then_some(&place.account),
                        );
                        let error = error.replace(&*place.account, "<account>").replace(&*place.region, "<region>");
                        let group = groups.entry((Reverse(state), error.clone())).or_insert_with(|| UnreadGroup {
                            state,
                            error,
                            accounts: BTreeSet::new(),
                            regions: BTreeSet::new(),

                            since: read.failing_since,
                        });
                        group.accounts.insert(place.account.clone());
                        group.regions.insert(place.region.clone());

                        group.since = group.since.min(read.failing_since);
                    }
                }
            }
            let lacks_reader_role = refusing.len() > 1 && refusing.len() * 2 > accounts.len();
            Unread {
                groups: groups.into_values().collect(),
                faulty_accounts: faulty.len(),
                lacks_reader_role,
                ..unread
            }
        })
    }

    /// Lists of StackSets that could not be read, each of which may hide whole sets.
    pub fn unread_set_lists(&self) -> usize {
        let unread = self.snapshot.set_lists.iter().filter(|(_, read)| read.state.is_unread()).count();
        unread
            + usize::from(
                !self.snapshot.directory.is_known() || self.snapshot.directory.organization.delegates_error.is_some(),
            )
    }
}
