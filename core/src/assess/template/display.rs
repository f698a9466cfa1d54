//! Writes values as text for a user to read.

use std::collections::BTreeMap;

use super::value::Value;
use crate::model::Text;
use crate::model::words::shorten;

const MAX_DISPLAY_CHARS: usize = 200;
const MAX_BYTES_PER_CHAR: usize = 4;

impl Value {
    /// Writes the value for a user, such as `[a, logs-${AWS::Region}]`. A long value is cut short.
    pub fn to_display_text(&self) -> String {
        self.to_long_display_text(MAX_DISPLAY_CHARS, &[])
    }

    /// Writes up to `max_chars` of the value. In each map, `first_keys` come before the other keys.
    pub fn to_long_display_text(&self, max_chars: usize, first_keys: &[&str]) -> String {
        let mut writer = Writer::new(max_chars, first_keys);
        writer.write_value(self);
        writer.finish()
    }
}

/// Writes a name as `Fn::Sub` would: `${name}`.
pub(super) fn display_variable(name: &str) -> Text {
    format!("${{{}}}", shorten(name, MAX_DISPLAY_CHARS)).into()
}

/// Writes a call as `Fn::Select(0, ${Names})`. An `Fn::Join` is written as the text that it makes.
pub(super) fn display_call(function: &str, arguments: &[Value]) -> String {
    let mut writer = Writer::new(MAX_DISPLAY_CHARS, &[]);
    if function == "Fn::Join" {
        writer.write_separated(arguments, "");
    } else {
        writer.write_text(function);
        writer.output.push('(');
        writer.write_separated(arguments, ", ");
        writer.output.push(')');
    }
    writer.finish()
}

/// Builds a text of limited length.
struct Writer<'a> {
    output: String,
    max_chars: usize,
    first_keys: &'a [&'a str],
}

impl<'a> Writer<'a> {
    fn new(max_chars: usize, first_keys: &'a [&'a str]) -> Self {
        Self {
            output: String::new(),
            max_chars,
            first_keys,
        }
    }

    fn finish(self) -> String {
        shorten(&self.output, self.max_chars)
    }

    /// Whether anything more that is written would be cut off anyway.
    fn is_full(&self) -> bool {
        self.output.len() > self.max_chars * MAX_BYTES_PER_CHAR
    }

    fn write_text(&mut self, text: &str) {
        self.output.push_str(&shorten(text, self.max_chars));
    }

    fn write_value(&mut self, value: &Value) {
        match value {
            Value::Absent => {}
            Value::Text(text) => self.write_text(text),
            Value::Unknown(unknown) => self.output.push_str(&unknown.display_text),
            Value::List(items) => {
                self.output.push('[');
                self.write_separated(items, ", ");
                self.output.push(']');
            }
            Value::Map(map) => {
                self.output.push('{');
                self.write_entries(map);
                self.output.push('}');
            }
        }
    }

    fn write_separated(&mut self, values: &[Value], separator: &str) {
        for (index, value) in values.iter().enumerate() {
            if self.is_full() {
                break;
            }
            if index > 0 {
                self.output.push_str(separator);
            }
            self.write_value(value);
        }
    }

    fn write_entries(&mut self, map: &BTreeMap<Text, Value>) {
        let first_keys = self.first_keys;
        let first = first_keys.iter().filter_map(|key| map.get_key_value(*key));
        let others = map
            .iter()
            .filter(|(key, _)| !first_keys.contains(&key.as_str()));
        for (index, (key, value)) in first.chain(others).enumerate() {
            if self.is_full() {
                break;
            }
            if index > 0 {
                self.output.push_str(", ");
            }
            self.write_text(key);
            self.output.push_str(": ");
            self.write_value(value);
        }
    }
}
