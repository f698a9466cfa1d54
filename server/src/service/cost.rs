//! Estimates how many AWS calls a day watching takes while nothing changes. Each call is a
//! CloudTrail event.

use std::time::Duration;

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::model::{DAY, HOUR, PASSES_PER_EMPTY_PLACE_READ};

use super::viewer::Viewer;
use crate::aws::ACCOUNTS_PER_PAGE;
use crate::collect::read::watched_admin_places;

/// How many stacks or instances AWS returns in one page.
const ITEMS_PER_PAGE: usize = 100;
/// The calls that a read of the tree makes once, whatever the tree's size.
const FIXED_TREE_CALLS: usize = 4;
/// Each OU, and the root, is asked for its accounts and for its OUs.
const CALLS_PER_PARENT: usize = 2;
/// The calls that a full pass adds for each set, besides listing its instances.
const FULL_PASS_CALLS_PER_SET: usize = 2;

/// The estimated number of calls a day, by what makes them.
pub struct DailyCalls {
    pub passes: usize,
    pub polls: usize,
    /// What full passes take beyond an ordinary pass.
    pub full_passes: usize,
    /// Assuming the reader role, which lasts for an hour or until the next pass.
    pub roles: usize,
}

impl DailyCalls {
    /// Estimates the calls from the organization's present size and the configured intervals.
    pub fn estimate(viewer: &Viewer) -> Self {
        let snapshot = &viewer.fleet.snapshot;
        let settings = viewer.settings();
        let status = viewer.published().status();
        let accounts = snapshot.directory.accounts().len();
        let sets = snapshot.sets.len();
        let set_lists = watched_admin_places(&viewer.service.collector.reader).len();
        let places = PlaceCounts::new(snapshot);

        // An ordinary pass reads the empty places in turns, and a full pass reads them all.
        let stack_calls = places.stack_pages + places.empty / PASSES_PER_EMPTY_PLACE_READ as usize;
        let pass_calls = count_tree_calls(&snapshot.directory) + stack_calls + set_lists + sets;
        let pass_period = settings.pass_interval + status.progress.last_pass_duration();

        let mut full_pass_calls = places.empty + places.exports;
        for set in &snapshot.sets {
            full_pass_calls += FULL_PASS_CALLS_PER_SET + count_pages(set.instances().len());
        }
        // Unless the regions are configured, each account is asked which ones it has enabled.
        if settings.regions.is_none() {
            full_pass_calls += accounts;
        }

        Self {
            passes: per_day(pass_calls, pass_period),
            polls: per_day(set_lists, settings.poll_interval)
                + per_day(sets, status.slowest_poll_interval),
            full_passes: per_day(full_pass_calls, settings.full_pass_interval),
            roles: per_day(accounts, pass_period.max(HOUR)),
        }
    }

    pub fn total(&self) -> usize {
        self.passes + self.polls + self.full_passes + self.roles
    }
}

/// What there is to read in the places whose regions are open.
#[derive(Default)]
struct PlaceCounts {
    /// How many places hold nothing.
    empty: usize,
    /// How many pages the stacks of the other places take.
    stack_pages: usize,
    /// How many exports there are. A full pass asks for the importers of each.
    exports: usize,
}

impl PlaceCounts {
    fn new(snapshot: &Snapshot) -> Self {
        let mut counts = Self::default();
        for inventory in &snapshot.inventories.all {
            if inventory.observed.read.state.is_closed_region() {
                continue;
            }
            if inventory.observed.is_empty() {
                counts.empty += 1;
            } else {
                counts.stack_pages += count_pages(inventory.stacks().len());
                counts.exports += inventory.exports().len();
            }
        }
        counts
    }
}

fn count_tree_calls(directory: &Directory) -> usize {
    // The root is a parent too.
    let parents = directory.organization.units.len() + 1;
    let further_account_pages = directory.accounts().len() / ACCOUNTS_PER_PAGE;
    FIXED_TREE_CALLS + CALLS_PER_PARENT * parents + further_account_pages
}

/// How many calls it takes to list `items`. Even an empty list takes one.
fn count_pages(items: usize) -> usize {
    items.div_ceil(ITEMS_PER_PAGE).max(1)
}

/// How many calls a day it takes to make `calls` once in every `period`.
fn per_day(calls: usize, period: Duration) -> usize {
    (calls as f64 * DAY.div_duration_f64(period)) as usize
}
