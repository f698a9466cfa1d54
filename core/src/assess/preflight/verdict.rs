//! Works out what AWS would make of the whole rollout, given the instances that would fail.

use std::cmp::Reverse;

use itertools::Itertools;

use super::candidates::Candidate;
use super::prediction::{Affected, PredictedCause, PreflightVerdict, RegionOutlook};
use super::problems::Problem;
use super::proposal::ProposedUpdate;
use crate::assess::changes::Changes;
use crate::assess::organization::Directory;
use crate::assess::stackset::tolerance::Tolerance;
use crate::model::Region;
use crate::model::words::{count, list, number};

const MAX_EXAMPLES_PER_CAUSE: usize = 10;

/// The verdict on a rollout, with the sentence that explains it.
pub struct Conclusion {
    pub verdict: PreflightVerdict,
    pub summary: String,
}

/// Judges a rollout to `instance_count` instances. `halting_region` is the first region with more
/// failures than it tolerates.
pub fn conclude(
    update: ProposedUpdate,
    instance_count: usize,
    halting_region: Option<&RegionOutlook>,
    affected: &AffectedInstances,
) -> Conclusion {
    let all_instances = count(instance_count, "instance");
    let blocked_count = number(affected.blocked.len());

    if let Some(outlook) = halting_region {
        let region = &outlook.region;
        let failures = count(outlook.blocked, "failure");
        let tolerated = outlook.tolerated_failures;
        return Conclusion {
            verdict: PreflightVerdict::Halts,
            summary: format!(
                "It would halt in {region}, with {failures} against a tolerance of {tolerated}. In \
                 all, {blocked_count} of {all_instances} would fail."
            ),
        };
    }
    if !affected.blocked.is_empty() {
        return Conclusion {
            verdict: PreflightVerdict::Partial,
            summary: format!(
                "{blocked_count} of {all_instances} would fail, and AWS would still say SUCCEEDED."
            ),
        };
    }
    if !affected.undecided.is_empty() {
        let undecided_count = number(affected.undecided.len());
        let obstacles = list_obstacles(&affected.undecided);
        return Conclusion {
            verdict: PreflightVerdict::Undecided,
            summary: format!(
                "No blocker was found, but {undecided_count} of {all_instances} could not be \
                 decided: {obstacles}."
            ),
        };
    }
    // The instances that were examined may no longer be those that the set has.
    if let Some(reason) = &update.present.why_unconfirmed {
        return Conclusion {
            verdict: PreflightVerdict::Undecided,
            summary: format!("No blocker was found, but {reason}. Try again shortly."),
        };
    }
    if !update.proposal.doubts.is_empty() {
        return Conclusion {
            verdict: PreflightVerdict::Undecided,
            summary: "No blocker was found, but not everything could be decided.".to_owned(),
        };
    }
    Conclusion {
        verdict: PreflightVerdict::NoBlockers,
        summary: format!("No blocker was found in {all_instances}."),
    }
}

/// Lists the distinct obstacles in words, such as `name unknown and export in use`.
fn list_obstacles(instances: &[Affected]) -> String {
    let obstacles = instances.iter().map(|instance| instance.category).unique();
    list(obstacles.map(|obstacle| obstacle.to_string().replace('_', " ")))
}

/// Names the resources that may lose data. That changes no verdict, so it is added to the summary,
/// where a good verdict cannot hide it.
pub fn describe_data_loss(changes: &Changes) -> Option<String> {
    let logical_ids = changes
        .changes
        .iter()
        .filter(|row| row.destroys_data)
        .map(|row| &row.logical_id)
        .unique()
        .collect_vec();
    if logical_ids.is_empty() {
        return None;
    }
    Some(format!("Data is at stake in {}.", list(logical_ids)))
}

/// Returns the outlook of each region, in the order of deployment.
pub fn region_outlooks(
    update: ProposedUpdate,
    candidates: &[Candidate],
    affected: &AffectedInstances,
) -> Vec<RegionOutlook> {
    let preferences = update.proposal.preferences.as_ref();
    let regions = candidates.iter().map(|candidate| &candidate.place.region);
    let account_counts = regions
        .counts()
        .into_iter()
        .sorted_by_key(|&(region, _)| update.rank_of(region));

    let mut outlooks = Vec::new();
    for (region, accounts) in account_counts {
        outlooks.push(RegionOutlook {
            region: region.clone(),
            accounts,
            tolerated_failures: Tolerance::new(preferences, accounts).tolerated_failures,
            blocked: count_in_region(&affected.blocked, region),
            undecided: count_in_region(&affected.undecided, region),
        });
    }
    outlooks
}

fn count_in_region(instances: &[Affected], region: &Region) -> usize {
    instances
        .iter()
        .filter(|instance| instance.region == *region)
        .count()
}

/// The instances that have a problem.
#[derive(Default)]
pub struct AffectedInstances {
    pub blocked: Vec<Affected>,
    pub undecided: Vec<Affected>,
}

impl AffectedInstances {
    /// `problems` has an entry for each of `candidates`.
    pub fn new(
        candidates: &[Candidate],
        problems: Vec<Option<Problem>>,
        directory: &Directory,
    ) -> Self {
        let mut affected = Self::default();
        for (Candidate { place, .. }, problem) in candidates.iter().zip(problems) {
            let Some(problem) = problem else {
                continue;
            };
            let instance = Affected {
                account_id: place.account.clone(),
                account_name: directory.account_name(&place.account).map(str::to_owned),
                region: place.region.clone(),
                category: problem.obstacle,
                detail: problem.detail,
            };
            if problem.blocks {
                affected.blocked.push(instance);
            } else {
                affected.undecided.push(instance);
            }
        }
        affected
    }

    /// Groups the instances by obstacle. Blockers come first, and then the larger groups.
    pub fn group_into_causes(&self) -> Vec<PredictedCause> {
        let mut causes = Vec::new();
        for (instances, blocks) in [(&self.blocked, true), (&self.undecided, false)] {
            let groups = instances
                .iter()
                .into_group_map_by(|instance| instance.category);
            for (category, members) in groups {
                let count = members.len();
                let examples = members.into_iter().take(MAX_EXAMPLES_PER_CAUSE);
                causes.push(PredictedCause {
                    category,
                    blocks,
                    count,
                    remedy: category.remedy().to_owned(),
                    examples: examples.cloned().collect(),
                });
            }
        }
        causes.sort_by_key(|cause| (Reverse(cause.blocks), Reverse(cause.count), cause.category));
        causes
    }
}
