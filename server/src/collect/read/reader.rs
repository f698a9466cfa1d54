//! Holds what all reads share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rollcall_core::model::{Moment, Observed, RevisionId, SetId, Text, Time};
use rollcall_core::records::SeenTemplate;
use tokio_util::sync::CancellationToken;

use super::changes::Announced;
use super::queue::ReadQueue;
use super::region_limiter::RegionLimiter;
use super::revision_finder::RevisionFinder;
use crate::aws::{Aws, AwsFailure, OrganizationIdentity};
use crate::collect::event_log::FoundChange;
use crate::collect::fact_store::FactStore;
use crate::collect::settings::CollectSettings;

/// The configured intervals may count on events. While the queue of events cannot be used, they are
/// no longer than these, which are their defaults.
const POLL_INTERVAL_WITHOUT_EVENTS: Duration = Duration::from_secs(30);
const PASS_INTERVAL_WITHOUT_EVENTS: Duration = Duration::from_mins(10);

/// The context of every read: where it reads from, where it records, and the queue that keeps it
/// out of the way of other reads.
pub struct Reader {
    pub aws: Arc<Aws>,
    pub settings: Arc<CollectSettings>,
    pub fact_store: Arc<FactStore>,
    pub queue: ReadQueue,
    pub revision_finder: RevisionFinder,
    pub(super) region_limiter: RegionLimiter,
    /// Limits for how many places the importers are being read at a time.
    pub(super) importers_limiter: RegionLimiter,
    pub pass_progress: PassProgress,
    /// Cancels the reads that were started with [`Self::spawn`].
    background_cancellation: Mutex<CancellationToken>,
    is_verified: AtomicBool,
}

/// How a check of the credentials ended, if it did not find another organization.
pub enum Verification {
    /// The credentials belong to the fact store's organization.
    Confirmed(OrganizationIdentity),
    /// AWS could not be asked. [`Reader::is_verified`] stays as it was.
    Unanswered(AwsFailure),
}

/// The credentials belong to another organization than the facts that are already stored.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "This database belongs to organization {stored}, but the credentials belong to {found}; use \
     another --database-url, or other credentials."
)]
pub struct WrongOrganization {
    pub stored: Text,
    pub found: Text,
}

impl Reader {
    pub fn new(aws: Arc<Aws>, settings: Arc<CollectSettings>, fact_store: Arc<FactStore>) -> Self {
        // Member accounts may have three quarters of the calls in flight. One region gets half of
        // those.
        let reads_per_region = aws.settings.max_in_flight * 3 / 8;
        Self {
            aws,
            settings,
            fact_store,
            queue: ReadQueue::new(),
            revision_finder: RevisionFinder::default(),
            region_limiter: RegionLimiter::new(reads_per_region),
            importers_limiter: RegionLimiter::new(reads_per_region),
            pass_progress: PassProgress::default(),
            background_cancellation: Mutex::default(),
            is_verified: AtomicBool::new(false),
        }
    }

    /// Asks AWS which organization the credentials belong to, and checks that it is the fact
    /// store's. An empty fact store adopts it.
    ///
    /// The error means that it is another organization, and is fatal.
    pub async fn verify_organization(&self) -> Result<Verification, WrongOrganization> {
        let identity = match self.aws.identify_organization().await {
            Ok(identity) => identity,
            Err(failure) => return Ok(Verification::Unanswered(failure)),
        };
        let stored_id = self
            .fact_store
            .organization_id
            .lock()
            .get_or_insert_with(|| identity.id.clone())
            .clone();
        let is_same_organization = stored_id == identity.id;
        self.is_verified
            .store(is_same_organization, Ordering::Relaxed);
        if !is_same_organization {
            return Err(WrongOrganization {
                stored: stored_id,
                found: identity.id,
            });
        }
        Ok(Verification::Confirmed(identity))
    }

    /// Whether the credentials are known to belong to the fact store's organization. Nothing that
    /// is read from AWS may be recorded until they are.
    pub fn is_verified(&self) -> bool {
        self.is_verified.load(Ordering::Relaxed)
    }

    /// Returns how often idle sets are polled.
    pub fn poll_interval(&self) -> Duration {
        self.shorten_without_events(self.settings.poll_interval, POLL_INTERVAL_WITHOUT_EVENTS)
    }

    /// Returns the pause between two passes.
    pub fn pass_interval(&self) -> Duration {
        self.shorten_without_events(self.settings.pass_interval, PASS_INTERVAL_WITHOUT_EVENTS)
    }

    fn shorten_without_events(&self, configured: Duration, longest: Duration) -> Duration {
        if self.fact_store.event_log.is_queue_failing() {
            configured.min(longest)
        } else {
            configured
        }
    }

    /// Records the outcome of a read, as the fact store does. If the read has found a change, this
    /// also counts whether an event announced it.
    pub(super) fn record<Key: Announced>(
        &self,
        key: &Key,
        began: Moment,
        outcome: Result<Arc<Key::Document>, AwsFailure>,
    ) -> Observed<Key::Document> {
        let fact_store = &self.fact_store;
        let before = fact_store.get_or_register(key);
        let after = fact_store.record(key, began, outcome);
        if fact_store.event_log.is_listening()
            && let Some(previous_read) = before.read.tried_instant
            && let Some(old) = before.fresh_data()
            && let Some(new) = after.fresh_data()
            && Key::has_changed(old, new)
            && let Some(source) = fact_store.view(|facts| key.event_source(facts))
        {
            let change = FoundChange {
                scope: key.scope(),
                source,
                previous_read,
            };
            fact_store.event_log.record_change(change, Moment::now());
        }
        after
    }

    /// Records a template of the set that is known to have existed `since` then, and returns its
    /// revision. The body is kept only if the settings allow that.
    pub(super) async fn record_template(
        &self,
        set: &SetId,
        body: String,
        since: Time,
    ) -> RevisionId {
        let revision = self.revision_finder.revision_of(&body).await;
        let body = if self.settings.keeps_templates {
            Some(body)
        } else {
            None
        };
        self.fact_store
            .record_seen_template(set, &revision, SeenTemplate { since, body });
        revision
    }

    /// Runs `read` in a task of its own. It outlives whoever started it, and goes on until it ends
    /// or [`Self::stop_background_reads`] is called.
    pub fn spawn(&self, read: impl Future<Output = ()> + Send + 'static) {
        let cancellation = self.background_cancellation.lock().clone();
        // A future that wraps another has room for it twice, unless that one is boxed.
        tokio::spawn(cancellation.run_until_cancelled_owned(Box::pin(read)));
    }

    /// Cancels every read that is due or has been spawned. Later ones get a fresh token, and so run.
    pub fn stop_background_reads(&self) {
        self.queue.clear();
        let mut cancellation = self.background_cancellation.lock();
        cancellation.cancel();
        *cancellation = CancellationToken::new();
    }
}

/// Counts the member accounts of the running pass, for display.
#[derive(Default)]
pub struct PassProgress {
    accounts_found: AtomicUsize,
    accounts_read: AtomicUsize,
}

/// How far the running pass has come through the member accounts.
pub struct AccountProgress {
    /// How many accounts have been read.
    pub read: usize,
    /// How many accounts have been found so far.
    pub found: usize,
}

impl PassProgress {
    /// Returns how many accounts have been read, and how many have been found so far.
    pub fn accounts(&self) -> AccountProgress {
        let read = self.accounts_read.load(Ordering::Relaxed);
        let found = self.accounts_found.load(Ordering::Relaxed);
        AccountProgress { read, found }
    }

    pub(super) fn reset(&self) {
        self.accounts_found.store(0, Ordering::Relaxed);
        self.accounts_read.store(0, Ordering::Relaxed);
    }

    pub(super) fn count_account_found(&self) {
        self.accounts_found.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn count_account_read(&self) {
        self.accounts_read.fetch_add(1, Ordering::Relaxed);
    }
}
