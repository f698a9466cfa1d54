//! Predicts an update of a set that has current instances in two regions of some accounts.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use crate::assess::changes::{CachedSchema, Schema, SchemaRegistry};
use crate::assess::fixture::{World, freshly_read, instance, stack};
use crate::assess::preflight::{
    Prediction, PresentSet, Proposal, ProposedUpdate, UpdateTargets, predict,
};
use crate::assess::template::Template;
use crate::assess::template::budget::StopSignal;
use crate::model::{Inventory, Region, Stack, Text};

/// In the order of deployment.
pub const REGIONS: [&str; 2] = ["eu-west-1", "us-east-1"];
/// A template to which resources can be appended.
pub const TOPIC: &str = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n";
/// The first of [`REGIONS`] lacks this type.
pub const RARE_TYPE: &str = "AWS::Rare::Thing";
/// This type has no update handler.
pub const IMMUTABLE_TYPE: &str = "AWS::Immutable::Thing";

const REVISION: &str = "deployed";

pub fn parse(source: &str) -> Arc<Template> {
    Arc::new(Template::parse(source).unwrap())
}

pub fn proposal_of(source: &str) -> Proposal {
    Proposal::new(Arc::new(Template::parse(source).unwrap()), source.len())
}

pub struct Update {
    pub present: PresentSet,
    pub proposal: Proposal,
    pub targets: UpdateTargets,
    pub account_count: usize,
    /// The overrides of each account that has any, by its number.
    pub overrides: BTreeMap<usize, Vec<(Text, Text)>>,
    /// The templates that the nested stacks run, by their paths.
    pub deployed_children: BTreeMap<&'static str, String>,
}

impl Update {
    /// The set has two accounts, and the default of each parameter of `deployed`.
    pub fn between(deployed: &str, proposed: &str) -> Self {
        let template = parse(deployed);
        let mut present = PresentSet::default();
        for (name, _) in template.section("Parameters") {
            let default = template.parameter_default(name);
            present
                .parameters
                .extend(default.map(|value| (name.into(), value.into())));
        }
        present.revision = Some(REVISION.into());
        present.templates.insert(REVISION.into(), template);
        Self {
            present,
            proposal: proposal_of(proposed),
            targets: UpdateTargets::default(),
            account_count: 2,
            overrides: BTreeMap::new(),
            deployed_children: BTreeMap::new(),
        }
    }

    pub fn with_value(mut self, name: &str, value: &str) -> Self {
        self.proposal.parameters.insert(name.into(), value.into());
        self
    }

    pub fn with_override(mut self, account: usize, name: &str, value: &str) -> Self {
        let overrides = self.overrides.entry(account).or_default();
        overrides.push((name.into(), value.into()));
        self
    }

    pub fn with_deployed_child(mut self, path: &'static str, source: &str) -> Self {
        self.deployed_children.insert(path, source.to_owned());
        self
    }

    pub fn with_new_child(mut self, path: &str, source: &str) -> Self {
        self.proposal.children.insert(path.into(), parse(source));
        self
    }

    /// Runs the prediction until it wants no more templates of nested stacks.
    pub fn predict(mut self) -> Prediction {
        let snapshot = self.build_world().snapshot();
        let set = &snapshot.sets[0];
        self.present.id = Some(set.summary.id.clone());
        let candidates = self
            .targets
            .select_existing_instances(set, &snapshot)
            .unwrap();
        let registry = SchemaRegistry::new(&find_schema);
        loop {
            let update = ProposedUpdate {
                present: &self.present,
                proposal: &self.proposal,
                registry: &registry,
            };
            let run = predict(&snapshot, &candidates, update, &StopSignal::never()).unwrap();
            if run.wanted_children.is_empty() {
                return run.prediction;
            }
            for child in run.wanted_children.into_keys() {
                let source = self.deployed_children.get(child.path.as_str());
                self.present
                    .children
                    .insert(child, source.map(|source| parse(source)));
            }
        }
    }

    /// Returns the region and the category of each blocked instance, such as `eu-west-1 type_changed`.
    pub fn blockers(self) -> Vec<String> {
        let blocked = self.predict().blocked.into_iter();
        blocked
            .map(|instance| format!("{} {}", instance.region, instance.category))
            .collect()
    }

    /// Returns the verdict, followed by the category of each cause.
    pub fn verdict(self) -> String {
        let prediction = self.predict();
        let categories = prediction
            .causes
            .iter()
            .map(|cause| cause.category.to_string());
        std::iter::once(prediction.verdict.to_string())
            .chain(categories)
            .join(" ")
    }

    pub fn summaries(self) -> Vec<String> {
        let rows = self.predict().changes.changes.into_iter();
        rows.map(|row| row.summary).collect()
    }

    fn build_world(&mut self) -> World {
        let mut world = World::new(self.account_count);
        world.set.definition.revision = Some(REVISION.into());
        let mut instances = Vec::new();
        for (account, region) in (1..=self.account_count).cartesian_product(REGIONS) {
            let instance = instance(account, region, "CURRENT", "SUCCEEDED");
            let overrides = self.overrides.get(&account).cloned().unwrap_or_default();
            let mut parameters = self.present.parameters.clone();
            parameters.extend(overrides.clone());
            let member = Stack {
                parameters: Vec::from_iter(parameters).into(),
                ..stack("member", "CREATE_COMPLETE")
            };
            let inventory = Inventory {
                stacks: vec![member].into(),
                ..Inventory::default()
            };
            let place = &instance.place;
            world
                .inventories
                .insert(place.clone(), freshly_read(inventory));
            self.present
                .overrides
                .insert(place.clone(), overrides.into_iter().collect());
            instances.push(instance);
        }
        world.set.instances = Arc::new(instances);
        world
    }
}

/// Every type is replaced for its property `Fixed`, and for those that name common types.
fn find_schema(region: &Region, resource_type: &Text) -> CachedSchema {
    if resource_type == RARE_TYPE && **region == *REGIONS[0] {
        return CachedSchema::NoSuchType;
    }
    let create_only = [
        "Fixed",
        "BucketName",
        "RoleName",
        "GroupName",
        "ServiceName",
        "DomainName",
    ];
    let mut schema = json!({
        "createOnlyProperties": create_only.map(|name| format!("/properties/{name}")),
        "handlers": {"create": {}, "update": {}},
    });
    if resource_type == IMMUTABLE_TYPE {
        schema["handlers"] = json!({"create": {}});
    }
    CachedSchema::Found(Arc::new(Schema::parse(&schema.to_string()).unwrap()))
}

/// Returns the line of a resource, to append to a template.
pub fn resource(logical_id: &str, resource_type: &str, properties: &str) -> String {
    format!("  {logical_id}: {{Type: '{resource_type}', Properties: {{{properties}}}}}\n")
}

/// Returns the update that appends `resources` to [`TOPIC`].
pub fn adding(resources: &str) -> Update {
    Update::between(TOPIC, &format!("{TOPIC}{resources}"))
}

/// Returns the update that edits the properties of the only resource, `Only`.
pub fn editing(resource_type: &str, before: &str, after: &str) -> Update {
    Update::between(
        &format!("Resources:\n{}", resource("Only", resource_type, before)),
        &format!("Resources:\n{}", resource("Only", resource_type, after)),
    )
}
