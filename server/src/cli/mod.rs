//! The command line: each command, and the wiring of the other modules behind it.

// Parsing the command line and running a command.
mod commands;
mod entry;
mod exit;
mod logging;

// The commands.
mod account;
mod all_contexts;
mod demo;
mod doctor;
mod findings;
mod history;
mod iam;
mod local_release;
mod preflight;
mod preview_move;
mod report;
mod rollback;
mod scan;
mod serve;
mod stages;
mod status;
mod template_file;
mod test_alert;
mod token;
mod wait;

// Where commands get their data, and what the commands that run a server share.
mod client;
mod database;
mod direct;
mod server;
mod signal;
mod source;

// Printing.
mod advice;
mod format;
mod notices;
mod output;
mod set_summary;

#[cfg(test)]
pub use commands::Cli;
pub use entry::main;
pub use serve::serve_simulated;
