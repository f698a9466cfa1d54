//! Finds the findings that say nothing which another finding does not say.

use std::collections::HashMap;
use std::sync::Arc;

use rollcall_core::model::FindingId;
use rollcall_core::records::{FindingKind, OpenFinding};

/// For each finding that only repeats another, the finding that it repeats.
pub(super) type Repeats = HashMap<FindingId, Arc<OpenFinding>>;

/// Finds each finding about a rollout whose places have all failed under SUCCEEDED.
pub(super) fn find_repeats(findings: &[Arc<OpenFinding>]) -> Repeats {
    let mut masked_by_set = HashMap::new();
    for open in findings {
        if open.finding.kind == FindingKind::FailuresMasked {
            masked_by_set.insert(&open.finding.subject.id, open);
        }
    }

    let mut repeats = Repeats::new();
    for open in findings {
        if let Some(&masked) = masked_by_set.get(&open.finding.subject.id)
            && open.finding.repeats(&masked.finding)
        {
            repeats.insert(open.finding.id.clone(), masked.clone());
        }
    }
    repeats
}
