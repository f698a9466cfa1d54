//! Findings about a set that only its member accounts reveal.

use itertools::Itertools;

use super::Sheet;
use super::rollout::Case;
use crate::assess::fixes::stack::{StackFixes, WAY_OUT_OF_A_PIN};
use crate::assess::organization::StackRef;
use crate::assess::snapshot::Snapshot;
use crate::assess::snapshot::links::{Relation, Ties};
use crate::assess::stack::health::Health;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::members::StackCheck;
use crate::model::words::{agree, count, list};
use crate::model::{AccountId, Place, Stack};
use crate::records::FindingKind::*;

/// A fix that needs a command for each stack lists no more than this.
const MAX_STACK_STEPS: usize = 20;

pub(super) fn find(sheet: &mut Sheet, snapshot: &Snapshot, position: usize) {
    let (set, ties) = (&snapshot.sets[position], &snapshot.links.ties[position]);
    if set.data().is_none() {
        return;
    }
    let case = Case::new(snapshot, set);
    case.missing_stacks(sheet);
    case.unhealthy_stacks(sheet);
    case.orphans(sheet, ties);
    case.pins(sheet, ties);
    if !set.summary.is_control_towers() {
        case.outliers(sheet);
        case.ordering(sheet, ties);
    }

    let is_deploying = set.active_deployment().is_some();
    let is_unverified = |account: &AccountId| {
        is_deploying || set.members.checks[set.range_of(account)].contains(&Some(StackCheck::Unverified))
    };
    for kind in [InstanceStackMissing, InstanceStackUnhealthy, ParameterOutlier] {
        sheet.hold_if_any(kind, &case.subject, is_unverified);
    }
    let is_being_repaired = |account: &AccountId| {
        let mut stacks = set.members.stacks[set.range_of(account)].iter().flatten();
        stacks.any(|&stack_ref| Health::of(&snapshot.sites.stack(stack_ref).1.status) == Health::Busy)
    };
    sheet.hold_if_any(InstanceStackUnhealthy, &case.subject, is_being_repaired);
    let is_in_doubt = |account: &AccountId| {
        snapshot.sites.of_account(account).iter().any(|site| {
            let is_lost = site.inventory().is_none() && !site.observed.read.state.is_closed_region();
            is_lost || site.exports().iter().any(|export| export.importers.is_none())
        })
    };
    let has_unread_set = snapshot.sets.iter().any(|other| other.data().is_none());
    sheet.hold_if_any(StacksetPinned, &case.subject, is_in_doubt);
    sheet.hold_if_any(DependsOnMissing, &case.subject, |account| has_unread_set || is_in_doubt(account));
    sheet.hold_if_any(OrphanedStack, &case.subject, |account| is_deploying || is_in_doubt(account));
}

/// Whether the set was seen whole and at rest after the stack was made, so that it would own the stack if it were its.
pub(super) fn disowns(set: &AssessedSet, place: &Place, stack: &Stack) -> bool {
    set.data().is_some_and(|data| {
        let has_nameless_instance =
            data.position(place).is_some_and(|position| data.instances[position].stack_id.is_none());
        data.active_deployment().is_none()
            && !has_nameless_instance
            && set.observed.read.last_success_at >= Some(stack.created_at)
    })
}

impl Case<'_> {
    fn missing_stacks(&self, sheet: &mut Sheet) {
        let missing = self.set.members.with_check(StackCheck::Missing);
        // A DELETE that began after the set was last read would explain it, so wait for a later read of the set.
        let was_read_first = |&position: &usize| {
            let site = self.snapshot.sites.site(&self.set.instances()[position].place);
            site.is_some_and(|site| site.observed.read.last_success_at > self.set.observed.read.last_success_at)
        };
        if missing.iter().any(was_read_first) {
            sheet.hold(InstanceStackMissing, &self.subject);
        } else if !missing.is_empty() {
            let stacks = agree(missing.len(), "its stack is", "their stacks are");
            let title =
                format!("AWS calls {} of {} current, but {stacks} gone", count(missing.len(), "instance"), self.name);
            let summary =
                "The stack was deleted in the member account. Take the instance out of the set, then create it again.";
            let draft = sheet.raise(InstanceStackMissing, &self.subject, title).covering(self.accounts_of(missing));
            draft
                .evidence(missing.iter().map(|&at| self.name_instance(at)))
                .fix(self.fixes.fix(summary, || self.fixes.recreate(missing)));
        }
    }

    fn unhealthy_stacks(&self, sheet: &mut Sheet) {
        let unhealthy = self.set.members.with_check(StackCheck::Unhealthy);
        if unhealthy.is_empty() {
            return;
        }
        let stacks =
            unhealthy.iter().filter_map(|&at| Some((at, self.snapshot.sites.stack(self.set.members.stacks[at]?))));
        let subject = agree(unhealthy.len(), "its stack is", "their stacks are");
        let title =
            format!("AWS calls {} of {} current, but {subject} broken", count(unhealthy.len(), "instance"), self.name);
        let steps = || {
            let fixes = stacks.clone().filter_map(|(_, (site, stack))| {
                StackFixes { place: &site.place, stack, trail: None }.for_status(stack.changed_at())
            });
            fixes.flat_map(|fix| fix.steps).take(MAX_STACK_STEPS).sorted_by_key(|step| step.destructive).collect()
        };
        let fix = self.fixes.fix(
            "Somebody changed these stacks directly. Repair each in its account; its page has the root cause.",
            steps,
        );
        let lines = stacks.map(|(at, (_, stack))| format!("{}: {}", self.name_instance(at), stack.status));
        sheet
            .raise(InstanceStackUnhealthy, &self.subject, title)
            .evidence(lines)
            .covering(self.accounts_of(unhealthy))
            .fix(fix);
    }

    fn orphans(&self, sheet: &mut Sheet, ties: &Ties) {
        let twins: Vec<_> = self.snapshot.sets.iter().filter(|other| other.summary.name == self.name).collect();
        let is_orphan = |stack_ref: &&StackRef| {
            let (site, stack) = self.snapshot.sites.stack(**stack_ref);
            let deploys_there =
                |set: &&&AssessedSet| set.instances().iter().any(|it| it.place.region == site.place.region);
            let likeliest =
                if twins.len() > 1 { twins.iter().find(deploys_there).unwrap_or(&twins[0]) } else { &twins[0] };
            likeliest.summary.id == self.set.summary.id && twins.iter().all(|set| disowns(set, &site.place, stack))
        };
        let orphans: Vec<_> =
            ties.namesakes.iter().filter(is_orphan).map(|&stack_ref| self.snapshot.sites.stack(stack_ref)).collect();
        if orphans.is_empty() {
            return;
        }
        let title = format!(
            "{} left by {} no longer {} its updates",
            count(orphans.len(), "stack"),
            self.name,
            agree(orphans.len(), "gets", "get")
        );
        let lines = orphans.iter().map(|(site, stack)| {
            format!("{} in {}, {}", stack.name, self.snapshot.directory.label(&site.place.account), site.place.region)
        });
        let steps = || {
            let fixes = orphans.iter().take(MAX_STACK_STEPS).map(|(site, stack)| StackFixes {
                place: &site.place,
                stack,
                trail: None,
            });
            fixes.map(|fixes| fixes.delete("Deletes the stack and its resources.")).collect()
        };
        let fix = self.fixes.fix(
            "They were retained when their instances were removed. Keep them, import them into \
                                  the set, or delete them.",
            steps,
        );
        sheet
            .raise(OrphanedStack, &self.subject, title)
            .evidence(lines)
            .covering(orphans.iter().map(|(site, _)| &site.place.account))
            .fix(fix);
    }

    fn outliers(&self, sheet: &mut Sheet) {
        let outliers = &self.set.members.outliers;
        let places: Vec<&Place> = outliers.iter().map(|outlier| &outlier.place).dedup().collect();
        if places.is_empty() {
            return;
        }
        let parameters = list(outliers.iter().map(|outlier| &outlier.parameter).unique());
        let title = format!(
            "{} of {} {} from the rest in {parameters}",
            count(places.len(), "instance"),
            self.name,
            agree(places.len(), "differs", "differ")
        );
        let lines = outliers.iter().map(|it| {
            let account = self.snapshot.directory.label(&it.place.account);
            format!(
                "{account} in {}: {} is {:?}, where most have {:?}",
                it.place.region, it.parameter, it.value, it.usual
            )
        });
        let steps = || places.iter().take(3).map(|place| self.fixes.show_overrides(place)).collect();
        let fix = self.fixes.fix(
            "Check that this is meant. An account that joins later gets the set's values, not the others' overrides.",
            steps,
        );
        sheet
            .raise(ParameterOutlier, &self.subject, title)
            .evidence(lines)
            .covering(places.iter().map(|place| &place.account))
            .fix(fix);
    }

    fn pins(&self, sheet: &mut Sheet, ties: &Ties) {
        let sites: Vec<usize> = ties.pinned.iter().map(|export| export.site).dedup().collect();
        if sites.is_empty() {
            return;
        }
        let title = format!("Exports of {} are pinned in {}", self.name, count(sites.len(), "account-region"));
        let lines = ties.dependencies.iter().filter(|((relation, _), _)| *relation == Relation::PinnedBy).map(
            |((_, other), dependency)| {
                let importer = other.map_or("Stacks outside any set", |other| &self.snapshot.sets[other].summary.name);
                format!(
                    "{importer}: {} in {}",
                    list(&dependency.exports),
                    count(dependency.sites.len(), "account-region")
                )
            },
        );
        let draft = sheet.raise(StacksetPinned, &self.subject, title).evidence(lines);
        draft
            .covering(sites.iter().map(|&site| &self.snapshot.sites.all[site].place.account))
            .fix(self.fixes.fix(WAY_OUT_OF_A_PIN, Vec::new));
    }

    fn ordering(&self, sheet: &mut Sheet, ties: &Ties) {
        let Some(auto) = self.set.auto_deployment().filter(|auto| auto.enabled) else { return };
        let is_declared =
            |other: &AssessedSet| auto.depends_on.iter().any(|arn| arn.rsplit('/').next() == Some(&other.summary.id));
        let imports = ties.dependencies.iter().filter(|((relation, _), _)| *relation == Relation::ImportsFrom);
        let undeclared: Vec<_> = imports
            .filter_map(|((_, other), dependency)| Some((&self.snapshot.sets[(*other)?], dependency)))
            .filter(|(other, _)| !is_declared(other))
            .collect();
        if undeclared.is_empty() {
            return;
        }
        let names = list(undeclared.iter().map(|(other, _)| &other.summary.name));
        let title = format!("In a new account, {} may deploy before {names}, which it imports from", self.name);
        let lines = undeclared
            .iter()
            .map(|(other, dependency)| format!("It imports {} from {}", list(&dependency.exports), other.summary.name));
        let arns = undeclared
            .iter()
            .map(|(other, _)| other.data().and_then(|data| data.definition.arn.as_deref()).unwrap_or(&other.summary.id))
            .join(", ");
        // No command: UpdateStackSet would redeploy every instance, far more than this needs.
        let fix =
            self.fixes.fix(format!("Add {arns} to AutoDeployment.DependsOn where this set is defined."), Vec::new);
        let sites = undeclared.iter().flat_map(|(_, dependency)| &dependency.sites);
        let draft = sheet.raise(DependsOnMissing, &self.subject, title).evidence(lines);
        draft.covering(sites.map(|&site| &self.snapshot.sites.all[site].place.account)).fix(fix);
    }
}
