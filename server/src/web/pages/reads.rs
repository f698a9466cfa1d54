//! How far the console can be trusted: what could not be read, why, and since when.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use serde::Deserialize;

use super::render::{Page, render};
use super::ui::Ui;
use super::widgets as w;
use crate::collect::CollectSettings;
use crate::model::words::span;
use crate::model::{Read, Route};
use crate::service::{Operator, Result};
use crate::web::links::redirect_within;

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

pub async fn show(ui: Ui) -> Page {
    let list_of = |route: &Route| {
        format!("The StackSets of {} in {}", ui.snapshot().directory.label(&route.account), route.region)
    };
    let sets = ui.snapshot().sets.iter().map(|set| (format!("StackSet {}", set.summary.name), &set.observed.read));
    let lists = ui.snapshot().set_lists.iter().map(|(route, read)| (list_of(route), read));
    let is_readable = |account| ui.snapshot().sites.of_account(account).iter().any(|site| site.observed.read.is_ok());
    let guessed = ui.snapshot().guessed_regions.iter().filter(|(account, _)| is_readable(account));
    let guessed = guessed.map(|(account, read)| {
        (format!("The enabled regions of {}, which are guessed", ui.snapshot().directory.label(account)), read)
    });
    let partial = ui.snapshot().sets.iter().filter_map(|set| Some((set, set.data()?))).flat_map(|(set, data)| {
        data.targets_error
            .iter()
            .chain(&data.details_error)
            .map(|error| (ui.set_link(set), error.as_str()))
            .collect::<Vec<_>>()
    });
    let settings = ui.viewer.settings();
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
            .snapshot()
            .directory
            .accounts()
            .iter()
            .filter(|account| account.is_usable() && !settings.may_enter(account, &ui.snapshot().directory))
            .count(),
    })
}

#[derive(Deserialize)]
pub struct RefreshForm {
    back: String,
    #[serde(default)]
    full: bool,
}

pub async fn refresh(operator: Operator, Form(form): Form<RefreshForm>) -> Result<Redirect> {
    operator.refresh(form.full).await?;
    Ok(redirect_within(&form.back))
}
