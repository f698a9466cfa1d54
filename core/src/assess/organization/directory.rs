//! The organization's tree, indexed so that accounts and OUs can be looked up quickly.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::stages::Stages;
use super::teams::Teams;
use crate::model::{Account, AccountId, Organization, OrganizationalUnit, OuId, Text};

/// The organization's accounts, OUs and teams. The default value stands for an organization that
/// has not been read yet.
#[derive(Debug, Default)]
pub struct Directory {
    pub organization: Arc<Organization>,
    /// The teams. There are none unless `with_teams` has assigned them.
    pub teams: Teams,
    /// The stages. Every account is in the last one unless `with_stages` has assigned them.
    pub stages: Stages,
    /// The index of each account in `organization.accounts`.
    account_indexes: HashMap<AccountId, usize>,
    /// The lineage of each OU, and of the root.
    lineages: HashMap<OuId, Lineage>,
}

impl Directory {
    pub fn new(organization: Arc<Organization>) -> Self {
        let root = &organization.root;
        let units_by_id: HashMap<&OuId, &OrganizationalUnit> = organization
            .units
            .iter()
            .map(|unit| (&unit.id, unit))
            .collect();

        let mut lineages = HashMap::new();
        for &id in units_by_id.keys() {
            lineages.insert(id.clone(), Lineage::new(id, root, &units_by_id));
        }
        lineages.insert(root.clone(), Lineage::new(root, root, &units_by_id));

        let mut account_indexes = HashMap::with_capacity(organization.accounts.len());
        for (index, account) in organization.accounts.iter().enumerate() {
            account_indexes.insert(account.id.clone(), index);
        }

        Self {
            organization,
            teams: Teams::default(),
            stages: Stages::default(),
            account_indexes,
            lineages,
        }
    }

    /// Whether the organization has ever been read.
    pub fn is_known(&self) -> bool {
        !self.organization.id.is_empty()
    }

    /// Returns the organization's id, or `None` if the organization has never been read.
    pub fn organization_id(&self) -> Option<String> {
        self.is_known().then(|| self.organization.id.to_string())
    }

    /// Returns every account, sorted by id.
    pub fn accounts(&self) -> &[Account] {
        &self.organization.accounts
    }

    pub fn account(&self, id: &AccountId) -> Option<&Account> {
        let index = *self.account_indexes.get(id)?;
        Some(&self.organization.accounts[index])
    }

    pub fn account_name(&self, id: &AccountId) -> Option<&str> {
        self.account(id).map(|account| account.name.as_str())
    }

    /// Returns an account's name and id, such as `payments (111122223333)`, or the id alone if
    /// the account is not in the organization.
    pub fn label(&self, id: &AccountId) -> String {
        match self.account_name(id) {
            Some(name) => format!("{name} ({id})"),
            None => id.to_string(),
        }
    }

    /// Returns the path of an OU, such as `/Workloads/Prod`. The path of the root is `/`.
    pub fn ou_path(&self, ou: &OuId) -> Option<&str> {
        self.lineages.get(ou).map(|lineage| lineage.path.as_str())
    }

    /// Returns the path of the OU that the account is directly in.
    pub fn account_path(&self, account: &AccountId) -> Option<&str> {
        self.ou_path(&self.account(account)?.parent)
    }

    /// Whether `ou` is `ancestor` or lies below it.
    pub fn is_within(&self, ou: &OuId, ancestor: &OuId) -> bool {
        self.lineage(ou).contains(ancestor)
    }

    /// Returns `ou` and then each OU above it, up to the root. An unknown OU gives an empty list.
    pub fn lineage(&self, ou: &OuId) -> &[OuId] {
        self.lineages.get(ou).map_or(&[], |lineage| &lineage.units)
    }

    /// Whether the account is in the OU, at any depth.
    pub fn is_account_in(&self, account: &AccountId, ou: &OuId) -> bool {
        self.account(account)
            .is_some_and(|account| self.is_within(&account.parent, ou))
    }

    /// Returns the path of the OU directly under the root that contains the account, or `/` if
    /// the account is in the root itself.
    pub fn top_level_path(&self, account: &Account) -> &str {
        match self.lineage(&account.parent) {
            [.., top_level, _root] => self.ou_path(top_level).unwrap_or("/"),
            _ => "/",
        }
    }

    /// Whether `id` is the root or an OU of this organization.
    pub fn has_unit(&self, id: &OuId) -> bool {
        self.lineages.contains_key(id)
    }

    /// Returns the OUs that `text` names, by id or by path.
    ///
    /// The letter case, a leading `/Root` and the outer slashes are all optional. The most
    /// literal reading that matches anything wins, so that OUs whose paths differ only in those
    /// ways can still be told apart.
    pub fn find_units(&self, text: &str) -> Vec<&OuId> {
        let path = text.trim().trim_matches('/');
        for spelling in [path, strip_root_prefix(path)] {
            let exact_matches = self.units_with_name(|name| name == spelling);
            if !exact_matches.is_empty() {
                return exact_matches;
            }
            let lowercase = spelling.to_lowercase();
            let matches_in_any_case = self.units_with_name(|name| name.to_lowercase() == lowercase);
            if !matches_in_any_case.is_empty() {
                return matches_in_any_case;
            }
        }
        Vec::new()
    }

    /// Returns the OUs whose id, or whose path without the outer slashes, satisfies `is_wanted`.
    fn units_with_name(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&OuId> {
        let mut units = Vec::new();
        for (id, lineage) in &self.lineages {
            if is_wanted(id) || is_wanted(lineage.path.trim_matches('/')) {
                units.push(id);
            }
        }
        units
    }

    /// Returns the account whose id is `text`, and those whose name is `text` in any letter case.
    pub fn find_accounts(&self, text: &str) -> Vec<&AccountId> {
        let id = AccountId::parse(text).ok();
        let name = text.trim();
        let mut found = Vec::new();
        for account in self.accounts() {
            if id.as_ref() == Some(&account.id) || account.name.eq_ignore_ascii_case(name) {
                found.push(&account.id);
            }
        }
        found
    }

    /// Whether `id` is the organization's management account.
    pub fn is_management(&self, id: &AccountId) -> bool {
        *id == self.organization.management_account
    }
}

/// Removes the first segment of `path` if it is `Root`, in any letter case.
fn strip_root_prefix(path: &str) -> &str {
    let (first_segment, rest) = path.split_once('/').unwrap_or((path, ""));
    if first_segment.eq_ignore_ascii_case("root") {
        rest
    } else {
        path
    }
}

/// Where one OU is in the tree.
#[derive(Debug)]
struct Lineage {
    /// The names from the top of the tree down, such as `/Workloads/Prod`.
    path: Text,
    /// The OU itself and then each one above it, ending with the root.
    units: Vec<OuId>,
}

impl Lineage {
    fn new(id: &OuId, root: &OuId, units_by_id: &HashMap<&OuId, &OrganizationalUnit>) -> Self {
        let upwards =
            std::iter::successors(units_by_id.get(id), |unit| units_by_id.get(&unit.parent));
        // The limit ends the walk even if the parents should form a circle.
        let chain: Vec<_> = upwards.take(units_by_id.len()).collect();

        let names = chain.iter().rev().map(|unit| &unit.name).join("/");
        let mut units: Vec<OuId> = chain.iter().map(|unit| unit.id.clone()).collect();
        units.push(root.clone());
        Self {
            path: format!("/{names}").into(),
            units,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(id: &str, name: &str, parent: &str) -> OrganizationalUnit {
        OrganizationalUnit {
            id: id.into(),
            name: name.into(),
            parent: parent.into(),
        }
    }

    /// Returns the ids of the OUs that `text` names, sorted and joined by spaces.
    fn find_units(text: &str) -> String {
        let organization = Organization {
            root: "r-1".into(),
            units: vec![
                unit("ou-1", "Work", "r-1"),
                unit("ou-2", "Prod", "ou-1"),
                unit("ou-3", "Été", "r-1"),
                unit("ou-4", "ÉTÉ", "r-1"),
            ],
            ..Organization::default()
        };
        let directory = Directory::new(Arc::new(organization));
        directory.find_units(text).into_iter().sorted().join(" ")
    }

    #[test]
    fn an_ou_is_found_however_it_is_spelt() {
        assert_eq!(find_units("/Work/Prod"), "ou-2");
        assert_eq!(find_units("work/prod/"), "ou-2");
        assert_eq!(find_units(" /ROOT/Work/Prod"), "ou-2");
        assert_eq!(find_units("OU-2"), "ou-2");
    }

    #[test]
    fn the_root_is_found_by_a_slash_or_by_name() {
        assert_eq!(find_units("/"), "r-1");
        assert_eq!(find_units("Root"), "r-1");
    }

    #[test]
    fn the_closest_spelling_wins() {
        assert_eq!(find_units("/Été"), "ou-3");
        assert_eq!(find_units("été"), "ou-3 ou-4");
    }

    #[test]
    fn a_partial_or_misspelt_path_finds_nothing() {
        assert_eq!(find_units("Prod"), "");
        assert_eq!(find_units("/Work/Prd"), "");
    }
}
