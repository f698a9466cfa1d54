//! Accounts, and how well each of their regions can be read.

use rollcall_core::assess::organization::StackRef;
use rollcall_core::assess::snapshot::account::{AccountVerdict, awaited_sets, closed_regions};
use rollcall_core::model::{AccountId, OuId, Region, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::counts::Counts;
use super::list::Row;
use super::open_enum::OpenEnum;
use super::read::Read;
use crate::fleet::Fleet;

/// An account of the organization, with a summary of its stack instances.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Account {
    /// The id of the organization that the answer is about. Null until that has been read.
    pub organization_id: Option<String>,
    /// The account's twelve-digit id.
    pub id: AccountId,
    /// The account's name in AWS Organizations.
    pub name: String,
    /// The account's state in AWS Organizations, such as `ACTIVE` or `CLOSED`.
    pub state: String,
    /// The id of the OU that holds the account, or of the root.
    pub ou_id: OuId,
    /// The path of the account's OU, such as `/Workloads/Prod`. It is `/` at the root.
    pub ou_path: String,
    /// The account's team. Null if it belongs to none, or if its tag has not been read yet.
    pub team: Option<String>,
    /// Whether this is the organization's management account.
    pub is_management: bool,
    /// When the account joined the organization.
    pub joined_at: Option<Time>,
    /// The account's instances by state, over all StackSets.
    pub instances: Counts,
    /// How many instances the account should have, and does not.
    pub missing_instances: usize,
    /// How the account stands, in one word.
    // This is `None` only in an answer from the first release, which sent no verdict.
    #[schema(value_type = AccountVerdict, required = true)]
    pub verdict: Option<OpenEnum<AccountVerdict>>,
    /// The regions that a policy closes to Rollcall, and where it has never seen a stack. The
    /// verdict leaves them out.
    #[serde(default)]
    #[schema(required = true)]
    pub closed_regions: Vec<Region>,
    /// The names of the StackSets that have no instance in the account, and whose coverage is
    /// unknown. The verdict leaves them out.
    #[serde(default)]
    #[schema(required = true)]
    pub stacksets_of_unknown_coverage: Vec<String>,
    /// The names of the StackSets that the account lacks, and that AWS may still deploy by itself
    /// because the account has only just joined.
    #[serde(default)]
    #[schema(required = true)]
    pub awaited_stacksets: Vec<String>,
    /// The account's stuck stacks that are nested or belong to a StackSet.
    #[serde(default)]
    #[schema(required = true)]
    pub stuck_stacks: Vec<StuckStack>,
}

impl Account {
    pub fn new(fleet: &Fleet, account_index: usize) -> Self {
        let directory = &fleet.snapshot.directory;
        let account = &directory.accounts()[account_index];
        let summary = &fleet.account_summaries()[account_index];
        let ou_path = directory.ou_path(&account.parent).unwrap_or_default();
        let report = fleet.account_report(&account.id);
        let sets_in_doubt = report.of_unknown_coverage.iter();
        let awaited = awaited_sets(&account.id, &fleet.snapshot, Time::now());
        let stuck_stacks = report.stuck_stacks.iter();
        Self {
            organization_id: directory.organization_id(),
            id: account.id.clone(),
            name: account.name.to_string(),
            state: account.state.to_string(),
            ou_id: account.parent.clone(),
            ou_path: ou_path.to_owned(),
            team: directory
                .teams
                .team_of(&account.id)
                .map(ToString::to_string),
            is_management: directory.is_management(&account.id),
            joined_at: account.joined_at,
            instances: summary.counts.into(),
            missing_instances: summary.missing,
            verdict: Some(report.verdict().into()),
            closed_regions: closed_regions(&fleet.snapshot, &account.id),
            stacksets_of_unknown_coverage: sets_in_doubt.map(ToString::to_string).collect(),
            awaited_stacksets: awaited.into_iter().map(str::to_owned).collect(),
            stuck_stacks: stuck_stacks
                .map(|&stack_ref| StuckStack::new(fleet, stack_ref))
                .collect(),
        }
    }
}

impl Row for Account {
    const NAME: &str = "accounts";
    const COLUMNS: &[&str] = &[
        "id",
        "name",
        "state",
        "ou_id",
        "ou_path",
        "is_management",
        "joined_at",
        "instances.total",
        "instances.current",
        "missing_instances",
        "verdict",
        "team",
        "closed_regions",
    ];
}

/// A stack whose operation or rollback failed, and did not leave it in a stable state.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct StuckStack {
    /// The stack's name.
    pub name: String,
    /// The region of the stack.
    pub region: Region,
    /// The stack's status as AWS reports it, such as `UPDATE_ROLLBACK_FAILED`.
    pub status: String,
    /// The name of the StackSet that owns the stack or its root. Null if none does.
    pub stackset_name: Option<String>,
}

impl StuckStack {
    fn new(fleet: &Fleet, stack_ref: StackRef) -> Self {
        let (inventory, stack) = fleet.snapshot.inventories.stack(stack_ref);
        let owner = fleet.snapshot.owner(stack_ref);
        Self {
            name: stack.name.to_string(),
            region: inventory.place.region.clone(),
            status: stack.status.to_string(),
            stackset_name: owner.map(|set| set.summary.name.to_string()),
        }
    }
}

/// One region of one account, in which Rollcall reads stacks and exports.
#[derive(Serialize, ToSchema)]
pub struct AccountRegion {
    /// The account's twelve-digit id.
    pub account_id: AccountId,
    /// The account's name. Null if the account is not in the organization.
    pub account_name: Option<String>,
    /// The AWS region.
    pub region: Region,
    /// How fresh the stacks and exports of this account-region are.
    pub read: Read,
}

impl AccountRegion {
    pub fn new(fleet: &Fleet, inventory_index: usize) -> Self {
        let directory = &fleet.snapshot.directory;
        let inventory = &fleet.snapshot.inventories.all[inventory_index];
        let place = &inventory.place;
        Self {
            account_id: place.account.clone(),
            account_name: directory.account_name(&place.account).map(str::to_owned),
            region: place.region.clone(),
            read: Read::from(&inventory.observed.read),
        }
    }
}

impl Row for AccountRegion {
    const NAME: &str = "account-regions";
    const COLUMNS: &[&str] = &[
        "account_id",
        "account_name",
        "region",
        "read.state",
        "read.last_success_at",
        "read.failing_since",
        "read.error",
    ];
}
