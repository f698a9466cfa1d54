//! Tells whether a read has found a change that an event should have announced.

use std::collections::HashMap;

use rollcall_core::model::{
    AdminPlace, Facts, Inventory, OperationId, OperationStatus, Organization, Place, SetId,
    SetSummary, StackSet,
};
use rollcall_core::records::EventSource;

use crate::collect::scope_key::{OrganizationKey, ScopeKey};

/// A scope about whose changes AWS sends events.
pub trait Announced: ScopeKey {
    /// Whether the documents differ in something that AWS sends an event about.
    fn has_changed(old: &Self::Document, new: &Self::Document) -> bool;

    /// Returns where that event would come from, or `None` if the scope has gone.
    fn event_source(&self, facts: &Facts) -> Option<EventSource>;
}

impl Announced for OrganizationKey {
    fn has_changed(old: &Organization, new: &Organization) -> bool {
        old.units != new.units || old.accounts != new.accounts
    }

    fn event_source(&self, _facts: &Facts) -> Option<EventSource> {
        Some(EventSource::Organization)
    }
}

impl Announced for AdminPlace {
    fn has_changed(old: &Vec<SetSummary>, new: &Vec<SetSummary>) -> bool {
        let old_ids = old.iter().map(|summary| &summary.id);
        let new_ids = new.iter().map(|summary| &summary.id);
        !old_ids.eq(new_ids)
    }

    fn event_source(&self, facts: &Facts) -> Option<EventSource> {
        // The management account runs the operations that a delegate starts.
        let account = if self.as_delegate {
            &facts.organization.data.as_deref()?.management_account
        } else {
            &self.account
        };
        Some(EventSource::StackSets(Place::new(account, &self.region)))
    }
}

impl Announced for SetId {
    fn has_changed(old: &StackSet, new: &StackSet) -> bool {
        // Old operations are dropped from time to time, and that is no change at AWS.
        let old_statuses: HashMap<&OperationId, &OperationStatus> = old
            .operations
            .iter()
            .map(|operation| (&operation.id, &operation.status))
            .collect();
        new.operations
            .iter()
            .any(|operation| old_statuses.get(&operation.id) != Some(&&operation.status))
    }

    fn event_source(&self, facts: &Facts) -> Option<EventSource> {
        facts
            .listed_sets()
            .get(self)?
            .admin_place
            .event_source(facts)
    }
}

impl Announced for Place {
    fn has_changed(old: &Inventory, new: &Inventory) -> bool {
        !old.has_same_stacks_as(new)
    }

    fn event_source(&self, _facts: &Facts) -> Option<EventSource> {
        Some(EventSource::Stacks(self.clone()))
    }
}
