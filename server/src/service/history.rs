//! What changed and when. It lives in the database, so it is paged there.

use serde::Deserialize;

use super::error::Result;
use super::lookup::find_set;
use crate::fleet::Fleet;
use crate::model::{AccountId, SetId};
use crate::records::{Event, EventKind, Sample};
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
