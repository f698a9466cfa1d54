//! The route for the history. It is paged by the database, and its cursor is an event's id.

use axum::Json;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use rollcall_core::records;
use serde_json::{Value, json};

use super::csv_response::{CsvTable, ROWS_PER_CHUNK};
use super::list_request::PlaceListRequest;
use super::paging::{Paging, invalid_cursor};
use crate::service::{History, HistoryQuery, PlaceQuery, Result, Viewer, lists};
use crate::store::HistoryFilter;
use crate::wire::{Event, List};

/// What changed, newest first.
#[utoipa::path(
    get,
    path = "/history",
    tag = "Findings",
    params(PlaceQuery, HistoryQuery, Paging),
    responses((status = OK, body = List<Event>)),
)]
pub async fn list_history(
    viewer: Viewer,
    request: PlaceListRequest<HistoryQuery>,
) -> Result<Response> {
    let history = viewer.history();
    let filter = history.filter(request.query, &request.filter).await?;
    let cursor = request.paging.cursor.as_deref();
    if cursor.is_some_and(|cursor| !records::Event::is_id(cursor)) {
        return Err(invalid_cursor());
    }
    let unread = lists::unread_history(&viewer.fleet, &request.filter, &filter).count();
    if request.paging.is_csv() {
        return Ok(respond_with_csv(history, filter, unread));
    }

    let page = history
        .page(&filter, cursor, request.paging.limit())
        .await?;
    let total = history.count(&filter).await?;
    let list = List {
        items: page.events.into_iter().map(Event::from).collect(),
        total,
        next_cursor: page.older,
        unread: Some(unread),
        organization_id: viewer.fleet.snapshot.directory.organization_id(),
    };
    Ok(Json(list).into_response())
}

fn respond_with_csv(history: History, filter: HistoryFilter, unread: usize) -> Response {
    let download = HistoryDownload {
        history,
        filter,
        before: None,
        is_finished: false,
    };
    let chunks = stream::try_unfold(download, HistoryDownload::next_chunk);
    CsvTable::for_rows::<Event>().respond_with_chunks(chunks.boxed(), unread)
}

/// How far a download of all the selected events has come.
struct HistoryDownload {
    history: History,
    filter: HistoryFilter,
    /// The id of the last event that was sent, or `None` before the first chunk.
    before: Option<String>,
    is_finished: bool,
}

impl HistoryDownload {
    /// Returns the next chunk of rows with the download's new state, or `None` at the end.
    async fn next_chunk(mut self) -> Result<Option<(Vec<Value>, Self)>> {
        if self.is_finished {
            return Ok(None);
        }
        let before = self.before.as_deref();
        let page = self
            .history
            .page(&self.filter, before, ROWS_PER_CHUNK)
            .await?;
        self.is_finished = page.older.is_none();
        self.before = page.older;
        let events = page.events.into_iter();
        let rows = events.map(|event| json!(Event::from(event))).collect();
        Ok(Some((rows, self)))
    }
}
