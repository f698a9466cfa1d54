//! One search over sets, accounts, exports, stacks and deleted sets.

use askama::Template;
use rollcall_core::assess::organization::StackRef;

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui::{self, Link};
use crate::fleet::search;
use crate::service::{Error, Result};
use crate::web::links::link;

const MAX_DELETED_SETS: usize = 8;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    context: &'a PageContext,
    groups: Vec<ResultGroup>,
    /// Why the deleted sets could not be searched.
    history_error: Option<Error>,
}

/// The results of one kind.
struct ResultGroup {
    heading: &'static str,
    first_results: Vec<ResultRow>,
    total: usize,
    /// The address of the list that has all of them.
    all_href: String,
}

struct ResultRow {
    link: Link,
    description: String,
}

pub async fn show(context: PageContext) -> PageResult {
    let mut groups = Vec::new();
    let mut history_error = None;
    if let Some(text) = context.address.get("q") {
        groups = result_groups(&context, text.trim());
        match deleted_sets(&context, text.trim()).await {
            // The deleted sets follow the present ones, which are the first group.
            Ok(group) => groups.insert(1, group),
            Err(error) => history_error = Some(error),
        }
    }
    groups.retain(|group| group.total > 0);
    render(&SearchPage {
        context: &context,
        groups,
        history_error,
    })
}

/// Searches the fleet for `text`.
fn result_groups(context: &PageContext, text: &str) -> Vec<ResultGroup> {
    let results = search(context.fleet(), text);
    vec![
        ResultGroup {
            heading: "StackSets",
            first_results: to_rows(context, &results.sets.first, set_row),
            total: results.sets.total,
            all_href: link("/stacksets", &[("q", text)]),
        },
        ResultGroup {
            heading: "Accounts",
            first_results: to_rows(context, &results.accounts.first, account_row),
            total: results.accounts.total,
            all_href: link("/accounts", &[("q", text)]),
        },
        ResultGroup {
            heading: "Exports",
            first_results: to_rows(context, &results.export_names.first, export_row),
            total: results.export_names.total,
            all_href: link("/exports", &[("q", text), ("generated", "true")]),
        },
        ResultGroup {
            heading: "Stacks",
            first_results: to_rows(context, &results.stacks.first, stack_row),
            total: results.stacks.total,
            all_href: link("/stacks", &[("q", text)]),
        },
    ]
}

/// Searches the history for the deleted sets whose name contains `text`.
async fn deleted_sets(context: &PageContext, text: &str) -> Result<ResultGroup> {
    let deletions = context
        .viewer
        .history()
        .deletions_of_sets_named(text)
        .await?;
    let mut first_results = Vec::new();
    for deletion in deletions.iter().take(MAX_DELETED_SETS) {
        if let Some(set_id) = &deletion.stackset {
            first_results.push(ResultRow {
                link: Link {
                    href: link("/history", &[("stackset", set_id)]),
                    text: set_id.name().to_owned(),
                },
                description: format!("gone since {}", deletion.at.to_the_minute()),
            });
        }
    }
    Ok(ResultGroup {
        heading: "Deleted StackSets",
        first_results,
        total: deletions.len(),
        all_href: link("/history", &[("kind", "stackset_deleted")]),
    })
}

fn to_rows<T: Copy>(
    context: &PageContext,
    results: &[T],
    to_row: fn(&PageContext, T) -> ResultRow,
) -> Vec<ResultRow> {
    results
        .iter()
        .map(|&result| to_row(context, result))
        .collect()
}

fn set_row(context: &PageContext, set_index: usize) -> ResultRow {
    let set = &context.snapshot().sets[set_index];
    ResultRow {
        link: context.links().set(set),
        description: set.verdict.counts.sentence(),
    }
}

fn account_row(context: &PageContext, account_index: usize) -> ResultRow {
    let account = &context.snapshot().directory.accounts()[account_index];
    ResultRow {
        link: Link {
            href: format!("/accounts/{}", account.id),
            text: account.name.to_string(),
        },
        description: format!("{} {}", account.id, context.ou_path_of(&account.id)),
    }
}

fn export_row(context: &PageContext, name_index: usize) -> ResultRow {
    let export = &context.fleet().export_names()[name_index];
    let pinned = ui::number(export.pinned);
    let total = ui::number(export.total);
    ResultRow {
        link: context.links().export(&export.name),
        description: format!("pinned in {pinned} of {total}"),
    }
}

fn stack_row(context: &PageContext, stack_ref: StackRef) -> ResultRow {
    let snapshot = context.snapshot();
    let (inventory, stack) = snapshot.inventories.stack(stack_ref);
    let account = snapshot.directory.label(&inventory.place.account);
    ResultRow {
        link: context.links().stack(inventory, &stack.name),
        description: format!("{account} {}", inventory.place.region),
    }
}
