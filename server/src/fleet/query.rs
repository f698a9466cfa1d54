//! The filters of each list. The API and the console share them, so a page's CSV holds the page's rows.

use serde::Deserialize;
use utoipa::IntoParams;

use super::Sort;
use crate::assess::stack::health::{ExportState, Health};
use crate::assess::stackset::coverage::CoverageState;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::rollout::{InstanceState, RolloutState};
use crate::model::{AccountId, ReadState, Region, own_enum};
use crate::records::{FindingKind, Severity};

own_enum!(SetColumn { Name, State, Current, Behind, Missing, Deployed });
own_enum!(InstanceColumn { Stackset, Account, Ou, Region, State });
own_enum!(StackColumn { Name, Account, Region, Health, Changed });
own_enum!(ExportColumn { Name, Account, Region, State });
own_enum!(AccountColumn { Name, Id, Ou, Joined, Behind, Missing });

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SetQuery {
    /// The rollout's state.
    pub state: Option<RolloutState>,
    pub coverage: Option<CoverageState>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `state`, `current`, `behind`, `missing` or `deployed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<SetColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InstanceQuery {
    pub state: Option<InstanceState>,
    /// Only those that are failed, cancelled, inoperable or outdated; or only the others.
    pub behind: Option<bool>,
    pub stack_check: Option<StackCheck>,
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    /// An OU's id or path. Includes the OUs below it.
    pub ou: Option<String>,
    /// Part of the account's name or id, or of the reason.
    pub q: Option<String>,
    /// `stackset`, `account`, `ou`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<InstanceColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StackQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    pub health: Option<Health>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `account`, `region`, `health` or `changed`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<StackColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    pub state: Option<ExportState>,
    /// The whole name.
    pub name: Option<String>,
    /// Part of the name.
    pub q: Option<String>,
    /// `name`, `account`, `region` or `state`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<ExportColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AccountQuery {
    /// An OU's id or path. Includes the OUs below it.
    pub ou: Option<String>,
    /// Part of the name or id.
    pub q: Option<String>,
    /// `name`, `id`, `ou`, `joined`, `behind` or `missing`; a leading `-` reverses it.
    #[param(value_type = Option<String>)]
    pub sort: Option<Sort<AccountColumn>>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SiteQuery {
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    #[serde(default, deserialize_with = "region")]
    pub region: Option<Region>,
    /// The state of the latest read.
    pub state: Option<ReadState>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    pub kind: Option<FindingKind>,
    pub severity: Option<Severity>,
    pub muted: Option<bool>,
    /// An account that the finding touches.
    #[serde(default, deserialize_with = "account")]
    pub account: Option<AccountId>,
    /// Part of the title.
    pub q: Option<String>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OperationQuery {
    /// Only those that are queued, running or stopping; or only the others.
    pub active: Option<bool>,
}

pub fn account<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<AccountId>, D::Error> {
    AccountId::parse(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

fn region<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Region>, D::Error> {
    Region::parse(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}
