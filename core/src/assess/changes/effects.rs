//! What an update does to the resources of one instance.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::resource::is_edit_of_attribute;
use super::statements::StatementChanges;
use crate::assess::stack::change_set::{Disposal, Replacement};
use crate::assess::template::diff::{Certainty, ValueEdit};
use crate::assess::template::sections::is_module_type;
use crate::assess::template::value::Reference;
use crate::model::{Text, own_enum};

/// Editing these properties of a resource that owns stacks changes no resource in those stacks.
const HARMLESS_PROPERTIES: [&str; 5] = [
    "Description",
    "NotificationARNs",
    "OperationPreferences",
    "Tags",
    "TimeoutInMinutes",
];

/// The result of comparing two templates for one instance.
#[derive(Debug, Default)]
pub struct Effects {
    /// The resources that change, by logical id.
    pub changes: BTreeMap<Text, ResourceEffect>,
    /// The names that a new resource needs while its stack still holds them.
    pub name_clashes: Vec<Objection>,
    /// The edits that AWS refuses.
    pub refused_edits: Vec<Objection>,
    /// The added resources whose type the region lacks.
    pub unavailable_types: Vec<Objection>,
    /// The resources that get a fixed name, which something outside the stack could have.
    pub newly_named: Vec<Text>,
    /// The deployed resources that would or may be deleted, and would then give up their names.
    pub deleted: Rc<BTreeSet<Text>>,
    /// The nested stacks whose resources are not in the templates that were compared.
    pub nested_stacks: Vec<NestedStack>,
    /// What may happen besides `changes`, worst first.
    pub hidden_risks: BTreeSet<HiddenRisk>,
    /// The first resource that keeps its logical id and changes its type.
    pub retyped_resource: Option<Text>,
    /// Two instances have the same hash if their changes have the same outcomes and causes, and
    /// their hidden risks are the same.
    pub grouping_hash: u64,
    /// Two instances have the same hash if the same values are edited in them.
    pub(super) edits_hash: u64,
}

/// What an update does to one resource.
#[derive(Debug)]
pub struct ResourceEffect {
    pub outcome: ResourceOutcome,
    /// The properties that replace the resource or, if none does, those that are edited.
    pub caused_by: BTreeSet<Text>,
    /// What becomes of the old resource. It is `None` unless that is removed or may be replaced.
    pub disposal: Option<Disposal>,
    /// The change is only possible if it rests on a condition or a value that cannot be worked out.
    pub certainty: Certainty,
    pub edits: Vec<ValueEdit>,
    /// The statements and rules that differ. It is empty unless the outcome concerns security.
    pub(super) statements: StatementChanges,
    /// A hash of `edits` and `statements`.
    pub(super) edits_hash: u64,
    /// Whether the old resource holds data, whatever becomes of that.
    pub(super) holds_data: bool,
    /// Whether a replacement would have the same fixed name, and so perhaps the same id.
    pub(super) keeps_name: bool,
}

/// The part of a resource's change that instances must share to be listed in one row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceOutcome {
    /// False if the resource holds data that would or may be destroyed.
    pub preserves_data: bool,
    pub action: ChangeAction,
    /// It is `None` unless the action is `Modify`.
    pub replacement: Option<Replacement>,
    pub resource_type: Text,
    /// Whether the change is one to access, or to a service that audits or detects.
    pub concerns_security: bool,
    /// Whether a DeletionPolicy or an UpdateReplacePolicy would save less than it does today.
    pub weakens_retention: bool,
}

/// What an update does to a nested stack, as far as its parent shows.
#[derive(Debug)]
pub struct NestedStack {
    /// The logical ids that lead to the stack, such as `Storage/Backups`.
    pub path: Text,
    pub change: NestedChange,
    /// A hash of the deployed stack's `TemplateURL`, without the account and the region.
    pub deployed_url_hash: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NestedChange {
    Added,
    /// The stack is deleted, with what is in it.
    Removed,
    /// The stack gets another `TemplateURL`.
    Template,
    /// The stack keeps its `TemplateURL`, and may get other parameter values or another condition.
    Parameters,
    Nothing,
}

/// Something for which CloudFormation would or may fail the update.
#[derive(Debug)]
pub struct Objection {
    pub certainty: Certainty,
    /// A sentence for the user, without its full stop.
    pub detail: String,
}

/// Something that an update may do although no comparison of the templates can show it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HiddenRisk {
    /// What is at stake. There is at least one.
    pub risks: Risks,
    /// The resource that it is about, if it is about one.
    pub logical_id: Option<Text>,
    pub explanation: String,
}

own_enum!(
    /// What an update does to a resource. The values are listed worst first.
    ChangeAction { Remove, Modify, Add }
);

own_enum!(
    /// What an update puts at stake: `destroy` if data may be lost, `replace` if a resource may be
    /// replaced or removed without that, and `security` if access or a security service may change.
    Risk { Destroy, Replace, Security }
);

pub type Risks = BTreeSet<Risk>;

impl HiddenRisk {
    /// Describes risks that are not about one resource. Returns `None` if there are none.
    pub fn in_general(risks: &Risks, explanation: String) -> Option<Self> {
        if risks.is_empty() {
            return None;
        }
        Some(Self {
            risks: risks.clone(),
            logical_id: None,
            explanation,
        })
    }

    pub fn about(logical_id: &str, risks: impl Into<Risks>, explanation: String) -> Self {
        Self {
            risks: risks.into(),
            logical_id: Some(logical_id.into()),
            explanation,
        }
    }
}

impl Effects {
    /// Returns how certain it is that the value behind `reference` changes, or `None` if it stays.
    pub fn reference_change(&self, reference: &Reference) -> Option<Certainty> {
        let change = self.changes.get(&reference.resource)?;
        let attribute = reference.attribute.as_deref();
        match change.outcome.replacement? {
            Replacement::Always => {
                let identifies_the_resource = attribute.is_none_or(is_identifying_attribute);
                if identifies_the_resource && !change.keeps_name {
                    Some(Certainty::Certain)
                } else {
                    Some(Certainty::Possible)
                }
            }
            Replacement::Conditional => Some(Certainty::Possible),
            // An edit in place keeps the resource's id, but may change some of its attributes.
            Replacement::Never => match attribute {
                Some(attribute) if change.may_alter_in_place(attribute) => {
                    Some(Certainty::Possible)
                }
                _ => None,
            },
        }
    }

    /// Returns the logical ids of the resources whose data would or may be destroyed.
    pub fn resources_losing_data(&self) -> impl Iterator<Item = &Text> {
        self.changes
            .iter()
            .filter(|(_, change)| !change.outcome.preserves_data)
            .map(|(logical_id, _)| logical_id)
    }

    /// Returns the risks of the changes that `baseline` does not have too.
    pub fn risks_beyond(&self, baseline: &Self) -> Risks {
        self.changes
            .iter()
            .filter(|(logical_id, change)| !baseline.has_outcome(logical_id, &change.outcome))
            .flat_map(|(_, change)| change.risks())
            .collect()
    }

    /// Returns whether a module or a SAM resource changes. What it generates may then change too.
    pub fn touches_generated_resources(&self) -> bool {
        self.changes.values().any(|change| {
            let resource_type = &change.outcome.resource_type;
            resource_type.starts_with("AWS::Serverless::") || is_module_type(resource_type)
        })
    }

    fn has_outcome(&self, logical_id: &str, outcome: &ResourceOutcome) -> bool {
        let change = self.changes.get(logical_id);
        change.is_some_and(|change| change.outcome == *outcome)
    }
}

impl ResourceEffect {
    /// Whether the change is certain, and so is what it does to the old resource.
    pub(super) fn is_certain(&self) -> bool {
        self.certainty == Certainty::Certain
            && self.outcome.replacement != Some(Replacement::Conditional)
    }

    fn risks(&self) -> Risks {
        let mut risks = Risks::new();
        if !self.outcome.preserves_data {
            risks.insert(Risk::Destroy);
        } else if self.disposal.is_some() || self.outcome.weakens_retention {
            risks.insert(Risk::Replace);
        }
        if self.outcome.concerns_security {
            risks.insert(Risk::Security);
        }
        risks
    }

    /// Returns whether `attribute` is an edited property that is read back, a version, or an output
    /// of a nested stack.
    fn may_alter_in_place(&self, attribute: &str) -> bool {
        if attribute.starts_with("Outputs.") {
            return self.may_change_inner_resources();
        }
        self.caused_by.contains(attribute) || attribute.contains("Version")
    }

    /// For a module or a resource that owns stacks, returns whether an edit may reach inside it.
    pub(super) fn may_change_inner_resources(&self) -> bool {
        let is_module = is_module_type(&self.outcome.resource_type);
        self.edits.iter().any(|edit| {
            let property = edit.path.first().map_or("", Text::as_str);
            let is_harmless = !is_module && HARMLESS_PROPERTIES.contains(&property);
            !is_harmless && !is_edit_of_attribute(edit)
        })
    }
}

/// Guesses by its name whether an attribute identifies its resource, as `Arn` and `GroupId` do.
fn is_identifying_attribute(attribute: &str) -> bool {
    let suffixes = ["Arn", "ARN", "Id", "Name"];
    suffixes.iter().any(|suffix| attribute.ends_with(suffix))
}
