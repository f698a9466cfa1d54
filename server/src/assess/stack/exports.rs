//! Which stacks of one account and region import from which, and the order in which they can go.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use crate::assess::blind_spots::Sight;
use crate::model::{Export, Inventory};

/// An edge runs from an exporting stack to one that imports from it, with the names of the exports.
pub type ImportGraph<'a> = DiGraphMap<&'a str, Vec<&'a str>>;

pub fn import_graph(inventory: &Inventory) -> ImportGraph<'_> {
    let mut graph = ImportGraph::new();
    for export in &inventory.exports {
        for importer in export.importers.iter().flatten() {
            match graph.edge_weight_mut(&export.stack_name, importer) {
                Some(names) => names.push(&export.name),
                None => drop(graph.add_edge(&export.stack_name, importer, vec![&export.name])),
            }
        }
    }
    graph
}

#[derive(Debug, PartialEq)]
pub struct Removal<'a> {
    pub name: &'a str,
    /// One of its exports has unknown importers, so stacks may be missing before it.
    pub is_uncertain: bool,
    /// It and another import from each other, so neither can go until one drops its import.
    pub is_in_cycle: bool,
}

/// The stack and all that import from it, directly or not, each before the stacks it imports from.
pub fn removal_order<'a>(inventory: &'a Inventory, stack: &'a str, sight: Sight) -> Vec<Removal<'a>> {
    order_in(import_graph(inventory), inventory, stack, sight)
}

/// The same for one export: a stack that imports only another export of the same stack is not in its way.
pub fn chain_of<'a>(inventory: &'a Inventory, export: &'a Export, sight: Sight) -> Vec<Removal<'a>> {
    let mut graph = import_graph(inventory);
    let is_unrelated = |(_, _, names): &(_, _, &Vec<&str>)| !names.contains(&export.name.as_str());
    let unrelated: Vec<&str> =
        graph.edges(&export.stack_name).filter(is_unrelated).map(|(_, importer, _)| importer).collect();
    for importer in unrelated {
        graph.remove_edge(&export.stack_name, importer);
    }
    order_in(graph, inventory, &export.stack_name, sight)
}

fn order_in<'a>(
    mut graph: ImportGraph<'a>,
    inventory: &'a Inventory,
    stack: &'a str,
    sight: Sight,
) -> Vec<Removal<'a>> {
    graph.add_node(stack);
    let reached: std::collections::HashSet<&str> = Dfs::new(&graph, stack).iter(&graph).collect();
    let groups = tarjan_scc(&graph).into_iter().filter(|group| reached.contains(group[0]));
    groups
        .flat_map(|group| {
            let is_in_cycle = group.len() > 1;
            group.into_iter().map(move |name| {
                let is_uncertain =
                    inventory.exports_of(name).any(|export| export.all_importers().is_none() || !sight.is_clear());
                Removal { name, is_uncertain, is_in_cycle }
            })
        })
        .collect()
}

/// CDK makes one of these for every reference between its stacks, and they crowd out the exports that people named.
pub fn is_generated(export_name: &str) -> bool {
    export_name.contains("ExportsOutput")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::blind_spots::{BlindSpots, Question};
    use crate::assess::fixture::export;

    #[test]
    fn importers_go_before_what_they_import_and_bystanders_stay() {
        let exports = vec![
            export("db-host", "db", Some(&["app"])),
            export("queue", "app", None),
            export("vpc", "network", Some(&["app", "db"])),
            export("zone", "dns", Some(&["app", "mail"])),
        ];
        let inventory = Inventory { stacks: Vec::new(), exports, ..Inventory::default() };
        let order: Vec<_> = removal_order(&inventory, "network", BlindSpots::default().sight(Question::Anything))
            .iter()
            .map(|step| (step.name, step.is_uncertain))
            .collect();
        assert_eq!(order, [("app", true), ("db", false), ("network", false)]);
    }
}
