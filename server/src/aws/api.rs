//! Lists every AWS call that Rollcall makes.
//!
//! The session policy is built from this list, and a test checks the IAM templates against it.

use std::time::Duration;

use strum::VariantArray;

/// The longest that SQS lets [`Api::ReceiveMessage`] wait for a message.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// One action of an AWS API. A variant's name is the action's name at AWS.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumCount,
    VariantArray,
)]
pub enum Api {
    GetCallerIdentity,
    AssumeRole,
    ListRegions,
    DescribeOrganization,
    ListRoots,
    ListOrganizationalUnitsForParent,
    ListAccountsForParent,
    ListDelegatedAdministrators,
    ListTagsForResource,
    DescribeOrganizationsAccess,
    ListStackSets,
    DescribeStackSet,
    ListStackSetAutoDeploymentTargets,
    ListStackInstances,
    ListStackSetOperations,
    DescribeStackSetOperation,
    ListStackSetOperationResults,
    ListStackInstanceResourceDrifts,
    DescribeStacks,
    ListImports,
    DescribeStackEvents,
    ListChangeSets,
    DescribeChangeSet,
    DescribeStackResourceDrifts,
    DescribeStackResources,
    DescribeEvents,
    GetTemplate,
    DescribeType,
    DescribeStackInstance,
    ReceiveMessage,
    DeleteMessageBatch,
}

/// The AWS service that an action belongs to. It is displayed as its prefix in IAM policies.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum AwsService {
    Sts,
    Account,
    Organizations,
    CloudFormation,
    Sqs,
}

/// How fast one action may be called in one account and region.
pub(super) struct Quota {
    pub calls_per_second: f64,
    /// How many calls may be made at once after a pause.
    pub burst: u32,
}

impl Api {
    pub(super) fn service(self) -> AwsService {
        match self {
            Self::GetCallerIdentity | Self::AssumeRole => AwsService::Sts,
            Self::ListRegions => AwsService::Account,
            Self::DescribeOrganization
            | Self::ListRoots
            | Self::ListOrganizationalUnitsForParent
            | Self::ListAccountsForParent
            | Self::ListTagsForResource
            | Self::ListDelegatedAdministrators => AwsService::Organizations,
            Self::ReceiveMessage | Self::DeleteMessageBatch => AwsService::Sqs,
            _ => AwsService::CloudFormation,
        }
    }

    /// Whether the call goes to the region that is being read, which may not be enabled.
    pub(super) fn is_regional(self) -> bool {
        self.service() == AwsService::CloudFormation
    }

    /// Describes what the user loses if a role may not make this call.
    ///
    /// Returns `None` for a call that is required. The others are optional so that a role from an
    /// earlier release, which lacks them, keeps working.
    pub fn cost_of_lacking(self) -> Option<&'static str> {
        let cost = match self {
            Self::DescribeStackResources => {
                "a set that a stack owns is not known as such, and preflight follows no nested stack"
            }
            Self::DescribeEvents => "a change set that failed validation does not say where",
            Self::GetTemplate => {
                "the revision of an instance that is behind, or of a stack that was edited, is \
                 not known"
            }
            Self::DescribeType => {
                "preflight takes every edit for a possible replacement, and finds no missing type"
            }
            Self::DescribeStackInstance => "preflight reads overrides off the member stacks",
            Self::ListTagsForResource => "no account's team can be taken from its tags",
            _ => return None,
        };
        Some(cost)
    }

    /// Returns the action as an IAM policy names it, such as `cloudformation:ListStackSets`.
    pub fn action(self) -> String {
        match self {
            // IAM has no action for the batch.
            Self::DeleteMessageBatch => "sqs:DeleteMessage".to_owned(),
            _ => format!("{}:{self}", self.service()),
        }
    }

    /// Returns a quota a little under the one that AWS publishes. CloudFormation publishes none.
    pub(super) fn quota(self) -> Option<Quota> {
        let quota = match self {
            Self::AssumeRole => Quota {
                calls_per_second: 500.0,
                burst: 100,
            },
            Self::GetCallerIdentity => Quota {
                calls_per_second: 10.0,
                burst: 10,
            },
            Self::ListRegions => Quota {
                calls_per_second: 4.0,
                burst: 2,
            },
            Self::DescribeOrganization | Self::ListRoots => Quota {
                calls_per_second: 0.98,
                burst: 2,
            },
            Self::ListTagsForResource => Quota {
                calls_per_second: 9.8,
                burst: 14,
            },
            Self::ListOrganizationalUnitsForParent
            | Self::ListAccountsForParent
            | Self::ListDelegatedAdministrators => Quota {
                calls_per_second: 4.9,
                burst: 7,
            },
            _ => return None,
        };
        Some(quota)
    }
}
