//! Finds the findings that say nothing which another finding does not say.

use std::collections::HashMap;
use std::sync::Arc;

use rollcall_core::model::FindingId;
use rollcall_core::records::{Finding, FindingKind, OpenFinding};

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
            && is_repeat_of(&open.finding, &masked.finding)
        {
            repeats.insert(open.finding.id.clone(), masked.clone());
        }
    }
    repeats
}

/// Whether `finding` says only that instances are behind, and `masked` covers every one of them.
fn is_repeat_of(finding: &Finding, masked: &Finding) -> bool {
    let mut places = finding.places.iter();
    finding.kind.covers_waiting_instances()
        && !finding.places.is_empty()
        && places.all(|place| masked.places.binary_search(place).is_ok())
}
