//! Draws which stacks of one account and region import from which: exporters on the left, importers to their right.

use std::collections::HashMap;

use askama::Template;
use itertools::Itertools;
use petgraph::Direction;
use petgraph::algo::tarjan_scc;

use super::marks::widget;
use super::ui::Ui;
use super::widgets as w;
use crate::assess::organization::Site;
use crate::assess::stack::exports::import_graph;
use crate::assess::stack::health::Health;
use crate::model::words::{list, shorten};

const MAX_NODES: usize = 80;
const MAX_EDGES: usize = 300;
const NODE: (usize, usize) = (200, 34);
const STEP: (usize, usize) = (280, 62);
const MARGIN: usize = 8;

#[derive(Default, Template)]
#[template(path = "widgets/graph.html")]
pub struct Graph {
    width: usize,
    height: usize,
    nodes: Vec<Node>,
    /// Each a path and what it stands for.
    edges: Vec<(String, String)>,
    is_cut: bool,
}

widget!(Graph);

struct Node {
    x: usize,
    y: usize,
    link: w::Link,
    label: String,
    is_broken: bool,
}

impl Graph {
    pub fn new(ui: &Ui, site: &Site) -> Self {
        let Some(inventory) = site.inventory() else { return Self::default() };
        let imports = import_graph(inventory);
        let (mut columns, mut heights) = (HashMap::<&str, usize>::new(), HashMap::<usize, usize>::new());
        let (mut corners, mut graph) = (
            HashMap::new(),
            Self { is_cut: imports.node_count() > MAX_NODES || imports.edge_count() > MAX_EDGES, ..Self::default() },
        );
        for name in tarjan_scc(&imports).into_iter().rev().flatten().take(MAX_NODES) {
            let column = imports
                .neighbors_directed(name, Direction::Incoming)
                .filter_map(|exporter| Some(columns.get(exporter)? + 1))
                .max()
                .unwrap_or(0);
            columns.insert(name, column);
            let row = heights.entry(column).or_default();
            // Odd columns sit lower, so that an edge that skips one passes between its boxes.
            let (x, y) = (MARGIN + column * STEP.0, MARGIN + *row * STEP.1 + column % 2 * STEP.1 / 2);
            *row += 1;
            corners.insert(name, (x, y));
            (graph.width, graph.height) = (graph.width.max(x + NODE.0 + MARGIN), graph.height.max(y + NODE.1 + MARGIN));
            let is_broken =
                inventory.position(name).is_some_and(|at| Health::of(&inventory.stacks[at].status).is_broken());
            let link = ui.stack_link(site, name);
            graph.nodes.push(Node {
                x,
                y,
                label: format!("{}{}", if is_broken { "✕ " } else { "" }, shorten(&link.text, 25)),
                link,
                is_broken,
            });
        }
        let edges = imports.all_edges().filter_map(|(exporter, importer, names)| {
            let ((from_x, from_y), (to_x, to_y)) = (corners.get(exporter)?, corners.get(importer)?);
            let (from_x, from_y, to_y) = (from_x + NODE.0, from_y + NODE.1 / 2, to_y + NODE.1 / 2);
            let bend = to_x.saturating_sub((STEP.0 - NODE.0) / 2);
            Some((
                format!(
                    "M{from_x} {from_y}H{}C{bend} {from_y} {bend} {to_y} {to_x} {to_y}",
                    to_x.saturating_sub(STEP.0 - NODE.0).max(from_x)
                ),
                list(names),
            ))
        });
        Self { edges: edges.take(MAX_EDGES).collect_vec(), ..graph }
    }
}
