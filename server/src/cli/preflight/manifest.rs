//! Turns the manifest of Customizations for Control Tower into a request for each of its sets.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use itertools::Itertools;
use rollcall_core::assess::preflight::{InstanceAction, Omitted};
use rollcall_core::assess::template::node::{Content, Node};
use rollcall_core::model::words::list;
use rollcall_core::model::{Preferences, RegionConcurrency};

use super::parameters::{Parameters, value_text};
use super::planned::{GivenTemplates, PlannedDeployment, PlannedSet};
use crate::cli::template_file::TemplateFile;
use crate::config::{CUSTOMIZATIONS_PREFIX, Manifest, ManifestSet};
use crate::wire::{InstanceChange, InstanceTargets, PreflightRequest, StackSet};

/// Customizations acknowledges these in every call.
const CAPABILITIES: [&str; 2] = ["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"];

/// Reads the files that a manifest names. `path` is the manifest's own.
pub fn plan_manifest(
    manifest: &Manifest,
    path: &Path,
    given: &GivenTemplates,
) -> anyhow::Result<PlannedDeployment> {
    if let Some(method) = manifest.unknown_methods.first() {
        bail!("There is no deploy_method {method:?}; write stack_set, scp or rcp.");
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut deployment = PlannedDeployment::default();
    for set in &manifest.sets {
        let planned = plan_set(set, manifest, folder, given)
            .map_err(|error| anyhow!("For {}: {error}", set.name))?;
        deployment.sets.push(planned);
    }
    if manifest.has_policies {
        let note = "The manifest's policies, such as service control policies, are not checked.";
        deployment.notes.push(note.to_owned());
    }
    if !manifest.octal_ids.is_empty() {
        deployment.notes.push(format!(
            "Put {} in quotes. Customizations may read that as an octal number, and then remove \
             the account's instances. This report takes it for the id that it looks like.",
            list(&manifest.octal_ids)
        ));
    }
    Ok(deployment)
}

/// Finds the manifest's sets among the `existing` ones, and adds those that it would delete.
pub fn match_existing_sets(
    deployment: &mut PlannedDeployment,
    manifest: &Manifest,
    existing: &[StackSet],
) {
    for set in existing {
        let home_region = manifest.home_region.as_deref();
        if !set.name.starts_with(CUSTOMIZATIONS_PREFIX)
            || home_region.is_some_and(|home| home != set.region.as_str())
        {
            continue;
        }
        let mut is_in_manifest = false;
        for planned in &mut deployment.sets {
            if planned.name == set.name {
                planned.id = Some(set.id.to_string());
                is_in_manifest = true;
            }
        }
        if !is_in_manifest && manifest.deletes_sets {
            deployment.sets.push(plan_deletion(set));
        }
    }
}

fn plan_deletion(set: &StackSet) -> PlannedSet {
    let no_instances = InstanceChange::new(InstanceAction::Only, InstanceTargets::default());
    let note = "The manifest does not have this set, and has enable_stack_set_deletion. So \
                Customizations deletes it, provided that it has Customizations' tag.";
    PlannedSet {
        name: set.name.clone(),
        id: Some(set.id.to_string()),
        request: Some(PreflightRequest {
            instances: Some(vec![no_instances]),
            delete: true,
            preferences: Some(default_preferences().into()),
            ..PreflightRequest::default()
        }),
        doubts: Vec::new(),
        notes: vec![note.to_owned()],
    }
}

fn plan_set(
    set: &ManifestSet,
    manifest: &Manifest,
    folder: &Path,
    given: &GivenTemplates,
) -> anyhow::Result<PlannedSet> {
    let regions = set.regions.iter().map(ToString::to_string).collect_vec();
    let home_region = manifest.home_region.clone().or(regions.first().cloned());
    let targets = InstanceTargets {
        accounts: set.accounts.clone(),
        customizations_ous: set.ous.clone(),
        regions,
        ..InstanceTargets::default()
    };
    let mut request = PreflightRequest {
        instances: Some(vec![InstanceChange::new(InstanceAction::Only, targets)]),
        preferences: Some(default_preferences().into()),
        ..PreflightRequest::default()
    };
    let mut planned = PlannedSet {
        name: set.name.clone(),
        ..PlannedSet::default()
    };

    let named_file = set
        .template_file
        .as_deref()
        .context("give it a resource_file.")?;
    let local_file = (!is_in_s3(named_file)).then(|| folder.join(named_file));
    if let Some(path) = given.file_for(&set.name).or(local_file) {
        let file = TemplateFile::read(&path)?;
        given.put_into(&mut request, &set.name, &file, &path)?;
        request.customizations_region = home_region;
        request.capabilities = Some(CAPABILITIES.map(str::to_owned).into());
        request.omitted_parameters = Some(Omitted::Default);
        put_parameters(&mut request, set, folder, &file)?;
    } else {
        planned.lacks_template("is in S3");
    }
    if set.parameter_file.is_some() && !set.parameters.is_empty() {
        let doubt = "It has both parameters and a parameter_file, and Customizations may then use \
                     neither; remove one.";
        planned.doubts.push(doubt.to_owned());
    }
    planned.request = Some(request);
    Ok(planned)
}

fn put_parameters(
    request: &mut PreflightRequest,
    set: &ManifestSet,
    folder: &Path,
    file: &TemplateFile,
) -> anyhow::Result<()> {
    let mut parameters = Parameters::default();
    match &set.parameter_file {
        Some(address) if is_in_s3(address) => {
            let declared = file.template.section("Parameters");
            request.unknown_parameters = declared.map(|(name, _)| name.to_owned()).collect();
        }
        Some(path) => parameters.add_file(&folder.join(path))?,
        None => {
            for entry in &set.parameters {
                add_entry(&mut parameters, entry)?;
            }
        }
    }
    let values = request.parameters.insert(Default::default());
    for (name, written) in parameters.values {
        match resolve_value(&written) {
            Some(value) => values.extend([(name, value)]),
            None => request.unknown_parameters.push(name),
        }
    }
    Ok(())
}

fn add_entry(parameters: &mut Parameters, entry: &Node) -> anyhow::Result<()> {
    let name = entry.get("parameter_key").and_then(Node::text);
    let value = match entry.get("parameter_value") {
        Some(node) if matches!(node.content, Content::Null) => Some(String::new()),
        other => other.and_then(value_text),
    };
    let (name, value) = name.zip(value).with_context(|| {
        let line = entry.line;
        format!("the parameter on line {line} needs a parameter_key and a parameter_value.")
    })?;
    parameters.add_value(name, value)
}

/// Returns the value that Customizations sends, or `None` if it looks a part up as it deploys.
///
/// It takes a value with commas for a list, and removes the spaces around each item.
fn resolve_value(written: &str) -> Option<String> {
    let is_list = written.contains(',');
    let mut items = Vec::new();
    for item in written.split(',') {
        let item = if is_list { item.trim() } else { item };
        let keyword = item
            .strip_prefix("$[")
            .and_then(|rest| rest.strip_suffix(']'));
        if item.contains("$[alfred_") {
            return None;
        }
        items.push(keyword.unwrap_or(item));
    }
    Some(items.join(","))
}

fn is_in_s3(address: &str) -> bool {
    address.contains("://")
}

/// Returns the preferences that Customizations has unless its own stack is given others.
fn default_preferences() -> Preferences {
    Preferences {
        failure_tolerance_percentage: Some(10),
        max_concurrent_percentage: Some(100),
        region_concurrency: Some(RegionConcurrency::Parallel),
        ..Preferences::default()
    }
}
