//! One call to the simulated AWS: who makes it, its arguments, paging, and the encoding of its
//! answer as JSON or XML. Signatures are not verified.

use std::collections::HashMap;

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::place::{PlaceKey, place_key};
use super::xml::to_xml;

/// Returns the access key id with which a caller acts as `account`.
pub fn access_key(account: &str) -> String {
    format!("DEMO{account}")
}

/// A request to one of AWS's APIs.
pub struct Call {
    /// The service that the request is signed for, such as `cloudformation`.
    pub service: String,
    /// The name of the API action, such as `ListStackSets`.
    pub action: String,
    /// The calling account, and the region that it calls.
    pub place: PlaceKey,
    pub arguments: HashMap<String, String>,
}

/// The result of a call, before it is encoded.
pub type Answer = Result<Value, ErrorAnswer>;

/// An error with which AWS answers a call.
pub struct ErrorAnswer {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

impl ErrorAnswer {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
        }
    }

    /// Creates a `ValidationError`, which CloudFormation also uses for much that does not exist.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "ValidationError", message)
    }

    pub(super) fn not_found(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, code, message)
    }
}

impl Call {
    /// Returns `None` if the request is malformed, or is not signed with an [`access_key`].
    pub fn parse(headers: &HeaderMap, body: &str) -> Option<Self> {
        // The header holds `Credential=ACCESS_KEY/DATE/REGION/SERVICE/aws4_request`.
        let authorization = header_text(headers, "authorization")?;
        let (_, credential) = authorization.split_once("Credential=DEMO")?;
        let credential_parts: Vec<&str> = credential.split('/').collect();
        let [account, _date, region, service, ..] = credential_parts[..] else {
            return None;
        };
        let mut arguments = parse_arguments(body)?;
        let action = match arguments.remove("Action") {
            Some(action) => action,
            None => action_of_json_call(headers).to_owned(),
        };
        Some(Self {
            service: service.to_owned(),
            action,
            place: place_key(account, region),
            arguments,
        })
    }

    /// Returns an argument's value, which is empty if the call does not have the argument.
    pub fn argument(&self, name: &str) -> &str {
        self.arguments.get(name).map_or("", String::as_str)
    }

    /// Answers with the page of `items` that the call's `NextToken` asks for, as a list under
    /// `field`. A token is the index of its page's first item.
    pub fn page<T>(
        &self,
        field: &str,
        size: usize,
        items: impl IntoIterator<Item = T>,
        render: impl FnMut(T) -> Value,
    ) -> Answer {
        let start: usize = self.argument("NextToken").parse().unwrap_or(0);
        let mut remaining = items.into_iter().skip(start);
        let page: Vec<Value> = remaining.by_ref().take(size).map(render).collect();
        let mut answer = json!({"NextToken": null});
        if remaining.next().is_some() {
            answer["NextToken"] = json!((start + size).to_string());
        }
        answer[field] = Value::Array(page);
        Ok(answer)
    }

    /// Returns the error for an action that the simulation does not implement.
    pub fn unknown_action(&self) -> ErrorAnswer {
        let message = format!("The demo does not serve {}", self.action);
        ErrorAnswer::new(StatusCode::BAD_REQUEST, "InvalidAction", message)
    }

    /// Turns an answer into an HTTP response, in the encoding that the called service uses.
    pub fn encode(&self, answer: Answer) -> Response {
        let status = match &answer {
            Ok(_) => StatusCode::OK,
            Err(error) => error.status,
        };
        let (content_type, body) = match self.service.as_str() {
            "organizations" | "account" | "sqs" => {
                ("application/x-amz-json-1.1", json_body(answer))
            }
            _ => ("text/xml", xml_body(&self.action, answer)),
        };
        (status, [(CONTENT_TYPE, content_type)], body).into_response()
    }
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Parses a body that is either a JSON object or a form. A JSON value that is not a string is
/// read as empty.
fn parse_arguments(body: &str) -> Option<HashMap<String, String>> {
    let Ok(fields) = serde_json::from_str::<HashMap<String, Value>>(body) else {
        return serde_urlencoded::from_str(body).ok();
    };
    let mut arguments = HashMap::new();
    for (name, value) in fields {
        arguments.insert(name, value.as_str().unwrap_or_default().to_owned());
    }
    Some(arguments)
}

/// Organizations names the action in a header. The Account service names it in the path, but
/// `ListRegions` is its only action that the simulation serves.
fn action_of_json_call(headers: &HeaderMap) -> &str {
    header_text(headers, "x-amz-target")
        .and_then(|target| target.rsplit('.').next())
        .unwrap_or("ListRegions")
}

fn json_body(answer: Answer) -> String {
    match answer {
        Ok(result) => result.to_string(),
        Err(error) => json!({"__type": error.code, "Message": error.message}).to_string(),
    }
}

fn xml_body(action: &str, answer: Answer) -> String {
    match answer {
        Ok(result) => {
            let xml = to_xml(&result);
            format!("<{action}Response><{action}Result>{xml}</{action}Result></{action}Response>")
        }
        Err(error) => {
            let details = json!({"Code": error.code, "Message": error.message});
            to_xml(&json!({"ErrorResponse": {"Error": details}}))
        }
    }
}
