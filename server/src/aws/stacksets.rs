//! Reads StackSets, through the account and region that administers them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use aws_sdk_cloudformation::{Client, types as sdk};
use rollcall_core::model::{
    AdminPlace, Definition, DetailedStatus, Instance, Moment, Operation, OperationResult, OuTarget,
    Place, Region, ResourceDrift, SetId, SetSummary, Text,
};

use super::api::Api;
use super::client::Aws;
use super::convert;
use super::convert::fields::required;
use super::failure::AwsFailure;
use super::limiter::Priority;
use super::session::Session;

const PAGE_SIZE: i32 = 100;

/// Makes the CloudFormation calls about the StackSets that one place administers.
pub struct SetReader {
    session: Session,
    client: Client,
    region: Region,
    /// This is set if the account calls as a delegated administrator, and not as itself.
    call_as: Option<sdk::CallAs>,
}

/// A set's present parameters and template.
pub struct SetDescription {
    pub definition: Definition,
    /// The template's text, if AWS returned it.
    pub template: Option<String>,
}

/// Which of a set's instances to list.
pub enum InstanceFilter<'a> {
    All,
    /// All instances that have this status.
    WithStatus(&'a DetailedStatus),
    /// The first page of the instances that have this status.
    FirstPageWithStatus(&'a DetailedStatus),
    /// A limited run of pages.
    Pages {
        /// The `next_token` of the previous listing, or `None` to begin with the first page.
        start_token: Option<String>,
        max_pages: usize,
    },
}

/// The instances that one listing returned.
#[derive(Default)]
pub struct InstanceListing {
    /// The instances, in AWS's order.
    pub instances: Vec<Instance>,
    /// The token to go on from, if the filter ended the listing before its last page.
    pub next_token: Option<String>,
    /// When the first call was sent, after it had waited for the rate limit.
    pub first_sent: Option<Moment>,
}

impl SetReader {
    pub fn new(aws: &Arc<Aws>, admin_place: &AdminPlace, priority: Priority) -> Self {
        Self {
            session: aws.session(&admin_place.account, priority),
            client: aws.cloudformation_client(&admin_place.region),
            region: admin_place.region.clone(),
            call_as: admin_place
                .as_delegate
                .then_some(sdk::CallAs::DelegatedAdmin),
        }
    }

    /// Reads the status of trusted access, which is `ENABLED` if service-managed sets can be used.
    pub async fn read_trusted_access(&self) -> Result<String, AwsFailure> {
        let api = Api::DescribeOrganizationsAccess;
        let request = self
            .client
            .describe_organizations_access()
            .set_call_as(self.call_as.clone());
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        let status = answer.status.map(|status| status.to_string());
        Ok(status.unwrap_or_default())
    }

    /// Lists the sets that have not been deleted, sorted by id.
    pub async fn list_sets(&self) -> Result<Vec<SetSummary>, AwsFailure> {
        let request = self
            .client
            .list_stack_sets()
            .set_call_as(self.call_as.clone())
            .status(sdk::StackSetStatus::Active)
            .max_results(PAGE_SIZE);
        let summaries = self
            .session
            .list_all(
                Api::ListStackSets,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.summaries, page.next_token),
            )
            .await?;
        let mut sets = Vec::new();
        for summary in summaries {
            if summary.status != Some(sdk::StackSetStatus::Deleted) {
                sets.push(convert::stackset::summary(summary)?);
            }
        }
        sets.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(sets)
    }

    /// Reads a set's definition, and the body of its template.
    pub async fn describe_set(&self, id: &SetId) -> Result<SetDescription, AwsFailure> {
        let api = Api::DescribeStackSet;
        let request = self
            .client
            .describe_stack_set()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string());
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        let mut set = required(api, answer.stack_set, "a StackSet")?;
        let template = set.template_body.take();
        Ok(SetDescription {
            definition: convert::stackset::definition(set),
            template,
        })
    }

    /// Lists the OUs that a service-managed set deploys to, with their regions, sorted by OU.
    pub async fn list_ou_targets(&self, id: &SetId) -> Result<Vec<OuTarget>, AwsFailure> {
        let request = self
            .client
            .list_stack_set_auto_deployment_targets()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string());
        let summaries = self
            .session
            .list_all(
                Api::ListStackSetAutoDeploymentTargets,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.summaries, page.next_token),
            )
            .await?;
        let mut ou_targets = Vec::new();
        for summary in summaries {
            ou_targets.push(convert::stackset::ou_target(summary)?);
        }
        ou_targets.sort_by(|a, b| a.ou.cmp(&b.ou));
        Ok(ou_targets)
    }

    /// Reads the parameters that the instance in `place` overrides, by name.
    pub async fn read_overrides(
        &self,
        id: &SetId,
        place: &Place,
    ) -> Result<BTreeMap<Text, Text>, AwsFailure> {
        let api = Api::DescribeStackInstance;
        let request = self
            .client
            .describe_stack_instance()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .stack_instance_account(place.account.to_string())
            .stack_instance_region(place.region.to_string());
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        let instance = required(api, answer.stack_instance, "an instance")?;
        let overrides = convert::fields::parameters(instance.parameter_overrides);
        Ok(overrides.into_iter().collect())
    }

    pub async fn list_instances(
        &self,
        id: &SetId,
        filter: InstanceFilter<'_>,
    ) -> Result<InstanceListing, AwsFailure> {
        let mut request = self
            .client
            .list_stack_instances()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .max_results(PAGE_SIZE);
        let mut first_token = None;
        let mut pages_left = usize::MAX;
        match filter {
            InstanceFilter::All => {}
            InstanceFilter::WithStatus(status) => request = request.filters(status_filter(status)),
            InstanceFilter::FirstPageWithStatus(status) => {
                request = request.filters(status_filter(status));
                pages_left = 1;
            }
            InstanceFilter::Pages {
                start_token: token,
                max_pages: page_limit,
            } => {
                first_token = token;
                pages_left = page_limit;
            }
        }

        let mut listing = InstanceListing::default();
        let first_sent = OnceLock::new();
        self.session
            .for_each_page(
                Api::ListStackInstances,
                &self.region,
                |token| {
                    first_sent.get_or_init(Moment::now);
                    let token = token.or_else(|| first_token.clone());
                    request.clone().set_next_token(token).send()
                },
                |page| {
                    for summary in page.summaries.unwrap_or_default() {
                        listing
                            .instances
                            .push(convert::instance::instance(summary)?);
                    }
                    listing.next_token = page.next_token.filter(|token| !token.is_empty());
                    pages_left -= 1;
                    if pages_left == 0 {
                        return Ok(None);
                    }
                    Ok(listing.next_token.clone())
                },
            )
            .await?;
        listing.first_sent = first_sent.into_inner();
        Ok(listing)
    }

    /// Lists only the first page of a set's operations, on which AWS puts the newest.
    pub async fn list_newest_operations(&self, id: &SetId) -> Result<Vec<Operation>, AwsFailure> {
        self.list_operations(id, |_page| true).await
    }

    /// Lists a set's operations. `is_enough` is given each page that has any, and can end the
    /// listing there.
    pub async fn list_operations(
        &self,
        id: &SetId,
        is_enough: impl Fn(&[Operation]) -> bool + Send + Sync,
    ) -> Result<Vec<Operation>, AwsFailure> {
        let api = Api::ListStackSetOperations;
        let request = self
            .client
            .list_stack_set_operations()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .max_results(PAGE_SIZE);
        let mut operations = Vec::new();
        self.session
            .for_each_page(
                api,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| {
                    let page_start = operations.len();
                    for summary in page.summaries.unwrap_or_default() {
                        operations.push(convert::operation::summary(api, summary)?);
                    }
                    let this_page = &operations[page_start..];
                    if page.next_token.is_some() && !this_page.is_empty() && is_enough(this_page) {
                        return Ok(None);
                    }
                    Ok(page.next_token)
                },
            )
            .await?;
        Ok(operations)
    }

    /// Reads one operation with its request. Unlike the list of operations, this never lags.
    pub async fn describe_operation(
        &self,
        id: &SetId,
        operation_id: &str,
    ) -> Result<Operation, AwsFailure> {
        let api = Api::DescribeStackSetOperation;
        let request = self
            .client
            .describe_stack_set_operation()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .operation_id(operation_id);
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;
        let described = required(api, answer.stack_set_operation, "an operation")?;
        convert::operation::description(described)
    }

    /// Lists how an operation went in each place that it targeted.
    pub async fn list_results(
        &self,
        id: &SetId,
        operation_id: &str,
    ) -> Result<Vec<OperationResult>, AwsFailure> {
        let request = self
            .client
            .list_stack_set_operation_results()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .operation_id(operation_id)
            .max_results(PAGE_SIZE);
        let results = self
            .session
            .list_all(
                Api::ListStackSetOperationResults,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.summaries, page.next_token),
            )
            .await?;
        results
            .into_iter()
            .map(convert::operation::result)
            .collect()
    }

    /// Lists what the drift check `operation_id` found for each resource of one instance.
    pub async fn list_drifts(
        &self,
        id: &SetId,
        place: &Place,
        operation_id: &str,
    ) -> Result<Vec<ResourceDrift>, AwsFailure> {
        let request = self
            .client
            .list_stack_instance_resource_drifts()
            .set_call_as(self.call_as.clone())
            .stack_set_name(id.to_string())
            .operation_id(operation_id)
            .stack_instance_account(place.account.to_string())
            .stack_instance_region(place.region.to_string());
        let drifts = self
            .session
            .list_all(
                Api::ListStackInstanceResourceDrifts,
                &self.region,
                |token| request.clone().set_next_token(token).send(),
                |page| (page.summaries, page.next_token),
            )
            .await?;
        Ok(drifts
            .into_iter()
            .map(convert::drift::instance_resource)
            .collect())
    }
}

fn status_filter(status: &DetailedStatus) -> sdk::StackInstanceFilter {
    sdk::StackInstanceFilter::builder()
        .name(sdk::StackInstanceFilterName::DetailedStatus)
        .values(status.to_string())
        .build()
}
