//! Reads lists of StackSets and single sets into the ledger, and follows up on the deployments that have ended.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Collector;
use super::reading::Reading;
use crate::aws::{Priority, SetReader};
use crate::model::{
    ListedSet, Observed, Operation, Place, Read, Route, Scope, SetId, SetSummary, StackSet, Text, Time,
};

/// A set with more instances than this takes too long to list at every look.
pub(super) const LARGE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    Poll,
    /// Also tries again whatever failed last time.
    Pass,
    /// Checks the instances whatever the operations say.
    Gate,
    /// Trusts nothing that is stored.
    Full,
}

/// Keeps the pass and the poller from reading one set at the same time.
#[derive(Default)]
pub struct Lanes(Mutex<HashMap<SetId, Arc<tokio::sync::Mutex<Lane>>>>);

#[derive(Default)]
pub struct Lane {
    /// Where the listing of a large running set goes on.
    pub next_page: Option<String>,
}

impl Lanes {
    pub fn of(&self, id: &SetId) -> Arc<tokio::sync::Mutex<Lane>> {
        self.0.lock().entry(id.clone()).or_default().clone()
    }

    pub fn tidy(&self) {
        self.0.lock().retain(|_, lane| {
            lane.try_lock().map_or(true, |lane| lane.next_page.is_some()) || Arc::strong_count(lane) > 1
        });
    }
}

impl Collector {
    /// Gives the list as it now stands. A set that has gone from every list is forgotten.
    pub(super) async fn read_set_list(&self, route: &Route, priority: Priority) -> Observed<Vec<SetSummary>> {
        let (old, began) = (self.ledger.expect(route), Time::now());
        let outcome = SetReader::new(&self.aws, route, priority).list().await;
        let list = self.ledger.record(route, began, outcome.map(Arc::new));
        if let Some(old) = old.data.filter(|old| Some(old) != list.data.as_ref()) {
            self.ledger.remove(|facts| {
                let listed = facts.listed_sets();
                old.iter()
                    .filter(|set| !listed.contains_key(&set.id))
                    .map(|set| Scope::StackSet(set.id.clone()))
                    .collect()
            });
        }
        list
    }

    pub(super) async fn read_set(
        self: &Arc<Self>,
        listed: &ListedSet,
        depth: Depth,
        lane: &mut Lane,
    ) -> Observed<StackSet> {
        let id = &listed.summary.id;
        let (old, began) = (self.ledger.expect(id), Time::now());
        let is_urgent = depth == Depth::Gate || old.data.as_ref().is_some_and(|set| set.active_deployment().is_some());
        let reading = Reading { collector: self, listed, old: &old, depth, began };
        let outcome = reading.read(if is_urgent { Priority::Urgent } else { Priority::Routine }, lane).await;
        if let (Some(old), Ok(new)) = (&old.data, &outcome) {
            // The gate seldom lists the instances of a large set, and must not displace the poller's listing.
            if depth == Depth::Gate && old.instances.len() > LARGE && Arc::ptr_eq(&old.instances, &new.instances) {
                return Observed { data: Some(new.clone()), read: Read::succeeded(began) };
            }
            let touched = touched_by_ended_deployments(old, new);
            if !touched.is_empty() {
                self.revisit(touched);
            }
        }
        self.ledger.record(id, began, outcome)
    }
}

fn touched_by_ended_deployments(old: &StackSet, new: &StackSet) -> Vec<Place> {
    let finished: BTreeSet<&Text> = old.operations.iter().filter(|it| !it.is_active()).map(|it| &it.id).collect();
    let ended: Vec<&Operation> = new.deployments().filter(|it| !it.is_active() && !finished.contains(&it.id)).collect();
    if ended.is_empty() {
        return Vec::new();
    }
    let deployed = new
        .instances
        .iter()
        .filter(|instance| instance.last_operation.as_ref().is_none_or(|id| ended.iter().any(|it| it.id == *id)));
    let removed = ended.iter().flat_map(|operation| &operation.outcome).flat_map(|outcome| &outcome.removed);
    deployed.map(|instance| &instance.place).chain(removed).cloned().collect()
}
