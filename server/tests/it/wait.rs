//! Tests the command `wait`: it says what it judged and what else is known, and judges more when
//! it is asked to.

use axum::{Json, Router};
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, place_key};
use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks, assert_starts_with};
use crate::support::aws::Aws;
use crate::support::network::{UNREACHABLE_URL, serve_router};
use crate::support::process::{CommandOutput, run_command};
use crate::support::wait::wait_until;
use crate::support::worlds::{
    ALL_INSTANCES, BASELINE, halting_failure, last_operation_id, masked_failure, small_world,
    workloads_ou,
};

#[tokio::test]
async fn what_is_required_is_read_afresh_and_what_is_not_is_mentioned() {
    let (world, accounts) = small_world(2);
    let workloads = workloads_ou(&world);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    wait_requiring(&app, "coverage,stacks").await.expect_exit(0);
    let refusal = wait_requiring(&app, "drift").await.expect_exit(2);
    assert_contains(&refusal.stderr, "use one of coverage, stacks, current");

    // An account that has joined since the last pass fails the check of coverage alone.
    let newcomer = aws.world().add_account("newcomer", &workloads);
    let output = wait_requiring(&app, "coverage").await.expect_exit(1);
    assert_contains(&output.stdout, &newcomer);
    wait_requiring(&app, "stacks").await.expect_exit(0);

    // A stack that has been deleted since the last pass fails the check of stacks.
    aws.world()
        .member_stack(BASELINE, &place_key(&accounts[0], HOME_REGION))
        .status = "DELETE_COMPLETE";
    let output = wait_requiring(&app, "stacks").await.expect_exit(1);
    assert_contains(&output.stdout, &accounts[0]);

    // With no requirement the set passes, and both problems are mentioned.
    app.refresh().await;
    let output = app.run(&["wait", "baseline"]).await.expect_exit(0);
    assert_contains(&output.stdout, "--require coverage");
    assert_contains(&output.stdout, "--require stacks");
}

async fn wait_requiring(app: &App, requirements: &str) -> CommandOutput {
    app.run(&[
        "wait",
        "baseline",
        "--timeout",
        "1s",
        "--require",
        requirements,
    ])
    .await
}

#[tokio::test]
async fn one_operation_is_not_passed_off_as_the_set() {
    // An update halts in the first account, which alone is retried. Then drift is found there.
    let (mut world, accounts) = small_world(4);
    world.roll_out(BASELINE, halting_failure(&accounts[0]));
    world.roll_out(
        BASELINE,
        OperationRequest::new("CREATE").only(&accounts[..1]),
    );
    let retry = last_operation_id(&world, BASELINE);
    world.roll_out(BASELINE, OperationRequest::new("DETECT_DRIFT"));
    let drift_check = last_operation_id(&world, BASELINE);
    let instance = world.instance(BASELINE, &place_key(&accounts[0], HOME_REGION));
    instance.drifts.push(json!({}));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let output = app
        .run(&["wait", "baseline", "--operation", &retry])
        .await
        .expect_exit(0);
    let verdict = format!("baseline: CREATE operation {retry} is complete");
    assert_starts_with(&output.stdout, &verdict);
    assert_contains(&output.stdout, "The set as a whole is partial");
    assert_contains(&output.stdout, "3 cancelled");

    let output = app
        .run(&["wait", "baseline", "--operation", &drift_check])
        .await
        .expect_exit(0);
    assert_contains(&output.stdout, "found drift in 1");
    assert_lacks(&output.stdout, "complete");
}

#[tokio::test]
async fn wait_rides_out_a_restart_and_then_prints_the_causes_and_the_link() {
    // While the rollout runs, a short wait ends without a verdict.
    let (mut world, accounts) = small_world(3);
    world.begin_operation(BASELINE, masked_failure(&accounts[0]));
    let aws = Aws::serve(world).await;
    let mut app = App::serve_binary(&aws.url, &["--poll-interval", "1h"]).await;
    app.run(&["wait", "baseline", "--timeout", "1s"])
        .await
        .expect_exit(3);

    // During a long wait, the server stops, the rollout ends, and the server starts again.
    aws.reset_call_counts();
    let command = app.command("rollcall", &["wait", "baseline"]);
    let waiting = tokio::spawn(run_command(command));
    wait_until("the command has asked twice", async || {
        aws.call_count("ListStackSetOperations") > 2
    })
    .await;
    assert_eq!(app.stop().await, Some(0));
    aws.world().advance_operation(BASELINE, ALL_INSTANCES);
    app.start(&[]).await;

    let printed = waiting.await.unwrap().expect_exit(1).stdout;
    assert_contains(&printed, "baseline is in progress: 0 of 3");
    assert_contains(&printed, "baseline is partial: 2 of 3 current (1 failed)");
    assert_contains(&printed, "1 × Role: audit already exists");
    assert_contains(&printed, "/stacksets/baseline:");

    // An unknown set is refused instead of waited for.
    let refusal = app.run(&["wait", "misspelt"]).await.expect_exit(2);
    assert_contains(&refusal.stderr, "No StackSet is called misspelt");
}

#[tokio::test]
async fn the_commands_ignore_values_that_a_later_server_adds() {
    // A known verdict keeps its exit code, and an unknown one counts as no verdict.
    for (verdict, exit_code) in [("partial", 1), ("novel", 3)] {
        let answer = answer_from_a_later_server(verdict);
        let server_url = serve_router(Router::new().fallback(Json(answer))).await;
        let app = App::new(UNREACHABLE_URL).with_env("ROLLCALL_URL", server_url);
        app.write_file("t.yaml", "Resources: {Topic: {Type: T}}");

        let commands = [
            ["wait", "baseline", "--timeout", "1s"],
            ["preflight", "baseline", "--template", "t.yaml"],
        ];
        for arguments in commands {
            let output = app.run(&arguments).await.expect_exit(exit_code);
            assert_contains(&output.stdout, "Mend it");
        }
    }
}

/// Returns one answer that serves for both the gate and preflight. It has a count, a category of
/// cause and a kind of warning called `novel`, which the commands do not know.
fn answer_from_a_later_server(verdict: &str) -> Value {
    json!({
        "result": verdict,
        "counts": {
            "total": 1, "current": 1, "failed": 1, "cancelled": 1, "inoperable": 1,
            "outdated": 1, "running": 1, "pending": 1, "skipped": 1, "novel": 1,
        },
        "verdict": verdict,
        "summary": "",
        "causes": [{
            "category": "novel",
            "message": "It broke",
            "blocks": true,
            "count": 1,
            "remedy": "Mend it",
            "examples": [],
        }],
        "checked": [],
        "not_checked": [],
        "warnings": [{"kind": "novel", "line": 1, "message": "", "remedy": ""}],
    })
}
