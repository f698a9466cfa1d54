//! How far the console can be trusted: what could not be read, why, and since when.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use rollcall_core::assess::findings::CLOSED_REGION_ADVICE;
use rollcall_core::model::PASSES_PER_EMPTY_PLACE_READ;
use rollcall_core::records::{EventSource, EventsRecord};
use serde::Deserialize;
use strum::VariantArray;

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui;
use crate::aws::Api;
use crate::collect::{CollectSettings, RefreshKind};
use crate::service::{DailyCalls, Operator, Result, RouteState, Viewer, alert_routes};
use crate::web::links::redirect_within;

const MAX_GROUPS: usize = 30;
const MAX_ACCOUNTS_PER_GROUP: usize = 5;

#[derive(Template)]
#[template(path = "reads.html")]
struct ReadsPage<'a> {
    context: &'a PageContext,
    settings: &'a CollectSettings,
    places_read: usize,
    place_count: usize,
    /// How many usable accounts the settings keep Rollcall out of.
    excluded_accounts: usize,
    daily_calls: DailyCalls,
    calls_since_start: usize,
    /// How well events are arriving, or `None` if no queue is configured.
    events: Option<EventsRecord>,
    /// The alert routes, or `None` if the database cannot be read.
    routes: Option<Vec<RouteState>>,
}

pub async fn show(context: PageContext) -> PageResult {
    let viewer = &context.viewer;
    let routes = alert_routes(viewer).await;
    let place_count = context.snapshot().inventories.all.len();
    let unread_places = context.fleet().unread().inventory_indexes.len();
    render(&ReadsPage {
        context: &context,
        settings: viewer.settings(),
        places_read: place_count - unread_places,
        place_count,
        excluded_accounts: count_excluded_accounts(viewer),
        daily_calls: DailyCalls::estimate(viewer),
        calls_since_start: count_calls(viewer),
        events: viewer.events(),
        routes,
    })
}

fn count_excluded_accounts(viewer: &Viewer) -> usize {
    let directory = &viewer.fleet.snapshot.directory;
    let settings = viewer.settings();
    directory
        .accounts()
        .iter()
        .filter(|account| account.is_usable() && !settings.may_enter(account, directory))
        .count()
}

fn count_calls(viewer: &Viewer) -> usize {
    let mut total = 0;
    for &api in Api::VARIANTS {
        total += viewer.calls(api).attempts as usize;
    }
    total
}

/// The fields of the forms that request a refresh.
#[derive(Deserialize)]
pub struct RefreshForm {
    /// The address to return to afterwards.
    back: String,
    /// Whether to run a full pass.
    #[serde(default)]
    full: bool,
}

pub async fn refresh(operator: Operator, Form(form): Form<RefreshForm>) -> Result<Redirect> {
    let kind = if form.full {
        RefreshKind::Full
    } else {
        RefreshKind::Ordinary
    };
    operator.refresh(kind).await?;
    Ok(redirect_within(&form.back))
}
