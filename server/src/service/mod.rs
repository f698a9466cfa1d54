//! The use cases. Pages, API routes and commands are thin callers of these. Knows no HTTP.
//!
//! A request is handed a [`Viewer`] or an [`Operator`], and passes it, or just its fleet, to the
//! function that does what it asks for.

mod alert_routes;
mod cache;
mod comparison;
mod cost;
mod details;
mod error;
mod exceptions;
mod gate;
mod history;
mod left_out;
pub mod lists;
mod lookup;
mod moving;
mod operator;
mod overview_cache;
mod parsed_templates;
mod past;
mod place_query;
mod plan;
mod preflight;
mod releases;
mod revisions;
mod schemas;
mod set_overview;
mod stacks;
mod state;
mod status;
mod template_pool;
mod templates;
pub mod verdicts;
mod viewer;

pub use alert_routes::{RouteState, alert_routes};
pub use comparison::{ComparedSide, changes_between, predict_going_back};
pub use cost::DailyCalls;
pub use details::DetailError;
pub use error::{Error, Result};
pub use exceptions::exceptions_in_period;
pub use gate::{GateCriteria, GateRequest, WantedRelease};
pub use history::{History, HistoryQuery};
pub use left_out::{LeftOut, describe_closed_regions};
pub use lists::Listed;
pub use lookup::{
    find_account, find_finding, find_one_account, find_set, find_stack, find_stage, find_unit,
    narrow_to_accounts,
};
pub use operator::Operator;
pub use overview_cache::{Revisions, SetOverview};
pub use past::{PastTargets, targets_at};
pub use place_query::PlaceQuery;
pub use plan::plan;
pub use preflight::{CheckRule, find_update_reach, needs_other_sets, predict};
pub use releases::{ReleaseDetail, Releases};
pub use revisions::list_revisions;
pub use set_overview::set_overview;
pub use stacks::explain_stack;
pub use state::Service;
pub use status::status;
pub use viewer::Viewer;
