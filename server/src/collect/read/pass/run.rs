//! Takes a pass through its steps, and reads the organization's tree on the way.

use std::sync::Arc;

use futures::future::join_all;
use parking_lot::Mutex;
use rollcall_core::assess::organization::Directory;
use rollcall_core::model::{Account, Facts, ListedSet, Moment, Organization, OuId};

use super::context::Pass;
use super::members::empty_places_with_instances;
use super::options::{PassOptions, Thoroughness};
use crate::aws::{AwsFailure, OrganizationIdentity};
use crate::collect::read::pending_reads::{Importance, PendingReads, QUIET_TIMEOUT};
use crate::collect::read::queue::ReadKey;
use crate::collect::read::reader::{Reader, Verification, WrongOrganization};
use crate::collect::read::tags::{TagSelection, carry_over_owner_tags, read_owner_tags};
use crate::collect::read::templates::{UnreadTemplates, read_member_templates};
use crate::collect::read::tree::{has_account, read_tree};
use crate::collect::scope_key::OrganizationKey;

/// Runs one pass. Returns when everything has been read, or when only stragglers are left.
///
/// The stragglers go on in the background, and the caller can wait for them through the result.
pub async fn read_everything(
    reader: &Arc<Reader>,
    options: PassOptions,
) -> Result<PendingReads, WrongOrganization> {
    let began = Moment::now();
    reader.aws.prepare_for_pass();
    reader.queue.forget_completed_listings();
    if options.thoroughness != Thoroughness::Tree {
        reader.pass_progress.reset();
    }

    let stored_tree = reader.fact_store.get_or_register(&OrganizationKey).data;
    let mut organizations_failure = None;
    let identity = match (reader.verify_organization().await?, &stored_tree) {
        (Verification::Confirmed(identity), _) => identity,
        // Organizations alone may be down. If the credentials were verified before, the accounts
        // that were there last time can still be read.
        (Verification::Unanswered(failure), Some(stored_tree)) if reader.is_verified() => {
            organizations_failure = Some(failure);
            identity_from_tree(stored_tree)
        }
        (Verification::Unanswered(failure), _) => {
            reader.fact_store.record_failure_everywhere(began, &failure);
            reader
                .fact_store
                .record(&OrganizationKey, began, Err(failure));
            return Ok(PendingReads::default());
        }
    };

    let pass = Pass::prepare(reader, identity, options).await;
    pass.run(began, stored_tree, organizations_failure).await;
    Ok(pass.pending_reads.clone())
}

impl Pass {
    /// Creates the pass, and finds out the caller's regions.
    async fn prepare(
        reader: &Arc<Reader>,
        identity: OrganizationIdentity,
        options: PassOptions,
    ) -> Arc<Self> {
        let mut pass = Self {
            reader: reader.clone(),
            identity,
            options,
            // These stay only if the caller's own regions are not known and cannot be listed.
            caller_regions: reader.aws.default_regions(),
            pending_reads: PendingReads::default(),
            claimed_scopes: Mutex::default(),
            empty_places_with_instances: reader.fact_store.view(empty_places_with_instances),
        };
        pass.caller_regions = pass.read_regions_if_due(&pass.identity.caller).await;
        Arc::new(pass)
    }

    /// Starts each read as soon as what it needs is known.
    ///
    /// `organizations_failure` is set if Organizations has just failed to answer. The tree is then
    /// not walked, and the pass goes by the stored one.
    async fn run(
        self: &Arc<Self>,
        began: Moment,
        stored_tree: Option<Arc<Organization>>,
        organizations_failure: Option<AwsFailure>,
    ) {
        // 1. The caller's own sets need no tree.
        let caller_sets = self.spawn(Importance::Essential, self.clone().read_caller_sets());

        // 2. Walk the tree. Each member account is started as soon as it is seen.
        let outcome = match organizations_failure {
            Some(failure) => Err(failure),
            None => self.read_and_complete_tree(stored_tree.as_deref()).await,
        };
        // The lists of sets are registered before the tree can be published, so that none is ever
        // missing without being known to be.
        if let Ok(tree) = &outcome {
            for admin_place in self.expected_admin_places(&Directory::new(tree.clone())) {
                self.reader.fact_store.register(&admin_place);
            }
        }
        let observed_tree = self.reader.record(&OrganizationKey, began, outcome);

        // 3. Start what needs the whole tree. If the walk failed, this is the last good tree.
        let directory = observed_tree
            .data
            .map(|tree| Arc::new(Directory::new(tree)));
        if let Some(directory) = &directory {
            for account in self.accounts_to_enter(directory) {
                self.start_account(account);
            }
            let other_sets = self.clone().read_other_sets(caller_sets, directory.clone());
            self.spawn(Importance::Essential, other_sets);
            let importance = self.importance_of_detail(&ReadKey::OwnerTags);
            self.spawn(importance, self.clone().read_tags());
        }
        self.pending_reads.wait_until_done_or_quiet().await;

        // 4. It takes both a set and its stacks to know which templates are needed.
        self.read_templates_of_all_sets().await;

        // 5. Only a tree that has just been read can show that something has gone.
        if let Some(directory) = &directory
            && observed_tree.read.is_ok()
        {
            self.remove_vanished_scopes(directory);
        }
    }

    /// Reads the tree, and fills in from earlier reads what the walk does not give.
    async fn read_and_complete_tree(
        self: &Arc<Self>,
        stored_tree: Option<&Organization>,
    ) -> Result<Arc<Organization>, AwsFailure> {
        let mut tree = self.walk_tree().await?;
        if let Some(stored_tree) = stored_tree {
            // An account that moves between OUs during the walk can be missed. It must not be taken
            // to have left, so a second walk confirms any loss.
            if has_lost_an_account(stored_tree, &tree) {
                tree = self.walk_tree().await?;
            }
            if tree.delegates_error.is_some() {
                tree.delegates.clone_from(&stored_tree.delegates);
            }
        }
        if let Some(tag_key) = self.reader.settings.declarations.teams.owner_tag.as_deref() {
            // Tags may have come in during the walk, so they are taken from the latest facts.
            let latest_tree = self
                .reader
                .fact_store
                .get_or_register(&OrganizationKey)
                .data;
            tree.owner_tags = Some(carry_over_owner_tags(
                tag_key,
                latest_tree.as_deref(),
                &tree,
            ));
        }
        Ok(Arc::new(tree))
    }

    async fn walk_tree(self: &Arc<Self>) -> Result<Organization, AwsFailure> {
        read_tree(&self.reader.aws, &self.identity, &|account, lineage| {
            self.start_account_if_included(account, lineage)
        })
        .await
    }

    fn start_account_if_included(self: &Arc<Self>, account: &Account, lineage: &[OuId]) {
        if self.reader.settings.may_enter_below(account, lineage) {
            self.start_account(&account.id);
        }
    }

    async fn read_tags(self: Arc<Self>) {
        let selection = if self.is_refresh_or_full() {
            TagSelection::All
        } else {
            TagSelection::Unknown
        };
        read_owner_tags(&self.reader, selection, &self.pending_reads).await;
    }

    /// Starts reading the templates of every set's stacks, and waits for them for a limited time.
    async fn read_templates_of_all_sets(self: &Arc<Self>) {
        let listed_sets = self.reader.fact_store.view(Facts::listed_sets);
        let mut reads = Vec::new();
        for listed in listed_sets.into_values() {
            let read = self.spawn(Importance::Straggler, self.clone().read_templates(listed));
            reads.push(read.wait());
        }
        // Those that take longer go on in the background.
        let _ = tokio::time::timeout(QUIET_TIMEOUT, join_all(reads)).await;
    }

    async fn read_templates(self: Arc<Self>, listed: ListedSet) {
        let unread = if self.is_refresh_or_full() {
            UnreadTemplates::Retry
        } else {
            UnreadTemplates::Skip
        };
        read_member_templates(&self.reader, &listed, unread).await;
    }
}

fn has_lost_an_account(old_tree: &Organization, new_tree: &Organization) -> bool {
    old_tree
        .accounts
        .iter()
        .any(|account| !has_account(new_tree, &account.id))
}

fn identity_from_tree(tree: &Organization) -> OrganizationIdentity {
    OrganizationIdentity {
        id: tree.id.clone(),
        partition: tree.partition.clone(),
        management_account: tree.management_account.clone(),
        caller: tree.caller.clone(),
    }
}
