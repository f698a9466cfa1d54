//! What one read for the gate found, and how that becomes an answer.

use std::sync::Arc;

use rollcall_core::assess::reasons::causes::Cause;
use rollcall_core::assess::snapshot::gate_decision::GateDecision;
use rollcall_core::assess::stackset::rollout::{Counts, RolloutState};
use rollcall_core::model::{Action, Operation, OperationResult, Place, Time};

use super::shortfall::Shortfall;
use crate::wire::{Gate, GateOperation};

/// An answer lists at most this many causes.
const MAX_CAUSES: usize = 10;

/// One attempt at reading and judging a set.
#[derive(Clone)]
pub struct GateAttempt {
    /// When the read began, by the wall clock.
    pub read_at: Time,
    /// What the read found, or a sentence that says why it found nothing.
    pub outcome: Result<GateRead, String>,
}

impl GateAttempt {
    /// Returns what the read found. A read that failed counts as `Unknown`.
    pub fn result(&self) -> RolloutState {
        match &self.outcome {
            Ok(read) => read.result,
            Err(_) => RolloutState::Unknown,
        }
    }

    pub fn into_answer(self) -> Gate {
        let read = match self.outcome {
            Ok(read) => read,
            Err(reason) => return Gate::unknown(reason),
        };
        let largest_causes = read.causes.iter().take(MAX_CAUSES);
        let causes = largest_causes
            .map(|cause| read.shortfall.describe_cause(cause))
            .collect();
        let shortfall = Arc::unwrap_or_clone(read.shortfall);
        Gate {
            organization_id: None,
            result: read.result,
            counts: read.counts.into(),
            read_at: Some(self.read_at),
            stackset_id: None,
            reason: read.reason,
            causes,
            action: read.action.map(|action| action.to_string()),
            notes: read.notes,
            claim: None,
            operation: read.operation,
            accounts: shortfall.accounts,
            fixes: shortfall.fixes,
        }
    }
}

/// The verdict on a set or on one operation, with its evidence. Every caller that shares the read
/// gets a clone, so the large parts are behind an `Arc`.
#[derive(Clone)]
pub struct GateRead {
    pub result: RolloutState,
    pub counts: Counts,
    pub causes: Arc<[Cause]>,
    /// When the deployment that was judged was created. For a whole set, this is its newest one.
    pub deployed_at: Option<Time>,
    /// The operation's action if one operation was judged, and `None` if the whole set was.
    pub action: Option<Action>,
    /// Why the result is `Unknown`, or what was required and does not hold.
    pub reason: Option<String>,
    /// What else is known, and did not count towards the result.
    pub notes: Vec<String>,
    /// If one operation was judged: its results that are not a success.
    pub unsuccessful: Arc<[OperationResult]>,
    /// If one operation was judged: the judged places that it was aimed at, sorted.
    pub reached_places: Arc<[Place]>,
    /// The operation that was judged, or the deployment that a verdict on the whole set is about.
    pub operation: Option<GateOperation>,
    pub shortfall: Arc<Shortfall>,
}

impl GateRead {
    pub fn new(result: RolloutState, counts: Counts, causes: Vec<Cause>) -> Self {
        Self {
            result,
            counts,
            causes: causes.into(),
            deployed_at: None,
            action: None,
            reason: None,
            notes: Vec::new(),
            unsuccessful: Arc::default(),
            reached_places: Arc::default(),
            operation: None,
            shortfall: Arc::default(),
        }
    }

    /// Records that the verdict is about `operation` alone.
    pub fn with_operation(self, operation: &Operation, failed_elsewhere: usize) -> Self {
        Self {
            operation: Some(GateOperation::new(operation, failed_elsewhere)),
            deployed_at: Some(operation.created_at),
            action: Some(operation.action.clone()),
            ..self
        }
    }

    /// Replaces the result with the decision that also weighs the caller's requirements.
    pub fn with_decision(self, decision: GateDecision, shortfall: Shortfall) -> Self {
        Self {
            result: decision.result,
            reason: decision.reason,
            notes: decision.notes,
            shortfall: Arc::new(shortfall),
            ..self
        }
    }

    /// Whether the whole set was judged, rather than one operation.
    pub fn is_of_whole_set(&self) -> bool {
        self.action.is_none()
    }

    /// Withholds the verdict, for this reason.
    pub fn into_unknown(self, reason: impl Into<String>) -> Self {
        Self {
            result: RolloutState::Unknown,
            reason: Some(reason.into()),
            causes: Arc::default(),
            shortfall: Arc::default(),
            ..self
        }
    }

    /// Turns the result into a failure, for this reason.
    pub fn into_failure(self, reason: String) -> Self {
        let result = if self.counts.current == 0 {
            RolloutState::Failed
        } else {
            RolloutState::Partial
        };
        Self {
            result,
            reason: Some(reason),
            ..self
        }
    }

    /// Whether the result lets a pipeline go on, if need be with `--allow-empty`.
    pub fn would_pass(&self) -> bool {
        matches!(self.result, RolloutState::Complete | RolloutState::Empty)
    }
}
