//! `rollcall preview-move` shows what moving an account to another OU would do to its stacks.

use super::direct::ReadScope;
use super::exit::Exit;
use super::format::{colored_state, print_table};
use super::notices::{print_organization, warn_if_incomplete};
use super::output::{print_json, print_line, sanitize};
use super::source::Source;
use crate::config::FileSettings;
use crate::wire::{Consequence, MoveRemarks, SelfManagedSet};

/// The flags of `rollcall preview-move`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The account's name or id
    account: String,
    /// The OU that it would move to, by path or id
    #[arg(long, value_name = "OU")]
    to: String,
    /// Print the API's answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    let scope = ReadScope::Account(&arguments.account);
    let client = arguments.source.connect(scope, file_settings).await?;
    let answer = client
        .preview_move(&arguments.account, &arguments.to)
        .await?;
    if arguments.json {
        print_json(&answer.json);
        return Ok(Exit::Success);
    }
    let remarks: MoveRemarks = serde_json::from_value(answer.json)?;
    let consequences = answer.value;
    print_line(sanitize(&remarks.summary));
    if !consequences.items.is_empty() {
        print_line("");
        print_table(
            ["EFFECT", "STACKSET", "REGION", "WHY"],
            consequences.items.iter().map(consequence_row),
        );
    }
    if !remarks.self_managed_sets.is_empty() {
        print_line("");
        print_table(
            ["SELF-MANAGED STACKSET", "WHAT MAY HAPPEN"],
            remarks.self_managed_sets.iter().map(self_managed_row),
        );
    }
    if !remarks.notes.is_empty() {
        print_line("");
    }
    for note in &remarks.notes {
        print_line(sanitize(note));
    }
    warn_if_incomplete(&client, &consequences);
    print_organization(&client);
    Ok(Exit::Success)
}

fn consequence_row(consequence: &Consequence) -> [String; 4] {
    let mut effect = colored_state(&consequence.effect);
    if consequence.uncertain {
        effect.push_str(" (uncertain)");
    }
    [
        effect,
        sanitize(&consequence.stackset_name),
        sanitize(&consequence.region),
        sanitize(&consequence.detail),
    ]
}

fn self_managed_row(set: &SelfManagedSet) -> [String; 2] {
    [sanitize(&set.stackset_name), sanitize(&set.detail)]
}
