//! A set's drift: when it was last checked, and which instances had drifted.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::fixes::Fix;
use rollcall_core::assess::fixes::set::SetFixes;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::Instance;

use crate::service::find_set;
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{FixBlock, Pager};

#[derive(Template)]
#[template(path = "stackset/drift.html")]
struct DriftPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    /// The command that starts a drift check.
    drift_check: Fix,
    drifted: Vec<&'a Instance>,
    pager: Pager,
}

pub async fn show(mut context: PageContext, Path(set_key): Path<String>) -> PageResult {
    context.narrow_to_accounts();
    let (_, set) = find_set(context.fleet(), &set_key)?;
    let fixes = SetFixes {
        set,
        snapshot: context.snapshot(),
    };
    let summary = "AWS checks for drift only when asked, and Rollcall never asks.";
    let pager = Pager::new(&context.address, set.verdict.drifted_indexes.len());
    let mut drifted = Vec::new();
    for &index in pager.visible(&set.verdict.drifted_indexes) {
        drifted.push(&set.instances()[index]);
    }
    render(&DriftPage {
        context: &context,
        set,
        drift_check: fixes.build_fix(summary, || vec![fixes.detect_drift()]),
        drifted,
        pager,
    })
}
