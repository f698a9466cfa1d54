//! Rollcall's settings.
//!
//! Each setting is declared once, as a flag with its environment variable. The name of the flag's
//! field is also its key in the settings file, and its doc comment is its help text. The file only
//! supplies defaults for the flags, so a flag or a variable takes precedence over it.

mod alerts;
mod contexts;
mod file;
mod manifest;
mod reading;
mod routes;
mod secret;
mod serving;
mod settings;
mod stacksets;
mod stages;
mod storage;
mod table;
mod teams;
#[cfg(test)]
mod tests;
mod text;
pub mod values;

pub use alerts::AlertFlags;
pub use contexts::{Context, find_context, read_contexts};
pub use file::FileSettings;
pub use manifest::{CUSTOMIZATIONS_PREFIX, Manifest, ManifestSet};
pub use reading::ReadingFlags;
pub use serving::{AuthMode, ServingFlags};
pub use settings::Settings;
pub use storage::StorageFlags;
pub use text::read_text;
