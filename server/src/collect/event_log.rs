//! Keeps the state of the queue of events, and counts the changes that no event announced.
//!
//! Events can be lost without any error, for example where a forwarder is missing. The only sign of
//! that is a read that finds a change of which no event has told.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rollcall_core::model::{Moment, Observed, ReadFailure, ReadState, Scope, Time};
use rollcall_core::records::{EventSource, EventsRecord, UnannouncedChanges};

use crate::aws::AwsFailure;

/// This long after the last event about a scope, the scope is read once more.
pub const SECOND_LOOK_DELAY: Duration = Duration::from_secs(30);

/// A read may find a change before its event arrives. An event that is no later than this counts.
const MAX_EVENT_DELAY: Duration = Duration::from_mins(2);

/// The record names only this many sources of unannounced changes. Its total counts all of them.
const MAX_SOURCES_RECORDED: usize = 100;

/// What this process has seen of events. It holds nothing while the process does not listen.
#[derive(Default)]
pub struct EventLog {
    listening: Mutex<Option<Listening>>,
}

/// A change that a read has found.
pub struct FoundChange {
    pub scope: Scope,
    pub source: EventSource,
    /// When the read before that one began. The change happened since.
    pub previous_read: Instant,
}

struct Listening {
    since: Moment,
    queue: Observed<()>,
    /// When the queue last became usable after a failure.
    recovered_at: Option<Instant>,
    /// Whether no pass has been started for that recovery yet.
    is_recovery_new: bool,
    last_event_at: Option<Time>,
    /// When an event last cued each scope.
    cued_at: HashMap<Scope, Instant>,
    announced_count: u64,
    unannounced: HashMap<EventSource, UnannouncedChanges>,
    /// The unannounced changes whose events may still arrive.
    awaited: HashMap<Scope, AwaitedChanges>,
}

struct AwaitedChanges {
    source: EventSource,
    found_at: Vec<Instant>,
}

impl EventLog {
    /// Begins an empty log.
    pub fn start(&self) {
        *self.listening.lock() = Some(Listening {
            since: Moment::now(),
            queue: Observed::default(),
            recovered_at: None,
            is_recovery_new: false,
            last_event_at: None,
            cued_at: HashMap::new(),
            announced_count: 0,
            unannounced: HashMap::new(),
            awaited: HashMap::new(),
        });
    }

    pub fn stop(&self) {
        *self.listening.lock() = None;
    }

    pub fn is_listening(&self) -> bool {
        self.listening.lock().is_some()
    }

    /// Records an attempt to take messages from the queue, and returns whether it ended differently
    /// from the one before.
    pub fn record_read(&self, began: Moment, failure: Option<&AwsFailure>) -> bool {
        let Some(listening) = &mut *self.listening.lock() else {
            return false;
        };
        let outcome = match failure {
            Some(failure) => Err(as_queue_failure(failure.clone())),
            None => Ok(Arc::new(())),
        };
        let state_before = listening.queue.read.state;
        listening.queue.record(began, outcome);
        if state_before.is_fault() && failure.is_none() {
            listening.recovered_at = Some(Instant::now());
            listening.is_recovery_new = true;
        }
        listening.queue.read.state != state_before
    }

    pub fn is_queue_failing(&self) -> bool {
        let listening = self.listening.lock();
        listening
            .as_ref()
            .is_some_and(|listening| listening.queue.read.state.is_fault())
    }

    /// Returns whether the queue has recovered from a failure since the last call. Its messages may
    /// have expired meanwhile, so that calls for a pass.
    pub fn take_recovery(&self) -> bool {
        let mut listening = self.listening.lock();
        listening
            .as_mut()
            .is_some_and(|listening| std::mem::take(&mut listening.is_recovery_new))
    }

    pub fn was_cued_within(&self, scope: &Scope, duration: Duration) -> bool {
        let listening = self.listening.lock();
        let cued_at = listening
            .as_ref()
            .and_then(|listening| listening.cued_at.get(scope));
        cued_at.is_some_and(|cued_at| cued_at.elapsed() < duration)
    }

    pub fn record_event(&self) {
        if let Some(listening) = &mut *self.listening.lock() {
            listening.last_event_at = Some(Time::now());
        }
    }

    /// Records that an event has cued the scope. That also announces the changes that reads found
    /// in it a moment earlier.
    pub fn record_cue(&self, scope: &Scope, now: Instant) {
        let Some(listening) = &mut *self.listening.lock() else {
            return;
        };
        listening.cued_at.insert(scope.clone(), now);
        let Some(awaited) = listening.awaited.remove(scope) else {
            return;
        };
        let found_times = awaited.found_at.iter();
        let count = found_times
            .filter(|&&found_at| now - found_at <= MAX_EVENT_DELAY)
            .count() as u64;
        listening.announced_count += count;
        if let Some(changes) = listening.unannounced.get_mut(&awaited.source) {
            changes.count -= count;
        }
    }

    /// Counts a change as announced or as unannounced.
    pub fn record_change(&self, change: FoundChange, now: Moment) {
        let Some(listening) = &mut *self.listening.lock() else {
            return;
        };
        // Nobody knows what became of the events from a time when the queue was not being read.
        let unbroken_since = listening.recovered_at.unwrap_or(listening.since.instant);
        if listening.queue.read.state.is_fault() || change.previous_read < unbroken_since {
            return;
        }
        // An event accounts for whatever is found up to and including its second look.
        let cued_at = listening.cued_at.get(&change.scope);
        if cued_at.is_some_and(|&cued_at| change.previous_read < cued_at + SECOND_LOOK_DELAY) {
            listening.announced_count += 1;
        } else {
            listening.count_as_unannounced(change, now);
        }
    }

    /// Returns what there is to show, or `None` if this process does not listen.
    pub fn to_record(&self) -> Option<EventsRecord> {
        let listening = self.listening.lock();
        let listening = listening.as_ref()?;

        let mut unannounced: Vec<UnannouncedChanges> =
            listening.unannounced.values().cloned().collect();
        unannounced.retain(|changes| changes.count > 0);
        let unannounced_changes = unannounced.iter().map(|changes| changes.count).sum();
        unannounced.sort_by_key(|changes| Reverse(changes.last_found_at));
        unannounced.truncate(MAX_SOURCES_RECORDED);
        Some(EventsRecord {
            read: listening.queue.read.clone(),
            last_event_at: listening.last_event_at,
            listening_since: Some(listening.since.time),
            announced_changes: listening.announced_count,
            unannounced_changes,
            unannounced,
        })
    }
}

impl Listening {
    fn count_as_unannounced(&mut self, change: FoundChange, now: Moment) {
        let changes = self
            .unannounced
            .entry(change.source.clone())
            .or_insert_with(|| UnannouncedChanges {
                source: change.source.clone(),
                count: 0,
                last_found_at: now.time,
            });
        changes.count += 1;
        changes.last_found_at = now.time;

        let awaited = self.awaited.entry(change.scope).or_insert(AwaitedChanges {
            source: change.source,
            found_at: Vec::new(),
        });
        awaited
            .found_at
            .retain(|&found_at| now.instant - found_at <= MAX_EVENT_DELAY);
        awaited.found_at.push(now.instant);
    }
}

/// A denial by a service control policy usually stands for a closed region, which is no fault. For
/// the queue it is an ordinary denial.
fn as_queue_failure(failure: AwsFailure) -> ReadFailure {
    let mut failure = ReadFailure::from(failure);
    if failure.state.is_closed_region() {
        failure.state = ReadState::Denied;
    }
    failure
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A log of the tree's changes, with times in seconds since it began to listen.
    struct TreeLog {
        log: EventLog,
        started: Instant,
    }

    impl TreeLog {
        fn start() -> Self {
            let log = EventLog::default();
            log.start();
            let started = Instant::now();
            Self { log, started }
        }

        fn at(&self, seconds: u64) -> Instant {
            self.started + Duration::from_secs(seconds)
        }

        fn cue(&self, seconds: u64) {
            self.log.record_cue(&Scope::Organization, self.at(seconds));
        }

        fn find_change(&self, previous_read: u64, found_at: u64) {
            let change = FoundChange {
                scope: Scope::Organization,
                source: EventSource::Organization,
                previous_read: self.at(previous_read),
            };
            let now = Moment {
                time: Time::now(),
                instant: self.at(found_at),
            };
            self.log.record_change(change, now);
        }

        #[track_caller]
        fn assert_counts(&self, announced: u64, unannounced: u64) {
            let record = self.log.to_record().unwrap();
            assert_eq!(record.announced_changes, announced);
            assert_eq!(record.unannounced_changes, unannounced);
            assert_eq!(record.unannounced.is_empty(), unannounced == 0);
        }
    }

    #[test]
    fn an_event_announces_what_is_found_up_to_its_second_look_and_nothing_later() {
        let log = TreeLog::start();
        log.cue(100);
        log.find_change(0, 101);
        log.find_change(101, 130);
        log.assert_counts(2, 0);

        log.find_change(130, 5000);
        log.assert_counts(2, 1);
    }

    #[test]
    fn an_event_that_a_read_has_overtaken_still_counts() {
        let log = TreeLog::start();
        log.find_change(0, 100);
        log.assert_counts(0, 1);

        log.cue(110);
        log.assert_counts(1, 0);
    }

    #[test]
    fn a_much_later_event_is_about_another_change() {
        let log = TreeLog::start();
        log.find_change(0, 100);
        log.cue(1000);
        log.assert_counts(0, 1);
    }
}
