//! The flags of `rollcall wait`, and the loop that asks the gate until it has a verdict.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::builder::NonEmptyStringValueParser;
use itertools::Itertools;
use rollcall_core::assess::snapshot::gate_decision::Requirement;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::model::words::{format_duration, list};
use rollcall_core::model::{Time, to_json};

use super::progress::Progress;
use super::summary::{JudgedRollout, print_details};
use crate::cli::client::{Answer, Client, ClientError, GateQuery};
use crate::cli::direct::ReadScope;
use crate::cli::exit::Exit;
use crate::cli::local_release::LocalRelease;
use crate::cli::notices::{print_organization, where_reads_are_explained};
use crate::cli::output::{print_error, print_json, print_line};
use crate::cli::source::Source;
use crate::config::{FileSettings, values};
use crate::wire::Gate;

/// The longest that the server is asked to wait for a verdict, and so how often progress is shown.
const MAX_SERVER_WAIT: Duration = Duration::from_secs(5);
/// After this long, a request is given up and made again.
const MAX_REQUEST_TIME: Duration = Duration::from_secs(30);
const PAUSE_BETWEEN_REQUESTS: Duration = Duration::from_secs(1);
/// An operation that AWS still does not know after this long is taken to have a mistyped id.
const MAX_WAIT_FOR_OPERATION: Duration = Duration::from_secs(60);
/// A read that is under way when time runs out still gets this long to finish.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The flags of `rollcall wait`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The StackSet's name or id
    set: String,
    /// Judge only this operation, by its own results
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    operation: Option<String>,
    /// Wait until the set has the template in this file. Implies --require current
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,

    /// With --template, the values that the set must have. Written as for the AWS CLI
    #[arg(long, value_name = "PARAMETER", num_args = 1.., requires = "template")]
    parameters: Vec<String>,

    /// Wait for a deployment that was created after this RFC 3339 time. With --ou or --stage, it
    /// must reach a judged account
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,
    /// Also require this: coverage (no instance is missing), stacks (no stack is gone or broken),
    /// current (every account has the release), or several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = Requirement::parse)]
    require: Vec<Requirement>,
    /// Judge only the accounts of this stage. Implies --require current
    #[arg(long, value_name = "NAME")]
    stage: Option<String>,

    /// Judge only the accounts in this OU, by path or id. May be repeated
    #[arg(long)]
    ou: Vec<String>,

    /// Exit 1 at the first failed instance, without waiting for the operation to end
    #[arg(long)]
    fail_fast: bool,
    /// Accounts whose failures are known and do not count, by id or name
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    ignore_accounts: Vec<String>,
    /// How long to wait for a verdict
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = values::duration)]
    timeout: Duration,
    /// Pass even if the rollout reached no instance at all
    #[arg(long)]
    allow_empty: bool,
    /// Print the last answer as JSON, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(arguments: Arguments, file_settings: &FileSettings) -> anyhow::Result<Exit> {
    let release = match &arguments.template {
        Some(path) => Some(LocalRelease::read(path, &arguments.parameters)?),
        None => None,
    };
    let deadline = Instant::now() + arguments.timeout;
    let client = connect(&arguments, file_settings, deadline).await?;
    let rollout = JudgedRollout {
        set: &arguments.set,
        ous: &arguments.ou,
        stage: arguments.stage.as_deref(),
        operation: arguments.operation.as_deref(),
    };
    let query = arguments.first_query(release.as_ref());
    let mut progress = Progress::start(arguments.json)?;
    let mut answer = wait_for_verdict(
        &client,
        &arguments,
        query,
        &rollout,
        &mut progress,
        deadline,
    )
    .await?;
    if let Some(release) = &release {
        add_note_on_secrets(&mut answer, release);
    }
    let gate = &answer.value;
    let exit = arguments.exit_for(gate.result);
    if arguments.json {
        drop(progress);
        print_json(&answer.json);
        return Ok(exit);
    }

    progress.finish(&rollout.describe(gate));
    print_details(gate, &arguments.set);
    let reads_stacks = arguments.require.contains(&Requirement::Stacks);
    if client.is_in_process() && !reads_stacks && gate.counts.failed > 0 {
        print_line(
            "Note: The stacks in the member accounts were not read, so one whose rollback failed \
             may not show. It would refuse a retry; --require stacks checks for that.",
        );
    }
    // Under `--direct` there is no console to link to.
    if exit != Exit::Success && !client.is_in_process() {
        let set = gate.stackset_id.as_deref().unwrap_or(&arguments.set);
        let url = client.url(&["stacksets", set]);
        print_line(format!("\nIn the console: {url}"));
    }
    print_organization(&client);
    if exit == Exit::NoVerdict {
        print_error(arguments.explain_lack_of_verdict(&client, gate));
    }
    Ok(exit)
}

/// Says which of the given values were not compared, in both forms of the answer.
fn add_note_on_secrets(answer: &mut Answer<Gate>, release: &LocalRelease) {
    if release.secret_names.is_empty() {
        return;
    }
    answer.value.notes.push(format!(
        "AWS hides the value of {}, so it was not compared. If nothing else has changed, add \
         --since.",
        list(&release.secret_names)
    ));
    answer.json["notes"] = serde_json::json!(answer.value.notes);
}

/// Connects within `--timeout`. Under `--direct`, connecting reads the set from AWS.
async fn connect(
    arguments: &Arguments,
    file_settings: &FileSettings,
    deadline: Instant,
) -> anyhow::Result<Client> {
    let scope = ReadScope::Rollout {
        set: &arguments.set,
        deadline,
    };
    let connecting = arguments.source.connect(scope, file_settings);
    match tokio::time::timeout(arguments.timeout + GRACE_PERIOD, connecting).await {
        Ok(connected) => connected,
        Err(_elapsed) => {
            let timeout = format_duration(arguments.timeout);
            let message = format!("AWS could not be read within {timeout}; raise --timeout.");
            Err(ClientError::Unavailable(message).into())
        }
    }
}

/// Asks the gate until it gives a verdict or the deadline comes, and returns its last answer.
async fn wait_for_verdict(
    client: &Client,
    arguments: &Arguments,
    mut query: GateQuery,
    rollout: &JudgedRollout<'_>,
    progress: &mut Progress,
    deadline: Instant,
) -> anyhow::Result<Answer<Gate>> {
    let started = Instant::now();
    loop {
        let answer = ask_gate(client, &arguments.set, &query, deadline).await?;
        let gate = &answer.value;
        let is_out_of_time = Instant::now() + PAUSE_BETWEEN_REQUESTS >= deadline;
        let has_wrong_id =
            arguments.names_unknown_operation(gate) && started.elapsed() >= MAX_WAIT_FOR_OPERATION;
        if gate.result.is_settled() || is_out_of_time || has_wrong_id {
            return Ok(answer);
        }
        // The last claim is kept through answers that have none, as while the server restarts.
        if let Some(claim) = &gate.claim {
            query.claim = Some(claim.clone());
        }
        progress.show(gate, rollout.describe(gate));
        tokio::time::sleep(PAUSE_BETWEEN_REQUESTS).await;
        query.wait = time_until(deadline).min(MAX_SERVER_WAIT).as_secs();
    }
}

/// Asks the gate once. A server that is unavailable may only be restarting, so that counts as an
/// answer without a verdict, and not as an error.
async fn ask_gate(
    client: &Client,
    set: &str,
    query: &GateQuery,
    deadline: Instant,
) -> Result<Answer<Gate>, ClientError> {
    let timeout = (time_until(deadline) + GRACE_PERIOD).min(MAX_REQUEST_TIME);
    match client.gate(set, query, timeout).await {
        Err(ClientError::Unavailable(reason)) => {
            let gate = Gate::unknown(reason);
            Ok(Answer {
                json: serde_json::json!(gate),
                value: gate,
            })
        }
        answered_or_refused => answered_or_refused,
    }
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

impl Arguments {
    /// Makes the query of the first request, which does not wait, so that progress shows at once.
    fn first_query(&self, release: Option<&LocalRelease>) -> GateQuery {
        GateQuery {
            wait: 0,
            operation: self.operation.clone(),
            require: join_with_commas(&self.require),
            claim: None,
            ous: self.ou.clone(),
            stage: self.stage.clone(),
            revision: release.map(|release| release.revision.to_string()),
            parameters: release.map(|release| to_json(&release.parameters)),
            // A server of an earlier release refuses a parameter that it does not know.
            fail_fast: self.fail_fast.then_some(true),
            ignore_accounts: join_with_commas(&self.ignore_accounts),
            since: self.since.map(|since| since.to_string()),
        }
    }

    /// Whether the gate says that the set has no operation with the id of `--operation`.
    fn names_unknown_operation(&self, gate: &Gate) -> bool {
        let Some(id) = &self.operation else {
            return false;
        };
        gate.reason == Some(Gate::describe_unknown_operation(id))
    }

    fn explain_lack_of_verdict(&self, client: &Client, gate: &Gate) -> String {
        if self.names_unknown_operation(gate) {
            return "AWS does not know that operation. Check the id, and that it is an operation \
                    of this set."
                .to_owned();
        }
        let timeout = format_duration(self.timeout);
        let next_step = self.next_step_without_verdict(client, gate);
        format!("There was no verdict within {timeout}; {next_step}.")
    }

    fn next_step_without_verdict(&self, client: &Client, gate: &Gate) -> String {
        let awaits_deployment = self.template.is_some() || self.since.is_some();
        if gate.result != RolloutState::Unknown {
            "raise --timeout if the rollout needs longer".to_owned()
        } else if awaits_deployment && gate.read_at.is_some() {
            "check that the deployment was started, or raise --timeout".to_owned()
        } else {
            format!(
                "{} says what cannot be read",
                where_reads_are_explained(client)
            )
        }
    }

    fn exit_for(&self, result: RolloutState) -> Exit {
        match result {
            RolloutState::Complete => Exit::Success,
            RolloutState::Empty if self.allow_empty => Exit::Success,
            RolloutState::Empty | RolloutState::Partial | RolloutState::Failed => Exit::Failed,
            RolloutState::InProgress | RolloutState::Unknown => Exit::NoVerdict,
        }
    }
}

/// Returns `None` for an empty list, which is then left out of the query.
fn join_with_commas(items: &[impl std::fmt::Display]) -> Option<String> {
    if items.is_empty() {
        None
    } else {
        Some(items.iter().join(","))
    }
}
