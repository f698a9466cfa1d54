//! Predicts what an update of a set would change, and where it would fail.
//!
//! The prediction itself is made in `assess`. This module gathers what it needs: the instances that
//! the update reaches, the templates that they and their nested stacks run, their parameter
//! overrides, and the templates of other sets.

mod cautions;
mod check;
mod children;
mod customizations;
mod holders;
mod instance_targets;
mod loader;
mod overrides;
mod prediction;
mod present;
mod proposal;
mod reach;
mod running_templates;

pub use check::CheckRule;
pub use prediction::{needs_other_sets, predict};
pub use reach::find_update_reach;
