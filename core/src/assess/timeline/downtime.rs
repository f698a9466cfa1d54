//! Records in the history that no process was collecting for a while.

use std::time::Duration;

use crate::assess::snapshot::Snapshot;
use crate::model::{MINUTE, Time};
use crate::records::{Event, EventKind};

/// A shorter downtime, as for an upgrade, is recorded only if some event is dated within it.
const MIN_NOTABLE_DOWNTIME: Duration = MINUTE;

/// The time between the last read of one collector, and the start of the next.
#[derive(Clone, Copy, Debug)]
pub struct Downtime {
    last_read_at: Time,
    resumed_at: Time,
}

impl Downtime {
    /// Returns the downtime from the last successful read in `stored` until `resumed_at`, or `None`
    /// if nothing was ever read.
    pub fn after(stored: &Snapshot, resumed_at: Time) -> Option<Self> {
        let mut last_read_at = stored.organization_read.last_success_at;
        for set in &stored.sets {
            last_read_at = last_read_at.max(set.observed.read.last_success_at);
        }
        Some(Self {
            last_read_at: last_read_at?,
            resumed_at,
        })
    }

    /// Whether the history needs a row for the downtime, given the events that were just noticed.
    pub fn is_notable(self, new_events: &[Event]) -> bool {
        let is_long = self.resumed_at.since(self.last_read_at) >= MIN_NOTABLE_DOWNTIME;
        let has_missed_an_event = new_events
            .iter()
            .any(|event| self.last_read_at < event.at && event.at < self.resumed_at);
        is_long || has_missed_an_event
    }

    pub fn to_event(self) -> Event {
        let summary = format!(
            "Rollcall read nothing from {} until it started again. Each set's history has the \
             deployments of that period. Other changes are dated when it noticed them, and a \
             change that was made and undone is not recorded",
            self.last_read_at.to_the_minute()
        );
        Event::new(self.resumed_at, EventKind::CollectionResumed, "", summary)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::NOW;

    fn downtime_of(length: Duration) -> Downtime {
        Downtime {
            last_read_at: NOW - length,
            resumed_at: NOW,
        }
    }

    fn deployment_at(time: Time) -> Event {
        Event::new(time, EventKind::DeploymentStarted, "", String::new())
    }

    #[test]
    fn a_quick_restart_is_notable_only_if_a_deployment_fell_into_it() {
        let restart = downtime_of(MINUTE / 2);
        assert!(!restart.is_notable(&[deployment_at(NOW - MINUTE)]));
        assert!(restart.is_notable(&[deployment_at(NOW - MINUTE / 4)]));
        assert!(downtime_of(MINUTE).is_notable(&[]));
    }
}
