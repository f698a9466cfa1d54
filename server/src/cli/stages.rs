//! Prints where a set's release stands in each stage, and whether each stage runs a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use rollcall_core::assess::organization::OTHER_STAGE;
use rollcall_core::assess::stackset::rollout::{Counts, RolloutState};
use rollcall_core::assess::stackset::stage_progress::StageState;
use rollcall_core::model::SetId;
use rollcall_core::model::words::{count, number};

use super::client::{Client, ClientError, GateQuery};
use super::format::{colored_state, print_heading, print_table};
use super::local_release::LocalRelease;
use super::output::{print_line, sanitize};
use crate::wire::Stage;

/// How long the gate may take to confirm that the current instances have the file.
const GATE_TIMEOUT: Duration = Duration::from_secs(30);

/// Prints the stages. Where none is declared, it prints them only if several revisions run.
pub async fn print_stages(client: &Client, set: &SetId) -> Result<(), ClientError> {
    let stages = match client.stages(set).await {
        Ok(answer) => answer.value.items,
        // A server of an earlier release has no stages.
        Err(ClientError::Refused(_)) => return Ok(()),
        Err(error) => return Err(error),
    };
    let mut interesting = stages.iter();
    if !interesting.any(|stage| stage.name != OTHER_STAGE || stage.revisions.len() > 1) {
        return Ok(());
    }

    print_heading("Stages");
    let mut rows: Vec<[String; 4]> = stages.iter().map(stage_row).collect();
    // Where no stage is declared, the one stage has every account.
    if let [[name, ..]] = rows.as_mut_slice()
        && name == OTHER_STAGE
    {
        *name = "all accounts".to_owned();
    }
    print_table(["STAGE", "RELEASE", "INSTANCES", "RUNS"], rows);
    print_doubts(&stages);
    Ok(())
}

fn stage_row(stage: &Stage) -> [String; 4] {
    [
        sanitize(&stage.name),
        colored_state(&stage.state),
        stage.describe_instances(),
        sanitize(&describe_revisions(
            &stage.instances_by_revision,
            stage.unknown_revisions,
        )),
    ]
}

/// Returns a text such as `3 × 9f2c51d07a3be481, 1 not known`.
pub fn describe_revisions(
    instances_by_revision: &BTreeMap<String, usize>,
    unknown: usize,
) -> String {
    let mut parts = Vec::new();
    for (revision, &instances) in instances_by_revision {
        parts.push(format!("{} × {revision}", number(instances)));
    }
    if unknown > 0 {
        parts.push(format!("{} not known", number(unknown)));
    }
    parts.join(", ")
}

fn print_doubts(stages: &[Stage]) {
    let reasons = stages.iter().filter_map(|stage| stage.reason.as_deref());
    for reason in reasons.unique() {
        print_line(sanitize(reason));
    }
}

/// Prints whether each stage runs the template in the file at `path`.
pub async fn print_whether_stages_run(
    client: &Client,
    set: &SetId,
    path: &Path,
    file: &LocalRelease,
) -> Result<(), ClientError> {
    let stages = client.stages(set).await?.value.items;
    let releases = client.releases(set, None).await?.value.items;
    let present = releases.iter().find(|release| release.is_present);
    let is_present = present.is_some_and(|release| release.revision == *file.revision);
    let doubt = if is_present {
        find_doubt_about_delivery(client, set, file).await?
    } else {
        None
    };

    print_heading(&sanitize(&format!("Who runs {}", path.display())));
    let relation = match present {
        None => "The set's own template could not be read",
        Some(_) if is_present => "That is the set's present template",
        Some(_) => "That is not the set's present template",
    };
    print_line(format!("It is revision {}. {relation}.", file.revision));

    let mut rows = Vec::new();
    for stage in &stages {
        let running = stage.instances_by_revision.get(file.revision.as_str());
        let running = running.copied().unwrap_or(0);
        let answer = match doubt {
            Some(_) => "not known",
            None => whether_stage_runs(stage, running),
        };
        rows.push([
            sanitize(&stage.name),
            answer.to_owned(),
            describe_running(stage, running),
        ]);
    }
    print_table(["STAGE", "RUNS IT", "INSTANCES"], rows);
    print_doubts(&stages);
    if let Some(doubt) = doubt {
        print_line(sanitize(&doubt));
    }
    Ok(())
}

/// Asks the gate whether the instances that AWS calls current have really got the file.
async fn find_doubt_about_delivery(
    client: &Client,
    set: &SetId,
    file: &LocalRelease,
) -> Result<Option<String>, ClientError> {
    let query = GateQuery {
        revision: Some(file.revision.to_string()),
        ..GateQuery::default()
    };
    let gate = client.gate(set, &query, GATE_TIMEOUT).await?.value;
    if gate.result == RolloutState::Unknown {
        Ok(gate.reason)
    } else {
        Ok(None)
    }
}

/// Answers for one stage, in which `running` instances are known to run the file.
fn whether_stage_runs(stage: &Stage, running: usize) -> &'static str {
    let is_known_to_lack = running + stage.unknown_revisions < expected_instances(stage);
    if stage.state == StageState::Unknown {
        "not known"
    } else if is_known_to_lack || stage.broken_stacks > 0 {
        if running == 0 { "no" } else { "not everywhere" }
    } else if stage.unknown_revisions > 0 {
        "not known"
    } else if stage.unverified_stacks > 0 {
        "yes, says AWS"
    } else {
        "yes"
    }
}

fn describe_running(stage: &Stage, running: usize) -> String {
    let expected = expected_instances(stage);
    let mut parts = vec![format!("{} of {}", number(running), number(expected))];
    if stage.unknown_revisions > 0 {
        parts.push(format!("{} not known", number(stage.unknown_revisions)));
    }
    if stage.unverified_stacks > 0 {
        parts.push(format!("{} not verified", number(stage.unverified_stacks)));
    }
    if stage.broken_stacks > 0 {
        parts.push(count(stage.broken_stacks, "broken stack"));
    }
    let current = stage.counts.current;
    if running > current && current > 0 {
        parts.push(format!("only {} with the present release", number(current)));
    }
    parts.join("; ")
}

fn expected_instances(stage: &Stage) -> usize {
    Counts::from(stage.counts).reachable() + stage.missing
}
