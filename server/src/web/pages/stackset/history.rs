//! A set's history: its revisions, a chart of its rollouts, and what changed when.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::Time;

use crate::service::{Error, Result, find_set, set_overview};
use crate::store::HistoryFilter;
use crate::web::links::link;
use crate::web::pages::context::PageContext;
use crate::web::pages::render::render;
use crate::web::pages::ui;
use crate::web::pages::widgets::{Chart, EventTable, RevisionList};

const MAX_CHART_SAMPLES: usize = 2000;

#[derive(Template)]
#[template(path = "stackset/history.html")]
struct SetHistoryPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    revisions: RevisionList<'a>,
    chart: Option<Chart>,
    table: EventTable<'a>,
    csv_href: String,
}

/// Shows a set's history. A set that has been deleted redirects to its part of the general history.
pub async fn show(context: PageContext, Path(set_key): Path<String>) -> Result<Response> {
    let history = context.viewer.history();
    let found = find_set(context.fleet(), &set_key);
    if matches!(found, Err(Error::NotFound(_))) && history.knows_set(&set_key).await? {
        let history_href = link("/history", &[("stackset", &set_key)]);
        return Ok(Redirect::to(&history_href).into_response());
    }
    let (_, set) = found?;
    let set_id = &set.summary.id;

    let samples = history.samples(set_id, MAX_CHART_SAMPLES).await?;
    let filter = HistoryFilter {
        stackset: Some(set_id.to_string()),
        includes_outages: true,
        ..HistoryFilter::default()
    };
    let table = EventTable::load(&context, &filter).await?;
    let overview = set_overview(&context.viewer, set).await;
    let revisions = RevisionList::all(&context, set, &overview);
    let page = render(&SetHistoryPage {
        context: &context,
        set,
        revisions,
        chart: Chart::new(&samples, Time::now()),
        table,
        csv_href: link(
            "/api/v1/history",
            &[("stackset", set_id), ("format", "csv")],
        ),
    })?;
    Ok(page.into_response())
}
