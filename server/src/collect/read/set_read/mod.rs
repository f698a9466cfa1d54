//! Makes one read of one StackSet.
//!
//! The set's operations are always listed. Its instances cost far more calls, so they are listed
//! only when the operations give a reason to.

mod instances;
mod steps;
mod validations;

pub use instances::is_settling;
pub use steps::SetRead;
