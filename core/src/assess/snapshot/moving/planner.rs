//! Works out which instances a move would remove and create, and which it would leave alone
//! although a reader might expect otherwise.

use super::account_move::{AccountMove, TargetedRegions};
use super::interface::{SetTemplate, SetTemplates};
use super::place_state::PlaceState;
use super::steps::{MoveStep, StepAction, StepResult};
use crate::assess::blind_spots::{BlindSpot, MissingData, Topic};
use crate::assess::snapshot::links::set_name_in;
use crate::assess::snapshot::verdicts::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::model::words::list;
use crate::model::{
    AccountFilterType, AccountState, Action, DetailedStatus, Instance, InstanceStatus, Place,
    Region, Stack,
};

/// What the service-managed sets would do about a move.
#[derive(Default)]
pub(super) struct MovePlan<'a> {
    pub steps: Vec<MoveStep<'a>>,
    /// Sentences about what the steps do not show.
    pub notes: Vec<String>,
    /// The blind spots that could hide further steps. One may be listed several times.
    pub blind_spots: Vec<&'a BlindSpot>,
}

pub(super) fn plan_move<'a>(
    account_move: AccountMove<'a>,
    templates: &SetTemplates,
) -> MovePlan<'a> {
    let snapshot = account_move.snapshot;
    let mut plan = MovePlan::default();
    plan.blind_spots
        .extend(snapshot.blind_spots.affecting(Topic::SetLists));
    if let Some(reason) = account_move.why_no_set_follows() {
        plan.notes.push(reason);
        return plan;
    }

    for set in &snapshot.sets {
        if !set.summary.is_service_managed() {
            continue;
        }
        let planner = SetPlanner {
            account_move,
            set,
            regions: account_move.targeted_regions(set),
        };
        if may_deploy_automatically(set) {
            planner.add_steps(&mut plan, templates);
        } else {
            planner.note_that_nothing_follows(&mut plan);
        }
    }
    plan
}

/// Whether a service-managed set deploys automatically, or could not be read to find out.
pub(super) fn may_deploy_automatically(set: &AssessedSet) -> bool {
    match set.auto_deployment() {
        Some(settings) => settings.enabled,
        None => set.data().is_none(),
    }
}

/// Returns the blind spots in the tree, and in the instances and targets of `set`.
fn blind_spots_of_set<'a>(snapshot: &'a Snapshot, set: &'a AssessedSet) -> Vec<&'a BlindSpot> {
    // Automatic deployment ignores the filters of past operations, so those are not needed.
    snapshot
        .blind_spots
        .affecting(Topic::Coverage(&set.summary.id))
        .filter(|spot| !matches!(spot.missing, MissingData::History(_)))
        .collect()
}

/// Plans the part of one service-managed set in a move.
struct SetPlanner<'a> {
    account_move: AccountMove<'a>,
    set: &'a AssessedSet,
    regions: TargetedRegions,
}

/// Whether an instance has a stack.
enum StackPresence<'a> {
    Present(&'a Stack),
    Absent,
    CannotTell,
}

impl<'a> SetPlanner<'a> {
    fn note_that_nothing_follows(&self, plan: &mut MovePlan) {
        let name = &self.set.summary.name;
        let TargetedRegions { left, entered, .. } = &self.regions;
        let mut regions_left = left.difference(entered);
        if regions_left.any(|region| self.instance_in(region).is_some()) {
            plan.notes.push(format!(
                "{name} does not deploy automatically, so its instances stay although the account \
                 leaves its targets."
            ));
        }
        if entered
            .iter()
            .any(|region| self.instance_in(region).is_none())
        {
            plan.notes.push(format!(
                "{name} targets the new OU but does not deploy automatically, so the account \
                 would lack it."
            ));
        }
    }

    fn add_steps(&self, plan: &mut MovePlan<'a>, templates: &SetTemplates) {
        let snapshot = self.account_move.snapshot;
        plan.blind_spots
            .extend(blind_spots_of_set(snapshot, self.set));
        let earlier_step_count = plan.steps.len();
        for region in &self.regions.left {
            self.add_removal(plan, region);
        }
        if !self.regions.entered.is_empty() {
            self.add_creations(plan, templates);
        }

        let name = &self.set.summary.name;
        let has_steps = plan.steps.len() > earlier_step_count;
        if has_steps && self.set.active_deployment().is_some() {
            plan.notes.push(format!(
                "An operation of {name} is under way, so AWS may act on the move only after it."
            ));
        }
        let kept_regions = self.regions.kept.iter();
        let lacking = list(kept_regions.filter(|region| self.instance_in(region).is_none()));
        if !lacking.is_empty() {
            plan.notes.push(format!(
                "The account lacks {name} in {lacking}. It stays within the same target, so the \
                 move is not expected to add it."
            ));
        }
    }

    fn add_removal(&self, plan: &mut MovePlan<'a>, region: &Region) {
        let Some(instance) = self.instance_in(region) else {
            return;
        };
        let place = PlaceState::new(self.account_move.snapshot, &instance.place);
        let mut doubts = self.find_doubts(region, &place);
        let stack = match self.find_stack(instance, &place) {
            StackPresence::Present(stack) => Some(stack),
            StackPresence::Absent if doubts.is_empty() => {
                plan.notes.push(format!(
                    "{} has no stack in {region}, so only its instance is removed there.",
                    self.set.summary.name
                ));
                return;
            }
            StackPresence::Absent | StackPresence::CannotTell => {
                doubts.push("It is not known whether its stack exists.".to_owned());
                None
            }
        };

        let retains_stacks = self
            .set
            .auto_deployment()
            .is_some_and(|settings| settings.retain_stacks_on_removal);
        let action = if retains_stacks {
            StepAction::Retain
        } else {
            StepAction::Delete(stack)
        };
        plan.steps.push(MoveStep {
            set: self.set,
            region: region.clone(),
            place,
            action,
            doubts,
            result: StepResult::Succeeds,
        });
    }

    fn add_creations(&self, plan: &mut MovePlan<'a>, templates: &SetTemplates) {
        let snapshot = self.account_move.snapshot;
        let name = &self.set.summary.name;
        let template = SetTemplate::parse(templates.get(&self.set.summary.id));
        for region in &self.regions.entered {
            if self.instance_in(region).is_some() && !self.regions.left.contains(region) {
                plan.notes.push(format!(
                    "{name} has an instance in {region} already, so no second stack is created."
                ));
                continue;
            }
            let place = self.place_in(region);
            let interface = template.evaluate(self.set, snapshot.stack_environment(&place, None));
            let place_state = PlaceState::new(snapshot, &place);
            plan.steps.push(MoveStep {
                set: self.set,
                region: region.clone(),
                doubts: self.find_doubts(region, &place_state),
                place: place_state,
                action: StepAction::Create(interface),
                result: StepResult::Succeeds,
            });
        }
        if self.leaves_accounts_out() {
            plan.notes.push(format!(
                "{name} leaves some accounts out, but automatic deployment ignores account filters."
            ));
        }
    }

    /// Returns the reasons why the facts behind a step in `region` cannot be relied on.
    fn find_doubts(&self, region: &Region, place: &PlaceState) -> Vec<String> {
        let snapshot = self.account_move.snapshot;
        let mut doubts = Vec::new();
        if let PlaceState::Unread(reason) = place {
            doubts.push(reason.clone());
        }
        for spot in blind_spots_of_set(snapshot, self.set) {
            doubts.push(spot.sentence(&snapshot.directory));
        }
        if self.may_be_changed_by_operation(region) {
            doubts.push("An operation that is under way may change this first.".to_owned());
        }
        if self.account_move.account.state == AccountState::PendingClosure {
            doubts.push("The account is being closed, so StackSets may skip it.".to_owned());
        }
        doubts
    }

    /// Whether an active operation may change the set's targets, or the account's stack in
    /// `region`. An update that is only at work in other accounts changes neither.
    fn may_be_changed_by_operation(&self, region: &Region) -> bool {
        let Some(operation) = self.set.active_deployment() else {
            return false;
        };
        operation.action != Action::Update || self.instance_in(region).is_some_and(is_unfinished)
    }

    fn find_stack(&self, instance: &Instance, place: &PlaceState<'a>) -> StackPresence<'a> {
        let (inventory, read_at) = match place {
            PlaceState::Read { inventory, read_at } => (*inventory, *read_at),
            PlaceState::NotEnabled if instance.stack_id.is_none() => return StackPresence::Absent,
            PlaceState::NotEnabled | PlaceState::Unread(_) => return StackPresence::CannotTell,
        };
        if let Some(stack_id) = &instance.stack_id
            && let Some(index) = inventory.index_of_id(stack_id)
        {
            return StackPresence::Present(&inventory.stacks[index]);
        }

        if instance.stack_id.is_none() {
            // AWS also leaves the id out for some instances that do have a stack.
            let set_name = self.set.summary.name.as_str();
            let mut stacks = inventory.stacks.iter();
            let has_namesake = stacks.any(|stack| set_name_in(&stack.name) == Some(set_name));
            if has_namesake || instance.status == InstanceStatus::Current {
                return StackPresence::CannotTell;
            }
            return StackPresence::Absent;
        }

        // The stack may have been created after the account was read.
        let mut operations = self.set.operations().iter();
        let last_operation = operations
            .find(|operation| Some(&operation.id) == instance.last_operation.as_ref())
            .or(self.set.last_deployment());
        let was_read_since = last_operation
            .is_none_or(|operation| operation.ended_at.is_some_and(|end| end <= read_at));
        if was_read_since {
            StackPresence::Absent
        } else {
            StackPresence::CannotTell
        }
    }

    /// Whether the set was deployed with a filter, or the settings exclude accounts from it.
    fn leaves_accounts_out(&self) -> bool {
        let operations = self.set.operations().iter();
        let mut create_requests = operations
            .filter(|operation| operation.action == Action::Create)
            .filter_map(|operation| operation.request.as_ref());
        self.set.verdict.coverage.excluded() > 0
            || create_requests.any(|request| request.filter == Some(AccountFilterType::Difference))
    }

    fn instance_in(&self, region: &Region) -> Option<&'a Instance> {
        let set = self.set.data()?;
        let index = set.instance_index(&self.place_in(region))?;
        Some(&set.instances[index])
    }

    fn place_in(&self, region: &Region) -> Place {
        Place::new(&self.account_move.account.id, region)
    }
}

fn is_unfinished(instance: &Instance) -> bool {
    matches!(
        instance.detailed_status,
        Some(DetailedStatus::Pending | DetailedStatus::Running)
    )
}
