//! The REST API and the console. Handlers extract, look up and present; verdicts come from the fleet.

mod actions;
pub mod api;
mod assets;
mod error;
mod guard;
mod live;
mod metrics;
mod pages;
mod params;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::routing::get;
use axum::{Router, middleware};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::TimeoutLayer;
use url::Url;

use self::error::Error;
use crate::auth::{Authenticator, Oidc};
use crate::collect::Collector;
use crate::fleet::Fleet;
use crate::store::Store;

/// Longer than the gate may wait.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BODY: usize = 64 * 1024;
/// A template of 1 MB, with room for escaping.
const MAX_TEMPLATE_BODY: usize = 4 * 1024 * 1024;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub enum Access {
    /// Anyone who can connect is an operator. Unless `any_host`, only under a loopback name.
    Open {
        any_host: bool,
    },
    Tokens(Authenticator),
    Oidc(Authenticator, Box<Oidc>),
}

pub struct Services {
    pub collector: Arc<Collector>,
    pub store: Store,
    pub access: Access,
    pub public_url: Option<Url>,
    pub is_demo: bool,
    pub shutdown: CancellationToken,
}

#[derive(Clone)]
struct App {
    services: Arc<Services>,
    /// Predictions take a core each, so only a few may run or wait.
    predictions: Arc<Semaphore>,
}

impl Deref for App {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.services
    }
}

impl App {
    fn fleet(&self) -> Arc<Fleet> {
        self.collector.fleet()
    }

    fn authenticator(&self) -> Option<&Authenticator> {
        match &self.access {
            Access::Open { .. } => None,
            Access::Tokens(authenticator) | Access::Oidc(authenticator, _) => Some(authenticator),
        }
    }

    fn is_https(&self) -> bool {
        self.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
    }
}

pub fn router(services: Services) -> Router {
    let app = App { services: Arc::new(services), predictions: Arc::new(Semaphore::new(8)) };
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics::show))
        .route("/events", get(live::stream))
        .route("/static/{*path}", get(assets::show))
        .merge(api::router())
        .merge(pages::router())
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit))
        .layer(TimeoutLayer::with_status_code(StatusCode::GATEWAY_TIMEOUT, REQUEST_TIMEOUT))
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn(error::dress))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest));
    let headers =
        HEADERS.into_iter().chain(app.is_https().then_some(("strict-transport-security", "max-age=31536000")));
    let with_header = |routes: Router<App>, (name, value)| {
        routes.layer(SetResponseHeaderLayer::if_not_present(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        ))
    };
    headers.fold(routes, with_header).with_state(app)
}

/// Ready as soon as it listens, since what is stored is loaded first. It stays ready without the database: taking
/// every replica out of service would hide the last good data just when it is needed.
async fn ready(State(app): State<App>) -> Result<&'static str, Error> {
    if app.shutdown.is_cancelled() {
        Err(Error::Unavailable("Rollcall is shutting down.".to_owned()))
    } else {
        Ok("ready\n")
    }
}
