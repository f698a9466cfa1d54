//! What happened between two surveys, as history.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::health::ExportState;
use super::places::Site;
use super::rollout::RolloutState::{InProgress, Unknown};
use super::survey::{AssessedSet, Survey, Verdict};
use crate::model::words::{count, list};
use crate::model::{AccountId, Event, EventKind, Operation, Sample, Time, same_document};

#[derive(Debug, Default)]
pub struct Changes {
    pub events: Vec<Event>,
    pub samples: Vec<Sample>,
}

impl Changes {
    /// Deployments older than `horizon` are left out, as history would drop them at once.
    pub fn between(before: &Survey, after: &Survey, now: Time, horizon: Time) -> Self {
        let mut changes = Self::default();
        for set in &after.sets {
            let old = before.set(&set.summary.id);
            if old.is_none_or(|old| !Arc::ptr_eq(&old.verdict, &set.verdict)) {
                changes.note_deployments(old, set, horizon);
                changes.note_rollout(old, set, now);
            }
        }
        if !Arc::ptr_eq(&before.places, &after.places) {
            changes.note_pins(before, after, now);
        }
        changes
    }

    fn note_deployments(&mut self, old: Option<&AssessedSet>, set: &AssessedSet, horizon: Time) {
        let known: BTreeMap<_, _> =
            old.iter().flat_map(|old| old.operations()).map(|it| (&it.id, it.is_active())).collect();
        for operation in set.operations().iter().filter(|operation| operation.is_deployment()) {
            let was_active = known.get(&operation.id).copied();
            let what = format!("{} of {}", operation.action, set.summary.name);
            let started = was_active
                .is_none()
                .then(|| (operation.created_at, EventKind::DeploymentStarted, format!("{what} started")));
            let ended = (was_active != Some(false) && !operation.is_active()).then(|| {
                let failures = match operation.failures() {
                    0 => String::new(),
                    failed => format!(", with {}", count(failed, "failed instance")),
                };
                let at = operation.ended_at.unwrap_or(operation.created_at);
                (at, EventKind::DeploymentEnded, format!("{what} ended {}{failures}", operation.status))
            });
            for (at, kind, summary) in started.into_iter().chain(ended).filter(|(at, ..)| *at >= horizon) {
                let event = Event::new(at, kind, &format!("{}/{}", set.summary.id, operation.id), summary);
                self.events.push(Event {
                    stackset: Some(set.summary.id.clone()),
                    accounts: reached(set, operation),
                    ..event
                });
            }
        }
    }

    fn note_rollout(&mut self, old: Option<&AssessedSet>, set: &AssessedSet, now: Time) {
        let (id, verdict) = (&set.summary.id, &set.verdict);
        let earlier = old.map(|old| &old.verdict).filter(|old| old.state != Unknown);
        // A running rollout is sampled at every twentieth of its way, not at every poll.
        let figures = |verdict: &Verdict| {
            let total = verdict.counts.reachable();
            let step = if verdict.state == InProgress { (total / 20).max(1) } else { 1 };
            (verdict.counts.current / step * step, total)
        };
        if verdict.state != Unknown
            && earlier.is_none_or(|old| old.state != verdict.state || figures(old) != figures(verdict))
        {
            self.samples.push(Sample {
                stackset: id.clone(),
                at: now,
                current: verdict.counts.current,
                total: verdict.counts.reachable(),
            });
        }
        if verdict.state.is_settled() && earlier.is_some_and(|old| old.state != verdict.state) {
            let summary = format!("{} is {}: {}", set.summary.name, verdict.state, verdict.counts.sentence());
            self.events
                .push(Event { stackset: Some(id.clone()), ..Event::new(now, EventKind::RolloutChanged, id, summary) });
        }
    }

    /// One event for each export name, however many accounts it changed in.
    fn note_pins(&mut self, before: &Survey, after: &Survey, now: Time) {
        let mut moved: BTreeMap<_, Vec<&Site>> = BTreeMap::new();
        for (position, site) in after.places.all.iter().enumerate() {
            let old =
                before.places.site(&site.place).filter(|old| !same_document(&old.observed.data, &site.observed.data));
            let Some(old) = old.and_then(Site::inventory) else { continue };
            for export in site.exports() {
                let kind = match (
                    old.export(&export.name).map_or(ExportState::Unpinned, ExportState::of),
                    ExportState::of(export),
                ) {
                    (ExportState::Unpinned, ExportState::Pinned) => EventKind::ExportPinned,
                    (ExportState::Pinned, ExportState::Unpinned) => EventKind::ExportUnpinned,
                    _ => continue,
                };
                let owner = after.owner_of_named(position, &export.stack_name).map(|set| &set.summary.id);
                moved.entry((kind, &export.name, owner)).or_default().push(site);
            }
        }
        for ((kind, name, owner), sites) in moved {
            let state = if kind == EventKind::ExportPinned { "pinned" } else { "no longer pinned" };
            let summary = format!(
                "Export {name} is {state} in {}",
                list(sites.iter().map(|site| format!("{} {}", site.place.account, site.place.region)))
            );
            let accounts = sites.iter().map(|site| site.place.account.clone()).dedup().collect();
            self.events.push(Event {
                stackset: owner.cloned(),
                accounts,
                ..Event::new(now, kind, &summary.clone(), summary)
            });
        }
    }
}

/// The accounts that an operation is known to have reached. An instance remembers only its latest one.
fn reached(set: &AssessedSet, operation: &Operation) -> Vec<AccountId> {
    let touched = set.instances().iter().filter(|instance| instance.last_operation.as_ref() == Some(&operation.id));
    let removed = operation.outcome.iter().flat_map(|outcome| &outcome.removed);
    touched.map(|instance| &instance.place).chain(removed).map(|place| place.account.clone()).sorted().dedup().collect()
}
