//! The answer of the gate, which tells a pipeline whether a rollout is complete.

use rollcall_core::assess::reasons::catalogue::Category;
use rollcall_core::assess::reasons::causes;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::{AccountId, Operation, Region, SetId, Time};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::counts::Counts;
use super::fixes::Fix;
use super::open_enum::OpenEnum;

/// Whether a rollout is complete and, if it is not, where and why.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Gate {
    /// The id of the organization that the answer is about. Null until that has been read.
    pub organization_id: Option<String>,
    /// The gate's verdict. Only `complete` is a pass.
    #[serde(deserialize_with = "deserialize_result")]
    pub result: RolloutState,
    /// The instances that were judged, by state.
    pub counts: Counts,
    /// When the read behind this answer began.
    pub read_at: Option<Time>,
    /// The StackSet's id, as `name:uuid`. Null if the set has not been found.
    pub stackset_id: Option<SetId>,
    /// Why the result is `unknown`, or which requirement does not hold.
    pub reason: Option<String>,
    /// The ten causes that account for the most failures.
    pub causes: Vec<GateCause>,
    /// The action of the one operation that was judged, as AWS names it. Null if the whole set was
    /// judged.
    #[serde(default)]
    pub action: Option<String>,
    /// What else is known, and did not count towards the result.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Given while there is no verdict. Pass it as `claim` when you ask again, to keep the read
    /// that was begun for this request.
    #[serde(default)]
    pub claim: Option<String>,
    /// The first thousand account-regions that the rollout did not reach, worst first.
    #[serde(default)]
    pub accounts: Vec<GateAccount>,
    /// What to do about the account-regions that the rollout did not reach.
    #[serde(default)]
    pub fixes: Vec<Fix>,
    /// The operation that was judged. If the whole set was, this is the deployment that the verdict
    /// is about. Null if there is none.
    #[serde(default)]
    pub operation: Option<GateOperation>,
}

/// The operation that an answer of the gate is about.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateOperation {
    /// The operation's id.
    pub id: String,
    /// The action, as AWS names it.
    pub action: String,
    /// The status, as AWS names it.
    pub status: String,
    /// The reason that AWS gives for the status.
    pub reason: Option<String>,
    /// When the operation was created.
    pub created_at: Time,
    /// In how many account-regions the operation failed that were not judged.
    pub failed_elsewhere: usize,
}

impl GateOperation {
    pub fn new(operation: &Operation, failed_elsewhere: usize) -> Self {
        Self {
            id: operation.id.to_string(),
            action: operation.action.to_string(),
            status: operation.status.to_string(),
            reason: operation.reason.as_deref().map(str::to_owned),
            created_at: operation.created_at,
            failed_elsewhere,
        }
    }
}

impl Gate {
    /// Returns the `reason` of an answer about an operation that AWS does not know.
    pub fn describe_unknown_operation(operation_id: &str) -> String {
        format!("The set has no operation {operation_id}.")
    }

    /// Makes an answer that gives no verdict, and says why.
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self {
            organization_id: None,
            result: RolloutState::Unknown,
            counts: Counts::default(),
            read_at: None,
            stackset_id: None,
            reason: Some(reason.into()),
            causes: Vec::new(),
            action: None,
            notes: Vec::new(),
            claim: None,
            accounts: Vec::new(),
            fixes: Vec::new(),
            operation: None,
        }
    }
}

/// Reads a result that a later release has added as `Unknown`, so that it never passes the gate.
fn deserialize_result<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<RolloutState, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(text.parse().unwrap_or(RolloutState::Unknown))
}

/// A group of instances that failed for the same reason.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateCause {
    /// The kind of failure.
    #[schema(value_type = Category)]
    pub category: OpenEnum<Category>,
    /// The reason that the failures share.
    pub message: String,
    /// How many instances failed for this reason.
    pub count: usize,
    /// What to do about the failures.
    pub remedy: String,
}

impl From<&causes::Cause> for GateCause {
    fn from(cause: &causes::Cause) -> Self {
        Self {
            category: cause.catalogue_entry.category.into(),
            message: cause.message.clone(),
            count: cause.member_indexes.len(),
            remedy: cause.catalogue_entry.remedy.clone(),
        }
    }
}

/// An account-region that a rollout did not reach.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateAccount {
    /// The account's twelve-digit id.
    pub account_id: AccountId,
    /// The account's name. Null if the account is not in the organization.
    pub account_name: Option<String>,
    /// The AWS region.
    pub region: Region,
    /// What is wrong there, such as `failed`, `cancelled`, `missing` or `stack modified`.
    pub state: String,
}
