//! Converts stacks, their exports and their events.

use aws_sdk_cloudformation::types as sdk;
use rollcall_core::model::{Drift, Export, Inventory, Stack, StackEvent, StackId, StackName, Text};

use super::drift;
use super::fields::{non_empty, parameters, required, text, text_or_empty, time};
use crate::aws::api::Api;
use crate::aws::failure::AwsFailure;

/// Adds a stack to the inventory, with an export for each of its outputs that is exported.
pub fn add_to_inventory(inventory: &mut Inventory, stack: sdk::Stack) -> Result<(), AwsFailure> {
    let api = Api::DescribeStacks;
    let name: Text = required(api, stack.stack_name, "a stack name")?.into();

    for output in stack.outputs.unwrap_or_default() {
        if let Some(export_name) = text(output.export_name) {
            inventory.exports.push(Export {
                name: export_name,
                value: text_or_empty(output.output_value),
                stack_name: name.clone(),
                ..Export::default()
            });
        }
    }

    let status = stack
        .stack_status
        .as_ref()
        .map_or("UNKNOWN", |status| status.as_str());
    let drift = match stack.drift_information {
        Some(check) => drift::summary(check.stack_drift_status, check.last_check_timestamp),
        None => Drift::default(),
    };
    let id: StackId = required(api, stack.stack_id, "a stack id")?.into();
    inventory.stacks_mut().push(Stack {
        name: StackName::new(&name, &id),
        id,
        status: status.into(),
        reason: non_empty(stack.stack_status_reason),
        created_at: required(api, stack.creation_time.and_then(time), "a creation time")?,
        updated_at: stack.last_updated_time.and_then(time),
        deleted_at: stack.deletion_time.and_then(time),
        root_id: text(stack.root_id)
            .or(text(stack.parent_id))
            .map(StackId::from),
        parameters: parameters(stack.parameters).into(),
        drift,
        is_protected: stack.enable_termination_protection,
        // The collector fills these in, from other calls and from its previous read.
        refusal: None,
        resumed_after: None,
        template: None,
    });
    Ok(())
}

/// Converts an event of the stack `stack_arn`.
pub fn event(stack_arn: &str, event: sdk::StackEvent) -> Result<StackEvent, AwsFailure> {
    let happened_at = event.timestamp.and_then(time);
    Ok(StackEvent {
        at: required(Api::DescribeStackEvents, happened_at, "an event's time")?,
        stack_id: StackId::from(text(event.stack_id).as_deref().unwrap_or(stack_arn)),
        stack_name: text_or_empty(event.stack_name),
        logical_id: text_or_empty(event.logical_resource_id),
        physical_id: text_or_empty(event.physical_resource_id),
        resource_type: text_or_empty(event.resource_type),
        status: text_or_empty(event.resource_status),
        reason: text(event.resource_status_reason).or(text(event.hook_status_reason)),
        is_interim: event.detailed_status.is_some(),
    })
}
