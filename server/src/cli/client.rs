//! Talks to a running Rollcall, for the commands that pipelines use.

use std::time::Duration;

use anyhow::Context;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use url::Url;

use crate::wire::Problem;
use serde_json::Value;

#[derive(clap::Args)]
pub struct Server {
    /// Where Rollcall runs
    #[arg(long, env = "ROLLCALL_URL", default_value = "http://127.0.0.1:8080", value_parser = crate::config::web_url)]
    url: Url,
    /// An API token. Prefer the variable, which other users of the machine cannot see
    #[arg(long, env = "ROLLCALL_TOKEN")]
    token: Option<SecretString>,
}

pub struct Client {
    server: Server,
    http: reqwest::Client,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// Asking again would not help.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unavailable(String),
}

impl Client {
    pub fn new(server: Server) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(5));
        Ok(Self {
            server,
            http: http.build().context("No HTTP client could be made; check the system's certificates")?,
        })
    }

    pub fn link(&self, segments: &[&str]) -> Url {
        let mut url = self.server.url.clone();
        url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(segments);
        url
    }

    pub fn about_set(&self, method: Method, set: &str, route: &str) -> RequestBuilder {
        let request = self.http.request(method, self.link(&["api", "v1", "stacksets", set, route]));
        self.server.token.iter().fold(request, |request, token| request.bearer_auth(token.expose_secret().trim()))
    }

    /// Gives what this release understands of the answer, and all of it.
    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<(T, Value), ClientError> {
        let origin = self.server.url.origin().ascii_serialization();
        let response = request.send().await.map_err(|error| match error.is_builder() {
            true => ClientError::Refused(
                "The token holds characters that a header cannot; check ROLLCALL_TOKEN.".to_owned(),
            ),
            false if error.is_timeout() && !error.is_connect() => ClientError::Unavailable(format!(
                "Rollcall, at {origin}, has not answered yet; it may still be reading from AWS."
            )),
            false => ClientError::Unavailable(format!(
                "Rollcall does not answer at {origin}; check --url, and that it is running."
            )),
        })?;
        let status = response.status();
        if status.is_success() {
            let whole: Option<Value> = response.json().await.ok();
            return whole.and_then(|whole| Some((T::deserialize(&whole).ok()?, whole))).ok_or_else(|| {
                ClientError::Unavailable(format!("What answers at {origin} is not Rollcall; check --url."))
            });
        }
        let message = match response.json::<Problem>().await {
            Ok(_) if status == StatusCode::UNAUTHORIZED => {
                "The server wants a valid token; set ROLLCALL_TOKEN.".to_owned()
            }
            Ok(problem) => [problem.detail]
                .into_iter()
                .chain(problem.candidates.iter().map(ToString::to_string))
                .collect::<Vec<_>>()
                .join(" "),
            Err(_) => format!("{origin} answered {status}; check --url."),
        };
        let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(if is_passing { ClientError::Unavailable(message) } else { ClientError::Refused(message) })
    }
}
