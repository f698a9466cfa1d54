//! Collects the result of comparing every instance of a set with its stack.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::outliers::{Outlier, find_outliers};
use super::overrides::OverridesInUse;
use super::revision_usage::RevisionUsage;
use super::stack_check::{StackCheck, StackChecker};
use crate::assess::organization::{Directory, Inventories, StackRef};
use crate::assess::stackset::rollout::InstanceState;
use crate::model::{RevisionId, StackSet};

/// What the member accounts show about one set. The first three lists have one entry for each
/// instance, in the order of the set's instances.
#[derive(Debug, Default)]
pub struct Members {
    /// Each instance's stack, if it was found.
    pub stacks: Vec<Option<StackRef>>,
    /// The result of checking each instance's stack. Only current instances are checked.
    pub checks: Vec<Option<StackCheck>>,
    /// The revision that each instance runs, if that is known.
    pub revisions: Vec<Option<RevisionId>>,
    /// The indexes of the instances with each result other than `Ok`.
    pub indexes_by_check: BTreeMap<StackCheck, Vec<usize>>,
    /// For each unverified instance whose stack was gone or broken when it was last seen, the
    /// instance's index and what was seen.
    pub last_seen_broken: BTreeMap<usize, StackCheck>,
    /// The parameter values that differ from those of nearly all comparable stacks.
    pub outliers: Vec<Outlier>,
    /// The parameters for which current stacks have another value than the set.
    pub overrides: OverridesInUse,
    /// This is filled in when it is first needed, and then serves every request.
    pub revision_usage: OnceLock<RevisionUsage>,
}

impl Members {
    /// Finds and checks the stack of every instance. `states` has the state of each instance.
    ///
    /// Only current instances are checked, since the others are known to be behind already. A
    /// check that comes out as `Unverified` gets a second question: was the stack broken when it
    /// was last seen? Without that, a problem would vanish as soon as its account became
    /// unreadable, or another deployment began.
    pub fn new(
        set: &StackSet,
        states: &[InstanceState],
        inventories: &Inventories,
        directory: &Directory,
    ) -> Self {
        let checker = StackChecker::new(set, inventories);
        let mut members = Self {
            stacks: Vec::with_capacity(states.len()),
            checks: Vec::with_capacity(states.len()),
            revisions: Vec::with_capacity(states.len()),
            ..Self::default()
        };
        for (index, (instance, &state)) in set.instances.iter().zip(states).enumerate() {
            let evidence = checker.gather_evidence(instance);
            let check = if state == InstanceState::Current {
                Some(checker.check(&evidence))
            } else {
                None
            };

            if let Some(check) = check
                && check != StackCheck::Ok
            {
                let indexes = members.indexes_by_check.entry(check).or_default();
                indexes.push(index);
            }
            if check == Some(StackCheck::Unverified)
                && let Some(last_seen) = checker.find_last_seen_problem(&evidence)
            {
                members.last_seen_broken.insert(index, last_seen);
            }

            // A stack that is gone runs no revision, whatever its instance says.
            let revision = if check == Some(StackCheck::Missing) {
                None
            } else {
                evidence.revision
            };
            members.stacks.push(evidence.stack_ref);
            members.checks.push(check);
            members.revisions.push(revision);
        }
        members.outliers = find_outliers(members.current_stacks(), inventories, directory);
        let current_stacks = members
            .current_stacks()
            .map(|stack_ref| inventories.stack_at(stack_ref));
        members.overrides = OverridesInUse::new(&set.definition, current_stacks);
        members
    }

    /// Returns the indexes of the instances whose check gave `check`. Those that are `Ok` are not
    /// listed.
    pub fn indexes_with_check(&self, check: StackCheck) -> &[usize] {
        self.indexes_by_check.get(&check).map_or(&[], Vec::as_slice)
    }

    /// Returns the stacks of the current instances. Only those can be outliers, because a stack
    /// that is behind has old values for a known reason.
    fn current_stacks(&self) -> impl Iterator<Item = StackRef> + Clone {
        self.stacks
            .iter()
            .zip(&self.checks)
            .filter(|(_, check)| check.is_some())
            .filter_map(|(&stack_ref, _)| stack_ref)
    }
}
