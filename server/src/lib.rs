//! Rollcall reads an AWS Organization and says whether its StackSet rollouts really reached every
//! account.
//!
//! This library exists for the binary and its tests. It has no stable interface, and may change in
//! any release. `docs/architecture.md` explains how its modules fit together.

#![doc(hidden)]

mod auth;
mod aws;
mod blocking;
mod cli;
mod collect;
mod config;
pub mod demo;
mod fleet;
mod notify;
mod service;
mod single_flight;
mod store;
mod web;
mod wire;

pub use cli::{main, serve_simulated};
