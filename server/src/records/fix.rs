//! A fix as it is kept with its finding.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::AccountId;

/// What to do about something, gentlest step first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fix {
    pub summary: String,
    pub steps: Vec<Step>,
}

impl Fix {
    pub fn advice(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), steps: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    /// One AWS CLI line, quoted for a POSIX shell.
    pub command: String,
    /// The account to run it in.
    pub account_id: AccountId,
    pub destructive: bool,
    pub note: String,
}
