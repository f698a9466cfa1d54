//! Finds things by part of their name, in any letter case.

use regex::{Regex, RegexBuilder};

use super::summaries::ExportName;
use super::{AccountQuery, Fleet, SetQuery, StackQuery};
use crate::assess::organization::{Area, StackRef};

pub struct Needle(Option<Option<Regex>>);

impl Needle {
    /// An absent or blank one is in everything.
    pub fn new(text: &Option<String>) -> Self {
        let text = text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        Self(text.map(|text| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok()))
    }

    pub fn is_in(&self, haystack: &str) -> bool {
        self.0.as_ref().is_none_or(|pattern| pattern.as_ref().is_some_and(|pattern| pattern.is_match(haystack)))
    }
}

/// The first few matches of one kind, and how many there are.
pub struct Hit<T> {
    pub first: Vec<T>,
    pub total: usize,
}

impl<T: Clone> Hit<T> {
    fn of(all: &[T]) -> Self {
        Self { first: all.iter().take(8).cloned().collect(), total: all.len() }
    }
}

pub struct Hits {
    pub sets: Hit<usize>,
    pub accounts: Hit<usize>,
    pub stacks: Hit<StackRef>,
    pub export_names: Hit<usize>,
}

impl Fleet {
    pub fn search(&self, text: &str) -> Hits {
        let q = Some(text.to_owned());
        Hits {
            sets: Hit::of(&self.select_sets(&SetQuery { q: q.clone(), ..SetQuery::default() })),
            accounts: Hit::of(
                &self.select_accounts(&Area::default(), &AccountQuery { q: q.clone(), ..AccountQuery::default() }),
            ),
            stacks: Hit::of(
                &self.select_stacks(&Area::default(), &StackQuery { q: q.clone(), ..StackQuery::default() }),
            ),
            export_names: Hit::of(&select_export_names(self.export_names(), &q)),
        }
    }
}

/// Positions among `names`.
pub fn select_export_names(names: &[ExportName], q: &Option<String>) -> Vec<usize> {
    let needle = Needle::new(q);
    (0..names.len()).filter(|&at| needle.is_in(&names[at].name)).collect()
}
