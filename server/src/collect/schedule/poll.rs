//! Makes polls due between passes, and starts the reads that polls and events have made due.
//!
//! A running deployment is polled closely, and idle sets as often as the rate limit allows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{Facts, ListedSet, ReadState, Scope, StackSet, Time};

use super::places::{follow_up_place, follow_up_regions};
use super::poll_intervals::PollSchedule;
use crate::aws::Priority;
use crate::collect::published_fleet::PublishedFleet;
use crate::collect::read::{
    Cause, DueRead, ReadKey, ReadPurpose, Reader, UnreadTemplates, explain_gaps,
    read_member_templates, read_owner_tag, read_set, read_set_list, watched_admin_places,
};

/// How often the queue is checked for reads that are due.
pub const TICK: Duration = Duration::from_millis(200);

/// However many events there are, they cause no read this soon after the one before.
const MIN_TIME_BETWEEN_EVENT_READS: Duration = Duration::from_secs(3);

/// Starts each read when it is due, apart from those of the tree, which are the scheduler's.
#[derive(Clone)]
pub struct Poller {
    reader: Arc<Reader>,
    published: Arc<PublishedFleet>,
}

impl Poller {
    pub fn new(reader: Arc<Reader>, published: Arc<PublishedFleet>) -> Self {
        Self { reader, published }
    }

    /// Polls until the task is aborted.
    pub async fn run(self) {
        loop {
            tokio::time::sleep(TICK).await;
            // Nothing may be recorded until the credentials are known to be the organization's.
            if self.reader.is_verified() {
                self.queue_polls();
                self.start_due_reads();
            }
        }
    }

    fn queue_polls(&self) {
        let interval = self.reader.poll_interval();
        for admin_place in watched_admin_places(&self.reader) {
            self.queue_poll_if_due(Scope::SetList(admin_place), interval);
        }

        let fleet = self.published.fleet();
        let schedule = PollSchedule::new(&fleet, &self.reader, Time::now());
        self.published
            .update_status(|status| status.slowest_poll_interval = schedule.slowest_interval);
        for (set, interval) in schedule.sets {
            self.queue_poll_if_due(Scope::StackSet(set.summary.id.clone()), interval);
        }
    }

    fn queue_poll_if_due(&self, scope: Scope, interval: Duration) {
        let key = ReadKey::Document(scope.clone());
        // If the scope is being read, that read serves as this poll.
        if self.reader.queue.is_busy(&key) {
            return;
        }
        let is_pass_running = self.published.is_collecting();
        let is_due = self
            .reader
            .fact_store
            .view(|facts| is_poll_due(facts, &scope, interval, is_pass_running));
        if is_due {
            let cause = Cause::Poll;
            self.reader
                .queue
                .make_due(DueRead { key, cause }, Instant::now());
        }
    }

    fn start_due_reads(&self) {
        let due_reads = self.reader.queue.take_due(|read| {
            let is_of_tree = read.key == ReadKey::Document(Scope::Organization);
            !is_of_tree && !is_too_soon(&self.reader, read)
        });
        if due_reads.is_empty() {
            return;
        }

        let listed_sets = self.reader.fact_store.view(Facts::listed_sets);
        for DueRead { key, cause } in due_reads {
            let reader = self.reader.clone();
            match key {
                ReadKey::Document(Scope::StackSet(id)) => {
                    // The set may have gone since, and reading it would bring it back.
                    if let Some(listed) = listed_sets.get(&id) {
                        self.reader
                            .spawn(self.clone().read_set(listed.clone(), cause));
                    }
                }
                ReadKey::Document(scope) if !self.may_still_read(&scope) => {}
                ReadKey::Document(Scope::SetList(admin_place)) => self.reader.spawn(async move {
                    read_set_list(&reader, &admin_place, Priority::Routine).await;
                }),
                ReadKey::Document(Scope::Inventory(place)) => {
                    self.reader
                        .spawn(follow_up_place(reader, self.published.clone(), place));
                }
                ReadKey::Document(Scope::Regions(account)) => {
                    self.reader
                        .spawn(follow_up_regions(reader, self.published.clone(), account));
                }
                ReadKey::Templates(id) => {
                    if let Some(listed) = listed_sets.get(&id).cloned() {
                        self.reader.spawn(async move {
                            read_member_templates(&reader, &listed, UnreadTemplates::Skip).await;
                        });
                    }
                }
                ReadKey::OwnerTag(account) => self.reader.spawn(async move {
                    read_owner_tag(&reader, &account).await;
                }),
                other => tracing::error!(key = ?other, "this read cannot be started by itself"),
            }
        }
    }

    /// A scope may have gone since its read became due. And until the end of the first pass, the
    /// facts may still hold a place that the settings now exclude.
    fn may_still_read(&self, scope: &Scope) -> bool {
        let directory = &self.published.fleet().snapshot.directory;
        let account = match scope {
            Scope::Inventory(place) => directory.account(&place.account),
            Scope::Regions(account) => directory.account(account),
            _ => None,
        };
        let settings = &self.reader.settings;
        if account.is_some_and(|account| !settings.may_enter(account, directory)) {
            return false;
        }
        if let Scope::Inventory(place) = scope
            && !settings.includes_region(&place.region)
        {
            return false;
        }
        let fact_store = &self.reader.fact_store;
        fact_store.view(|facts| facts.get(scope).is_some())
    }

    /// Reads the set, and then its history if that may explain a missing instance.
    async fn read_set(self, listed: ListedSet, cause: Cause) {
        let purpose = match cause {
            Cause::Poll => ReadPurpose::Poll,
            Cause::Event | Cause::SecondLook | Cause::FollowUp => ReadPurpose::Event,
        };
        read_set(&self.reader, &listed, purpose).await;

        // A failure has been recorded in the fact store, so there is no more to do about it here.
        let id = &listed.summary.id;
        let Some(set) = self.reader.fact_store.document_if_read_ok(id) else {
            return;
        };
        let fleet = self.published.fleet();
        let is_coverage_known = fleet
            .snapshot
            .set(id)
            .is_some_and(|assessed| has_known_coverage(assessed, &set));
        let directory = fleet.snapshot.directory.clone();
        // The search can take long, and must not keep an old fleet in memory.
        drop(fleet);
        if !is_coverage_known && set.details_error.is_none() && set.active_deployment().is_none() {
            explain_gaps(&self.reader, &listed, &directory).await;
        }
    }
}

/// Whether an event asks for a scope that has only just been read.
pub fn is_too_soon(reader: &Reader, read: &DueRead) -> bool {
    let ReadKey::Document(scope) = &read.key else {
        return false;
    };
    if read.cause == Cause::Poll {
        return false;
    }
    let last_tried = reader
        .fact_store
        .view(|facts| facts.get(scope)?.read().tried_instant);
    last_tried.is_some_and(|last_tried| last_tried.elapsed() < MIN_TIME_BETWEEN_EVENT_READS)
}

fn is_poll_due(facts: &Facts, scope: &Scope, interval: Duration, is_pass_running: bool) -> bool {
    let Some(stored) = facts.get(scope) else {
        return true;
    };
    let read = stored.read();
    if read.state == ReadState::Pending {
        // The running pass has registered the scope, and is going to read it.
        return !is_pass_running;
    }
    match read.tried_instant {
        // Half a tick is added so that the poll starts at the nearest tick, and not always late.
        Some(last_tried) => last_tried.elapsed() + TICK / 2 >= interval,
        // The last attempt was another process's.
        None => true,
    }
}

/// Whether the published verdict is about this very document, and knows the set's coverage.
fn has_known_coverage(assessed: &AssessedSet, set: &Arc<StackSet>) -> bool {
    let assessed_document = assessed.observed.data.as_ref();
    let is_same_document = assessed_document.is_some_and(|document| Arc::ptr_eq(document, set));
    is_same_document && assessed.verdict.coverage.why_unknown.is_none()
}
