//! Evaluates the nodes of a template for one stack instance.
//!
//! Whatever cannot be known becomes an explicit unknown value, never a guess. This file walks the
//! tree, resolves names and charges the work budget. The functions are in `intrinsics`.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::budget::{MAX_UNITS_PER_EVALUATION, WorkBudget, units_for_bytes};
use super::inputs::{Evaluated, Input, InputSource, Side};
use super::node::{Content, Node};
use super::sections::{Template, condition_of, declared_type, is_list_type, is_ssm_type};
use super::value::Value;
use super::volatility::{REFERENCE_OPENING, Volatility};
use crate::model::Text;

/// Protects the stack. A chain of conditions can nest far deeper than the document itself does.
const MAX_DEPTH: usize = 200;

/// Evaluates the expressions of one template, on one side of an update, for one instance.
pub struct Evaluator<'a> {
    pub mode: EvaluationMode,
    pub template: &'a Template,
    side: Side,
    inputs: &'a dyn InputSource,
    inputs_read: BTreeSet<Input>,
    budget: &'a WorkBudget,
    /// How many units this evaluator alone has spent.
    units_spent: Cell<usize>,
    /// The conditions that have been evaluated, by name.
    condition_cache: HashMap<Text, Value>,
    /// How many calls of `evaluate` are under way.
    depth: usize,
    /// The `NoEcho` parameter whose real value the expression under way has read, if any.
    secret_parameter: Option<Text>,
}

/// Which inputs an evaluation replaces with their real values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EvaluationMode {
    /// Every input has its real value. This is for conditions, imports and exports.
    Exact,
    /// `NoEcho` parameters are hidden, because the results may be shown to a user.
    HideSecrets,
    /// `NoEcho` parameters are hidden, and pseudo parameters and imports become placeholders.
    /// Nearly every instance has its own values for those, such as its account's id, so leaving
    /// them open lets instances share one result.
    Placeholders,
}

impl<'a> Evaluator<'a> {
    /// Makes an evaluator in the mode [`EvaluationMode::Exact`].
    pub fn new(
        template: &'a Template,
        side: Side,
        inputs: &'a dyn InputSource,
        budget: &'a WorkBudget,
    ) -> Self {
        Self {
            mode: EvaluationMode::Exact,
            template,
            side,
            inputs,
            inputs_read: BTreeSet::new(),
            budget,
            units_spent: Cell::new(0),
            condition_cache: HashMap::new(),
            depth: 0,
            secret_parameter: None,
        }
    }

    /// Evaluates `node`. Once the budget is exhausted, every node is `Absent`.
    pub fn evaluate(&mut self, node: &Node) -> Value {
        let (value, _) = self.evaluate_noting_secret(node);
        value
    }

    /// Evaluates `node`, and also returns the name of a `NoEcho` parameter whose real value went
    /// into the result. A text that has such a parameter must not be shown to a user.
    pub(super) fn evaluate_noting_secret(&mut self, node: &Node) -> (Value, Option<Text>) {
        let secret_of_outer_node = self.secret_parameter.take();
        let mut value = self.evaluate_node(node);
        let secret = self.secret_parameter.take();
        if let Some(parameter) = &secret {
            value = value.with_secret_source(parameter);
        }
        self.secret_parameter = secret_of_outer_node.or(secret.clone());
        (value, secret)
    }

    fn evaluate_node(&mut self, node: &Node) -> Value {
        if !self.spend(1) {
            return Value::Absent;
        }
        if self.depth >= MAX_DEPTH {
            return Value::volatile("an expression that is nested too deeply");
        }
        self.depth += 1;
        let value = match node.as_call() {
            Some((function, argument)) => self.evaluate_call(function, argument),
            None => self.convert_content(node, Self::evaluate),
        };
        self.depth -= 1;
        value
    }

    /// Evaluates the `Condition` of a resource or an output, which decides whether it exists.
    pub fn evaluate_existence(&mut self, entry: &Node) -> Value {
        match condition_of(entry) {
            Some(name_node) => self.evaluate_condition(name_node),
            None => Value::from_bool(true),
        }
    }

    /// Evaluates the condition that `name_node` names. The result is text or an unknown value.
    pub(super) fn evaluate_condition(&mut self, name_node: &Node) -> Value {
        let name = name_node.text().unwrap_or_default();
        self.spend_on_text(name);
        if let Some(cached) = self.condition_cache.get(name) {
            self.spend(cached.cost());
            return cached.clone();
        }

        // A condition decides what exists, so it needs the real inputs in every mode.
        let outer_mode = std::mem::replace(&mut self.mode, EvaluationMode::Exact);
        // True or false gives no secret away, so the condition's use of one is not passed on.
        let secret_of_outer_node = self.secret_parameter.take();
        let definition = self.template.entry("Conditions", name);
        let evaluated = definition.map(|definition| self.evaluate(definition));
        self.secret_parameter = secret_of_outer_node;
        self.mode = outer_mode;

        // Lists and maps are not kept. Lists that contain each other through conditions could
        // double in size at each step without costing anything to make.
        let value = match evaluated {
            Some(value @ (Value::Text(_) | Value::Unknown(_))) => value,
            _ => Value::unknown(format!("the condition {name}")),
        };
        let cached = self.condition_cache.entry(name.into()).or_insert(value);
        cached.clone()
    }

    /// Ends the evaluation, and pairs `result` with the inputs that it depends on.
    pub fn finish<T>(self, result: T) -> Evaluated<T> {
        Evaluated {
            result,
            inputs_read: self.inputs_read,
        }
    }

    /// Ends the evaluation, and returns the inputs that it has read.
    pub fn into_inputs_read(self) -> BTreeSet<Input> {
        self.inputs_read
    }

    /// Converts a part of a mapping without calling any function in it. CloudFormation evaluates
    /// nothing inside a mapping, so no mapping can refer to itself.
    pub(super) fn convert_literal(&mut self, node: &Node) -> Value {
        if !self.spend(1) {
            return Value::Absent;
        }
        self.convert_content(node, Self::convert_literal)
    }

    /// Converts a node that is not a call. Children that come to no value are left out, which is
    /// what `AWS::NoValue` is for.
    fn convert_content(
        &mut self,
        node: &Node,
        convert_child: fn(&mut Self, &Node) -> Value,
    ) -> Value {
        match &node.content {
            Content::Null => Value::Absent,
            Content::Text(text) => self.convert_text(text),
            Content::List(items) => {
                let values = items.iter().map(|item| convert_child(self, item));
                Value::List(values.filter(|value| !value.is_absent()).collect())
            }
            Content::Map(_) => {
                let mut map = BTreeMap::new();
                for (key, child) in node.entries() {
                    self.spend_on_text(key);
                    let value = convert_child(self, child);
                    if !value.is_absent() {
                        map.insert(Text::from(key), value);
                    }
                }
                Value::Map(Arc::new(map))
            }
        }
    }

    /// Converts text. CloudFormation resolves a dynamic reference in it only as it deploys.
    pub(super) fn convert_text(&self, text: &str) -> Value {
        self.spend_on_text(text);
        if text.contains(REFERENCE_OPENING) {
            Value::dynamic_reference(text, Volatility::of_references_in(text))
        } else {
            Value::Text(text.into())
        }
    }

    /// Makes a list of texts, and pays for each item.
    pub(super) fn make_list<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Value {
        let paid_texts = texts.take_while(|_| self.spend(1));
        Value::List(paid_texts.map(|text| Value::Text(text.into())).collect())
    }

    /// Evaluates a `Ref` to a parameter, a pseudo parameter or a resource.
    pub(super) fn resolve_name(&mut self, name: &str) -> Value {
        self.spend_on_text(name);
        if let Some(parameter) = self.template.parameter(name) {
            self.resolve_parameter(name, declared_type(parameter))
        } else if name == "AWS::NoValue" {
            Value::Absent
        } else if name.starts_with("AWS::") {
            self.read_input(Input::Pseudo(name.into()))
        } else {
            Value::resource_id(name)
        }
    }

    fn resolve_parameter(&mut self, name: &str, parameter_type: &str) -> Value {
        let value = self.read_input(Input::Parameter(self.side, name.into()));
        if is_ssm_type(parameter_type) {
            let stored_value = Value::volatile(format!("the SSM parameter {name}"));
            return self.leave_unresolved("SSM", &[stored_value, value]);
        }
        let is_secret = self.template.is_no_echo(name) || self.inputs.is_secret(name);
        if is_secret && self.mode != EvaluationMode::Exact {
            return Value::secret(name, &value);
        }
        let Some(text) = value.text() else {
            return value;
        };
        if is_secret {
            self.secret_parameter = Some(name.into());
        }
        if is_list_type(parameter_type) {
            self.make_list(text.split(',').map(str::trim))
        } else {
            self.convert_text(text)
        }
    }

    /// Reads an input from the instance, and records that the result depends on it.
    pub(super) fn read_input(&mut self, input: Input) -> Value {
        if self.mode == EvaluationMode::Placeholders {
            match &input {
                Input::Pseudo(name) => return Value::placeholder(name),
                Input::Export(name) => return Value::placeholder(&format!("import {name}")),
                Input::Parameter(..) => {}
            }
        }
        let value = self.inputs.get(&input);
        self.spend(value.cost());
        self.inputs_read.insert(input);
        value
    }

    /// Makes the unknown result of a call that cannot be worked out.
    ///
    /// The arguments are paid for before they are hashed. They may share their parts, and so be far
    /// larger than what they cost to make.
    pub(super) fn leave_unresolved(&self, function: &str, arguments: &[Value]) -> Value {
        let is_paid_for = self.spend_on_text(function)
            && arguments.iter().all(|argument| self.spend(argument.cost()));
        if is_paid_for {
            Value::unresolved_call(function, arguments)
        } else {
            Value::unresolved_call(function, &[])
        }
    }

    /// Charges `units` to the budget, and returns whether the evaluation may go on. An evaluator
    /// that exceeds its own limit exhausts the whole budget, which fails the prediction.
    pub(super) fn spend(&self, units: usize) -> bool {
        let units_spent = self.units_spent.get().saturating_add(units);
        self.units_spent.set(units_spent);
        if units_spent > MAX_UNITS_PER_EVALUATION {
            self.budget.spend(usize::MAX)
        } else {
            self.budget.spend(units)
        }
    }

    pub(super) fn spend_on_text(&self, text: &str) -> bool {
        self.spend(units_for_bytes(text.len()))
    }
}
