//! A set's revisions, and which instances run each.

use std::cmp::Reverse;

use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::records::StoredText;

use super::overview_cache::Revisions;
use super::releases::Releases;
use crate::wire::Revision;

/// Lists the set's present revision, those that are stored, and those that its instances run.
pub fn list_revisions(set: &AssessedSet, releases: &Releases) -> Revisions {
    let stored_revisions = &releases.stored_revisions;
    let present = set.present_revision();

    // The stored revisions and the present one are listed even if no instance runs them.
    let mut usages = set.revision_usage().by_revision.clone();
    let stored_ids = stored_revisions.iter().map(|stored| &stored.id);
    for id in stored_ids.chain(present) {
        usages.entry(id.clone()).or_default();
    }
    let unknown = set.revision_usage().unknown;

    let is_set_unread = !set.rollout().is_confirmed();
    let way_back = releases.earlier.way_back();

    let mut rows = Vec::new();
    for (id, usage) in &usages {
        let stored = stored_revisions.iter().find(|stored| stored.id == *id);
        let completion = stored.and_then(|stored| stored.completion.as_ref());
        let is_present = present == Some(id);
        let has_doubtful_text =
            stored.is_some_and(|stored| stored.text == StoredText::MayBeDamaged);
        rows.push(Revision {
            id: id.to_string(),
            is_present,
            is_count_complete: unknown == 0 && !is_set_unread,
            may_be_damaged: has_doubtful_text && !is_present,
            instances: usage.instances,
            accounts: usage.accounts,
            first_seen_at: stored.map(|stored| stored.first_seen_at),
            complete_at: completion.map(|completion| completion.at),
            is_way_back: way_back.is_some_and(|release| release.details.revision == *id),
            restore: releases.restore_revision(id).map(Into::into),
        });
    }
    rows.sort_by_key(|row| Reverse((row.is_present, row.first_seen_at)));
    Revisions {
        rows,
        unknown,
        is_set_unread,
    }
}
