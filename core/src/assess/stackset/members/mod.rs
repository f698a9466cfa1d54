//! Compares a set's instances with the stacks that are really in the member accounts.
//!
//! AWS goes on calling an instance CURRENT after somebody has deleted, broken or edited its stack.
//! Only reading the member account reveals that.

mod comparison;
mod outliers;
mod overrides;
mod revision_usage;
mod stack_check;
#[cfg(test)]
mod tests;

pub use comparison::Members;
pub use outliers::{Outlier, USUAL_VALUE_PERCENT, find_minority, find_outliers};
pub use overrides::{OverriddenParameter, OverridesInUse};
pub use revision_usage::RevisionUsage;
pub use stack_check::StackCheck;
