//! A fix as it is kept with its finding: its commands are already written out.

use serde::{Deserialize, Serialize};

use crate::model::AccountId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenderedFix {
    pub summary: String,
    pub steps: Vec<RenderedStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenderedStep {
    pub command: String,
    pub account_id: AccountId,
    pub destructive: bool,
    pub note: String,
}
