//! Runs the scripts of the GitHub action, with a stand-in for `gh`.

use std::os::unix::fs::PermissionsExt;

use super::scene::{LOGS_TEMPLATE, Scene};
use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::network::UNREACHABLE_URL;
use crate::support::process::CommandOutput;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");

/// Records its arguments. As the list of comments it prints the file `comments`, and as a release it
/// copies the files in `release`.
const STAND_IN_FOR_GH: &str = r#"#!/bin/sh
echo "$*" >>calls
case "$*" in
    *--paginate*) cat comments ;;
    "release download"*) cp release/* "$RUNNER_TEMP/rollcall" ;;
esac
"#;

/// Gives the app the variables that GitHub gives an action, and the stand-in for `gh`.
fn prepare_job(app: &mut App) {
    app.set_env("ROLLCALL_URL", "");
    app.set_env("GITHUB_STEP_SUMMARY", "summary");
    app.set_env("GITHUB_OUTPUT", "output");
    app.set_env("GITHUB_PATH", "path");
    app.set_env("GITHUB_REPOSITORY", "example/baseline");
    app.set_env("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR"));
    app.set_env("RUNNER_TEMP", ".");
    app.write_file("gh", STAND_IN_FOR_GH);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(app.file_path("gh"), executable).unwrap();
}

async fn new_scene() -> Scene {
    let mut scene = Scene::new("logs").await;
    prepare_job(&mut scene.app);
    scene.app.set_env("INPUT_STACKSET", "logs");
    scene.app.set_env("INPUT_TEMPLATE", "next one.yaml");
    scene.app.set_env("INPUT_FAIL_ON", "destroy");
    scene.app.write_file("next one.yaml", LOGS_TEMPLATE);
    scene
}

async fn run_script(app: &App, name: &str) -> CommandOutput {
    app.run_bash(&format!("PATH=$PWD:$PATH '{SCRIPTS}/{name}'"))
        .await
}

#[tokio::test]
async fn each_of_several_parameters_reaches_preflight() {
    let mut scene = new_scene().await;
    let inputs = [
        "ParameterKey=Owner,ParameterValue=b ParameterKey=Keep,ParameterValue=false",
        "ParameterKey=Owner,ParameterValue=two words\r\nParameterKey=Keep,ParameterValue=false\n",
        "Owner=\"two words\" Keep=false",
        "Owner=it's *\n\n  Keep=false\n",
        "[{\"ParameterKey\": \"Keep\",\n \"ParameterValue\": \"false\"}]",
    ];
    for input in inputs {
        scene.app.set_env("INPUT_PARAMETERS", input);
        scene.app.write_file("summary", "");

        run_script(&scene.app, "preflight-action")
            .await
            .expect_exit(1);

        assert_contains(
            &scene.app.read_file("summary"),
            "**Removes Archive in 2 accounts, and destroys its data.**",
        );
    }
    assert_contains(&scene.app.read_file("output"), "exit-code=1");
}

#[tokio::test]
async fn one_comment_is_written_and_then_kept_up_to_date() {
    let mut scene = new_scene().await;
    scene.app.set_env("INPUT_COMMENT", "true");
    scene.app.set_env("PULL_REQUEST", "7");

    scene.app.write_file("comments", "");
    run_script(&scene.app, "preflight-action")
        .await
        .expect_exit(0);
    assert_contains(
        &scene.app.read_file("calls"),
        "--method POST repos/example/baseline/issues/7/comments",
    );

    scene.app.write_file("comments", "42\n");
    scene.app.write_file("calls", "");
    run_script(&scene.app, "preflight-action")
        .await
        .expect_exit(0);
    let calls = scene.app.read_file("calls");
    assert_contains(
        &calls,
        "--method PATCH repos/example/baseline/issues/comments/42",
    );
    assert_lacks(&calls, "POST");
}

#[tokio::test]
async fn an_action_that_is_pinned_to_a_commit_downloads_the_release_of_its_version() {
    let mut app = App::new(UNREACHABLE_URL);
    prepare_job(&mut app);
    app.set_env("RUNNER_OS", "Linux");
    app.set_env("RUNNER_ARCH", "X64");
    app.set_env("REPOSITORY", "example/rollcall");
    app.set_env("ACTION_REF", "0123456789abcdef0123456789abcdef01234567");
    let make_release = "mkdir release && cd release && echo binary >rollcall
        tar -czf rollcall-Linux-X64.tar.gz rollcall && rm rollcall && sha256sum * >SHA256SUMS";
    app.run_bash(make_release).await.expect_exit(0);

    run_script(&app, "install-action").await.expect_exit(0);

    let download = format!("release download v{}", env!("CARGO_PKG_VERSION"));
    assert_contains(&app.read_file("calls"), &download);
    assert_eq!(app.read_file("rollcall/rollcall"), "binary\n");

    app.write_file("release/rollcall-Linux-X64.tar.gz", "damaged");
    run_script(&app, "install-action").await.expect_exit(1);
}
