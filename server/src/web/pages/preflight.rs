//! Paste or upload a template, and see where its rollout would fail.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Path};

use super::plan::PreferenceFields;
use super::render::{Page, render};
use super::ui::Ui;
use super::widgets as w;
use crate::assess::preflight::Prediction;
use crate::assess::stackset::AssessedSet;
use crate::service::{Error, Result, find_set};
use crate::wire;

#[derive(Template)]
#[template(path = "stackset/preflight.html")]
struct PreflightPage<'a> {
    ui: &'a Ui,
    set: &'a AssessedSet,
    template: &'a str,
    parameters: &'a str,
    fields: PreferenceFields,
    outcome: Option<Result<Prediction>>,
}

pub async fn form(ui: Ui, Path(key): Path<String>) -> Page {
    let (_, set) = find_set(ui.fleet(), &key)?;
    // A real template may hold secrets, so only the demo offers its own to start from.
    let present = if ui.is_demo { ui.viewer.details().definition(set).await.ok() } else { None };
    let template = present.as_ref().and_then(|present| present.1.as_deref()).unwrap_or_default();
    render(&PreflightPage {
        ui: &ui,
        set,
        template,
        parameters: "",
        fields: PreferenceFields::of_main_rollout(set),
        outcome: None,
    })
}

pub async fn run(ui: Ui, Path(key): Path<String>, multipart: Multipart) -> Page {
    let (_, set) = find_set(ui.fleet(), &key)?;
    let too_large = |_| Error::BadRequest("The form could not be read. A template may have at most 1 MB.".to_owned());
    let form = read_form(multipart).await.map_err(too_large)?;
    let field = |name: &str| form.get(name).map_or("", String::as_str);
    let (template, fields) = (
        Some(field("file")).filter(|text| !text.is_empty()).unwrap_or(field("template")),
        PreferenceFields::typed(field),
    );
    let outcome = async {
        let request = wire::PreflightRequest {
            template: template.to_owned(),
            parameters: Some(parameters(field("parameters"))?),
            preferences: Some(fields.parse()?.into()),
        };
        ui.viewer.predictor().predict(ui.viewer.fleet.clone(), &key, request).await
    }
    .await;
    render(&PreflightPage { ui: &ui, set, template, parameters: field("parameters"), fields, outcome: Some(outcome) })
}

async fn read_form(mut multipart: Multipart) -> Result<HashMap<String, String>, MultipartError> {
    let mut form = HashMap::new();
    while let Some(field) = multipart.next_field().await? {
        form.insert(
            field.name().unwrap_or_default().to_owned(),
            encoding_rs::UTF_8.decode(&field.bytes().await?).0.into_owned(),
        );
    }
    Ok(form)
}

fn parameters(text: &str) -> Result<BTreeMap<String, String>> {
    let pair = |line: &str| {
        let (name, value) = line
            .split_once('=')
            .ok_or_else(|| Error::BadRequest("Write one parameter on each line, as Name=value.".to_owned()))?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    };
    text.lines().filter(|line| !line.trim().is_empty()).map(pair).collect()
}
