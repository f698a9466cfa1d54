//! Works out which calls the AWS provider makes for the resources that hold stack instances.

use rollcall_core::assess::preflight::InstanceAction;
use serde_json::Value;

use super::plan_file::{Change, ResourceChange, text, text_map, texts};
use crate::wire::{AccountFilter, InstanceChange, InstanceTargets};

/// A resource of this type has the instances of one region, in one account or in some OUs.
pub const ONE_REGION: &str = "aws_cloudformation_stack_set_instance";
/// A resource of this type has lists of accounts and regions, which can be edited in place.
pub const SEVERAL_REGIONS: &str = "aws_cloudformation_stack_instances";

/// The attributes whose edit makes the provider update the instances that stay.
const REDEPLOYING_ATTRIBUTES: [&str; 2] = ["parameter_overrides", "operation_preferences"];

/// Says what a plan leaves open, in words that fit after a resource's address.
pub type Doubt = String;

/// Returns the removal of a resource that is deleted or replaced.
pub fn plan_deletion(resource: &ResourceChange) -> Result<InstanceChange, Doubt> {
    let before = &resource.change.before;
    Ok(removal_of(read_targets(before)?, before))
}

/// Returns the calls for a resource that is created, replaced, or updated in place.
pub fn plan_new_state(resource: &ResourceChange) -> Result<Vec<InstanceChange>, Doubt> {
    let change = &resource.change;
    refuse_unknown_targets(change)?;
    let new_targets = read_targets(&change.after)?;
    let mut calls = Vec::new();
    if change.creates() {
        calls.push(with_overrides(InstanceAction::Add, new_targets, change)?);
        return Ok(calls);
    }

    let mut redeploys = REDEPLOYING_ATTRIBUTES.iter().any(|name| change.edits(name));
    if resource.resource_type == SEVERAL_REGIONS {
        calls = plan_edited_lists(&read_targets(&change.before)?, &new_targets, change)?;
    } else {
        redeploys |= change.edits("deployment_targets");
    }
    if redeploys {
        calls.push(with_overrides(InstanceAction::Update, new_targets, change)?);
    }
    Ok(calls)
}

/// For each list that loses entries, the provider deletes the instances of those entries and of the
/// other lists as they now are. It does so even for a list of accounts to leave out. If any list
/// gains entries, it then creates all the instances that are missing.
fn plan_edited_lists(
    old: &InstanceTargets,
    new: &InstanceTargets,
    change: &Change,
) -> Result<Vec<InstanceChange>, Doubt> {
    let lists: [fn(&mut InstanceTargets) -> &mut Vec<String>; 3] = [
        |targets| &mut targets.regions,
        |targets| &mut targets.accounts,
        |targets| &mut targets.ous,
    ];
    let mut calls = Vec::new();
    let mut gains_entries = false;
    for list_of in lists {
        let mut old_entries = list_of(&mut old.clone()).clone();
        let mut removed = new.clone();
        let new_entries = std::mem::take(list_of(&mut removed));
        gains_entries |= new_entries.iter().any(|entry| !old_entries.contains(entry));
        old_entries.retain(|entry| !new_entries.contains(entry));
        if !old_entries.is_empty() {
            *list_of(&mut removed) = old_entries;
            calls.push(removal_of(removed, &change.after));
        }
    }
    if gains_entries {
        calls.push(with_overrides(InstanceAction::Add, new.clone(), change)?);
    }
    Ok(calls)
}

fn removal_of(targets: InstanceTargets, attributes: &Value) -> InstanceChange {
    InstanceChange {
        retain_stacks: attributes["retain_stack"] == true || attributes["retain_stacks"] == true,
        ..InstanceChange::new(InstanceAction::Remove, targets)
    }
}

fn with_overrides(
    action: InstanceAction,
    targets: InstanceTargets,
    change: &Change,
) -> Result<InstanceChange, Doubt> {
    if change.is_unknown("parameter_overrides") {
        return Err("has overrides that are not known until the plan is applied".to_owned());
    }
    Ok(InstanceChange {
        parameter_overrides: Some(text_map(&change.after["parameter_overrides"])),
        ..InstanceChange::new(action, targets)
    })
}

/// A list may be known only in part. An attribute that is unknown as a whole is absent, and
/// [`read_targets`] refuses that.
fn refuse_unknown_targets(change: &Change) -> Result<(), Doubt> {
    let is_partly_known = |name: &str| change.after[name].is_array() && change.is_unknown(name);
    if change.is_unknown("deployment_targets")
        || is_partly_known("accounts")
        || is_partly_known("regions")
    {
        return Err("has targets that are not known until the plan is applied".to_owned());
    }
    Ok(())
}

fn read_targets(attributes: &Value) -> Result<InstanceTargets, Doubt> {
    let mut targets = match attributes["deployment_targets"].get(0) {
        Some(block) => read_deployment_targets(block)?,
        None => {
            let mut accounts = texts(&attributes["accounts"]);
            accounts.extend(text(&attributes["account_id"]).map(str::to_owned));
            InstanceTargets {
                accounts,
                ..InstanceTargets::default()
            }
        }
    };
    targets.regions = texts(&attributes["regions"]);
    // Version 6 of the provider has a new name for the instance's region. On the resource with a
    // list of regions, `region` is that of the set.
    if attributes.get("regions").is_none() && attributes.get("retain_stacks").is_none() {
        let region = text(&attributes["stack_set_instance_region"]).or(text(&attributes["region"]));
        targets.regions.extend(region.map(str::to_owned));
    }
    if targets.regions.is_empty() || (targets.accounts.is_empty() && targets.ous.is_empty()) {
        return Err(
            "has an account or a region that the plan does not give; write both out".to_owned(),
        );
    }
    Ok(targets)
}

fn read_deployment_targets(block: &Value) -> Result<InstanceTargets, Doubt> {
    if text(&block["accounts_url"]).is_some() {
        return Err("has its accounts in S3, which Rollcall does not read".to_owned());
    }
    let mut targets = InstanceTargets {
        accounts: texts(&block["accounts"]),
        ous: texts(&block["organizational_unit_ids"]),
        ..InstanceTargets::default()
    };
    match text(&block["account_filter_type"]) {
        None | Some("UNION") => {}
        Some("NONE") => targets.accounts.clear(),
        Some("INTERSECTION") => targets.account_filter = Some(AccountFilter::Intersection),
        Some("DIFFERENCE") => targets.account_filter = Some(AccountFilter::Difference),
        Some(other) => {
            return Err(format!(
                "has the filter {other}, which Rollcall does not know"
            ));
        }
    }
    Ok(targets)
}
