//! Converts stack instances.

use aws_sdk_cloudformation::types as sdk;
use rollcall_core::model::Instance;

use super::drift;
use super::fields::{non_empty, place};
use crate::aws::api::Api;
use crate::aws::failure::AwsFailure;

pub fn instance(summary: sdk::StackInstanceSummary) -> Result<Instance, AwsFailure> {
    let status = summary
        .status
        .as_ref()
        .map_or("UNKNOWN", |status| status.as_str());
    let detailed_status = summary
        .stack_instance_status
        .and_then(|status| status.detailed_status);
    Ok(Instance {
        place: place(Api::ListStackInstances, summary.account, summary.region)?,
        status: status.into(),
        detailed_status: detailed_status.map(|status| status.as_str().into()),
        reason: non_empty(summary.status_reason),
        stack_id: non_empty(summary.stack_id),
        target_ou: non_empty(summary.organizational_unit_id),
        last_operation: non_empty(summary.last_operation_id),
        drift: drift::summary(summary.drift_status, summary.last_drift_check_timestamp),
    })
}
