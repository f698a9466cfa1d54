//! Builds links to the console's pages about accounts, teams, sets, stacks, exports and findings.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rollcall_core::assess::organization::{PlaceFilter, PlaceInventory};
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::snapshot::links::set_name_in;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::target::SetTarget;
use rollcall_core::model::{AccountId, Place};
use rollcall_core::records::{OpenFinding, Subject};

use crate::fleet::SetOrStack;
use crate::web::links::link;
use crate::web::pages::ui::{AccountLink, Link};

/// Builds links from one page. A method whose name ends in `_href` returns only the address.
pub struct Links<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) place_filter: &'a PlaceFilter,
}

impl<'a> Links<'a> {
    /// Returns the address of `path`, narrowed to this page's account, OU, team and stage, and with
    /// `more_params` added. One of those replaces the page's parameter of the same name.
    pub fn narrowed_href(&self, path: &str, more_params: &[(&str, &str)]) -> String {
        let mut params: Vec<(&str, &str)> = Vec::new();
        if let Some(account) = self.place_filter.account.as_deref() {
            params.push(("account", account));
        }
        if let Some(ou) = self.place_filter.ou.as_deref() {
            params.push(("ou", ou));
        }
        if let Some(team) = self.place_filter.team.as_deref() {
            params.push(("team", team));
        }
        if let Some(stage) = self.place_filter.stage {
            params.push(("stage", self.snapshot.directory.stages.name(stage)));
        }
        params.retain(|(name, _)| more_params.iter().all(|(other, _)| other != name));
        params.extend_from_slice(more_params);
        link(path, &params)
    }

    /// Returns the address of a finding, narrowed like this page.
    pub fn finding_href(&self, open: &OpenFinding) -> String {
        self.narrowed_href(&format!("/findings/{}", open.finding.id), &[])
    }

    /// Returns the address of what a finding is about. A set's page is narrowed like this page.
    pub fn subject_href(&self, subject: &Subject) -> String {
        match self.snapshot.set(&subject.id) {
            Some(set) => self.set_href(set),
            None => subject.path(),
        }
    }

    pub fn account(&self, id: &'a AccountId) -> AccountLink<'a> {
        AccountLink {
            id,
            name: self.snapshot.directory.account_name(id),
        }
    }

    pub fn team(&self, team: &str) -> Link {
        Link {
            href: format!("/teams/{}", utf8_percent_encode(team, NON_ALPHANUMERIC)),
            text: team.to_owned(),
        }
    }

    /// Returns a link to the team that owns an account, if one does.
    pub fn team_of(&self, account: &AccountId) -> Option<Link> {
        let team = self.snapshot.directory.teams.team_of(account)?;
        Some(self.team(team))
    }

    pub fn set(&self, set: &AssessedSet) -> Link {
        Link {
            href: self.set_href(set),
            text: set.summary.name.to_string(),
        }
    }

    /// Returns the address of a set's summary, narrowed like this page.
    pub fn set_href(&self, set: &AssessedSet) -> String {
        self.set_tab_href(set, "", &[])
    }

    /// Returns the address of a set's tab, such as `/coverage`, narrowed like this page.
    pub fn set_tab_href(&self, set: &AssessedSet, tab: &str, params: &[(&str, &str)]) -> String {
        self.narrowed_href(&format!("{}{tab}", self.set_path(set)), params)
    }

    /// Returns the path of a set. It holds the set's name, which is short and lasting, unless
    /// another set has the same name. Then it holds the id.
    pub fn set_path(&self, set: &AssessedSet) -> String {
        if self.has_unique_name(set) {
            format!("/stacksets/{}", set.summary.name)
        } else {
            format!("/stacksets/{}", set.summary.id)
        }
    }

    fn has_unique_name(&self, set: &AssessedSet) -> bool {
        // Sets of the same name are next to each other in the snapshot.
        let index = self.snapshot.set_index(&set.summary.id).unwrap_or_default();
        let set_and_neighbours = self.snapshot.sets[index.saturating_sub(1)..].iter().take(3);
        let same_named = set_and_neighbours.filter(|other| other.summary.name == set.summary.name);
        same_named.count() == 1
    }

    pub fn instance_href(&self, set: &AssessedSet, place: &Place) -> String {
        let set_path = self.set_path(set);
        format!("{set_path}/instances/{}/{}", place.account, place.region)
    }

    /// Returns the address of a target's instance. If it has none, returns the address of the
    /// coverage page, which explains why.
    pub fn target_href(&self, set: &AssessedSet, target: &SetTarget) -> String {
        if target.has_instance() {
            return self.instance_href(set, target.place);
        }
        self.set_tab_href(set, "/coverage", &[("account", &target.place.account)])
    }

    /// Returns a link to a stack, or to its place if the stack is not known. A set's member stack
    /// is labelled with the set's name, since its own name is mostly a UUID.
    pub fn stack(&self, inventory: &PlaceInventory, name: &str) -> Link {
        let Place { account, region } = &inventory.place;
        let Some(stack_ref) = self.snapshot.inventories.find_stack(&inventory.place, name) else {
            return Link {
                href: format!("/accounts/{account}/{region}"),
                text: name.to_owned(),
            };
        };
        let text = match self.snapshot.owner(stack_ref) {
            Some(set) if set_name_in(name).is_some() => format!("{} (StackSet)", set.summary.name),
            _ => name.to_owned(),
        };
        Link {
            href: format!("/stacks/{account}/{region}/{name}"),
            text,
        }
    }

    /// Returns a link to a set, or to the list of all stacks with one name.
    pub fn set_or_stack(&self, set_or_stack: &SetOrStack) -> Link {
        match set_or_stack {
            SetOrStack::Set(set_index) => self.set(&self.snapshot.sets[*set_index]),
            SetOrStack::Stack(name) => Link {
                href: link("/stacks", &[("name", name)]),
                text: name.to_string(),
            },
        }
    }

    pub fn export(&self, name: &str) -> Link {
        Link {
            href: self.narrowed_href("/exports/named", &[("name", name)]),
            text: name.to_owned(),
        }
    }

    /// Returns the address that lists every stack that pins an export in one place.
    pub fn removal_order_href(&self, inventory: &PlaceInventory, export_name: &str) -> String {
        let params: [(&str, &str); 3] = [
            ("name", export_name),
            ("account", &inventory.place.account),
            ("region", &inventory.place.region),
        ];
        link("/exports/named", &params) + "#order"
    }
}
