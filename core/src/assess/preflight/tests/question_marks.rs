//! Tests that the question marks which AWS puts for characters outside ASCII are no change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::update::proposal_of;
use crate::assess::changes::{CachedSchema, ComparedRelease, SchemaRegistry, compare_releases};
use crate::assess::fixture::{CURRENT, World, stack};
use crate::assess::preflight::{PresentSet, Proposal, ProposedUpdate, UpdateTargets, predict};
use crate::assess::stackset::revisions::revision_of;
use crate::assess::template::Template;
use crate::assess::template::budget::StopSignal;
use crate::model::Stack;

const REVISION: &str = "first";

/// Writes a template in which `text` is a plain value, a part of an expression, and a key.
fn template_with(text: &str) -> String {
    format!(
        r#"
Parameters:
  Stage: {{Type: String}}
Conditions:
  Live: !Equals [!Ref Stage, "本番"]
Resources:
  Other: {{Type: T, Condition: Live}}
  Group:
    Type: T
    Properties:
      Plain: "{text}"
      Joined: !Sub "{text} ${{Other}} ${{Stage}}"
      Labels: {{"{text}": x}}
"#
    )
}

/// Does to a template what GetTemplate does.
fn as_aws_gives(source: &str) -> String {
    source.replace(|letter: char| !letter.is_ascii(), "?")
}

fn parse(source: &str) -> Arc<Template> {
    Arc::new(Template::parse(source).unwrap())
}

/// Returns a world whose set has the stage `本番`, and whose stacks report these values for it.
fn world_with_stages(stages: &[&str]) -> World {
    let mut world = World::from_instances(&vec![CURRENT; stages.len()]);
    world.set.definition.revision = Some(REVISION.into());
    world.set.definition.parameters = BTreeMap::from([("Stage".into(), "本番".into())]);
    for (number, &stage) in (1..).zip(stages) {
        let member = Stack {
            parameters: vec![("Stage".into(), stage.into())].into(),
            ..stack("member", "CREATE_COMPLETE")
        };
        world.set_stacks(number, vec![member]);
    }
    world
}

fn count_predicted_changes(deployed: &str, proposed: &str) -> usize {
    let world = world_with_stages(&["??"]);
    let snapshot = world.snapshot();
    let candidates = UpdateTargets::default()
        .select_existing_instances(&snapshot.sets[0], &snapshot)
        .unwrap();
    let present = PresentSet {
        templates: HashMap::from([(REVISION.into(), parse(deployed))]),
        parameters: world.set.definition.parameters.clone(),
        ..PresentSet::default()
    };
    let proposal = Proposal {
        kept_parameters: BTreeSet::from(["Stage".to_owned()]),
        ..proposal_of(proposed)
    };
    let registry = SchemaRegistry::new(&|_, _| CachedSchema::Unavailable);
    let update = ProposedUpdate {
        present: &present,
        proposal: &proposal,
        registry: &registry,
    };
    let run = predict(&snapshot, &candidates, update, &StopSignal::never()).unwrap();
    run.prediction.changes.changes.len()
}

fn count_changes_between(old: &str, new: &str) -> usize {
    let snapshot = world_with_stages(&["??"]).snapshot();
    let registry = SchemaRegistry::new(&|_, _| CachedSchema::Unavailable);
    let releases = [old, new].map(|text| ComparedRelease {
        revision: REVISION.into(),
        template: parse(text),
        parameters: None,
    });
    let changes = compare_releases(
        &snapshot,
        &snapshot.sets[0],
        releases.each_ref(),
        &registry,
        &StopSignal::never(),
    );
    changes.unwrap().resources.changes.len()
}

#[test]
fn a_template_is_the_revision_that_get_template_gives() {
    let source = template_with(r"a — b \u2013 c");
    assert_eq!(revision_of(&source), revision_of(&as_aws_gives(&source)));
}

#[test]
fn preflight_sees_no_change_in_what_aws_turned_into_question_marks() {
    let deployed = as_aws_gives(&template_with("a — b"));
    let with_dash = template_with("a — b");
    assert_eq!(count_predicted_changes(&deployed, &with_dash), 0);
    let with_escape = template_with(r"a \u2014 b");
    assert_eq!(count_predicted_changes(&deployed, &with_escape), 0);
}

#[test]
fn preflight_sees_a_change_from_text_that_it_knows_exactly() {
    let deployed = template_with("a — b");
    let with_other_dash = template_with("a – b");
    assert_eq!(count_predicted_changes(&deployed, &with_other_dash), 1);
    let with_question_mark = template_with("a ? b");
    assert_eq!(count_predicted_changes(&deployed, &with_question_mark), 1);
}

#[test]
fn revisions_do_not_differ_in_question_marks_whichever_is_damaged() {
    let exact = template_with("a — b");
    let damaged = as_aws_gives(&exact);
    assert_eq!(count_changes_between(&damaged, &exact), 0);
    assert_eq!(count_changes_between(&exact, &damaged), 0);
}

#[test]
fn a_parameter_in_question_marks_does_not_differ_from_the_sets() {
    let snapshot = world_with_stages(&["??", "???"]).snapshot();
    let set = &snapshot.sets[0];
    assert_eq!(set.differing_parameters(0, &snapshot.inventories).len(), 0);
    assert_eq!(set.differing_parameters(1, &snapshot.inventories).len(), 1);
}

#[test]
fn a_parameter_in_question_marks_is_no_outlier() {
    let mut stages = vec!["本番"; 11];
    stages.push("??");
    let snapshot = world_with_stages(&stages).snapshot();
    assert_eq!(snapshot.sets[0].members.outliers, []);
}
