//! The flags that say where the console and the API are served, and who may sign in.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::{Args, ValueEnum};
use secrecy::SecretString;
use url::Url;

use super::values;
use crate::auth::{Grant, OidcSettings, RoleMap};
use crate::aws::EventsQueue;

/// The flags of the web server.
#[derive(Args)]
#[command(next_help_heading = "Serving")]
pub struct ServingFlags {
    /// The address and port to listen on
    #[arg(
        long,
        env = "ROLLCALL_LISTEN",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:8080",
        value_parser = values::address,
    )]
    pub listen: SocketAddr,
    /// How people and scripts sign in. With `none`, only loopback is served
    #[arg(
        long,
        env = "ROLLCALL_AUTH",
        value_name = "MODE",
        default_value = "none",
        ignore_case = true
    )]
    pub auth: AuthMode,
    /// Where browsers reach the console: for OIDC, secure cookies and links in alerts
    #[arg(
        long,
        env = "ROLLCALL_PUBLIC_URL",
        value_name = "URL",
        value_parser = values::origin,
    )]
    pub public_url: Option<Url>,
    /// How long a browser stays signed in
    #[arg(
        long,
        env = "ROLLCALL_SIGN_IN_LIFETIME",
        value_name = "TIME",
        default_value = "12h",
        value_parser = values::duration,
    )]
    pub sign_in_lifetime: Duration,
    /// An SQS queue that EventBridge feeds, so that changes show within seconds
    #[arg(
        long,
        env = "ROLLCALL_EVENTS_QUEUE_URL",
        value_name = "URL",
        value_parser = EventsQueue::parse,
    )]
    pub events_queue_url: Option<EventsQueue>,
    /// The OIDC provider's issuer URL
    #[arg(
        long,
        env = "ROLLCALL_OIDC_ISSUER",
        value_name = "URL",
        value_parser = values::web_url_as_written,
    )]
    oidc_issuer: Option<String>,
    /// Rollcall's client id there
    #[arg(long, env = "ROLLCALL_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// Its client secret, unless it is a public client
    #[arg(long, env = "ROLLCALL_OIDC_CLIENT_SECRET", value_name = "SECRET")]
    oidc_client_secret: Option<SecretString>,
    /// Who may mute and refresh: group:NAME or email:ADDRESS
    #[arg(
        long,
        env = "ROLLCALL_OIDC_OPERATORS",
        value_name = "LIST",
        value_delimiter = ','
    )]
    oidc_operators: Vec<Grant>,
    /// Who may look: group:NAME or email:ADDRESS
    #[arg(
        long,
        env = "ROLLCALL_OIDC_VIEWERS",
        value_name = "LIST",
        value_delimiter = ','
    )]
    oidc_viewers: Vec<Grant>,
    /// The scopes to ask for, besides openid
    #[arg(
        long,
        env = "ROLLCALL_OIDC_SCOPES",
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "email,profile"
    )]
    oidc_scopes: Vec<String>,
    /// The ID token's claim that lists groups
    #[arg(
        long,
        env = "ROLLCALL_OIDC_GROUPS_CLAIM",
        value_name = "NAME",
        default_value = "groups"
    )]
    oidc_groups_claim: String,
}

/// How people and scripts sign in.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum AuthMode {
    None,
    Token,
    Oidc,
}

impl ServingFlags {
    /// Fails if the server would be reachable from other machines without any sign-in.
    pub fn check_exposure(&self) -> anyhow::Result<()> {
        let is_safe = self.auth != AuthMode::None || self.listen.ip().is_loopback();
        ensure!(
            is_safe,
            "Listening on {} would let anyone in; pass --auth token or --auth oidc, or listen on \
             127.0.0.1.",
            self.listen
        );
        Ok(())
    }

    /// Checks and returns the OIDC settings. Returns `None` unless the mode is `--auth oidc`.
    pub fn oidc_settings(&self) -> anyhow::Result<Option<OidcSettings>> {
        if self.auth != AuthMode::Oidc {
            return Ok(None);
        }
        let (Some(issuer), Some(client_id), Some(public_url)) =
            (&self.oidc_issuer, &self.oidc_client_id, &self.public_url)
        else {
            bail!("--auth oidc needs --oidc-issuer, --oidc-client-id and --public-url.");
        };
        let roles = RoleMap {
            operators: self.oidc_operators.clone(),
            viewers: self.oidc_viewers.clone(),
        };
        ensure!(
            !roles.operators.is_empty() || !roles.viewers.is_empty(),
            "--auth oidc would let nobody in; name people with --oidc-operators or --oidc-viewers."
        );
        Ok(Some(OidcSettings {
            issuer: issuer.clone(),
            client_id: client_id.clone(),
            client_secret: self.oidc_client_secret.clone(),
            redirect: public_url.join("/auth/callback")?,
            scopes: self.oidc_scopes.clone(),
            groups_claim: self.oidc_groups_claim.clone(),
            roles,
        }))
    }
}
