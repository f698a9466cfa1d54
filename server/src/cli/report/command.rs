//! The flags of `rollcall report`, and the choice between its two reports.

use rollcall_core::model::Time;

use super::exceptions::print_exceptions;
use super::targets::print_targets;
use crate::cli::client::{Client, CsvAnswer, ServerFlags, TargetFilter};
use crate::cli::exit::Exit;
use crate::cli::output::{print_error, print_json, print_line, sanitize};

/// The flags of `rollcall report`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The StackSet's name or id
    set: String,
    /// The time, in UTC unless it has an offset. A date alone means its beginning  [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// List each exception from this time on, with its start and end
    #[arg(long, value_name = "TIME", conflicts_with = "at")]
    from: Option<String>,

    /// The end of that period  [default: now]
    #[arg(long, value_name = "TIME", requires = "from")]
    until: Option<String>,

    /// Only the accounts of this stage
    #[arg(long, value_name = "NAME")]
    stage: Option<String>,

    /// Only the accounts that were in this OU then, by path or id
    #[arg(long)]
    ou: Option<String>,
    /// Only the accounts of this team
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// How to print the rows
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    server: ServerFlags,
}

/// The ways to print a report.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let client = Client::new(&arguments.server)?;
    let set = &arguments.set;
    let filter = TargetFilter {
        at: arguments.at.as_deref(),
        from: arguments.from.as_deref(),
        until: arguments.until.as_deref(),
        stage: arguments.stage.as_deref(),
        ou: arguments.ou.as_deref(),
        team: arguments.team.as_deref(),
        ..TargetFilter::default()
    };
    let format = if arguments.json {
        Format::Json
    } else {
        arguments.format
    };
    if filter.from.is_some() {
        report_period(&client, set, &filter, format).await?;
    } else {
        report_moment(&client, set, &filter, format).await?;
    }
    Ok(Exit::Success)
}

async fn report_moment(
    client: &Client,
    set: &str,
    filter: &TargetFilter<'_>,
    format: Format,
) -> anyhow::Result<()> {
    match format {
        Format::Text => {
            let targets = client.targets(set, filter).await?.value;
            let time = format!("at {}", describe_time(filter.at));
            print_title(client, set, &time).await?;
            print_targets(client, &targets);
        }
        Format::Json => print_json(&client.targets(set, filter).await?.json),
        Format::Csv => {
            let csv = client.targets_as_csv(set, filter).await?;
            print_csv(csv, "the columns watched and stack_check").await?;
        }
    }
    Ok(())
}

async fn report_period(
    client: &Client,
    set: &str,
    filter: &TargetFilter<'_>,
    format: Format,
) -> anyhow::Result<()> {
    match format {
        Format::Text => {
            let exceptions = client.exceptions(set, filter).await?.value;
            let from = describe_time(filter.from);
            let period = format!("from {from} until {}", describe_time(filter.until));
            print_title(client, set, &period).await?;
            print_exceptions(&exceptions);
        }
        Format::Json => print_json(&client.exceptions(set, filter).await?.json),
        Format::Csv => {
            let csv = client.exceptions_as_csv(set, filter).await?;
            print_csv(csv, "the column kind").await?;
        }
    }
    Ok(())
}

/// Prints which set, organization and time the report is about.
async fn print_title(client: &Client, set: &str, time: &str) -> anyhow::Result<()> {
    let status = client.status().await?.value;
    let organization = status.organization_id.unwrap_or_default();
    print_line(sanitize(&format!(
        "{set} in the organization {organization}, {time}"
    )));
    print_line("");
    Ok(())
}

/// Spells out a time that the server has accepted, or the present.
fn describe_time(typed: Option<&str>) -> String {
    let parsed = typed.and_then(|text| Time::parse_user_input(text).ok());
    parsed.unwrap_or_else(Time::now).readable()
}

/// Prints a CSV file. `doubt_columns` names the columns that show what was not seen.
async fn print_csv(csv: CsvAnswer, doubt_columns: &str) -> anyhow::Result<()> {
    if csv.has_unread() {
        print_error(format!("Not everything was seen; look at {doubt_columns}."));
    }
    // A server of an earlier release leaves control characters in the cells.
    for line in csv.text().await?.lines() {
        print_line(sanitize(line));
    }
    Ok(())
}
