//! Answers a request to the gate: finds the set, picks a read that is fresh enough, and reads again
//! until there is a verdict or the caller's time is up.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::{ListedSet, ReadState, SetId};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::claim::Claims;
use super::judging::RolloutJudge;
use super::read::GateAttempt;
use super::request::{GateCriteria, GateRequest};
use super::shared_reads::{SharedReads, Timed};
use crate::aws::Priority;
use crate::collect::PublishedFleet;
use crate::collect::read::{Reader, Verification, read_set_list, watched_admin_places};
use crate::fleet::{SetLookupError, pick_set};
use crate::service::error::Error;
use crate::service::lookup::explain_set_lookup;
use crate::wire::Gate;

/// Even a caller that asks not to wait is given this long, so that one read can finish.
const MIN_FIRST_WAIT: Duration = Duration::from_secs(15);
/// The same for a caller with a claim, whose read is already under way or done.
const MIN_FIRST_WAIT_WITH_CLAIM: Duration = Duration::from_secs(1);

/// The gate. One instance serves all requests, so that they can share reads.
pub struct GateService {
    reader: Arc<Reader>,
    published: Arc<PublishedFleet>,
    judge: Arc<RolloutJudge>,
    claims: Claims,
    set_reads: SharedReads<(SetId, GateCriteria), GateAttempt>,
    /// The lists of all administrators are read together, so there is only one key.
    list_reads: SharedReads<(), SetListing>,
}

/// How well the lists of sets could be read.
#[derive(Clone, Copy, PartialEq)]
enum SetListing {
    /// A set that is in none of the lists can be reported as not found.
    Complete,
    Incomplete,
}

impl GateService {
    pub fn new(reader: Arc<Reader>, published: Arc<PublishedFleet>) -> Self {
        Self {
            judge: Arc::new(RolloutJudge::new(reader.clone(), published.clone())),
            reader,
            published,
            claims: Claims::new(),
            set_reads: SharedReads::new(),
            list_reads: SharedReads::new(),
        }
    }

    /// Answers as soon as there is a verdict, or else when the request's wait is over.
    ///
    /// The first answer must come from a read that began after the caller asked. That moment is the
    /// request's arrival, or the one in its claim. While there is no verdict, each further answer
    /// must come from a read that began after the one before, and those reads are paced like the
    /// poller's. Only the first answer may take longer than the caller offered to wait.
    ///
    /// When time runs out in the middle of a read, the previous answer is returned. The read goes
    /// on, and the answer's claim entitles the caller's next request to it.
    pub async fn wait_for_verdict(&self, request: GateRequest) -> Result<Gate, Error> {
        let arrived_at = Instant::now();
        let question = (&request.set, &request.criteria);
        let claimed_moment = match &request.claim {
            Some(claim) => self.claims.redeem(question, claim),
            None => None,
        };
        let asked_at = claimed_moment.unwrap_or(arrived_at);
        let min_first_wait = match claimed_moment {
            Some(_) => MIN_FIRST_WAIT_WITH_CLAIM,
            None => MIN_FIRST_WAIT,
        };

        let mut answer = Gate::unknown("Rollcall is still reading it from AWS.");
        let mut fresh_after = asked_at;
        let mut deadline = arrived_at + request.wait.max(min_first_wait);
        loop {
            let next_answer = self.answer_once(&request, asked_at, fresh_after);
            let Ok(outcome) = timeout_at(deadline, next_answer).await else {
                break;
            };
            let latest = outcome.map_err(|error| {
                explain_set_lookup(&self.published.fleet(), &request.set, error)
            })?;
            answer = latest.value;
            if answer.result.is_settled() {
                return Ok(answer);
            }

            fresh_after = latest.began;
            deadline = arrived_at + request.wait;
            let next_read_at = latest.began + self.reader.settings.deployment_poll_interval();
            sleep_until(next_read_at.max(Instant::now()).min(deadline)).await;
            if Instant::now() >= deadline {
                break;
            }
        }
        answer.claim = Some(self.claims.issue(question, fresh_after));
        Ok(answer)
    }

    /// Gives one answer, from a read that began after `fresh_after`.
    ///
    /// Two things can make a read unfit although it began late enough, and either leads to another
    /// read. It may have been made for an earlier request, and a newer deployment may be known by
    /// now. Or the set may have been deleted: AWS then still answers for it, as for an empty set,
    /// while its name may have gone to a new one. So before an `Empty` or `Unknown` result is
    /// returned, the name is looked up again, in lists that were read after `asked_at`.
    async fn answer_once(
        &self,
        request: &GateRequest,
        asked_at: Instant,
        mut fresh_after: Instant,
    ) -> Result<Timed<Gate>, SetLookupError> {
        if let Err(reason) = self
            .ensure_set_can_be_looked_up(&request.set, fresh_after)
            .await
        {
            return Ok(unknown_answer(reason));
        }
        let mut listed = self.find_listed_set(&request.set)?;
        let found_at = Instant::now();
        loop {
            let Some(read) = self.read_set(&listed, &request.criteria, fresh_after).await else {
                return Ok(unknown_answer("The read was interrupted."));
            };
            let attempt = read.value;

            // Moving `fresh_after` up to `found_at` means that this repeats at most once.
            if fresh_after < found_at && self.knows_newer_deployment(&listed, &attempt) {
                fresh_after = found_at;
                continue;
            }
            if matches!(
                attempt.result(),
                RolloutState::Empty | RolloutState::Unknown
            ) {
                self.read_set_lists(asked_at).await;
                let relisted = self.find_listed_set(&request.set)?;
                if relisted.summary.id != listed.summary.id {
                    listed = relisted;
                    continue;
                }
            }

            let mut answer = attempt.into_answer();
            if let Some(note) = self.warn_of_same_named_set(&request.set, &listed.summary.id) {
                answer.notes.push(note);
            }
            answer.stackset_id = Some(listed.summary.id);
            return Ok(Timed {
                began: read.began,
                value: answer,
            });
        }
    }

    /// Reads the lists of sets again, unless the stored ones identify the set. A pipeline may have
    /// created its set only a moment ago.
    ///
    /// Fails, with the reason for an `Unknown` answer, if looking the set up would prove nothing.
    async fn ensure_set_can_be_looked_up(
        &self,
        id_or_name: &str,
        fresh_after: Instant,
    ) -> Result<(), &'static str> {
        if self.reader.is_verified() && self.find_listed_set(id_or_name).is_ok() {
            return Ok(());
        }
        let listing = self.read_set_lists(fresh_after).await;
        if !self.reader.is_verified() {
            return Err("The organization cannot be read.");
        }
        let is_missing = matches!(
            self.find_listed_set(id_or_name),
            Err(SetLookupError::NotFound)
        );
        if is_missing && listing == SetListing::Incomplete {
            return Err("The set is not known, and not every list of StackSets could be read.");
        }
        Ok(())
    }

    /// Finds the set in the fact store, whose lists may be newer than the published fleet's.
    fn find_listed_set(&self, id_or_name: &str) -> Result<ListedSet, SetLookupError> {
        let listed_sets = self.reader.fact_store.view(|facts| facts.listed_sets());
        pick_set(listed_sets.into_values(), |set| &set.summary, id_or_name)
    }

    /// Returns a read of the set that began after `fresh_after`, or `None` if it was interrupted.
    async fn read_set(
        &self,
        listed: &ListedSet,
        criteria: &GateCriteria,
        fresh_after: Instant,
    ) -> Option<Timed<GateAttempt>> {
        let key = (listed.summary.id.clone(), criteria.clone());
        let judge = self.judge.clone();
        let listed = listed.clone();
        let criteria = criteria.clone();
        let read = async move { judge.read_and_judge(&listed, &criteria, fresh_after).await };
        self.set_reads.get_or_read(key, fresh_after, read).await
    }

    /// Makes sure that the fact store has lists of sets from a read that began after `fresh_after`.
    async fn read_set_lists(&self, fresh_after: Instant) -> SetListing {
        let reader = self.reader.clone();
        let published = self.published.clone();
        let read = async move {
            let began = Instant::now();
            let value = read_watched_lists(&reader, &published).await;
            Timed { began, value }
        };
        let shared = self.list_reads.get_or_read((), fresh_after, read);
        match shared.await {
            Some(listing) => listing.value,
            None => SetListing::Incomplete,
        }
    }

    /// Whether the fact store has a newer deployment of the set than the attempt saw. That does not
    /// matter to a verdict on one operation.
    fn knows_newer_deployment(&self, listed: &ListedSet, attempt: &GateAttempt) -> bool {
        let Ok(read) = &attempt.outcome else {
            return false;
        };
        if !read.is_of_whole_set() {
            return false;
        }
        let Some(stored) = self
            .reader
            .fact_store
            .document_if_read_ok(&listed.summary.id)
        else {
            return false;
        };
        let Some(newest) = stored.deployments().next() else {
            return false;
        };
        read.deployed_at
            .is_none_or(|deployed_at| newest.created_at > deployed_at)
    }

    /// Returns a note if the set was asked for by name, and an unread list may hold another set
    /// with that name.
    ///
    /// It is only a note. If it changed the result, one administrator account without the reader
    /// role would stop every pipeline.
    fn warn_of_same_named_set(&self, id_or_name: &str, id: &SetId) -> Option<String> {
        let fleet = self.published.fleet();
        let knows_every_set = fleet
            .snapshot
            .blind_spots
            .completeness(Topic::SetLists)
            .is_complete();
        let was_asked_by_id = **id == *id_or_name;
        if knows_every_set || was_asked_by_id {
            return None;
        }
        Some(format!(
            "Not every list of StackSets could be read, so another set may have this name. \
             This is {id}."
        ))
    }
}

/// Reads the lists of sets that the poller watches into the fact store.
async fn read_watched_lists(reader: &Arc<Reader>, published: &PublishedFleet) -> SetListing {
    // Nothing may be recorded until the credentials are known to belong to this organization.
    if !reader.is_verified() {
        let verification = reader.verify_organization().await;
        if !matches!(verification, Ok(Verification::Confirmed(_))) {
            return SetListing::Incomplete;
        }
    }
    let admin_places = watched_admin_places(reader);
    let mut reads = Vec::new();
    for admin_place in &admin_places {
        reads.push(read_set_list(reader, admin_place, Priority::Urgent));
    }
    let lists = join_all(reads).await;

    // Until the first pass has ended, there may be administrators that have not been found yet.
    let knows_every_admin_place = published.status().progress.has_baseline;
    let has_read_any = lists.iter().any(|list| list.read.is_ok());
    let has_error = lists.iter().any(|list| list.read.state == ReadState::Error);
    if knows_every_admin_place && has_read_any && !has_error {
        SetListing::Complete
    } else {
        SetListing::Incomplete
    }
}

/// Makes an answer without a verdict. The next read must begin after this moment.
fn unknown_answer(reason: &str) -> Timed<Gate> {
    Timed {
        began: Instant::now(),
        value: Gate::unknown(reason),
    }
}
