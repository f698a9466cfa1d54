//! Chooses where a command gets its answer: from a server or, with `--direct`, from the same code
//! running in this process.

use anyhow::Context as _;
use clap::Arg;

use super::client::{Client, Connection, ServerFlags};
use super::direct::{DirectReader, ReadScope};
use crate::aws::Endpoint;
use crate::config::{Context, FileSettings, ReadingFlags};

const FLAGS_FOR_SERVER: [&str; 7] = [
    "drift_max_age",
    "release_max_age",
    "poll_interval",
    "pass_interval",
    "full_pass_interval",
    "history_retention",
    "no_templates",
];

/// The flags of every command that can work without a server.
///
/// The flags that matter mainly to a server are accepted, so that one set of flags serves every
/// command, but the help leaves them out.
#[derive(clap::Args)]
#[command(mut_args = adapt_help)]
pub struct Source {
    /// Ask no server: read what the answer needs from AWS, with your own credentials
    #[arg(long)]
    direct: bool,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn adapt_help(flag: Arg) -> Arg {
    if FLAGS_FOR_SERVER.contains(&flag.get_id().as_str()) {
        flag.hide(true)
    } else if flag.get_help_heading() == Some("Reading AWS") {
        flag.help_heading("Reading AWS (only with --direct)")
    } else {
        flag
    }
}

/// A client and, under `--direct`, the means to read more from AWS for it.
pub struct Session {
    pub client: Client,
    pub direct_reader: Option<DirectReader>,
}

impl Source {
    /// Returns a client for the command. Under `--direct`, this first reads `scope` from AWS.
    pub async fn connect(
        &self,
        scope: ReadScope<'_>,
        file_settings: &FileSettings,
    ) -> anyhow::Result<Client> {
        Ok(self.open(scope, file_settings).await?.client)
    }

    /// Does the same as [`Self::connect`], for a command that may have to read more later.
    pub async fn open(
        &self,
        scope: ReadScope<'_>,
        file_settings: &FileSettings,
    ) -> anyhow::Result<Session> {
        self.open_context(self.server.context()?, scope, file_settings)
            .await
    }

    /// Does the same as [`Self::open`] for `context`, whichever context the flags name.
    pub async fn open_context(
        &self,
        context: Option<Context>,
        scope: ReadScope<'_>,
        file_settings: &FileSettings,
    ) -> anyhow::Result<Session> {
        let lacks_server = context.as_ref().is_some_and(|named| named.url.is_none());
        if !self.direct && !lacks_server {
            let is_named = context.is_some();
            let mut connection = Connection::new(self.server.server(context.as_ref())?, context)?;
            if !is_named {
                connection.suggest_direct();
            }
            return Ok(Session {
                client: connection.into(),
                direct_reader: None,
            });
        }

        let endpoint = endpoint_of(context.as_ref())?;
        let declarations = file_settings.declarations.clone();
        let reader = DirectReader::start(&self.reading, endpoint, declarations, scope).await?;
        Ok(Session {
            client: Connection::in_process(reader.router(), context)?.into(),
            direct_reader: Some(reader),
        })
    }
}

/// A context never falls back on the credentials of the environment, which may be those of another
/// organization.
fn endpoint_of(context: Option<&Context>) -> anyhow::Result<Endpoint> {
    let Some(context) = context else {
        return Ok(Endpoint::Environment);
    };
    let name = &context.name;
    let profile = context.aws_profile.clone().with_context(|| {
        format!("The context {name} has no aws_profile; give it one, or leave out --direct.")
    })?;
    Ok(Endpoint::Profile(profile))
}
