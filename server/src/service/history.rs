//! Reads what changed and when. The history lives in the database, so it is paged there.

use std::sync::Arc;
use std::time::Duration;

use rollcall_core::assess::organization::{Directory, PlaceFilter};
use rollcall_core::model::words::list;
use rollcall_core::model::{AccountId, SetId, Time};
use rollcall_core::records::{Event, EventKind, RolloutSample};
use serde::Deserialize;

use super::error::{Error, Result};
use super::lookup::{is_set_id, set_id_prefix};
use crate::fleet::{Fleet, SearchPattern, SetLookupError};
use crate::store::{HistoryFilter, Store};

/// From the start of a minute to its last millisecond.
const REST_OF_MINUTE: Duration = Duration::from_millis(59_999);

/// A search looks at this many of the sets that were deleted last.
const MAX_DELETIONS_SEARCHED: usize = 5000;

/// The stored history, together with the fleet that gives names to its sets and accounts.
pub struct History {
    store: Store,
    fleet: Arc<Fleet>,
}

/// The parameters that filter the history, as they were typed.
#[derive(Default, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// A set's name or id. Both also work after the set is deleted.
    pub stackset: Option<String>,
    /// The kind of event.
    pub kind: Option<EventKind>,
    /// A finding's id.
    pub finding: Option<String>,
    /// At or after this time. One without an offset, or a date alone, is in UTC.
    pub since: Option<String>,
    /// At or before this time.
    pub until: Option<String>,
}

/// One page of the history.
pub struct HistoryPage {
    /// The events, newest first.
    pub events: Vec<Event>,
    /// The id to pass as `before` for the next page, or `None` if there are no older events.
    pub older: Option<String>,
}

impl History {
    pub(super) fn new(store: Store, fleet: Arc<Fleet>) -> Self {
        Self { store, fleet }
    }

    /// Turns a request's parameters into a filter for the database. An OU or a team stands for the
    /// accounts that are in it at present.
    pub async fn filter(&self, query: HistoryQuery, places: &PlaceFilter) -> Result<HistoryFilter> {
        if places.region.is_some() {
            return Err(Error::BadRequest(
                "History is not kept by region; leave that filter out.".to_owned(),
            ));
        }
        let stackset = match &query.stackset {
            Some(id_or_name) => Some(self.find_set_id_prefix(id_or_name).await?),
            None => None,
        };
        Ok(HistoryFilter {
            stackset,
            accounts: places.accounts(&self.fleet.snapshot.directory),
            kind: query.kind,
            finding: query.finding,
            since: query.since.as_deref().map(parse_since).transpose()?,
            until: query.until.as_deref().map(parse_until).transpose()?,
            includes_outages: true,
        })
    }

    /// Returns the id of a live set, or else how the ids of a deleted one begin.
    async fn find_set_id_prefix(&self, id_or_name: &str) -> Result<String> {
        let error = match self.fleet.find_set(id_or_name) {
            Ok((_, set)) => return Ok(set.summary.id.to_string()),
            Err(error) => error,
        };
        let may_be_deleted_set = matches!(error, SetLookupError::NotFound)
            && (is_set_id(id_or_name) || self.knows_set(id_or_name).await?);
        if may_be_deleted_set {
            Ok(set_id_prefix(id_or_name))
        } else {
            Err(Error::from_set_lookup(id_or_name, error))
        }
    }

    /// Whether there is any history of a set with this id or name.
    pub async fn knows_set(&self, id_or_name: &str) -> Result<bool> {
        let about_set = HistoryFilter {
            stackset: Some(set_id_prefix(id_or_name)),
            ..HistoryFilter::default()
        };
        let event_count = self.count(&about_set).await?;
        Ok(event_count > 0)
    }

    /// Returns the events about deleted sets whose name contains `text`, or whose id or ARN it is,
    /// newest first.
    pub async fn deletions_of_sets_named(&self, text: &str) -> Result<Vec<Event>> {
        let filter = HistoryFilter {
            kind: Some(EventKind::StacksetDeleted),
            ..HistoryFilter::default()
        };
        let mut events = self
            .store
            .history(&filter, None, MAX_DELETIONS_SEARCHED)
            .await?;
        let pattern = SearchPattern::new(Some(text));
        events.retain(|event| {
            let set = event.stackset.as_ref();
            set.is_some_and(|id| pattern.matches(id.name()) || id.is_given_by(text))
        });
        Ok(events)
    }

    /// Returns up to `size` events that are older than the event with the id `before`.
    pub async fn page(
        &self,
        filter: &HistoryFilter,
        before: Option<&str>,
        size: usize,
    ) -> Result<HistoryPage> {
        // One event more than the page holds shows whether there is a next page.
        let mut events = self.store.history(filter, before, size + 1).await?;
        let mut older = None;
        if events.len() > size {
            events.truncate(size);
            older = events.last().map(|event| event.id.clone());
        }
        if let Some(accounts) = &filter.accounts {
            for event in &mut events {
                narrow_failures(event, accounts, &self.fleet.snapshot.directory);
            }
        }
        Ok(HistoryPage { events, older })
    }

    /// Counts all the events that `filter` selects.
    pub async fn count(&self, filter: &HistoryFilter) -> Result<usize> {
        Ok(self.store.count_history(filter).await?)
    }

    /// Returns the newest `limit` samples of a set's instance counts, oldest first.
    pub async fn samples(&self, set: &SetId, limit: usize) -> Result<Vec<RolloutSample>> {
        Ok(self.store.samples(set, limit).await?)
    }
}

fn parse_since(text: &str) -> Result<Time> {
    Time::parse_user_input(text).map_err(|reason| Error::invalid_parameter("since", reason))
}

fn parse_until(text: &str) -> Result<Time> {
    let time =
        Time::parse_user_input(text).map_err(|reason| Error::invalid_parameter("until", reason))?;
    // The console shows times to the minute, so a time that is typed that way includes the whole
    // of its minute.
    let is_to_the_minute = text.len() == "2026-01-31T23:59".len();
    if is_to_the_minute {
        Ok(time + REST_OF_MINUTE)
    } else {
        Ok(time)
    }
}

/// Reduces the failures of a deployment's event to those in `accounts`, which are sorted, and adds
/// to its summary whether it failed in them. Events of other kinds are left alone.
fn narrow_failures(event: &mut Event, accounts: &[AccountId], directory: &Directory) {
    if event.kind != EventKind::DeploymentEnded {
        return;
    }
    let Some(failures) = &mut event.failures else {
        event
            .summary
            .push_str(". Whether it failed here is not known");
        return;
    };
    failures
        .failed
        .retain(|account| accounts.binary_search(account).is_ok());
    failures
        .cancelled
        .retain(|account| accounts.binary_search(account).is_ok());

    let remark = if !failures.failed.is_empty() {
        let names = name_accounts(&failures.failed, directory);
        format!(". It failed in {names}")
    } else if !failures.cancelled.is_empty() {
        let names = name_accounts(&failures.cancelled, directory);
        format!(". It was cancelled before it reached {names}")
    } else {
        ". It did not fail here".to_owned()
    };
    event.summary.push_str(&remark);
}

fn name_accounts(accounts: &[AccountId], directory: &Directory) -> String {
    list(accounts.iter().map(|account| directory.label(account)))
}
