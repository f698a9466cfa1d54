//! What decides whether a change is announced now, later or never.

use std::time::Duration;

use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::model::{MINUTE, Time};
use crate::records::{Finding, FindingKind, Mutes, RouteRule, SubjectType, Told};

/// While a deployment runs, a finding's spreading is announced no more often than this.
const GATHER_FOR: Duration = Duration::from_secs(15 * 60);

pub struct Circumstances<'a> {
    pub now: Time,
    pub snapshot: &'a Snapshot,
    /// Its name, or else its id.
    pub organization: &'a str,
    pub mutes: &'a Mutes,
    /// None in a scan, which may lack the server's settings. It only passes on what has ended, and leaves the rest for
    /// the next server to announce.
    pub routes: Option<&'a [RouteRule]>,
    /// The routes as they were the last time.
    pub earlier_routes: &'a [RouteRule],
    /// Whether this is the first look at the organization, which finds nothing that is news.
    pub is_baseline: bool,
    pub pass_running_since: Option<Time>,
}

impl Circumstances<'_> {
    /// A pass meets one fault in account after account. Waiting for its end turns those into one message.
    pub fn waits_for_pass(&self, finding: &Finding) -> bool {
        self.is_gathering() && matches!(finding.subject.kind, SubjectType::Account | SubjectType::Stack)
    }

    pub fn is_too_early_for(&self, finding: &Finding) -> bool {
        let may_pass =
            finding.kind == FindingKind::CollectorFailing && self.snapshot.organization.failing_for() < MINUTE;
        may_pass || (self.waits_for_pass(finding) && !self.is_baseline)
    }

    pub fn gathers_spread_of(&self, finding: &Finding, told: &Told) -> bool {
        let is_deploying = self.snapshot.set(&finding.subject.id).and_then(AssessedSet::active_deployment).is_some();
        let is_found_by_pass =
            matches!(finding.kind, FindingKind::InstanceStackMissing | FindingKind::InstanceStackUnhealthy);
        (is_deploying && self.now.since(told.at) < GATHER_FOR) || (is_found_by_pass && self.is_gathering())
    }

    /// Why a finding has ended, if that is not because anything was mended.
    pub fn why_closed(&self, finding: &Finding) -> Option<&'static str> {
        let is_unread = |account| self.snapshot.sites.of_account(account).is_empty();
        match finding.subject.kind {
            SubjectType::Stackset if self.snapshot.set(&finding.subject.id).is_none() => Some("the StackSet is gone"),
            _ if finding.kind == FindingKind::InstancesRemoved => {
                Some("it is seven days old, and nothing was restored")
            }
            _ if finding.subject.account_id.as_ref().is_some_and(is_unread) => Some("its account is no longer read"),
            _ => None,
        }
    }

    fn is_gathering(&self) -> bool {
        self.pass_running_since.is_some_and(|began| self.now.since(began) < MINUTE * 5)
    }
}
