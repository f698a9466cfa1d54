//! Runs Rollcall against moto, a simulator of AWS that others wrote.

use rollcall::demo::world::HOME_REGION;
use serde_json::json;

use crate::support::assertions::assert_empty;
use crate::support::moto::start_moto;

const EXAMPLE_WORKFLOW: &str = include_str!("../../../deploy/github-workflow.yml");

/// Creates an organization with one member, a stack with an export, and a self-managed set.
const CREATE_STACK_AND_SET: &str = "
    aws organizations create-organization
    member=$(aws organizations create-account --email a@example.com --account-name member \
        --query CreateAccountStatus.AccountId --output text)
    aws cloudformation create-stack --stack-name network --template-body file://network.json
    aws cloudformation create-stack-set --stack-set-name baseline --template-body file://topic.json
    aws cloudformation create-stack-instances --stack-set-name baseline --accounts $member \
        --regions us-east-1";

/// Creates the OU and the service-managed set that the example workflow updates, and sets the
/// variables that the workflow reads.
const PREPARE_FOR_WORKFLOW: &str = r#"
    STACK_SET=baseline TEMPLATE=baseline.yaml REGIONS=us-east-1 CALL_AS=SELF
    org() { aws organizations "$@" --output text; }
    org create-organization
    root=$(org list-roots --query 'Roots[0].Id')
    CANARY_OU=$(org create-organizational-unit --parent-id "$root" --name Canary \
        --query OrganizationalUnit.Id)
    member=$(org create-account --email a@example.com --account-name member \
        --query CreateAccountStatus.AccountId)
    org move-account --account-id "$member" --source-parent-id "$root" \
        --destination-parent-id "$CANARY_OU"
    aws cloudformation create-stack-set --stack-set-name baseline \
        --template-body file://baseline.yaml --permission-model SERVICE_MANAGED
    aws cloudformation create-stack-instances --stack-set-name baseline --regions us-east-1 \
        --deployment-targets "OrganizationalUnitIds=$CANARY_OU""#;

#[tokio::test]
#[ignore = "needs moto_server and the AWS CLI"]
async fn moto_is_read_although_it_lacks_some_calls() {
    let (mut app, _moto) = start_moto().await;
    let resources = json!({
        "Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "alerts"}},
    });
    let stack_template = json!({
        "Resources": resources,
        "Outputs": {"Out": {"Value": "vpc-1", "Export": {"Name": "vpc"}}},
    });
    let set_template = json!({"Resources": resources});
    app.write_file("network.json", &stack_template.to_string());
    app.write_file("topic.json", &set_template.to_string());
    app.run_program("sh", &["-ec", CREATE_STACK_AND_SET])
        .await
        .expect_exit(0);

    app.start(&[]).await;

    let mut account_names = app.column("/accounts", "name").await;
    account_names.sort();
    assert_eq!(account_names, ["master", "member"]);
    let deployed_to = app
        .column("/stacksets/baseline/instances", "account_name")
        .await;
    assert_eq!(deployed_to, ["member"]);
    assert_eq!(app.rollout_state("baseline").await, "complete");
    assert_eq!(app.items("/stacks").await.len(), 2);

    // moto cannot list an export's importers.
    let export = app.first_item("/exports").await;
    assert_eq!(export["name"], "vpc");
    assert_eq!(export["value"], "vpc-1");
    assert_eq!(export["state"], "unknown");

    // moto cannot list the enabled regions either, so only those that were guessed are known.
    assert_eq!(app.unread("/stacks?region=us-east-1").await, 0);
    assert_eq!(app.unread("/stacks").await, 1);
    assert_empty(&app.finding_kinds().await);
}

#[tokio::test]
#[ignore = "needs moto_server and the AWS CLI"]
async fn the_example_workflows_commands_run_against_moto() {
    let (mut app, _moto) = start_moto().await;
    app.set_env("ROLLCALL_REGIONS", HOME_REGION);
    let template = "Resources: {Topic: {Type: 'AWS::SNS::Topic', Properties: {TopicName: a}}}";
    app.write_file("baseline.yaml", template);

    let preferences = EXAMPLE_WORKFLOW
        .lines()
        .find_map(|line| line.strip_prefix("  PREFERENCES: "))
        .unwrap();
    let commands = adapt_to_moto(&workflow_commands());
    let script = format!("PREFERENCES={preferences}\n{PREPARE_FOR_WORKFLOW}\n{commands}");

    let printed = app.run_bash(&script).await.expect_exit(0).stdout;
    assert_eq!(printed.matches("is complete").count(), 2, "{printed}");
}

/// Joins the shell scripts of the example workflow's steps.
fn workflow_commands() -> String {
    let after_each_run_key = EXAMPLE_WORKFLOW.split("run: |\n").skip(1);
    after_each_run_key
        .map(|rest| rest.split("      - name").next().unwrap())
        .collect()
}

fn adapt_to_moto(commands: &str) -> String {
    commands
        // moto records an update's results only for the accounts and regions that the call names.
        .replace(
            "update-stack-set",
            "update-stack-set --accounts $member --regions us-east-1",
        )
        // moto does not list a set's targets, without which coverage is rightly unknown.
        .replace(r#" --template "$TEMPLATE""#, "")
        // A failing test should not wait for as long as a real rollout may take.
        .replace("50m", "20s")
}
