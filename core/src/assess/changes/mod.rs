//! Predicts what going from one template to another adds, modifies, replaces and removes. It does
//! for a StackSet what a change set does for one stack.
//!
//! [`TemplateComparer`] works out the [`Effects`] on each instance, and [`ChangeGrouper`] merges
//! those into the [`Changes`] that a user sees.

mod between;
mod compare;
mod comparer;
mod data;
mod definitions;
mod edit_rules;
mod effects;
mod exact_names;
mod fixed_name;
mod grouper;
mod hidden_risks;
mod judge;
mod names;
mod nested_stacks;
mod objections;
mod registry;
mod report;
mod resource;
mod resource_types;
mod rows;
mod schema;
mod security;
mod statements;
#[cfg(test)]
mod tests;

pub use between::{ComparedRelease, ReleaseChanges, compare_releases};
pub use comparer::{InstanceContext, TemplateComparer};
pub use data::is_data_store;
pub use definitions::{DefinitionChanges, NamedChange};
pub use effects::{
    ChangeAction, Effects, HiddenRisk, NestedChange, NestedStack, Objection, Risk, Risks,
};
pub use exact_names::{ExactNames, NamedResource};
pub use grouper::ChangeGrouper;
pub use registry::{CachedSchema, SchemaRegistry, WantedSchemas};
pub use report::{ChangeRow, Changes, GroupMember, InstanceGroup, PropertyChange, StatementChange};
pub use resource_types::NameScope;
pub use schema::Schema;
