//! Tests what makes the check of one set pass or fail, and what its report says.

use reqwest::Method;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, place_key};
use serde_json::json;

use super::scene::{LOGS_TEMPLATE, Scene};
use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks, assert_starts_with};
use crate::support::process::CommandOutput;
use crate::support::worlds::saved_on_windows;

/// Runs preflight for the set `logs`. `flags` are separated by spaces.
async fn review(scene: &Scene, template: &str, flags: &str) -> CommandOutput {
    scene.app.write_file("next.yaml", template);
    let command_line = format!("preflight logs --direct --template next.yaml {flags}");
    let arguments: Vec<&str> = command_line.split_whitespace().collect();
    scene.app.run(&arguments).await
}

fn with_role(principal: &str, more_properties: &str) -> String {
    format!(
        "{LOGS_TEMPLATE}  Audit:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - {{Effect: Allow, Action: 'sts:AssumeRole', Principal: {{AWS: '{principal}'}}}}
      {more_properties}
"
    )
}

#[tokio::test]
async fn the_heading_agrees_with_the_exit_code() {
    let scene = Scene::new("logs").await;
    let flags = "--parameters Keep=false --fail-on destroy --format markdown";

    let refused = review(&scene, LOGS_TEMPLATE, flags).await.expect_exit(1);
    assert_starts_with(
        &refused.stdout,
        "### Preflight of logs fails: 0 to add, 0 to change, 2 to destroy",
    );

    let flags = format!("{flags} --allow Archive");
    let allowed = review(&scene, LOGS_TEMPLATE, &flags).await.expect_exit(0);
    assert_starts_with(&allowed.stdout, "### Preflight of logs passes");
    assert_contains(&allowed.stdout, "Removes Archive in 2 accounts");
    assert_lacks(&allowed.stdout, "no loss of data found");

    let with_new_topic = LOGS_TEMPLATE.replace("alerts", "alarms");
    let harmless = review(&scene, &with_new_topic, "--fail-on destroy").await;
    let report = harmless.expect_exit(0).stdout;
    assert_contains(&report, "2 to destroy (no loss of data found)");
}

#[tokio::test]
async fn a_caller_of_the_api_gets_the_same_check() {
    let scene = Scene::new("logs").await;
    let app = App::serve(&scene.aws.url, &[]).await;
    let cases = [
        (json!([]), json!([]), "pass"),
        (json!(["destroy"]), json!([]), "fail"),
        (json!(["destroy"]), json!(["Topic"]), "fail"),
        (json!(["remove"]), json!(["Archive"]), "pass"),
    ];
    for (fail_on, allow, expected) in cases {
        let request = json!({
            "template": LOGS_TEMPLATE,
            "parameters": {"Keep": "false"},
            "fail_on": fail_on,
            "allow": allow,
        });
        let path = "/stacksets/logs/preflight";
        let prediction = app.send_json(Method::POST, path, request).await;
        assert_eq!(prediction["check"], expected, "{fail_on} {allow}");
    }
}

#[tokio::test]
async fn parameters_give_the_same_answer_in_every_form() {
    let scene = Scene::new("logs").await;
    let files = [
        r#"{"Parameters": {"Owner": "b", "Keep": "false"}, "Tags": {"team": "x"}}"#,
        r#"["Owner=b", "Keep=false"]"#,
        r#"{"Owner": "b", "Keep": false}"#,
        "- {ParameterKey: Owner, ParameterValue: b}\n\n- {ParameterKey: Keep, ParameterValue: no}\n",
        "parameters:\n  Owner: b\n  Keep: false\n",
        "# The values for production\nOwner=b\n\nKeep=false\n",
    ];
    for file in files {
        scene.app.write_file("values", &saved_on_windows(file));
        let flags = "--fail-on destroy --parameters file://values";
        review(&scene, LOGS_TEMPLATE, flags).await.expect_exit(1);
    }
}

#[tokio::test]
async fn two_parameters_in_one_word_are_refused() {
    let scene = Scene::new("logs").await;
    scene.app.write_file("next.yaml", LOGS_TEMPLATE);
    let words = [
        "ParameterKey=Owner,ParameterValue=b ParameterKey=Keep,ParameterValue=false",
        "ParameterKey=Owner,ParameterValue=b,ParameterKey=Keep,ParameterValue=false",
        "ParameterKey=Owner,ParameterValue=b Keep=false",
        "Owner=b Keep=false",
        "Owner=b,Keep=false",
    ];
    for word in words {
        let command = ["preflight", "logs", "--direct", "--template", "next.yaml"];
        let arguments = [&command[..], &["--parameters", word]].concat();
        let refusal = scene.app.run(&arguments).await.expect_exit(2);
        assert_contains(&refusal.stderr, "of its own");
    }
}

#[tokio::test]
async fn a_change_of_access_has_a_section_with_the_statements_before_and_after() {
    let scene = Scene::with_template("logs", &with_role("100000000001", "")).await;
    let flags = "--fail-on security --format markdown";

    let trusting = review(&scene, &with_role("*", ""), flags).await;
    let report = trusting.expect_exit(1).stdout;
    assert_contains(&report, "Access and security");
    assert_contains(&report, "Allows any principal");
    assert_contains(
        &report,
        "- AssumeRolePolicyDocument: {Effect: Allow, Principal: {AWS: 100000000001}",
    );
    assert_contains(
        &report,
        "+ AssumeRolePolicyDocument: {Effect: Allow, Principal: {AWS: *}",
    );

    let policy =
        "ManagedPolicyArns: [!Sub 'arn:${AWS::Partition}:iam::aws:policy/AdministratorAccess']";
    let powerful = review(&scene, &with_role("100000000001", policy), flags).await;
    assert_contains(
        &powerful.expect_exit(1).stdout,
        "Attaches AdministratorAccess",
    );

    let described = with_role("100000000001", "Description: For the auditors");
    let report = review(&scene, &described, flags).await.expect_exit(0);
    assert_lacks(&report.stdout, "Access and security");
}

#[tokio::test]
async fn a_new_nested_stack_that_is_not_read_may_hold_a_change_of_access() {
    let scene = Scene::new("logs").await;
    let template = format!(
        "{LOGS_TEMPLATE}  Inner:
    Type: AWS::CloudFormation::Stack
    Properties: {{TemplateURL: 'https://templates.example/inner.yaml'}}
"
    );
    for (flags, exit_code) in [
        ("--fail-on security", 3),
        ("--fail-on security --allow Inner", 0),
        ("--fail-on destroy", 0),
    ] {
        review(&scene, &template, flags)
            .await
            .expect_exit(exit_code);
    }
}

#[tokio::test]
async fn dropping_a_retention_policy_counts_as_a_removal() {
    let retaining = LOGS_TEMPLATE.replace("Condition: Kept", "DeletionPolicy: Retain");
    let without_policy = LOGS_TEMPLATE.replace(", Condition: Kept", "");
    let scene = Scene::with_template("logs", &retaining).await;

    let refused = review(&scene, &without_policy, "--fail-on remove").await;
    assert_contains(&refused.expect_exit(1).stdout, "no longer retained");
    let output = review(&scene, &without_policy, "--fail-on destroy,replace").await;
    output.expect_exit(0);
}

#[tokio::test]
async fn a_long_report_fits_into_a_comment() {
    let scene = Scene::new("logs").await;
    let mut template = LOGS_TEMPLATE.to_owned();
    let action = "s3:GetObject".repeat(100);
    for number in 0..400 {
        template += &format!(
            "  Policy{number}: {{Type: 'AWS::IAM::ManagedPolicy', Properties: \
             {{PolicyDocument: {{Statement: [{{Effect: Allow, Action: '{action}'}}]}}}}}}\n"
        );
    }

    let output = review(&scene, &template, "--fail-on security --format markdown").await;

    let report = output.expect_exit(1).stdout;
    assert!(report.len() < 65_536, "{}", report.len());
    assert_starts_with(&report, "### Preflight of logs fails: 800 to add");
    assert_contains(&report, "`--all`");
}

#[tokio::test]
async fn two_parameters_on_one_line_of_a_file_are_refused() {
    let scene = Scene::new("logs").await;
    scene.app.write_file("values", "Owner=b Keep=false\n");

    let output = review(&scene, LOGS_TEMPLATE, "--parameters file://values").await;

    assert_contains(&output.expect_exit(2).stderr, "Keep=");
}

#[tokio::test]
async fn an_instance_whose_stack_was_deleted_is_undecided() {
    let scene = Scene::new("logs").await;
    let place = place_key(&scene.accounts[0], HOME_REGION);
    scene.aws.world().member_stack(scene.set, &place).status = "DELETE_COMPLETE";

    let output = review(&scene, LOGS_TEMPLATE, "").await.expect_exit(3);
    assert_contains(&output.stdout, "Its stack was deleted");

    let arguments = ["account", &scene.accounts[0], "--direct"];
    assert_contains(&scene.app.run(&arguments).await.stdout, "critical");
}

#[tokio::test]
async fn a_failure_that_no_template_can_mend_and_a_running_operation_are_mentioned() {
    let scene = Scene::new("logs").await;
    let account = &scene.accounts[0];
    let reason = format!(
        "Account {account} should have 'AWSCloudFormationStackSetExecutionRole' role with trust \
         relationship to Role 'AWSCloudFormationStackSetAdministrationRole'."
    );
    let update = OperationRequest::new("UPDATE").only(&scene.accounts);
    let failing_update = update.failing(account, HOME_REGION, reason);
    scene.aws.world().roll_out(scene.set, failing_update);

    let report = review(&scene, LOGS_TEMPLATE, "").await.stdout;
    assert_contains(&report, "1 instance failed last time");
    assert_lacks(&report, "is running");

    let elsewhere = OperationRequest::new("UPDATE").only(&scene.accounts[1..]);
    scene.aws.world().begin_operation(scene.set, elsewhere);
    let report = review(&scene, LOGS_TEMPLATE, "").await.stdout;
    assert_contains(&report, "An operation is running");
}

#[tokio::test]
async fn a_parameter_that_is_known_to_keep_its_value_gets_no_warning() {
    let scene = Scene::new("logs").await;
    let template = LOGS_TEMPLATE.replace("Owner: {", "Owner: {Default: b, ");

    let kept = review(&scene, &template, "--omitted-parameters keep").await;
    assert_lacks(&kept.stdout, "Owner is left out");

    let flags = "--omitted-parameters default --parameters Keep=true";
    let reset = review(&scene, &template, flags).await;
    assert_contains(&reset.stdout, "Owner is left out, so it is reset");
}
