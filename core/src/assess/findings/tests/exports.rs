//! Tests of the rules about a set's exports and imports.

use super::support::*;
use crate::assess::fixture::*;
use crate::model::{AutoDeployment, Instance, Inventory, StackSet};
use crate::records::FindingKind::{DependsOnMissing, StacksetPinned};

const NETWORK_ARN: &str = "arn:stackset/network:1";

/// Builds one account with three stacks: `member` of the set `baseline`, `vpc` of the set
/// `network`, and `app` of no set. `exporter` has an export, whose importers are unknown if `None`.
fn with_export(exporter: &str, importers: Option<&[&str]>) -> World {
    let mut world = World::from_instances(&[CURRENT]);

    let stacks = ["app", "member", "vpc"].map(|name| stack(name, "CREATE_COMPLETE"));
    let inventory = Inventory {
        stacks: Vec::from(stacks).into(),
        exports: vec![export("id", exporter, importers)],
        ..Inventory::default()
    };
    world.set_inventory(1, inventory);

    let network_instance = Instance {
        stack_id: Some(stack("vpc", "CREATE_COMPLETE").id),
        ..instance(1, REGION, "CURRENT", "SUCCEEDED")
    };
    let network = StackSet {
        instances: vec![network_instance].into(),
        ..world.set.clone()
    };
    world.other_sets.push((summary("network"), Some(network)));
    world
}

fn with_auto_deployment(mut world: World, depends_on: &[&str]) -> World {
    world.summary.auto_deployment = Some(AutoDeployment {
        enabled: true,
        retain_stacks_on_removal: false,
        depends_on: depends_on.iter().map(|&arn| arn.into()).collect(),
    });
    world
}

fn importing_from_network() -> World {
    with_export("vpc", Some(&["member"]))
}

fn with_undeclared_dependency() -> World {
    with_auto_deployment(importing_from_network(), &[])
}

#[test]
fn a_set_is_pinned_while_another_stack_imports_from_it() {
    let pinned = with_export("member", Some(&["app"]));
    assert_only_finding(
        &pinned,
        "info stackset_pinned: Exports of baseline are pinned in 1 account-region",
    );
    assert_eq!(
        raised(&pinned, StacksetPinned).evidence,
        ["Stacks outside any set: id in 1 account-region"]
    );
    assert_holds(&pinned, &with_export("member", None), StacksetPinned);
    assert_resolves(&pinned, &with_export("member", Some(&[])), StacksetPinned);
}

#[test]
fn a_set_is_not_pinned_by_its_own_import() {
    assert_no_findings(&with_export("app", Some(&["member"])));
}

#[test]
fn an_automatic_set_must_depend_on_the_sets_that_it_imports_from() {
    let expected = [
        "warning depends_on_missing: In a new account, baseline may deploy before network, which \
         it imports from",
        "info stackset_pinned: Exports of network are pinned in 1 account-region",
    ];
    assert_findings(&with_undeclared_dependency(), &expected);

    let declared = with_auto_deployment(importing_from_network(), &[NETWORK_ARN]);
    assert_resolves(&with_undeclared_dependency(), &declared, DependsOnMissing);
}

#[test]
fn no_dependency_is_missing_without_automatic_deployment_or_on_a_stack_outside_any_set() {
    assert_not_raised(&importing_from_network(), DependsOnMissing);

    let importing_from_app = with_auto_deployment(with_export("app", Some(&["member"])), &[]);
    assert_not_raised(&importing_from_app, DependsOnMissing);
}

#[test]
fn the_fix_for_a_missing_dependency_names_the_other_sets_arn() {
    let mut world = with_undeclared_dependency();
    let (_, network) = &mut world.other_sets[0];
    network.as_mut().unwrap().definition.arn = Some(NETWORK_ARN.into());

    assert_eq!(
        fix_summary(&world, DependsOnMissing),
        "Add arn:stackset/network:1 to AutoDeployment.DependsOn where this set is defined."
    );
}

#[test]
fn a_missing_dependency_holds_while_the_importers_or_the_other_set_are_unread() {
    let undeclared = with_undeclared_dependency();

    let importers_unread = with_auto_deployment(with_export("vpc", None), &[]);
    assert_holds(&undeclared, &importers_unread, DependsOnMissing);

    let network_unread =
        undeclared.with_change(|world| world.other_sets[0] = (summary("network"), None));
    assert_holds(&undeclared, &network_unread, DependsOnMissing);
}
