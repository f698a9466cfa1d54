use super::*;
use crate::assess::fixture::{NOW, World, operation, place, stack};
use crate::model::{MINUTE, Operation, ReadFailure, ReadState};

const CURRENT: (&str, &str) = ("CURRENT", "SUCCEEDED");
const FAILED: (&str, &str) = ("OUTDATED", "FAILED");

fn judge(world: &World, open: &Findings) -> Findings {
    find(&world.survey(), open.values(), NOW)
}

fn kinds(findings: &Findings) -> Vec<String> {
    findings.values().map(|finding| format!("{} {}", finding.severity, finding.kind)).collect()
}

fn masked() -> World {
    let mut world = World::new(2).with_instances(&[CURRENT, FAILED]);
    world.set.operations.push(Operation { failed_instances: Some(1), ..operation("UPDATE", "SUCCEEDED") });
    world
}

#[test]
fn a_healthy_set_raises_nothing_and_a_canary_only_informs() {
    assert!(judge(&World::new(2).with_instances(&[CURRENT, CURRENT]), &Findings::new()).is_empty());
    let canary = World::new(2).with_instances(&[CURRENT, ("OUTDATED", "PENDING")]);
    assert_eq!(kinds(&judge(&canary, &Findings::new())), ["info rollout_partial"]);
}

#[test]
fn masked_failures_stay_open_while_a_retry_runs_and_resolve_when_it_works() {
    let open = judge(&masked(), &Findings::new());
    assert_eq!(kinds(&open), ["critical failures_masked", "warning rollout_partial"]);
    let mut retrying = masked().with_instances(&[CURRENT, ("OUTDATED", "RUNNING")]);
    retrying.set.operations.insert(0, operation("UPDATE", "RUNNING"));
    assert_eq!(judge(&retrying, &open), open);
    assert!(judge(&masked().with_instances(&[CURRENT, CURRENT]), &open).is_empty());
}

#[test]
fn control_towers_sets_get_no_commands() {
    let mut world = masked();
    world.summary.name = "AWSControlTowerBP-BASELINE-ROLES".into();
    let fixes: Vec<Fix> = judge(&world, &Findings::new()).into_values().filter_map(|finding| finding.fix).collect();
    assert!(fixes.len() == 2 && fixes.iter().all(|fix| fix.steps.is_empty() && fix.summary.contains("Control Tower")));
}

#[test]
fn an_account_that_cannot_be_read_resolves_nothing() {
    let mut world = World::new(2).with_instances(&[CURRENT, CURRENT]);
    world.stacks(1, vec![stack("old", "ROLLBACK_COMPLETE")]);
    let open = judge(&world, &Findings::new());
    assert_eq!(kinds(&open), ["critical instance_stack_missing", "warning stack_dead"]);
    world.inventories.get_mut(&place(1)).unwrap().record(NOW, Err(ReadFailure::error("down")));
    assert_eq!(
        kinds(&judge(&world, &open)),
        ["warning account_unreadable", "critical instance_stack_missing", "warning stack_dead"]
    );
}

#[test]
fn a_stack_read_before_the_deployment_ended_is_not_called_missing() {
    let mut world = World::new(1).with_instances(&[CURRENT]);
    world.stacks(1, Vec::new());
    world.set.operations.push(Operation { ended_at: Some(NOW + MINUTE), ..operation("CREATE", "SUCCEEDED") });
    assert!(judge(&world, &Findings::new()).is_empty());
}

#[test]
fn a_set_that_cannot_be_read_is_a_finding_only_once_that_has_lasted() {
    let mut world = World::new(1).with_instances(&[CURRENT]);
    (world.set_read.state, world.set_read.failing_since) = (ReadState::Error, Some(NOW - MINUTE));
    assert!(judge(&world, &Findings::new()).is_empty());
    world.set_read.failing_since = Some(NOW - MINUTE * 5);
    assert_eq!(kinds(&judge(&world, &Findings::new())), ["warning account_unreadable"]);
}
