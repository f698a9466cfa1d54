//! Runs all the checks in order, and makes those of events, the database, sign-in and alerts.

use anyhow::bail;
use rollcall_core::assess::timeline::AlertMode;
use rollcall_core::model::words::count;

use super::checklist::{Checklist, Mark};
use super::organization::{ReachedOrganization, check_aws};
use crate::auth::Oidc;
use crate::aws::{AwsSettings, QueueReader};
use crate::cli::database;
use crate::cli::exit::Exit;
use crate::cli::output::print_line;
use crate::collect::CollectSettings;
use crate::config::{AuthMode, FileSettings, ServingFlags, Settings, StorageFlags};
use crate::notify::Webhook;
use crate::store::{DatabaseUrl, Store};

pub async fn run(settings: Settings, file_settings: FileSettings) -> Exit {
    let routes = file_settings.routes;
    let collect_settings = CollectSettings {
        alert_mode: AlertMode::Server {
            routes: routes.iter().map(|route| route.rule.clone()).collect(),
        },
        ..settings
            .reading
            .collect_settings(file_settings.declarations)
    };

    let mut checklist = Checklist::default();
    let aws_settings = AwsSettings {
        events_queue: settings.serving.events_queue_url.clone(),
        ..settings.reading.aws_settings()
    };
    let organization = check_aws(&mut checklist, aws_settings, &collect_settings).await;
    if let Some(organization) = &organization {
        check_events_queue(&mut checklist, organization).await;
    }
    let store = check_database(&mut checklist, &settings.storage, organization.as_ref()).await;
    let sign_in = check_sign_in(&settings.serving, store.as_ref()).await;
    checklist.add_result("sign-in", sign_in);
    let webhooks = settings.alerts.webhooks(&routes, None);
    checklist.add_result("alerts", webhooks.map(|all| describe_webhooks(&all)));

    if checklist.has_failed() {
        print_line("\nFix what is marked FAIL, then run this again.");
        Exit::Failed
    } else {
        print_line("\nRollcall has what it needs.");
        Exit::Success
    }
}

async fn check_events_queue(checklist: &mut Checklist, organization: &ReachedOrganization) {
    let Some(queue) = QueueReader::new(&organization.aws) else {
        return;
    };
    match queue.check_permissions().await {
        Ok(()) => {
            let text = "the queue can be read; Data freshness shows whether events reach it";
            checklist.add(Mark::Ok, "events", text);
        }
        Err(failure) => checklist.add(Mark::Fail, "events", failure),
    }
}

/// Checks the database, and returns it if it can be used.
async fn check_database(
    checklist: &mut Checklist,
    storage: &StorageFlags,
    organization: Option<&ReachedOrganization>,
) -> Option<Store> {
    let chosen_url = match organization {
        Some(organization) => database::choose_url(storage, &organization.aws).await,
        None => storage.url(),
    };
    let url = checklist.require("database", chosen_url)?;
    let store = checklist.require("database", open_database(&url, organization).await)?;
    checklist.add(Mark::Ok, "database", &url);
    Some(store)
}

/// Opens the database, and fails if it is known to belong to another organization.
async fn open_database(
    url: &DatabaseUrl,
    organization: Option<&ReachedOrganization>,
) -> anyhow::Result<Store> {
    if let Some(stored_id) = Store::inspect(url).await?.organization
        && let Some(organization) = organization
        && stored_id != organization.id
    {
        bail!(
            "{url} belongs to organization {stored_id}, not {}; use another --database-url.",
            organization.id
        );
    }
    Store::open(url).await
}

/// Checks the settings for signing in, and describes how people will do it.
async fn check_sign_in(
    serving: &ServingFlags,
    store: Option<&Store>,
) -> anyhow::Result<&'static str> {
    serving.check_exposure()?;
    if let Some(oidc_settings) = serving.oidc_settings()? {
        Oidc::new(oidc_settings)?.check_provider().await?;
        return Ok("the OIDC provider answers");
    }
    if serving.auth == AuthMode::None {
        return Ok("none, on loopback only");
    }
    if let Some(store) = store
        && store.tokens().await?.is_empty()
    {
        return Ok("tokens, but there is none yet; run `rollcall token create`");
    }
    Ok("tokens")
}

fn describe_webhooks(webhooks: &[Webhook]) -> String {
    if webhooks.is_empty() {
        return "no webhook is set".to_owned();
    }
    let routes = count(webhooks.len(), "route");
    format!("{routes}; `rollcall test-alert` tries one")
}
