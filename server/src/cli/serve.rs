//! `rollcall serve` builds a server from the settings and runs it.

use std::path::Path;

use clap::builder::Resettable;
use clap::{Arg, Args, FromArgMatches};
use rollcall_core::assess::timeline::AlertMode;
use tokio::net::TcpListener;

use super::database;
use super::exit::Exit;
use super::server::{Server, bind};
use super::signal::stop_signal;
use crate::auth::{Authenticator, Oidc};
use crate::aws::{Aws, AwsSettings, Endpoint};
use crate::collect::CollectSettings;
use crate::config::{AuthMode, FileSettings, ServingFlags, Settings, read_text};
use crate::store::Store;
use crate::web::Access;

pub async fn run(settings: Settings, file_settings: FileSettings) -> anyhow::Result<Exit> {
    settings.serving.check_exposure()?;
    let listener = bind(settings.serving.listen).await?;
    let endpoint = Endpoint::Environment;
    serve(settings, file_settings, endpoint, listener, stop_signal()).await?;
    Ok(Exit::Success)
}

/// Runs `rollcall serve` with `flags` in this process, against the simulated AWS at `url`.
///
/// This is for tests, many of which share one process. It therefore takes no flag from an
/// environment variable and handles no signal. Of the settings file it uses only what has no flag.
pub async fn serve_simulated(
    flags: Vec<String>,
    url: String,
    access_key: String,
    listener: TcpListener,
) -> anyhow::Result<()> {
    let command = Settings::augment_args(clap::Command::new("serve"))
        .no_binary_name(true)
        .arg(Arg::new("config").long("config"));
    let command_without_variables = command.clone().mut_args(|flag| flag.env(Resettable::Reset));
    let matches = command_without_variables.try_get_matches_from(flags)?;
    let file_text = match matches.get_one::<String>("config") {
        Some(path) => read_text(Path::new(path), u32::MAX.into())?,
        None => String::new(),
    };
    let file_settings = FileSettings::parse(&command, &file_text, Path::new(""))?;
    let settings = Settings::from_arg_matches(&matches)?;
    let endpoint = Endpoint::Simulated { url, access_key };
    let never_stop = std::future::pending();
    serve(settings, file_settings, endpoint, listener, never_stop).await
}

async fn serve(
    settings: Settings,
    file_settings: FileSettings,
    endpoint: Endpoint,
    listener: TcpListener,
    stop: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let Settings {
        storage,
        reading,
        serving,
        alerts,
    } = settings;
    // Wrong settings are reported before AWS or the database is touched.
    let oidc = serving.oidc_settings()?.map(Oidc::new).transpose()?;
    let webhooks = alerts.webhooks(&file_settings.routes, serving.public_url.clone())?;

    let aws_settings = AwsSettings {
        events_queue: serving.events_queue_url.clone(),
        ..reading.aws_settings()
    };
    let aws = Aws::new(aws_settings, endpoint).await?;
    let database_url = database::choose_url(&storage, &aws).await?;
    let route_rules = webhooks.iter().map(|webhook| webhook.rule.clone());
    let collect_settings = CollectSettings {
        alert_mode: AlertMode::Server {
            routes: route_rules.collect(),
        },
        name: alerts.name,
        ..reading.collect_settings(file_settings.declarations)
    };
    let (store, collector) = database::open_collector(aws, &database_url, collect_settings).await?;

    let access = choose_access(&serving, oidc, &store);
    if serving.auth == AuthMode::Token && store.tokens().await?.is_empty() {
        tracing::warn!(
            "Nobody can sign in yet; run `rollcall token create --name NAME --role operator`."
        );
    }
    tracing::info!(database = %database_url, "listening on http://{}", listener.local_addr()?);
    let server = Server {
        collector,
        store,
        webhooks,
        access,
        public_url: serving.public_url,
        is_demo: false,
    };
    server.run(listener, stop).await
}

/// Decides how people and scripts sign in. `oidc` is given exactly under `--auth oidc`.
fn choose_access(serving: &ServingFlags, oidc: Option<Oidc>, store: &Store) -> Access {
    let authenticator = Authenticator::new(store.clone(), serving.sign_in_lifetime);
    if let Some(oidc) = oidc {
        Access::Oidc(authenticator, Box::new(oidc))
    } else if serving.auth == AuthMode::None {
        Access::Open { any_host: false }
    } else {
        Access::Tokens(authenticator)
    }
}
