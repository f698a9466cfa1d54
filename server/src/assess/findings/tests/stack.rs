use crate::assess::findings::check::*;
use crate::model::{Drift, DriftStatus, MINUTE, Read, ReadState, Refusal, Stack};

const IN_USE: &str = "Cannot delete export vpc as it is in use by web.";
const LEFTOVERS: &str = "Update successful. One or more resources could not be deleted.";

fn with(stack: Stack) -> World {
    World::of(&[CURRENT]).but(|world| world.stacks(1, vec![stack, self::stack("member", "CREATE_COMPLETE")]))
}

fn app(status: &str) -> Stack {
    Stack { updated_at: Some(NOW - MINUTE), ..stack("app", status) }
}

fn busy_for(minutes: u32) -> Stack {
    Stack { updated_at: Some(NOW - MINUTE * minutes), ..app("UPDATE_IN_PROGRESS") }
}

/// A stack for each kind, with the finding that it raises.
fn troubled() -> [(Stack, crate::records::FindingKind, &'static str); 7] {
    let drift = Drift { status: DriftStatus::Drifted, checked_at: Some(NOW) };
    [
        (app("DELETE_FAILED"), StackStuck, "critical stack_stuck: app in team-1, us-east-1 is stuck in DELETE_FAILED"),
        (
            app("ROLLBACK_COMPLETE"),
            StackDead,
            "warning stack_dead: app in team-1, us-east-1 failed to create and can only be deleted",
        ),
        (
            app("UPDATE_ROLLBACK_COMPLETE"),
            StackRolledBack,
            "info stack_rolled_back: app in team-1, us-east-1 rolled back its last change",
        ),
        (
            busy_for(46),
            StackHanging,
            "warning stack_hanging: app in team-1, us-east-1 has been UPDATE_IN_PROGRESS since 2027-01-15 07:14:00 UTC",
        ),
        (
            Stack { reason: Some(LEFTOVERS.into()), ..app("UPDATE_COMPLETE") },
            ResourcesLeftBehind,
            "info resources_left_behind: app in team-1, us-east-1 left resources behind in its last update",
        ),
        (
            Stack { reason: Some(IN_USE.into()), ..app("CREATE_COMPLETE") },
            ExportBlocking,
            "warning export_blocking: app in team-1, us-east-1 could not be changed, because another stack imports \
             its export",
        ),
        (
            Stack { drift, ..app("CREATE_COMPLETE") },
            Drifted,
            "warning drifted: app in team-1, us-east-1 had drifted at its last check",
        ),
    ]
}

#[test]
fn each_kind_opens_alone_and_resolves_when_its_stack_is_healthy_or_gone() {
    for (stack, kind, expected) in troubled() {
        opens(&with(stack.clone()), &[expected]);
        resolves(&with(stack.clone()), &with(app("UPDATE_COMPLETE")), kind);
        resolves(&with(stack), &World::of(&[CURRENT]), kind);
    }
}

#[test]
fn each_kind_holds_while_its_account_cannot_be_read() {
    let unreadable = with(app("UPDATE_COMPLETE")).but(|world| *world.read_of(1) = failing(ReadState::Error));
    for (stack, kind, _) in troubled() {
        holds(&with(stack), &unreadable, kind);
    }
}

#[test]
fn a_nested_stack_is_left_to_its_root() {
    for (stack, ..) in troubled() {
        opens(&with(Stack { root_id: Some("arn:stack/top/1".into()), ..stack }), &[]);
    }
}

#[test]
fn a_stack_that_a_set_may_own_waits_until_that_is_known() {
    let named = with(stack(&format!("StackSet-other-{UUID}"), "ROLLBACK_COMPLETE"));
    holds(&named, &named.but(|world| world.list_read = Read::PENDING), StackDead);
    holds(&named, &named.but(|world| world.other_sets.push((summary("other"), None))), StackDead);
    finding(&with(app("ROLLBACK_COMPLETE")).but(|world| world.list_read = Read::PENDING), StackDead);
}

#[test]
fn another_attempt_is_no_recovery_until_it_has_worked() {
    for (stack, kind, _) in
        troubled().into_iter().filter(|(_, kind, _)| [StackStuck, StackDead, ExportBlocking].contains(kind))
    {
        holds(&with(stack), &with(busy_for(1)), kind);
    }
}

#[test]
fn a_stack_hangs_only_after_45_minutes_of_real_work() {
    opens(&with(busy_for(45)), &[]);
    opens(&with(Stack { resumed_after: Some(NOW - MINUTE), ..busy_for(90) }), &[]);
    opens(&with(stack("app", "REVIEW_IN_PROGRESS")), &[]);
    opens(&with(busy_for(90)).but(|world| *world.read_of(1) = Read::succeeded(NOW - MINUTE * 60)), &[]);
}

#[test]
fn an_update_is_blocked_by_an_export_only_if_its_events_say_so() {
    let rolled_back = |refusal| with(Stack { refusal: Some(refusal), ..app("UPDATE_ROLLBACK_COMPLETE") });
    let blocked = rolled_back(Refusal::OverExport(IN_USE.into()));
    holds(&blocked, &rolled_back(Refusal::Unread), ExportBlocking);
    resolves(&blocked, &rolled_back(Refusal::NotOverExport), ExportBlocking);
}

#[test]
fn a_reason_alone_is_no_trouble() {
    opens(&with(Stack { reason: Some("User Initiated".into()), ..app("UPDATE_COMPLETE") }), &[]);
}
