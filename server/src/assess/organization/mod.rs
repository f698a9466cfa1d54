//! The accounts and what was read in them, indexed for the questions that verdicts ask.

mod directory;
mod sites;

pub use directory::Directory;
pub use sites::{ExportRef, Site, Sites, StackRef};
