//! The settings file and `*_FILE` variables. Both become the flags' defaults, so flags and variables win.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use clap::builder::Resettable;
use clap::{Arg, Command};
use toml::{Table, Value};

use crate::assess::stackset::coverage::{Declaration, Declarations};
use crate::model::{AccountId, OuId, Region, Target};

const SECRETS: [&str; 6] =
    ["database_url", "external_id", "oidc_client_secret", "webhook_url", "webhook_secret", "token"];
const MAX_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Debug, Default)]
pub struct Layers {
    /// By the setting's name.
    defaults: BTreeMap<String, String>,
    pub declarations: Declarations,
}

/// Reads a file that a person saved, with or without a byte order mark.
pub fn read_text(path: &Path, most: u64) -> anyhow::Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes));
    read.map_err(|error| anyhow!("{} cannot be read ({error}); check the path.", path.display()))?;
    ensure!(bytes.len() as u64 <= most, "{} is too large; check that it is the right file.", path.display());
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_damaged, "{} is not UTF-8; save it in that encoding.", path.display());
    Ok(text.into_owned())
}

impl Layers {
    pub fn load(command: &Command, file: Option<&Path>) -> anyhow::Result<Self> {
        let mut layers = match file {
            Some(path) => Self::parse(command, &read_text(path, MAX_BYTES)?)
                .map_err(|error| anyhow!("{}: {error}", path.display()))?,
            None => Self::default(),
        };
        for name in SECRETS {
            let variable = format!("ROLLCALL_{}", name.to_uppercase());
            let is_set = |variable: &str| std::env::var_os(variable).filter(|value| !value.is_empty());
            if let Some(path) = is_set(&format!("{variable}_FILE")) {
                ensure!(is_set(&variable).is_none(), "Both {variable} and {variable}_FILE are set; unset one.");
                let secret =
                    read_text(path.as_ref(), MAX_BYTES).map_err(|error| anyhow!("{variable}_FILE: {error}"))?;
                ensure!(!secret.trim().is_empty(), "{variable}_FILE names an empty file; put the value in it.");
                layers.defaults.insert(name.to_owned(), secret.trim().to_owned());
            }
        }
        Ok(layers)
    }

    pub fn parse(command: &Command, text: &str) -> anyhow::Result<Self> {
        // The parser's own message quotes the line, which may hold a secret.
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line = error.span().map_or(1, |span| text[..span.start].split('\n').count());
            anyhow!(
                "line {line} is not valid TOML ({}); put text and account ids in quotes.",
                error.message().trim_end()
            )
        })?;
        let mut layers = Self::default();
        for (name, value) in normalized(table)? {
            if name == "stacksets" {
                layers.declarations = declarations(value)?;
                continue;
            }
            let setting = find_setting(command, &name)
                .with_context(|| format!("there is no setting {name}; `rollcall serve --help` lists them."))?;
            let text = flat(&name, &value)?;
            if !text.is_empty() {
                let trial =
                    Command::new("").no_binary_name(true).arg(setting.clone().env(Resettable::Reset).global(false));
                let outcome = trial.try_get_matches_from([format!("--{}={text}", name.replace('_', "-"))]);
                outcome.map_err(|error| anyhow!("{name} has an {}.", first_sentence(&error)))?;
                layers.defaults.insert(name, text);
            }
        }
        Ok(layers)
    }

    pub fn apply(&self, command: Command) -> Command {
        let layer = |argument: Arg| {
            let Some(variable) = argument.get_env() else { return argument };
            // Compose files and CI systems pass a variable that was not given as an empty one.
            let is_empty = std::env::var_os(variable).is_some_and(|value| value.is_empty());
            let argument = if is_empty { argument.env(Resettable::Reset) } else { argument }.hide_env_values(true);
            match self.defaults.get(argument.get_id().as_str()) {
                Some(value) => argument.default_value(value.clone()).hide_default_value(true),
                None => argument,
            }
        };
        command.mut_args(layer).mut_subcommands(|subcommand| self.apply(subcommand))
    }
}

fn first_sentence(error: &clap::Error) -> String {
    let text = error.to_string();
    itertools::join(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().split_whitespace(), " ")
}

/// A setting is any flag that has a variable.
fn find_setting<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let own = command
        .get_arguments()
        .find(|argument| argument.get_id() == name && name != "config" && argument.get_env().is_some());
    own.or_else(|| command.get_subcommands().find_map(|subcommand| find_setting(subcommand, name)))
}

/// Keys may be in any letter case, with `-` or `_`.
fn normalized(table: Table) -> anyhow::Result<BTreeMap<String, Value>> {
    let mut entries = BTreeMap::new();
    for (key, value) in table {
        let name = key.to_lowercase().replace('-', "_");
        ensure!(entries.insert(name.clone(), value).is_none(), "{name} is given twice; remove one.");
    }
    Ok(entries)
}

/// As it would be written on the command line.
fn flat(name: &str, value: &Value) -> anyhow::Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Array(items) => items.iter().map(|item| flat(name, item)).collect::<anyhow::Result<Vec<_>>>()?.join(","),
        _ => bail!("{name} must be text, a number or a list."),
    })
}

fn declarations(sets: Value) -> anyhow::Result<Declarations> {
    let shape = "write each set as a table, such as [stacksets.baseline].";
    let Value::Table(sets) = sets else { bail!(shape) };
    let declare = |(set, fields): (String, Value)| {
        let Value::Table(fields) = fields else { bail!(shape) };
        let declaration = declaration(normalized(fields)?).map_err(|error| anyhow!("in [stacksets.{set}], {error}"))?;
        Ok((set, declaration))
    };
    sets.into_iter().map(declare).collect()
}

fn declaration(mut fields: BTreeMap<String, Value>) -> anyhow::Result<Declaration> {
    fn take<T>(
        fields: &mut BTreeMap<String, Value>,
        name: &str,
        parse: fn(&str) -> Result<T, String>,
    ) -> anyhow::Result<Vec<T>> {
        let text = fields.remove(name).map(|value| flat(name, &value)).transpose()?.unwrap_or_default();
        text.split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(|item| parse(item).map_err(|why| anyhow!("{why}.")))
            .collect()
    }
    let excluded_accounts = take(&mut fields, "excluded_accounts", AccountId::parse)?;
    let (ous, regions) = (take(&mut fields, "ous", OuId::parse)?, take(&mut fields, "regions", Region::parse)?);
    if let Some(name) = fields.keys().next() {
        bail!("there is no setting {name}; use excluded_accounts, ous and regions.");
    }
    ensure!(ous.is_empty() == regions.is_empty(), "ous and regions go together; give both.");
    Ok(Declaration {
        excluded_accounts,
        targets: ous.into_iter().map(|ou| Target { ou, regions: regions.clone() }).collect(),
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn parse(text: &str) -> Result<Layers, String> {
        Layers::parse(&Cli::command(), text).map_err(|error| error.to_string())
    }

    #[test]
    fn the_documented_example_parses() {
        let example =
            include_str!("../../../docs/settings.md").split("```toml").nth(1).unwrap().split("```").next().unwrap();
        let layers = parse(example).unwrap();
        assert_eq!(layers.defaults["regions"], "us-east-1,eu-west-1");
        assert_eq!(layers.declarations["legacy-vpn"].targets.len(), 1);
    }

    #[test]
    fn every_setting_is_documented() {
        let command = Cli::command();
        let flags = command
            .find_subcommand("serve")
            .unwrap()
            .get_arguments()
            .chain(command.get_arguments())
            .filter_map(Arg::get_long);
        let undocumented: Vec<_> =
            flags.filter(|flag| !include_str!("../../../docs/settings.md").contains(&format!("`--{flag}`"))).collect();
        assert_eq!(undocumented, [""; 0]);
    }

    #[test]
    fn a_mistake_is_named_and_a_secret_is_not_repeated() {
        assert_eq!(parse("\r\nPoll-Interval = \"5S\"\r\n").unwrap().defaults["poll_interval"], "5S");
        assert!(parse("pol_interval = '5s'").unwrap_err().contains("no setting pol_interval"));
        assert!(parse("poll_interval = 5").unwrap_err().contains("such as 30s"));
        assert!(parse("regions = []\nREGIONS = []").unwrap_err().contains("twice"));
        assert!(parse("[stacksets.a]\nous = ['ou-1']").unwrap_err().contains("give both"));
        let unquoted = parse("\nwebhook_url = https://example.com/hunter2").unwrap_err();
        assert!(unquoted.starts_with("line 2 ") && !unquoted.contains("hunter2"), "{unquoted}");
    }
}
