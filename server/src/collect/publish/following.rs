//! Keeps up with what other processes store, and changes between following and leading.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::assess::timeline::Downtime;
use rollcall_core::model::{Facts, Time};

use super::assessment::SnapshotBuilder;
use super::publisher::{MAX_PUBLISH_INTERVAL, Publisher};
use super::state::PublisherState;
use crate::blocking::run_blocking;
use crate::store::StoreError;

/// A follower that has not caught up with the database for this long counts as cut off from it.
const CUT_OFF_AFTER: Duration = Duration::from_secs(15);

/// How often a follower checks the age of what it has published.
const AGE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

impl Publisher {
    /// Takes the lease if it is free, and publishes whatever another process has stored. Returns
    /// whether this process now leads. A follower calls this again and again.
    pub async fn try_to_lead(&self) -> bool {
        let outcome = self.try_lease_and_catch_up().await;
        // A process that got the lease but could not catch up must not lead with old facts.
        let is_leader = matches!(outcome, Ok(true));
        self.set_leading(is_leader).await;

        let database_error = outcome.err().map(|error| error.to_string());
        self.published
            .update_status(|status| status.database_error = database_error);
        is_leader
    }

    /// Returns whether this process holds the lease. The lease is taken before the facts are
    /// loaded, so that the previous leader can commit nothing that the load would miss.
    async fn try_lease_and_catch_up(&self) -> Result<bool, StoreError> {
        let lease_end = self.store.collector_row().await?.lease_until;
        let has_lease = self.lease.try_take(lease_end).await?;

        let stored_commit = self.load_mutes_and_refresh_requests().await?;
        let loaded_commit = self.state.lock().await.loaded_commit;
        if loaded_commit != Some(stored_commit) {
            self.reload_from_database().await?;
        }
        self.state.lock().await.caught_up_at = Some(Instant::now());
        Ok(has_lease)
    }

    pub async fn set_leading(&self, is_leader: bool) {
        let mut state = self.state.lock().await;
        if is_leader && !state.is_leader {
            let stored = &self.published.fleet().snapshot;
            state.unrecorded_downtime = Downtime::after(stored, Time::now());
        }
        state.is_leader = is_leader;
        self.published
            .update_status(|status| status.is_leader = is_leader);
    }

    /// If this process leads, commits what is pending and frees the lease.
    pub async fn resign(&self) {
        if self.published.status().is_leader {
            self.publish_and_store().await;
            self.lease.release().await;
        }
    }

    /// Picks up the two things that any process may write: mutes, and requests for a refresh.
    /// Returns the database's commit number.
    pub async fn load_mutes_and_refresh_requests(&self) -> Result<i64, StoreError> {
        let row = self.store.collector_row().await?;
        self.reload_mutes().await?;
        self.published
            .record_refresh_requests(row.refresh_wanted_at, row.full_refresh_wanted_at);
        Ok(row.commit_number)
    }

    /// Replaces the facts and the publisher's state with what the database holds, and publishes
    /// that.
    pub(super) async fn reload_from_database(&self) -> Result<(), StoreError> {
        // The state is not locked during the load, so that what is published ages meanwhile.
        let mut loaded_commit = self.state.lock().await.loaded_commit;
        // A gate in a follower reads into the fact store, and that is never stored. Loading only
        // the changes would leave such a document beside the read state of another.
        if self.fact_store.has_changed_documents() {
            loaded_commit = None;
        }
        let stored = match loaded_commit {
            Some(commit_number) => {
                let loaded_facts = self.fact_store.view(Facts::clone);
                self.store.load_changes(loaded_facts, commit_number).await?
            }
            None => self.store.load_all().await?,
        };

        let mut state = self.state.lock().await;
        if let Some(id) = &stored.collector.organization {
            *self.fact_store.organization_id.lock() = Some(id.into());
        }
        self.fact_store.replace(stored.facts.clone());
        let open_findings = stored
            .findings
            .into_iter()
            .map(|(id, finding)| (id, Arc::new(finding)))
            .collect();
        *state = PublisherState {
            loaded_commit: Some(stored.collector.commit_number),
            open_findings,
            progress: stored.collector.progress,
            caught_up_at: Some(Instant::now()),
            ..PublisherState::default()
        };
        let builder = self.snapshot_builder(&state.progress);
        self.publish_without_committing(&mut state, builder, stored.facts)
            .await;
        Ok(())
    }

    /// Lets a follower's reads become overdue by the passing of time. This asks nothing of the
    /// database, so it goes on whatever that does.
    pub async fn age_forever(&self) -> Infallible {
        loop {
            tokio::time::sleep(AGE_CHECK_INTERVAL).await;
            self.republish_if_old().await;
        }
    }

    /// Judges the same facts again if that was last done a while ago.
    async fn republish_if_old(&self) {
        let mut state = self.state.lock().await;
        if is_within(state.last_published_at, MAX_PUBLISH_INTERVAL) {
            return;
        }
        let mut builder = self.snapshot_builder(&state.progress);
        // A follower that is cut off learns of no change at all, so what it has becomes overdue
        // much sooner.
        if !is_within(state.caught_up_at, CUT_OFF_AFTER) {
            builder.max_read_age = CUT_OFF_AFTER;
        }
        let facts = self.fact_store.view(Facts::clone);
        self.publish_without_committing(&mut state, builder, facts)
            .await;
    }

    /// Publishes the verdicts on `facts`. The findings stay as they are, and nothing is announced.
    async fn publish_without_committing(
        &self,
        state: &mut PublisherState,
        builder: SnapshotBuilder,
        facts: Facts,
    ) {
        let snapshot = run_blocking(move || builder.build(&facts)).await;
        self.publish_snapshot(state, snapshot);
    }
}

fn is_within(moment: Option<Instant>, duration: Duration) -> bool {
    moment.is_some_and(|moment| moment.elapsed() < duration)
}
