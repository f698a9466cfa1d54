//! Predicts updates of a set whose one instance runs the template [`NETWORK`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::assess::changes::{CachedSchema, SchemaRegistry};
use crate::assess::fixture::{World, export, stack};
use crate::assess::preflight::{
    Prediction, PresentSet, Proposal, ProposedUpdate, UpdateTargets, predict,
};
use crate::assess::template::budget::StopSignal;
use crate::assess::template::{Template, TemplateError};
use crate::model::{Export, Inventory, Stack, Text};

/// The deployed template. Its export, `dev-subnet`, is imported by the stack `app`.
///
/// In the instance, `Prod` and `Never` are false. `Hidden` is unknown, since AWS masks `Secret`.
pub const NETWORK: &str = "
Parameters:
  Stage: {Type: String, Default: dev}
  Cidr: {Type: String, Default: 10.0.0.0/16}
  Secret: {Type: String, NoEcho: true, Default: x}
  Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /image}
Mappings:
  Names: {us-east-1: {Short: use1}}
Conditions:
  Prod: !Equals [!Ref Stage, prod]
  Hidden: !Equals [!Ref Secret, x]
  Never: !And [!Condition Prod, !Condition Hidden]
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Cidr}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc}}
Outputs:
  Subnet: {Value: !Ref Subnet, Export: {Name: !Sub '${Stage}-subnet'}}
";

/// The id of the revision that [`NETWORK`] is.
const DEPLOYED_REVISION: &str = "first";

/// Returns the verdict on an update, followed by the category of each cause.
pub fn verdict_of(source: &str, parameters: &[(&str, &str)]) -> String {
    let prediction = predict_update(source, parameters).unwrap();
    let mut words = vec![prediction.verdict.to_string()];
    for cause in &prediction.causes {
        words.push(cause.category.to_string());
    }
    words.join(" ")
}

/// Returns the verdict on [`NETWORK`] with `from` replaced by `to`.
pub fn verdict_after_edit(from: &str, to: &str) -> String {
    assert!(NETWORK.contains(from));
    verdict_of(&NETWORK.replace(from, to), &[])
}

/// Predicts an update to the template `source`. No schemas are available.
pub fn predict_update(
    source: &str,
    parameters: &[(&str, &str)],
) -> Result<Prediction, TemplateError> {
    predict_until(source, parameters, &StopSignal::never())
}

/// Does the same as [`predict_update`], unless `stop_signal` is raised.
pub fn predict_until(
    source: &str,
    parameters: &[(&str, &str)],
    stop_signal: &StopSignal,
) -> Result<Prediction, TemplateError> {
    let mut world = World::new(1).with_instances(&[("CURRENT", "SUCCEEDED")]);
    world.set_inventory(1, deployed_inventory());
    world.set.definition.revision = Some(DEPLOYED_REVISION.into());
    let snapshot = world.snapshot();
    let candidates = UpdateTargets::default()
        .select_existing_instances(&snapshot.sets[0], &snapshot)
        .unwrap();

    let deployed_template = Arc::new(Template::parse(NETWORK)?);
    let present = PresentSet {
        templates: HashMap::from([(DEPLOYED_REVISION.into(), deployed_template)]),
        parameters: BTreeMap::from_iter(deployed_parameters()),
        ..PresentSet::default()
    };
    let proposal = build_proposal(source, parameters)?;
    let registry = SchemaRegistry::new(&|_, _| CachedSchema::Unavailable);
    let update = ProposedUpdate {
        present: &present,
        proposal: &proposal,
        registry: &registry,
    };
    let run = predict(&snapshot, &candidates, update, stop_signal)?;
    Ok(run.prediction)
}

fn build_proposal(source: &str, parameters: &[(&str, &str)]) -> Result<Proposal, TemplateError> {
    // If the masked parameter were left out, it might be reset to its default.
    let mut previous_values = BTreeSet::new();
    if source.contains("Secret:") {
        previous_values.insert("Secret".to_owned());
    }
    Ok(Proposal {
        parameters: parameters
            .iter()
            .map(|&(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
        kept_parameters: previous_values,
        ..Proposal::new(Arc::new(Template::parse(source)?), source.len())
    })
}

/// Returns the parameters of both the set and its stack, as AWS shows them.
fn deployed_parameters() -> Vec<(Text, Text)> {
    vec![
        ("Cidr".into(), "10.0.0.0/16".into()),
        ("Secret".into(), "****".into()),
        ("Stage".into(), "dev".into()),
    ]
}

/// Returns the set's stack, `member`, and a stack `app` that imports from it.
fn deployed_inventory() -> Inventory {
    let member = Stack {
        parameters: deployed_parameters().into(),
        ..stack("member", "CREATE_COMPLETE")
    };
    let pinned_export = Export {
        value: "subnet-1".into(),
        ..export("dev-subnet", "member", Some(&["app"]))
    };
    Inventory {
        stacks: vec![stack("app", "CREATE_COMPLETE"), member].into(),
        exports: vec![pinned_export, export("use1-zone", "app", Some(&[]))],
        ..Inventory::default()
    }
}
