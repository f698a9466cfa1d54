//! Looks up the accounts and regions of the instances that a request adds, removes or updates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::preflight::{InstanceChange, Overrides};
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::model::{AccountId, Region};

use super::customizations::find_accounts_of_ou;
use crate::service::error::{Error, Result};
use crate::service::lookup::{find_one_account, find_unit};
use crate::wire::{self, AccountFilter, InstanceTargets};

/// A request may be about this many account-regions in all, which bounds its work.
const MAX_PLACES: usize = 200_000;
const MAX_CHANGES: usize = 10_000;

/// Resolves the request's changes to instances.
///
/// A name that the organization lacks selects nothing, and is added to `doubts`. The rest of the
/// prediction is still worth having, since it shows what that mistake would remove.
pub fn resolve_instance_changes(
    changes: &[wire::InstanceChange],
    snapshot: &Snapshot,
    doubts: &mut Vec<String>,
) -> Result<Vec<InstanceChange>> {
    let mut resolved = Vec::new();
    let mut place_count = 0;
    for change in changes {
        let accounts = resolve_accounts(&change.targets, snapshot, doubts);
        let regions = BTreeSet::from_iter(parse_regions(&change.targets.regions)?);
        place_count += accounts.len() * regions.len();
        if place_count > MAX_PLACES || changes.len() > MAX_CHANGES {
            return Err(Error::BadRequest(format!(
                "instances may have {MAX_CHANGES} entries, about {MAX_PLACES} instances in all; \
                 split the deployment."
            )));
        }
        resolved.push(InstanceChange {
            action: change.action,
            accounts,
            regions,
            overrides: change.parameter_overrides.as_ref().map(to_overrides),
            retains_stacks: change.retain_stacks,
        });
    }
    Ok(resolved)
}

pub fn parse_regions(names: &[String]) -> Result<Vec<Region>> {
    let regions = names.iter().map(|name| Region::parse(name.trim()));
    let parsed: Result<Vec<Region>, String> = regions.collect();
    parsed.map_err(|reason| Error::BadRequest(format!("{reason}.")))
}

fn to_overrides(values: &BTreeMap<String, String>) -> Overrides {
    let entries = values
        .iter()
        .map(|(name, value)| (name.into(), value.into()));
    Arc::new(entries.collect())
}

fn resolve_accounts(
    targets: &InstanceTargets,
    snapshot: &Snapshot,
    doubts: &mut Vec<String>,
) -> BTreeSet<AccountId> {
    let directory = &snapshot.directory;
    let mut named = BTreeSet::new();
    for id_or_name in &targets.accounts {
        // An instance can be in an account that has left the organization.
        match (
            AccountId::parse(id_or_name),
            find_one_account(directory, id_or_name),
        ) {
            (Ok(id), _) => named.extend([id]),
            (Err(_), Ok(account)) => named.extend([account.id.clone()]),
            (Err(_), Err(error)) => doubts.push(error.to_string()),
        }
    }

    let under_ous = targets
        .ous
        .iter()
        .map(|ou| find_accounts_under(ou, directory));
    let manifest_ous = targets.customizations_ous.iter();
    let mut in_ous = BTreeSet::new();
    for outcome in under_ous.chain(manifest_ous.map(|ou| find_accounts_of_ou(ou, snapshot))) {
        match outcome {
            Ok(accounts) => in_ous.extend(accounts),
            Err(doubt) => doubts.push(doubt),
        }
    }

    match targets.account_filter.unwrap_or(AccountFilter::Union) {
        AccountFilter::Union => &in_ous | &named,
        AccountFilter::Intersection => &in_ous & &named,
        AccountFilter::Difference => &in_ous - &named,
    }
}

/// Returns the accounts that a service-managed set reaches through an OU.
fn find_accounts_under(ou: &str, directory: &Directory) -> Result<BTreeSet<AccountId>, String> {
    let ou = find_unit(directory, ou).map_err(|error| error.to_string())?;
    let ids = directory.accounts().iter().map(|account| &account.id);
    let reached = ids.filter(|id| directory.is_account_in(id, &ou) && !directory.is_management(id));
    Ok(reached.cloned().collect())
}
