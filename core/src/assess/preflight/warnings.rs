//! Finds mistakes in a template that cause trouble only during or after a rollout. General linting
//! is left to cfn-lint.

use std::collections::HashSet;

use super::prediction::{Warning, WarningKind};
use super::proposal::{Omitted, ProposedUpdate};
use super::signals::{UnorderedServer, find_unordered_servers, mentions_cfn_signal};
use crate::assess::changes::{Changes, is_data_store};
use crate::assess::template::node::{Content, Node};
use crate::assess::template::sections::declared_type;

/// Returns the warnings about the proposed template, in the order of their lines.
pub fn find_warnings(
    update: ProposedUpdate,
    changes: &Changes,
    instance_count: usize,
) -> Vec<Warning> {
    let template = &update.proposal.template;
    let rows = changes.changes.iter();
    let changed_ids: HashSet<&str> = rows.map(|row| row.logical_id.as_str()).collect();
    // If no instance could be compared, any resource may be one that changes.
    let nothing_was_compared = changes.uncompared == instance_count;
    let sends_signal = mentions_cfn_signal(template);

    let mut warnings = Vec::new();
    for (logical_id, resource) in template.section("Resources") {
        if nothing_was_compared || changed_ids.contains(logical_id) {
            warnings.extend(check_retention(logical_id, resource));
        }
        if resource.get("CreationPolicy").is_some() && !sends_signal {
            warnings.push(signal_never_sent(logical_id, resource));
        }
        warnings.extend(check_init_packages(logical_id, resource));
    }
    for server in find_unordered_servers(template) {
        warnings.push(signal_not_awaited(&server));
    }
    let resettable: HashSet<&str> = update.resettable_parameters().collect();
    for (name, parameter) in template.section("Parameters") {
        let has_value = update.new_set_value(name, Omitted::Keep).is_some()
            || update.proposal.unknown_parameters.contains(name);
        if resettable.contains(name) && update.proposal.changes_set {
            warnings.extend(default_ignored(name, parameter, update.proposal.omitted));
        } else if !has_value && parameter.get("Default").is_none() {
            warnings.push(parameter_missing(name, parameter));
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings
}

/// Warns about a data store that lacks one of the two policies that could protect it.
fn check_retention(logical_id: &str, resource: &Node) -> Option<Warning> {
    let cluster_identifier = resource
        .get("Properties")
        .and_then(|properties| properties.get("DBClusterIdentifier"));
    if !is_data_store(declared_type(resource), cluster_identifier.is_some()) {
        return None;
    }
    let missing_policies: Vec<&str> = ["DeletionPolicy", "UpdateReplacePolicy"]
        .into_iter()
        .filter(|policy| resource.get(policy).is_none())
        .collect();
    if missing_policies.is_empty() {
        return None;
    }
    let missing = missing_policies.join(" or ");
    Some(Warning {
        kind: WarningKind::RetentionIncomplete,
        logical_id: logical_id.to_owned(),
        line: resource.line,
        message: format!("{logical_id} holds data and has no {missing}."),
        remedy: "Set both: one covers removal and the other replacement.".to_owned(),
    })
}

/// Warns about the first package manager that the resource's cfn-init metadata gives a list.
fn check_init_packages(logical_id: &str, resource: &Node) -> Option<Warning> {
    let init = resource.get("Metadata")?.get("AWS::CloudFormation::Init")?;
    let (manager, package_list) = init
        .entries()
        .filter(|(name, _)| *name != "configSets")
        .filter_map(|(_, config)| config.get("packages"))
        .flat_map(Node::entries)
        .find(|(_, packages)| matches!(packages.content, Content::List(_)))?;
    Some(Warning {
        kind: WarningKind::InitPackagesShape,
        logical_id: logical_id.to_owned(),
        line: package_list.line,
        message: format!(
            "{logical_id} gives {manager} a list of packages, where cfn-init expects a map."
        ),
        remedy: "Write each package as a key, such as `nginx: []`.".to_owned(),
    })
}

fn signal_never_sent(logical_id: &str, resource: &Node) -> Warning {
    Warning {
        kind: WarningKind::SignalNeverSent,
        logical_id: logical_id.to_owned(),
        line: resource.line,
        message: format!(
            "{logical_id} waits for a signal, and cfn-signal is nowhere in the template."
        ),
        remedy: "Run cfn-signal at the end of the user data, unless the image does.".to_owned(),
    }
}

fn signal_not_awaited(server: &UnorderedServer) -> Warning {
    Warning {
        kind: WarningKind::SignalNotAwaited,
        logical_id: server.logical_id.to_owned(),
        line: server.line,
        message: format!(
            "{} starts without waiting for the signal of {}.",
            server.logical_id, server.signalling_server
        ),
        remedy: "Give it a DependsOn, or a CreationPolicy of its own.".to_owned(),
    }
}

/// Returns `None` if the parameter is known to keep its value.
fn default_ignored(name: &str, parameter: &Node, omitted: Option<Omitted>) -> Option<Warning> {
    let message;
    let remedy;
    match omitted {
        Some(Omitted::Keep) => return None,
        Some(Omitted::Default) => {
            message = format!(
                "{name} is left out, so it is reset to its default, which is not the set's present \
                 value."
            );
            remedy = "Pass the value that is meant.";
        }
        None => {
            message = format!(
                "{name} is left out, and its default is not the set's present value. \
                 UsePreviousValue keeps the value; leaving it out of the call resets it."
            );
            remedy = "Pass the value that is meant, or UsePreviousValue.";
        }
    }
    Some(Warning {
        kind: WarningKind::DefaultIgnored,
        logical_id: name.to_owned(),
        line: parameter.line,
        message,
        remedy: remedy.to_owned(),
    })
}

fn parameter_missing(name: &str, parameter: &Node) -> Warning {
    Warning {
        kind: WarningKind::ParameterMissing,
        logical_id: name.to_owned(),
        line: parameter.line,
        message: format!("{name} has no default and no value, so AWS will refuse the update."),
        remedy: "Pass the parameter, or give it a default.".to_owned(),
    }
}
