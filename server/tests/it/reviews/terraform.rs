//! Tests `--terraform-plan` with plans that are written out here, in the shape of real ones.

use rollcall::demo::world::{Contents, HOME_REGION, place_key};
use serde_json::{Value, json};

use super::scene::{LOGS_TEMPLATE, Scene, add_set};
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::process::CommandOutput;
use crate::support::worlds::{exporting, importing};

const SET: &str = "aws_cloudformation_stack_set";
const INSTANCE: &str = "aws_cloudformation_stack_set_instance";
const INSTANCES: &str = "aws_cloudformation_stack_instances";

fn resource_change(resource_type: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({
        "address": format!("{resource_type}.example"),
        "mode": "managed",
        "type": resource_type,
        "change": {"actions": actions, "before": before, "after": after, "after_unknown": {}},
    })
}

/// Returns an update of the set `logs`, which gives it these attributes.
fn update_of_logs(attributes: Value) -> Value {
    let before = json!({
        "name": "logs",
        "template_body": LOGS_TEMPLATE,
        "parameters": {"Owner": "a", "Keep": "true"},
    });
    let mut after = before.clone();
    for (name, value) in attributes.as_object().unwrap() {
        after[name] = value.clone();
    }
    resource_change(SET, &["update"], before, after)
}

fn instance_in(account: &str) -> Value {
    json!({
        "stack_set_name": "logs",
        "account_id": account,
        "stack_set_instance_region": HOME_REGION,
        "retain_stack": false,
    })
}

fn deletion_of(instance: Value) -> Value {
    resource_change(INSTANCE, &["delete"], instance, Value::Null)
}

async fn review(scene: &Scene, changes: &[Value]) -> CommandOutput {
    let plan = json!({"format_version": "1.2", "resource_changes": changes});
    scene.app.write_file("plan.json", &plan.to_string());
    let command_line = "preflight --direct --terraform-plan plan.json --fail-on destroy";
    let arguments: Vec<&str> = command_line.split(' ').collect();
    scene.app.run(&arguments).await
}

#[tokio::test]
async fn removing_an_instance_shows_the_data_that_goes_unless_its_stack_is_retained() {
    let scene = Scene::new("logs").await;
    let mut instance = instance_in(&scene.accounts[0]);

    let output = review(&scene, &[deletion_of(instance.clone())]).await;
    assert_contains(
        &output.expect_exit(1).stdout,
        "Removes Archive in 1 account, and destroys its data.",
    );

    instance["retain_stack"] = json!(true);
    let output = review(&scene, &[deletion_of(instance)]).await;
    assert_contains(&output.expect_exit(0).stdout, "keeps their stacks");
}

#[tokio::test]
async fn an_import_blocks_the_removal_of_an_instance() {
    let without_data = LOGS_TEMPLATE.replace("AWS::S3::Bucket", "AWS::SNS::Topic");
    let scene = Scene::with_template("logs", &without_data).await;
    let place = place_key(&scene.accounts[0], HOME_REGION);
    {
        let mut world = scene.aws.world();
        world.member_stack(scene.set, &place).contents.exports = exporting("topic", "a").exports;
        world.add_stack(&place, "shop", &importing("topic"));
    }

    let output = review(&scene, &[deletion_of(instance_in(&scene.accounts[0]))]).await;

    assert_contains(
        &output.expect_exit(1).stdout,
        "topic would vanish while imported by shop",
    );
    let other_instance = deletion_of(instance_in(&scene.accounts[1]));
    review(&scene, &[other_instance]).await.expect_exit(0);
}

#[tokio::test]
async fn replacing_an_instance_destroys_its_data() {
    let scene = Scene::new("logs").await;
    let instance = instance_in(&scene.accounts[0]);
    let replacement = resource_change(INSTANCE, &["delete", "create"], instance.clone(), instance);

    let report = review(&scene, &[replacement]).await.expect_exit(1).stdout;

    assert_contains(
        &report,
        "Removes Archive in 1 account, and destroys its data.",
    );
    assert_contains(&report, "Adds Archive in 1 account.");
    assert_lacks(&report, "blocked");
}

#[tokio::test]
async fn a_new_override_is_applied_to_its_instance_alone() {
    let scene = Scene::new("logs").await;
    let before = instance_in(&scene.accounts[0]);
    let mut after = before.clone();
    after["parameter_overrides"] = json!({"Keep": "false"});

    let update = resource_change(INSTANCE, &["update"], before, after);
    let output = review(&scene, &[update]).await.expect_exit(1);

    assert_contains(&output.stdout, "Removes Archive in 1 account");
}

#[tokio::test]
async fn an_account_that_leaves_a_list_of_instances_loses_its_stack() {
    let scene = Scene::new("logs").await;
    let instances_in = |accounts: &[String]| json!({"stack_set_name": "logs", "accounts": accounts, "regions": [HOME_REGION]});
    let before = instances_in(&scene.accounts);
    let after = instances_in(&scene.accounts[..1]);

    let update = resource_change(INSTANCES, &["update"], before, after);
    let report = review(&scene, &[update]).await.expect_exit(1).stdout;

    assert_contains(&report, "Removes Archive in 1 account");
    assert_contains(&report, &scene.accounts[1]);
}

#[tokio::test]
async fn what_is_not_known_until_the_plan_is_applied_is_undecided() {
    let scene = Scene::new("logs").await;
    for attribute in ["parameters", "template_body"] {
        let mut update = update_of_logs(json!({attribute: null}));
        update["change"]["after_unknown"] = json!({attribute: true});
        review(&scene, &[update]).await.expect_exit(3);
    }

    // The provider keeps the old body in the plan, and sends the URL.
    let from_s3 = update_of_logs(json!({"template_url": "https://example.com/logs.yaml"}));
    let report = review(&scene, &[from_s3]).await.expect_exit(3).stdout;
    assert_contains(&report, "--template-for logs=FILE");

    let mut irrelevant = update_of_logs(json!({"parameters": {"Keep": "true"}}));
    irrelevant["change"]["after_unknown"] = json!({"parameters": {"Owner": true}});
    review(&scene, &[irrelevant]).await.expect_exit(0);
}

#[tokio::test]
async fn a_sensitive_value_is_not_shown() {
    let scene = Scene::new("logs").await;
    let mut update = update_of_logs(json!({
        "template_body": LOGS_TEMPLATE.replace("TopicName: alerts", "TopicName: !Ref Owner"),
        "parameters": {"Owner": "hunter2", "Keep": "false"},
    }));
    update["change"]["after_sensitive"] = json!({"parameters": {"Owner": true}});

    let report = review(&scene, &[update]).await.expect_exit(1).stdout;

    assert_contains(&report, "Topic");
    assert_lacks(&report, "hunter2");
}

#[tokio::test]
async fn a_stack_that_stands_in_the_way_blocks_nothing_for_certain_if_its_set_changes_too() {
    let without_data = LOGS_TEMPLATE.replace("AWS::S3::Bucket", "AWS::SNS::Topic");
    let scene = Scene::with_template("logs", &without_data).await;
    let place = place_key(&scene.accounts[0], HOME_REGION);
    {
        let mut world = scene.aws.world();
        world.member_stack(scene.set, &place).contents.exports = exporting("topic", "a").exports;
        let reader = add_set(&mut world, "reader", &without_data, &scene.accounts);
        world.member_stack(reader, &place).contents = Contents::new(&[], &[], &["topic"]);
    }
    let exporter = instance_in(&scene.accounts[0]);
    let mut importer = exporter.clone();
    importer["stack_set_name"] = json!("reader");

    let output = review(&scene, &[deletion_of(exporter), deletion_of(importer)]).await;

    assert_contains(&output.expect_exit(3).stdout, "the order");
}

#[tokio::test]
async fn a_file_that_is_no_plan_is_refused() {
    let scene = Scene::new("logs").await;
    let files = [
        (r#"{"format_version": "1.0", "values": {}}"#, "the state"),
        (r#"{"@level": "info"} {"@level": "info"}"#, "show -json"),
        (
            r#"{"format_version": "1.2", "planned_values": {}, "errored": true}"#,
            "failed",
        ),
    ];
    for (file, complaint) in files {
        scene.app.write_file("plan.json", file);
        let arguments = ["preflight", "--direct", "--terraform-plan", "plan.json"];
        let refusal = scene.app.run(&arguments).await.expect_exit(2);
        assert_contains(&refusal.stderr, complaint);
    }
}

#[tokio::test]
async fn moving_an_account_is_undecided_since_automatic_deployments_follow() {
    let scene = Scene::new("logs").await;
    let before = json!({"id": scene.accounts[0], "parent_id": "ou-old"});
    let after = json!({"id": scene.accounts[0], "parent_id": "ou-new"});
    let account = "aws_organizations_account";

    let moved = resource_change(account, &["update"], before.clone(), after);
    let output = review(&scene, &[moved]).await.expect_exit(3);
    assert_contains(&output.stdout, "rollcall preview-move");

    let retagged = resource_change(account, &["update"], before.clone(), before);
    review(&scene, &[retagged]).await.expect_exit(0);
}

#[tokio::test]
async fn a_retained_stack_still_holds_the_names_that_its_successor_needs() {
    let scene = Scene::new("logs").await;
    let mut instance = instance_in(&scene.accounts[0]);
    instance["retain_stack"] = json!(true);
    let replacement = resource_change(INSTANCE, &["delete", "create"], instance.clone(), instance);

    let output = review(&scene, &[replacement]).await.expect_exit(1);

    assert_contains(&output.stdout, "already_exists");
}

#[tokio::test]
async fn an_instance_in_a_closed_account_can_be_removed_only_by_retaining_its_stack() {
    let scene = Scene::new("logs").await;
    scene.aws.world().account(&scene.accounts[0]).state = "SUSPENDED";
    let mut instance = instance_in(&scene.accounts[0]);

    let output = review(&scene, &[deletion_of(instance.clone())]).await;
    assert_contains(&output.expect_exit(3).stdout, &scene.accounts[0]);

    instance["retain_stack"] = json!(true);
    review(&scene, &[deletion_of(instance)])
        .await
        .expect_exit(0);
}

#[tokio::test]
async fn an_override_of_a_parameter_that_the_template_lacks_does_not_pass() {
    let scene = Scene::new("logs").await;
    let before = instance_in(&scene.accounts[0]);
    let mut after = before.clone();
    after["parameter_overrides"] = json!({"Kep": "false"});

    let update = resource_change(INSTANCE, &["update"], before, after);
    let output = review(&scene, &[update]).await.expect_exit(3);

    assert_contains(&output.stdout, "no parameter Kep");
}

#[tokio::test]
async fn an_account_alone_is_no_target_for_a_service_managed_set() {
    let scene = Scene::new("logs").await;
    let mut instance = instance_in(&scene.accounts[0]);
    instance["stack_set_name"] = json!("baseline");

    let output = review(&scene, &[deletion_of(instance)]).await;

    assert_contains(&output.stdout, "service-managed set only through OUs");
}
