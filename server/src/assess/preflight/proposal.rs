//! The two sides of an update.

use std::collections::BTreeMap;

use crate::assess::template::sections::Template;
use crate::model::{Preferences, Text};

pub struct Proposal<'a> {
    pub template: &'a Template,
    pub parameters: &'a BTreeMap<String, String>,
    pub preferences: Option<&'a Preferences>,
}

/// What the set has now.
pub struct Present<'a> {
    /// None if it could not be read.
    pub template: Option<&'a Template>,
    pub parameters: &'a BTreeMap<Text, Text>,
}
