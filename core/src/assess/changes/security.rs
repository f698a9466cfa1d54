//! Decides whether the change of a resource is one to access or to a security service. The lists
//! are in `security.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::resource::{Resource, is_edit_of_attribute};
use super::statements::{Statement, StatementChanges, find_policy_statements};
use crate::assess::template::diff::ValueEdit;
use crate::assess::template::value::Value;
use crate::model::Text;

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    toml::from_str(include_str!("security.toml")).expect("it is constant, and the tests read it")
});
static TYPE_PATTERNS: LazyLock<Vec<WildMatch>> = LazyLock::new(|| {
    LISTS
        .types
        .iter()
        .map(|name| WildMatch::new(name))
        .collect()
});

/// These properties say nothing about what a resource allows.
const LABELS: [&str; 3] = ["Description", "GroupDescription", "Tags"];
/// A resource that has one of these values is open to others from the moment it is created.
const OPEN_SETTINGS: [(&str, &str); 5] = [
    ("AccessControl", "AuthenticatedRead"),
    ("AccessControl", "PublicRead"),
    ("AccessControl", "PublicReadWrite"),
    ("AuthType", "NONE"),
    ("PubliclyAccessible", "true"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    types: Vec<String>,
    grants: Vec<String>,
    settings: Vec<Text>,
}

/// Judges a resource that is added or removed. Returns `None` if that is no matter of security.
pub fn judge_whole_resource(
    old: Option<&Resource>,
    new: Option<&Resource>,
) -> Option<StatementChanges> {
    let is_relevant = old.into_iter().chain(new).any(Resource::concerns_security);
    if !is_relevant {
        return None;
    }
    let before = old.map(describe_whole_resource).unwrap_or_default();
    let after = new.map(describe_whole_resource).unwrap_or_default();
    Some(StatementChanges::between(before, after))
}

/// Judges the edits of a resource that stays. Returns `None` if none is a matter of security.
pub fn judge_edits(
    old: &Resource,
    new: &Resource,
    edits: &[ValueEdit],
) -> Option<StatementChanges> {
    let mut edits_of_properties = edits.iter().filter(|edit| !is_edit_of_attribute(edit));
    if !edits_of_properties.any(|edit| is_security_edit(old, new, edit)) {
        return None;
    }
    let before = describe_whole_resource(old);
    let after = describe_whole_resource(new);
    Some(StatementChanges::between(before, after))
}

fn is_security_edit(old: &Resource, new: &Resource, edit: &ValueEdit) -> bool {
    // An edit without a path is one of all the properties at once.
    let Some(property) = edit.path.first() else {
        return old.concerns_security() || new.concerns_security();
    };
    if new.has_security_type() {
        // A policy can grant access by the tags of a role or a user.
        let is_tag_of_identity = property == "Tags" && new.resource_type.starts_with("AWS::IAM::");
        return is_tag_of_identity || !LABELS.contains(&property.as_str());
    }
    edit.path.iter().any(|step| LISTS.settings.contains(step))
        || !find_grants(property, old.properties.get(property)).is_empty()
        || !find_grants(property, new.properties.get(property)).is_empty()
}

impl Resource {
    /// Whether the resource grants or restricts access, or belongs to a security service.
    pub fn concerns_security(&self) -> bool {
        self.has_security_type() || !self.grants().is_empty()
    }

    fn has_security_type(&self) -> bool {
        let mut patterns = TYPE_PATTERNS.iter();
        patterns.any(|pattern| pattern.matches(&self.resource_type))
    }

    fn grants(&self) -> Vec<Statement> {
        let Value::Map(properties) = &self.properties else {
            return Vec::new();
        };
        let mut grants = Vec::new();
        for (property, value) in properties.iter() {
            grants.extend(find_grants(property, value));
        }
        grants
    }
}

/// Returns a resource's statements and rules. A resource that is itself one rule, such as a
/// permission of a function, is described by all its properties.
fn describe_whole_resource(resource: &Resource) -> Vec<Statement> {
    let grants = resource.grants();
    if grants.is_empty() && resource.has_security_type() {
        let type_name = resource.resource_type.rsplit("::").next();
        let name = type_name.unwrap_or_default();
        return vec![Statement::new(name, resource.properties.clone())];
    }
    grants
}

/// Returns the statements, attached policies and network rules in one top-level property.
fn find_grants(property: &str, value: &Value) -> Vec<Statement> {
    let text = value.text().map(Text::as_str).unwrap_or_default();
    if OPEN_SETTINGS.contains(&(property, text)) {
        return vec![Statement::new(property, value.clone())];
    }
    let is_listed = LISTS.grants.iter().any(|name| name == property);
    let items = match value {
        Value::Absent => &[],
        Value::List(items) => &items[..],
        single => std::slice::from_ref(single),
    };

    let mut grants = Vec::new();
    for item in items {
        let mut statements = find_policy_statements(item);
        if statements.is_empty() && is_listed {
            statements.push(item.clone());
        }
        for statement in statements {
            grants.push(Statement::new(property, statement));
        }
    }
    grants
}
