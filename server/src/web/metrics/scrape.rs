//! Answers a scrape, and adds the metrics that are not about a single set.

use std::collections::{BTreeMap, HashMap};

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use itertools::iproduct;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::records::{EventsRecord, FindingKind, Severity};
use strum::VariantArray;

use super::registry::{Labels, Metrics, one_if, one_label, with_label};
use super::sets::{add_rollouts, add_set_freshness};
use crate::aws::Api;
use crate::fleet::{Fleet, GroupTotals, totals_by_team, totals_by_top_level_ou};
use crate::service::{Result, RouteState, Viewer, alert_routes};

/// Responds with every metric, in Prometheus's text format.
pub async fn show(viewer: Viewer) -> Result<impl IntoResponse> {
    let fleet = &viewer.fleet;
    let status = viewer.published().status();
    let mut metrics = Metrics::new();
    add_rollouts(&mut metrics, &fleet.snapshot.sets);
    add_set_freshness(&mut metrics, &fleet.snapshot.sets);
    add_findings(&mut metrics, fleet);
    add_group_totals(&mut metrics, "team", &totals_by_team(fleet));
    add_group_totals(&mut metrics, "ou", &totals_by_top_level_ou(fleet));
    add_info(&mut metrics, &viewer);
    add_unread(&mut metrics, fleet);
    metrics.add_single_gauge(
        "collector",
        "1 in the process that collects",
        one_if(status.is_leader),
    );

    // The routes' queues are in the database, so reading them also shows whether it can be read.
    let routes = alert_routes(&viewer).await;
    if let Some(routes) = &routes {
        add_alert_routes(&mut metrics, routes);
    }
    metrics.add_single_gauge(
        "database_up",
        "0 while the database cannot be read or written",
        one_if(routes.is_some() && status.database_error.is_none()),
    );
    let passes = metrics.add_counter("passes", "Passes finished");
    passes.set(&Labels::new(), status.passes);
    metrics.add_single_gauge(
        "pass_interval_seconds",
        "The configured pause between two passes",
        viewer.settings().pass_interval.as_secs_f64(),
    );
    add_aws_calls(&mut metrics, &viewer);
    if let Some(events) = viewer.events() {
        add_events(&mut metrics, &events);
    }

    let headers = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    Ok((headers, metrics.encode()?))
}

fn add_events(metrics: &mut Metrics, events: &EventsRecord) {
    metrics.add_single_gauge(
        "events_queue_up",
        "1 while the queue of events can be read",
        one_if(events.read.is_ok()),
    );
    // This is a gauge, because an event that arrives late takes its change off the count.
    metrics.add_single_gauge(
        "unannounced_changes",
        "Changes that no event announced, since the collector started",
        events.unannounced_changes as f64,
    );
}

/// The labels of one series of the `findings` metric.
#[derive(PartialEq, Eq, Hash)]
struct FindingClass {
    kind: FindingKind,
    severity: Severity,
    is_muted: bool,
}

/// Adds the number of open findings in every class, including those that have none.
fn add_findings(metrics: &mut Metrics, fleet: &Fleet) {
    let mut counts: HashMap<FindingClass, usize> = HashMap::new();
    for open in fleet.open_findings() {
        let class = FindingClass {
            kind: open.finding.kind,
            severity: open.finding.severity,
            is_muted: fleet.mute_of(open).is_some(),
        };
        *counts.entry(class).or_default() += 1;
    }

    let findings = metrics.add_gauge("findings", "Open findings");
    let classes = iproduct!(FindingKind::VARIANTS, Severity::VARIANTS, [false, true]);
    for (&kind, &severity, is_muted) in classes {
        let class = FindingClass {
            kind,
            severity,
            is_muted,
        };
        let labels = vec![
            ("kind", kind.to_string()),
            ("severity", severity.to_string()),
            ("muted", is_muted.to_string()),
        ];
        let count = counts.get(&class).copied().unwrap_or(0);
        findings.set(&labels, count as f64);
    }
}

/// Adds the totals of each team or OU. `grouping` is both the label and the start of the names.
fn add_group_totals(
    metrics: &mut Metrics,
    grouping: &'static str,
    groups: &BTreeMap<&str, GroupTotals>,
) {
    let instances = metrics.add_gauge(
        &format!("{grouping}_instances"),
        "Stack instances in its accounts, over all sets",
    );
    let missing_instances = metrics.add_gauge(
        &format!("{grouping}_missing_instances"),
        "Instances that its accounts are known to lack",
    );
    let findings = metrics.add_gauge(
        &format!("{grouping}_findings"),
        "Findings that cover one of its accounts and are not muted",
    );
    for (name, totals) in groups {
        let labels = one_label(grouping, name);
        for &state in InstanceState::VARIANTS {
            let count = totals.counts.in_state(state);
            instances.set(&with_label(&labels, "state", state), count as f64);
        }
        missing_instances.set(&labels, totals.missing as f64);
        let critical_labels = with_label(&labels, "severity", Severity::Critical);
        findings.set(&critical_labels, totals.critical as f64);
        let warning_labels = with_label(&labels, "severity", Severity::Warning);
        findings.set(&warning_labels, totals.warnings as f64);
    }
}

fn add_info(metrics: &mut Metrics, viewer: &Viewer) {
    let labels = vec![
        ("organization", viewer.organization_name().to_owned()),
        ("version", env!("CARGO_PKG_VERSION").to_owned()),
    ];
    let info = metrics.add_gauge("info", "Always 1, with the organization's name");
    info.set(&labels, 1.0);
}

/// Adds how old the data is, and how much could not be read.
fn add_unread(metrics: &mut Metrics, fleet: &Fleet) {
    let ages = metrics.add_gauge(
        "data_age_seconds",
        "Since the tree was read, and the stalest account-region",
    );
    let tree_read_at = fleet.snapshot.organization_read.last_success_at;
    ages.set_age(&one_label("scope", "organization"), tree_read_at);
    ages.set_age(&one_label("scope", "stacks"), fleet.unread().oldest);

    metrics.add_single_gauge(
        "unreadable_accounts",
        "Accounts with a region that is denied, failing or closed while it holds stacks",
        fleet.unread().faulty_accounts as f64,
    );
    let blind_spots = fleet.snapshot.blind_spots.affecting(Topic::Anything);
    metrics.add_single_gauge(
        "blind_spots",
        "Things that a verdict needs and whose read failed, is awaited or is overdue",
        blind_spots.count() as f64,
    );
}

fn add_alert_routes(metrics: &mut Metrics, routes: &[RouteState]) {
    let all_waiting: i64 = routes.iter().map(|route| route.waiting).sum();
    metrics.add_single_gauge(
        "outbox_depth",
        "Alerts that have not been delivered",
        all_waiting as f64,
    );
    let waiting = metrics.add_gauge("route_waiting_alerts", "The same for each route");
    let failing = metrics.add_gauge("route_failing", "1 if the route's latest attempt failed");
    let deliveries = metrics.add_counter("route_deliveries", "Alerts delivered");
    let refusals = metrics.add_counter("route_refusals", "Attempts that failed");
    for route in routes {
        let labels = one_label("route", &route.name);
        waiting.set(&labels, route.waiting as f64);
        failing.set(&labels, one_if(route.delivery.error.is_some()));
        deliveries.set(&labels, route.delivery.delivered);
        refusals.set(&labels, route.delivery.failed);
    }
}

fn add_aws_calls(metrics: &mut Metrics, viewer: &Viewer) {
    let calls = metrics.add_counter("aws_calls", "Attempts at AWS calls");
    let throttles = metrics.add_counter("aws_throttles", "Attempts that AWS throttled");
    for &api in Api::VARIANTS {
        let labels = one_label("api", api);
        let counts = viewer.calls(api);
        calls.set(&labels, counts.attempts);
        throttles.set(&labels, counts.throttled);
    }
}
