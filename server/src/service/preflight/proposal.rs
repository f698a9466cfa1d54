//! Turns a request into the proposal that a prediction examines.

use std::collections::BTreeSet;

use rollcall_core::assess::preflight::{Alongside, Omitted, Proposal, UnknownValues};
use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::assess::stackset::tolerance::validate;
use rollcall_core::model::{Preferences, Text};

use super::cautions::{describe_stray_overrides, find_cautions};
use super::children::parse_proposed_children;
use super::reach::{SetUpdate, UpdateReach};
use crate::service::error::{Error, Result};
use crate::service::template_pool::TemplatePermit;
use crate::service::viewer::Viewer;
use crate::wire::PreflightRequest;

pub async fn build_proposal(
    viewer: &Viewer,
    request: PreflightRequest,
    reach: &UpdateReach<'_>,
    permit: &TemplatePermit,
) -> Result<Proposal> {
    let cautions = match reach.set {
        Some(set) => find_cautions(set, &request, &reach.candidates),
        None => Vec::new(),
    };
    let preferences: Option<Preferences> = request.preferences.map(Into::into);
    if let Some(preferences) = &preferences {
        validate(preferences).map_err(Error::BadRequest)?;
    }
    let text = match request.template {
        Some(text) => text,
        None => read_own_template(viewer, reach).await?,
    };
    let template_bytes = text.len();
    let template = permit.parse_template(text).await?;
    let mut doubts = reach.doubts.clone();
    if let Some(changes) = &request.instances {
        doubts.extend(describe_stray_overrides(changes, &template));
    }
    let alongside = request.alongside.unwrap_or_default();

    let mut proposal = Proposal {
        changes_set: reach.set_update != SetUpdate::None || request.delete,
        children: parse_proposed_children(request.nested_templates, permit).await?,
        capabilities: request.capabilities.as_deref().map(normalize_capabilities),
        parameters: request.parameters.unwrap_or_default(),
        kept_parameters: BTreeSet::from_iter(request.keep_parameters),
        unknown_parameters: BTreeSet::from_iter(request.unknown_parameters),
        secret_parameters: BTreeSet::from_iter(request.secret_parameters),
        omitted: request.omitted_parameters,
        preferences,
        alongside: Alongside {
            set_names: BTreeSet::from_iter(alongside.stacksets),
            added_exports: BTreeSet::from_iter(alongside.added_exports),
            removed_exports: BTreeSet::from_iter(alongside.removed_exports),
        },
        doubts,
        cautions,
        ..Proposal::new(template, template_bytes)
    };
    if request.assume_unchanged {
        proposal.unknown_values = UnknownValues::AreUnchanged;
    } else if reach.set_update == SetUpdate::IfValuesDiffer {
        proposal.unknown_values = UnknownValues::DecideWhetherToUpdate;
    }
    if reach.set_update == SetUpdate::None {
        proposal.omitted = Some(Omitted::Keep);
    }
    if request.delete {
        proposal.instances_left_in_deleted_set = count_instances_left(reach);
    }
    Ok(proposal)
}

/// Reads the template of a set that is not updated. Its new instances would get that one.
async fn read_own_template(viewer: &Viewer, reach: &UpdateReach<'_>) -> Result<String> {
    let Some(set) = reach.set else {
        return Err(Error::BadRequest("A new set needs a template.".to_owned()));
    };
    let description = viewer.details().describe_set(set).await?;
    description.template.clone().ok_or_else(|| {
        Error::Upstream("AWS did not give the set's template; ask again.".to_owned())
    })
}

/// Counts the instances that the request does not remove. Those in closed accounts are no
/// candidates, and are left out.
fn count_instances_left(reach: &UpdateReach) -> usize {
    let Some(set) = reach.set else {
        return 0;
    };
    let existing = set.indexes_where(|state| state != InstanceState::Skipped);
    let candidates = reach.candidates.iter();
    let removed = candidates.filter(|candidate| candidate.step.removes());
    existing.len() - removed.count()
}

fn normalize_capabilities(names: &[String]) -> Vec<Text> {
    names
        .iter()
        .map(|name| name.trim().to_uppercase().into())
        .collect()
}
