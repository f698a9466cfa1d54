//! The client of Rollcall's API, through which the commands get their answers as `wire` types.

mod answer;
mod calls;
mod connection;
mod error;
mod server_flags;

pub use answer::{Answer, CsvAnswer};
pub use calls::{Client, FindingFilter, GateQuery, HistoryFilter, TargetFilter};
pub use connection::Connection;
pub use error::ClientError;
pub use server_flags::ServerFlags;
