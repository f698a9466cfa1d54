#![allow(dead_code, unused_imports)]
mod assess;
mod auth;
mod aws;
mod collect;
mod fleet;
mod model;
mod notify;
mod store;

fn main() {}
