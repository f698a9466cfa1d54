//! Traps in a template that bite during or after a rollout. General linting is left to cfn-lint.

use std::collections::HashSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed, Walker};
use serde::{Deserialize, Serialize};

use super::proposal::{Present, Proposal};
use crate::assess::template::Template;
use crate::assess::template::document::{Content, Node};
use crate::assess::template::sections::substitutions;
use crate::model::own_enum;

own_enum!(WarningKind {
    RetentionIncomplete,
    SignalNeverSent,
    SignalNotAwaited,
    InitPackagesShape,
    DefaultIgnored,
    ParameterMissing
});

#[derive(Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Warning {
    pub kind: WarningKind,
    pub logical_id: String,
    pub line: usize,
    pub message: String,
    pub remedy: String,
}

const HOLDS_DATA: [&str; 24] = [
    "AWS::Backup::BackupVault",
    "AWS::Cassandra::Table",
    "AWS::Cognito::UserPool",
    "AWS::DocDB::DBCluster",
    "AWS::DocDBElastic::Cluster",
    "AWS::DynamoDB::GlobalTable",
    "AWS::DynamoDB::Table",
    "AWS::EC2::Volume",
    "AWS::EFS::FileSystem",
    "AWS::ElastiCache::CacheCluster",
    "AWS::ElastiCache::ReplicationGroup",
    "AWS::Elasticsearch::Domain",
    "AWS::FSx::FileSystem",
    "AWS::FSx::Volume",
    "AWS::MemoryDB::Cluster",
    "AWS::Neptune::DBCluster",
    "AWS::OpenSearchService::Domain",
    "AWS::RDS::DBCluster",
    "AWS::RDS::DBInstance",
    "AWS::Redshift::Cluster",
    "AWS::RedshiftServerless::Namespace",
    "AWS::S3::Bucket",
    "AWS::S3Express::DirectoryBucket",
    "AWS::Timestream::Table",
];

/// In the order of their lines.
pub fn find(present: &Present, proposal: &Proposal) -> Vec<Warning> {
    let template = proposal.template;
    let mut warnings = Vec::new();
    let mut warn = |kind, name: &str, node: &Node, message: String, remedy: &str| {
        warnings.push(Warning {
            kind,
            logical_id: name.to_owned(),
            line: node.line,
            message,
            remedy: remedy.to_owned(),
        });
    };
    let sends_signal = template.root.descendants().filter_map(Node::text).any(|text| text.contains("cfn-signal"));
    for (name, resource) in template.section("Resources") {
        let lacking: Vec<_> = ["DeletionPolicy", "UpdateReplacePolicy"]
            .into_iter()
            .filter(|policy| resource.get(policy).is_none())
            .collect();
        if holds_data(resource) && !lacking.is_empty() {
            let message = format!("{name} holds data and has no {}.", lacking.join(" or "));
            warn(
                WarningKind::RetentionIncomplete,
                name,
                resource,
                message,
                "Set both: one covers removal and the other replacement.",
            );
        }
        if resource.get("CreationPolicy").is_some() && !sends_signal {
            let message = format!("{name} waits for a signal, and cfn-signal is nowhere in the template.");
            warn(
                WarningKind::SignalNeverSent,
                name,
                resource,
                message,
                "Run cfn-signal at the end of the user data, unless the image does.",
            );
        }
        if let Some((manager, list)) = package_list(resource) {
            let message = format!("{name} gives {manager} a list of packages, where cfn-init expects a map.");
            warn(
                WarningKind::InitPackagesShape,
                name,
                list,
                message,
                "Write each package as a key, such as `nginx: []`.",
            );
        }
    }
    for (name, resource, awaited) in impatient_servers(template) {
        let message = format!("{name} starts without waiting for the signal of {awaited}.");
        warn(
            WarningKind::SignalNotAwaited,
            name,
            resource,
            message,
            "Give it a DependsOn, or a CreationPolicy of its own.",
        );
    }
    for (name, parameter) in template.section("Parameters").filter(|(name, _)| !proposal.parameters.contains_key(*name))
    {
        let default_changed = |default| {
            present.template.is_some_and(|old| old.parameter(name).is_some() && old.default_of(name) != Some(default))
        };
        match (template.default_of(name), present.parameters.get(name)) {
            (Some(default), Some(value)) if value != default && default_changed(default) => {
                let message = format!("The default of {name} changed, but the set keeps its present value.");
                warn(
                    WarningKind::DefaultIgnored,
                    name,
                    parameter,
                    message,
                    "Pass the parameter, if the new value is meant.",
                );
            }
            (None, None) if parameter.get("Default").is_none() => {
                let message = format!("{name} has no default and no value, so AWS will refuse the update.");
                warn(
                    WarningKind::ParameterMissing,
                    name,
                    parameter,
                    message,
                    "Pass the parameter, or give it a default.",
                );
            }
            _ => {}
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings
}

fn type_of(resource: &Node) -> &str {
    resource.get("Type").and_then(Node::text).unwrap_or_default()
}

/// A cluster's data is in the cluster, not in its instances.
fn holds_data(resource: &Node) -> bool {
    let is_cluster_member = type_of(resource) == "AWS::RDS::DBInstance"
        && resource.get("Properties").and_then(|it| it.get("DBClusterIdentifier")).is_some();
    HOLDS_DATA.contains(&type_of(resource)) && !is_cluster_member
}

fn package_list(resource: &Node) -> Option<(&str, &Node)> {
    let configs =
        resource.get("Metadata")?.get("AWS::CloudFormation::Init")?.entries().filter(|(name, _)| *name != "configSets");
    configs
        .filter_map(|(_, config)| config.get("packages"))
        .flat_map(Node::entries)
        .find(|(_, packages)| matches!(packages.content, Content::List(_)))
}

/// Each server with no CreationPolicy, and a server with one that it is not ordered against.
fn impatient_servers(template: &Template) -> Vec<(&str, &Node, &str)> {
    /// CloudFormation's own limit on resources, which also bounds the work here.
    const MOST: usize = 500;
    let is_server = |(_, resource): &(&str, &Node)| {
        matches!(type_of(resource), "AWS::EC2::Instance" | "AWS::AutoScaling::AutoScalingGroup")
    };
    let servers = template.section("Resources").filter(is_server).take(MOST);
    let (signalling, mut silent): (Vec<_>, Vec<_>) =
        servers.partition(|(_, resource)| resource.get("CreationPolicy").is_some());
    let mut graph = DiGraphMap::<&str, ()>::new();
    for (name, resource) in template.section("Resources").filter(|_| !signalling.is_empty() && !silent.is_empty()) {
        graph.extend(dependencies(resource).map(|other| (name, other)));
    }
    let mut found = Vec::new();
    for (awaited, _) in signalling {
        graph.add_node(awaited);
        let before = Dfs::new(&graph, awaited).iter(&graph);
        let ordered: HashSet<&str> = before.chain(Dfs::new(Reversed(&graph), awaited).iter(Reversed(&graph))).collect();
        found.extend(
            silent
                .extract_if(.., |(name, _)| !ordered.contains(name))
                .map(|(name, resource)| (name, resource, awaited)),
        );
    }
    found
}

fn dependencies(resource: &Node) -> impl Iterator<Item = &str> {
    let declared = resource.get("DependsOn").into_iter().flat_map(Node::descendants).filter_map(Node::text);
    let referred = resource.descendants().filter_map(Node::call).flat_map(|(function, argument)| {
        let text = argument.items().first().unwrap_or(argument).text().unwrap_or_default();
        match function {
            "Ref" | "Fn::GetAtt" => vec![text],
            "Fn::Sub" => substitutions(text).filter_map(|(_, variable)| variable).collect(),
            _ => Vec::new(),
        }
    });
    declared.chain(referred.filter_map(|name| name.split('.').next()))
}
