//! Every list: a page of JSON with a cursor, or all rows as streamed CSV. Only the rows that are sent are built.

use std::convert::Infallible;

use axum::Json;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa::IntoParams;

use crate::model::{digest, own_enum};
use crate::service::{Error, Result};
use crate::web::params::Pairs;
use crate::wire::{List, Row};

const DEFAULT_LIMIT: usize = 100;
pub const MAX_LIMIT: usize = 1000;
/// How far a cursor's row is looked for, if the list has changed since it was given out.
const MAX_SHIFT: usize = 2000;

own_enum!(Format { Json, Csv });

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// 100 unless given.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// `csv` gives all rows.
    format: Option<Format>,
    #[serde(skip)]
    #[param(ignore)]
    unread: Option<usize>,
}

/// A list's paging and its own filters.
pub struct Listing<F>(pub Paging, pub F);

impl<F: DeserializeOwned, S: Sync> FromRequestParts<S> for Listing<F> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let mut pairs = Pairs::of(parts);
        let paging: Paging = pairs.split_off(&["limit", "cursor", "format"]).parse()?;
        if !(1..=MAX_LIMIT).contains(&paging.limit()) {
            return Err(Error::BadRequest(format!(
                "limit must be from 1 to {MAX_LIMIT}; use format=csv for all rows."
            )));
        }
        Ok(Self(paging, pairs.parse()?))
    }
}

pub fn bad_cursor() -> Error {
    Error::BadRequest("cursor is not valid: pass the next_cursor of the page before, as it is.".to_owned())
}

impl Paging {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    pub fn is_csv(&self) -> bool {
        self.format == Some(Format::Csv)
    }

    pub fn with_unread(self, unread: usize) -> Self {
        Self { unread: Some(unread), ..self }
    }

    pub fn respond<T: Row>(self, total: usize, row: impl Fn(usize) -> T + Send + 'static) -> Result<Response> {
        let mark = |position: usize| digest(&[&row(position).key()]);
        let start = self.cursor.as_deref().map_or(Ok(0), |cursor| resume(cursor, total, mark))?;
        if self.is_csv() {
            let chunks = (0..total)
                .step_by(MAX_LIMIT)
                .map(move |start| Ok((start..total.min(start + MAX_LIMIT)).map(&row).collect()));
            return Ok(csv::<T, Infallible>(stream::iter(chunks)));
        }
        let end = total.min(start + self.limit());
        let next_cursor = (end < total).then(|| format!("{end}-{}", mark(end - 1)));
        Ok(Json(List { items: (start..end).map(row).collect(), total, next_cursor, unread: self.unread })
            .into_response())
    }

    pub fn respond_with<T: Row + Clone>(self, rows: Vec<T>) -> Result<Response> {
        self.respond(rows.len(), move |position| rows[position].clone())
    }
}

/// A cursor holds a position and a mark of the row before it, so rows that come or go meanwhile shift no page.
fn resume(cursor: &str, total: usize, mark: impl Fn(usize) -> String) -> Result<usize> {
    let (position, last) =
        cursor.split_once('-').filter(|(_, last)| last.len() == digest(&[]).len()).ok_or_else(bad_cursor)?;
    let position = position.parse::<usize>().map_err(|_| bad_cursor())?.min(total);
    let mut nearby = (0..position).rev().interleave(position..total).take(MAX_SHIFT);
    // If that row has itself gone, its successor now stands in its place.
    Ok(nearby.find(|&candidate| mark(candidate) == last).map_or(position.saturating_sub(1), |found| found + 1))
}

pub fn csv<T: Row, E: Into<axum::BoxError> + Send + 'static>(
    chunks: impl Stream<Item = Result<Vec<T>, E>> + Send + 'static,
) -> Response {
    let heading = encode([T::COLUMNS.iter().map(|column| column.replace('.', "_")).collect()]);
    let record = |row: T| {
        let row = serde_json::json!(row);
        T::COLUMNS.iter().map(|column| defuse(cell(&row, column))).collect()
    };
    let lines = chunks.map(move |rows| rows.map(|rows| encode(rows.into_iter().map(record))));
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{}.csv\"", T::NAME)),
    ];
    (headers, Body::from_stream(stream::iter([Ok(heading)]).chain(lines))).into_response()
}

fn encode(records: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records
        .into_iter()
        .try_for_each(|record| writer.write_record(record))
        .expect("records of one length always fit in memory");
    writer.into_inner().unwrap_or_default()
}

fn cell(value: &Value, path: &str) -> String {
    match (value, path.split_once('.').unwrap_or((path, ""))) {
        (Value::Null, _) => String::new(),
        (Value::Array(items), _) => items.iter().map(|item| cell(item, path)).join(" "),
        (Value::Object(fields), (field, rest)) if !field.is_empty() => {
            cell(fields.get(field).unwrap_or(&Value::Null), rest)
        }
        (Value::String(text), _) => text.clone(),
        (other, _) => other.to_string(),
    }
}

/// Keeps a spreadsheet from taking a cell for a formula.
fn defuse(cell: String) -> String {
    if cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{cell}")
    } else {
        cell
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_finds_its_place_after_rows_come_and_go() {
        let cursor = format!("2-{}", digest(&["b"]));
        let next = |rows: &[&'static str]| rows[resume(&cursor, rows.len(), |at| digest(&[rows[at]])).unwrap()];
        assert_eq!(
            [next(&["a", "b", "c"]), next(&["b", "c"]), next(&["_", "a", "b", "c"]), next(&["a", "c"])],
            ["c"; 4]
        );
    }

    #[test]
    fn cells_that_look_like_formulas_are_defused() {
        assert_eq!(["=1", " @a", "\tb", "a=b"].map(|cell| defuse(cell.to_owned())), ["'=1", "' @a", "'\tb", "a=b"]);
    }
}
