//! Reads AWS into the ledger. Knows no database, and nothing of when to read.

mod backfill;
mod inventory;
mod operations;
mod pass;
mod plan;
mod reader;
mod reading;
mod stackset;
mod tree;
mod turns;

pub use backfill::explain_gaps;
pub use backfill::with_gaps_explained;
pub use inventory::read_places;
pub use pass::{PassOrder, Thoroughness, read_everything};
pub use plan::{Depth, LARGE};
pub use reader::{Reader, WrongOrganization};
pub use stackset::{read_set, read_set_in_turn, read_set_list, watched_routes};
pub use tree::read_tree;
pub use turns::Bookmark;
