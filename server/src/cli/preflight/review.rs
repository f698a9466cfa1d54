//! Predicts each set of a repository's deployment, and sums the results up in one report.

use itertools::Itertools;
use rollcall_core::assess::changes::ChangeAction;
use rollcall_core::model::words::list;

use super::check_flags::CheckFlags;
use super::planned::{PlannedDeployment, PlannedSet};
use super::report::{Outcome, Report, SetReport};
use crate::cli::client::{Client, ClientError};
use crate::cli::direct::SetRequest;
use crate::cli::source::Session;
use crate::wire::{Alongside, Prediction};

pub async fn review_deployment(
    session: &Session,
    mut deployment: PlannedDeployment,
    flags: &CheckFlags,
) -> Report {
    if let Some(reader) = &session.direct_reader {
        let updates = deployment.sets.iter().filter_map(to_set_request);
        reader.read_for_updates(&updates.collect_vec()).await;
    }
    let mut reports = Vec::new();
    for set in &deployment.sets {
        reports.push(review_set(&session.client, set, flags).await);
    }

    // Each set was predicted as if it were deployed alone. Now that it is known what the others do,
    // those that they could help or hinder are predicted again.
    let all_alongside = (0..reports.len()).map(|index| find_alongside(&reports, index));
    for (index, alongside) in all_alongside.collect_vec().into_iter().enumerate() {
        let set = &mut deployment.sets[index];
        if let Some(request) = &mut set.request
            && could_be_affected(&reports[index], &alongside)
        {
            request.alongside = Some(alongside);
            reports[index] = review_set(&session.client, set, flags).await;
        }
    }
    sum_up(reports, deployment.notes, flags, &session.client)
}

fn to_set_request(set: &PlannedSet) -> Option<SetRequest<'_>> {
    Some(SetRequest {
        set: set.id_or_name(),
        request: set.request.as_ref()?,
    })
}

async fn review_set(client: &Client, set: &PlannedSet, flags: &CheckFlags) -> SetReport {
    let mut report = SetReport {
        name: set.name.clone(),
        outcome: Outcome::Passes,
        checked: None,
        doubts: set.doubts.clone(),
        notes: set.notes.clone(),
    };
    if let Some(request) = &set.request {
        match client.predict(set.id_or_name(), request).await {
            Ok(answer) => {
                let checked = flags.check(&set.name, answer);
                report.outcome = checked.outcome;
                report.checked = Some(checked);
            }
            // Without its template, a new set is refused. The doubt about that says it all.
            Err(ClientError::Refused(_))
                if request.template.is_none() && !set.doubts.is_empty() => {}
            Err(ClientError::Refused(reason)) => {
                report.outcome = Outcome::Refused;
                report.doubts.push(reason);
            }
            Err(ClientError::Unavailable(reason)) => report.doubts.push(reason),
        }
    }
    if !report.doubts.is_empty() {
        report.outcome = report.outcome.min(Outcome::Undecided);
    }
    report
}

/// Gathers what all the sets but the one at `index` do.
fn find_alongside(reports: &[SetReport], index: usize) -> Alongside {
    let mut alongside = Alongside::default();
    for (other_index, other) in reports.iter().enumerate() {
        if other_index == index || other.is_unchanged() {
            continue;
        }
        alongside.stacksets.push(other.name.clone());
        for export in other
            .prediction()
            .into_iter()
            .flat_map(|known| &known.exports)
        {
            if export.action == ChangeAction::Add {
                alongside.added_exports.push(export.name.clone());
            } else if export.action == ChangeAction::Remove {
                alongside.removed_exports.push(export.name.clone());
            }
        }
    }
    alongside
}

fn could_be_affected(report: &SetReport, alongside: &Alongside) -> bool {
    let Some(prediction) = report.prediction().filter(|_| !report.is_unchanged()) else {
        return false;
    };
    let may_be_helped = !prediction.blocked.is_empty() && !alongside.stacksets.is_empty();
    may_be_helped || !alongside.removed_exports.is_empty()
}

fn sum_up(
    reports: Vec<SetReport>,
    mut notes: Vec<String>,
    flags: &CheckFlags,
    client: &Client,
) -> Report {
    let mut predictions: Vec<(&str, &Prediction)> = Vec::new();
    for report in &reports {
        predictions.extend(
            report
                .prediction()
                .map(|known| (report.name.as_str(), known)),
        );
    }
    notes.extend(flags.describe_unused_approvals(&predictions));

    let (unchanged, mut changing): (Vec<_>, Vec<_>) =
        reports.into_iter().partition(SetReport::is_unchanged);
    // An unchanged set gets no section, so what its prediction took on trust is said here.
    for set in &unchanged {
        for notice in set
            .prediction()
            .into_iter()
            .flat_map(|known| &known.changes.notices)
        {
            notes.push(format!("{}: {notice}", set.name));
        }
    }
    let adding = changing
        .iter()
        .filter(|set| set.prediction().is_some_and(|known| known.totals.add > 0));
    let adding_names = adding.map(|set| &set.name).collect_vec();
    if adding_names.len() > 1 {
        notes.push(format!(
            "The new resources of {} were not compared with each other, so two could take the same \
             name.",
            list(adding_names)
        ));
    }
    changing.sort_by_key(|set| set.outcome);
    Report {
        sets: changing,
        unchanged_names: unchanged.into_iter().map(|set| set.name).collect(),
        notes,
        is_about_one_set: false,
        organization: client.describe_organization(),
    }
}
