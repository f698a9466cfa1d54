//! Answers that take a walk over the whole organization, kept until the organization changes.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::{AccountSummary, ExportName, Grid, Unread};
use crate::assess::places::Spot;

const SELECTIONS_KEPT: usize = 24;

pub type Selection = Arc<[Spot]>;

#[derive(Default)]
pub(super) struct Index {
    selections: Mutex<IndexMap<String, Arc<OnceLock<Selection>>>>,
    pub grids: Vec<OnceLock<Grid>>,
    pub accounts: OnceLock<Vec<AccountSummary>>,
    pub export_names: OnceLock<Vec<ExportName>>,
    pub unread: OnceLock<Unread>,
}

impl Index {
    pub fn new(sets: usize) -> Self {
        Self { grids: (0..sets).map(|_| OnceLock::new()).collect(), ..Self::default() }
    }

    /// The rows that `query` selects, worked out once however many readers page through them.
    pub fn select(&self, query: &impl std::fmt::Debug, find: impl FnOnce() -> Vec<Spot>) -> Selection {
        let (key, mut selections) = (format!("{query:?}"), self.selections.lock());
        let slot = selections.shift_remove(&key).unwrap_or_default();
        selections.insert(key, slot.clone());
        if selections.len() > SELECTIONS_KEPT {
            selections.shift_remove_index(0);
        }
        drop(selections);
        slot.get_or_init(|| find().into()).clone()
    }
}
