//! The API reference, rendered from the OpenAPI document.

use askama::Template;
use itertools::Itertools;
use serde_json::Value;

use super::render::{Page, render};
use super::ui::Ui;
use super::widgets as w;
use crate::web::api::DOCUMENT;

#[derive(Template)]
#[template(path = "reference.html")]
struct ReferencePage<'a> {
    ui: &'a Ui,
    introduction: &'static str,
    groups: Vec<(&'static str, Vec<Route>)>,
}

struct Route {
    method: String,
    path: &'static str,
    summary: String,
    /// Parameters, request body and response.
    sections: Vec<(&'static str, Vec<Field>)>,
}

struct Field {
    name: String,
    kind: String,
    about: &'static str,
}

pub async fn show(ui: Ui) -> Page {
    let routes = entries(&DOCUMENT["paths"]).flat_map(|(path, methods)| {
        entries(methods).map(move |(method, it)| (text(&it["tags"][0]), route(method, path, it)))
    });
    let groups = routes.into_group_map().into_iter().sorted_by_key(|(tag, _)| *tag).collect();
    render(&ReferencePage { ui: &ui, introduction: text(&DOCUMENT["info"]["description"]), groups })
}

fn route(method: &str, path: &'static str, operation: &'static Value) -> Route {
    let in_query = items(&operation["parameters"]).filter(|parameter| parameter["in"] == "query");
    let parameters = in_query.map(|it| Field {
        name: text(&it["name"]).to_owned(),
        kind: kind_of(&it["schema"]),
        about: text(&it["description"]),
    });
    let body_of = |message: &'static Value| fields("", &message["content"]["application/json"]["schema"]);
    let success = entries(&operation["responses"]).find(|(status, _)| status.starts_with('2'));
    let mut sections = vec![
        ("Query", parameters.collect()),
        ("Request", body_of(&operation["requestBody"])),
        ("Response", success.map(|(_, response)| body_of(response)).unwrap_or_default()),
    ];
    sections.retain(|(_, fields)| !fields.is_empty());
    Route {
        method: method.to_uppercase(),
        path,
        summary: [text(&operation["summary"]), text(&operation["description"])].join(" "),
        sections,
    }
}

/// Every field, nested ones under their dotted path.
fn fields(prefix: &str, schema: &'static Value) -> Vec<Field> {
    let schema = resolve(schema);
    let own = entries(&schema["properties"]).flat_map(|(name, property)| {
        let about = [property, &property["oneOf"][0], &property["oneOf"][1]]
            .into_iter()
            .map(|it| text(&it["description"]))
            .find(|it| !it.is_empty());
        let field =
            Field { name: format!("{prefix}{name}"), kind: kind_of(property), about: about.unwrap_or_default() };
        let inner = [
            fields(&format!("{prefix}{name}."), property),
            fields(&format!("{prefix}{name}[]."), &resolve(property)["items"]),
        ];
        [field].into_iter().chain(inner.into_iter().flatten())
    });
    own.chain(items(&schema["allOf"]).flat_map(|part| fields(prefix, part))).collect()
}

fn kind_of(schema: &'static Value) -> String {
    let is_nullable =
        items(&schema["oneOf"]).any(|it| it["type"] == "null") || items(&schema["type"]).any(|it| it == "null");
    let schema = resolve(schema);
    let kind =
        match (items(&schema["enum"]).map(text).join(", "), items(&schema["type"]).next().unwrap_or(&schema["type"])) {
            (values, _) if !values.is_empty() => values,
            _ if schema["format"] == "date-time" => "time".to_owned(),
            (_, kind) => kind.as_str().unwrap_or("object").to_owned(),
        };
    if is_nullable { format!("{kind}, or null") } else { kind }
}

fn resolve(schema: &'static Value) -> &'static Value {
    let target = schema["$ref"].as_str().and_then(|reference| DOCUMENT.pointer(reference.trim_start_matches('#')));
    target.or_else(|| items(&schema["oneOf"]).find(|it| it["type"] != "null")).map_or(schema, resolve)
}

fn entries(value: &'static Value) -> impl Iterator<Item = (&'static str, &'static Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn items(value: &'static Value) -> impl Iterator<Item = &'static Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &'static Value) -> &'static str {
    value.as_str().unwrap_or_default()
}
