//! Tests of following an update into nested stacks.

use super::update::{TOPIC, Update};
use crate::assess::changes::Risk;

const PARENT: &str = "Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {Fixed: first}}
  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub 'https://${AWS::Region}.example/v1.yaml'
      Parameters: {Keeps: 'true', Network: !Ref Vpc}
  User: {Type: AWS::SSM::Parameter, Properties: {Value: !Sub 'at ${Storage.Outputs.Disk}'}}
";

/// It has a `Vpc` of its own, which must not be taken for its parent's.
const CHILD: &str = "Parameters:
  Keeps: {Type: String, Default: 'false'}
  Network: {Type: String}
Conditions:
  Kept: !Equals [!Ref Keeps, 'true']
Resources:
  Archive: {Type: AWS::S3::Bucket, Condition: Kept}
  Disk: {Type: AWS::EFS::FileSystem, Properties: {Fixed: !Sub 'in-${Network}'}}
  Vpc: {Type: AWS::EC2::VPC}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {Fixed: !Ref Vpc}}
Outputs:
  Disk: {Value: !Ref Disk}
";

const ARCHIVE_IS_DESTROYED: &str = "Removes Storage/Archive in 2 accounts, and destroys its data.";

fn after_edit(from: &str, to: &str) -> Update {
    assert!(PARENT.contains(from));
    Update::between(PARENT, &PARENT.replace(from, to)).with_deployed_child("Storage", CHILD)
}

#[test]
fn a_new_parameter_is_followed_without_a_new_template() {
    for new_value in ["Keeps: 'false',", "Keeps: !Ref AWS::NoValue,", ""] {
        let prediction = after_edit("Keeps: 'true',", new_value).predict();
        assert_eq!(prediction.changes.changes[0].summary, ARCHIVE_IS_DESTROYED);
        assert_eq!(prediction.changes.worst_hidden_risk(), None);
    }
}

#[test]
fn a_replacement_spreads_into_a_child_and_back_through_its_output() {
    let expected = [
        "Replaces Storage/Disk in 2 accounts, and destroys its data.",
        "Replaces Vpc in 2 accounts.",
        "Updates Storage in 2 accounts.",
        "Updates User in 2 accounts.",
    ];
    assert_eq!(after_edit("first", "second").summaries(), expected);
}

#[test]
fn a_new_url_is_a_hidden_risk_until_its_template_is_given() {
    let unread = after_edit("v1", "v2").predict();
    assert_eq!(unread.changes.worst_hidden_risk(), Some(Risk::Destroy));

    let same = after_edit("v1", "v2")
        .with_new_child("Storage", CHILD)
        .predict();
    assert_eq!(same.changes.worst_hidden_risk(), None);
    assert_eq!(same.changes.changes.len(), 1);
}

#[test]
fn a_child_that_cannot_be_read_or_has_a_transform_is_a_hidden_risk() {
    let mut unread = after_edit("'true'", "'false'");
    unread.deployed_children.clear();
    assert_eq!(
        unread.predict().changes.worst_hidden_risk(),
        Some(Risk::Destroy)
    );

    let with_macro = format!("Transform: Unknown\n{CHILD}");
    let given = after_edit("v1", "v1").with_new_child("Storage", &with_macro);
    assert_eq!(
        given.predict().changes.worst_hidden_risk(),
        Some(Risk::Destroy)
    );
}

#[test]
fn a_given_child_is_followed_although_its_url_is_the_same() {
    let child = CHILD.replace("  Archive: {Type: AWS::S3::Bucket, Condition: Kept}\n", "");
    let update = after_edit("v1", "v1").with_new_child("Storage", &child);
    assert_eq!(update.summaries(), [ARCHIVE_IS_DESTROYED]);
}

#[test]
fn removing_a_stack_removes_what_is_in_it_unless_it_is_retained() {
    let removal = Update::between(PARENT, TOPIC).with_deployed_child("Storage", CHILD);
    assert!(
        removal
            .summaries()
            .contains(&ARCHIVE_IS_DESTROYED.to_owned())
    );

    let retained = PARENT.replace("  Storage:\n", "  Storage:\n    DeletionPolicy: Retain\n");
    let prediction = Update::between(&retained, TOPIC)
        .with_deployed_child("Storage", CHILD)
        .predict();
    assert!(!prediction.changes.changes[0].destroys_data);
    assert_eq!(prediction.changes.worst_hidden_risk(), None);
}

#[test]
fn a_stack_in_a_nested_stack_is_followed_too() {
    let inner =
        "  Inner: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: a}}\nOutputs:";
    let update = Update::between(PARENT, PARENT)
        .with_deployed_child("Storage", &CHILD.replace("Outputs:", inner))
        .with_deployed_child("Storage/Inner", "Resources: {Key: {Type: AWS::KMS::Key}}")
        .with_new_child("Storage/Inner", TOPIC);
    assert_eq!(
        update.summaries()[0],
        "Removes Storage/Inner/Key in 2 accounts, and destroys its data."
    );
}

#[test]
fn a_child_is_blocked_like_its_parent() {
    let role = "  Role: {Type: AWS::IAM::Role, Properties: {RoleName: audit}}\nOutputs:";
    let with_role =
        after_edit("v1", "v2").with_new_child("Storage", &CHILD.replace("Outputs:", role));
    assert_eq!(with_role.blockers(), ["us-east-1 already_exists"; 2]);

    let without_parameters = after_edit("v1", "v2").with_new_child("Storage", TOPIC);
    assert_eq!(without_parameters.verdict(), "halts invalid_template");
}

#[test]
fn stacks_that_feed_each_other_without_end_are_not_followed() {
    let cycle = PARENT.replace("!Ref Vpc}", "!GetAtt Storage.Outputs.Disk}");
    let echo = CHILD.replace(
        "{Value: !Ref Disk}",
        "{Value: [!Ref Network, !Ref Network]}",
    );
    let update = Update::between(PARENT, &cycle).with_deployed_child("Storage", &echo);
    assert_eq!(
        update.predict().changes.worst_hidden_risk(),
        Some(Risk::Destroy)
    );
}

#[test]
fn a_child_cannot_drop_an_output_that_its_parent_uses() {
    let child = CHILD.replace("Disk: {Value", "Other: {Value");
    let update = after_edit("v1", "v2").with_new_child("Storage", &child);
    assert_eq!(update.verdict(), "halts invalid_template");
}

#[test]
fn a_new_tag_changes_no_output_of_a_nested_stack() {
    let update = after_edit(
        "      Parameters:",
        "      Tags: [{Key: a, Value: b}]\n      Parameters:",
    );
    assert_eq!(update.summaries(), ["Updates Storage in 2 accounts."]);
}
