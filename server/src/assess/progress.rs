//! How far a running deployment has come, and how near it is to being stopped.

use std::time::Duration;

use super::tolerance::RegionReport;
use crate::model::words::{count, number};
use crate::model::{Operation, OperationStatus, Time};

#[derive(Debug)]
pub struct Progress {
    pub regions: Vec<RegionReport>,
    pub settled: usize,
    pub total: usize,
    /// At the pace so far; none until that is known.
    pub time_left: Option<Duration>,
    pub outlook: String,
    pub is_at_risk: bool,
}

impl Progress {
    pub fn of(operation: &Operation, now: Time) -> Self {
        let regions = RegionReport::all(operation);
        let total: usize = regions.iter().map(|region| region.accounts).sum();
        let open: usize = regions.iter().map(RegionReport::open).sum();
        let settled = total - open;
        let time_left =
            (settled > 0 && open > 0).then(|| now.since(operation.created_at).mul_f64(open as f64 / settled as f64));
        let is_at_risk = regions.iter().any(|region| region.is_spent() || region.exceeded);
        Self { outlook: outlook(operation, &regions), regions, settled, total, time_left, is_at_risk }
    }
}

fn outlook(operation: &Operation, regions: &[RegionReport]) -> String {
    if let Some(region) = regions.iter().find(|region| region.exceeded) {
        return format!("It is stopping: {} passed its tolerance of {}.", region.region, region.tolerated_failures);
    }
    let stoppable = regions.iter().filter(|region| region.open() > 0 && !region.tolerance.is_unlimited());
    let nearest = stoppable.min_by_key(|region| region.tolerated_failures - region.failed);
    match (&operation.status, nearest) {
        (OperationStatus::Queued, _) => "It is queued behind another operation.".to_owned(),
        (OperationStatus::Stopping, _) => "It is being stopped; instances in flight will finish.".to_owned(),
        (_, Some(region)) => match region.tolerated_failures - region.failed {
            0 if region.failed == 0 => format!("The first failure in {} stops it.", region.region),
            0 => format!("One more failure in {} stops it.", region.region),
            left => format!(
                "{} can take {}; failure {} stops it.",
                region.region,
                count(left, "more failure"),
                number(region.tolerated_failures + 1)
            ),
        },
        _ if regions.is_empty() => "AWS has not yet listed its targets.".to_owned(),
        _ if regions.iter().all(|region| region.open() == 0) => "Every instance has finished.".to_owned(),
        _ => "No number of failures will stop it.".to_owned(),
    }
}
