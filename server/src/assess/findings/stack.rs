//! Findings about stacks that no set owns.

use super::member::disowns;
use super::{Sheet, UNDO_DRIFT};
use crate::assess::fixes::stack::StackFixes;
use crate::assess::organization::Site;
use crate::assess::snapshot::Snapshot;
use crate::assess::snapshot::links::set_name_in;
use crate::assess::stack::health::{Health, export_refusal, is_hanging, left_resources_behind};
use crate::model::words::shorten;
use crate::model::{DriftStatus, ReadState, Refusal, Stack};
use crate::records::FindingKind::*;
use crate::records::{Fix, Subject};

pub(super) fn find(sheet: &mut Sheet, snapshot: &Snapshot) {
    let is_listing = snapshot.set_lists.iter().any(|(_, read)| read.state == ReadState::Pending);
    for &stack_ref in &snapshot.links.notable {
        let (site, stack) = snapshot.sites.stack(stack_ref);
        let may_be_owned = set_name_in(&stack.name).is_some_and(|name| {
            is_listing || snapshot.sets.iter().any(|set| set.summary.name == name && !disowns(set, &site.place, stack))
        });
        if may_be_owned {
            let kinds =
                [StackStuck, StackDead, StackHanging, StackRolledBack, ExportBlocking, ResourcesLeftBehind, Drifted];
            kinds.into_iter().for_each(|kind| sheet.hold(kind, &Subject::stack(&site.place, stack)));
        } else {
            examine(sheet, snapshot, site, stack);
        }
    }
}

fn examine(sheet: &mut Sheet, snapshot: &Snapshot, site: &Site, stack: &Stack) {
    let subject = Subject::stack(&site.place, stack);
    let account = snapshot.directory.name_of(&site.place.account).unwrap_or(&site.place.account);
    let name = format!("{} in {account}, {}", stack.name, site.place.region);
    let fixes = StackFixes { place: &site.place, stack, trail: None };
    let seen_at = site.observed.read.last_success_at.unwrap_or_default();
    let status = &stack.status;

    let by_status = match Health::of(status) {
        Health::Stuck => Some((StackStuck, format!("{name} is stuck in {status}"))),
        Health::Dead => Some((StackDead, format!("{name} failed to create and can only be deleted"))),
        Health::RolledBack => Some((StackRolledBack, format!("{name} rolled back its last change"))),
        _ if is_hanging(stack, seen_at) => {
            Some((StackHanging, format!("{name} has been {status} since {}", stack.changed_at().readable())))
        }
        _ if left_resources_behind(stack) => {
            Some((ResourcesLeftBehind, format!("{name} left resources behind in its last update")))
        }
        _ => None,
    };
    if let Some((kind, title)) = by_status {
        let reason = stack.reason.as_deref().map(|reason| shorten(reason, 300));
        sheet.raise(kind, &subject, title).evidence(reason).fix(fixes.for_status(seen_at));
    }
    // Another attempt is no recovery until it has worked.
    if Health::of(status) == Health::Busy {
        [StackStuck, StackDead, ExportBlocking].into_iter().for_each(|kind| sheet.hold(kind, &subject));
    }
    if let Some(refusal) = export_refusal(stack) {
        let title = format!("{name} could not be changed, because another stack imports its export");
        sheet.raise(ExportBlocking, &subject, title).evidence([shorten(refusal, 300)]).fix(fixes.unpin());
    } else if stack.refusal == Some(Refusal::Unread) {
        sheet.hold(ExportBlocking, &subject);
    }
    if stack.drift.status == DriftStatus::Drifted {
        let summary = UNDO_DRIFT.to_owned();
        let checked = stack.drift.checked_at.map(|at| format!("Checked {}", at.readable()));
        let draft = sheet.raise(Drifted, &subject, format!("{name} had drifted at its last check"));
        draft.evidence(checked).fix(Fix { summary, steps: vec![fixes.detect_drift()] });
    }
}
