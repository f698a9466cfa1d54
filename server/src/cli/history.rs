//! `rollcall history` lists what has changed lately, newest first.

use rollcall_core::model::words::number;
use rollcall_core::model::{AccountId, Time};

use super::client::{Client, ClientError, HistoryFilter, ServerFlags};
use super::exit::Exit;
use super::format::{ListLength, print_table};
use super::notices::{print_organization, warn_if_incomplete};
use super::output::{print_json, print_line, sanitize};
use crate::config::values;
use crate::wire::Event;

/// How many events are listed without `--all`.
const EVENTS_SHOWN: usize = 100;

/// The flags of `rollcall history`.
#[derive(clap::Args)]
pub struct Arguments {
    /// How far back to look: a length of time such as 12h, or a date or time in UTC
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = parse_since)]
    since: Time,
    /// Only what concerns this StackSet, by name or id. It may have been deleted
    #[arg(long, value_name = "SET")]
    stackset: Option<String>,
    /// Only what concerns this account, by name or id
    #[arg(long)]
    account: Option<String>,
    /// Only what concerns this team's accounts
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// Only what concerns this OU's accounts, by path or id
    #[arg(long)]
    ou: Option<String>,
    /// Only events of this kind, such as deployment_ended or finding_opened
    #[arg(long)]
    kind: Option<String>,
    /// List every event, and not only the newest hundred
    #[arg(long)]
    all: bool,
    /// Print the API's answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerFlags,
}

fn parse_since(text: &str) -> Result<Time, String> {
    let now = Time::now();
    if let Ok(duration) = values::duration(text) {
        return Ok(now - duration);
    }
    match Time::parse_user_input(text) {
        Ok(time) if time <= now => Ok(time),
        Ok(_) => Err("that time is still to come; a time without an offset is in UTC".to_owned()),
        Err(_) => {
            Err("write a length of time such as 12h, or a time such as 2026-03-01T18:00".to_owned())
        }
    }
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let client = Client::new(&arguments.server)?;
    let account = match &arguments.account {
        Some(name_or_id) => Some(find_account_id(&client, name_or_id).await?),
        None => None,
    };
    let filter = HistoryFilter {
        since: arguments.since,
        stackset: arguments.stackset.as_deref(),
        account: account.as_deref(),
        team: arguments.team.as_deref(),
        ou: arguments.ou.as_deref(),
        kind: arguments.kind.as_deref(),
    };
    let answer = client.history(&filter).await?;
    if arguments.json {
        print_json(&answer.json);
        return Ok(Exit::Success);
    }

    let events = &answer.value.items;
    if events.is_empty() {
        let since = arguments.since.to_the_minute();
        print_line(format!(
            "Nothing was recorded since {since}. Of the time before Rollcall first ran, it knows \
             only the deployments."
        ));
    }
    let limit = ListLength::from_all_flag(arguments.all).limit(EVENTS_SHOWN);
    print_table(
        ["WHEN", "KIND", "WHAT"],
        events.iter().take(limit).map(table_row),
    );
    if events.len() > limit {
        let hidden = number(events.len() - limit);
        print_line(format!("… and {hidden} older ones; --all lists them."));
    }
    warn_if_incomplete(&client, &answer.value);
    print_organization(&client);
    Ok(Exit::Success)
}

/// An id is not looked up, because an account that has left the organization still has a history.
async fn find_account_id(client: &Client, name_or_id: &str) -> Result<AccountId, ClientError> {
    match AccountId::parse(name_or_id) {
        Ok(id) => Ok(id),
        Err(_) => Ok(client.account(name_or_id).await?.value.id),
    }
}

fn table_row(event: &Event) -> [String; 3] {
    let what = match &event.actor {
        Some(actor) => format!("{} (by {actor})", event.summary),
        None => event.summary.clone(),
    };
    [
        event.at.to_the_minute(),
        sanitize(&event.kind.to_string()),
        sanitize(&what),
    ]
}
