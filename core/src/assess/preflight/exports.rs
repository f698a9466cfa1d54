//! Checks what a template imports and exports against the exports of one account and region.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::inputs::InstanceInputs;
use super::prediction::Obstacle;
use super::problems::{MAX_DETAILS, Problems};
use crate::assess::changes::Effects;
use crate::assess::snapshot::links::set_name_in;
use crate::assess::template::Template;
use crate::assess::template::budget::WorkBudget;
use crate::assess::template::diff::{Certainty, no_reference_changes};
use crate::assess::template::evaluate::Evaluator;
use crate::assess::template::export_change::{ExportChange, predict_export_change};
use crate::assess::template::inputs::Side;
use crate::assess::template::interface::{
    Exports, Imports, Occurrence, find_exports, find_imports,
};
use crate::assess::template::memo::{Memo, MemoUsage};
use crate::assess::template::value::{Reference, Value};
use crate::model::{Export, Inventory, Stack, Text};

/// Completes "depending on", where another set of the same deployment is involved.
const ORDER_OF_SETS: &str = "another set that changes too, and the order of deployment";

/// Checks the imports and exports of one instance.
pub struct ExportChecker<'a> {
    pub cache: &'a mut InterfaceCache,
    pub inputs: &'a InstanceInputs<'a>,
    /// The stacks and exports of the instance's account and region.
    pub inventory: &'a Inventory,
    /// A stack of the same place that is deleted before this one is created.
    pub deleted_stack: Option<&'a Stack>,
    /// The new template, with its loops unrolled.
    pub template: &'a Template,
    /// It is `None` if the template that the stack runs is not known.
    pub comparison: Option<Comparison<'a>>,
    pub budget: &'a WorkBudget,
}

/// The template that a stack runs, and what the update does to its resources.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub running_template: &'a Template,
    pub effects: &'a Effects,
}

/// What an update would do to an export that the stack has.
struct ExportFate {
    /// Either `vanish` or `change`.
    verb: &'static str,
    occurrence: Occurrence,
}

impl ExportChecker<'_> {
    /// Reports the imports that no export satisfies.
    pub fn check_imports(&mut self, problems: &mut Problems) {
        let imports = self.cache.imports(self.template, self.inputs, self.budget);
        let alongside = &self.inputs.update.proposal.alongside;
        let unsatisfied = imports
            .by_name
            .iter()
            .filter(|(name, _)| self.inventory.export(name).is_none());
        for (name, occurrence) in unsatisfied.take(MAX_DETAILS) {
            let may_be_added = alongside.added_exports.contains(name.as_str());
            let name = imports.secret_names.label(name);
            let detail = format!("No export named {name} is here to import");
            let occurrence = unless_other_set_helps(occurrence, may_be_added);
            problems.add(&occurrence, Obstacle::ExportMissing, detail);
        }
        for name in imports.by_name.keys() {
            if alongside.removed_exports.contains(name.as_str()) && self.could_lose_export(name) {
                let name = imports.secret_names.label(name);
                let detail = format!("The export {name} may be gone, depending on {ORDER_OF_SETS}");
                problems.add_undecided(Obstacle::ExportMissing, detail);
            }
        }
        if let Some(source) = &imports.unknown_name_source {
            let detail = format!("The name of an import depends on {source}");
            problems.add_undecided(Obstacle::NameUnknown, detail);
        }
    }

    /// Whether an export exists, and is not yet pinned by the instance's own stack.
    fn could_lose_export(&self, name: &str) -> bool {
        let Some(export) = self.inventory.export(name) else {
            return false;
        };
        let own_stack = self.inputs.surroundings.stack;
        let importers = export.all_importers().unwrap_or_default();
        !own_stack.is_some_and(|stack| importers.contains(&stack.name.to_text()))
    }

    /// Whether a stack belongs to a set that changes in the same deployment.
    fn changes_alongside(&self, stack_name: &str) -> bool {
        let set_names = &self.inputs.update.proposal.alongside.set_names;
        set_name_in(stack_name).is_some_and(|name| set_names.contains(name))
    }

    /// Reports the exports whose name is taken, and those that would vanish or change while another
    /// stack imports them.
    pub fn check_exports(&mut self, problems: &mut Problems) {
        let proposed = self.evaluate_exports(self.template, Side::Proposed);
        if let Some(source) = &proposed.unknown_name_source {
            let detail = format!("The name of an export depends on {source}");
            problems.add_undecided(Obstacle::NameUnknown, detail);
        }
        if let Some(name) = &proposed.duplicate_name {
            let name = proposed.secret_names.label(name);
            let detail = format!("The template exports {name} twice");
            problems.add_blocker(Obstacle::ExportDuplicate, detail);
        }
        let own_stack = self.inputs.surroundings.stack;
        for deployed in &self.inventory.exports {
            if self
                .deleted_stack
                .is_some_and(|stack| stack.name == deployed.stack_name)
            {
                continue;
            }
            if own_stack.is_some_and(|stack| stack.name == deployed.stack_name) {
                self.check_own_export(deployed, &proposed, problems);
            } else if let Some(declared) = proposed.by_name.get(&deployed.name) {
                let name = proposed.secret_names.label(&deployed.name);
                let owner = stack_label(&deployed.stack_name);
                let detail = format!("{name} is already exported by {owner}");
                let may_be_freed = self.changes_alongside(&deployed.stack_name);
                let occurrence = unless_other_set_helps(&declared.occurrence, may_be_freed);
                problems.add(&occurrence, Obstacle::ExportDuplicate, detail);
            }
        }
    }

    /// Checks one export of the instance's own stack. CloudFormation refuses to remove or change an
    /// export while it is imported.
    fn check_own_export(&mut self, deployed: &Export, proposed: &Exports, problems: &mut Problems) {
        let importers = deployed.all_importers();
        if let Some([]) = importers {
            return;
        }
        let name = proposed.secret_names.label(&deployed.name);
        let fate = match proposed.by_name.get(&deployed.name) {
            // An export whose name cannot be worked out may be this very one.
            None => ExportFate {
                verb: "vanish",
                occurrence: match &proposed.unknown_name_source {
                    Some(source) => Occurrence::DependsOn(source.clone()),
                    None => Occurrence::Certain,
                },
            },
            Some(declared) => match self.predict_change(deployed, &declared.value) {
                ExportChange::Certain => ExportFate {
                    verb: "change",
                    occurrence: Occurrence::Certain,
                },
                ExportChange::Possible(why) => {
                    let detail = format!("{name} may change: {why}");
                    problems.add_undecided(Obstacle::ValueMayChange, detail);
                    return;
                }
                ExportChange::Unchanged if declared.occurrence.is_certain() => return,
                // The value stays, but the condition of the output may be false.
                ExportChange::Unchanged => ExportFate {
                    verb: "vanish",
                    occurrence: declared.occurrence.clone(),
                },
            },
        };

        let ExportFate { verb, occurrence } = fate;
        if let Some(importers) = importers {
            let importer_list = importers.iter().map(stack_label).sorted().join(", ");
            let detail = format!("{name} would {verb} while imported by {importer_list}");
            let may_be_freed = importers.iter().all(|name| self.changes_alongside(name));
            let occurrence = unless_other_set_helps(&occurrence, may_be_freed);
            problems.add(&occurrence, Obstacle::ExportInUse, detail);
        } else {
            let detail = format!("{name} would {verb}, and its importers are not known");
            problems.add_undecided(Obstacle::ImportersUnknown, detail);
        }
    }

    /// Predicts whether `new_value` would differ from what the deployed export holds.
    fn predict_change(&mut self, deployed: &Export, new_value: &Value) -> ExportChange {
        let Some(comparison) = self.comparison else {
            return predict_export_change(&deployed.value, None, new_value, &no_reference_changes);
        };
        let running_exports = self.evaluate_exports(comparison.running_template, Side::Present);
        let old_export = running_exports.by_name.get(&deployed.name);
        let old_value = old_export.map(|export| &export.value);
        predict_export_change(&deployed.value, old_value, new_value, &|reference| {
            self.reference_change(reference, comparison.effects)
        })
    }

    /// Returns how certain it is that the value behind `reference` changes, or `None` if it stays.
    fn reference_change(&self, reference: &Reference, effects: &Effects) -> Option<Certainty> {
        let declaration = self.template.entry("Resources", &reference.resource);
        if declaration.is_some() {
            return effects.reference_change(reference);
        }
        // An undeclared resource is one that SAM or a module generates.
        if effects.touches_generated_resources() {
            Some(Certainty::Possible)
        } else {
            None
        }
    }

    fn evaluate_exports(&mut self, template: &Template, side: Side) -> Rc<Exports> {
        self.cache.exports(template, side, self.inputs, self.budget)
    }
}

/// Makes a problem uncertain if another set of the same deployment may clear it away first.
fn unless_other_set_helps(occurrence: &Occurrence, may_help: bool) -> Occurrence {
    if may_help {
        Occurrence::DependsOn(ORDER_OF_SETS.into())
    } else {
        occurrence.clone()
    }
}

/// Names a stack in a message. A set's stack goes by the set's name, since its own name is mostly a
/// UUID.
fn stack_label(stack_name: &Text) -> String {
    match set_name_in(stack_name) {
        Some(set_name) => format!("{set_name} (StackSet)"),
        None => stack_name.to_string(),
    }
}

/// Caches the imports and exports of templates, by fingerprint, over the instances of a prediction.
#[derive(Default)]
pub struct InterfaceCache {
    imports: HashMap<u64, Memo<Imports>>,
    exports: HashMap<(u64, Side), Memo<Exports>>,
    usage: MemoUsage,
}

impl InterfaceCache {
    pub fn clear_if_over_limit(&mut self) {
        if self.usage.is_over_limit() {
            *self = Self::default();
        }
    }

    /// Returns the imports of a proposed template.
    fn imports(
        &mut self,
        template: &Template,
        inputs: &InstanceInputs,
        budget: &WorkBudget,
    ) -> Rc<Imports> {
        let memo = self.imports.entry(template.fingerprint).or_default();
        memo.get_or_compute(inputs, budget, &mut self.usage, || {
            let mut evaluator = Evaluator::new(template, Side::Proposed, inputs, budget);
            let imports = find_imports(template, &mut evaluator);
            evaluator.finish(imports)
        })
    }

    fn exports(
        &mut self,
        template: &Template,
        side: Side,
        inputs: &InstanceInputs,
        budget: &WorkBudget,
    ) -> Rc<Exports> {
        let key = (template.fingerprint, side);
        let memo = self.exports.entry(key).or_default();
        memo.get_or_compute(inputs, budget, &mut self.usage, || {
            let mut evaluator = Evaluator::new(template, side, inputs, budget);
            let exports = find_exports(template, &mut evaluator);
            evaluator.finish(exports)
        })
    }
}
