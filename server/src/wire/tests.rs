//! Tests that a client shows a StackSet as the console does, and that it can read the answers of
//! other releases without taking them for good news.

use rollcall_core::assess::fixture::{self, CURRENT, FAILED, World};
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::{Preferences, ReadState};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{ChangeRow, Changes, StackSet};

/// Returns what the API answers about the world's set.
fn answer_for(world: &World) -> Value {
    let snapshot = world.snapshot();
    json!(StackSet::new(&snapshot.sets[0], &snapshot.directory))
}

fn read<T: DeserializeOwned>(answer: Value) -> T {
    serde_json::from_value(answer).unwrap()
}

fn remove_field(object: &mut Value, name: &str) {
    object.as_object_mut().unwrap().remove(name).unwrap();
}

/// Returns a world in which an update failed in one of two accounts although AWS says SUCCEEDED,
/// and in which a later deployment went well.
fn masked_failure_before_a_success() -> World {
    let results = fixture::result_counts().succeeded(1).failed(1);
    let update = fixture::update_operation("SUCCEEDED", Preferences::default(), results);
    let mut world = World::from_instances(&[CURRENT, FAILED]).after_operation(update);
    let later_deployment = fixture::operation("CREATE", "SUCCEEDED");
    world.set.operations.insert(0, later_deployment);
    world
}

/// Returns a world whose only instance is current, and whose second account has none.
fn complete_with_a_missing_instance() -> World {
    World::new(2).with_instances(&[CURRENT])
}

#[test]
fn a_later_deployment_does_not_hide_the_one_that_failed() {
    let set: StackSet = read(answer_for(&masked_failure_before_a_success()));

    let operation = set.operation_to_show().unwrap();
    assert_eq!(operation.action, "UPDATE");
    assert_eq!(operation.describe_status(), "SUCCEEDED, 1 failed");
}

#[test]
fn the_newest_deployment_is_shown_if_the_server_names_no_explaining_one() {
    let mut answer = answer_for(&masked_failure_before_a_success());
    remove_field(&mut answer, "explaining_operation");
    let set: StackSet = read(answer);

    let operation = set.operation_to_show().unwrap();
    assert_eq!(operation.action, "CREATE");
    assert_eq!(operation.describe_status(), "SUCCEEDED");
}

/// Asserts that a client and the console show the same state, while the set can be read and after
/// reading it has begun to fail.
#[track_caller]
fn assert_client_agrees_with_console(fresh_world: World) {
    let mut stale_world = fresh_world.clone();
    stale_world.set_read = fixture::failed_read(ReadState::Denied);
    for world in [fresh_world, stale_world] {
        let snapshot = world.snapshot();
        let console = &snapshot.sets[0];
        let client: StackSet = read(answer_for(&world));
        assert_eq!(client.rollout.state_to_show(), console.rollout().state());
        assert_eq!(
            client.describe_faults_despite_completion(),
            console.describe_faults_despite_completion()
        );
    }
}

#[test]
fn a_client_judges_a_set_as_the_console_does() {
    let mut lost_stack = World::from_instances(&[CURRENT]);
    lost_stack.set_stacks(1, Vec::new());

    assert_client_agrees_with_console(World::new(0));
    assert_client_agrees_with_console(World::from_instances(&[CURRENT]));
    assert_client_agrees_with_console(World::from_instances(&[CURRENT, FAILED]));
    assert_client_agrees_with_console(complete_with_a_missing_instance());
    assert_client_agrees_with_console(lost_stack);
}

#[test]
fn a_missing_instance_is_still_shown_once_the_set_cannot_be_read() {
    let mut world = complete_with_a_missing_instance();
    world.set_read = fixture::failed_read(ReadState::Denied);
    let set: StackSet = read(answer_for(&world));

    assert_eq!(set.rollout.state_to_show(), RolloutState::Unknown);
    let faults = set.describe_faults_despite_completion();
    assert_eq!(faults.as_deref(), Some("lacks 1 instance"));
}

#[test]
fn a_complete_set_of_the_first_release_is_not_an_all_clear() {
    let mut answer = answer_for(&World::from_instances(&[CURRENT]));
    remove_field(&mut answer, "runbook");
    remove_field(&mut answer, "managed_execution");
    remove_field(&mut answer["rollout"], "confirmed");
    remove_field(&mut answer["rollout"], "broken_stacks");
    let set: StackSet = read(answer);

    assert_eq!(set.rollout.state, RolloutState::Complete);
    assert_eq!(set.rollout.state_to_show(), RolloutState::Unknown);
}

#[test]
fn a_set_of_a_later_release_can_be_read() {
    let mut answer = answer_for(&masked_failure_before_a_success());
    answer["novel"] = json!(1);
    answer["rollout"]["state"] = json!("novel");
    answer["coverage"]["state"] = json!("novel");
    answer["read"]["state"] = json!("novel");
    answer["explaining_operation"]["preferences"]["novel"] = json!(1);
    let set: StackSet = read(answer);

    assert_eq!(set.rollout.state_to_show().to_string(), "novel");
}

#[test]
fn a_prediction_of_the_first_release_does_not_count_as_compared() {
    let changes: Changes = read(json!({}));
    assert!(!changes.is_fully_compared());
}

#[test]
fn a_kind_of_replacement_that_is_not_known_may_replace() {
    let change: ChangeRow = read(json!({
        "logical_id": "Logs",
        "type": "AWS::S3::Bucket",
        "action": "modify",
        "replacement": "novel",
        "caused_by": [],
        "destroys_data": false,
        "instances": 1,
        "accounts": 1,
        "summary": "",
        "properties": [],
        "groups": [],
    }));
    assert!(change.may_replace());
}
