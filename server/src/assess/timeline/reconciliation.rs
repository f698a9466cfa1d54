//! Compares what is found with what was open, and decides what is history and what is worth an alert.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::assess::findings::Findings;
use crate::model::{MINUTE, Time};
use crate::records::{
    Alert, AlertEvent, AnnouncedFinding, Event, EventKind, Finding, FindingKind, Mute, Mutes, OpenFinding, Severity,
    SubjectType,
};

/// More findings of one kind than this, changing together, make one alert.
const SUMMARIZE_ABOVE: usize = 20;

pub struct Circumstances<'a> {
    pub now: Time,
    pub mutes: &'a Mutes,
    /// None if nobody receives alerts.
    pub alerts_from: Option<Severity>,
    /// Whether this is the first look at the organization, which finds nothing that is news.
    pub is_baseline: bool,
    pub pass_running_since: Option<Time>,
    /// How long attempts to read the organization have been failing.
    pub outage: Duration,
}

#[derive(Debug, Default)]
pub struct Reconciliation {
    /// None for one that was resolved.
    pub changed: BTreeMap<String, Option<OpenFinding>>,
    pub lapsed_mutes: Vec<(String, Mute)>,
    pub events: Vec<Event>,
    pub alerts: Vec<Alert>,
}

impl Reconciliation {
    pub fn new(open: &BTreeMap<String, Arc<OpenFinding>>, found: &Findings, at: &Circumstances) -> Self {
        let mut reconciliation = Self::default();
        let mut news: Vec<(AlertEvent, AnnouncedFinding)> = Vec::new();
        let floor = at.alerts_from.unwrap_or(Severity::Warning);
        for (id, mute) in at.mutes {
            if found.get(id).map_or(mute.until <= at.now, |finding| !mute.covers(finding, at.now)) {
                reconciliation.lapsed_mutes.push((id.clone(), mute.clone()));
            }
        }
        for (id, old) in
            open.iter().filter(|(id, old)| !(found.contains_key(*id) || old.is_known && at.defers(&old.finding)))
        {
            reconciliation.note(at, EventKind::FindingResolved, &old.finding, "Resolved");
            reconciliation.changed.insert(id.clone(), None);
            if old.is_known && old.mute(at.mutes, at.now).is_none() {
                news.push((AlertEvent::FindingResolved, old.announced(None)));
            }
        }
        for (id, finding) in found {
            let old = open.get(id).map(Arc::as_ref);
            let (first_seen_at, is_known) = old.map_or((at.now, false), |old| (old.first_seen_at, old.is_known));
            let mut new = OpenFinding { finding: finding.clone(), first_seen_at, is_known };
            if old.is_none() {
                reconciliation.note(at, EventKind::FindingOpened, &new.finding, "Opened");
            }
            if reconciliation.lapsed_mutes.iter().any(|(lapsed, _)| lapsed == id) {
                reconciliation.note(at, EventKind::FindingUnmuted, &new.finding, "Mute lapsed");
                new.is_known = false;
            }
            let deserves_alert = new.finding.severity.is_at_least(floor) && new.mute(at.mutes, at.now).is_none();
            let may_pass = new.finding.kind == FindingKind::CollectorFailing && at.outage < MINUTE;
            if !new.is_known && deserves_alert && !may_pass && (at.is_baseline || !at.defers(&new.finding)) {
                new.is_known = true;
                news.extend((!at.is_baseline).then(|| (AlertEvent::FindingOpened, new.announced(None))));
            }
            if old != Some(&new) {
                reconciliation.changed.insert(id.clone(), Some(new));
            }
        }
        if at.alerts_from.is_some() && !at.is_baseline {
            reconciliation.alerts = bundle(news, at.now);
            for alert in reconciliation.alerts.iter_mut().filter(|alert| alert.event == AlertEvent::FindingResolved) {
                let subjects: BTreeSet<_> = alert.findings.iter().map(|finding| &finding.subject.id).collect();
                let others =
                    found.values().filter(|it| it.severity != Severity::Info && subjects.contains(&it.subject.id));
                alert.still_open = others.map(|finding| finding.title.clone()).take(3).collect();
            }
        }
        reconciliation
    }

    fn note(&mut self, at: &Circumstances, kind: EventKind, finding: &Finding, verb: &str) {
        self.events.push(Event::about_finding(at.now, kind, finding, format!("{verb}: {}", finding.title)));
    }
}

impl Circumstances<'_> {
    /// A pass meets one fault in account after account. Waiting for its end turns those into one message.
    fn defers(&self, finding: &Finding) -> bool {
        let is_young = self.pass_running_since.is_some_and(|began| self.now.since(began) < MINUTE * 5);
        is_young && matches!(finding.subject.kind, SubjectType::Account | SubjectType::Stack)
    }
}

fn bundle(news: Vec<(AlertEvent, AnnouncedFinding)>, now: Time) -> Vec<Alert> {
    let groups = news.into_iter().map(|(event, finding)| ((finding.kind, event), finding)).into_group_map();
    let alerts = groups.into_iter().sorted_by_key(|(key, _)| *key).flat_map(|((_, event), findings)| {
        let size = if findings.len() > SUMMARIZE_ABOVE { findings.len() } else { 1 };
        findings.chunks(size).map(|findings| Alert::new(event, findings.to_vec(), now)).collect::<Vec<_>>()
    });
    alerts.collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;
    use crate::assess::findings::find;
    use crate::assess::fixture::{NOW, World, failing, stack};
    use crate::model::ReadState;

    fn dead_stacks(count: usize) -> Findings {
        let mut world = World::new(1).with_instances(&[("CURRENT", "SUCCEEDED")]);
        let dead = (0..count).map(|n| stack(&format!("dead-{n:03}"), "ROLLBACK_COMPLETE"));
        world.stacks(1, dead.chain([stack("member", "CREATE_COMPLETE")]).collect());
        find(&world.snapshot(), std::iter::empty(), NOW)
    }

    #[test]
    fn an_outage_is_announced_only_once_it_has_lasted_a_minute() {
        let world = World::new(0).but(|world| world.organization_read = failing(ReadState::Error));
        let (found, mutes) = (find(&world.snapshot(), std::iter::empty(), NOW), Mutes::new());
        let alerts = |outage| {
            Reconciliation::new(&BTreeMap::new(), &found, &Circumstances { outage, ..usual(&mutes) }).alerts.len()
        };
        assert_eq!([alerts(MINUTE / 2), alerts(MINUTE)], [0, 1]);
    }

    fn usual(mutes: &Mutes) -> Circumstances<'_> {
        Circumstances {
            now: NOW,
            outage: Duration::ZERO,
            mutes,
            alerts_from: Some(Severity::Warning),
            is_baseline: false,
            pass_running_since: None,
        }
    }

    fn sizes(reconciliation: &Reconciliation) -> Vec<usize> {
        reconciliation.alerts.iter().map(|alert| alert.findings.len()).collect()
    }

    #[test]
    fn a_few_findings_are_announced_singly_and_hundreds_as_one() {
        let (open, mutes) = (BTreeMap::new(), Mutes::new());
        assert_eq!(sizes(&Reconciliation::new(&open, &dead_stacks(2), &usual(&mutes))), [1, 1]);
        assert_eq!(sizes(&Reconciliation::new(&open, &dead_stacks(300), &usual(&mutes))), [300]);
        let quiet = [
            Circumstances { is_baseline: true, ..usual(&mutes) },
            Circumstances { alerts_from: Some(Severity::Critical), ..usual(&mutes) },
            Circumstances { pass_running_since: Some(NOW), ..usual(&mutes) },
        ];
        assert!(quiet.iter().all(|at| Reconciliation::new(&open, &dead_stacks(2), at).alerts.is_empty()));
    }

    #[test]
    fn a_mute_lapses_with_an_alert_when_its_finding_spreads() {
        let mut found = dead_stacks(1);
        let (id, finding) = found.iter_mut().next().unwrap();
        let open =
            [(id.clone(), Arc::new(OpenFinding { finding: finding.clone(), first_seen_at: NOW, is_known: true }))]
                .into();
        let mutes =
            [(id.clone(), Mute { reason: "known".into(), until: NOW + MINUTE, by: "ops".into(), extent: 1 })].into();
        finding.extent = 2;
        let reconciliation = Reconciliation::new(&open, &found, &usual(&mutes));
        assert_eq!((reconciliation.lapsed_mutes.len(), sizes(&reconciliation)), (1, vec![1]));
        assert!(Reconciliation::new(&open, &Findings::new(), &usual(&mutes)).alerts.is_empty());
    }
}
