//! Counts how many of a set's instances and accounts run each revision.

use std::collections::BTreeMap;

use crate::assess::stackset::rollout::InstanceState;
use crate::model::{AccountId, Instance, RevisionId};

/// Which revisions a set's instances run. The instances that AWS skips are left out.
#[derive(Debug, Default)]
pub struct RevisionUsage {
    pub by_revision: BTreeMap<RevisionId, UsageCounts>,
    /// How many instances have a stack whose revision is not known.
    pub unknown: usize,
}

/// How widely one revision is run.
#[derive(Clone, Debug, Default)]
pub struct UsageCounts {
    pub instances: usize,
    pub accounts: usize,
    /// The account that was counted last. The instances are sorted by account.
    last_account: Option<AccountId>,
}

impl RevisionUsage {
    /// The three lists have one entry for each instance, in the same order.
    pub fn new(
        instances: &[Instance],
        states: &[InstanceState],
        revisions: &[Option<RevisionId>],
    ) -> Self {
        let mut usage = Self::default();
        for (index, instance) in instances.iter().enumerate() {
            if states[index] == InstanceState::Skipped {
                continue;
            }
            if let Some(revision) = &revisions[index] {
                let counts = usage.by_revision.entry(revision.clone()).or_default();
                counts.add(&instance.place.account);
            } else if instance.stack_id.is_some() {
                usage.unknown += 1;
            }
        }
        usage
    }
}

impl UsageCounts {
    fn add(&mut self, account: &AccountId) {
        self.instances += 1;
        if self.last_account.as_ref() != Some(account) {
            self.accounts += 1;
            self.last_account = Some(account.clone());
        }
    }
}
