//! Fixes for StackSets. Targets are accounts times regions, so each command names only accounts that share regions.

use std::collections::{BTreeMap, BTreeSet};

use super::step::{Reach, SetAction, StepAction};
use super::{Fix, Step};
use crate::assess::organization::Directory;
use crate::assess::reasons::causes::Cause;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::rollout::InstanceState;
use crate::assess::stackset::tolerance::RegionReport;
use crate::model::words::{count, list};
use crate::model::{AccountId, ConcurrencyMode, Operation, OuId, Place, Preferences, Region};

/// Keeps a line within what a shell accepts as one argument.
const MAX_ACCOUNTS: usize = 1000;
/// AWS's limit for one call.
const MAX_OUS: usize = 50;
const USUAL_CONCURRENCY: usize = 10;

pub struct SetFixes<'a> {
    pub set: &'a AssessedSet,
    pub directory: &'a Directory,
}

/// Accounts that need the same regions.
struct Batch<'a> {
    accounts: Vec<&'a AccountId>,
    regions: Vec<&'a Region>,
    ous: BTreeSet<&'a OuId>,
}

impl SetFixes<'_> {
    /// AWS tells users not to touch Control Tower's sets, so those get advice and no steps.
    pub fn fix(&self, summary: impl Into<String>, steps: impl FnOnce() -> Vec<Step>) -> Fix {
        if self.set.summary.is_control_towers() {
            return Fix::advice(
                "Control Tower manages this set; do not change it through CloudFormation. Clear the cause, then update \
                 the account, re-register its OU or reset the landing zone in Control Tower.",
            );
        }
        Fix { summary: summary.into(), steps: steps() }
    }

    pub fn catch_up(&self) -> Fix {
        let counts = &self.set.verdict.counts;
        let summary = match self.set.verdict.causes.as_slice() {
            [] if counts.broken() == 0 => {
                "If the last update was a canary and went well, roll it out to the rest.".to_owned()
            }
            [] => {
                "Nothing failed by itself: the operation was stopped. Deploy to the instances that it left.".to_owned()
            }
            [cause] => format!("{} Then retry.", cause.entry.remedy),
            causes => format!("Clear the {}, then retry.", count(causes.len(), "cause")),
        };
        self.fix(summary, || {
            let tried =
                self.set.positions_in(|state| matches!(state, InstanceState::Failed | InstanceState::Cancelled));
            let left_out = self.set.positions_in(|state| state == InstanceState::Outdated);
            [self.update(&tried, "Retries"), self.update(&left_out, "Rolls the set's present template out to")].concat()
        })
    }

    pub fn for_cause(&self, cause: &Cause) -> Fix {
        let is_inoperable = |position: &usize| self.set.verdict.states[*position] == InstanceState::Inoperable;
        let (inoperable, failed): (Vec<usize>, Vec<usize>) = cause.members.iter().copied().partition(is_inoperable);
        self.fix(cause.entry.remedy, || {
            [self.update(&failed, "Afterwards, retries"), self.detach(&inoperable)].concat()
        })
    }

    pub fn update(&self, instances: &[usize], verb: &str) -> Vec<Step> {
        let step = |batch: Batch| {
            let note = format!("{verb} {}. Parameter overrides are kept.", batch.describe());
            self.step(SetAction::UpdateInstances(self.reach(&batch)), note)
        };
        batches(instances.iter().map(|&position| (&self.set.instances()[position].place, None))).map(step).collect()
    }

    pub fn create<'p>(&self, places: impl Iterator<Item = (&'p Place, &'p OuId)>) -> Vec<Step> {
        let step = |batch: Batch| {
            self.step(SetAction::CreateInstances(self.reach(&batch)), format!("Creates {}.", batch.describe()))
        };
        batches(places.map(|(place, ou)| (place, Some(ou)))).map(step).collect()
    }

    /// Takes instances out of the set and leaves their stacks alone.
    pub fn detach(&self, instances: &[usize]) -> Vec<Step> {
        let step = |batch: Batch| {
            let note = format!("Removes {} from the set, with any overrides. No stack is deleted.", batch.describe());
            self.step(SetAction::DetachInstances(self.reach(&batch)), note)
        };
        batches(self.with_ous(instances).map(|(place, ou)| (place, Some(ou)))).map(step).collect()
    }

    pub fn recreate(&self, instances: &[usize]) -> Vec<Step> {
        [self.detach(instances), self.create(self.with_ous(instances))].concat()
    }

    pub fn detect_drift(&self) -> Step {
        let preferences = Preferences {
            failure_tolerance_percentage: Some(100),
            max_concurrent_percentage: Some(25),
            ..Preferences::default()
        };
        let note = "Checks every instance again and changes no resource. Deployments of this set wait for it.";
        self.step(SetAction::DetectDrift(preferences), note)
    }

    pub fn stop(&self, operation: &Operation) -> Step {
        let note = "Cancels the instances that have not started, and waits for those that have.";
        self.step(SetAction::StopOperation(operation.id.clone()), note)
    }

    pub fn show_overrides(&self, place: &Place) -> Step {
        let note = format!("Shows the overrides of {}.", self.directory.label(&place.account));
        self.step(SetAction::DescribeInstance(place.clone()), note)
    }

    fn with_ous<'p>(&'p self, instances: &'p [usize]) -> impl Iterator<Item = (&'p Place, &'p OuId)> {
        instances.iter().map(|&position| {
            let instance = &self.set.instances()[position];
            let parent = self.directory.account(&instance.place.account).map(|account| &account.parent);
            // An account that has moved out of its target, as a closed one often has, would not be in the intersection.
            let still_holds_it = |target: &&OuId| parent.is_none_or(|parent| self.directory.is_within(parent, target));
            let target = instance.target_ou.as_ref().filter(still_holds_it);
            (&instance.place, target.or(parent).unwrap_or(&self.directory.organization.root))
        })
    }

    fn step(&self, action: SetAction, note: impl Into<String>) -> Step {
        let (route, set) = (self.set.route.clone(), self.set.summary.id.clone());
        Step { action: StepAction::OnSet { route, set, action }, note: note.into() }
    }

    fn reach(&self, batch: &Batch) -> Reach {
        Reach {
            accounts: batch.accounts.iter().copied().cloned().collect(),
            regions: batch.regions.iter().copied().cloned().collect(),
            ous: self.set.summary.is_service_managed().then(|| batch.ous.iter().copied().cloned().collect()),
            preferences: self.preferences_for(batch),
        }
    }

    /// As fast as the last rollout, yet any failure fails the operation. Without them AWS goes one account at a time.
    fn preferences_for(&self, batch: &Batch) -> Preferences {
        let last = self.set.last_rollout();
        let earlier = last.into_iter().flat_map(RegionReport::all).map(|region| region.starting_concurrency).max();
        let concurrency = earlier.unwrap_or(0).max(USUAL_CONCURRENCY).min(batch.accounts.len());
        let order = last.iter().flat_map(|operation| &operation.preferences).flat_map(|asked| &asked.region_order);
        let order: Vec<Region> = order.filter(|region| batch.regions.contains(region)).cloned().collect();
        Preferences {
            max_concurrent_count: u32::try_from(concurrency).ok(),
            concurrency_mode: Some(ConcurrencyMode::SoftFailureTolerance),
            region_order: if order.len() > 1 && order.len() == batch.regions.len() { order } else { Vec::new() },
            ..Preferences::default()
        }
    }
}

impl Batch<'_> {
    fn describe(&self) -> String {
        format!("{} in {}", count(self.accounts.len() * self.regions.len(), "instance"), list(&self.regions))
    }
}

fn batches<'a>(places: impl Iterator<Item = (&'a Place, Option<&'a OuId>)>) -> impl Iterator<Item = Batch<'a>> {
    let mut needs: BTreeMap<_, BTreeSet<&Region>> = BTreeMap::new();
    for (place, ou) in places {
        needs.entry((&place.account, ou)).or_default().insert(&place.region);
    }
    let mut groups: BTreeMap<BTreeSet<&Region>, Vec<Batch>> = BTreeMap::new();
    for ((account, ou), regions) in needs {
        let group = groups.entry(regions.clone()).or_default();
        match group.last_mut().filter(|batch| batch.accounts.len() < MAX_ACCOUNTS && batch.ous.len() < MAX_OUS) {
            Some(batch) => {
                batch.accounts.push(account);
                batch.ous.extend(ou);
            }
            None => group.push(Batch {
                accounts: vec![account],
                regions: regions.into_iter().collect(),
                ous: ou.into_iter().collect(),
            }),
        }
    }
    groups.into_values().flatten()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::assess::fixture::{World, instance, seeded};
    use crate::model::{Instance, PermissionModel};
    use crate::records::RenderedStep;

    /// The account and region pairs that a command would reach.
    fn reach(step: &RenderedStep) -> Vec<Place> {
        let words = shlex::split(&step.command).unwrap();
        let after = |flag: &str| -> Vec<&String> {
            words.iter().skip_while(|word| *word != flag).skip(1).take_while(|word| !word.starts_with("--")).collect()
        };
        let targets = after("--deployment-targets")
            .into_iter()
            .flat_map(|word| word.strip_prefix("Accounts=").unwrap().split(','));
        let accounts = targets.chain(after("--accounts").into_iter().map(String::as_str));
        let pairs = accounts.cartesian_product(after("--regions"));
        pairs.map(|(account, region)| Place { account: account.into(), region: region.as_str().into() }).collect()
    }

    #[test]
    fn a_removal_names_an_ou_that_the_account_is_in() {
        let mut world = World::new(1);
        let moved =
            Instance { target_ou: Some("ou-former".into()), ..instance(1, "us-east-1", "INOPERABLE", "INOPERABLE") };
        world.set.instances = vec![moved].into();
        let snapshot = world.snapshot();
        let steps = SetFixes { set: &snapshot.sets[0], directory: &snapshot.directory }.detach(&[0]);
        let steps = Fix { summary: String::new(), steps }.render().steps;
        assert!(
            steps[0]
                .command
                .contains("OrganizationalUnitIds=ou-work,Accounts=000000000001,AccountFilterType=INTERSECTION")
        );
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn retry_steps_reach_exactly_the_failed_instances(
            cells in prop::collection::vec(prop::option::of(any::<bool>()), 36),
            self_managed: bool,
        ) {
            let mut world = World::new(12);
            if self_managed {
                world.summary.permission_model = PermissionModel::SelfManaged;
            }
            let grid = (1..=12).cartesian_product(["ap-south-1", "eu-west-1", "us-east-1"]).zip(cells);
            let (mut instances, mut failed) = (Vec::new(), Vec::new());
            for ((n, region), has_failed) in grid.filter_map(|(place, cell)| Some((place, cell?))) {
                let (status, detailed) = if has_failed { ("OUTDATED", "FAILED") } else { ("CURRENT", "SUCCEEDED") };
                let instance = instance(n, region, status, detailed);
                failed.extend(has_failed.then(|| instance.place.clone()));
                instances.push(instance);
            }
            world.set.instances = instances.into();
            let snapshot = world.snapshot();
            let fix = SetFixes { set: &snapshot.sets[0], directory: &snapshot.directory }.catch_up().render();
            prop_assert_eq!(fix.steps.iter().flat_map(reach).sorted().collect::<Vec<_>>(), failed);
        }
    }
}
