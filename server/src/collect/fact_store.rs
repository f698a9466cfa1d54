//! Holds the result of every read, and remembers which scopes the publisher has yet to take.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use rollcall_core::model::{
    Facts, Moment, Observed, Organization, ReadFailure, ReadState, RevisionId, Scope, SetId, Text,
};
use rollcall_core::records::{SeenTemplate, SeenTemplates, add_seen_template};
use tokio::sync::Notify;

use super::event_log::EventLog;
use super::scope_key::ScopeKey;
use crate::aws::AwsFailure;

/// The latest facts, in memory. Reads write to it, and the publisher takes from it.
///
/// The closures that its methods take run under its lock, so they must not call it again.
#[derive(Default)]
pub struct FactStore {
    contents: Mutex<Contents>,
    /// Wakes the publisher when there is something new to publish.
    pub changed: Notify,
    /// Wakes those who wait for the outcome of a read.
    recorded: Notify,
    /// The id of the organization that the facts are about, once that is known.
    pub organization_id: Mutex<Option<Text>>,
    pub event_log: EventLog,
}

/// The facts and the list of their changes, which share a lock so that they always agree.
#[derive(Default)]
struct Contents {
    facts: Facts,
    changes: FactChanges,
}

/// What has changed since the publisher last took the facts.
#[derive(Default)]
pub struct FactChanges {
    /// The scopes whose read state changed, or that are gone.
    pub reads: BTreeSet<Scope>,
    /// The scopes whose document changed, or that are gone.
    pub documents: BTreeSet<Scope>,
    pub seen_templates: SeenTemplates,
}

impl FactStore {
    /// Runs `inspect` on the facts as they are now.
    pub fn view<T>(&self, inspect: impl FnOnce(&Facts) -> T) -> T {
        inspect(&self.contents.lock().facts)
    }

    /// Returns what is known of a scope, after registering it as [`Self::register`] does.
    pub fn get_or_register<K: ScopeKey>(&self, key: &K) -> Observed<K::Document> {
        let Contents { facts, changes } = &mut *self.contents.lock();
        if facts.get(&key.scope()).is_none() {
            changes.reads.insert(key.scope());
            self.changed.notify_one();
        }
        key.entry(facts).clone()
    }

    /// Lists a new scope as pending, so that it counts as unread and not as absent.
    pub fn register(&self, key: &impl ScopeKey) {
        self.get_or_register(key);
    }

    /// Returns the scope's document, if its latest read succeeded.
    pub fn document_if_read_ok<K: ScopeKey>(&self, key: &K) -> Option<Arc<K::Document>> {
        let facts = &mut self.contents.lock().facts;
        if !facts.get(&key.scope())?.read().is_ok() {
            return None;
        }
        key.entry(facts).data.clone()
    }

    /// Records the outcome of a read, and returns the scope as it then stands.
    ///
    /// Of two reads the one that began later wins, so what is returned may come from another read.
    pub fn record<K: ScopeKey>(
        &self,
        key: &K,
        began: Moment,
        outcome: Result<Arc<K::Document>, AwsFailure>,
    ) -> Observed<K::Document> {
        let Contents { facts, changes } = &mut *self.contents.lock();
        let observed = key.entry(facts);
        let has_document_changed = observed.record(began, outcome.map_err(ReadFailure::from));
        if has_document_changed {
            changes.documents.insert(key.scope());
        }
        changes.reads.insert(key.scope());
        self.changed.notify_one();
        self.recorded.notify_waiters();
        observed.clone()
    }

    /// Returns the organization's tree, after waiting for its first read if that has not ended.
    pub async fn wait_for_organization(&self) -> Option<Arc<Organization>> {
        loop {
            let next_record = self.recorded.notified();
            let observed = self.view(|facts| facts.organization.clone());
            if observed.data.is_some() || observed.read.state != ReadState::Pending {
                return observed.data;
            }
            next_record.await;
        }
    }

    /// Fills in more of a document, without counting as a read of it. Does nothing if the scope has
    /// no document.
    pub fn amend<K: ScopeKey<Document: Clone>>(
        &self,
        key: &K,
        edit: impl FnOnce(&mut K::Document),
    ) {
        let Contents { facts, changes } = &mut *self.contents.lock();
        // The scope may have been removed meanwhile, and `entry` would bring it back.
        if facts.get(&key.scope()).is_none() {
            return;
        }
        let Some(document) = &mut key.entry(facts).data else {
            return;
        };
        let mut edited = K::Document::clone(document);
        edit(&mut edited);
        // An unchanged document keeps its `Arc`, which is what lets its verdicts be reused.
        if **document != edited {
            *document = Arc::new(edited);
            changes.reads.insert(key.scope());
            changes.documents.insert(key.scope());
            self.changed.notify_one();
        }
    }

    /// Records that a revision of a set's template was seen.
    pub fn record_seen_template(&self, set: &SetId, revision: &RevisionId, seen: SeenTemplate) {
        let seen_templates = &mut self.contents.lock().changes.seen_templates;
        add_seen_template(seen_templates, (set.clone(), revision.clone()), seen);
    }

    /// Records a failed read of every list of sets, every set and every inventory. This is for when
    /// nothing at all can be asked of AWS.
    pub fn record_failure_everywhere(&self, began: Moment, failure: &AwsFailure) {
        let Contents { facts, changes } = &mut *self.contents.lock();
        // Whatever the failure was, these scopes themselves were neither denied nor closed.
        let failure = ReadFailure {
            state: ReadState::Error,
            ..failure.clone().into()
        };
        record_failure_unless_closed(&mut facts.set_lists, began, &failure);
        record_failure_unless_closed(&mut facts.stacksets, began, &failure);
        record_failure_unless_closed(&mut facts.inventories, began, &failure);
        changes.reads.extend(facts.scopes());
        self.changed.notify_one();
    }

    /// Removes the scopes that `select` returns.
    pub fn remove_scopes(&self, select: impl FnOnce(&Facts) -> Vec<Scope>) {
        let Contents { facts, changes } = &mut *self.contents.lock();
        for scope in select(facts) {
            facts.remove(&scope);
            changes.reads.insert(scope.clone());
            changes.documents.insert(scope);
            self.changed.notify_one();
        }
    }

    pub fn has_changed_documents(&self) -> bool {
        !self.contents.lock().changes.documents.is_empty()
    }

    /// Returns a copy of the facts, and what has changed in them since the last call. The copy
    /// shares its documents with the original.
    pub fn take_changes(&self) -> (Facts, FactChanges) {
        let Contents { facts, changes } = &mut *self.contents.lock();
        (facts.clone(), std::mem::take(changes))
    }

    /// Replaces all facts with ones that were loaded from the database, and forgets the changes.
    pub fn replace(&self, facts: Facts) {
        *self.contents.lock() = Contents {
            facts,
            changes: FactChanges::default(),
        };
    }
}

/// Records the failure for each scope, except where the region is known to be disabled or denied.
fn record_failure_unless_closed<K, T: PartialEq>(
    scopes: &mut BTreeMap<K, Observed<T>>,
    began: Moment,
    failure: &ReadFailure,
) {
    for observed in scopes.values_mut() {
        if !observed.read.state.is_closed_region() {
            observed.record(began, Err(failure.clone()));
        }
    }
}
