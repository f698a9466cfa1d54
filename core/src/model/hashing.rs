//! A quick hash of any value. The fuzz targets compile this file too, so it uses only `std`.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Hashes `parts` for comparisons within one build. The hash may differ in another release of
/// Rust, so it must not be stored.
pub fn hash_of(parts: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}
