//! What would stand in the way of updating one instance.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::inputs::{Inputs, Memory};
use super::prediction::Obstacle;
use super::proposal::{Present, Proposal};
use crate::assess::snapshot::Snapshot;
use crate::assess::stack::health::refuses_updates;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::InstanceState;
use crate::assess::template::TemplateError;
use crate::assess::template::evaluate::{Evaluator, Side};
use crate::assess::template::fuel::{BYTES_PER_UNIT, FOR_ONE_EVALUATION, Fuel};
use crate::assess::template::interface::{self, Change, Doubt, Exported, Names};
use crate::model::words::{list, shorten};
use crate::model::{Export, Text};

/// Steps of evaluation for one prediction, and more for each instance: many times what a real template takes.
const FUEL: usize = 5_000_000;
const FUEL_PER_INSTANCE: usize = 5_000;
const MAX_DETAILS: usize = 10;
const MAX_DETAIL_LENGTH: usize = 2000;

pub struct Problem {
    pub blocks: bool,
    pub obstacle: Obstacle,
    pub detail: String,
}

pub struct Examiner<'a> {
    snapshot: &'a Snapshot,
    set: &'a AssessedSet,
    present: &'a Present<'a>,
    proposal: &'a Proposal<'a>,
    fuel: Fuel,
    /// How much was left when the memories below were last emptied.
    fuel_when_emptied: usize,
    imports: Memory<Names<Doubt>>,
    exports: Memory<Names<Exported>>,
    present_exports: Memory<Names<Exported>>,
    edits: HashMap<BTreeSet<Text>, Memory<Option<Text>>>,
}

#[derive(Default)]
struct Problems(Vec<Problem>);

impl Problems {
    /// With a doubt it leaves the instance undecided; without, it blocks it.
    fn block_unless(&mut self, doubt: &Doubt, obstacle: Obstacle, detail: String) {
        match doubt {
            Some(source) => self.doubt(obstacle, format!("{detail}, depending on {source}")),
            None => self.0.push(Problem { blocks: true, obstacle, detail }),
        }
    }

    fn doubt(&mut self, obstacle: Obstacle, detail: String) {
        self.0.push(Problem { blocks: false, obstacle, detail });
    }

    /// The gravest, with the details of all that are as certain.
    fn into_one(mut self) -> Option<Problem> {
        self.0.sort_by_key(|problem| (!problem.blocks, problem.obstacle));
        let &Problem { blocks, obstacle, .. } = self.0.first()?;
        let detail = self
            .0
            .iter()
            .filter(|problem| problem.blocks == blocks)
            .take(MAX_DETAILS)
            .map(|problem| &problem.detail)
            .join("; ");
        Some(Problem { blocks, obstacle, detail: shorten(&detail, MAX_DETAIL_LENGTH) })
    }
}

impl<'a> Examiner<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        set: &'a AssessedSet,
        present: &'a Present<'a>,
        proposal: &'a Proposal<'a>,
    ) -> Self {
        let fuel = Fuel::new(FUEL + FUEL_PER_INSTANCE * set.instances().len());
        let (imports, exports, present_exports, edits) = Default::default();
        Self {
            snapshot,
            set,
            present,
            proposal,
            fuel_when_emptied: fuel.left(),
            fuel,
            imports,
            exports,
            present_exports,
            edits,
        }
    }

    pub fn examine(&mut self, position: usize) -> Result<Option<Problem>, TemplateError> {
        let mut problems = Problems::default();
        self.look(position, &mut problems);
        // Nothing that is remembered can be larger than what it cost.
        if self.fuel_when_emptied - self.fuel.left() > FOR_ONE_EVALUATION {
            (self.imports, self.exports, self.present_exports, self.edits) = Default::default();
            self.fuel_when_emptied = self.fuel.left();
        }
        self.fuel.spend(problems.0.iter().map(|problem| problem.detail.len()).sum::<usize>() / BYTES_PER_UNIT);
        if self.fuel.left() == 0 {
            return Err(TemplateError::new(
                "The template takes too much work to evaluate; simplify its outputs and imports",
            ));
        }
        Ok(problems.into_one())
    }

    fn look(&mut self, position: usize, problems: &mut Problems) {
        let (set, snapshot, template) = (self.set, self.snapshot, self.proposal.template);
        let place = &set.instances()[position].place;
        let site = snapshot.sites.site(place);
        let Some(inventory) = site.filter(|site| site.observed.read.is_ok()).and_then(|site| site.inventory()) else {
            let why = site.and_then(|site| site.observed.read.error.clone());
            return problems.doubt(
                Obstacle::AccountUnreadable,
                why.unwrap_or_else(|| "This account and region has not been read".to_owned()),
            );
        };
        let stack = set.members.stacks[position].map(|stack_ref| snapshot.sites.stack(stack_ref).1);
        let check = set.members.checks[position];
        if stack.is_none() && check == Some(StackCheck::Unverified) {
            return problems.doubt(
                Obstacle::AccountUnreadable,
                "Its stack has not been seen since the last deployment".to_owned(),
            );
        }
        if let Some(stack) = stack.filter(|stack| refuses_updates(&stack.status)) {
            problems.block_unless(&None, Obstacle::StackNotUpdatable, format!("Its stack is in {}", stack.status));
        }
        if template.has_transform {
            return problems.doubt(
                Obstacle::NameUnknown,
                "The template has a transform, which may change any import or export".to_owned(),
            );
        }
        let inputs = Inputs {
            present: self.present,
            proposal: self.proposal,
            partition: &snapshot.directory.organization.partition,
            place,
            inventory,
            stack,
            is_current: set.verdict.states[position] == InstanceState::Current,
        };
        self.check_imports(&inputs, problems);
        self.check_exports(&inputs, problems);
    }

    fn check_imports(&mut self, inputs: &Inputs, problems: &mut Problems) {
        let template = self.proposal.template;
        let imports = self.imports.recall(inputs, &self.fuel, || {
            let mut evaluator = Evaluator::new(template, Side::Proposed, inputs, &self.fuel);
            (interface::imports(template, &mut evaluator), evaluator.asked)
        });
        for (name, doubt) in
            imports.known.iter().filter(|(name, _)| inputs.inventory.export(name).is_none()).take(MAX_DETAILS)
        {
            problems.block_unless(doubt, Obstacle::ExportMissing, format!("No export named {name} is here to import"));
        }
        if let Some(source) = &imports.unknown {
            problems.doubt(Obstacle::NameUnknown, format!("The name of an import depends on {source}"));
        }
    }

    fn check_exports(&mut self, inputs: &Inputs, problems: &mut Problems) {
        let template = self.proposal.template;
        let exports = self.exports.recall(inputs, &self.fuel, || {
            let mut evaluator = Evaluator::new(template, Side::Proposed, inputs, &self.fuel);
            (interface::exports(template, &mut evaluator), evaluator.asked)
        });
        if let Some(source) = &exports.unknown {
            problems.doubt(Obstacle::NameUnknown, format!("The name of an export depends on {source}"));
        }
        if let Some(name) = &exports.repeated {
            problems.block_unless(&None, Obstacle::ExportDuplicate, format!("The template exports {name} twice"));
        }
        for export in &inputs.inventory.exports {
            let (name, proposed) = (&export.name, exports.known.get(&export.name));
            if inputs.stack.is_none_or(|own| own.name != export.stack_name) {
                if let Some(proposed) = proposed {
                    problems.block_unless(
                        &proposed.doubt,
                        Obstacle::ExportDuplicate,
                        format!("{name} is already exported by {}", export.stack_name),
                    );
                }
            } else if export.all_importers().is_none_or(|importers| !importers.is_empty()) {
                let (fate, doubt) = match proposed {
                    None => ("vanish", exports.unknown.clone()),
                    Some(proposed) => match (self.change(inputs, export, proposed), &proposed.doubt) {
                        (Change::Certain, _) => ("change", None),
                        (Change::Possible(why), _) => {
                            problems.doubt(Obstacle::ValueMayChange, format!("{name} may change: {why}"));
                            continue;
                        }
                        (Change::None, None) => continue,
                        (Change::None, doubt) => ("vanish", doubt.clone()),
                    },
                };
                match export.all_importers() {
                    Some(importers) => problems.block_unless(
                        &doubt,
                        Obstacle::ExportInUse,
                        format!("{name} would {fate} while imported by {}", list(importers)),
                    ),
                    None => problems.doubt(
                        Obstacle::ImportersUnknown,
                        format!("{name} would {fate}, and its importers are not known"),
                    ),
                }
            }
        }
    }

    fn change(&mut self, inputs: &Inputs, export: &Export, proposed: &Exported) -> Change {
        // An instance that is behind runs some older template.
        let Some(running) = self.present.template.filter(|template| inputs.is_current && !template.has_transform)
        else {
            return interface::change(&export.value, None, &proposed.value, |_| None);
        };
        let before = self.present_exports.recall(inputs, &self.fuel, || {
            let mut evaluator = Evaluator::new(running, Side::Present, inputs, &self.fuel);
            (interface::exports(running, &mut evaluator), evaluator.asked)
        });
        interface::change(
            &export.value,
            before.known.get(&export.name).map(|it| &it.value),
            &proposed.value,
            |resources| {
                let sides = [(running, Side::Present), (self.proposal.template, Side::Proposed)];
                self.fuel.spend(resources.len());
                let compare = || {
                    interface::first_edited(
                        resources,
                        sides.map(|(template, side)| (template, Evaluator::new(template, side, inputs, &self.fuel))),
                    )
                };
                Option::clone(&self.edits.entry(resources.clone()).or_default().recall(inputs, &self.fuel, compare))
            },
        )
    }
}
