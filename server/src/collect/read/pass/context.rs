//! Holds the state that the tasks of one pass share, and the rules that all of them follow.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rollcall_core::model::{Place, Region, Scope};
use tokio::sync::oneshot;

use super::options::{PassOptions, Thoroughness};
use crate::aws::OrganizationIdentity;
use crate::collect::read::pending_reads::{Importance, PendingReads};
use crate::collect::read::queue::ReadKey;
use crate::collect::read::reader::Reader;
use crate::collect::scope_key::ScopeKey;

/// One pass. Each of its tasks holds an `Arc` of it, so it lasts until its last straggler ends.
pub(super) struct Pass {
    pub reader: Arc<Reader>,
    pub identity: OrganizationIdentity,
    pub options: PassOptions,
    /// The caller's regions, which stand in for another account's until those are known.
    pub caller_regions: Vec<Region>,
    pub pending_reads: PendingReads,
    /// The accounts and sets that some task of this pass has taken on.
    pub claimed_scopes: Mutex<HashSet<Scope>>,
    /// The places that were empty at their last read, although an instance has a stack there.
    pub empty_places_with_instances: HashSet<Place>,
}

/// Completes when a spawned read has ended, whether it succeeded, failed or was cancelled. Dropping
/// it does not stop the read.
pub(super) struct ReadEnded(oneshot::Receiver<()>);

impl Pass {
    /// Starts `read` in the background, and counts it as pending until it ends.
    pub fn spawn(
        &self,
        importance: Importance,
        read: impl Future<Output = ()> + Send + 'static,
    ) -> ReadEnded {
        // The read is registered before its task starts, so that the pass cannot end in between.
        let pending = self.pending_reads.register(importance);
        let (ended_sender, ended_receiver) = oneshot::channel();
        let read = Box::pin(read);
        self.reader.spawn(async move {
            read.await;
            // These are also dropped if the task is cancelled.
            drop(pending);
            drop(ended_sender);
        });
        ReadEnded(ended_receiver)
    }

    /// Takes on a scope. Returns `false` if another task of this pass already has.
    pub fn claim(&self, key: &impl ScopeKey) -> bool {
        self.claimed_scopes.lock().insert(key.scope())
    }

    pub fn is_refresh_or_full(&self) -> bool {
        self.options.thoroughness.is_refresh_or_full()
    }

    pub fn is_full(&self) -> bool {
        self.options.thoroughness == Thoroughness::Full
    }

    /// Returns how long the pass should wait for a detail. It does not wait for one that will only
    /// queue behind a straggler.
    pub fn importance_of_detail(&self, key: &ReadKey) -> Importance {
        if self.may_leave_to_running_read(key) {
            Importance::Straggler
        } else {
            Importance::Detail
        }
    }

    /// Whether the scope is still being read, and this pass can make do with that read.
    pub fn may_leave_to_straggler(&self, key: &impl ScopeKey) -> bool {
        self.may_leave_to_running_read(&ReadKey::Document(key.scope()))
    }

    /// A refresh cannot make do with a running read, because it promises one that begins after the
    /// request.
    fn may_leave_to_running_read(&self, key: &ReadKey) -> bool {
        !self.is_refresh_or_full() && self.reader.queue.is_busy(key)
    }

    /// Registers the scope, and returns whether to try reading it.
    ///
    /// Each call to a closed region is a refusal in CloudTrail, so a scheduled pass makes one only
    /// if it has a reason to.
    pub fn is_worth_trying(&self, key: &impl ScopeKey) -> bool {
        let last_read = self.reader.fact_store.get_or_register(key).read;
        self.is_refresh_or_full()
            || !last_read.state.is_closed_region()
            || last_read.may_reopen()
            || self.options.blind_scopes.contains(&key.scope())
    }
}

impl ReadEnded {
    pub async fn wait(self) {
        // Nothing is ever sent. The receiver completes, with an error, when the sender is dropped.
        let Self(receiver) = self;
        let _ = receiver.await;
    }
}
