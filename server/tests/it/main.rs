//! Drives the server and the binary, through the real SDK, against the demo's simulator and others' tools.

mod access;
mod advice;
mod api;
mod blind_spots;
mod browser;
mod collection;
mod commands;
mod delegates;
mod direct;
mod faults;
mod gate;
mod layout;
mod lists;
mod monitoring;
mod pages;
mod postgres;
mod reading;
mod revisions;
mod sign_in;
mod simulation;
mod storage;
mod strain;
mod support;
mod teams;
mod tools;
