//! `rollcall token` manages API tokens. It works on the database, so it needs no running server.

use std::time::Duration;

use anyhow::ensure;
use rollcall_core::model::Time;
use rollcall_core::records::{Identity, Role};

use super::database;
use super::exit::Exit;
use super::output::{print_error, print_line};
use crate::auth::{add_token, new_token};
use crate::config::{StorageFlags, values};
use crate::store::Store;

/// Only a fast hash of a token is stored, so the token must be too long to guess.
const MIN_GIVEN_TOKEN_LENGTH: usize = 40;

/// The subcommands of `rollcall token`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new token. It is stored only as a hash, so this is the one time that it is shown
    Create {
        /// Who or what it is for. History shows this name
        #[arg(long, value_parser = parse_name)]
        name: String,
        /// A viewer reads; an operator may also mute findings and ask for a refresh
        #[arg(long, default_value = "viewer", value_parser = parse_role)]
        role: Role,
        /// How long it works, such as 90d  [default: until it is revoked]
        #[arg(long, value_name = "TIME", value_parser = values::duration)]
        expires_in: Option<Duration>,
        /// Take the token from this variable, and print nothing secret. It must be random
        #[arg(long, value_name = "VARIABLE")]
        from_env: Option<String>,
        #[command(flatten)]
        storage: StorageFlags,
    },
    /// List the tokens, without their secrets
    List(StorageFlags),
    /// Revoke a token. A running server obeys within five seconds
    Revoke {
        /// The token's name
        #[arg(long)]
        name: String,
        #[command(flatten)]
        storage: StorageFlags,
    },
}

impl Command {
    fn storage(&self) -> &StorageFlags {
        match self {
            Self::Create { storage, .. } | Self::List(storage) | Self::Revoke { storage, .. } => {
                storage
            }
        }
    }
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    let has_valid_length = (1..=100).contains(&name.chars().count());
    if has_valid_length && !text.contains(char::is_control) {
        Ok(name.to_owned())
    } else {
        Err("write from 1 to 100 characters, on one line")
    }
}

fn parse_role(text: &str) -> Result<Role, &'static str> {
    text.parse().map_err(|_| "use viewer or operator")
}

pub async fn run(command: Command) -> anyhow::Result<Exit> {
    let storage = command.storage();
    let url = storage.url()?;
    // This command asks AWS nothing, so it cannot tell which organization is meant.
    if storage.is_default() && database::has_other_organizations_beside(&url) {
        print_error(format!(
            "This uses {url}. Other organizations have a file beside it; name one with \
             --database-url."
        ));
    }
    let store = Store::open(&url).await?;
    match command {
        Command::Create {
            name,
            role,
            expires_in,
            from_env,
            ..
        } => {
            let identity = Identity {
                name,
                role,
                expires_at: expires_in.map(|lifetime| Time::now() + lifetime),
            };
            create(&store, &identity, from_env.as_deref()).await?;
        }
        Command::List(_) => list(&store).await?,
        Command::Revoke { name, .. } => revoke(&store, &name).await?,
    }
    store.close().await;
    Ok(Exit::Success)
}

async fn create(store: &Store, identity: &Identity, variable: Option<&str>) -> anyhow::Result<()> {
    let name = &identity.name;
    let secret = match variable {
        Some(variable) => read_given_token(variable)?,
        None => new_token(),
    };
    ensure!(
        add_token(store, identity, &secret).await?,
        "A token called {name} exists; revoke it first, or choose another name."
    );
    match variable {
        Some(variable) => print_line(format!("The token in {variable} now works as {name}.")),
        None => print_line(secret),
    }
    Ok(())
}

fn read_given_token(variable: &str) -> anyhow::Result<String> {
    let text = std::env::var(variable).unwrap_or_default();
    let token = text.trim();
    ensure!(
        token.len() >= MIN_GIVEN_TOKEN_LENGTH && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "{variable} must hold at least {MIN_GIVEN_TOKEN_LENGTH} random letters and digits."
    );
    Ok(token.to_owned())
}

async fn list(store: &Store) -> anyhow::Result<()> {
    let tokens = store.tokens().await?;
    let mut name_width = "NAME".len();
    for token in &tokens {
        name_width = name_width.max(token.identity.name.chars().count());
    }
    print_line(format!(
        "{:name_width$}  {:8}  {:23}  {:23}  LAST USED",
        "NAME", "ROLE", "CREATED", "EXPIRES"
    ));
    for token in tokens {
        let name = token.identity.name;
        let role = token.identity.role.to_string();
        let created = token.created_at.readable();
        let expires = time_or_never(token.identity.expires_at);
        let last_used = time_or_never(token.last_used_at);
        print_line(format!(
            "{name:name_width$}  {role:8}  {created}  {expires:23}  {last_used}"
        ));
    }
    Ok(())
}

fn time_or_never(time: Option<Time>) -> String {
    match time {
        Some(time) => time.readable(),
        None => "never".to_owned(),
    }
}

async fn revoke(store: &Store, name: &str) -> anyhow::Result<()> {
    let was_found = store.revoke_token(name).await?;
    ensure!(
        was_found,
        "No token is called {name}; `rollcall token list` shows them."
    );
    print_line(format!("The token {name} is revoked."));
    Ok(())
}
