//! Drives the server and the binary, through the real SDK, against the demo's simulator and others' tools.

mod access;
mod api;
mod browser;
mod collection;
mod commands;
mod delegates;
mod faults;
mod layout;
mod monitoring;
mod pages;
mod storage;
mod support;
mod tools;
