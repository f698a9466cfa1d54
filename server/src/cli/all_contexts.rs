//! `rollcall status --all-contexts` shows which release of a set each organization runs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;
use futures::future::join_all;
use itertools::Itertools;
use rollcall_core::model::is_masked;
use rollcall_core::model::words::list;
use serde::Serialize;
use serde_json::json;

use super::client::{Client, ClientError};
use super::direct::ReadScope;
use super::exit::Exit;
use super::format::{optional_text, print_heading, print_table};
use super::output::{print_json, print_line, sanitize};
use super::set_summary::{describe_instances, describe_rollout};
use super::source::Source;
use super::stages::describe_revisions;
use crate::config::{Context, FileSettings, read_contexts};
use crate::wire::{Release, StackSet};

/// What one context answered.
#[derive(Default, Serialize)]
struct ContextAnswer {
    name: String,
    organization_id: Option<String>,
    /// Why there is no answer.
    error: Option<String>,
    /// Whether something could not be read, so that the sets may be incomplete or old.
    has_unread: bool,
    stacksets: Vec<DeployedSet>,
}

#[derive(Serialize)]
struct DeployedSet {
    stackset: StackSet,
    /// The present release. It is `None` if the set's template could not be read.
    release: Option<Release>,
    instances_by_revision: BTreeMap<String, usize>,
    unknown_revisions: usize,
}

/// Compares the set called `set_name`, or else every set. Exits 3 if a context gave no answer.
pub async fn compare_contexts(
    source: &Source,
    set_name: Option<&str>,
    as_json: bool,
    file_settings: &FileSettings,
) -> anyhow::Result<Exit> {
    let contexts = read_contexts()?.into_iter();
    let questions = contexts.map(|context| ask(source, context, set_name, file_settings));
    let answers = join_all(questions).await;

    let all_sets = answers.iter().flat_map(|answer| &answer.stacksets);
    let names: BTreeSet<&str> = all_sets.map(|set| set.stackset.name.as_str()).collect();
    let is_any_missing = answers.iter().any(|answer| answer.error.is_some());
    if let Some(name) = set_name
        && names.is_empty()
        && !is_any_missing
    {
        bail!("No context knows a StackSet called {name}; check the name.");
    }
    if as_json {
        print_json(&json!({"contexts": answers}));
    } else {
        for name in names {
            print_set(name, &answers);
        }
        print_gaps(&answers);
    }
    Ok(if is_any_missing {
        Exit::NoVerdict
    } else {
        Exit::Success
    })
}

async fn ask(
    source: &Source,
    context: Context,
    set_name: Option<&str>,
    file_settings: &FileSettings,
) -> ContextAnswer {
    let name = context.name.clone();
    let scope = set_name.map_or(ReadScope::EverySet, ReadScope::Set);
    let outcome = match source
        .open_context(Some(context), scope, file_settings)
        .await
    {
        Ok(session) => read_sets(&session.client, set_name).await,
        Err(error) => Err(error),
    };
    match outcome {
        Ok(answer) => ContextAnswer { name, ..answer },
        Err(error) => ContextAnswer {
            name,
            error: Some(error.to_string()),
            ..ContextAnswer::default()
        },
    }
}

async fn read_sets(client: &Client, set_name: Option<&str>) -> anyhow::Result<ContextAnswer> {
    let sets = client.stacksets().await?.value;
    let mut answer = ContextAnswer {
        organization_id: client.status().await?.value.organization_id,
        has_unread: sets.has_unread(),
        ..ContextAnswer::default()
    };
    for set in sets.items {
        if set_name.is_none_or(|name| name == set.name) {
            answer.stacksets.push(read_set(client, set).await?);
        }
    }
    Ok(answer)
}

async fn read_set(client: &Client, stackset: StackSet) -> Result<DeployedSet, ClientError> {
    let releases = client.releases(&stackset.id, None).await?.value.items;
    let stages = client.stages(&stackset.id).await?.value.items;
    let mut set = DeployedSet {
        stackset,
        release: releases.into_iter().find(|release| release.is_present),
        instances_by_revision: BTreeMap::new(),
        unknown_revisions: 0,
    };
    for stage in stages {
        set.unknown_revisions += stage.unknown_revisions;
        for (revision, instances) in stage.instances_by_revision {
            *set.instances_by_revision.entry(revision).or_default() += instances;
        }
    }
    Ok(set)
}

fn print_set(name: &str, answers: &[ContextAnswer]) {
    let mut rows = Vec::new();
    let mut deployed = Vec::new();
    for answer in answers {
        let context = sanitize(&answer.name);
        let organization = optional_text(answer.organization_id.as_deref());
        let sets = answer.stacksets.iter();
        let sets = sets.filter(|set| set.stackset.name == name).collect_vec();
        if sets.is_empty() {
            let absence = answer.describe_absence().to_owned();
            let [template, instances, runs] = Default::default();
            rows.push([
                context.clone(),
                organization.clone(),
                template,
                absence,
                instances,
                runs,
            ]);
        }
        for set in sets {
            let revision = set.release.as_ref().map(|release| &release.revision[..]);
            rows.push([
                context.clone(),
                organization.clone(),
                sanitize(revision.unwrap_or("not known")),
                describe_rollout(&set.stackset),
                describe_instances(&set.stackset),
                sanitize(&describe_revisions(
                    &set.instances_by_revision,
                    set.unknown_revisions,
                )),
            ]);
            deployed.push((answer.name.as_str(), set.release.as_ref()));
        }
    }
    print_heading(&sanitize(name));
    let headings = [
        "CONTEXT",
        "ORGANIZATION",
        "TEMPLATE",
        "ROLLOUT",
        "INSTANCES",
        "THEY RUN",
    ];
    print_table(headings, rows);

    let known = deployed.into_iter();
    let releases = known.filter_map(|(context, release)| Some((context, release?)));
    for line in describe_differences(&releases.collect_vec()) {
        print_line(sanitize(&line));
    }
}

/// Says how the sets' releases differ. Each comes with the name of its context.
fn describe_differences(releases: &[(&str, &Release)]) -> Vec<String> {
    if releases.len() < 2 {
        return Vec::new();
    }
    let mut lines = Vec::new();
    let mut revisions = releases.iter().map(|(_, release)| &release.revision);
    if !revisions.all_equal() {
        lines.push("The templates differ.".to_owned());
    }
    let all_values = releases.iter().flat_map(|(_, release)| &release.parameters);
    for name in all_values.clone().map(|(name, _)| name).unique() {
        let mut values = Vec::new();
        for (context, release) in releases {
            let value = release.parameters.get(name);
            values.push((context, value.map_or("(none)", String::as_str)));
        }
        if !values.iter().map(|(_, value)| value).all_equal() {
            let mut clauses = values
                .iter()
                .map(|(context, value)| format!("{value} in {context}"));
            lines.push(format!("{name} is {}.", clauses.join(", ")));
        }
    }
    if lines.is_empty() {
        let contexts = list(releases.iter().map(|(context, _)| context));
        lines.push(format!(
            "The set itself has the same template and values in {contexts}. An instance with \
             overrides, or one that is behind, may have others."
        ));
    }
    let hidden_values = all_values.filter(|(_, value)| is_masked(value));
    let hidden_names = list(hidden_values.map(|(name, _)| name).unique());
    if !hidden_names.is_empty() {
        lines.push(format!(
            "AWS hides the value of {hidden_names}, which may differ."
        ));
    }
    lines
}

fn print_gaps(answers: &[ContextAnswer]) {
    for answer in answers {
        let name = &answer.name;
        if let Some(error) = &answer.error {
            print_line(format!("\n{}", sanitize(&format!("{name}: {error}"))));
        } else if answer.has_unread {
            print_line(format!(
                "\n{}: Not everything was read, so this may be incomplete or old.",
                sanitize(name)
            ));
        }
    }
}

impl ContextAnswer {
    /// Says why the answer lacks a set that another context has.
    fn describe_absence(&self) -> &'static str {
        if self.error.is_some() {
            "no answer"
        } else if self.has_unread {
            "not found"
        } else {
            "no such set"
        }
    }
}
