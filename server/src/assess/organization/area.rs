//! The part of the organization that a list is narrowed to.

use super::directory::Directory;
use crate::model::{AccountId, OuId, Place, Region};

/// All that are given must match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Area {
    pub account: Option<AccountId>,
    /// With the OUs below it.
    pub ou: Option<OuId>,
    pub region: Option<Region>,
}

impl Area {
    pub fn is_everywhere(&self) -> bool {
        *self == Self::default()
    }

    pub fn holds(&self, place: &Place, directory: &Directory) -> bool {
        self.region.as_ref().is_none_or(|region| *region == place.region)
            && self.holds_account(&place.account, directory)
    }

    pub fn holds_account(&self, id: &AccountId, directory: &Directory) -> bool {
        self.account.as_ref().is_none_or(|account| account == id)
            && self.ou.as_ref().is_none_or(|ou| directory.is_in(id, ou))
    }
}
