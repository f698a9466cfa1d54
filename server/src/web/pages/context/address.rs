//! The address of the page being shown: reads its parameters, and builds variations of it.

use axum::http::request::Parts;
use rollcall_core::model::Time;
use serde::de::DeserializeOwned;

use crate::service::{PlaceQuery, Result};
use crate::web::links::link;
use crate::web::params::QueryPairs;

/// Parameters that any page may have, and that filter nothing.
const DISPLAY_PARAMS: &[&str] = &["page", "steps"];
/// The parameters of the place filter that select whole accounts.
const ACCOUNT_PARAMS: &[&str] = &["account", "ou", "team", "stage"];
/// Parameters that only the console knows, and that are not passed on to the API.
const CONSOLE_ONLY_PARAMS: &[&str] = &["page", "before", "steps", "wait"];

/// A request's path and query.
pub struct Address {
    pub path: String,
    /// Holds no blank value. A form sends those for the filters that are not set.
    query: QueryPairs,
}

impl Address {
    pub fn from_request(parts: &Parts) -> Self {
        let mut query = QueryPairs::from_parts(parts);
        query.0.retain(|(_, value)| !value.trim().is_empty());
        Self {
            path: parts.uri.path().to_owned(),
            query,
        }
    }

    /// Returns the name and value of each parameter.
    pub fn params(&self) -> &[(String, String)] {
        &self.query.0
    }

    /// Returns the value of the first parameter with this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.params().iter().find(|(found, _)| found == name)?;
        Some(value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Returns a parameter's value, which is empty if the address does not have it.
    pub fn param(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// Returns a parameter as the value of a form's time field, which is empty unless the
    /// parameter is a valid time.
    pub fn time_param(&self, name: &str) -> String {
        Time::parse_user_input(self.param(name))
            .map(Time::to_form_value)
            .unwrap_or_default()
    }

    /// Whether the address has any parameter besides those for paging and sorting.
    pub fn is_filtered(&self) -> bool {
        self.params()
            .iter()
            .any(|(name, _)| name != "page" && name != "sort")
    }

    /// Parses the parameters `account`, `ou`, `team` and `region`.
    pub fn place_query(&self) -> Result<PlaceQuery> {
        self.query.clone().split_off(PlaceQuery::NAMES).parse()
    }

    /// Parses the filters of a list that can also be filtered by place. The parameters of the place
    /// filter are left out, as are `page_params`, which the page reads for itself.
    pub fn parse_filters<T: DeserializeOwned>(&self, page_params: &[&str]) -> Result<T> {
        self.parse_without(&[page_params, PlaceQuery::NAMES].concat())
    }

    /// Parses the filters of a page that can be narrowed to accounts but not to a region. `region`
    /// is left in, so that it is refused like any other unknown filter.
    pub fn parse_filters_refusing_region<T: DeserializeOwned>(&self) -> Result<T> {
        self.parse_without(ACCOUNT_PARAMS)
    }

    fn parse_without<T: DeserializeOwned>(&self, names: &[&str]) -> Result<T> {
        let mut query = self.query.clone();
        query.split_off(&[names, DISPLAY_PARAMS].concat());
        query.parse()
    }

    /// Returns this address as the target of a link.
    pub fn href(&self) -> String {
        link(&self.path, &self.params_without(&[]))
    }

    /// Returns this address with one parameter set. Paging starts again from the first page.
    pub fn with_param(&self, name: &str, value: &str) -> String {
        let mut params = self.params_without(&["page", name]);
        params.push((name, value));
        link(&self.path, &params)
    }

    /// Returns this address with one parameter removed. Paging starts again from the first page.
    pub fn without_param(&self, name: &str) -> String {
        link(&self.path, &self.params_without(&["page", name]))
    }

    /// Returns the address of an API list as CSV, with this page's filters.
    pub fn csv_href(&self, api_route: &str) -> String {
        let mut params = self.params_without(CONSOLE_ONLY_PARAMS);
        params.push(("format", "csv"));
        link(&format!("/api/v1{api_route}"), &params)
    }

    fn params_without(&self, names: &[&str]) -> Vec<(&str, &str)> {
        self.params()
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .filter(|(name, _)| !names.contains(name))
            .collect()
    }

    /// Whether this is the address of a set's instances at an earlier time.
    pub fn asks_about_past(&self) -> bool {
        self.is_in_section("/stacksets") && self.is_on_set_tab("/instances") && self.has("at")
    }

    /// Whether the path is in a section of the main navigation, such as `/stacksets`.
    pub fn is_in_section(&self, section: &str) -> bool {
        self.path.split('/').nth(1) == section.split('/').nth(1)
    }

    /// Whether the path, which has the form `/stacksets/SET/TAB`, is on a tab such as `/drift`.
    /// The summary's tab is the empty string.
    pub fn is_on_set_tab(&self, tab: &str) -> bool {
        self.path.split('/').nth(3) == tab.split('/').nth(1)
    }
}
