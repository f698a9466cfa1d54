//! Reads AWS into the fact store. Knows no database, and nothing of when to read.
//!
//! `pass` reads the whole organization, and `direct` what one command needs. Both are built from
//! the functions that read a single scope, which the poller and the gate also call. Reads of
//! sets and of places take their turns in one `queue`.

mod backfill;
mod changes;
mod direct;
mod history;
mod importers;
mod inventory;
mod operations;
mod pass;
mod pending_reads;
mod plan;
mod queue;
mod reader;
mod region_limiter;
mod regions;
mod revision_finder;
mod set_list;
mod set_read;
mod stackset;
mod tags;
mod templates;
mod tree;

pub use direct::{read_members, read_regions, read_sets};
pub use history::explain_gaps;
pub use inventory::read_places;
pub use pass::{PassOptions, Thoroughness, read_everything};
pub use pending_reads::PendingReads;
pub use plan::{LARGE_SET_INSTANCES, ReadPurpose};
pub use queue::{Cause, DueRead, ReadKey};
pub use reader::{AccountProgress, Reader, Verification, WrongOrganization};
pub use regions::read_enabled_regions;
pub use set_list::{read_set_list, watched_admin_places};
pub use set_read::is_settling;
pub use stackset::{read_set, read_set_for_gate};
pub use tags::read_owner_tag;
pub use templates::{UnreadTemplates, read_member_templates};
pub use tree::read_tree;
