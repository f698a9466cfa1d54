//! Simulated organizations, and the changes to them that many tests make.

use rollcall::demo::rollout::{OperationRequest, resource_failure};
use rollcall::demo::world::{Contents, HOME_REGION, PlaceKey, ROOT_ID, World};
use serde_json::json;

/// The index of the set `baseline` in a [`small_world`].
pub const BASELINE: usize = 0;

/// As the count for `World::advance_operation`, this runs the operation to its end.
pub const ALL_INSTANCES: usize = usize::MAX;

/// A resource that holds data, to append to the template of a set.
pub const ARCHIVE_BUCKET: &str = "  Archive:\n    Type: AWS::S3::Bucket\n";

/// The template of the demo's set `network`.
pub const DEMO_NETWORK_TEMPLATE: &str = include_str!("../../../src/demo/network.yaml");

/// Builds an organization in which one set, `baseline`, is deployed to one region of each account
/// of one OU, `Workloads`. Also returns the ids of those accounts, in rollout order.
///
/// The management account is not among the `account_count` accounts.
pub fn small_world(account_count: usize) -> (World, Vec<String>) {
    let mut world = World::new(&[HOME_REGION]);
    let workloads = world.add_unit("Workloads", ROOT_ID);
    for number in 0..account_count {
        world.add_account(&format!("team-{number}"), &workloads);
    }
    let set = world.add_set("baseline", &[&workloads], &[HOME_REGION]);
    world.roll_out(set, OperationRequest::new("CREATE"));
    world.use_real_clock();
    let accounts = world.accounts_under(&workloads);
    (world, accounts)
}

/// Builds the organization that `rollcall demo` shows by default.
pub fn demo_world() -> World {
    let account_count = 60;
    rollcall::demo::scenario::build(account_count)
}

/// Returns the id of the OU `Workloads` of a [`small_world`].
pub fn workloads_ou(world: &World) -> String {
    world.units[0].id.clone()
}

/// Returns the id of the set's newest operation.
pub fn last_operation_id(world: &World, set: usize) -> String {
    world.sets[set].operations.last().unwrap().id.clone()
}

/// Returns an update that fails in `account`, and that AWS still reports as SUCCEEDED.
pub fn masked_failure(account: &str) -> OperationRequest {
    let reason = resource_failure("Role", "AWS::IAM::Role", "audit already exists");
    OperationRequest::new("UPDATE")
        .with_preferences(json!({"FailureToleranceCount": 1}))
        .failing(account, HOME_REGION, reason)
}

/// Returns an update that tolerates no failure, and so halts when it fails in `account`.
pub fn halting_failure(account: &str) -> OperationRequest {
    OperationRequest::new("UPDATE").failing(account, HOME_REGION, "Rate exceeded")
}

/// Returns an update that fails in both accounts, and that AWS still reports as SUCCEEDED.
pub fn two_masked_failures(first_account: &str, second_account: &str) -> OperationRequest {
    masked_failure(first_account)
        .with_preferences(json!({"FailureToleranceCount": 2}))
        .failing(second_account, HOME_REGION, "Rate exceeded")
}

/// Begins an operation on `baseline` and stops it at once, which cancels all its instances.
pub fn stop_before_any_instance(world: &mut World, request: OperationRequest) {
    world.begin_operation(BASELINE, request);
    let stopped_at = world.now();
    let set = &mut world.sets[BASELINE];
    let operation = set.operations.last_mut().unwrap();
    operation.status = "STOPPED";
    operation.ended = Some(stopped_at);
    for (place, result) in &mut operation.results {
        result.status = "CANCELLED";
        set.instances.get_mut(place).unwrap().detailed_status = "CANCELLED";
    }
}

/// Returns the contents of a stack that has one export and nothing else.
pub fn exporting(name: &str, value: &str) -> Contents {
    Contents::new(&[], &[(name, value)], &[])
}

/// Returns the contents of a stack that has one import and nothing else.
pub fn importing(name: &str) -> Contents {
    Contents::new(&[], &[], &[name])
}

/// Adds a stack that belongs to no set, and has no exports or imports.
pub fn add_stack_with_status(
    world: &mut World,
    place: &PlaceKey,
    name: &str,
    status: &'static str,
) {
    let stack = world.add_stack(place, name, &Contents::default());
    stack.status = status;
}

/// Writes an account id as the AWS console shows it: `1111-2222-3333`.
pub fn with_dashes(account: &str) -> String {
    format!("{}-{}-{}", &account[..4], &account[4..8], &account[8..])
}

/// Returns `text` as Windows editors save it, with a byte order mark and CRLF line endings.
pub fn saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
