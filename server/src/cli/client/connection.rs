//! Sends requests to the API of a server, or to a router in this process, and words the errors.

use std::time::{Duration, Instant};

use anyhow::Context as _;
use axum::Router;
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower::ServiceExt;
use url::Url;

use super::answer::Answer;
use super::error::ClientError;
use super::server_flags::Server;
use crate::config::Context;
use crate::wire::Problem;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// This is a little longer than a server gives a request, so the server's own error comes first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

/// For this long, a request that may wait its turn is sent again while the server is busy.
const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(10 * 60);
const PAUSE_WHILE_BUSY: Duration = Duration::from_secs(2);

/// The way by which requests reach the API.
pub struct Connection {
    server: Server,
    context: Option<Context>,
    /// The organization that the latest answer named.
    organization_id: Mutex<Option<String>>,
    http: reqwest::Client,
    transport: Transport,
    /// Whether the error about a server that does not answer suggests `--direct`.
    suggests_direct: bool,
}

enum Transport {
    /// Requests go to the server at `--url`.
    Network,
    /// This router answers instead of a server, as `--direct` asks.
    InProcess(Router),
}

impl Connection {
    /// Prepares requests to a server, which `context` may have named. Nothing is sent yet.
    pub fn new(server: Server, context: Option<Context>) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
            .context("No HTTP client could be made; check the system's certificates")?;
        Ok(Self {
            server,
            context,
            organization_id: Mutex::default(),
            http,
            transport: Transport::Network,
            suggests_direct: false,
        })
    }

    /// Suggests `--direct` if the server does not answer. This is for commands that have that flag.
    pub fn suggest_direct(&mut self) {
        self.suggests_direct = true;
    }

    /// Lets `router` answer all requests, in place of a server.
    pub fn in_process(router: Router, context: Option<Context>) -> anyhow::Result<Self> {
        let server = Server {
            url: Url::parse("http://localhost")?,
            token: None,
        };
        Ok(Self {
            transport: Transport::InProcess(router),
            ..Self::new(server, context)?
        })
    }

    pub(super) fn context_name(&self) -> Option<&str> {
        Some(&self.context.as_ref()?.name)
    }

    pub(super) fn organization_id(&self) -> Option<String> {
        self.organization_id.lock().clone()
    }

    pub(super) fn is_in_process(&self) -> bool {
        matches!(self.transport, Transport::InProcess(_))
    }

    /// Returns the URL of a path on the server. Each segment is escaped.
    pub(super) fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.server.url.clone();
        url.path_segments_mut()
            .expect("an http URL has a path")
            .pop_if_empty()
            .extend(segments);
        url
    }

    /// Returns the URL of a path within the API.
    pub(super) fn api_url(&self, path: &[&str]) -> Url {
        self.url(&[&["api", "v1"], path].concat())
    }

    /// Begins a request for a path within the API, with the token if there is one.
    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let url = self.api_url(path);
        let request = self.http.request(method, url).timeout(REQUEST_TIMEOUT);
        match &self.server.token {
            Some(token) => request.bearer_auth(token.expose_secret().trim()),
            None => request,
        }
    }

    /// Sends a request, and reads its answer as a `T`.
    pub(super) async fn fetch_json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<Answer<T>, ClientError> {
        let response = self.send(request).await?;
        self.read_json(response).await
    }

    /// Does the same as [`Self::fetch_json`], and asks again for as long as the server is busy.
    pub(super) async fn fetch_json_in_turn<T: DeserializeOwned>(
        &self,
        build_request: impl Fn() -> RequestBuilder,
    ) -> Result<Answer<T>, ClientError> {
        let deadline = Instant::now() + MAX_WAIT_FOR_TURN;
        loop {
            let response = self.exchange(build_request()).await?;
            let is_busy = response.status() == StatusCode::TOO_MANY_REQUESTS;
            if !is_busy || Instant::now() >= deadline {
                return self.read_json(self.require_success(response).await?).await;
            }
            tokio::time::sleep(PAUSE_WHILE_BUSY).await;
        }
    }

    async fn read_json<T: DeserializeOwned>(
        &self,
        response: Response,
    ) -> Result<Answer<T>, ClientError> {
        let json: Value = response.json().await.map_err(|_| self.not_rollcall())?;
        let value = T::deserialize(&json).map_err(|_| self.not_rollcall())?;
        if let Some(id) = json["organization_id"].as_str() {
            *self.organization_id.lock() = Some(id.to_owned());
        }
        Ok(Answer { value, json })
    }

    /// Sends a request, and returns the response if its status is a success.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response = self.exchange(request).await?;
        self.require_success(response).await
    }

    /// Sends a request, and returns the response whatever its status.
    async fn exchange(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        match &self.transport {
            Transport::Network => request
                .send()
                .await
                .map_err(|error| self.explain_send_error(&error)),
            Transport::InProcess(router) => send_in_process(router, request)
                .await
                .map_err(|error| ClientError::Unavailable(error.to_string())),
        }
    }

    async fn require_success(&self, response: Response) -> Result<Response, ClientError> {
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.explain_error_response(response).await)
        }
    }

    async fn explain_error_response(&self, response: Response) -> ClientError {
        let status = response.status();
        let message = match response.json::<Problem>().await {
            Ok(_) if status == StatusCode::UNAUTHORIZED => {
                format!(
                    "The server wants a valid token; check {}.",
                    self.token_source()
                )
            }
            Ok(problem) => describe_problem(problem),
            Err(_) => format!(
                "{} answered {status}; check {}.",
                self.origin(),
                self.url_source()
            ),
        };
        let is_temporary = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if is_temporary {
            ClientError::Unavailable(message)
        } else {
            ClientError::Refused(message)
        }
    }

    fn explain_send_error(&self, error: &reqwest::Error) -> ClientError {
        // The URL has been checked, so only the token can keep a request from being built.
        if error.is_builder() {
            return ClientError::Refused(format!(
                "The token holds characters that a header cannot; check {}.",
                self.token_source()
            ));
        }
        let origin = self.origin();
        if error.is_timeout() && !error.is_connect() {
            return ClientError::Unavailable(format!(
                "Rollcall, at {origin}, has not answered yet; it may still be reading from AWS."
            ));
        }
        let mut message = format!(
            "Rollcall does not answer at {origin}; check {}, and that it is running.",
            self.url_source()
        );
        if self.suggests_direct {
            message.push_str(" To ask AWS with your own credentials and no server, add --direct.");
        }
        ClientError::Unavailable(message)
    }

    fn token_source(&self) -> String {
        match &self.context {
            Some(context) => format!("the token_env of the context {}", context.name),
            None => "ROLLCALL_TOKEN".to_owned(),
        }
    }

    fn url_source(&self) -> &'static str {
        match self.context {
            Some(_) => "the context's url",
            None => "--url",
        }
    }

    /// Makes the error for a successful response that no release of Rollcall would have sent.
    fn not_rollcall(&self) -> ClientError {
        let origin = self.origin();
        ClientError::Unavailable(format!(
            "What answers at {origin} is not Rollcall; check {}.",
            self.url_source()
        ))
    }

    /// Returns the server's scheme, host and port, without any password that its URL may have.
    fn origin(&self) -> String {
        self.server.url.origin().ascii_serialization()
    }
}

/// Returns a problem's detail, followed by the ids of the sets that an ambiguous name could mean.
fn describe_problem(problem: Problem) -> String {
    let mut message = problem.detail;
    for candidate in &problem.candidates {
        message.push(' ');
        message.push_str(candidate);
    }
    message
}

/// Hands a request to `router`, and returns its response as if it had come over the network.
async fn send_in_process(router: &Router, builder: RequestBuilder) -> anyhow::Result<Response> {
    let request = builder.build()?;
    let timeout = request.timeout().copied().unwrap_or(REQUEST_TIMEOUT);
    let http_request = axum::http::Request::<reqwest::Body>::try_from(request)?;
    let response = tokio::time::timeout(timeout, router.clone().oneshot(http_request))
        .await
        .context("AWS has not answered yet.")??;
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await?;
    Ok(axum::http::Response::from_parts(head, bytes).into())
}
