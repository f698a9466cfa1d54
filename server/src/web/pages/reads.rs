//! How far the console can be trusted: what could not be read, why, and since when.

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::response::Redirect;
use serde::Deserialize;

use super::{Page, Ui, redirect_within, render, widgets as w};
use crate::collect::CollectSettings;
use crate::model::words::span;
use crate::model::{Read, Route};
use crate::web::error::Result;
use crate::web::guard::Operator;
use crate::web::{App, actions};

const ROWS_SHOWN: usize = 30;

#[derive(Template)]
#[template(path = "reads.html")]
struct ReadsPage<'a> {
    ui: &'a Ui,
    settings: &'a CollectSettings,
    /// Whatever else is unread, each with its subject.
    others: Vec<(String, &'a Read)>,
    /// Facts that are missing from sets that could otherwise be read.
    partial: Vec<(w::Link, &'a str)>,
    not_entered: usize,
}

pub async fn show(State(app): State<App>, ui: Ui) -> Page {
    let list_of =
        |route: &Route| format!("The StackSets of {} in {}", ui.directory.label(&route.account), route.region);
    let sets = ui.sets.iter().map(|set| (format!("StackSet {}", set.summary.name), &set.observed.read));
    let lists = ui.set_lists.iter().map(|(route, read)| (list_of(route), read));
    let is_readable = |account| ui.sites.of_account(account).iter().any(|site| site.observed.read.is_ok());
    let guessed = ui.guessed_regions.iter().filter(|(account, _)| is_readable(account));
    let guessed = guessed.map(|(account, read)| {
        (format!("The enabled regions of {}, which are guessed", ui.directory.label(account)), read)
    });
    let partial = ui.sets.iter().filter_map(|set| Some((set, set.data()?))).flat_map(|(set, data)| {
        data.targets_error
            .iter()
            .chain(&data.details_error)
            .map(|error| (ui.set_link(set), error.as_str()))
            .collect::<Vec<_>>()
    });
    let settings = &app.collector.settings;
    render(&ReadsPage {
        ui: &ui,
        settings,
        others: sets
            .chain(lists)
            .chain(guessed)
            .filter(|(_, read)| read.error.is_some() && read.state.is_unread())
            .take(ROWS_SHOWN)
            .collect(),
        partial: partial.take(ROWS_SHOWN).collect(),
        not_entered: ui
            .directory
            .accounts()
            .iter()
            .filter(|account| account.is_usable() && !settings.may_enter(account, &ui.directory))
            .count(),
    })
}

#[derive(Deserialize)]
pub struct RefreshForm {
    back: String,
    #[serde(default)]
    full: bool,
}

pub async fn refresh(
    State(app): State<App>,
    Operator(name): Operator,
    Form(form): Form<RefreshForm>,
) -> Result<Redirect> {
    actions::refresh(&app, form.full, name).await?;
    Ok(redirect_within(&form.back))
}
