//! What to type. Rollcall only ever suggests these commands.

pub mod command;
pub mod set;
pub mod stack;
