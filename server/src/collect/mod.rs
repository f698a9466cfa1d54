//! Decides what to read next and when, and keeps the fleet and the database current.

mod backfill;
mod gate;
mod inventory;
mod lease;
mod ledger;
mod on_demand;
mod pass;
mod poll;
mod publish;
mod reading;
mod schedule;
mod settings;
mod shared;
mod stackset;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use self::ledger::Ledger;
use crate::assess::snapshot::Snapshot;
use crate::aws::{Aws, Failure, Header};
use crate::fleet::Fleet;
use crate::model::{Facts, Text};
use crate::records::Journal;
use crate::store::{Store, StoreError};

pub use gate::GateRequest;
pub use on_demand::{OnDemand, OnDemandError};
pub use settings::{Administrators, Alerting, CollectSettings};
pub use tree::read_tree;

pub struct Collector {
    pub aws: Arc<Aws>,
    pub settings: CollectSettings,
    pub on_demand: OnDemand,
    store: Store,
    /// This process's name on the lease.
    holder: String,
    ledger: Ledger,
    fleet: watch::Sender<Arc<Fleet>>,
    status: watch::Sender<Status>,
    publisher: tokio::sync::Mutex<publish::Publisher>,
    /// Held while mutes are loaded, so that an older load cannot overwrite a newer.
    loading_mutes: tokio::sync::Mutex<()>,
    requests: Mutex<schedule::Requests>,
    pass_wanted: Notify,
    lanes: stackset::Lanes,
    gates: gate::Gates,
    /// The organization whose data the database holds.
    organization: Mutex<Option<Text>>,
    /// The credentials are known to belong to that organization.
    is_verified: AtomicBool,
    accounts_found: AtomicUsize,
    accounts_read: AtomicUsize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// Finished since this process started, and their data visible.
    pub passes: u64,
    /// This process collects; otherwise it shows what another one stores.
    pub is_leader: bool,
    pub journal: Journal,
    /// How often the least favoured idle set is polled.
    pub poll_pace: std::time::Duration,
    pub database_error: Option<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "This database belongs to organization {stored}, but the credentials belong to {found}; use another \
     --database-url, or other credentials."
)]
pub struct WrongOrganization {
    stored: Text,
    found: Text,
}

impl Collector {
    /// Ready to serve what the database holds. Reads nothing from AWS until it is run.
    pub async fn load(aws: Arc<Aws>, store: Store, settings: CollectSettings) -> Result<Arc<Self>, StoreError> {
        let nothing = Arc::new(Snapshot::new(&Facts::default(), &settings.declarations, None));
        let collector = Arc::new(Self {
            on_demand: OnDemand::new(aws.clone()),
            holder: uuid::Uuid::new_v4().to_string(),
            ledger: Ledger::default(),
            fleet: watch::Sender::new(Arc::new(Fleet::new(nothing, Vec::new(), None))),
            status: watch::Sender::new(Status { poll_pace: settings.poll_interval, ..Status::default() }),
            publisher: Default::default(),
            loading_mutes: Default::default(),
            requests: Mutex::default(),
            pass_wanted: Notify::new(),
            lanes: Default::default(),
            gates: Default::default(),
            organization: Mutex::default(),
            is_verified: AtomicBool::new(false),
            accounts_found: AtomicUsize::new(0),
            accounts_read: AtomicUsize::new(0),
            aws,
            store,
            settings,
        });
        collector.reload().await?;
        collector.reload_mutes().await?;
        collector.status.send_modify(|status| status.passes = 0);
        Ok(collector)
    }

    pub fn fleet(&self) -> Arc<Fleet> {
        self.fleet.borrow().clone()
    }

    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    pub fn watch_fleet(&self) -> watch::Receiver<Arc<Fleet>> {
        self.fleet.subscribe()
    }

    pub fn watch_status(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    /// How many accounts the present pass has read, and how many it has found so far.
    pub fn progress(&self) -> (usize, usize) {
        (self.accounts_read.load(Ordering::Relaxed), self.accounts_found.load(Ordering::Relaxed))
    }

    pub async fn reload_mutes(&self) -> Result<(), StoreError> {
        let _loading = self.loading_mutes.lock().await;
        let mutes = self.store.mutes().await?;
        self.fleet.send_if_modified(|fleet| {
            let has_changed = *fleet.mutes != mutes;
            if has_changed {
                *fleet = Arc::new(fleet.with_mutes(Arc::new(mutes)));
                self.ledger.changed.notify_one();
            }
            has_changed
        });
        Ok(())
    }

    /// Asks AWS who Rollcall is. Nothing may be recorded until that is known to be the database's organization.
    async fn verify(&self) -> Result<Result<Header, Failure>, WrongOrganization> {
        let header = self.aws.header().await;
        if let Ok(header) = &header {
            let stored = self.organization.lock().get_or_insert_with(|| header.id.clone()).clone();
            self.is_verified.store(stored == header.id, Ordering::Relaxed);
            if stored != header.id {
                return Err(WrongOrganization { stored, found: header.id.clone() });
            }
        }
        Ok(header)
    }

    fn is_verified(&self) -> bool {
        self.is_verified.load(Ordering::Relaxed)
    }

    fn update_status(&self, change: impl FnOnce(&mut Status)) {
        self.status.send_if_modified(|status| {
            let before = status.clone();
            change(status);
            *status != before
        });
    }
}
