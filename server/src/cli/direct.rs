//! Implements `--direct`. It reads only what one command needs from AWS, keeps it in memory, and
//! answers with the server's own router, so that both ways give the same answers.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use indicatif::{ProgressBar, ProgressStyle};
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::organization::TeamRules;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::model::{DAY, ListedSet, Place};
use rollcall_core::records::Role;
use strum::VariantArray;
use tokio_util::sync::CancellationToken;

use super::client::ClientError;
use crate::aws::{Api, Aws, AwsFailure, Endpoint};
use crate::collect::read::{Reader, read_members, read_regions, read_sets};
use crate::collect::{CollectSettings, Collector};
use crate::config::ReadingFlags;
use crate::fleet::Fleet;
use crate::service::{self, Service, Viewer};
use crate::store::Store;
use crate::web::{self, Access, App};
use crate::wire::PreflightRequest;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(2);

/// What must be read from AWS before a command can be answered. A set is given by name or id.
#[derive(Clone, Copy)]
pub enum ReadScope<'a> {
    EverySet,
    Set(&'a str),
    /// The set, for a command that waits until `deadline` anyway. Such a command can outlast a
    /// fault in AWS.
    Rollout {
        set: &'a str,
        deadline: Instant,
    },
    /// The set, and the stacks of the accounts that this update of it would reach.
    Update(SetRequest<'a>),
    /// Every set, and the stacks of the account with this name or id.
    Account(&'a str),
    /// All that a pass reads.
    Everything,
}

/// A request for a prediction, with the name or id of its set.
#[derive(Clone, Copy)]
pub struct SetRequest<'a> {
    pub set: &'a str,
    pub request: &'a PreflightRequest,
}

/// Holds what has been read from AWS, and reads more on request.
pub struct DirectReader {
    collector: Collector,
    service: Arc<Service>,
}

impl DirectReader {
    /// Reads `scope` from AWS.
    pub async fn start(
        reading: &ReadingFlags,
        endpoint: Endpoint,
        declarations: Declarations,
        scope: ReadScope<'_>,
    ) -> anyhow::Result<Self> {
        let aws = Aws::new(reading.aws_settings(), endpoint).await?;
        let store = Store::in_memory().await?;
        let settings = collect_settings(reading, declarations, scope);
        let collector = Collector::load(aws, store.clone(), settings).await?;
        let no_deliveries = Arc::default();
        let service = Arc::new(Service::new(collector.clone(), store, no_deliveries));

        let reader = Self { collector, service };
        reader.with_spinner(reader.read_scope(scope)).await?;
        Ok(reader)
    }

    /// Returns a router that serves the API from what has been read.
    pub fn router(&self) -> Router {
        let app = App {
            service: self.service.clone(),
            // The router listens on no port, so only this process can reach it.
            access: Arc::new(Access::Open { any_host: true }),
            public_url: None,
            is_demo: false,
        };
        web::router(app, CancellationToken::new())
    }

    /// Reads the stacks of the places that these updates would reach, as far as the settings allow.
    pub async fn read_for_updates(&self, updates: &[SetRequest<'_>]) {
        self.with_spinner(self.read_places_of_updates(updates))
            .await;
    }

    fn viewer(&self) -> Viewer {
        Viewer::new(self.service.clone(), Role::Operator)
    }

    async fn read_scope(&self, scope: ReadScope<'_>) -> Result<(), ClientError> {
        let reader = &self.collector.reader;
        match scope {
            ReadScope::EverySet => self.read_and_publish(read_sets(reader, None)).await,
            // The gate reads the lists of sets again if it does not find its set.
            ReadScope::Rollout { set, deadline } => {
                self.read_and_publish(read_set_until(reader, set, deadline))
                    .await
            }
            ReadScope::Set(set) => {
                self.read_and_publish(read_sets(reader, Some(set))).await?;
                ensure_set_can_be_found(&self.viewer().fleet, set)
            }
            ReadScope::Update(update) => self.read_update(update).await,
            ReadScope::Account(account) => self.read_account(account).await,
            ReadScope::Everything => self.read_everything().await,
        }
    }

    async fn read_and_publish(
        &self,
        read: impl Future<Output = Result<(), AwsFailure>>,
    ) -> Result<(), ClientError> {
        read.await
            .map_err(|failure| ClientError::Unavailable(failure.message))?;
        self.collector.scheduler.publish_as_pass().await;
        Ok(())
    }

    async fn read_update(&self, update: SetRequest<'_>) -> Result<(), ClientError> {
        let reader = &self.collector.reader;
        self.read_and_publish(read_sets(reader, Some(update.set)))
            .await?;
        if !update.request.create {
            ensure_set_can_be_found(&self.viewer().fleet, update.set)?;
        }
        self.read_places_of_updates(&[update]).await;

        // All the sets are read if one of them could hold a name that the update needs.
        let request = update.request.clone();
        match service::needs_other_sets(&self.viewer(), update.set, request).await {
            // The router refuses a wrong request when it is made.
            Ok(false) | Err(service::Error::BadRequest(_) | service::Error::NotFound(_)) => Ok(()),
            Ok(true) | Err(_) => self.read_and_publish(read_sets(reader, None)).await,
        }
    }

    async fn read_places_of_updates(&self, updates: &[SetRequest<'_>]) {
        let viewer = self.viewer();
        let mut places = BTreeSet::new();
        let mut sets = Vec::new();
        for update in updates {
            // A wrong request needs no account to be read. The router refuses it when it is made.
            if let Ok(reach) = service::find_update_reach(&viewer, update.set, update.request).await
            {
                places.extend(reach.candidates.into_iter().map(|reached| reached.place));
                sets.extend(reach.set.map(AssessedSet::to_listed_set));
            }
        }
        self.read_places(places, &sets).await;
    }

    async fn read_account(&self, name_or_id: &str) -> Result<(), ClientError> {
        let reader = &self.collector.reader;
        self.read_and_publish(read_sets(reader, None)).await?;
        let viewer = self.viewer();
        let snapshot = &viewer.fleet.snapshot;
        // The router refuses an account that does not exist.
        if let Ok(account) = service::find_one_account(&snapshot.directory, name_or_id)
            && reader.settings.may_enter(account, &snapshot.directory)
        {
            let regions = read_regions(reader, &account.id).await;
            let places = regions.iter().map(|region| Place::new(&account.id, region));
            let sets = snapshot.sets.iter().map(AssessedSet::to_listed_set);
            self.read_places(places.collect(), &Vec::from_iter(sets))
                .await;
        }
        Ok(())
    }

    async fn read_places(&self, mut places: BTreeSet<Place>, sets: &[ListedSet]) {
        let viewer = self.viewer();
        let directory = &viewer.fleet.snapshot.directory;
        places.retain(|place| viewer.settings().may_read(place, directory));
        read_members(&self.collector.reader, &Vec::from_iter(places), sets).await;
        self.collector.scheduler.confirm_missing_stacks().await;
        self.collector.scheduler.publish_as_pass().await;
    }

    async fn read_everything(&self) -> Result<(), ClientError> {
        let scan = self.collector.scheduler.scan().await;
        scan.map_err(|error| ClientError::Refused(error.to_string()))?;
        match &self.viewer().fleet.snapshot.organization_read.error {
            Some(error) => Err(ClientError::Unavailable(error.clone())),
            None => Ok(()),
        }
    }

    /// Shows the number of calls to AWS while `work` runs.
    async fn with_spinner<T>(&self, work: impl Future<Output = T>) -> T {
        let style = ProgressStyle::with_template("{spinner} Reading AWS: {pos} calls  {elapsed}");
        let spinner = ProgressBar::new_spinner().with_style(style.expect("it is constant"));
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = show_call_count(&self.collector.reader.aws, &spinner) => match never {},
        };
        spinner.finish_and_clear();
        outcome
    }
}

fn collect_settings(
    reading: &ReadingFlags,
    mut declarations: Declarations,
    scope: ReadScope,
) -> CollectSettings {
    let makes_pass = matches!(scope, ReadScope::Everything);
    // Reading tags takes a call for each account, so only a pass does that.
    if !makes_pass {
        declarations.teams = TeamRules::default();
    }
    CollectSettings {
        is_direct: !makes_pass,
        // No pass follows, and what was read must not count as stale while the command runs.
        pass_interval: DAY,
        ..reading.collect_settings(declarations)
    }
}

/// Reads the tree and one set, and tries again after a temporary fault until `deadline`.
async fn read_set_until(
    reader: &Arc<Reader>,
    set: &str,
    deadline: Instant,
) -> Result<(), AwsFailure> {
    loop {
        let began = Instant::now();
        let Err(failure) = read_sets(reader, Some(set)).await else {
            return Ok(());
        };
        // An attempt that the deadline cut short would say nothing about the fault.
        let next_attempt_ends = Instant::now() + PAUSE_AFTER_FAULT + began.elapsed();
        if !failure.kind.is_temporary() || next_attempt_ends > deadline {
            return Err(failure);
        }
        tokio::time::sleep(PAUSE_AFTER_FAULT).await;
    }
}

/// Fails if the set is in no list that was read, and some list could not be read. The name may then
/// well be right, so this is no mistake of the user's.
fn ensure_set_can_be_found(fleet: &Fleet, set: &str) -> Result<(), ClientError> {
    let lists = fleet.snapshot.blind_spots.completeness(Topic::SetLists);
    match service::find_set(fleet, set) {
        Err(service::Error::NotFound(reason)) if !lists.is_complete() => {
            Err(ClientError::Unavailable(reason))
        }
        _ => Ok(()),
    }
}

/// Keeps the number of calls made to AWS up to date on `spinner`. It never returns.
async fn show_call_count(aws: &Aws, spinner: &ProgressBar) -> Infallible {
    loop {
        let mut total_calls = 0;
        for &api in Api::VARIANTS {
            total_calls += aws.call_counts(api).attempts;
        }
        spinner.set_position(total_calls);
        tokio::time::sleep(PROGRESS_INTERVAL).await;
    }
}
