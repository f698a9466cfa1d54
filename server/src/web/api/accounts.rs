//! Accounts, and how well each of their regions can be read.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use crate::assess::stackset::rollout::Counts;
use crate::fleet::{AccountQuery, Fleet, SiteQuery};
use crate::model::{AccountId, OuId, Read, Region, Time};
use crate::web::App;
use crate::web::actions::find_account;
use crate::web::error::Result;
use crate::web::params::{NoFilter, Query};

#[derive(Serialize, ToSchema)]
pub struct Account {
    id: AccountId,
    name: String,
    /// AWS's word, such as `ACTIVE` or `CLOSED`.
    state: String,
    ou_id: OuId,
    /// Such as `/Workloads/Prod`; `/` at the root.
    ou_path: String,
    is_management: bool,
    joined_at: Option<Time>,
    /// Over all StackSets.
    instances: Counts,
    missing_instances: usize,
}

impl Account {
    fn new(fleet: &Fleet, position: usize) -> Self {
        let (account, summary) = (&fleet.directory.accounts()[position], &fleet.account_summaries()[position]);
        Self {
            id: account.id.clone(),
            name: account.name.to_string(),
            state: account.state.to_string(),
            ou_id: account.parent.clone(),
            ou_path: fleet.directory.path(&account.parent).unwrap_or_default().to_owned(),
            is_management: fleet.directory.is_management(&account.id),
            joined_at: account.joined_at,
            instances: summary.counts,
            missing_instances: summary.missing,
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
    ];

    fn key(&self) -> String {
        self.id.to_string()
    }
}

/// The organization's accounts.
#[utoipa::path(
    get,
    path = "/accounts",
    tag = "Accounts",
    params(AccountQuery, Paging),
    responses((status = OK, body = List<Account>)),
)]
pub async fn list_accounts(State(app): State<App>, Listing(paging, query): Listing<AccountQuery>) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_accounts(&query);
    paging.respond(rows.len(), move |at| Account::new(&fleet, rows[at]))
}

/// One account.
#[utoipa::path(get, path = "/accounts/{id}", tag = "Accounts", responses((status = OK, body = Account)))]
pub async fn show_account(State(app): State<App>, Path(id): Path<String>, _: Query<NoFilter>) -> Result<Json<Account>> {
    let fleet = app.fleet();
    let account = find_account(&fleet, &id.as_str().into())?;
    Ok(Json(Account::new(&fleet, fleet.directory.accounts().partition_point(|other| other.id < account.id))))
}

#[derive(Serialize, ToSchema)]
pub struct AccountRegion {
    account_id: AccountId,
    account_name: Option<String>,
    region: Region,
    read: Read,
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

    fn key(&self) -> String {
        format!("{} {}", self.account_id, self.region)
    }
}

/// Each account and region that Rollcall enters, with the state of its latest read.
#[utoipa::path(
    get,
    path = "/account-regions",
    tag = "Accounts",
    params(SiteQuery, Paging),
    responses((status = OK, body = List<AccountRegion>)),
)]
pub async fn list_account_regions(
    State(app): State<App>,
    Listing(paging, query): Listing<SiteQuery>,
) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_sites(&query);
    paging.respond(rows.len(), move |at| {
        let site = &fleet.sites.all[rows[at]];
        AccountRegion {
            account_id: site.place.account.clone(),
            account_name: fleet.directory.name_of(&site.place.account).map(str::to_owned),
            region: site.place.region.clone(),
            read: site.observed.read.clone(),
        }
    })
}
