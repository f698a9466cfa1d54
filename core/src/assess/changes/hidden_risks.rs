//! Finds what an update may do to a resource although no comparison of the templates can show it.

use super::effects::{ChangeAction, HiddenRisk, ResourceEffect, Risk, Risks};
use super::nested_stacks::is_volatile;
use super::registry::PlaceSchemas;
use super::resource::{Resource, ResourcePair};
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::sections::is_module_type;
use crate::assess::template::value::Value;
use crate::assess::template::volatility::Volatility;
use crate::model::Text;

/// Returns the hidden risk of one resource, if it has one. `effect` is its change, if it has one.
pub fn find_hidden_risk(
    logical_id: &str,
    pair: &ResourcePair,
    effect: Option<&ResourceEffect>,
    schemas: &PlaceSchemas,
) -> Option<HiddenRisk> {
    let Some(old) = &pair.old else {
        return risk_of_unseen_addition(logical_id, pair.new.as_ref()?);
    };
    if hides_resources(old)
        && let Some(explanation) = describe_unseen_change(logical_id, old, effect)
    {
        let risks = [Risk::Destroy, Risk::Security];
        return Some(HiddenRisk::about(logical_id, risks, explanation));
    }

    let new = pair.new.as_ref()?;
    let least_volatility = match effect {
        Some(_) => Volatility::WhenEdited,
        None => Volatility::Always,
    };
    risk_of_volatile_condition(logical_id, old, new)
        .or_else(|| risk_of_volatile_property(logical_id, old, new, least_volatility, schemas))
}

/// A new nested stack or module destroys nothing, but it can hold a role or a policy.
fn risk_of_unseen_addition(logical_id: &str, new: &Resource) -> Option<HiddenRisk> {
    if !hides_resources(new) {
        return None;
    }
    let explanation = format!(
        "{logical_id} is new, and the resources inside it were not seen. They may grant access."
    );
    Some(HiddenRisk::about(logical_id, [Risk::Security], explanation))
}

fn hides_resources(resource: &Resource) -> bool {
    resource.contains_others() && !resource.is_inlined
}

/// Says how the update may change the resources that `old` stands for, if it may.
fn describe_unseen_change(
    logical_id: &str,
    old: &Resource,
    effect: Option<&ResourceEffect>,
) -> Option<String> {
    if let Some(effect) = effect
        && effect.outcome.action == ChangeAction::Remove
        && effect.disposal == Some(Disposal::Destroyed)
    {
        let contents = if is_module_type(&old.resource_type) {
            "resources"
        } else {
            "stacks"
        };
        return Some(format!(
            "{logical_id} has {contents} of its own. Everything in them goes with it, and whether \
             that holds data is not known."
        ));
    }

    let has_risky_edit = effect.is_some_and(ResourceEffect::may_change_inner_resources);
    let is_retained = effect.is_some_and(|effect| effect.outcome.action == ChangeAction::Remove);
    let has_volatile_input = is_volatile(old, "Parameters") || is_volatile(old, "TemplateURL");
    if is_retained || !(has_risky_edit || has_volatile_input) {
        return None;
    }
    let advice = if old.is_nested_stack() {
        format!(" If its template is new, give that with `--nested {logical_id}=FILE`.")
    } else {
        String::new()
    };
    Some(format!(
        "{logical_id} may get a new template or new values, and the resources inside it were not \
         compared. It may remove or replace any of them.{advice}"
    ))
}

/// A condition that reads a value from SSM, for example, may flip although nothing was edited.
fn risk_of_volatile_condition(
    logical_id: &str,
    old: &Resource,
    new: &Resource,
) -> Option<HiddenRisk> {
    let source = volatile_source(&new.condition, Volatility::Always)?;
    let risks = risks_of_disposal(old, old.disposal_on_removal());
    let explanation = format!(
        "The condition of {logical_id} depends on {source}. If that has changed, {logical_id} may \
         be added or removed."
    );
    Some(HiddenRisk::about(logical_id, risks, explanation))
}

/// A property that replaces the resource may change although nothing was edited.
fn risk_of_volatile_property(
    logical_id: &str,
    old: &Resource,
    new: &Resource,
    least_volatility: Volatility,
    schemas: &PlaceSchemas,
) -> Option<HiddenRisk> {
    // Asking for a schema may cause a call to AWS, so first see whether any property is volatile.
    volatile_source(&new.properties, least_volatility)?;
    if new.is_nested_stack() {
        return None;
    }
    let schema = schemas.get(&new.resource_type)?;
    let replacing_properties = schema
        .create_only_properties
        .iter()
        .chain(&schema.conditional_create_only_properties);
    for pointer in replacing_properties {
        if let Some(source) = volatile_source(&new.property_at(pointer), least_volatility) {
            let property = pointer.steps.join(".");
            let risks = risks_of_disposal(old, new.disposal_on_replacement());
            let explanation = format!(
                "The {property} of {logical_id} comes from {source}. If that has changed, \
                 {logical_id} may be replaced."
            );
            return Some(HiddenRisk::about(logical_id, risks, explanation));
        }
    }
    None
}

/// Names the first part of `value` that is at least as volatile as `least`, if there is one.
fn volatile_source(value: &Value, least: Volatility) -> Option<Text> {
    let unknowns = value.unknowns();
    let volatile = unknowns
        .iter()
        .find(|unknown| unknown.volatility >= least)?;
    Some(volatile.source.clone())
}

fn risks_of_disposal(old: &Resource, disposal: Disposal) -> Risks {
    let may_hold_data = old.holds_data() || hides_resources(old);
    let mut risks = Risks::new();
    if disposal == Disposal::Destroyed && may_hold_data {
        risks.insert(Risk::Destroy);
    } else {
        risks.insert(Risk::Replace);
    }
    if old.concerns_security() || hides_resources(old) {
        risks.insert(Risk::Security);
    }
    risks
}
