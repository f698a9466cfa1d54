//! What only an operator may do: mute findings, ask for a refresh, and download templates.

use std::time::Duration;

use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{DAY, Time};
use rollcall_core::records::{Event, EventKind, Mute, OpenFinding};

use super::error::{Error, Result};
use super::templates::{TemplateDownload, download_template};
use super::viewer::Viewer;
use crate::collect::RefreshKind;
use crate::wire;

/// The most characters that the reason for a mute may have.
const MAX_REASON_LENGTH: usize = 500;
/// A mute may last at most about a thousand years.
const MAX_MUTE_DURATION: Duration = DAY.saturating_mul(365 * 1000);

/// A caller with the operator role.
pub struct Operator {
    pub viewer: Viewer,
    /// The name under which the history records what this caller does.
    pub name: String,
    /// This is false when sign-in is switched off. The name then identifies nobody.
    pub is_signed_in: bool,
}

impl Operator {
    /// Asks for a pass, or for a full pass. Returns the number that the status's `passes` reaches
    /// once everything has been read after this moment.
    pub async fn refresh(&self, kind: RefreshKind) -> Result<u64> {
        let requested_at = Time::now();
        let publisher = &self.viewer.service.collector.publisher;
        let pass = publisher.request_refresh(kind).await?;
        if self.is_signed_in {
            self.record_refresh(requested_at, kind).await;
        }
        Ok(pass)
    }

    async fn record_refresh(&self, requested_at: Time, kind: RefreshKind) {
        let summary = match kind {
            RefreshKind::Full => "A full refresh was requested",
            RefreshKind::Ordinary => "A refresh was requested",
        };
        let event = Event::new(
            requested_at,
            EventKind::RefreshRequested,
            summary,
            summary.to_owned(),
        );
        let store = &self.viewer.service.store;
        if let Err(error) = store.add_event(self.with_actor(event)).await {
            tracing::warn!(%error, "the refresh goes ahead, but is not in the history");
        }
    }

    /// Mutes the open finding with this id until a time, and returns the muted finding.
    pub async fn mute(&self, id: &str, reason: &str, until: Time) -> Result<wire::Finding> {
        let open = self.find_open_finding(id)?;
        let reason = reason.trim();
        let now = Time::now();
        if reason.is_empty() || reason.chars().count() > MAX_REASON_LENGTH {
            return Err(Error::BadRequest(format!(
                "A mute needs a reason, of at most {MAX_REASON_LENGTH} characters."
            )));
        }
        if until <= now || until > now + MAX_MUTE_DURATION {
            return Err(Error::BadRequest(
                "A mute must end in the future, and within a thousand years; give another time."
                    .to_owned(),
            ));
        }

        let finding = &open.finding;
        // The mute remembers what the finding covers, so that it lapses if the finding spreads.
        let mute = Mute {
            reason: reason.to_owned(),
            until,
            by: self.name.clone(),
            affected_count: finding.affected_count,
            muted_extent: Some(finding.extent()),
        };
        let end = until.readable();
        let summary = format!("Muted until {end} ({reason}): {}", finding.title);
        let event = Event::about_finding(now, EventKind::FindingMuted, finding, summary);
        self.store_mute(id, Some(&mute), event).await?;
        Ok(wire::Finding::with_mute(open, Some(&mute)))
    }

    /// Lifts the mute of the open finding with this id.
    pub async fn unmute(&self, id: &str) -> Result<()> {
        let finding = &self.find_open_finding(id)?.finding;
        let summary = format!("Unmuted: {}", finding.title);
        let event = Event::about_finding(Time::now(), EventKind::FindingUnmuted, finding, summary);
        self.store_mute(id, None, event).await
    }

    /// Returns the finding's mute as it is stored. The viewer's fleet may lag behind that, if
    /// another process has set it.
    pub async fn stored_mute(&self, id: &str) -> Result<Option<Mute>> {
        let mut mutes = self.viewer.service.store.mutes().await?;
        Ok(mutes.remove(id))
    }

    /// Returns a revision's template as AWS gave it. It may hold secrets, so no viewer gets it.
    pub async fn template(&self, set: &AssessedSet, revision: &str) -> Result<TemplateDownload> {
        download_template(&self.viewer, set, revision).await
    }

    fn find_open_finding(&self, id: &str) -> Result<&OpenFinding> {
        self.viewer.fleet.finding(id).ok_or_else(|| {
            Error::NotFound(format!(
                "No open finding has the id {id}; it may have been resolved."
            ))
        })
    }

    /// Stores a finding's mute, or its removal, together with the event that records it. Then it
    /// publishes the mutes, so that the caller's next request sees the change.
    async fn store_mute(&self, finding_id: &str, mute: Option<&Mute>, event: Event) -> Result<()> {
        let service = &self.viewer.service;
        let event = self.with_actor(event);
        service.store.set_mute(finding_id, mute, event).await?;
        service.collector.publisher.reload_mutes().await?;
        Ok(())
    }

    /// Names this operator as the one who caused `event`.
    fn with_actor(&self, event: Event) -> Event {
        Event {
            actor: Some(self.name.clone()),
            ..event
        }
    }
}
