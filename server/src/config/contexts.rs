//! Reads `contexts.toml`, which gives each organization a name.

use std::path::PathBuf;

use anyhow::{Context as _, anyhow, bail, ensure};
use etcetera::BaseStrategy;
use itertools::Itertools;
use toml::Value;
use url::Url;

use super::file::parse_toml;
use super::table::TableReader;
use super::text::{MAX_SETTINGS_BYTES, read_text};
use super::values;

/// Says how to reach one organization: through a server, with an AWS profile, or either way.
#[derive(Clone)]
pub struct Context {
    pub name: String,
    pub url: Option<Url>,
    /// The name of the variable that holds the token for that server.
    pub token_env: Option<String>,
    pub aws_profile: Option<String>,
}

/// Reads all the contexts. There is at least one.
pub fn read_contexts() -> anyhow::Result<Vec<Context>> {
    let path = contexts_path()?;
    ensure!(
        path.exists(),
        "There are no contexts. Write a table such as [production] for each organization into {}, \
         with a url or an aws_profile.",
        path.display()
    );
    let text = read_text(&path, MAX_SETTINGS_BYTES)?;
    parse_contexts(&text).map_err(|error| anyhow!("{}: {error}", path.display()))
}

/// Finds a context by its name, in any letter case.
pub fn find_context(name: &str) -> anyhow::Result<Context> {
    let contexts = read_contexts()?;
    let mut all = contexts.iter();
    let found = all.find(|context| context.name.eq_ignore_ascii_case(name.trim()));
    found.cloned().with_context(|| {
        let names = contexts.iter().map(|context| &context.name).join(", ");
        format!("There is no context {name}; use one of these: {names}.")
    })
}

fn contexts_path() -> anyhow::Result<PathBuf> {
    let folders = etcetera::choose_base_strategy()
        .context("There is no home folder to hold contexts.toml; use --url.")?;
    Ok(folders.config_dir().join("rollcall").join("contexts.toml"))
}

fn parse_contexts(text: &str) -> anyhow::Result<Vec<Context>> {
    let mut contexts = Vec::new();
    for (name, value) in parse_toml(text)? {
        let Value::Table(table) = value else {
            bail!("{name} is outside any context; put it under a line such as [production].");
        };
        let context = TableReader::read_whole(table, |reader| read_context(&name, reader))
            .map_err(|error| anyhow!("in [{name}], {error}"))?;
        contexts.push(context);
    }
    ensure!(
        !contexts.is_empty(),
        "there is no context; add a table such as [production]."
    );
    let names = contexts.iter().map(|context| context.name.to_lowercase());
    if let Some(name) = names.duplicates().next() {
        bail!("two contexts are called {name}; rename one.");
    }
    Ok(contexts)
}

fn read_context(name: &str, table: &mut TableReader) -> anyhow::Result<Context> {
    let context = Context {
        name: name.to_owned(),
        url: table.take_value("url", values::web_url)?,
        token_env: table.take_text("token_env")?,
        aws_profile: table.take_text("aws_profile")?,
    };
    table.refuse_unknown_keys()?;
    ensure!(
        context.url.is_some() || context.aws_profile.is_some(),
        "give a url or an aws_profile."
    );
    Ok(context)
}
