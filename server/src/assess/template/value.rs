//! What an expression comes to. One that cannot be known keeps its shape, so that two of them can still be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::fuel::BYTES_PER_UNIT;
use crate::model::Text;
use crate::model::words::shorten;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `AWS::NoValue`.
    Absent,
    Text(Text),
    List(Arc<[Value]>),
    Map(Arc<BTreeMap<Text, Value>>),
    Unknown(Arc<Unknown>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// Equal for two expressions that are built alike from equal parts.
    shape: u64,
    /// Such as `the masked parameter Password`.
    pub source: Text,
    /// It may differ from one deployment to the next with nothing edited, as a value from SSM does.
    pub is_volatile: bool,
    /// The resources that it is taken from.
    pub resources: BTreeSet<Text>,
    /// It is one resource's physical id, and nothing more.
    pub is_reference: bool,
}

impl Hash for Unknown {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.shape.hash(state);
    }
}

impl Value {
    pub fn unknown(source: impl Into<Text>) -> Self {
        Self::Unknown(Arc::new(Unknown::of(source.into())))
    }

    pub fn volatile(source: impl Into<Text>) -> Self {
        Self::Unknown(Arc::new(Unknown { is_volatile: true, ..Unknown::of(source.into()) }))
    }

    pub fn of_resource(resource: &str, attribute: Option<&str>) -> Self {
        let source =
            attribute.map_or_else(|| format!("the id of {resource}"), |attribute| format!("{resource}.{attribute}"));
        Self::Unknown(Arc::new(Unknown {
            resources: [resource.into()].into(),
            is_reference: attribute.is_none(),
            ..Unknown::of(source.into())
        }))
    }

    /// The result of a function that could not be applied to these arguments.
    pub fn blocked(function: &str, arguments: &[Value]) -> Self {
        let mut unknowns = Vec::new();
        arguments.iter().for_each(|argument| argument.collect_unknowns(&mut unknowns));
        Self::Unknown(Arc::new(Unknown {
            shape: shape_of(&(function, arguments)),
            source: unknowns.first().map_or_else(
                || format!("{}, which cannot be worked out here", shorten(function, 100)).into(),
                |it| it.source.clone(),
            ),
            is_volatile: unknowns.iter().any(|it| it.is_volatile),
            resources: unknowns.iter().flat_map(|it| it.resources.iter().cloned()).collect(),
            is_reference: false,
        }))
    }

    /// In units of fuel: what it costs to go through it once.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Absent => 0,
            Self::Text(text) => text.len() / BYTES_PER_UNIT,
            Self::List(items) => items.iter().map(Self::weight).sum(),
            Self::Map(map) => map.values().map(Self::weight).sum(),
            Self::Unknown(unknown) => unknown.resources.len(),
        }
    }

    pub fn truth(holds: bool) -> Self {
        Self::Text(if holds { "true" } else { "false" }.into())
    }

    pub fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_truth(&self) -> Option<bool> {
        self.text()?.parse().ok()
    }

    pub fn unknowns(&self) -> Vec<&Unknown> {
        let mut unknowns = Vec::new();
        self.collect_unknowns(&mut unknowns);
        unknowns
    }

    /// Why it is not plain text.
    pub fn source(&self) -> Text {
        self.unknowns().first().map_or("a value that is not text".into(), |unknown| unknown.source.clone())
    }

    fn collect_unknowns<'a>(&'a self, found: &mut Vec<&'a Unknown>) {
        match self {
            Self::Unknown(unknown) => found.push(unknown),
            Self::List(items) => items.iter().for_each(|item| item.collect_unknowns(found)),
            Self::Map(map) => map.values().for_each(|value| value.collect_unknowns(found)),
            Self::Absent | Self::Text(_) => {}
        }
    }
}

impl Unknown {
    fn of(source: Text) -> Self {
        // It is repeated for each instance.
        let (shape, source) = (shape_of(&source), shorten(&source, 300).into());
        Self { shape, source, is_volatile: false, resources: BTreeSet::new(), is_reference: false }
    }
}

fn shape_of(parts: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}
