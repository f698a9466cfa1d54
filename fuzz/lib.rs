//! Compiles Rollcall's template code on its own for the fuzz targets. Instrumenting the rest of the
//! product, with its AWS SDK, would take long and find nothing.

#[path = "../core/src/model/hashing.rs"]
mod hashing;
#[path = "../core/src/assess/template/mod.rs"]
pub mod template;
#[path = "../core/src/model/words.rs"]
pub mod words;

/// Stands in for the core crate's `model`, with only what the template code uses of it.
mod model {
    pub use crate::hashing::hash_of;
    pub use crate::words;
    pub type Text = smol_str::SmolStr;
}
