//! Writes the resources of nested stacks into the template of their root.
//!
//! A child's resource `Archive` in the nested stack `Storage` becomes `Storage/Archive`. The child's
//! parameters are replaced by what its parent passes, and the parent's uses of the child's outputs
//! by their definitions. The result is an ordinary template, so a replacement spreads from one
//! stack to another like any other.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;

use super::budget::{MAX_UNITS_PER_EVALUATION, WorkBudget, units_for_bytes};
use super::node::{Content, Node};
use super::references::split_sub_string;
use super::sections::{Template, condition_of, declared_type, is_list_type, is_ssm_type};
use crate::model::{Text, hash_of};

/// Protects the stack. Outputs and parameters can lead from one template to another without end.
const MAX_DEPTH: usize = 150;

/// The templates of nested stacks, by the path of logical ids that leads to each.
pub type Children = BTreeMap<Text, Arc<Template>>;

type Entries = IndexMap<Arc<str>, Node>;

impl Template {
    /// Whether the template means the same inside another. A transform applies to one stack only.
    pub fn can_be_inlined(&self) -> bool {
        !self.has_macro && !self.has_loops && !self.is_serverless
    }

    /// Returns this template with `children` written into it, or `None` if that is too large.
    pub fn inline(&self, children: &Children, budget: &WorkBudget) -> Option<Self> {
        let scopes = Scopes::new(self, children);
        let mut inliner = Inliner {
            scopes: &scopes,
            budget,
            units_spent: 0,
            depth: 0,
        };
        let mut inlined = Self::from_root(inliner.build_root()?);
        inlined.inlined_paths = scopes.index_by_path.keys().map(Text::from).collect();
        inlined.fingerprint = hash_of(&(inlined.fingerprint, &inlined.inlined_paths));
        Some(inlined)
    }
}

/// One stack of the tree. Its names mean something else than the same names in another.
struct Scope<'a> {
    template: &'a Template,
    /// What comes before each of the stack's names, such as `Storage/`. It is empty for the root.
    prefix: String,
    /// The index of the parent's scope, and the parent's resource for this stack.
    parent: Option<(usize, &'a Node)>,
}

impl Scope<'_> {
    fn qualify(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn path(&self) -> &str {
        self.prefix.trim_end_matches('/')
    }
}

struct Scopes<'a> {
    /// The root comes first, and each parent before its children.
    all: Vec<Scope<'a>>,
    index_by_path: HashMap<String, usize>,
}

impl<'a> Scopes<'a> {
    fn new(root: &'a Template, children: &'a Children) -> Self {
        let mut all = vec![Scope {
            template: root,
            prefix: String::new(),
            parent: None,
        }];
        let mut index_by_path = HashMap::new();
        let mut parent_index = 0;
        while parent_index < all.len() {
            for (logical_id, resource) in all[parent_index].template.nested_stacks() {
                let path = all[parent_index].qualify(logical_id);
                if let Some(child) = children.get(path.as_str())
                    && !index_by_path.contains_key(&path)
                {
                    index_by_path.insert(path.clone(), all.len());
                    all.push(Scope {
                        template: child,
                        prefix: format!("{path}/"),
                        parent: Some((parent_index, resource)),
                    });
                }
            }
            parent_index += 1;
        }
        Self { all, index_by_path }
    }
}

/// Copies the templates into one. Its methods return `None` to give up, once the result would be
/// too large or too deep.
struct Inliner<'a> {
    scopes: &'a Scopes<'a>,
    budget: &'a WorkBudget,
    units_spent: usize,
    depth: usize,
}

impl Inliner<'_> {
    fn build_root(&mut self) -> Option<Node> {
        let mut mappings = Entries::new();
        let mut conditions = Entries::new();
        let mut resources = Entries::new();
        for scope in &self.scopes.all {
            for (name, mapping) in scope.template.section("Mappings") {
                self.spend(units_for_bytes(mapping.expanded_size))?;
                mappings.insert(self.qualify(name, scope)?.into(), mapping.clone());
            }
            for (name, condition) in scope.template.section("Conditions") {
                conditions.insert(
                    self.qualify(name, scope)?.into(),
                    self.copy(condition, scope)?,
                );
            }

            let own_stack = resources.get(scope.path());
            let stack_condition = own_stack.and_then(condition_of).cloned();
            for (name, resource) in scope.template.section("Resources") {
                let logical_id = self.qualify(name, scope)?;
                let mut entries = self.copy_entries(resource, scope)?;
                let own_condition = condition_of(resource).and_then(Node::text);
                let own_condition = own_condition.map(|name| text(resource, &scope.qualify(name)));

                // A child's resource exists only where its stack does.
                let condition = match (stack_condition.clone(), own_condition) {
                    (Some(of_stack), Some(own)) => {
                        let name = format!("{logical_id} exists");
                        let both = vec![call("Condition", of_stack), call("Condition", own)];
                        conditions
                            .insert(name.as_str().into(), call("Fn::And", list(resource, both)));
                        Some(text(resource, &name))
                    }
                    (of_stack, own) => of_stack.or(own),
                };
                entries.extend(condition.map(|name| ("Condition".into(), name)));
                resources.insert(logical_id.into(), map(resource, entries));
            }
        }

        let root_scope = &self.scopes.all[0];
        let root = &root_scope.template.root;
        let mut sections: Entries = root
            .entries()
            .map(|(name, section)| (name.into(), section.clone()))
            .collect();
        sections.insert("Mappings".into(), map(root, mappings));
        sections.insert("Conditions".into(), map(root, conditions));
        sections.insert("Resources".into(), map(root, resources));
        if let Some(outputs) = root.get("Outputs") {
            sections.insert("Outputs".into(), self.copy(outputs, root_scope)?);
        }
        Some(map(root, sections))
    }

    /// Copies an expression of `scope`, with each name in it resolved or qualified.
    fn copy(&mut self, node: &Node, scope: &Scope) -> Option<Node> {
        self.spend(1 + units_for_bytes(node.text().map_or(0, str::len)))?;
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let copied = match (node.as_call(), &node.content) {
            (Some((function, argument)), _) => self.copy_call(function, argument, scope)?,
            (None, Content::List(items)) => list(node, self.copy_all(items, scope)?),
            (None, Content::Map(_)) => map(node, self.copy_entries(node, scope)?),
            (None, Content::Null | Content::Text(_)) => node.clone(),
        };
        self.depth -= 1;
        Some(copied)
    }

    fn copy_all(&mut self, items: &[Node], scope: &Scope) -> Option<Vec<Node>> {
        items.iter().map(|item| self.copy(item, scope)).collect()
    }

    fn copy_entries(&mut self, node: &Node, scope: &Scope) -> Option<Entries> {
        let mut entries = Entries::new();
        for (key, value) in node.entries() {
            self.spend(units_for_bytes(key.len()))?;
            entries.insert(key.into(), self.copy(value, scope)?);
        }
        Some(entries)
    }

    fn copy_call(&mut self, function: &str, argument: &Node, scope: &Scope) -> Option<Node> {
        let copied_argument = match (function, argument.items()) {
            ("Ref" | "Fn::GetAtt", []) => return self.resolve(argument.text()?, argument, scope),
            ("Fn::GetAtt", [resource, attribute]) => {
                let attribute = self.copy(attribute, scope)?;
                return self.resolve_attribute(resource.text()?, attribute, scope);
            }
            ("Fn::Sub", [sub_text, variables]) => {
                self.copy_sub(sub_text, Some(variables), scope)?
            }
            ("Fn::Sub", []) => self.copy_sub(argument, None, scope)?,
            ("Condition", _) => self.copy_name(argument, scope)?,
            ("Fn::If" | "Fn::FindInMap", [name, others @ ..]) => {
                let mut arguments = vec![self.copy_name(name, scope)?];
                arguments.extend(self.copy_all(others, scope)?);
                list(argument, arguments)
            }
            _ => self.copy(argument, scope)?,
        };
        Some(call(function, copied_argument))
    }

    /// Copies the name of a condition or a mapping. That of a mapping may be an expression.
    fn copy_name(&mut self, name: &Node, scope: &Scope) -> Option<Node> {
        match name.text() {
            Some(plain_name) => Some(text(name, &self.qualify(plain_name, scope)?)),
            None => Some(join(
                name,
                vec![text(name, &scope.prefix), self.copy(name, scope)?],
            )),
        }
    }

    /// Returns the long form of the argument of an `Fn::Sub`, which defines every variable.
    fn copy_sub(
        &mut self,
        sub_text: &Node,
        variables: Option<&Node>,
        scope: &Scope,
    ) -> Option<Node> {
        let mut definitions = match variables {
            Some(variables) => self.copy_entries(variables, scope)?,
            None => Entries::new(),
        };
        for name in split_sub_string(sub_text.text()?).filter_map(|piece| piece.variable) {
            if !definitions.contains_key(name) {
                definitions.insert(name.into(), self.resolve(name, sub_text, scope)?);
            }
        }
        let arguments = vec![self.copy(sub_text, scope)?, map(sub_text, definitions)];
        Some(list(sub_text, arguments))
    }

    /// Returns the expression for `Name` or `Resource.Attribute`, as it is used at `node`.
    fn resolve(&mut self, name: &str, node: &Node, scope: &Scope) -> Option<Node> {
        self.spend(1 + units_for_bytes(name.len()))?;
        if let Some((resource, attribute)) = name.split_once('.') {
            return self.resolve_attribute(resource, text(node, attribute), scope);
        }
        let Some((parent_index, stack)) = scope.parent else {
            return Some(call("Ref", text(node, name)));
        };

        if let Some(parameter) = scope.template.parameter(name) {
            let default = parameter
                .get("Default")
                .filter(|node| node.text().is_some());
            let value = match stack.property("Parameters").and_then(|all| all.get(name)) {
                Some(passed) => self.copy(passed, &self.scopes.all[parent_index])?,
                None => self.copy(default?, scope)?,
            };
            let size_before = value.expanded_size;
            let value = or_default(value, default);
            self.spend(units_for_bytes(
                value.expanded_size.saturating_sub(size_before),
            ))?;
            return Some(with_type(value, parameter));
        }
        Some(match name {
            "AWS::StackId" | "AWS::StackName" => {
                let arguments = vec![text(node, scope.path()), text(node, name)];
                call("Fn::GetAtt", list(node, arguments))
            }
            _ if name.starts_with("AWS::") => call("Ref", text(node, name)),
            _ => call("Ref", text(node, &self.qualify(name, scope)?)),
        })
    }

    fn resolve_attribute(
        &mut self,
        resource: &str,
        attribute: Node,
        scope: &Scope,
    ) -> Option<Node> {
        let logical_id = self.qualify(resource, scope)?;
        if let Some(&child_index) = self.scopes.index_by_path.get(&logical_id)
            && let child = &self.scopes.all[child_index]
            && let Some(name) = attribute
                .text()
                .and_then(|name| name.strip_prefix("Outputs."))
            && let Some(output) = child.template.entry("Outputs", name)
        {
            return self.copy(output.get("Value")?, child);
        }
        let arguments = vec![text(&attribute, &logical_id), attribute.clone()];
        Some(call("Fn::GetAtt", list(&attribute, arguments)))
    }

    fn qualify(&mut self, name: &str, scope: &Scope) -> Option<String> {
        self.spend(1 + units_for_bytes(scope.prefix.len() + name.len()))?;
        Some(scope.qualify(name))
    }

    fn spend(&mut self, units: usize) -> Option<()> {
        self.units_spent += units;
        if self.budget.spend(units) && self.units_spent <= MAX_UNITS_PER_EVALUATION {
            Some(())
        } else {
            None
        }
    }
}

/// Puts `default` wherever `passed` comes to `AWS::NoValue`, since the parameter is then not passed.
fn or_default(passed: Node, default: Option<&Node>) -> Node {
    let Some((default, (function, argument))) = default.zip(passed.as_call()) else {
        return passed;
    };
    match (function, argument.items()) {
        ("Ref", _) if argument.may_be_no_value() => default.clone(),
        ("Fn::If", [condition, if_true, if_false]) => {
            let arguments = vec![
                condition.clone(),
                or_default(if_true.clone(), Some(default)),
                or_default(if_false.clone(), Some(default)),
            ];
            call("Fn::If", list(argument, arguments))
        }
        _ => passed,
    }
}

/// A parent passes only text. This makes of it what the type of `parameter` does.
fn with_type(value: Node, parameter: &Node) -> Node {
    let parameter_type = declared_type(parameter);
    if is_ssm_type(parameter_type) {
        let parts = vec![
            text(parameter, "{{resolve:ssm:"),
            value,
            text(parameter, "}}"),
        ];
        join(parameter, parts)
    } else if is_list_type(parameter_type) {
        call(
            "Fn::Split",
            list(parameter, vec![text(parameter, ","), value]),
        )
    } else {
        value
    }
}

// Each of these functions makes a node that has the position of `at`.

fn text(at: &Node, text: &str) -> Node {
    Node::new(Content::Text(text.into()), at.position())
}

fn list(at: &Node, items: Vec<Node>) -> Node {
    Node::new(Content::List(items.into()), at.position())
}

fn map(at: &Node, entries: Entries) -> Node {
    Node::new(Content::Map(Arc::new(entries)), at.position())
}

fn join(at: &Node, parts: Vec<Node>) -> Node {
    call("Fn::Join", list(at, vec![text(at, ""), list(at, parts)]))
}

fn call(function: &str, argument: Node) -> Node {
    let position = argument.position();
    Node::new(Content::call(function, argument), position)
}
