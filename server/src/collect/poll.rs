//! Between passes: follows running deployments closely, and looks in on idle sets as often as the rate allows.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::Collector;
use super::stackset::Depth;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::CoverageState;
use crate::aws::Priority;
use crate::fleet::Fleet;
use crate::model::{DAY, ListedSet, Read, ReadState, Route, Scope, Time};

const TICK: Duration = Duration::from_millis(200);

impl Collector {
    pub(super) async fn poll_forever(self: Arc<Self>) {
        let mut reads: JoinSet<()> = JoinSet::new();
        let mut busy: HashMap<Scope, tokio::task::AbortHandle> = HashMap::new();
        loop {
            tokio::time::sleep(TICK).await;
            while reads.try_join_next().is_some() {}
            busy.retain(|_, task| !task.is_finished());
            if !self.is_verified() {
                continue;
            }
            let (fleet, now) = (self.fleet(), Time::now());
            for route in self.watched_routes() {
                let scope = Scope::SetList(route.clone());
                if !busy.contains_key(&scope) && self.is_due(&scope, self.settings.poll_interval, now) {
                    let collector = self.clone();
                    busy.insert(
                        scope,
                        reads.spawn(async move { drop(collector.read_set_list(&route, Priority::Routine).await) }),
                    );
                }
            }
            for (set, interval) in self.intervals(&fleet, now) {
                let scope = Scope::StackSet(set.summary.id.clone());
                if !busy.contains_key(&scope) && self.is_due(&scope, interval, now) {
                    busy.insert(scope, reads.spawn(self.clone().poll(set.listed())));
                }
            }
        }
    }

    async fn poll(self: Arc<Self>, listed: ListedSet) {
        let (id, fleet) = (&listed.summary.id, self.fleet());
        let lane = self.lanes.of(id);
        let Ok(mut lane) = lane.try_lock() else { return };
        let is_listed = self
            .ledger
            .view(|facts| facts.set_lists.get(&listed.route)?.data.clone())
            .is_some_and(|list| list.iter().any(|set| set.id == *id));
        if !is_listed {
            return;
        }
        let Some(new) = self.read_set(&listed, Depth::Poll, &mut lane).await.data else { return };
        let is_settled = fleet.set(id).is_some_and(|old| {
            old.verdict.coverage.state != CoverageState::Unknown
                && old.observed.data.as_ref().is_some_and(|old| Arc::ptr_eq(old, &new))
        });
        if !is_settled && new.details_error.is_none() && new.active_deployment().is_none() {
            self.explain_gaps(&listed, &fleet.directory).await;
        }
    }

    /// The lists worth reading between passes: the usual administrators', and any other that has sets.
    pub(super) fn watched_routes(&self) -> Vec<Route> {
        let everywhere = matches!(self.settings.administrators, super::Administrators::All);
        self.ledger.view(|facts| {
            let is_usual = |route: &Route| {
                facts.organization.data.as_ref().is_some_and(|it| {
                    [&it.caller, &it.management_account].contains(&&route.account)
                        || it.delegates.contains(&route.account)
                })
            };
            let lists = facts.set_lists.iter().filter(|(_, list)| !list.read.state.is_closed_region());
            let watched = lists.filter(|(route, list)| {
                !everywhere || is_usual(route) || list.data.as_ref().is_some_and(|sets| !sets.is_empty())
            });
            watched.map(|(route, _)| route.clone()).collect()
        })
    }

    fn is_due(&self, scope: &Scope, interval: Duration, now: Time) -> bool {
        let is_collecting = self.status.borrow().journal.is_collecting;
        self.ledger.view(|facts| match facts.get(scope).map(|stored| stored.read()) {
            None => true,
            Some(Read { state: ReadState::Pending, .. }) => !is_collecting,
            Some(read) => read.tried_at.is_none_or(|tried| now.since(tried) + TICK / 2 >= interval),
        })
    }

    /// How often to poll each set.
    fn intervals<'a>(&self, fleet: &'a Fleet, now: Time) -> Vec<(&'a AssessedSet, Duration)> {
        let is_recent = |set: &AssessedSet| set.operations().first().is_some_and(|it| now.since(it.created_at) < DAY);
        let mut load: HashMap<&Route, (usize, usize)> = HashMap::new();
        for set in &fleet.sets {
            let (recent, idle) = load.entry(&set.route).or_default();
            *if is_recent(set) { recent } else { idle } += 1;
        }
        let pace = |route: &Route| stretch(self.settings.poll_interval, self.aws.settings.rate, load[route]);
        let slowest = load.keys().map(|route| pace(route).1).max().unwrap_or(self.settings.poll_interval);
        self.update_status(|status| status.poll_pace = slowest);
        let interval = |set: &AssessedSet| match pace(&set.route) {
            _ if set.active_deployment().is_some() => self.settings.running_pace(),
            (recent, _) if is_recent(set) => recent,
            (_, idle) => idle,
        };
        let mut intervals: Vec<_> = fleet.sets.iter().map(|set| (set, interval(set))).collect();
        intervals.sort_by_key(|(_, interval)| *interval);
        intervals
    }
}

/// The intervals for recently active sets and for the others, so that polling takes at most half of the rate.
fn stretch(asked: Duration, rate: f64, (recent, idle): (usize, usize)) -> (Duration, Duration) {
    let budget = rate / 2.0;
    let share = if idle == 0 { budget } else { budget / 2.0 };
    let even = (recent + idle) as f64 / budget;
    let for_recent = asked.as_secs_f64().max((recent as f64 / share).min(even));
    let for_idle =
        if idle == 0 { for_recent } else { for_recent.max(idle as f64 / (budget - recent as f64 / for_recent)) };
    (Duration::from_secs_f64(for_recent), Duration::from_secs_f64(for_idle))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_stretches_to_fit_the_rate_and_favours_recently_active_sets() {
        let seconds = |load| {
            <[Duration; 2]>::from(stretch(Duration::from_secs(30), 4.0, load)).map(|it| it.as_secs_f64().round())
        };
        assert_eq!(seconds((5, 35)), [30.0, 30.0]);
        assert_eq!(seconds((30, 600)), [30.0, 600.0]);
        assert_eq!(seconds((600, 0)), [300.0, 300.0]);
    }
}
