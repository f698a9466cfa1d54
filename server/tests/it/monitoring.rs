//! Tests alerts and mutes.

use axum::http::StatusCode;
use rollcall::demo::rollout::OperationRequest;
use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_empty, assert_lacks, assert_starts_with};
use crate::support::aws::{Aws, Fault};
use crate::support::json::{redact_times_and_ids, text};
use crate::support::receiver::Receiver;
use crate::support::wait::wait_until;
use crate::support::worlds::{BASELINE, masked_failure, small_world, two_masked_failures};

/// Rolls out a masked failure and then an update that succeeds, with a pass after each.
async fn fail_and_then_repair(app: &App, aws: &Aws, account: &str) {
    aws.world().roll_out(BASELINE, masked_failure(account));
    app.refresh().await;
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    app.refresh().await;
}

#[tokio::test]
async fn alerts_are_signed_retried_in_order_and_follow_no_redirect() {
    let (world, accounts) = small_world(3);
    let aws = Aws::serve(world).await;
    let receiver = Receiver::start().await;
    let flags = [
        "--webhook-url",
        &receiver.url,
        "--webhook-secret",
        "whsec_MDEyMzQ1Njc4OWFiY2RlZg==",
        "--webhook-min-severity",
        "critical",
        "--log-level",
        "debug",
    ];
    let app = App::serve_binary(&aws.url, &flags).await;

    // Two alerts queue up while the webhook answers with a redirect.
    receiver.respond_with(StatusCode::TEMPORARY_REDIRECT);
    fail_and_then_repair(&app, &aws, &accounts[0]).await;
    wait_until("the redirect is reported", async || {
        app.log().contains("redirects are not followed")
    })
    .await;

    // Then both arrive in order, and nothing arrives about the less severe finding.
    receiver.respond_with(StatusCode::OK);
    wait_until("both alerts arrive", async || {
        receiver.events("failures_masked").len() == 2
    })
    .await;
    assert_eq!(
        receiver.events("failures_masked"),
        ["finding_opened", "finding_resolved"]
    );
    assert_empty(&receiver.events("rollout_partial"));

    // Until the first alert was accepted, no other was tried.
    let first = receiver.accepted().remove(0);
    for attempt in receiver.refused() {
        assert_eq!(attempt.body["id"], first.body["id"]);
    }

    assert_eq!(first.headers["webhook-id"], text(&first.body["id"]));
    assert_starts_with(first.headers["webhook-signature"].to_str().unwrap(), "v1,");
    assert_lacks(&app.log(), "secret-path");
}

/// A change to this snapshot may add fields. It may never remove or rename one.
#[tokio::test]
async fn webhook_bodies_are_as_they_were_published() {
    let (world, accounts) = small_world(20);
    let aws = Aws::serve(world).await;
    let receiver = Receiver::start().await;
    let flags = [
        "--webhook-url",
        &receiver.url,
        "--public-url",
        "https://rollcall.example",
    ];
    let app = App::serve(&aws.url, &flags).await;

    fail_and_then_repair(&app, &aws, &accounts[0]).await;
    // A fault in every account adds a summary.
    aws.fail("DescribeStacks", Fault::Denied);
    app.refresh().await;
    app.wait_for_empty_outbox().await;

    // Only the alerts of one kind arrive in a fixed order, so they are grouped by kind.
    let mut alerts = receiver.alerts();
    alerts.sort_by_key(|alert| alert["finding"]["kind"].to_string());
    // The advice has this caution only if the set happened to be read before the failed stack.
    let caution = " Rollcall has not read 1 stack since the failure, so it cannot tell whether the \
                   rollback succeeded: team-2 (026291290170) in us-east-1.";
    let bodies = redact_times_and_ids(&Value::Array(alerts)).replace(caution, "");
    insta::assert_snapshot!("webhook_bodies", bodies);
}

#[tokio::test]
async fn one_fault_in_many_accounts_is_one_message() {
    let aws = Aws::serve_small_world(40).await;
    let receiver = Receiver::start().await;
    let app = App::serve(&aws.url, &["--webhook-url", &receiver.url]).await;

    aws.fail("DescribeStacks", Fault::Denied);
    app.refresh().await;
    app.wait_for_empty_outbox().await;

    let alerts = receiver.alerts();
    assert_eq!(alerts.len(), 1);
    let summary = &alerts[0];
    // The management account is the 41st.
    assert_starts_with(text(&summary["text"]), "[WARNING] 41 findings");
    assert_eq!(summary["count"], 41);
}

#[tokio::test]
async fn a_mute_lapses_when_the_finding_spreads() {
    let (mut world, accounts) = small_world(4);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let aws = Aws::serve(world).await;
    let receiver = Receiver::start().await;
    let app = App::serve(&aws.url, &["--webhook-url", &receiver.url]).await;
    app.mute_first("failures_masked").await;
    let muted_kinds = app.column("/findings?muted=true", "kind").await;
    assert_eq!(muted_kinds, ["failures_masked"]);

    aws.world()
        .roll_out(BASELINE, two_masked_failures(&accounts[0], &accounts[1]));
    app.refresh().await;

    wait_until("the finding is announced", async || {
        receiver.events("failures_masked") == ["finding_opened"]
    })
    .await;
    assert_empty(&app.items("/findings?muted=true").await);
    let muted_by = app.column("/history?kind=finding_muted", "actor").await;
    assert_eq!(muted_by, ["local"]);
    assert_eq!(app.total("/history?kind=finding_unmuted").await, 1);
}

#[tokio::test]
async fn a_retry_that_fails_outright_is_not_announced_as_a_recovery() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[2]));
    let aws = Aws::serve(world).await;
    let receiver = Receiver::start().await;
    let app = App::serve(&aws.url, &["--webhook-url", &receiver.url]).await;

    // With no tolerance, the same failure is no longer masked.
    let retry = masked_failure(&accounts[2]).with_preferences(json!({"FailureToleranceCount": 0}));
    aws.world().roll_out(BASELINE, retry);
    app.refresh().await;

    wait_until("the change is announced", async || {
        !receiver.events("failures_masked").is_empty()
    })
    .await;
    let alerts = receiver.alerts();
    let message = text(&alerts[0]["text"]);
    assert_starts_with(message, "[CLOSED] AWS says SUCCEEDED, but 1 instance");
    assert_contains(message, "Still open: 1 of 3 instances of baseline lacks");
}
