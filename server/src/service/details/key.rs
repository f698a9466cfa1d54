//! The keys under which details are cached.

use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::model::{
    Operation, OperationId, Place, Region, RegionTally, SetId, StackId, Text, Time,
};

/// Names a detail, together with whatever Rollcall knows that would make an earlier answer stale.
///
/// When collection sees a change, the key changes with it. The next request then asks AWS again,
/// even if the earlier answer has not expired.
#[derive(PartialEq, Eq, Hash)]
pub enum DetailKey {
    /// A stack's events, change sets or drift. Each of those has a cache of its own.
    Stack {
        arn: StackId,
        /// When the latest read of the stack's place began.
        place_tried_at: Option<Time>,
    },
    StackTemplate {
        arn: StackId,
        changed_at: Time,
    },
    NestedTemplate {
        root: StackId,
        root_changed_at: Time,
        /// The logical ids that lead from the root to the nested stack.
        path: Text,
    },
    InstanceEvents {
        arn: StackId,
        last_operation: Option<OperationId>,
        state: InstanceState,
    },
    InstanceDrift {
        set: SetId,
        place: Place,
        /// The id of the operation that checked for drift.
        check: OperationId,
    },
    InstanceOverrides {
        set: SetId,
        place: Place,
        /// The id of the set's latest deployment.
        deployment: Option<OperationId>,
        deployment_ended_at: Option<Time>,
    },
    Operation {
        set: SetId,
        id: OperationId,
        /// This is `None` for an operation that is not stored, and for a detail that cannot change.
        progress: Option<OperationProgress>,
    },
    SetDescription {
        set: SetId,
        /// When the latest read of the set began.
        tried_at: Option<Time>,
    },
}

/// How far an operation had come when collection last read it.
#[derive(PartialEq, Eq, Hash)]
pub struct OperationProgress {
    status: String,
    /// This is `None` until the operation's results have been counted.
    regions: Option<Vec<RegionProgress>>,
}

impl From<&Operation> for OperationProgress {
    fn from(operation: &Operation) -> Self {
        let tallies = operation.outcome.as_ref().map(|outcome| &outcome.regions);
        Self {
            status: operation.status.to_string(),
            regions: tallies.map(|tallies| tallies.iter().map(RegionProgress::from).collect()),
        }
    }
}

/// A [`RegionTally`] in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct RegionProgress {
    region: Region,
    succeeded: usize,
    failed: usize,
    cancelled: usize,
    running: usize,
    pending: usize,
}

impl From<&RegionTally> for RegionProgress {
    fn from(tally: &RegionTally) -> Self {
        Self {
            region: tally.region.clone(),
            succeeded: tally.succeeded,
            failed: tally.failed,
            cancelled: tally.cancelled,
            running: tally.running,
            pending: tally.pending,
        }
    }
}
