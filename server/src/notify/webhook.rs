//! Posts one message. The URL is a secret, so no error or log line repeats it.

use std::time::{Duration, SystemTime};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::message::Message;
use crate::model::words::span;
use crate::model::{Time, to_json};
use crate::records::{Alert, AlertEvent, AnnouncedFinding, FindingKind, Severity, Subject};

const TIMEOUT: Duration = Duration::from_secs(8);

pub struct WebhookSettings {
    pub url: SecretString,
    pub secret: Option<SecretString>,
    /// Where the console is, for links.
    pub console: Option<Url>,
}

pub struct Webhook {
    client: reqwest::Client,
    url: Url,
    signer: Option<Hmac<sha2::Sha256>>,
    console: Option<Url>,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    message: String,
    pub retry_after: Option<Duration>,
}

impl Webhook {
    pub fn new(settings: WebhookSettings) -> anyhow::Result<Self> {
        let url = Url::parse(settings.url.expose_secret()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let signer = settings.secret.map(|secret| signer(secret.expose_secret())).transpose()?;
        Ok(Self {
            client: reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build()?,
            url: url.context("--webhook-url must be a URL that begins with https:// or http://.")?,
            signer,
            console: settings.console,
        })
    }

    pub async fn announce(&self, alert: &Alert) -> Result<(), Refusal> {
        let (body, timestamp) = (to_json(&Message::new(alert, self.console.as_ref())), Time::now().millis() / 1000);
        let mut request = self.client.post(self.url.clone()).header("content-type", "application/json");
        request = request.header("webhook-id", &alert.id).header("webhook-timestamp", timestamp);
        if let Some(signer) = &self.signer {
            request = request.header("webhook-signature", signature(signer, &alert.id, timestamp, &body));
        }
        let outcome = request.body(body).send().await;
        let message = match outcome.as_ref().map(reqwest::Response::status) {
            Ok(status) if status.is_success() => return Ok(()),
            Ok(status) if status.is_redirection() => {
                format!("The webhook answered {status}, and redirects are not followed; give the final URL.")
            }
            Ok(status) => format!("The webhook answered {status}; check --webhook-url and the receiver's log."),
            Err(error) if error.is_timeout() => "The webhook did not answer in time; check the receiver.".to_owned(),
            Err(_) => "The webhook could not be reached; check --webhook-url and the network.".to_owned(),
        };
        let retry_after = outcome.ok().and_then(|answer| pause_in(answer.headers().get("retry-after")?.to_str().ok()?));
        let message = match retry_after {
            Some(pause) => format!("The webhook asked for a pause of {}, so all alerts wait.", span(pause)),
            None => message,
        };
        Err(Refusal { message, retry_after })
    }

    /// Shaped like a real alert, so that it tries the receiver's handling too.
    pub async fn test(&self) -> anyhow::Result<()> {
        let finding = AnnouncedFinding {
            id: "test".to_owned(),
            kind: FindingKind::CollectorFailing,
            severity: Severity::Warning,
            subject: Subject::organization(),
            title: "This is a test alert from Rollcall. Nothing is wrong".to_owned(),
            evidence: Vec::new(),
            fix: None,
            first_seen_at: Time::now(),
            mute: None,
        };
        Ok(self.announce(&Alert::new(AlertEvent::FindingOpened, vec![finding], Time::now())).await?)
    }
}

/// A `Retry-After` has seconds, or a date.
fn pause_in(header: &str) -> Option<Duration> {
    let until = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.parse().ok().map(Duration::from_secs).or_else(until)
}

fn signer(secret: &str) -> anyhow::Result<Hmac<sha2::Sha256>> {
    let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).ok().filter(|key| key.len() >= 16);
    let key =
        key.context("--webhook-secret must be at least 16 bytes in base64; make one with `openssl rand -base64 32`.")?;
    Ok(Hmac::new_from_slice(&key)?)
}

/// After the Standard Webhooks convention.
fn signature(signer: &Hmac<sha2::Sha256>, id: &str, timestamp: i64, body: &str) -> String {
    format!(
        "v1,{}",
        STANDARD.encode(signer.clone().chain_update(format!("{id}.{timestamp}.{body}")).finalize().into_bytes())
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!([pause_in("30"), pause_in("soon")], [Some(Duration::from_secs(30)), None]);
        assert!(pause_in("Tue, 31 Dec 2999 23:59:59 GMT") > Some(Duration::from_secs(3600)));
    }

    #[test]
    fn the_signature_matches_the_conventions_published_example() {
        let signer = signer("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let signed = signature(&signer, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signed, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
