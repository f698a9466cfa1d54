//! Accounts, and how well each of their regions can be read.

use axum::Json;
use axum::extract::Path;
use axum::response::Response;

use super::list::{Listing, Paging};
use crate::fleet::{AccountQuery, SiteQuery};
use crate::service::{Result, Viewer, find_account};
use crate::web::params::{NoFilter, Query};
use crate::wire::{Account, AccountRegion, List};

/// The organization's accounts.
#[utoipa::path(
    get,
    path = "/accounts",
    tag = "Accounts",
    params(AccountQuery, Paging),
    responses((status = OK, body = List<Account>)),
)]
pub async fn list_accounts(
    Viewer { fleet, .. }: Viewer,
    Listing(paging, query): Listing<AccountQuery>,
) -> Result<Response> {
    let rows = fleet.select_accounts(&query);
    paging.respond(rows.len(), move |at| Account::new(&fleet, rows[at]))
}

/// One account.
#[utoipa::path(get, path = "/accounts/{id}", tag = "Accounts", responses((status = OK, body = Account)))]
pub async fn show_account(
    Viewer { fleet, .. }: Viewer,
    Path(id): Path<String>,
    _: Query<NoFilter>,
) -> Result<Json<Account>> {
    let account = find_account(&fleet, &id.as_str().into())?;
    Ok(Json(Account::new(&fleet, fleet.snapshot.directory.accounts().partition_point(|other| other.id < account.id))))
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
    Viewer { fleet, .. }: Viewer,
    Listing(paging, query): Listing<SiteQuery>,
) -> Result<Response> {
    let rows = fleet.select_sites(&query);
    paging.respond(rows.len(), move |at| AccountRegion::new(&fleet, rows[at]))
}
