//! Merges the effects on many instances into a few groups of instances and a few rows.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::effects::{Effects, HiddenRisk};
use super::registry::SchemaRegistry;
use super::report::{ChangeRow, Changes, GroupMember, InstanceGroup};
use super::rows::{Fate, RowSize, RowSources, build_row};
use crate::assess::organization::Directory;
use crate::model::words::{count, list};
use crate::model::{Place, Text};

const MAX_HIDDEN_RISK_NOTICES: usize = 50;
/// Once there are this many groups, instances that differ only in their values share one.
const MAX_GROUPS_BY_VALUE: usize = 64;
/// A resource whose edits have more different values than this gets one row for them all.
const MAX_ROWS_BY_VALUE: usize = 8;

/// Collects the effects on one instance after another, and then reports them as [`Changes`].
#[derive(Default)]
pub struct ChangeGrouper<'a> {
    /// The groups in the order in which they were first met.
    groups: IndexMap<GroupKey, Group<'a>>,
    uncompared_count: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct GroupKey {
    grouping_hash: u64,
    /// It is `None` for a group whose instances may have different values.
    edits_hash: Option<u64>,
}

/// Instances that change in the same way.
struct Group<'a> {
    /// The effects on the group's first instance, which stand for all of them.
    effects: Rc<Effects>,
    places: Vec<&'a Place>,
    /// The resources whose edits have other values in some of the other instances.
    varying_resources: HashSet<Text>,
}

impl<'a> ChangeGrouper<'a> {
    /// Adds the instance in `place`. `effects` is `None` if it could not be compared.
    pub fn add(&mut self, place: &'a Place, effects: Option<&Rc<Effects>>) {
        let Some(effects) = effects else {
            self.uncompared_count += 1;
            return;
        };
        let mut key = GroupKey {
            grouping_hash: effects.grouping_hash,
            edits_hash: Some(effects.edits_hash),
        };
        if self.groups.len() >= MAX_GROUPS_BY_VALUE && !self.groups.contains_key(&key) {
            key.edits_hash = None;
        }
        let group = self.groups.entry(key).or_insert_with(|| Group {
            effects: effects.clone(),
            places: Vec::new(),
            varying_resources: HashSet::new(),
        });
        group.add(place, effects);
    }

    pub fn finish(self, directory: &Directory, registry: &SchemaRegistry) -> Changes {
        // A group in which no resource changes is not listed, but its hidden risks count.
        let changing_groups: Vec<&Group> = self
            .groups
            .values()
            .filter(|group| !group.effects.changes.is_empty())
            .collect();
        let hidden_risks: BTreeSet<&HiddenRisk> = self
            .groups
            .values()
            .flat_map(|group| &group.effects.hidden_risks)
            .collect();

        let mut notices = self.describe_gaps(registry);
        for hidden in hidden_risks.iter().take(MAX_HIDDEN_RISK_NOTICES) {
            notices.push(hidden.explanation.clone());
        }
        Changes {
            changes: build_rows(&changing_groups),
            instance_groups: changing_groups
                .iter()
                .map(|group| group.to_instance_group(directory))
                .collect(),
            uncompared: self.uncompared_count,
            hidden_risks: hidden_risks.into_iter().cloned().collect(),
            notices,
        }
    }

    /// Returns a notice for each way in which the comparison is incomplete.
    fn describe_gaps(&self, registry: &SchemaRegistry) -> Vec<String> {
        let mut notices = Vec::new();
        if self.uncompared_count > 0 {
            notices.push(format!(
                "{} could not be compared, so more may change than is listed. A deployment is \
                 under way, a template has a macro, or the one that a stack runs could not be \
                 read.",
                count(self.uncompared_count, "instance")
            ));
        }
        let types_without_schema = registry.types_without_schema.borrow();
        if !types_without_schema.is_empty() {
            notices.push(format!(
                "The schema of {} could not be read, so any edit may replace it, and a clash of \
                 fixed names may be missed. Either cloudformation:DescribeType is denied, or AWS \
                 did not answer.",
                list(types_without_schema.iter())
            ));
        }
        notices
    }
}

impl<'a> Group<'a> {
    fn add(&mut self, place: &'a Place, effects: &Effects) {
        self.places.push(place);
        if effects.edits_hash == self.effects.edits_hash {
            return;
        }
        for ((logical_id, first), other) in
            self.effects.changes.iter().zip(effects.changes.values())
        {
            if first.edits_hash != other.edits_hash {
                self.varying_resources.insert(logical_id.clone());
            }
        }
    }

    fn to_instance_group(&self, directory: &Directory) -> InstanceGroup {
        let mut members = Vec::with_capacity(self.places.len());
        for place in &self.places {
            members.push(GroupMember {
                account_id: place.account.clone(),
                account_name: directory.account_name(&place.account).map(str::to_owned),
                region: place.region.clone(),
            });
        }
        InstanceGroup { members }
    }
}

/// Builds the rows, worst first.
fn build_rows(groups: &[&Group]) -> Vec<ChangeRow> {
    let mut sources_by_fate: BTreeMap<Fate, IndexMap<u64, RowSources>> = BTreeMap::new();
    for (group_index, group) in groups.iter().enumerate() {
        for (logical_id, change) in &group.effects.changes {
            let by_values = sources_by_fate
                .entry(Fate::new(logical_id, change))
                .or_default();
            let sources = by_values.entry(change.edits_hash).or_default();
            sources.group_indexes.insert(group_index);
            sources.changes.push(change);
            sources.has_varying_values |= group.varying_resources.contains(logical_id);
        }
    }

    // Counting accounts is the slow part, and most rows are about the same groups.
    let mut size_cache: BTreeMap<BTreeSet<usize>, RowSize> = BTreeMap::new();
    let mut rows = Vec::new();
    for (fate, by_values) in sources_by_fate {
        for sources in merge_if_many(by_values.into_values().collect()) {
            let size = size_cache
                .entry(sources.group_indexes.clone())
                .or_insert_with_key(|group_indexes| count_members(groups, group_indexes));
            rows.push(build_row(&fate, sources, *size));
        }
    }
    rows
}

/// Merges the rows of one fate, which differ in their values, if there are too many to list.
fn merge_if_many(rows: Vec<RowSources>) -> Vec<RowSources> {
    if rows.len() <= MAX_ROWS_BY_VALUE && !rows.iter().any(|row| row.has_varying_values) {
        return rows;
    }
    let mut merged = RowSources {
        has_varying_values: true,
        ..RowSources::default()
    };
    for row in rows {
        merged.group_indexes.extend(row.group_indexes);
        merged.changes.extend(row.changes);
    }
    vec![merged]
}

fn count_members(groups: &[&Group], group_indexes: &BTreeSet<usize>) -> RowSize {
    let places = group_indexes
        .iter()
        .flat_map(|&index| &groups[index].places);
    RowSize {
        instances: places.clone().count(),
        accounts: places.map(|place| &place.account).unique().count(),
    }
}
