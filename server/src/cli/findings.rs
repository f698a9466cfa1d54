//! `rollcall findings` lists what is wrong, worst first.

use super::advice::{describe_title, group_by_subject, print_findings};
use super::client::FindingFilter;
use super::direct::ReadScope;
use super::exit::Exit;
use super::format::{colored_state, print_table};
use super::notices::{
    print_left_out, print_organization, warn_if_incomplete, warn_of_direct_findings,
    warn_of_unjudged_failures,
};
use super::output::{print_json, print_line};
use super::source::Source;
use crate::config::FileSettings;
use crate::wire::Finding;

/// The flags of `rollcall findings`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Only those of this severity: critical, warning or info
    #[arg(long)]
    severity: Option<String>,
    /// Only those of this kind, such as rollout_partial
    #[arg(long)]
    kind: Option<String>,
    /// Only this team's part of each
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// Only this OU's part of each, by path or id
    #[arg(long)]
    ou: Option<String>,
    /// Print each with its evidence and its commands
    #[arg(long)]
    commands: bool,
    /// Print the API's answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    let scope = ReadScope::Everything;
    let client = arguments.source.connect(scope, file_settings).await?;
    let filter = FindingFilter {
        severity: arguments.severity.as_deref(),
        kind: arguments.kind.as_deref(),
        team: arguments.team.as_deref(),
        ou: arguments.ou.as_deref(),
        ..FindingFilter::default()
    };
    let answer = client.findings(&filter).await?;
    if arguments.json {
        print_json(&answer.json);
        return Ok(Exit::Success);
    }

    let mut findings = answer.value;
    if arguments.kind.is_none() {
        findings
            .items
            .retain(|finding| !finding.is_fact_about_set());
    }
    if findings.items.is_empty() {
        if findings.has_unread() {
            print_line("No open finding is known to match.");
        } else {
            print_line("No open finding matches.");
        }
        print_left_out(&client.status().await?.value.left_out);
    } else if arguments.commands {
        print_findings(&findings.items);
    } else {
        print_table(
            ["SEVERITY", "SINCE", "FINDING"],
            table_rows(&findings.items),
        );
        print_line("\nAdd --commands for what to type.");
    }
    warn_of_unjudged_failures(&client.stacksets().await?.value.items);
    warn_if_incomplete(&client, &findings);
    warn_of_direct_findings(&client);
    print_organization(&client);
    Ok(Exit::Success)
}

/// Returns a row for each finding. Those about one subject stand below its worst one.
fn table_rows(findings: &[Finding]) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    for group in group_by_subject(findings) {
        for (position, finding) in group.into_iter().enumerate() {
            let prefix = if position == 0 { "" } else { "  Also: " };
            rows.push([
                colored_state(&finding.severity),
                finding.first_seen_at.to_the_minute(),
                format!("{prefix}{}", describe_title(finding)),
            ]);
        }
    }
    rows
}
