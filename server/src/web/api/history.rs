//! What changed and when. It lives in the database, so it is paged there.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{self, List, Listing, MAX_LIMIT, Paging, Row};
use crate::model::{self, SetId, Time};
use crate::records::EventKind;
use crate::store::StoreError;
use crate::web::App;
use crate::web::actions::HistoryQuery;
use crate::web::error::Result;

#[derive(Serialize, ToSchema)]
pub struct Event {
    id: String,
    at: Time,
    kind: EventKind,
    summary: String,
    stackset_id: Option<SetId>,
    /// Who muted or refreshed.
    actor: Option<String>,
}

impl From<crate::records::Event> for Event {
    fn from(event: crate::records::Event) -> Self {
        Self {
            id: event.id,
            at: event.at,
            kind: event.kind,
            summary: event.summary,
            stackset_id: event.stackset,
            actor: event.actor,
        }
    }
}

impl Row for Event {
    const NAME: &str = "history";
    const COLUMNS: &[&str] = &["at", "kind", "summary", "stackset_id", "actor"];

    fn key(&self) -> String {
        self.id.clone()
    }
}

/// What changed, newest first.
#[utoipa::path(
    get,
    path = "/history",
    tag = "Findings",
    params(HistoryQuery, Paging),
    responses((status = OK, body = List<Event>)),
)]
pub async fn list_history(State(app): State<App>, Listing(paging, query): Listing<HistoryQuery>) -> Result<Response> {
    let filter = query.resolve(&app.fleet())?;
    if paging.cursor.as_deref().is_some_and(|cursor| !crate::records::Event::is_id(cursor)) {
        return Err(list::bad_cursor());
    }
    if paging.is_csv() {
        let chunks = futures::stream::try_unfold((app, filter, None::<String>), async |(app, filter, after)| {
            let rows: Vec<Event> =
                app.store.history(&filter, after.as_deref(), MAX_LIMIT).await?.into_iter().map(Event::from).collect();
            Ok::<_, StoreError>(rows.last().map(Row::key).map(|last| (rows, (app, filter, Some(last)))))
        });
        return Ok(list::csv(chunks));
    }
    let found = app.store.history(&filter, paging.cursor.as_deref(), paging.limit() + 1).await?;
    let has_more = found.len() > paging.limit();
    let items: Vec<Event> = found.into_iter().take(paging.limit()).map(Event::from).collect();
    let next_cursor = items.last().filter(|_| has_more).map(Row::key);
    Ok(Json(List { items, total: app.store.count_history(&filter).await?, next_cursor, unread: None }).into_response())
}
