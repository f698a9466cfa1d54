//! What an evaluation reads from the stack instance that it is for.

use std::collections::BTreeSet;

use super::value::Value;
use crate::model::Text;

/// Supplies the inputs of one stack instance.
pub trait InputSource {
    /// Returns the input's value in this instance, which may be [`Value::Unknown`].
    fn get(&self, input: &Input) -> Value;

    /// Whether a parameter's value must stay hidden although the template does not say `NoEcho`.
    fn is_secret(&self, _parameter_name: &str) -> bool {
        false
    }
}

/// Something that a template refers to, and whose value may differ from instance to instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// A parameter of the template, before or after the update.
    Parameter(Side, Text),
    /// A pseudo parameter, such as `AWS::Region`.
    Pseudo(Text),
    /// An export of another stack, which `Fn::ImportValue` reads.
    Export(Text),
}

/// One side of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// What is deployed.
    Present,
    /// What the update would deploy.
    Proposed,
}

/// One `T` for each side of an update.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sides<T> {
    pub present: T,
    pub proposed: T,
}

impl<T> Sides<T> {
    pub fn get(&self, side: Side) -> &T {
        match side {
            Side::Present => &self.present,
            Side::Proposed => &self.proposed,
        }
    }
}

/// The result of an evaluation. It holds for every instance that has the same values for
/// `inputs_read`.
pub struct Evaluated<T> {
    pub result: T,
    pub inputs_read: BTreeSet<Input>,
}
