//! One process collects for a database at a time: the one that holds its lease.

use std::time::Duration;

use crate::model::Time;
use crate::store::{Store, StoreError};

pub const LEASE: Duration = Duration::from_secs(10);

pub struct Lease {
    store: Store,
    /// This process's name on it.
    pub holder: String,
}

impl Lease {
    pub fn new(store: Store) -> Self {
        Self { store, holder: uuid::Uuid::new_v4().to_string() }
    }

    /// Takes it if it is free or has lapsed.
    pub async fn take(&self) -> Result<bool, StoreError> {
        let now = Time::now();
        self.store.take_lease(&self.holder, now, now + LEASE).await
    }

    /// False once another process has taken over. While the database is down nobody can, so that is no loss.
    pub async fn renew(&self) -> bool {
        self.store.set_lease_end(&self.holder, Some(Time::now() + LEASE)).await.unwrap_or(true)
    }

    /// Saves a successor from waiting for it to lapse.
    pub async fn release(&self) {
        if let Err(error) = self.store.set_lease_end(&self.holder, None).await {
            tracing::warn!(%error, "the lease could not be freed, and will lapse");
        }
    }
}
