//! How far collection has come.

use rollcall_core::model::Time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::read::Read;

/// The state of the server, and how far its collection has come.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    /// How many passes have finished since this process started. A pass counts once its data is
    /// visible.
    pub passes: u64,
    /// Whether a pass is running.
    pub collecting: bool,
    /// How many accounts the running pass, or else the last one, has read.
    pub accounts_read: usize,
    /// How many accounts the running pass, or else the last one, has found.
    pub accounts_found: usize,
    /// When the last pass ended.
    pub last_pass_ended_at: Option<Time>,
    /// The organization's id. Null until the organization has been read.
    pub organization_id: Option<String>,
    /// How fresh the organization's tree of OUs and accounts is.
    pub read: Read,
    /// How many seconds really pass between polls of the idle set that is polled least often.
    pub poll_seconds: f64,
    /// Whether this process collects. False while another process collects for this database.
    pub is_collector: bool,
    /// Whether the database can be written. While it cannot, changes are kept in memory.
    pub database_ok: bool,
    /// Whether Rollcall reads the stacks of member accounts. False under `--stacksets-only`.
    #[serde(default = "reads_stacks_by_default")]
    #[schema(required = true)]
    pub reads_stacks: bool,
    /// What every all-clear leaves out although it is no blind spot, such as closed regions and
    /// excluded accounts. Each item is a few sentences that also say how to include it.
    #[serde(default)]
    #[schema(required = true)]
    pub left_out: Vec<String>,
    /// How well events are arriving. Null without `--events-queue-url`.
    #[serde(default)]
    #[schema(required = true)]
    pub events: Option<EventsStatus>,
    /// The server's version of Rollcall.
    pub version: String,
}

/// The state of the queue of events. The counts begin anew when another process starts to collect.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct EventsStatus {
    /// How the latest attempt to take messages from the queue went.
    pub read: Read,
    /// When the latest event was taken from the queue. Null if there has been none.
    pub last_event_at: Option<Time>,
    /// How many of the changes that reads found had been announced by an event.
    pub announced_changes: u64,
    /// How many had not. If this keeps rising, events are being lost or are not forwarded.
    pub unannounced_changes: u64,
}

/// The first release did not send `reads_stacks`, because it had no `--stacksets-only`.
fn reads_stacks_by_default() -> bool {
    true
}

/// The answer to a request to read the organization again.
#[derive(Serialize, ToSchema)]
pub struct Refresh {
    /// Once `passes` in the status reaches this number, everything has been read, or tried, since
    /// the request.
    pub pass: u64,
}
