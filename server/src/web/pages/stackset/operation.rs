//! How one operation of a set really ran.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::model::{Action, Operation, OperationResult, ResultStatus};

use crate::service::{Result, find_set};
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{Pager, ProgressCard, ToleranceTable};

/// A longer list of the accounts that an operation names starts folded.
const MAX_UNFOLDED_ACCOUNTS: usize = 5;

/// Says what a DELETE was asked to do with its stacks. Returns `None` for any other operation.
fn describe_fate_of_stacks(operation: &Operation) -> Option<&'static str> {
    if operation.action != Action::Delete {
        return None;
    }
    let Some(request) = &operation.request else {
        return Some("Not known: whether they were to be kept could not be read.");
    };
    match request.retain_stacks {
        Some(true) => Some("To be kept in their accounts."),
        Some(false) => Some("To be deleted."),
        None => Some("AWS does not say whether they were to be kept."),
    }
}

#[derive(Template)]
#[template(path = "stackset/operation.html")]
struct OperationPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    operation: &'a Operation,
    read_error: Option<String>,
    /// The places where the operation failed come before those where it was cancelled.
    unsuccessful_results: &'a [OperationResult],
    pager: Pager,
}

pub async fn show(
    context: PageContext,
    Path((set_key, operation_id)): Path<(String, String)>,
) -> PageResult {
    let (_, set) = find_set(context.fleet(), &set_key)?;
    let loaded = load_operation(&context, set, &operation_id).await?;
    let mut results = loaded.unsuccessful_results;
    results.sort_by_key(|result| result.status != ResultStatus::Failed);
    let pager = Pager::new(&context.address, results.len());
    render(&OperationPage {
        context: &context,
        set,
        operation: &loaded.operation,
        read_error: loaded.read_error,
        unsuccessful_results: pager.visible(&results),
        pager,
    })
}

/// An operation, with the places where it did not succeed.
struct LoadedOperation {
    operation: Operation,
    unsuccessful_results: Vec<OperationResult>,
    /// Why the results could not be read from AWS.
    read_error: Option<String>,
}

async fn load_operation(
    context: &PageContext,
    set: &AssessedSet,
    operation_id: &str,
) -> Result<LoadedOperation> {
    // The collector already follows a running deployment. Reading its results from AWS for every
    // open page would compete with the gate for the rate limit.
    if let Some(operation) = set.data().and_then(|data| data.operation(operation_id))
        && operation.is_active()
        && operation.is_deployment()
    {
        return Ok(LoadedOperation {
            operation: operation.clone(),
            unsuccessful_results: failures_so_far(set, operation),
            read_error: None,
        });
    }

    let details = context
        .viewer
        .details()
        .operation_details(set, operation_id)
        .await?;
    let mut loaded = LoadedOperation {
        operation: details.operation,
        unsuccessful_results: Vec::new(),
        read_error: None,
    };
    match &details.report {
        Ok(report) => {
            let results = report.results.iter();
            let unsuccessful = results.filter(|result| result.status != ResultStatus::Succeeded);
            loaded.unsuccessful_results = unsuccessful.cloned().collect();
        }
        Err(error) => loaded.read_error = Some(error.to_string()),
    }
    Ok(loaded)
}

/// Derives a running operation's failures from the set's instances.
fn failures_so_far(set: &AssessedSet, operation: &Operation) -> Vec<OperationResult> {
    let mut failures = Vec::new();
    for index in set.indexes_where(|state| state == InstanceState::Failed) {
        let instance = &set.instances()[index];
        if instance.last_operation.as_ref() == Some(&operation.id) {
            failures.push(OperationResult {
                place: instance.place.clone(),
                status: ResultStatus::Failed,
                reason: instance.reason.as_deref().map(Into::into),
                gate_reason: None,
            });
        }
    }
    failures
}
