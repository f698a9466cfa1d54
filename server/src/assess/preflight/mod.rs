//! Predicts where an update of a StackSet would fail, from what is already known of its member accounts.

mod document;
mod evaluate;
mod inputs;
mod instance;
mod interface;
mod template;
#[cfg(test)]
mod tests;
mod value;
mod warnings;

use std::collections::BTreeMap;

pub use document::{MAX_TEMPLATE_BYTES, TemplateError};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
pub use template::Template;
use utoipa::ToSchema;
pub use warnings::Warning;

use self::instance::Examiner;
use super::rollout::InstanceState;
use super::survey::{AssessedSet, Survey};
use super::tolerance::Tolerance;
use crate::model::words::{count, list, number};
use crate::model::{AccountId, Preferences, Region, Text, own_enum};

pub struct Proposal<'a> {
    pub template: &'a Template,
    pub parameters: &'a BTreeMap<String, String>,
    pub preferences: Option<&'a Preferences>,
}

/// What the set has now.
pub struct Present<'a> {
    /// None if it could not be read.
    pub template: Option<&'a Template>,
    pub parameters: &'a BTreeMap<Text, Text>,
}

own_enum!(PreflightVerdict { Halts, Partial, Undecided, NoBlockers });

own_enum!(
    /// The first four block an instance, or may. The others leave it undecided.
    Obstacle {
        StackNotUpdatable,
        ExportInUse,
        ExportMissing,
        ExportDuplicate,
        AccountUnreadable,
        NameUnknown,
        ImportersUnknown,
        ValueMayChange,
    }
);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Prediction {
    pub verdict: PreflightVerdict,
    pub summary: String,
    /// How many instances the update would reach.
    pub instances: usize,
    /// The region where the rollout would halt.
    pub halts_in: Option<Region>,
    /// How many failures AWS would hide under SUCCEEDED.
    pub masked_failures: usize,
    /// One for each blocked instance.
    pub blocked: Vec<Affected>,
    /// One for each instance that is not known to be blocked, and not known to be clear.
    pub undecided: Vec<Affected>,
    /// The same, grouped: blockers first, then the largest.
    pub causes: Vec<PredictedCause>,
    pub regions: Vec<RegionOutlook>,
    pub warnings: Vec<Warning>,
    pub checked: Vec<String>,
    pub not_checked: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Affected {
    pub account_id: AccountId,
    pub account_name: Option<String>,
    pub region: Region,
    pub category: Obstacle,
    pub detail: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PredictedCause {
    pub category: Obstacle,
    pub blocks: bool,
    pub count: usize,
    pub remedy: String,
    pub examples: Vec<Affected>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RegionOutlook {
    pub region: Region,
    pub accounts: usize,
    pub tolerated_failures: usize,
    pub blocked: usize,
    pub undecided: usize,
}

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

pub fn predict(
    survey: &Survey,
    set: &AssessedSet,
    present: &Present,
    proposal: &Proposal,
) -> Result<Prediction, TemplateError> {
    if let Some(unknown) = proposal.parameters.keys().find(|name| proposal.template.parameter(name).is_none()) {
        return Err(TemplateError::new(format!(
            "The template has no parameter {unknown:?}; check the spelling and the letter case"
        )));
    }
    let mut examiner = Examiner::new(survey, set, present, proposal);
    let (mut blocked, mut undecided) = (Vec::new(), Vec::new());
    let reached = set.positions_in(|state| !matches!(state, InstanceState::Skipped | InstanceState::Inoperable));
    for &position in &reached {
        let Some(problem) = examiner.examine(position)? else { continue };
        let place = set.instances()[position].place.clone();
        let account_name = survey.directory.name_of(&place.account).map(str::to_owned);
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
    let (verdict, summary) = conclude(set, reached.len(), halt, &blocked, &undecided);
    Ok(Prediction {
        verdict,
        summary,
        instances: reached.len(),
        halts_in: halt.map(|region| region.region.clone()),
        masked_failures: if halt.is_none() { blocked.len() } else { 0 },
        causes: group(&blocked, true).chain(group(&undecided, false)).collect(),
        blocked,
        undecided,
        regions,
        warnings: warnings::find(present, proposal),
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
    } else if !set.observed.read.is_ok() {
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

impl Obstacle {
    fn remedy(self) -> &'static str {
        match self {
            Self::StackNotUpdatable => "Repair or delete the member stack first; its page has the commands.",
            Self::ExportInUse => super::fixes::stack::WAY_OUT_OF_A_PIN,
            Self::ExportMissing => "Deploy the exporting stack there first, or put the import under a condition.",
            Self::ExportDuplicate => "Rename the export, or remove it from the other stack first.",
            Self::AccountUnreadable => "Make the account readable; `rollcall doctor` says how.",
            Self::NameUnknown => "Check these by hand, or give the parameter's value with the request.",
            Self::ImportersUnknown => "Refresh, so that the export's importers are asked for again.",
            Self::ValueMayChange => {
                "Create a change set on one member stack: it says whether the resource would be replaced."
            }
        }
    }
}
