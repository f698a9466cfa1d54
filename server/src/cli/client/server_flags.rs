//! The flags that say which server to ask, directly or through a context.

use anyhow::Context as _;
use secrecy::SecretString;
use url::Url;

use crate::config::{Context, find_context, values};

/// The flags of every command that asks a server.
#[derive(Clone, clap::Args)]
pub struct ServerFlags {
    /// The organization to ask, by its name in contexts.toml. It takes the place of --url and --token
    #[arg(long, env = "ROLLCALL_CONTEXT", value_name = "NAME")]
    context: Option<String>,
    /// Where Rollcall runs
    #[arg(
        long,
        env = "ROLLCALL_URL",
        default_value = "http://127.0.0.1:8080",
        value_parser = values::web_url,
    )]
    url: Url,
    /// An API token. Prefer the variable, which other users of the machine cannot see
    #[arg(long, env = "ROLLCALL_TOKEN")]
    token: Option<SecretString>,
}

/// The address of a server, and the token for it.
pub struct Server {
    pub url: Url,
    pub token: Option<SecretString>,
}

impl ServerFlags {
    /// Returns the context that the flags name, if they name one.
    pub fn context(&self) -> anyhow::Result<Option<Context>> {
        self.context.as_deref().map(find_context).transpose()
    }

    /// Returns the server of `context` or, without one, that of the flags.
    ///
    /// A context never falls back on `--token`, which may be meant for another organization's server.
    pub fn server(&self, context: Option<&Context>) -> anyhow::Result<Server> {
        let Some(context) = context else {
            return Ok(Server {
                url: self.url.clone(),
                token: self.token.clone(),
            });
        };
        let name = &context.name;
        let url = context.url.clone().with_context(|| {
            format!("This command needs a server; give the context {name} a url.")
        })?;
        let mut token = None;
        if let Some(variable) = &context.token_env {
            let secret = std::env::var(variable).ok().with_context(|| {
                format!("The context {name} takes its token from {variable}; set that variable.")
            })?;
            token = Some(secret.into());
        }
        Ok(Server { url, token })
    }
}
