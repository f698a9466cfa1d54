//! The pages about one StackSet. They share the layout `templates/stackset/frame.html`, which has a
//! tab for most of them. Each finds its set by the name or id in its path, called the set's key.

pub mod coverage;
pub mod dependencies;
pub mod drift;
pub mod history;
pub mod instance;
pub mod operation;
pub mod operations;
mod past;
pub mod preflight;
mod preflight_form;
pub mod release;
pub mod revision;
pub mod summary;
mod target_filters;
pub mod targets;
