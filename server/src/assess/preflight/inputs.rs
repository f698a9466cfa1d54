//! What differs from one instance to the next, and a memory that evaluates once for each distinct combination.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::proposal::{Present, Proposal};
use crate::assess::template::evaluate::{Answers, Input, Side};
use crate::assess::template::fuel::Fuel;
use crate::assess::template::value::Value;
use crate::model::{Inventory, Place, Stack, Text, is_masked};

/// One instance's answers.
pub struct Inputs<'a> {
    pub present: &'a Present<'a>,
    pub proposal: &'a Proposal<'a>,
    pub partition: &'a Text,
    pub place: &'a Place,
    pub inventory: &'a Inventory,
    pub stack: Option<&'a Stack>,
    /// It runs the set's present template and values.
    pub is_current: bool,
}

impl Answers for Inputs<'_> {
    fn get(&self, input: &Input) -> Value {
        match input {
            Input::Parameter(side, name) => self.parameter(*side, name),
            Input::Export(name) => match self.inventory.export(name) {
                Some(export) => Value::Text(export.value.clone()),
                None => Value::unknown(format!("the missing export {name}")),
            },
            Input::Pseudo(name) => match (name.as_str(), self.stack) {
                ("AWS::AccountId", _) => Value::Text((*self.place.account).into()),
                ("AWS::Region", _) => Value::Text((*self.place.region).into()),
                ("AWS::Partition", _) => Value::Text(self.partition.clone()),
                ("AWS::URLSuffix", _) if self.partition == "aws-cn" => Value::Text("amazonaws.com.cn".into()),
                ("AWS::URLSuffix", _) if matches!(self.partition.as_str(), "aws" | "aws-us-gov") => {
                    Value::Text("amazonaws.com".into())
                }
                ("AWS::StackName", Some(stack)) => Value::Text(stack.name.clone()),
                ("AWS::StackId", Some(stack)) => Value::Text(stack.id.clone()),
                _ => Value::unknown(name.clone()),
            },
        }
    }
}

impl Inputs<'_> {
    /// The instance's override, else the request's value, else the set's present one, else the template's default.
    fn parameter(&self, side: Side, name: &str) -> Value {
        let stored = self.present.parameters.get(name).map(Text::as_str);
        let present = stored.or_else(|| self.present.template?.default_of(name));
        let own = self.stack.and_then(|stack| stack.parameter(name)).map(Text::as_str);
        let proposed = self
            .proposal
            .parameters
            .get(name)
            .map(String::as_str)
            .or(stored)
            .or(self.proposal.template.default_of(name));
        let chosen = match (side, own) {
            (Side::Present, _) => own.or(present),
            (Side::Proposed, None) => proposed,
            (Side::Proposed, Some(_)) if own == present || own == proposed => proposed,
            (Side::Proposed, Some(own)) if self.is_current || is_masked(own) => Some(own),
            (Side::Proposed, Some(_)) => {
                return Value::unknown(format!(
                    "the parameter {name}, whose value here may be an override or just old"
                ));
            }
        };
        match chosen {
            Some(value) if is_masked(value) => Value::unknown(format!("the masked parameter {name}")),
            Some(value) => Value::Text(value.into()),
            None => Value::unknown(format!("the parameter {name}, which has no value")),
        }
    }
}

/// Results by the values of the inputs that any evaluation so far has asked for.
pub struct Memory<T> {
    asked: BTreeSet<Input>,
    results: HashMap<Vec<Value>, Rc<T>>,
}

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self { asked: BTreeSet::new(), results: HashMap::new() }
    }
}

impl<T> Memory<T> {
    /// Where every instance differs, remembering them all would only cost memory.
    const MOST: usize = 512;

    /// `evaluate` gives its result and the inputs that it asked for.
    pub fn recall(&mut self, inputs: &Inputs, fuel: &Fuel, evaluate: impl FnOnce() -> (T, BTreeSet<Input>)) -> Rc<T> {
        let key = |asked: &BTreeSet<Input>| {
            asked
                .iter()
                .map(|input| inputs.get(input))
                .take_while(|value| fuel.spend(value.weight()))
                .collect::<Vec<_>>()
        };
        if let Some(result) = self.results.get(&key(&self.asked)) {
            return result.clone();
        }
        let (result, asked) = evaluate();
        if !asked.is_subset(&self.asked) || self.results.len() >= Self::MOST {
            self.asked.extend(asked);
            self.results.clear();
        }
        self.results.entry(key(&self.asked)).or_insert(Rc::new(result)).clone()
    }
}
