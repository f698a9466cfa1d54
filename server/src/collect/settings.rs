//! The settings that say what to read, and how often.

use std::time::Duration;

use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::assess::timeline::AlertMode;
use rollcall_core::model::{Account, AccountId, AdminPlace, OuId, Place, Region};
use rollcall_core::records::CollectionProgress;

/// A set with a running deployment is polled at least this often.
const DEPLOYMENT_POLL_INTERVAL: Duration = Duration::from_secs(3);

/// A read is never overdue before it is this old, however quickly passes follow each other.
const MIN_OVERDUE_AGE: Duration = Duration::from_mins(5);

/// What to read, how often, and what to keep of it.
#[derive(Clone, Debug)]
pub struct CollectSettings {
    /// The regions to read, or `None` for those that each account has enabled.
    pub regions: Option<Vec<Region>>,
    pub exclude_accounts: Vec<AccountId>,
    /// No account below these OUs is entered, however deep it is.
    pub exclude_ous: Vec<OuId>,
    pub administrators: Administrators,
    /// Whether the stacks in member accounts are read. If not, only StackSets are.
    pub reads_member_accounts: bool,
    /// Whether a command is running without a server. There are then no passes, and whatever needs
    /// a member account reads it.
    pub is_direct: bool,
    /// How often an idle set is polled, if the rate limit allows.
    pub poll_interval: Duration,
    /// The pause between the end of one pass and the start of the next.
    pub pass_interval: Duration,
    /// How often a pass is a full one.
    pub full_pass_interval: Duration,
    pub history_retention: Duration,
    /// Whether the bodies of templates may be stored.
    pub keeps_templates: bool,
    /// What the user has declared about sets and teams.
    pub declarations: Declarations,
    pub alert_mode: AlertMode,
    /// What people call the organization.
    pub name: Option<String>,
}

/// Where to look for StackSets, besides the caller, the management account and the delegates.
#[derive(Clone, Debug)]
pub enum Administrators {
    /// In every account that is not excluded.
    All,
    These(Vec<AccountId>),
}

/// An account that is asked for its sets, and in which capacity.
pub struct Administrator {
    pub account: AccountId,
    /// As a delegate, the account lists the service-managed sets instead of its own.
    as_delegate: bool,
}

impl Administrator {
    pub fn as_itself(account: &AccountId) -> Self {
        Self {
            account: account.clone(),
            as_delegate: false,
        }
    }

    fn as_delegate(account: &AccountId) -> Self {
        Self {
            account: account.clone(),
            as_delegate: true,
        }
    }

    pub fn in_region(&self, region: Region) -> AdminPlace {
        AdminPlace {
            account: self.account.clone(),
            region,
            as_delegate: self.as_delegate,
        }
    }
}

impl CollectSettings {
    /// Returns the organization's configured name, or else its id.
    pub fn organization_name<'a>(&'a self, directory: &'a Directory) -> &'a str {
        self.name.as_deref().unwrap_or(&directory.organization.id)
    }

    /// Returns how often a set with a running deployment is polled.
    pub fn deployment_poll_interval(&self) -> Duration {
        DEPLOYMENT_POLL_INTERVAL.min(self.poll_interval)
    }

    /// Returns how old a read may be before it is overdue: three times a pass and the pause after
    /// it.
    pub fn max_read_age(&self, progress: &CollectionProgress) -> Duration {
        let pass_and_pause = progress.last_pass_duration() + self.pass_interval;
        (pass_and_pause * 3).max(MIN_OVERDUE_AGE)
    }

    /// Whether the account's stacks are to be read.
    pub fn may_enter(&self, account: &Account, directory: &Directory) -> bool {
        self.may_enter_below(account, directory.lineage(&account.parent))
    }

    /// Answers as [`Self::may_enter`] does, before there is a directory. `lineage` holds the OUs
    /// above the account.
    pub fn may_enter_below(&self, account: &Account, lineage: &[OuId]) -> bool {
        self.reads_member_accounts && self.is_included(account, lineage)
    }

    /// Whether the stacks in this account and region are to be read.
    pub fn may_read(&self, place: &Place, directory: &Directory) -> bool {
        if !self.includes_region(&place.region) {
            return false;
        }
        let account = directory.account(&place.account);
        account.is_some_and(|account| self.may_enter(account, directory))
    }

    pub fn includes_region(&self, region: &Region) -> bool {
        self.regions
            .as_ref()
            .is_none_or(|regions| regions.contains(region))
    }

    pub fn excludes_any_account(&self) -> bool {
        !self.exclude_accounts.is_empty() || !self.exclude_ous.is_empty()
    }

    fn is_included(&self, account: &Account, lineage: &[OuId]) -> bool {
        let is_excluded = self.exclude_accounts.contains(&account.id)
            || lineage.iter().any(|ou| self.exclude_ous.contains(ou));
        account.is_usable() && !is_excluded
    }

    /// Returns the administrators to ask for their StackSets.
    ///
    /// The caller is always asked as itself, so that entry is not in the list.
    pub fn other_administrators(&self, directory: &Directory) -> Vec<Administrator> {
        let mut administrators = Vec::new();
        for delegate in self.delegates_to_ask(directory) {
            administrators.push(Administrator::as_delegate(delegate));
        }
        for id in self.included_accounts(directory) {
            if *id != directory.organization.caller && self.may_have_own_sets(id, directory) {
                administrators.push(Administrator::as_itself(id));
            }
        }
        administrators
    }

    /// Returns the accounts through which the service-managed sets are listed as a delegate.
    fn delegates_to_ask<'a>(&'a self, directory: &'a Directory) -> Vec<&'a AccountId> {
        let organization = &directory.organization;
        let caller = &organization.caller;
        // The management account lists the service-managed sets as its own.
        if directory.is_management(caller) {
            return Vec::new();
        }
        // If the delegates could not be listed, the caller may well be one.
        if organization.delegates.contains(caller) || organization.delegates_error.is_some() {
            return vec![caller];
        }
        self.included_accounts(directory)
            .filter(|id| organization.delegates.contains(id))
            .collect()
    }

    fn may_have_own_sets(&self, id: &AccountId, directory: &Directory) -> bool {
        match &self.administrators {
            Administrators::All => true,
            Administrators::These(named) => {
                let is_usual_administrator =
                    directory.is_management(id) || directory.organization.delegates.contains(id);
                named.contains(id) || (self.reads_member_accounts && is_usual_administrator)
            }
        }
    }

    fn included_accounts<'a>(
        &'a self,
        directory: &'a Directory,
    ) -> impl Iterator<Item = &'a AccountId> {
        directory
            .accounts()
            .iter()
            .filter(|account| self.is_included(account, directory.lineage(&account.parent)))
            .map(|account| &account.id)
    }
}
