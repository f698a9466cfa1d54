//! Reads the tag that names each account's team.
//!
//! That takes a call for each account, so the tree is recorded without waiting for it, and the tags
//! are added as they come in.

use futures::future::join_all;
use rollcall_core::model::{AccountId, Organization, OwnerTags};

use super::pending_reads::PendingReads;
use super::queue::{Depth, ReadKey};
use super::reader::Reader;
use super::tree::has_account;
use crate::aws::Priority;
use crate::collect::scope_key::OrganizationKey;

/// The tags of this many accounts are read at a time, and then recorded together.
const ACCOUNTS_PER_BATCH: usize = 50;

/// Whose tags to read.
#[derive(Clone, Copy, PartialEq)]
pub enum TagSelection {
    /// Those of the accounts that have never been read, or of all if the last attempt had a
    /// failure.
    Unknown,
    All,
}

/// Reads the owner tags of the selected accounts into the tree. Each batch is reported to
/// `pending_reads` as progress.
pub async fn read_owner_tags(
    reader: &Reader,
    selection: TagSelection,
    pending_reads: &PendingReads,
) {
    let depth = match selection {
        TagSelection::Unknown => Depth::Usual,
        TagSelection::All => Depth::Thorough,
    };
    reader
        .queue
        .run(ReadKey::OwnerTags, depth, || {
            read_in_batches(reader, selection, pending_reads)
        })
        .await;
}

/// Reads the owner tag of one account into the tree.
pub async fn read_owner_tag(reader: &Reader, account: &AccountId) {
    let key = ReadKey::OwnerTag(account.clone());
    reader
        .queue
        .run(key, Depth::Usual, || read_and_record_tag(reader, account))
        .await;
}

async fn read_and_record_tag(reader: &Reader, account: &AccountId) {
    let Some(tree) = reader.fact_store.document_if_read_ok(&OrganizationKey) else {
        return;
    };
    let Some(known_tags) = &tree.owner_tags else {
        return;
    };
    let session = reader.aws.session(&tree.caller, Priority::Routine);
    let answer = session.read_account_tag(account, &known_tags.key).await;
    reader.fact_store.amend(&OrganizationKey, |latest_tree| {
        let Some(tags) = &mut latest_tree.owner_tags else {
            return;
        };
        match answer {
            Ok(value) => {
                tags.values.insert(account.clone(), value);
            }
            Err(failure) => tags.error = Some(failure.into_partial(tags.error.as_ref())),
        }
    });
}

async fn read_in_batches(reader: &Reader, selection: TagSelection, pending_reads: &PendingReads) {
    let Some(tree) = reader.fact_store.document_if_read_ok(&OrganizationKey) else {
        return;
    };
    // The tree has no tags at all if no owner tag is configured.
    let Some(known_tags) = &tree.owner_tags else {
        return;
    };
    let due_accounts = select_accounts(&tree, known_tags, selection);
    let session = reader.aws.session(&tree.caller, Priority::Routine);
    let mut first_failure = None;

    for batch in due_accounts.chunks(ACCOUNTS_PER_BATCH) {
        let answers = join_all(
            batch
                .iter()
                .map(|id| session.read_account_tag(id, &known_tags.key)),
        )
        .await;
        let mut values = Vec::new();
        for (&id, answer) in batch.iter().zip(answers) {
            match answer {
                Ok(value) => values.push((id.clone(), value)),
                Err(failure) => {
                    first_failure
                        .get_or_insert_with(|| failure.into_partial(known_tags.error.as_ref()));
                }
            }
        }
        let has_every_call_failed = values.is_empty();

        reader.fact_store.amend(&OrganizationKey, |latest_tree| {
            if let Some(tags) = &mut latest_tree.owner_tags {
                tags.values.extend(values);
                tags.error.clone_from(&first_failure);
            }
        });
        pending_reads.report_progress();
        // The remaining calls would be refused too.
        if has_every_call_failed {
            return;
        }
    }
}

/// Returns the accounts to read, beginning with those whose tag has never been read.
fn select_accounts<'a>(
    tree: &'a Organization,
    known_tags: &OwnerTags,
    selection: TagSelection,
) -> Vec<&'a AccountId> {
    let all_ids = tree.accounts.iter().map(|account| &account.id);
    let (known_ids, mut selected): (Vec<_>, Vec<_>) =
        all_ids.partition(|id| known_tags.values.contains_key(*id));
    if selection == TagSelection::All || known_tags.error.is_some() {
        selected.extend(known_ids);
    }
    selected
}

/// Returns the tags that a newly read tree starts with: those of the stored tree, for the accounts
/// that are still there. They are dropped if they were read for another key.
pub fn carry_over_owner_tags(
    key: &str,
    stored_tree: Option<&Organization>,
    new_tree: &Organization,
) -> OwnerTags {
    let stored_tags = stored_tree.and_then(|tree| tree.owner_tags.as_ref());
    let mut tags = match stored_tags {
        Some(stored_tags) if stored_tags.key == key => stored_tags.clone(),
        _ => OwnerTags {
            key: key.into(),
            ..OwnerTags::default()
        },
    };
    tags.values.retain(|id, _| has_account(new_tree, id));
    tags
}
