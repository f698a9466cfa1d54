//! Tests predictions: of an update, and of a new set.

use reqwest::Method;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::HOME_REGION;
use serde_json::json;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_starts_with};
use crate::support::aws::Aws;
use crate::support::process::CommandOutput;
use crate::support::worlds::{
    ARCHIVE_BUCKET, BASELINE, DEMO_NETWORK_TEMPLATE, saved_on_windows, small_world,
};

/// Saves `template` in a file, and runs `rollcall preflight` with it.
async fn run_preflight(app: &App, set_name: &str, template: &str, flags: &[&str]) -> CommandOutput {
    app.write_file("next.yaml", template);
    let arguments = [&["preflight", set_name, "--template", "next.yaml"], flags].concat();
    app.run(&arguments).await
}

#[tokio::test]
async fn preflight_takes_the_aws_clis_forms_and_sets_its_exit_code() {
    let app = App::demo(&[]).await;
    an_unreadable_account_leaves_the_prediction_undecided(&app).await;
    a_renamed_export_halts_the_update_or_hides_under_the_tolerance(&app).await;
    parameters_are_read_from_a_file(&app).await;
    a_syntax_error_is_refused_with_its_position(&app).await;
}

async fn an_unreadable_account_leaves_the_prediction_undecided(app: &App) {
    let output = run_preflight(app, "network", DEMO_NETWORK_TEMPLATE, &[])
        .await
        .expect_exit(3);
    assert_contains(
        &output.stdout,
        "2 of 104 instances could not be decided: account unreadable",
    );
}

async fn a_renamed_export_halts_the_update_or_hides_under_the_tolerance(app: &App) {
    let with_renamed_export = DEMO_NETWORK_TEMPLATE.replace("network-SubnetId", "network-Subnet");
    let template = saved_on_windows(&with_renamed_export);

    let output = run_preflight(app, "network", &template, &[])
        .await
        .expect_exit(1);
    assert_starts_with(&output.stdout, "Preflight of network fails");
    assert_contains(&output.stdout, "halts: It would halt in eu-west-1");

    let tolerant = ["--operation-preferences", "FailureTolerancePercentage=50"];
    let output = run_preflight(app, "network", &template, &tolerant)
        .await
        .expect_exit(1);
    assert_contains(
        &output.stdout,
        "50 of 104 instances would fail, and AWS would still say SUCCEEDED",
    );
}

async fn parameters_are_read_from_a_file(app: &App) {
    let parameters = r#"[{"ParameterKey": "Cidr", "ParameterValue": "10.9.0.0/16"}]"#;
    app.write_file("values.json", parameters);
    let flags = ["--parameters", "file://values.json"];
    let output = run_preflight(app, "network", DEMO_NETWORK_TEMPLATE, &flags)
        .await
        .expect_exit(1);
    assert_contains(
        &output.stdout,
        "CidrBlock: 10.0.0.0/16 -> 10.9.0.0/16  (forces replacement)",
    );
}

async fn a_syntax_error_is_refused_with_its_position(app: &App) {
    let output = run_preflight(app, "network", "Resources:\n  A: [", &[])
        .await
        .expect_exit(2);
    assert_contains(&output.stderr, "Line 3, column 1");
}

#[tokio::test]
async fn preflight_gives_no_all_clear_for_a_nested_stack_that_goes_or_a_set_that_has_moved_on() {
    let (mut world, _) = small_world(1);
    let without_nested_stack = world.sets[BASELINE].template.clone();
    world.sets[BASELINE].template += "  Inner:\n    Type: AWS::CloudFormation::Stack\n";
    world.roll_out(BASELINE, OperationRequest::new("UPDATE"));
    let with_nested_stack = world.sets[BASELINE].template.clone();
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &["--poll-interval", "1h"]).await;
    let flags = ["--fail-on", "destroy"];

    // Rollcall cannot know what removing the nested stack would destroy. Keeping it is safe.
    let output = run_preflight(&app, "baseline", &without_nested_stack, &flags)
        .await
        .expect_exit(3);
    assert_contains(&output.stdout, "Inner has stacks of its own");
    run_preflight(&app, "baseline", &with_nested_stack, &flags)
        .await
        .expect_exit(0);

    // The set gains a bucket after the last pass, so the same template is no longer safe.
    app.refresh().await;
    aws.world().sets[BASELINE].template += ARCHIVE_BUCKET;
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    let output = run_preflight(&app, "baseline", &with_nested_stack, &flags)
        .await
        .expect_exit(3);
    assert_contains(&output.stdout, "since it last changed");
}

#[tokio::test]
async fn a_viewer_sees_what_changes_and_no_template_or_value() {
    let aws = Aws::serve_small_world(1).await;
    let mut app = App::new(&aws.url);
    app.token = Some(app.create_token("pipeline", "viewer").await);
    app.start(&["--auth", "token"]).await;

    let template = "Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: new}}}";
    let request = json!({"template": template});
    let prediction = app
        .send_json(Method::POST, "/stacksets/baseline/preflight", request)
        .await;
    let change = &prediction["changes"][0];
    assert_eq!(change["replacement"], "always");
    assert_eq!(
        change["properties"],
        json!([{"path": "TopicName", "before": null, "after": null}])
    );

    let revision = app
        .first_in_column("/stacksets/baseline/revisions", "id")
        .await;
    let template_path = format!("/api/v1/stacksets/baseline/revisions/{revision}/template");
    assert_eq!(app.status_of(Method::GET, &template_path).await, 403);
}

#[tokio::test]
async fn a_new_set_is_predicted_and_a_misspelt_one_is_not_taken_for_new() {
    let aws = Aws::serve_small_world(2).await;
    let app = App::serve(&aws.url, &[]).await;
    let body = json!({
        "template": format!("Resources:\n{ARCHIVE_BUCKET}"),
        "targets": {"ous": ["/"], "regions": [HOME_REGION]},
    });

    let prediction = app
        .send_json(Method::POST, "/stacksets/archives/preflight", body.clone())
        .await;
    assert_eq!(
        prediction["changes"][0]["summary"],
        "Adds Archive in 2 accounts."
    );

    let misspelt = app.request(Method::POST, "/api/v1/stacksets/basline/preflight");
    let refusal = misspelt.json(&body).send().await.unwrap();
    assert_contains(&refusal.text().await.unwrap(), "did you mean baseline?");
}
