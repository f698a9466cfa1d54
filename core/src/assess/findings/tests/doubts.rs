//! Tests that a finding stays open when the rule that raised it can no longer tell.

use super::support::*;
use crate::assess::findings::all_rules::find;
use crate::assess::fixture::*;
use crate::assess::snapshot::Snapshot;
use crate::assess::snapshot::account::{AccountReport, AccountVerdict};
use crate::assess::snapshot::account_findings::AccountFindings;
use crate::assess::stackset::declarations::{
    Declaration, Declarations, DeclaredTarget, NamedAccounts,
};
use crate::assess::timeline::closure::closure_reason;
use crate::model::{Drift, DriftStatus, LatestRead, PermissionModel, ReadState, Stack};
use crate::records::FindingKind::*;

fn checked(status: DriftStatus) -> Drift {
    Drift {
        status,
        checked_at: Some(NOW),
    }
}

fn with_instance_drift(drift: Drift) -> World {
    World::from_instances(&[CURRENT, CURRENT])
        .with_change(|world| world.instance_mut(2).drift = drift)
}

/// Builds one account that has a healthy instance of the set, and `others` beside it.
fn with_stacks(others: &[Stack]) -> World {
    let mut stacks = others.to_vec();
    stacks.push(stack("member", "CREATE_COMPLETE"));
    World::from_instances(&[CURRENT]).with_change(|world| world.set_stacks(1, stacks))
}

fn nested_in(root_name: &str, status: &str) -> Stack {
    Stack {
        root_id: Some(stack(root_name, "").id),
        ..stack("inner", status)
    }
}

fn verdict_on(account_number: usize, snapshot: &Snapshot) -> AccountVerdict {
    let no_findings = AccountFindings::default();
    AccountReport::new(&account_id(account_number), snapshot, &no_findings).verdict()
}

/// Judges a self-managed set that the settings send to the OU at `path`. Account 2 lacks it.
fn declared_in(path: &str) -> Snapshot {
    let mut world = World::new(2).with_instances(&[CURRENT]);
    world.set_stacks(2, Vec::new());
    world.summary.permission_model = PermissionModel::SelfManaged;
    let target = DeclaredTarget {
        accounts: NamedAccounts::Under(path.to_owned()),
        regions: vec![REGION.into()],
    };
    let declaration = Declaration {
        targets: vec![target],
        ..Declaration::default()
    };
    let mut declarations = Declarations::default();
    declarations.sets.insert("baseline".to_owned(), declaration);
    Snapshot::new(&world.facts(), &declarations, None)
}

/// Builds twenty stacks, of which only the first has another value than the rest.
fn with_outlier(first_value: &str) -> World {
    let mut world = World::from_instances(&[CURRENT; 20]);
    for number in 1..=20 {
        let value = if number == 1 { first_value } else { "usual" };
        let member = Stack {
            parameters: vec![("Size".into(), value.into())].into(),
            ..stack("member", "CREATE_COMPLETE")
        };
        world.set_stacks(number, vec![member]);
    }
    world
}

fn cancelled_in(mut world: World, account_numbers: impl IntoIterator<Item = usize>) -> World {
    for number in account_numbers {
        *world.instance_mut(number) = instance(number, REGION, "OUTDATED", "CANCELLED");
    }
    world
}

#[test]
fn a_rollout_that_has_passed_its_tolerance_keeps_its_finding_until_it_ends() {
    let results = result_counts().failed(2).running(1).cancelled(1);
    let operation = update_operation("RUNNING", preferences("1", "2"), results);
    let world =
        World::from_instances(&[FAILED, FAILED, RUNNING, CANCELLED]).after_operation(operation);
    assert_only_finding(
        &world,
        "warning tolerance_spent: The rollout of baseline has passed its failure tolerance in \
         us-east-1",
    );
}

#[test]
fn a_gap_stays_open_when_its_declared_ou_is_renamed() {
    let before = find(&declared_in("/Work"), std::iter::empty(), NOW);
    let after = find(&declared_in("/Former"), before.values(), NOW);

    let kinds: Vec<_> = after.values().map(|finding| finding.kind).collect();
    assert_eq!(kinds, [CoverageGap]);
}

#[test]
fn no_account_is_ok_while_a_declared_ou_does_not_exist() {
    let snapshot = declared_in("/Former");
    assert_eq!(verdict_on(2, &snapshot), AccountVerdict::Unverified);
}

#[test]
fn drift_stays_open_until_a_check_finds_none() {
    let drifted = with_instance_drift(checked(DriftStatus::Drifted));
    let failed_check = with_instance_drift(checked(DriftStatus::Unknown));
    let forgotten = with_instance_drift(Drift::default());
    let in_sync = with_instance_drift(checked(DriftStatus::InSync));

    assert_holds(&drifted, &failed_check, Drifted);
    assert_holds(&drifted, &forgotten, Drifted);
    assert_resolves(&drifted, &in_sync, Drifted);
}

#[test]
fn an_account_is_unverified_while_its_drift_stays_open() {
    let drifted = with_instance_drift(checked(DriftStatus::Drifted)).snapshot();
    let forgotten = with_instance_drift(Drift::default()).snapshot();
    let opened = find(&drifted, std::iter::empty(), NOW);
    let held = find(&forgotten, opened.values(), NOW);
    let findings = AccountFindings::new(held.values());

    let never_drifted = AccountReport::new(&account_id(1), &forgotten, &findings).verdict();
    let once_drifted = AccountReport::new(&account_id(2), &forgotten, &findings).verdict();

    assert_eq!(never_drifted, AccountVerdict::Ok);
    assert_eq!(once_drifted, AccountVerdict::Unverified);
}

#[test]
fn a_failed_drift_check_leaves_only_its_own_account_unverified() {
    let snapshot = with_instance_drift(checked(DriftStatus::Unknown)).snapshot();
    assert_eq!(verdict_on(1, &snapshot), AccountVerdict::Ok);
    assert_eq!(verdict_on(2, &snapshot), AccountVerdict::Unverified);
}

#[test]
fn a_drift_operation_that_failed_verifies_nothing() {
    let mut world = World::from_instances(&[CURRENT]);
    world.set.operations = vec![operation("DETECT_DRIFT", "FAILED")];
    assert_eq!(verdict_on(1, &world.snapshot()), AccountVerdict::Unverified);
}

#[test]
fn a_stacks_drift_stays_open_when_its_next_check_fails() {
    let drifted = with_stacks(&[Stack {
        drift: checked(DriftStatus::Drifted),
        ..stack("app", "CREATE_COMPLETE")
    }]);
    let failed_check = with_stacks(&[Stack {
        drift: checked(DriftStatus::Unknown),
        ..stack("app", "CREATE_COMPLETE")
    }]);

    assert_holds(&drifted, &failed_check, Drifted);
    assert_eq!(
        verdict_on(1, &failed_check.snapshot()),
        AccountVerdict::Unverified
    );
}

#[test]
fn an_outlier_stays_open_when_a_rollout_halts_before_it_or_before_its_peers() {
    let outlier = with_outlier("odd");
    let itself_cancelled = cancelled_in(outlier.clone(), [1]);
    let peers_cancelled = cancelled_in(outlier.clone(), 3..=20);

    assert_holds(&outlier, &itself_cancelled, ParameterOutlier);
    assert_holds(&outlier, &peers_cancelled, ParameterOutlier);
}

#[test]
fn one_account_that_is_behind_does_not_keep_a_repaired_outlier_open() {
    let repaired = cancelled_in(with_outlier("usual"), [20]);
    assert_resolves(&with_outlier("odd"), &repaired, ParameterOutlier);
}

#[test]
fn an_outlier_that_is_left_with_too_few_peers_is_closed_and_not_resolved() {
    let finding = raised(&with_outlier("odd"), ParameterOutlier);
    let reason_in = |world: &World| closure_reason(&world.snapshot(), &finding, &finding.places);

    let mut few_peers = with_outlier("odd");
    few_peers.set.instances = few_peers.set.instances[..5].to_vec().into();
    assert_not_raised(&few_peers, ParameterOutlier);
    assert!(reason_in(&few_peers).is_some());
    assert_eq!(reason_in(&with_outlier("usual")), None);
}

#[test]
fn a_missing_stack_stays_open_when_a_canary_leaves_its_instance_out() {
    let missing = World::from_instances(&[CURRENT, CURRENT])
        .with_change(|world| world.set_stacks(2, Vec::new()));
    let left_out = World::from_instances(&[CURRENT, PENDING])
        .with_change(|world| world.set_stacks(2, Vec::new()));
    assert_holds(&missing, &left_out, InstanceStackMissing);
}

#[test]
fn a_stuck_stack_stays_open_in_a_status_that_rollcall_does_not_know() {
    let stuck = with_stacks(&[stack("app", "DELETE_FAILED")]);
    let unknown = with_stacks(&[stack("app", "SOMETHING_COMPLETE")]);
    assert_holds(&stuck, &unknown, StackStuck);
}

#[test]
fn a_lost_region_stays_open_while_its_read_is_overdue() {
    let mut lost = with_unreadable_account(&with_stacks(&[]), 1, ReadState::Error);
    let mut other_region = place(1);
    other_region.region = "eu-west-1".into();
    lost.inventories
        .insert(other_region, freshly_read(Default::default()));
    let overdue = lost.with_change(|world| *world.inventory_read_mut(1) = LatestRead::PENDING);
    assert_holds(&lost, &overdue, AccountUnreadable);
}

#[test]
fn a_stuck_nested_stack_is_reported_if_its_root_shows_no_fault() {
    let world = with_stacks(&[
        stack("site", "UPDATE_COMPLETE"),
        nested_in("site", "UPDATE_ROLLBACK_FAILED"),
    ]);
    assert_only_finding(
        &world,
        "critical stack_stuck: inner in team-1, us-east-1 is stuck in UPDATE_ROLLBACK_FAILED, \
         which its root stack site does not show",
    );
    assert_eq!(fix_subcommands(&world, StackStuck), NO_COMMANDS);
}

#[test]
fn a_stuck_nested_stack_under_a_sets_healthy_stack_is_reported() {
    let world = with_stacks(&[nested_in("member", "DELETE_FAILED")]);
    assert_eq!(raised(&world, StackStuck).subject.name, "inner");
}

#[test]
fn a_stuck_root_is_reported_without_its_nested_stacks() {
    let world = with_stacks(&[
        stack("site", "UPDATE_ROLLBACK_FAILED"),
        nested_in("site", "UPDATE_ROLLBACK_FAILED"),
    ]);
    assert_only_finding(
        &world,
        "critical stack_stuck: site in team-1, us-east-1 is stuck in UPDATE_ROLLBACK_FAILED",
    );
}

#[test]
fn a_stuck_stack_is_reported_when_a_canary_leaves_its_failed_instance_out() {
    let mut world = World::from_instances(&[CURRENT, PENDING]);
    world.set_stacks(2, vec![stack("member", "UPDATE_ROLLBACK_FAILED")]);

    let finding = raised(&world, InstanceStackUnhealthy);

    assert_eq!(finding.title, "1 instance of baseline has a broken stack");
}

#[test]
fn a_stuck_nested_stack_stops_saying_that_its_root_is_sound_once_that_is_stuck_too() {
    let nested = nested_in("site", "UPDATE_ROLLBACK_FAILED");
    let sound_root = with_stacks(&[stack("site", "UPDATE_COMPLETE"), nested.clone()]);
    let stuck_root = with_stacks(&[stack("site", "UPDATE_ROLLBACK_FAILED"), nested]);

    let before = find(&sound_root.snapshot(), std::iter::empty(), NOW);
    let after = find(&stuck_root.snapshot(), before.values(), NOW);

    let mut findings = after.values();
    let of_nested = findings.find(|finding| finding.subject.name == "inner");
    assert!(
        of_nested
            .unwrap()
            .title
            .ends_with("as is its root stack site")
    );
}
