//! Reads AWS: credentials, paging, rate limits and error classes.
//!
//! This is the only place where the SDK's types appear. A call passes through these layers:
//!
//! 1. `organization`, `stacksets`, `stacks` and `queue` build the request, and `convert` turns the
//!    answer into the model's types.
//! 2. `session` binds the call to one account, and follows the pages of a listing.
//! 3. `retry` makes the attempts, each with `credentials` and a permit from the `limiter`.

mod api;
mod client;
mod convert;
mod credential_cache;
mod credentials;
mod failure;
mod limiter;
mod organization;
mod policy;
mod queue;
mod queue_url;
mod regions;
mod request;
mod retry;
mod session;
mod stacks;
mod stacksets;
mod truncation;

pub use api::{Api, LONGEST_WAIT};
pub use client::{Aws, AwsSettings, CallCounts, Endpoint};
pub use failure::{AwsFailure, FailureKind};
pub use limiter::Priority;
pub use organization::{ACCOUNTS_PER_PAGE, OrganizationIdentity};
// Outside this module, only the test of the IAM templates needs the roles' permissions.
#[cfg(test)]
pub use policy::{QUEUE_CALLS, RoleKind};
pub use queue::QueueReader;
pub use queue_url::EventsQueue;
pub use session::Session;
pub use stacks::PlaceReader;
pub use stacksets::{InstanceFilter, SetDescription, SetReader};
