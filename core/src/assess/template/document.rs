//! Reads JSON or YAML into a tree of [`Node`]s, within limits on its size and depth.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::{Captures, Regex};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Tag};

pub use super::error::TemplateError;
pub use super::node::Node;
use super::node::{Content, Position};

/// CloudFormation's own limit on the size of a template.
pub const MAX_TEMPLATE_BYTES: usize = 1024 * 1024;
/// The limit on nesting, which protects the stack of every function that recurses over the tree.
const MAX_DEPTH: usize = 100;
/// How many bytes all the aliases of a document may expand to.
const MAX_ALIAS_BYTES: usize = 4 * MAX_TEMPLATE_BYTES;
/// The id that the YAML parser gives to a node without an anchor.
const NO_ANCHOR: usize = 0;
const BYTE_ORDER_MARK: char = '\u{feff}';
/// The words that YAML 1.1 takes for booleans, each with its meaning.
pub(super) const BOOLEAN_WORDS: [(&str, &str); 12] = [
    ("yes", "true"),
    ("Yes", "true"),
    ("YES", "true"),
    ("on", "true"),
    ("On", "true"),
    ("ON", "true"),
    ("no", "false"),
    ("No", "false"),
    ("NO", "false"),
    ("off", "false"),
    ("Off", "false"),
    ("OFF", "false"),
];

/// Reads one JSON or YAML document. A short tag such as `!Sub` becomes its long form.
pub fn read(source: &str) -> Result<Node, TemplateError> {
    read_with(source, BareWords::AreBooleans)
}

/// Reads a document that is no template, and in which `yes`, `no`, `on` and `off` stay as written.
pub fn read_plain(source: &str) -> Result<Node, TemplateError> {
    read_with(source, BareWords::AreText)
}

/// What an unquoted value `yes`, `no`, `on` or `off` is taken for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum BareWords {
    /// This is how CloudFormation reads them.
    #[default]
    AreBooleans,
    AreText,
}

pub(super) fn read_with(source: &str, bare_words: BareWords) -> Result<Node, TemplateError> {
    if source.len() > MAX_TEMPLATE_BYTES {
        return Err(TemplateError::new(
            "The template is over 1 MB, which CloudFormation refuses too; split it",
        ));
    }
    let yaml = json_to_yaml(source.trim_start_matches(BYTE_ORDER_MARK));
    let mut builder = TreeBuilder {
        bare_words,
        ..TreeBuilder::default()
    };
    for parsed in Parser::new_from_str(&yaml) {
        match parsed {
            Ok((event, span)) => builder.handle_event(event, position_of(&span.start))?,
            Err(error) => {
                let problem = error.info();
                return Err(TemplateError::at_position(
                    position_of(error.marker()),
                    format!("this is not valid JSON or YAML ({problem}); correct it"),
                ));
            }
        }
    }
    builder
        .root
        .ok_or_else(|| TemplateError::new("The template is empty"))
}

/// Assembles the tree from the events of the YAML parser.
#[derive(Default)]
struct TreeBuilder {
    bare_words: BareWords,
    /// The collections that enclose the next node, outermost first.
    open_collections: Vec<OpenCollection>,
    /// The finished nodes that have an anchor, by the anchor's id.
    anchored_nodes: HashMap<usize, Node>,
    /// How many bytes the aliases so far expand to.
    alias_bytes: usize,
    root: Option<Node>,
}

/// A list or map whose end has not been reached.
struct OpenCollection {
    kind: CollectionKind,
    start: Position,
    anchor: usize,
    /// The function that the collection's short tag calls, if it has one.
    function: Option<String>,
    /// In a map, keys and values alternate.
    children: Vec<Node>,
}

enum CollectionKind {
    List,
    Map,
}

impl TreeBuilder {
    fn handle_event(&mut self, event: Event, position: Position) -> Result<(), TemplateError> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let mut content = scalar_content(&text, style);
                let is_bare_value =
                    style == ScalarStyle::Plain && tag.is_none() && !self.expects_key();
                if is_bare_value
                    && self.bare_words == BareWords::AreBooleans
                    && let Some(boolean) = boolean_meant_by(&text)
                {
                    content = Content::Text(boolean.into());
                }
                let scalar = Node::new(content, position);
                let node = wrap_in_call(function_of_tag(tag.as_deref()), scalar);
                self.add_node(node, anchor, position)
            }
            Event::Alias(anchor) => self.add_alias(anchor, position),
            Event::SequenceStart(anchor, tag) => {
                self.open_collection(CollectionKind::List, anchor, tag.as_deref(), position)
            }
            Event::MappingStart(anchor, tag) => {
                self.open_collection(CollectionKind::Map, anchor, tag.as_deref(), position)
            }
            Event::SequenceEnd | Event::MappingEnd => self.close_collection(position),
            _ => Ok(()),
        }
    }

    fn expects_key(&self) -> bool {
        self.open_collections.last().is_some_and(|parent| {
            matches!(parent.kind, CollectionKind::Map) && parent.children.len().is_multiple_of(2)
        })
    }

    fn add_alias(&mut self, anchor: usize, position: Position) -> Result<(), TemplateError> {
        let Some(node) = self.anchored_nodes.get(&anchor).cloned() else {
            return Err(TemplateError::at_position(
                position,
                "an alias cannot be used inside its own anchor",
            ));
        };
        self.alias_bytes += node.expanded_size;
        self.add_node(node, NO_ANCHOR, position)
    }

    fn open_collection(
        &mut self,
        kind: CollectionKind,
        anchor: usize,
        tag: Option<&Tag>,
        start: Position,
    ) -> Result<(), TemplateError> {
        if self.open_collections.len() >= MAX_DEPTH {
            return Err(too_deep_error(start));
        }
        self.open_collections.push(OpenCollection {
            kind,
            start,
            anchor,
            function: function_of_tag(tag),
            children: Vec::new(),
        });
        Ok(())
    }

    fn close_collection(&mut self, end: Position) -> Result<(), TemplateError> {
        let Some(collection) = self.open_collections.pop() else {
            return Ok(());
        };
        let content = match collection.kind {
            CollectionKind::List => Content::List(collection.children.into()),
            CollectionKind::Map => map_content(&collection.children)?,
        };
        let node = wrap_in_call(collection.function, Node::new(content, collection.start));
        self.add_node(node, collection.anchor, end)
    }

    /// Adds a finished node to the innermost open collection, or makes it the root.
    fn add_node(
        &mut self,
        node: Node,
        anchor: usize,
        event_position: Position,
    ) -> Result<(), TemplateError> {
        // Aliases and short tags add depth that the count of open collections does not show.
        if node.depth > MAX_DEPTH {
            return Err(too_deep_error(node.position()));
        }
        if self.alias_bytes > MAX_ALIAS_BYTES {
            return Err(TemplateError::at_position(
                event_position,
                "its aliases expand to more than 4 MB; use fewer",
            ));
        }
        if anchor != NO_ANCHOR {
            self.anchored_nodes.insert(anchor, node.clone());
        }
        if let Some(parent) = self.open_collections.last_mut() {
            parent.children.push(node);
            return Ok(());
        }
        // An empty document, such as the one after a trailing `---`, does not count.
        if matches!(node.content, Content::Null) {
            return Ok(());
        }
        if self.root.is_some() {
            return Err(TemplateError::at(
                &node,
                "a second document begins; keep one template in a file",
            ));
        }
        self.root = Some(node);
        Ok(())
    }
}

fn position_of(marker: &Marker) -> Position {
    Position {
        line: marker.line(),
        // The parser counts columns from 0.
        column: marker.col() + 1,
    }
}

fn too_deep_error(position: Position) -> TemplateError {
    TemplateError::at_position(position, format!("it is nested more than {MAX_DEPTH} deep"))
}

/// Rewrites the two things that JSON allows and YAML does not: tabs, and escaped surrogate pairs.
/// A source that is not JSON is returned as it is.
///
/// Reading JSON as YAML gives lines and columns, and needs only one reader.
fn json_to_yaml(source: &str) -> Cow<'_, str> {
    // An escaped backslash matches too, so that its second half cannot be taken to start a `\u`.
    static BACKSLASH_OR_SURROGATE_PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
            .expect("the pattern is constant")
    });
    let is_json = source.trim_start().starts_with('{');
    if !is_json {
        return Cow::Borrowed(source);
    }
    let decoded = BACKSLASH_OR_SURROGATE_PAIR.replace_all(source, decode_surrogate_pair);
    Cow::Owned(decoded.replace('\t', " "))
}

/// Returns the character that a surrogate pair stands for. An escaped backslash stays escaped.
fn decode_surrogate_pair(found: &Captures) -> String {
    let escape = &found[0];
    match serde_json::from_str::<String>(&format!("\"{escape}\"")) {
        Ok(character) if character != "\\" => character,
        _ => escape.to_owned(),
    }
}

/// Gives YAML's several unquoted spellings of null, true and false one form each.
fn scalar_content(text: &str, style: ScalarStyle) -> Content {
    match (style, text) {
        (ScalarStyle::Plain, "" | "~" | "null" | "Null" | "NULL") => Content::Null,
        (ScalarStyle::Plain, "True" | "TRUE" | "False" | "FALSE") => {
            Content::Text(text.to_lowercase().into())
        }
        _ => Content::Text(text.into()),
    }
}

fn boolean_meant_by(word: &str) -> Option<&'static str> {
    let (_, boolean) = BOOLEAN_WORDS.iter().find(|(known, _)| *known == word)?;
    Some(boolean)
}

/// Returns the function that a short tag calls, such as `Fn::Sub` for `!Sub`.
fn function_of_tag(tag: Option<&Tag>) -> Option<String> {
    let tag = tag?;
    if tag.handle != "!" || tag.suffix.is_empty() {
        return None;
    }
    match tag.suffix.as_str() {
        name @ ("Ref" | "Condition") => Some(name.to_owned()),
        name => Some(format!("Fn::{name}")),
    }
}

/// Returns `{function: argument}`, or `argument` itself if there is no function.
fn wrap_in_call(function: Option<String>, argument: Node) -> Node {
    let Some(function) = function else {
        return argument;
    };
    let position = argument.position();
    Node::new(Content::call(&function, argument), position)
}

/// Builds a map from alternating keys and values, and applies YAML's merge key, `<<`.
fn map_content(keys_and_values: &[Node]) -> Result<Content, TemplateError> {
    // Most maps have one or two entries, and a map that grows by itself takes room for four.
    let mut map: IndexMap<Arc<str>, Node> = IndexMap::with_capacity(keys_and_values.len() / 2);
    let mut merged_entries = Vec::new();
    for pair in keys_and_values.chunks_exact(2) {
        let key = &pair[0];
        let value = &pair[1];
        let Some(name) = key.text() else {
            return Err(TemplateError::at(key, "a key must be plain text"));
        };
        if name == "<<" {
            // A merge key takes either one map or a list of maps.
            merged_entries.extend(value.entries());
            merged_entries.extend(value.items().iter().flat_map(Node::entries));
            continue;
        }
        // A value takes the position of its key, since that is where a reader looks for a resource.
        let mut value = value.clone();
        value.line = key.line;
        value.column = key.column;
        let earlier_value = map.insert(name.into(), value);
        if earlier_value.is_some() {
            let message = format!("{name} is given twice; remove one");
            return Err(TemplateError::at(key, message));
        }
    }
    // The map's own entries win over merged ones.
    for (name, value) in merged_entries {
        map.entry(name.into()).or_insert_with(|| value.clone());
    }
    Ok(Content::Map(Arc::new(map)))
}
