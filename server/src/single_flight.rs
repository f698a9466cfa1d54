//! Runs one piece of work at a time for each key, and shares its outcome between callers.
//!
//! Joining the run that is under way would not do, since it may have begun too early for a caller.
//! Instead callers take turns. Each takes the latest outcome if that is good enough for it, and
//! otherwise makes the next run, which may then serve everybody who waited behind it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

/// The latest outcome for each key.
pub struct SingleFlight<Key, Outcome> {
    slots: Mutex<HashMap<Key, Slot<Outcome>>>,
    retention: Retention,
}

/// The latest outcome for one key. The slot is locked during a run.
type Slot<Outcome> = Arc<tokio::sync::Mutex<Option<Outcome>>>;

/// How long an outcome is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Retention {
    /// Until the last caller that was waiting for it has gone.
    WhileAwaited,
    /// Until [`SingleFlight::forget`] drops it.
    UntilForgotten,
}

impl<Key: Clone + Eq + Hash, Outcome: Clone> SingleFlight<Key, Outcome> {
    pub fn new(retention: Retention) -> Self {
        Self {
            slots: Mutex::default(),
            retention,
        }
    }

    /// Waits for this caller's turn, and returns the latest outcome if it `is_good_enough`.
    /// Otherwise it calls `run` with the latest outcome, and returns the new one.
    ///
    /// A run that is cancelled leaves no outcome, so the next caller makes its own.
    pub async fn get_or_run<Run: Future<Output = Outcome>>(
        &self,
        key: Key,
        is_good_enough: impl FnOnce(&Outcome) -> bool,
        run: impl FnOnce(Option<Outcome>) -> Run,
    ) -> Outcome {
        // This is dropped after `slot`, also if the caller is cancelled.
        let _cleanup = SlotCleanup {
            single_flight: self,
            key: &key,
        };
        let slot = self.slot(&key);
        let mut latest = slot.lock().await;
        if let Some(outcome) = latest.as_ref()
            && is_good_enough(outcome)
        {
            return outcome.clone();
        }
        // A pass has very many callers waiting here. Creating and boxing the large future only now
        // keeps each of those small.
        let outcome = Box::pin(run(latest.clone())).await;
        *latest = Some(outcome.clone());
        outcome
    }

    /// Waits for this caller's turn, and calls `edit` with the latest outcome.
    pub async fn between_runs(&self, key: &Key, edit: impl FnOnce(&mut Option<Outcome>)) {
        let _cleanup = SlotCleanup {
            single_flight: self,
            key,
        };
        let slot = self.slot(key);
        let mut latest = slot.lock().await;
        edit(&mut latest);
    }

    /// Whether a caller is running, or is waiting for its turn.
    pub fn is_busy(&self, key: &Key) -> bool {
        self.slots.lock().get(key).is_some_and(is_in_use)
    }

    /// Drops the outcomes that are obsolete, apart from those that a caller is using.
    pub fn forget(&self, is_obsolete: impl Fn(&Outcome) -> bool) {
        self.slots.lock().retain(|_, slot| match slot.try_lock() {
            Ok(latest) if !is_in_use(slot) => !latest.as_ref().is_none_or(&is_obsolete),
            _ => true,
        });
    }

    fn slot(&self, key: &Key) -> Slot<Outcome> {
        self.slots.lock().entry(key.clone()).or_default().clone()
    }
}

/// The map has one reference to each slot, and every caller has another.
fn is_in_use<Outcome>(slot: &Slot<Outcome>) -> bool {
    Arc::strong_count(slot) > 1
}

/// Removes a slot from the map once its last caller has gone, unless its outcome is to be kept.
struct SlotCleanup<'a, Key: Eq + Hash, Outcome> {
    single_flight: &'a SingleFlight<Key, Outcome>,
    key: &'a Key,
}

impl<Key: Eq + Hash, Outcome> Drop for SlotCleanup<'_, Key, Outcome> {
    fn drop(&mut self) {
        if self.single_flight.retention == Retention::UntilForgotten {
            return;
        }
        // The map is locked before the count is read, so that nobody can start to wait in between.
        let mut slots = self.single_flight.slots.lock();
        if slots.get(self.key).is_some_and(|slot| !is_in_use(slot)) {
            slots.remove(self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::join_all;

    use super::*;

    const KEY: &str = "key";

    /// Returns how many runs there have been, this one included.
    async fn count_run(earlier_runs: Option<usize>) -> usize {
        tokio::task::yield_now().await;
        earlier_runs.unwrap_or(0) + 1
    }

    #[tokio::test]
    async fn callers_that_wait_together_share_the_first_run_that_is_good_enough() {
        let single_flight = SingleFlight::new(Retention::WhileAwaited);
        let mut callers = Vec::new();
        for _ in 0..4 {
            callers.push(single_flight.get_or_run(KEY, |&runs| runs >= 2, count_run));
        }

        assert_eq!(join_all(callers).await, [1, 2, 2, 2]);
        assert!(single_flight.slots.lock().is_empty());
    }

    #[tokio::test]
    async fn a_cancelled_run_leaves_no_slot_behind() {
        let single_flight = SingleFlight::<_, ()>::new(Retention::WhileAwaited);
        let endless_run = single_flight.get_or_run(KEY, |()| true, |_| std::future::pending());

        assert_eq!(endless_run.now_or_never(), None);

        assert!(single_flight.slots.lock().is_empty());
    }

    #[tokio::test]
    async fn an_outcome_can_be_kept_until_it_is_forgotten() {
        let single_flight = SingleFlight::new(Retention::UntilForgotten);
        single_flight.get_or_run(KEY, |_| false, count_run).await;

        single_flight.forget(|&runs| runs > 1);
        assert_eq!(single_flight.get_or_run(KEY, |_| false, count_run).await, 2);

        single_flight.forget(|&runs| runs > 1);
        assert_eq!(single_flight.get_or_run(KEY, |_| false, count_run).await, 1);
    }
}
