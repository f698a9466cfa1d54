//! Pieces together a release that Rollcall never saw in its set, from the stacks that still run it.
//!
//! A stack's value for a parameter is the set's only if its instance does not override it. The most
//! common value may well be an override.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::earlier::EarlierRelease;
use crate::assess::organization::Inventories;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::rollout::InstanceState;
use crate::assess::template::damage::{is_reported_form_of, may_be_damaged, repair_text};
use crate::model::{Place, RevisionId, Stack, Text, is_masked};
use crate::records::{Capabilities, ReleaseDetails};

/// The overrides of at most this many instances are read for one revision.
const MAX_PLACES_TO_ASK: usize = 8;

/// The parameter overrides of the instances whose overrides could be read.
pub type OverridesByPlace = BTreeMap<Place, BTreeMap<Text, Text>>;

/// The stacks that run one revision, and whose instances lack the set's present release.
pub struct StacksOnRevision<'a> {
    revision: &'a RevisionId,
    set: &'a AssessedSet,
    stacks: Vec<(&'a Place, &'a Stack)>,
}

impl<'a> StacksOnRevision<'a> {
    pub fn new(
        set: &'a AssessedSet,
        inventories: &'a Inventories,
        revision: &'a RevisionId,
    ) -> Self {
        let mut stacks = Vec::new();
        for index in set.indexes_where(InstanceState::lacks_release) {
            if let Some(stack_ref) = set.members.stacks[index]
                && set.members.revisions[index].as_ref() == Some(revision)
            {
                let place = &set.instances()[index].place;
                stacks.push((place, inventories.stack_at(stack_ref)));
            }
        }
        Self {
            revision,
            set,
            stacks,
        }
    }

    /// Returns the instances whose overrides would show the set's values. There is one for each
    /// combination of values, and those that are closest to the set's present values come first.
    pub fn places_to_ask(&self) -> Vec<&'a Place> {
        if self.names().all(|name| self.is_unchanged(name)) {
            return Vec::new();
        }
        let stacks = self.stacks.iter();
        let stack_counts = stacks.clone().counts_by(|(_, stack)| &stack.parameters);
        stacks
            .unique_by(|(_, stack)| &stack.parameters)
            .sorted_by_key(|(_, stack)| {
                let changed_count = self.count_changed_values(stack);
                (changed_count, Reverse(stack_counts[&stack.parameters]))
            })
            .take(MAX_PLACES_TO_ASK)
            .map(|&(place, _)| place)
            .collect()
    }

    /// Builds the release, without its capabilities. A value that cannot be known gets a placeholder.
    pub fn into_release(self, overrides: &OverridesByPlace) -> EarlierRelease {
        let mut parameters = BTreeMap::new();
        let mut unknown_parameters = Vec::new();
        for name in self.names() {
            let value = match self.value_in_set(name, overrides) {
                Some(value) => Text::from(value),
                None => {
                    unknown_parameters.push(name.clone());
                    format!("<VALUE-OF-{name}>").into()
                }
            };
            parameters.insert(name.clone(), value);
        }

        let details = ReleaseDetails {
            revision: self.revision.clone(),
            parameters,
            capabilities: Capabilities::Unknown,
            failed: Vec::new(),
        };
        EarlierRelease {
            // The values depend on what could be read, so they are no part of this id.
            id: self.revision.as_str().into(),
            details,
            released_at: None,
            reach: None,
            unknown_parameters,
            was_backed_out: false,
            last_share: 0,
        }
    }

    /// Returns the value that the set had for a parameter, if the stacks show it.
    fn value_in_set(&self, name: &Text, overrides: &OverridesByPlace) -> Option<&'a str> {
        let present_value = self.present_value(name);
        if self.is_unchanged(name) {
            return present_value.or_else(|| value_in(self.stacks.first()?.1, name));
        }

        let (_, stack) = self.stacks.iter().find(|(place, _)| {
            let own_overrides = overrides.get(*place);
            own_overrides.is_some_and(|own| !own.contains_key(name))
        })?;
        // DescribeStacks gives `?` for every character outside ASCII.
        let value = repair_text(value_in(stack, name)?, present_value);
        if may_be_damaged(value) && Some(value) != present_value {
            return None;
        }
        Some(value)
    }

    /// Whether every stack has the set's present value for a parameter, or hides its own.
    fn is_unchanged(&self, name: &Text) -> bool {
        let mut values = self
            .stacks
            .iter()
            .filter_map(|(_, stack)| value_in(stack, name));
        values.all(|value| self.is_present_value(name, value))
    }

    fn is_present_value(&self, name: &Text, value: &str) -> bool {
        match self.present_value(name) {
            Some(present) => is_reported_form_of(value, present),
            None => is_masked(value),
        }
    }

    fn count_changed_values(&self, stack: &Stack) -> usize {
        let parameters = stack.parameters.iter();
        parameters
            .filter(|(name, value)| !self.is_present_value(name, value))
            .count()
    }

    fn present_value(&self, name: &Text) -> Option<&'a str> {
        let value = self.set.data()?.definition.parameters.get(name)?;
        Some(value)
    }

    /// Returns the names of the parameters. Every stack of one revision has the same ones.
    fn names(&self) -> impl Iterator<Item = &'a Text> + use<'a> {
        let first_stack = self.stacks.first().map(|&(_, stack)| stack);
        let parameters = first_stack
            .into_iter()
            .flat_map(|stack| stack.parameters.iter());
        parameters.map(|(name, _)| name)
    }
}

fn value_in<'a>(stack: &'a Stack, name: &str) -> Option<&'a str> {
    let mut parameters = stack.parameters.iter();
    let (_, value) = parameters.find(|(own_name, _)| own_name == name)?;
    Some(value)
}
