//! Tests who gets in, and what they may do.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use reqwest::{Method, Response};

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_lacks};
use crate::support::aws::Aws;
use crate::support::database::{Database, on_both_engines};
use crate::support::network::{cookie_without_attributes, header};
use crate::support::wait::wait_until;

/// Starts a server that requires a token. The app carries an operator's token called `ops`.
async fn start_with_token_auth(database: &Database, flags: &[&str]) -> App {
    let aws = Aws::serve_small_world(1).await;
    let mut app = database.app(&aws.url);
    app.token = Some(app.create_token("ops", "operator").await);
    app.start(&[&["--auth", "token"], flags].concat()).await;
    app
}

#[tokio::test]
async fn every_route_is_closed_but_the_few_that_must_be_open() {
    let database = Database::sqlite();
    let mut app = start_with_token_auth(&database, &[]).await;
    let paths = path_for_each_route(&app).await;
    assert!(paths.len() > 60, "{paths:?}");

    app.token = None;
    let mut open_paths = BTreeSet::new();
    for path in &paths {
        for method in [
            Method::GET,
            Method::HEAD,
            Method::POST,
            Method::PUT,
            Method::DELETE,
        ] {
            let response = app.request(method, path).send().await.unwrap();
            if !demands_credentials(&response) {
                open_paths.insert(path.as_str());
            }
        }
    }

    let expected = BTreeSet::from([
        "/auth/callback",
        "/auth/start",
        "/healthz",
        "/readyz",
        "/sign-in",
        "/sign-out",
        "/static/path",
    ]);
    assert_eq!(open_paths, expected);
}

/// Returns a path that matches each route. A parameter's name stands in for its value.
async fn path_for_each_route(app: &App) -> Vec<String> {
    // The routes outside the API are in no document, so they are taken from the source code.
    let web_folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src/web");
    let source = read_all_files(&web_folder);
    let registration = Regex::new(r#"\.route\(\s*"([^"]+)""#).unwrap();
    let mut routes: Vec<String> = registration
        .captures_iter(&source)
        .map(|found| found[1].to_owned())
        .collect();

    let document = app.openapi_document().await;
    routes.extend(document["paths"].as_object().unwrap().keys().cloned());

    routes
        .iter()
        .map(|route| route.replace(['{', '}', '*'], ""))
        .collect()
}

/// Joins the text of all files under `folder`.
fn read_all_files(folder: &Path) -> String {
    let mut text = String::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            text += &read_all_files(&path);
        } else {
            text += &String::from_utf8_lossy(&std::fs::read(path).unwrap());
        }
    }
    text
}

fn demands_credentials(response: &Response) -> bool {
    let location = response.headers().get("location");
    let leads_to_sign_in =
        location.is_some_and(|location| location.as_bytes().starts_with(b"/sign-in?next="));
    response.status() == 401 || leads_to_sign_in
}

on_both_engines!(tokens_have_roles_expire_and_are_revoked_with_their_sign_ins);

async fn tokens_have_roles_expire_and_are_revoked_with_their_sign_ins(database: Database) {
    let flags = ["--public-url", "https://rollcall.example"];
    let mut app = start_with_token_auth(&database, &flags).await;
    an_operators_action_is_recorded_under_the_tokens_name(&app).await;
    a_name_that_is_taken_is_refused(&app).await;

    let viewer_token = app.create_token("ci", "viewer").await;
    app.token = Some(viewer_token.clone());
    a_viewer_may_read_but_not_act(&app).await;
    the_use_of_the_newest_token_is_recorded(&app).await;

    app.token = None;
    let cookie = signing_in_gives_a_safe_cookie(&app, &viewer_token).await;
    revoking_a_token_ends_its_sign_in(&app, "ci", &cookie).await;

    let brief_token = a_token_expires(&mut app).await;

    // No secret is stored or logged as it is.
    let query = format!("SELECT COUNT(*) FROM tokens WHERE secret_hash = '{brief_token}'");
    assert_eq!(database.query_number(&query).await, 0);
    assert_lacks(&app.log(), &viewer_token);
}

async fn an_operators_action_is_recorded_under_the_tokens_name(app: &App) {
    app.refresh().await;
    let actors = app.column("/history?kind=refresh_requested", "actor").await;
    assert_eq!(actors, ["ops"]);
}

async fn a_name_that_is_taken_is_refused(app: &App) {
    app.run(&["token", "create", "--name", "ops"])
        .await
        .expect_exit(2);
}

async fn a_viewer_may_read_but_not_act(app: &App) {
    assert_eq!(app.status_of(Method::GET, "/api/v1/stacks").await, 200);
    assert_eq!(app.status_of(Method::POST, "/api/v1/refresh").await, 403);
    assert_eq!(
        app.status_of(Method::PUT, "/api/v1/findings/x/mute").await,
        403
    );
    assert_eq!(app.status_of(Method::POST, "/refresh").await, 403);
}

async fn the_use_of_the_newest_token_is_recorded(app: &App) {
    wait_until("the token's use is recorded", async || {
        let listing = app.run(&["token", "list"]).await.stdout;
        !listing.trim_end().ends_with("never")
    })
    .await;
}

/// Signs in with `token`, and returns the cookie.
async fn signing_in_gives_a_safe_cookie(app: &App, token: &str) -> String {
    let response = app
        .request(Method::POST, "/sign-in")
        .header("content-type", "application/x-www-form-urlencoded")
        .body(format!("token={token}&next=//other.example"))
        .send()
        .await
        .unwrap();

    let set_cookie = header(&response, "set-cookie");
    for attribute in ["HttpOnly", "SameSite=Lax", "Secure"] {
        assert_contains(set_cookie, attribute);
    }
    assert_lacks(set_cookie, token);
    // The form's `next` named another site, so it is not followed.
    assert_eq!(header(&response, "location"), "/");
    cookie_without_attributes(set_cookie).to_owned()
}

async fn revoking_a_token_ends_its_sign_in(app: &App, token_name: &str, cookie: &str) {
    assert_eq!(status_with_cookie(app, cookie).await, 200);
    app.run(&["token", "revoke", "--name", token_name])
        .await
        .expect_exit(0);
    wait_until("the sign-in ends with its token", async || {
        status_with_cookie(app, cookie).await == 401
    })
    .await;
}

async fn status_with_cookie(app: &App, cookie: &str) -> u16 {
    let request = app
        .request(Method::GET, "/api/v1/stacks")
        .header("cookie", cookie);
    request.send().await.unwrap().status().as_u16()
}

/// Returns the token that has expired.
async fn a_token_expires(app: &mut App) -> String {
    let arguments = ["token", "create", "--name", "brief", "--expires-in", "1s"];
    let output = app.run(&arguments).await.expect_exit(0);
    let token = output.stdout.trim().to_owned();
    app.token = Some(token.clone());
    wait_until("the token expires", async || {
        app.status_of(Method::GET, "/api/v1/stacks").await == 401
    })
    .await;
    token
}

#[tokio::test]
async fn other_sites_cannot_use_an_open_local_console() {
    let aws = Aws::serve_small_world(1).await;
    let app = App::serve(&aws.url, &[]).await;

    let foreign_headers = [
        ("host", "localhost.other.example"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ];
    for (name, value) in foreign_headers {
        assert_eq!(
            status_of_refresh_with_header(&app, name, value).await,
            403,
            "{name}: {value}"
        );
    }

    let own_headers = [("origin", app.url.as_str()), ("host", "[::1]:80")];
    for (name, value) in own_headers {
        assert_eq!(
            status_of_refresh_with_header(&app, name, value).await,
            202,
            "{name}: {value}"
        );
    }
}

async fn status_of_refresh_with_header(app: &App, name: &str, value: &str) -> u16 {
    let request = app
        .request(Method::POST, "/api/v1/refresh")
        .header(name, value);
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_token_that_was_made_elsewhere_is_accepted_and_never_printed() {
    let aws = Aws::serve_small_world(1).await;
    let secret = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKL";
    let mut app = App::new(&aws.url).with_env("NEW_TOKEN", "short");
    let command = ["token", "create", "--name", "ci", "--from-env", "NEW_TOKEN"];
    app.run(&command).await.expect_exit(2);

    app.set_env("NEW_TOKEN", secret);
    let output = app.run(&command).await.expect_exit(0);

    assert!(!output.stdout.contains(secret));
    app.token = Some(secret.to_owned());
    app.start(&["--auth", "token"]).await;
    assert_eq!(app.total("/stacksets").await, 1);
}
