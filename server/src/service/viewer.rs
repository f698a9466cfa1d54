//! What every identified caller is handed: the fleet as it stood when they asked, and read access
//! to the rest of the service.

use std::sync::Arc;

use rollcall_core::model::RevisionId;
use rollcall_core::records::{EventsRecord, Role};

use super::details::Details;
use super::gate::GateService;
use super::history::History;
use super::state::Service;
use crate::aws::{Api, CallCounts};
use crate::collect::read::AccountProgress;
use crate::collect::{CollectSettings, PublishedFleet};
use crate::fleet::Fleet;

/// A caller who may read everything, and change nothing.
pub struct Viewer {
    /// The fleet that was published when the request arrived. It does not change afterwards.
    pub fleet: Arc<Fleet>,
    role: Role,
    pub(super) service: Arc<Service>,
}

impl Viewer {
    pub fn new(service: Arc<Service>, role: Role) -> Self {
        Self {
            fleet: service.collector.published.fleet(),
            role,
            service,
        }
    }

    /// Returns the gate, which tells pipelines whether a rollout has landed.
    pub fn gate(&self) -> &GateService {
        &self.service.gate
    }

    /// Returns the reader of what is fetched from AWS only on request, such as a stack's events.
    pub fn details(&self) -> &Details {
        &self.service.details
    }

    /// Returns the revision that a template's text is.
    pub(super) async fn revision_of(&self, text: &str) -> RevisionId {
        let reader = &self.service.collector.reader;
        reader.revision_finder.revision_of(text).await
    }

    /// Returns the stored history, as this caller's fleet names its sets and accounts.
    pub fn history(&self) -> History {
        History::new(self.service.store.clone(), self.fleet.clone())
    }

    /// Returns the source of the latest fleet and status, which may be newer than `self.fleet`.
    pub fn published(&self) -> &PublishedFleet {
        &self.service.collector.published
    }

    pub fn settings(&self) -> &CollectSettings {
        &self.service.collector.reader.settings
    }

    /// Returns how many accounts the present pass has read, and how many it has found so far.
    pub fn progress(&self) -> AccountProgress {
        self.service.collector.reader.pass_progress.accounts()
    }

    /// Returns how well events are arriving, or `None` if no queue is configured.
    pub fn events(&self) -> Option<EventsRecord> {
        let reader = &self.service.collector.reader;
        reader.aws.settings.events_queue.as_ref()?;
        // A process that does not collect shows what the collector has stored.
        let record = reader.fact_store.event_log.to_record();
        let record = record.or_else(|| self.published().status().progress.events);
        Some(record.unwrap_or_default())
    }

    pub fn is_events_queue_failing(&self) -> bool {
        self.events()
            .is_some_and(|events| events.read.state.is_fault())
    }

    /// Returns how many attempts at this call were made since the process started, and how many of
    /// them AWS throttled.
    pub fn calls(&self, api: Api) -> CallCounts {
        self.service.collector.reader.aws.call_counts(api)
    }

    /// Returns what people call the organization, or else its id.
    pub fn organization_name(&self) -> &str {
        let directory = &self.fleet.snapshot.directory;
        self.settings().organization_name(directory)
    }

    /// Returns the names of the alert routes whose latest attempt at a delivery failed.
    pub fn failing_routes(&self) -> Vec<&str> {
        let routes = self.settings().alert_mode.routes().iter();
        routes
            .map(|route| route.name.as_str())
            .filter(|name| self.service.deliveries.for_route(name).error.is_some())
            .collect()
    }

    /// Whether this caller may see the values in a template, which can include secrets.
    pub(super) fn may_see_template_values(&self) -> bool {
        self.role == Role::Operator
    }
}
