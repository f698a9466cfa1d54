//! Groups findings by their subject, so that each set, stack or account is spoken of once.

use indexmap::IndexMap;
use rollcall_core::records::OpenFinding;

/// The findings about one subject.
pub struct SubjectFindings<'a> {
    pub worst: &'a OpenFinding,
    pub others: Vec<&'a OpenFinding>,
}

/// Groups findings that are sorted worst first. The group with the worst finding comes first.
pub fn group_by_subject<'a>(
    findings: impl IntoIterator<Item = &'a OpenFinding>,
) -> Vec<SubjectFindings<'a>> {
    let mut by_subject: IndexMap<&str, SubjectFindings> = IndexMap::new();
    for open in findings {
        let subject_id = open.finding.subject.id.as_str();
        if let Some(group) = by_subject.get_mut(subject_id) {
            group.others.push(open);
        } else {
            let group = SubjectFindings {
                worst: open,
                others: Vec::new(),
            };
            by_subject.insert(subject_id, group);
        }
    }
    by_subject.into_values().collect()
}
