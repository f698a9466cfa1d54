//! Tests what a set's page shows, and for whom.

use rollcall::demo::rollout::OperationRequest;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::browser::Browser;
use crate::support::worlds::{
    BASELINE, halting_failure, masked_failure, small_world, stop_before_any_instance,
    two_masked_failures,
};

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn an_operation_that_was_stopped_in_the_queue_hides_no_failure() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let second_account = OperationRequest::update_instances(&accounts[1..2]);
    stop_before_any_instance(&mut world, second_account);
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    browser.open(&app, "/stacksets/baseline").await;
    assert_contains(&browser.text_of(".facts").await, "SUCCEEDED, 1 failed");
    let status = app.run(&["status"]).await.expect_exit(0);
    assert_contains(&status.stdout, "SUCCEEDED, 1 failed");
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_grid_of_a_failed_set_stays_put_when_a_rollout_begins() {
    let (mut world, accounts) = small_world(4);
    world.roll_out(BASELINE, masked_failure(&accounts[0]));
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &["--poll-interval", "1s"]).await;

    browser.open(&app, "/stacksets/baseline").await;
    // The browser's own anchoring works only in some browsers, and only on a scrolled page.
    let watch_grid = "document.documentElement.style.overflowAnchor = 'none';
        document.getElementById('grid').scrollIntoView({block: 'end'})";
    browser.run_script(watch_grid).await;
    let read_top = "return document.getElementById('grid').getBoundingClientRect().top";
    let top_at_rest = browser.run_script(read_top).await.as_f64().unwrap();

    aws.world()
        .begin_operation(BASELINE, halting_failure(&accounts[2]));
    browser.wait_for_text("Rolling out now").await;
    let top = browser.run_script(read_top).await.as_f64().unwrap();
    assert!((top - top_at_rest).abs() < 2.0, "{top_at_rest} to {top}");
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and `npm ci`"]
async fn a_set_that_is_followed_from_a_teams_page_shows_that_team_on_every_tab() {
    let (mut world, accounts) = small_world(3);
    world.account(&accounts[0]).team = Some("red".to_owned());
    world.roll_out(BASELINE, two_masked_failures(&accounts[0], &accounts[1]));
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let mut app = App::new(&aws.url);
    app.write_file("rollcall.toml", "owner_tag = 'team'");
    app.start(&["--config", "rollcall.toml"]).await;

    browser.open(&app, "/stacksets?team=red").await;
    browser.click("baseline").await;
    browser.wait_for_text("Why it failed").await;
    let summary = browser.text_of("main").await;
    assert_contains(&summary, "team red");
    assert_contains(&summary, &accounts[0]);
    assert_lacks(&summary, &accounts[1]);
    browser.assert_accessible().await;

    browser.click("Instances").await;
    browser.wait_for_text("As of").await;
    assert_lacks(&browser.text_of("main").await, &accounts[1]);

    browser.open(&app, "/teams/red").await;
    browser.click("Its StackSet").await;
    browser.wait_for_text("Why it failed").await;
    assert_lacks(&browser.text_of("main").await, &accounts[1]);
}
