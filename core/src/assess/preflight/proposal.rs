//! Describes an update of a set: what the set has, and what is proposed for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::assess::changes::SchemaRegistry;
use crate::assess::template::Template;
use crate::assess::template::inline::Children;
use crate::model::{Place, Preferences, Region, RevisionId, SetId, Text, Time, own_enum};

/// Both sides of an update, with the schemas that are needed to compare them.
#[derive(Clone, Copy)]
pub struct ProposedUpdate<'a> {
    pub present: &'a PresentSet,
    pub proposal: &'a Proposal,
    pub registry: &'a SchemaRegistry<'a>,
}

/// What the user intends to deploy.
pub struct Proposal {
    /// Whether the set itself changes. If not, the template and the values are those that it has.
    pub changes_set: bool,
    pub template: Arc<Template>,
    /// The size of the template's text.
    pub template_bytes: usize,
    /// The new templates of nested stacks, as far as the request gives them.
    pub children: Children,
    /// The capabilities that the call would acknowledge, or `None` if the request does not say.
    pub capabilities: Option<Vec<Text>>,
    /// The parameter values that the request gives, by name.
    pub parameters: BTreeMap<String, String>,
    /// The names of the parameters that are sent with `UsePreviousValue`.
    pub kept_parameters: BTreeSet<String>,
    /// The names of the parameters whose value is not known until the deployment.
    pub unknown_parameters: BTreeSet<String>,
    pub unknown_values: UnknownValues,
    /// The names of the parameters whose value is hidden, as if they had `NoEcho`.
    pub secret_parameters: BTreeSet<String>,
    /// What the deploy tool does with every other parameter, or `None` if that is not known.
    pub omitted: Option<Omitted>,
    pub preferences: Option<Preferences>,
    pub alongside: Alongside,
    /// How many instances would be left in a set that is to be deleted.
    pub instances_left_in_deleted_set: usize,
    /// A sentence or two about each part of the request that could not be resolved.
    pub doubts: Vec<String>,
    /// A sentence about each thing outside the template that is likely to get in the way.
    pub cautions: Vec<String>,
}

impl Proposal {
    /// Describes an update to `template` of which nothing else is known.
    pub fn new(template: Arc<Template>, template_bytes: usize) -> Self {
        Self {
            changes_set: true,
            template,
            template_bytes,
            children: Children::new(),
            capabilities: None,
            parameters: BTreeMap::new(),
            kept_parameters: BTreeSet::new(),
            unknown_parameters: BTreeSet::new(),
            unknown_values: UnknownValues::MayDiffer,
            secret_parameters: BTreeSet::new(),
            omitted: None,
            preferences: None,
            alongside: Alongside::default(),
            instances_left_in_deleted_set: 0,
            doubts: Vec::new(),
            cautions: Vec::new(),
        }
    }
}

/// What is assumed of the values that are not known until the deployment.
#[derive(Clone, Copy, PartialEq)]
pub enum UnknownValues {
    MayDiffer,
    /// They may differ, and unless one does, the deploy tool does not update the set at all.
    DecideWhetherToUpdate,
    /// The user vouches that they are what the set has today.
    AreUnchanged,
}

/// What other sets do in the same deployment, before or after this one.
#[derive(Default)]
pub struct Alongside {
    pub set_names: BTreeSet<String>,
    pub added_exports: BTreeSet<String>,
    pub removed_exports: BTreeSet<String>,
}

/// What the set has before the update. The default describes a set that does not exist yet.
#[derive(Clone, Default)]
pub struct PresentSet {
    /// It is `None` for a set that does not exist yet.
    pub id: Option<SetId>,
    /// The revision of the set's own template, if that is known.
    pub revision: Option<RevisionId>,
    pub capabilities: Vec<Text>,
    pub has_custom_execution_role: bool,
    /// The set's own parameter values, by name.
    pub parameters: BTreeMap<Text, Text>,
    /// The templates that the instances run, by revision, as far as they could be read.
    pub templates: HashMap<RevisionId, Arc<Template>>,
    /// The templates of the deployed nested stacks that have been asked for. A value is `None` if
    /// the template could not be had.
    pub children: HashMap<DeployedChild, Option<Arc<Template>>>,
    /// The templates of other stacks, which may hold a name that the update needs.
    pub holder_templates: HashMap<RevisionId, HolderTemplate>,
    /// The parameter overrides of those instances that AWS has been asked about.
    pub overrides: HashMap<Place, BTreeMap<Text, Text>>,
    /// The order of regions in the set's last rollout.
    pub region_order: Vec<Region>,
    pub is_service_managed: bool,
    /// Why the set may no longer be as it is described here, in words that fit after "but".
    pub why_unconfirmed: Option<String>,
    /// A sentence or two about each read that failed, and so left something above incomplete.
    pub read_failures: Vec<String>,
}

impl PresentSet {
    /// Returns the set's own template, if it could be read.
    pub(super) fn template(&self) -> Option<&Arc<Template>> {
        self.templates.get(self.revision.as_ref()?)
    }
}

/// The template of a stack that the update does not reach.
#[derive(Clone)]
pub enum HolderTemplate {
    Loaded(Arc<Template>),
    /// It has no resource of the types whose names the update needs, and so was not parsed.
    LacksTypes,
}

/// Stands for the nested stacks that are taken to run the same template. They are in the same
/// position under the same root template, have the same `TemplateURL`, and got the same update.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeployedChild {
    /// The logical ids that lead to the stacks, such as `Storage/Backups`.
    pub path: Text,
    pub(super) root_fingerprint: u64,
    pub(super) url_hash: u64,
    pub(super) is_current: bool,
    pub(super) last_update_at: Option<Time>,
}

own_enum!(
    /// What becomes of a parameter that the request leaves out. AWS's API resets it to its default,
    /// and some deploy tools keep its value.
    Omitted { Keep, Default }
);

impl<'a> ProposedUpdate<'a> {
    /// Returns the value that the set itself would get for a parameter, or `None` if it would have
    /// none. An instance may override that value.
    pub(super) fn new_set_value(self, name: &str, omitted: Omitted) -> Option<&'a str> {
        if let Some(given_value) = self.proposal.parameters.get(name) {
            return Some(given_value.as_str());
        }
        let present_value = self.present.parameters.get(name).map(Text::as_str);
        // The changes are shown as if an unknown value stayed what it is.
        if self.proposal.unknown_parameters.contains(name) {
            return present_value;
        }
        let default = self.proposal.template.parameter_default(name);
        if omitted == Omitted::Keep || self.proposal.kept_parameters.contains(name) {
            present_value.or(default)
        } else {
            default.or(present_value)
        }
    }

    /// Returns the names of the parameters that have no default, and that the request neither gives
    /// a value nor says to keep.
    pub(super) fn omitted_required_parameters(self) -> impl Iterator<Item = &'a str> {
        let proposal = self.proposal;
        let parameters = proposal.template.section("Parameters");
        parameters
            .filter(|(_, parameter)| parameter.get("Default").is_none())
            .map(|(name, _)| name)
            .filter(|name| !proposal.parameters.contains_key(*name))
            .filter(|name| !proposal.kept_parameters.contains(*name))
            .filter(|name| !proposal.unknown_parameters.contains(*name))
    }

    /// Whether the template is the one that the set has already.
    pub(super) fn keeps_template(self) -> bool {
        let present = self.present.template();
        present.is_some_and(|present| present.fingerprint == self.proposal.template.fingerprint)
    }

    /// Returns the proposed template, and then those of its nested stacks, each with its path.
    pub(super) fn proposed_templates(
        self,
    ) -> impl Iterator<Item = (Option<&'a Text>, &'a Template)> {
        let children = self.proposal.children.iter();
        let children = children.map(|(path, child)| (Some(path), &**child));
        std::iter::once((None, &*self.proposal.template)).chain(children)
    }

    /// Returns the position of `region` in the order of deployment. The order is the request's, or
    /// else that of the set's last rollout. Regions that it leaves out come last, by name.
    pub(super) fn rank_of(self, region: &Region) -> (usize, Region) {
        let order = match &self.proposal.preferences {
            Some(requested) if !requested.region_order.is_empty() => &requested.region_order,
            _ => &self.present.region_order,
        };
        let index = order.iter().position(|listed| listed == region);
        (index.unwrap_or(order.len()), region.clone())
    }

    /// Returns the names of the omitted parameters whose default is not their present value.
    pub(super) fn resettable_parameters(self) -> impl Iterator<Item = &'a str> {
        let parameters = self.proposal.template.section("Parameters");
        parameters.map(|(name, _)| name).filter(move |name| {
            self.new_set_value(name, Omitted::Keep) != self.new_set_value(name, Omitted::Default)
        })
    }

    /// Returns whether any of the set's present parameter values may change.
    pub(super) fn may_change_a_parameter(self) -> bool {
        // Of the two treatments, resetting is the one that can change a value.
        let omitted = self.proposal.omitted.unwrap_or(Omitted::Default);
        let mut present_values = self.present.parameters.iter();
        !self.proposal.unknown_parameters.is_empty()
            || present_values
                .any(|(name, value)| self.new_set_value(name, omitted) != Some(value.as_str()))
    }
}
