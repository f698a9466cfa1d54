//! Tests that the answers can be reached by mouse, by keyboard, and without JavaScript.

use fantoccini::Locator;
use fantoccini::key::Key;

use crate::support::app::App;
use crate::support::assertions::assert_empty;
use crate::support::browser::{Browser, with_enter};
use crate::support::wait::wait_until;

/// A question that a user comes with, and how the overview leads to its answer.
struct Job {
    /// The text of the link on the overview.
    link: &'static str,
    /// What the page behind the link must show.
    answers: &'static [&'static str],
}

/// The running rollout comes early, before it moves on to its next region.
const JOBS: [Job; 6] = [
    Job {
        link: "Not read: 1 account",
        answers: &[
            "media-staging",
            "Failing since",
            "role/RollcallReader was refused",
            "no fault",
        ],
    },
    Job {
        link: "log-forwarder",
        answers: &[
            "2 failed, 2 allowed",
            "One more failure in eu-west-1 stops it",
            "left at this pace",
            "Rate exceeded",
        ],
    },
    Job {
        link: "loyalty-prod",
        answers: &[
            "It does not have everything",
            "backup-policy is missing 2 instances",
            "create-stack-instances",
        ],
    },
    Job {
        link: "network-VpcId",
        answers: &[
            "pinned in 102 of 102",
            "flow-logs StackSet",
            "In what order to move them",
            "network (StackSet)",
        ],
    },
    Job {
        link: "AWS says SUCCEEDED, but",
        answers: &["up to 20 failures. This operation had 8"],
    },
    Job {
        link: "AWS says SUCCEEDED, but",
        answers: &[
            "/Workloads/Prod 14 more 15 of 18",
            "A service control policy denies",
            "aws cloudformation update-stack-instances",
        ],
    },
];

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn each_of_the_six_jobs_is_one_click_from_the_overview() {
    let browser = Browser::start().await;
    let app = App::demo(&[]).await;
    for job in JOBS {
        browser.open(&app, "/").await;
        browser.click(job.link).await;
        for answer in job.answers {
            browser.wait_for_text(answer).await;
        }
    }
    assert_empty(&browser.take_logged_errors().await);
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_console_works_by_keyboard_and_without_javascript() {
    let browser = Browser::start().await;
    let app = App::demo(&[]).await;
    a_fix_is_found_and_copied_by_keyboard(&browser, &app).await;
    a_list_is_filtered_without_javascript(&browser, &app).await;
}

async fn a_fix_is_found_and_copied_by_keyboard(browser: &Browser, app: &App) {
    // The slash key moves the focus to the search box.
    browser.open(app, "/").await;
    browser.press("/").await;
    browser.press(&with_enter("security-b")).await;
    browser.wait_for_text("Search for “security-b”").await;

    // The first link skips to the content, where the first link is the first result.
    for key in [Key::Tab, Key::Enter, Key::Tab, Key::Enter] {
        browser.press(&char::from(key).to_string()).await;
    }
    browser.wait_for_text("Why it failed").await;

    let enter = char::from(Key::Enter).to_string();
    browser.type_into(".cause [data-copy]", &enter).await;
    let read_label = "return document.querySelector('.cause [data-copy]').textContent";
    wait_until("the command is copied", async || {
        browser.run_script(read_label).await != "Copy"
    })
    .await;
}

async fn a_list_is_filtered_without_javascript(browser: &Browser, app: &App) {
    browser.disable_javascript().await;
    browser
        .open(app, "/stacksets/security-baseline/instances")
        .await;
    browser
        .type_into("#filters [name=q]", &with_enter("already exists"))
        .await;
    wait_until("the list is filtered", async || {
        let rows = browser.find_all(Locator::Css("tbody tr")).await;
        rows.is_ok_and(|rows| rows.len() == 2)
    })
    .await;

    browser.click("Root cause").await;
    browser
        .wait_for_text("Root cause: security-audit already exists")
        .await;
}
