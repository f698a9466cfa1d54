//! Tests of edits that do not follow the schema of their type, and of those that are none.

use super::update::{IMMUTABLE_TYPE, TOPIC, Update, editing, resource};
use crate::assess::changes::Risk;
use crate::assess::stackset::revisions::revision_of;

fn replacement_by(update: Update) -> String {
    let prediction = update.predict();
    prediction.changes.changes[0]
        .replacement
        .unwrap()
        .to_string()
}

#[test]
fn aws_refuses_some_edits_but_not_writing_out_a_default() {
    for (resource_type, before, after, verdict) in [
        (
            "AWS::KMS::Key",
            "",
            "KeySpec: RSA_2048",
            "halts invalid_property",
        ),
        (
            "AWS::KMS::Key",
            "",
            "KeySpec: SYMMETRIC_DEFAULT",
            "no_blockers",
        ),
        (
            "AWS::EC2::Volume",
            "",
            "KmsKeyId: a",
            "undecided invalid_property",
        ),
        (
            "AWS::EC2::Volume",
            "Fixed: a",
            "Fixed: b, Encrypted: true",
            "no_blockers",
        ),
        (
            "Custom::Setup",
            "ServiceToken: a",
            "ServiceToken: b",
            "halts invalid_property",
        ),
        (
            "Custom::Setup",
            "ServiceToken: a",
            "ServiceToken: a, More: b",
            "no_blockers",
        ),
    ] {
        assert_eq!(
            editing(resource_type, before, after).verdict(),
            verdict,
            "{after}"
        );
    }
}

#[test]
fn some_edits_replace_a_resource_although_its_schema_does_not_say_so() {
    let domain = "AWS::OpenSearchService::Domain";
    let table = "AWS::DynamoDB::Table";
    let text_key = "AttributeDefinitions: [{AttributeName: a, AttributeType: S}]";
    let number_key = "AttributeDefinitions: [{AttributeName: a, AttributeType: N}]";
    let other_key = "AttributeDefinitions: [{AttributeName: b, AttributeType: N}]";
    for (resource_type, before, after, replacement) in [
        (domain, "EngineVersion: a", "EngineVersion: b", "always"),
        (domain, "VPCOptions: {SubnetIds: [a]}", "", "always"),
        (
            domain,
            "VPCOptions: {SubnetIds: [a]}",
            "VPCOptions: {SubnetIds: [b]}",
            "never",
        ),
        (table, text_key, number_key, "always"),
        (table, text_key, other_key, "never"),
        (IMMUTABLE_TYPE, "Label: a", "Label: b", "always"),
    ] {
        assert_eq!(
            replacement_by(editing(resource_type, before, after)),
            replacement,
            "{after}"
        );
    }
}

#[test]
fn an_update_policy_makes_an_upgrade_harmless() {
    let before = "Resources:
  Search: {Type: AWS::OpenSearchService::Domain, Properties: {EngineVersion: a}}";
    let after = before.replace("a}}", "b}, UpdatePolicy: {EnableVersionUpgrade: true}}");
    assert_eq!(replacement_by(Update::between(before, &after)), "never");
}

#[test]
fn a_dynamic_reference_is_a_risk_only_if_it_can_have_changed() {
    let secret = "Fixed: '{{resolve:secretsmanager:db:SecretString:user}}'";
    for (properties, edit, risk) in [
        ("Fixed: '{{resolve:ssm:/name}}'", "", Some(Risk::Destroy)),
        ("Fixed: '{{resolve:ssm:/name:3}}'", "", None),
        (
            "Fixed: !Sub '{{resolve:ssm:/${AWS::Region}/name:3}}'",
            "",
            None,
        ),
        (
            "Fixed: !Sub '{{resolve:ssm:/${AWS::Region}/name}}'",
            "",
            Some(Risk::Destroy),
        ),
        (secret, "", None),
        (secret, ", Label: new", Some(Risk::Destroy)),
    ] {
        let update = editing(
            "AWS::S3::Bucket",
            properties,
            &format!("{properties}{edit}"),
        );
        assert_eq!(
            update.predict().changes.worst_hidden_risk(),
            risk,
            "{properties}{edit}"
        );
    }
}

#[test]
fn a_module_may_be_referred_into_and_its_edit_is_a_hidden_risk() {
    let module = resource("Store", "Corp::S3::Bucket::MODULE", "Days: 7");
    let user = resource(
        "User",
        "AWS::SSM::Parameter",
        "Value: !GetAtt StoreBucket.Arn",
    );
    let template = format!("{TOPIC}{module}{user}");
    let unchanged = Update::between(&template, &template).predict();
    assert_eq!(unchanged.changes.worst_hidden_risk(), None);

    let edited = Update::between(&template, &template.replace('7', "8")).predict();
    assert_eq!(edited.changes.worst_hidden_risk(), Some(Risk::Destroy));
}

#[test]
fn a_bare_yes_is_a_boolean_and_keeps_the_id_of_its_revision() {
    assert!(
        editing("T", "Flag: Yes", "Flag: true")
            .summaries()
            .is_empty()
    );
    assert_eq!(
        editing("T", "Flag: Yes", "Flag: 'Yes'").summaries().len(),
        1
    );
    assert_eq!(revision_of("Flag: Yes"), revision_of(r#"{"Flag": "Yes"}"#));
}
