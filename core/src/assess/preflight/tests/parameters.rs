//! Tests of parameters that are missing, misspelt, left out or read from SSM.

use super::support::{NETWORK, predict_update, verdict_of};
use crate::assess::changes::Risk;

fn hidden_risk_of(source: &str, parameters: &[(&str, &str)]) -> Option<Risk> {
    let prediction = predict_update(source, parameters).unwrap();
    prediction.changes.worst_hidden_risk()
}

#[test]
fn a_parameter_without_a_value_halts_the_update() {
    let source = NETWORK.replace("Parameters:\n", "Parameters:\n  Needed: {Type: String}\n");
    assert_eq!(verdict_of(&source, &[]), "halts");
    assert_eq!(verdict_of(&source, &[("Needed", "x")]), "no_blockers");
}

#[test]
fn a_parameter_that_the_template_lacks_is_an_error() {
    let error = predict_update(NETWORK, &[("stage", "dev")]).unwrap_err();
    assert!(error.to_string().contains("no parameter \"stage\""));
}

#[test]
fn an_omitted_parameter_whose_reset_would_block_the_update_is_undecided() {
    let source = NETWORK.replace("Default: dev", "Default: test");
    assert_eq!(verdict_of(&source, &[]), "undecided parameter_omitted");
    assert_eq!(verdict_of(&source, &[("Stage", "dev")]), "no_blockers");
}

#[test]
fn an_omitted_parameter_whose_reset_may_replace_a_resource_is_a_hidden_risk() {
    let source = NETWORK.replace("Default: 10.0.0.0/16", "Default: 10.9.0.0/16");
    assert_eq!(hidden_risk_of(&source, &[]), Some(Risk::Replace));
    assert_eq!(hidden_risk_of(&source, &[("Cidr", "10.0.0.0/16")]), None);
}

#[test]
fn a_condition_on_a_value_from_ssm_is_a_hidden_risk() {
    let source = NETWORK
        .replace(
            "Conditions:",
            "Conditions:\n  Live: !Equals [!Ref Image, a]",
        )
        .replace("::VPC,", "::VPC, Condition: Live,");
    assert_eq!(hidden_risk_of(&source, &[]), Some(Risk::Replace));
}

#[test]
fn an_update_that_an_unread_override_would_block_is_undecided() {
    // Only an instance that stays on the present value of `Cidr` imports the missing name.
    let source = NETWORK
        .replace(
            "Conditions:",
            "Conditions:\n  Old: !Equals [!Ref Cidr, 10.0.0.0/16]",
        )
        .replace("CidrBlock: !Ref Cidr", "CidrBlock: 10.0.0.0/16")
        .replace(
            "Outputs:",
            "  Peer: {Type: T, Condition: Old, Properties: {Id: !ImportValue gone}}\nOutputs:",
        );
    assert_eq!(
        verdict_of(&source, &[("Cidr", "10.9.0.0/16")]),
        "undecided overrides_unknown"
    );
}

#[test]
fn an_unread_override_that_could_only_make_the_change_smaller_raises_no_doubt() {
    let prediction = predict_update(NETWORK, &[("Cidr", "10.9.0.0/16")]).unwrap();
    assert_eq!(prediction.changes.worst_hidden_risk(), None);
}

/// Predicts an update that gives the `NoEcho` parameter a value and adds a resource with these
/// properties. Returns everything that the prediction says.
fn describe_update_with_secret(properties: &str) -> String {
    let resource = format!("  Peer: {{Type: T, Properties: {properties}}}\nOutputs:");
    let source = NETWORK.replace("Outputs:", &resource);
    let prediction = predict_update(&source, &[("Secret", "hunter2")]).unwrap();
    format!("{prediction:?}")
}

#[test]
fn an_import_that_is_named_after_a_secret_is_reported_without_its_name() {
    let description = describe_update_with_secret("{Id: {'Fn::ImportValue': !Sub '${Secret}-a'}}");
    assert!(description.contains("No export named **** (made from Secret)"));
    assert!(!description.contains("hunter2"));
}

#[test]
fn an_unknown_name_is_not_explained_with_a_secret() {
    let dynamic_reference = "!Join ['', ['{{resolve', ':ssm:', !Ref Secret, '}}']]";
    let description = describe_update_with_secret(&format!(
        "{{Id: {{'Fn::ImportValue': {dynamic_reference}}}}}"
    ));
    assert!(description.contains("masked parameter Secret"));
    assert!(!description.contains("hunter2"));
}
