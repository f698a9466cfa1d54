//! A page of a list, and what each kind of row tells the list about itself.

use serde::Serialize;
use utoipa::ToSchema;

pub trait Row: Serialize + Send + 'static {
    const NAME: &str;
    /// The CSV's columns, as paths into the JSON. A path through a list takes that field of each item.
    const COLUMNS: &[&str];
}

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    pub total: usize,
    #[schema(required = true)]
    pub next_cursor: Option<String>,
    /// Unless it is 0, the list may be incomplete or old. On lists of stacks and exports: how many account-regions
    /// within the filters could not be read. On others: how many blind spots could hide or change a row,
    /// and on targets also how many stacks are unverified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<usize>,
}
