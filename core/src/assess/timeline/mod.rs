//! Compares the present with the moment before, to produce history, alerts and the stored past.
//!
//! - [`Reconciliation`] compares findings, and produces their events and alerts.
//! - [`HistoryDelta`] compares snapshots, and produces all other events.
//! - `PastRecorder` decides when to store what each set looks like.

mod alert_context;
mod bundling;
pub(super) mod closure;
mod deployment_events;
mod dispatch;
mod downtime;
mod exceptions;
mod export_events;
mod history_delta;
mod membership;
mod past_format;
mod reconciliation;
mod recorder;
mod route_notifier;
#[cfg(test)]
mod tests;

pub use alert_context::{AlertContext, AlertMode};
pub use downtime::Downtime;
pub use exceptions::{Exception, ExceptionKind, ExceptionLog};
pub use history_delta::{Baseline, HistoryDelta};
pub use reconciliation::Reconciliation;
pub use recorder::{PastRecorder, RecordingOccasion};
