//! Tells open pages that something has changed. They fetch what they show themselves, so no data travels here.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use crate::service::Viewer;

const AT_MOST_EVERY: Duration = Duration::from_secs(1);
/// A browser reconnects by itself, and has its sign-in checked again as it does.
const LIFETIME: Duration = Duration::from_secs(600);

pub async fn stream(viewer: Viewer, Extension(shutdown): Extension<CancellationToken>) -> impl IntoResponse {
    let watches = (viewer.board().watch_fleet(), viewer.board().watch_status());
    let changes = stream::unfold(watches, async |(mut fleet, mut status)| {
        tokio::time::sleep(AT_MOST_EVERY).await;
        tokio::select! {
            changed = fleet.changed() => changed.ok()?,
            changed = status.changed() => changed.ok()?,
        }
        Some((Event::default().data("changed"), (fleet, status)))
    });
    let hello = Event::default().retry(Duration::from_secs(2)).comment("connected");
    let end = tokio::time::timeout(LIFETIME, shutdown.cancelled_owned());
    let events = stream::iter([hello]).chain(changes).take_until(end).map(Ok::<_, Infallible>);
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
}
