//! Groups findings by their subject, so that each set, stack or account is spoken of once.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use rollcall_core::model::FindingId;
use rollcall_core::records::{FindingKind, OpenFinding};

/// The findings about one subject.
pub struct Story<'a> {
    pub worst: &'a OpenFinding,
    pub others: Vec<&'a OpenFinding>,
}

/// Groups findings that are sorted worst first. The story with the worst finding comes first.
pub fn group_into_stories<'a>(
    findings: impl IntoIterator<Item = &'a OpenFinding>,
) -> Vec<Story<'a>> {
    let mut by_subject: IndexMap<&str, Story> = IndexMap::new();
    for open in findings {
        let subject_id = open.finding.subject.id.as_str();
        if let Some(story) = by_subject.get_mut(subject_id) {
            story.others.push(open);
        } else {
            let story = Story {
                worst: open,
                others: Vec::new(),
            };
            by_subject.insert(subject_id, story);
        }
    }
    by_subject.into_values().collect()
}

/// For each finding that only repeats another, the finding that it repeats.
pub(super) type Repeats = HashMap<FindingId, Arc<OpenFinding>>;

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
