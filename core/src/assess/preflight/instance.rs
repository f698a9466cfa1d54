//! Works out what an update would do to one instance, and what would stand in its way.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::candidates::{Candidate, RunningTemplate, Step};
use super::examination::{Assumptions, Compared, Examination};
use super::exports::{Comparison, ExportChecker, InterfaceCache};
use super::inputs::InstanceInputs;
use super::nested::{Followed, NestedFollower};
use super::prediction::Obstacle;
use super::problems::Problems;
use super::proposal::{Omitted, ProposedUpdate};
use super::refusal::describe_exceeded_quota;
use super::validity::ValidityChecker;
use crate::assess::changes::{
    DefinitionChanges, Effects, ExactNames, InstanceContext, TemplateComparer,
};
use crate::assess::snapshot::Snapshot;
use crate::assess::stack::health::refuses_updates;
use crate::assess::template::budget::{WorkBudget, units_for_bytes};
use crate::assess::template::damage::repair_template;
use crate::assess::template::diff::Certainty;
use crate::assess::template::inputs::{Side, Sides};
use crate::assess::template::{Template, TemplateError};
use crate::model::{Inventory, RevisionId};

/// Examines the instances of one prediction. They share its caches and its work budget.
pub struct Examiner<'a> {
    snapshot: &'a Snapshot,
    update: ProposedUpdate<'a>,
    /// The templates that the instances run, with what GetTemplate has damaged in them repaired
    /// from the proposed one.
    running_templates: HashMap<&'a RevisionId, Arc<Template>>,
    /// Stands for the template of an instance that has no stack, or would have none.
    empty_template: Arc<Template>,
    budget: WorkBudget,
    interface_cache: InterfaceCache,
    comparer: TemplateComparer,
    pub validity: ValidityChecker<'a>,
    pub nested: NestedFollower<'a>,
}

impl<'a> Examiner<'a> {
    pub fn new(snapshot: &'a Snapshot, update: ProposedUpdate<'a>, budget: WorkBudget) -> Self {
        let mut running_templates = HashMap::new();
        for (revision, template) in &update.present.templates {
            let repaired = repair_template(template, &update.proposal.template);
            running_templates.insert(revision, repaired);
        }
        Self {
            snapshot,
            update,
            running_templates,
            empty_template: Arc::new(Template::empty()),
            budget,
            interface_cache: InterfaceCache::default(),
            comparer: TemplateComparer::default(),
            validity: ValidityChecker::new(update),
            nested: NestedFollower::new(snapshot, update),
        }
    }

    /// Examines one instance. The result can be trusted only once [`Self::finish_instance`] has
    /// succeeded.
    pub fn examine(
        &mut self,
        candidate: &Candidate,
        assumptions: Assumptions,
    ) -> Result<Examination, TemplateError> {
        if candidate.step == Step::Retain {
            return Ok(self.examine_untouched_stack());
        }
        let running_template = self.running_template_of(candidate);
        let inputs = self.inputs_of(candidate, running_template.as_deref(), assumptions);
        let mut problems = Problems::default();

        // 1. Unroll the loops of both templates. A mistake in the deployed one does not refuse the
        // new one. It only leaves the instance uncompared.
        let new_template = &if candidate.step.removes() {
            self.empty_template.clone()
        } else {
            self.update.proposal.template.clone()
        };
        let mut proposed =
            self.comparer
                .expand(new_template, Side::Proposed, &inputs, &self.budget)?;
        let running = running_template.as_ref().and_then(|template| {
            let expanded = self
                .comparer
                .expand(template, Side::Present, &inputs, &self.budget);
            expanded.unwrap_or(None)
        });
        if new_template.has_loops
            && running
                .as_deref()
                .and_then(describe_exceeded_quota)
                .is_none()
            && let Some(excess) = proposed.as_deref().and_then(describe_exceeded_quota)
        {
            let detail = format!("With its loops written out, the template {excess}");
            problems.add_blocker(Obstacle::InvalidTemplate, detail);
        }

        // 2. Compare them.
        let mut compared = None;
        if let Some((running, after)) = running.zip(proposed.clone()) {
            let comparison = self.compare(running, after, candidate, &inputs, &mut problems);
            check_resources(&comparison.effects, Certainty::Certain, &mut problems);
            proposed = Some(comparison.proposed.clone());
            compared = Some(comparison);
        }
        let mut presumed = None;
        if compared.is_none()
            && let Some(proposed) = &proposed
        {
            presumed = self.compare_with_template_of_set(proposed, &inputs);
        }
        if let Some(presumed) = &presumed {
            check_resources(&presumed.effects, Certainty::Possible, &mut problems);
        }

        // 3. Check the new template by itself, and then against the other stacks in its place.
        if let Some(proposed) = &proposed
            && !candidate.step.removes()
        {
            self.check_validity(proposed, compared.as_ref(), &inputs, &mut problems);
        }
        match find_trusted_inventory(self.snapshot, candidate) {
            Ok(inventory) => {
                check_stack_status(candidate, &inputs, &mut problems);
                let compared = compared.as_ref();
                self.check_imports_and_exports(
                    candidate,
                    proposed.as_deref(),
                    compared,
                    &inputs,
                    inventory,
                    &mut problems,
                );
            }
            Err(why) => problems.add_undecided(Obstacle::AccountUnreadable, why),
        }
        Ok(Examination {
            problem: problems.merge(),
            compared,
            presumed,
            inferred_parameters: inputs.inferred_parameters(candidate.may_be_edited),
        })
    }

    /// Nothing changes in a stack that is retained, and nothing about it can stand in the way.
    fn examine_untouched_stack(&self) -> Examination {
        let compared = Compared {
            running: self.empty_template.clone(),
            proposed: self.empty_template.clone(),
            effects: Rc::default(),
        };
        Examination {
            problem: None,
            compared: Some(compared),
            presumed: None,
            inferred_parameters: Vec::new(),
        }
    }

    /// Returns the fixed names that the update gives to resources of an examined instance.
    pub fn find_new_names(
        &mut self,
        candidate: &Candidate,
        compared: &Compared,
        assumptions: Assumptions,
    ) -> Rc<ExactNames> {
        let running_template = self.running_template_of(candidate);
        let inputs = self.inputs_of(candidate, running_template.as_deref(), assumptions);
        let context = context_of(&inputs, &self.budget);
        let logical_ids = &compared.effects.newly_named;
        self.comparer
            .find_new_names(&compared.running, &compared.proposed, logical_ids, context)
    }

    /// Adds the outputs and exports that change in an examined instance to `definitions`.
    pub fn compare_outputs(
        &self,
        candidate: &Candidate,
        compared: &Compared,
        omitted: Omitted,
        definitions: &mut DefinitionChanges,
    ) {
        let running_template = self.running_template_of(candidate);
        let inputs = self.inputs_of(candidate, running_template.as_deref(), omitted.into());
        let templates = Sides {
            present: &*compared.running,
            proposed: &*compared.proposed,
        };
        definitions.compare_instance(
            templates,
            &compared.effects,
            context_of(&inputs, &self.budget),
        );
    }

    /// Pays for the text that the prediction keeps of an instance, and fails if the work budget is
    /// exhausted. Call it once for each instance, with the final examination.
    pub fn finish_instance(&mut self, examination: &Examination) -> Result<(), TemplateError> {
        self.interface_cache.clear_if_over_limit();
        if let Some(problem) = &examination.problem {
            self.budget.spend(units_for_bytes(problem.detail.len()));
        }
        self.budget.ensure_not_exhausted()
    }

    fn running_template_of(&self, candidate: &Candidate) -> Option<Arc<Template>> {
        match &candidate.running_template {
            RunningTemplate::Nothing => Some(self.empty_template.clone()),
            RunningTemplate::Revision(id) => self.running_templates.get(id).cloned(),
            RunningTemplate::Unknown => None,
        }
    }

    fn inputs_of<'i>(
        &self,
        candidate: &'i Candidate,
        running_template: Option<&'i Template>,
        assumptions: Assumptions<'i>,
    ) -> InstanceInputs<'i>
    where
        'a: 'i,
    {
        let read_overrides = self.update.present.overrides.get(&candidate.place);
        InstanceInputs {
            update: self.update,
            overrides: candidate.new_overrides.as_deref().or(read_overrides),
            unknown_values_differ: assumptions.unknown_values_differ,
            omitted: assumptions.omitted,
            misjudged_parameters: assumptions.misjudged_parameters,
            surroundings: self
                .snapshot
                .stack_environment(&candidate.place, candidate.stack),
            running_template,
            is_current: candidate.is_current,
        }
    }

    /// Compares two templates. Each time that this shows a nested stack to change, it writes that
    /// stack into both and compares them again.
    fn compare(
        &mut self,
        running: Arc<Template>,
        proposed: Arc<Template>,
        candidate: &Candidate,
        inputs: &InstanceInputs,
        problems: &mut Problems,
    ) -> Compared {
        let context = context_of(inputs, &self.budget);
        let roots = Sides {
            present: &*running,
            proposed: &*proposed,
        };
        let mut compared = Compared {
            effects: self.comparer.compare(&running, &proposed, context),
            running: running.clone(),
            proposed: proposed.clone(),
        };

        let mut followed = Followed::default();
        while self.nested.follow_changed_stacks(
            &compared.effects,
            &running,
            &compared.proposed,
            candidate,
            &mut followed,
        ) && let Some(inlined) = self.nested.inline(roots, &followed, &self.budget)
        {
            compared = Compared {
                effects: self
                    .comparer
                    .compare(&inlined.present, &inlined.proposed, context),
                running: inlined.present,
                proposed: inlined.proposed,
            };
        }
        self.nested.note_unfollowed(&compared.effects);
        for mistake in followed.mistakes.into_iter().unique() {
            problems.add_blocker(Obstacle::InvalidTemplate, mistake);
        }
        compared
    }

    fn compare_with_template_of_set(
        &mut self,
        proposed: &Arc<Template>,
        inputs: &InstanceInputs,
    ) -> Option<Compared> {
        let own = self
            .running_templates
            .get(self.update.present.revision.as_ref()?)?;
        let running = self
            .comparer
            .expand(own, Side::Present, inputs, &self.budget)
            .ok()??;
        Some(Compared {
            effects: self
                .comparer
                .compare(&running, proposed, context_of(inputs, &self.budget)),
            running,
            proposed: proposed.clone(),
        })
    }

    fn check_validity(
        &mut self,
        proposed: &Template,
        compared: Option<&Compared>,
        inputs: &InstanceInputs,
        problems: &mut Problems,
    ) {
        let running = compared.map(|compared| &*compared.running);
        let mut details =
            self.validity
                .find_failed_lookups(proposed, running, inputs, &self.budget);
        details.extend(self.validity.find_refused_overrides(inputs, &self.budget));
        for detail in details {
            problems.add_blocker(Obstacle::InvalidTemplate, detail);
        }
    }

    fn check_imports_and_exports(
        &mut self,
        candidate: &Candidate,
        proposed: Option<&Template>,
        compared: Option<&Compared>,
        inputs: &InstanceInputs,
        inventory: &Inventory,
        problems: &mut Problems,
    ) {
        let Some(template) = proposed else {
            let detail = "The template has a macro, or a loop over an unknown list, which may \
                          change any import or export";
            problems.add_undecided(Obstacle::NameUnknown, detail.to_owned());
            return;
        };
        let comparison = compared.map(|compared| Comparison {
            running_template: &compared.running,
            effects: &compared.effects,
        });
        let deleted_stack = match candidate.step {
            Step::CreateAfterDeleting(stack) => Some(self.snapshot.inventories.stack_at(stack)),
            _ => None,
        };
        let mut checker = ExportChecker {
            deleted_stack,
            cache: &mut self.interface_cache,
            inputs,
            inventory,
            template,
            comparison,
            budget: &self.budget,
        };
        checker.check_imports(problems);
        checker.check_exports(problems);
    }
}

fn context_of<'a>(inputs: &'a InstanceInputs, budget: &'a WorkBudget) -> InstanceContext<'a> {
    InstanceContext {
        place: inputs.surroundings.place,
        inputs,
        registry: inputs.update.registry,
        budget,
    }
}

/// Reports the changes of resources that would make the update fail. `certainty` is that of the
/// comparison itself.
fn check_resources(effects: &Effects, certainty: Certainty, problems: &mut Problems) {
    for (obstacle, objections) in [
        (Obstacle::AlreadyExists, &effects.name_clashes),
        (Obstacle::InvalidProperty, &effects.refused_edits),
        (Obstacle::TypeUnavailable, &effects.unavailable_types),
    ] {
        for objection in objections {
            let certainty = objection.certainty.min(certainty);
            if !problems.is_full(certainty) {
                problems.add_with_certainty(certainty, obstacle, objection.detail.clone());
            }
        }
    }
    if let Some(logical_id) = &effects.retyped_resource {
        let detail = format!("{logical_id} changes its type, which CloudFormation refuses");
        problems.add_with_certainty(certainty, Obstacle::TypeChanged, detail);
    }
}

fn check_stack_status(candidate: &Candidate, inputs: &InstanceInputs, problems: &mut Problems) {
    if candidate.step == Step::Update && candidate.is_stack_missing {
        let detail = "Its stack was deleted, and an update may fail rather than create it again";
        problems.add_undecided(Obstacle::StackNotUpdatable, detail.to_owned());
    }
    let Some(stack) = inputs.surroundings.stack else {
        return;
    };
    if candidate.step == Step::Delete && stack.is_protected == Some(true) {
        let detail = "Its stack has termination protection".to_owned();
        problems.add_blocker(Obstacle::DeleteBlocked, detail);
    }
    if candidate.step == Step::Update && refuses_updates(&stack.status) {
        let detail = format!("Its stack is in {}", stack.status);
        problems.add_blocker(Obstacle::StackNotUpdatable, detail);
    }
}

/// Returns the stacks and exports of the candidate's place, or why they cannot be relied on.
fn find_trusted_inventory<'a>(
    snapshot: &'a Snapshot,
    candidate: &Candidate,
) -> Result<&'a Inventory, String> {
    const NOT_READ: &str = "This account and region has not been read";
    let Some(place_inventory) = snapshot.inventories.get(&candidate.place) else {
        return Err(NOT_READ.to_owned());
    };
    let latest_read = &place_inventory.observed.read;
    if latest_read.is_ok()
        && let Some(inventory) = place_inventory.data()
    {
        if candidate.is_stack_unseen {
            return Err("Its stack has not been seen since the last deployment".to_owned());
        }
        return Ok(inventory);
    }
    let read_error = latest_read.error.clone();
    Err(read_error.unwrap_or_else(|| NOT_READ.to_owned()))
}
