//! Finds what an all-clear leaves out on purpose: closed regions and excluded accounts.
//!
//! Neither is a blind spot, since most organizations close most regions. But Rollcall knows nothing
//! of the stacks there, so whatever reassures has to say so. Pages and commands all take their
//! sentences from here.

use std::collections::BTreeSet;

use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::snapshot::account::is_closed_and_left_out;
use rollcall_core::model::Region;
use rollcall_core::model::words::{count, list};

use crate::collect::CollectSettings;
use crate::fleet::Fleet;

/// What Rollcall does not see within a place filter, although no read is at fault.
#[derive(Debug, Default)]
pub struct LeftOut {
    /// The regions that a policy closes in at least one account.
    closed_regions: BTreeSet<Region>,
    accounts_with_closed_regions: usize,
    /// The names of the usable accounts that the settings exclude.
    excluded_accounts: Vec<String>,
    is_stacksets_only: bool,
}

impl LeftOut {
    pub fn find(fleet: &Fleet, settings: &CollectSettings, filter: &PlaceFilter) -> Self {
        let directory = &fleet.snapshot.directory;
        let mut left_out = Self::default();
        if !settings.reads_member_accounts {
            left_out.is_stacksets_only = true;
            return left_out;
        }
        if settings.excludes_any_account() {
            for account in directory.accounts() {
                if account.is_usable()
                    && filter.matches_account(&account.id, directory)
                    && !settings.may_enter(account, directory)
                {
                    left_out.excluded_accounts.push(account.name.to_string());
                }
            }
        }

        let mut accounts = Vec::new();
        for inventory in &fleet.snapshot.inventories.all {
            let place = &inventory.place;
            if is_closed_and_left_out(&fleet.snapshot, inventory)
                && filter.matches(place, directory)
                && directory
                    .account(&place.account)
                    .is_some_and(|account| settings.may_enter(account, directory))
            {
                accounts.push(&place.account);
                left_out.closed_regions.insert(place.region.clone());
            }
        }
        // The inventories are sorted by account.
        accounts.dedup();
        left_out.accounts_with_closed_regions = accounts.len();
        left_out
    }

    /// Whether nothing is left out.
    pub fn is_empty(&self) -> bool {
        self.closed_regions.is_empty()
            && self.excluded_accounts.is_empty()
            && !self.is_stacksets_only
    }

    /// Says what is left out, and how to let Rollcall see it.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.is_stacksets_only {
            let sentence = "This leaves out all stacks and exports, because Rollcall enters no \
                            member account. To include them, start it without `--stacksets-only`.";
            sentences.push(sentence.to_owned());
        }
        if !self.closed_regions.is_empty() {
            let accounts = self.accounts_with_closed_regions;
            sentences.push(describe_closed_regions(&self.closed_regions, accounts));
        }
        if !self.excluded_accounts.is_empty() {
            let accounts = count(self.excluded_accounts.len(), "account");
            let names = list(&self.excluded_accounts);
            sentences.push(format!(
                "This leaves out the stacks and exports of {accounts} that the settings exclude \
                 ({names}). To include an account, take it out of `--exclude-accounts` or \
                 `--exclude-ous`."
            ));
        }
        sentences
    }
}

/// Says that `regions` are left out in some accounts, and how to open them to Rollcall.
pub fn describe_closed_regions<'a>(
    regions: impl IntoIterator<Item = &'a Region>,
    account_count: usize,
) -> String {
    let regions = list(regions);
    let accounts = count(account_count, "account");
    format!(
        "This leaves out {regions} in {accounts}, where a service control policy keeps Rollcall \
         from reading stacks. To let it in, exempt the reader role in that policy, and refresh."
    )
}
