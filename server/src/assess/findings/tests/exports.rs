use crate::assess::findings::check::*;
use crate::model::{AutoDeployment, Instance, Inventory, StackSet};

/// One account, where the set's stack is `member` and the set `network` has the stack `vpc`.
fn with_export(exporter: &str, importers: Option<&[&str]>) -> World {
    World::of(&[CURRENT]).but(|world| {
        let stacks = ["app", "member", "vpc"].map(|name| stack(name, "CREATE_COMPLETE")).into();
        world.inventory(1, Inventory { stacks, exports: vec![export("id", exporter, importers)] });
        let own = Instance { stack_id: Some(stack("vpc", "").id), ..instance(1, REGION, "CURRENT", "SUCCEEDED") };
        let network = StackSet { instances: vec![own].into(), ..world.set.clone() };
        world.other_sets.push((summary("network"), Some(network)));
    })
}

fn automatic(world: World, depends_on: &[&str]) -> World {
    let depends_on = depends_on.iter().map(|&arn| arn.into()).collect();
    let automatic = AutoDeployment { enabled: true, retain_stacks_on_removal: false, depends_on };
    world.but(|world| world.summary.auto_deployment = Some(automatic))
}

#[test]
fn a_set_is_pinned_while_another_stack_imports_from_it() {
    let pinned = with_export("member", Some(&["app"]));
    opens(&pinned, &["info stackset_pinned: Exports of baseline are pinned in 1 account-region"]);
    assert_eq!(finding(&pinned, StacksetPinned).evidence, ["Stacks outside any set: id in 1 account-region"]);
    holds(&pinned, &with_export("member", None), StacksetPinned);
    resolves(&pinned, &with_export("member", Some(&[])), StacksetPinned);
    opens(&with_export("app", Some(&["member"])), &[]);
}

#[test]
fn an_automatic_set_must_depend_on_the_sets_that_it_imports_from() {
    let importing = with_export("vpc", Some(&["member"]));
    let unordered = automatic(importing.clone(), &[]);
    let expected = [
        "warning depends_on_missing: In a new account, baseline may deploy before network, which it imports from",
        "info stackset_pinned: Exports of network are pinned in 1 account-region",
    ];
    opens(&unordered, &expected);
    resolves(&unordered, &automatic(importing.clone(), &["arn:stackset/network:1"]), DependsOnMissing);
    stays_shut(&importing, DependsOnMissing);
    stays_shut(&automatic(with_export("app", Some(&["member"])), &[]), DependsOnMissing);
}

#[test]
fn a_missing_dependency_holds_while_the_importers_or_the_other_set_are_unread() {
    let unordered = automatic(with_export("vpc", Some(&["member"])), &[]);
    holds(&unordered, &automatic(with_export("vpc", None), &[]), DependsOnMissing);
    holds(&unordered, &unordered.but(|world| world.other_sets[0].1 = None), DependsOnMissing);
}
