//! Reads query strings and JSON bodies strictly, naming whatever is wrong with them.

use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use super::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    pub fn of(parts: &Parts) -> Self {
        Self(url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect())
    }

    /// Takes out the pairs with these names.
    pub fn split_off(&mut self, names: &[&str]) -> Self {
        Self(self.0.extract_if(.., |(name, _)| names.contains(&name.as_str())).collect())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let read = |pairs: &[(String, String)]| {
            serde_urlencoded::from_str::<T>(&serde_urlencoded::to_string(pairs).unwrap_or_default())
        };
        read(&self.0).map_err(|error| {
            // Serde does not say which value it could not read.
            let culprit =
                self.0.chunks(1).find(|pair| read(pair).is_err_and(|alone| alone.to_string() == error.to_string()));
            let name = culprit.map_or("The query", |pair| &pair[0].0);
            Error::BadRequest(format!(
                "{name} is not valid: {}.",
                error.to_string().replace("field", "filter").replace("variant", "value")
            ))
        })
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Pairs::of(parts).parse().map(Self)
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFilter {}

/// A JSON body. One of the wrong shape is a 400, like any other bad value.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        match axum::Json::from_request(request, state).await {
            Ok(axum::Json(body)) => Ok(Self(body)),
            Err(JsonRejection::JsonDataError(error)) => Err(Error::BadRequest(error.body_text()).into_response()),
            Err(other) => Err(other.into_response()),
        }
    }
}
