//! The folder and the environment variables in which a test runs Rollcall and other programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use rollcall::demo::wire::access_key;
use rollcall::demo::world::MANAGEMENT_ACCOUNT;
use tempfile::TempDir;

use super::in_process::InProcessServer;
use crate::support::network::{free_port, http_client};
use crate::support::process::{ChildProcess, CommandOutput, run_command};

/// One installation of Rollcall, with its own folder, database and port.
///
/// The module `lifecycle` starts and stops its server, and `client` sends requests to it.
pub struct App {
    // This field comes first, so that the server has ended before its folder is deleted.
    pub(super) server: Server,
    pub url: String,
    /// The working directory and the home directory of every program that the app runs.
    pub folder: TempDir,
    /// The API token that requests and commands carry.
    pub token: Option<String>,
    /// Programs get these variables and no inherited ones, so they can never find a real account.
    pub(super) environment: BTreeMap<&'static str, String>,
    pub(super) client: reqwest::Client,
}

/// How an app's server is running. Dropping this value kills the server.
pub(super) enum Server {
    Stopped,
    Binary(ChildProcess),
    InProcess { _server: InProcessServer },
}

impl App {
    /// Prepares an app that reads the AWS at `aws_url` as the management account. It starts nothing.
    pub fn new(aws_url: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display().to_string();
        let address = format!("127.0.0.1:{}", free_port());
        let url = format!("http://{address}");
        let environment = BTreeMap::from([
            ("AWS_ENDPOINT_URL", aws_url.to_owned()),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("AWS_ACCESS_KEY_ID", access_key(MANAGEMENT_ACCOUNT)),
            ("AWS_SECRET_ACCESS_KEY", "demo-secret".to_owned()),
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
            (
                "ROLLCALL_DATABASE_URL",
                format!("sqlite://{home}/rollcall.db"),
            ),
            ("ROLLCALL_LISTEN", address),
            ("ROLLCALL_URL", url.clone()),
            ("ROLLCALL_AWS_RATE", "500".to_owned()),
            ("TMPDIR", home.clone()),
            ("HOME", home),
        ]);
        Self {
            server: Server::Stopped,
            url,
            folder,
            token: None,
            environment,
            client: http_client(),
        }
    }

    pub fn with_env(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.set_env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.environment.remove(name);
        self
    }

    pub fn set_env(&mut self, name: &'static str, value: impl Into<String>) {
        self.environment.insert(name, value.into());
    }

    /// Returns the path of a file in the app's folder.
    pub fn variable(&self, name: &str) -> &str {
        &self.environment[name]
    }

    pub fn file_path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: &str) {
        std::fs::write(self.file_path(name), contents).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.file_path(name)).unwrap()
    }

    /// Prepares any program to run in the app's folder and environment, with `rollcall` on its path.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let binary_folder = Path::new(env!("CARGO_BIN_EXE_rollcall")).parent().unwrap();
        let inherited_path = std::env::var("PATH").unwrap();
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env_clear()
            .envs(&self.environment)
            .env(
                "PATH",
                format!("{}:{inherited_path}", binary_folder.display()),
            );
        if let Some(token) = &self.token {
            command.env("ROLLCALL_TOKEN", token);
        }
        command
    }

    /// Runs `rollcall` with these arguments to its end.
    pub async fn run(&self, arguments: &[&str]) -> CommandOutput {
        self.run_program("rollcall", arguments).await
    }

    /// Runs any program to its end, in the app's folder and environment.
    pub async fn run_program(&self, program: &str, arguments: &[&str]) -> CommandOutput {
        run_command(self.command(program, arguments)).await
    }

    /// Runs a Bash script that stops at its first failure, even one inside a pipeline.
    pub async fn run_bash(&self, script: &str) -> CommandOutput {
        self.run_program("bash", &["-eo", "pipefail", "-c", script])
            .await
    }

    /// Creates an API token, and returns its secret.
    pub async fn create_token(&self, name: &str, role: &str) -> String {
        let arguments = ["token", "create", "--name", name, "--role", role];
        let output = self.run(&arguments).await.expect_exit(0);
        output.stdout.trim().to_owned()
    }
}
