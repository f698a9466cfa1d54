//! Reads every administrator's lists of sets during a pass, and then the sets themselves.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use rollcall_core::assess::organization::Directory;
use rollcall_core::model::{AdminPlace, Facts, ListedSet};

use super::context::{Pass, ReadEnded};
use crate::aws::Priority;
use crate::collect::read::history::explain_gaps;
use crate::collect::read::pending_reads::Importance;
use crate::collect::read::plan::ReadPurpose;
use crate::collect::read::queue::ReadKey;
use crate::collect::read::set_list::read_set_list;
use crate::collect::read::stackset::read_set;
use crate::collect::settings::Administrator;

/// How many sets of one list are read at a time. This is enough to keep the administrator's rate
/// limit full, and few enough that each set is done soon after it is begun.
const SETS_AT_ONCE: usize = 16;

impl Pass {
    /// Returns every place that should have a list of sets.
    pub(super) fn expected_admin_places(&self, directory: &Directory) -> HashSet<AdminPlace> {
        let mut administrators = self.reader.settings.other_administrators(directory);
        administrators.push(Administrator::as_itself(&self.identity.caller));

        let mut admin_places = HashSet::new();
        for administrator in administrators {
            for region in self.known_regions(&administrator.account) {
                admin_places.insert(administrator.in_region(region));
            }
        }
        admin_places
    }

    /// Reads the sets that the caller lists as its own.
    pub(super) async fn read_caller_sets(self: Arc<Self>) {
        self.read_administrator(Administrator::as_itself(&self.identity.caller))
            .await;
    }

    /// Reads the sets of all other administrators. Once the caller's are read too, it starts to
    /// search the history of any set that lacks an instance.
    pub(super) async fn read_other_sets(
        self: Arc<Self>,
        caller_sets: ReadEnded,
        directory: Arc<Directory>,
    ) {
        let administrators = self.reader.settings.other_administrators(&directory);
        let at_once = self.reader.aws.settings.max_in_flight;
        stream::iter(administrators)
            .for_each_concurrent(at_once, |administrator| {
                self.read_administrator(administrator)
            })
            .await;
        caller_sets.wait().await;

        let listed_sets = self.reader.fact_store.view(Facts::listed_sets);
        for (id, listed) in listed_sets {
            let importance = self.importance_of_detail(&ReadKey::History(id));
            let reader = self.reader.clone();
            let directory = directory.clone();
            self.spawn(importance, async move {
                explain_gaps(&reader, &listed, &directory).await
            });
        }
    }

    async fn read_administrator(self: &Arc<Self>, administrator: Administrator) {
        let regions = if administrator.account == self.identity.caller {
            self.caller_regions.clone()
        } else {
            self.read_regions_if_due(&administrator.account).await
        };
        let mut reads = Vec::new();
        for region in regions {
            reads.push(self.read_admin_place(administrator.in_region(region)));
        }
        join_all(reads).await;
    }

    /// Reads one list of sets, and then the sets in it.
    async fn read_admin_place(self: &Arc<Self>, admin_place: AdminPlace) {
        if self.is_worth_trying(&admin_place) && !self.may_leave_to_straggler(&admin_place) {
            read_set_list(&self.reader, &admin_place, Priority::Routine).await;
        }
        // If the list was skipped or has failed, the sets in its last good version are read.
        let sets = self.claim_sets_listed_at(&admin_place);
        stream::iter(sets)
            .for_each_concurrent(SETS_AT_ONCE, |listed| self.start_set(listed).wait())
            .await;
    }

    /// Takes on the sets in one list that are still to be read. Several administrators can list the
    /// same set, and only the first of them gets it.
    fn claim_sets_listed_at(&self, admin_place: &AdminPlace) -> Vec<ListedSet> {
        let summaries = self
            .reader
            .fact_store
            .get_or_register(admin_place)
            .data
            .unwrap_or_default();
        // Most lists are empty, and then the sets of all lists need not be gathered.
        if summaries.is_empty() {
            return Vec::new();
        }
        let mut listed_sets = self.reader.fact_store.view(Facts::listed_sets);
        let mut claimed = Vec::new();
        for summary in summaries.iter() {
            if self.claim(&summary.id)
                && !self.may_leave_to_straggler(&summary.id)
                && let Some(listed) = listed_sets.remove(&summary.id)
            {
                // A new set is pending from now on, which makes the poller leave it to this pass.
                self.reader.fact_store.register(&summary.id);
                claimed.push(listed);
            }
        }
        claimed
    }

    fn start_set(self: &Arc<Self>, listed: ListedSet) -> ReadEnded {
        self.spawn(Importance::Essential, self.clone().read_set(listed))
    }

    async fn read_set(self: Arc<Self>, listed: ListedSet) {
        let purpose = if self.is_full() {
            ReadPurpose::Full
        } else {
            ReadPurpose::Pass
        };
        read_set(&self.reader, &listed, purpose).await;
    }
}
