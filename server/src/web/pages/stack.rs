//! One stack, with its root cause, change sets, exports, imports and drift.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::fixes::Fix;
use rollcall_core::assess::fixes::stack::StackFixes;
use rollcall_core::assess::organization::PlaceInventory;
use rollcall_core::assess::stack::nested::{broken_stacks_under, healthy_root_of_broken_stack};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{ChangeSet, DriftStatus, Export, Place, Stack, stack_name_in};

use super::context::{PageContext, read_or_defer};
use super::render::{PageResult, render};
use super::ui::{self, Badge};
use super::widgets::{
    ChangeSetSection, Diagnosis, DriftTable, ExportTable, FindingCard, FixBlock,
    MAX_REMOVAL_STEPS_SHOWN, RemovalOrder,
};
use crate::service::{DetailError, lists};
use crate::web::params::StackPath;

const MAX_PARAMETER_LENGTH: usize = 200;
const MAX_NESTED_STACKS: usize = 20;

#[derive(Template)]
#[template(path = "stack.html")]
struct StackPage<'a> {
    context: &'a PageContext,
    inventory: &'a PlaceInventory,
    stack: &'a Stack,
    /// The set that deployed the stack.
    owner: Option<&'a AssessedSet>,
    /// The root of this nested stack, if this stack is broken and the root shows no fault.
    healthy_root: Option<&'a Stack>,
    broken_nested_stacks: Vec<&'a Stack>,
    /// What to do about the stack's status.
    fix: Option<Fix>,
    diagnosis: Diagnosis<'a>,
    findings: Vec<FindingCard<'a>>,
    change_sets: Result<&'a [ChangeSet], &'a DetailError>,
    exports: ExportTable<'a>,
    removal_order: RemovalOrder<'a>,
    imports: Vec<&'a Export>,
    /// The command that starts a drift check.
    drift_check: Fix,
    drift: Option<DriftTable>,
}

pub async fn show(context: PageContext, Path(path): Path<StackPath>) -> PageResult {
    let snapshot = context.snapshot();
    let stack_ref = path.find(context.fleet())?;
    let (inventory, stack) = snapshot.inventories.stack(stack_ref);
    let details = context.viewer.details();
    let (event_log, change_sets, drift) = tokio::join!(
        read_or_defer(&context, details.stack_events(inventory, stack)),
        read_or_defer(&context, details.change_sets(inventory, stack)),
        read_drift(&context, inventory, stack),
    );
    let fixes = StackFixes::new(snapshot, inventory, stack).with_events(event_log.as_deref().ok());

    let mut exports = Vec::new();
    let mut imports = Vec::new();
    for export in inventory.exports() {
        if stack.name == export.stack_name {
            exports.push(export);
        }
        if let Some(importers) = &export.importers
            && importers.contains(&stack.name.to_text())
        {
            imports.push(export);
        }
    }

    render(&StackPage {
        context: &context,
        inventory,
        stack,
        owner: snapshot.owner(stack_ref),
        healthy_root: healthy_root_of_broken_stack(inventory, stack),
        broken_nested_stacks: broken_stacks_under(inventory, stack),
        fix: fixes.for_status(),
        diagnosis: Diagnosis::new(&context, &event_log),
        findings: FindingCard::for_subject(&context, &stack.id),
        change_sets: change_sets.as_deref().map(Vec::as_slice),
        exports: ExportTable::for_one_place(&context, inventory, &exports),
        removal_order: removal_order(&context, inventory, stack),
        imports,
        drift_check: Fix::new("", vec![fixes.detect_drift()]),
        drift,
    })
}

/// Reads what differs in a stack that has drifted. Returns `None` for any other stack.
async fn read_drift(
    context: &PageContext,
    inventory: &PlaceInventory,
    stack: &Stack,
) -> Option<DriftTable> {
    if stack.drift.status != DriftStatus::Drifted {
        return None;
    }
    let read = context.viewer.details().stack_drift(inventory, stack);
    let drifts = read_or_defer(context, read).await;
    Some(DriftTable { drifts })
}

fn removal_order<'a>(
    context: &'a PageContext,
    inventory: &'a PlaceInventory,
    stack: &'a Stack,
) -> RemovalOrder<'a> {
    let Place { account, region } = &inventory.place;
    let name = &stack.name;
    RemovalOrder {
        context,
        inventory,
        steps: lists::removal_order(context.fleet(), inventory, name).rows,
        max_leading_steps: MAX_REMOVAL_STEPS_SHOWN,
        csv_href: format!("/api/v1/stacks/{account}/{region}/{name}/removal-order?format=csv"),
    }
}

/// Returns a badge with a stack's status. If its place can no longer be read, a stack that was
/// healthy at the last good read is not shown as healthy.
pub fn stack_badge(context: &PageContext, inventory: &PlaceInventory, stack: &Stack) -> Badge {
    let is_fresh = context
        .snapshot()
        .inventory_completeness(inventory)
        .is_complete();
    ui::stack_status_badge(&stack.status).good_only_if(is_fresh)
}
