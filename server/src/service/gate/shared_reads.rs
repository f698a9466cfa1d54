//! Shares a read between the gate's callers, each of whom needs it to have begun after they asked.

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::single_flight::{Retention, SingleFlight};

/// However many callers there are, reads of one thing begin at least this far apart.
const MIN_READ_INTERVAL: Duration = Duration::from_secs(1);
/// A read is kept for this long after its end, for a caller that comes back with a claim.
const LIFETIME: Duration = Duration::from_secs(120);

/// A value, and when the read that it comes from began.
#[derive(Clone)]
pub struct Timed<Value> {
    pub began: Instant,
    pub value: Value,
}

/// The latest read of each key.
pub struct SharedReads<Key, Value> {
    reads: Arc<SingleFlight<Key, FinishedRead<Value>>>,
}

#[derive(Clone)]
struct FinishedRead<Value> {
    result: Timed<Value>,
    ended: Instant,
}

impl<Key, Value> SharedReads<Key, Value>
where
    Key: Clone + Eq + Hash + Send + Sync + 'static,
    Value: Clone + Send + 'static,
{
    pub fn new() -> Self {
        Self {
            reads: Arc::new(SingleFlight::new(Retention::UntilForgotten)),
        }
    }

    /// Returns the result of a read that began after `fresh_after`, running `read` only if there is
    /// none yet. `read` must itself begin after that moment.
    ///
    /// The read is a task of its own, so it goes on even if this caller gives up. Returns `None` if
    /// that task panics or is cancelled.
    pub async fn get_or_read(
        &self,
        key: Key,
        fresh_after: Instant,
        read: impl Future<Output = Timed<Value>> + Send + 'static,
    ) -> Option<Timed<Value>> {
        self.reads.forget(|read| read.ended.elapsed() > LIFETIME);
        let reads = self.reads.clone();
        let task = tokio::spawn(async move {
            reads
                .get_or_run(
                    key,
                    |latest| latest.result.began > fresh_after,
                    |latest| read_after_pause(read, latest.map(|latest| latest.result.began)),
                )
                .await
        });
        Some(task.await.ok()?.result)
    }
}

async fn read_after_pause<Value>(
    read: impl Future<Output = Timed<Value>>,
    previous_began: Option<Instant>,
) -> FinishedRead<Value> {
    if let Some(previous_began) = previous_began {
        tokio::time::sleep_until(previous_began + MIN_READ_INTERVAL).await;
    }
    FinishedRead {
        result: read.await,
        ended: Instant::now(),
    }
}
