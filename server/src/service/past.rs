//! Lists a set's targets as Rollcall knew them at an earlier time, with the accounts and OUs of
//! that time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rollcall_core::assess::organization::{Directory, PlaceFilter};
use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::assess::stackset::target::{HasRelease, TargetState};
use rollcall_core::model::{AccountId, MINUTE, Organization, Place, Region, SetId, Time};
use rollcall_core::records::{Interval, PastRow, PastSet, TREE_SUBJECT};
use serde::de::DeserializeOwned;

use super::error::{Error, Result};
use super::lookup::{find_stage, find_unit, set_id_prefix};
use super::place_query::PlaceQuery;
use super::viewer::Viewer;
use crate::fleet::{
    Fleet, SearchPattern, SetLookupError, TargetQuery, filter_allows, filter_allows_optional,
};
use crate::store::NextInterval;
use crate::wire::{Drift, Target};

/// How far in the future a time may lie, and still be answered.
const FUTURE_TOLERANCE: Duration = MINUTE;
/// How far the stored past may lag behind a set's latest read. While a deployment runs, its set is
/// recorded only every five minutes.
const MAX_RECORDING_LAG: Duration = MINUTE.saturating_mul(6);

/// A set's targets at an earlier time.
pub struct PastTargets {
    /// The time that was asked about.
    pub at: Time,
    /// The targets, in order of account and region.
    pub rows: Vec<Target>,
    /// The latest time, up to `at`, at which the set was seen like this.
    pub read_at: Time,
    /// Whether Rollcall was watching the set at `at`. If not, the rows hold only for `read_at`.
    pub was_watched: bool,
    /// Whether `at` lies between two records of a running deployment. The rows then have every
    /// failure that had been seen, but any other row holds only for `read_at`.
    pub is_between_records: bool,
    /// Why accounts without an instance may be missing from the rows.
    pub coverage_doubt: Option<String>,
}

impl PastTargets {
    /// Counts the reasons why the rows may be incomplete or old.
    pub fn unread(&self) -> usize {
        let mut reasons = 0;
        if !self.was_watched || self.is_between_records {
            reasons += 1;
        }
        if self.coverage_doubt.is_some() {
            reasons += 1;
        }
        reasons
    }
}

/// Lists the targets that a set had at the time `typed_time`. It also works for a set that has been
/// deleted since.
pub async fn targets_at(
    viewer: &Viewer,
    id_or_name: &str,
    typed_time: &str,
    places: &PlaceQuery,
    query: &TargetQuery,
) -> Result<PastTargets> {
    let time = parse_past_time("at", typed_time)?;
    if query.sort.is_some() {
        return Err(Error::BadRequest(
            "The past comes in order of account and region; leave out sort.".to_owned(),
        ));
    }
    refuse_ambiguous_set(viewer, id_or_name)?;

    let past = load_past(viewer, id_or_name, time).await?;
    let filter = resolve_places(places, &past)?;
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for row in &past.set.rows {
        let is_selected = filter.matches(&place_of(row), &past.directory)
            && matches_query(row, query)
            && pattern.matches_target(&past.directory, &row.account, row.reason.as_deref());
        if is_selected {
            rows.push(past.to_target(row, time));
        }
    }
    Ok(PastTargets {
        at: time,
        rows,
        read_at: past.read_at,
        was_watched: past.was_watched,
        is_between_records: past.is_between_records,
        coverage_doubt: past.doubt_about(&filter),
    })
}

/// Fails if several sets have this name. A set that has been deleted may still have a past.
pub(super) fn refuse_ambiguous_set(viewer: &Viewer, id_or_name: &str) -> Result<()> {
    match viewer.fleet.find_set(id_or_name) {
        Err(SetLookupError::Ambiguous(ids)) => Err(Error::Ambiguous(ids)),
        _ => Ok(()),
    }
}

pub(super) fn parse_past_time(parameter: &str, text: &str) -> Result<Time> {
    let time = Time::parse_user_input(text)
        .map_err(|reason| Error::invalid_parameter(parameter, reason))?;
    if time > Time::now() + FUTURE_TOLERANCE {
        return Err(Error::BadRequest(format!(
            "{} is still to come; give an earlier time.",
            time.to_the_minute()
        )));
    }
    Ok(time)
}

/// What the database holds about one set, and about the organization, at one time.
pub(super) struct StoredPast {
    pub set_id: SetId,
    pub set: PastSet,
    /// The accounts and OUs of that time, with teams and stages assigned by today's settings.
    pub directory: Directory,
    read_at: Time,
    pub was_watched: bool,
    is_between_records: bool,
    /// The places whose failure was stored as soon as it was seen, in a supplement.
    new_failures: BTreeSet<Place>,
}

impl StoredPast {
    /// Says why accounts that `filter` should select may be missing from the rows.
    pub fn doubt_about(&self, filter: &PlaceFilter) -> Option<String> {
        let stages = &self.directory.stages;
        let stage_doubt = filter.stage.and_then(|stage| stages.why_incomplete(stage));
        stage_doubt.or_else(|| self.set.coverage_doubt.clone())
    }

    fn to_target(&self, row: &PastRow, as_of: Time) -> Target {
        let state = TargetState::from(row.state);
        let stack_check = row.stack_check.map(StackCheck::from);
        let is_between_records =
            self.is_between_records && !self.new_failures.contains(&place_of(row));
        let is_watched = self.was_watched && !is_between_records;
        let drift = row.drift.as_ref().map(|status| Drift {
            status: status.to_string(),
            checked_at: None,
        });
        let differences = row.differing_parameters.as_deref();

        Target {
            has_release: Some(HasRelease::new(state, stack_check, is_watched).into()),
            drift,
            differing_parameters: differences.map(|all| all.iter().map(Into::into).collect()),
            organization: Some(self.directory.organization.id.to_string()),
            as_of: Some(as_of),
            account_id: row.account.clone(),
            account_name: self.directory.account_name(&row.account).map(str::to_owned),
            ou_path: self.directory.account_path(&row.account).map(str::to_owned),
            region: row.region.clone(),
            state: state.into(),
            stack_check: stack_check.map(Into::into),
            reason: row.reason.as_deref().map(str::to_owned),
            revision: row.revision.as_deref().map(str::to_owned),
            read_at: Some(self.read_at),
            watched: is_watched,
            between_records: is_between_records,
            stackset_name: self.set_id.name().to_owned(),
        }
    }

    fn knows_account(&self, id: &AccountId) -> bool {
        self.directory.account(id).is_some() || self.set.rows.iter().any(|row| row.account == *id)
    }

    fn uses_region(&self, region: &Region) -> bool {
        self.set.rows.iter().any(|row| row.region == *region)
    }
}

/// Loads the last intervals of the set and of the tree that began by `time`.
pub(super) async fn load_past(viewer: &Viewer, id_or_name: &str, time: Time) -> Result<StoredPast> {
    let store = &viewer.service.store;
    let Some(found_set) = store.interval_at(&set_id_prefix(id_or_name), time).await? else {
        return Err(no_record(id_or_name, time));
    };
    let Some(found_tree) = store.interval_at(TREE_SUBJECT, time).await? else {
        return Err(no_record(id_or_name, time));
    };
    let set_interval = found_set.interval;
    let mut set: PastSet = decode(&set_interval)?;
    let supplements = store.supplements_to(&set_interval, time).await?;
    let new_failures = apply_supplements(&mut set, &supplements)?;
    let last_record = supplements.last().unwrap_or(&set_interval);
    let tree: Organization = decode(&found_tree.interval)?;
    let declarations = &viewer.settings().declarations;

    // An interval ends at the last read that confirmed it. The time after that was watched if
    // Rollcall went on reading until the next interval, or is reading still.
    let was_watched_afterwards = match found_set.next {
        NextInterval::WithoutGap => true,
        NextInterval::AfterGap => false,
        NextInterval::Absent => is_still_watched(&viewer.fleet, &set_interval),
    };
    let is_recorded = time <= last_record.seen_until;
    let is_between_records = !is_recorded && was_watched_afterwards && set.shows_deployment();
    Ok(StoredPast {
        set_id: SetId::from(set_interval.subject.as_str()),
        set,
        directory: declarations.apply_to(Directory::new(Arc::new(tree))),
        read_at: time.min(last_record.seen_until),
        was_watched: is_recorded || was_watched_afterwards,
        is_between_records,
        new_failures,
    })
}

/// Puts the rows of `supplements` into `set`, in place of its older rows for the same places.
/// Returns the places where those rows show a failure.
fn apply_supplements(set: &mut PastSet, supplements: &[Interval]) -> Result<BTreeSet<Place>> {
    let mut newer_rows = BTreeMap::new();
    for supplement in supplements {
        let changes: PastSet = decode(supplement)?;
        set.coverage_doubt = changes.coverage_doubt;
        for row in changes.rows {
            newer_rows.insert(place_of(&row), row);
        }
    }

    set.rows
        .retain(|row| !newer_rows.contains_key(&place_of(row)));
    let mut failures = BTreeSet::new();
    for (place, row) in newer_rows {
        if row.is_failure() {
            failures.insert(place);
        }
        set.rows.push(row);
    }
    set.rows.sort_by_key(place_of);
    Ok(failures)
}

pub(super) fn place_of(row: &PastRow) -> Place {
    Place::new(&row.account, &row.region)
}

fn no_record(id_or_name: &str, time: Time) -> Error {
    Error::NotFound(format!(
        "Rollcall has no record of {id_or_name} by {}: it had not read the set yet, or no longer \
         keeps that time.",
        time.readable()
    ))
}

fn decode<Document: DeserializeOwned>(interval: &Interval) -> Result<Document> {
    let document = interval
        .document
        .as_ref()
        .and_then(|stored| stored.decode());
    document.ok_or_else(|| {
        Error::Unavailable("What was stored of that time is damaged; ask about another.".to_owned())
    })
}

/// Whether the set of `last_interval` is being read, and its stored past is keeping up.
fn is_still_watched(fleet: &Fleet, last_interval: &Interval) -> bool {
    let Some(set) = fleet.snapshot.set(&last_interval.subject) else {
        return false;
    };
    let last_read_at = set.observed.read.last_success_at;
    let is_keeping_up =
        last_read_at.is_none_or(|read_at| read_at <= last_interval.seen_until + MAX_RECORDING_LAG);
    set.rollout().is_confirmed() && is_keeping_up
}

/// Looks up the place parameters in the organization of that time. One that named nothing then is
/// refused, because the empty list would look like an all-clear.
pub(super) fn resolve_places(query: &PlaceQuery, past: &StoredPast) -> Result<PlaceFilter> {
    let mut filter = PlaceFilter::default();
    if let Some(text) = &query.account {
        match AccountId::parse(text) {
            Ok(id) if past.knows_account(&id) => filter.account = Some(id),
            _ => return Err(not_known_then(text)),
        }
    }
    if let Some(text) = &query.region {
        match Region::parse(text) {
            Ok(region) if past.uses_region(&region) => filter.region = Some(region),
            _ => return Err(not_known_then(text)),
        }
    }
    if let Some(name) = &query.team {
        match past.directory.teams.find(name) {
            Some(team) => filter.team = Some(team.clone()),
            None => return Err(not_known_then(name)),
        }
    }
    if let Some(name) = &query.stage {
        filter.stage = Some(find_stage(&past.directory, name)?);
    }
    if let Some(id_or_path) = &query.ou {
        if past.directory.find_units(id_or_path).is_empty() {
            return Err(Error::BadRequest(format!(
                "There was no OU {id_or_path:?} at that time; give its id, or its path of then."
            )));
        }
        filter.ou = Some(find_unit(&past.directory, id_or_path)?);
    }
    Ok(filter)
}

fn not_known_then(name: &str) -> Error {
    Error::BadRequest(format!("{name} was not known at that time; check it."))
}

fn matches_query(row: &PastRow, query: &TargetQuery) -> bool {
    let state = TargetState::from(row.state);
    let stack_check = row.stack_check.map(StackCheck::from);
    let has_broken_stack = stack_check.is_some_and(|check| StackCheck::BROKEN.contains(&check));
    // The states are declared worst first, and `Pending` is the last that counts as behind.
    let is_behind = state <= TargetState::Pending || has_broken_stack;
    filter_allows(query.state, state)
        && filter_allows(query.behind, is_behind)
        && filter_allows_optional(query.stack_check, stack_check)
        && filter_allows_optional(query.revision.as_deref(), row.revision.as_deref())
}
