//! Builds a snapshot from the facts, reusing whatever has not changed since the previous one.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::links::Links;
use super::verdicts::Snapshot;
use crate::assess::blind_spots::{BlindSpots, CoverageDoubt, SetDoubts, Topic};
use crate::assess::organization::{Directory, Inventories, InventoriesChange};
use crate::assess::stackset::coverage::CoverageObstacle;
use crate::assess::stackset::declarations::Declarations;
use crate::assess::stackset::members::Members;
use crate::assess::stackset::{AssessedSet, Verdict};
use crate::model::{Facts, ListedSet, Observed, SetId, SetSummary, StackSet, is_same_document};

impl Snapshot {
    /// Judges `facts`. `previous` must have been built with the same `declarations`.
    ///
    /// A snapshot is built after every round of reads, so each part of `previous` is reused if
    /// its inputs are the same. A document that has not changed keeps its `Arc`, which makes that
    /// cheap to check. The parts depend on each other like this:
    ///
    /// - the directory depends on the tree, and everything else is rebuilt when that changes;
    /// - a set's verdict depends on the set's document and its permission model;
    /// - a set's members depend on its verdict and on all inventories, but on the time of a read
    ///   only while that may be from before one of the set's deployments;
    /// - the links depend on the contents of all inventories, and on the members of all sets.
    ///
    /// The blind spots are always found afresh.
    pub fn new(facts: &Facts, declarations: &Declarations, previous: Option<&Self>) -> Self {
        let previous_with_same_tree = previous.filter(|old| old.has_same_tree_as(facts));
        let directory = match previous_with_same_tree {
            Some(old) => old.directory.clone(),
            None => Arc::new(build_directory(facts, declarations)),
        };

        let inventories_change = match previous_with_same_tree {
            Some(old) => old.inventories.compare_with(&facts.inventories),
            None => InventoriesChange::Contents,
        };
        let inventories = match previous_with_same_tree {
            Some(old) if inventories_change == InventoriesChange::Nothing => {
                old.inventories.clone()
            }
            _ => Arc::new(Inventories::new(&facts.inventories)),
        };

        let listed_sets = facts.listed_sets();
        let stored_ids = facts.stacksets.keys();
        let unlisted_sets: BTreeSet<SetId> = stored_ids
            .filter(|id| !listed_sets.contains_key(*id))
            .cloned()
            .collect();

        let judge = SetJudge {
            facts,
            declarations,
            directory: &directory,
            inventories: &inventories,
            previous_sets: previous_with_same_tree
                .map(Self::sets_by_id)
                .unwrap_or_default(),
            inventories_change,
        };
        let judged_sets: Vec<JudgedSet> = listed_sets
            .into_values()
            .map(|listed| judge.judge(listed))
            .collect();

        // The blind spots need the verdicts, and a finished set needs the blind spots.
        let set_doubts = judged_sets.iter().map(JudgedSet::doubts);
        let blind_spots = BlindSpots::find(facts, &directory, set_doubts);
        let sets: Vec<AssessedSet> = judged_sets
            .into_iter()
            .map(|judged| judged.finish(&directory, &blind_spots))
            .collect();

        let links = match previous_with_same_tree {
            Some(old)
                if inventories_change != InventoriesChange::Contents
                    && old.has_same_members_as(&sets) =>
            {
                old.links.clone()
            }
            _ => Arc::new(Links::new(&sets, &inventories)),
        };

        Self {
            organization_read: facts.organization.read.clone(),
            directory,
            inventories,
            sets,
            links,
            blind_spots,
            unlisted_sets,
            admin_places: facts.set_lists.keys().cloned().collect(),
            enabled_regions: Arc::new(facts.regions.clone()),
        }
    }

    fn has_same_tree_as(&self, facts: &Facts) -> bool {
        match &facts.organization.data {
            Some(organization) => Arc::ptr_eq(organization, &self.directory.organization),
            None => !self.directory.is_known(),
        }
    }

    /// Whether `sets` are this snapshot's sets, and each of them has reused its members.
    fn has_same_members_as(&self, sets: &[AssessedSet]) -> bool {
        if self.sets.len() != sets.len() {
            return false;
        }
        let mut pairs = self.sets.iter().zip(sets);
        pairs.all(|(old, new)| Arc::ptr_eq(&old.members, &new.members))
    }

    fn sets_by_id(&self) -> HashMap<&SetId, &AssessedSet> {
        self.sets.iter().map(|set| (&set.summary.id, set)).collect()
    }
}

fn build_directory(facts: &Facts, declarations: &Declarations) -> Directory {
    let directory = match &facts.organization.data {
        Some(organization) => Directory::new(organization.clone()),
        None => Directory::default(),
    };
    declarations.apply_to(directory)
}

/// Judges one set at a time, and reuses the previous snapshot's work where it can.
struct SetJudge<'a> {
    facts: &'a Facts,
    declarations: &'a Declarations,
    directory: &'a Directory,
    inventories: &'a Inventories,
    /// The sets of the previous snapshot. It is empty if the tree has changed since.
    previous_sets: HashMap<&'a SetId, &'a AssessedSet>,
    inventories_change: InventoriesChange,
}

impl SetJudge<'_> {
    fn judge(&self, listed: ListedSet) -> JudgedSet {
        let summary = &listed.summary;
        let stored = self.facts.stacksets.get(&summary.id);
        let observed = stored.cloned().unwrap_or_default();
        let set = observed.data.as_deref();
        let unchanged = self.find_unchanged(summary, &observed);

        let verdict = match unchanged {
            Some(old) => old.verdict.clone(),
            None => Arc::new(Verdict::new(
                summary,
                set,
                self.directory,
                self.declarations,
            )),
        };
        let last_deployment_end = set.and_then(StackSet::last_deployment_end);
        let members = match unchanged {
            Some(old) if !self.inventories_change.may_affect_set(last_deployment_end) => {
                old.members.clone()
            }
            _ => Arc::new(self.check_members(set, &verdict)),
        };
        JudgedSet {
            listed,
            observed,
            verdict,
            members,
        }
    }

    /// Returns the set as the previous snapshot has it, if the inputs of its verdict are the same.
    fn find_unchanged(
        &self,
        summary: &SetSummary,
        observed: &Observed<StackSet>,
    ) -> Option<&AssessedSet> {
        let old = *self.previous_sets.get(&summary.id)?;
        let is_unchanged = is_same_document(&old.observed.data, &observed.data)
            && old.summary.permission_model == summary.permission_model;
        if is_unchanged { Some(old) } else { None }
    }

    fn check_members(&self, set: Option<&StackSet>, verdict: &Verdict) -> Members {
        match set {
            Some(set) => Members::new(
                set,
                &verdict.instance_states,
                self.inventories,
                self.directory,
            ),
            None => Members::default(),
        }
    }
}

/// A set with its verdicts, before it is known which blind spots affect them.
struct JudgedSet {
    listed: ListedSet,
    observed: Observed<StackSet>,
    verdict: Arc<Verdict>,
    members: Arc<Members>,
}

impl JudgedSet {
    /// Returns what the set's verdict could not decide.
    fn doubts(&self) -> SetDoubts<'_> {
        let coverage = &self.verdict.coverage;
        let reason = coverage.why_unknown.as_deref().unwrap_or_default();
        let coverage_doubt = match &coverage.obstacle {
            Some(CoverageObstacle::UnreadHistory) => Some(CoverageDoubt::UnreadHistory),
            Some(CoverageObstacle::UnresolvedName) => {
                Some(CoverageDoubt::UnresolvedName { reason })
            }
            Some(CoverageObstacle::AccountsFile(accounts)) => {
                Some(CoverageDoubt::AccountsFile { reason, accounts })
            }
            // Unread data is found in the facts, and a set without targets lacks nothing.
            Some(CoverageObstacle::UnreadData | CoverageObstacle::NoTargets) | None => None,
        };
        SetDoubts {
            summary: &self.listed.summary,
            coverage: coverage_doubt,
            accounts_without_drift_result: &self.verdict.accounts_without_drift_result,
        }
    }

    fn finish(self, directory: &Directory, blind_spots: &BlindSpots) -> AssessedSet {
        let summary = self.listed.summary;
        let admin_place = self.listed.admin_place;
        // A service-managed set lives in the management account, whoever made it.
        let administrator = if summary.is_service_managed() && directory.is_known() {
            directory.organization.management_account.clone()
        } else {
            admin_place.account.clone()
        };
        AssessedSet {
            rollout_completeness: blind_spots.completeness(Topic::Rollout(&summary.id)),
            coverage_completeness: blind_spots.completeness(Topic::Coverage(&summary.id)),
            summary,
            admin_place,
            administrator,
            observed: self.observed,
            verdict: self.verdict,
            members: self.members,
        }
    }
}
