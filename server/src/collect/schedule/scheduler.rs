//! Waits for the lease, and runs passes and the background tasks for as long as it is held.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures::future::join_all;
use parking_lot::Mutex;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::model::{Scope, Time, words};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::listener::listen;
use super::poll::{Poller, TICK, is_too_soon};
use crate::aws::QueueReader;
use crate::collect::publish::{LEASE_DURATION, Publisher};
use crate::collect::published_fleet::PublishedFleet;
use crate::collect::read::{
    PassOptions, PendingReads, ReadKey, ReadPurpose, Reader, Thoroughness, WrongOrganization,
    read_everything, read_set,
};
use crate::fleet::Fleet;

/// How often the database is checked for a free lease, new mutes and requests for a refresh.
const DATABASE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

const LEASE_RENEWAL_INTERVAL: Duration = Duration::from_secs(3);

/// While the organization cannot be read, the pause between passes stays within these bounds.
const MIN_RETRY_PAUSE: Duration = Duration::from_secs(10);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(60);

/// How long a pass waits for the reads that confirm missing stacks.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(10);

/// Decides when passes run, and how thorough each is.
pub struct Scheduler {
    reader: Arc<Reader>,
    publisher: Arc<Publisher>,
    published: Arc<PublishedFleet>,
    /// When this process last began a full pass, if it has begun any.
    last_full_pass_started: Mutex<Option<Instant>>,
    passes_begun: AtomicU64,
    has_updated_stored_templates: AtomicBool,
}

/// What becomes of the reads that are still running when all others of their pass have ended.
#[derive(PartialEq)]
enum Stragglers {
    /// The pass waits for them. A scan does this, because nothing comes after it.
    Await,
    /// They go on in the background.
    LeaveRunning,
}

impl Scheduler {
    pub fn new(
        reader: Arc<Reader>,
        publisher: Arc<Publisher>,
        published: Arc<PublishedFleet>,
    ) -> Self {
        Self {
            reader,
            publisher,
            published,
            last_full_pass_started: Mutex::default(),
            passes_begun: AtomicU64::new(0),
            has_updated_stored_templates: AtomicBool::new(false),
        }
    }

    /// Follows or leads for ever. Returns only if the credentials turn out to belong to another
    /// organization than the database does.
    pub async fn run(&self) -> WrongOrganization {
        if let Err(wrong_organization) = self.verify_stored_organization().await {
            return wrong_organization;
        }
        loop {
            tokio::select! {
                () = self.follow_until_leading() => {}
                never = self.publisher.age_forever() => match never {},
            }
            if let Err(wrong_organization) = self.lead().await {
                return wrong_organization;
            }
        }
    }

    async fn follow_until_leading(&self) {
        while !self.publisher.try_to_lead().await {
            sleep(DATABASE_CHECK_INTERVAL).await;
        }
    }

    /// Collects until the lease is lost or a background task panics, and then stops all reading.
    async fn lead(&self) -> Result<(), WrongOrganization> {
        let mut tasks = self.spawn_leader_tasks();
        let poller = Poller::new(self.reader.clone(), self.published.clone());
        tasks.spawn(poller.run());
        if let Some(queue) = QueueReader::new(&self.reader.aws) {
            self.reader.fact_store.event_log.start();
            tasks.spawn(listen(self.reader.clone(), queue));
        }

        // The only task that ends by itself is the one that keeps the lease. When any task ends,
        // the pass that is running is dropped.
        let ended_task = tokio::select! {
            wrong_organization = self.run_passes_forever() => return Err(wrong_organization),
            ended_task = tasks.join_next() => ended_task,
        };
        if let Some(Err(error)) = ended_task {
            tracing::error!(%error, "collecting stopped, and starts over");
        }
        tasks.shutdown().await;
        self.reader.stop_background_reads();
        self.reader.fact_store.event_log.stop();
        self.publisher.set_leading(false).await;
        Ok(())
    }

    /// Runs one pass to its very end. It is stored unless a live process holds the lease.
    pub async fn scan(&self) -> Result<(), WrongOrganization> {
        self.verify_stored_organization().await?;

        // By this deadline, the lease of a process that has died will have lapsed.
        let deadline = Instant::now() + LEASE_DURATION + DATABASE_CHECK_INTERVAL * 2;
        while !self.publisher.try_to_lead().await && Instant::now() < deadline {
            sleep(DATABASE_CHECK_INTERVAL).await;
        }

        // The tasks are aborted when this is dropped, after the pass.
        let _leader_tasks = if self.published.status().is_leader {
            self.spawn_leader_tasks()
        } else {
            JoinSet::new()
        };
        self.run_pass(Thoroughness::Refresh, Stragglers::Await)
            .await
    }

    /// Publishes what has been read outside any pass, as though a pass had read it.
    pub async fn publish_as_pass(&self) {
        let began_at = self.published.next_timestamp();
        self.publisher
            .end_pass(began_at, Thoroughness::Scheduled)
            .await;
    }

    /// Checks that the credentials belong to the database's organization, if it has one yet.
    ///
    /// This comes before the lease is taken, so that another organization's database is left as it
    /// is.
    async fn verify_stored_organization(&self) -> Result<(), WrongOrganization> {
        let has_stored_organization = self.reader.fact_store.organization_id.lock().is_some();
        if has_stored_organization {
            // If AWS cannot be asked now, the first pass asks again and records the failure.
            let _verification = self.reader.verify_organization().await?;
        }
        Ok(())
    }

    fn spawn_leader_tasks(&self) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        tasks.spawn(keep_lease(self.publisher.clone()));
        tasks.spawn(self.publisher.clone().publish_forever());
        tasks
    }

    async fn run_passes_forever(&self) -> WrongOrganization {
        // A new leader's first pass reads every place.
        let mut min_thoroughness = Thoroughness::Refresh;
        loop {
            let outcome = self
                .run_pass(min_thoroughness, Stragglers::LeaveRunning)
                .await;
            if let Err(wrong_organization) = outcome {
                return wrong_organization;
            }
            min_thoroughness = Thoroughness::Scheduled;

            if let Err(wrong_organization) = self.follow_tree_until_next_pass().await {
                return wrong_organization;
            }
        }
    }

    /// Waits until the next pass is due, and reads the tree whenever an event asks for that.
    ///
    /// A read of the tree removes what is no longer in it, so it must not run beside a pass.
    async fn follow_tree_until_next_pass(&self) -> Result<(), WrongOrganization> {
        let pause_began = Instant::now();
        let mut last_read_duration = Duration::ZERO;
        loop {
            tokio::select! {
                () = self.wait_until_pass_is_due(pause_began) => return Ok(()),
                () = self.published.wait_for_refresh_request() => return Ok(()),
                () = self.wait_until_tree_is_due(last_read_duration) => {}
            }
            let started = Instant::now();
            self.read_organization(Thoroughness::Tree).await?;
            last_read_duration = started.elapsed();
        }
    }

    /// The length of the pause is checked again and again, because it shrinks if the tree or the
    /// queue of events can no longer be read.
    async fn wait_until_pass_is_due(&self, pause_began: Instant) {
        let event_log = &self.reader.fact_store.event_log;
        loop {
            let time_left = self
                .pause_between_passes()
                .saturating_sub(pause_began.elapsed());
            if time_left.is_zero() || event_log.take_recovery() {
                return;
            }
            sleep(time_left.min(TICK)).await;
        }
    }

    /// The whole organization shares one quota for the calls that read the tree. Waiting for as
    /// long as the last read took leaves half of it to others, however many events there are.
    async fn wait_until_tree_is_due(&self, last_read_duration: Duration) {
        sleep(last_read_duration).await;
        loop {
            let due_reads = self.reader.queue.take_due(|read| {
                read.key == ReadKey::Document(Scope::Organization)
                    && !is_too_soon(&self.reader, read)
            });
            if !due_reads.is_empty() {
                return;
            }
            sleep(TICK).await;
        }
    }

    /// Returns how long to wait before the next pass.
    ///
    /// An organization that could not be read is tried again soon, since nothing is current until
    /// then. That pause grows with the time for which the read has been failing.
    fn pause_between_passes(&self) -> Duration {
        let pass_interval = self.reader.pass_interval();
        let fleet = self.published.fleet();
        let organization_read = &fleet.snapshot.organization_read;
        if organization_read.is_ok() {
            return pass_interval;
        }
        let retry_pause = organization_read
            .failing_for()
            .clamp(MIN_RETRY_PAUSE, MAX_RETRY_PAUSE);
        retry_pause.min(pass_interval)
    }

    async fn run_pass(
        &self,
        min_thoroughness: Thoroughness,
        stragglers: Stragglers,
    ) -> Result<(), WrongOrganization> {
        let began_at = self.published.next_timestamp();
        let started = Instant::now();
        let thoroughness = if self.is_full_pass_due(began_at) {
            Thoroughness::Full
        } else {
            self.published
                .requested_thoroughness()
                .max(min_thoroughness)
        };
        if thoroughness == Thoroughness::Full {
            *self.last_full_pass_started.lock() = Some(started);
        }

        self.publisher.begin_pass(began_at).await;
        self.update_stored_templates_once().await;
        let pending_reads = self.read_organization(thoroughness).await?;
        // If AWS could not be asked at the start, this pass may have verified the organization.
        self.update_stored_templates_once().await;
        if stragglers == Stragglers::Await {
            pending_reads.wait_for_all().await;
        } else if thoroughness.is_refresh_or_full() && pending_reads.has_essential() {
            self.wait_for_essential_reads(&pending_reads).await?;
        }

        self.confirm_missing_stacks().await;
        self.publisher.end_pass(began_at, thoroughness).await;
        log_pass(&self.published.fleet(), started.elapsed());
        Ok(())
    }

    /// Updates the stored templates, as soon as this process leads and knows that the database is
    /// its own organization's. If that fails, the next call tries again.
    async fn update_stored_templates_once(&self) {
        let may_write = self.reader.is_verified() && self.published.status().is_leader;
        if !may_write || self.has_updated_stored_templates.load(Ordering::Relaxed) {
            return;
        }
        match self.publisher.update_stored_templates().await {
            Ok(()) => self
                .has_updated_stored_templates
                .store(true, Ordering::Relaxed),
            Err(error) => tracing::error!(%error, "the stored templates could not be updated"),
        }
    }

    fn is_full_pass_due(&self, now: Time) -> bool {
        let interval = self.reader.settings.full_pass_interval;
        // This process's own record is preferred, because it goes by a clock that is never set
        // back.
        let last_started_here = *self.last_full_pass_started.lock();
        if let Some(started) = last_started_here {
            return started.elapsed() >= interval;
        }
        let last_stored = self.published.status().progress.full_pass_began_at;
        last_stored.is_none_or(|began_at| now.since(began_at) >= interval)
    }

    /// Starts the reads of a pass, and returns once only stragglers are left.
    async fn read_organization(
        &self,
        thoroughness: Thoroughness,
    ) -> Result<PendingReads, WrongOrganization> {
        // A read of the tree alone gives no empty place its turn.
        let step = u64::from(thoroughness != Thoroughness::Tree);
        let options = PassOptions {
            thoroughness,
            number: self.passes_begun.fetch_add(step, Ordering::Relaxed),
            last_pass_ended_at: self.published.status().progress.pass_ended_at,
            blind_scopes: self.scopes_with_blind_spots(),
        };
        read_everything(&self.reader, options).await
    }

    fn scopes_with_blind_spots(&self) -> HashSet<Scope> {
        let fleet = self.published.fleet();
        let blind_spots = fleet.snapshot.blind_spots.affecting(Topic::Anything);
        blind_spots
            .filter(|blind_spot| blind_spot.needs_another_read())
            .map(|blind_spot| blind_spot.missing.scope())
            .collect()
    }

    /// Waits until every stack and set has been read or tried, which is what a refresh promises.
    ///
    /// One slow account can make that take long, and the rest of the organization is not kept
    /// waiting for it: alerts go out, and scheduled reads go on inside this pass as often as ever.
    async fn wait_for_essential_reads(
        &self,
        pending_reads: &PendingReads,
    ) -> Result<(), WrongOrganization> {
        self.publisher.stop_gathering_alerts().await;
        loop {
            let pause = self.pause_between_passes();
            let has_finished = timeout(pause, pending_reads.wait_for_essential())
                .await
                .is_ok();
            if has_finished {
                break;
            }
            self.read_organization(Thoroughness::Scheduled).await?;
        }
        pending_reads.wait_until_done_or_quiet().await;
        Ok(())
    }

    /// Reads once more the sets that seem to lack a stack. A stack is called missing only if its
    /// set was read after its account was.
    pub async fn confirm_missing_stacks(&self) {
        // It takes the verdicts on what was just read to know which stacks seem to be missing.
        self.publisher.publish().await;
        let fleet = self.published.fleet();
        let mut sets_to_read = Vec::new();
        for set in &fleet.snapshot.sets {
            if set.has_unconfirmed_missing_stack(&fleet.snapshot.inventories) {
                sets_to_read.push(set.to_listed_set());
            }
        }
        let reads = sets_to_read
            .iter()
            .map(|listed| read_set(&self.reader, listed, ReadPurpose::Poll));
        // A set that is slow to read is left to the poller.
        let _ = timeout(CONFIRMATION_TIMEOUT, join_all(reads)).await;
    }
}

/// Renews the lease, and picks up what other processes have asked for. Returns when another process
/// has taken the lease over.
async fn keep_lease(publisher: Arc<Publisher>) {
    let mut renewed_at = Instant::now();
    loop {
        sleep(DATABASE_CHECK_INTERVAL).await;
        if renewed_at.elapsed() >= LEASE_RENEWAL_INTERVAL {
            // Nobody else can take the lease while the database is down. Once it is back, the
            // renewal is tried again before they may.
            let Ok(is_still_held) = publisher.lease.renew().await else {
                continue;
            };
            if !is_still_held {
                tracing::warn!("another process has taken over collecting");
                return;
            }
            renewed_at = Instant::now();
        }
        if let Err(error) = publisher.load_mutes_and_refresh_requests().await {
            tracing::debug!(%error, "cannot read the database");
        }
    }
}

fn log_pass(fleet: &Fleet, duration: Duration) {
    match &fleet.snapshot.organization_read.error {
        Some(error) => tracing::error!("The organization cannot be read. {error}"),
        None => tracing::info!(
            accounts = fleet.snapshot.directory.accounts().len(),
            stacksets = fleet.snapshot.sets.len(),
            unreadable_accounts = fleet.unread().faulty_accounts,
            findings = fleet.findings.len(),
            "pass finished in {}",
            words::format_duration(duration),
        ),
    }
}
