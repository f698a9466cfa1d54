//! The organization's tree, indexed for the questions that verdicts ask of it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Account, AccountId, Organization, OuId, Text};

#[derive(Debug, Default)]
pub struct Directory {
    pub organization: Arc<Organization>,
    positions: HashMap<AccountId, usize>,
    lineages: HashMap<OuId, Lineage>,
}

#[derive(Debug)]
struct Lineage {
    path: Text,
    /// The unit itself, then each one above it.
    units: Vec<OuId>,
}

impl Directory {
    pub fn new(organization: Arc<Organization>) -> Self {
        let units: HashMap<_, _> = organization.units.iter().map(|unit| (&unit.id, unit)).collect();
        let lineage_of = |id: &OuId| {
            let upwards = std::iter::successors(units.get(id), |unit| units.get(&unit.parent));
            let chain: Vec<_> = upwards.take(units.len()).collect();
            let names: Vec<&str> = chain.iter().rev().map(|unit| unit.name.as_str()).collect();
            let units = chain.iter().map(|unit| &unit.id).chain([&organization.root]).cloned().collect();
            (id.clone(), Lineage { path: format!("/{}", names.join("/")).into(), units })
        };
        let lineages = units.keys().copied().chain([&organization.root]).map(lineage_of).collect();
        let positions =
            organization.accounts.iter().enumerate().map(|(at, account)| (account.id.clone(), at)).collect();
        Self { positions, lineages, organization }
    }

    pub fn is_known(&self) -> bool {
        !self.organization.id.is_empty()
    }

    pub fn accounts(&self) -> &[Account] {
        &self.organization.accounts
    }

    pub fn account(&self, id: &AccountId) -> Option<&Account> {
        self.positions.get(id).map(|&position| &self.organization.accounts[position])
    }

    pub fn name_of(&self, id: &AccountId) -> Option<&str> {
        self.account(id).map(|account| account.name.as_str())
    }

    /// Such as `payments (111122223333)`.
    pub fn label(&self, id: &AccountId) -> String {
        self.name_of(id).map_or_else(|| id.to_string(), |name| format!("{name} ({id})"))
    }

    pub fn path(&self, ou: &OuId) -> Option<&str> {
        self.lineages.get(ou).map(|lineage| lineage.path.as_str())
    }

    pub fn path_of(&self, account: &AccountId) -> Option<&str> {
        self.path(&self.account(account)?.parent)
    }

    /// Whether `ou` is `ancestor` or lies below it.
    pub fn is_within(&self, ou: &OuId, ancestor: &OuId) -> bool {
        self.lineage(ou).contains(ancestor)
    }

    /// The unit itself, then each one above it.
    pub fn lineage(&self, ou: &OuId) -> &[OuId] {
        self.lineages.get(ou).map_or(&[], |lineage| &lineage.units)
    }

    /// Whether the account is in the OU with this id or path, at any depth.
    pub fn is_in(&self, account: &AccountId, ou: &str) -> bool {
        let lineage = self.account(account).and_then(|account| self.lineages.get(&account.parent));
        lineage.is_some_and(|lineage| lineage.units.iter().any(|unit| &**unit == ou || self.path(unit) == Some(ou)))
    }

    pub fn has_unit(&self, id_or_path: &str) -> bool {
        self.lineages.iter().any(|(id, lineage)| &**id == id_or_path || lineage.path == id_or_path)
    }

    pub fn is_management(&self, id: &AccountId) -> bool {
        *id == self.organization.management_account
    }
}
