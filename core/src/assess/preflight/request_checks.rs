//! Refuses a request that names something which its template does not have. Ignoring such a name
//! would predict another update than the one that is meant.

use super::proposal::Proposal;
use crate::assess::template::capabilities::{AUTO_EXPAND, IAM, NAMED_IAM};
use crate::assess::template::{Template, TemplateError};

pub fn check_request(proposal: &Proposal) -> Result<(), TemplateError> {
    let without_value = proposal.kept_parameters.union(&proposal.unknown_parameters);
    for name in proposal.parameters.keys().chain(without_value) {
        if proposal.template.parameter(name).is_none() {
            return Err(TemplateError::new(format!(
                "The template has no parameter {name:?}; check the spelling and the letter case"
            )));
        }
    }
    for name in proposal.capabilities.iter().flatten() {
        if ![IAM, NAMED_IAM, AUTO_EXPAND].contains(&name.as_str()) {
            return Err(TemplateError::new(format!(
                "There is no capability {:?}; use {IAM}, {NAMED_IAM} or {AUTO_EXPAND}",
                name.as_str()
            )));
        }
    }
    for path in proposal.children.keys() {
        if !may_lead_to_nested_stack(path, proposal) {
            return Err(TemplateError::new(format!(
                "The template has no nested stack {:?}; give the logical ids that lead to one, \
                 such as Storage or Storage/Backups",
                path.as_str()
            )));
        }
    }
    Ok(())
}

/// Checks each step of `path` whose parent's template is given.
fn may_lead_to_nested_stack(path: &str, proposal: &Proposal) -> bool {
    let (parent, logical_id) = match path.rsplit_once('/') {
        None => (Some(&proposal.template), path),
        Some((parent_path, logical_id)) if may_lead_to_nested_stack(parent_path, proposal) => {
            (proposal.children.get(parent_path), logical_id)
        }
        Some(_) => return false,
    };
    parent.is_none_or(|parent| may_have_nested_stack(parent, logical_id))
}

fn may_have_nested_stack(template: &Template, logical_id: &str) -> bool {
    template.has_loops
        || template.has_macro
        || template.nested_stacks().any(|(name, _)| name == logical_id)
}
