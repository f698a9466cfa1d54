//! Bundles each route's notifications into as few alerts as its format allows.
//!
//! A webhook gets one alert for each finding, Slack one for each subject, and PagerDuty one for
//! each incident. On any route, many findings of one kind become a single summary. Every alert is
//! narrowed to the route's own accounts.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::alert_context::AlertContext;
use super::route_notifier::{Notification, RouteNotifier};
use crate::assess::findings::{Narrower, generic_title};
use crate::model::{AccountId, FindingId, digest};
use crate::records::{
    Alert, AlertEvent, AnnouncedFinding, Finding, LastNotified, OpenFinding, RouteFormat,
    RoutedAlert, Severity, Subject, SubjectType,
};

/// When more findings of one kind than this open together, or end together, they make one alert.
const SUMMARIZE_ABOVE: usize = 20;

/// An alert names at most this many accounts for each finding.
const MAX_NAMED_ACCOUNTS: usize = 200;

/// An alert about resolved findings names at most this many that are still open.
const MAX_STILL_OPEN: usize = 3;

/// The findings that are open after this round, by id.
type OpenFindings = BTreeMap<FindingId, OpenFinding>;

/// The findings of each alert, by the key that groups them. For PagerDuty, that is the incident's.
type Groups = BTreeMap<String, Vec<AnnouncedFinding>>;

/// Returns the alerts for all routes. Also records in `open_findings` which PagerDuty incident each
/// finding went into.
pub fn bundle_alerts(
    routes: &[RouteNotifier],
    open_findings: &mut OpenFindings,
    context: &AlertContext,
) -> Vec<RoutedAlert> {
    let mut alerts = Vec::new();
    for route in routes {
        if route.notifications.is_empty() {
            continue;
        }
        let narrowed_snapshot;
        let narrower = match &route.accounts {
            Some(accounts) => {
                narrowed_snapshot = context.snapshot.narrow_to(accounts);
                Some(Narrower::new(&narrowed_snapshot, accounts, context.now))
            }
            None => None,
        };
        let mut bundler = RouteBundler {
            route,
            context,
            narrower,
        };
        for alert in bundler.build_alerts(open_findings) {
            alerts.push(RoutedAlert {
                route_name: route.rule.name.clone(),
                alert,
            });
        }
    }
    alerts
}

/// Builds the alerts of one route.
struct RouteBundler<'a> {
    route: &'a RouteNotifier<'a>,
    context: &'a AlertContext<'a>,
    /// `None` if the route takes all accounts.
    narrower: Option<Narrower<'a>>,
}

/// A finding that is ready to be put into an alert.
struct Announcement {
    finding: AnnouncedFinding,
    /// The key of the PagerDuty incident that the finding is already part of.
    incident: Option<String>,
}

impl RouteBundler<'_> {
    fn build_alerts(&mut self, open_findings: &mut OpenFindings) -> Vec<Alert> {
        let route = self.route;
        let announcements: Vec<Announcement> = route
            .notifications
            .iter()
            .filter_map(|notification| self.prepare(notification, open_findings))
            .collect();
        let groups = self.group(announcements);

        if route.opens_incidents() {
            self.record_incidents(&groups, open_findings);
            return self.build_incident_alerts(groups, open_findings);
        }

        let mut alerts: Vec<Alert> = groups
            .into_values()
            .map(|findings| self.build_alert(findings, open_findings))
            .collect();
        // Alerts about open findings go before those about resolved ones.
        alerts.sort_by_key(|alert| alert.event);
        alerts
    }

    /// Writes out the finding that `notification` is about, as this route is to see it.
    fn prepare(
        &mut self,
        notification: &Notification,
        open_findings: &OpenFindings,
    ) -> Option<Announcement> {
        match notification {
            Notification::Opened {
                finding_id,
                change,
                new_accounts,
            } => {
                let open = open_findings.get(finding_id)?;
                let narrowed = self.narrow(&open.finding)?;
                let mut finding = self.to_announced(narrowed, open, new_accounts);
                finding.change = Some(*change);
                let last_notified = open.last_notified.get(&self.route.rule.name)?;
                let incident = last_notified.incident.clone();
                Some(Announcement { finding, incident })
            }
            Notification::Ended {
                old,
                last_notified,
                closure_reason,
            } => {
                let narrowed = self.narrow_ended(&old.finding, last_notified);
                let mut finding = self.to_announced(narrowed, old, &[]);
                finding.closed_because = closure_reason.map(str::to_owned);
                let incident = last_notified.incident.clone();
                Some(Announcement { finding, incident })
            }
        }
    }

    /// Narrows an open finding to the route's accounts. Returns `None` if it affects none of them.
    fn narrow(&mut self, finding: &Finding) -> Option<Finding> {
        match &mut self.narrower {
            Some(narrower) => narrower.narrow(finding),
            None => Some(finding.clone()),
        }
    }

    /// Narrows an ended finding to the accounts that the route was notified of.
    ///
    /// The rules no longer raise such a finding, so they cannot write a title and evidence for just
    /// those accounts. It gets a generic title instead.
    fn narrow_ended(&self, finding: &Finding, last_notified: &LastNotified) -> Finding {
        // Only a finding about a set can mention the accounts of other teams.
        if self.route.is_for_all_accounts() || finding.subject.kind != SubjectType::Stackset {
            return finding.clone();
        }
        let notified_accounts: Vec<AccountId> = last_notified
            .extent
            .places
            .iter()
            .map(|place| place.account.clone())
            .dedup()
            .collect();
        let mut narrowed = finding.restricted_to(&notified_accounts);
        narrowed.title = generic_title(&narrowed);
        narrowed
    }

    /// Converts `finding` to the form that an alert carries, and names its accounts.
    fn to_announced(
        &self,
        finding: Finding,
        open: &OpenFinding,
        new_accounts: &[AccountId],
    ) -> AnnouncedFinding {
        // The list may be cut short, so the accounts that are new to the route go first. Then
        // those that failed go before those that were only cancelled.
        let failed_accounts = finding.failed.iter().map(|place| &place.account);
        let in_order = new_accounts
            .iter()
            .chain(failed_accounts)
            .chain(&finding.accounts);

        let mut named_accounts = Vec::new();
        for account in in_order.unique().take(MAX_NAMED_ACCOUNTS) {
            let name = self.context.snapshot.directory.account_name(account);
            named_accounts.push((account.clone(), name.map(str::to_owned)));
        }

        let account_count = finding.accounts.len();
        AnnouncedFinding {
            accounts: named_accounts,
            account_count,
            ..AnnouncedFinding::new(finding, open.first_seen_at)
        }
    }

    /// Sorts the announcements into groups, each of which becomes one alert.
    fn group(&self, announcements: Vec<Announcement>) -> Groups {
        let similar_counts = announcements
            .iter()
            .map(|announcement| &announcement.finding)
            .counts_by(|finding| (finding.kind, finding.is_open()));

        let mut groups = Groups::new();
        for Announcement { finding, incident } in announcements {
            let similar_count = similar_counts[&(finding.kind, finding.is_open())];
            let key = self.group_key(&finding, incident, similar_count);
            groups.entry(key).or_default().push(finding);
        }
        groups
    }

    /// Returns the key that `finding` shares with the other findings of its alert. `similar_count`
    /// is how many findings of its kind are opening with it, or ending with it.
    fn group_key(
        &self,
        finding: &AnnouncedFinding,
        incident: Option<String>,
        similar_count: usize,
    ) -> String {
        let is_one_of_many = similar_count > SUMMARIZE_ABOVE;
        match self.route.rule.format {
            RouteFormat::Slack | RouteFormat::Webhook if is_one_of_many => {
                self.summary_key(finding)
            }
            RouteFormat::Slack => finding.subject.id.clone(),
            RouteFormat::Webhook => finding.id.to_string(),
            // A finding stays in the incident that it opened in, since only that key resolves it.
            RouteFormat::Pagerduty => match incident {
                Some(incident) => incident,
                None if is_one_of_many && finding.is_open() => self.summary_key(finding),
                None => self.incident_key_for(&finding.subject),
            },
        }
    }

    /// Returns the key of the summary for the findings of this kind that open, or end, right now.
    fn summary_key(&self, finding: &AnnouncedFinding) -> String {
        let millis = self.context.now.millis();
        format!("{}-{}-{millis}", finding.kind, finding.is_open())
    }

    /// Returns the key of the incident that this route opens for the findings of one subject.
    fn incident_key_for(&self, subject: &Subject) -> String {
        let organization_id = &self.context.snapshot.directory.organization.id;
        let key_digest = digest(&[organization_id, &self.route.rule.name, &subject.id]);
        format!("rollcall-{key_digest}")
    }

    /// Records in each open finding which incident it has been grouped into.
    fn record_incidents(&self, groups: &Groups, open_findings: &mut OpenFindings) {
        for (incident, findings) in groups {
            for finding in findings {
                if let Some(open) = open_findings.get_mut(&finding.id)
                    && let Some(last_notified) = open.last_notified.get_mut(&self.route.rule.name)
                {
                    last_notified.incident = Some(incident.clone());
                }
            }
        }
    }

    /// Builds one alert for each incident. An incident is resolved only with its last finding, so
    /// the end of any earlier one gives no alert.
    fn build_incident_alerts(
        &mut self,
        groups: Groups,
        open_findings: &OpenFindings,
    ) -> Vec<Alert> {
        let ongoing_incidents = self.ongoing_incidents(open_findings);
        let mut alerts = Vec::new();
        for (incident, findings) in groups {
            let mut alert = self.build_alert(findings, open_findings);
            if alert.event == AlertEvent::FindingResolved && ongoing_incidents.contains(&incident) {
                continue;
            }
            alert.incident = Some(incident);
            alerts.push(alert);
        }
        alerts
    }

    /// Returns the keys of this route's incidents that still have an open finding.
    fn ongoing_incidents(&self, open_findings: &OpenFindings) -> Vec<String> {
        let mut incidents = Vec::new();
        for open in open_findings.values() {
            let Some(last_notified) = open.last_notified.get(&self.route.rule.name) else {
                continue;
            };
            let incident = match &last_notified.incident {
                Some(incident) => incident.clone(),
                None => self.incident_key_for(&open.finding.subject),
            };
            incidents.push(incident);
        }
        incidents
    }

    /// Builds the alert for one group. It announces a resolution only if all its findings ended.
    fn build_alert(
        &mut self,
        mut findings: Vec<AnnouncedFinding>,
        open_findings: &OpenFindings,
    ) -> Alert {
        // The worst findings sort first.
        findings.sort_by_key(|finding| (finding.severity, finding.kind));
        let (opened, ended): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(AnnouncedFinding::is_open);

        if opened.is_empty() {
            let still_open = self.titles_still_open(&ended, open_findings);
            let mut alert = self.new_alert(AlertEvent::FindingResolved, ended);
            alert.still_open = still_open;
            alert
        } else {
            let mut alert = self.new_alert(AlertEvent::FindingOpened, opened);
            alert.ended = ended.into_iter().map(|finding| finding.title).collect();
            alert
        }
    }

    fn new_alert(&self, event: AlertEvent, findings: Vec<AnnouncedFinding>) -> Alert {
        Alert::new(event, findings, self.context.organization, self.context.now)
    }

    /// Returns the titles of the first few warnings and critical findings that are still open for
    /// the subjects of `ended`, within the route's accounts.
    fn titles_still_open(
        &mut self,
        ended: &[AnnouncedFinding],
        open_findings: &OpenFindings,
    ) -> Vec<String> {
        let mut titles = Vec::new();
        for finding in open_findings.values().map(|open| &open.finding) {
            let is_relevant = finding.severity != Severity::Info
                && ended.iter().any(|other| other.subject == finding.subject);
            if is_relevant && let Some(narrowed) = self.narrow(finding) {
                titles.push(narrowed.title);
            }
            if titles.len() == MAX_STILL_OPEN {
                break;
            }
        }
        titles
    }
}
