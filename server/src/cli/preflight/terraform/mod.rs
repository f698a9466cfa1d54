//! Turns the output of `terraform show -json` into a request for each set that the plan changes.

mod instances;
mod plan_file;
mod sets;

pub use sets::plan_terraform;
