//! Decides whether one alert route is notified of a change in its share of a finding.

use super::alert_context::AlertContext;
use super::closure::closure_reason;
use crate::assess::organization::Directory;
use crate::model::{AccountId, FindingId, OuId, Place, Text};
use crate::records::{
    AffectedArea, AlertChange, Extent, Finding, LastNotified, OpenFinding, RouteFormat, RouteRule,
};

/// One alert route, with the notifications that have been collected for it in this round.
pub struct RouteNotifier<'a> {
    pub rule: &'a RouteRule,
    /// The accounts that the route is limited to, sorted, or `None` if it takes all accounts.
    pub accounts: Option<Vec<AccountId>>,
    pub notifications: Vec<Notification>,
    /// Whether the route has been added or changed since alerts were last decided on.
    is_new: bool,
    context: &'a AlertContext<'a>,
}

/// One change that a route is to be notified of. Several may be bundled into one alert.
pub enum Notification {
    /// A finding is open, and is new to the route or has changed.
    Opened {
        finding_id: FindingId,
        change: AlertChange,
        /// The accounts that the finding has spread to since the route was last notified.
        new_accounts: Vec<AccountId>,
    },
    /// A finding has ended, either altogether or in the route's accounts.
    Ended {
        /// The finding as it was before it ended.
        old: Box<OpenFinding>,
        last_notified: LastNotified,
        /// Why it ended, if that was not because it was repaired.
        closure_reason: Option<&'static str>,
    },
}

impl<'a> RouteNotifier<'a> {
    pub fn new(rule: &'a RouteRule, context: &'a AlertContext<'a>) -> Self {
        let accounts = if rule.is_for_some_accounts() {
            Some(accounts_selected_by(rule, &context.snapshot.directory))
        } else {
            None
        };
        Self {
            rule,
            accounts,
            notifications: Vec::new(),
            is_new: !context.earlier_routes.contains(rule),
            context,
        }
    }

    pub fn is_for_all_accounts(&self) -> bool {
        self.accounts.is_none()
    }

    /// Returns whether the route opens incidents, which stay open until it resolves them.
    pub fn opens_incidents(&self) -> bool {
        self.rule.format == RouteFormat::Pagerduty
    }

    /// Returns what the route counts as having been notified of about `old`, if anything.
    ///
    /// A new or changed route is treated as if it had just been notified of its `share` of every
    /// finding that was already open. It gets no flood of old findings, but it does learn when one
    /// of them grows or ends.
    pub fn last_notified_of(
        &self,
        old: &OpenFinding,
        share: Option<&Extent>,
    ) -> Option<LastNotified> {
        let stored = old.last_notified.get(&self.rule.name);
        if !self.is_new {
            return stored.cloned();
        }

        if let Some(share) = share
            && old.has_finished_waiting
            && self.rule.accepts_severity(share.severity)
        {
            return Some(LastNotified {
                extent: share.clone(),
                at: self.context.now,
                incident: stored.and_then(|stored| stored.incident.clone()),
            });
        }

        // An incident that the route opened before it was changed must still be resolved.
        if self.opens_incidents() {
            stored.cloned()
        } else {
            None
        }
    }

    /// Notifies the route if its `share` of the open finding `new` calls for an alert. Returns
    /// what the route knows of the finding from now on.
    pub fn notify_if_changed(
        &mut self,
        old: Option<&OpenFinding>,
        new: &OpenFinding,
        share: Extent,
    ) -> Option<LastNotified> {
        let last_notified = old.and_then(|old| self.last_notified_of(old, Some(&share)));

        let Some(change) = self.change_to_announce(old, new, &share, last_notified.as_ref()) else {
            // Shrinking is not announced. It is remembered, so that a relapse will be.
            let mut last_notified = last_notified?;
            last_notified.extent = last_notified.extent.shrunk_to(&share);
            return Some(last_notified);
        };

        // The first pass sends nothing, but its findings are recorded as announced, so that the
        // route is notified when they end.
        if !self.context.is_baseline {
            let new_accounts = match &last_notified {
                Some(earlier) => share.accounts_new_since(&earlier.extent),
                None => Vec::new(),
            };
            self.notifications.push(Notification::Opened {
                finding_id: new.finding.id.clone(),
                change,
                new_accounts,
            });
        }
        Some(LastNotified {
            extent: share,
            at: self.context.now,
            incident: last_notified.and_then(|earlier| earlier.incident),
        })
    }

    /// Returns the reason to announce the open finding `new` now, if there is one.
    fn change_to_announce(
        &self,
        old: Option<&OpenFinding>,
        new: &OpenFinding,
        share: &Extent,
        last_notified: Option<&LastNotified>,
    ) -> Option<AlertChange> {
        let may_announce = self.rule.accepts_severity(share.severity)
            && !new.was_muted
            && !self.context.is_too_early_to_announce(&new.finding);
        if !may_announce {
            return None;
        }

        let Some(last_notified) = last_notified else {
            // A finding can be new to the route because it has just reached the route's severity.
            let was_milder =
                old.is_some_and(|old| share.severity.is_worse_than(old.finding.severity));
            let change = if was_milder {
                AlertChange::Worse
            } else {
                AlertChange::New
            };
            return Some(change);
        };

        let notified_extent = &last_notified.extent;
        if share.is_worse_than(notified_extent) {
            return Some(AlertChange::Worse);
        }

        let has_spread = new.finding.has_spread(share, notified_extent);
        let has_mute_ended = old.is_some_and(|old| old.was_muted);
        // The end of a mute is announced at once, so in that case the spreading does not wait.
        let must_spread_wait = !has_mute_ended
            && self
                .context
                .should_delay_spread(&new.finding, last_notified);
        if has_spread && !must_spread_wait {
            Some(AlertChange::Spread)
        } else if has_mute_ended {
            Some(AlertChange::Unmuted)
        } else {
            None
        }
    }

    /// Handles a finding that is still open, but of which the route has no share. If the route knew
    /// of the finding, it is notified that the finding has ended.
    pub fn notify_share_ended(&mut self, old: &OpenFinding, present: &Finding) {
        let no_share = None;
        let Some(last_notified) = self.last_notified_of(old, no_share) else {
            return;
        };
        let has_lost_affected_account = last_notified
            .extent
            .places
            .iter()
            .filter(|place| present.affects_account(&place.account))
            .any(|place| !self.selects(present, &place.account));
        if has_lost_affected_account {
            let reason = "its accounts no longer belong to this route";
            self.push_ended(old, last_notified, Some(reason));
        } else {
            self.notify_ended(old, last_notified);
        }
    }

    /// Notifies the route that `old` has ended in the places that the route knew of.
    pub fn notify_ended(&mut self, old: &OpenFinding, last_notified: LastNotified) {
        let areas = last_notified.extent.places.iter();
        let places: Vec<Place> = areas.filter_map(AffectedArea::place).collect();
        let reason = closure_reason(self.context.snapshot, &old.finding, &places);
        self.push_ended(old, last_notified, reason);
    }

    /// Returns whether the route's rule takes this kind of finding in this account.
    fn selects(&self, finding: &Finding, account: &AccountId) -> bool {
        let accounts = self.accounts.as_ref();
        self.rule.matches_kind_and_subject(finding)
            && accounts.is_none_or(|accounts| accounts.binary_search(account).is_ok())
    }

    fn push_ended(
        &mut self,
        old: &OpenFinding,
        last_notified: LastNotified,
        closure_reason: Option<&'static str>,
    ) {
        if self.context.is_baseline {
            return;
        }
        // A mute also silences the finding's end. PagerDuty is the exception, because an incident
        // that was left open would never page again.
        let is_muted = old
            .active_mute(self.context.mutes, self.context.now)
            .is_some();
        if is_muted && !self.opens_incidents() {
            return;
        }
        self.notifications.push(Notification::Ended {
            old: Box::new(old.clone()),
            last_notified,
            closure_reason,
        });
    }
}

/// Returns the accounts that match both the rule's teams and its OUs, sorted.
fn accounts_selected_by(rule: &RouteRule, directory: &Directory) -> Vec<AccountId> {
    let teams: Vec<&Text> = rule
        .teams
        .iter()
        .filter_map(|name| directory.teams.find(name))
        .collect();
    let ous: Vec<&OuId> = rule
        .ous
        .iter()
        .flat_map(|id_or_path| directory.find_units(id_or_path))
        .collect();

    let mut selected = Vec::new();
    for account in directory.accounts() {
        let team = directory.teams.team_of(&account.id);
        let matches_team = rule.teams.is_empty() || team.is_some_and(|team| teams.contains(&team));
        if !matches_team {
            continue;
        }
        let matches_ou = rule.ous.is_empty()
            || ous
                .iter()
                .any(|ou| directory.is_account_in(&account.id, ou));
        if matches_ou {
            selected.push(account.id.clone());
        }
    }
    selected
}
