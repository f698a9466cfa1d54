//! Reads the stacks and exports of one account and region.

use std::sync::Arc;

use aws_sdk_cloudformation::types::EventFilter;
use aws_sdk_cloudformation::{Client, types as sdk};
use rollcall_core::model::{
    ChangeSet, Inventory, Objection, Place, Region, ResourceChange, ResourceDrift, StackEvent, Text,
};

use super::api::Api;
use super::client::Aws;
use super::convert;
use super::convert::fields::{required, text};
use super::failure::{AwsFailure, FailureKind};
use super::limiter::Priority;
use super::session::Session;

/// Makes the CloudFormation calls about the stacks in one place.
pub struct PlaceReader {
    session: Session,
    client: Client,
    region: Region,
}

impl PlaceReader {
    pub fn new(aws: &Arc<Aws>, place: &Place, priority: Priority) -> Self {
        Self {
            session: aws.session(&place.account, priority),
            client: aws.cloudformation_client(&place.region),
            region: place.region.clone(),
        }
    }

    /// Reads the stacks and their exports, both sorted by name. The importers are left unread.
    ///
    /// The exports are taken from the stacks' outputs, which saves calling ListExports.
    pub async fn read_inventory(&self) -> Result<Inventory, AwsFailure> {
        let request = self.client.describe_stacks();
        let mut inventory = Inventory::default();
        self.session
            .for_each_page(
                Api::DescribeStacks,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| {
                    for stack in page.stacks.unwrap_or_default() {
                        if stack.stack_status != Some(sdk::StackStatus::DeleteComplete) {
                            convert::stack::add_to_inventory(&mut inventory, stack)?;
                        }
                    }
                    Ok(page.next_token)
                },
            )
            .await?;
        sort_and_deduplicate(&mut inventory);
        Ok(inventory)
    }

    /// Lists the names of the stacks that import `export`, sorted.
    pub async fn list_importers(&self, export: &str) -> Result<Vec<Text>, AwsFailure> {
        let request = self.client.list_imports().export_name(export);
        let listed = self
            .session
            .list_all(
                Api::ListImports,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.imports, page.next_token),
            )
            .await;
        let names = match listed {
            Ok(names) => names,
            // AWS reports an export that nothing imports as an error, and only this wording tells
            // that error from others.
            Err(failure) if failure.message.contains("is not imported by any stack") => Vec::new(),
            Err(failure) => return Err(failure),
        };
        let mut importers: Vec<Text> = names.into_iter().map(Text::from).collect();
        importers.sort();
        importers.dedup();
        Ok(importers)
    }

    /// Lists a stack's events, newest first. After each page, `is_far_enough` is given all events
    /// so far, and can end the listing.
    pub async fn list_events(
        &self,
        stack_arn: &str,
        is_far_enough: impl Fn(&[StackEvent]) -> bool + Send + Sync,
    ) -> Result<Vec<StackEvent>, AwsFailure> {
        let request = self.client.describe_stack_events().stack_name(stack_arn);
        let mut events = Vec::new();
        self.session
            .for_each_page(
                Api::DescribeStackEvents,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| {
                    for event in page.stack_events.unwrap_or_default() {
                        events.push(convert::stack::event(stack_arn, event)?);
                    }
                    if page.next_token.is_some() && is_far_enough(&events) {
                        return Ok(None);
                    }
                    Ok(page.next_token)
                },
            )
            .await?;
        Ok(events)
    }

    /// Lists a stack's change sets, without their changes.
    pub async fn list_change_sets(&self, stack_arn: &str) -> Result<Vec<ChangeSet>, AwsFailure> {
        let request = self.client.list_change_sets().stack_name(stack_arn);
        let summaries = self
            .session
            .list_all(
                Api::ListChangeSets,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.summaries, page.next_token),
            )
            .await?;
        summaries
            .into_iter()
            .map(convert::change_set::summary)
            .collect()
    }

    /// Lists what a change set would do to each resource.
    pub async fn list_changes(
        &self,
        change_set_arn: &str,
    ) -> Result<Vec<ResourceChange>, AwsFailure> {
        let request = self
            .client
            .describe_change_set()
            .change_set_name(change_set_arn);
        let changes = self
            .session
            .list_all(
                Api::DescribeChangeSet,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.changes, page.next_token),
            )
            .await?;
        let resource_changes = changes
            .into_iter()
            .filter_map(|change| change.resource_change);
        Ok(resource_changes
            .map(convert::change_set::resource_change)
            .collect())
    }

    /// Lists what the early validation of a change set objected to.
    pub async fn list_objections(
        &self,
        change_set_arn: &str,
    ) -> Result<Vec<Objection>, AwsFailure> {
        let request = self
            .client
            .describe_events()
            .change_set_name(change_set_arn);
        let events = self
            .session
            .list_all(
                Api::DescribeEvents,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.operation_events, page.next_token),
            )
            .await?;
        Ok(events
            .into_iter()
            .filter_map(convert::change_set::objection)
            .collect())
    }

    /// Lists the `error_count` newest errors that AWS's validation found in the creates and updates
    /// of a stack, oldest first.
    pub async fn list_validation_errors(
        &self,
        stack_arn: &str,
        error_count: usize,
    ) -> Result<Vec<Objection>, AwsFailure> {
        let only_failures = EventFilter::builder().failed_events(true).build();
        let request = self
            .client
            .describe_events()
            .stack_name(stack_arn)
            .filters(only_failures);
        let mut newest_first = Vec::new();
        self.session
            .for_each_page(
                Api::DescribeEvents,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| {
                    let events = page.operation_events.unwrap_or_default().into_iter();
                    newest_first.extend(events.filter_map(convert::change_set::blocking_objection));
                    if newest_first.len() >= error_count {
                        return Ok(None);
                    }
                    Ok(page.next_token)
                },
            )
            .await?;
        Ok(newest_first.into_iter().take(error_count).rev().collect())
    }

    /// Returns the ARN of the stack that owns the resource, if any stack in this place does.
    pub async fn find_stack_with_resource(
        &self,
        physical_id: &str,
    ) -> Result<Option<Text>, AwsFailure> {
        let api = Api::DescribeStackResources;
        let request = self
            .client
            .describe_stack_resources()
            .physical_resource_id(physical_id);
        let outcome = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await;
        let resources = match outcome {
            Ok(answer) => answer.stack_resources.unwrap_or_default(),
            Err(failure) if failure.kind == FailureKind::NotFound => return Ok(None),
            Err(failure) => return Err(failure),
        };
        Ok(resources
            .into_iter()
            .find_map(|resource| text(resource.stack_id)))
    }

    /// Returns the ARN of the nested stack that a stack has under `logical_id`.
    pub async fn find_nested_stack(
        &self,
        stack_arn: &str,
        logical_id: &str,
    ) -> Result<String, AwsFailure> {
        let api = Api::DescribeStackResources;
        let request = self
            .client
            .describe_stack_resources()
            .stack_name(stack_arn)
            .logical_resource_id(logical_id);
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        let mut resources = answer.stack_resources.unwrap_or_default().into_iter();
        let arn = resources.find_map(|resource| resource.physical_resource_id);
        required(api, arn, "the nested stack")
    }

    /// Reads a stack's template as it was submitted, before any transform.
    pub async fn read_template(&self, stack_arn: &str) -> Result<String, AwsFailure> {
        let api = Api::GetTemplate;
        let request = self
            .client
            .get_template()
            .stack_name(stack_arn)
            .template_stage(sdk::TemplateStage::Original);
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        required(api, answer.template_body, "a template")
    }

    /// Reads the registry's schema of a resource type, as JSON.
    pub async fn read_schema(&self, resource_type: &str) -> Result<String, AwsFailure> {
        let api = Api::DescribeType;
        let request = self
            .client
            .describe_type()
            .r#type(sdk::RegistryType::Resource)
            .type_name(resource_type);
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        required(api, answer.schema, "a schema")
    }

    /// Lists what the latest drift check found for each of a stack's resources.
    pub async fn list_drifts(&self, stack_arn: &str) -> Result<Vec<ResourceDrift>, AwsFailure> {
        let request = self
            .client
            .describe_stack_resource_drifts()
            .stack_name(stack_arn);
        let drifts = self
            .session
            .list_all(
                Api::DescribeStackResourceDrifts,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.stack_resource_drifts, page.next_token),
            )
            .await?;
        Ok(drifts
            .into_iter()
            .map(convert::drift::stack_resource)
            .collect())
    }
}

/// Sorts the stacks and the exports by name, and keeps one of each name. Of two stacks with the
/// same name, the newer one is kept.
fn sort_and_deduplicate(inventory: &mut Inventory) {
    let stacks = inventory.stacks_mut();
    stacks.sort_by(|a, b| a.name.cmp(&b.name).then(b.created_at.cmp(&a.created_at)));
    stacks.dedup_by(|a, b| a.name == b.name);
    stacks.shrink_to_fit();

    let exports = &mut inventory.exports;
    exports.sort_by(|a, b| a.name.cmp(&b.name));
    exports.dedup_by(|a, b| a.name == b.name);
    exports.shrink_to_fit();
}
