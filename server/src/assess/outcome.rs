//! Counts what became of an operation, region by region.

use std::collections::{BTreeMap, HashSet};

use crate::model::{
    Action, DetailedStatus, Instance, Operation, OperationResult, Outcome, Place, RegionTally, ResultStatus,
};

pub fn from_results(operation: &Operation, results: &[OperationResult]) -> Outcome {
    let mut outcome = tally(operation, results.iter().map(|result| (&result.place, result.status.clone())));
    if operation.action == Action::Delete {
        let removed = results.iter().filter(|result| result.status == ResultStatus::Succeeded);
        outcome.removed = removed.map(|result| result.place.clone()).collect();
        outcome.removed.sort();
    }
    outcome
}

/// Saves reading the results. Holds only for a set's newest CREATE or UPDATE, as instances show only the present.
pub fn from_instances(operation: &Operation, instances: &[Instance]) -> Outcome {
    let touched = instances.iter().filter(|instance| instance.last_operation.as_ref() == Some(&operation.id));
    let results = touched.filter_map(|instance| {
        let status = match instance.detailed_status.as_ref()? {
            DetailedStatus::Succeeded => ResultStatus::Succeeded,
            DetailedStatus::Failed | DetailedStatus::FailedImport | DetailedStatus::Inoperable => ResultStatus::Failed,
            DetailedStatus::Cancelled => ResultStatus::Cancelled,
            DetailedStatus::Running => ResultStatus::Running,
            // After the end, PENDING marks an instance that a targeted update left out.
            DetailedStatus::Pending if operation.is_active() => ResultStatus::Pending,
            _ => return None,
        };
        Some((&instance.place, status))
    });
    tally(operation, results)
}

/// Takes how many accounts were targeted from `targeted`: an instance need not name an operation that has yet to
/// reach it, and one that is left out may name it.
pub fn with_totals(mut outcome: Outcome, targeted: &Outcome) -> Outcome {
    for known in &targeted.regions {
        if !outcome.regions.iter().any(|tally| tally.region == known.region) {
            outcome.regions.push(RegionTally { region: known.region.clone(), ..RegionTally::default() });
        }
        for tally in outcome.regions.iter_mut().filter(|tally| tally.region == known.region) {
            tally.pending = known.accounts().saturating_sub(tally.settled() + tally.running);
        }
    }
    outcome.regions.sort_by(|a, b| a.region.cmp(&b.region));
    Outcome { accounts: if targeted.accounts > 0 { targeted.accounts } else { outcome.accounts }, ..outcome }
}

fn tally<'a>(operation: &Operation, results: impl Iterator<Item = (&'a Place, ResultStatus)>) -> Outcome {
    let mut regions = BTreeMap::new();
    let mut accounts = HashSet::new();
    for (place, status) in results {
        accounts.insert(&place.account);
        let tally = regions
            .entry(&place.region)
            .or_insert_with(|| RegionTally { region: place.region.clone(), ..RegionTally::default() });
        *match status {
            ResultStatus::Succeeded => &mut tally.succeeded,
            ResultStatus::Failed => &mut tally.failed,
            ResultStatus::Cancelled | ResultStatus::Other(_) => &mut tally.cancelled,
            ResultStatus::Running => &mut tally.running,
            ResultStatus::Pending => &mut tally.pending,
        } += 1;
    }
    let outcome = Outcome { accounts: accounts.len(), regions: regions.into_values().collect(), ..Outcome::default() };
    let has_every_failure = outcome.sum(|tally| tally.failed) >= operation.failed_instances.unwrap_or(0);
    Outcome { is_final: !operation.is_active() && outcome.sum(RegionTally::open) == 0 && has_every_failure, ..outcome }
}
