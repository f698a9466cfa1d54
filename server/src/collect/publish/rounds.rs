//! Publishes in rounds, each of which assesses the facts, commits the result and makes it visible.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::assess::timeline::AlertMode;
use rollcall_core::model::{Facts, Time};
use rollcall_core::records::CollectionProgress;

use super::assessment::AssessmentInput;
use super::publisher::{MAX_PUBLISH_INTERVAL, Publisher};
use super::state::PublisherState;
use crate::blocking::run_blocking;
use crate::collect::read::Thoroughness;
use crate::fleet::Fleet;

/// While something is not stored, the next round waits no longer than this for a change.
const COMMIT_RETRY_INTERVAL: Duration = Duration::from_secs(2);

const MIN_PAUSE: Duration = Duration::from_millis(250);

/// The first pass announces nothing, and each of its rounds stores inventories that will be stored
/// again with their importers.
const MIN_PAUSE_DURING_FIRST_PASS: Duration = Duration::from_secs(2);

/// The pause after a round is so many times as long as its assessment took.
const PAUSE_FACTOR_BETWEEN_PASSES: u32 = 3;

/// The pause is longer during a pass, when scopes arrive all the time.
const PAUSE_FACTOR_DURING_PASS: u32 = 12;

/// A pass whose reads are over, and whose end a round is to record.
struct FinishedPass {
    began_at: Time,
    thoroughness: Thoroughness,
    has_read_organization: bool,
}

impl Publisher {
    /// Runs a round whenever the facts change, and from time to time if they do not.
    pub async fn publish_forever(self: Arc<Self>) {
        loop {
            self.wait_until_round_is_due().await;
            let assessment_time = self.publish().await;
            // Judging everything anew for each scope that arrives would take quadratic time. The
            // pause lets changes gather.
            tokio::time::sleep(self.pause_after(assessment_time)).await;
        }
    }

    async fn wait_until_round_is_due(&self) {
        let has_unstored_changes = self.state.lock().await.has_unstored_changes();
        let longest_wait = if has_unstored_changes {
            COMMIT_RETRY_INTERVAL
        } else {
            MAX_PUBLISH_INTERVAL
        };
        // A round follows whether the wait ends with a change or with the timeout.
        let _ = tokio::time::timeout(longest_wait, self.fact_store.changed.notified()).await;
    }

    fn pause_after(&self, assessment_time: Duration) -> Duration {
        let progress = self.published.status().progress;
        if !progress.is_collecting {
            return (assessment_time * PAUSE_FACTOR_BETWEEN_PASSES).max(MIN_PAUSE);
        }
        let min_pause = if progress.has_baseline {
            MIN_PAUSE
        } else {
            MIN_PAUSE_DURING_FIRST_PASS
        };
        (assessment_time * PAUSE_FACTOR_DURING_PASS).max(min_pause)
    }

    /// Runs one round, and returns how long its assessment took.
    pub async fn publish(&self) -> Duration {
        let mut state = self.state.lock().await;
        self.run_round(&mut state, None).await
    }

    /// Runs one round, and waits until its commit has ended, however long that takes.
    pub(super) async fn publish_and_store(&self) {
        let mut state = self.state.lock().await;
        self.finish_commit(&mut state).await;
        self.run_round(&mut state, None).await;
        self.finish_commit(&mut state).await;
    }

    /// Records that a pass has begun. Alerts about stacks and accounts now wait for its end, so
    /// that one fault in many accounts becomes one message.
    pub async fn begin_pass(&self, began_at: Time) {
        let mut state = self.state.lock().await;
        state.pass_running_since = Some(began_at);
        state.progress.is_collecting = true;
        state.queue_progress();
        self.published.set_progress(&state.progress);
        self.fact_store.changed.notify_one();
    }

    /// Lets alerts about stacks and accounts go out without waiting for the end of this pass.
    pub async fn stop_gathering_alerts(&self) {
        self.state.lock().await.pass_running_since = None;
        self.fact_store.changed.notify_one();
    }

    /// Runs the round that ends a pass, and then deletes the history that has grown too old.
    pub async fn end_pass(&self, began_at: Time, thoroughness: Thoroughness) {
        let mut state = self.state.lock().await;
        state.pass_running_since = None;
        let has_read_organization = self
            .fact_store
            .view(|facts| facts.organization.read.is_ok());
        let pass = FinishedPass {
            began_at,
            thoroughness,
            has_read_organization,
        };
        self.run_round(&mut state, Some(pass)).await;

        // Until the organization has been read, the database may belong to another one.
        let may_prune = state.is_leader && has_read_organization;
        // Pruning can be slow, and rounds need not wait for it.
        drop(state);
        if may_prune {
            let horizon = began_at - self.settings.history_retention;
            if let Err(error) = self.store.prune(horizon, began_at).await {
                tracing::warn!(%error, "old history could not be dropped");
            }
        }
    }

    /// Assesses the facts, commits all that follows from them, and publishes the result. Returns
    /// how long that took up to the commit.
    ///
    /// The order of the steps is what keeps the database, the alerts and the pages consistent:
    ///
    /// - Every change goes into `state.batch` before the next `await`, and returns to it if its
    ///   commit fails. If the database fails, or this future is dropped, a later round
    ///   commits it. Facts, findings and alerts are thus always stored together.
    /// - The assessment sees the progress from before the pass ended. The round that ends the first
    ///   pass therefore still belongs to the baseline, and announces nothing. Likewise it sees the
    ///   previous alert routes, and so can tell which are new.
    /// - The fleet is published after the commit, so that what a request sees is already stored.
    ///   If the commit fails or is slow, the fleet is published all the same.
    ///
    /// The caller holds the lock on `state`, so rounds never overlap. Reads go on meanwhile, and
    /// what they record is left for the next round.
    async fn run_round(
        &self,
        state: &mut PublisherState,
        finished_pass: Option<FinishedPass>,
    ) -> Duration {
        let started = Instant::now();
        let previous_fleet = self.published.fleet();

        // 1. Take the facts, and queue the scopes that have changed.
        let (facts, fact_changes) = self.fact_store.take_changes();
        // The time is taken after the facts, so that no read in them is later.
        let now = Time::now();
        state.loaded_commit = None;
        state.queue_fact_changes(fact_changes);

        // 2. Assess them on a blocking thread.
        let input = self.prepare_assessment(state, facts, &previous_fleet, now);
        let assessment = run_blocking(move || input.assess()).await;

        // 3. Queue what follows from the assessment, and only then move the progress on.
        state.past_recorder = assessment.past_recorder.unwrap_or_default();
        state.batch.add_intervals(assessment.intervals);
        state.queue_history(assessment.history);
        state.apply_reconciliation(assessment.reconciliation);
        self.advance_progress(state, finished_pass);
        let assessment_time = started.elapsed();

        // 4. Commit, and then publish.
        self.commit_batch(state, assessment.facts).await;
        self.publish_snapshot(state, assessment.snapshot);
        assessment_time
    }

    /// Gathers the inputs of an assessment. All are copies but the recorder, which is moved out of
    /// `state`. If the round is dropped before it puts that back, an empty one takes its place.
    fn prepare_assessment(
        &self,
        state: &mut PublisherState,
        facts: Facts,
        previous_fleet: &Fleet,
        now: Time,
    ) -> AssessmentInput {
        let past_recorder = if state.is_leader {
            Some(std::mem::take(&mut state.past_recorder))
        } else {
            None
        };
        AssessmentInput {
            now,
            settings: self.settings.clone(),
            facts,
            snapshot_builder: self.snapshot_builder(&state.progress),
            previous_snapshot: previous_fleet.snapshot.clone(),
            open_findings: state.open_findings.clone(),
            mutes: state.mutes_in_force(&previous_fleet.mutes),
            progress: state.progress.clone(),
            pass_running_since: state.pass_running_since,
            past_recorder,
        }
    }

    /// Records the end of the pass, if one has finished, the alert routes that the findings
    /// have just been held against, and the state of events. The progress is queued if that changes it.
    fn advance_progress(&self, state: &mut PublisherState, finished_pass: Option<FinishedPass>) {
        let progress_before = state.progress.clone();
        if let Some(pass) = finished_pass {
            pass.record_in(&mut state.progress);
        }
        // A scan has no routes of its own, and leaves the server's as they are.
        if let AlertMode::Server { routes } = &self.settings.alert_mode {
            state.progress.routes.clone_from(routes);
        }
        state.progress.events = self.fact_store.event_log.to_record();
        if state.progress != progress_before {
            state.queue_progress();
        }
    }
}

impl FinishedPass {
    fn record_in(&self, progress: &mut CollectionProgress) {
        progress.is_collecting = false;
        progress.pass_began_at = Some(self.began_at);
        progress.pass_ended_at = Some(Time::now());
        if self.thoroughness == Thoroughness::Full {
            progress.full_pass_began_at = Some(self.began_at);
        }
        if self.has_read_organization {
            progress.has_baseline = true;
        }
    }
}
