//! How far collection has come, and asking for more.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::model::{Read, Time};
use crate::web::error::Result;
use crate::web::guard::Operator;
use crate::web::params::{NoFilter, Query};
use crate::web::{App, actions};

#[derive(Serialize, ToSchema)]
pub struct Status {
    /// Finished since this process started, and their data visible.
    passes: u64,
    collecting: bool,
    /// Of the present pass, or the last.
    accounts_read: usize,
    accounts_found: usize,
    last_pass_ended_at: Option<Time>,
    organization_id: Option<String>,
    /// Of the organization's tree.
    read: Read,
    /// How often the least favoured idle set is really polled.
    poll_seconds: f64,
    /// False while another process collects for this database.
    is_collector: bool,
    /// False while changes are kept in memory because the database cannot be written.
    database_ok: bool,
    version: &'static str,
}

/// How far collection has come.
#[utoipa::path(get, path = "/status", tag = "Collection", responses((status = OK, body = Status)))]
pub async fn show_status(State(app): State<App>, _: Query<NoFilter>) -> Json<Status> {
    let (status, (accounts_read, accounts_found), fleet) =
        (app.collector.status(), app.collector.progress(), app.fleet());
    Json(Status {
        passes: status.passes,
        collecting: status.journal.is_collecting,
        accounts_read,
        accounts_found,
        last_pass_ended_at: status.journal.pass_ended_at,
        organization_id: fleet.directory.is_known().then(|| fleet.directory.organization.id.to_string()),
        read: fleet.organization.clone(),
        poll_seconds: status.poll_pace.as_secs_f64(),
        is_collector: status.is_leader,
        database_ok: status.database_error.is_none(),
        version: env!("CARGO_PKG_VERSION"),
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RefreshQuery {
    /// Also read instances and importers where nothing seems to have changed.
    full: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Refresh {
    /// Once `passes` reaches this, everything was read, or tried, after the request.
    pass: u64,
}

/// Ask for a pass. Needs the operator role.
#[utoipa::path(
    post, path = "/refresh", tag = "Collection", params(RefreshQuery), responses((status = ACCEPTED, body = Refresh)),
)]
pub async fn refresh(
    State(app): State<App>,
    Operator(name): Operator,
    Query(query): Query<RefreshQuery>,
) -> Result<(StatusCode, Json<Refresh>)> {
    let pass = actions::refresh(&app, query.full.unwrap_or(false), name).await?;
    Ok((StatusCode::ACCEPTED, Json(Refresh { pass })))
}
