//! Examines every instance that an update would reach, and assembles the prediction.

use std::collections::{BTreeSet, HashSet};

use super::candidates::Candidate;
use super::checklist::{Checklist, Encounters};
use super::examination::Compared;
use super::instance::Examiner;
use super::instance_changes::StepCounts;
use super::name_claims::{NameClaims, NameConflicts};
use super::name_holders::{HolderSearch, UnseenHolders};
use super::nested::WantedChildren;
use super::omitted::OmittedParameters;
use super::override_lookups::OverrideLookups;
use super::overrides::UnreadOverrides;
use super::prediction::{Prediction, PreflightVerdict};
use super::problems::Problem;
use super::proposal::ProposedUpdate;
use super::refusal::{find_refusal, notices_about_the_call};
use super::removal::find_policies_in_doubt;
use super::request_checks::check_request;
use super::unknown_values::UnknownValueDoubts;
use super::verdict::{
    AffectedInstances, Conclusion, conclude, describe_data_loss, region_outlooks,
};
use super::warnings::find_warnings;
use crate::assess::blind_spots::Topic;
use crate::assess::changes::{ChangeGrouper, Changes, DefinitionChanges};
use crate::assess::snapshot::Snapshot;
use crate::assess::template::TemplateError;
use crate::assess::template::budget::{StopSignal, WorkBudget};
use crate::model::{Place, RevisionId, Text, hash_of};

/// The outputs are compared in at most this many instances.
const MAX_OUTPUT_SAMPLES: usize = 200;

/// An instance is examined several times where its overrides or omitted parameters are in doubt.
/// The work budget allows for this many examinations of each.
const EXAMINATIONS_PER_INSTANCE: usize = 4;

/// A prediction, with what could be read to make it more certain.
pub struct PredictionRun {
    pub prediction: Prediction,
    /// The instances whose real parameter overrides could change the prediction, the most important
    /// first. The caller may read those from AWS, and predict again.
    pub places_to_ask: Vec<Place>,
    /// The deployed templates of nested stacks that would let the prediction follow them.
    pub wanted_children: WantedChildren,
    /// The types of the resources that get a fixed name which another stack could hold.
    pub named_types: BTreeSet<Text>,
    /// The templates of the stacks that could, each with the index of a set that has it.
    pub wanted_holders: BTreeSet<(usize, RevisionId)>,
}

/// Predicts what `update` would do to `candidates`.
///
/// It gives up with an error as soon as `stop_signal` is raised.
pub fn predict(
    snapshot: &Snapshot,
    candidates: &[Candidate],
    update: ProposedUpdate,
    stop_signal: &StopSignal,
) -> Result<PredictionRun, TemplateError> {
    check_request(update.proposal)?;

    // 1. Examine each instance by itself.
    let budget = WorkBudget::for_instances(candidates.len() * EXAMINATIONS_PER_INSTANCE);
    let mut examiner = Examiner::new(snapshot, update, budget.stopping_on(stop_signal));
    let mut unread_overrides = UnreadOverrides::default();
    let mut omitted_parameters = OmittedParameters::new(update);
    let omitted = omitted_parameters.shown_treatment;
    let mut unknown_values = UnknownValueDoubts::new(update);
    let mut policies_in_doubt = BTreeSet::new();
    let mut grouper = ChangeGrouper::default();
    let mut lookups = OverrideLookups::new(snapshot, update);
    let mut encounters = Encounters::default();
    let mut claims = NameClaims::default();
    let mut definitions = DefinitionChanges::default();
    let mut output_samples = HashSet::new();
    let mut problems = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        let place = &candidate.place;
        let mut examination =
            omitted_parameters.examine(&mut examiner, &mut unread_overrides, candidate)?;
        unknown_values.revise(&mut examination, &mut examiner, candidate, omitted)?;
        policies_in_doubt.extend(find_policies_in_doubt(update, candidate, &examination));
        claims.add(index, candidate, &examination, omitted, &mut examiner);
        if let Some(compared) = &examination.compared
            && output_samples.len() < MAX_OUTPUT_SAMPLES
            && output_samples.insert(sample_key(place, compared))
        {
            examiner.compare_outputs(candidate, compared, omitted, &mut definitions);
        }
        examiner.finish_instance(&examination)?;
        grouper.add(place, examination.effects());
        lookups.consider(candidate, &examination);
        encounters.add(&examination);
        problems.push(examination.problem);
    }

    // 2. Compare the names that they need with each other, and with those of other stacks.
    let reach = claims.reach(candidates);
    let search = HolderSearch::new(snapshot, update, &claims, &reach, stop_signal);
    let conflicts = NameConflicts::new(&claims, candidates, update, &snapshot.directory);
    let unseen_holders = add_name_conflicts(search, conflicts, &mut problems);

    // 3. Put the answer together.
    let mut changes = grouper.finish(&snapshot.directory, update.registry);
    let hidden_risks = [
        omitted_parameters.hidden_risk(),
        unread_overrides.hidden_risk(),
        unknown_values.hidden_risk(),
        examiner.nested.hidden_risk(),
    ];
    for hidden_risk in hidden_risks.into_iter().flatten().chain(policies_in_doubt) {
        changes.add_hidden_risk(hidden_risk);
    }
    changes.notices.extend(unknown_values.describe_assumption());
    changes.notices.extend(lookups.describe_unread_instances());
    let checklist = Checklist {
        update,
        encounters: &encounters,
        claims: &claims,
        has_compared_names: !reach.resource_types.is_empty(),
        unseen_holders: &unseen_holders,
        are_all_sets_listed: snapshot
            .blind_spots
            .completeness(Topic::SetLists)
            .is_complete(),
        followed_paths: &examiner.nested.followed_paths,
        unchecked_parameters: &examiner.validity.unchecked_parameters(update),
    };
    let affected = AffectedInstances::new(candidates, problems, &snapshot.directory);
    let mut doubtful_places = unread_overrides.into_doubtful_places();
    doubtful_places.extend(claims.doubtful_places.iter().cloned());
    Ok(PredictionRun {
        prediction: assemble_prediction(candidates, affected, changes, definitions, &checklist),
        places_to_ask: lookups.into_places(doubtful_places),
        wanted_children: examiner.nested.wanted,
        named_types: reach.resource_types,
        wanted_holders: unseen_holders.wanted,
    })
}

/// Instances with the same key are likely to have the same changes to their outputs.
fn sample_key(place: &Place, compared: &Compared) -> u64 {
    let fingerprints = [compared.running.fingerprint, compared.proposed.fingerprint];
    hash_of(&(&place.region, fingerprints, compared.effects.grouping_hash))
}

/// Adds the conflicts over names to `problems`, which has an entry for each candidate.
fn add_name_conflicts(
    search: HolderSearch,
    mut conflicts: NameConflicts,
    problems: &mut [Option<Problem>],
) -> UnseenHolders {
    let unseen_holders = search.run(|holder, held| conflicts.add_holder(holder, held));
    let conflicts_by_index = conflicts.finish(|index| {
        problems[index]
            .as_ref()
            .is_some_and(|problem| problem.blocks)
    });
    for (index, mut all_problems) in conflicts_by_index {
        if let Some(own_problem) = problems[index].take() {
            all_problems.push(own_problem);
        }
        problems[index] = all_problems.merge();
    }
    unseen_holders
}

/// Adds the warnings and the verdict on the whole rollout to what was found in the instances.
fn assemble_prediction(
    candidates: &[Candidate],
    affected: AffectedInstances,
    mut changes: Changes,
    definitions: DefinitionChanges,
    checklist: &Checklist,
) -> Prediction {
    let update = checklist.update;
    let warnings = find_warnings(update, &changes, candidates.len());
    changes.notices.extend(notices_about_the_call(update));
    changes
        .notices
        .extend_from_slice(&update.present.read_failures);
    changes.notices.extend_from_slice(&update.proposal.doubts);

    let regions = region_outlooks(update, candidates, &affected);
    let halting_region = regions
        .iter()
        .find(|outlook| outlook.blocked > outlook.tolerated_failures);
    let Conclusion {
        verdict,
        mut summary,
    } = match find_refusal(update, &warnings) {
        Some(refusal) => Conclusion {
            verdict: PreflightVerdict::Halts,
            summary: refusal,
        },
        None => conclude(update, candidates.len(), halting_region, &affected),
    };
    let steps = StepCounts::new(candidates);
    if let Some(sentence) = steps.describe() {
        summary = format!("{summary} {sentence}");
    }
    if let Some(data_loss) = describe_data_loss(&changes) {
        summary = format!("{summary} {data_loss}");
    }
    for caution in &update.proposal.cautions {
        summary = format!("{summary} {caution}");
    }
    // Failures within the tolerance leave the operation's status at SUCCEEDED.
    let masked_failures = if verdict == PreflightVerdict::Partial {
        affected.blocked.len()
    } else {
        0
    };

    Prediction {
        verdict,
        summary,
        instances: candidates.len(),
        steps,
        changes_set: update.proposal.changes_set,
        halts_in: halting_region.map(|outlook| outlook.region.clone()),
        masked_failures,
        causes: affected.group_into_causes(),
        blocked: affected.blocked,
        undecided: affected.undecided,
        regions,
        warnings,
        changes,
        checked: checklist.checked(),
        not_checked: checklist.not_checked(),
        definitions,
    }
}
