//! Works out the fixed names of resources with all the real values of one instance, so that they can
//! be compared with those in other stacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fixed_name::NameRules;
use super::registry::PlaceSchemas;
use super::resource_types::NameScope;
use crate::assess::template::diff::Certainty;
use crate::assess::template::evaluate::Evaluator;
use crate::assess::template::sections::declared_type;
use crate::assess::template::value::Value;
use crate::model::{Place, Text, hash_of};

/// A resource with a fixed name, or one of which there can be only one.
#[derive(Debug)]
pub struct NamedResource {
    pub logical_id: Text,
    pub resource_type: Text,
    pub scope: NameScope,
    pub is_single: bool,
    /// How certain it is that the resource exists.
    pub certainty: Certainty,
    /// A hash of the type and the name. The name itself is not kept, since it may be secret.
    name_hash: u64,
}

impl NamedResource {
    /// Returns a key that two resources share if they cannot both exist. This one is in `place`.
    pub fn key_in(&self, place: &Place) -> u64 {
        match self.scope {
            NameScope::Region => hash_of(&(self.name_hash, place)),
            NameScope::Account => hash_of(&(self.name_hash, &place.account)),
            NameScope::Partition => self.name_hash,
        }
    }
}

/// The fixed names of some resources of one instance.
#[derive(Debug, Default)]
pub struct ExactNames {
    pub known: Vec<NamedResource>,
    /// The logical ids of the resources whose name cannot be worked out, or may be only a label.
    pub unknown: Vec<Text>,
}

impl ExactNames {
    /// Works out the names of these resources of the evaluator's template.
    pub(super) fn find<'a>(
        logical_ids: impl Iterator<Item = &'a str>,
        evaluator: &mut Evaluator,
        schemas: &PlaceSchemas,
    ) -> Self {
        let mut names = Self::default();
        for logical_id in logical_ids {
            names.add(logical_id, evaluator, schemas);
        }
        names
    }

    /// Leaves out the resources that have the same name in `old` already.
    pub(super) fn without(mut self, old: &Self) -> Self {
        let old_hashes = old.hashes_by_logical_id();
        self.known
            .retain(|new| old_hashes.get(&new.logical_id) != Some(&new.name_hash));
        self
    }

    /// Returns the logical ids of the resources that do not have the same name in `other`.
    pub fn named_otherwise_than_in(&self, other: &Self) -> Vec<&Text> {
        let other_hashes = other.hashes_by_logical_id();
        let known = self.known.iter();
        known
            .filter(|own| other_hashes.get(&own.logical_id) != Some(&own.name_hash))
            .map(|own| &own.logical_id)
            .collect()
    }

    fn hashes_by_logical_id(&self) -> BTreeMap<&Text, u64> {
        let known = self.known.iter();
        known
            .map(|resource| (&resource.logical_id, resource.name_hash))
            .collect()
    }

    fn add(&mut self, logical_id: &str, evaluator: &mut Evaluator, schemas: &PlaceSchemas) {
        let Some(resource) = evaluator.template.entry("Resources", logical_id) else {
            return;
        };
        let certainty = match evaluator.evaluate_existence(resource).as_bool() {
            Some(false) => return,
            Some(true) => Certainty::Certain,
            None => Certainty::Possible,
        };
        let resource_type = Text::from(declared_type(resource));
        let schema = schemas.get_if_cached(&resource_type);
        let rules = NameRules::new(&resource_type, schema.as_deref());

        // The other properties are not evaluated, since they may be large.
        let mut properties = BTreeMap::new();
        for property in rules
            .properties()
            .filter_map(|pointer| pointer.top_level_property())
        {
            if let Some(node) = resource.property(&property) {
                properties.insert(property, evaluator.evaluate(node));
            }
        }
        let Some(name) = rules.name_of(&Value::Map(Arc::new(properties))) else {
            return;
        };
        if !name.value.unknowns().is_empty() || name.uniqueness == Certainty::Possible {
            self.unknown.push(logical_id.into());
        } else {
            self.known.push(NamedResource {
                logical_id: logical_id.into(),
                name_hash: hash_of(&(&resource_type, &name.value)),
                resource_type,
                scope: rules.facts.scope,
                is_single: rules.facts.is_single,
                certainty,
            });
        }
    }
}
