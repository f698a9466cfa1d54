//! The summary that a scan prints: the sets, the findings, and what could not be read.

use itertools::Itertools;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::model::words::{count, list, number};
use rollcall_core::records::{OpenFinding, Severity, SubjectType};
use serde_json::{Value, json};

use crate::cli::advice::{AdvicePrinter, group_by_subject};
use crate::cli::notices::warn_of_unjudged_failures;
use crate::cli::output::{print_line, sanitize};
use crate::fleet::Fleet;
use crate::service::LeftOut;
use crate::wire;

const FINDINGS_SHOWN: usize = 50;
/// If more findings than this have the same severity and kind, and none is about a set, one example
/// stands for all of them.
const MAX_SIMILAR_FINDINGS: usize = 3;
const BLIND_SPOT_GROUPS_SHOWN: usize = 10;

/// Returns what `scan --json` prints.
pub fn summary_as_json(fleet: &Fleet, left_out: &LeftOut) -> Value {
    let snapshot = &fleet.snapshot;
    let blind_spots: Vec<wire::BlindSpot> = snapshot
        .blind_spots
        .affecting(Topic::Anything)
        .map(|blind_spot| wire::BlindSpot::new(fleet, blind_spot))
        .collect();
    let findings: Vec<wire::Finding> = fleet
        .open_findings()
        .map(|open| wire::Finding::new(fleet, open))
        .collect();
    json!({
        "organization_id": snapshot.directory.organization.id,
        "accounts": snapshot.directory.accounts().len(),
        "unread": fleet.unread().inventory_indexes.len(),
        "blind_spots": blind_spots,
        "left_out": left_out.sentences(),
        "stacksets": present_sets(fleet),
        "findings": findings,
    })
}

pub fn print_summary(fleet: &Fleet) {
    print_totals(fleet);
    print_sets(fleet);
    print_findings(fleet);
    warn_of_unjudged_failures(&present_sets(fleet));
    print_blind_spots(fleet);
}

fn present_sets(fleet: &Fleet) -> Vec<wire::StackSet> {
    let snapshot = &fleet.snapshot;
    let sets = snapshot.sets.iter();
    sets.map(|set| wire::StackSet::new(set, &snapshot.directory))
        .collect()
}

fn print_totals(fleet: &Fleet) {
    let snapshot = &fleet.snapshot;
    let inventories = snapshot.inventories.all.iter();
    let stack_count = inventories.map(|inventory| inventory.stacks().len()).sum();
    let organization = &snapshot.directory.organization.id;
    let accounts = count(snapshot.directory.accounts().len(), "account");
    let sets = count(snapshot.sets.len(), "StackSet");
    let stacks = count(stack_count, "stack");
    print_line(format!("{organization}: {accounts}, {sets}, {stacks}\n"));
}

fn print_sets(fleet: &Fleet) {
    let sets = &fleet.snapshot.sets;
    let name_lengths = sets.iter().map(|set| set.summary.name.len());
    let name_width = name_lengths.max().unwrap_or(0);
    for set in sets {
        let name = &set.summary.name;
        let state = set.rollout().state().to_string();
        let instances = set.verdict.counts.sentence();
        let mut line = format!("  {name:name_width$}  {state:11}  {instances}");
        if let Some(faults) = set.describe_faults_despite_completion() {
            line.push_str(&format!(", but {faults}"));
        }
        if let Some(error) = &set.observed.read.error {
            line.push_str(&format!("  NOT READ: {error}"));
        }
        print_line(sanitize(&line));
    }
}

fn print_findings(fleet: &Fleet) {
    let total = fleet.things_to_do().count();
    print_line(format!("\n{}", count(total, "finding")));
    let mut entries = collapse_similar_findings(fleet);
    entries.truncate(FINDINGS_SHOWN);
    for group in group_by_subject(&entries) {
        let (informing, alarms): (Vec<&wire::Finding>, Vec<&wire::Finding>) = group
            .into_iter()
            .partition(|finding| finding.severity == Severity::Info);
        AdvicePrinter::default().print_group(&alarms);
        for finding in informing {
            print_line(format!("\ninfo: {}", sanitize(&finding.title)));
        }
    }
    if entries.len() < fleet.findings.len() {
        print_line("\n--json has every finding.");
    }
}

/// Lists the open findings, worst first, with each large run of similar ones reduced to an example.
fn collapse_similar_findings(fleet: &Fleet) -> Vec<wire::Finding> {
    let runs = fleet
        .things_to_do()
        .chunk_by(|open| (open.finding.severity, open.finding.kind));
    let mut entries = Vec::new();
    for ((_severity, kind), run) in &runs {
        let similar: Vec<&OpenFinding> = run.collect();
        let is_any_about_a_set = similar
            .iter()
            .any(|open| open.finding.subject.kind == SubjectType::Stackset);
        if similar.len() > MAX_SIMILAR_FINDINGS && !is_any_about_a_set {
            let mut example = wire::Finding::new(fleet, similar[0]);
            let how_many = number(similar.len());
            example.title = format!("{how_many} × {kind}, such as: {}", example.title);
            entries.push(example);
        } else {
            for open in similar {
                entries.push(wire::Finding::new(fleet, open));
            }
        }
    }
    entries
}

fn print_blind_spots(fleet: &Fleet) {
    let directory = &fleet.snapshot.directory;
    let unread = fleet.unread();
    let all_groups = unread.groups.iter();
    let groups: Vec<_> = all_groups.filter(|group| group.is_blind).collect();
    if groups.is_empty() {
        return;
    }
    // There is no summary if every blind spot is only a first read that had not come yet.
    let summary = unread
        .summary
        .as_deref()
        .unwrap_or("what was still to come");
    print_line(format!("\nNot read: {summary}"));
    for group in groups.iter().take(BLIND_SPOT_GROUPS_SHOWN) {
        let set_names = group.set_names().map(str::to_owned);
        let account_labels = group.accounts.iter().map(|id| directory.label(id));
        let owners = list(set_names.chain(account_labels));
        let line = if owners.is_empty() {
            format!("  {}: {}", group.noun, group.error)
        } else {
            format!("  {} of {owners}: {}", group.noun, group.error)
        };
        print_line(sanitize(&line));
    }
    if groups.len() > BLIND_SPOT_GROUPS_SHOWN {
        print_line("  … --json has them all.");
    }
}
