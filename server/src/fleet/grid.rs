//! A set's instances and gaps as a table of accounts by regions, grouped by OU.

use std::collections::{BTreeMap, BTreeSet};

use super::Fleet;
use crate::assess::stackset::coverage::GapState;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::{Counts, InstanceState};
use crate::model::{AccountId, OuId, Place, Region};

#[derive(Debug)]
pub struct Grid {
    pub regions: Vec<Region>,
    /// By path.
    pub units: Vec<GridUnit>,
}

#[derive(Debug)]
pub struct GridUnit {
    /// None for accounts that have left the organization.
    pub ou: Option<OuId>,
    /// Those that need attention first, then by name.
    pub accounts: Vec<GridAccount>,
    pub troubled: usize,
    /// For each region: its instances by state, and how many are missing.
    pub totals: Vec<(Counts, usize)>,
}

#[derive(Debug)]
pub struct GridAccount {
    pub id: AccountId,
    /// For each region.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// By its position in the set.
    Instance(usize),
    Gap(GapState),
}

impl Fleet {
    pub fn grid(&self, position: usize) -> &Grid {
        self.index.grids[position].get_or_init(|| {
            let set = &self.sets[position];
            let instances =
                set.instances().iter().enumerate().map(|(at, instance)| (&instance.place, Cell::Instance(at)));
            let gaps = set.verdict.coverage.gaps.iter().map(|gap| (&gap.place, Cell::Gap(gap.state())));
            let cells: Vec<(&Place, Cell)> = instances.chain(gaps).collect();
            let regions: Vec<Region> =
                cells.iter().map(|(place, _)| &place.region).collect::<BTreeSet<_>>().into_iter().cloned().collect();
            let mut rows: BTreeMap<&AccountId, Vec<Option<Cell>>> = BTreeMap::new();
            for (place, cell) in cells {
                let column = regions.partition_point(|region| *region < place.region);
                rows.entry(&place.account).or_insert_with(|| vec![None; regions.len()])[column] = Some(cell);
            }
            let urgency = |account: &GridAccount| {
                let of_cell = |cell: &Cell| match *cell {
                    Cell::Gap(state) => (state == GapState::Missing).then_some(InstanceState::Inoperable),
                    Cell::Instance(at)
                        if set.members.checks[at].is_some_and(|check| check <= StackCheck::Unhealthy) =>
                    {
                        Some(InstanceState::Failed)
                    }
                    Cell::Instance(at) => Some(set.verdict.states[at]).filter(|state| *state <= InstanceState::Running),
                };
                account.cells.iter().flatten().filter_map(of_cell).min().unwrap_or(InstanceState::Current)
            };
            let mut units: BTreeMap<_, Vec<GridAccount>> = BTreeMap::new();
            for (id, cells) in rows {
                let parent = self.directory.account(id).map(|account| &account.parent);
                units
                    .entry((parent.is_none(), self.directory.path_of(id), parent))
                    .or_default()
                    .push(GridAccount { id: id.clone(), cells });
            }
            let unit = |((.., ou), mut accounts): ((_, _, Option<&OuId>), Vec<GridAccount>)| {
                accounts.sort_by_cached_key(|account| (urgency(account), self.directory.name_of(&account.id)));
                let mut totals = vec![(Counts::default(), 0); regions.len()];
                for (column, cell) in accounts.iter().flat_map(|account| account.cells.iter().enumerate()) {
                    match *cell {
                        Some(Cell::Instance(at)) => totals[column].0.add(set.verdict.states[at]),
                        Some(Cell::Gap(GapState::Missing)) => totals[column].1 += 1,
                        _ => {}
                    }
                }
                let troubled = accounts.partition_point(|account| urgency(account) < InstanceState::Current);
                GridUnit { ou: ou.cloned(), accounts, troubled, totals }
            };
            Grid { units: units.into_iter().map(unit).collect(), regions }
        })
    }
}
