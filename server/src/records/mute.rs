//! Mutes, which keep a finding quiet for a while.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, OpenFinding};
use crate::model::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    pub reason: String,
    pub until: Time,
    pub by: String,
    /// The finding's extent when it was muted. The mute lapses if that grows.
    pub extent: usize,
}

impl Mute {
    pub fn covers(&self, finding: &Finding, now: Time) -> bool {
        now < self.until && finding.extent <= self.extent
    }
}

/// By finding id.
pub type Mutes = std::collections::BTreeMap<String, Mute>;

impl OpenFinding {
    pub fn mute<'a>(&self, mutes: &'a Mutes, now: Time) -> Option<&'a Mute> {
        mutes.get(&self.finding.id).filter(|mute| mute.covers(&self.finding, now))
    }
}
