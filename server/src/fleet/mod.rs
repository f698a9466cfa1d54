//! The immutable picture of the organization that requests read, with the indexes that keep them
//! quick.
//!
//! [`Fleet`] holds the data and its caches. The functions beside it select, order and count rows.
//! A row is an index into the fleet that it was selected from, and means nothing in another.

mod account_summary;
mod chains;
mod columns;
mod export_names;
mod grid;
mod index;
mod indexed_snapshot;
mod narrowing;
mod pattern;
mod places;
mod query;
mod rank;
mod repeats;
mod search;
pub mod select;
mod selections;
mod set_lookup;
mod sort;
mod subject_findings;
#[cfg(test)]
mod tests;
mod totals;
mod unread;
mod unread_counts;

pub use account_summary::AccountSummary;
pub use chains::{Chain, chains, chains_by_place};
pub use columns::{rank_of_operation, rank_of_row};
pub use export_names::{ExportName, ExportNameRows, GeneratedNames, SetOrStack};
pub use grid::{Grid, GridAccount, GridTotal, GridUnit};
pub use indexed_snapshot::Fleet;
pub use pattern::SearchPattern;
pub use query::{
    AccountQuery, AccountRegionQuery, ExportQuery, FindingQuery, InstanceQuery, OperationQuery,
    SetQuery, StackQuery, TargetQuery, filter_allows, filter_allows_optional,
};
pub use rank::{Rank, RankPart, rank_of_finding, rank_of_place};
pub use search::search;
pub use set_lookup::{SetLookupError, pick_set};
pub use sort::{AccountColumn, Sort, StackColumn, TargetColumn};
pub use subject_findings::{SubjectFindings, group_by_subject};
pub use totals::{GroupTotals, NO_TEAM, totals_by_team, totals_by_top_level_ou};
pub use unread_counts::{
    count_blind_spots, count_unread_places, count_unverified_stacks, enters_no_place,
    unread_region_lists,
};
