//! Tests that the browser's Back button leads to a page whose form and result agree.

use crate::support::app::App;
use crate::support::assertions::assert_contains;
use crate::support::browser::Browser;
use crate::support::wait::wait_until;

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and `npm ci`"]
async fn back_leads_to_the_preflight_form_and_to_the_earlier_move() {
    let browser = Browser::start().await;
    let app = App::demo(&[]).await;
    back_after_a_preflight_shows_its_form(&browser, &app).await;
    back_after_two_moves_names_the_first_ou(&browser, &app).await;
}

async fn back_after_a_preflight_shows_its_form(browser: &Browser, app: &App) {
    browser.open(app, "/stacksets/network/preflight").await;
    browser.type_into("[name=regions]", "eu-west-1").await;
    browser.click("Predict").await;
    browser.wait_for_text("Undecided.").await;
    browser.click("Planner").await;
    browser.wait_for_text("Tolerance planner").await;

    browser.back().await.unwrap();
    wait_for_value(browser, "regions", "eu-west-1").await;
}

async fn back_after_two_moves_names_the_first_ou(browser: &Browser, app: &App) {
    let account = app.first_in_column("/accounts?q=payments-prod", "id").await;
    browser
        .open(app, &format!("/accounts/{account}/move?to=/Sandbox"))
        .await;
    browser.type_into("[name=to]", "/Workloads/Dev").await;
    browser.click("Preview").await;
    browser.wait_for_text("Moving it to /Workloads/Dev").await;

    browser.back().await.unwrap();
    wait_for_value(browser, "to", "/Sandbox").await;
    assert_contains(&browser.text_of("main").await, "Moving it to /Sandbox");
    browser.assert_accessible().await;
}

async fn wait_for_value(browser: &Browser, field: &str, value: &str) {
    let script = format!("return document.querySelector('main [name={field}]').value");
    wait_until(&format!("{field} is {value}"), async || {
        browser.try_script(&script).await == value
    })
    .await;
}
