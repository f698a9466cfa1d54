//! What follows from comparing the present with the moment before: history and alerts.

mod happenings;
mod reconciliation;

pub use happenings::Happenings;
pub use reconciliation::{Circumstances, Reconciliation};
