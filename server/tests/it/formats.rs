//! Opens a database of every format that was ever released.
//!
//! A format's number is that of its last migration. After a migration has been added, the test
//! writes the new format's fixture and fails, so that the fixture gets committed.

use std::path::Path;

use axum::http::StatusCode;
use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{Contents, HOME_REGION, place_key};
use serde_json::json;

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::database::Database;
use crate::support::network::UNREACHABLE_URL;
use crate::support::receiver::Receiver;
use crate::support::wait::wait_until;
use crate::support::worlds::{ARCHIVE_BUCKET, BASELINE, importing, masked_failure, small_world};

#[tokio::test]
async fn a_database_of_every_format_opens_whole() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let newest_format = root.join("migrations").read_dir().unwrap().count();
    for format in 1..=newest_format {
        let fixture = root.join(format!("server/tests/fixtures/format-{format}.db"));
        if !fixture.exists() {
            write_fixture(&fixture).await;
            panic!("{} has been written; commit it", fixture.display());
        }

        // AWS cannot be reached, so every answer must come from the fixture. The long retention
        // keeps its history, however old that is.
        let receiver = Receiver::start().await;
        let mut app = App::new(UNREACHABLE_URL);
        std::fs::copy(fixture, app.file_path("rollcall.db")).unwrap();
        app.start(&[
            "--webhook-url",
            &receiver.url,
            "--history-retention",
            "30000d",
        ])
        .await;

        assert_facts_are_kept(&app).await;
        assert_records_are_kept(&app).await;
        assert_queued_alerts_are_delivered(&app, &receiver).await;
        if format >= 2 {
            assert_revisions_and_the_past_are_kept(&app).await;
        }
    }
}

/// Checks what had been read from AWS.
async fn assert_facts_are_kept(app: &App) {
    let set = app.get("/stacksets/baseline").await;
    assert_eq!(set["rollout"]["counts"]["failed"], 1);
    assert_eq!(set["coverage"]["missing"], 0);
    assert_eq!(
        set["last_rollout"]["preferences"],
        json!({"failure_tolerance_count": 1})
    );

    assert_eq!(app.total("/accounts").await, 4);
    assert_eq!(app.total("/stacks").await, 5);
    assert_eq!(app.column("/exports", "state").await, ["pinned"]);

    let coverage_page = app.page("/stacksets/baseline/coverage").await;
    assert_contains(&coverage_page, "Nothing was missing at the last read");
}

/// Checks Rollcall's own records: findings, mutes, history and tokens.
async fn assert_records_are_kept(app: &App) {
    assert_eq!(
        app.finding_kinds().await,
        ["collector_failing", "failures_masked", "rollout_partial"]
    );
    let muted_kinds = app.column("/findings?muted=true", "kind").await;
    assert_eq!(muted_kinds, ["rollout_partial"]);
    // The history of a set also has the outages, which name no set.
    let history = app.get("/history?stackset=baseline").await;
    let events = history["items"].as_array().unwrap().iter();
    let about_set = events.filter(|event| event["stackset_id"].is_string());
    assert_eq!(about_set.count(), 8);

    let tokens = app.run(&["token", "list"]).await;
    assert_contains(&tokens.stdout, "pipeline  viewer");
    assert_lacks(&app.log(), "damaged");
}

/// Checks what format 2 began to store.
async fn assert_revisions_and_the_past_are_kept(app: &App) {
    let revision = app.first_item("/stacksets/baseline/revisions").await;
    assert!(revision["complete_at"].is_string(), "{revision}");

    let past = format!("/stacksets/baseline/targets?at={}", jiff::Timestamp::now());
    assert_eq!(
        app.column(&past, "state").await,
        ["failed", "current", "current"]
    );
}

#[tokio::test]
async fn a_revision_that_an_earlier_format_has_as_complete_stays_the_way_back() {
    let (mut world, _) = small_world(3);
    world.sets[BASELINE].template += ARCHIVE_BUCKET;
    world.roll_out(BASELINE, OperationRequest::new("UPDATE"));
    let aws = Aws::serve(world).await;
    let mut app = App::new(&aws.url);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/tests/fixtures/format-2.db");
    std::fs::copy(fixture, app.file_path("rollcall.db")).unwrap();
    app.start(&["--history-retention", "30000d"]).await;

    let releases = app.items("/stacksets/baseline/releases").await;
    let [_present, earlier] = releases.as_slice() else {
        panic!("expected two releases: {releases:?}");
    };
    assert_eq!(earlier["is_way_back"], true);
    assert_eq!(earlier["reached_percent"], 100);
}

async fn assert_queued_alerts_are_delivered(app: &App, receiver: &Receiver) {
    wait_until("the queued alert is delivered", async || {
        receiver.events("failures_masked") == ["finding_opened"]
    })
    .await;
    app.wait_for_empty_outbox().await;
    assert_eq!(
        receiver.alerts().len(),
        2,
        "the two that were queued, and nothing anew"
    );
}

/// Writes a database in the newest format, with everything that the assertions above expect.
async fn write_fixture(path: &Path) {
    let (mut world, accounts) = small_world(3);
    let place = place_key(&accounts[1], HOME_REGION);
    let network = Contents::new(&[("Stage", "prod")], &[("vpc", "vpc-1")], &[]);
    world.add_stack(&place, "network", &network);
    world.add_stack(&place, "app", &importing("vpc"));
    let aws = Aws::serve(world).await;

    // The webhook refuses every alert, so that they stay in the outbox.
    let receiver = Receiver::start().await;
    receiver.respond_with(StatusCode::SERVICE_UNAVAILABLE);

    let database = Database::sqlite();
    let mut app = database.app(&aws.url);
    app.create_token("pipeline", "viewer").await;
    app.start(&["--webhook-url", &receiver.url]).await;
    aws.world().roll_out(BASELINE, masked_failure(&accounts[0]));
    app.refresh().await;
    app.mute_first("rollout_partial").await;
    app.stop().await;

    database
        .execute(&format!("VACUUM INTO '{}'", path.display()))
        .await;
}
