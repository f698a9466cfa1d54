//! A set's operations, and how one of them really ran.

use askama::Template;
use axum::extract::Path;

use super::render::{Page, render};
use super::table::Pager;
use super::ui::Ui;
use super::widgets as w;
use crate::assess::stackset::AssessedSet;
use crate::model::{Operation, OperationResult, ResultStatus};
use crate::service::find_set;

#[derive(Template)]
#[template(path = "stackset/operations.html")]
struct OperationsPage<'a> {
    ui: &'a Ui,
    set: &'a AssessedSet,
    pager: Pager,
}

pub async fn list(ui: Ui, Path(key): Path<String>) -> Page {
    let (_, set) = find_set(ui.fleet(), &key)?;
    render(&OperationsPage { ui: &ui, set, pager: ui.pager(set.operations().len()) })
}

#[derive(Template)]
#[template(path = "stackset/operation.html")]
struct OperationPage<'a> {
    ui: &'a Ui,
    set: &'a AssessedSet,
    operation: &'a Operation,
    failures: &'a [&'a OperationResult],
    pager: Pager,
    error: Option<String>,
}

pub async fn show(ui: Ui, Path((key, id)): Path<(String, String)>) -> Page {
    let (_, set) = find_set(ui.fleet(), &key)?;
    // The poller follows a running one; reading its results for every open page would compete with the gate.
    if let Some(operation) =
        set.data().and_then(|data| data.operation(&id)).filter(|it| it.is_active() && it.is_deployment())
    {
        return render(&OperationPage { ui: &ui, set, operation, failures: &[], pager: ui.pager(0), error: None });
    }
    let (operation, report) = ui.viewer.details().operation(set, &id).await?;
    let failures: Vec<_> = report
        .iter()
        .flat_map(|report| &report.results)
        .filter(|result| result.status == ResultStatus::Failed)
        .collect();
    let (pager, error) = (ui.pager(failures.len()), report.as_ref().err().map(ToString::to_string));
    render(&OperationPage { ui: &ui, set, operation: &operation, failures: pager.cut(&failures), pager, error })
}
