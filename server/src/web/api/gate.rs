//! The pipeline gate.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::assess::stackset::rollout::{Counts, RolloutState};
use crate::collect::GateRequest;
use crate::model::{SetId, Time};
use crate::web::App;
use crate::web::error::{Error, Result};
use crate::web::params::Query;

const MAX_WAIT: u64 = 50;
const MAX_CAUSES: usize = 10;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GateQuery {
    /// Judge only this operation, by its own results.
    operation: Option<String>,
    /// Answer `unknown` unless a deployment was created after this time.
    since: Option<Time>,
    /// Seconds to wait while the answer is `in_progress` or `unknown`. 10 unless given.
    #[param(maximum = 50)]
    wait: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Gate {
    /// Only `complete` is a pass.
    pub result: RolloutState,
    pub counts: Counts,
    /// When the read behind this answer began.
    pub read_at: Option<Time>,
    pub stackset_id: Option<SetId>,
    /// Why it is `unknown`.
    pub reason: Option<String>,
    /// The largest ten.
    pub causes: Vec<GateCause>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateCause {
    #[schema(value_type = crate::assess::reasons::catalogue::Category)]
    pub category: String,
    pub message: String,
    pub count: usize,
    pub remedy: String,
}

/// Did the rollout land? Answers from a read of AWS begun after the request arrived.
#[utoipa::path(
    get, path = "/stacksets/{set}/gate", tag = "Operations", params(GateQuery), responses((status = OK, body = Gate)),
)]
pub async fn gate(
    State(app): State<App>,
    Path(set): Path<String>,
    Query(query): Query<GateQuery>,
) -> Result<Json<Gate>> {
    let wait = query.wait.unwrap_or(10);
    if wait > MAX_WAIT {
        return Err(Error::BadRequest(format!("wait may be at most {MAX_WAIT} seconds; ask again to wait longer.")));
    }
    if query.operation.as_ref().is_some_and(|id| !(1..=128).contains(&id.len())) {
        return Err(Error::BadRequest("operation must be an operation's id, of 1 to 128 characters.".to_owned()));
    }
    let request = GateRequest {
        set: set.clone(),
        operation: query.operation.map(Into::into),
        since: query.since,
        wait: Duration::from_secs(wait),
    };
    let answer = app.shutdown.run_until_cancelled(app.collector.gate(request)).await;
    let answer = answer.ok_or_else(|| Error::Unavailable("Rollcall is shutting down; ask again.".to_owned()))?;
    let answer = answer.map_err(|error| Error::of_set(&set, error))?;
    let causes = answer.causes.iter().take(MAX_CAUSES).map(|cause| GateCause {
        category: cause.entry.category.to_string(),
        message: cause.message.clone(),
        count: cause.members.len(),
        remedy: cause.entry.remedy.to_owned(),
    });
    let causes = causes.collect();
    Ok(Json(Gate {
        result: answer.result,
        counts: answer.counts,
        read_at: answer.read_at,
        stackset_id: answer.stackset,
        reason: answer.reason,
        causes,
    }))
}
