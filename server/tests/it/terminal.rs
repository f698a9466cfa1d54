//! Tests what the commands print, word for word.

use regex::Regex;
use rollcall::demo::rollout::OperationRequest;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::network::UNREACHABLE_URL;
use crate::support::worlds::{
    BASELINE, demo_world, masked_failure, small_world, two_masked_failures,
};

/// Runs a command, and returns its output with the times and the server's address replaced.
async fn output_of(app: &App, arguments: &[&str], exit_code: i32) -> String {
    let output = app.run(arguments).await.expect_exit(exit_code);
    let time = Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)? UTC").unwrap();
    let without_times = time.replace_all(&output.stdout, "YYYY-MM-DD hh:mm UTC");
    without_times.replace(&app.url, "URL")
}

#[tokio::test]
async fn the_commands_print_exactly_this_about_the_demo() {
    let aws = Aws::serve(demo_world()).await;
    let app = App::serve(&aws.url, &[]).await;
    let commands: [(&str, &[&str], i32); 7] = [
        ("status", &["status"], 0),
        ("status_masked", &["status", "security-baseline"], 0),
        ("status_halted", &["status", "config-rules"], 0),
        ("status_pinned", &["status", "network"], 0),
        ("wait_masked", &["wait", "security-baseline"], 1),
        ("wait_halted", &["wait", "config-rules"], 1),
        ("findings", &["findings"], 0),
    ];
    for (name, arguments, exit_code) in commands {
        insta::assert_snapshot!(name, output_of(&app, arguments, exit_code).await);
    }
}

#[tokio::test]
async fn a_cause_and_its_remedy_are_printed_once() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let commands: [(&[&str], i32); 3] = [
        (&["status", "baseline"], 0),
        (&["wait", "baseline"], 1),
        (&["findings", "--commands"], 0),
    ];
    for (arguments, exit_code) in commands {
        let output = output_of(&app, arguments, exit_code).await;
        for phrase in [
            "audit already exists",
            "A new name replaces",
            "update-stack-instances",
        ] {
            assert_eq!(output.matches(phrase).count(), 1, "{phrase}: {output}");
        }
    }
}

#[tokio::test]
async fn history_says_what_changed_in_a_period() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    let quiet_night = output_of(&app, &["history"], 0).await;
    assert_contains(&quiet_night, "Nothing was recorded since");

    aws.world().roll_out(BASELINE, masked_failure(&accounts[0]));
    app.refresh().await;

    // The set was created 60 days ago.
    assert_lacks(&output_of(&app, &["history"], 0).await, "CREATE");
    let arguments = ["history", "--since", "90d", "--kind", "deployment_ended"];
    insta::assert_snapshot!("history", output_of(&app, &arguments, 0).await);

    let name = aws.world().account(&accounts[0]).node.name.clone();
    let of_account = output_of(&app, &["history", "--account", &name], 0).await;
    assert_contains(&of_account, &format!("It failed in {name}"));
    for wrong in [["--since", "yesterday"], ["--stackset", "typo"]] {
        app.run(&["history", wrong[0], wrong[1]])
            .await
            .expect_exit(2);
    }
}

#[tokio::test]
async fn a_mistyped_operation_is_not_blamed_on_the_timeout() {
    let aws = Aws::serve_small_world(1).await;
    let app = App::serve(&aws.url, &[]).await;

    let arguments = ["wait", "baseline", "--operation", "typo", "--timeout", "3s"];
    let wait = app.run(&arguments).await.expect_exit(3);

    assert_contains(&wait.stderr, "Check the id");
    assert_lacks(&wait.stderr, "--timeout");
    assert_eq!(wait.stdout.matches("has no operation typo").count(), 1);
}

#[tokio::test]
async fn the_help_of_a_question_leaves_out_the_servers_flags_which_still_work() {
    let app = App::new(UNREACHABLE_URL);
    for command in ["status", "wait", "preflight"] {
        let help = output_of(&app, &[command, "--help"], 0).await;
        assert_contains(&help, "--role-name");
        assert_lacks(&help, "--history-retention");
        assert_lacks(&help, "--pass-interval");
    }
    let serve_help = output_of(&app, &["serve", "--help"], 0).await;
    assert_contains(&serve_help, "--history-retention");

    // Exit code 3 means that the flag was accepted, and that no server answered.
    app.run(&["status", "--history-retention", "1d"])
        .await
        .expect_exit(3);
}

#[tokio::test]
async fn two_causes_get_one_retry_and_a_way_to_their_fixes() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, two_masked_failures(&accounts[0], &accounts[1]));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let status = output_of(&app, &["status", "baseline"], 0).await;
    assert_eq!(status.matches("update-stack-instances").count(), 1);
    let findings = output_of(&app, &["findings", "--commands"], 0).await;
    assert_contains(&findings, "`rollcall status`");
}

#[tokio::test]
async fn the_remedy_for_a_failure_is_still_printed_after_a_canary_has_left_it_out() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    let canary = OperationRequest::new("UPDATE").only(&accounts[2..]);
    aws.world().roll_out(BASELINE, canary);
    app.refresh().await;

    let status = output_of(&app, &["status", "baseline"], 0).await;
    assert_eq!(status.matches("A new name replaces").count(), 1, "{status}");
}

#[tokio::test]
async fn failures_that_have_no_finding_during_a_deployment_are_pointed_out() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    world.begin_operation(BASELINE, OperationRequest::update_instances(&accounts[2..]));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let warning = "baseline has failed instances, and is being deployed";
    assert_contains(&output_of(&app, &["findings"], 0).await, warning);
    let scan = App::new(&aws.url).run(&["scan", "--stacksets-only"]).await;
    assert_contains(&scan.stdout, warning);
}
