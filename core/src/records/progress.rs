//! How far collection has come. It is stored so that it outlives the leader.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::events::EventsRecord;
use super::route::RouteRule;
use crate::model::Time;

/// The collector's progress. The next collector resumes from it, and processes that do not collect
/// read it to learn what the collector is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CollectionProgress {
    /// Whether a pass is running.
    pub is_collecting: bool,
    /// When the last finished pass began.
    pub pass_began_at: Option<Time>,
    /// When the last finished pass ended.
    pub pass_ended_at: Option<Time>,
    /// When the last finished full pass began.
    pub full_pass_began_at: Option<Time>,
    /// Whether a pass has read the organization. Only findings that open after that are announced.
    pub has_baseline: bool,
    /// The alert routes that were configured when alerts were last decided on. A route that is not
    /// in this list is new, and is notified only of later changes.
    pub routes: Vec<RouteRule>,
    /// How well events are arriving, if the collector listens for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<EventsRecord>,
}

impl CollectionProgress {
    /// Returns how long the last pass took, or zero if none has finished.
    pub fn last_pass_duration(&self) -> Duration {
        match (self.pass_began_at, self.pass_ended_at) {
            (Some(began_at), Some(ended_at)) => ended_at.since(began_at),
            _ => Duration::ZERO,
        }
    }
}
