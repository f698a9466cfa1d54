//! The context that every page of the console is rendered in.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{AccountId, Time};
use rollcall_core::records::{Identity, Role};

use super::address::Address;
use super::aws_console::AwsConsole;
use super::links::Links;
use crate::collect::CollectorStatus;
use crate::fleet::Fleet;
use crate::service::{Error, Result, Viewer};
use crate::web::app::App;

/// The header that `static/app.js` sends when an open page updates itself.
const LIVE_VIEW_HEADER: &str = "rollcall-view";

/// Who is looking, at which fleet, and at which address. Every page handler extracts one, and
/// hands it to its template for the base layout.
pub struct PageContext {
    pub viewer: Viewer,
    /// The fleet of the whole organization, even after the viewer's fleet has been narrowed.
    pub whole_fleet: Arc<Fleet>,
    /// The state of the collector and the database.
    pub status: CollectorStatus,
    /// How many accounts the present pass has read.
    pub accounts_read: usize,
    /// How many accounts the present pass has found so far.
    pub accounts_found: usize,
    /// The signed-in user. There is none if sign-in is switched off.
    pub user: Option<Identity>,
    pub is_demo: bool,
    pub address: Address,
    /// The places that the address selects with `account`, `ou`, `team` and `region`.
    pub place_filter: PlaceFilter,
    /// Is set when an open page is updating itself. It holds the `data-view` with which that page
    /// was first drawn, and is empty if the page has only one arrangement.
    pub live_view: Option<String>,
    is_place_filter_accepted: bool,
}

impl FromRequestParts<App> for PageContext {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let address = Address::from_request(parts);
        let viewer = Viewer::from_request_parts(parts, app).await?;
        // A page about the past may name an OU or an account that no longer exists.
        let place_filter = if address.asks_about_past() {
            PlaceFilter::default()
        } else {
            address.place_query()?.resolve(&viewer).await?
        };
        let live_view = parts
            .headers
            .get(LIVE_VIEW_HEADER)
            .map(|view| view.to_str().unwrap_or_default().to_owned());
        let user = if app.authenticator().is_some() {
            parts.extensions.get::<Identity>().cloned()
        } else {
            None
        };
        let status = viewer.published().status();
        let progress = viewer.progress();
        Ok(Self {
            whole_fleet: viewer.fleet.clone(),
            viewer,
            status,
            accounts_read: progress.read,
            accounts_found: progress.found,
            user,
            is_demo: app.is_demo,
            address,
            place_filter,
            live_view,
            is_place_filter_accepted: false,
        })
    }
}

impl PageContext {
    pub fn fleet(&self) -> &Fleet {
        &self.viewer.fleet
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.viewer.fleet.snapshot
    }

    pub fn links(&self) -> Links<'_> {
        Links {
            snapshot: self.snapshot(),
            place_filter: &self.place_filter,
        }
    }

    pub fn aws_console(&self) -> AwsConsole<'_> {
        AwsConsole {
            partition: &self.snapshot().directory.organization.partition,
        }
    }

    /// Records that the page applies the place filter. If the address has one and the page does
    /// not call this, the layout warns the reader that the page shows everything.
    pub fn accept_place_filter(&mut self) {
        self.is_place_filter_accepted = true;
    }

    /// Whether the address has a place filter that the page does not apply.
    pub fn ignores_place_filter(&self) -> bool {
        !self.place_filter.matches_everything() && !self.is_place_filter_accepted
    }

    /// Replaces the fleet with one whose sets and findings cover only the accounts that the place
    /// filter selects.
    pub fn narrow_fleet(&mut self) {
        self.viewer.fleet = self.viewer.fleet.within(&self.place_filter);
    }

    /// Accepts the place filter and narrows the fleet, for a page that is made of whole accounts.
    /// Such a page cannot apply a filter that has a region, and then shows everything.
    pub fn narrow_to_accounts(&mut self) {
        if self.place_filter.region.is_none() {
            self.accept_place_filter();
            self.narrow_fleet();
        }
    }

    /// Returns `set` with all its accounts, even if the fleet has been narrowed.
    pub fn whole_set<'a>(&'a self, set: &'a AssessedSet) -> &'a AssessedSet {
        self.whole_fleet
            .snapshot
            .set(&set.summary.id)
            .unwrap_or(set)
    }

    /// Names the accounts that the page is narrowed to, such as `team red`. Returns `None` if the
    /// page shows all accounts.
    pub fn describe_selected_accounts(&self) -> Option<String> {
        if !self.is_place_filter_accepted {
            return None;
        }
        let directory = &self.snapshot().directory;
        let mut parts = Vec::new();
        if let Some(account) = &self.place_filter.account {
            parts.push(directory.label(account));
        }
        if let Some(path) = self.selected_ou_path() {
            parts.push(format!("the OU {path}"));
        }
        if let Some(team) = &self.place_filter.team {
            parts.push(format!("team {team}"));
        }
        if let Some(stage) = self.place_filter.stage {
            parts.push(format!("stage {}", directory.stages.name(stage)));
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(" within "))
        }
    }

    /// Narrows the fleet for a page that is about one account or team. Any place filter in the
    /// address is ignored in favour of `place_filter`.
    pub fn narrow_fleet_to(&mut self, place_filter: PlaceFilter) {
        self.is_place_filter_accepted = self.place_filter.matches_everything();
        self.place_filter = place_filter;
        self.narrow_fleet();
    }

    /// Whether to offer the controls that only an operator may use.
    pub fn may_operate(&self) -> bool {
        self.user
            .as_ref()
            .is_none_or(|user| user.role == Role::Operator)
    }

    /// Returns the path of the OU that holds an account.
    pub fn ou_path_of(&self, account: &AccountId) -> &str {
        let path = self.snapshot().directory.account_path(account);
        path.unwrap_or("Not in the organization")
    }

    /// Returns the path of the OU that the place filter selects, if it selects one.
    pub fn selected_ou_path(&self) -> Option<&str> {
        let ou = self.place_filter.ou.as_ref()?;
        self.snapshot().directory.ou_path(ou)
    }

    /// Returns when the oldest of the data on show was read, or `None` if the organization has
    /// never been read.
    pub fn oldest_read_time(&self) -> Option<Time> {
        let mut oldest = self.snapshot().organization_read.last_success_at?;
        let unread = self.fleet().unread();
        if let Some(oldest_inventory) = unread.oldest {
            oldest = oldest.min(oldest_inventory);
        }
        for group in &unread.groups {
            if group.is_blind
                && let Some(last_read_at) = group.last_read_at
            {
                oldest = oldest.min(last_read_at);
            }
        }
        Some(oldest)
    }
}
