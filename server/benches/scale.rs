//! Measures a release build on the demo's simulated organization.
//!
//! Run `cargo bench`, or `cargo bench -- 5000` for another number of accounts. `BENCH=direct,year`
//! runs only those parts.

#[path = "../tests/it/support/mod.rs"]
#[allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "the tests use the rest"
)]
mod support;

// This file is the root of its crate, so its modules would otherwise have to lie beside it.
#[path = "scale/collection.rs"]
mod collection;
#[path = "scale/direct.rs"]
mod direct;
#[path = "scale/events.rs"]
mod events;
#[path = "scale/growth.rs"]
mod growth;
#[path = "scale/measure.rs"]
mod measure;
#[path = "scale/preflight.rs"]
mod preflight;

const DEFAULT_ACCOUNT_COUNT: usize = 2000;

#[tokio::main]
async fn main() {
    // Cargo passes flags of its own, so the count is the first argument that is a number.
    let account_count = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(DEFAULT_ACCOUNT_COUNT);
    if is_selected("collection") {
        collection::measure_collection(account_count).await;
    }
    if is_selected("events") {
        events::measure_events().await;
    }
    if is_selected("idle") {
        growth::measure_idle_passes().await;
    }
    if is_selected("preflight") {
        preflight::measure_preflight().await;
    }
    if is_selected("direct") {
        direct::measure_direct_status(account_count).await;
    }
    if is_selected("year") {
        growth::measure_year_of_rollouts().await;
    }
}

fn is_selected(part: &str) -> bool {
    match std::env::var("BENCH") {
        Ok(selected_parts) => selected_parts.contains(part),
        Err(_) => true,
    }
}
