//! Loads the settings that come from files: the settings file, and the files that `*_FILE`
//! variables name. Both become the defaults of flags, so that flags and variables take precedence.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use clap::builder::Resettable;
use clap::{Arg, Command};
use itertools::Itertools;
use rollcall_core::assess::stackset::declarations::Declarations;
use toml::{Table, Value};

use super::manifest::Manifest;
use super::routes::{RouteSettings, read_routes};
use super::stacksets::read_stacksets;
use super::stages::read_stages;
use super::table::{normalize_keys, to_flag_text};
use super::teams::read_teams;
use super::text::{MAX_SETTINGS_BYTES, read_text};

/// The settings whose value may be kept in a file that `ROLLCALL_<NAME>_FILE` names.
const SECRET_SETTINGS: [&str; 6] = [
    "database_url",
    "external_id",
    "oidc_client_secret",
    "webhook_url",
    "webhook_secret",
    "token",
];

/// The settings that were read from files.
#[derive(Debug, Default)]
pub struct FileSettings {
    /// The default for each flag as it would be written on the command line, by the setting's name.
    pub(super) flag_defaults: BTreeMap<String, String>,
    /// What the settings file says about teams, stages and StackSets.
    pub declarations: Declarations,
    /// The alert routes of the settings file.
    pub routes: Vec<RouteSettings>,
}

impl FileSettings {
    /// Reads the settings file, if there is one, and then the files that `*_FILE` variables name.
    /// The flags of `command` decide which settings exist.
    pub fn load(command: &Command, settings_file: Option<&Path>) -> anyhow::Result<Self> {
        let mut settings = match settings_file {
            Some(path) => Self::read(command, path)?,
            None => Self::default(),
        };
        for name in SECRET_SETTINGS {
            if let Some(secret) = read_secret_file(name)? {
                settings.flag_defaults.insert(name.to_owned(), secret);
            }
        }
        Ok(settings)
    }

    fn read(command: &Command, path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path, MAX_SETTINGS_BYTES)?;
        let folder = path.parent().unwrap_or(path);
        Self::parse(command, &text, folder).map_err(|error| anyhow!("{}: {error}", path.display()))
    }

    /// Parses the text of a settings file. Any path in it is relative to `folder`.
    pub fn parse(command: &Command, text: &str, folder: &Path) -> anyhow::Result<Self> {
        let mut entries = normalize_keys(parse_toml(text)?)?;
        let mut settings = Self::default();
        settings.take_file_only_settings(&mut entries, folder)?;

        // Every entry that is left must be the default of a flag.
        for (name, value) in entries {
            let flag = find_setting(command, &name).with_context(|| {
                format!("there is no setting {name}; `rollcall serve --help` lists them.")
            })?;
            let default = to_flag_text(&name, &value)?;
            if !default.is_empty() {
                check_flag_value(flag, &name, &default)?;
                settings.flag_defaults.insert(name, default);
            }
        }
        Ok(settings)
    }

    /// Takes out of `entries` the settings that have no flag, and that only the file can give.
    fn take_file_only_settings(
        &mut self,
        entries: &mut BTreeMap<String, Value>,
        folder: &Path,
    ) -> anyhow::Result<()> {
        if let Some(tables) = entries.remove("routes") {
            self.routes = read_routes(tables, folder)?;
        }
        if let Some(value) = entries.remove("owner_tag") {
            let tag_key = to_flag_text("owner_tag", &value)?;
            if !tag_key.is_empty() {
                self.declarations.teams.owner_tag = Some(tag_key);
            }
        }
        if let Some(tables) = entries.remove("teams") {
            self.declarations.teams.teams = read_teams(tables)?;
        }
        if let Some(tables) = entries.remove("stages") {
            self.declarations.stages = read_stages(tables)?;
        }
        if let Some(tables) = entries.remove("stacksets") {
            self.declarations.sets = read_stacksets(tables)?;
        }
        if let Some(value) = entries.remove("customizations_manifest") {
            let path = to_flag_text("customizations_manifest", &value)?;
            self.add_manifest(&folder.join(path))?;
        }
        Ok(())
    }

    /// Adds the sets of a Customizations manifest. What the settings file itself declares about a
    /// set takes precedence.
    fn add_manifest(&mut self, path: &Path) -> anyhow::Result<()> {
        let manifest = Manifest::read(path)?;
        let sets = &mut self.declarations.sets;
        for (name, from_manifest) in manifest.declarations() {
            let from_settings_file = sets.remove(&name).unwrap_or_default();
            sets.insert(name, from_settings_file.with_fallback(from_manifest));
        }
        Ok(())
    }

    /// Makes these settings the defaults of the flags of `command` and of all its subcommands.
    pub fn apply(&self, command: Command) -> Command {
        command
            .mut_args(|flag| self.apply_to_flag(flag))
            .mut_subcommands(|subcommand| self.apply(subcommand))
    }

    fn apply_to_flag(&self, mut flag: Arg) -> Arg {
        // A flag without a variable is not a setting.
        let Some(variable) = flag.get_env() else {
            return flag;
        };
        // Compose files and CI systems pass a variable that was not given as an empty one.
        let is_variable_empty = std::env::var_os(variable).is_some_and(|value| value.is_empty());
        if is_variable_empty {
            flag = flag.env(Resettable::Reset);
        }
        // A value from a variable or a file may be a secret, so the help must not show it.
        flag = flag.hide_env_values(true);
        if let Some(default) = self.flag_defaults.get(flag.get_id().as_str()) {
            flag = flag.default_value(default.clone()).hide_default_value(true);
        }
        flag
    }
}

/// Reads the file that the `*_FILE` variable of a setting names. Returns `None` if it names none.
fn read_secret_file(setting: &str) -> anyhow::Result<Option<String>> {
    let variable = format!("ROLLCALL_{}", setting.to_uppercase());
    let Some(path) = non_empty_variable(&format!("{variable}_FILE")) else {
        return Ok(None);
    };
    ensure!(
        non_empty_variable(&variable).is_none(),
        "Both {variable} and {variable}_FILE are set; unset one."
    );
    let text = read_text(Path::new(&path), MAX_SETTINGS_BYTES)
        .map_err(|error| anyhow!("{variable}_FILE: {error}"))?;
    let secret = text.trim();
    ensure!(
        !secret.is_empty(),
        "{variable}_FILE names an empty file; put the value in it."
    );
    Ok(Some(secret.to_owned()))
}

fn non_empty_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub(super) fn parse_toml(text: &str) -> anyhow::Result<Table> {
    let error: toml::de::Error = match text.parse() {
        Ok(table) => return Ok(table),
        Err(error) => error,
    };
    // The parser's full message quotes the line, which may hold a secret, so only its number is
    // given.
    let offset = error.span().map_or(0, |span| span.start);
    let line = text[..offset].split('\n').count();
    let reason = error.message().trim_end();
    Err(anyhow!(
        "line {line} is not valid TOML ({reason}); put text and account ids in quotes."
    ))
}

/// Finds the flag of a setting, in `command` or in any of its subcommands. A setting is any flag
/// that has a variable, except the one that names the settings file.
fn find_setting<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    if name == "config" {
        return None;
    }
    for flag in command.get_arguments() {
        if flag.get_id() == name && flag.get_env().is_some() {
            return Some(flag);
        }
    }
    command
        .get_subcommands()
        .find_map(|subcommand| find_setting(subcommand, name))
}

/// Checks a value from the settings file by parsing a command line that has only that flag. A
/// mistake is thus reported with the setting's name, even if the command at hand does not use it.
fn check_flag_value(flag: &Arg, name: &str, value: &str) -> anyhow::Result<()> {
    let lone_flag = flag.clone().env(Resettable::Reset).global(false);
    let command = Command::new("").no_binary_name(true).arg(lone_flag);
    let argument = format!("--{}={value}", name.replace('_', "-"));
    match command.try_get_matches_from([argument]) {
        Ok(_) => Ok(()),
        Err(error) => Err(anyhow!("{name} has an {}.", first_paragraph(&error))),
    }
}

/// Returns the first paragraph of clap's message, such as `invalid value '5' for …`, on one line.
fn first_paragraph(error: &clap::Error) -> String {
    let message = error.to_string();
    let mut paragraphs = message.trim_start_matches("error: ").split("\n\n");
    let first = paragraphs.next().unwrap_or_default();
    first.split_whitespace().join(" ")
}
