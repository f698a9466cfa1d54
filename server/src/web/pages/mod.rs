//! The console. Its pages arrive with their data, work without JavaScript, and keep every filter in
//! the address.
//!
//! A handler extracts a `PageContext`, gets its data from `service`, and fills in the page struct
//! that is declared beside it. Pages are put together from `widgets`, and both from the small
//! elements in `ui`. A template sees the names that its struct's module imports, which is why some
//! imports look unused.

mod account;
mod accounts;
mod context;
mod error;
mod export;
mod exports;
mod finding;
mod findings;
mod history;
mod move_preview;
mod overview;
mod place;
mod plan;
mod reads;
mod reference;
mod render;
mod search;
mod sign_in;
mod stack;
mod stacks;
mod stackset;
mod stacksets;
mod team;
mod ui;
mod widgets;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

pub(super) use self::error::error_page;
use super::app::{App, MAX_TEMPLATE_BODY};

pub(super) fn router() -> Router<App> {
    Router::new()
        .route("/", get(overview::show))
        .route("/findings", get(findings::list))
        .route("/findings/{id}", get(finding::show))
        .route("/findings/{id}/mute", post(finding::mute))
        .route("/findings/{id}/unmute", post(finding::unmute))
        .route("/stacksets", get(stacksets::list))
        .route("/stacksets/{set}", get(stackset::summary::show))
        .route("/stacksets/{set}/instances", get(stackset::targets::list))
        .route(
            "/stacksets/{set}/instances/{account}/{region}",
            get(stackset::instance::show),
        )
        .route(
            "/stacksets/{set}/operations",
            get(stackset::operations::list),
        )
        .route(
            "/stacksets/{set}/operations/{id}",
            get(stackset::operation::show),
        )
        .route("/stacksets/{set}/coverage", get(stackset::coverage::show))
        .route(
            "/stacksets/{set}/dependencies",
            get(stackset::dependencies::show),
        )
        .route("/stacksets/{set}/drift", get(stackset::drift::show))
        .route(
            "/stacksets/{set}/revisions/{id}",
            get(stackset::revision::show),
        )
        .route(
            "/stacksets/{set}/releases/{id}",
            get(stackset::release::show),
        )
        .route("/stacksets/{set}/history", get(stackset::history::show))
        .route(
            "/stacksets/{set}/preflight",
            get(stackset::preflight::show_form)
                .post(stackset::preflight::run)
                .layer(DefaultBodyLimit::max(MAX_TEMPLATE_BODY)),
        )
        .route("/exports", get(exports::list))
        .route("/exports/named", get(export::show))
        .route("/accounts", get(accounts::list))
        .route("/accounts/{id}", get(account::show))
        .route("/accounts/{id}/move", get(move_preview::show))
        .route("/accounts/{id}/{region}", get(place::show))
        .route("/teams/{name}", get(team::show))
        .route("/stacks", get(stacks::list))
        .route("/stacks/{account}/{region}/{name}", get(stack::show))
        .route("/history", get(history::list))
        .route("/plan", get(plan::show))
        .route("/reads", get(reads::show))
        .route("/refresh", post(reads::refresh))
        .route("/search", get(search::show))
        .route("/reference", get(reference::show))
        .route(
            "/sign-in",
            get(sign_in::show_form).post(sign_in::sign_in_with_token),
        )
        .route("/sign-out", post(sign_in::sign_out))
        .route("/auth/start", get(sign_in::start_oidc))
        .route("/auth/callback", get(sign_in::finish_oidc))
}
