//! What both the API and the console do on a request: look things up, mute, plan and predict.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::App;
use super::error::{Error, Result};
use crate::assess::organization::StackRef;
use crate::assess::preflight::{self, Prediction, Present, Proposal};
use crate::assess::stackset::planner::Plan;
use crate::assess::stackset::tolerance::validate;
use crate::assess::stackset::{AssessedSet, outcome};
use crate::assess::template::Template;
use crate::collect::OnDemandError;
use crate::fleet::Fleet;
use crate::model::{Account, AccountId, DAY, Operation, OperationReport, Place, Preferences, Region, Time};
use crate::records::{Event, EventKind, Mute, PublishedFinding};
use crate::store::HistoryFilter;

const MAX_REASON: usize = 500;

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub struct StackPath {
    pub account: AccountId,
    pub region: Region,
    pub name: String,
}

pub fn find_set<'a>(fleet: &'a Fleet, key: &str) -> Result<(usize, &'a AssessedSet)> {
    fleet.find_set(key).map_err(|error| Error::of_set(key, error))
}

pub fn find_account<'a>(fleet: &'a Fleet, id: &AccountId) -> Result<&'a Account> {
    fleet.directory.account(id).ok_or_else(|| Error::NotFound(format!("The organization has no account {id}.")))
}

pub fn find_stack(fleet: &Fleet, path: &StackPath) -> Result<StackRef> {
    let place = Place::new(&path.account, &path.region);
    fleet.sites.find_stack(&place, &path.name).ok_or_else(|| {
        Error::NotFound(match fleet.sites.site(&place).map(|site| &site.observed.read) {
            Some(read) if read.is_ok() => format!("{place} has no stack called {}.", path.name),
            _ => format!("No stack called {} is known, but {place} has not been read.", path.name),
        })
    })
}

/// With its results counted. A failed read falls back on what is stored, and is given beside it.
pub async fn read_operation(
    app: &App,
    set: &AssessedSet,
    id: &str,
) -> Result<(Operation, Result<Arc<OperationReport>, OnDemandError>)> {
    let stored = set.data().and_then(|data| data.operation(id));
    let is_plausible =
        (1..=128).contains(&id.len()) && id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    if stored.is_none() && !is_plausible {
        return Err(Error::NotFound(format!("{} has no operation {id}.", set.summary.name)));
    }
    match (app.collector.on_demand.operation(set, id).await, stored) {
        (Ok(report), _) => {
            let outcome = Some(outcome::from_results(&report.operation, &report.results));
            Ok((Operation { outcome, ..report.operation.clone() }, Ok(report)))
        }
        (Err(error), Some(stored)) => Ok((stored.clone(), Err(error))),
        (Err(error), None) => Err(error.into()),
    }
}

/// Without sign-in there is nobody for the history to name, so it records nothing.
pub async fn refresh(app: &App, is_full: bool, by: String) -> Result<u64> {
    Ok(app.collector.refresh(is_full, app.authenticator().map(|_| by)).await?)
}

/// Mutes the finding with this reason and end, or unmutes it without them.
pub async fn set_mute(app: &App, id: &str, by: String, terms: Option<(String, Time)>) -> Result<PublishedFinding> {
    let (fleet, now) = (app.fleet(), Time::now());
    let open = fleet
        .finding(id)
        .ok_or_else(|| Error::NotFound(format!("No open finding has the id {id}; it may have been resolved.")))?;
    let mute = match terms.map(|(reason, until)| (reason.trim().to_owned(), until)) {
        Some((reason, _)) if reason.is_empty() || reason.chars().count() > MAX_REASON => {
            return Err(Error::BadRequest(format!("A mute needs a reason, of at most {MAX_REASON} characters.")));
        }
        Some((_, until)) if until <= now || until > now + DAY * 365 * 1000 => {
            return Err(Error::BadRequest("A mute must end in the future; give a later `until`.".to_owned()));
        }
        terms => terms.map(|(reason, until)| Mute { reason, until, by: by.clone(), extent: open.finding.extent }),
    };
    let (kind, summary) = match &mute {
        Some(mute) => (
            EventKind::FindingMuted,
            format!("Muted until {} ({}): {}", mute.until.readable(), mute.reason, open.finding.title),
        ),
        None => (EventKind::FindingUnmuted, format!("Unmuted: {}", open.finding.title)),
    };
    let event = Event { actor: Some(by), ..Event::about_finding(now, kind, &open.finding, summary) };
    app.store.set_mute(id, mute.as_ref(), event).await?;
    app.collector.reload_mutes().await?;
    Ok(open.published(mute.as_ref()))
}

pub fn plan(accounts: usize, regions: usize, preferences: &Preferences) -> Result<Plan> {
    if !(1..=1_000_000).contains(&accounts) || !(1..=1000).contains(&regions) {
        return Err(Error::BadRequest("accounts must be from 1 to 1,000,000, and regions from 1 to 1,000.".to_owned()));
    }
    validate(preferences).map_err(Error::BadRequest)?;
    Ok(Plan::new(accounts, regions, preferences))
}

pub async fn predict(
    app: &App,
    set: &str,
    source: String,
    parameters: BTreeMap<String, String>,
    preferences: Option<Preferences>,
) -> Result<Prediction> {
    let fleet = app.fleet();
    let (position, set) = find_set(&fleet, set)?;
    preferences.iter().try_for_each(validate).map_err(Error::BadRequest)?;
    let slot = app
        .predictions
        .clone()
        .try_acquire_owned()
        .map_err(|_| Error::Busy("Too many predictions are running; try again in a moment.".to_owned()))?;
    let (template, slot) = off_the_workers(move || Ok((Template::parse(&source)?, slot))).await?;
    // Without the present template, more is undecided and nothing is guessed.
    let described = match app.collector.on_demand.definition(set).await {
        Err(busy @ OnDemandError::Busy) => return Err(busy.into()),
        Err(error) if set.data().is_none_or(|data| data.definition.arn.is_none()) => {
            return Err(Error::Upstream(error.to_string()));
        }
        described => described.ok(),
    };
    off_the_workers(move || {
        let (set, _slot) = (&fleet.sets[position], slot);
        let running = described.as_ref().and_then(|described| Template::parse(described.1.as_ref()?).ok());
        let definition = described
            .as_ref()
            .map(|described| &described.0)
            .or(set.data().map(|data| &data.definition))
            .cloned()
            .unwrap_or_default();
        let present = Present { template: running.as_ref(), parameters: &definition.parameters };
        Ok(preflight::predict(
            &fleet,
            set,
            &present,
            &Proposal { template: &template, parameters: &parameters, preferences: preferences.as_ref() },
        )?)
    })
    .await
}

async fn off_the_workers<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.into()))?
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// A set's name, or its id, which also works after the set is deleted.
    pub stackset: Option<String>,
    #[serde(default, deserialize_with = "crate::fleet::account")]
    pub account: Option<AccountId>,
    pub kind: Option<EventKind>,
}

impl HistoryQuery {
    pub fn resolve(self, fleet: &Fleet) -> Result<HistoryFilter> {
        let id_of = |key: String| {
            if key.contains(':') {
                Ok(key.as_str().into())
            } else {
                find_set(fleet, &key).map(|(_, set)| set.summary.id.clone())
            }
        };
        Ok(HistoryFilter { stackset: self.stackset.map(id_of).transpose()?, account: self.account, kind: self.kind })
    }
}
