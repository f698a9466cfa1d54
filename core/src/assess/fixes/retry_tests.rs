//! Tests that a fix neither loses parameter overrides nor offers a retry that must fail.

use super::fix::Fix;
use super::set::SetFixes;
use super::template_summary::summarize_template;
use crate::assess::findings::find;
use crate::assess::fixture::*;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::coverage::Gap;
use crate::model::{HOUR, Operation, OperationStatus, PermissionModel, ReadState, Stack};
use crate::records::{FindingKind, RenderedFix};

const RETAINED_ROLE: &str = "Resources:
  AuditRole: {Type: 'AWS::IAM::Role', DeletionPolicy: Retain, Properties: {RoleName: audit}}";

const MISSING_MAPPING: &str = "Template error: Unable to get mapping for Images::us-east-1::Id";

fn baseline_fixes(snapshot: &Snapshot) -> SetFixes<'_> {
    let set = snapshot.set("baseline:1").unwrap();
    SetFixes { set, snapshot }
}

fn catch_up_fix(world: &World) -> RenderedFix {
    baseline_fixes(&world.snapshot()).catch_up().render()
}

/// Returns the subcommand of each step, such as `update-stack-instances`.
fn subcommands(fix: &RenderedFix) -> Vec<&str> {
    let commands = fix.steps.iter().map(|step| &step.command);
    commands
        .map(|command| command.split(' ').nth(2).unwrap())
        .collect()
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{text}");
}

/// Builds an update that failed in account 1 for `reason`, and did not try account 2.
fn halted_update(reason: &str) -> World {
    let mut world =
        World::from_instances(&[FAILED, CANCELLED]).after_operation(operation("UPDATE", "FAILED"));
    world.instance_mut(1).reason = Some(reason.into());
    world.instance_mut(2).reason = Some("Cancelled since failure tolerance has exceeded".into());
    world
}

/// Builds a create that failed for `reason`, and whose stack the set has deleted.
fn failed_create(reason: &str, template: &str) -> World {
    let mut world = World::from_instances(&[FAILED]).after_operation(operation("CREATE", "FAILED"));
    world.instance_mut(1).reason = Some(reason.into());
    world.set_stacks(1, Vec::new());
    world.set.definition.template_summary = Some(summarize_template(template));
    world
}

/// Builds a set whose `Cidr` is 10.0.0.0/16, with one current stack for each of `stack_values`.
fn network(stack_values: &[&str]) -> World {
    let statuses = vec![CURRENT; stack_values.len()];
    let mut world = World::new(stack_values.len() + 2).with_instances(&statuses);
    world.set.definition.parameters = [("Cidr".into(), "10.0.0.0/16".into())].into();
    for (account, &value) in (1..).zip(stack_values) {
        let mut member = stack("member", "CREATE_COMPLETE");
        member.parameters = vec![("Cidr".into(), value.into())].into();
        world.set_stacks(account, vec![member]);
    }
    world
}

fn fill_gaps(snapshot: &Snapshot) -> RenderedFix {
    let fixes = baseline_fixes(snapshot);
    let gaps: Vec<&Gap> = fixes.set.verdict.coverage.missing_gaps().collect();
    fixes.for_gaps(&gaps).render()
}

fn recreate_first_instance(world: &World) -> RenderedFix {
    let steps = baseline_fixes(&world.snapshot()).recreate_instances(&[0]);
    Fix::new("", steps).render()
}

#[test]
fn an_instance_is_created_again_with_the_overrides_that_were_saved_first() {
    let fix = recreate_first_instance(&network(&["10.7.0.0/16"]));
    assert_eq!(
        subcommands(&fix),
        [
            "describe-stack-instance",
            "delete-stack-instances",
            "create-stack-instances"
        ]
    );
    assert_says(&fix.steps[2].command, "--parameter-overrides");
    assert_eq!(fix.script(), None);
}

#[test]
fn an_unread_template_may_have_parameters_to_override() {
    let mut world = World::from_instances(&[CURRENT]);
    world.set.definition.template_summary = None;
    let fix = recreate_first_instance(&world);
    assert_eq!(subcommands(&fix)[0], "describe-stack-instance");
}

#[test]
fn each_gap_gets_its_own_placeholder_if_every_stack_has_its_own_value() {
    let fix = fill_gaps(&network(&["10.1.0.0/16", "10.2.0.0/16"]).snapshot());
    assert!(fix.steps.len() > 1, "{fix:?}");
    for step in &fix.steps {
        assert_says(&step.command, "--parameter-overrides");
        assert_says(&step.note, "override Cidr");
    }
}

#[test]
fn a_team_that_has_no_instance_yet_is_told_of_the_overrides_too() {
    let snapshot = network(&["10.1.0.0/16", "10.2.0.0/16"]).snapshot();
    let fix = fill_gaps(&snapshot.narrow_to(&[account_id(3)]));
    assert_eq!(subcommands(&fix), ["create-stack-instances"]);
    assert_says(&fix.steps[0].command, "--parameter-overrides");
}

#[test]
fn a_gap_is_filled_plainly_if_no_stack_overrides_anything() {
    let fix = fill_gaps(&network(&["10.0.0.0/16"]).snapshot());
    assert_eq!(subcommands(&fix), ["create-stack-instances"]);
    assert!(!fix.steps[0].command.contains("--parameter-overrides"));
}

#[test]
fn a_gap_among_unread_stacks_begins_with_a_look_at_the_overrides() {
    let mut world = network(&["10.1.0.0/16"]);
    world.inventories.clear();
    let fix = fill_gaps(&world.snapshot());
    assert_eq!(
        subcommands(&fix),
        ["describe-stack-instance", "create-stack-instances"]
    );
    assert_says(&fix.steps[1].note, "cannot tell");
}

#[test]
fn a_stuck_stack_is_repaired_before_its_retry_whatever_the_reason_says() {
    let mut world = halted_update("Rate exceeded");
    world.set_stacks(1, vec![stack("member", "UPDATE_ROLLBACK_FAILED")]);

    let fix = catch_up_fix(&world);
    assert_says(&fix.summary, "UPDATE_ROLLBACK_FAILED");
    assert_eq!(subcommands(&fix)[0], "continue-update-rollback");
    assert_says(&fix.steps.last().unwrap().note, "Once the repair");
}

#[test]
fn a_dead_stack_that_cannot_be_read_is_not_offered_for_deletion() {
    let mut world = halted_update("Rate exceeded");
    world.set_stacks(1, vec![stack("member", "ROLLBACK_COMPLETE")]);
    *world.inventory_read_mut(1) = failed_read(ReadState::Error);

    let fix = catch_up_fix(&world);
    assert_eq!(subcommands(&fix)[0], "describe-stacks");
    assert!(!fix.is_destructive(), "{fix:?}");
}

#[test]
fn a_refusal_shows_a_stuck_stack_in_an_account_that_is_not_entered() {
    let mut world =
        halted_update("Stack:arn is in UPDATE_ROLLBACK_FAILED state and can not be updated.");
    world.inventories.clear();
    let fix = catch_up_fix(&world);
    assert_eq!(
        subcommands(&fix)[..2],
        ["describe-stacks", "continue-update-rollback"]
    );
}

#[test]
fn a_stack_that_was_not_read_since_the_failure_is_not_taken_to_be_sound() {
    let mut world = halted_update("Rate exceeded");
    *world.inventory_read_mut(1) = failed_read(ReadState::Error);
    assert_says(
        &catch_up_fix(&world).summary,
        "cannot tell whether the rollback succeeded",
    );
}

#[test]
fn an_update_that_found_no_stack_calls_for_a_new_instance() {
    let mut world = World::from_instances(&[FAILED]).after_operation(operation("UPDATE", "FAILED"));
    world.instance_mut(1).reason = Some("Stack [StackSet-baseline-1] does not exist".into());
    world.set_stacks(1, Vec::new());
    assert_eq!(
        subcommands(&catch_up_fix(&world)),
        ["delete-stack-instances", "create-stack-instances"]
    );
}

#[test]
fn a_missing_capability_is_named_and_gets_no_retry() {
    let fix = catch_up_fix(&halted_update(
        "Requires capabilities : [CAPABILITY_NAMED_IAM]",
    ));
    assert_eq!(fix.steps, []);
    assert_says(&fix.summary, "Add CAPABILITY_NAMED_IAM");
}

#[test]
fn a_faulty_template_is_neither_retried_nor_rolled_out_to_the_rest() {
    let fix = catch_up_fix(&halted_update(MISSING_MAPPING));
    assert_eq!(fix.steps, []);
    assert_says(&fix.summary, "a retry would fail again");
}

#[test]
fn a_template_that_may_have_been_corrected_is_shown_before_the_retry() {
    let mut world = halted_update(MISSING_MAPPING);
    world.set.operations[0].created_at = NOW - HOUR;
    let canary = operation("UPDATE", "SUCCEEDED");
    world.set.operations.insert(0, canary);
    assert_eq!(
        subcommands(&catch_up_fix(&world)),
        ["describe-stack-set", "update-stack-instances"]
    );
}

fn fix_for_first_cause(world: &World) -> RenderedFix {
    let snapshot = world.snapshot();
    let fixes = baseline_fixes(&snapshot);
    fixes.for_cause(&fixes.set.verdict.causes[0]).render()
}

#[test]
fn the_fix_for_one_cause_deploys_nothing_beside_a_running_deployment() {
    let mut world = halted_update("Rate exceeded");
    world.set.operations[0].created_at = NOW - HOUR;
    let running = Operation {
        id: "running".into(),
        ended_at: None,
        ..operation("UPDATE", "RUNNING")
    };
    world.set.operations.insert(0, running);

    let fix = fix_for_first_cause(&world);
    assert_eq!(fix.steps, []);
    assert_says(&fix.summary, "withheld");
}

#[test]
fn the_fix_for_one_cause_says_that_somebody_stopped_the_rollout() {
    let mut world = halted_update("Rate exceeded");
    world.set.operations[0].status = OperationStatus::Stopped;
    assert_says(&fix_for_first_cause(&world).summary, "Somebody stopped");
}

#[test]
fn the_fix_for_a_gap_says_that_somebody_stopped_the_release() {
    let world = World::new(2)
        .with_instances(&[CURRENT])
        .after_operation(operation("UPDATE", "STOPPED"));
    assert_says(&fill_gaps(&world.snapshot()).summary, "Somebody stopped");
}

#[test]
fn a_stopped_canary_is_not_offered_to_the_instances_that_it_left_out() {
    let mut world =
        World::from_instances(&[CURRENT, PENDING]).after_operation(operation("UPDATE", "STOPPED"));
    world.instance_mut(2).last_operation = None;
    assert_says(&catch_up_fix(&world).summary, "Somebody stopped");
}

#[test]
fn a_removal_that_was_stopped_says_so() {
    let world = World::from_instances(&[CANCELLED]).after_operation(operation("DELETE", "STOPPED"));
    assert_says(&catch_up_fix(&world).summary, "Somebody stopped");
}

#[test]
fn a_gap_is_not_filled_beside_a_running_deployment() {
    let world = World::new(2)
        .with_instances(&[CURRENT])
        .after_operation(operation("UPDATE", "RUNNING"));
    assert_eq!(fill_gaps(&world.snapshot()).steps, []);
}

#[test]
fn a_passing_failure_of_a_create_names_what_it_may_have_retained() {
    let fix = catch_up_fix(&failed_create("Rate exceeded", RETAINED_ROLE));
    assert_says(&fix.summary, "fixed names: AuditRole");
    assert_eq!(
        subcommands(&fix),
        ["describe-stack-events", "update-stack-instances"]
    );
}

#[test]
fn a_create_that_never_began_has_left_nothing() {
    let reason = "Account 1 should have 'Deploy' role with trust relationship to Role 'Admin'.";
    let fix = catch_up_fix(&failed_create(reason, RETAINED_ROLE));
    assert_eq!(subcommands(&fix), ["update-stack-instances"]);
}

#[test]
fn an_unread_template_is_not_taken_to_retain_nothing() {
    let mut world = failed_create("Rate exceeded", RETAINED_ROLE);
    world.set.definition.template_summary = None;
    assert_says(
        &catch_up_fix(&world).summary,
        "has not read the set's template",
    );
}

#[test]
fn nobody_is_told_to_give_awss_own_role_a_permission() {
    let fix = catch_up_fix(&halted_update("Access denied for operation 'CreateRole'."));
    assert_says(&fix.summary, "leave that role as it is");
}

#[test]
fn a_self_managed_set_is_not_said_to_deploy_as_awss_own_role() {
    let mut world = halted_update("Access denied for operation 'CreateRole'.");
    world.summary.permission_model = PermissionModel::SelfManaged;
    let summary = catch_up_fix(&world).summary;
    assert!(!summary.contains("leave that role as it is"), "{summary}");
}

#[test]
fn a_team_is_not_offered_a_template_that_is_faulty_in_another_teams_account() {
    let snapshot = halted_update(MISSING_MAPPING).snapshot();
    let narrowed = snapshot.narrow_to(&[account_id(2)]);

    let fix = baseline_fixes(&narrowed).catch_up().render();

    assert_eq!(fix.steps, []);
    assert_says(&fix.summary, "a retry would fail again");
}

/// Returns the fix of the one finding of this kind.
fn fix_of_finding(world: &World, kind: FindingKind) -> RenderedFix {
    let findings = find(&world.snapshot(), std::iter::empty(), NOW);
    let finding = findings.into_values().find(|finding| finding.kind == kind);
    finding.unwrap().fix.unwrap()
}

#[test]
fn a_gap_is_not_filled_from_a_faulty_template() {
    let mut world = halted_update(MISSING_MAPPING);
    world.accounts.push(account(3));

    let fix = fix_of_finding(&world, FindingKind::CoverageGap);

    assert_eq!(fix.steps, []);
    assert_says(&fix.summary, "Correct the set first");
}

#[test]
fn a_deleted_stack_is_not_created_again_without_a_word_on_what_it_retained() {
    let mut world = World::from_instances(&[CURRENT]);
    world.set_stacks(1, Vec::new());
    world.set.definition.template_summary = Some(summarize_template(RETAINED_ROLE));

    let fix = fix_of_finding(&world, FindingKind::InstanceStackMissing);

    assert_says(&fix.summary, "fixed names: AuditRole");
}

#[test]
fn a_stuck_nested_stack_is_named_and_its_instance_is_retried_only_after_the_repair() {
    let mut world = halted_update("Rate exceeded");
    let root = stack("member", "UPDATE_ROLLBACK_COMPLETE");
    let nested = Stack {
        root_id: Some(root.id.clone()),
        ..stack("member-Cdn", "UPDATE_ROLLBACK_FAILED")
    };
    world.set_stacks(1, vec![root, nested]);

    let fix = catch_up_fix(&world);

    assert_says(&fix.summary, "member-Cdn");
    assert_says(&fix.steps.last().unwrap().note, "Once the repair");
}

#[test]
fn an_untried_instance_whose_stack_is_gone_cannot_halt_the_retry_of_the_others() {
    let mut world = halted_update("Rate exceeded");
    world.set_stacks(2, Vec::new());

    let fix = catch_up_fix(&world);

    assert_says(&fix.summary, "is gone");
    assert_eq!(fix.steps.len(), 2);
    assert!(!fix.steps[0].command.contains(&*account_id(2)));
    assert!(fix.steps[1].command.contains(&*account_id(2)));
}
