//! One process collects for a database at a time. The others show what it stores, and take over if it goes.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::pass::Thoroughness;
use super::{Collector, WrongOrganization};
use crate::model::Time;
use crate::store::StoreError;

pub(super) const LEASE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_secs(1);
const TICKS_PER_RENEWAL: u64 = 3;

impl Collector {
    /// Collects or follows for ever, unless the credentials turn out to belong to another organization.
    pub async fn run(self: &Arc<Self>) -> WrongOrganization {
        if let Err(wrong) = self.verify_if_stored().await {
            return wrong;
        }
        loop {
            while !self.try_to_lead().await {
                tokio::time::sleep(TICK).await;
            }
            let mut tasks = self.start_leading();
            tasks.spawn(self.clone().poll_forever());
            tokio::select! {
                wrong = self.clone().pass_forever() => return wrong,
                ended = tasks.join_next() => if let Some(Err(error)) = ended {
                    tracing::error!(%error, "collecting stopped, and starts over");
                },
            }
            tasks.shutdown().await;
            self.publisher.lock().await.stores = false;
            self.update_status(|status| status.is_leader = false);
        }
    }

    /// One pass. It is stored unless a live process holds the lease.
    pub async fn scan(self: &Arc<Self>) -> Result<(), WrongOrganization> {
        self.verify_if_stored().await?;
        let lapsed = tokio::time::Instant::now() + LEASE + TICK;
        while !self.try_to_lead().await && tokio::time::Instant::now() < lapsed {
            tokio::time::sleep(TICK).await;
        }
        let _tasks = self.status().is_leader.then(|| self.start_leading());
        self.run_pass(Thoroughness::Refresh).await
    }

    /// Stores what is pending, and frees the lease so that a successor need not wait for it to lapse.
    pub async fn resign(&self) {
        if self.status().is_leader {
            self.publish().await;
            if let Err(error) = self.store.set_lease_end(&self.holder, None).await {
                tracing::warn!(%error, "the lease could not be freed, and will lapse");
            }
        }
    }

    /// Comes before the lease is taken, so that another organization's database is left as it is.
    async fn verify_if_stored(&self) -> Result<(), WrongOrganization> {
        let is_stored = self.organization.lock().is_some();
        if is_stored { self.verify().await.map(drop) } else { Ok(()) }
    }

    async fn try_to_lead(&self) -> bool {
        let attempt = async {
            let now = Time::now();
            let has_lease = self.store.take_lease(&self.holder, now, now + LEASE).await?;
            let revision = self.listen().await?;
            let loaded = self.publisher.lock().await.loaded;
            if loaded != Some(revision) {
                self.reload().await?;
            }
            Ok::<_, StoreError>(has_lease)
        };
        let outcome = attempt.await;
        let is_leader = outcome.as_ref().is_ok_and(|has_lease| *has_lease);
        self.publisher.lock().await.stores = is_leader;
        self.update_status(|status| {
            (status.is_leader, status.database_error) = (is_leader, outcome.err().map(|error| error.to_string()))
        });
        is_leader
    }

    fn start_leading(self: &Arc<Self>) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        tasks.spawn(self.clone().keep_lease());
        tasks.spawn(self.clone().publish_forever());
        tasks
    }

    /// Ends when another process has taken over. While the database is down nobody can, so collecting goes on.
    async fn keep_lease(self: Arc<Self>) {
        for tick in 1.. {
            tokio::time::sleep(TICK).await;
            if tick % TICKS_PER_RENEWAL == 0
                && matches!(self.store.set_lease_end(&self.holder, Some(Time::now() + LEASE)).await, Ok(false))
            {
                tracing::warn!("another process has taken over collecting");
                return;
            }
            if let Err(error) = self.listen().await {
                tracing::debug!(%error, "cannot read the database");
            }
        }
    }

    /// Picks up the mutes and refreshes that other processes have asked for. Gives the database's revision.
    async fn listen(&self) -> Result<i64, StoreError> {
        let row = self.store.collector_row().await?;
        self.reload_mutes().await?;
        let mut requests = self.requests.lock();
        requests.wanted_at = requests.wanted_at.max(row.refresh_wanted_at);
        requests.full_wanted_at = requests.full_wanted_at.max(row.full_refresh_wanted_at);
        self.pass_wanted.notify_one();
        Ok(row.revision)
    }
}
