//! Reads AWS: credentials, paging, rate limits and error classes. The only place where SDK types appear.

mod api;
mod client;
mod convert;
mod credentials;
mod failure;
mod limiter;
mod organization;
mod session;
mod stacks;
mod stacksets;
mod whole;

pub use api::{Api, Audience};
pub use client::{Aws, AwsSettings, Endpoint};
pub use failure::{Failure, FailureKind};
pub use limiter::Priority;
pub use organization::{ACCOUNTS_PER_PAGE, Header};
pub use session::Session;
pub use stacks::PlaceReader;
pub use stacksets::{InstanceFilter, SetReader};
