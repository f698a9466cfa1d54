//! The parts of a plan's JSON that Rollcall reads. OpenTofu writes the same format.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{anyhow, ensure};
use rollcall_core::model::Preferences;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::cli::preflight::preferences::{set_preference, to_text};
use crate::config::read_text;

const MAX_PLAN_BYTES: u64 = 256 * 1024 * 1024;
const HOW_TO_MAKE: &str = "run `terraform plan -out plan`, and give the output of `terraform show \
                           -json plan`";

#[derive(Deserialize)]
pub struct Plan {
    format_version: String,
    /// A plan that changes nothing has only this to tell it from a state.
    planned_values: Option<IgnoredAny>,
    resource_changes: Option<Vec<ResourceChange>>,
    #[serde(default)]
    errored: bool,
    /// The changes that Terraform has put off until a later plan.
    #[serde(default)]
    pub deferred_changes: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct ResourceChange {
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    mode: Option<String>,
    pub change: Change,
}

/// The fields that end in `unknown` and `sensitive` have the shape of the values, with `true` for
/// each part that is so.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change {
    actions: Vec<String>,
    pub before: Value,
    pub after: Value,
    pub after_unknown: Value,
    pub before_sensitive: Value,
    pub after_sensitive: Value,
}

impl Plan {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let name = path.display();
        let is_saved_plan = std::fs::File::open(path).is_ok_and(begins_like_zip_file);
        ensure!(
            !is_saved_plan,
            "{name} is the saved plan itself; {HOW_TO_MAKE}."
        );
        let text = read_text(path, MAX_PLAN_BYTES)?;
        // The parser's own message could quote a secret from the plan.
        let plan: Self = serde_json::from_str(&text).map_err(|error| {
            let line = error.line();
            anyhow!("{name} is not a plan in JSON (see line {line}); {HOW_TO_MAKE}.")
        })?;
        ensure!(
            plan.planned_values.is_some() || plan.resource_changes.is_some(),
            "{name} is the state, and not a plan; {HOW_TO_MAKE}."
        );
        ensure!(
            plan.format_version.starts_with("0.") || plan.format_version.starts_with("1."),
            "{name} has a format that this release does not know; upgrade Rollcall."
        );
        ensure!(
            !plan.errored,
            "{name} is from a run that failed, and may lack changes; plan again."
        );
        Ok(plan)
    }

    /// Returns the resources that Terraform manages, whether or not they change.
    pub fn resources(&self) -> impl Iterator<Item = &ResourceChange> {
        let resources = self.resource_changes.iter().flatten();
        resources.filter(|resource| resource.mode.as_deref() != Some("data"))
    }
}

fn begins_like_zip_file(mut file: std::fs::File) -> bool {
    let mut start = [0; 2];
    std::io::Read::read_exact(&mut file, &mut start).is_ok() && start == *b"PK"
}

impl Change {
    /// A replacement both creates and deletes.
    pub fn creates(&self) -> bool {
        self.has_action("create")
    }

    pub fn deletes(&self) -> bool {
        self.has_action("delete")
    }

    pub fn updates(&self) -> bool {
        self.has_action("update")
    }

    /// Whether AWS is called. Importing a resource, or forgetting one, only changes the state.
    pub fn changes_aws(&self) -> bool {
        self.creates() || self.deletes() || self.updates()
    }

    fn has_action(&self, wanted: &str) -> bool {
        self.actions.iter().any(|action| action == wanted)
    }

    /// Whether any part of an attribute is not known until the plan is applied.
    pub fn is_unknown(&self, attribute: &str) -> bool {
        is_marked(&self.after_unknown, attribute)
    }

    pub fn is_sensitive(&self, attribute: &str) -> bool {
        is_marked(&self.before_sensitive, attribute) || is_marked(&self.after_sensitive, attribute)
    }

    pub fn edits(&self, attribute: &str) -> bool {
        self.is_unknown(attribute) || self.before[attribute] != self.after[attribute]
    }
}

/// Whether `marks` has `true` for the whole, or for any part of what is under `key`.
pub fn is_marked(marks: &Value, key: &str) -> bool {
    *marks == Value::Bool(true) || has_mark(&marks[key])
}

fn has_mark(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_mark),
        Value::Object(fields) => fields.values().any(has_mark),
        other => *other == Value::Bool(true),
    }
}

/// Returns a text attribute. The provider writes one that is not set as null or as empty.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub fn texts(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(text).map(str::to_owned).collect()
}

pub fn text_map(map: &Value) -> BTreeMap<String, String> {
    let entries = map.as_object().into_iter().flatten();
    entries
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.clone(), to_text(value)))
        .collect()
}

/// Reads the block `operation_preferences` of a resource. The state has 0 for a number that is not
/// set.
pub fn read_preferences(resource: &Value) -> anyhow::Result<Preferences> {
    let mut preferences = Preferences::default();
    for (name, value) in text_map(&resource["operation_preferences"][0]) {
        if !value.is_empty() && value != "0" {
            set_preference(&mut preferences, &name, &value)?;
        }
    }
    Ok(preferences)
}
