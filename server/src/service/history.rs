//! What changed and when. It lives in the database, so it is paged there.

use super::error::Result;
use crate::model::SetId;
use crate::records::{Event, Sample};
use crate::store::{HistoryFilter, Store};

#[derive(Clone)]
pub struct History(pub(super) Store);

/// Events, newest first.
pub struct HistoryPage {
    pub events: Vec<Event>,
    /// The id to ask for older ones with, if there are any.
    pub older: Option<String>,
}

impl History {
    pub async fn page(&self, filter: &HistoryFilter, before: Option<&str>, size: usize) -> Result<HistoryPage> {
        let mut events = self.0.history(filter, before, size + 1).await?;
        let older = (events.len() > size).then(|| events[size - 1].id.clone());
        events.truncate(size);
        Ok(HistoryPage { events, older })
    }

    pub async fn count(&self, filter: &HistoryFilter) -> Result<usize> {
        Ok(self.0.count_history(filter).await?)
    }

    /// The newest `limit`, oldest first.
    pub async fn samples(&self, set: &SetId, limit: usize) -> Result<Vec<Sample>> {
        Ok(self.0.samples(set, limit).await?)
    }
}
