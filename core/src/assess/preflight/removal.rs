//! Finds what is particular to removing an instance, besides the resources that go with it.

use super::candidates::Candidate;
use super::examination::Examination;
use super::proposal::ProposedUpdate;
use crate::assess::changes::{HiddenRisk, Risk};
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::Template;
use crate::assess::template::canonical::is_same_node;
use crate::assess::template::node::Node;

/// Returns a risk for each resource that a removal saves only by a policy which the new template
/// changes. A deploy tool may update the instance before it removes it.
pub fn find_policies_in_doubt(
    update: ProposedUpdate,
    candidate: &Candidate,
    examination: &Examination,
) -> Vec<HiddenRisk> {
    let Some(compared) = &examination.compared else {
        return Vec::new();
    };
    if !candidate.step.removes() || update.keeps_template() {
        return Vec::new();
    }
    let proposed = &update.proposal.template;
    let mut risks = Vec::new();
    for (logical_id, change) in &compared.effects.changes {
        if change.disposal == Some(Disposal::Destroyed)
            || proposed.entry("Resources", logical_id).is_none()
        {
            continue;
        }
        let old_policy = deletion_policy(&compared.running, logical_id);
        let is_same = match (old_policy, deletion_policy(proposed, logical_id)) {
            (Some(old), Some(new)) => is_same_node(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        if !is_same {
            let explanation = format!(
                "The new template changes the DeletionPolicy of {logical_id}. If an instance is \
                 updated before it is removed, {logical_id} may be deleted with it."
            );
            risks.push(HiddenRisk::about(logical_id, [Risk::Destroy], explanation));
        }
    }
    risks
}

fn deletion_policy<'a>(template: &'a Template, logical_id: &str) -> Option<&'a Node> {
    let resource = template.entry("Resources", logical_id)?;
    resource.get("DeletionPolicy")
}
