//! Makes each kind of unknown value.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::display::{display_call, display_variable};
use super::value::{Reference, Unknown, Value};
use super::volatility::Volatility;
use crate::model::words::shorten;
use crate::model::{Text, hash_of};

/// A source may be repeated in the message of every instance, so its length is limited.
const MAX_SOURCE_CHARS: usize = 300;
const MAX_FUNCTION_NAME_CHARS: usize = 100;

impl Value {
    /// Makes a value that is unknown, but stays the same from one deployment to the next.
    /// Two such values are equal if their sources are.
    pub fn unknown(source: impl Into<Text>) -> Self {
        Self::Unknown(Arc::new(Unknown::new(source.into())))
    }

    /// Makes a value that may change between deployments although nothing was edited.
    pub(super) fn volatile(source: impl Into<Text>) -> Self {
        Self::Unknown(Arc::new(Unknown {
            volatility: Volatility::Always,
            ..Unknown::new(source.into())
        }))
    }

    /// Makes the value of a text that has a dynamic reference, or the beginning of one.
    pub(super) fn dynamic_reference(text: &str, volatility: Volatility) -> Self {
        Self::Unknown(Arc::new(Unknown {
            volatility,
            ..Unknown::new(format!("the dynamic reference {text}").into())
        }))
    }

    /// Makes a stand-in for an input that was deliberately not looked up in the instance.
    pub(super) fn placeholder(name: &str) -> Self {
        Self::Unknown(Arc::new(Unknown {
            has_placeholder: true,
            display_text: display_variable(name),
            ..Unknown::new(name.into())
        }))
    }

    /// Hides the value of a `NoEcho` parameter. The result can be compared, but shows only the
    /// parameter's name.
    pub(super) fn secret(parameter_name: &str, value: &Self) -> Self {
        let hash = hash_of(&(parameter_name, value));
        Self::Unknown(Arc::new(Unknown {
            expression_hash: hash,
            unknown_parts_hash: hash,
            ..Unknown::new(format!("the masked parameter {parameter_name}").into())
        }))
    }

    /// Describes an unknown value by the `NoEcho` parameter that went into it. Its own description
    /// could quote that parameter's value, as in "the missing export hunter2".
    pub(super) fn with_secret_source(self, parameter_name: &str) -> Self {
        let Self::Unknown(mut unknown) = self else {
            return self;
        };
        let name = shorten(parameter_name, MAX_SOURCE_CHARS);
        let description = Arc::make_mut(&mut unknown);
        description.source = format!("a value that uses the masked parameter {name}").into();
        description.display_text = format!("({})", description.source).into();
        Self::Unknown(unknown)
    }

    /// Makes the result of a `Ref` to a resource.
    pub(super) fn resource_id(resource: &str) -> Self {
        let reference = Reference {
            resource: resource.into(),
            attribute: None,
        };
        Self::Unknown(Arc::new(Unknown {
            references: BTreeSet::from([reference]),
            display_text: display_variable(resource),
            is_resource_id: true,
            joined_text_bytes: Some(0),
            ..Unknown::new(format!("the id of {resource}").into())
        }))
    }

    /// Makes the result of an `Fn::GetAtt`.
    pub(super) fn resource_attribute(resource: &str, attribute: &str) -> Self {
        let reference = Reference {
            resource: resource.into(),
            attribute: Some(attribute.into()),
        };
        let full_name = Text::from(format!("{resource}.{attribute}"));
        let display_text = display_variable(&full_name);
        Self::Unknown(Arc::new(Unknown {
            references: BTreeSet::from([reference]),
            display_text,
            joined_text_bytes: Some(0),
            ..Unknown::new(full_name)
        }))
    }

    /// Makes the result of a function that could not be applied to these arguments. It inherits
    /// what is known about the unknown parts of the arguments.
    pub(super) fn unresolved_call(function: &str, arguments: &[Value]) -> Self {
        let mut parts = Vec::new();
        for argument in arguments {
            argument.collect_unknowns(&mut parts);
        }
        let expression_hash = hash_of(&(function, arguments));
        // These functions lose nothing of their arguments. So if the unknown parts stay the same
        // and the known text is edited, the result changes for certain.
        let keeps_every_part = matches!(function, "Fn::Join" | "Fn::Base64" | "Fn::ToJsonString");
        let unknown_parts_hash = if keeps_every_part {
            combine_hashes(&parts)
        } else {
            expression_hash
        };
        let source = match parts.first() {
            Some(first_part) => first_part.source.clone(),
            None => {
                let name = shorten(function, MAX_FUNCTION_NAME_CHARS);
                format!("{name}, which cannot be worked out here").into()
            }
        };
        let references = parts.iter().flat_map(|part| &part.references);
        let volatilities = parts.iter().map(|part| part.volatility);
        let joined_text_bytes = if function == "Fn::Join" {
            arguments.iter().map(joined_text_bytes_of).sum()
        } else {
            None
        };
        Self::Unknown(Arc::new(Unknown {
            expression_hash,
            unknown_parts_hash,
            source,
            volatility: volatilities.max().unwrap_or(Volatility::Never),
            joined_text_bytes,
            references: references.cloned().collect(),
            is_resource_id: false,
            has_placeholder: parts.iter().any(|part| part.has_placeholder),
            has_whole_stack_name: keeps_every_part
                && parts.iter().any(|part| part.has_whole_stack_name),
            is_undecided_if: function == "Fn::If",
            display_text: display_call(function, arguments).into(),
        }))
    }
}

impl Unknown {
    /// Makes an unknown value that is identified by its source alone.
    fn new(source: Text) -> Self {
        // The whole source is hashed, so that two long ones with the same start still differ.
        let hash = hash_of(&source);
        let short_source = Text::from(shorten(&source, MAX_SOURCE_CHARS));
        Self {
            expression_hash: hash,
            unknown_parts_hash: hash,
            display_text: format!("({short_source})").into(),
            source: short_source,
            references: BTreeSet::new(),
            volatility: Volatility::Never,
            joined_text_bytes: None,
            is_resource_id: false,
            has_placeholder: false,
            has_whole_stack_name: matches!(source.as_str(), "AWS::StackName" | "AWS::StackId"),
            is_undecided_if: false,
        }
    }
}

fn joined_text_bytes_of(part: &Value) -> Option<usize> {
    match part {
        Value::Text(text) => Some(text.len()),
        Value::Unknown(unknown) => unknown.joined_text_bytes,
        _ => None,
    }
}

/// Adds up the hashes of `parts`. A sum does not depend on how the parts are ordered or nested.
fn combine_hashes(parts: &[&Unknown]) -> u64 {
    let mut sum: u64 = 0;
    for part in parts {
        sum = sum.wrapping_add(part.unknown_parts_hash);
    }
    sum
}
