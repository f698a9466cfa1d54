//! Tests preflight as the required check of a pull request, and the contexts that name
//! organizations.

mod action;
mod check;
mod contexts;
mod manifest;
mod real_plans;
mod scene;
mod terraform;
