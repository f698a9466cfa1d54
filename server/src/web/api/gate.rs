//! The route of the pipeline gate.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::Path;
use axum::{Extension, Json};
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::snapshot::gate_decision::Requirement;
use rollcall_core::assess::stackset::gate::AccountFilter;
use rollcall_core::model::{AccountId, MAX_OPERATION_ID_LENGTH, Time};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use utoipa::IntoParams;

use crate::service::{
    Error, GateCriteria, GateRequest, Result, Viewer, WantedRelease, find_one_account, find_stage,
    find_unit,
};
use crate::web::params::QueryPairs;
use crate::wire::Gate;

const DEFAULT_WAIT_SECONDS: u64 = 10;
/// This must stay below the timeout that the router sets for every request.
const MAX_WAIT_SECONDS: u64 = 50;

/// The gate's parameters, as they were typed.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GateQuery {
    /// Judge only this operation, by its own results.
    operation: Option<String>,
    /// Answer `unknown` unless a deployment was created after this time. With `ou` or `stage`, it
    /// must have reached a judged account.
    since: Option<Time>,
    /// What must hold too, separated by commas: `coverage` (no instance is missing), `stacks` (no
    /// current instance's stack is gone or broken), `current` (every account-region has the release).
    require: Option<String>,
    /// Judge only the accounts in this OU and below it, by its id or path. It may be repeated.
    // The handler takes these out of the query first, since serde cannot read a repeated name.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    ou: Vec<String>,
    /// Judge only the accounts of this stage. Implies `require=current`.
    stage: Option<String>,
    /// Answer `unknown` until the set's template is this revision. Implies `require=current`.
    revision: Option<String>,
    /// With `revision`: the values that the set must have, as a JSON object. Leave secrets out.
    parameters: Option<String>,
    /// Answer at the first failed instance, without waiting for its operation to end.
    fail_fast: Option<bool>,
    /// Accounts that do not count, by id or name, separated by commas.
    ignore_accounts: Option<String>,
    /// The `claim` of the answer before. A read begun after that request arrived then counts for
    /// this one.
    claim: Option<String>,
    /// Seconds to wait while the answer is `in_progress` or `unknown`. 10 unless given.
    #[param(maximum = 50)]
    wait: Option<u64>,
}

/// Did the rollout land? Answers from a read of AWS begun after the request arrived.
#[utoipa::path(
    get,
    path = "/stacksets/{set}/gate",
    tag = "Operations",
    params(GateQuery),
    responses((status = OK, body = Gate)),
)]
pub async fn gate(
    viewer: Viewer,
    Extension(shutdown): Extension<CancellationToken>,
    Path(set): Path<String>,
    mut pairs: QueryPairs,
) -> Result<Json<Gate>> {
    let QueryPairs(ou_pairs) = pairs.split_off(&["ou"]);
    let query = GateQuery {
        ou: ou_pairs.into_iter().map(|(_, value)| value).collect(),
        ..pairs.parse()?
    };
    let request = query.into_request(set, &viewer.fleet.snapshot.directory)?;
    let verdict = viewer.gate().wait_for_verdict(request);
    match shutdown.run_until_cancelled(verdict).await {
        Some(answer) => Ok(Json(Gate {
            organization_id: viewer.fleet.snapshot.directory.organization_id(),
            ..answer?
        })),
        None => Err(Error::Unavailable(
            "Rollcall is shutting down; ask again.".to_owned(),
        )),
    }
}

impl GateQuery {
    /// Checks the parameters, and looks up the accounts and the OU that they name.
    fn into_request(self, set: String, directory: &Directory) -> Result<GateRequest> {
        let wait_seconds = self.wait.unwrap_or(DEFAULT_WAIT_SECONDS);
        if wait_seconds > MAX_WAIT_SECONDS {
            return Err(Error::BadRequest(format!(
                "wait may be at most {MAX_WAIT_SECONDS} seconds; ask again to wait longer."
            )));
        }
        if let Some(id) = &self.operation
            && !(1..=MAX_OPERATION_ID_LENGTH).contains(&id.len())
        {
            return Err(Error::BadRequest(format!(
                "operation must be an operation's id, of 1 to {MAX_OPERATION_ID_LENGTH} characters."
            )));
        }

        let mut required: Vec<Requirement> = split_commas(self.require.as_deref())
            .map(Requirement::parse)
            .collect::<Result<_, _>>()
            .map_err(|reason| Error::invalid_parameter("require", reason))?;
        let ignored = split_commas(self.ignore_accounts.as_deref())
            .map(|id_or_name| find_ignored_account(directory, id_or_name))
            .collect::<Result<_>>()?;
        let mut ous = Vec::new();
        for id_or_path in &self.ou {
            ous.push(find_unit(directory, id_or_path)?);
        }
        let stage = match &self.stage {
            Some(name) => Some(find_stage(directory, name)?),
            None => None,
        };
        let release = self.wanted_release()?;
        if stage.is_some() || release.is_some() {
            required.push(Requirement::Current);
        }

        Ok(GateRequest {
            set,
            criteria: GateCriteria {
                operation: self.operation.map(Into::into),
                required,
                account_filter: AccountFilter {
                    ous,
                    stage,
                    ignored,
                },
                since: self.since,
                release,
                fails_fast: self.fail_fast.unwrap_or(false),
            },
            wait: Duration::from_secs(wait_seconds),
            claim: self.claim,
        })
    }

    fn wanted_release(&self) -> Result<Option<WantedRelease>> {
        let parameters = match &self.parameters {
            Some(json) => serde_json::from_str(json).map_err(|_| {
                Error::invalid_parameter("parameters", "give a JSON object of texts")
            })?,
            None => BTreeMap::new(),
        };
        match &self.revision {
            Some(revision) => Ok(Some(WantedRelease {
                revision: revision.as_str().into(),
                parameters,
            })),
            None if self.parameters.is_some() => Err(Error::BadRequest(
                "parameters needs revision; give both.".to_owned(),
            )),
            None => Ok(None),
        }
    }
}

/// Returns the items of a parameter that is a list, or nothing if the parameter is absent.
fn split_commas(parameter: Option<&str>) -> impl Iterator<Item = &str> {
    parameter.into_iter().flat_map(|items| items.split(','))
}

/// Finds an account to ignore. An id is taken as it is, since an account that has left the
/// organization may still have instances.
fn find_ignored_account(directory: &Directory, id_or_name: &str) -> Result<AccountId> {
    if let Ok(id) = AccountId::parse(id_or_name) {
        return Ok(id);
    }
    match find_one_account(directory, id_or_name) {
        Ok(account) => Ok(account.id.clone()),
        Err(error) => Err(Error::BadRequest(error.to_string())),
    }
}
