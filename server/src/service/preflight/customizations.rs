//! Follows the rules by which Customizations for Control Tower decides what to deploy, and where.

use std::collections::BTreeSet;

use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::words::list;
use rollcall_core::model::{AccountId, OperationStatus, Region};

use crate::service::lookup::find_one_account;
use crate::service::viewer::Viewer;
use crate::wire::{InstanceChange, PreflightRequest};

/// The accounts that have an instance of this set are those that Control Tower governs.
const BASELINE_SET: &str = "AWSControlTowerBP-BASELINE-CONFIG";

/// Whether Customizations would find nothing to update, leaving aside the values that are not known.
///
/// It compares the text of the template and the values that it is given, and it repeats an update
/// that did not succeed. If the set cannot be described, that counts as a change.
pub async fn is_unchanged(viewer: &Viewer, set: &AssessedSet, request: &PreflightRequest) -> bool {
    let Ok(description) = viewer.details().describe_set(set).await else {
        return false;
    };
    let Some((deployed, proposed)) = description.template.as_ref().zip(request.template.as_ref())
    else {
        return false;
    };
    let present_values = &description.definition.parameters;
    let mut values = request.parameters.iter().flatten();
    let mut unknown_names = request.unknown_parameters.iter();
    let newest_operation = set.operations().first();

    // Git may have changed the line endings of a checkout.
    deployed
        .trim_start_matches('\u{feff}')
        .lines()
        .eq(proposed.lines())
        && request.nested_templates.is_empty()
        && values.all(|(name, value)| {
            present_values
                .get(name.as_str())
                .is_some_and(|old| old == value)
        })
        && unknown_names.all(|name| present_values.contains_key(name.as_str()))
        && newest_operation.is_none_or(|operation| operation.status == OperationStatus::Succeeded)
}

/// Says why a set that Rollcall does not know might exist all the same. Customizations keeps its
/// sets in the management account, in its home region.
pub fn describe_doubt_about_absence(viewer: &Viewer, home_region: &str) -> Option<String> {
    let settings = viewer.settings();
    let snapshot = &viewer.fleet.snapshot;
    let directory = &snapshot.directory;
    let reads_region = settings
        .regions
        .as_ref()
        .is_none_or(|regions| regions.contains(&Region::from(home_region)));
    let mut administrators = settings.other_administrators(directory).into_iter();
    let reads_account = directory.is_management(&directory.organization.caller)
        || administrators.any(|administrator| directory.is_management(&administrator.account));
    let lists = snapshot.blind_spots.completeness(Topic::SetLists);
    if reads_region && reads_account && lists.is_complete() {
        return None;
    }
    Some(format!(
        "Rollcall has not read every list of sets, or not that of the management account in \
         {home_region}. So the set may exist, and this would be an update of it."
    ))
}

/// Returns the accounts that an OU of a manifest stands for. The error is a sentence for the user.
///
/// A name must match exactly, and does not include the OUs below it.
pub fn find_accounts_of_ou(name: &str, snapshot: &Snapshot) -> Result<BTreeSet<AccountId>, String> {
    if name == "Root" {
        return Ok(find_governed_accounts(snapshot));
    }
    let directory = &snapshot.directory;
    let segments: Vec<&str> = name.split(':').map(str::trim).collect();
    let path = format!("/{}", segments.join("/"));
    let mut similar_units = directory.find_units(&path).into_iter();
    let Some(ou) = similar_units.find(|ou| directory.ou_path(ou) == Some(&path)) else {
        return Err(format!(
            "The organization has no OU {path}, so it is taken for empty. Customizations needs the \
             whole path, such as Workloads:Prod, in the right letter case."
        ));
    };
    let accounts = directory.accounts().iter();
    let members = accounts.filter(|account| account.parent == *ou);
    Ok(members.map(|account| account.id.clone()).collect())
}

/// Says which of the accounts that a manifest names Customizations would leave out, if any.
pub fn describe_ungoverned_accounts(
    changes: &[InstanceChange],
    snapshot: &Snapshot,
) -> Option<String> {
    let directory = &snapshot.directory;
    let governed = find_governed_accounts(snapshot);
    let names = changes.iter().flat_map(|change| &change.targets.accounts);
    let ungoverned: Vec<&AccountId> = names
        .filter_map(|name| find_one_account(directory, name).ok())
        .map(|account| &account.id)
        .filter(|id| !governed.contains(*id) && !directory.is_management(id))
        .collect();
    if ungoverned.is_empty() {
        return None;
    }
    Some(format!(
        "The manifest names {}, which has no instance of {BASELINE_SET}. Customizations leaves \
         such an account out, and removes the instances that it has there.",
        list(ungoverned)
    ))
}

/// Returns the accounts that have Control Tower's baseline or, without that set, every member.
fn find_governed_accounts(snapshot: &Snapshot) -> BTreeSet<AccountId> {
    let mut sets = snapshot.sets.iter();
    if let Some(baseline) = sets.find(|set| set.summary.name == BASELINE_SET) {
        let instances = baseline.instances().iter();
        return instances
            .map(|instance| instance.place.account.clone())
            .collect();
    }
    let directory = &snapshot.directory;
    let ids = directory.accounts().iter().map(|account| &account.id);
    ids.filter(|id| !directory.is_management(id))
        .cloned()
        .collect()
}
