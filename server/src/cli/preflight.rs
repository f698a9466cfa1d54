//! `rollcall preflight`: asks a running Rollcall where an update would fail.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;

use super::client::{Client, ClientError, Server};
use super::{Exit, aws_cli, complain, plain, say};
use crate::assess::preflight::PreflightVerdict;
use crate::assess::template::MAX_TEMPLATE_BYTES;
use crate::config::read_text;
use crate::model::words::{count, number};
use crate::wire::PreflightRequest;

const EXAMPLES: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// The StackSet's name or id
    set: String,
    /// The new template, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    template: PathBuf,
    /// As for the AWS CLI: ParameterKey=…,ParameterValue=… or file://parameters.json
    #[arg(long, value_name = "PARAMETER", num_args = 1..)]
    parameters: Vec<String>,
    /// As for the AWS CLI, such as FailureTolerancePercentage=10  [default: AWS's]
    #[arg(long, visible_alias = "preferences", value_name = "PREFERENCES")]
    operation_preferences: Option<String>,
    /// Print the whole prediction as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Server,
}

/// What is printed of the server's answer. Enums are text here, since a later server may have more values.
#[derive(Deserialize)]
struct Prediction {
    verdict: String,
    summary: String,
    causes: Vec<Cause>,
    warnings: Vec<Warning>,
    checked: Vec<String>,
    not_checked: Vec<String>,
}

#[derive(Deserialize)]
struct Cause {
    category: String,
    blocks: bool,
    count: usize,
    remedy: String,
    examples: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    account_id: String,
    account_name: Option<String>,
    region: String,
    detail: String,
}

#[derive(Deserialize)]
struct Warning {
    line: usize,
    message: String,
    remedy: String,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let path = arguments
        .template
        .to_str()
        .and_then(|path| path.strip_prefix("file://"))
        .map_or(arguments.template.clone(), PathBuf::from);
    let request = PreflightRequest {
        // UTF-16 takes twice the room; the server applies the exact limit.
        template: read_text(&path, 2 * MAX_TEMPLATE_BYTES as u64)?,
        parameters: Some(aws_cli::parameters(&arguments.parameters)?),
        keep_parameters: Vec::new(),
        omitted_parameters: None,
        targets: None,
        create: false,
        preferences: arguments.operation_preferences.as_deref().map(aws_cli::preferences).transpose()?.map(Into::into),
    };
    let client = Client::new(arguments.server)?;
    let request =
        client.about_set(Method::POST, &arguments.set, "preflight").json(&request).timeout(Duration::from_secs(70));
    let (prediction, whole): (Prediction, _) = match client.send(request).await {
        Ok(answer) => answer,
        Err(ClientError::Unavailable(reason)) => {
            complain(reason);
            return Ok(Exit::NoVerdict);
        }
        Err(refused) => return Err(refused.into()),
    };
    if arguments.json {
        say(whole)
    } else {
        print(&prediction)
    }
    Ok(match prediction.verdict.parse() {
        Ok(PreflightVerdict::NoBlockers) => Exit::Fine,
        Ok(PreflightVerdict::Partial | PreflightVerdict::Halts) => Exit::Failed,
        Ok(PreflightVerdict::Undecided) | Err(_) => Exit::NoVerdict,
    })
}

fn print(prediction: &Prediction) {
    say(plain(&format!("{}: {}", prediction.verdict, prediction.summary)));
    for cause in &prediction.causes {
        say(format!(
            "\n{} {} ({})",
            count(cause.count, "instance"),
            if cause.blocks { "blocked" } else { "undecided" },
            cause.category
        ));
        for example in cause.examples.iter().take(EXAMPLES) {
            say(plain(&format!(
                "  {} {} {}: {}",
                example.account_id,
                example.account_name.as_deref().unwrap_or_default(),
                example.region,
                example.detail
            )));
        }
        if cause.count > EXAMPLES {
            say(format!("  … and {} more; --json has them all.", number(cause.count - EXAMPLES)));
        }
        say(format!("  {}", cause.remedy));
    }
    for warning in &prediction.warnings {
        say(format!("\n{}", plain(&format!("Warning, line {}: {} {}", warning.line, warning.message, warning.remedy))));
    }
    if prediction.verdict.parse() == Ok(PreflightVerdict::NoBlockers) {
        say(format!(
            "\nChecked:\n  {}\nNot checked:\n  {}",
            prediction.checked.join("\n  "),
            prediction.not_checked.join("\n  ")
        ));
    }
}
