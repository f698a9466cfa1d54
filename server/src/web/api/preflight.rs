//! The routes for predictions and plans. Neither changes anything, so a viewer may ask for them.

use axum::Json;
use axum::extract::Path;

use crate::service::{self, CheckRule, Result, Viewer};
use crate::web::params::Body;
use crate::wire::{Plan, PlanRequest, Prediction, PreflightRequest};

/// What would an update with this template change, and where would it fail?
#[utoipa::path(
    post,
    path = "/stacksets/{set}/preflight",
    tag = "Preflight",
    request_body = PreflightRequest,
    responses((status = OK, body = Prediction)),
)]
pub async fn preflight(
    viewer: Viewer,
    Path(set): Path<String>,
    Body(request): Body<PreflightRequest>,
) -> Result<Json<Prediction>> {
    let rule = CheckRule {
        fail_on: request.fail_on.clone(),
        allowed_ids: request.allow.clone(),
    };
    let mut prediction = Prediction::from(service::predict(&viewer, &set, request).await?);
    prediction.organization_id = viewer.fleet.snapshot.directory.organization_id();
    rule.apply(&mut prediction);
    Ok(Json(prediction))
}

/// What would these preferences really mean for this many accounts?
#[utoipa::path(
    post,
    path = "/plan",
    tag = "Preflight",
    request_body = PlanRequest,
    responses((status = OK, body = Plan)),
)]
pub async fn plan(Body(request): Body<PlanRequest>) -> Result<Json<Plan>> {
    let preferences = request.preferences.map(Into::into).unwrap_or_default();
    let plan = service::plan(request.accounts, request.regions, &preferences)?;
    Ok(Json(Plan::from(plan)))
}
