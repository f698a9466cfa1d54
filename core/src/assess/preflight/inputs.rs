//! Works out the values that a template sees in one instance, before and after an update.

use std::collections::BTreeMap;

use super::proposal::{Omitted, ProposedUpdate};
use crate::assess::organization::{StackEnvironment, parameter_value};
use crate::assess::template::Template;
use crate::assess::template::damage::repair_text;
use crate::assess::template::inputs::{Input, InputSource, Side};
use crate::assess::template::value::Value;
use crate::model::{Text, is_masked};

/// The parameters, pseudo parameters and imports of one instance.
pub struct InstanceInputs<'a> {
    pub update: ProposedUpdate<'a>,
    /// What is assumed to become of the parameters that the request leaves out.
    pub omitted: Omitted,
    pub surroundings: StackEnvironment<'a>,
    /// The template that the instance runs, if that is known.
    pub running_template: Option<&'a Template>,
    /// Whether the instance is up to date, and so has the set's present parameter values except
    /// where it overrides them.
    pub is_current: bool,
    /// The parameters for which the opposite of the usual inference about overrides is assumed.
    pub misjudged_parameters: &'a [Text],
    /// Whether the values that are not known until the deployment may differ from today's.
    pub unknown_values_differ: bool,
    /// The overrides that the instance would have, if they are known.
    pub overrides: Option<&'a BTreeMap<Text, Text>>,
}

impl InputSource for InstanceInputs<'_> {
    fn get(&self, input: &Input) -> Value {
        match input {
            Input::Parameter(Side::Present, name) => self.present_parameter(name),
            Input::Parameter(Side::Proposed, name) => self.proposed_parameter(name),
            Input::Export(name) => self.surroundings.export(name),
            Input::Pseudo(name) => self.surroundings.pseudo_parameter(name),
        }
    }

    fn is_secret(&self, parameter_name: &str) -> bool {
        let secret_names = &self.update.proposal.secret_parameters;
        secret_names.contains(parameter_name)
    }
}

impl InstanceInputs<'_> {
    /// Returns the parameters whose new value rests on an inference that may be wrong.
    ///
    /// A stack that has the set's present value may have it by an override, and would then keep it.
    /// A stack that was edited by hand may differ from the set without any override.
    pub fn inferred_parameters(&self, may_be_edited: bool) -> Vec<Text> {
        if self.overrides.is_some() {
            return Vec::new();
        }
        let Some(stack) = self.surroundings.stack else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for (name, _) in stack.parameters.iter() {
            let stack_value = self.stack_value(name);
            let is_still_declared = self.update.proposal.template.parameter(name).is_some();
            let makes_a_difference = stack_value != self.update.new_set_value(name, self.omitted);
            let is_uncertain = may_be_edited || stack_value == self.present_set_value(name);
            if is_still_declared && makes_a_difference && is_uncertain {
                names.push(name.clone());
            }
        }
        names
    }

    fn override_of(&self, name: &str) -> Option<&str> {
        self.overrides?.get(name).map(Text::as_str)
    }

    fn present_parameter(&self, name: &str) -> Value {
        let stack_value = self.stack_value(name);
        parameter_value(name, stack_value.or(self.present_set_value(name)))
    }

    /// Returns the instance's override of a parameter, or else the set's new value.
    ///
    /// Reading overrides takes one call to AWS for each instance, so most are inferred from the
    /// stack instead: a value that is not the set's is taken for an override.
    fn proposed_parameter(&self, name: &str) -> Value {
        let new_set_value = self.update.new_set_value(name, self.omitted);
        if let Some(value) = self.override_of(name) {
            return parameter_value(name, Some(value));
        }
        let may_be_any = self.unknown_values_differ || new_set_value.is_none();
        if may_be_any && self.update.proposal.unknown_parameters.contains(name) {
            return Value::unknown(format!("{name}, which is not known until the deployment"));
        }
        if self.overrides.is_some() {
            return parameter_value(name, new_set_value);
        }

        let Some(stack_value) = self.stack_value(name) else {
            return parameter_value(name, new_set_value);
        };
        let follows_the_set =
            self.present_set_value(name) == Some(stack_value) || new_set_value == Some(stack_value);
        if self.misjudged_parameters.iter().any(|other| other == name) {
            let other_value = if follows_the_set {
                Some(stack_value)
            } else {
                new_set_value
            };
            return parameter_value(name, other_value);
        }
        if follows_the_set {
            return parameter_value(name, new_set_value);
        }
        // In a current instance, only an override explains the difference. A masked value is
        // unknown whichever it is.
        if self.is_current || is_masked(stack_value) {
            return parameter_value(name, Some(stack_value));
        }
        Value::unknown(format!(
            "the parameter {name}, whose value here may be an override or just old"
        ))
    }

    /// Returns the stack's value of a parameter. If DescribeStacks has damaged it, it is repaired
    /// from the instance's override, or else from the set's present or new value.
    fn stack_value(&self, name: &str) -> Option<&str> {
        let reported = self.surroundings.stack_parameter(name)?;
        if let Some(override_value) = self.override_of(name) {
            return Some(repair_text(reported, Some(override_value)));
        }
        let value = repair_text(reported, self.present_set_value(name));
        let new_set_value = self.update.new_set_value(name, self.omitted);
        Some(repair_text(value, new_set_value))
    }

    /// Returns the set's present value, or else the default in the template that the instance runs.
    fn present_set_value(&self, name: &str) -> Option<&str> {
        match self.update.present.parameters.get(name) {
            Some(value) => Some(value.as_str()),
            None => self.running_template?.parameter_default(name),
        }
    }
}
