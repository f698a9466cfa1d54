//! Findings that follow from a set's own instances and operations.

use super::{Sheet, UNDO_DRIFT};
use crate::assess::fixes::set::SetFixes;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::CoverageState;
use crate::assess::stackset::planner::{Aim, Plan};
use crate::assess::stackset::rollout::{InstanceState, RolloutState};
use crate::assess::stackset::tolerance::{RegionReport, describe, max_masked_failures};
use crate::model::words::{agree, count, list, number, shorten};
use crate::model::{AccountId, AccountState, Action, DAY, DriftStatus, HOUR, Operation, Time};
use crate::records::FindingKind::*;
use crate::records::{Fix, Subject};

pub(super) fn find(sheet: &mut Sheet, snapshot: &Snapshot, position: usize, now: Time) {
    let set = &snapshot.sets[position];
    if set.data().is_none() {
        return;
    }
    let case = Case::new(snapshot, set);
    match set.active_deployment() {
        Some(operation) => {
            [RolloutPartial, RolloutFailed, FailuresMasked]
                .into_iter()
                .for_each(|kind| sheet.hold(kind, &case.subject));
            case.running(sheet, operation);
        }
        None => case.behind(sheet),
    }
    case.inoperable(sheet);
    case.closed_accounts(sheet);
    case.gaps(sheet);
    case.removals(sheet, now);
    case.drift(sheet);
    if !set.summary.is_control_towers() {
        case.settings(sheet);
    }
    if set.data().is_some_and(|data| data.details_error.is_some()) {
        let needing_details = [ToleranceUnlimited, ConcurrencyClamped, ToleranceSpent, InstancesRemoved];
        needing_details.into_iter().for_each(|kind| sheet.hold(kind, &case.subject));
    }
}

/// One set under examination.
pub(super) struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub set: &'a AssessedSet,
    pub name: &'a str,
    pub subject: Subject,
    pub fixes: SetFixes<'a>,
}

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, set: &'a AssessedSet) -> Self {
        let fixes = SetFixes { set, directory: &snapshot.directory };
        Self { snapshot, set, name: &set.summary.name, subject: Subject::stackset(&set.summary.id), fixes }
    }

    pub fn accounts_of(&self, positions: &'a [usize]) -> impl Iterator<Item = &'a AccountId> + use<'a> {
        let instances = self.set.instances();
        positions.iter().map(move |&position| &instances[position].place.account)
    }

    pub fn name_instance(&self, position: usize) -> String {
        let place = &self.set.instances()[position].place;
        format!("{} in {}", self.snapshot.directory.label(&place.account), place.region)
    }

    fn causes(&self) -> impl Iterator<Item = String> {
        self.set
            .verdict
            .causes
            .iter()
            .map(|cause| format!("{} × {}", number(cause.members.len()), shorten(&cause.message, 300)))
    }

    fn behind(&self, sheet: &mut Sheet) {
        let (name, counts) = (self.name, &self.set.verdict.counts);
        let (current, reachable) = (number(counts.current), count(counts.reachable(), "instance"));
        let (kind, title) = match self.set.verdict.state {
            RolloutState::Failed => {
                (RolloutFailed, format!("{name} reached none of its {reachable}: {}", counts.others()))
            }
            RolloutState::Partial => {
                (RolloutPartial, format!("{name} reached {current} of {reachable}: {}", counts.others()))
            }
            _ => return,
        };
        let halts =
            self.set.telling_operation().into_iter().flat_map(RegionReport::all).filter(|region| region.exceeded);
        let halts = halts.map(|region| {
            format!(
                "It halted in {}: {} against a tolerance of {}",
                region.region,
                count(region.failed, "failure"),
                region.tolerated_failures
            )
        });
        let (behind, fix) = (self.set.positions_in(InstanceState::is_behind), self.fixes.catch_up());
        let draft = sheet.raise(kind, &self.subject, title).info_if(counts.broken() == 0);
        draft.evidence(halts.chain(self.causes())).covering(self.accounts_of(&behind)).fix(fix.clone());

        if let Some(operation) = self.set.masking_operation() {
            let title = format!("AWS says SUCCEEDED, but {} of {name} failed", count(counts.failed, "instance"));
            let could_hide = max_masked_failures(&RegionReport::all(operation));
            let settings = format!(
                "Its settings could hide {} and hid {}: {}",
                count(could_hide.max(operation.failures()), "failure"),
                number(operation.failures()),
                describe(operation.preferences.as_ref())
            );
            let failed = self.set.positions_in(|state| state == InstanceState::Failed);
            let fix = self.fixes.fix(fix.summary, || self.fixes.update(&failed, "Retries"));
            let draft = sheet.raise(FailuresMasked, &self.subject, title);
            draft.evidence([settings].into_iter().chain(self.causes())).covering(self.accounts_of(&failed)).fix(fix);
        }
    }

    fn running(&self, sheet: &mut Sheet, operation: &Operation) {
        let regions = RegionReport::all(operation);
        let spent: Vec<_> = regions.iter().filter(|region| region.is_spent()).map(|region| &region.region).collect();
        if !spent.is_empty() {
            let title = format!("One more failure in {} stops the rollout of {}", list(&spent), self.name);
            let failed = self.set.positions_in(|state| state == InstanceState::Failed);
            let summary =
                "If the failures share a cause that the remaining accounts have too, stop it and fix that first.";
            let fix = self.fixes.fix(summary, || vec![self.fixes.stop(operation)]);
            sheet
                .raise(ToleranceSpent, &self.subject, title)
                .evidence(self.causes())
                .covering(self.accounts_of(&failed))
                .fix(fix);
        }
        let moved_at =
            self.set.data().and_then(|data| data.progressed_at).unwrap_or_default().max(operation.created_at);
        let seen_at = self.set.observed.read.last_success_at.unwrap_or_default();
        if !operation.is_queued() && seen_at.since(moved_at) >= HOUR {
            let title = format!("The rollout of {} has settled no instance since {}", self.name, moved_at.readable());
            let running = self.set.positions_in(|state| state == InstanceState::Running);
            let waiting = running.iter().map(|&position| format!("Waiting on {}", self.name_instance(position)));
            let summary = "Open the running instances' stacks to see which resource they are waiting on.";
            let fix = self.fixes.fix(summary, || vec![self.fixes.stop(operation)]);
            sheet
                .raise(RolloutStalled, &self.subject, title)
                .evidence(waiting)
                .covering(self.accounts_of(&running))
                .fix(fix);
        }
    }

    fn inoperable(&self, sheet: &mut Sheet) {
        let found = self.set.verdict.counts.inoperable;
        if found > 0 {
            let positions = self.set.positions_in(|state| state == InstanceState::Inoperable);
            let title = format!(
                "{} of {} {} inoperable, and skipped by every update",
                count(found, "instance"),
                self.name,
                agree(found, "is", "are")
            );
            let summary = "A delete or an import failed. Take these instances out of the set, then deal with each \
                           stack in its account.";
            let draft = sheet.raise(InstanceInoperable, &self.subject, title).covering(self.accounts_of(&positions));
            draft
                .evidence(positions.iter().map(|&at| self.name_instance(at)))
                .fix(self.fixes.fix(summary, || self.fixes.detach(&positions)));
        }
    }

    fn closed_accounts(&self, sheet: &mut Sheet) {
        if self.set.verdict.counts.skipped == 0 {
            return;
        }
        let skipped = self.set.positions_in(|state| state == InstanceState::Skipped);
        let state_of = |position: usize| {
            self.snapshot.directory.account(&self.set.instances()[position].place.account).map(|account| &account.state)
        };
        let closed: Vec<usize> =
            skipped.iter().copied().filter(|&at| state_of(at) == Some(&AccountState::Closed)).collect();
        let title = format!("{} keeps {} in closed or suspended accounts", self.name, count(skipped.len(), "instance"));
        let lines = skipped.iter().map(|&at| {
            format!(
                "{}: {}",
                self.name_instance(at),
                state_of(at).map_or("not in the organization".to_owned(), ToString::to_string)
            )
        });
        let summary =
            "They do no harm. Remove those of closed accounts; leave those of suspended ones, which may come back.";
        let draft = sheet.raise(ClosedAccountInstances, &self.subject, title).evidence(lines);
        draft.covering(self.accounts_of(&skipped)).fix(self.fixes.fix(summary, || self.fixes.detach(&closed)));
    }

    fn gaps(&self, sheet: &mut Sheet) {
        let coverage = &self.set.verdict.coverage;
        // An automatic deployment may be filling the gap at this moment.
        let is_shifting = self
            .set
            .operations()
            .iter()
            .any(|it| it.is_active() && matches!(it.action, Action::Create | Action::Delete));
        let is_unreadable = coverage.state == CoverageState::Unknown && self.set.summary.is_service_managed();
        if is_shifting || is_unreadable {
            sheet.hold(CoverageGap, &self.subject);
        } else if coverage.state == CoverageState::Gaps {
            let mut accounts: Vec<_> = coverage.missing_gaps().map(|gap| &gap.place.account).collect();
            accounts.dedup();
            let title = format!(
                "{} is missing {} in {}",
                self.name,
                count(coverage.missing, "instance"),
                count(accounts.len(), "account")
            );
            let summary =
                "Create the missing instances. If an account is left out on purpose, say so in the settings file.";
            let fix =
                self.fixes.fix(summary, || self.fixes.create(coverage.missing_gaps().map(|gap| (&gap.place, &gap.ou))));
            let draft = sheet
                .raise(CoverageGap, &self.subject, title)
                .covering(coverage.missing_gaps().map(|gap| &gap.place.account));
            draft.evidence(accounts.iter().map(|account| self.snapshot.directory.label(account))).fix(fix);
        }
    }

    fn removals(&self, sheet: &mut Sheet, now: Time) {
        let destroyed_stacks = |operation: &&Operation| {
            is_recent_delete(operation, now)
                && operation.request.as_ref().is_some_and(|request| request.retain_stacks != Some(true))
        };
        let deletes = self.set.operations().iter().filter(destroyed_stacks);
        let removed: Vec<_> =
            deletes.flat_map(|operation| &operation.outcome).flat_map(|outcome| &outcome.removed).collect();
        if !removed.is_empty() {
            let title = format!(
                "{} of {} {} destroyed in the past 7 days",
                count(removed.len(), "stack"),
                self.name,
                agree(removed.len(), "was", "were")
            );
            let lines = removed
                .iter()
                .map(|place| format!("{} in {}", self.snapshot.directory.label(&place.account), place.region));
            let summary = "If an account left a target OU by mistake, move it back; its old resources are gone. To \
                           keep stacks next time, set RetainStacksOnAccountRemoval.";
            let draft = sheet.raise(InstancesRemoved, &self.subject, title).evidence(lines);
            draft.covering(removed.iter().map(|place| &place.account)).fix(self.fixes.fix(summary, Vec::new));
        }
    }

    fn drift(&self, sheet: &mut Sheet) {
        let drifted = &self.set.verdict.drifted;
        let title = match drifted.len() {
            0 if self.set.summary.drift.status != DriftStatus::Drifted => return,
            0 => format!("{} had drifted at its last check", self.name),
            found => format!("{} of {} had drifted at the last check", count(found, "instance"), self.name),
        };
        let draft =
            sheet.raise(Drifted, &self.subject, title).evidence(drifted.iter().map(|&at| self.name_instance(at)));
        draft.covering(self.accounts_of(drifted)).fix(self.fixes.fix(UNDO_DRIFT, || vec![self.fixes.detect_drift()]));
    }

    fn settings(&self, sheet: &mut Sheet) {
        let Some(rollout) = self.set.last_rollout() else { return };
        let regions = RegionReport::all(rollout);
        let ran_with = [format!("It ran with {}", describe(rollout.preferences.as_ref()))];
        let advise = |region: &RegionReport, aim: Aim| {
            let plan = Plan::new(region.accounts, regions.len(), &rollout.preferences.clone().unwrap_or_default());
            let better = plan.alternatives.into_iter().find(|alternative| alternative.aim == aim)?;
            Some(Fix::advice(format!("Next time pass {}. {}", better.forecast.cli_flags, better.summary)))
        };
        if let Some(first) = regions.first().filter(|_| regions.iter().all(|region| region.tolerance.is_unlimited())) {
            let title = format!(
                "All {} of {} could fail, and AWS would still say SUCCEEDED",
                count(max_masked_failures(&regions), "instance"),
                self.name
            );
            sheet
                .raise(ToleranceUnlimited, &self.subject, title)
                .evidence(ran_with.clone())
                .fix(advise(first, Aim::Safer));
        }
        if let Some(region) = regions.iter().find(|region| region.tolerance.is_clamped()) {
            let title = format!(
                "{} asked for {} at once, and strict mode allowed {}",
                self.name,
                count(region.tolerance.possible_concurrency(), "account"),
                number(region.starting_concurrency)
            );
            sheet.raise(ConcurrencyClamped, &self.subject, title).evidence(ran_with).fix(advise(region, Aim::Faster));
        }
    }
}

pub fn is_recent_delete(operation: &Operation, now: Time) -> bool {
    operation.action == Action::Delete && now.since(operation.ended_at.unwrap_or(now)) < DAY * 7
}
