//! `rollcall serve`: wires the collector, the courier and the web server together, and stops them cleanly.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::Exit;
use crate::assess::stackset::coverage::Declarations;
use crate::auth::{Authenticator, Oidc};
use crate::aws::{Aws, Endpoint};
use crate::collect::{CollectSettings, Collector};
use crate::config::{AuthMode, Settings};
use crate::notify::Courier;
use crate::store::{DatabaseUrl, Store};
use crate::web::{self, Access, Services};

/// How long requests in progress get to finish, and then how long the last write does.
const GRACE: Duration = Duration::from_secs(4);

pub async fn run(settings: Settings, declarations: Declarations) -> anyhow::Result<Exit> {
    let Settings { storage, reading, serving, alerts } = settings;
    serving.check_exposure()?;
    let oidc = serving.oidc()?.map(Oidc::new).transpose()?;
    let (webhook, url) = (alerts.webhook(serving.public_url.clone())?, storage.url()?);
    let aws = Aws::new(reading.aws(), Endpoint::Environment).await?;
    let listener = bind(serving.listen).await?;
    let (store, collector) = open(aws, &url, reading.collect(declarations, alerts.alerting())).await?;

    let authenticator = Authenticator::new(store.clone(), serving.sign_in_lifetime);
    let access = match (serving.auth, oidc) {
        (_, Some(oidc)) => Access::Oidc(authenticator, Box::new(oidc)),
        (AuthMode::None, _) => Access::Open { any_host: false },
        _ => Access::Tokens(authenticator),
    };
    if serving.auth == AuthMode::Token && store.tokens().await?.is_empty() {
        tracing::warn!("Nobody can sign in yet; run `rollcall token create --name NAME --role operator`.");
    }
    let _courier = webhook.map(|webhook| {
        let collector = collector.clone();
        AbortOnDropHandle::new(tokio::spawn(
            Courier::new(store.clone(), webhook).run(move || collector.status().is_leader),
        ))
    });
    tracing::info!(database = %url, "listening on http://{}", listener.local_addr()?);
    let shutdown = CancellationToken::new();
    until_stopped(
        listener,
        Services { collector, store, access, public_url: serving.public_url, is_demo: false, shutdown },
    )
    .await
}

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .map_err(|error| anyhow!("Cannot listen on {address} ({error}); choose another address with --listen."))
}

pub async fn open(
    aws: Arc<Aws>,
    url: &DatabaseUrl,
    settings: CollectSettings,
) -> anyhow::Result<(Store, Arc<Collector>)> {
    let store = Store::open(url).await?;
    let collector = Collector::load(aws, store.clone(), settings).await;
    Ok((
        store,
        collector.map_err(|error| {
            anyhow!(
                "The database {url} cannot be read ({error}); restore a backup, or name another with --database-url."
            )
        })?,
    ))
}

pub async fn until_stopped(listener: TcpListener, services: Services) -> anyhow::Result<Exit> {
    let (collector, store, shutdown) = (services.collector.clone(), services.store.clone(), services.shutdown.clone());
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = axum::serve(listener, web::router(services).into_make_service())
        .with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    let outcome = tokio::select! {
        wrong = collector.run() => Err(wrong.into()),
        signalled = stop_signal() => signalled.map(|()| Exit::Fine),
    };
    tracing::info!("stopping");
    shutdown.cancel();
    drop(tokio::time::timeout(GRACE, server).await);
    drop(
        tokio::time::timeout(GRACE, async {
            collector.resign().await;
            store.close().await
        })
        .await,
    );
    outcome
}

#[cfg(unix)]
pub async fn stop_signal() -> anyhow::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}

#[cfg(not(unix))]
pub async fn stop_signal() -> anyhow::Result<()> {
    Ok(tokio::signal::ctrl_c().await?)
}
