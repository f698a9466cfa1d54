//! What changed and when.

use serde::Serialize;
use utoipa::ToSchema;

use super::list::Row;
use crate::model::{SetId, Time};
use crate::records::{self, EventKind};

#[derive(Serialize, ToSchema)]
pub struct Event {
    pub id: String,
    pub at: Time,
    pub kind: EventKind,
    pub summary: String,
    pub stackset_id: Option<SetId>,
    /// Who muted or refreshed.
    pub actor: Option<String>,
}

impl From<records::Event> for Event {
    fn from(event: records::Event) -> Self {
        Self {
            id: event.id,
            at: event.at,
            kind: event.kind,
            summary: event.summary,
            stackset_id: event.stackset,
            actor: event.actor,
        }
    }
}

impl Row for Event {
    const NAME: &str = "history";
    const COLUMNS: &[&str] = &["at", "kind", "summary", "stackset_id", "actor"];
}
