//! Decides when to store what each set looks like, so that an auditor can ask about any past day.
//!
//! The past is stored as intervals. A set gets a new interval, with a full document, when it
//! changes. While it stays the same, only the end of its latest interval moves.
//!
//! A running deployment changes its set too often for that, so it gets an interval only every few
//! minutes. A failure in between is stored at once, in a supplement that has only the changed rows.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::past_format::to_past_set;
use crate::assess::organization::Inventories;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::members::Members;
use crate::assess::stackset::{AssessedSet, Verdict};
use crate::model::{MINUTE, Organization, SetId, Time, hash_of, to_json};
use crate::records::{GzippedJson, Interval, PastRow, PastSet, TREE_SUBJECT, supplement_subject};

/// While a deployment runs, its set gets a new interval no more often than this.
const MIN_INTERVAL_WHILE_DEPLOYING: Duration = Duration::from_secs(5 * 60);

/// When only a set's member stacks change, the set gets a new interval no more often than this.
const MIN_INTERVAL_WHILE_STACKS_ARRIVE: Duration = MINUTE;

/// After a failed read, a set counts as watched throughout only if its good reads are this close.
const MAX_READ_GAP_AFTER_FAILURE: Duration = MINUTE;

/// Where collection stands when the past is recorded.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordingOccasion {
    /// A pass has just ended, so a change to a set's member stacks is stored at once.
    EndOfPass,
    /// More member stacks may be about to be read, so such a change can wait for them.
    Ordinary,
}

/// Remembers the latest interval of each set and of the tree, and produces the next ones.
///
/// A recorder starts empty in each process, so the time before the process began is never taken
/// for time during which Rollcall was watching.
#[derive(Default)]
pub struct PastRecorder {
    latest_intervals: HashMap<SetId, LatestInterval>,
    /// The tree that was last examined. Only its address is used.
    last_tree: Weak<Organization>,
    /// The hash of that tree's JSON.
    last_tree_hash: u64,
    /// The time of the latest call, by which a clock that has been set back is noticed.
    last_recorded_at: Option<Time>,
}

impl PastRecorder {
    /// Returns the intervals to store for `snapshot`: new ones, and extensions of stored ones.
    ///
    /// If two reads of a set are more than `max_read_gap` apart, the set counts as not watched
    /// between them.
    pub fn record(
        &mut self,
        snapshot: &Snapshot,
        now: Time,
        max_read_gap: Duration,
        occasion: RecordingOccasion,
    ) -> Vec<Interval> {
        // After the clock has been set back, the latest intervals cannot be continued.
        if self.last_recorded_at.is_some_and(|last| now < last) {
            *self = Self::default();
        }
        self.last_recorded_at = Some(now);

        // Forget the sets that no longer exist.
        self.latest_intervals
            .retain(|id, _| snapshot.set(id).is_some());

        let mut intervals = Vec::new();
        if let Some(interval) = self.record_tree(snapshot, now) {
            intervals.push(interval);
        }
        for set in &snapshot.sets {
            if let Some(interval) =
                self.record_set(set, &snapshot.inventories, now, max_read_gap, occasion)
            {
                intervals.push(interval);
            }
        }
        intervals
    }

    /// Returns a new interval for the organization's tree, if the tree has changed.
    fn record_tree(&mut self, snapshot: &Snapshot, now: Time) -> Option<Interval> {
        let tree = &snapshot.directory.organization;
        // A new interval replaces any that is dated later, so none is made on a clock that is far
        // off. By such a clock, the read of the tree is overdue.
        let is_tree_fresh = snapshot.directory.is_known() && snapshot.organization_read.is_ok();
        if !is_tree_fresh || is_same_allocation(&self.last_tree, tree) {
            return None;
        }
        self.last_tree = Arc::downgrade(tree);

        let hash = hash_of(&to_json(tree));
        if hash == self.last_tree_hash {
            return None;
        }
        self.last_tree_hash = hash;

        Some(Interval {
            subject: TREE_SUBJECT.to_owned(),
            seen_from: now,
            seen_until: now,
            is_resumed: false,
            document: Some(GzippedJson::new(tree)),
        })
    }

    /// Returns what to store for one set: a new interval, an extension of its latest, a supplement
    /// to that, or nothing.
    ///
    /// An interval asserts that the set looked a certain way for its whole length, so it may only
    /// be extended over time in which the set was read regularly and seen not to change. A failed
    /// read therefore stores nothing, and a gap in the reads starts a new interval even if the set
    /// looks the same. Against that, each new interval costs a whole document, so a change that
    /// follows closely on the last one is put off. The latest interval is not extended meanwhile,
    /// and a later call stores the change. Only a failure during a deployment is never put off.
    fn record_set(
        &mut self,
        set: &AssessedSet,
        inventories: &Inventories,
        now: Time,
        max_read_gap: Duration,
        occasion: RecordingOccasion,
    ) -> Option<Interval> {
        let id = &set.summary.id;
        let latest = self.latest_intervals.get_mut(id);

        // 1. Without a fresh read, nothing is known about the present. A read that is dated in the
        // future was made before the clock was set back.
        let Some(read_at) = confirmed_read_time(set).filter(|&read_at| read_at <= now) else {
            if let Some(latest) = latest {
                latest.has_read_failed_since = true;
            }
            return None;
        };

        // 2. If the set was not being watched, watching resumes with a new interval.
        let watched = latest.filter(|latest| latest.is_watched_until(read_at, max_read_gap));
        let Some(latest) = watched else {
            let mut interval = self.start_interval(set, to_past_set(set, inventories), now);
            interval.is_resumed = true;
            return Some(interval);
        };

        // 3. The very same verdicts mean that nothing has changed, and cost nothing to compare.
        if !latest.has_supplement && latest.has_same_verdict(set) && latest.has_same_members(set) {
            return latest.extend(set, read_at);
        }

        // 4. The set may have changed. Put that off if the latest interval has only just begun.
        if latest.is_in_middle_of_deployment(set, now) {
            return latest.supplement_if_failed(set, to_past_set(set, inventories), now);
        }
        if latest.are_stacks_arriving(set, now, occasion) {
            return None;
        }

        // 5. Verdicts that were computed afresh may still give the same document.
        let document = to_past_set(set, inventories);
        if !latest.has_supplement && hash_of(&document) == latest.document_hash {
            return latest.extend(set, read_at);
        }

        Some(self.start_interval(set, document, now))
    }

    /// Starts a new interval for `set`, and returns it with its document.
    fn start_interval(&mut self, set: &AssessedSet, document: PastSet, now: Time) -> Interval {
        let stored_row_hashes = if document.is_deploying {
            hash_rows(&document.rows)
        } else {
            HashSet::new()
        };
        let latest = LatestInterval {
            verdict: Arc::downgrade(&set.verdict),
            members: Arc::downgrade(&set.members),
            document_hash: hash_of(&document),
            began_during_deployment: document.is_deploying,
            stored_row_hashes,
            has_supplement: false,
            seen_from: now,
            seen_until: now,
            has_read_failed_since: false,
        };
        self.latest_intervals.insert(set.summary.id.clone(), latest);
        Interval {
            subject: set.summary.id.to_string(),
            seen_from: now,
            seen_until: now,
            is_resumed: false,
            document: Some(GzippedJson::new(&document)),
        }
    }
}

/// What the recorder remembers about a set's latest interval.
struct LatestInterval {
    /// The verdict that last matched the interval's document. Only its address is used.
    verdict: Weak<Verdict>,
    /// The member stacks that last matched the interval's document. Only their address is used.
    members: Weak<Members>,
    document_hash: u64,
    began_during_deployment: bool,
    /// The hash of each row as it was last stored, in the document or in a supplement. The hashes
    /// are kept only if the interval began during a deployment.
    stored_row_hashes: HashSet<u64>,
    /// Whether a supplement has been stored, after which the document no longer describes the set.
    has_supplement: bool,
    seen_from: Time,
    seen_until: Time,
    /// Whether the set has lacked a fresh read since it last matched the interval's document.
    has_read_failed_since: bool,
}

impl LatestInterval {
    /// Returns whether a read at `read_at` follows this interval closely enough for the set to
    /// count as watched in between.
    fn is_watched_until(&self, read_at: Time, max_read_gap: Duration) -> bool {
        let allowed_gap = if self.has_read_failed_since {
            MAX_READ_GAP_AFTER_FAILURE
        } else {
            max_read_gap
        };
        read_at.since(self.seen_until) <= allowed_gap
    }

    fn has_same_verdict(&self, set: &AssessedSet) -> bool {
        is_same_allocation(&self.verdict, &set.verdict)
    }

    fn has_same_members(&self, set: &AssessedSet) -> bool {
        is_same_allocation(&self.members, &set.members)
    }

    /// Returns whether a change to `set` is one more step of a deployment that was stored recently.
    /// The start and the end of a deployment get an interval at once, but the steps do not.
    fn is_in_middle_of_deployment(&self, set: &AssessedSet, now: Time) -> bool {
        let is_still_deploying = self.began_during_deployment && set.active_deployment().is_some();
        is_still_deploying && now.since(self.seen_from) < MIN_INTERVAL_WHILE_DEPLOYING
    }

    /// Returns whether a change to `set` should wait for more of its member stacks. A pass reads
    /// those one after another, and each would otherwise get an interval of its own.
    fn are_stacks_arriving(
        &self,
        set: &AssessedSet,
        now: Time,
        occasion: RecordingOccasion,
    ) -> bool {
        self.has_same_verdict(set)
            && occasion != RecordingOccasion::EndOfPass
            && now.since(self.seen_from) < MIN_INTERVAL_WHILE_STACKS_ARRIVE
    }

    /// Returns a supplement if `set` has a failure that is not stored yet. The supplement also has
    /// every other row that has changed, so that the rows of one moment agree with each other.
    fn supplement_if_failed(
        &mut self,
        set: &AssessedSet,
        present: PastSet,
        now: Time,
    ) -> Option<Interval> {
        let mut changed_rows = Vec::new();
        for row in &present.rows {
            if !self.stored_row_hashes.contains(&hash_of(row)) {
                changed_rows.push(row.clone());
            }
        }
        if !changed_rows.iter().any(PastRow::is_failure) {
            return None;
        }

        self.stored_row_hashes = hash_rows(&present.rows);
        self.has_supplement = true;
        let document = PastSet {
            rows: changed_rows,
            ..present
        };
        Some(Interval {
            subject: supplement_subject(&set.summary.id),
            seen_from: now,
            seen_until: now,
            is_resumed: false,
            document: Some(GzippedJson::new(&document)),
        })
    }

    /// Records that `set` still matched this interval at `read_at`. Returns the extension to store,
    /// or `None` if the interval already reaches that far.
    fn extend(&mut self, set: &AssessedSet, read_at: Time) -> Option<Interval> {
        self.verdict = Arc::downgrade(&set.verdict);
        self.members = Arc::downgrade(&set.members);
        self.has_read_failed_since = false;

        if read_at <= self.seen_until {
            return None;
        }
        self.seen_until = read_at;
        Some(Interval {
            subject: set.summary.id.to_string(),
            seen_from: self.seen_from,
            seen_until: self.seen_until,
            is_resumed: false,
            document: None,
        })
    }
}

fn hash_rows(rows: &[PastRow]) -> HashSet<u64> {
    rows.iter().map(hash_of).collect()
}

/// Returns when the set was last read, provided that this process made the read and that the
/// set's rollout state is known to be up to date.
fn confirmed_read_time(set: &AssessedSet) -> Option<Time> {
    let read = &set.observed.read;
    let was_read_by_this_process = read.tried_instant.is_some();
    if was_read_by_this_process && set.rollout().is_confirmed() {
        read.last_success_at
    } else {
        None
    }
}

/// Returns whether both point to the same value. A `Weak` keeps its allocation reserved, so the
/// address cannot have been reused for another value.
fn is_same_allocation<T>(earlier: &Weak<T>, present: &Arc<T>) -> bool {
    earlier.as_ptr() == Arc::as_ptr(present)
}
