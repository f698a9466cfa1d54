//! Tests that the gate's verdict always rests on a fresh and whole read of AWS.

use futures::future::join_all;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, ROOT_ID};

use crate::support::app::App;
use crate::support::aws::{Aws, Fault};
use crate::support::json::text;
use crate::support::wait::wait_until;
use crate::support::worlds::{ALL_INSTANCES, BASELINE, masked_failure, small_world, workloads_ou};

/// With this flag the poller stays out of the way, so only the gate's own reads see a change.
const NO_POLLING: &str = "--poll-interval=1h";

#[tokio::test]
async fn the_gate_passes_only_on_a_fresh_and_whole_read() {
    let (world, accounts) = small_world(3);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[NO_POLLING]).await;
    assert_eq!(app.gate_result("baseline", "wait=0").await, "complete");

    // There is no verdict on an operation that has not happened.
    let from_the_future = "wait=0&since=2999-01-01T00:00:00Z";
    assert_eq!(
        app.gate_result("baseline", from_the_future).await,
        "unknown"
    );
    let unknown_operation = "wait=0&operation=other";
    assert_eq!(
        app.gate_result("baseline", unknown_operation).await,
        "unknown"
    );

    // When its read fails, the gate does not fall back on the last good one.
    aws.fail("ListStackInstances", Fault::ServerError);
    assert_eq!(app.gate_result("baseline", "wait=0").await, "unknown");

    // Fifty callers at once all see a new failure, and share a few reads.
    aws.recover();
    aws.world().roll_out(BASELINE, masked_failure(&accounts[0]));
    aws.reset_call_counts();
    let callers = (0..50).map(|_| app.gate_result("baseline", "wait=0"));
    assert_eq!(join_all(callers).await, ["partial"; 50]);
    assert!(
        aws.call_count("ListStackInstances") <= 5,
        "{:?}",
        aws.take_call_counts()
    );

    // When the name has gone to a new set, the gate judges the new set.
    aws.world().sets.clear();
    let new_set = aws.world().add_set("baseline", &[ROOT_ID], &[HOME_REGION]);
    aws.world()
        .roll_out(new_set, OperationRequest::new("CREATE"));
    assert_eq!(app.gate_result("baseline", "wait=0").await, "complete");
}

#[tokio::test]
async fn a_large_set_does_not_pass_while_an_unlisted_operation_is_failing() {
    let (mut world, accounts) = small_world(60);
    let region_names: Vec<String> = (1..=20).map(|number| format!("xx-test-{number}")).collect();
    let regions: Vec<&str> = region_names.iter().map(String::as_str).collect();
    let set = world.add_set("large", &[ROOT_ID], &regions);
    world.roll_out(set, OperationRequest::new("CREATE"));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[NO_POLLING]).await;

    aws.fail("ListStackSetOperations", Fault::OmitNewestOperation);
    let last_region = regions[19];
    let update = masked_failure(&accounts[0]).failing(&accounts[0], last_region, "Rate exceeded");
    aws.world().roll_out(set, update);

    assert_eq!(app.gate_result("large", "wait=0").await, "partial");
}

#[tokio::test]
async fn an_account_that_has_been_reopened_is_no_longer_skipped_when_coverage_is_required() {
    let (mut world, accounts) = small_world(2);
    world.account(&accounts[0]).state = "SUSPENDED";
    world.roll_out(BASELINE, OperationRequest::new("UPDATE"));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    aws.world().account(&accounts[0]).state = "ACTIVE";

    let gate = app.get("/stacksets/baseline/gate?require=coverage").await;
    assert_eq!(gate["result"], "partial");
    assert_eq!(gate["counts"]["skipped"], 0);
}

#[tokio::test]
async fn a_caller_with_a_claim_uses_the_read_that_was_begun_for_it_and_one_without_does_not() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[NO_POLLING]).await;

    // A caller gets a claim instead of a verdict, because the rollout is still running.
    aws.world()
        .begin_operation(BASELINE, masked_failure(&accounts[0]));
    let undecided = app.get("/stacksets/baseline/gate?wait=0").await;
    let with_claim = format!("claim={}", text(&undecided["claim"]));
    aws.world().advance_operation(BASELINE, ALL_INSTANCES);

    // This request stands in for that caller's own read, which ended after its request had.
    let gate = app.get("/stacksets/baseline/gate").await;
    assert_eq!(gate["result"], "partial");

    // With the claim, that read is fresh enough. With a made-up claim, it is not.
    aws.reset_call_counts();
    assert_eq!(app.gate_result("baseline", &with_claim).await, "partial");
    assert_eq!(aws.call_count("ListStackInstances"), 0);
    app.get("/stacksets/baseline/gate?claim=1-2-3").await;
    assert_eq!(aws.call_count("ListStackInstances"), 1);

    // The claim does not tie its caller to the old read once there is a newer one.
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    app.refresh().await;
    assert_eq!(app.gate_result("baseline", &with_claim).await, "complete");
}

#[tokio::test]
async fn a_rollout_that_fails_while_the_required_stacks_are_read_does_not_pass() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[NO_POLLING, "--aws-timeout", "4s"]).await;
    aws.reset_call_counts();
    aws.fail("DescribeStacks", Fault::Hang);

    let (result, ()) = tokio::join!(
        app.gate_result("baseline", "require=stacks&wait=50"),
        fail_a_rollout_while_stacks_are_read(&aws, &accounts[0]),
    );

    assert_eq!(result, "partial");
}

async fn fail_a_rollout_while_stacks_are_read(aws: &Aws, account: &str) {
    wait_until("the stacks are being read", async || {
        aws.call_count("DescribeStacks") > 0
    })
    .await;
    aws.world().roll_out(BASELINE, masked_failure(account));
    aws.recover();
}

#[tokio::test]
async fn gates_on_rollouts_that_end_together_use_the_listings_of_the_poller() {
    const SET_COUNT: usize = 10;
    let (mut world, _) = small_world(1);
    let workloads = workloads_ou(&world);
    for number in 1..SET_COUNT {
        let set = world.add_set(&format!("set-{number}"), &[&workloads], &[HOME_REGION]);
        world.roll_out(set, OperationRequest::new("CREATE"));
    }
    let names: Vec<String> = world.sets.iter().map(|set| set.name.clone()).collect();
    for set in 0..SET_COUNT {
        world.begin_operation(set, OperationRequest::new("UPDATE"));
    }
    let aws = Aws::serve(world).await;
    // At this rate, the poll of every set is waiting for its turn when the gates ask.
    let app = App::serve_binary(&aws.url, &["--aws-rate", "2", "--poll-interval", "100ms"]).await;
    wait_until("every set is being polled", async || {
        aws.call_count("ListStackInstances") > SET_COUNT * 2
    })
    .await;

    for set in 0..SET_COUNT {
        aws.world().advance_operation(set, ALL_INSTANCES);
    }
    aws.reset_call_counts();
    let results = join_all(names.iter().map(|name| app.gate_result(name, "wait=50"))).await;

    assert_eq!(results, ["complete"; SET_COUNT]);
    let listings = aws.call_count("ListStackInstances");
    assert!(listings <= SET_COUNT * 3 / 2, "{listings} listings");
}
