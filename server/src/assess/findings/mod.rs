//! Turns a snapshot into findings: one per subject and kind, and none resolved for want of a look.

mod account;
#[cfg(test)]
mod check;
mod member;
mod rollout;
mod stack;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::snapshot::Snapshot;
use crate::model::{AccountId, Time};
use crate::records::{Finding, FindingKind, Fix, Severity, Subject, SubjectType};

pub use self::rollout::is_recent_delete;

/// By id.
pub type Findings = BTreeMap<String, Finding>;

/// How many lines of evidence a finding carries; the rest is on its subject's page.
const MAX_EVIDENCE: usize = 5;
const UNDO_DRIFT: &str = "Undo the change that was made by hand, or put it in the template. Then check again.";

/// `open` is what was found last time. Whatever cannot be judged now stays as it was.
pub fn find<'a>(snapshot: &Snapshot, open: impl Iterator<Item = &'a Finding>, now: Time) -> Findings {
    let mut sheet =
        Sheet { open: open.map(|finding| (finding.id.as_str(), finding)).collect(), found: Findings::new() };
    account::organization(&mut sheet, snapshot);
    if snapshot.directory.is_known() {
        for position in 0..snapshot.sets.len() {
            rollout::find(&mut sheet, snapshot, position, now);
            member::find(&mut sheet, snapshot, position);
        }
        stack::find(&mut sheet, snapshot);
        account::find(&mut sheet, snapshot);
    }
    let unseen = sheet.open.values().filter(|finding| is_out_of_sight(&finding.subject, snapshot));
    for finding in unseen.copied().collect::<Vec<_>>() {
        sheet.hold(finding.kind, &finding.subject);
    }
    sheet.found
}

fn is_out_of_sight(subject: &Subject, snapshot: &Snapshot) -> bool {
    match subject.kind {
        SubjectType::Organization => false,
        _ if !snapshot.directory.is_known() => true,
        SubjectType::Stackset => match snapshot.set(&subject.id) {
            Some(set) => !set.observed.read.is_ok(),
            None => snapshot.unlisted.contains(&subject.id.as_str().into()),
        },
        SubjectType::Stack => subject
            .place()
            .and_then(|place| snapshot.sites.site(&place))
            .is_some_and(|site| !site.observed.read.is_ok()),
        SubjectType::Account => !snapshot.organization.is_ok(),
    }
}

struct Sheet<'a> {
    open: BTreeMap<&'a str, &'a Finding>,
    found: Findings,
}

impl Sheet<'_> {
    fn raise(&mut self, kind: FindingKind, subject: &Subject, title: String) -> Draft<'_> {
        let id = Finding::id_of(kind, subject);
        let finding = Finding {
            id: id.clone(),
            kind,
            severity: usual_severity(kind),
            subject: subject.clone(),
            title,
            evidence: Vec::new(),
            fix: None,
            extent: 1,
            accounts: subject.account_id.iter().cloned().collect(),
        };
        Draft(self.found.entry(id).insert_entry(finding).into_mut())
    }

    /// Keeps the open finding as it was, unless a worse or larger one has just been raised in its place.
    fn hold(&mut self, kind: FindingKind, subject: &Subject) {
        let id = Finding::id_of(kind, subject);
        if let Some(&open) = self.open.get(id.as_str())
            && self.found.get(&id).is_none_or(|found| found.extent < open.extent)
        {
            self.found.insert(id, open.clone());
        }
    }

    /// Holds the finding if one of the accounts that it is about cannot be judged.
    fn hold_if_any(&mut self, kind: FindingKind, subject: &Subject, is_unseen: impl Fn(&AccountId) -> bool) {
        if self.open.get(Finding::id_of(kind, subject).as_str()).is_some_and(|open| open.accounts.iter().any(is_unseen))
        {
            self.hold(kind, subject);
        }
    }
}

struct Draft<'a>(&'a mut Finding);

impl Draft<'_> {
    fn info_if(self, is_harmless: bool) -> Self {
        if is_harmless {
            self.0.severity = Severity::Info;
        }
        self
    }

    fn evidence(self, lines: impl IntoIterator<Item = String>) -> Self {
        self.0.evidence.extend(lines.into_iter().take(MAX_EVIDENCE));
        self
    }

    /// One account for each instance, or other thing, that the finding covers.
    fn covering<'a>(self, accounts: impl IntoIterator<Item = &'a AccountId>) -> Self {
        self.0.accounts = accounts.into_iter().cloned().collect();
        self.0.extent = self.0.accounts.len();
        self.0.accounts.sort();
        self.0.accounts.dedup();
        self
    }

    fn fix(self, fix: impl Into<Option<Fix>>) {
        self.0.fix = fix.into();
    }
}

fn usual_severity(kind: FindingKind) -> Severity {
    use FindingKind::*;
    match kind {
        CollectorFailing | FailuresMasked | RolloutFailed | InstanceStackMissing | StackStuck => Severity::Critical,
        ToleranceSpent
        | RolloutPartial
        | RolloutStalled
        | CoverageGap
        | InstanceInoperable
        | InstanceStackUnhealthy
        | InstancesRemoved
        | ExportBlocking
        | AccountUnreadable
        | StackDead
        | StackHanging
        | Drifted
        | DependsOnMissing
        | ToleranceUnlimited => Severity::Warning,
        StacksetPinned
        | ConcurrencyClamped
        | ClosedAccountInstances
        | OrphanedStack
        | ParameterOutlier
        | StackRolledBack
        | ResourcesLeftBehind => Severity::Info,
    }
}
