//! Reports how far collection has come.

use rollcall_core::assess::organization::PlaceFilter;

use super::left_out::LeftOut;
use super::viewer::Viewer;
use crate::wire;

/// Returns the state of collection in this process.
pub fn status(viewer: &Viewer) -> wire::Status {
    let status = viewer.published().status();
    let snapshot = &viewer.fleet.snapshot;
    let progress = viewer.progress();
    let organization_id = if snapshot.directory.is_known() {
        Some(snapshot.directory.organization.id.to_string())
    } else {
        None
    };
    let left_out = LeftOut::find(&viewer.fleet, viewer.settings(), &PlaceFilter::default());
    wire::Status {
        passes: status.passes,
        collecting: status.progress.is_collecting,
        accounts_read: progress.read,
        accounts_found: progress.found,
        last_pass_ended_at: status.progress.pass_ended_at,
        organization_id,
        read: (&snapshot.organization_read).into(),
        poll_seconds: status.slowest_poll_interval.as_secs_f64(),
        is_collector: status.is_leader,
        database_ok: status.database_error.is_none(),
        reads_stacks: viewer.settings().reads_member_accounts,
        left_out: left_out.sentences(),
        events: viewer.events().map(|events| wire::EventsStatus {
            read: (&events.read).into(),
            last_event_at: events.last_event_at,
            announced_changes: events.announced_changes,
            unannounced_changes: events.unannounced_changes,
        }),
        version: env!("CARGO_PKG_VERSION").into(),
    }
}
