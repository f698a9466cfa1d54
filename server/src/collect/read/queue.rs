//! The queue for reads of sets and of places, so that the same thing is never read twice at once.
//!
//! A pass or a gate waits for its read. A poll or an event only makes a read due, and the poller
//! starts it when its time has come. Either way, requests that wait together share one read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use rollcall_core::model::{AccountId, Moment, Place, Scope, SetId, StackSet};

use super::plan::ReadPurpose;
use crate::aws::AwsFailure;
use crate::single_flight::{Retention, SingleFlight};

/// The reads that are due, waiting or running.
pub struct ReadQueue {
    /// When each request is to be started.
    due: Mutex<HashMap<DueRead, Instant>>,
    /// The reads of sets are kept apart, because each needs the result of the one before.
    pub(super) sets: SingleFlight<SetId, FinishedSetRead>,
    others: SingleFlight<ReadKey, FinishedRead>,
}

/// Names a read. Two reads with the same key do the same work.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReadKey {
    /// The read of a scope's own document.
    Document(Scope),
    /// The read of who imports a place's exports.
    Importers(Place),
    /// The search of a set's past operations.
    History(SetId),
    /// The read of the templates of a set's stacks.
    Templates(SetId),
    /// The read of the accounts' owner tags.
    OwnerTags,
    /// The read of one account's owner tag.
    OwnerTag(AccountId),
}

/// How much a read covers. A read serves the requests of its own depth, and of any lesser one.
/// The variants are compared, so their order matters.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    /// The read leaves out what is known already.
    Usual,
    /// The read also covers what is known, or has failed before.
    Thorough,
}

/// A request for a read that nobody waits for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DueRead {
    pub key: ReadKey,
    pub cause: Cause,
}

/// Why a read is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The last read has grown old.
    Poll,
    Event,
    /// AWS's lists lag behind its events, so the read that an event caused may have come too early.
    SecondLook,
    /// The read that an event caused has failed, or has found a stack that is still being changed.
    FollowUp,
}

#[derive(Clone, Copy)]
struct FinishedRead {
    began: Instant,
    depth: Depth,
}

/// What the latest read of a set did, and what it leaves for the next.
#[derive(Clone)]
pub struct FinishedSetRead {
    pub began: Moment,
    pub purpose: ReadPurpose,
    pub outcome: Result<Arc<StackSet>, AwsFailure>,
    pub cursor: ListingCursor,
}

/// How far the listing of a set's instances has come.
#[derive(Clone, Default)]
pub struct ListingCursor {
    /// The token from which the listing of a large, deploying set goes on.
    pub next_page: Option<String>,
    /// When the first page of the last whole listing was sent. A call may wait long for the rate
    /// limit, so this can be much later than the start of its read.
    pub whole_listing_sent: Option<Moment>,
}

impl ReadQueue {
    pub(super) fn new() -> Self {
        Self {
            due: Mutex::default(),
            sets: SingleFlight::new(Retention::UntilForgotten),
            others: SingleFlight::new(Retention::WhileAwaited),
        }
    }

    /// Asks for a read at the time `at`. If the same request is waiting already, the two become one.
    pub fn make_due(&self, read: DueRead, at: Instant) {
        let mut due = self.due.lock();
        if read.cause == Cause::SecondLook {
            // Each event postpones the second look, so that it follows the last event of a burst.
            // Any other request keeps the time that it was first given.
            due.insert(read, at);
        } else {
            due.entry(read).or_insert(at);
        }
    }

    /// Takes the requests whose time has come, and that `may_start` accepts. A request stays in the
    /// queue for as long as a read with its key is running.
    pub fn take_due(&self, may_start: impl Fn(&DueRead) -> bool) -> Vec<DueRead> {
        let now = Instant::now();
        let mut due = self.due.lock();
        let taken =
            due.extract_if(|read, at| *at <= now && !self.is_busy(&read.key) && may_start(read));
        taken.map(|(read, _at)| read).collect()
    }

    /// Drops every request that has not been started.
    pub(super) fn clear(&self) {
        self.due.lock().clear();
    }

    /// Runs `work` once no other read with this key is running. A set's own document is read
    /// through [`super::read_set`] instead.
    ///
    /// `work` is skipped if a read of at least this depth began after this call. A read that began
    /// earlier does not count, because its data may be older than the request.
    pub(super) async fn run<Work: Future<Output = ()>>(
        &self,
        key: ReadKey,
        depth: Depth,
        work: impl FnOnce() -> Work,
    ) {
        let requested_at = Instant::now();
        self.others
            .get_or_run(
                key,
                |latest| latest.began > requested_at && latest.depth >= depth,
                async |_latest| {
                    let began = Instant::now();
                    work().await;
                    FinishedRead { began, depth }
                },
            )
            .await;
    }

    /// Whether a read with this key is running, or is waiting for its turn.
    pub fn is_busy(&self, key: &ReadKey) -> bool {
        match key {
            ReadKey::Document(Scope::StackSet(id)) => self.sets.is_busy(id),
            _ => self.others.is_busy(key),
        }
    }

    /// Forgets the reads of sets that have no listing to go on with.
    pub(super) fn forget_completed_listings(&self) {
        self.sets.forget(|read| read.cursor.next_page.is_none());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use futures::future::join_all;
    use rollcall_core::model::HOUR;

    use super::*;

    fn read_of_tree(cause: Cause) -> DueRead {
        DueRead {
            key: ReadKey::Document(Scope::Organization),
            cause,
        }
    }

    async fn count_runs_for(depths: &[Depth]) -> usize {
        let queue = ReadQueue::new();
        let runs = AtomicUsize::new(0);
        let mut callers = Vec::new();
        for &depth in depths {
            callers.push(queue.run(ReadKey::OwnerTags, depth, async || {
                runs.fetch_add(1, Ordering::Relaxed);
                tokio::time::sleep(Duration::from_millis(2)).await;
            }));
        }
        join_all(callers).await;
        runs.into_inner()
    }

    #[tokio::test]
    async fn the_first_caller_runs_at_once_and_the_others_share_the_next_run() {
        assert_eq!(count_runs_for(&[Depth::Usual; 9]).await, 2);
    }

    #[tokio::test]
    async fn a_usual_read_does_not_serve_a_thorough_request() {
        let depths = [Depth::Usual, Depth::Usual, Depth::Thorough, Depth::Usual];
        assert_eq!(count_runs_for(&depths).await, 3);
    }

    #[test]
    fn a_burst_of_events_is_read_after_its_first_and_again_after_its_last() {
        let queue = ReadQueue::new();
        for at in [Instant::now(), Instant::now() + HOUR] {
            queue.make_due(read_of_tree(Cause::Event), at);
            queue.make_due(read_of_tree(Cause::SecondLook), at);
        }

        assert_eq!(queue.take_due(|_| true), [read_of_tree(Cause::Event)]);
        assert_eq!(queue.take_due(|_| true), []);
    }
}
