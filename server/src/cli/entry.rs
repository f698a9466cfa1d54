//! Parses the command line, runs the command, and turns its result into an exit code.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use clap_complete::Shell;
use tracing_subscriber::filter::LevelFilter;

use super::client::ClientError;
use super::commands::{Cli, Command};
use super::exit::Exit;
use super::logging::start_logging;
use super::output::{print_error, print_verbatim};
use super::{
    account, demo, doctor, findings, history, iam, preflight, preview_move, report, rollback, scan,
    serve, status, test_alert, token, wait,
};
use crate::config::FileSettings;

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    let exit = match parse_and_run() {
        Ok(exit) => exit,
        Err(error) => {
            print_error(&error);
            exit_for_error(&error)
        }
    };
    exit.into()
}

/// An error means wrong usage or a wrong setting, unless it says that no answer could be had.
fn exit_for_error(error: &anyhow::Error) -> Exit {
    match error.downcast_ref() {
        Some(ClientError::Unavailable(_)) => Exit::NoVerdict,
        _ => Exit::Usage,
    }
}

fn parse_and_run() -> anyhow::Result<Exit> {
    let settings_file = find_settings_file();
    let file_settings = FileSettings::load(&Cli::command(), settings_file.as_deref())?;
    let matches = file_settings.apply(Cli::command()).get_matches();
    refuse_server_beside_context(&matches)?;
    let cli = Cli::from_arg_matches(&matches)?;
    start_logging(log_level(&cli), cli.log_format);

    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(run(cli.command, file_settings));
    // Dropping the runtime would wait for any blocking task that is still running.
    runtime.shutdown_background();
    result
}

/// A context takes the place of the variables `ROLLCALL_URL` and `ROLLCALL_TOKEN`. Their flags are
/// refused beside it, since whoever types one expects it to be used.
fn refuse_server_beside_context(matches: &ArgMatches) -> anyhow::Result<()> {
    let Some((_, flags)) = matches.subcommand() else {
        return Ok(());
    };
    if !matches!(flags.try_get_one::<String>("context"), Ok(Some(_))) {
        return Ok(());
    }
    for name in ["url", "token"] {
        ensure!(
            flags.value_source(name) != Some(ValueSource::CommandLine),
            "--{name} is given, and so is a context (--context or ROLLCALL_CONTEXT); give one."
        );
    }
    Ok(())
}

/// Returns the path that `--config` or its variable names.
///
/// The settings file supplies the defaults of the other flags, so it must be known before the
/// command line can be parsed in earnest. This first parse ignores errors; the second reports them.
fn find_settings_file() -> Option<PathBuf> {
    let command = FileSettings::default().apply(Cli::command());
    let matches = command.ignore_errors(true).try_get_matches().ok()?;
    matches.get_one::<PathBuf>("config").cloned()
}

/// At the default level only a server logs, since the other commands print their own messages.
fn log_level(cli: &Cli) -> LevelFilter {
    if cli.log_level == LevelFilter::INFO && !cli.command.is_server() {
        LevelFilter::OFF
    } else {
        cli.log_level
    }
}

async fn run(command: Command, file_settings: FileSettings) -> anyhow::Result<Exit> {
    match command {
        Command::Demo(arguments) => demo::run(arguments).await,
        Command::Serve(settings) => serve::run(settings, file_settings).await,
        Command::Scan(arguments) => scan::run(arguments, file_settings.declarations).await,
        Command::Doctor(settings) => Ok(doctor::run(settings, file_settings).await),
        Command::Status(arguments) => status::run(arguments, &file_settings).await,
        Command::Findings(arguments) => findings::run(arguments, &file_settings).await,
        Command::Account(arguments) => account::run(arguments, &file_settings).await,
        Command::History(arguments) => history::run(arguments).await,
        Command::Report(arguments) => report::run(arguments).await,
        Command::PreviewMove(arguments) => preview_move::run(arguments, &file_settings).await,
        Command::Wait(arguments) => wait::run(arguments, &file_settings).await,
        Command::Preflight(arguments) => preflight::run(arguments, &file_settings).await,
        Command::Rollback(arguments) => rollback::run(arguments).await,
        Command::Token(command) => token::run(command).await,
        Command::Iam { template } => Ok(iam::run(template)),
        Command::TestAlert(arguments) => test_alert::run(arguments, file_settings).await,
        Command::Completions { shell } => Ok(print_completions(shell)),
    }
}

fn print_completions(shell: Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rollcall", &mut script);
    print_verbatim(String::from_utf8_lossy(&script));
    Exit::Success
}
