//! Finds the reasons for which AWS would refuse an update before it reaches any instance.

use itertools::Itertools;

use super::prediction::{Warning, WarningKind};
use super::proposal::{Omitted, ProposedUpdate};
use crate::assess::template::Template;
use crate::assess::template::canonical::is_same_node;
use crate::assess::template::capabilities::lacking_capabilities;
use crate::assess::template::constraints::{Constraints, is_parameter_type};
use crate::assess::template::node::Node;
use crate::assess::template::sections::declared_type;
use crate::model::words::{count, list, number};
use crate::model::{Text, is_masked};

/// How many entries CloudFormation allows in each section of a template.
const QUOTAS: [(&str, usize); 4] = [
    ("Resources", 500),
    ("Parameters", MAX_PARAMETERS),
    ("Outputs", 200),
    ("Mappings", 200),
];
pub const MAX_PARAMETERS: usize = 200;
const MAX_DESCRIPTION_BYTES: usize = 1024;
/// A larger template cannot be sent in the call itself.
const MAX_TEMPLATE_BODY_BYTES: usize = 51_200;

/// Returns the first reason why AWS would refuse the update, as a sentence.
pub fn find_refusal(update: ProposedUpdate, warnings: &[Warning]) -> Option<String> {
    let instances_left = update.proposal.instances_left_in_deleted_set;
    if instances_left > 0 {
        return Some(format!(
            "The set would still have {}, so AWS will refuse to delete it.",
            count(instances_left, "instance")
        ));
    }
    for warning in warnings {
        if warning.kind == WarningKind::ParameterMissing {
            return Some(warning.message.clone());
        }
    }
    let reason = find_exceeded_quota(update)
        .or_else(|| find_unknown_type(update))
        .or_else(|| find_refused_value(update))
        .or_else(|| find_unsupported_feature(update))
        .or_else(|| find_lacking_capability(update))?;
    Some(format!("{reason}, so AWS will refuse the update."))
}

/// Returns a notice about each thing that the call has to get right, and the request does not show.
pub fn notices_about_the_call(update: ProposedUpdate) -> Vec<String> {
    let mut notices = Vec::new();
    if update.proposal.capabilities.is_none() && !update.keeps_template() {
        let lacking = capabilities_beyond(update, &update.present.capabilities);
        if !lacking.is_empty() {
            notices.push(format!(
                "The template needs {}, which the set does not have today. AWS refuses a call \
                 that lacks it. Pass --capabilities to check yours.",
                list(lacking)
            ));
        }
    }
    if update.proposal.template_bytes > MAX_TEMPLATE_BODY_BYTES {
        notices.push(format!(
            "The template has more than {} bytes, so it has to be deployed from S3, with \
             --template-url.",
            number(MAX_TEMPLATE_BODY_BYTES)
        ));
    }
    if update.present.template().is_none()
        && let Some(feature) = feature_needing_custom_role(update, &update.proposal.template)
    {
        notices.push(format!(
            "A service-managed set can have {feature} only with a custom execution role. Check \
             that before you deploy."
        ));
    }
    notices
}

/// Says which part of the template is too large, if one is.
pub fn describe_exceeded_quota(template: &Template) -> Option<String> {
    let description = template.root.get("Description").and_then(Node::text);
    if description.is_some_and(|text| text.trim().len() > MAX_DESCRIPTION_BYTES) {
        return Some(format!(
            "has a Description of more than {} bytes",
            number(MAX_DESCRIPTION_BYTES)
        ));
    }
    for (section, quota) in QUOTAS {
        let entry_count = template.section(section).count();
        if entry_count > quota {
            let noun = section.to_lowercase();
            return Some(format!(
                "has {} {noun}, where CloudFormation allows {quota}",
                number(entry_count)
            ));
        }
    }
    None
}

fn find_exceeded_quota(update: ProposedUpdate) -> Option<String> {
    // AWS has accepted the set's own template, whatever the quotas are said to be.
    if update.keeps_template() || update.proposal.template.has_macro {
        return None;
    }
    let excess = describe_exceeded_quota(&update.proposal.template)?;
    Some(format!("The template {excess}"))
}

fn find_unknown_type(update: ProposedUpdate) -> Option<String> {
    let template = &update.proposal.template;
    if update.keeps_template() || template.has_macro {
        return None;
    }
    let mut parameters = template.section("Parameters");
    let (name, _) =
        parameters.find(|(_, parameter)| !is_parameter_type(declared_type(parameter)))?;
    Some(format!(
        "The Type of {name} is not one that a parameter can have"
    ))
}

fn find_refused_value(update: ProposedUpdate) -> Option<String> {
    for name in &update.proposal.kept_parameters {
        if !update.present.parameters.contains_key(name.as_str()) {
            return Some(format!("{name} has no previous value to use"));
        }
    }
    let omitted = update.proposal.omitted.unwrap_or(Omitted::Keep);
    for (name, parameter) in update
        .proposal
        .template
        .section("Parameters")
        .take(MAX_PARAMETERS)
    {
        if let Some(value) = update.new_set_value(name, omitted)
            && !is_masked(value)
            && !was_accepted_before(update, name, parameter, value)
            && let Some(violation) = Constraints::new(parameter).describe_violation(value)
        {
            return Some(format!("The value of {name} {violation}"));
        }
    }
    None
}

/// Whether the set has this very value today, under the same constraints.
fn was_accepted_before(update: ProposedUpdate, name: &str, parameter: &Node, value: &str) -> bool {
    let present = update.present;
    let declaration = present
        .template()
        .and_then(|template| template.parameter(name));
    present.parameters.get(name).is_some_and(|old| old == value)
        && declaration.is_some_and(|old| is_same_node(old, parameter))
}

/// A set that has a transform or a nested stack already shows that it can have them.
fn find_unsupported_feature(update: ProposedUpdate) -> Option<String> {
    if feature_needing_custom_role(update, update.present.template()?).is_some() {
        return None;
    }
    let feature = feature_needing_custom_role(update, &update.proposal.template)?;
    Some(format!(
        "A service-managed set cannot have {feature} unless it has a custom execution role, and \
         this one has none"
    ))
}

fn feature_needing_custom_role(
    update: ProposedUpdate,
    template: &Template,
) -> Option<&'static str> {
    if !update.present.is_service_managed || update.present.has_custom_execution_role {
        None
    } else if template.has_transform() {
        Some("a transform")
    } else if template.nested_stacks().next().is_some() {
        Some("a nested stack")
    } else {
        None
    }
}

fn find_lacking_capability(update: ProposedUpdate) -> Option<String> {
    let lacking = capabilities_beyond(update, update.proposal.capabilities.as_ref()?);
    if lacking.is_empty() {
        return None;
    }
    Some(format!(
        "The template needs {}, which the call lacks",
        list(lacking)
    ))
}

fn capabilities_beyond(update: ProposedUpdate, given: &[Text]) -> Vec<&'static str> {
    update
        .proposed_templates()
        .flat_map(|(_, template)| lacking_capabilities(template, given))
        .unique()
        .collect()
}
