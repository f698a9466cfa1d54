//! Decides whether an update adds, removes, replaces or modifies one resource.

use std::collections::BTreeSet;

use super::effects::{ChangeAction, ResourceEffect, ResourceOutcome};
use super::fixed_name::keeps_fixed_name;
use super::registry::PlaceSchemas;
use super::resource::{Resource, ResourcePair, is_edit_of_attribute};
use super::schema::{PropertyPointer, Schema};
use super::security::{judge_edits, judge_whole_resource};
use crate::assess::stack::change_set::{Disposal, Replacement};
use crate::assess::template::diff::{Certainty, ReferenceChanges, ValueEdit, difference};
use crate::model::{Text, hash_of};

/// Returns what the update does to one resource, or `None` if it leaves the resource alone.
pub fn judge_resource(
    pair: &ResourcePair,
    reference_changes: ReferenceChanges,
    schemas: &PlaceSchemas,
) -> Option<ResourceEffect> {
    let (old, new) = match (&pair.old, &pair.new) {
        (None, None) => return None,
        (None, Some(new)) => return Some(addition(new, new.existence())),
        (Some(old), None) => return Some(removal(old, old.existence())),
        (Some(old), Some(new)) => (old, new),
    };
    let condition_differs = old.condition != new.condition;
    let modification = modification(old, new, reference_changes, schemas);
    // The new condition is unknown, so it may be false where the old one was true. If it is true,
    // the modification happens instead, so that is reported if only it would lose data.
    if condition_differs && new.existence() == Certainty::Possible {
        let removal = removal(old, Certainty::Possible);
        return match modification {
            Some(effect) if removal.outcome.preserves_data && !effect.outcome.preserves_data => {
                Some(effect)
            }
            _ => Some(removal),
        };
    }
    if modification.is_some() {
        return modification;
    }
    // The old condition is unknown and the new one is true, so the resource may not exist yet.
    if condition_differs {
        return Some(addition(new, Certainty::Possible));
    }
    None
}

fn addition(new: &Resource, certainty: Certainty) -> ResourceEffect {
    let statements = judge_whole_resource(None, Some(new));
    ResourceEffect {
        outcome: ResourceOutcome {
            concerns_security: statements.is_some(),
            weakens_retention: false,
            preserves_data: true,
            action: ChangeAction::Add,
            replacement: None,
            resource_type: new.resource_type.clone(),
        },
        caused_by: BTreeSet::new(),
        disposal: None,
        holds_data: false,
        edits_hash: hash_of(&statements),
        statements: statements.unwrap_or_default(),
        certainty,
        edits: Vec::new(),
        keeps_name: false,
    }
}

fn removal(old: &Resource, certainty: Certainty) -> ResourceEffect {
    let disposal = Some(old.disposal_on_removal());
    let statements = judge_whole_resource(Some(old), None);
    ResourceEffect {
        outcome: ResourceOutcome {
            concerns_security: statements.is_some(),
            weakens_retention: false,
            preserves_data: !loses_data(old, disposal),
            action: ChangeAction::Remove,
            replacement: None,
            resource_type: old.resource_type.clone(),
        },
        caused_by: BTreeSet::new(),
        disposal,
        holds_data: old.holds_data(),
        edits_hash: hash_of(&statements),
        statements: statements.unwrap_or_default(),
        certainty,
        edits: Vec::new(),
        keeps_name: false,
    }
}

/// Judges a resource that is in both templates. Returns `None` if nothing in it differs.
fn modification(
    old: &Resource,
    new: &Resource,
    reference_changes: ReferenceChanges,
    schemas: &PlaceSchemas,
) -> Option<ResourceEffect> {
    let edits = old.edits_to(new, reference_changes);
    let verdict;
    let certainty;
    if old.resource_type == new.resource_type {
        // Without any edit there is no maximum, and no change.
        certainty = edits.iter().map(|edit| edit.certainty).max()?;
        verdict = judge_replacement(old, new, &edits, reference_changes, schemas);
    } else {
        certainty = Certainty::Certain;
        verdict = ReplacementVerdict {
            replacement: Replacement::Always,
            caused_by: BTreeSet::from(["Type".into()]),
            keeps_name: false,
        };
    }
    let disposal = match verdict.replacement {
        Replacement::Always | Replacement::Conditional => Some(new.disposal_on_replacement()),
        Replacement::Never => None,
    };
    let statements = judge_edits(old, new, &edits);
    Some(ResourceEffect {
        outcome: ResourceOutcome {
            concerns_security: statements.is_some(),
            weakens_retention: new.saves_less_than(old),
            preserves_data: !loses_data(old, disposal),
            action: ChangeAction::Modify,
            replacement: Some(verdict.replacement),
            resource_type: old.resource_type.clone(),
        },
        caused_by: verdict.caused_by,
        disposal,
        holds_data: old.holds_data(),
        certainty,
        edits_hash: hash_of(&(&edits, &statements)),
        statements: statements.unwrap_or_default(),
        edits,
        keeps_name: verdict.keeps_name,
    })
}

fn loses_data(old: &Resource, disposal: Option<Disposal>) -> bool {
    disposal == Some(Disposal::Destroyed) && old.holds_data()
}

/// Whether an edited resource is replaced. The fields become those of its [`ResourceEffect`].
struct ReplacementVerdict {
    replacement: Replacement,
    caused_by: BTreeSet<Text>,
    keeps_name: bool,
}

/// Decides by what is known of the resource's type whether `edits` replace the resource.
fn judge_replacement(
    old: &Resource,
    new: &Resource,
    edits: &[ValueEdit],
    reference_changes: ReferenceChanges,
    schemas: &PlaceSchemas,
) -> ReplacementVerdict {
    let edited_keys = edits.iter().filter_map(|edit| edit.path.first());
    let mut verdict = ReplacementVerdict {
        replacement: Replacement::Never,
        caused_by: edited_keys.cloned().collect(),
        keeps_name: false,
    };
    // If only attributes such as `DeletionPolicy` are edited, no schema is needed.
    if difference(&old.properties, &new.properties, reference_changes).is_none() {
        return verdict;
    }
    // A nested stack is always updated in place.
    if new.is_nested_stack() {
        return verdict;
    }

    let schema = schemas.get(&new.resource_type);
    let mut replacing = match &schema {
        Some(schema) => find_replacing_properties(old, new, edits, reference_changes, schema),
        // Without a schema, any edited property may replace the resource.
        None => ReplacingProperties {
            certain: BTreeSet::new(),
            possible: verdict.caused_by.clone(),
        },
    };
    for rule in &new.facts().replaced_by {
        let certainty = rule.certainty_of_edit(old, new, reference_changes);
        replacing.add(Some(rule.property.clone()), certainty);
    }
    verdict.keeps_name = keeps_fixed_name(old, new, schema.as_deref());
    if !replacing.certain.is_empty() {
        verdict.replacement = Replacement::Always;
        verdict.caused_by = replacing.certain;
    } else if !replacing.possible.is_empty() {
        verdict.replacement = Replacement::Conditional;
        verdict.caused_by = replacing.possible;
    }
    verdict
}

/// The names of the top-level properties whose edits replace a resource, or may.
#[derive(Default)]
struct ReplacingProperties {
    certain: BTreeSet<Text>,
    possible: BTreeSet<Text>,
}

impl ReplacingProperties {
    /// Adds `property` if its edit has some certainty.
    fn add(&mut self, property: Option<Text>, certainty: Option<Certainty>) {
        match certainty {
            Some(Certainty::Certain) => self.certain.extend(property),
            Some(Certainty::Possible) => self.possible.extend(property),
            None => {}
        }
    }
}

fn find_replacing_properties(
    old: &Resource,
    new: &Resource,
    edits: &[ValueEdit],
    reference_changes: ReferenceChanges,
    schema: &Schema,
) -> ReplacingProperties {
    let mut replacing = ReplacingProperties::default();
    if schema.lacks_update_handler() {
        for edit in edits.iter().filter(|edit| !is_edit_of_attribute(edit)) {
            let property = edit.path.first().cloned().unwrap_or("Properties".into());
            replacing.add(Some(property), Some(edit.certainty));
        }
    }
    for pointer in &schema.create_only_properties {
        let certainty = difference_at(pointer, old, new, reference_changes);
        replacing.add(pointer.top_level_property(), certainty);
    }
    for pointer in &schema.conditional_create_only_properties {
        if difference_at(pointer, old, new, reference_changes).is_some() {
            replacing.possible.extend(pointer.top_level_property());
        }
    }
    replacing
}

fn difference_at(
    pointer: &PropertyPointer,
    old: &Resource,
    new: &Resource,
    reference_changes: ReferenceChanges,
) -> Option<Certainty> {
    let before = old.property_at(pointer);
    let after = new.property_at(pointer);
    difference(&before, &after, reference_changes)
}
