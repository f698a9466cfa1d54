//! The use cases. A page, a route and a command are thin callers of these. Knows no HTTP.

mod caller;
mod change_sets;
mod cost;
mod details;
mod error;
mod filters;
mod gate;
mod history;
mod lookup;
mod operator;
mod preflight;
mod routes;
mod shared;
mod stacks;
mod status;

pub use caller::{Service, Viewer};
pub use cost::CallsADay;
pub use details::DetailError;
pub use error::{Error, Result};
pub use filters::AreaQuery;
pub use gate::{Brief, GateRequest};
pub use history::HistoryQuery;
pub use lookup::{by_accounts, find_account, find_finding, find_set, find_stack};
pub use operator::Operator;
pub use preflight::plan;
pub use routes::RouteState;
pub use stacks::explain_stack;
pub use status::status;
