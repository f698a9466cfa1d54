//! What to type. Rollcall only ever suggests these commands.

mod batches;
mod catching_up;
mod command;
pub mod set;
pub mod stack;
mod step;

pub use step::{Fix, Step};
