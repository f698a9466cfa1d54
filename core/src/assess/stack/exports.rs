//! Works out which stacks of one account and region import from which, and the order in which they
//! can be deleted. CloudFormation refuses to delete a stack while one of its exports is imported.

use std::collections::HashSet;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use crate::assess::blind_spots::Completeness;
use crate::model::{Export, Inventory, StackId};

/// The nodes are the names of stacks. An edge runs from an exporting stack to a stack that imports
/// from it, and carries the names of the imported exports.
pub type ImportGraph<'a> = DiGraphMap<&'a str, Vec<&'a str>>;

/// One stack in an order of removal.
#[derive(Debug, PartialEq)]
pub struct RemovalStep<'a> {
    pub name: &'a str,
    /// Whether one of the stack's exports has unknown importers, so that steps may be missing
    /// before this one.
    pub is_uncertain: bool,
    /// Whether this stack and another import from each other, so that neither can be deleted until
    /// one drops its import.
    pub is_in_cycle: bool,
}

/// Returns the graph of all imports, with a node for each stack that takes part in one.
pub fn import_graph(inventory: &Inventory) -> ImportGraph<'_> {
    build_graph(inventory, NestedStacks::Separate)
}

/// Returns `stack_name` and every stack that imports from it, directly or not. Each stack comes
/// before the stacks that it imports from.
///
/// A nested stack is deleted together with its root, so the root stands for it. The exception is
/// when `stack_name` is itself nested: the stacks under the same root are then listed separately.
pub fn removal_order<'a>(
    inventory: &'a Inventory,
    stack_name: &'a str,
    completeness: Completeness,
) -> Vec<RemovalStep<'a>> {
    let nested_stacks = NestedStacks::when_removing(inventory, stack_name);
    let graph = build_graph(inventory, nested_stacks);
    let uncertain_stacks = find_uncertain_stacks(inventory, nested_stacks, completeness);
    order_removals(graph, stack_name, &uncertain_stacks)
}

/// Returns the order of removal that frees one export. It leaves out the stacks that import only
/// other exports of the same stack, since those are not in the way. Nested stacks are treated as in
/// [`removal_order`].
pub fn export_removal_order<'a>(
    inventory: &'a Inventory,
    export: &'a Export,
    completeness: Completeness,
) -> Vec<RemovalStep<'a>> {
    let exporter = export.stack_name.as_str();
    let nested_stacks = NestedStacks::when_removing(inventory, exporter);
    let mut graph = build_graph(inventory, nested_stacks);
    let mut unrelated_importers = Vec::new();
    for (_, importer, imported_names) in graph.edges(exporter) {
        if !imported_names.contains(&export.name.as_str()) {
            unrelated_importers.push(importer);
        }
    }
    for importer in unrelated_importers {
        graph.remove_edge(exporter, importer);
    }
    let uncertain_stacks = find_uncertain_stacks(inventory, nested_stacks, completeness);
    order_removals(graph, exporter, &uncertain_stacks)
}

/// Returns whether CDK generated the export. CDK makes one for every reference between its stacks,
/// and those crowd out the exports that people named.
pub fn is_generated_by_cdk(export_name: &str) -> bool {
    export_name.contains("ExportsOutput")
}

/// How nested stacks appear in a graph.
#[derive(Clone, Copy)]
enum NestedStacks<'a> {
    /// Each nested stack is a node of its own.
    Separate,
    /// A root stack stands for the stacks that are nested in it, unless it has `except_root_id`.
    MergedIntoRoots { except_root_id: Option<&'a StackId> },
}

impl<'root> NestedStacks<'root> {
    /// Merges each nested stack into its root, except those that share a root with `stack_name`.
    fn when_removing(inventory: &'root Inventory, stack_name: &str) -> Self {
        Self::MergedIntoRoots {
            except_root_id: root_id_of(inventory, stack_name),
        }
    }

    /// Returns the name of the node that stands for a stack.
    fn node_for<'a>(self, inventory: &'a Inventory, stack_name: &'a str) -> &'a str {
        if let Self::MergedIntoRoots { except_root_id } = self
            && let Some(root_id) = root_id_of(inventory, stack_name)
            && except_root_id != Some(root_id)
            && let Some(root_index) = inventory.index_of_id(root_id)
        {
            return inventory.stacks[root_index].name.as_str();
        }
        stack_name
    }
}

/// Returns the id of a nested stack's root, or `None` if the stack is not nested or not known.
fn root_id_of<'a>(inventory: &'a Inventory, stack_name: &str) -> Option<&'a StackId> {
    let index = inventory.index_of_name(stack_name)?;
    inventory.stacks[index].root_id.as_ref()
}

fn build_graph<'a>(inventory: &'a Inventory, nested_stacks: NestedStacks) -> ImportGraph<'a> {
    let mut graph = ImportGraph::new();
    for export in &inventory.exports {
        let export_name = export.name.as_str();
        for importer in export.importers.iter().flatten() {
            let exporter_node = nested_stacks.node_for(inventory, &export.stack_name);
            let importer_node = nested_stacks.node_for(inventory, importer);
            if let Some(export_names) = graph.edge_weight_mut(exporter_node, importer_node) {
                export_names.push(export_name);
            } else {
                graph.add_edge(exporter_node, importer_node, vec![export_name]);
            }
        }
    }
    graph
}

/// Returns the nodes that have an export whose importers may not all be known.
fn find_uncertain_stacks<'a>(
    inventory: &'a Inventory,
    nested_stacks: NestedStacks,
    completeness: Completeness,
) -> HashSet<&'a str> {
    inventory
        .exports
        .iter()
        .filter(|export| export.all_importers().is_none() || !completeness.is_complete())
        .map(|export| nested_stacks.node_for(inventory, &export.stack_name))
        .collect()
}

/// Orders `stack_name` and the stacks that can be reached from it, importers first.
fn order_removals<'a>(
    mut graph: ImportGraph<'a>,
    stack_name: &'a str,
    uncertain_stacks: &HashSet<&str>,
) -> Vec<RemovalStep<'a>> {
    // A stack that takes part in no import is not in the graph yet.
    graph.add_node(stack_name);
    let dependents: HashSet<&str> = Dfs::new(&graph, stack_name).iter(&graph).collect();

    // A component is either one stack, or stacks that import from each other in a cycle. Tarjan's
    // algorithm lists each component after those that its edges lead to, which are its importers.
    let mut steps = Vec::new();
    for component in tarjan_scc(&graph) {
        // If one stack of a component can be reached, so can the others.
        if !dependents.contains(component[0]) {
            continue;
        }
        let is_in_cycle = component.len() > 1;
        for name in component {
            steps.push(RemovalStep {
                name,
                is_uncertain: uncertain_stacks.contains(name),
                is_in_cycle,
            });
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::blind_spots::{BlindSpots, Topic};
    use crate::assess::fixture::{export, stack};

    fn complete_data() -> Completeness {
        BlindSpots::default().completeness(Topic::Anything)
    }

    fn names<'a>(steps: &[RemovalStep<'a>]) -> Vec<&'a str> {
        steps.iter().map(|step| step.name).collect()
    }

    #[test]
    fn importers_come_before_what_they_import_and_unrelated_stacks_are_left_out() {
        let inventory = Inventory {
            exports: vec![
                export("db-host", "db", Some(&["app"])),
                export("queue", "app", None),
                export("vpc", "network", Some(&["app", "db"])),
                export("zone", "dns", Some(&["app", "mail"])),
            ],
            ..Inventory::default()
        };

        let steps = removal_order(&inventory, "network", complete_data());

        assert_eq!(names(&steps), ["app", "db", "network"]);
        // Only `app` has an export whose importers are not known.
        assert!(steps[0].is_uncertain);
        assert!(!steps[1].is_uncertain);
        assert!(!steps[2].is_uncertain);
    }

    #[test]
    fn a_stack_that_imports_from_a_nested_stack_comes_before_its_root() {
        let root = stack("root", "CREATE_COMPLETE");
        let mut child = stack("child", "CREATE_COMPLETE");
        child.root_id = Some(root.id.clone());
        let inventory = Inventory {
            stacks: vec![stack("app", "CREATE_COMPLETE"), child, root].into(),
            exports: vec![export("vpc", "child", Some(&["app"]))],
            ..Inventory::default()
        };

        let steps_for_root = removal_order(&inventory, "root", complete_data());
        assert_eq!(names(&steps_for_root), ["app", "root"]);

        let steps_for_child = removal_order(&inventory, "child", complete_data());
        assert_eq!(names(&steps_for_child), ["app", "child"]);
    }
}
