//! The filters of each list. The API and the console share them, so a page's CSV holds the page's rows.

use serde::Deserialize;
use utoipa::IntoParams;

use super::index::Selection;
use super::search::Needle;
use super::{Fleet, Sort};
use crate::assess::coverage::CoverageState;
use crate::assess::health::{ExportState, Health};
use crate::assess::members::StackCheck;
use crate::assess::places::{Site, Spot};
use crate::assess::rollout::{InstanceState, RolloutState};
use crate::assess::survey::AssessedSet;
use crate::model::{AccountId, FindingKind, OpenFinding, Operation, Place, ReadState, Region, Severity, own_enum};

own_enum!(SetColumn { Name, State, Current, Behind, Missing, Deployed });
own_enum!(InstanceColumn { Stackset, Account, Ou, Region, State });
own_enum!(StackColumn { Name, Account, Region, Health, Changed });
own_enum!(ExportColumn { Name, Account, Region, State });
own_enum!(AccountColumn { Name, Id, Ou, Joined, Behind, Missing });

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SetQuery {
    /// The rollout's state.
    pub state: Option<RolloutState>,
    pub coverage: Option<CoverageState>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `state`, `current`, `behind`, `missing` or `deployed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<SetColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InstanceQuery {
    pub state: Option<InstanceState>,
    /// Only those that are failed, cancelled, inoperable or outdated; or only the others.
    pub behind: Option<bool>,
    pub stack_check: Option<StackCheck>,
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    /// An OU's id or path. Includes the OUs below it.
    pub ou: Option<String>,
    /// Part of the account's name or id, or of the reason.
    pub q: Option<String>,
    /// `stackset`, `account`, `ou`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<InstanceColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StackQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    pub health: Option<Health>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `account`, `region`, `health` or `changed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<StackColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    pub state: Option<ExportState>,
    /// The whole name.
    pub name: Option<String>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `account`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<ExportColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AccountQuery {
    /// An OU's id or path. Includes the OUs below it.
    pub ou: Option<String>,
    /// Part of the name or id.
    pub q: Option<String>,
    /// `name`, `id`, `ou`, `joined`, `behind` or `missing`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<AccountColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SiteQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    /// The state of the latest read.
    pub state: Option<ReadState>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    pub kind: Option<FindingKind>,
    pub severity: Option<Severity>,
    pub muted: Option<bool>,
    /// An account that the finding touches.
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    /// Part of the title.
    pub q: Option<String>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OperationQuery {
    /// Only those that are queued, running or stopping; or only the others.
    pub active: Option<bool>,
}

pub fn account<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<AccountId>, D::Error> {
    AccountId::parse(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

fn region<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Region>, D::Error> {
    Region::parse(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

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
        let mut rows: Vec<usize> = (0..self.sets.len()).filter(|&at| is_wanted(&self.sets[at])).collect();
        if let Some(sort) = query.sort {
            let verdict = |at: &usize| &self.sets[*at].verdict;
            match sort.key {
                SetColumn::Name => sort.apply(&mut rows, |&at| self.sets[at].summary.name.to_lowercase()),
                SetColumn::State => sort.apply(&mut rows, |at| verdict(at).state),
                SetColumn::Current => sort.apply(&mut rows, |at| verdict(at).counts.current),
                SetColumn::Behind => sort.apply(&mut rows, |at| verdict(at).counts.behind()),
                SetColumn::Missing => sort.apply(&mut rows, |at| verdict(at).coverage.missing),
                SetColumn::Deployed => {
                    sort.apply(&mut rows, |&at| self.sets[at].last_operation().map(|it| it.created_at))
                }
            }
        }
        rows
    }

    /// Each row is a set's position and an instance's.
    pub fn select_instances(&self, only_set: Option<usize>, query: &InstanceQuery) -> Selection {
        self.index.select(&(only_set, query), || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, set) in self.sets.iter().enumerate().filter(|(position, _)| allows(&only_set, position)) {
                let is_wanted = |&at: &usize| {
                    let (instance, state) = (&set.instances()[at], set.verdict.states[at]);
                    allows(&query.state, &state)
                        && allows(&query.behind, &state.is_behind())
                        && query.stack_check.is_none_or(|check| set.members.checks[at] == Some(check))
                        && allows(&query.region, &instance.place.region)
                        && query.ou.as_ref().is_none_or(|ou| self.directory.is_in(&instance.place.account, ou))
                        && (self.account_matches(&needle, &instance.place.account)
                            || instance.reason.as_ref().is_some_and(|it| needle.is_in(it)))
                };
                let range = query.account.as_ref().map_or(0..set.instances().len(), |account| set.range_of(account));
                rows.extend(range.filter(is_wanted).map(|at| Spot::new(position, at)));
            }
            if let Some(sort) = query.sort {
                let place = |row: &Spot| &self.sets[row.site()].instances()[row.item()].place;
                match sort.key {
                    InstanceColumn::Stackset => sort.apply(&mut rows, |row| row.site()),
                    InstanceColumn::Account => sort.apply(&mut rows, |row| self.directory.name_of(&place(row).account)),
                    InstanceColumn::Ou => sort.apply(&mut rows, |row| self.directory.path_of(&place(row).account)),
                    InstanceColumn::Region => sort.apply(&mut rows, |row| &place(row).region),
                    InstanceColumn::State => {
                        sort.apply(&mut rows, |row| self.sets[row.site()].verdict.states[row.item()])
                    }
                }
            }
            rows
        })
    }

    pub fn select_stacks(&self, query: &StackQuery) -> Selection {
        self.index.select(query, || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, site) in self.sites_in(&query.account, &query.region) {
                let wanted = site.stacks().iter().enumerate();
                let wanted = wanted.filter(|(_, stack)| {
                    query.health.is_none_or(|health| Health::of(&stack.status) == health) && needle.is_in(&stack.name)
                });
                rows.extend(wanted.map(|(at, _)| Spot::new(position, at)));
            }
            if let Some(sort) = query.sort {
                let stack = |row: &Spot| self.places.stack(*row).1;
                match sort.key {
                    StackColumn::Name => sort.apply(&mut rows, |row| &stack(row).name),
                    StackColumn::Account => {
                        sort.apply(&mut rows, |row| self.directory.name_of(&self.place_of(row).account))
                    }
                    StackColumn::Region => sort.apply(&mut rows, |row| &self.place_of(row).region),
                    StackColumn::Health => sort.apply(&mut rows, |row| Health::of(&stack(row).status)),
                    StackColumn::Changed => sort.apply(&mut rows, |row| stack(row).changed_at()),
                }
            }
            rows
        })
    }

    pub fn select_exports(&self, query: &ExportQuery) -> Selection {
        self.index.select(query, || {
            let needle = Needle::new(&query.q);
            let mut rows = Vec::new();
            for (position, site) in self.sites_in(&query.account, &query.region) {
                let wanted = site.exports().iter().enumerate().filter(|(_, export)| {
                    allows(&query.state, &ExportState::of(export))
                        && allows(&query.name.as_deref(), &export.name.as_str())
                        && needle.is_in(&export.name)
                });
                rows.extend(wanted.map(|(at, _)| Spot::new(position, at)));
            }
            if let Some(sort) = query.sort {
                match sort.key {
                    ExportColumn::Name => sort.apply(&mut rows, |row| &self.places.export(*row).1.name),
                    ExportColumn::Account => {
                        sort.apply(&mut rows, |row| self.directory.name_of(&self.place_of(row).account))
                    }
                    ExportColumn::Region => sort.apply(&mut rows, |row| &self.place_of(row).region),
                    ExportColumn::State => sort.apply(&mut rows, |row| ExportState::of(self.places.export(*row).1)),
                }
            }
            rows
        })
    }

    /// Each row's item is an account's position.
    pub fn select_accounts(&self, query: &AccountQuery) -> Selection {
        self.index.select(query, || {
            let (needle, accounts) = (Needle::new(&query.q), self.directory.accounts());
            let is_wanted = |id: &AccountId| {
                query.ou.as_ref().is_none_or(|ou| self.directory.is_in(id, ou)) && self.account_matches(&needle, id)
            };
            let mut rows: Vec<Spot> =
                (0..accounts.len()).filter(|&at| is_wanted(&accounts[at].id)).map(|at| Spot::new(0, at)).collect();
            if let Some(sort) = query.sort {
                match sort.key {
                    AccountColumn::Name => sort.apply(&mut rows, |row| accounts[row.item()].name.to_lowercase()),
                    AccountColumn::Id => sort.apply(&mut rows, |row| row.item()),
                    AccountColumn::Ou => sort.apply(&mut rows, |row| self.directory.path(&accounts[row.item()].parent)),
                    AccountColumn::Joined => sort.apply(&mut rows, |row| accounts[row.item()].joined_at),
                    AccountColumn::Behind => {
                        sort.apply(&mut rows, |row| self.account_summaries()[row.item()].counts.behind())
                    }
                    AccountColumn::Missing => sort.apply(&mut rows, |row| self.account_summaries()[row.item()].missing),
                }
            }
            rows
        })
    }

    pub fn select_sites(&self, query: &SiteQuery) -> Selection {
        self.index.select(query, || {
            let sites = self
                .sites_in(&query.account, &query.region)
                .filter(|(_, site)| allows(&query.state, &site.observed.read.state));
            sites.map(|(position, _)| Spot::new(position, 0)).collect()
        })
    }

    /// Each row is a set's position and an operation's, newest first.
    pub fn select_operations(&self, only_set: Option<usize>, query: &OperationQuery) -> Selection {
        self.index.select(&(only_set, query), || {
            let mut rows = Vec::new();
            for (position, set) in self.sets.iter().enumerate().filter(|(position, _)| allows(&only_set, position)) {
                let wanted = set
                    .operations()
                    .iter()
                    .enumerate()
                    .filter(|(_, operation)| allows(&query.active, &operation.is_active()));
                rows.extend(wanted.map(|(at, _)| Spot::new(position, at)));
            }
            rows.sort_by_key(|row| std::cmp::Reverse(self.operation(*row).1.created_at));
            rows
        })
    }

    pub fn operation(&self, row: Spot) -> (&AssessedSet, &Operation) {
        let set = &self.sets[row.site()];
        (set, &set.operations()[row.item()])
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
        let places = self.unread().sites.iter().map(|&position| &self.places.all[position].place);
        let unread = places.filter(|place| allows(account, &place.account) && allows(region, &place.region)).count();
        // Until the tree has been read, not even the accounts are known.
        unread.max((!self.directory.is_known()).into())
    }

    fn sites_in<'a>(
        &'a self,
        account: &Option<AccountId>,
        region: &'a Option<Region>,
    ) -> impl Iterator<Item = (usize, &'a Site)> + use<'a> {
        let range = account.as_ref().map_or(0..self.places.all.len(), |account| self.places.range_of(account));
        range
            .map(|position| (position, &self.places.all[position]))
            .filter(|(_, site)| allows(region, &site.place.region))
    }

    fn place_of(&self, row: &Spot) -> &Place {
        &self.places.all[row.site()].place
    }

    fn account_matches(&self, needle: &Needle, id: &AccountId) -> bool {
        needle.is_in(id) || self.directory.name_of(id).is_some_and(|name| needle.is_in(name))
    }
}
