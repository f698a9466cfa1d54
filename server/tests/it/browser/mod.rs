//! Tests the console in Chromium.

mod accessibility;
mod exports;
mod forms;
mod going_back;
mod live_updates;
mod long_names;
mod mutes;
mod narrow_screens;
mod navigation;
mod oidc;
mod past;
mod set_page;
