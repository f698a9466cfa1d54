//! The values that a template gets from where it is deployed: imports, pseudo parameters and the
//! parameters of the existing stack.

use crate::assess::template::value::Value;
use crate::model::{Inventory, Place, Stack, Text, is_masked};

/// The place, and the existing stack if any, for which a template is evaluated.
#[derive(Clone, Copy)]
pub struct StackEnvironment<'a> {
    pub partition: &'a Text,
    pub place: &'a Place,
    /// The stacks and exports of the place, as they were last read.
    pub inventory: Option<&'a Inventory>,
    pub stack: Option<&'a Stack>,
}

impl StackEnvironment<'_> {
    /// Returns the value that importing the export `name` would give here.
    pub fn export(&self, name: &str) -> Value {
        match self.inventory.and_then(|inventory| inventory.export(name)) {
            Some(export) => Value::Text(export.value.clone()),
            None => Value::unknown(format!("the missing export {name}")),
        }
    }

    /// Returns the value of a pseudo parameter such as `AWS::Region`, which may be unknown.
    pub fn pseudo_parameter(&self, name: &Text) -> Value {
        let value = match name.as_str() {
            "AWS::AccountId" => Some(Text::new(&*self.place.account)),
            "AWS::Region" => Some(Text::new(&*self.place.region)),
            "AWS::Partition" => Some(self.partition.clone()),
            "AWS::URLSuffix" => url_suffix(self.partition).map(Text::new),
            "AWS::StackName" => self.stack.map(|stack| stack.name.to_text()),
            "AWS::StackId" => self.stack.map(|stack| Text::new(stack.id.as_str())),
            _ => None,
        };
        match value {
            Some(text) => Value::Text(text),
            None => Value::unknown(name.clone()),
        }
    }

    /// Returns the value that the existing stack has for `parameter`.
    pub fn stack_parameter(&self, parameter: &str) -> Option<&str> {
        self.stack?.parameter(parameter).map(Text::as_str)
    }
}

/// Returns the domain of AWS's endpoints in `partition`, if Rollcall knows it.
fn url_suffix(partition: &str) -> Option<&'static str> {
    match partition {
        "aws" | "aws-us-gov" => Some("amazonaws.com"),
        "aws-cn" => Some("amazonaws.com.cn"),
        _ => None,
    }
}

/// Converts a parameter's text to a template value, which is unknown if the text is absent or
/// masked.
pub fn parameter_value(name: &str, value: Option<&str>) -> Value {
    match value {
        Some(value) if is_masked(value) => Value::unknown(format!("the masked parameter {name}")),
        Some(value) => Value::Text(value.into()),
        None => Value::unknown(format!("the parameter {name}, which has no value")),
    }
}
