//! How well events are reaching Rollcall. It is stored so that every process can show it.

use serde::{Deserialize, Serialize};

use crate::model::{LatestRead, Place, Time};

/// What the collecting process has seen of events since it began to listen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventsRecord {
    /// The latest attempt to take messages from the queue.
    pub read: LatestRead,
    /// When the latest event was taken from the queue.
    pub last_event_at: Option<Time>,
    pub listening_since: Option<Time>,
    /// How many of the changes that reads found had been announced by an event.
    pub announced_changes: u64,
    /// How many had not.
    pub unannounced_changes: u64,
    /// Where the latest of those were, newest first.
    pub unannounced: Vec<UnannouncedChanges>,
}

/// The changes of one kind, in one place, that no event announced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnannouncedChanges {
    pub source: EventSource,
    pub count: u64,
    /// When the latest of them was found.
    pub last_found_at: Time,
}

/// What an event would have been about, with the place that should have sent it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventSource {
    /// The tree of OUs and accounts.
    Organization,
    /// The sets that are administered from this place.
    StackSets(Place),
    Stacks(Place),
}

impl EventsRecord {
    /// Whether some of the unannounced changes are counted, but not listed.
    pub fn names_only_some_sources(&self) -> bool {
        let listed: u64 = self.unannounced.iter().map(|changes| changes.count).sum();
        listed < self.unannounced_changes
    }
}

impl Default for EventsRecord {
    fn default() -> Self {
        Self {
            read: LatestRead::PENDING,
            last_event_at: None,
            listening_since: None,
            announced_changes: 0,
            unannounced_changes: 0,
            unannounced: Vec::new(),
        }
    }
}
