//! Reads the `manifest.yaml` of Customizations for AWS Control Tower. The manifest has two versions
//! with different keys, and both are understood.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use itertools::Itertools;
use rollcall_core::assess::stackset::declarations::{Declaration, DeclaredTarget, NamedAccounts};
use rollcall_core::assess::template::document::{self, Node};
use rollcall_core::model::Region;

use super::text::{MAX_SETTINGS_BYTES, read_text};

/// Customizations puts this before the name of each resource to name its set.
pub const CUSTOMIZATIONS_PREFIX: &str = "CustomControlTower-";

const POLICY_METHODS: [&str; 2] = ["scp", "rcp"];

/// What a manifest says about StackSets.
pub struct Manifest {
    /// The region that holds the sets.
    pub home_region: Option<String>,
    /// Whether a set that is not in the manifest is deleted.
    pub deletes_sets: bool,
    pub sets: Vec<ManifestSet>,
    /// Whether it also has service control policies or the like.
    pub has_policies: bool,
    /// The values of `deploy_method` that Customizations does not know.
    pub unknown_methods: Vec<String>,
    /// The account ids that have no quotes, and that YAML 1.1 takes for octal numbers.
    pub octal_ids: Vec<String>,
}

/// A resource of a manifest that is deployed as a StackSet.
pub struct ManifestSet {
    /// The name of the StackSet.
    pub name: String,
    /// The path of the template from the manifest's folder, or its address in S3.
    pub template_file: Option<String>,
    pub parameter_file: Option<String>,
    /// The entries of `parameters`, each with a `parameter_key` and a `parameter_value`.
    pub parameters: Vec<Node>,
    /// The OUs, with colons between the names of nested ones.
    pub ous: Vec<String>,
    /// The accounts, by id or name.
    pub accounts: Vec<String>,
    pub regions: Vec<Region>,
}

impl Manifest {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path, MAX_SETTINGS_BYTES)?;
        Self::parse(&text).map_err(|error| anyhow!("{}: {error}", path.display()))
    }

    fn parse(source: &str) -> anyhow::Result<Self> {
        let root = document::read_plain(source)?;
        let has_old_policies = root.get("organization_policies").is_some();
        let resources = root
            .get("resources")
            .or(root.get("cloudformation_resources"));
        ensure!(
            resources.is_some() || has_old_policies,
            "It has no `resources`; check that it is the manifest of Customizations."
        );
        let deletion = text_of(&root, "enable_stack_set_deletion").unwrap_or_default();

        let mut manifest = Self {
            home_region: text_of(&root, "region"),
            deletes_sets: ["true", "yes", "on"].contains(&deletion.to_lowercase().as_str()),
            sets: Vec::new(),
            has_policies: has_old_policies,
            unknown_methods: Vec::new(),
            octal_ids: find_octal_ids(source),
        };
        for resource in resources.map(Node::items).unwrap_or_default() {
            let line = resource.line;
            let method = text_of(resource, "deploy_method")
                .with_context(|| format!("The resource on line {line} has no deploy_method."))?;
            if method.eq_ignore_ascii_case("stack_set") {
                manifest.sets.push(ManifestSet::read(resource, &root)?);
            } else if POLICY_METHODS.contains(&method.to_lowercase().as_str()) {
                manifest.has_policies = true;
            } else {
                manifest.unknown_methods.push(method);
            }
        }
        Ok(manifest)
    }

    /// Returns where each set should be deployed, by the set's name.
    pub fn declarations(&self) -> BTreeMap<String, Declaration> {
        let mut declarations = BTreeMap::new();
        for set in &self.sets {
            let declaration = Declaration {
                targets: set.declared_targets(),
                ..Declaration::default()
            };
            declarations.insert(set.name.clone(), declaration);
        }
        declarations
    }
}

impl ManifestSet {
    fn read(resource: &Node, root: &Node) -> anyhow::Result<Self> {
        let name = text_of(resource, "name")
            .with_context(|| format!("The resource on line {} has no name.", resource.line))?;
        let regions =
            read_regions(resource, root).map_err(|reason| anyhow!("In {name}, {reason}."))?;
        let parameters = resource.get("parameters").map(Node::items);
        Ok(Self {
            name: format!("{CUSTOMIZATIONS_PREFIX}{name}"),
            template_file: text_of(resource, "resource_file")
                .or(text_of(resource, "template_file")),
            parameter_file: text_of(resource, "parameter_file"),
            parameters: parameters.unwrap_or_default().to_vec(),
            ous: deployment_targets(resource, "organizational_units", "deploy_to_ou"),
            accounts: deployment_targets(resource, "accounts", "deploy_to_account"),
            regions,
        })
    }

    fn declared_targets(&self) -> Vec<DeclaredTarget> {
        let mut selections = Vec::new();
        for ou in &self.ous {
            if ou == "Root" {
                selections.push(NamedAccounts::AllMembers);
            } else {
                // Customizations deploys to the accounts directly in an OU, and not to those in the
                // OUs below it.
                selections.push(NamedAccounts::DirectlyIn(ou.replace(':', "/")));
            }
        }
        selections.extend(self.accounts.iter().cloned().map(NamedAccounts::One));

        let mut targets = Vec::new();
        for accounts in selections {
            let regions = self.regions.clone();
            targets.push(DeclaredTarget { accounts, regions });
        }
        targets
    }
}

/// A parsed document does not say which texts had quotes, so this searches the source.
fn find_octal_ids(source: &str) -> Vec<String> {
    let without_comments = source.lines().filter_map(|line| line.split('#').next());
    let words = without_comments.flat_map(|line| line.split([' ', ',', '[', ']', '{', '}']));
    let octal_ids = words.filter(|word| {
        let has_only_octal_digits = word.bytes().all(|byte| (b'0'..=b'7').contains(&byte));
        word.len() == 12 && word.starts_with('0') && has_only_octal_digits
    });
    octal_ids.unique().map(str::to_owned).collect()
}

/// Reads a resource's regions. One that names none is deployed to the manifest's own region.
fn read_regions(resource: &Node, root: &Node) -> Result<Vec<Region>, String> {
    let mut names = one_or_many(resource.get("regions"));
    if names.is_empty() {
        names.push(text_of(root, "region").ok_or("no region is given; add `regions`")?);
    }
    names.iter().map(|name| Region::parse(name)).collect()
}

/// Reads one list of a resource's targets. Version 2 of the manifest has it under
/// `deployment_targets`, and version 1 has it on the resource itself.
fn deployment_targets(resource: &Node, version_2_key: &str, version_1_key: &str) -> Vec<String> {
    let version_2_list = resource
        .get("deployment_targets")
        .and_then(|targets| targets.get(version_2_key));
    one_or_many(version_2_list.or(resource.get(version_1_key)))
}

/// Reads a node that is either one text or a list of texts.
fn one_or_many(node: Option<&Node>) -> Vec<String> {
    let with_items = node
        .into_iter()
        .chain(node.into_iter().flat_map(Node::items));
    with_items
        .filter_map(Node::text)
        .map(str::to_owned)
        .collect()
}

/// Returns the text under a key, unless it is empty.
fn text_of(mapping: &Node, key: &str) -> Option<String> {
    let text = mapping.get(key)?.text()?;
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_ireland(accounts: NamedAccounts) -> DeclaredTarget {
        DeclaredTarget {
            accounts,
            regions: vec!["eu-west-1".into()],
        }
    }

    #[test]
    fn a_manifest_gives_each_sets_ous_accounts_and_regions() {
        let manifest = "
region: eu-west-1
resources:
  - {name: guardrails, deploy_method: scp}
  - name: logs
    deploy_method: stack_set
    deployment_targets: {accounts: [012345678901], organizational_units: ['Workloads:Prod']}";

        let declarations = Manifest::parse(manifest).unwrap().declarations();

        let expected_targets = [
            in_ireland(NamedAccounts::DirectlyIn("Workloads/Prod".into())),
            in_ireland(NamedAccounts::One("012345678901".into())),
        ];
        assert_eq!(declarations.len(), 1);
        assert_eq!(
            declarations["CustomControlTower-logs"].targets,
            expected_targets
        );
    }
}
