//! Reads parameter values in the forms that deploy tools keep them in.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, anyhow, bail, ensure};
use itertools::Itertools;
use regex::Regex;
use rollcall_core::assess::template::Template;
use rollcall_core::assess::template::document::{self, Node};
use rollcall_core::assess::template::node::Content;

use super::shorthand::parse_shorthand;
use crate::config::read_text;

const MAX_FILE_BYTES: u64 = 1024 * 1024;
const USAGE: &str = "Write each parameter as NAME=VALUE or as \
                     ParameterKey=NAME,ParameterValue=VALUE, or give file:// and a path.";
/// The fields of a parameter in CloudFormation's API, in lower case.
const FIELDS: [&str; 4] = [
    "parameterkey",
    "parametervalue",
    "usepreviousvalue",
    "resolvedvalue",
];

/// Matches the `Name=` with which a parameter begins.
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?<name>\w+)\s*=").expect("it is constant"));
/// Matches what looks like the beginning of a second parameter inside a value.
static INNER_ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\s,;](?<name>\w+)=").expect("it is constant"));

/// The parameters of an update.
#[derive(Debug, Default)]
pub struct Parameters {
    /// The new values, by name.
    pub values: BTreeMap<String, String>,
    /// The names of the parameters that keep their previous value.
    pub kept_names: Vec<String>,
    /// The names of the values that were given as a word or a line, where nothing marks their end.
    unquoted_names: Vec<String>,
}

/// Parses the arguments of `--parameters`, which are for `template`.
pub fn parse_parameters(arguments: &[String], template: &Template) -> anyhow::Result<Parameters> {
    let mut parameters = Parameters::default();
    for argument in arguments {
        if let Some(path) = argument.strip_prefix("file://") {
            parameters.add_file(Path::new(path))?;
        } else if argument.trim_start().starts_with(['[', '{']) {
            parameters.add_document(&document::read_plain(argument)?)?;
        } else if !argument.contains('=') && Path::new(argument).is_file() {
            parameters.add_file(Path::new(argument))?;
        } else {
            parameters.add_word(argument)?;
        }
    }
    parameters.refuse_joined_parameters(template)?;
    Ok(parameters)
}

impl Parameters {
    /// Adds the values in a file of JSON, of YAML, or with `Name=value` on each line.
    pub fn add_file(&mut self, path: &Path) -> anyhow::Result<()> {
        let text = read_text(path, MAX_FILE_BYTES)?;
        self.add_text(&text)
            .map_err(|error| anyhow!("{}: {error}", path.display()))
    }

    fn add_text(&mut self, text: &str) -> anyhow::Result<()> {
        let lines = text.lines().map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let lines = lines.collect_vec();
        let first_line = lines
            .first()
            .context("The file is empty; write [] for no values.")?;
        if !ASSIGNMENT.is_match(first_line) {
            return self.add_document(&document::read_plain(text)?);
        }
        for line in lines {
            // Some tools take such quotes for part of the value, and others remove them.
            ensure!(
                !line.ends_with(['"', '\'']) || line.contains("ParameterValue="),
                "A value is in quotes, which may or may not be part of it; remove them, or use JSON."
            );
            self.add_word(line)?;
        }
        Ok(())
    }

    /// Adds a list of parameters, or a map of values. Either may be under the key `Parameters`, as
    /// in the files of CodePipeline and of Git sync.
    fn add_document(&mut self, root: &Node) -> anyhow::Result<()> {
        let inner = field(root, "Parameters").filter(|inner| inner.text().is_none());
        let document = inner.unwrap_or(root);
        if field(document, "ParameterKey").is_some() {
            return self.add_entry(document);
        }
        match &document.content {
            Content::Text(_) => bail!(USAGE),
            Content::Null => {}
            Content::List(items) => {
                for item in items.iter() {
                    match item.text() {
                        Some(word) => self.add_assignment(word)?,
                        None => self.add_entry(item)?,
                    }
                }
            }
            Content::Map(values) => {
                for (name, value) in values.iter() {
                    let text = value_text(value).with_context(|| {
                        format!("{name} has no value that is text; write \"\" for an empty one.")
                    })?;
                    self.add_value(name, text)?;
                }
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &Node) -> anyhow::Result<()> {
        self.add_fields(|name| field(entry, name).and_then(value_text))
    }

    /// Adds one parameter in the shorthand of the AWS CLI, or as `Name=value`.
    fn add_word(&mut self, word: &str) -> anyhow::Result<()> {
        let mut of_word = Self::default();
        of_word.parse_word(word)?;
        self.unquoted_names.extend(of_word.values.into_keys());
        self.parse_word(word)
    }

    fn parse_word(&mut self, word: &str) -> anyhow::Result<()> {
        let first_name = &ASSIGNMENT.captures(word).context(USAGE)?["name"];
        if !FIELDS.contains(&first_name.to_lowercase().as_str()) {
            return self.add_assignment(word);
        }
        let fields = parse_shorthand(word)?;
        for name in fields.keys() {
            ensure!(
                FIELDS.contains(&name.to_lowercase().as_str()),
                "A parameter has no field {name}. Put a value with a comma in quotes, and give each \
                 parameter as a word of its own."
            );
        }
        self.add_fields(|wanted| {
            let mut fields = fields.iter();
            let (_, value) = fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.clone())
        })
    }

    fn add_assignment(&mut self, word: &str) -> anyhow::Result<()> {
        let (name, value) = word.split_once('=').context(USAGE)?;
        let has_spaces_around_sign = name.ends_with(' ');
        let value = if has_spaces_around_sign {
            value.trim_start()
        } else {
            value
        };
        self.add_value(name.trim(), value.to_owned())
    }

    /// Adds a parameter in the form of CloudFormation's API. `text_of` gives each field.
    fn add_fields(&mut self, text_of: impl Fn(&str) -> Option<String>) -> anyhow::Result<()> {
        let name = text_of("ParameterKey").context(USAGE)?;
        let keeps_value =
            text_of("UsePreviousValue").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        match (text_of("ParameterValue"), keeps_value) {
            (Some(value), false) => self.add_value(&name, value),
            (None, true) => {
                self.refuse_repeat(&name)?;
                self.kept_names.push(name);
                Ok(())
            }
            (Some(_), true) => {
                bail!("The parameter {name} has both a value and UsePreviousValue; give one.")
            }
            (None, false) => bail!(
                "The parameter {name} has no value; give one, and each parameter as a word of its own."
            ),
        }
    }

    pub fn add_value(&mut self, name: &str, value: String) -> anyhow::Result<()> {
        self.refuse_repeat(name)?;
        self.values.insert(name.to_owned(), value);
        Ok(())
    }

    fn refuse_repeat(&self, name: &str) -> anyhow::Result<()> {
        let is_kept = self.kept_names.iter().any(|kept| kept == name);
        ensure!(
            !is_kept && !self.values.contains_key(name),
            "The parameter {name} is given twice; remove one."
        );
        Ok(())
    }

    /// Refuses a value that seems to hold another parameter, as when a script puts quotes around
    /// several. That other parameter would silently keep its old value.
    fn refuse_joined_parameters(&self, template: &Template) -> anyhow::Result<()> {
        for name in &self.unquoted_names {
            for found in INNER_ASSIGNMENT.captures_iter(&self.values[name]) {
                let other = &found["name"];
                ensure!(
                    template.parameter(other).is_none() && other != "ParameterKey",
                    "The value of {name} has {other}= in it; give each parameter as a word or a \
                     line of its own. If that is really the value, give it in JSON."
                );
            }
        }
        Ok(())
    }
}

/// Returns the field of a map, whose name may be in any letter case.
fn field<'a>(map: &'a Node, wanted: &str) -> Option<&'a Node> {
    let mut entries = map.entries();
    let (_, value) = entries.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    Some(value)
}

/// Returns a value as CloudFormation takes it, with commas between the items of a list.
pub fn value_text(node: &Node) -> Option<String> {
    match &node.content {
        Content::Text(text) => Some(text.to_string()),
        Content::List(items) => {
            let texts: Option<Vec<&str>> = items.iter().map(Node::text).collect();
            Some(texts?.join(","))
        }
        Content::Null | Content::Map(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(argument: &str) -> anyhow::Result<Parameters> {
        parse_parameters(&[argument.to_owned()], &Template::empty())
    }

    #[test]
    fn every_form_of_an_argument_gives_the_same_parameters() {
        let forms = [
            "Zones=a,b=1",
            r"ParameterKey=Zones,ParameterValue=a\,b=1",
            r#"ParameterValue="a,b=1",ParameterKey=Zones"#,
            r#"{"Zones": ["a", "b=1"]}"#,
            r#"[{"ParameterKey": "Zones", "ParameterValue": "a,b=1"},
                {"ParameterKey": "Old", "UsePreviousValue": true}]"#,
        ];
        let expected_values = BTreeMap::from([("Zones".to_owned(), "a,b=1".to_owned())]);
        for form in forms {
            assert_eq!(parse(form).unwrap().values, expected_values, "{form}");
        }
    }

    #[test]
    fn a_parameter_in_another_form_is_refused_with_the_right_one() {
        let error = parse("Zones: a").unwrap_err();
        assert!(error.to_string().contains("ParameterKey=NAME"), "{error}");
    }

    #[test]
    fn a_value_in_a_file_stays_as_it_is_written() {
        let mut parameters = Parameters::default();
        let file = "Account: 012345678901\nAnswer: yes\nVersion: 1.10\n";
        parameters.add_text(file).unwrap();
        let values = parameters.values.values().collect_vec();
        assert_eq!(values, ["012345678901", "yes", "1.10"]);
    }
}
