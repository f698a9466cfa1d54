//! The verdict that a pipeline waits for.

use super::rollout::{Counts, InstanceState, RolloutState};
use crate::assess::reasons::causes::{self, Cause};
use crate::assess::reasons::reason::Phase;
use crate::model::{OperationReport, OperationStatus, ResultStatus};

/// Judges one operation by its own results, whatever has happened to the set since.
pub fn judge_operation(report: &OperationReport) -> (RolloutState, Counts, Vec<Cause>) {
    let state_of = |status: &ResultStatus| match status {
        ResultStatus::Succeeded => InstanceState::Current,
        ResultStatus::Failed => InstanceState::Failed,
        ResultStatus::Cancelled => InstanceState::Cancelled,
        ResultStatus::Running => InstanceState::Running,
        ResultStatus::Pending => InstanceState::Pending,
        ResultStatus::Other(_) => InstanceState::Outdated,
    };
    let counts: Counts = report.results.iter().map(|result| state_of(&result.status)).collect();
    let operation = &report.operation;
    let is_clean = operation.status == OperationStatus::Succeeded && operation.failed_instances.unwrap_or(0) == 0;
    let state = match counts.current {
        // Results lag behind the operation's status.
        _ if operation.is_active() || counts.running + counts.pending > 0 => RolloutState::InProgress,
        _ if matches!(operation.status, OperationStatus::Other(_)) => RolloutState::Unknown,
        _ if is_clean && counts.total == 0 => RolloutState::Empty,
        succeeded if is_clean && succeeded == counts.total => RolloutState::Complete,
        0 => RolloutState::Failed,
        _ => RolloutState::Partial,
    };
    let failures = report.results.iter().enumerate().filter(|(_, result)| result.status == ResultStatus::Failed);
    let phase = Phase::of_action(&operation.action);
    let failures =
        failures.map(|(position, result)| causes::Failure { position, reason: result.whole_reason(), phase });
    (state, counts, causes::group(failures))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::{operation, place};
    use crate::model::{Operation, OperationResult};

    fn judge(status: &str, counted_failures: usize, results: &[&str]) -> String {
        let operation = Operation { failed_instances: Some(counted_failures), ..operation("UPDATE", status) };
        let result = |(n, status): (usize, &&str)| OperationResult {
            place: place(n),
            status: (*status).into(),
            reason: None,
            gate_reason: None,
        };
        judge_operation(&OperationReport { operation, results: results.iter().enumerate().map(result).collect() })
            .0
            .to_string()
    }

    #[test]
    fn only_an_operation_that_is_clean_by_every_measure_is_complete() {
        assert_eq!(judge("SUCCEEDED", 0, &["SUCCEEDED"]), "complete");
        assert_eq!(judge("SUCCEEDED", 0, &[]), "empty");
        assert_eq!(judge("SUCCEEDED", 0, &["SUCCEEDED", "RUNNING"]), "in_progress");
        assert_eq!(judge("SUCCEEDED", 0, &["PENDING", "RUNNING"]), "in_progress");
        assert_eq!(judge("RUNNING", 0, &["SUCCEEDED"]), "in_progress");
        assert_eq!(judge("SUCCEEDED", 1, &["SUCCEEDED"]), "partial");
        assert_eq!(judge("SUCCEEDED", 0, &["SUCCEEDED", "FAILED"]), "partial");
        assert_eq!(judge("STOPPED", 0, &["SUCCEEDED"]), "partial");
        assert_eq!(judge("FAILED", 0, &[]), "failed");
        assert_eq!(judge("PAUSED", 0, &["SUCCEEDED"]), "unknown");
    }
}
