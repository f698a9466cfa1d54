//! The fleet: a snapshot together with its findings, its mutes and its caches.

use std::sync::Arc;

use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::snapshot::account::AccountReport;
use rollcall_core::assess::snapshot::account_findings::AccountFindings;
use rollcall_core::assess::snapshot::{OperationRef, Snapshot};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{AccountId, Operation, Time};
use rollcall_core::records::{Mute, Mutes, OpenFinding, Severity};

use super::account_summary::{AccountSummary, summarize_accounts};
use super::export_names::{ExportName, gather_export_names};
use super::grid::Grid;
use super::index::Index;
use super::narrowing::NarrowedViews;
use super::rank::sort_worst_first;
use super::repeats::{Repeats, find_repeats};
use super::selections::SelectionKey;
use super::set_lookup::{SetLookupError, pick_set};
use super::unread::UnreadReport;

/// Everything that is known of the organization at one moment. It is cheap to clone.
#[derive(Clone)]
pub struct Fleet {
    pub snapshot: Arc<Snapshot>,
    /// The open findings, worst first.
    pub findings: Arc<Vec<Arc<OpenFinding>>>,
    pub mutes: Arc<Mutes>,
    /// Whether the sets and findings cover only some of the accounts. See [`Fleet::within`].
    pub is_narrowed: bool,
    pub(super) index: Arc<Index>,
    narrowed_views: NarrowedViews,
    account_findings: Arc<AccountFindings>,
    repeats: Arc<Repeats>,
}

impl Fleet {
    /// Builds the fleet that follows `previous`. It takes over the mutes of `previous`, and also
    /// its index if nothing that the index depends on has changed.
    pub fn new(
        snapshot: Arc<Snapshot>,
        findings: Vec<Arc<OpenFinding>>,
        previous: Option<&Self>,
    ) -> Self {
        let findings = sort_worst_first(&findings);
        let account_findings = AccountFindings::new(findings.iter().map(|open| &open.finding));
        let index = match previous {
            Some(previous) if can_share_index(&previous.snapshot, &snapshot) => {
                previous.index.clone()
            }
            _ => Arc::new(Index::new(snapshot.sets.len())),
        };
        let mutes = previous.map(|previous| previous.mutes.clone());
        Self {
            snapshot,
            repeats: Arc::new(find_repeats(&findings)),
            findings: Arc::new(findings),
            mutes: mutes.unwrap_or_default(),
            is_narrowed: false,
            index,
            narrowed_views: NarrowedViews::new(),
            account_findings: Arc::new(account_findings),
        }
    }

    /// Returns the same fleet with other mutes.
    pub fn with_mutes(&self, mutes: Arc<Mutes>) -> Self {
        Self {
            mutes,
            ..self.clone()
        }
    }

    /// Returns the fleet as a team, an OU or one account sees it: its sets and findings cover only
    /// the accounts that `filter` selects.
    ///
    /// The filter's region plays no part. Stacks and exports are not narrowed, so their lists still
    /// have to be given the filter.
    pub fn within(self: &Arc<Self>, filter: &PlaceFilter) -> Arc<Self> {
        let Some(accounts) = filter.accounts(&self.snapshot.directory) else {
            return self.clone();
        };
        let view =
            self.narrowed_views
                .get_or_compute(filter, &accounts, &self.snapshot, &self.findings);
        let index = Arc::new(Index::new(view.snapshot.sets.len()));
        Arc::new(Self {
            snapshot: view.snapshot,
            repeats: Arc::new(find_repeats(&view.findings)),
            findings: view.findings,
            is_narrowed: true,
            index,
            ..Self::clone(self)
        })
    }

    /// Finds the set with this id, or the only one with this name. Returns its index and the set.
    pub fn find_set(&self, id_or_name: &str) -> Result<(usize, &AssessedSet), SetLookupError> {
        let sets = self.snapshot.sets.iter().enumerate();
        pick_set(sets, |(_, set)| &set.summary, id_or_name)
    }

    /// Returns the operation that `row` refers to, and the set that it belongs to.
    pub fn operation(&self, row: OperationRef) -> (&AssessedSet, &Operation) {
        let set = &self.snapshot.sets[row.set_index];
        (set, &set.operations()[row.operation_index])
    }

    /// Returns one set's targets as a table of accounts by regions.
    pub fn grid(&self, set_index: usize) -> &Grid {
        let set = &self.snapshot.sets[set_index];
        self.index.grids[set_index].get_or_init(|| Grid::new(set, &self.snapshot.directory))
    }

    /// Reports whether one account has everything that it should have.
    pub fn account_report<'a>(&'a self, id: &'a AccountId) -> AccountReport<'a> {
        AccountReport::new(id, &self.snapshot, &self.account_findings)
    }

    /// Returns the totals of each account, in the order of the directory's accounts.
    pub fn account_summaries(&self) -> &[AccountSummary] {
        self.index
            .account_summaries
            .get_or_init(|| summarize_accounts(&self.snapshot))
    }

    /// Returns every export name in the organization, most pinned first.
    pub fn export_names(&self) -> &Arc<[ExportName]> {
        self.index
            .export_names
            .get_or_init(|| gather_export_names(&self.snapshot, &PlaceFilter::default()).into())
    }

    /// Returns the export names in the places that `filter` selects, most pinned first.
    pub fn export_names_in(&self, filter: &PlaceFilter) -> Arc<[ExportName]> {
        if filter.matches_everything() {
            return self.export_names().clone();
        }
        let key = SelectionKey::ExportNames(filter.into());
        self.index
            .filtered_export_names
            .get_or_compute(key, || gather_export_names(&self.snapshot, filter))
    }

    /// Returns the report on what could not be read.
    pub fn unread(&self) -> &UnreadReport {
        self.index
            .unread
            .get_or_init(|| UnreadReport::new(&self.snapshot))
    }

    /// Returns the open findings, worst first, including those that are muted.
    pub fn open_findings(&self) -> impl Iterator<Item = &OpenFinding> + Clone {
        self.findings.iter().map(Arc::as_ref)
    }

    /// Returns the findings that a list of things to do shows, worst first. It leaves out the facts
    /// about sets, and each finding that only repeats another.
    pub fn things_to_do(&self) -> impl Iterator<Item = &OpenFinding> + Clone {
        self.open_findings().filter(|open| {
            !open.finding.kind.is_fact_about_set() && self.original_of(open).is_none()
        })
    }

    /// Returns the things to do that need attention.
    pub fn alarms(&self) -> impl Iterator<Item = &OpenFinding> + Clone {
        self.things_to_do().filter(|open| self.is_alarm(open))
    }

    /// Whether the finding is critical or a warning, and is not muted.
    pub fn is_alarm(&self, open: &OpenFinding) -> bool {
        open.finding.severity != Severity::Info && self.mute_of(open).is_none()
    }

    /// Returns the finding that `open` only repeats. A muted finding stands for no other, because
    /// its mute does not silence the other.
    pub fn original_of(&self, open: &OpenFinding) -> Option<&OpenFinding> {
        let original = self.repeats.get(&open.finding.id)?;
        match self.mute_of(original) {
            Some(_) => None,
            None => Some(original),
        }
    }

    /// Returns the open finding with this id.
    pub fn finding(&self, id: &str) -> Option<&OpenFinding> {
        self.open_findings()
            .find(|open| open.finding.id.as_str() == id)
    }

    /// Returns the open findings about one set, stack or account.
    pub fn findings_on<'a>(
        &'a self,
        subject_id: &'a str,
    ) -> impl Iterator<Item = &'a OpenFinding> + Clone {
        self.open_findings()
            .filter(move |open| open.finding.subject.id == subject_id)
    }

    /// Returns the mute that silences this finding at present, if there is one.
    pub fn mute_of(&self, open: &OpenFinding) -> Option<&Mute> {
        open.active_mute(&self.mutes, Time::now())
    }
}

/// Whether an index that was built for `old` is also right for `new`.
fn can_share_index(old: &Snapshot, new: &Snapshot) -> bool {
    // A snapshot gets new links whenever any instance, stack or account differs, and new
    // inventories whenever the time of a read does.
    Arc::ptr_eq(&old.links, &new.links)
        && Arc::ptr_eq(&old.inventories, &new.inventories)
        && old.blind_spots == new.blind_spots
}
