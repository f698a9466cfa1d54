//! Offers each finding to every alert route, and collects the notifications that result.
//!
//! A route's *share* of a finding is the part of its extent that lies in the route's accounts. A
//! route is notified by comparing its share with what it was last notified of, and not with the
//! previous snapshot. A change whose alert has to wait is therefore never lost.

use std::collections::HashMap;

use super::alert_context::{AlertContext, AlertMode};
use super::route_notifier::RouteNotifier;
use crate::assess::stackset::AssessedSet;
use crate::model::AccountId;
use crate::records::{AffectedArea, Extent, Finding, OpenFinding, Severity};

/// Decides which routes to notify of the changes in one round of findings.
pub struct Dispatcher<'a> {
    context: &'a AlertContext<'a>,
    routes: Vec<RouteNotifier<'a>>,
    /// For each account, the indexes in `routes` of the routes that are limited to some accounts
    /// and include this one.
    limited_routes_by_account: HashMap<AccountId, Vec<usize>>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(context: &'a AlertContext<'a>) -> Self {
        let rules = match context.mode {
            AlertMode::Server { routes } => routes,
            // A scan does not know the routes, so it uses those that the last server stored.
            AlertMode::Scan => context.earlier_routes,
        };
        let routes: Vec<RouteNotifier> = rules
            .iter()
            .map(|rule| RouteNotifier::new(rule, context))
            .collect();

        let mut limited_routes_by_account: HashMap<AccountId, Vec<usize>> = HashMap::new();
        for (route_index, route) in routes.iter().enumerate() {
            for account in route.accounts.iter().flatten() {
                limited_routes_by_account
                    .entry(account.clone())
                    .or_default()
                    .push(route_index);
            }
        }

        Self {
            context,
            routes,
            limited_routes_by_account,
        }
    }

    /// Returns the routes, each with the notifications that it is to get.
    pub fn into_routes(self) -> Vec<RouteNotifier<'a>> {
        self.routes
    }

    /// Notifies the routes that knew of `old` that it has ended.
    pub fn dispatch_ended(&mut self, old: &OpenFinding) {
        let shares = self.shares_of(&old.finding);
        for (route, share) in self.routes.iter_mut().zip(shares) {
            if let Some(last_notified) = route.last_notified_of(old, share.as_ref()) {
                route.notify_ended(old, last_notified);
            }
        }
    }

    /// Notifies each route of whatever has changed for it in a finding that is open. `old` is the
    /// same finding as it was stored, or `None` if it has just opened.
    ///
    /// `new` arrives with no memory of alerts, and this function fills that in. The memory is
    /// rebuilt from the present routes, so a route that has been removed from the settings drops
    /// out of it. Each route is judged separately, because a finding can begin or end for one
    /// team's route while it merely grows or shrinks for the organization's.
    pub fn dispatch_open(&mut self, old: Option<&OpenFinding>, new: &mut OpenFinding) {
        // 1. A scan announces no open finding, and must leave the memory intact for the server.
        if matches!(self.context.mode, AlertMode::Scan) {
            self.preserve_alert_memory(old, new);
            return;
        }

        // 2. Record the facts that are the same for all routes.
        self.record_muting_and_waiting(old, new);

        // 3. Skip the work of splitting a finding that no route knows of or would accept.
        let was_announced = old.is_some_and(|old| !old.last_notified.is_empty());
        if !was_announced && !self.is_severe_enough_for_any_route(&new.finding) {
            return;
        }

        // 4. Compare each route's share with what that route was last notified of.
        let shares = self.shares_of(&new.finding);
        for (route, share) in self.routes.iter_mut().zip(shares) {
            if let Some(share) = share {
                if let Some(last_notified) = route.notify_if_changed(old, new, share) {
                    new.last_notified
                        .insert(route.rule.name.clone(), last_notified);
                }
            } else if let Some(old) = old {
                route.notify_share_ended(old, &new.finding);
            }
        }
    }

    /// Copies the memory of alerts from `old` to `new`, without notifying any route.
    fn preserve_alert_memory(&self, old: Option<&OpenFinding>, new: &mut OpenFinding) {
        match old {
            Some(old) => {
                new.has_finished_waiting = old.has_finished_waiting;
                new.last_notified = old.last_notified.clone();
                new.was_muted = old.was_muted;
            }
            // The finding waits for the next server, unless there is nothing to announce or no
            // route to announce it to.
            None => new.has_finished_waiting = self.context.is_baseline || self.routes.is_empty(),
        }
    }

    /// Records in `new` whether it counts as muted, and whether it has finished waiting.
    fn record_muting_and_waiting(&self, old: Option<&OpenFinding>, new: &mut OpenFinding) {
        let context = self.context;
        let must_wait = context.is_too_early_to_announce(&new.finding);

        // A finding whose mute has ended still counts as muted while its alerts have to wait.
        // Otherwise the end of the mute would be forgotten before it could be announced.
        let was_muted_before = old.is_some_and(|old| old.was_muted);
        let is_muted_now = new.active_mute(context.mutes, context.now).is_some();
        new.was_muted = is_muted_now || (was_muted_before && must_wait);

        let had_finished_waiting = old.is_some_and(|old| old.has_finished_waiting);
        new.has_finished_waiting = had_finished_waiting || !must_wait;
    }

    fn is_severe_enough_for_any_route(&self, finding: &Finding) -> bool {
        self.routes
            .iter()
            .any(|route| route.rule.accepts_severity(finding.severity))
    }

    /// Returns each route's share of the finding, in the order of `routes`. A route that the
    /// finding does not concern has `None`. The routes' minimum severities are not considered.
    fn shares_of(&self, finding: &Finding) -> Vec<Option<Extent>> {
        let whole = finding.extent();
        let parts = self.split_among_limited_routes(&whole);

        let mut shares = Vec::with_capacity(self.routes.len());
        for (route, part) in self.routes.iter().zip(parts) {
            let share = if !route.rule.matches_kind_and_subject(finding) {
                None
            } else if route.is_for_all_accounts() {
                Some(whole.clone())
            } else if part.places.is_empty() {
                None
            } else if finding.kind.covers_waiting_instances() && part.failed.is_empty() {
                // The route's accounts are only waiting, which is no fault.
                None
            } else if self.has_only_earlier_failures(finding, &part) {
                // Whatever makes the finding critical has happened in other accounts.
                let severity = part.severity.milder_of(Severity::Warning);
                Some(Extent { severity, ..part })
            } else {
                Some(part)
            };
            shares.push(share);
        }
        shares
    }

    /// Whether `part` of a rollout's finding has failed only in deployments before the last.
    fn has_only_earlier_failures(&self, finding: &Finding, part: &Extent) -> bool {
        if !finding.kind.covers_waiting_instances() {
            return false;
        }
        let set = self.context.snapshot.set(&finding.subject.id);
        let Some(data) = set.and_then(AssessedSet::data) else {
            return false;
        };
        let mut places = part.failed.iter().filter_map(AffectedArea::place);
        places.all(|place| data.earlier_failure(&place).is_some())
    }

    /// Returns the part of `whole` that lies in each route's accounts, in the order of `routes`.
    /// The part is left empty for a route that takes all accounts.
    fn split_among_limited_routes(&self, whole: &Extent) -> Vec<Extent> {
        let empty = Extent {
            severity: whole.severity,
            places: Vec::new(),
            failed: Vec::new(),
        };
        let mut parts = vec![empty; self.routes.len()];
        for place in &whole.places {
            for &route_index in self.limited_routes_for(place) {
                parts[route_index].places.push(place.clone());
            }
        }
        for place in &whole.failed {
            for &route_index in self.limited_routes_for(place) {
                parts[route_index].failed.push(place.clone());
            }
        }
        parts
    }

    fn limited_routes_for(&self, place: &AffectedArea) -> &[usize] {
        self.limited_routes_by_account
            .get(&place.account)
            .map_or(&[], Vec::as_slice)
    }
}
