//! Finds the set that a preflight request is about, and the instances that its update would reach.

use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::preflight::{Candidate, UpdateTargets, select_changed_instances};
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::AssessedSet;

use super::cautions::describe_closed_accounts;
use super::customizations::{
    describe_doubt_about_absence, describe_ungoverned_accounts, is_unchanged,
};
use super::instance_targets::{parse_regions, resolve_instance_changes};
use crate::fleet::Fleet;
use crate::service::error::{Error, Result};
use crate::service::lookup::{find_one_account, find_set, find_similar_set_name, find_unit};
use crate::service::viewer::Viewer;
use crate::wire::{PreflightRequest, PreflightTargets};

/// What an update would apply to.
pub struct UpdateReach<'a> {
    /// The set, or `None` if the request is about creating one.
    pub set: Option<&'a AssessedSet>,
    /// The instances that would be updated, created or removed.
    pub candidates: Vec<Candidate>,
    pub set_update: SetUpdate,
    /// A sentence or two about each part of the request that could not be resolved.
    pub doubts: Vec<String>,
}

/// Whether the set gets the request's template and values.
#[derive(Clone, Copy, PartialEq)]
pub enum SetUpdate {
    Certain,
    /// The deploy tool updates the set only if a value that is not known has changed.
    IfValuesDiffer,
    None,
}

/// Finds the set and the instances that `request` is about.
pub async fn find_update_reach<'a>(
    viewer: &'a Viewer,
    id_or_name: &str,
    request: &PreflightRequest,
) -> Result<UpdateReach<'a>> {
    check_combination_of_fields(request)?;
    let snapshot = &viewer.fleet.snapshot;
    let set = find_existing_set(&viewer.fleet, id_or_name, request)?;
    let mut doubts = Vec::new();
    if let (None, Some(home_region)) = (set, &request.customizations_region) {
        doubts.extend(describe_doubt_about_absence(viewer, home_region));
    }
    if let (Some(changes), Some(_)) = (&request.instances, &request.customizations_region) {
        doubts.extend(describe_ungoverned_accounts(changes, snapshot));
    }
    doubts.extend(describe_closed_accounts(set, request, &snapshot.directory));
    let set_update = find_set_update(viewer, set, request).await;

    let candidates = match &request.instances {
        Some(changes) => {
            let changes = resolve_instance_changes(changes, snapshot, &mut doubts)?;
            select_changed_instances(set, set_update != SetUpdate::None, &changes, snapshot)
        }
        None => select_targeted_instances(set, request, snapshot)?,
    };
    Ok(UpdateReach {
        set,
        candidates,
        set_update,
        doubts,
    })
}

fn check_combination_of_fields(request: &PreflightRequest) -> Result<()> {
    let needs_instances = request.delete || request.customizations_region.is_some();
    let complaint = match (&request.instances, &request.targets) {
        (Some(_), Some(_)) => "Give targets or instances, and not both.",
        (None, _) if request.template.is_none() => "Give a template.",
        (None, _) if needs_instances => "delete and customizations_region need instances.",
        _ => return Ok(()),
    };
    Err(Error::BadRequest(complaint.to_owned()))
}

async fn find_set_update(
    viewer: &Viewer,
    set: Option<&AssessedSet>,
    request: &PreflightRequest,
) -> SetUpdate {
    if request.template.is_none() {
        return SetUpdate::None;
    }
    let Some(set) = set.filter(|_| request.customizations_region.is_some()) else {
        return SetUpdate::Certain;
    };
    if !is_unchanged(viewer, set, request).await {
        SetUpdate::Certain
    } else if request.unknown_parameters.is_empty() || request.assume_unchanged {
        SetUpdate::None
    } else {
        SetUpdate::IfValuesDiffer
    }
}

fn select_targeted_instances(
    set: Option<&AssessedSet>,
    request: &PreflightRequest,
    snapshot: &Snapshot,
) -> Result<Vec<Candidate>> {
    let targets = match &request.targets {
        Some(typed) => resolve_targets(typed, &snapshot.directory)?,
        None => UpdateTargets::default(),
    };
    let candidates = match set {
        Some(set) => targets.select_existing_instances(set, snapshot),
        None => targets.select_new_instances(&snapshot.directory),
    };
    candidates.map_err(Error::BadRequest)
}

/// Finds the set to update. Returns `None` if the request is about a set that does not exist yet.
fn find_existing_set<'a>(
    fleet: &'a Fleet,
    id_or_name: &str,
    request: &PreflightRequest,
) -> Result<Option<&'a AssessedSet>> {
    match find_set(fleet, id_or_name) {
        Ok(_) if request.create => Err(Error::BadRequest(format!(
            "The StackSet {id_or_name} exists already, so it cannot be created."
        ))),
        Ok((_, set)) => Ok(Some(set)),
        Err(Error::NotFound(_)) if means_new_set(fleet, id_or_name, request) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether a request that names no known set is about creating one.
///
/// A misspelt name must not pass for a new set. Creating a set destroys nothing, so the prediction
/// would be a false all-clear. Unless the request says `create`, it must therefore have targets,
/// every set must be known, and none may have a similar name.
fn means_new_set(fleet: &Fleet, name: &str, request: &PreflightRequest) -> bool {
    if request.create || request.customizations_region.is_some() {
        return true;
    }
    let blind_spots = &fleet.snapshot.blind_spots;
    let knows_every_set = blind_spots.completeness(Topic::SetLists).is_complete();
    request.targets.is_some() && knows_every_set && find_similar_set_name(fleet, name).is_none()
}

/// Looks up the accounts, OUs and regions that the request names.
fn resolve_targets(typed: &PreflightTargets, directory: &Directory) -> Result<UpdateTargets> {
    let mut accounts = Vec::new();
    for id_or_name in &typed.accounts {
        // The account is part of the body and not of the address, so this is no "not found".
        let account = find_one_account(directory, id_or_name)
            .map_err(|error| Error::BadRequest(error.to_string()))?;
        accounts.push(account.id.clone());
    }
    let mut ous = Vec::new();
    for id_or_path in &typed.ous {
        ous.push(find_unit(directory, id_or_path)?);
    }
    Ok(UpdateTargets {
        accounts,
        ous,
        regions: parse_regions(&typed.regions)?,
    })
}
