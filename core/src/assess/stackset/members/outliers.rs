//! Finds the stacks of a set whose value for a parameter differs from that of nearly all others.

use std::collections::HashMap;

use itertools::Itertools;

use crate::assess::organization::{Directory, Inventories, StackRef};
use crate::assess::template::damage::is_reported_form_of;
use crate::model::{OuId, Place, Region, Text, is_masked};

/// The share of a group's stacks that must have a value for it to count as the usual one.
pub const USUAL_VALUE_PERCENT: usize = 90;
const MAJORITY_PERCENT: usize = 51;

/// A stack whose value for one parameter is not the usual one.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlier {
    pub place: Place,
    pub parameter: Text,
    pub value: Text,
    /// The value that nearly all comparable stacks have.
    pub usual: Text,
}

/// The stacks whose values for one parameter are compared with each other.
#[derive(PartialEq, Eq, Hash)]
struct PeerGroup<'a> {
    parameter: &'a Text,
    region: &'a Region,
    /// The OU that the stacks' accounts are directly in, or `None` for the whole region.
    ou: Option<&'a OuId>,
}

/// The value of a group's parameter in one stack.
#[derive(Clone, Copy)]
struct StackValue<'a> {
    place: &'a Place,
    value: &'a Text,
}

/// Returns the outliers among `stacks`, sorted by place and parameter.
///
/// Each stack is compared with the others in its region, and with those in its OU in that region.
/// The second comparison finds a value that is common elsewhere but stands out in its own OU.
pub fn find_outliers(
    stacks: impl Iterator<Item = StackRef> + Clone,
    inventories: &Inventories,
    directory: &Directory,
) -> Vec<Outlier> {
    find_unusual_values(stacks, inventories, directory, USUAL_VALUE_PERCENT)
}

/// Returns the stacks that differ from a simple majority of their peers.
pub fn find_minority(
    stacks: impl Iterator<Item = StackRef> + Clone,
    inventories: &Inventories,
    directory: &Directory,
) -> Vec<Outlier> {
    find_unusual_values(stacks, inventories, directory, MAJORITY_PERCENT)
}

fn find_unusual_values(
    stacks: impl Iterator<Item = StackRef> + Clone,
    inventories: &Inventories,
    directory: &Directory,
    usual_percent: usize,
) -> Vec<Outlier> {
    // If all stacks have the same parameters, the cost of grouping them can be saved.
    let mut parameter_lists = stacks
        .clone()
        .map(|stack_ref| &inventories.stack_at(stack_ref).parameters);
    if parameter_lists.all_equal() {
        return Vec::new();
    }

    let mut outliers = Vec::new();
    for (group, values) in group_values(stacks, inventories, directory) {
        let Some(usual) = find_usual_value(&values, usual_percent) else {
            continue;
        };
        for StackValue { place, value } in values {
            if !is_reported_form_of(value, usual) && !is_reported_form_of(usual, value) {
                outliers.push(Outlier {
                    place: place.clone(),
                    parameter: group.parameter.clone(),
                    value: value.clone(),
                    usual: usual.clone(),
                });
            }
        }
    }

    // A value may stand out in both of its groups, and is reported once. Sorting by the usual
    // value as well makes the choice between the two independent of the hash map's order.
    outliers.sort_by(|a, b| {
        (&a.place, &a.parameter, &a.usual).cmp(&(&b.place, &b.parameter, &b.usual))
    });
    outliers.dedup_by(|a, b| a.place == b.place && a.parameter == b.parameter);
    outliers
}

fn group_values<'a>(
    stacks: impl Iterator<Item = StackRef>,
    inventories: &'a Inventories,
    directory: &'a Directory,
) -> HashMap<PeerGroup<'a>, Vec<StackValue<'a>>> {
    let mut groups: HashMap<PeerGroup, Vec<StackValue>> = HashMap::new();
    for stack_ref in stacks {
        let (inventory, stack) = inventories.stack(stack_ref);
        let place = &inventory.place;
        let region = &place.region;
        let account = directory.account(&place.account);
        for (parameter, value) in stack.parameters.iter() {
            if is_masked(value) {
                continue;
            }
            let stack_value = StackValue { place, value };
            let whole_region = PeerGroup {
                parameter,
                region,
                ou: None,
            };
            groups.entry(whole_region).or_default().push(stack_value);
            if let Some(account) = account {
                let own_ou = PeerGroup {
                    parameter,
                    region,
                    ou: Some(&account.parent),
                };
                groups.entry(own_ou).or_default().push(stack_value);
            }
        }
    }
    groups
}

/// Returns the value that at least `percent` of `values` share, if there is one.
fn find_usual_value<'a>(values: &[StackValue<'a>], percent: usize) -> Option<&'a Text> {
    let counts = values.iter().counts_by(|stack_value| stack_value.value);
    for (value, count) in counts {
        if count * 100 >= values.len() * percent {
            return Some(value);
        }
    }
    None
}
