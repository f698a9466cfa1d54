//! Finds what could not be read for the history, whose rows come from the database.

use rollcall_core::assess::blind_spots::{BlindSpot, Topic};
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::model::Time;
use rollcall_core::records::EventKind;

use super::unread::{SetPart, Unread, UnreadSearch, sets_in_scope};
use crate::fleet::Fleet;
use crate::store::HistoryFilter;

/// Finds the blind spots behind which something may have happened that the history lacks.
pub fn unread_history(fleet: &Fleet, places: &PlaceFilter, filter: &HistoryFilter) -> Unread {
    use EventKind::*;

    let mut sets = sets_in_scope(fleet, None);
    let mut search = UnreadSearch::new(fleet, places);
    if let Some(id_prefix) = &filter.stackset {
        sets.retain(|set| set.summary.id.starts_with(id_prefix.as_str()));
    }
    match filter.kind {
        // Rollcall records what its own users do without reading anything.
        Some(RefreshRequested | FindingMuted | FindingUnmuted | CollectionResumed) => {
            return Unread::from_blind_spots(&[]);
        }
        // These depend on the tree alone, with which every search starts.
        Some(AccountJoined | AccountMoved | AccountLeft) => {}
        Some(StacksetCreated | StacksetDeleted) => search.add_topic(Topic::SetLists),
        Some(DeploymentStarted | DeploymentEnded | RolloutChanged | DefinitionChanged) => {
            search.add_topic(Topic::SetLists);
            search.add_sets(&sets, SetPart::Operations);
        }
        _ => {
            search.add_topic(Topic::SetLists);
            search.add_sets(&sets, SetPart::Everything);
            if filter.stackset.is_some() {
                search.add_member_stacks(Topic::Exports, &sets, |_, _| true);
            } else {
                search.add_member_accounts();
            }
        }
    }
    if let Some(until) = filter.until {
        search.retain(|spot| !was_read_after(spot, until));
    }
    search.finish()
}

/// Whether the data was still read after `time`, so that nothing before then is hidden.
fn was_read_after(spot: &BlindSpot, time: Time) -> bool {
    spot.last_read_at.is_some_and(|read_at| read_at > time)
}
