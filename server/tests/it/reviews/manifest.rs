//! Tests `--manifest`, which reads the manifest of Customizations for Control Tower.

use rollcall::demo::world::{HOME_REGION, place_key};

use super::scene::{LOGS_TEMPLATE, Scene, add_set};
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::process::CommandOutput;
use crate::support::worlds::saved_on_windows;

/// The manifest that describes the scene as it is deployed.
const MANIFEST: &str = "\
region: us-east-1
version: 2021-03-15
resources:
  - {name: guardrails, deploy_method: scp, resource_file: policies/guardrails.json}
  - name: logs
    resource_file: logs.yaml
    deploy_method: stack_set
    parameters:
      - {parameter_key: Owner, parameter_value: a}
      - {parameter_key: Keep, parameter_value: 'true'}
    deployment_targets: {organizational_units: [Workloads]}
";

async fn new_scene() -> Scene {
    let scene = Scene::new("CustomControlTower-logs").await;
    scene.app.write_file("logs.yaml", LOGS_TEMPLATE);
    scene
}

async fn review(scene: &Scene, manifest: &str, flags: &[&str]) -> CommandOutput {
    scene
        .app
        .write_file("manifest.yaml", &saved_on_windows(manifest));
    let command = ["preflight", "--direct", "--manifest", "manifest.yaml"];
    let arguments = [&command[..], &["--fail-on", "destroy"], flags].concat();
    scene.app.run(&arguments).await
}

#[tokio::test]
async fn a_set_that_does_not_change_cannot_fail_the_check() {
    let scene = new_scene().await;
    let place = place_key(&scene.accounts[0], HOME_REGION);
    scene.aws.world().member_stack(scene.set, &place).status = "UPDATE_ROLLBACK_FAILED";

    let unchanged = review(&scene, MANIFEST, &[]).await.expect_exit(0);
    assert_contains(&unchanged.stdout, "Unchanged: CustomControlTower-logs");

    let with_other_owner = MANIFEST.replace("value: a", "value: b");
    let changed = review(&scene, &with_other_owner, &[]).await.expect_exit(1);
    assert_contains(&changed.stdout, "stack_not_updatable");
}

#[tokio::test]
async fn a_value_from_ssm_is_undecided_only_where_it_matters() {
    let scene = new_scene().await;
    let owner_from_ssm = MANIFEST.replace("value: a", "value: '$[alfred_ssm_/org/owner]'");
    review(&scene, &owner_from_ssm, &[]).await.expect_exit(0);

    let keep_from_ssm = MANIFEST.replace("'true'", "'$[alfred_ssm_/org/keep]'");
    let output = review(&scene, &keep_from_ssm, &[]).await.expect_exit(3);
    assert_contains(&output.stdout, "The data in Archive is destroyed");

    let output = review(&scene, &keep_from_ssm, &["--assume-unchanged"]).await;
    assert_contains(&output.expect_exit(0).stdout, "assumed");
}

#[tokio::test]
async fn accounts_and_regions_that_the_manifest_drops_or_gains_are_removed_or_added() {
    let scene = new_scene().await;
    let one_account = format!("accounts: ['{}']", scene.accounts[0]);
    let narrowed = MANIFEST.replace("organizational_units: [Workloads]", &one_account);
    let report = review(&scene, &narrowed, &[]).await.expect_exit(1).stdout;
    assert_contains(&report, "Removes Archive in 1 account");

    scene.aws.world().regions.push("eu-west-1".to_owned());
    let widened = format!("{MANIFEST}    regions: [us-east-1, eu-west-1]\n");
    let report = review(&scene, &widened, &[]).await.expect_exit(0).stdout;
    assert_contains(&report, "Adds Archive in 2 accounts");
}

/// Customizations compares the names of OUs exactly, and takes one that it does not find for empty.
#[tokio::test]
async fn an_ou_in_the_wrong_letter_case_would_lose_every_instance() {
    let scene = new_scene().await;

    let output = review(&scene, &MANIFEST.replace("Workloads", "workloads"), &[]).await;

    let report = output.expect_exit(1).stdout;
    assert_contains(&report, "Removes Archive in 2 accounts");
    assert_contains(&report, "no OU /workloads");
}

#[tokio::test]
async fn a_set_that_leaves_the_manifest_is_deleted_only_if_the_manifest_says_so() {
    let scene = new_scene().await;
    let name = "CustomControlTower-old";
    add_set(&mut scene.aws.world(), name, LOGS_TEMPLATE, &scene.accounts);

    let kept = review(&scene, MANIFEST, &[]).await.expect_exit(0);
    assert_lacks(&kept.stdout, "Removes");

    let deleting = format!("enable_stack_set_deletion: true\n{MANIFEST}");
    let deleted = review(&scene, &deleting, &[]).await.expect_exit(1);
    assert_contains(&deleted.stdout, name);

    let flags = ["--allow", "CustomControlTower-logs:Archive"];
    review(&scene, &deleting, &flags).await.expect_exit(1);
    let flags = ["--allow", "CustomControlTower-old:Archive"];
    review(&scene, &deleting, &flags).await.expect_exit(0);
}

#[tokio::test]
async fn a_template_in_s3_is_undecided_until_its_file_is_given() {
    let scene = new_scene().await;
    let manifest = MANIFEST.replace("file: logs.yaml", "file: s3://templates/logs.yaml");

    review(&scene, &manifest, &[]).await.expect_exit(3);
    let flags = ["--template-for", "logs=logs.yaml"];
    review(&scene, &manifest, &flags).await.expect_exit(0);
}

#[tokio::test]
async fn the_first_version_of_the_manifest_is_read_with_its_files_of_parameters() {
    let scene = new_scene().await;
    let values = r#"[{"ParameterKey": "Owner", "ParameterValue": "a"},
                     {"ParameterKey": "Keep", "ParameterValue": "false"}]"#;
    scene.app.write_file("logs.json", values);
    let manifest = "\
region: us-east-1
version: 2020-01-01
cloudformation_resources:
  - name: logs
    template_file: logs.yaml
    parameter_file: logs.json
    deploy_method: stack_set
    deploy_to_ou: [Workloads]
";

    let output = review(&scene, manifest, &["--json"]).await.expect_exit(1);

    let review = output.json();
    assert_eq!(review["check"], "fail");
    assert_eq!(review["sets"][0]["name"], "CustomControlTower-logs");
    assert_eq!(review["sets"][0]["prediction"]["totals"]["destroy"], 2);
}

#[tokio::test]
async fn a_named_account_that_control_tower_does_not_govern_is_undecided() {
    let scene = new_scene().await;
    let baseline = "AWSControlTowerBP-BASELINE-CONFIG";
    let template = "Resources: {Topic: {Type: 'AWS::SNS::Topic'}}";
    add_set(
        &mut scene.aws.world(),
        baseline,
        template,
        &scene.accounts[..1],
    );
    let both_accounts = format!("accounts: {:?}", scene.accounts);
    let manifest = MANIFEST.replace("organizational_units: [Workloads]", &both_accounts);

    let output = review(&scene, &manifest, &[]).await.expect_exit(3);

    assert_contains(&output.stdout, &scene.accounts[1]);
}

#[tokio::test]
async fn a_misspelt_deploy_method_is_refused() {
    let scene = new_scene().await;

    let output = review(&scene, &MANIFEST.replace("stack_set", "stackset"), &[]).await;

    assert_contains(&output.expect_exit(2).stderr, "stackset");
}

#[tokio::test]
async fn an_account_id_that_yaml_takes_for_an_octal_number_gets_a_warning() {
    let scene = new_scene().await;
    for (id, is_octal) in [("012345670123", true), ("'012345670123'", false)] {
        let targets = format!("[Workloads], accounts: [{id}]");
        let output = review(&scene, &MANIFEST.replace("[Workloads]", &targets), &[]).await;
        assert_eq!(
            output.stdout.contains("octal"),
            is_octal,
            "{}",
            output.stdout
        );
    }
}
