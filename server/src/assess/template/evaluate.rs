//! Evaluates intrinsic functions for one instance. What it cannot know is an explicit unknown, never a guess.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use super::Template;
use super::document::{Content, Node};
use super::sections::substitutions;
use super::value::Value;
use crate::model::Text;

/// Far more than an export's name or value may have. Longer text is compared by its shape.
const MAX_TEXT: usize = 8192;
/// Bounds the stack through long chains of conditions.
const MAX_DEPTH: usize = 200;

/// What an evaluation may need to know of the instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Parameter(Side, Text),
    /// Such as `AWS::Region`.
    Pseudo(Text),
    Export(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Present,
    Proposed,
}

pub trait Answers {
    fn get(&self, input: &Input) -> Value;
}

pub struct Evaluator<'a> {
    template: &'a Template,
    side: Side,
    inputs: &'a dyn Answers,
    /// Work left for the whole prediction.
    fuel: &'a Cell<usize>,
    conditions: HashMap<Text, Value>,
    depth: usize,
    pub asked: BTreeSet<Input>,
}

impl<'a> Evaluator<'a> {
    pub fn new(template: &'a Template, side: Side, inputs: &'a dyn Answers, fuel: &'a Cell<usize>) -> Self {
        Self { template, side, inputs, fuel, conditions: HashMap::new(), depth: 0, asked: BTreeSet::new() }
    }

    /// Whether a resource or an output exists.
    pub fn exists(&mut self, unit: &Node) -> Value {
        unit.get("Condition").map_or(Value::truth(true), |name| self.condition(name))
    }

    pub fn condition(&mut self, name: &Node) -> Value {
        let (name, template) = (name.text().unwrap_or_default(), self.template);
        if let Some(known) = self.conditions.get(name) {
            return known.clone();
        }
        // Lists that share each other through conditions could double at each step without costing any fuel.
        let value = template.entry("Conditions", name).map(|condition| self.value(condition));
        let value = value.filter(|value| matches!(value, Value::Text(_) | Value::Unknown(_)));
        let value = value.unwrap_or_else(|| Value::unknown(format!("the condition {name}")));
        self.conditions.entry(name.into()).or_insert(value).clone()
    }

    pub fn value(&mut self, node: &Node) -> Value {
        if self.depth >= MAX_DEPTH || !self.spend(1) {
            return Value::volatile("an expression that is nested too deeply");
        }
        self.depth += 1;
        let value = match (&node.content, node.call()) {
            (_, Some((function, argument))) => self.call(function, argument),
            (Content::Null, _) => Value::Absent,
            (Content::Text(text), _) => self.text(text),
            (Content::List(items), _) => {
                Value::List(items.iter().map(|item| self.value(item)).filter(|item| *item != Value::Absent).collect())
            }
            (Content::Map(_), _) => {
                let entries = node.entries().map(|(key, value)| (key.into(), self.value(value)));
                Value::Map(std::sync::Arc::new(entries.filter(|(_, value)| *value != Value::Absent).collect()))
            }
        };
        self.depth -= 1;
        value
    }

    pub fn spend(&self, work: usize) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(work));
        self.fuel.get() > 0
    }

    fn text(&self, text: &str) -> Value {
        self.spend(text.len() / 64);
        if text.contains("{{resolve:") {
            Value::volatile(format!("the dynamic reference {text}"))
        } else {
            Value::Text(text.into())
        }
    }

    fn call(&mut self, function: &str, argument: &Node) -> Value {
        match (function, argument.items()) {
            ("Ref", _) => self.reference(argument.text().unwrap_or_default()),
            ("Condition", _) => self.condition(argument),
            ("Fn::If", [condition, yes, no]) => match self.condition(condition) {
                holds if holds.as_truth() == Some(true) => self.value(yes),
                holds if holds.as_truth() == Some(false) => self.value(no),
                unknown => match (self.value(yes), self.value(no)) {
                    (yes, no) if yes == no => yes,
                    (yes, no) => Value::blocked(function, &[unknown, yes, no]),
                },
            },
            ("Fn::Sub", [text, variables]) => self.substitute(text, Some(variables)),
            ("Fn::Sub", _) => self.substitute(argument, None),
            ("Fn::GetAtt", []) => self.variable(argument.text().unwrap_or_default()),
            (_, []) => {
                let arguments = [self.value(argument)];
                self.apply(function, &arguments).unwrap_or_else(|| Value::blocked(function, &arguments))
            }
            (_, items) => {
                let arguments: Vec<Value> = items.iter().map(|item| self.value(item)).collect();
                self.apply(function, &arguments).unwrap_or_else(|| Value::blocked(function, &arguments))
            }
        }
    }

    /// None if the arguments are not known well enough, or the function is not one that decides names.
    fn apply(&mut self, function: &str, arguments: &[Value]) -> Option<Value> {
        use Value::{List, Text};
        Some(match (function, arguments) {
            ("Fn::Join", [Text(separator), List(items)]) => {
                let parts = itertools::Itertools::intersperse(items.iter().cloned(), Text(separator.clone()));
                self.concatenate(parts.collect())
            }
            ("Fn::Select", [Text(index), List(items)]) => items.get(index.parse::<usize>().ok()?)?.clone(),
            ("Fn::Split", [Text(separator), Text(text)]) if !separator.is_empty() => {
                self.split(text.split(separator.as_str()))
            }
            ("Fn::FindInMap", [Text(map), Text(first), Text(second)]) => {
                let template = self.template;
                self.value(template.entry("Mappings", map)?.get(first)?.get(second)?)
            }
            ("Fn::FindInMap", keys @ [Text(map), ..]) => {
                // The mapping is part of the shape, so that editing it counts as a change.
                let template = self.template;
                Value::blocked(function, &[keys, &[self.value(template.entry("Mappings", map)?)]].concat())
            }
            ("Fn::GetAtt", [Text(resource), Text(attribute)]) => Value::of_resource(resource, Some(attribute)),
            ("Fn::GetAtt", [Text(resource), attribute]) => {
                Value::blocked(function, &[Value::of_resource(resource, None), attribute.clone()])
            }
            ("Fn::ImportValue", [Text(name)]) => self.ask(Input::Export(name.clone())),
            ("Fn::GetStackOutput", _) => {
                Value::blocked(function, &[&[Value::volatile("another stack's output")], arguments].concat())
            }
            ("Fn::Equals", [a, b]) if a.unknowns().is_empty() && b.unknowns().is_empty() => Value::truth(a == b),
            ("Fn::Not", [operand]) => Value::truth(!operand.as_truth()?),
            ("Fn::And" | "Fn::Or", operands) => {
                let decisive = function == "Fn::Or";
                let is_decided = operands.iter().any(|operand| operand.as_truth() == Some(decisive));
                let is_known = operands.iter().all(|operand| operand.as_truth().is_some());
                (is_decided || is_known).then(|| Value::truth(decisive == is_decided))?
            }
            _ => return None,
        })
    }

    fn reference(&mut self, name: &str) -> Value {
        let Some(parameter) = self.template.parameter(name) else {
            return match name {
                "AWS::NoValue" => Value::Absent,
                _ if name.starts_with("AWS::") => self.ask(Input::Pseudo(name.into())),
                _ => Value::of_resource(name, None),
            };
        };
        let kind = parameter.get("Type").and_then(Node::text).unwrap_or_default();
        match self.ask(Input::Parameter(self.side, name.into())) {
            key if kind.starts_with("AWS::SSM::Parameter::Value") => {
                Value::blocked("SSM", &[Value::volatile(format!("the SSM parameter {name}")), key])
            }
            Value::Text(text) if kind == "CommaDelimitedList" || kind.starts_with("List<") => {
                self.split(text.split(',').map(str::trim))
            }
            Value::Text(text) => self.text(&text),
            other => other,
        }
    }

    /// A name as `Fn::Sub` writes it: `Name` or `Resource.Attribute`.
    fn variable(&mut self, name: &str) -> Value {
        match name.split_once('.') {
            Some((resource, attribute)) => Value::of_resource(resource, Some(attribute)),
            None => self.reference(name),
        }
    }

    fn substitute(&mut self, text: &Node, variables: Option<&Node>) -> Value {
        let Some(text) = text.text() else { return Value::blocked("Fn::Sub", &[self.value(text)]) };
        let own: HashMap<&str, Value> =
            variables.into_iter().flat_map(Node::entries).map(|(name, it)| (name, self.value(it))).collect();
        let mut parts = Vec::new();
        for (literal, variable) in substitutions(text) {
            parts.push(Value::Text(literal.into()));
            parts.extend(variable.map(|name| own.get(name).cloned().unwrap_or_else(|| self.variable(name))));
        }
        self.concatenate(parts)
    }

    /// `Fn::Sub` and `Fn::Join` both come to this, so rewriting one as the other changes nothing.
    fn concatenate(&mut self, parts: Vec<Value>) -> Value {
        let length: usize = parts.iter().filter_map(Value::text).map(|text| text.len()).sum();
        if !self.spend(parts.len() + length / 64)
            || length > MAX_TEXT
            || parts.iter().any(|part| matches!(part, Value::List(_) | Value::Map(_)))
        {
            let scalars =
                parts.into_iter().filter(|part| self.fuel.get() > 0 && !matches!(part, Value::List(_) | Value::Map(_)));
            return Value::blocked("Fn::Join", &scalars.collect::<Vec<_>>());
        }
        let mut merged = Vec::new();
        for run in parts.chunk_by(|a, b| a.text().is_some() && b.text().is_some()) {
            match run.iter().map(|part| part.text().map(Text::as_str)).collect::<Option<String>>() {
                Some(text) => merged.extend((!text.is_empty()).then(|| self.text(&text))),
                None => merged.push(run[0].clone()),
            }
        }
        match merged.len() {
            0 => Value::Text(Text::default()),
            1 => merged.remove(0),
            _ => Value::blocked("Fn::Join", &merged),
        }
    }

    fn split<'t>(&self, parts: impl Iterator<Item = &'t str>) -> Value {
        Value::List(parts.take_while(|_| self.spend(1)).map(|part| Value::Text(part.into())).collect())
    }

    fn ask(&mut self, input: Input) -> Value {
        let value = self.inputs.get(&input);
        self.asked.insert(input);
        value
    }
}
