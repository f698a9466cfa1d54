//! The result of a drift check, which AWS reports for stacks, instances and sets alike.

use serde::{Deserialize, Serialize};

use super::enums::aws_enum;
use super::time::Time;
use super::unknown_status::UnknownStatus;

/// The result of the last drift check, as AWS has stored it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    pub status: DriftStatus,
    pub checked_at: Option<Time>,
}

impl Drift {
    /// Whether the last check reached a conclusion. A check that failed may leave a time and no
    /// result, so `checked_at` does not answer this.
    pub fn has_result(&self) -> bool {
        matches!(self.status, DriftStatus::InSync | DriftStatus::Drifted)
    }

    /// Whether a check was made, and reached no conclusion.
    pub fn gave_no_result(&self) -> bool {
        !self.has_result() && !self.is_unchecked()
    }

    /// Whether no check has ever been made.
    pub fn is_unchecked(&self) -> bool {
        *self == Self::default()
    }
}

aws_enum!(
    /// Whether the real resources still match their template.
    DriftStatus { Drifted, InSync, NotChecked, Unknown } or UnknownStatus
);

#[expect(
    clippy::derivable_impls,
    reason = "the macro that declares the enum takes no variant attributes"
)]
impl Default for DriftStatus {
    fn default() -> Self {
        Self::NotChecked
    }
}
