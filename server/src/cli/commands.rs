//! The commands and the global flags, as clap parses them. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use tracing_subscriber::filter::LevelFilter;

use super::logging::LogFormat;
use super::{
    account, demo, findings, history, iam, preflight, preview_move, report, rollback, scan, status,
    test_alert, token, wait,
};
use crate::config::Settings;

/// Did the StackSet rollout reach every account, why not, and what do I type to fix it?
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "New here? Run `rollcall demo`; it needs no AWS account."
)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    /// A TOML file of settings. Flags and ROLLCALL_* variables take precedence over it
    #[arg(
        long,
        env = "ROLLCALL_CONFIG",
        value_name = "FILE",
        global = true,
        help_heading = "General"
    )]
    config: Option<PathBuf>,
    /// The least important log lines to write: error, warn, info or debug
    #[arg(
        long,
        env = "ROLLCALL_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info",
        global = true,
        help_heading = "General"
    )]
    pub(super) log_level: LevelFilter,
    /// How log lines are written
    #[arg(
        long,
        env = "ROLLCALL_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true,
        global = true,
        help_heading = "General"
    )]
    pub(super) log_format: LogFormat,
}

#[derive(Subcommand)]
pub enum Command {
    /// Try Rollcall on a simulated organization
    Demo(demo::Arguments),
    /// Collect, and serve the console and the API
    Serve(Settings),
    /// Read the organization once, and print a summary
    Scan(scan::Arguments),
    /// Check credentials, roles, the database and sign-in, and say what to change
    Doctor(Settings),
    /// Did the rollouts reach everywhere? For one set, also why not and what to type
    Status(status::Arguments),
    /// List what is wrong, worst first
    Findings(findings::Arguments),
    /// Show how one account stands, and what to type there
    Account(account::Arguments),
    /// List what has changed lately, newest first
    History(history::Arguments),
    /// List each account that should have had a set at some time, or the exceptions in a period
    Report(report::Arguments),
    /// Show which stacks moving an account to another OU would create, destroy or be blocked on
    PreviewMove(preview_move::Arguments),
    /// Wait for a rollout. Exits 0 if it is complete, 1 if not, and 3 without a verdict
    Wait(wait::Arguments),
    /// Predict what an update changes and where it fails. Exits 0 if nowhere, 1 if somewhere,
    /// and 3 if undecided
    Preflight(preflight::Arguments),
    /// Prepare going back to an earlier release: its template, what it would destroy, and the
    /// command. Runs nothing, and exits as preflight does
    Rollback(rollback::Arguments),
    /// Create, list and revoke API tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Print a CloudFormation template for Rollcall's roles
    Iam { template: iam::Template },
    /// Send a test alert to the webhook, or on a route
    TestAlert(test_alert::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Whether the command runs a server until it is stopped.
    pub(super) fn is_server(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Demo(_))
    }
}
