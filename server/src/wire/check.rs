//! Whether a prediction passes a required check, and how much it changes in all.

use rollcall_core::assess::changes::ChangeAction;
use rollcall_core::assess::stack::change_set::Disposal;
use rollcall_core::model::own_enum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::changes::ChangeRow;
use super::open_enum::OpenEnum;

own_enum!(
    /// A kind of change that fails a check: `destroy` if it destroys data or may, `replace` if it
    /// does that or may replace a resource, `remove` if it removes a resource or weakens a retention
    /// policy, and `security` if it changes access or a security service.
    FailOn { Destroy, Replace, Remove, Security }
);

own_enum!(
    /// The result of a check. The values are listed worst first.
    Check { Fail, Undecided, Pass }
);

/// How many resources change, over all instances. As in Terraform, a replacement counts as one to
/// add and one to destroy.
#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// How many resources are created.
    pub add: usize,
    /// How many resources are edited in place.
    pub change: usize,
    /// How many resources are deleted.
    pub destroy: usize,
    /// How many resources leave their stack, and are retained.
    pub retain: usize,
    /// How many of the changes are not certain.
    pub uncertain: usize,
}

impl Totals {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a ChangeRow>) -> Self {
        let mut totals = Self::default();
        for row in rows {
            let is_removed = row.action == ChangeAction::Remove;
            if row.action == ChangeAction::Add || row.may_replace() {
                totals.add += row.instances;
            } else if !is_removed {
                totals.change += row.instances;
            }
            if row.old_resource == Some(OpenEnum::Known(Disposal::Retained)) {
                totals.retain += row.instances;
            } else if is_removed || row.may_replace() {
                totals.destroy += row.instances;
            }
            if !row.is_certain {
                totals.uncertain += row.instances;
            }
        }
        totals
    }
}
