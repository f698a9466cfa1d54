//! A set's "Instances" tab: every place that has or should have an instance.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::stackset::AssessedSet;

use super::past;
use super::target_filters::target_filters;
use crate::fleet::{TargetQuery, count_unverified_stacks};
use crate::service::{find_set, lists};
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{BlindSpotNotice, FilterForm, Pager, TargetTable};

#[derive(Template)]
#[template(path = "stackset/targets.html")]
struct TargetsPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    filters: FilterForm<'a>,
    table: TargetTable<'a>,
    pager: Pager,
    unverified_stacks: usize,
    blind_spots: BlindSpotNotice,
}

pub async fn list(mut context: PageContext, Path(set_key): Path<String>) -> PageResult {
    if context.address.asks_about_past() {
        return past::list(&context, &set_key).await;
    }
    context.accept_place_filter();
    let fleet = context.fleet();
    let (set_index, set) = find_set(fleet, &set_key)?;
    let query: TargetQuery = context.address.parse_filters(&[])?;
    let listed = lists::targets(fleet, set_index, &context.place_filter, &query);
    let pager = Pager::new(&context.address, listed.rows.len());

    render(&TargetsPage {
        context: &context,
        set,
        filters: target_filters(&context, &set.summary.id, &fleet.grid(set_index).regions),
        table: TargetTable::new(&context, set, pager.visible(&listed.rows)).sortable(),
        pager,
        unverified_stacks: count_unverified_stacks(fleet, set, &context.place_filter),
        blind_spots: BlindSpotNotice::for_list(&context, &listed.unread),
    })
}
