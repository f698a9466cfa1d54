//! Mutes, which suppress the alerts for a finding for a limited time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::finding::Finding;
use crate::model::{FindingId, Time, digest};

/// An operator's decision to accept a finding, as it was at the time, until a given moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    pub reason: String,
    pub until: Time,
    /// The name of the person or token that set the mute.
    pub by: String,
    /// How many things the finding affected when it was muted.
    #[serde(rename = "extent")]
    pub affected_count: usize,
    /// The finding's severity and places when it was muted. A mute that the first release stored
    /// lacks this, and has only `affected_count`.
    #[serde(rename = "scope", default, skip_serializing_if = "Option::is_none")]
    pub muted_extent: Option<Extent>,
}

/// Mutes, by the id of their finding.
pub type Mutes = BTreeMap<FindingId, Mute>;

/// A mute that has expired, or whose finding has grown or ended.
#[derive(Clone, Debug)]
pub struct LapsedMute {
    pub finding_id: FindingId,
    pub mute: Mute,
}

impl Mute {
    /// Returns a short text that tells this mute from another one of the same finding.
    pub fn fingerprint(&self) -> String {
        digest(&[&self.by, &self.reason, &self.until.to_string()])
    }

    /// Returns whether the mute still applies: it has not expired, and the finding has not grown.
    pub fn covers(&self, finding: &Finding, now: Time) -> bool {
        now < self.until && !self.is_outgrown_by(finding)
    }

    /// Returns whether the finding is more severe than when it was muted, affects a new place, or
    /// has a new failure.
    fn is_outgrown_by(&self, finding: &Finding) -> bool {
        let Some(muted_extent) = &self.muted_extent else {
            return finding.affected_count > self.affected_count;
        };
        let present_extent = finding.extent();
        present_extent.is_worse_than(muted_extent)
            || finding.has_spread(&present_extent, muted_extent)
    }
}
