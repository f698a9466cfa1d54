//! The accounts of the organization and the stacks that were read in them, indexed for the
//! lookups that verdicts need.

mod directory;
mod inventories;
mod place_filter;
mod stack_environment;
mod stage_rules;
mod stages;
mod team_rules;
mod teams;

pub use directory::Directory;
pub use inventories::{ExportRef, Inventories, InventoriesChange, PlaceInventory, StackRef};
pub use place_filter::PlaceFilter;
pub use stack_environment::{StackEnvironment, parameter_value};
pub use stage_rules::StageRule;
pub use stages::{OTHER_STAGE, StageIndex, Stages};
pub use team_rules::{TeamRule, TeamRules};
pub use teams::Teams;
