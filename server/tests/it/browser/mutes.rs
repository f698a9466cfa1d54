//! Tests that a stale page lifts no mute that its reader has not seen, and that a refusal loses
//! nothing that was typed.

use rollcall::demo::rollout::OperationRequest;

use crate::support::app::App;
use crate::support::assertions::assert_contains;
use crate::support::aws::Aws;
use crate::support::browser::Browser;
use crate::support::worlds::{BASELINE, halting_failure, small_world};

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_stale_page_keeps_a_newer_mute_and_a_refusal_keeps_the_reason() {
    let (mut world, accounts) = small_world(3);
    world.roll_out(BASELINE, halting_failure(&accounts[2]));
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;
    let finding_id = app.first_in_column("/findings", "id").await;
    let finding_path = format!("/findings/{finding_id}");
    // Without JavaScript a page does not update itself, and so it becomes stale.
    browser.disable_javascript().await;

    app.mute(&finding_id, "older").await;
    browser.open(&app, &finding_path).await;
    app.mute(&finding_id, "newer").await;
    browser.click("Unmute").await;
    browser.wait_for_text("The mute was not lifted").await;
    let muted = app.first_item("/findings?muted=true").await;
    assert_eq!(muted["mute"]["reason"], "newer");

    // The refusal shows the newer mute, which can now be lifted.
    browser.click("Unmute").await;
    browser.wait_for_text("until").await;
    assert_eq!(app.total("/findings?muted=true").await, 0);

    let end_in_the_past = "document.querySelector('[name=until]').value = '2020-01-01T00:00'";
    browser.run_script(end_in_the_past).await;
    browser.type_into("[name=reason]", "a long story\n").await;
    browser.wait_for_text("must end in the future").await;
    let read_reason = "return document.querySelector('[name=reason]').value";
    assert_eq!(browser.run_script(read_reason).await, "a long story");

    // The finding spreads to another account while the form is open.
    aws.world()
        .roll_out(BASELINE, halting_failure(&accounts[1]));
    app.refresh().await;
    let end_in_the_future = "document.querySelector('[name=until]').value = '2100-01-01T00:00'";
    browser.run_script(end_in_the_future).await;
    browser.type_into("[name=reason]", "\n").await;
    browser.wait_for_text("has changed since").await;
    assert_eq!(app.total("/findings?muted=true").await, 0);

    // The finding is resolved while the form is open.
    aws.world()
        .roll_out(BASELINE, OperationRequest::new("UPDATE"));
    app.refresh().await;
    browser.type_into("[name=reason]", "\n").await;
    browser.wait_for_text("is not open").await;
    assert_contains(&browser.text_of("main").await, "a long story");
}
