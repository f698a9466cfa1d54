//! Finds out in which regions a pass reads each account.

use rollcall_core::model::{AccountId, LatestRead, Region};

use super::context::Pass;
use crate::collect::read::regions::read_enabled_regions;

impl Pass {
    /// Returns the regions to read in an account, without asking AWS.
    ///
    /// Those are the configured regions, or else the ones last listed for the account, or else the
    /// caller's.
    pub(super) fn known_regions(&self, account: &AccountId) -> Vec<Region> {
        if let Some(configured) = &self.reader.settings.regions {
            return configured.clone();
        }
        let listed = self
            .reader
            .fact_store
            .view(|facts| facts.regions.get(account)?.data.clone());
        match listed {
            Some(regions) => regions.to_vec(),
            None => self.caller_regions.clone(),
        }
    }

    /// Returns the regions to read in an account, after listing them anew if that is due.
    pub(super) async fn read_regions_if_due(&self, account: &AccountId) -> Vec<Region> {
        if self.reader.settings.regions.is_none() {
            let last_read = self.reader.fact_store.get_or_register(account).read;
            if self.is_region_list_due(&last_read) {
                // Boxing keeps this future small, since a pass holds one for every account.
                Box::pin(read_enabled_regions(&self.reader, account)).await;
            }
        }
        self.known_regions(account)
    }

    fn is_region_list_due(&self, last_read: &LatestRead) -> bool {
        if !last_read.is_ok() {
            return true;
        }
        // Regions are seldom enabled, so a scheduled pass asks only where it has no answer.
        if !self.is_refresh_or_full() {
            return false;
        }
        // An account can be both a member and an administrator, and is asked only once in a pass.
        match (last_read.tried_at, self.options.last_pass_ended_at) {
            (Some(tried_at), Some(last_pass_ended_at)) => tried_at <= last_pass_ended_at,
            (Some(_), None) => false,
            (None, _) => true,
        }
    }
}
