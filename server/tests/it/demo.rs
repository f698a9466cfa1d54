//! Tests that the demo shows what it is meant to show, as the API reports it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::json::text;
use crate::support::wait::wait_until;

#[tokio::test]
async fn the_demo_has_every_finding_and_is_still_mostly_healthy() {
    // The outage adds the one kind of finding that the demo otherwise lacks.
    let app = App::demo(&["--outage"]).await;
    wait_until("the outage shows", async || {
        app.has_finding("collector_failing").await
    })
    .await;

    let document = app.openapi_document().await;
    let kind_schema = &document["components"]["schemas"]["FindingKind"];
    let all_kinds: BTreeSet<String> = serde_json::from_value(kind_schema["enum"].clone()).unwrap();
    let open_kinds = BTreeSet::from_iter(app.finding_kinds().await);
    assert_eq!(open_kinds, all_kinds);

    let sets = app.items("/stacksets").await;
    let complete_count = sets
        .iter()
        .filter(|set| set["rollout"]["state"] == "complete")
        .count();
    assert!(
        complete_count * 2 > sets.len(),
        "{complete_count} of {}",
        sets.len()
    );

    let confirmed_count = app.total("/stacksets?state=complete").await;
    assert_eq!(confirmed_count, 0, "none is confirmed during the outage");
}

#[tokio::test]
async fn the_demo_explains_its_rollouts_its_gaps_and_its_exports() {
    let app = App::demo(&[]).await;
    a_rollout_that_succeeded_hides_failures(&app).await;
    a_set_has_gaps_in_its_coverage(&app).await;
    a_set_names_the_sets_that_depend_on_it(&app).await;
    a_halted_rollout_says_where_it_halted(&app).await;
    an_export_is_pinned_in_many_places(&app).await;
}

async fn a_rollout_that_succeeded_hides_failures(app: &App) {
    let set = app.get("/stacksets/security-baseline").await;
    assert_eq!(set["rollout"]["state"], "partial");
    assert_eq!(set["rollout"]["counts"]["failed"], 8);
    assert_eq!(set["last_rollout"]["status"], "SUCCEEDED");

    let categories = app
        .column("/stacksets/security-baseline/causes", "category")
        .await;
    assert_eq!(categories, ["scp_denied", "already_exists"]);

    let operation_id = text(&set["last_rollout"]["id"]);
    let api_path = format!("/stacksets/security-baseline/operations/{operation_id}");
    let operation = app.get(&api_path).await;
    assert_eq!(operation["max_masked_failures"], 20);
    assert_eq!(operation["regions"][1]["region"], "eu-west-1");
    assert_eq!(operation["regions"][1]["failed"], 3);
}

async fn a_set_has_gaps_in_its_coverage(app: &App) {
    let set = app.get("/stacksets/backup-policy").await;
    let expected = json!({"state": "gaps", "missing": 2, "excluded": 6, "reason": null});
    assert_eq!(set["coverage"], expected);
}

async fn a_set_names_the_sets_that_depend_on_it(app: &App) {
    let names = app
        .column("/stacksets/network/dependencies", "stackset_name")
        .await;
    assert_eq!(names, ["flow-logs", "private-dns"]);
}

async fn a_halted_rollout_says_where_it_halted(app: &App) {
    let finding = app.first_item("/findings?q=config-rules").await;
    assert_eq!(
        finding["evidence"][1],
        "AWS stopped the rollout after 2 failures in us-west-2, where the tolerance was 1"
    );
}

async fn an_export_is_pinned_in_many_places(app: &App) {
    let pinned = app.get("/exports?name=network-VpcId&state=pinned").await;
    assert_eq!(pinned["total"], 102);
    assert_eq!(pinned["unread"], 7);
}

#[tokio::test]
async fn the_demo_explains_its_stacks() {
    let app = App::demo(&[]).await;
    a_dead_stack_is_traced_to_its_deleted_child(&app).await;

    let account = app.first_in_column("/accounts?q=payments-prod", "id").await;
    let database_stack = format!("/stacks/{account}/us-east-1/database");
    a_change_set_says_what_it_replaces_and_why(&app, &database_stack).await;
    an_importer_must_be_removed_before_its_exporter(&app, &database_stack).await;
}

async fn a_dead_stack_is_traced_to_its_deleted_child(app: &App) {
    let account = app
        .first_in_column("/stacks?health=dead", "account_id")
        .await;
    let stack = app.get(&format!("/stacks/{account}/us-east-1/web")).await;
    let root_cause = &stack["root_cause"];
    assert_eq!(root_cause["stack_name"], "web-Fleet-1K8Q");
    assert_eq!(root_cause["logical_id"], "Servers");
    assert_eq!(root_cause["category"], "signal_timeout");
}

async fn a_change_set_says_what_it_replaces_and_why(app: &App, stack_path: &str) {
    let change_set = app.first_item(&format!("{stack_path}/change-sets")).await;
    let changes = &change_set["changes"];
    assert_eq!(changes[0]["replacement"], "always");
    assert_eq!(changes[0]["caused_by"], json!(["StorageEncrypted"]));
    assert_eq!(changes[0]["old_resource"], "destroyed");
    assert_eq!(changes[2]["caused_by"], json!([]));
    assert_eq!(changes[3]["replacement"], Value::Null);
    assert_eq!(changes[3]["old_resource"], "retained");
}

async fn an_importer_must_be_removed_before_its_exporter(app: &App, stack_path: &str) {
    let order = app
        .column(&format!("{stack_path}/removal-order"), "name")
        .await;
    assert_eq!(order, ["service", "database"]);
}
