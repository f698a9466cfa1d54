//! `rollcall status` lists every set, or explains one with its accounts, causes and commands.

use std::path::PathBuf;

use rollcall_core::assess::stackset::rollout::Counts;
use rollcall_core::model::SetId;
use rollcall_core::model::words::number;

use super::advice::{AdvicePrinter, group_by_subject, is_about_failures, print_findings};
use super::all_contexts::compare_contexts;
use super::client::{Client, ClientError, FindingFilter, TargetFilter};
use super::direct::ReadScope;
use super::exit::Exit;
use super::format::{ListLength, describe_target_state, optional_text, print_heading, print_table};
use super::local_release::LocalRelease;
use super::notices::{
    print_left_out, print_organization, warn_if_incomplete, warn_of_direct_read,
    warn_of_stacksets_only, where_reads_are_explained,
};
use super::output::{print_error, print_json, print_line, sanitize};
use super::set_summary::{
    describe_coverage, describe_instances, describe_rollout, describe_what_aws_says,
    print_set_table,
};
use super::source::Source;
use super::stages::{print_stages, print_whether_stages_run};
use crate::config::FileSettings;
use crate::wire::{Finding, List, StackSet, Target};

/// How many account-regions that are behind are listed without `--all`.
const TARGETS_SHOWN: usize = 20;

/// The flags of `rollcall status`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A StackSet's name or id  [default: list them all]
    set: Option<String>,
    /// Also say whether each stage runs the template in this file
    #[arg(long, value_name = "FILE", requires = "set", conflicts_with = "json")]
    template: Option<PathBuf>,

    /// Ask every organization in contexts.toml, and show which release each runs
    #[arg(long, conflicts_with = "template")]
    all_contexts: bool,
    /// List every account that is behind
    #[arg(long)]
    all: bool,
    /// Print the API's answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    if arguments.all_contexts {
        let set = arguments.set.as_deref();
        return compare_contexts(&arguments.source, set, arguments.json, file_settings).await;
    }
    match &arguments.set {
        Some(set) => show_one_set(set, &arguments, file_settings).await?,
        None => show_every_set(&arguments, file_settings).await?,
    }
    Ok(Exit::Success)
}

async fn show_every_set(arguments: &Arguments, file_settings: &FileSettings) -> anyhow::Result<()> {
    let scope = ReadScope::EverySet;
    let client = arguments.source.connect(scope, file_settings).await?;
    let answer = client.stacksets().await?;
    if arguments.json {
        print_json(&answer.json);
        return Ok(());
    }

    let sets = answer.value;
    print_set_table(&sets.items);
    if !sets.items.is_empty() {
        print_line("\n`rollcall status SET` says why a set is behind, and what to type.");
    } else if sets.has_unread() {
        let source = where_reads_are_explained(&client);
        print_line(format!(
            "No list of StackSets could be read; {source} says why."
        ));
    } else {
        print_line(
            "No StackSet was found. Sets that other accounts administer need --stackset-accounts.",
        );
    }
    print_notices(&client, &sets).await?;
    Ok(())
}

async fn show_one_set(
    name_or_id: &str,
    arguments: &Arguments,
    file_settings: &FileSettings,
) -> anyhow::Result<()> {
    let mut local_file = None;
    if let Some(path) = &arguments.template {
        local_file = Some((path, LocalRelease::read(path, &[])?));
    }
    let scope = ReadScope::Set(name_or_id);
    let client = arguments.source.connect(scope, file_settings).await?;
    let answer = client.stackset(name_or_id).await?;
    if arguments.json {
        print_json(&answer.json);
        return Ok(());
    }

    let set = answer.value;
    print_summary(&set);
    print_stages(&client, &set.id).await?;
    if let Some((path, file)) = &local_file {
        print_whether_stages_run(&client, &set.id, path, file).await?;
    }
    let length = ListLength::from_all_flag(arguments.all);
    print_targets_behind(&client, &set.id, length).await?;
    print_advice(&client, &set.id).await?;
    if Counts::from(set.rollout.counts).broken() > 0 {
        print_way_back(&client, &set).await;
    }
    // Only a list says whether anything about this set could not be read.
    let instances = client.first_instance(&set.id).await?.value;
    print_notices(&client, &instances).await?;
    Ok(())
}

fn print_summary(set: &StackSet) {
    let name = sanitize(&set.name);
    let rollout = describe_rollout(set);
    print_line(format!("{name} is {rollout}: {}", describe_instances(set)));
    print_line(format!("AWS says:  {}", describe_what_aws_says(set)));
    let why_unknown = optional_text(set.coverage.reason.as_deref());
    let coverage = format!("Coverage:  {} {why_unknown}", describe_coverage(set));
    print_line(coverage.trim_end());
    if let Some(error) = &set.read.error {
        print_line(format!("Not read:  {}", sanitize(error)));
    }
}

/// Prints the account-regions in which the set is behind, worst first.
async fn print_targets_behind(
    client: &Client,
    set: &SetId,
    length: ListLength,
) -> Result<(), ClientError> {
    let filter = TargetFilter {
        behind: Some(true),
        sort: Some("state"),
        ..TargetFilter::default()
    };
    let targets = client.targets(set, &filter).await?.value.items;
    if targets.is_empty() {
        return Ok(());
    }
    let limit = length.limit(TARGETS_SHOWN);
    print_heading("Where it is behind");
    print_table(
        ["ACCOUNT", "ID", "OU", "REGION", "STATE"],
        targets.iter().take(limit).map(target_row),
    );
    if targets.len() > limit {
        let hidden = number(targets.len() - limit);
        print_line(format!("… and {hidden} more; --all lists them."));
    }
    Ok(())
}

fn target_row(target: &Target) -> [String; 5] {
    [
        optional_text(target.account_name.as_deref()),
        sanitize(&target.account_id),
        optional_text(target.ou_path.as_deref()),
        sanitize(&target.region),
        describe_target_state(target),
    ]
}

/// Prints the causes of the set's failures and its findings, each with its commands.
async fn print_advice(client: &Client, set: &SetId) -> Result<(), ClientError> {
    let filter = FindingFilter {
        subject: Some(set),
        ..FindingFilter::default()
    };
    let findings = client.findings(&filter).await?.value.items;
    let (facts, things_to_do): (Vec<Finding>, Vec<Finding>) =
        findings.into_iter().partition(Finding::is_fact_about_set);

    let mut advice = AdvicePrinter::default();
    let causes = client.causes(set).await?.value.items;
    advice.introduce_causes(causes.len());
    for cause in &causes {
        advice.print_cause(cause.count, &cause.message);
        print_line(format!("  {}", sanitize(&cause.explanation)));
        advice.print_remedy(&cause.fix.summary);
        // A finding about the failures has the commands for all the causes together.
        if !things_to_do.iter().any(is_about_failures) {
            advice.print_steps(&cause.fix);
        }
    }
    advice.print_group(&group_by_subject(&things_to_do).concat());
    print_stuck_nested_stacks(client, set).await?;

    if !facts.is_empty() {
        print_heading("Good to know");
    }
    for fact in &facts {
        print_line(format!("  {}", sanitize(&fact.title)));
    }
    Ok(())
}

/// Prints the findings about the set's nested stacks, which are not about the set itself.
async fn print_stuck_nested_stacks(client: &Client, set: &SetId) -> Result<(), ClientError> {
    let stuck_ids = client.stuck_stacks_of(set).await?;
    if stuck_ids.is_empty() {
        return Ok(());
    }
    let filter = FindingFilter {
        kind: Some("stack_stuck"),
        ..FindingFilter::default()
    };
    let mut findings = client.findings(&filter).await?.value.items;
    findings.retain(|finding| stuck_ids.contains(&finding.subject.id));
    print_findings(&findings);
    Ok(())
}

/// Says which release is the way back, if the server knows one. The command is left to `rollcall
/// rollback`, which first shows what it would destroy.
async fn print_way_back(client: &Client, set: &StackSet) {
    let releases = match client.releases(&set.id, None).await {
        Ok(answer) => answer.value.items,
        // A server of an earlier version has no releases.
        Err(ClientError::Refused(_)) => return,
        Err(ClientError::Unavailable(reason)) => {
            print_error(format!(
                "Whether there is a way back is not known. {reason}"
            ));
            return;
        }
    };

    if let Some(release) = releases.iter().find(|release| release.is_way_back) {
        print_heading("The way back");
        print_line(sanitize(&format!(
            "  Most instances ran revision {} before. `rollcall rollback {} --output FILE` shows \
             what going back would destroy, and the command.",
            release.revision, set.name
        )));
    }
}

/// Says what was not read, so that the output is not taken for more than it is.
async fn print_notices<T>(client: &Client, list: &List<T>) -> Result<(), ClientError> {
    warn_if_incomplete(client, list);
    let server_status = client.status().await?.value;
    if !server_status.reads_stacks {
        warn_of_stacksets_only();
    } else if client.is_in_process() {
        warn_of_direct_read();
    } else {
        print_left_out(&server_status.left_out);
    }
    print_organization(client);
    Ok(())
}
