//! Compares two templates resource by resource for one instance, and follows each replacement to
//! the resources that refer to the replaced one.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::effects::Effects;
use super::hidden_risks::find_hidden_risk;
use super::judge::judge_resource;
use super::names::{find_name_clashes, find_newly_named};
use super::nested_stacks::find_nested_stacks;
use super::objections::{find_refused_edits, find_unavailable_types};
use super::registry::PlaceSchemas;
use super::resource::{Resource, ResourcePair, ResourcePairs};
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::Template;
use crate::assess::template::budget::WorkBudget;
use crate::assess::template::diff::{ValueEdit, no_reference_changes};
use crate::assess::template::evaluate::{EvaluationMode, Evaluator};
use crate::assess::template::inputs::{Evaluated, InputSource, Side, Sides};
use crate::model::{Text, hash_of};

/// Predicts the effects of going from `before` to `after` in the instance that `inputs` describes.
pub fn compare_templates(
    before: &Template,
    after: &Template,
    inputs: &dyn InputSource,
    schemas: &PlaceSchemas,
    budget: &WorkBudget,
) -> Evaluated<Effects> {
    let mut evaluators = Sides {
        present: Evaluator::new(before, Side::Present, inputs, budget),
        proposed: Evaluator::new(after, Side::Proposed, inputs, budget),
    };
    let declarations = before
        .section("Resources")
        .chain(after.section("Resources"));
    let logical_ids: BTreeSet<&str> = declarations.map(|(logical_id, _)| logical_id).collect();
    let mut pairs = ResourcePairs::new();
    for logical_id in logical_ids {
        pairs.insert(logical_id, evaluate_pair(logical_id, &mut evaluators));
    }

    let mut effects = judge_until_stable(&pairs, schemas, budget);
    effects.name_clashes = find_name_clashes(&pairs, &effects, schemas);
    effects.refused_edits = find_refused_edits(&pairs, &effects);
    effects.unavailable_types = find_unavailable_types(&pairs, &effects, after, schemas);
    effects.newly_named = find_newly_named(&pairs, &effects, schemas);
    effects.deleted = Rc::new(find_deleted(&effects));
    effects.nested_stacks = find_nested_stacks(&pairs, &effects, &mut evaluators.present);
    effects.retyped_resource = pairs
        .iter()
        .find(|(_, pair)| pair.changes_type())
        .map(|(&logical_id, _)| logical_id.into());
    effects.hidden_risks = pairs
        .iter()
        .filter_map(|(&logical_id, pair)| {
            find_hidden_risk(logical_id, pair, effects.changes.get(logical_id), schemas)
        })
        .collect();
    effects.grouping_hash = grouping_hash(&effects);
    let edits_hashes = effects.changes.values().map(|change| change.edits_hash);
    effects.edits_hash = hash_of(&edits_hashes.collect::<Vec<u64>>());

    let mut inputs_read = evaluators.present.into_inputs_read();
    inputs_read.extend(evaluators.proposed.into_inputs_read());
    Evaluated {
        result: effects,
        inputs_read,
    }
}

/// Evaluates one resource on both sides.
///
/// Placeholders are tried first, because that result can be shared by many instances. The real
/// values are read only if they could decide whether something is edited.
fn evaluate_pair(logical_id: &str, evaluators: &mut Sides<Evaluator>) -> ResourcePair {
    let pair = evaluate_pair_in_mode(logical_id, evaluators, EvaluationMode::Placeholders);
    if let Some((old, new)) = pair.both() {
        let edits = old.edits_to(new, &no_reference_changes);
        if edits.iter().any(ValueEdit::depends_on_placeholder) {
            return evaluate_pair_in_mode(logical_id, evaluators, EvaluationMode::HideSecrets);
        }
    }
    pair
}

fn evaluate_pair_in_mode(
    logical_id: &str,
    evaluators: &mut Sides<Evaluator>,
    mode: EvaluationMode,
) -> ResourcePair {
    evaluators.present.mode = mode;
    evaluators.proposed.mode = mode;
    ResourcePair {
        old: Resource::evaluate(logical_id, &mut evaluators.present),
        new: Resource::evaluate(logical_id, &mut evaluators.proposed),
    }
}

/// Judges every resource, and fills in the `changes` of the effects.
///
/// A replaced resource gets a new id, which is an edit of each resource that refers to it, and may
/// replace that one in turn. So whenever a resource gets a new verdict, its dependents are judged
/// again, until no verdict changes.
fn judge_until_stable(
    pairs: &ResourcePairs,
    schemas: &PlaceSchemas,
    budget: &WorkBudget,
) -> Effects {
    let dependents_by_id = find_dependents(pairs);
    let mut effects = Effects::default();
    let mut pending: BTreeSet<&str> = pairs.keys().copied().collect();
    while let Some(logical_id) = pending.pop_first() {
        let pair = &pairs[logical_id];
        if !budget.spend(pair.comparison_cost()) {
            break;
        }
        let verdict = judge_resource(
            pair,
            &|reference| effects.reference_change(reference),
            schemas,
        );
        let Some(change) = verdict else {
            continue;
        };
        let is_new_verdict = match effects.changes.get(logical_id) {
            Some(known) => known.outcome != change.outcome || known.caused_by != change.caused_by,
            None => true,
        };
        if is_new_verdict && let Some(dependents) = dependents_by_id.get(logical_id) {
            pending.extend(dependents);
        }
        effects.changes.insert(logical_id.into(), change);
    }
    effects
}

/// Maps each logical id to the resources whose new properties refer to it.
fn find_dependents<'a>(pairs: &'a ResourcePairs) -> HashMap<&'a str, BTreeSet<&'a str>> {
    let mut dependents_by_id: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for (&logical_id, pair) in pairs {
        // The verdict on a resource that is added or removed does not depend on its references.
        let Some((_, new)) = pair.both() else {
            continue;
        };
        for unknown in new.properties.unknowns() {
            for reference in &unknown.references {
                let dependents = dependents_by_id.entry(&reference.resource).or_default();
                dependents.insert(logical_id);
            }
        }
    }
    dependents_by_id
}

fn find_deleted(effects: &Effects) -> BTreeSet<Text> {
    let changes = effects.changes.iter();
    changes
        .filter(|(_, change)| {
            change
                .disposal
                .is_some_and(|disposal| disposal != Disposal::Retained)
        })
        .map(|(logical_id, _)| logical_id.clone())
        .collect()
}

/// Hashes what instances must share to be reported together. The edited values may differ.
fn grouping_hash(effects: &Effects) -> u64 {
    let mut verdicts = Vec::new();
    for (logical_id, change) in &effects.changes {
        let fate = (&change.outcome, change.disposal, change.certainty);
        verdicts.push((logical_id, fate, &change.caused_by));
    }
    hash_of(&(verdicts, &effects.hidden_risks))
}
