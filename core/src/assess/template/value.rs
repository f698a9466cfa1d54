//! The result of evaluating an expression.
//!
//! Many values are known only during a deployment. Such a value keeps a hash of the expression that
//! it comes from, so that two of them can still be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::budget::units_for_bytes;
use super::volatility::Volatility;
use crate::model::Text;

/// An evaluated expression. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// No value: `AWS::NoValue`, a null, or a key that a map lacks.
    Absent,
    /// Any scalar. Numbers and booleans are text too.
    Text(Text),
    List(Arc<[Value]>),
    Map(Arc<BTreeMap<Text, Value>>),
    Unknown(Arc<Unknown>),
}

/// What can be said about a value that Rollcall cannot work out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// Two expressions have the same hash if they are built in the same way from equal parts.
    pub(super) expression_hash: u64,
    /// A hash of the unknown parts alone. Two texts have the same one if they are made of the same
    /// unknown parts, whatever known text stands between those.
    pub unknown_parts_hash: u64,
    /// What keeps the value from being known, such as `the masked parameter Password`.
    pub source: Text,
    /// When the value may differ from one deployment to the next although nothing was edited, as a
    /// value from SSM may.
    pub volatility: Volatility,
    /// If the value is only known text joined with ids and attributes of resources, this is the
    /// length of that text.
    pub(super) joined_text_bytes: Option<usize>,
    /// The ids and attributes of resources that the value is made from.
    pub references: BTreeSet<Reference>,
    /// Whether the value is the physical id of one resource, and nothing more.
    pub is_resource_id: bool,
    /// Whether a part of the value could be looked up in the instance, and was left open so that
    /// many instances can share one comparison.
    pub has_placeholder: bool,
    /// Whether the whole of the stack's name or id is one of the unknown parts.
    pub has_whole_stack_name: bool,
    /// Whether the value is the result of an undecided `Fn::If`, and so may be no value at all.
    pub is_undecided_if: bool,
    /// How to show the value to a user, such as `logs-${AWS::Region}`.
    pub(super) display_text: Text,
}

impl Hash for Unknown {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.expression_hash.hash(state);
    }
}

/// A reference to a resource of the same template.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// The resource's logical id.
    pub resource: Text,
    /// The attribute that `Fn::GetAtt` reads, or `None` for the id that `Ref` returns.
    pub attribute: Option<Text>,
}

impl Value {
    pub fn from_bool(value: bool) -> Self {
        let text = if value { "true" } else { "false" };
        Self::Text(text.into())
    }

    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Returns `None` unless the value is the text `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        self.text()?.parse().ok()
    }

    /// Returns whether the value is known to be true. An unknown value is neither true nor false.
    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    /// Returns whether the value is known to be false. An unknown value is neither true nor false.
    pub fn is_false(&self) -> bool {
        self.as_bool() == Some(false)
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Returns the entry of a map. It is `Absent` if the key is missing or this is not a map.
    pub fn get(&self, key: &str) -> &Self {
        match self {
            Self::Map(map) => map.get(key).unwrap_or(&Self::Absent),
            _ => &Self::Absent,
        }
    }

    /// Returns how many units of the work budget it costs to go through the value once.
    pub fn cost(&self) -> usize {
        let cost_of_content = match self {
            Self::Absent => 0,
            Self::Text(text) => units_for_bytes(text.len()),
            Self::List(items) => items.iter().map(Self::cost).sum(),
            Self::Map(map) => map.values().map(Self::cost).sum(),
            Self::Unknown(unknown) => unknown.references.len(),
        };
        1 + cost_of_content
    }

    /// Returns the unknown parts of the value, at any depth.
    pub fn unknowns(&self) -> Vec<&Unknown> {
        let mut unknowns = Vec::new();
        self.collect_unknowns(&mut unknowns);
        unknowns
    }

    /// Names what keeps the value from being plain text, in words that fit after "depends on".
    pub fn unknown_source(&self) -> Text {
        match self.unknowns().first() {
            Some(unknown) => unknown.source.clone(),
            None => "a value that is not text".into(),
        }
    }

    pub(super) fn collect_unknowns<'a>(&'a self, unknowns: &mut Vec<&'a Unknown>) {
        match self {
            Self::Absent | Self::Text(_) => {}
            Self::Unknown(unknown) => unknowns.push(unknown),
            Self::List(items) => {
                for item in items.iter() {
                    item.collect_unknowns(unknowns);
                }
            }
            Self::Map(map) => {
                for value in map.values() {
                    value.collect_unknowns(unknowns);
                }
            }
        }
    }
}
