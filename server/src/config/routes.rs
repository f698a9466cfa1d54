//! The `[routes.NAME]` tables of the settings file, which say which alerts go where.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use anyhow::{anyhow, ensure};
use itertools::Itertools;
use rollcall_core::records::{DEFAULT_ROUTE, RouteFormat, RouteRule, Severity, SubjectType};
use secrecy::SecretString;
use strum::VariantArray;
use toml::Value;
use url::Url;

use super::secret::{SecretKeys, SecretSource};
use super::table::{TableReader, any_text, read_section};
use crate::notify::WebhookSettings;

const URL_KEYS: SecretKeys = SecretKeys {
    inline: "url",
    variable: "url_env",
    file: "url_file",
};
const SIGNING_SECRET_KEYS: SecretKeys = SecretKeys {
    inline: "secret",
    variable: "secret_env",
    file: "secret_file",
};
const ROUTING_KEY_KEYS: SecretKeys = SecretKeys {
    inline: "routing_key",
    variable: "routing_key_env",
    file: "routing_key_file",
};

/// One alert route of the settings file, whose secrets have not been loaded.
#[derive(Debug)]
pub struct RouteSettings {
    /// Which alerts the route takes.
    pub rule: RouteRule,
    url: Option<SecretSource>,
    signing_secret: Option<SecretSource>,
    /// The key of a PagerDuty service.
    routing_key: Option<SecretSource>,
}

/// Reads the routes, in order of name. The path of a secret's file is relative to `folder`.
pub fn read_routes(tables: Value, folder: &Path) -> anyhow::Result<Vec<RouteSettings>> {
    let routes = read_section("routes", tables, |name, table| {
        RouteSettings::read(name, table, folder)
    })?;
    Ok(routes.into_values().collect())
}

impl RouteSettings {
    fn read(name: &str, table: &mut TableReader, folder: &Path) -> anyhow::Result<Self> {
        check_name(name)?;
        let route = Self {
            rule: read_rule(name, table)?,
            url: SecretSource::take(table, URL_KEYS, folder)?,
            signing_secret: SecretSource::take(table, SIGNING_SECRET_KEYS, folder)?,
            routing_key: SecretSource::take(table, ROUTING_KEY_KEYS, folder)?,
        };
        // This comes first so that a misspelled `url` is reported as unknown, and not as missing.
        table.refuse_unknown_keys()?;
        route.check_consistency()?;
        Ok(route)
    }

    fn check_consistency(&self) -> anyhow::Result<()> {
        let is_pagerduty = self.rule.format == RouteFormat::Pagerduty;
        ensure!(
            self.rule.min_severity != Severity::Info,
            "info findings are never announced; use warning or critical."
        );
        let rule = &self.rule;
        let takes_sets = rule.subjects.is_empty() || rule.subjects.contains(&SubjectType::Stackset);
        ensure!(
            takes_sets || rule.stacksets.is_empty(),
            "no finding can match both stacksets and subjects; add \"stackset\" to subjects."
        );
        ensure!(
            is_pagerduty || self.url.is_some(),
            "there is no url; give url, url_env or url_file."
        );
        ensure!(
            is_pagerduty == self.routing_key.is_some(),
            "a routing_key and the format pagerduty go together; give both."
        );
        Ok(())
    }

    /// Loads the route's secrets, and returns all that is needed to send its alerts.
    pub fn load_webhook_settings(
        &self,
        console_url: Option<Url>,
    ) -> anyhow::Result<WebhookSettings> {
        Ok(WebhookSettings {
            rule: self.rule.clone(),
            url: self.load_secret(self.url.as_ref())?,
            secret: self.load_secret(self.signing_secret.as_ref())?,
            routing_key: self.load_secret(self.routing_key.as_ref())?,
            console: console_url,
        })
    }

    fn load_secret(&self, source: Option<&SecretSource>) -> anyhow::Result<Option<SecretString>> {
        let Some(source) = source else {
            return Ok(None);
        };
        let secret = source
            .load()
            .map_err(|error| anyhow!("In [routes.{}], {error}", self.rule.name))?;
        Ok(Some(secret))
    }
}

fn check_name(name: &str) -> anyhow::Result<()> {
    let has_only_allowed_characters = name
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    ensure!(
        !name.is_empty() && has_only_allowed_characters,
        "the name may have only letters, digits, - and _."
    );
    ensure!(
        name != DEFAULT_ROUTE,
        "that name belongs to --webhook-url; choose another."
    );
    Ok(())
}

fn read_rule(name: &str, table: &mut TableReader) -> anyhow::Result<RouteRule> {
    let format = table.take_value("format", parse_variant)?;
    let min_severity = table.take_value("min_severity", parse_variant)?;
    Ok(RouteRule {
        name: name.to_owned(),
        format: format.unwrap_or(RouteFormat::Webhook),
        min_severity: min_severity.unwrap_or(Severity::Warning),
        teams: table.take_list("teams", any_text)?,
        ous: table.take_list("ous", any_text)?,
        stacksets: table.take_list("stacksets", any_text)?,
        kinds: table.take_list("kinds", parse_variant)?,
        subjects: table.take_list("subjects", parse_variant)?,
    })
}

/// Parses a variant of an enum. The error lists all the variants.
fn parse_variant<T: FromStr + VariantArray + Display>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|_| format!("{text:?} is not one of {}", T::VARIANTS.iter().join(", ")))
}
