//! Turns a list into a response: one page of JSON with a cursor, or all rows as streamed CSV.
//!
//! A list's rows are mostly small references into the fleet. Only the rows that are sent are turned
//! into API types.

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rollcall_core::model::{own_enum, to_json};
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use super::csv_response::CsvTable;
use crate::fleet::{Fleet, Rank, RankPart};
use crate::service::{Error, Listed, Result};
use crate::web::params::QueryPairs;
use crate::wire::{List, Row};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

own_enum!(Format { Json, Csv });

/// The parameters that every list takes.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows a page has. 100 unless given.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// `csv` gives all rows.
    format: Option<Format>,
}

impl Paging {
    /// Takes the paging parameters out of `pairs`, and checks them.
    pub fn take_from(pairs: &mut QueryPairs) -> Result<Self> {
        let paging: Self = pairs.split_off(&["limit", "cursor", "format"]).parse()?;
        if !(1..=MAX_LIMIT).contains(&paging.limit()) {
            return Err(Error::BadRequest(format!(
                "limit must be from 1 to {MAX_LIMIT}; use format=csv for all rows."
            )));
        }
        Ok(paging)
    }

    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    pub fn is_csv(&self) -> bool {
        self.format == Some(Format::Csv)
    }

    /// Responds with `list`, whose rows must be in the order of `rank_of`. `to_item` turns a row
    /// into its API type.
    pub fn respond<RowRef: Send + Sync + 'static, Item: Row>(
        &self,
        fleet: &Arc<Fleet>,
        list: impl Into<ListRows<RowRef>>,
        rank_of: impl for<'a> Fn(&'a Fleet, &'a RowRef) -> Rank<'a>,
        to_item: impl Fn(&Fleet, &RowRef) -> Item + Send + 'static,
    ) -> Result<Response> {
        let list = list.into();
        if !self.is_csv() {
            return Ok(Json(self.page(fleet, &list, rank_of, to_item)?).into_response());
        }
        // A CSV has all rows, but a cursor that is not valid is refused all the same.
        self.decode_cursor(Item::NAME)?;
        let ListRows { rows, unread } = list;
        let total = rows.len();
        let fleet = fleet.clone();
        let row_at = Box::new(move |index: usize| json!(to_item(&fleet, &rows[index])));
        Ok(CsvTable::for_rows::<Item>().respond_with_rows(total, row_at, unread))
    }

    /// Returns the page of `list` that the request's cursor and limit ask for.
    fn page<RowRef, Item: Row>(
        &self,
        fleet: &Fleet,
        list: &ListRows<RowRef>,
        rank_of: impl for<'a> Fn(&'a Fleet, &'a RowRef) -> Rank<'a>,
        to_item: impl Fn(&Fleet, &RowRef) -> Item,
    ) -> Result<List<Item>> {
        let rows = &list.rows;
        let total = rows.len();
        let start = match self.decode_cursor(Item::NAME)? {
            Some(last_rank) => rows.partition_point(|row| rank_of(fleet, row) <= last_rank),
            None => 0,
        };
        let end = total.min(start + self.limit());
        let next_cursor = if end < total {
            Some(encode_cursor(Item::NAME, &rank_of(fleet, &rows[end - 1])))
        } else {
            None
        };
        let items = rows[start..end].iter().map(|row| to_item(fleet, row));
        Ok(List {
            items: items.collect(),
            total,
            next_cursor,
            unread: Some(list.unread),
            organization_id: fleet.snapshot.directory.organization_id(),
        })
    }

    /// Responds with a short list whose rows have an order, but nothing to rank them by.
    pub fn respond_in_order<Item: Row + Clone + Sync>(
        &self,
        fleet: &Arc<Fleet>,
        list: impl Into<ListRows<Item>>,
    ) -> Result<Response> {
        let list = list.into();
        if !self.is_csv() {
            return Ok(Json(self.page_in_order(fleet, list)?).into_response());
        }
        self.respond::<Item, Item>(fleet, list, |_, _| Rank::new(), |_, row| row.clone())
    }

    /// Returns one page of a short list whose rows have an order, but nothing to rank them by.
    ///
    /// Each row is ranked by its distance from the end, so that rows that come or go before a
    /// cursor do not shift the pages after it.
    pub fn page_in_order<Item: Row + Clone>(
        &self,
        fleet: &Fleet,
        list: impl Into<ListRows<Item>>,
    ) -> Result<List<Item>> {
        let ListRows { rows, unread } = list.into();
        let total = rows.len();
        let indexes: ListRows<usize> = ListRows {
            rows: (0..total).collect(),
            unread,
        };
        self.page(
            fleet,
            &indexes,
            |_, &index| vec![RankPart::count(total - 1 - index).descending()],
            |_, &index| rows[index].clone(),
        )
    }

    /// Returns the rank in the request's cursor. A cursor that another list gave out is refused.
    fn decode_cursor(&self, list_name: &str) -> Result<Option<Rank<'static>>> {
        let Some(cursor) = &self.cursor else {
            return Ok(None);
        };
        let json = URL_SAFE_NO_PAD
            .decode(cursor)
            .map_err(|_| invalid_cursor())?;
        match serde_json::from_slice::<(String, Rank)>(&json) {
            Ok((name, rank)) if name == list_name => Ok(Some(rank)),
            _ => Err(invalid_cursor()),
        }
    }
}

/// Makes the cursor for the page after the row with `last_rank`. A cursor holds a rank and not
/// an offset, so rows that come or go between two requests shift no page.
fn encode_cursor(list_name: &str, last_rank: &Rank) -> String {
    URL_SAFE_NO_PAD.encode(to_json(&(list_name, last_rank)))
}

pub fn invalid_cursor() -> Error {
    Error::BadRequest(
        "cursor is not valid: pass the next_cursor of the page before, as it is.".to_owned(),
    )
}

/// The rows to respond with. They can only come from a [`Listed`], so no list can lack `unread`.
pub struct ListRows<RowRef> {
    rows: Arc<[RowRef]>,
    unread: usize,
}

impl<RowRef, Doubt: Into<usize>> From<Listed<Arc<[RowRef]>, Doubt>> for ListRows<RowRef> {
    fn from(listed: Listed<Arc<[RowRef]>, Doubt>) -> Self {
        Self {
            rows: listed.rows,
            unread: listed.unread.into(),
        }
    }
}

impl<RowRef, Doubt: Into<usize>> From<Listed<Vec<RowRef>, Doubt>> for ListRows<RowRef> {
    fn from(listed: Listed<Vec<RowRef>, Doubt>) -> Self {
        Self {
            rows: listed.rows.into(),
            unread: listed.unread.into(),
        }
    }
}
