//! Puts the change of one resource into words, as a row of the report.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::effects::{ChangeAction, ResourceEffect, ResourceOutcome};
use super::report::{ChangeRow, PropertyChange, StatementChange};
use super::statements::StatementChanges;
use crate::assess::stack::change_set::{Disposal, Replacement};
use crate::assess::template::diff::ValueEdit;
use crate::assess::template::value::Value;
use crate::model::Text;
use crate::model::words::count;

const MAX_PROPERTIES_PER_ROW: usize = 20;
const MAX_STATEMENTS_PER_SIDE: usize = 20;
/// Stands for a value that changes through a resource that it refers to.
pub const KNOWN_AFTERWARDS: &str = "(known after the update)";

/// What becomes of one resource. Instances share a row only if this is the same in all of them.
///
/// The derived order sorts the rows, worst first, so the order of the fields matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Fate<'a> {
    preserves_data: bool,
    /// False if the old resource is removed or may be replaced.
    keeps_resource: bool,
    /// False if that happens to a resource which holds data, even if the data is saved.
    spares_data_store: bool,
    /// Whether the resource only may be removed or replaced.
    is_risk_uncertain: bool,
    outcome: &'a ResourceOutcome,
    logical_id: &'a Text,
    is_certain: bool,
    disposal: Option<Disposal>,
}

impl<'a> Fate<'a> {
    pub fn new(logical_id: &'a Text, change: &'a ResourceEffect) -> Self {
        let keeps_resource = change.disposal.is_none();
        Self {
            preserves_data: change.outcome.preserves_data,
            keeps_resource,
            spares_data_store: keeps_resource || !change.holds_data,
            is_risk_uncertain: !keeps_resource && !change.is_certain(),
            outcome: &change.outcome,
            logical_id,
            is_certain: change.is_certain(),
            disposal: change.disposal,
        }
    }
}

/// The groups of instances that one row is about.
#[derive(Default)]
pub struct RowSources<'a> {
    pub group_indexes: BTreeSet<usize>,
    /// The resource's change in each of those groups.
    pub changes: Vec<&'a ResourceEffect>,
    /// Whether the edited values differ between the instances.
    pub has_varying_values: bool,
}

/// How many instances and accounts a row is about.
#[derive(Clone, Copy)]
pub struct RowSize {
    pub instances: usize,
    pub accounts: usize,
}

/// Builds one row. `sources` must have at least one group.
pub fn build_row(fate: &Fate, sources: RowSources, size: RowSize) -> ChangeRow {
    let Fate {
        logical_id,
        outcome,
        is_certain,
        disposal,
        ..
    } = *fate;
    let causes = sources.changes.iter().flat_map(|change| &change.caused_by);
    let example_edits = sources.changes[0].edits.iter().take(MAX_PROPERTIES_PER_ROW);

    // A concern about any of the instances is reported, whichever the example is from.
    let all_statements = sources.changes.iter().map(|change| &change.statements);
    let concerns = all_statements.flat_map(StatementChanges::describe_concerns);

    // An example is `Replaces Database in 12 accounts, and destroys its data.`
    let mut summary = format!(
        "{} {logical_id} in {}{}.",
        describe_action(outcome, is_certain),
        count(size.accounts, "account"),
        describe_disposal(outcome, disposal, is_certain),
    );
    if outcome.weakens_retention {
        summary += " It is no longer retained as before if it is removed or replaced.";
    }
    if sources.has_varying_values {
        summary += " The values differ between instances, and are shown for one.";
    }
    ChangeRow {
        logical_id: logical_id.to_string(),
        resource_type: outcome.resource_type.to_string(),
        action: outcome.action,
        replacement: outcome.replacement,
        is_certain,
        caused_by: causes.sorted().dedup().map(Text::to_string).collect(),
        destroys_data: !outcome.preserves_data,
        concerns_security: outcome.concerns_security,
        concerns: concerns.unique().collect(),
        statements: describe_statements(&sources.changes[0].statements),
        weakens_retention: outcome.weakens_retention,
        old_resource: disposal,
        instances: size.instances,
        accounts: size.accounts,
        summary,
        properties: example_edits.map(describe_edit).collect(),
        has_varying_values: sources.has_varying_values,
        groups: sources.group_indexes.into_iter().collect(),
    }
}

/// Returns the verb that a row's summary starts with.
fn describe_action(outcome: &ResourceOutcome, is_certain: bool) -> &'static str {
    let may_replace = outcome.replacement.is_some_and(Replacement::may_happen);
    let (if_certain, if_possible) = match outcome.action {
        ChangeAction::Add => ("Adds", "May add"),
        ChangeAction::Remove => ("Removes", "May remove"),
        ChangeAction::Modify if may_replace => ("Replaces", "May replace"),
        ChangeAction::Modify => ("Updates", "May update"),
    };
    if is_certain { if_certain } else { if_possible }
}

/// Returns the clause that a row's summary ends with, which may be empty.
fn describe_disposal(
    outcome: &ResourceOutcome,
    disposal: Option<Disposal>,
    is_certain: bool,
) -> &'static str {
    if outcome.preserves_data {
        match disposal {
            Some(Disposal::Snapshotted) => ", after a snapshot",
            Some(Disposal::Retained) => "; the old resource is retained",
            Some(Disposal::Destroyed) | None => "",
        }
    } else if is_certain {
        ", and destroys its data"
    } else {
        ", which would destroy its data"
    }
}

fn describe_statements(changes: &StatementChanges) -> Vec<StatementChange> {
    let mut rows = Vec::new();
    for (action, statements) in [
        (ChangeAction::Remove, &changes.removed),
        (ChangeAction::Add, &changes.added),
    ] {
        for statement in statements.iter().take(MAX_STATEMENTS_PER_SIDE) {
            rows.push(StatementChange {
                action,
                property: statement.property.to_string(),
                text: Some(statement.to_display_text()),
            });
        }
        if statements.len() > MAX_STATEMENTS_PER_SIDE {
            let unlisted = statements.len() - MAX_STATEMENTS_PER_SIDE;
            rows.push(StatementChange {
                action,
                property: format!("and {}", count(unlisted, "more statement")),
                text: None,
            });
        }
    }
    rows
}

fn describe_edit(edit: &ValueEdit) -> PropertyChange {
    // An expression that is written as before changes through a resource that it refers to.
    let after = if edit.before == edit.after {
        KNOWN_AFTERWARDS.to_owned()
    } else {
        describe_value(&edit.after)
    };
    PropertyChange {
        path: edit.path.join("."),
        before: Some(describe_value(&edit.before)),
        after: Some(after),
    }
}

fn describe_value(value: &Value) -> String {
    if value.is_absent() {
        "(none)".to_owned()
    } else {
        value.to_display_text()
    }
}
