//! `rollcall account` shows one account with its StackSets and its findings.

use rollcall_core::assess::snapshot::account::{describe_awaited_sets, describe_unknown_coverage};

use super::advice::print_findings;
use super::client::FindingFilter;
use super::direct::ReadScope;
use super::exit::Exit;
use super::format::{colored_state, optional_text, print_heading, print_table};
use super::notices::{
    print_left_out, print_organization, warn_if_incomplete, warn_of_direct_findings,
};
use super::output::{print_json, print_line, sanitize};
use super::set_summary::print_set_table;
use super::source::Source;
use crate::config::FileSettings;
use crate::service::describe_closed_regions;
use crate::wire::{Account, StuckStack};

/// The flags of `rollcall account`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The account's name or id
    account: String,
    /// Print the API's answer for the account, with its findings
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    let scope = ReadScope::Account(&arguments.account);
    let client = arguments.source.connect(scope, file_settings).await?;
    let account = client.account(&arguments.account).await?;
    let account_id = &account.value.id;
    let filter = FindingFilter {
        account: Some(account_id),
        ..FindingFilter::default()
    };
    let mut findings = client.findings(&filter).await?;
    if arguments.json {
        let mut json = account.json;
        json["findings"] = findings.json["items"].take();
        print_json(&json);
        return Ok(Exit::Success);
    }

    print_headline(&account.value);
    let sets = client.stacksets_in_account(account_id).await?;
    print_set_table(&sets.value.items);
    if let Some(sentence) = describe_awaited_sets(&account.value.awaited_stacksets) {
        print_line(format!("\n{}", sanitize(&sentence)));
    }
    print_stuck_stacks(&account.value.stuck_stacks);
    let things_to_do = &mut findings.value.items;
    things_to_do.retain(|finding| !finding.is_fact_about_set());
    print_findings(things_to_do);
    warn_if_incomplete(&client, &findings.value);
    if let Some(doubt) = describe_unknown_coverage(&account.value.stacksets_of_unknown_coverage) {
        print_left_out(&[doubt]);
    }
    let closed_regions = &account.value.closed_regions;
    if !closed_regions.is_empty() {
        let account_count = 1;
        print_left_out(&[describe_closed_regions(closed_regions, account_count)]);
    }
    warn_of_direct_findings(&client);
    print_organization(&client);
    Ok(Exit::Success)
}

fn print_stuck_stacks(stacks: &[StuckStack]) {
    if stacks.is_empty() {
        return;
    }
    print_heading("Stuck stacks");
    print_table(
        ["STACK", "REGION", "STATUS", "STACKSET"],
        stacks.iter().map(stuck_stack_row),
    );
    print_line("Each stack's page in the console says what to do before the next deployment.");
}

fn stuck_stack_row(stack: &StuckStack) -> [String; 4] {
    [
        sanitize(&stack.name),
        sanitize(&stack.region),
        sanitize(&stack.status),
        optional_text(stack.stackset_name.as_deref()),
    ]
}

fn print_headline(account: &Account) {
    let name = sanitize(&account.name);
    let id = sanitize(&account.id);
    let ou_path = sanitize(&account.ou_path);
    let team = match &account.team {
        Some(team) => format!(", team {}", sanitize(team)),
        None => String::new(),
    };
    let verdict = match &account.verdict {
        Some(verdict) => colored_state(verdict),
        None => String::new(),
    };
    print_line(format!("{name} ({id}), in {ou_path}{team}: {verdict}\n"));
}
