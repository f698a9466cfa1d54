//! What changed and when: overall, in one account, or in one set.

use askama::Template;
use axum::extract::{Path, State};

use super::chart::Chart;
use super::table::Choice;
use super::widgets::{self as w, widget};
use super::{Page, Ui, link, render};
use crate::assess::stackset::AssessedSet;
use crate::model::Time;
use crate::records::{Event, EventKind};
use crate::store::HistoryFilter;
use crate::web::App;
use crate::web::actions::{HistoryQuery, find_set};
use crate::web::error::Result;

const PAGE: usize = 50;
const MAX_SAMPLES: usize = 2000;

#[derive(Template)]
#[template(path = "widgets/events.html")]
struct EventTable<'a> {
    ui: &'a Ui,
    events: Vec<Event>,
    older: Option<String>,
}

widget!(EventTable<'_>);

impl<'a> EventTable<'a> {
    async fn load(app: &App, ui: &'a Ui, filter: &HistoryFilter) -> Result<Self> {
        let mut events =
            app.store.history(filter, Some(ui.param("before")).filter(|id| Event::is_id(id)), PAGE + 1).await?;
        let older = (events.len() > PAGE).then(|| ui.with("before", &events[PAGE - 1].id));
        events.truncate(PAGE);
        Ok(Self { ui, events, older })
    }
}

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    ui: &'a Ui,
    filter: &'a HistoryFilter,
    kind: Choice<'a>,
    table: EventTable<'a>,
}

pub async fn list(State(app): State<App>, ui: Ui) -> Page {
    let filter = ui.filters::<HistoryQuery>(&["before"])?.resolve(&ui)?;
    let table = EventTable::load(&app, &ui, &filter).await?;
    render(&HistoryPage { ui: &ui, filter: &filter, kind: ui.choice_of::<EventKind>("kind", "Kind"), table })
}

#[derive(Template)]
#[template(path = "stackset/history.html")]
struct SetHistoryPage<'a> {
    ui: &'a Ui,
    set: &'a AssessedSet,
    chart: Option<Chart>,
    table: EventTable<'a>,
    csv: String,
}

pub async fn of_set(State(app): State<App>, ui: Ui, Path(key): Path<String>) -> Page {
    let (_, set) = find_set(&ui, &key)?;
    let id = &set.summary.id;
    let chart = Chart::new(&app.store.samples(id, MAX_SAMPLES).await?, Time::now());
    let table =
        EventTable::load(&app, &ui, &HistoryFilter { stackset: Some(id.clone()), ..HistoryFilter::default() }).await?;
    render(&SetHistoryPage {
        ui: &ui,
        set,
        chart,
        table,
        csv: link("/api/v1/history", &[("stackset", id), ("format", "csv")]),
    })
}
