//! Predictions and plans. Neither changes anything, so a viewer may ask for them.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::assess::preflight::Prediction;
use crate::assess::stackset::planner::Plan;
use crate::model::Preferences;
use crate::web::error::Result;
use crate::web::params::Body;
use crate::web::{App, actions};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PreflightRequest {
    /// JSON or YAML, at most 1 MB.
    pub template: String,
    /// Those that are left out keep the set's present value.
    pub parameters: Option<BTreeMap<String, String>>,
    /// AWS's defaults unless given.
    pub preferences: Option<Preferences>,
}

/// Where would an update with this template fail?
#[utoipa::path(
    post,
    path = "/stacksets/{set}/preflight",
    tag = "Preflight",
    request_body = PreflightRequest,
    responses((status = OK, body = Prediction)),
)]
pub async fn preflight(
    State(app): State<App>,
    Path(set): Path<String>,
    Body(request): Body<PreflightRequest>,
) -> Result<Json<Prediction>> {
    actions::predict(&app, &set, request.template, request.parameters.unwrap_or_default(), request.preferences)
        .await
        .map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// In each region.
    #[schema(minimum = 1, maximum = 1_000_000)]
    accounts: usize,
    #[schema(minimum = 1, maximum = 1000)]
    regions: usize,
    preferences: Option<Preferences>,
}

/// What would these preferences really mean for this many accounts?
#[utoipa::path(
    post, path = "/plan", tag = "Preflight", request_body = PlanRequest, responses((status = OK, body = Plan)),
)]
pub async fn plan(Body(request): Body<PlanRequest>) -> Result<Json<Plan>> {
    actions::plan(request.accounts, request.regions, &request.preferences.unwrap_or_default()).map(Json)
}
