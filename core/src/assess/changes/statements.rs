//! Compares the statements of policies, and network rules, before and after an update. It also
//! points out those that open a lot at once.

use std::collections::HashSet;

use itertools::Itertools;

use crate::assess::template::value::Value;
use crate::model::Text;

/// A statement is shown with its keys in the order in which people write them.
const KEY_ORDER: [&str; 9] = [
    "Sid",
    "Effect",
    "Principal",
    "NotPrincipal",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
    "Condition",
];
const MAX_STATEMENT_CHARS: usize = 2000;
const POWERFUL_POLICIES: [&str; 3] = ["AdministratorAccess", "IAMFullAccess", "PowerUserAccess"];

/// One statement of a policy, one attached policy, or one network rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    /// The top-level property that has it.
    pub property: Text,
    value: Value,
}

/// The statements that only one side of an update has.
#[derive(Debug, Default, Hash)]
pub struct StatementChanges {
    pub removed: Vec<Statement>,
    pub added: Vec<Statement>,
}

impl StatementChanges {
    pub fn between(before: Vec<Statement>, after: Vec<Statement>) -> Self {
        Self {
            removed: subtract(&before, &after),
            added: subtract(&after, &before),
        }
    }

    /// Says what a reviewer should look at first. It quotes nothing from the template.
    pub fn describe_concerns(&self) -> Vec<String> {
        let of_added = self.added.iter().flat_map(Statement::concerns);
        let mut concerns: Vec<String> = of_added.unique().collect();
        if self.removed.iter().any(Statement::denies) {
            concerns.push("Removes or edits a statement that denies".to_owned());
        }
        concerns
    }
}

fn subtract(statements: &[Statement], others: &[Statement]) -> Vec<Statement> {
    let others: HashSet<&Statement> = others.iter().collect();
    let remaining = statements.iter().filter(|one| !others.contains(one));
    remaining.cloned().collect()
}

impl Statement {
    pub fn new(property: &str, value: Value) -> Self {
        let property = property.into();
        Self { property, value }
    }

    pub fn to_display_text(&self) -> String {
        self.value
            .to_long_display_text(MAX_STATEMENT_CHARS, &KEY_ORDER)
    }

    /// Whether one of the `wanted` texts is anywhere under the statement's `key`.
    fn has_text(&self, key: &str, wanted: &[&str]) -> bool {
        let texts = texts_in(self.value.get(key));
        texts.iter().any(|text| wanted.contains(&text.as_str()))
    }

    fn denies(&self) -> bool {
        self.has_text("Effect", &["Deny"])
    }

    fn concerns(&self) -> Vec<String> {
        if self.denies() {
            return Vec::new();
        }
        let mut concerns = Vec::new();
        if self.has_text("Principal", &["*"]) {
            if self.value.get("Condition").is_absent() {
                concerns.push("Allows any principal".to_owned());
            } else {
                concerns.push("Allows any principal that meets its condition".to_owned());
            }
        }
        if self.has_text("Action", &["*", "*:*"]) {
            concerns.push("Allows every action".to_owned());
        }
        let is_everywhere =
            self.has_text("CidrIp", &["0.0.0.0/0"]) || self.has_text("CidrIpv6", &["::/0"]);
        if is_everywhere && self.property.ends_with("Ingress") {
            concerns.push("Lets in traffic from any address".to_owned());
        }
        for text in texts_in(&self.value) {
            let name = text.rsplit('/').next().unwrap_or_default();
            if self.property.contains("Polic") && POWERFUL_POLICIES.contains(&name) {
                concerns.push(format!("Attaches {name}"));
            }
        }
        concerns
    }
}

/// Returns the statements of each policy in `value`. A policy that is written as JSON text is
/// returned whole.
pub fn find_policy_statements(value: &Value) -> Vec<Value> {
    match value {
        Value::Map(map) => match value.get("Statement") {
            Value::Absent => map.values().flat_map(find_policy_statements).collect(),
            Value::List(statements) => statements.to_vec(),
            single => vec![single.clone()],
        },
        Value::List(items) => items.iter().flat_map(find_policy_statements).collect(),
        Value::Text(text) if text.contains("\"Statement\"") => vec![value.clone()],
        Value::Text(_) | Value::Unknown(_) | Value::Absent => Vec::new(),
    }
}

/// Returns the scalars in `value` at any depth, as they are displayed.
fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::Absent => Vec::new(),
        Value::Map(map) => map.values().flat_map(texts_in).collect(),
        Value::List(items) => items.iter().flat_map(texts_in).collect(),
        Value::Text(_) | Value::Unknown(_) => vec![value.to_display_text()],
    }
}
