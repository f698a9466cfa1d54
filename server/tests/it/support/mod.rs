//! Helpers that the integration tests and the benchmark share.

pub mod app;
pub mod assertions;
pub mod aws;
pub mod browser;
pub mod database;
pub mod json;
pub mod link;
pub mod moto;
pub mod network;
pub mod process;
pub mod queue;
pub mod receiver;
pub mod wait;
pub mod worlds;
