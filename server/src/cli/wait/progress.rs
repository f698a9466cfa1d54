//! Shows how a rollout is going while the command waits for it.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rollcall_core::assess::stackset::rollout::Counts;

use crate::cli::output::print_line;
use crate::wire::Gate;

const SPINNER_INTERVAL: Duration = Duration::from_millis(120);

/// A progress bar on a terminal, and a line for each change anywhere else, such as in a pipeline's
/// log. The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// Whether standard output is reserved for JSON, so that no line may be printed to it.
    is_output_json: bool,
    last_description: Option<String>,
}

impl Progress {
    pub fn start(is_output_json: bool) -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{spinner} {bar:30} {wide_msg}")?;
        let bar = ProgressBar::new(0).with_style(style);
        bar.enable_steady_tick(SPINNER_INTERVAL);
        Ok(Self {
            bar,
            is_output_json,
            last_description: None,
        })
    }

    /// Shows an answer of the gate that is no verdict yet.
    pub fn show(&mut self, gate: &Gate, description: String) {
        let counts = Counts::from(gate.counts);
        let finished_instances = counts.current + counts.broken();
        self.bar.set_length(counts.reachable() as u64);
        self.bar.set_position(finished_instances as u64);
        self.bar.set_message(description.clone());

        let has_changed = self.last_description.as_ref() != Some(&description);
        if self.bar.is_hidden() && has_changed && !self.is_output_json {
            print_line(&description);
        }
        self.last_description = Some(description);
    }

    /// Clears the bar, and prints the last answer unless the log already ends with it.
    pub fn finish(self, description: &str) {
        let is_in_log =
            self.bar.is_hidden() && self.last_description.as_deref() == Some(description);
        drop(self);
        if !is_in_log {
            print_line(description);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
