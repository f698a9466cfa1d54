//! Tests the gate of a stage, and the gate that waits for a file.

use jiff::Timestamp;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{Contents, HOME_REGION, place_key};
use rollcall_core::assess::stackset::revisions::revision_of;
use serde_json::Value;

use super::scene::{RULE, STAGES, Scene, tolerant_update, with_faulty_template, with_taken_name};
use crate::support::assertions::assert_contains;
use crate::support::aws::Fault;
use crate::support::json::text;
use crate::support::worlds::{
    BASELINE, last_operation_id, saved_on_windows, stop_before_any_instance,
};

async fn gate(scene: &Scene, query: &str) -> Value {
    scene
        .app
        .get(&format!("/stacksets/baseline/gate?wait=0&{query}"))
        .await
}

async fn result(scene: &Scene, query: &str) -> String {
    text(&gate(scene, query).await["result"]).to_owned()
}

#[tokio::test]
async fn wait_passes_each_stage_once_it_runs_the_file_however_that_was_saved() {
    let scene = Scene::new().await;
    scene.app.write_file("rollcall.toml", STAGES);
    let template = scene.edit_template(RULE);
    scene
        .app
        .write_file("next.yaml", &saved_on_windows(&template));
    let to_canaries = scene.to_canaries();
    scene.aws.world().roll_out(BASELINE, to_canaries);

    let wait = "wait baseline --direct --config rollcall.toml --template next.yaml --stage";
    let mut arguments: Vec<&str> = wait.split(' ').collect();
    arguments.push("canary");
    let printed = scene.app.run(&arguments).await.expect_exit(0).stdout;
    assert_contains(&printed, &last_operation_id(&scene.aws.world(), BASELINE));

    arguments.pop();
    arguments.push("prod");
    scene.app.run(&arguments).await.expect_exit(1);
}

#[tokio::test]
async fn the_stack_that_is_said_to_lack_the_release_is_one_that_was_compared() {
    let mut scene = Scene::new().await;
    let revision = revision_of(&scene.edit_template(RULE));
    let excluded = scene.canaries.iter().min().unwrap().clone();
    let compared = scene.canaries.iter().max().unwrap().clone();
    let flags = ["--exclude-accounts", &excluded];
    scene.start_with_flags(STAGES, &flags).await;

    let answer = gate(&scene, &format!("revision={revision}&stage=canary")).await;

    assert_contains(text(&answer["reason"]), &compared);
}

#[tokio::test]
async fn a_template_that_aws_shows_before_its_operation_does_not_pass() {
    let mut scene = Scene::new().await;
    let query = format!(
        "revision={}&stage=prod",
        revision_of(&scene.edit_template(RULE))
    );
    scene.start(STAGES).await;

    let answer = gate(&scene, &query).await;
    assert_eq!(answer["result"], "unknown");
    assert_contains(text(&answer["reason"]), "does not have it");

    // Without the stacks, nothing shows yet whether the operation is still to come.
    scene.aws.fail("GetTemplate", Fault::Denied);
    let answer = gate(&scene, &query).await;
    assert_eq!(answer["result"], "unknown");
    assert_contains(text(&answer["reason"]), "no stack could be compared");

    // The canaries' stacks say nothing for production, which AWS has yet to outdate.
    scene.aws.recover();
    scene
        .deploy(OperationRequest::update_instances(&scene.canaries))
        .await;
    assert_eq!(result(&scene, &query).await, "unknown");

    scene
        .deploy(OperationRequest::update_instances(&scene.prod))
        .await;
    assert_eq!(result(&scene, &query).await, "complete");
}

#[tokio::test]
async fn a_release_that_was_seen_to_be_deployed_passes_without_the_stacks() {
    let scene = Scene::with_stages().await;
    let query = format!("revision={}", revision_of(&scene.edit_template(RULE)));
    scene.aws.fail("GetTemplate", Fault::Denied);
    assert_eq!(result(&scene, &query).await, "unknown");

    scene.deploy(OperationRequest::new("UPDATE")).await;
    assert_eq!(result(&scene, &query).await, "complete");
}

#[tokio::test]
async fn the_gate_waits_for_the_parameter_values_too() {
    let scene = Scene::with_stages().await;
    let revision = revision_of(&scene.edit_template(""));
    let query = format!(r#"revision={revision}&parameters={{"Days":"30"}}"#);
    scene.aws.world().sets[BASELINE].contents = Contents::new(&[("Days", "365")], &[], &[]);
    scene.deploy(OperationRequest::new("UPDATE")).await;
    assert_contains(text(&gate(&scene, &query).await["reason"]), "value of Days");

    scene.aws.world().sets[BASELINE].contents = Contents::new(&[("Days", "30")], &[], &[]);
    scene.deploy(OperationRequest::new("UPDATE")).await;
    assert_eq!(result(&scene, &query).await, "complete");
}

#[tokio::test]
async fn an_operation_passes_by_itself_and_not_if_current_is_required() {
    let scene = Scene::with_stages().await;
    scene.edit_template(RULE);
    scene
        .deploy(OperationRequest::new("UPDATE").only(&scene.prod[..1]))
        .await;

    let id = last_operation_id(&scene.aws.world(), BASELINE);
    let query = format!("operation={id}&ou=/Workloads/Prod&ou=/Workloads/Canary");
    assert_eq!(result(&scene, &query).await, "complete");
    let answer = gate(&scene, &format!("{query}&require=current")).await;
    assert_eq!(answer["result"], "partial");
    assert_contains(text(&answer["reason"]), "not reached 5 account-regions");
}

#[tokio::test]
async fn an_operation_is_judged_only_by_the_stacks_that_it_reached() {
    let scene = Scene::with_stages().await;
    let place = place_key(&scene.prod[0], HOME_REGION);
    scene.aws.world().member_stack(BASELINE, &place).status = "DELETE_COMPLETE";
    scene
        .deploy(OperationRequest::update_instances(&scene.canaries))
        .await;

    let id = last_operation_id(&scene.aws.world(), BASELINE);
    let answer = gate(&scene, &format!("operation={id}&require=stacks")).await;
    assert_eq!(answer["result"], "complete");
    assert_contains(
        &answer["notes"].to_string(),
        "Where this operation did not go",
    );
    assert_eq!(result(&scene, "stage=prod").await, "partial");
}

#[tokio::test]
async fn since_counts_only_a_deployment_that_reached_the_stage_even_after_a_drift_check() {
    let scene = Scene::with_stages().await;
    let since = format!(
        "since={}",
        Timestamp::now() - jiff::SignedDuration::from_secs(1)
    );
    scene
        .deploy(OperationRequest::update_instances(&scene.canaries))
        .await;
    scene.deploy(OperationRequest::new("DETECT_DRIFT")).await;

    assert_eq!(
        result(&scene, &format!("{since}&stage=prod")).await,
        "unknown"
    );
    assert_eq!(
        result(&scene, &format!("{since}&stage=canary")).await,
        "complete"
    );
}

#[tokio::test]
async fn since_never_passes_a_deployment_that_failed_and_says_where_it_did() {
    let scene = Scene::with_stages().await;
    let since = Timestamp::now() - jiff::SignedDuration::from_secs(1);
    scene
        .deploy(with_taken_name(
            OperationRequest::new("UPDATE"),
            &scene.prod[0],
        ))
        .await;

    let answer = gate(&scene, &format!("since={since}&stage=canary")).await;
    assert_eq!(answer["result"], "partial");
    assert_eq!(answer["operation"]["status"], "FAILED");
    assert_eq!(answer["operation"]["failed_elsewhere"], 1);
}

#[tokio::test]
async fn since_never_passes_a_deployment_that_was_stopped_before_it_touched_anything() {
    let scene = Scene::with_stages().await;
    let since = Timestamp::now() - jiff::SignedDuration::from_secs(1);
    {
        let mut world = scene.aws.world();
        let instances = world.sets[BASELINE].instances.clone();
        stop_before_any_instance(&mut world, OperationRequest::new("UPDATE"));
        world.sets[BASELINE].instances = instances;
    }

    assert_eq!(result(&scene, "").await, "complete");
    let answer = gate(&scene, &format!("since={since}")).await;
    assert_eq!(answer["result"], "partial");
    assert_contains(text(&answer["reason"]), "STOPPED");

    // A later update may be its retry, so the gate passes, and names the one that was stopped.
    let stopped_id = last_operation_id(&scene.aws.world(), BASELINE);
    scene
        .deploy(OperationRequest::update_instances(&scene.canaries))
        .await;
    let answer = gate(&scene, &format!("since={since}")).await;
    assert_contains(&answer["notes"].to_string(), &stopped_id);
}

#[tokio::test]
async fn failing_fast_counts_only_a_failure_of_the_running_deployment() {
    let scene = Scene::with_stages().await;
    scene
        .deploy(with_taken_name(tolerant_update(), &scene.prod[3]))
        .await;
    let retry = OperationRequest::update_instances(&scene.canaries)
        .with_preferences(serde_json::json!({"FailureToleranceCount": 5}));
    let retry = with_faulty_template(retry, &scene.canaries[0]);
    scene.aws.world().begin_operation(BASELINE, retry);
    assert_eq!(result(&scene, "fail_fast=true").await, "in_progress");

    scene.aws.world().advance_operation(BASELINE, 1);
    let answer = gate(&scene, "fail_fast=true").await;
    assert_eq!(answer["result"], "failed");
    assert_contains(
        text(&answer["fixes"][0]["steps"][0]["command"]),
        "stop-stack-set-operation",
    );
}

#[tokio::test]
async fn a_stage_that_has_the_release_does_not_wait_for_a_deployment_elsewhere() {
    let scene = Scene::with_stages().await;
    scene.edit_template(RULE);
    scene.deploy(scene.to_canaries()).await;
    let to_prod = OperationRequest::update_instances(&scene.prod);
    scene.aws.world().begin_operation(BASELINE, to_prod);

    assert_eq!(result(&scene, "stage=canary").await, "complete");
    assert_eq!(result(&scene, "stage=prod").await, "in_progress");
}

#[tokio::test]
async fn the_gate_reads_the_template_afresh_although_no_operation_is_new() {
    let scene = Scene::with_stages().await;
    let old_revision = revision_of(&scene.edit_template(""));
    scene.edit_template(RULE);

    let answer = gate(&scene, &format!("revision={old_revision}")).await;
    assert_eq!(answer["result"], "unknown");
    assert_contains(text(&answer["reason"]), "does not have that template");
    assert_eq!(result(&scene, "stage=prod").await, "unknown");
}

#[tokio::test]
async fn a_pass_says_which_stacks_were_not_checked() {
    let scene = Scene::new().await;
    let arguments = ["wait", "baseline", "--direct", "--require", "current"];
    let printed = scene.app.run(&arguments).await.expect_exit(0).stdout;
    assert_contains(&printed, "stack was not checked in 6 account-regions");
}

#[tokio::test]
async fn since_says_that_some_instances_were_deployed_only_before() {
    let scene = Scene::with_stages().await;
    let since = Timestamp::now() - jiff::SignedDuration::from_secs(1);
    scene
        .deploy(OperationRequest::update_instances(&scene.prod[..1]))
        .await;

    let answer = gate(&scene, &format!("since={since}&stage=prod")).await;
    assert_eq!(answer["result"], "complete");
    assert_contains(&answer["notes"].to_string(), "has reached 3 instances");
}
