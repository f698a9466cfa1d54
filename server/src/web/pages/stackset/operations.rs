//! The list of a set's operations.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::words::{count, list as list_names};
use rollcall_core::model::{AccountFilterType, Operation, OperationRequest};

use crate::service::{DetailError, find_set};
use crate::web::pages::context::{PageContext, read_or_defer};
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{Pager, describe_preferences};

/// One view of the page asks AWS for the targets of at most this many operations.
const MAX_TARGET_READS: usize = 20;

#[derive(Template)]
#[template(path = "stackset/operations.html")]
struct OperationsPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    rows: Vec<Row<'a>>,
    /// Why the targets of some operations are not known.
    read_error: Option<DetailError>,
    pager: Pager,
}

struct Row<'a> {
    operation: &'a Operation,
    /// Where the operation ran, in words, if that has been read.
    targets: Option<String>,
}

pub async fn list(context: PageContext, Path(set_key): Path<String>) -> PageResult {
    let (_, set) = find_set(context.fleet(), &set_key)?;
    let pager = Pager::new(&context.address, set.operations().len());
    let mut rows = Vec::new();
    for operation in pager.visible(set.operations()) {
        let targets = describe_known_targets(operation, &context.snapshot().directory);
        rows.push(Row { operation, targets });
    }
    let read = read_or_defer(&context, read_missing_targets(&context, set, &mut rows)).await;

    render(&OperationsPage {
        context: &context,
        set,
        rows,
        read_error: read.err(),
        pager,
    })
}

/// Reads from AWS the targets of the first rows that lack them. The calls run one at a time and end
/// at the first failure, to leave most of the rate limit for the gate.
async fn read_missing_targets(
    context: &PageContext,
    set: &AssessedSet,
    rows: &mut [Row<'_>],
) -> Result<(), DetailError> {
    let details = context.viewer.details();
    let rows_without_targets = rows.iter_mut().filter(|row| row.targets.is_none());
    for row in rows_without_targets.take(MAX_TARGET_READS) {
        let request = details.operation_request(set, &row.operation.id).await?;
        row.targets = Some(describe_request(&request, &context.snapshot().directory));
    }
    Ok(())
}

fn describe_known_targets(operation: &Operation, directory: &Directory) -> Option<String> {
    if let Some(outcome) = &operation.outcome
        && outcome.accounts > 0
    {
        let accounts = count(outcome.accounts, "account");
        let regions = count(outcome.regions.len(), "region");
        return Some(format!("{accounts} in {regions}"));
    }
    let request = operation.request.as_ref()?;
    Some(describe_request(request, directory))
}

fn describe_request(request: &OperationRequest, directory: &Directory) -> String {
    let ou_paths: Vec<&str> = request
        .ous
        .iter()
        .map(|ou| directory.ou_path(ou).unwrap_or(ou))
        .collect();
    let ous = list_names(&ou_paths);
    if request.has_unlisted_accounts() {
        return format!("{ous}, filtered by a list in S3");
    }
    let accounts = match request.accounts.as_slice() {
        [] if ou_paths.is_empty() => return "AWS names none".to_owned(),
        [] => return ous,
        [only] => directory.label(only),
        several => count(several.len(), "account"),
    };
    if ou_paths.is_empty() {
        return accounts;
    }
    match request.filter {
        Some(AccountFilterType::None) => ous,
        Some(AccountFilterType::Intersection) => format!("{accounts} in {ous}"),
        Some(AccountFilterType::Difference) => format!("{ous}, except {accounts}"),
        _ => format!("{ous}, and {accounts}"),
    }
}

/// Tells the template how long an operation took, in words, if it has ended.
fn duration_of(operation: &Operation) -> Option<String> {
    let duration = operation.ended_at?.since(operation.created_at);
    Some(ui::format_duration(duration))
}
