//! Describes what the scheduler asks of one pass.

use std::collections::HashSet;

use rollcall_core::model::{Scope, Time};

/// What a pass needs to know in order to choose what to read.
pub struct PassOptions {
    pub thoroughness: Thoroughness,
    /// This goes up by one with each pass, and decides which empty places have their turn.
    pub number: u64,
    /// A list of regions that was read after this is fresh enough even for a refresh.
    pub last_pass_ended_at: Option<Time>,
    /// The scopes that a verdict is waiting for. They are tried even if their region seems closed.
    pub blind_scopes: HashSet<Scope>,
}

/// How much a pass reads. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thoroughness {
    /// The pass reads the tree and checks the sets, since a change in the tree leads to
    /// deployments. It enters only the accounts that are new, and does not count as a pass.
    Tree,
    /// The pass also reads the known accounts. It reads empty places in turns, and leaves closed
    /// regions alone.
    Scheduled,
    /// The pass also reads every empty place, and tries disabled and denied regions again.
    Refresh,
    /// The pass also trusts nothing that is stored.
    Full,
}

impl Thoroughness {
    /// Whether the pass promises to read or try every scope.
    pub fn is_refresh_or_full(self) -> bool {
        self >= Self::Refresh
    }
}
