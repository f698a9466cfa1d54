//! Every verdict on the organization at one moment. Whatever has not changed is shared with the survey before.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::causes::{self, Cause};
use super::coverage::{Coverage, Declarations, declared};
use super::directory::Directory;
use super::links::Links;
use super::members::Members;
use super::places::{Places, Spot};
use super::rollout::{Counts, InstanceState, RolloutState, last_rollout};
use crate::model::{
    AccountId, AutoDeployment, DriftStatus, Facts, Instance, ListedSet, Observed, Operation, OperationStatus, Read,
    Route, SetId, SetSummary, StackSet, same_document,
};

#[derive(Debug)]
pub struct Survey {
    pub organization: Read,
    pub directory: Arc<Directory>,
    pub places: Arc<Places>,
    /// Sorted by id, and so by name.
    pub sets: Vec<AssessedSet>,
    pub links: Arc<Links>,
    pub set_lists: Vec<(Route, Read)>,
    /// Accounts whose enabled regions could not be listed.
    pub guessed_regions: Vec<(AccountId, Read)>,
    /// Sets that are stored, while the list that named them is not.
    pub unlisted: BTreeSet<SetId>,
}

#[derive(Clone, Debug)]
pub struct AssessedSet {
    pub summary: SetSummary,
    pub route: Route,
    pub administrator: AccountId,
    pub observed: Observed<StackSet>,
    pub verdict: Arc<Verdict>,
    pub members: Arc<Members>,
}

/// What follows from a set's own document and the organization's tree.
#[derive(Debug)]
pub struct Verdict {
    pub state: RolloutState,
    /// For each instance.
    pub states: Vec<InstanceState>,
    pub counts: Counts,
    pub coverage: Coverage,
    pub causes: Vec<Cause>,
    /// Positions of the instances whose last drift check found drift.
    pub drifted: Vec<usize>,
}

impl Survey {
    pub fn new(facts: &Facts, declarations: &Declarations, previous: Option<&Self>) -> Self {
        let organization = facts.organization.data.as_ref();
        let same_tree = previous.filter(|old| match organization {
            Some(organization) => Arc::ptr_eq(organization, &old.directory.organization),
            None => !old.directory.is_known(),
        });
        let new_directory = || Arc::new(organization.cloned().map(Directory::new).unwrap_or_default());
        let directory = same_tree.map_or_else(new_directory, |old| old.directory.clone());
        let same_places = same_tree.filter(|old| old.places.shows(&facts.inventories));
        let places = same_places.map_or_else(|| Arc::new(Places::new(&facts.inventories)), |old| old.places.clone());

        let earlier: HashMap<_, _> =
            same_tree.iter().flat_map(|old| &old.sets).map(|set| (&set.summary.id, set)).collect();
        let listed = facts.listed_sets();
        let unlisted = facts.stacksets.keys().filter(|id| !listed.contains_key(id)).cloned().collect();
        let assess = |listed: ListedSet| {
            let observed = facts.stacksets.get(&listed.summary.id).cloned().unwrap_or_default();
            let old = earlier.get(&listed.summary.id).filter(|old| {
                same_document(&old.observed.data, &observed.data)
                    && old.summary.permission_model == listed.summary.permission_model
            });
            let reusable = (old.map(|old| old.verdict.clone()), same_places.and(old).map(|old| old.members.clone()));
            AssessedSet::reusing(reusable, listed, observed, &directory, &places, declarations)
        };
        let sets: Vec<AssessedSet> = listed.into_values().map(assess).collect();

        let same_links = same_places.filter(|old| {
            old.sets.len() == sets.len() && old.sets.iter().zip(&sets).all(|(a, b)| Arc::ptr_eq(&a.members, &b.members))
        });
        let guessed = facts.regions.iter().filter(|(_, regions)| regions.read.state.is_fault());
        Self {
            organization: facts.organization.read.clone(),
            links: same_links.map_or_else(|| Arc::new(Links::new(&sets, &places)), |old| old.links.clone()),
            set_lists: facts.set_lists.iter().map(|(route, list)| (route.clone(), list.read.clone())).collect(),
            guessed_regions: guessed.map(|(account, regions)| (account.clone(), regions.read.clone())).collect(),
            directory,
            places,
            sets,
            unlisted,
        }
    }

    pub fn set_position(&self, id: &str) -> Option<usize> {
        self.sets.binary_search_by(|set| (*set.summary.id).cmp(id)).ok()
    }

    pub fn set(&self, id: &str) -> Option<&AssessedSet> {
        self.set_position(id).map(|position| &self.sets[position])
    }

    pub fn owner(&self, stack: Spot) -> Option<&AssessedSet> {
        self.links.owner(stack).map(|position| &self.sets[position])
    }

    pub fn owner_of_named(&self, site: usize, stack_name: &str) -> Option<&AssessedSet> {
        self.owner(Spot::new(site, self.places.all[site].inventory()?.position(stack_name)?))
    }
}

impl AssessedSet {
    /// What it takes to read the set again.
    pub fn listed(&self) -> ListedSet {
        ListedSet { summary: self.summary.clone(), route: self.route.clone() }
    }

    /// On its own, without looking at member accounts.
    pub fn alone(listed: ListedSet, observed: Observed<StackSet>, directory: &Directory) -> Self {
        Self::reusing((None, None), listed, observed, directory, &Places::default(), &Declarations::new())
    }

    fn reusing(
        (verdict, members): (Option<Arc<Verdict>>, Option<Arc<Members>>),
        ListedSet { summary, route }: ListedSet,
        observed: Observed<StackSet>,
        directory: &Directory,
        places: &Places,
        declarations: &Declarations,
    ) -> Self {
        let set = observed.data.as_deref();
        let verdict = verdict.unwrap_or_else(|| Arc::new(Verdict::of(&summary, set, directory, declarations)));
        let members = members.unwrap_or_else(|| {
            Arc::new(set.map(|set| Members::of(set, &verdict.states, places, directory)).unwrap_or_default())
        });
        // A service-managed set lives in the management account, whoever made it.
        let is_managements = summary.is_service_managed() && directory.is_known();
        let administrator =
            if is_managements { &directory.organization.management_account } else { &route.account }.clone();
        Self { summary, route, administrator, observed, verdict, members }
    }

    pub fn data(&self) -> Option<&StackSet> {
        self.observed.data.as_deref()
    }

    pub fn instances(&self) -> &[Instance] {
        self.data().map_or(&[], |set| &set.instances)
    }

    pub fn operations(&self) -> &[Operation] {
        self.data().map_or(&[], |set| &set.operations)
    }

    pub fn range_of(&self, account: &AccountId) -> std::ops::Range<usize> {
        let instances = self.instances();
        instances.partition_point(|instance| instance.place.account < *account)
            ..instances.partition_point(|instance| instance.place.account <= *account)
    }

    pub fn positions_in(&self, wanted: impl Fn(InstanceState) -> bool) -> Vec<usize> {
        (0..self.verdict.states.len()).filter(|&position| wanted(self.verdict.states[position])).collect()
    }

    pub fn last_operation(&self) -> Option<&Operation> {
        self.data()?.deployments().next()
    }

    pub fn last_rollout(&self) -> Option<&Operation> {
        last_rollout(self.data()?)
    }

    pub fn active_deployment(&self) -> Option<&Operation> {
        self.data()?.active_deployment()
    }

    /// The deployment that explains the set's state. An automatic one that came later does not hide a halted rollout.
    pub fn telling_operation(&self) -> Option<&Operation> {
        let went_wrong = |it: &&Operation| it.failures() > 0 || it.status != OperationStatus::Succeeded;
        let setback = self.data()?.deployments().find(went_wrong).filter(|_| self.verdict.counts.broken() > 0);
        self.active_deployment().or(setback).or(self.last_operation())
    }

    /// The deployment whose SUCCEEDED hides instances that are still failed.
    pub fn masking_operation(&self) -> Option<&Operation> {
        let newest_with_failures = self.data()?.deployments().find(|operation| operation.failures() > 0)?;
        Some(newest_with_failures)
            .filter(|operation| operation.status == OperationStatus::Succeeded && self.verdict.counts.failed > 0)
    }

    /// The list is read more often, but only DescribeStackSet is sure to carry DependsOn.
    pub fn auto_deployment(&self) -> Option<AutoDeployment> {
        let described = self.data().and_then(|set| set.definition.auto_deployment.as_ref());
        let mut auto = self.summary.auto_deployment.as_ref().or(described)?.clone();
        if auto.depends_on.is_empty() {
            auto.depends_on = described.map(|described| described.depends_on.clone()).unwrap_or_default();
        }
        Some(auto)
    }
}

impl Verdict {
    fn of(summary: &SetSummary, set: Option<&StackSet>, directory: &Directory, declarations: &Declarations) -> Self {
        // Without the tree, a closed account's instance could pass for a failure.
        let is_judgeable = set.is_some() && directory.is_known();
        let instances = set.map_or(&[][..], |set| &set.instances);
        let is_deploying = set.is_some_and(|set| set.active_deployment().is_some());
        let state_of =
            |instance: &Instance| InstanceState::of(instance, directory.account(&instance.place.account), is_deploying);
        let states: Vec<InstanceState> = instances.iter().map(state_of).collect();
        let counts = states.iter().copied().collect();
        let positions = 0..instances.len();
        let failures =
            positions.clone().filter(|&at| matches!(states[at], InstanceState::Failed | InstanceState::Inoperable));
        let is_drifted =
            |&at: &usize| instances[at].drift.status == DriftStatus::Drifted && states[at] != InstanceState::Skipped;
        Self {
            state: if is_judgeable { RolloutState::of(&counts, is_deploying) } else { RolloutState::Unknown },
            counts,
            coverage: match set {
                Some(set) => Coverage::of(summary, set, directory, declared(declarations, summary)),
                None => Coverage::unknown("The set has not been read.".to_owned()),
            },
            causes: causes::group(failures.map(|at| (at, instances[at].reason.as_deref()))),
            drifted: positions.filter(is_drifted).collect(),
            states,
        }
    }
}
