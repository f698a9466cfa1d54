//! The history of what changed, and when.

use rollcall_core::model::{AccountId, SetId, Time};
use rollcall_core::records;
use rollcall_core::records::EventKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::list::Row;
use super::open_enum::OpenEnum;

/// One entry of the history.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// The event's id.
    pub id: String,
    /// When the event happened.
    pub at: Time,
    /// The kind of event.
    #[schema(value_type = EventKind)]
    pub kind: OpenEnum<EventKind>,
    /// What happened, in a sentence or two.
    pub summary: String,
    /// The id of the StackSet that the event is about, if it is about one.
    pub stackset_id: Option<SetId>,
    /// Who muted the finding or asked for the refresh, if the event is of such a kind.
    pub actor: Option<String>,
    /// The id of the finding that the event is about, if it is about one.
    pub finding_id: Option<String>,
    /// For a deployment that has ended, the accounts within the filters in which it failed. Null
    /// if that is not known.
    pub failed_accounts: Option<Vec<AccountId>>,
}

impl From<records::Event> for Event {
    fn from(event: records::Event) -> Self {
        Self {
            id: event.id,
            at: event.at,
            kind: event.kind.into(),
            summary: event.summary,
            stackset_id: event.stackset,
            actor: event.actor,
            finding_id: event.finding.as_deref().map(str::to_owned),
            failed_accounts: event.failures.map(|failures| failures.failed),
        }
    }
}

impl Row for Event {
    const NAME: &str = "history";
    const COLUMNS: &[&str] = &[
        "at",
        "kind",
        "summary",
        "stackset_id",
        "actor",
        "finding_id",
    ];
}
