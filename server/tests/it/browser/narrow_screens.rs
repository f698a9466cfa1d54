//! Tests that a phone shows every state without scrolling sideways.

use crate::support::app::App;
use crate::support::browser::{Browser, PHONE_WIDTH};

const FIND_CELLS_OFF_THE_SCREEN: &str = "
    const cells = [...document.querySelectorAll('main td')];
    const hidden = cells.filter(cell => cell.getBoundingClientRect().right > innerWidth);
    return hidden.map(cell => cell.innerText)";

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn no_cell_of_the_grid_or_of_an_accounts_tables_is_off_the_screen_of_a_phone() {
    let browser = Browser::start().await;
    let app = App::demo(&[]).await;
    let account = app.first_in_column("/accounts?q=payments-prod", "id").await;
    browser.emulate("light", PHONE_WIDTH).await;

    for path in [
        "/stacksets/security-baseline",
        &format!("/accounts/{account}"),
    ] {
        browser.open(&app, path).await;
        let hidden = browser.run_script(FIND_CELLS_OFF_THE_SCREEN).await;
        assert_eq!(hidden, serde_json::json!([]), "{path}");
    }
}
