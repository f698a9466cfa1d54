//! Requests for predictions and plans, and the plan that comes back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::preferences::Preferences;
use crate::assess::stackset::planner::{self, Aim, Forecast};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PreflightRequest {
    /// JSON or YAML, at most 1 MB.
    pub template: String,
    /// Those that are left out keep the set's present value.
    pub parameters: Option<BTreeMap<String, String>>,
    /// AWS's defaults unless given.
    pub preferences: Option<Preferences>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// In each region.
    #[schema(minimum = 1, maximum = 1_000_000)]
    pub accounts: usize,
    #[schema(minimum = 1, maximum = 1000)]
    pub regions: usize,
    pub preferences: Option<Preferences>,
}

#[derive(Serialize, ToSchema)]
pub struct Plan {
    #[serde(flatten)]
    pub forecast: Forecast,
    pub alternatives: Vec<Alternative>,
}

#[derive(Serialize, ToSchema)]
pub struct Alternative {
    pub aim: Aim,
    pub summary: String,
    pub preferences: Preferences,
    #[serde(flatten)]
    pub forecast: Forecast,
}

impl From<planner::Plan> for Plan {
    fn from(plan: planner::Plan) -> Self {
        let alternative = |planner::Alternative { aim, summary, preferences, forecast }| Alternative {
            aim,
            summary,
            preferences: preferences.into(),
            forecast,
        };
        Self { forecast: plan.forecast, alternatives: plan.alternatives.into_iter().map(alternative).collect() }
    }
}
