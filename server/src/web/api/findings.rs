//! Open findings, and muting them.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use crate::fleet::FindingQuery;
use crate::model::Time;
use crate::records::PublishedFinding;
use crate::web::App;
use crate::web::actions::set_mute;
use crate::web::error::Result;
use crate::web::guard::Operator;
use crate::web::params::Body;

impl Row for PublishedFinding {
    const NAME: &str = "findings";
    const COLUMNS: &[&str] = &[
        "id",
        "kind",
        "severity",
        "subject.type",
        "subject.id",
        "subject.name",
        "title",
        "fix.summary",
        "first_seen_at",
        "mute.reason",
        "mute.until",
        "mute.by",
    ];

    fn key(&self) -> String {
        self.id.clone()
    }
}

/// Open findings, worst first.
#[utoipa::path(
    get,
    path = "/findings",
    tag = "Findings",
    params(FindingQuery, Paging),
    responses((status = OK, body = List<PublishedFinding>)),
)]
pub async fn list_findings(State(app): State<App>, Listing(paging, query): Listing<FindingQuery>) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_findings(&query);
    paging.respond(rows.len(), move |at| fleet.publish(&fleet.findings[rows[at]]))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MuteRequest {
    #[schema(min_length = 1, max_length = 500)]
    reason: String,
    until: Time,
}

/// Mute a finding until a time, or until it spreads. Needs the operator role.
#[utoipa::path(
    put,
    path = "/findings/{id}/mute",
    tag = "Findings",
    request_body = MuteRequest,
    responses((status = OK, body = PublishedFinding)),
)]
pub async fn mute(
    State(app): State<App>,
    Operator(name): Operator,
    Path(id): Path<String>,
    Body(request): Body<MuteRequest>,
) -> Result<Json<PublishedFinding>> {
    set_mute(&app, &id, name, Some((request.reason, request.until))).await.map(Json)
}

/// Lift a mute. Needs the operator role.
#[utoipa::path(delete, path = "/findings/{id}/mute", tag = "Findings", responses((status = NO_CONTENT)))]
pub async fn unmute(State(app): State<App>, Operator(name): Operator, Path(id): Path<String>) -> Result<StatusCode> {
    set_mute(&app, &id, name, None).await.map(|_| StatusCode::NO_CONTENT)
}
