//! Exports, and who pins them.

use axum::response::Response;

use super::list::{Listing, Paging};
use crate::fleet::ExportQuery;
use crate::service::{Result, Viewer};
use crate::wire::{Export, List};

/// The exports of every account and region.
#[utoipa::path(
    get, path = "/exports", tag = "Stacks", params(ExportQuery, Paging), responses((status = OK, body = List<Export>)),
)]
pub async fn list_exports(
    Viewer { fleet, .. }: Viewer,
    Listing(paging, query): Listing<ExportQuery>,
) -> Result<Response> {
    let rows = fleet.select_exports(&query);
    paging
        .with_unread(fleet.unread_in(&query.account, &query.region))
        .respond(rows.len(), move |at| Export::new(&fleet, rows[at]))
}
