//! The releases that a StackSet has had, and what differs between two of them.

use std::collections::BTreeMap;

use rollcall_core::assess::changes;
use rollcall_core::assess::preflight::Omitted;
use rollcall_core::assess::stackset::releases::EarlierRelease;
use rollcall_core::model::{Time, is_masked};
use rollcall_core::records::{FULL_REACH, RecordedRelease, ReleaseDetails};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::changes::{Changes, NamedChange, to_named_changes};
use super::fixes::Fix;
use super::list::Row;
use super::preferences::Preferences;
use super::preflight_request::PreflightRequest;

/// One revision of a StackSet's template, with the values that the set had for its parameters.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Release {
    /// A digest of the revision and the values. If only the stacks show the release, this is the
    /// id of its revision.
    pub id: String,
    /// The id of the template's revision.
    pub revision: String,
    /// The set's parameter values, by name. A NoEcho value is `****`.
    pub parameters: BTreeMap<String, String>,
    /// The parameters whose value is not known. They are not in `parameters`.
    pub unknown_parameters: Vec<String>,
    /// The capabilities that the set had or, if those were not seen, that the template needs. Null
    /// if neither is known.
    pub capabilities: Option<Vec<String>>,
    /// Whether this is the release that the set has now.
    pub is_present: bool,
    /// Whether this is the release that most instances ran before the present one.
    pub is_way_back: bool,
    /// When the set last got the release. Null if only the stacks show the release.
    pub released_at: Option<Time>,
    /// The percentage of the instances that have the present release, or the largest that had an
    /// earlier one. It is rounded down. Null if only the stacks show the release.
    pub reached_percent: Option<usize>,
    /// How to go back to this release. Null for the present one.
    pub restore: Option<Fix>,
    /// The preferences of the command in `restore`.
    pub restore_preferences: Option<Preferences>,
}

impl Release {
    pub fn present(release: &RecordedRelease) -> Self {
        Self {
            is_present: true,
            released_at: Some(release.released_at),
            reached_percent: Some(to_percent(release.reach)),
            ..Self::from_details(&release.details)
        }
    }

    /// Describes an earlier release, without the way back to it.
    pub fn earlier(release: &EarlierRelease) -> Self {
        let mut row = Self {
            id: release.id.to_string(),
            released_at: release.released_at,
            reached_percent: release.reach.map(to_percent),
            ..Self::from_details(&release.details)
        };
        for name in &release.unknown_parameters {
            row.parameters.remove(name.as_str());
            row.unknown_parameters.push(name.to_string());
        }
        row
    }

    fn from_details(details: &ReleaseDetails) -> Self {
        let mut parameters = BTreeMap::new();
        for (name, value) in &details.parameters {
            parameters.insert(name.to_string(), value.to_string());
        }
        let capabilities = details.capabilities.names();
        Self {
            id: details.id().to_string(),
            revision: details.revision.to_string(),
            parameters,
            unknown_parameters: Vec::new(),
            capabilities: capabilities.map(|names| names.iter().map(ToString::to_string).collect()),
            is_present: false,
            is_way_back: false,
            released_at: None,
            reached_percent: None,
            restore: None,
            restore_preferences: None,
        }
    }

    /// Returns the request that predicts what the command in `restore` would do. `template` is the
    /// text of the release's revision.
    pub fn preflight_request(&self, template: String) -> PreflightRequest {
        let mut parameters = BTreeMap::new();
        let mut keep_parameters = Vec::new();
        for (name, value) in &self.parameters {
            if is_masked(value) {
                keep_parameters.push(name.clone());
            } else {
                parameters.insert(name.clone(), value.clone());
            }
        }
        // Whatever depends on a value that is not known has to stay undecided.
        let omitted_parameters = if self.unknown_parameters.is_empty() {
            Some(Omitted::Default)
        } else {
            None
        };
        PreflightRequest {
            template: Some(template),
            parameters: Some(parameters),
            keep_parameters,
            omitted_parameters,
            preferences: self.restore_preferences.clone(),
            capabilities: self.capabilities.clone().filter(|names| !names.is_empty()),
            ..PreflightRequest::default()
        }
    }

    /// Describes each value that differs from the one in `other`, such as `Days = 365`.
    pub fn describe_values_unlike(&self, other: &Self) -> Vec<String> {
        let parameters = self.parameters.iter();
        parameters
            .filter(|&(name, value)| other.parameters.get(name) != Some(value))
            .map(|(name, value)| format!("{name} = {value}"))
            .collect()
    }
}

fn to_percent(reach: usize) -> usize {
    reach * 100 / FULL_REACH
}

impl Row for Release {
    const NAME: &str = "releases";
    const COLUMNS: &[&str] = &[
        "id",
        "revision",
        "parameters",
        "capabilities",
        "is_present",
        "is_way_back",
        "released_at",
        "reached_percent",
    ];
}

/// What going from one release to another changes.
#[derive(Serialize, ToSchema)]
pub struct ReleaseChanges {
    /// The parameters that differ.
    pub parameters: Vec<NamedChange>,
    /// The outputs that differ, in the first instance of any region.
    pub outputs: Vec<NamedChange>,
    /// The exports that differ, in the first instance of any region.
    pub exports: Vec<NamedChange>,
    /// The resources that differ.
    pub resources: Changes,
}

impl From<changes::ReleaseChanges> for ReleaseChanges {
    fn from(changes: changes::ReleaseChanges) -> Self {
        let definitions = changes.definitions;
        Self {
            parameters: to_named_changes(definitions.parameters),
            outputs: to_named_changes(definitions.outputs),
            exports: to_named_changes(definitions.exports),
            resources: changes.resources.into(),
        }
    }
}
