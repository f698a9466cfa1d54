//! Finds what may stop a deployment whatever its template says.
//!
//! A caution is only said, since it may no longer hold at the time of the deployment. A doubt also
//! keeps the prediction from passing.

use std::collections::{BTreeSet, HashSet};

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::preflight::{Candidate, InstanceAction};
use rollcall_core::assess::reasons::catalogue::Category;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::template::Template;
use rollcall_core::model::words::{count, list};
use rollcall_core::model::{AccountId, Place};

use crate::service::lookup::find_one_account;
use crate::wire::{InstanceChange, PreflightRequest};

/// The failures that come from the account or the region, and not from the template.
const FAILURES_OF_THE_PLACE: [Category; 5] = [
    Category::ExecutionRole,
    Category::AdministrationRole,
    Category::RegionDisabled,
    Category::AccountGate,
    Category::ScpDenied,
];

/// Returns a sentence for each thing about the set that is likely to get in the way.
pub fn find_cautions(
    set: &AssessedSet,
    request: &PreflightRequest,
    candidates: &[Candidate],
) -> Vec<String> {
    let mut cautions = Vec::new();
    cautions.extend(describe_lasting_failures(set, candidates));
    if set
        .operations()
        .iter()
        .any(|operation| operation.is_active())
    {
        cautions.push(
            "An operation is running on the set, and until it ends AWS refuses or queues another."
                .to_owned(),
        );
    }
    let changes = request.instances.as_deref().unwrap_or_default();
    cautions.extend(describe_wrong_kind_of_target(set, changes).map(str::to_owned));
    cautions
}

fn describe_lasting_failures(set: &AssessedSet, candidates: &[Candidate]) -> Option<String> {
    let reached: HashSet<&Place> = candidates.iter().map(|reached| &reached.place).collect();
    let mut failure_count = 0;
    let mut categories = BTreeSet::new();
    for cause in &set.verdict.causes {
        let category = cause.catalogue_entry.category;
        for &index in &cause.member_indexes {
            if FAILURES_OF_THE_PLACE.contains(&category)
                && reached.contains(&set.instances()[index].place)
            {
                failure_count += 1;
                categories.insert(category);
            }
        }
    }
    if failure_count == 0 {
        return None;
    }
    Some(format!(
        "{} failed last time with {}, and will fail again unless that has been fixed; `rollcall \
         status` says where.",
        count(failure_count, "instance"),
        list(categories)
    ))
}

fn describe_wrong_kind_of_target(
    set: &AssessedSet,
    changes: &[InstanceChange],
) -> Option<&'static str> {
    // A tool that lists all the instances of a set chooses the form of its calls by itself.
    let mut calls = changes
        .iter()
        .filter(|change| change.action != InstanceAction::Only);
    if set.summary.is_service_managed() {
        let lacks_ous = calls.any(|call| call.targets.ous.is_empty());
        lacks_ous.then_some(
            "AWS takes the accounts of a service-managed set only through OUs, so it will probably \
             refuse the call.",
        )
    } else {
        let has_ous = calls.any(|call| !call.targets.ous.is_empty());
        has_ous.then_some(
            "AWS takes no OUs for a self-managed set, so it will probably refuse the call.",
        )
    }
}

/// Says which closed accounts the request needs AWS to act in, if any. AWS skips such an account.
pub fn describe_closed_accounts(
    set: Option<&AssessedSet>,
    request: &PreflightRequest,
    directory: &Directory,
) -> Option<String> {
    let mut needed: BTreeSet<&AccountId> = BTreeSet::new();
    if let Some(set) = set.filter(|_| request.delete) {
        needed.extend(
            set.instances()
                .iter()
                .map(|instance| &instance.place.account),
        );
    }
    let mut retained = BTreeSet::new();
    for change in request.instances.iter().flatten() {
        let names = change.targets.accounts.iter();
        let accounts = names.filter_map(|name| find_one_account(directory, name).ok());
        let ids = accounts.map(|account| &account.id);
        match change.action {
            InstanceAction::Remove if change.retain_stacks => retained.extend(ids),
            // Beside OUs, the accounts may be those to leave out.
            InstanceAction::Add | InstanceAction::Remove if change.targets.ous.is_empty() => {
                needed.extend(ids);
            }
            _ => {}
        }
    }

    let closed: Vec<&AccountId> = needed
        .difference(&retained)
        .copied()
        .filter(|id| {
            directory
                .account(id)
                .is_some_and(|account| !account.is_usable())
        })
        .collect();
    if closed.is_empty() {
        return None;
    }
    Some(format!(
        "AWS creates and deletes no stack in a closed account, such as {}. An instance there can \
         be removed only by retaining its stack, and until then the set cannot be deleted.",
        closed[0]
    ))
}

/// Says which overrides are for parameters that the template lacks, if any.
pub fn describe_stray_overrides(changes: &[InstanceChange], template: &Template) -> Option<String> {
    let overrides = changes
        .iter()
        .flat_map(|change| &change.parameter_overrides);
    let stray_names: BTreeSet<&String> = overrides
        .flat_map(|values| values.keys())
        .filter(|name| template.parameter(name).is_none())
        .collect();
    if stray_names.is_empty() {
        return None;
    }
    Some(format!(
        "The template has no parameter {}, so AWS will probably refuse that override; check the \
         spelling and the letter case.",
        list(stray_names)
    ))
}
