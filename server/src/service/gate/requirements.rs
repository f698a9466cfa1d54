//! Decides the gate's result once a rollout or an operation has settled.
//!
//! Whatever is known of the set and was not required goes into the answer's notes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::snapshot::gate_decision::{GateDecision, Requirement};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::judged_deployment::JudgedPart;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::{ListedSet, Place, StackSet};

use super::evidence::{Evidence, EvidenceReader, just_read};
use super::read::GateRead;
use super::release::{Delivery, DeliveryCheck};
use super::request::GateCriteria;
use crate::collect::PublishedFleet;
use crate::collect::read::{LARGE_SET_INSTANCES, ReadPurpose, Reader, read_set, read_set_for_gate};

/// How long to wait for a read of the set that serves only a note.
const NOTE_TIMEOUT: Duration = Duration::from_secs(5);

/// Checks one set against one caller's criteria.
pub struct RequirementCheck<'a> {
    pub reader: &'a Arc<Reader>,
    pub published: &'a PublishedFleet,
    pub listed: &'a ListedSet,
    pub criteria: &'a GateCriteria,
    /// A read of the set counts as fresh if it began after this moment.
    pub fresh_after: Instant,
}

/// Whether the stored set was read for this request.
#[derive(Clone, Copy)]
enum SetFreshness {
    Fresh,
    AsLastPolled,
}

impl RequirementCheck<'_> {
    /// Decides on the whole rollout of `set`, which has just been read. Also returns the snapshot
    /// that the decision rests on, which holds only this set.
    ///
    /// The set is judged again here, since a newer tree may show that an account has been reopened.
    pub async fn decide_on_rollout(&self, set: Arc<StackSet>) -> (GateDecision, Snapshot) {
        let Evidence {
            snapshot,
            mut notes,
        } = self.evidence().gather(just_read(set), None).await;
        let assessed = &snapshot.sets[0];
        let mut result = assessed.rollout().last_read;
        if result == RolloutState::InProgress && self.is_deploying_only_elsewhere(&snapshot) {
            result = RolloutState::from_settled_counts(&assessed.verdict.counts);
            notes.push("A deployment is active in other accounts.".to_owned());
        }
        let mut decision = self.decide(result, &snapshot, None);
        decision.notes.extend(notes);

        // An instance counts as skipped because the tree says that its account is closed. If the
        // tree cannot be trusted, neither can a result that rests on that.
        if decision.result == RolloutState::Complete
            && assessed.verdict.counts.skipped > 0
            && let Some(spot) = snapshot.blind_spots.affecting(Topic::Tree).next()
        {
            decision.result = RolloutState::Unknown;
            decision.reason = Some(format!(
                "Some instances are skipped, and their accounts may be active again. {}",
                spot.sentence(&snapshot.directory)
            ));
        }
        (decision, snapshot)
    }

    /// Decides on an operation that has ended. Also returns the snapshot that the
    /// decision rests on, which holds only this set.
    ///
    /// An operation's result says nothing of the instances that it did not touch, so the first note
    /// says how the rest of the set stands.
    pub async fn decide_on_operation(&self, read: &GateRead) -> (GateDecision, Snapshot) {
        let freshness = self.refresh_set().await;
        let reached_places = Some(&*read.reached_places);
        let Evidence { snapshot, notes } = self
            .evidence()
            .gather(self.evidence().stored_set(), reached_places)
            .await;
        let assessed = &snapshot.sets[0];
        let mut decision = self.decide(read.result, &snapshot, reached_places);
        decision.notes.extend(notes);
        if let Some(note) = self.describe_whole_set(assessed, freshness) {
            decision.notes.insert(0, note);
        }
        (decision, snapshot)
    }

    /// Whether the judged accounts can pass although a deployment is active, since it is for other
    /// accounts. The instances of a large set are not read afresh while it is being deployed.
    pub fn may_pass_beside_deployments(&self, part: &JudgedPart) -> bool {
        self.criteria.required.contains(&Requirement::Current)
            && part.set.instances.len() <= LARGE_SET_INSTANCES
            && part.is_untouched_by_active_deployments()
    }

    fn is_deploying_only_elsewhere(&self, snapshot: &Snapshot) -> bool {
        let Some(set) = self.evidence().stored_set().data else {
            return false;
        };
        self.may_pass_beside_deployments(&self.judged_part(&set, &snapshot.directory))
    }

    /// Withholds a verdict unless the set has the awaited release, and has really delivered it.
    pub async fn confirm_release(&self, mut read: GateRead, snapshot: &Snapshot) -> GateRead {
        let Some(wanted) = &self.criteria.release else {
            return read;
        };
        if !read.result.is_settled() {
            return read;
        }
        let Some(set) = self.evidence().stored_set().data else {
            return read.into_unknown("The set could not be read.");
        };
        if let Some(mismatch) = wanted.describe_mismatch(&set) {
            return read.into_unknown(mismatch);
        }

        let check = DeliveryCheck {
            reader: self.reader,
            listed: self.listed,
            part: &self.judged_part(&set, &snapshot.directory),
            wanted,
        };
        match check.run().await {
            Delivery::Confirmed { notes } => {
                read.notes.extend(notes);
                read.notes.extend(wanted.describe_overrides(snapshot));
                read
            }
            Delivery::Unconfirmed(reason) => read.into_unknown(reason),
        }
    }

    fn judged_part<'p>(&'p self, set: &'p StackSet, directory: &'p Directory) -> JudgedPart<'p> {
        JudgedPart {
            set,
            directory,
            filter: &self.criteria.account_filter,
        }
    }

    /// Applies the requirements. A stage that may lack some of its accounts never passes.
    fn decide(
        &self,
        result: RolloutState,
        snapshot: &Snapshot,
        reached_places: Option<&[Place]>,
    ) -> GateDecision {
        let set = &snapshot.sets[0];
        let required = &self.criteria.required;
        let mut decision = GateDecision::new(result, snapshot, set, required, reached_places);
        if matches!(
            decision.result,
            RolloutState::Complete | RolloutState::Empty
        ) && let Some(stage) = self.criteria.account_filter.stage
            && let Some(reason) = snapshot.directory.stages.why_incomplete(stage)
        {
            decision.result = RolloutState::Unknown;
            decision.reason = Some(reason);
        }
        decision
    }

    /// Reads the set into the fact store, as far as the criteria make that worthwhile.
    async fn refresh_set(&self) -> SetFreshness {
        let stored = self.evidence().stored_set().data;
        let is_large = stored.is_some_and(|set| set.instances.len() > LARGE_SET_INSTANCES);
        if self.criteria.has_requirements() {
            // The outcome lands in the fact store, where a failure becomes a blind spot.
            let _ = read_set_for_gate(self.reader, self.listed, self.fresh_after).await;
            return SetFreshness::Fresh;
        }
        // Without requirements the set serves only a note, which must not hold up the verdict.
        if is_large {
            return SetFreshness::AsLastPolled;
        }
        let read = read_set(self.reader, self.listed, ReadPurpose::Poll);
        match tokio::time::timeout(NOTE_TIMEOUT, read).await {
            Ok(()) => SetFreshness::Fresh,
            Err(_) => SetFreshness::AsLastPolled,
        }
    }

    /// Returns a note on how the set stands, unless it is complete or empty.
    fn describe_whole_set(&self, set: &AssessedSet, freshness: SetFreshness) -> Option<String> {
        let subject = if self.criteria.judges_every_account() {
            "The set as a whole"
        } else {
            "In the accounts that are judged, the set"
        };
        let verb = match freshness {
            SetFreshness::Fresh => "is",
            SetFreshness::AsLastPolled => "was, at its last poll,",
        };
        match set.rollout().state() {
            RolloutState::Complete | RolloutState::Empty => None,
            RolloutState::Unknown => Some(format!("{subject} could not be judged.")),
            state => {
                let state_in_words = state.to_string().replace('_', " ");
                let counts = set.verdict.counts.sentence();
                Some(format!("{subject} {verb} {state_in_words}: {counts}."))
            }
        }
    }

    pub fn evidence(&self) -> EvidenceReader<'_> {
        EvidenceReader {
            reader: self.reader,
            published: self.published,
            listed: self.listed,
            criteria: self.criteria,
        }
    }
}
