//! Tests the commands that read AWS themselves with `--direct`, without a server.

use crate::support::app::App;
use crate::support::assertions::assert_contains;
use crate::support::aws::{Aws, Fault};
use crate::support::json::redact_times_and_ids;
use crate::support::process::CommandOutput;
use crate::support::wait::wait_until;
use crate::support::worlds::{
    BASELINE, DEMO_NETWORK_TEMPLATE, demo_world, last_operation_id, masked_failure, small_world,
    workloads_ou,
};

#[tokio::test]
async fn the_commands_answer_on_the_demo_with_a_server_and_without() {
    let aws = Aws::serve(demo_world()).await;
    let app = App::serve(&aws.url, &[]).await;
    direct_and_the_server_give_the_same_json(&app).await;
    findings_and_account_print_what_is_wrong(&app).await;
    a_misspelt_account_gets_a_suggestion(&app).await;
}

async fn direct_and_the_server_give_the_same_json(app: &App) {
    let template = DEMO_NETWORK_TEMPLATE.replace("10.0.0.0/16", "10.9.0.0/16");
    app.write_file("next.yaml", &template);
    let exit_code_by_command = [
        ("status security-baseline", 0),
        ("status backup-policy", 0),
        ("findings --severity critical", 0),
        ("account loyalty-prod", 0),
        ("preview-move loyalty-prod --to /Sandbox", 0),
        ("wait config-rules", 1),
        ("wait guardduty --require stacks,coverage", 1),
        (
            "preflight network --template next.yaml --omitted-parameters default",
            1,
        ),
    ];
    for (command, exit_code) in exit_code_by_command {
        let direct = redacted_json(app, &format!("{command} --json --direct"), exit_code).await;
        let through_server = redacted_json(app, &format!("{command} --json"), exit_code).await;
        assert_eq!(direct, through_server, "{command}");
    }
}

async fn redacted_json(app: &App, command_line: &str, exit_code: i32) -> String {
    let arguments: Vec<&str> = command_line.split(' ').collect();
    let output = app.run(&arguments).await.expect_exit(exit_code);
    redact_times_and_ids(&output.json())
}

async fn findings_and_account_print_what_is_wrong(app: &App) {
    let findings = app.run(&["findings"]).await.expect_exit(0);
    assert_contains(&findings.stdout, "AWS says SUCCEEDED");
    let account = app.run(&["account", "loyalty-prod"]).await.expect_exit(0);
    assert_contains(&account.stdout, "create-stack-instances");
}

async fn a_misspelt_account_gets_a_suggestion(app: &App) {
    let refusal = app.run(&["account", "loyalty-prd"]).await.expect_exit(2);
    assert_contains(&refusal.stderr, "did you mean loyalty-prod?");
}

#[tokio::test]
async fn an_ou_is_judged_alone_and_an_ignored_failure_is_still_reported() {
    // The update fails in an account outside the OU `Canary`.
    let (mut world, accounts) = small_world(3);
    let [canary_account, failed_account, other_account] = accounts.as_slice() else {
        panic!("expected three accounts");
    };
    let workloads = workloads_ou(&world);
    let canary_ou = world.add_unit("Canary", &workloads);
    world.account(canary_account).node.parent = canary_ou;
    world.roll_out(BASELINE, masked_failure(failed_account));
    let operation = last_operation_id(&world, BASELINE);
    let aws = Aws::serve(world).await;
    let app = App::new(&aws.url);

    // The answers are the same for the whole set and for that one operation.
    let whole_set: &[&str] = &[];
    for subject in [whole_set, &["--operation", &operation]] {
        wait_directly(&app, subject, &["--ou", "/Workloads/Canary"])
            .await
            .expect_exit(0);
        wait_directly(&app, subject, &["--ou", "/Canary"])
            .await
            .expect_exit(2);

        let flags = ["--ignore-accounts", failed_account];
        let passed = wait_directly(&app, subject, &flags).await.expect_exit(0);
        assert_contains(&passed.stdout, "told to ignore");

        let flags = ["--ignore-accounts", other_account, "--json"];
        let gate = wait_directly(&app, subject, &flags)
            .await
            .expect_exit(1)
            .json();
        assert_eq!(gate["accounts"][0]["account_id"], *failed_account);
        assert_eq!(gate["accounts"][0]["state"], "failed");
        let fix_command = gate["fixes"][0]["steps"][0]["command"].to_string();
        assert_contains(&fix_command, failed_account);
    }

    // None of that entered a member account or left a file behind.
    assert_eq!(aws.call_count("AssumeRole"), 0);
    assert_eq!(app.folder.path().read_dir().unwrap().count(), 0);

    // A command that finds no server suggests `--direct`.
    let status = app.run(&["status"]).await.expect_exit(3);
    assert_contains(&status.stderr, "--direct");
}

async fn wait_directly(app: &App, subject: &[&str], flags: &[&str]) -> CommandOutput {
    let arguments = [&["wait", "baseline", "--direct"], subject, flags].concat();
    app.run(&arguments).await
}

#[tokio::test]
async fn wait_outlasts_a_fault_in_organizations() {
    let aws = Aws::serve_small_world(1).await;
    let app = App::new(&aws.url);
    aws.fail("ListAccounts", Fault::ServerError);

    let recovery = async {
        wait_until("the read has been begun again", async || {
            aws.call_count("DescribeOrganization") >= 2
        })
        .await;
        aws.recover();
    };
    let (output, ()) = tokio::join!(app.run(&["wait", "baseline", "--direct"]), recovery);

    output.expect_exit(0);
}

#[tokio::test]
async fn a_list_of_sets_that_cannot_be_read_is_no_mistake_of_the_user() {
    let aws = Aws::serve_small_world(1).await;
    let app = App::new(&aws.url);
    app.write_file("next.yaml", "Resources: {Topic: {Type: T}}");
    let status = ["status", "basline", "--direct"];
    let preflight = [
        "preflight",
        "baseline",
        "--direct",
        "--template",
        "next.yaml",
    ];
    app.run(&status).await.expect_exit(2);

    aws.fail("ListStackSets", Fault::Denied);

    app.run(&status).await.expect_exit(3);
    app.run(&preflight).await.expect_exit(3);
}
