//! Predictions and plans.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::details::{DetailError, Details};
use super::error::{Error, Result};
use super::lookup::find_set;
use crate::assess::preflight::{self, Prediction, Present, Proposal};
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::planner::Plan;
use crate::assess::stackset::tolerance::validate;
use crate::assess::template::Template;
use crate::fleet::Fleet;
use crate::model::{Definition, Preferences};
use crate::wire::PreflightRequest;
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// Predictions take a core each, so only a few may run or wait.
const AT_ONCE: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(15);

pub struct Predictor {
    details: Arc<Details>,
    slots: Arc<Semaphore>,
}

impl Predictor {
    pub fn new(details: Arc<Details>) -> Self {
        Self { details, slots: Arc::new(Semaphore::new(AT_ONCE)) }
    }

    pub async fn predict(&self, fleet: Arc<Fleet>, set: &str, request: PreflightRequest) -> Result<Prediction> {
        let (position, set) = find_set(&fleet, set)?;
        let (parameters, preferences) = (request.parameters.unwrap_or_default(), request.preferences.map(Into::into));
        preferences.iter().try_for_each(validate).map_err(Error::BadRequest)?;
        let busy = |_| Error::Busy("Too many predictions are running; try again in a moment.".to_owned());
        let slot = self.slots.clone().try_acquire_owned().map_err(busy)?;
        let (template, slot) = off_the_workers(move || Ok((Template::parse(&request.template)?, slot))).await?;
        let (definition, running) = self.present(set).await?;
        // Dropped with the request, if its caller leaves.
        let (abandoned, deadline) = (CancellationToken::new(), Instant::now() + TIME_LIMIT);
        let _while_awaited = abandoned.clone().drop_guard();
        off_the_workers(move || {
            let is_wanted = || !abandoned.is_cancelled() && Instant::now() < deadline;
            let _slot = slot;
            let running = running.and_then(|source| Template::parse(&source).ok());
            let present = Present { template: running.as_ref(), parameters: &definition.parameters };
            let proposal = Proposal { template: &template, parameters: &parameters, preferences: preferences.as_ref() };
            Ok(preflight::predict(&fleet.snapshot, &fleet.snapshot.sets[position], &present, &proposal, is_wanted)?)
        })
        .await
    }

    /// The set's parameters and template. With only the stored parameters, more is undecided and nothing is guessed.
    async fn present(&self, set: &AssessedSet) -> Result<(Definition, Option<String>)> {
        let stored = set.data().map(|data| &data.definition).filter(|definition| definition.arn.is_some());
        match (self.details.definition(set).await, stored) {
            (Ok(described), _) => Ok((*described).clone()),
            (Err(busy @ DetailError::Busy), _) => Err(busy.into()),
            (Err(_), Some(stored)) => Ok((stored.clone(), None)),
            (Err(error), None) => Err(Error::Upstream(error.to_string())),
        }
    }
}

pub fn plan(accounts: usize, regions: usize, preferences: &Preferences) -> Result<Plan> {
    if !(1..=1_000_000).contains(&accounts) || !(1..=1000).contains(&regions) {
        return Err(Error::BadRequest("accounts must be from 1 to 1,000,000, and regions from 1 to 1,000.".to_owned()));
    }
    validate(preferences).map_err(Error::BadRequest)?;
    Ok(Plan::new(accounts, regions, preferences))
}

async fn off_the_workers<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.into()))?
}
