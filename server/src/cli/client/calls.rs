//! One method for each route of the API that the commands use.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use rollcall_core::model::{AccountId, SetId, Time};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use url::Url;

use super::answer::{Answer, CsvAnswer};
use super::connection::Connection;
use super::error::ClientError;
use super::server_flags::ServerFlags;
use crate::wire::{
    Account, Cause, Consequence, Event, Exception, Finding, Gate, List, Prediction,
    PreflightRequest, Release, StackSet, Stage, Status, Target,
};

/// The most rows that the API gives on one page.
const PAGE_SIZE: usize = 1000;
const NO_FILTER: &[(&str, &str)] = &[];

type Result<T> = std::result::Result<T, ClientError>;

/// A client of the API. A set or an account may be given by its name or its id, and a method that
/// returns a list returns all of its pages as one.
pub struct Client {
    connection: Connection,
}

impl From<Connection> for Client {
    fn from(connection: Connection) -> Self {
        Self { connection }
    }
}

impl Client {
    /// Makes a client of the server that the flags name.
    pub fn new(flags: &ServerFlags) -> anyhow::Result<Self> {
        let context = flags.context()?;
        let server = flags.server(context.as_ref())?;
        Ok(Self::from(Connection::new(server, context)?))
    }

    /// Returns the id of the organization that has answered, if an answer has named one.
    pub fn organization_id(&self) -> Option<String> {
        self.connection.organization_id()
    }

    /// Returns a sentence that names that organization, and the context through which it was asked.
    pub fn describe_organization(&self) -> Option<String> {
        let id = self.organization_id()?;
        Some(match self.connection.context_name() {
            Some(name) => format!("Organization: {id} ({name})"),
            None => format!("Organization: {id}"),
        })
    }

    /// Whether the answers are worked out in this process, as `--direct` asks.
    pub fn is_in_process(&self) -> bool {
        self.connection.is_in_process()
    }

    /// Returns the URL of a page of the console.
    pub fn url(&self, segments: &[&str]) -> Url {
        self.connection.url(segments)
    }

    pub async fn status(&self) -> Result<Answer<Status>> {
        self.connection.fetch_json(self.get(&["status"])).await
    }

    pub async fn stackset(&self, set: &str) -> Result<Answer<StackSet>> {
        let request = self.get(&["stacksets", set]);
        self.connection.fetch_json(request).await
    }

    pub async fn stacksets(&self) -> Result<Answer<List<StackSet>>> {
        self.fetch_list(&["stacksets"], NO_FILTER).await
    }

    pub async fn stacksets_in_account(
        &self,
        account: &AccountId,
    ) -> Result<Answer<List<StackSet>>> {
        self.fetch_list(&["stacksets"], &[("account", account)])
            .await
    }

    pub async fn targets(
        &self,
        set: &str,
        filter: &TargetFilter<'_>,
    ) -> Result<Answer<List<Target>>> {
        self.fetch_list(&["stacksets", set, "targets"], filter)
            .await
    }

    pub async fn targets_as_csv(&self, set: &str, filter: &TargetFilter<'_>) -> Result<CsvAnswer> {
        self.fetch_csv(&["stacksets", set, "targets"], filter).await
    }

    pub async fn exceptions(
        &self,
        set: &str,
        filter: &TargetFilter<'_>,
    ) -> Result<Answer<List<Exception>>> {
        self.fetch_list(&["stacksets", set, "exceptions"], filter)
            .await
    }

    pub async fn exceptions_as_csv(
        &self,
        set: &str,
        filter: &TargetFilter<'_>,
    ) -> Result<CsvAnswer> {
        self.fetch_csv(&["stacksets", set, "exceptions"], filter)
            .await
    }

    pub async fn stages(&self, set: &str) -> Result<Answer<List<Stage>>> {
        self.fetch_list(&["stacksets", set, "stages"], NO_FILTER)
            .await
    }

    /// Lists a set's releases. Their commands take the template from `template_file`, if given.
    pub async fn releases(
        &self,
        set: &str,
        template_file: Option<&str>,
    ) -> Result<Answer<List<Release>>> {
        let query = [("template_file", template_file)];
        self.fetch_list(&["stacksets", set, "releases"], &query)
            .await
    }

    /// Downloads the template of one revision, which needs the operator role.
    pub async fn template(&self, set: &str, revision: &str) -> Result<String> {
        let request = self.get(&["stacksets", set, "revisions", revision, "template"]);
        let response = self.connection.send(request).await?;
        let text = response.text().await;
        text.map_err(|error| ClientError::Unavailable(format!("The download broke off: {error}.")))
    }

    /// Fetches only the first of a set's instances, to learn the list's `unread`.
    pub async fn first_instance(&self, set: &str) -> Result<Answer<List<IgnoredAny>>> {
        let request = self.get(&["stacksets", set, "instances"]);
        let request = request.query(&[("limit", 1)]);
        self.connection.fetch_json(request).await
    }

    pub async fn causes(&self, set: &str) -> Result<Answer<List<Cause>>> {
        self.fetch_list(&["stacksets", set, "causes"], NO_FILTER)
            .await
    }

    /// Asks the gate, and gives up on the request after `timeout`.
    pub async fn gate(
        &self,
        set: &str,
        query: &GateQuery,
        timeout: Duration,
    ) -> Result<Answer<Gate>> {
        let mut request = self.get(&["stacksets", set, "gate"]).query(query);
        for ou in &query.ous {
            request = request.query(&[("ou", ou)]);
        }
        self.connection.fetch_json(request.timeout(timeout)).await
    }

    pub async fn predict(
        &self,
        set: &str,
        update: &PreflightRequest,
    ) -> Result<Answer<Prediction>> {
        let path = ["stacksets", set, "preflight"];
        self.connection
            .fetch_json_in_turn(|| self.connection.request(Method::POST, &path).json(update))
            .await
    }

    pub async fn findings(&self, filter: &FindingFilter<'_>) -> Result<Answer<List<Finding>>> {
        self.fetch_list(&["findings"], filter).await
    }

    pub async fn history(&self, filter: &HistoryFilter<'_>) -> Result<Answer<List<Event>>> {
        self.fetch_list(&["history"], filter).await
    }

    /// Returns the ARNs of the stuck stacks that a set owns, including the nested ones.
    pub async fn stuck_stacks_of(&self, set: &SetId) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct OwnedStack {
            id: String,
            stackset_id: Option<SetId>,
        }
        let stuck: Answer<List<OwnedStack>> =
            self.fetch_list(&["stacks"], &[("health", "stuck")]).await?;
        let stacks = stuck.value.items.into_iter();
        let of_set = stacks.filter(|stack| stack.stackset_id.as_ref() == Some(set));
        Ok(of_set.map(|stack| stack.id).collect())
    }

    pub async fn account(&self, account: &str) -> Result<Answer<Account>> {
        let request = self.get(&["accounts", account]);
        self.connection.fetch_json(request).await
    }

    pub async fn preview_move(
        &self,
        account: &str,
        destination_ou: &str,
    ) -> Result<Answer<List<Consequence>>> {
        self.fetch_list(&["accounts", account, "move"], &[("to", destination_ou)])
            .await
    }

    fn get(&self, path: &[&str]) -> RequestBuilder {
        self.connection.request(Method::GET, path)
    }

    async fn fetch_csv(&self, path: &[&str], filter: &impl Serialize) -> Result<CsvAnswer> {
        let request = self.get(path).query(filter).query(&[("format", "csv")]);
        let response = self.connection.send(request).await?;
        Ok(CsvAnswer { response })
    }

    /// Fetches every page of a list. The result has the rows of all pages, and the other fields of
    /// the last page.
    async fn fetch_list<T: DeserializeOwned>(
        &self,
        path: &[&str],
        filter: &(impl Serialize + ?Sized),
    ) -> Result<Answer<List<T>>> {
        let mut list: Answer<List<T>> = self.fetch_page(path, filter, None).await?;
        while let Some(cursor) = &list.value.next_cursor {
            let mut page = self.fetch_page(path, filter, Some(cursor)).await?;
            page.prepend(list);
            list = page;
        }
        Ok(list)
    }

    async fn fetch_page<T: DeserializeOwned>(
        &self,
        path: &[&str],
        filter: &(impl Serialize + ?Sized),
        cursor: Option<&str>,
    ) -> Result<Answer<List<T>>> {
        let request = self
            .get(path)
            .query(filter)
            .query(&[("limit", PAGE_SIZE)])
            .query(&[("cursor", cursor)]);
        self.connection.fetch_json(request).await
    }
}

/// The query of the list of findings. A field that is `None` is left out.
#[derive(Default, Serialize)]
pub struct FindingFilter<'a> {
    pub severity: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub team: Option<&'a str>,
    pub ou: Option<&'a str>,
    pub account: Option<&'a str>,
    /// The id of what the findings are about.
    pub subject: Option<&'a str>,
}

/// The query of the history. A field that is `None` is left out.
#[derive(Serialize)]
pub struct HistoryFilter<'a> {
    pub since: Time,
    pub stackset: Option<&'a str>,
    pub account: Option<&'a str>,
    pub team: Option<&'a str>,
    pub ou: Option<&'a str>,
    pub kind: Option<&'a str>,
}

/// The query of a set's targets, or of its exceptions. A field that is `None` is left out.
#[derive(Default, Serialize)]
pub struct TargetFilter<'a> {
    /// The time in the past to report on, as the user wrote it.
    pub at: Option<&'a str>,
    /// The beginning and the end of the period to list the exceptions of.
    pub from: Option<&'a str>,
    pub until: Option<&'a str>,
    pub ou: Option<&'a str>,
    pub stage: Option<&'a str>,
    pub team: Option<&'a str>,
    /// Asks for only the targets that are behind, or for only the others.
    pub behind: Option<bool>,
    /// The column to sort by.
    pub sort: Option<&'a str>,
}

/// The query of the gate. A field that is `None` is left out.
#[derive(Default, Serialize)]
pub struct GateQuery {
    /// How many seconds the server may wait for a verdict before it answers.
    pub wait: u64,
    /// The id of the one operation to judge.
    pub operation: Option<String>,
    /// The further requirements, separated by commas.
    pub require: Option<String>,
    /// The claim of an earlier answer, which keeps the read that was begun for it.
    pub claim: Option<String>,
    /// Each of these is sent as a parameter `ou` of its own.
    #[serde(skip)]
    pub ous: Vec<String>,
    pub stage: Option<String>,
    /// The revision that the set must have.
    pub revision: Option<String>,
    /// The values that the set must have, as a JSON object.
    pub parameters: Option<String>,
    pub fail_fast: Option<bool>,
    /// The accounts whose failures do not count, separated by commas.
    pub ignore_accounts: Option<String>,
    /// The time in RFC 3339 after which the deployment must have been created.
    pub since: Option<String>,
}
