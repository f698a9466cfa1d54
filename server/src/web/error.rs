//! One error type, shown as a problem document to scripts and as a page to people.

use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use super::pages;
use crate::assess::template::TemplateError;
use crate::aws::FailureKind;
use crate::collect::OnDemandError;
use crate::fleet::SetLookupError;
use crate::model::{SetId, to_json};
use crate::store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadRequest(String),
    #[error("Sign in, or send a token as `Authorization: Bearer`. `rollcall token create` makes one.")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("Several StackSets have that name; use one of their ids.")]
    Ambiguous(Vec<SetId>),
    #[error("{0}")]
    Busy(String),
    #[error("{0}")]
    Upstream(String),
    #[error("{0}")]
    Unavailable(String),
    #[error("The database cannot be reached; try again in a moment.")]
    Store(#[from] StoreError),
    #[error("Rollcall failed to answer; its log has the cause.")]
    Internal(#[source] anyhow::Error),
}

/// RFC 9457.
#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// The ids of the sets that share a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<SetId>,
}

impl Error {
    pub fn of_set(key: &str, error: SetLookupError) -> Self {
        match error {
            SetLookupError::NotFound => {
                Self::NotFound(format!("No StackSet is called {key}; check the name, and that its region is read."))
            }
            SetLookupError::Ambiguous(ids) => Self::Ambiguous(ids),
        }
    }

    fn status(&self) -> StatusCode {
        match self {
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Ambiguous(_) => StatusCode::CONFLICT,
            Self::Busy(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Upstream(_) => StatusCode::BAD_GATEWAY,
            Self::Unavailable(_) | Self::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl From<OnDemandError> for Error {
    fn from(error: OnDemandError) -> Self {
        match &error {
            OnDemandError::Busy => Self::Busy(error.to_string()),
            OnDemandError::Aws(failure) if failure.kind == FailureKind::NotFound => Self::NotFound(error.to_string()),
            _ => Self::Upstream(error.to_string()),
        }
    }
}

impl From<TemplateError> for Error {
    fn from(error: TemplateError) -> Self {
        Self::BadRequest(error.to_string())
    }
}

impl From<askama::Error> for Error {
    fn from(error: askama::Error) -> Self {
        Self::Internal(error.into())
    }
}

impl Problem {
    fn new(status: StatusCode, detail: String) -> Self {
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        Self { kind: "about:blank".to_owned(), title, status: status.as_u16(), detail, candidates: Vec::new() }
    }
}

impl IntoResponse for Error {
    /// The body is written by `dress`, which knows who is asking.
    fn into_response(self) -> Response {
        let mut problem = Problem::new(self.status(), self.to_string());
        let mut response = self.status().into_response();
        match self {
            Self::Ambiguous(ids) => problem.candidates = ids,
            Self::Unauthenticated => {
                drop(response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            Self::Busy(_) => drop(response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(2))),
            Self::Store(error) => tracing::warn!(%error, "a request could not use the database"),
            Self::Internal(error) => tracing::error!(%error, "a request failed"),
            _ => {}
        }
        response.extensions_mut().insert(problem);
        response
    }
}

/// Gives every error its body, those that the framework makes included.
pub async fn dress(request: Request, next: Next) -> Response {
    let wants_page = pages::is_page(request.uri().path());
    let response = next.run(request).await;
    let is_page = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if response.status().as_u16() < 400 || is_page {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let problem = match parts.extensions.remove::<Problem>() {
        Some(problem) => problem,
        None => {
            let text = axum::body::to_bytes(body, 4096).await.unwrap_or_default();
            let detail = match parts.status {
                StatusCode::NOT_FOUND => "Nothing is at this address.".into(),
                StatusCode::METHOD_NOT_ALLOWED => "This address does not take that method.".into(),
                StatusCode::PAYLOAD_TOO_LARGE => "The request is too large. A template may have at most 1 MB.".into(),
                StatusCode::GATEWAY_TIMEOUT => "The request took too long; try again.".into(),
                _ => String::from_utf8_lossy(&text),
            };
            Problem::new(parts.status, detail.into_owned())
        }
    };
    let (kind, body) = match wants_page.then(|| pages::error_page(&problem)) {
        Some(Ok(page)) => ("text/html; charset=utf-8", page),
        _ => ("application/problem+json", to_json(&problem)),
    };
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    Response::from_parts(parts, body.into())
}
