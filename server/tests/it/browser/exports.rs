//! Tests the page of one export name.

use rollcall::demo::world::{Contents, HOME_REGION, PlaceKey, ROOT_ID, World, place_key};

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::browser::Browser;
use crate::support::worlds::{exporting, importing};

const EXPORT_PAGE: &str = "/exports/named?name=vpc";
/// This is more than the number of chains that the page shows.
const ACCOUNTS_WITH_OWN_CHAIN: usize = 21;

/// Adds an account in which the stack `network` exports `vpc`, and returns that place.
fn add_exporting_account(world: &mut World, name: &str, ou: &str) -> PlaceKey {
    let place = place_key(&world.add_account(name, ou), HOME_REGION);
    world.add_stack(&place, "network", &exporting("vpc", "vpc-1"));
    place
}

/// Builds an organization in which `app` imports the export in two accounts of the OU `Prod`. In
/// the OU `Dev`, `app` imports nothing, and each account has two importers of its own.
fn widely_used_export() -> World {
    let mut world = World::new(&[HOME_REGION]);
    let prod = world.add_unit("Prod", ROOT_ID);
    for name in ["shop", "billing"] {
        let place = add_exporting_account(&mut world, name, &prod);
        world.add_stack(&place, "app", &importing("vpc"));
    }
    let dev = world.add_unit("Dev", ROOT_ID);
    for number in 0..ACCOUNTS_WITH_OWN_CHAIN {
        let place = add_exporting_account(&mut world, &format!("dev-{number}"), &dev);
        world.add_stack(&place, "app", &Contents::default());
        for prefix in ["queue", "worker"] {
            world.add_stack(&place, &format!("{prefix}-{number}"), &importing("vpc"));
        }
    }
    let sandbox = world.add_unit("Sandbox", ROOT_ID);
    add_exporting_account(&mut world, "toy", &sandbox);
    world
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and `npm ci`"]
async fn an_exports_page_follows_its_filter_and_leads_with_the_most_common_chain() {
    let browser = Browser::start().await;
    let aws = Aws::serve(widely_used_export()).await;
    let app = App::serve(&aws.url, &[]).await;

    browser.open(&app, &format!("{EXPORT_PAGE}&ou=/Prod")).await;
    let in_prod = browser.text_of("main").await;
    assert_contains(&in_prod, "pinned in 2 of 2 account-regions");
    assert_lacks(&in_prod, "worker-");
    browser.assert_accessible().await;

    // Nothing imports it in the sandbox, which must not read as if its template could change.
    browser
        .open(&app, &format!("{EXPORT_PAGE}&ou=/Sandbox"))
        .await;
    let in_sandbox = browser.text_of("main").await;
    assert_contains(&in_sandbox, "Outside this filter it is pinned in 23");

    browser.open(&app, EXPORT_PAGE).await;
    assert_contains(&browser.text_of("#order p").await, "In 2 account-regions");

    browser.click("app").await;
    browser.wait_for_text("importer: app").await;
    let places = browser.text_of("#places tbody").await;
    assert_contains(&places, "shop");
    assert_lacks(&places, "dev-");
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn an_export_and_its_stack_give_one_order_that_names_the_root_of_a_nested_importer() {
    let mut world = World::new(&[HOME_REGION]);
    let place = add_exporting_account(&mut world, "shop", ROOT_ID);
    world.add_stack(&place, "platform", &Contents::default());
    let nested_id = world.nest(&place, "platform", "Cluster", "");
    world.stack(&place, &nested_id).contents = importing("vpc");
    let browser = Browser::start().await;
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &[]).await;

    let (account, region) = &place;
    for path in [EXPORT_PAGE, &format!("/stacks/{account}/{region}/network")] {
        browser.open(&app, path).await;
        assert_eq!(browser.text_of(".order").await, "platform network");
    }
}
