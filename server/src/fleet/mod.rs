//! The immutable picture of the organization that requests read, with the indexes that keep them quick.

mod grid;
mod index;
mod query;
mod search;
mod select;
mod sort;
mod summaries;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::Arc;

use self::index::Index;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::model::{SetId, SetSummary, Time};
use crate::records::{Mute, Mutes, OpenFinding};

pub use grid::{Grid, GridAccount, GridTotal, GridUnit};
pub use query::*;
pub use search::Hits;
pub use sort::Sort;
pub use summaries::{AccountSummary, ExportName, SetOrStack};

#[derive(Clone)]
pub struct Fleet {
    pub snapshot: Arc<Snapshot>,
    /// Worst first.
    pub findings: Arc<Vec<Arc<OpenFinding>>>,
    pub mutes: Arc<Mutes>,
    index: Arc<Index>,
}

#[derive(Clone, Debug)]
pub enum SetLookupError {
    NotFound,
    Ambiguous(Vec<SetId>),
}

/// The set with this id, or the only one with this name.
pub fn pick_set<T>(
    sets: impl Iterator<Item = T>,
    summary: impl Fn(&T) -> &SetSummary,
    key: &str,
) -> Result<T, SetLookupError> {
    let mut found: Vec<T> = sets.filter(|set| &*summary(set).id == key || summary(set).name == key).collect();
    match found.len() {
        0 => Err(SetLookupError::NotFound),
        1 => Ok(found.remove(0)),
        _ => Err(SetLookupError::Ambiguous(found.iter().map(|set| summary(set).id.clone()).collect())),
    }
}

impl Fleet {
    pub fn new(snapshot: Arc<Snapshot>, mut findings: Vec<Arc<OpenFinding>>, previous: Option<&Self>) -> Self {
        findings.sort_by_cached_key(|open| {
            let finding = &open.finding;
            (finding.severity, finding.kind, Reverse(finding.extent), finding.subject.name.clone(), finding.id.clone())
        });
        // The links are made anew whenever any instance, stack or account differs.
        let unchanged = previous.filter(|old| Arc::ptr_eq(&old.snapshot.links, &snapshot.links));
        Self {
            index: unchanged.map_or_else(|| Arc::new(Index::new(snapshot.sets.len())), |old| old.index.clone()),
            mutes: previous.map(|old| old.mutes.clone()).unwrap_or_default(),
            findings: Arc::new(findings),
            snapshot,
        }
    }

    pub fn with_mutes(&self, mutes: Arc<Mutes>) -> Self {
        Self { mutes, ..self.clone() }
    }

    /// With its position.
    pub fn find_set(&self, id_or_name: &str) -> Result<(usize, &AssessedSet), SetLookupError> {
        pick_set(self.snapshot.sets.iter().enumerate(), |(_, set)| &set.summary, id_or_name)
    }

    pub fn grid(&self, set: usize) -> &Grid {
        self.index.grids[set].get_or_init(|| Grid::new(&self.snapshot.sets[set], &self.snapshot.directory))
    }

    pub fn open_findings(&self) -> impl Iterator<Item = &OpenFinding> + Clone {
        self.findings.iter().map(Arc::as_ref)
    }

    pub fn finding(&self, id: &str) -> Option<&OpenFinding> {
        self.open_findings().find(|open| open.finding.id == id)
    }

    pub fn findings_on<'a>(&'a self, subject_id: &'a str) -> impl Iterator<Item = &'a OpenFinding> + Clone {
        self.open_findings().filter(move |open| open.finding.subject.id == subject_id)
    }

    pub fn mute_of(&self, open: &OpenFinding) -> Option<&Mute> {
        open.mute(&self.mutes, Time::now())
    }
}
