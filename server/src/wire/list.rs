//! One page of a list, and what a list needs to know about its kind of row.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One page of a list.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct List<T> {
    /// The rows of this page.
    pub items: Vec<T>,
    /// How many rows there are on all pages together.
    pub total: usize,
    /// Pass this as `cursor` to get the next page. Null on the last page.
    #[schema(required = true)]
    pub next_cursor: Option<String>,
    /// Unless this is 0, the list may be incomplete or old. On lists of stacks and exports, it
    /// counts the account-regions within the filters that could not be read. On other lists, it
    /// counts the blind spots that could add, remove or change a row, given the filters. It is at
    /// least 1 if the rows depend on stacks that are unverified or on coverage that is unknown.
    // This is `None` only in an answer from an earlier release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<usize>,
    /// The id of the organization that the answer is about. Null until that has been read.
    pub organization_id: Option<String>,
}

impl<T> List<T> {
    /// Whether something could not be read, so that the list may be incomplete or old.
    pub fn has_unread(&self) -> bool {
        self.unread.is_some_and(|unread| unread > 0)
    }
}

/// A type that the API serves in lists, as JSON or as CSV.
pub trait Row: Serialize + Send + 'static {
    /// Names the CSV file, and ties a cursor to the kind of list that it came from.
    const NAME: &str;
    /// The columns of the CSV, as dotted paths into the row's JSON. A path that leads through an
    /// array takes that field of each item.
    const COLUMNS: &[&str];
}
