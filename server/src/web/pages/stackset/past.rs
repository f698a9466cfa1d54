//! A set's targets at an earlier time. The page shows nothing of today's set, which may be gone.

use askama::Template;
use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::model::SetId;

use super::target_filters::target_filters;
use crate::fleet::TargetQuery;
use crate::service::{Error, PastTargets, Result, find_set, targets_at};
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{FilterForm, Pager};

#[derive(Template)]
#[template(path = "stackset/past.html")]
struct PastPage<'a> {
    context: &'a PageContext,
    set_name: &'a str,
    /// The address of the set as it is today, if it still exists.
    present_href: Option<String>,
    filters: FilterForm<'a>,
    past: Result<PastTargets>,
    pager: Pager,
}

/// Lists the targets at the time that the parameter `at` names.
pub async fn list(context: &PageContext, set_key: &str) -> PageResult {
    let present_href = match find_set(context.fleet(), set_key) {
        Ok((_, set)) => Some(context.links().set_path(set)),
        Err(Error::NotFound(_)) if context.viewer.history().knows_set(set_key).await? => None,
        Err(error) => return Err(error),
    };

    let mut query: TargetQuery = context.address.parse_filters(&["at"])?;
    // The past cannot be sorted, but the form keeps the sort of the present list.
    query.sort = None;
    let places = context.address.place_query()?;
    let typed_time = context.address.param("at");
    let past = targets_at(&context.viewer, set_key, typed_time, &places, &query).await;
    let row_count = past.as_ref().map_or(0, |past| past.rows.len());

    render(&PastPage {
        context,
        set_name: SetId::from(set_key).name(),
        present_href,
        filters: target_filters(context, set_key, &context.fleet().unread().regions),
        past,
        pager: Pager::new(&context.address, row_count),
    })
}
