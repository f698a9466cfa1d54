//! Tests the pages that show what happened earlier.

use jiff::Timestamp;
use rollcall::demo::rollout::OperationRequest;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::browser::Browser;
use crate::support::worlds::{BASELINE, masked_failure, small_world};

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and `npm ci`"]
async fn the_past_of_a_renamed_ou_and_of_a_deleted_set_opens() {
    let (mut world, accounts) = small_world(2);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    let past_path = format!(
        "/stacksets/baseline/instances?at={}&ou=/Workloads",
        Timestamp::now()
    );

    // The set is complete today, which says nothing about that time.
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    aws.world().units[0].name = "Products".to_owned();
    app.refresh().await;
    browser.open(&app, &past_path).await;
    assert_contains(
        &browser.text_of("main").await,
        "/Workloads us-east-1 failed",
    );
    assert_lacks(&browser.text_of("h1").await, "complete");

    let set_arn = aws.world().sets[BASELINE].arn();
    aws.world().sets.clear();
    app.refresh().await;
    browser.open(&app, &past_path).await;
    assert_contains(
        &browser.text_of("main").await,
        "/Workloads us-east-1 failed",
    );
    browser.assert_accessible().await;

    // A search leads to the history of the deleted set, and from there to its past.
    let by_arn = app.page(&format!("/search?q={set_arn}")).await;
    assert_contains(&by_arn, "Deleted StackSets");
    browser.open(&app, "/search?q=basel").await;
    assert_contains(&browser.text_of("main").await, "Deleted StackSets");
    browser.click("baseline").await;
    browser.click("baseline is complete: 2 of 2 current").await;
    browser
        .wait_for_text("with the accounts and OUs of that time")
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and `npm ci`"]
async fn an_accounts_history_has_the_downtime_and_a_failure_that_fell_into_it() {
    let (world, accounts) = small_world(3);
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let mut app = App::serve_binary(&aws.url, &[]).await;

    app.stop().await;
    aws.world().roll_out(BASELINE, masked_failure(&accounts[0]));
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    app.start(&[]).await;
    app.refresh().await;

    browser
        .open(&app, &format!("/history?account={}", accounts[0]))
        .await;
    let history = browser.text_of("main").await;
    assert_contains(&history, "It failed in team-");
    assert_contains(&history, "Rollcall read nothing from");
    browser.assert_accessible().await;

    // The row for the downtime does not make a name that was never seen look like a known one.
    for path in ["/history?stackset=typo", "/history?account=999999999999"] {
        assert!(app.response(path).await.status().is_client_error());
    }
}
