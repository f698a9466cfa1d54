//! The order of a list: a column's name, with a leading `-` to reverse it.

use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Deserializer};
use strum::VariantArray;

#[derive(Clone, Copy, Debug)]
pub struct Sort<K> {
    pub key: K,
    pub is_reversed: bool,
}

impl<K> Sort<K> {
    pub fn apply<T, V: Ord>(&self, rows: &mut [T], value: impl Fn(&T) -> V) {
        if self.is_reversed {
            rows.sort_by_cached_key(|row| std::cmp::Reverse(value(row)));
        } else {
            rows.sort_by_cached_key(value);
        }
    }
}

impl<'de, K: FromStr + VariantArray + std::fmt::Display> Deserialize<'de> for Sort<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let name = text.strip_prefix('-').unwrap_or(&text);
        let unknown = |_| {
            serde::de::Error::custom(format!("cannot sort by {name:?}; use one of {}", K::VARIANTS.iter().join(", ")))
        };
        Ok(Self { key: name.parse().map_err(unknown)?, is_reversed: name != text })
    }
}
