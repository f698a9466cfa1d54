//! Tests contexts, which give each organization a name.

use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::wire::access_key;
use rollcall::demo::world::MANAGEMENT_ACCOUNT;

use crate::support::app::App;
use crate::support::assertions::assert_contains;
use crate::support::aws::Aws;
use crate::support::network::UNREACHABLE_URL;
use crate::support::worlds::{ARCHIVE_BUCKET, BASELINE, saved_on_windows, small_world};

fn write_contexts(app: &App, contexts: &str) {
    std::fs::create_dir_all(app.file_path(".config/rollcall")).unwrap();
    app.write_file(
        ".config/rollcall/contexts.toml",
        &saved_on_windows(contexts),
    );
}

/// Serves an organization whose set has a newer template than that of a small world.
async fn serve_staging() -> Aws {
    let (mut world, _) = small_world(2);
    world.id = "o-staging0000".to_owned();
    world.sets[BASELINE].template += ARCHIVE_BUCKET;
    world.roll_out(BASELINE, OperationRequest::new("UPDATE"));
    Aws::serve(world).await
}

#[tokio::test]
async fn each_answer_names_the_organization_that_gave_it() {
    let production = App::serve(&Aws::serve_small_world(1).await.url, &[]).await;
    let staging = App::serve(&serve_staging().await.url, &[]).await;
    write_contexts(
        &production,
        &format!("[staging]\nurl = '{}'\n", staging.url),
    );
    production.write_file("next.yaml", &format!("Resources:\n{ARCHIVE_BUCKET}"));

    for command_line in [
        "status",
        "status baseline",
        "findings",
        "account team-0",
        "preview-move team-0 --to /",
        "wait baseline",
        "report baseline",
        "preflight baseline --template next.yaml",
    ] {
        for format in ["", "--json"] {
            let command_line = format!("{command_line} --context staging {format}");
            let arguments: Vec<&str> = command_line.split_whitespace().collect();
            let output = production.run(&arguments).await.expect_exit(0);
            assert_contains(&output.stdout, "o-staging0000");
        }
    }

    let refusal = production.run(&["status", "--context", "stage"]).await;
    assert_contains(&refusal.expect_exit(2).stderr, "staging");
    let with_url = ["status", "--context", "staging", "--url", &production.url];
    production.run(&with_url).await.expect_exit(2);
    // The credentials of the environment need not be those of the context's organization.
    let without_profile = ["status", "--context", "staging", "--direct"];
    production.run(&without_profile).await.expect_exit(2);
}

#[tokio::test]
async fn all_contexts_are_compared_and_one_that_does_not_answer_is_shown() {
    let production = App::serve(&Aws::serve_small_world(1).await.url, &[]).await;
    let staging = App::serve(&serve_staging().await.url, &[]).await;
    let contexts = format!(
        "[production]\nurl = '{}'\n[staging]\nurl = '{}'\n",
        production.url, staging.url
    );
    write_contexts(&production, &contexts);
    let command = ["status", "baseline", "--all-contexts"];

    let shown = production.run(&command).await.expect_exit(0).stdout;
    for app in [&production, &staging] {
        let path = "/stacksets/baseline/revisions";
        assert_contains(&shown, &app.first_in_column(path, "id").await);
    }
    assert_contains(&shown, "The templates differ");

    let with_third = format!("{contexts}[sandbox]\nurl = '{UNREACHABLE_URL}'\n");
    write_contexts(&production, &with_third);
    let shown = production.run(&command).await.expect_exit(3).stdout;
    assert_contains(&shown, "sandbox: Rollcall does not answer");
    assert_contains(&shown, "o-staging0000");
}

#[tokio::test]
async fn a_contexts_profile_is_used_although_the_environment_has_keys() {
    let aws = serve_staging().await;
    let app = App::new(&aws.url).with_env("AWS_ACCESS_KEY_ID", access_key("999999999999"));
    write_contexts(&app, "[staging]\naws_profile = 'staging'\n");
    std::fs::create_dir(app.file_path(".aws")).unwrap();
    let key = access_key(MANAGEMENT_ACCOUNT);
    let profile = format!("[staging]\naws_access_key_id = {key}\naws_secret_access_key = x\n");
    app.write_file(".aws/credentials", &profile);

    let output = app.run(&["status", "--context", "staging"]).await;

    assert_contains(&output.expect_exit(0).stdout, "2 of 2 current");
}

#[tokio::test]
async fn a_context_sends_its_own_token_and_no_other() {
    let aws = serve_staging().await;
    let mut app = App::new(&aws.url);
    let token = app.create_token("pipeline", "viewer").await;
    app.token = Some(token.clone());
    app.start(&["--auth", "token"]).await;
    let url = app.url.clone();
    let contexts =
        format!("[open]\nurl = '{url}'\n[own]\nurl = '{url}'\ntoken_env = 'OWN_TOKEN'\n");
    write_contexts(&app, &contexts);

    let refusal = app.run(&["status", "--context", "open"]).await;
    assert_contains(&refusal.expect_exit(2).stderr, "token_env");
    let refusal = app.run(&["status", "--context", "own"]).await;
    assert_contains(&refusal.expect_exit(2).stderr, "OWN_TOKEN");

    app.set_env("OWN_TOKEN", token);
    app.run(&["status", "--context", "own"])
        .await
        .expect_exit(0);
}
