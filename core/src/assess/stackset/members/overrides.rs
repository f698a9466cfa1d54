//! Works out which parameters a set's instances override, from the values that their stacks have.
//!
//! Only DescribeStackInstance reports overrides, at one call for each instance. A current stack
//! whose value differs from the set's shows the same without a call.

use std::collections::BTreeMap;

use crate::model::{Definition, Stack, Text, is_masked};

/// How a set's current stacks depart from the set's parameter values. It describes the whole set,
/// even after the set has been narrowed to some accounts.
#[derive(Clone, Debug, Default)]
pub struct OverridesInUse {
    /// How many stacks were compared with the set. If none was, nothing is known.
    pub compared_stacks: usize,
    /// The parameters that at least one stack overrides, by name.
    pub parameters: BTreeMap<Text, OverriddenParameter>,
}

/// How one parameter is overridden.
#[derive(Clone, Debug)]
pub struct OverriddenParameter {
    pub overriding_stacks: usize,
    /// The value that all those stacks have, or `None` if they differ.
    pub shared_value: Option<Text>,
}

impl OverridesInUse {
    /// Compares the stacks with the set. Masked values cannot be compared, and are left out.
    pub(super) fn new<'a>(
        definition: &Definition,
        stacks: impl Iterator<Item = &'a Stack>,
    ) -> Self {
        let mut overrides = Self::default();
        for stack in stacks {
            overrides.compared_stacks += 1;
            for (name, value) in stack.parameters.iter() {
                if let Some(set_value) = definition.parameters.get(name)
                    && value != set_value
                    && !is_masked(value)
                    && !is_masked(set_value)
                {
                    overrides.record(name, value);
                }
            }
        }
        overrides
    }

    /// Returns whether at least half of the compared stacks override the parameter.
    pub fn is_usual(&self, parameter: &OverriddenParameter) -> bool {
        2 * parameter.overriding_stacks >= self.compared_stacks
    }

    fn record(&mut self, name: &Text, value: &Text) {
        let parameter =
            self.parameters
                .entry(name.clone())
                .or_insert_with(|| OverriddenParameter {
                    overriding_stacks: 0,
                    shared_value: Some(value.clone()),
                });
        parameter.overriding_stacks += 1;
        if parameter.shared_value.as_ref() != Some(value) {
            parameter.shared_value = None;
        }
    }
}
