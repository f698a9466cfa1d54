//! Suggests what to do about a problem, as advice and AWS CLI commands. Rollcall never runs them.
//!
//! [`set::SetFixes`] and [`stack::StackFixes`] build a [`Fix`] out of typed actions, and
//! [`Fix::render`] writes those out as commands.

mod action;
mod batches;
mod catch_up;
mod catch_up_plan;
mod command;
mod creation;
mod deploying_role;
mod fix;
mod hold;
mod leftovers;
mod name_conflicts;
mod new_instances;
mod ownership;
mod pace;
mod restore;
mod retry_cautions;
#[cfg(test)]
mod retry_tests;
pub mod set;
pub mod stack;
mod stuck_stacks;
mod template_summary;
#[cfg(test)]
mod tests;

pub use catch_up::{WHERE_CAUSES_ARE_EXPLAINED, advise_on_several_causes};
pub use fix::{Fix, FixStep};
pub use restore::{TemplateFile, template_file_name};
pub use template_summary::summarize_template;
