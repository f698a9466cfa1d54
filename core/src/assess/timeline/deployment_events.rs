//! Produces the history events for deployments that have started or ended.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::attribution::known_failures;
use crate::model::words::count;
use crate::model::{
    AccountId, Action, DetailedStatus, Instance, Operation, OperationId, Place, RevisionId, Time,
};
use crate::records::{DeploymentFailures, Event, EventKind};

/// Returns an event for each start and each end of a deployment that `set` shows and `old` did not.
///
/// An event is dated by AWS's time, and not by when Rollcall noticed it. Events from before
/// `horizon` are left out.
pub fn deployment_events(
    old: Option<&AssessedSet>,
    set: &AssessedSet,
    horizon: Time,
) -> Vec<Event> {
    let old_operations: BTreeMap<&OperationId, &Operation> = old
        .into_iter()
        .flat_map(AssessedSet::operations)
        .map(|operation| (&operation.id, operation))
        .collect();

    let mut events = Vec::new();
    for operation in set.operations() {
        if !operation.is_deployment() {
            continue;
        }
        let as_seen_before = old_operations.get(&operation.id);

        if as_seen_before.is_none() && operation.created_at >= horizon {
            events.push(started_event(set, operation));
        }

        let had_already_ended = as_seen_before.is_some_and(|earlier| !earlier.is_active());
        let ended_at = operation.ended_at.unwrap_or(operation.created_at);
        if !operation.is_active() && !had_already_ended && ended_at >= horizon {
            let mut event = ended_event(set, operation, ended_at);
            // A new failure whose place is not known may concern any account of the set. The
            // failures that the first read finds may be older than most of those accounts.
            if event.failures.is_none() && !old_operations.is_empty() {
                let places = set.instances().iter().map(|instance| &instance.place);
                event.accounts = distinct_accounts(places);
            }
            events.push(event);
        }
    }
    events
}

/// Names a deployment. A CREATE or a DELETE is about instances, and must not read as if the set
/// itself had come or gone.
fn describe_deployment(set: &AssessedSet, operation: &Operation) -> String {
    let name = &set.summary.name;
    match &operation.action {
        Action::Update => format!("UPDATE of {name}"),
        action => format!("{action} of instances of {name}"),
    }
}

fn started_event(set: &AssessedSet, operation: &Operation) -> Event {
    let summary = format!("{} started", describe_deployment(set, operation));
    let kind = EventKind::DeploymentStarted;
    deployment_event(set, operation, kind, operation.created_at, summary)
}

fn ended_event(set: &AssessedSet, operation: &Operation, ended_at: Time) -> Event {
    let mut summary = describe_deployment(set, operation);
    if let Some(outcome) = &operation.outcome
        && outcome.is_final
    {
        summary += &format!(" in {}", count(outcome.accounts, "account"));
    }
    summary += &format!(" ended {}", operation.status);
    let failure_count = operation.failure_count();
    if failure_count > 0 {
        summary += &format!(", with {}", count(failure_count, "failed instance"));
    }
    if let Some(revision) = deployed_revision(set, operation) {
        summary += &format!(" (revision {revision})");
    }

    let kind = EventKind::DeploymentEnded;
    let mut event = deployment_event(set, operation, kind, ended_at, summary);
    event.failures = deployment_failures(set, operation);
    event
}

/// Creates an event that is linked to the set and to the accounts that the operation reached.
fn deployment_event(
    set: &AssessedSet,
    operation: &Operation,
    kind: EventKind,
    time: Time,
    summary: String,
) -> Event {
    let key = format!("{}/{}", set.summary.id, operation.id);
    Event {
        stackset: Some(set.summary.id.clone()),
        accounts: reached_accounts(set, operation),
        ..Event::new(time, kind, &key, summary)
    }
}

/// Returns the accounts that the operation is known to have reached, sorted.
///
/// The list may be incomplete for an older operation, because an instance names only the latest
/// operation that reached it.
fn reached_accounts(set: &AssessedSet, operation: &Operation) -> Vec<AccountId> {
    let mut places: Vec<&Place> = instances_last_reached_by(set, operation)
        .map(|instance| &instance.place)
        .collect();
    if let Some(outcome) = &operation.outcome {
        places.extend(&outcome.removed);
        places.extend(&outcome.failed);
    }
    places.sort();
    distinct_accounts(places)
}

/// Returns the accounts in which the operation failed or was cancelled. Returns `None` if AWS
/// counts failures whose places are not known.
fn deployment_failures(set: &AssessedSet, operation: &Operation) -> Option<DeploymentFailures> {
    let failed = match known_failures(operation) {
        Some(places) => distinct_accounts(places),
        None if operation.failure_count() == 0 => Vec::new(),
        None => return None,
    };
    let cancelled_places = instances_last_reached_by(set, operation)
        .filter(|instance| instance.detailed_status == Some(DetailedStatus::Cancelled))
        .map(|instance| &instance.place);
    Some(DeploymentFailures {
        failed,
        cancelled: distinct_accounts(cancelled_places),
    })
}

/// Returns the revision that the operation deployed. That is known only for a set's newest
/// deployment, since AWS keeps no earlier template.
fn deployed_revision<'a>(set: &'a AssessedSet, operation: &Operation) -> Option<&'a RevisionId> {
    let is_newest = set.last_deployment()?.id == operation.id;
    if !is_newest || operation.action == Action::Delete {
        return None;
    }
    set.data()?.definition.revision.as_ref()
}

fn instances_last_reached_by<'a>(
    set: &'a AssessedSet,
    operation: &'a Operation,
) -> impl Iterator<Item = &'a Instance> {
    set.instances()
        .iter()
        .filter(move |instance| instance.last_operation.as_ref() == Some(&operation.id))
}

fn distinct_accounts<'a>(sorted_places: impl IntoIterator<Item = &'a Place>) -> Vec<AccountId> {
    sorted_places
        .into_iter()
        .map(|place| &place.account)
        .dedup()
        .cloned()
        .collect()
}
