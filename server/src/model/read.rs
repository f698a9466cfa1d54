//! A failed read is data: what was last seen, when, and why it cannot be seen now.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Time, own_enum};

own_enum!(
    /// How the latest attempt to read something ended.
    ReadState { Ok, Pending, RegionDisabled, RegionDenied, Denied, Error }
);

impl ReadState {
    /// Something may be there that Rollcall has not seen.
    pub fn is_unread(self) -> bool {
        !matches!(self, Self::Ok | Self::RegionDisabled)
    }

    /// Unreadable by accident rather than by the organization's choice.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Denied | Self::Error)
    }

    pub fn is_closed_region(self) -> bool {
        matches!(self, Self::RegionDisabled | Self::RegionDenied)
    }
}

/// How fresh a piece of data is, and why it is no fresher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Read {
    pub state: ReadState,
    /// When the last whole read began.
    pub last_success_at: Option<Time>,
    /// When the latest attempt began.
    pub tried_at: Option<Time>,
    pub failing_since: Option<Time>,
    pub error: Option<String>,
}

impl Read {
    pub const PENDING: Self =
        Self { state: ReadState::Pending, last_success_at: None, tried_at: None, failing_since: None, error: None };

    pub fn succeeded(began: Time) -> Self {
        Self { state: ReadState::Ok, last_success_at: Some(began), tried_at: Some(began), ..Self::PENDING }
    }

    pub fn is_ok(&self) -> bool {
        self.state == ReadState::Ok
    }

    /// From the first of the failed attempts to the latest.
    pub fn failing_for(&self) -> std::time::Duration {
        self.tried_at.zip(self.failing_since).map(|(latest, first)| latest.since(first)).unwrap_or_default()
    }
}

/// Why a read failed, as a sentence for the reader.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ReadFailure {
    pub state: ReadState,
    pub message: String,
}

#[cfg(test)]
impl ReadFailure {
    pub fn error(message: impl Into<String>) -> Self {
        Self { state: ReadState::Error, message: message.into() }
    }
}

/// The last good document of a scope, with the state of its latest read.
#[derive(Debug)]
pub struct Observed<T> {
    pub data: Option<Arc<T>>,
    pub read: Read,
}

impl<T: PartialEq> Observed<T> {
    /// Takes in a read, unless one that began later is already here. Says whether the document changed.
    pub fn record(&mut self, began: Time, outcome: Result<Arc<T>, ReadFailure>) -> bool {
        if self.read.tried_at > Some(began) {
            return false;
        }
        match outcome {
            Ok(data) => {
                self.read = Read::succeeded(began);
                // An equal document keeps its address, which is what lets assessments be reused.
                let changed = !self.data.as_ref().is_some_and(|old| Arc::ptr_eq(old, &data) || *old == data);
                if changed {
                    self.data = Some(data);
                }
                changed
            }
            Err(failure) => {
                self.read = Read {
                    state: failure.state,
                    last_success_at: self.read.last_success_at,
                    tried_at: Some(began),
                    failing_since: self.read.failing_since.or(Some(began)),
                    error: Some(failure.message),
                };
                false
            }
        }
    }
}

impl<T> Default for Observed<T> {
    fn default() -> Self {
        Self { data: None, read: Read::PENDING }
    }
}

impl<T> Clone for Observed<T> {
    fn clone(&self) -> Self {
        Self { data: self.data.clone(), read: self.read.clone() }
    }
}

/// Whether two optional documents are the very same one.
pub fn same_document<T>(a: &Option<Arc<T>>, b: &Option<Arc<T>>) -> bool {
    a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_the_data_and_a_slow_old_read_never_wins() {
        let at = Time::from_millis;
        let mut observed = Observed::default();
        assert!(observed.record(at(10), Ok(Arc::new("new"))));
        assert!(!observed.record(at(5), Ok(Arc::new("old"))));
        observed.record(at(20), Err(ReadFailure::error("down")));
        observed.record(at(30), Err(ReadFailure::error("down")));
        assert_eq!(observed.data.as_deref(), Some(&"new"));
        assert_eq!((observed.read.last_success_at, observed.read.failing_since), (Some(at(10)), Some(at(20))));
    }
}
