//! Delivers the outbox, at least once and in order for each finding. Routes do not wait for each other.

mod courier;
mod message;
mod pagerduty;
mod queue;
mod slack;
mod state;
mod story;
mod webhook;

pub use courier::deliver_forever;
pub use state::{Deliveries, Delivery};
pub use webhook::{Webhook, WebhookSettings};
