//! Predicts where an update of a StackSet would fail, from what is already known of its member accounts.

mod inputs;
mod instance;
mod prediction;
mod proposal;
#[cfg(test)]
mod tests;
mod warnings;

use itertools::Itertools;

use self::instance::Examiner;
use self::prediction::{Affected, PredictedCause, RegionOutlook};
use self::warnings::WarningKind;
use super::snapshot::Snapshot;
use super::stackset::AssessedSet;
use super::stackset::rollout::InstanceState;
use super::stackset::tolerance::Tolerance;
use super::template::document::TemplateError;
use crate::model::words::{count, list, number};
use crate::model::{Preferences, Region};

pub use prediction::{Prediction, PreflightVerdict};
pub use proposal::{Present, Proposal};

const EXAMPLES: usize = 10;
const CHECKED: [&str; 4] = [
    "Pinned exports that would vanish or change",
    "Imports that no export satisfies",
    "Export names that another stack already has",
    "Member stacks that cannot be updated",
];
const NOT_CHECKED: [&str; 4] = [
    "Whether the template is valid; use cfn-lint for that",
    "Permissions, service control policies, quotas and resource names that are already taken",
    "The insides of nested stacks",
    "Overrides that equal the set's present value, which look like none",
];

/// It gives up, with an error, once it is no longer wanted.
pub fn predict(
    snapshot: &Snapshot,
    set: &AssessedSet,
    present: &Present,
    proposal: &Proposal,
    is_wanted: impl Fn() -> bool,
) -> Result<Prediction, TemplateError> {
    if let Some(unknown) = proposal.parameters.keys().find(|name| proposal.template.parameter(name).is_none()) {
        return Err(TemplateError::new(format!(
            "The template has no parameter {unknown:?}; check the spelling and the letter case"
        )));
    }
    let mut examiner = Examiner::new(snapshot, set, present, proposal);
    let (mut blocked, mut undecided) = (Vec::new(), Vec::new());
    let reached = set.positions_in(|state| !matches!(state, InstanceState::Skipped | InstanceState::Inoperable));
    for &position in &reached {
        if !is_wanted() {
            return Err(TemplateError::new(
                "The template takes too long to evaluate; simplify its outputs and imports",
            ));
        }
        let Some(problem) = examiner.examine(position)? else { continue };
        let place = set.instances()[position].place.clone();
        let account_name = snapshot.directory.name_of(&place.account).map(str::to_owned);
        let affected = Affected {
            account_id: place.account,
            account_name,
            region: place.region,
            category: problem.obstacle,
            detail: problem.detail,
        };
        if problem.blocks { &mut blocked } else { &mut undecided }.push(affected);
    }
    let accounts = reached.iter().map(|&position| &set.instances()[position].place.region).counts();
    let regions = outlooks(accounts, &blocked, &undecided, proposal.preferences);
    let halt = regions.iter().find(|region| region.blocked > region.tolerated_failures);
    let warnings = warnings::find(present, proposal);
    let refusal = warnings.iter().find(|warning| warning.kind == WarningKind::ParameterMissing);
    let (verdict, summary) = match refusal {
        Some(refusal) => (PreflightVerdict::Halts, refusal.message.clone()),
        None => conclude(set, reached.len(), halt, &blocked, &undecided),
    };
    Ok(Prediction {
        verdict,
        summary,
        instances: reached.len(),
        halts_in: halt.map(|region| region.region.clone()),
        masked_failures: if verdict == PreflightVerdict::Partial { blocked.len() } else { 0 },
        causes: group(&blocked, true).chain(group(&undecided, false)).collect(),
        blocked,
        undecided,
        regions,
        warnings,
        checked: CHECKED.map(str::to_owned).into(),
        not_checked: NOT_CHECKED.map(str::to_owned).into(),
    })
}

fn conclude(
    set: &AssessedSet,
    reached: usize,
    halt: Option<&RegionOutlook>,
    blocked: &[Affected],
    undecided: &[Affected],
) -> (PreflightVerdict, String) {
    let of_all = |some: &[Affected]| format!("{} of {}", number(some.len()), count(reached, "instance"));
    if let Some(region) = halt {
        let (failures, tolerated) = (count(region.blocked, "failure"), region.tolerated_failures);
        let summary = format!(
            "It would halt in {}, with {failures} against a tolerance of {tolerated}. In all, {} would fail.",
            region.region,
            of_all(blocked)
        );
        (PreflightVerdict::Halts, summary)
    } else if !blocked.is_empty() {
        (PreflightVerdict::Partial, format!("{} would fail, and AWS would still say SUCCEEDED.", of_all(blocked)))
    } else if !undecided.is_empty() {
        let reasons = list(undecided.iter().map(|it| it.category.to_string().replace('_', " ")).unique());
        (
            PreflightVerdict::Undecided,
            format!("No blocker was found, but {} could not be decided: {reasons}.", of_all(undecided)),
        )
    } else if !set.rollout().is_confirmed() {
        (PreflightVerdict::Undecided, "No blocker was found, but the set's instances could not be read.".to_owned())
    } else {
        (
            PreflightVerdict::NoBlockers,
            format!("Nothing that Rollcall checks would block any of {}.", count(reached, "instance")),
        )
    }
}

/// In the order asked for, then by name.
fn outlooks(
    accounts: std::collections::HashMap<&Region, usize>,
    blocked: &[Affected],
    undecided: &[Affected],
    preferences: Option<&Preferences>,
) -> Vec<RegionOutlook> {
    let order = preferences.map_or(&[][..], |preferences| &preferences.region_order);
    let outlook = |(region, accounts): (&Region, usize)| RegionOutlook {
        region: region.clone(),
        accounts,
        tolerated_failures: Tolerance::new(preferences, accounts).tolerated_failures,
        blocked: blocked.iter().filter(|it| it.region == *region).count(),
        undecided: undecided.iter().filter(|it| it.region == *region).count(),
    };
    let rank = |region: &Region| order.iter().position(|asked| asked == region).unwrap_or(usize::MAX);
    accounts.into_iter().sorted_by_key(|(region, _)| (rank(region), *region)).map(outlook).collect()
}

fn group(affected: &[Affected], blocks: bool) -> impl Iterator<Item = PredictedCause> {
    let groups = affected.iter().into_group_map_by(|it| it.category).into_iter();
    groups.sorted_by_key(|(category, members)| (std::cmp::Reverse(members.len()), *category)).map(
        move |(category, members)| PredictedCause {
            category,
            blocks,
            count: members.len(),
            remedy: category.remedy().to_owned(),
            examples: members.into_iter().take(EXAMPLES).cloned().collect(),
        },
    )
}
