//! Open findings, and muting them.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Response;

use super::list::{Listing, Paging};
use crate::fleet::FindingQuery;
use crate::service::{Operator, Result, Viewer};
use crate::web::params::Body;
use crate::wire::{Finding, List, MuteRequest};

/// Open findings, worst first.
#[utoipa::path(
    get,
    path = "/findings",
    tag = "Findings",
    params(FindingQuery, Paging),
    responses((status = OK, body = List<Finding>)),
)]
pub async fn list_findings(
    Viewer { fleet, .. }: Viewer,
    Listing(paging, query): Listing<FindingQuery>,
) -> Result<Response> {
    let rows = fleet.select_findings(&query);
    paging.respond(rows.len(), move |at| Finding::new(&fleet, &fleet.findings[rows[at]]))
}

/// Mute a finding until a time, or until it spreads. Needs the operator role.
#[utoipa::path(
    put,
    path = "/findings/{id}/mute",
    tag = "Findings",
    request_body = MuteRequest,
    responses((status = OK, body = Finding)),
)]
pub async fn mute(
    operator: Operator,
    Path(id): Path<String>,
    Body(request): Body<MuteRequest>,
) -> Result<Json<Finding>> {
    operator.mute(&id, &request.reason, request.until).await.map(Json)
}

/// Lift a mute. Needs the operator role.
#[utoipa::path(delete, path = "/findings/{id}/mute", tag = "Findings", responses((status = NO_CONTENT)))]
pub async fn unmute(operator: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    operator.unmute(&id).await.map(|()| StatusCode::NO_CONTENT)
}
