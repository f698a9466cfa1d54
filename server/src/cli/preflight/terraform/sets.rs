//! Gathers the resources of a plan by the set that they belong to, and makes each set's request.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::anyhow;
use itertools::Itertools;
use rollcall_core::assess::preflight::Omitted;
use rollcall_core::assess::template::Template;
use rollcall_core::model::is_masked;
use serde_json::Value;

use super::instances::{Doubt, ONE_REGION, SEVERAL_REGIONS, plan_deletion, plan_new_state};
use super::plan_file::{
    Change, Plan, ResourceChange, is_marked, read_preferences, text, text_map, texts,
};
use crate::cli::preflight::planned::{GivenTemplates, PlannedDeployment, PlannedSet};
use crate::cli::template_file::TemplateFile;
use crate::wire::{InstanceChange, PreflightRequest};

const SET: &str = "aws_cloudformation_stack_set";
const ACCOUNT_TYPES: [&str; 2] = ["aws_organizations_account", "awscc_organizations_account"];

/// Reads the plan at `path`. The result also has the sets that do not change, without a request.
pub fn plan_terraform(path: &Path, given: &GivenTemplates) -> anyhow::Result<PlannedDeployment> {
    let plan = Plan::read(path)?;
    let mut planner = Planner {
        path,
        given,
        sets: BTreeMap::new(),
    };
    for resource in plan
        .resources()
        .filter(|resource| resource.resource_type == SET)
    {
        planner
            .add_set(resource)
            .map_err(|error| anyhow!("For {}: {error}", resource.address))?;
    }
    for resource in plan
        .resources()
        .filter(|resource| resource.change.changes_aws())
    {
        if [ONE_REGION, SEVERAL_REGIONS].contains(&resource.resource_type.as_str()) {
            planner.add_instances(resource)?;
        } else if has_set_of_another_kind(resource) {
            planner.add_unreadable(
                resource,
                "manages a StackSet in a way that Rollcall cannot follow",
            );
        } else if takes_account_out_of_ou(resource) {
            planner.add_unreadable(
                resource,
                "takes an account out of its OU, and automatic deployments may then delete its \
                 stacks; `rollcall preview-move` shows which",
            );
        }
    }

    let mut sets = planner.sets.into_values().flatten().collect_vec();
    if !plan.deferred_changes.is_empty() {
        sets.push(PlannedSet {
            name: "Deferred changes".to_owned(),
            doubts: vec!["Terraform has put off some changes, which may be to sets.".to_owned()],
            ..PlannedSet::default()
        });
    }
    Ok(PlannedDeployment {
        sets,
        notes: Vec::new(),
    })
}

fn has_set_of_another_kind(resource: &ResourceChange) -> bool {
    let Change { before, after, .. } = &resource.change;
    let bodies = [before, after].map(|side| text(&side["template_body"]).unwrap_or_default());
    let is_parent_of_set = resource.resource_type == "aws_cloudformation_stack"
        && bodies
            .iter()
            .any(|body| body.contains("AWS::CloudFormation::StackSet"));
    is_parent_of_set || resource.resource_type == "awscc_cloudformation_stack_set"
}

fn takes_account_out_of_ou(resource: &ResourceChange) -> bool {
    let change = &resource.change;
    let is_account = ACCOUNT_TYPES.contains(&resource.resource_type.as_str());
    let is_moved = change.updates() && (change.edits("parent_id") || change.edits("parent_ids"));
    is_account && (is_moved || change.deletes())
}

struct Planner<'a> {
    path: &'a Path,
    given: &'a GivenTemplates<'a>,
    /// The sets by name. With several providers, a plan can have several of one name.
    sets: BTreeMap<String, Vec<PlannedSet>>,
}

impl Planner<'_> {
    fn add_set(&mut self, resource: &ResourceChange) -> anyhow::Result<()> {
        let change = &resource.change;
        let old_name = text(&change.before["name"]);
        let new_name = text(&change.after["name"]);
        let mut old_set = old_name.map(|name| PlannedSet {
            name: name.to_owned(),
            id: text(&change.before["stack_set_id"]).map(str::to_owned),
            ..PlannedSet::default()
        });
        if let Some(set) = &mut old_set
            && change.deletes()
        {
            request_of(set).delete = true;
        }

        if change.creates() || change.updates() {
            // A replacement under another name makes a second set.
            let same_set = old_set.take_if(|_| old_name == new_name);
            match same_set.or(new_name.map(new_set)) {
                Some(mut set) => {
                    self.put_definition(&mut set, change)?;
                    self.insert(set);
                }
                None => self.add_unreadable(resource, "has a name that the plan does not give"),
            }
        }
        if let Some(set) = old_set {
            self.insert(set);
        }
        Ok(())
    }

    fn insert(&mut self, set: PlannedSet) {
        self.sets.entry(set.name.clone()).or_default().push(set);
    }

    /// Puts the new template, values and preferences into the set's request.
    fn put_definition(&self, set: &mut PlannedSet, change: &Change) -> anyhow::Result<()> {
        let after = &change.after;
        let given_path = self.given.file_for(&set.name);
        // With a URL, the body in the plan is only what the set has today.
        let has_url = text(&after["template_url"]).is_some() || change.is_unknown("template_url");
        let file = match (text(&after["template_body"]), &given_path) {
            (Some(body), _) if !has_url => TemplateFile {
                text: body.to_owned(),
                template: Template::parse(body)?,
            },
            (_, Some(path)) => TemplateFile::read(path)?,
            (_, None) if has_url => {
                set.lacks_template("is in S3");
                return Ok(());
            }
            (_, None) => {
                set.lacks_template("is not known until the plan is applied");
                return Ok(());
            }
        };

        let values = text_map(&after["parameters"]);
        for (name, _) in values.iter().filter(|(_, value)| is_masked(value)) {
            set.doubts.push(format!(
                "Terraform would send the stars that AWS shows for {name} as its new value. Give \
                 the real value, and do not list it in ignore_changes."
            ));
        }
        let name = set.name.clone();
        let request = request_of(set);
        let path = given_path.as_deref().unwrap_or(self.path);
        self.given.put_into(request, &name, &file, path)?;
        request.parameters = Some(values);
        // One unknown value often makes the provider call all of them unknown.
        request.unknown_parameters =
            marked_parameters(&change.after_unknown["parameters"], &file.template);
        for marks in [&change.before_sensitive, &change.after_sensitive] {
            let names = marked_parameters(&marks["parameters"], &file.template);
            request.secret_parameters.extend(names);
        }
        request.hide_values |= change.is_sensitive("template_body");
        request.omitted_parameters = Some(Omitted::Default);
        if !change.is_unknown("capabilities") {
            request.capabilities = Some(texts(&after["capabilities"]));
        }
        request.preferences = Some(read_preferences(after)?.into());
        Ok(())
    }

    fn add_instances(&mut self, resource: &ResourceChange) -> anyhow::Result<()> {
        let change = &resource.change;
        if change.deletes() {
            let calls = plan_deletion(resource).map(|removal| vec![removal]);
            self.add_calls(resource, &change.before, calls)?;
        }
        if change.creates() || change.updates() {
            self.add_calls(resource, &change.after, plan_new_state(resource))?;
        }
        Ok(())
    }

    /// Adds `calls` to the set that `attributes` name, which are one side of `resource`.
    fn add_calls(
        &mut self,
        resource: &ResourceChange,
        attributes: &Value,
        calls: Result<Vec<InstanceChange>, Doubt>,
    ) -> anyhow::Result<()> {
        let Some(name) = text(&attributes["stack_set_name"]) else {
            let doubt = "belongs to a set that the plan does not name; refer to the set's name, \
                         and not to its id";
            self.add_unreadable(resource, doubt);
            return Ok(());
        };
        let sets = self.sets.entry(name.to_owned()).or_default();
        if sets.is_empty() {
            sets.push(PlannedSet {
                name: name.to_owned(),
                ..PlannedSet::default()
            });
        }
        let [set] = &mut sets[..] else {
            self.add_unreadable(resource, "belongs to one of several sets of the same name");
            return Ok(());
        };

        match calls {
            Ok(calls) if calls.is_empty() => {}
            Ok(calls) => {
                let request = request_of(set);
                request.instances.get_or_insert_default().extend(calls);
                if request.preferences.is_none() {
                    request.preferences = Some(read_preferences(attributes)?.into());
                }
                if resource.change.is_sensitive("parameter_overrides") {
                    for side in [&resource.change.before, &resource.change.after] {
                        let names = text_map(&side["parameter_overrides"]).into_keys();
                        request.secret_parameters.extend(names);
                    }
                }
            }
            Err(doubt) => set.doubts.push(format!("{} {doubt}.", resource.address)),
        }
        Ok(())
    }

    /// Adds a resource of which not even the set is known.
    fn add_unreadable(&mut self, resource: &ResourceChange, doubt: &str) {
        self.insert(PlannedSet {
            name: resource.address.clone(),
            doubts: vec![format!("It {doubt}.")],
            ..PlannedSet::default()
        });
    }
}

fn new_set(name: &str) -> PlannedSet {
    let mut set = PlannedSet {
        name: name.to_owned(),
        ..PlannedSet::default()
    };
    request_of(&mut set).create = true;
    set
}

/// Returns the set's request, which begins as one that changes nothing.
fn request_of(set: &mut PlannedSet) -> &mut PreflightRequest {
    set.request.get_or_insert_with(|| PreflightRequest {
        instances: Some(Vec::new()),
        ..PreflightRequest::default()
    })
}

/// Returns the names of the template's parameters that have a mark in `marks`.
fn marked_parameters(marks: &Value, template: &Template) -> Vec<String> {
    let names = template.section("Parameters").map(|(name, _)| name);
    let marked = names.filter(|name| is_marked(marks, name));
    marked.map(str::to_owned).collect()
}
