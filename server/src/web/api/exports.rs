//! Exports, and who pins them.

use axum::response::Response;

use super::list::{Located, Paging};
use crate::fleet::ExportQuery;
use crate::service::{AreaQuery, Result, Viewer};
use crate::wire::{Export, List};

/// The exports of every account and region.
#[utoipa::path(
    get,
    path = "/exports",
    tag = "Stacks",
    params(AreaQuery, ExportQuery, Paging),
    responses((status = OK, body = List<Export>)),
)]
pub async fn list_exports(
    Viewer { fleet, .. }: Viewer,
    Located(paging, area, query): Located<ExportQuery>,
) -> Result<Response> {
    let (rows, paging) =
        (fleet.select_exports(&area, &query), paging.with_unread(fleet.unread_exports_in(&area, query.state)));
    paging.respond(&fleet, rows, |fleet, &row| fleet.rank(query.sort, row), |fleet, &row| Export::new(fleet, row))
}
