//! The accounts and what was read in them, indexed for the questions that verdicts ask.

mod area;
mod directory;
mod sites;
mod teams;

pub use area::Area;
pub use directory::Directory;
pub use sites::{ExportRef, Site, Sites, StackRef};
pub use teams::{TeamRule, TeamRules};
