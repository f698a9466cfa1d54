//! One process collects for a database at a time: the one that holds its lease.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::Time;
use crate::store::{Store, StoreError};

pub const LEASE: Duration = Duration::from_secs(10);

pub struct Lease {
    store: Store,
    /// This process's name on it.
    pub holder: String,
    /// The end that another process's lease was last seen to have, and since when.
    watched: Mutex<Option<(Time, Instant)>>,
}

impl Lease {
    pub fn new(store: Store) -> Self {
        Self { store, holder: uuid::Uuid::new_v4().to_string(), watched: Mutex::default() }
    }

    /// Takes it if it is free or has lapsed. It ends at `until`, going by its holder's clock.
    pub async fn take(&self, until: Option<Time>) -> Result<bool, StoreError> {
        let now = Time::now();
        // If a clock was set back, that end is far off. A lease that nobody renews has lapsed all the same.
        let lapsed_before =
            until.filter(|&until| self.has_stood_still(until)).map_or(now, |until| until + Duration::from_millis(1));
        self.store.take_lease(&self.holder, lapsed_before, now + LEASE).await
    }

    fn has_stood_still(&self, until: Time) -> bool {
        let mut watched = self.watched.lock();
        watched.take_if(|(seen, _)| *seen != until);
        watched.get_or_insert((until, Instant::now())).1.elapsed() > LEASE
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
