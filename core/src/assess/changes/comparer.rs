//! Compares templates for one instance after another, and caches the results so that instances with
//! the same inputs share the work.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::compare::compare_templates;
use super::effects::Effects;
use super::exact_names::ExactNames;
use super::registry::SchemaRegistry;
use crate::assess::template::budget::WorkBudget;
use crate::assess::template::evaluate::Evaluator;
use crate::assess::template::inputs::{Evaluated, InputSource, Side, Sides};
use crate::assess::template::memo::{Memo, MemoUsage};
use crate::assess::template::sections::declared_type;
use crate::assess::template::{Template, TemplateError};
use crate::model::{Place, Region, Text, hash_of};

/// A template as it is deployed to one instance, or `None` if that cannot be known.
type ExpandResult = Result<Option<Arc<Template>>, TemplateError>;

/// Expands and compares templates for the instances of one prediction.
#[derive(Default)]
pub struct TemplateComparer {
    /// The key is the template's fingerprint and its side of the update.
    expansions: HashMap<(u64, Side), Memo<ExpandResult>>,
    comparisons: HashMap<ComparisonKey, Memo<Effects>>,
    /// The key also has a hash of the logical ids of the newly named resources.
    new_names: HashMap<(ComparisonKey, u64), Memo<ExactNames>>,
    /// The key is the template's fingerprint and the region.
    held_names: HashMap<(u64, Region), Memo<ExactNames>>,
    usage: MemoUsage,
}

#[derive(PartialEq, Eq, Hash)]
struct ComparisonKey {
    fingerprints: Sides<u64>,
    /// The schemas of resource types differ by region.
    region: Region,
}

impl ComparisonKey {
    fn new(before: &Template, after: &Template, place: &Place) -> Self {
        Self {
            fingerprints: Sides {
                present: before.fingerprint,
                proposed: after.fingerprint,
            },
            region: place.region.clone(),
        }
    }
}

/// One instance, and what evaluating a template for it takes.
#[derive(Clone, Copy)]
pub struct InstanceContext<'a> {
    pub place: &'a Place,
    pub inputs: &'a dyn InputSource,
    pub registry: &'a SchemaRegistry<'a>,
    pub budget: &'a WorkBudget,
}

impl TemplateComparer {
    /// Returns the template as it is deployed to one instance, with its loops unrolled. Returns
    /// `None` if it has a macro, or a loop over something unknown.
    pub fn expand(
        &mut self,
        template: &Arc<Template>,
        side: Side,
        inputs: &dyn InputSource,
        budget: &WorkBudget,
    ) -> ExpandResult {
        if template.has_macro {
            return Ok(None);
        }
        if !template.has_loops {
            return Ok(Some(template.clone()));
        }
        self.clear_if_over_limit();
        let key = (template.fingerprint, side);
        let memo = self.expansions.entry(key).or_default();
        let expanded = memo.get_or_compute(inputs, budget, &mut self.usage, || {
            unroll_loops(template, side, inputs, budget)
        });
        ExpandResult::clone(&expanded)
    }

    /// Predicts the effects on one instance. Both templates must be expanded already.
    pub fn compare(
        &mut self,
        before: &Template,
        after: &Template,
        context: InstanceContext,
    ) -> Rc<Effects> {
        let InstanceContext {
            place,
            inputs,
            registry,
            budget,
        } = context;
        self.clear_if_over_limit();
        let key = ComparisonKey::new(before, after, place);
        let memo = self.comparisons.entry(key).or_default();
        memo.get_or_compute(inputs, budget, &mut self.usage, || {
            compare_templates(before, after, inputs, &registry.for_place(place), budget)
        })
    }

    /// Returns the fixed names that the resources `logical_ids` get in one instance, and did not
    /// have there before.
    pub fn find_new_names(
        &mut self,
        before: &Template,
        after: &Template,
        logical_ids: &[Text],
        context: InstanceContext,
    ) -> Rc<ExactNames> {
        let InstanceContext {
            place,
            inputs,
            registry,
            budget,
        } = context;
        self.clear_if_over_limit();
        let key = (
            ComparisonKey::new(before, after, place),
            hash_of(&logical_ids),
        );
        let memo = self.new_names.entry(key).or_default();
        memo.get_or_compute(inputs, budget, &mut self.usage, || {
            let schemas = registry.for_place(place);
            let ids = logical_ids.iter().map(Text::as_str);
            let mut old = Evaluator::new(before, Side::Present, inputs, budget);
            let mut new = Evaluator::new(after, Side::Proposed, inputs, budget);
            let old_names = ExactNames::find(ids.clone(), &mut old, &schemas);
            let new_names = ExactNames::find(ids, &mut new, &schemas);

            let mut evaluated = new.finish(new_names.without(&old_names));
            evaluated.inputs_read.extend(old.into_inputs_read());
            evaluated
        })
    }

    /// Returns the fixed names that a deployed stack holds for resources of some types. The types
    /// must be the same in every call.
    pub fn find_held_names(
        &mut self,
        template: &Template,
        resource_types: &BTreeSet<Text>,
        context: InstanceContext,
    ) -> Rc<ExactNames> {
        let InstanceContext {
            place,
            inputs,
            registry,
            budget,
        } = context;
        self.clear_if_over_limit();
        let key = (template.fingerprint, place.region.clone());
        let memo = self.held_names.entry(key).or_default();
        memo.get_or_compute(inputs, budget, &mut self.usage, || {
            let ids = template
                .section("Resources")
                .filter(|(_, resource)| {
                    budget.spend(1) && resource_types.contains(declared_type(resource))
                })
                .map(|(logical_id, _)| logical_id);
            let mut evaluator = Evaluator::new(template, Side::Present, inputs, budget);
            let names = ExactNames::find(ids, &mut evaluator, &registry.for_place(place));
            evaluator.finish(names)
        })
    }

    fn clear_if_over_limit(&mut self) {
        if self.usage.is_over_limit() {
            *self = Self::default();
        }
    }
}

fn unroll_loops(
    template: &Template,
    side: Side,
    inputs: &dyn InputSource,
    budget: &WorkBudget,
) -> Evaluated<ExpandResult> {
    let mut evaluator = Evaluator::new(template, side, inputs, budget);
    let result = template.unroll_loops(&mut evaluator);
    evaluator.finish(result.map(|unrolled| unrolled.map(Arc::new)))
}
