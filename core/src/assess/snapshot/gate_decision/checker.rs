//! Checks a set against each thing that a pipeline can require of it.

use itertools::Itertools;

use super::requirement::Requirement;
use crate::assess::blind_spots::Topic;
use crate::assess::snapshot::Snapshot;
use crate::assess::stack::nested::stuck_stack_under;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::condition::TargetCondition;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::reach::ActiveDeployments;
use crate::assess::stackset::stage_progress::NOT_YET_OUTDATED;
use crate::model::Place;
use crate::model::words::{count, list};

/// Checks one set against the requirements. Each method returns a sentence about what is wrong,
/// or `None` if nothing is.
pub struct RequirementChecker<'a> {
    pub snapshot: &'a Snapshot,
    pub set: &'a AssessedSet,
    /// The places whose stacks are judged, sorted, or `None` if all are.
    pub reached_places: Option<&'a [Place]>,
}

impl RequirementChecker<'_> {
    /// The sentence has no full stop, so that the caller can continue it.
    pub fn describe_violation(&self, requirement: Requirement) -> Option<String> {
        match requirement {
            Requirement::Coverage => {
                let missing = self.set.verdict.coverage.missing_gaps();
                let places = self.describe_places(missing.map(|gap| &gap.place))?;
                Some(format!("The instance is missing in {places}"))
            }
            Requirement::Stacks => {
                let broken = self.describe_broken_stacks();
                let nested = self.describe_stuck_nested_stacks();
                if let (Some(broken), Some(nested)) = (&broken, &nested) {
                    return Some(format!("{broken}. {nested}"));
                }
                broken.or(nested)
            }
            Requirement::Current => self.describe_lack_of_release(),
        }
    }

    fn describe_lack_of_release(&self) -> Option<String> {
        let targets = self.set.targets();
        let lacking = targets.filter(|target| target.condition.lacks_release());
        let places = self.describe_places(lacking.map(|target| target.place))?;
        Some(format!("The release has not reached {places}"))
    }

    /// Whether an active deployment is on its way to every place that lacks the release.
    pub fn is_all_that_lacks_being_deployed(&self) -> bool {
        let Some(data) = self.set.data() else {
            return false;
        };
        let active = ActiveDeployments::new(data, &self.snapshot.directory);
        let targets = self.set.targets();
        let mut lacking = targets
            .filter(|target| target.condition.lacks_release())
            .peekable();
        lacking.peek().is_some()
            && lacking.all(|target| {
                let index = data.instance_index(target.place);
                let instance = index.map(|index| &data.instances[index]);
                active.aimed_at(&target.place.account, instance).is_some()
            })
    }

    pub fn describe_undeclared_targets(&self) -> Option<String> {
        if !self.set.verdict.coverage.has_no_targets() {
            return None;
        }
        Some(String::from(
            "It is not known where this set should have instances, so only those that it has were \
             judged. Declare its targets in the settings file.",
        ))
    }

    pub fn describe_unchecked_stacks(&self) -> Option<String> {
        let unverified = self.set.members.indexes_with_check(StackCheck::Unverified);
        let places = self.describe_places(self.places_of(unverified))?;
        Some(format!(
            "The stack was not checked in {places}; `--require stacks` would do that."
        ))
    }

    fn is_stack_judged(&self, place: &Place) -> bool {
        self.reached_places
            .is_none_or(|reached| reached.binary_search(place).is_ok())
    }

    fn places_with_broken_stack(&self) -> impl Iterator<Item = &Place> {
        let targets = self.set.targets();
        targets
            .filter(|target| matches!(target.condition, TargetCondition::BrokenStack(_)))
            .map(|target| target.place)
    }

    pub fn describe_unreached_broken_stacks(&self) -> Option<String> {
        let broken = self.places_with_broken_stack();
        let places = self.describe_places(broken.filter(|place| !self.is_stack_judged(place)))?;
        Some(format!(
            "Where this operation did not go, a current instance's stack is gone or broken, or was \
             edited, in {places}."
        ))
    }

    fn describe_broken_stacks(&self) -> Option<String> {
        let broken = self.places_with_broken_stack();
        let places = self.describe_places(broken.filter(|place| self.is_stack_judged(place)))?;
        Some(format!(
            "A current instance's stack is gone or broken, or was edited, in {places}"
        ))
    }

    /// Describes the instances whose own stack is sound, and has a stuck one nested in it.
    fn describe_stuck_nested_stacks(&self) -> Option<String> {
        let members = &self.set.members;
        let mut places = Vec::new();
        for (stack_ref, check) in members.stacks.iter().zip(&members.checks) {
            if let (Some(stack_ref), Some(StackCheck::Ok)) = (stack_ref, check) {
                let (inventory, root) = self.snapshot.inventories.stack(*stack_ref);
                if self.is_stack_judged(&inventory.place)
                    && stuck_stack_under(inventory, root).is_some()
                {
                    places.push(&inventory.place);
                }
            }
        }
        let places = self.describe_places(places.into_iter())?;
        Some(format!(
            "A stack that is nested in a current instance's stack is stuck in {places}"
        ))
    }

    pub fn describe_drift(&self) -> Option<String> {
        let places = self.describe_places(self.places_of(&self.set.verdict.drifted_indexes))?;
        Some(format!("The last drift check found drift in {places}."))
    }

    pub fn describe_exclusions(&self) -> Option<String> {
        let gaps = &self.set.verdict.coverage.gaps;
        let excluded = gaps.iter().filter(|gap| !gap.is_missing());
        let places = self.describe_places(excluded.map(|gap| &gap.place))?;
        Some(format!("The set was left out on purpose in {places}."))
    }

    /// Explains the first of `required` that cannot be verified.
    pub fn why_unverifiable(&self, required: &[Requirement]) -> Option<String> {
        required.iter().find_map(|requirement| match requirement {
            Requirement::Coverage => self.why_coverage_is_unverifiable(),
            Requirement::Stacks => self.why_stacks_are_unverifiable(),
            Requirement::Current => self.why_release_is_unverifiable(),
        })
    }

    fn why_release_is_unverifiable(&self) -> Option<String> {
        if !self.set.verdict.not_yet_outdated.is_empty() {
            return Some(NOT_YET_OUTDATED.to_owned());
        }
        if self.set.verdict.coverage.has_no_targets() {
            self.describe_blind_spot(Topic::Rollout(&self.set.summary.id))
        } else {
            self.why_coverage_is_unverifiable()
        }
    }

    fn why_coverage_is_unverifiable(&self) -> Option<String> {
        let topic = Topic::Coverage(&self.set.summary.id);
        if let Some(blind_spot) = self.describe_blind_spot(topic) {
            return Some(blind_spot);
        }
        self.set.why_coverage_is_unknown().map(str::to_owned)
    }

    /// A blind spot is named in preference to the general sentence, as it says what to repair.
    fn why_stacks_are_unverifiable(&self) -> Option<String> {
        let topic = Topic::Rollout(&self.set.summary.id);
        if let Some(blind_spot) = self.describe_blind_spot(topic) {
            return Some(blind_spot);
        }
        let unverified = self.set.members.indexes_with_check(StackCheck::Unverified);
        let judged_places: Vec<&Place> = self
            .places_of(unverified)
            .filter(|place| self.is_stack_judged(place))
            .collect();
        for place in &judged_places {
            if let Some(blind_spot) = self.describe_blind_spot(Topic::PlaceInventory(place)) {
                return Some(blind_spot);
            }
        }
        let places = self.describe_places(judged_places.into_iter())?;
        Some(format!(
            "The stack has not been seen at rest since its deployment, or was changed since and \
             its template is unread, in {places}."
        ))
    }

    fn describe_blind_spot(&self, topic: Topic) -> Option<String> {
        let widest = self.snapshot.blind_spots.affecting(topic).next()?;
        Some(widest.sentence(&self.snapshot.directory))
    }

    fn places_of(&self, instance_indexes: &[usize]) -> impl Iterator<Item = &Place> {
        let instances = self.set.instances();
        instance_indexes
            .iter()
            .map(move |&index| &instances[index].place)
    }

    /// Describes sorted places, such as `2 account-regions, of payments (111122223333)`. Returns
    /// `None` if there are no places.
    fn describe_places<'p>(&self, places: impl Iterator<Item = &'p Place>) -> Option<String> {
        let places: Vec<&Place> = places.collect();
        if places.is_empty() {
            return None;
        }
        let place_count = count(places.len(), "account-region");
        let accounts = places.iter().map(|place| &place.account).dedup();
        let labels = list(accounts.map(|id| self.snapshot.directory.label(id)));
        Some(format!("{place_count}, in {labels}"))
    }
}
