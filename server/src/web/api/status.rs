//! How far collection has come, and asking for more.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::service::{self, Operator, Result, Viewer};
use crate::web::params::{NoFilter, Query};
use crate::wire::{Refresh, Status};

/// How far collection has come.
#[utoipa::path(get, path = "/status", tag = "Collection", responses((status = OK, body = Status)))]
pub async fn show_status(viewer: Viewer, _: Query<NoFilter>) -> Json<Status> {
    Json(service::status(&viewer))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RefreshQuery {
    /// Also read instances and importers where nothing seems to have changed.
    full: Option<bool>,
}

/// Ask for a pass. Needs the operator role.
#[utoipa::path(
    post, path = "/refresh", tag = "Collection", params(RefreshQuery), responses((status = ACCEPTED, body = Refresh)),
)]
pub async fn refresh(operator: Operator, Query(query): Query<RefreshQuery>) -> Result<(StatusCode, Json<Refresh>)> {
    let pass = operator.refresh(query.full.unwrap_or(false)).await?;
    Ok((StatusCode::ACCEPTED, Json(Refresh { pass })))
}
