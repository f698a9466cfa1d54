//! A CloudFormation template: its sections, checked as far as a prediction depends on them.

use petgraph::graphmap::DiGraphMap;

use super::TemplateError;
use super::document::{self, Node};

#[derive(Debug)]
pub struct Template {
    pub root: Node,
    /// A macro may rewrite anything, so no name in it is certain.
    pub has_transform: bool,
    /// The resources and outputs that import something. The rest need not be evaluated for imports.
    pub importers: Vec<Node>,
}

impl Template {
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        let root = document::read(source)?;
        let has_key = |node: &Node, is_wanted: fn(&str) -> bool| {
            node.descendants().flat_map(Node::entries).any(|(key, _)| is_wanted(key))
        };
        let has_transform = root.get("Transform").is_some()
            || has_key(&root, |key| key == "Fn::Transform" || key.starts_with("Fn::ForEach"));
        let mut template = Self { root, has_transform, importers: Vec::new() };
        template.check_letter_case()?;
        if template.section("Resources").next().is_none() {
            return Err(TemplateError::new("The template has no resources; it needs a Resources section"));
        }
        if !has_transform {
            template.check_resources()?;
            template.check_conditions()?;
        }
        let units = template.section("Resources").chain(template.section("Outputs")).map(|(_, node)| node);
        template.importers = units.filter(|node| has_key(node, |key| key == "Fn::ImportValue")).cloned().collect();
        Ok(template)
    }

    pub fn section(&self, name: &str) -> impl Iterator<Item = (&str, &Node)> + use<'_> {
        self.root.get(name).into_iter().flat_map(Node::entries)
    }

    pub fn entry(&self, section: &str, name: &str) -> Option<&Node> {
        self.root.get(section)?.get(name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Node> {
        self.entry("Parameters", name)
    }

    pub fn default_of(&self, parameter: &str) -> Option<&str> {
        self.parameter(parameter)?.get("Default")?.text()
    }

    /// CloudFormation refuses `outputs`. Passing over it would instead predict that every export vanishes.
    fn check_letter_case(&self) -> Result<(), TemplateError> {
        const SECTIONS: [&str; 6] = ["Parameters", "Resources", "Outputs", "Mappings", "Conditions", "Transform"];
        const FIELDS: [&str; 6] = ["Type", "Default", "Properties", "Condition", "Value", "Export"];
        let entries = SECTIONS[..3].iter().flat_map(|section| self.section(section)).map(|(_, entry)| (entry, FIELDS));
        for (parent, known) in [(&self.root, SECTIONS)].into_iter().chain(entries) {
            for (key, node) in parent.entries() {
                if let Some(meant) = known.iter().find(|meant| **meant != key && meant.eq_ignore_ascii_case(key)) {
                    return Err(TemplateError::at(node, format!("letter case matters; write {meant}")));
                }
            }
        }
        Ok(())
    }

    fn check_resources(&self) -> Result<(), TemplateError> {
        match self.section("Resources").find(|(_, resource)| resource.get("Type").and_then(Node::text).is_none()) {
            Some((name, resource)) => Err(TemplateError::at(resource, format!("the resource {name} has no Type"))),
            None => Ok(()),
        }
    }

    fn check_conditions(&self) -> Result<(), TemplateError> {
        let mut uses = DiGraphMap::<&str, ()>::new();
        let mut used: Vec<&Node> = Vec::new();
        for (name, condition) in self.section("Conditions") {
            let others = condition
                .descendants()
                .filter_map(|node| node.call().filter(|(function, _)| *function == "Condition"))
                .map(|(_, it)| it);
            for other in others.chain(chosen_by(condition)) {
                uses.add_edge(name, other.text().unwrap_or_default(), ());
                used.push(other);
            }
        }
        for (_, unit) in self.section("Resources").chain(self.section("Outputs")) {
            used.extend(unit.get("Condition").into_iter().chain(chosen_by(unit)));
        }
        if let Some(unknown) =
            used.iter().find(|name| self.entry("Conditions", name.text().unwrap_or_default()).is_none())
        {
            return Err(TemplateError::at(
                unknown,
                format!("the condition {} is not defined", unknown.text().unwrap_or("here")),
            ));
        }
        petgraph::algo::toposort(&uses, None).map(drop).map_err(|cycle| {
            let name = cycle.node_id();
            TemplateError::at(
                self.entry("Conditions", name).unwrap_or(&self.root),
                format!("the condition {name} is part of a cycle; break it"),
            )
        })
    }
}

/// The names of the conditions of every `Fn::If` inside `node`.
fn chosen_by(node: &Node) -> impl Iterator<Item = &Node> {
    node.descendants()
        .filter_map(Node::call)
        .filter(|(function, _)| *function == "Fn::If")
        .filter_map(|(_, arguments)| arguments.items().first())
}

/// The pieces of an `Fn::Sub` string: literal text, and the name of the variable that follows it.
pub fn substitutions(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(start) = text.find("${") else { return Some((text, None)) };
        // `${!name}` stands for the literal `${name}`.
        if let Some(after) = text[start + 2..].strip_prefix('!') {
            rest = Some(after);
            return Some((&text[..start + 2], None));
        }
        let Some((name, after)) = text[start + 2..].split_once('}') else { return Some((text, None)) };
        rest = Some(after);
        Some((&text[..start], Some(name.trim())))
    })
}
