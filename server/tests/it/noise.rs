//! Tests that the console and the alerts say each thing once, and leave out nothing that matters.

use jiff::Timestamp;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, ROOT_ID, place_key};
use serde_json::json;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::{Aws, Fault};
use crate::support::json::text;
use crate::support::receiver::Receiver;
use crate::support::wait::wait_until;
use crate::support::worlds::{
    BASELINE, add_stack_with_status, demo_world, last_operation_id, masked_failure, small_world,
    workloads_ou,
};

#[tokio::test]
async fn one_failure_is_listed_once_until_the_finding_that_tells_it_is_muted() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    let masked = app.first_item("/findings?kind=failures_masked").await;
    let partial = app.first_item("/findings?kind=rollout_partial").await;
    let partial_title = text(&partial["title"]);

    for path in ["/", "/findings", "/stacksets/baseline"] {
        assert_lacks(&app.page(path).await, partial_title);
    }
    assert_eq!(partial["repeats"], masked["id"]);
    assert_contains(&app.page("/findings").await, "1 finding needs attention");
    let by_kind = app.page("/findings?kind=rollout_partial").await;
    assert_contains(&by_kind, partial_title);
    let warnings = app.run(&["findings", "--severity", "warning"]).await;
    assert_contains(&warnings.stdout, partial_title);

    app.mute_first("failures_masked").await;
    for path in ["/", "/findings", "/stacksets/baseline"] {
        assert_contains(&app.page(path).await, partial_title);
    }
}

#[tokio::test]
async fn a_fact_about_a_set_is_on_its_page_and_in_no_list_of_things_to_do() {
    let aws = Aws::serve(demo_world()).await;
    let app = App::serve(&aws.url, &[]).await;
    let account = app.first_in_column("/accounts?q=payments-prod", "id").await;
    let fact = "Exports of network are pinned";

    assert_lacks(&app.page("/findings").await, fact);
    assert_lacks(&app.page(&format!("/accounts/{account}")).await, fact);
    assert_lacks(&app.run(&["findings"]).await.stdout, fact);

    assert_contains(&app.page("/stacksets/network").await, fact);
    assert_contains(&app.page("/findings?kind=stackset_pinned").await, fact);
    let by_kind = app.run(&["findings", "--kind", "stackset_pinned"]).await;
    assert_contains(&by_kind.stdout, fact);
}

#[tokio::test]
async fn a_route_for_stacksets_hears_of_no_stack_and_its_first_line_says_where() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let pager = Receiver::start().await;
    let mut app = App::new(&aws.url);
    let route = format!(
        "[routes.pager]\nurl = '{}'\nsubjects = ['stackset']",
        pager.url
    );
    app.write_file("rollcall.toml", &route);
    app.start(&["--config", "rollcall.toml"]).await;

    let place = place_key(&accounts[1], HOME_REGION);
    add_stack_with_status(&mut aws.world(), &place, "scratch", "DELETE_FAILED");
    app.refresh().await;
    assert!(app.has_finding("stack_stuck").await);
    aws.world().roll_out(BASELINE, masked_failure(&accounts[0]));
    app.refresh().await;
    wait_until("the failure is announced", async || {
        !pager.events("failures_masked").is_empty()
    })
    .await;
    app.wait_for_empty_outbox().await;

    for alert in pager.alerts() {
        assert_eq!(alert["finding"]["subject"]["type"], "stackset");
        let first_line = text(&alert["text"]).lines().next().unwrap();
        assert_contains(first_line, &accounts[0]);
    }
}

#[tokio::test]
async fn an_account_that_has_just_joined_opens_no_gap_and_passes_no_gate() {
    let (mut world, _) = small_world(1);
    let ou = workloads_ou(&world);
    let newcomer = world.add_account("newcomer", &ou);
    world.account(&newcomer).joined = Timestamp::now();
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    assert!(!app.has_finding("coverage_gap").await);
    let gate = app
        .run(&["wait", "baseline", "--require", "coverage"])
        .await
        .expect_exit(1);
    assert_contains(&gate.stdout, "has only just joined");
    for path in [
        "/stacksets/baseline/coverage",
        &format!("/accounts/{newcomer}"),
    ] {
        assert_contains(&app.page(path).await, "has only just joined");
    }
    let account = app.run(&["account", "newcomer"]).await;
    assert_contains(&account.stdout, "has only just joined");
    let scan = App::new(&aws.url).run(&["scan", "--stacksets-only"]).await;
    assert_contains(&scan.stdout, "but lacks 1 instance");
}

#[tokio::test]
async fn an_account_says_which_sets_it_may_lack_and_which_instance_has_drifted() {
    let (mut world, accounts) = small_world(2);
    let outsider = world.add_account("outsider", ROOT_ID);
    let self_managed = world.add_set("AWSControlTowerBP-BASELINE", &[], &[HOME_REGION]);
    world.roll_out(
        self_managed,
        OperationRequest::new("CREATE").only(&accounts),
    );
    world.roll_out(BASELINE, OperationRequest::new("DETECT_DRIFT"));
    let place = place_key(&accounts[0], HOME_REGION);
    let drift = json!({"LogicalResourceId": "Role", "StackResourceDriftStatus": "DELETED"});
    world.instance(BASELINE, &place).drifts = vec![drift];
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let doubt = "no instance of AWSControlTowerBP-BASELINE";
    assert_contains(&app.page(&format!("/accounts/{outsider}")).await, doubt);
    assert_contains(&app.run(&["account", "outsider"]).await.stdout, doubt);

    let with_drift = app.page(&format!("/accounts/{}", accounts[0])).await;
    assert_lacks(&with_drift, doubt);
    assert_contains(&with_drift, r#"<span class="badge warn">drifted</span>"#);
}

#[tokio::test]
async fn an_arn_is_found_an_old_operation_is_described_and_the_planner_says_what_stops_it() {
    let (mut world, accounts) = small_world(2);
    let place = place_key(&accounts[0], HOME_REGION);
    let stack_arn = world.member_stack(BASELINE, &place).id.clone();
    let set_arn = world.sets[BASELINE].arn();
    let operation_id = last_operation_id(&world, BASELINE);
    world.roll_out(BASELINE, OperationRequest::new("UPDATE"));
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let stacks = app.page(&format!("/search?q={stack_arn}")).await;
    assert_contains(&stacks, &format!("/stacks/{}/", accounts[0]));
    assert_lacks(&stacks, &accounts[1]);
    let sets = app.page(&format!("/search?q={set_arn}")).await;
    assert_contains(&sets, "2 of 2 current");

    let operations = app.page("/stacksets/baseline/operations").await;
    assert_contains(&operations, &format!(">{operation_id}<"));
    assert_contains(&operations, " UTC</time>");
    assert_contains(&operations, "2 accounts in 1 region");
    // No verdict needs the targets of the older operation, so the page has to ask for them.
    assert_contains(&operations, "/Workloads");

    let plan = "/plan?accounts=50&regions=2&tolerance=10%25";
    assert_contains(&app.page(plan).await, "Failure number 6 in any one region");
}

#[tokio::test]
async fn an_alert_that_a_failure_has_spread_names_the_new_account_first() {
    let (mut world, mut accounts) = small_world(4);
    accounts.sort();
    let failing_in = |accounts: &[String]| {
        let tolerance = json!({"FailureToleranceCount": 4});
        let mut request = OperationRequest::new("UPDATE").with_preferences(tolerance);
        for account in accounts {
            request = request.failing(account, HOME_REGION, "Rate exceeded");
        }
        request
    };
    world.roll_out(BASELINE, failing_in(&accounts[..2]));
    let aws = Aws::serve(world).await;
    let receiver = Receiver::start().await;
    let app = App::serve(&aws.url, &["--webhook-url", &receiver.url]).await;

    aws.world().roll_out(BASELINE, failing_in(&accounts[..3]));
    app.refresh().await;
    wait_until("the spread is announced", async || {
        !receiver.alerts().is_empty()
    })
    .await;

    let alerts = receiver.alerts();
    let first_line = text(&alerts[0]["text"]).lines().next().unwrap();
    assert_contains(first_line, &accounts[2]);
}

#[tokio::test]
async fn the_history_of_a_set_and_of_an_account_has_an_outage_of_aws() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    aws.fail("", Fault::ExpiredCredentials);
    app.refresh().await;
    aws.recover();
    app.refresh().await;

    let one_account = format!("account={}", accounts[0]);
    for filter in ["stackset=baseline", "ou=/Workloads", &one_account] {
        let summaries = app.column(&format!("/history?{filter}"), "summary").await;
        assert_contains(&summaries.join("\n"), "The organization cannot be read");
    }
}
