//! Tests the preview of moving account 1 from `/Work` to `/Prod`.

use std::sync::Arc;

use super::MoveEffect::{Blocked, Created, Destroyed, Retained};
use super::*;
use crate::assess::fixes::summarize_template;
use crate::assess::fixture::*;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::declarations::Declarations;
use crate::model::*;

const PLAIN: &str = "Resources: {Topic: {Type: 'AWS::SNS::Topic'}}\n";

/// An organization in which account 1 is about to move.
struct Scene {
    world: World,
    templates: SetTemplates,
    /// The stacks and exports of account 1.
    inventory: Inventory,
    inventory_read: LatestRead,
    /// The regions that are enabled in account 1, if they are listed.
    enabled_regions: Option<Vec<Region>>,
}

impl Scene {
    fn new() -> Self {
        let mut world = World::new(2);
        // The world's own set takes no part in the move.
        world.set.targets = Some(Vec::new());
        Self {
            world,
            templates: SetTemplates::new(),
            inventory: Inventory::default(),
            inventory_read: LatestRead::succeeded(NOW),
            enabled_regions: None,
        }
    }

    /// Adds a set that deploys automatically to `ou`, and has no instance.
    fn add_set(&mut self, name: &str, ou: &str) {
        let mut summary = summary(name);
        summary.auto_deployment = Some(AutoDeployment {
            enabled: true,
            ..AutoDeployment::default()
        });
        let set = StackSet {
            targets: Some(vec![target(ou)]),
            ..StackSet::default()
        };
        self.world.other_sets.push((summary, Some(set)));
    }

    /// Adds a set that the account would get.
    fn add_arriving(&mut self, name: &str, template: &str) {
        self.add_set(name, "ou-prod");
        self.set_template(name, TemplateText::Read(template.to_owned()));
    }

    /// Adds a set that the account would lose, with its instance and its stack.
    fn add_leaving(&mut self, name: &str) {
        self.add_set(name, "ou-work");
        let member = stack(&stack_name(name), "CREATE_COMPLETE");
        let instance = Instance {
            stack_id: Some(member.id.clone()),
            target_ou: Some("ou-work".into()),
            ..instance(1, REGION, "CURRENT", "SUCCEEDED")
        };
        self.set(name).instances = Arc::new(vec![instance]);
        self.inventory.stacks_mut().push(member);
    }

    fn add_export(&mut self, name: &str, exporter: &str, importers: &[&str]) {
        let export = export(name, exporter, Some(importers));
        self.inventory.exports.push(export);
    }

    fn set_template(&mut self, name: &str, text: TemplateText) {
        self.templates.insert(summary(name).id, text);
    }

    fn entry(&mut self, name: &str) -> &mut (SetSummary, Option<StackSet>) {
        let mut sets = self.world.other_sets.iter_mut();
        sets.find(|(summary, _)| summary.name == name).unwrap()
    }

    fn summary(&mut self, name: &str) -> &mut SetSummary {
        let (summary, _) = self.entry(name);
        summary
    }

    fn set(&mut self, name: &str) -> &mut StackSet {
        let (_, set) = self.entry(name);
        set.as_mut().unwrap()
    }

    fn auto_deployment(&mut self, name: &str) -> &mut AutoDeployment {
        self.summary(name).auto_deployment.as_mut().unwrap()
    }

    fn instance(&mut self, name: &str) -> &mut Instance {
        &mut Arc::make_mut(&mut self.set(name).instances)[0]
    }

    fn set_parameter(&mut self, set_name: &str, name: &str, value: &str) {
        let parameters = &mut self.set(set_name).definition.parameters;
        parameters.insert(name.into(), value.into());
    }

    fn facts(&self) -> Facts {
        let mut world = self.world.clone();
        world.set_inventory(1, self.inventory.clone());
        *world.inventory_read_mut(1) = self.inventory_read.clone();
        let mut facts = world.facts();

        let organization = Arc::make_mut(facts.organization.data.as_mut().unwrap());
        let prod = OrganizationalUnit {
            id: "ou-prod".into(),
            name: "Prod".into(),
            parent: "r-root".into(),
        };
        organization.units.insert(0, prod);
        if let Some(regions) = &self.enabled_regions {
            let observed = freshly_read(regions.clone());
            facts.regions.insert(account_id(1), observed);
        }
        facts
    }

    fn preview(&self) -> MoveOutlook {
        let snapshot = Snapshot::new(&self.facts(), &Declarations::default(), None);
        let account_move = AccountMove {
            snapshot: &snapshot,
            account: snapshot.directory.account(&account_id(1)).unwrap(),
            destination: &"ou-prod".into(),
        };
        preview_move(account_move, &self.templates)
    }

    /// Returns the worst row of a set.
    fn row(&self, name: &str) -> Consequence {
        let mut rows = self.preview().consequences.into_iter();
        rows.find(|row| row.stackset_name == name).unwrap()
    }

    fn notes(&self) -> String {
        self.preview().notes.join(" ")
    }
}

fn target(ou: &str) -> OuTarget {
    OuTarget {
        ou: ou.into(),
        regions: vec![REGION.into()],
    }
}

fn stack_name(set_name: &str) -> String {
    format!("StackSet-{set_name}-{UUID}")
}

/// Returns a template that imports `name`, which may be any expression.
fn importing(name: &str) -> String {
    format!(
        "Resources:\n  Topic:\n    Type: AWS::SNS::Topic\n    Properties:\n      \
         DisplayName:\n        Fn::ImportValue: {name}\n"
    )
}

fn exporting(name: &str) -> String {
    format!("{PLAIN}Outputs: {{Id: {{Value: one, Export: {{Name: {name}}}}}}}\n")
}

/// Returns a template that imports `vpc` only if its parameter `Stage` is `prod`.
fn importing_in_prod() -> String {
    let conditions = "Parameters: {Stage: {Type: String, Default: prod}}\n\
                      Conditions: {IsProd: !Equals [!Ref Stage, prod]}\n";
    format!("{conditions}{}    Condition: IsProd\n", importing("vpc"))
}

#[track_caller]
fn assert_contains(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
}

#[track_caller]
fn assert_certain(row: &Consequence, effect: MoveEffect) {
    assert_eq!(row.effect, effect, "{}", row.detail);
    assert!(!row.uncertain, "{}", row.detail);
}

#[track_caller]
fn assert_uncertain(row: &Consequence, effect: MoveEffect, reason: &str) {
    assert_eq!(row.effect, effect, "{}", row.detail);
    assert!(row.uncertain, "{}", row.detail);
    assert_contains(&row.detail, reason);
}

#[test]
fn a_missing_import_blocks_a_set_that_has_no_stack_anywhere() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("vpc"));
    assert_certain(&scene.row("monitor"), Blocked);

    scene.add_export("vpc", "network", &[]);
    assert_certain(&scene.row("monitor"), Created);
}

#[test]
fn the_name_of_an_import_is_worked_out_for_the_account_and_region() {
    let mut scene = Scene::new();
    let name = "!Sub 'vpc-${AWS::AccountId}-${AWS::Region}'";
    scene.add_arriving("monitor", &importing(name));
    assert_contains(&scene.row("monitor").detail, "vpc-000000000001-us-east-1");
}

#[test]
fn a_condition_goes_by_the_sets_value_and_then_by_the_default() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing_in_prod());
    assert_certain(&scene.row("monitor"), Blocked);

    scene.set_parameter("monitor", "Stage", "test");
    assert_certain(&scene.row("monitor"), Created);

    scene.set_parameter("monitor", "Stage", "****");
    assert_uncertain(&scene.row("monitor"), Created, "masked parameter Stage");
}

#[test]
fn the_default_of_a_secret_is_not_shown_in_a_name() {
    let mut scene = Scene::new();
    let parameters = "Parameters: {Key: {Type: String, NoEcho: true, Default: hunter2}}\n";
    let template = format!("{parameters}{}", importing("!Ref Key"));
    scene.add_arriving("monitor", &template);

    let row = scene.row("monitor");
    assert_uncertain(&row, Created, "masked parameter Key");
    assert!(!row.detail.contains("hunter2"));
}

#[test]
fn a_template_that_cannot_be_used_makes_its_row_uncertain() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", "Resources: [");
    assert_uncertain(&scene.row("monitor"), Created, "cannot be parsed");

    let with_macro = format!("Transform: Rewrite\n{}", importing("vpc"));
    scene.set_template("monitor", TemplateText::Read(with_macro));
    assert_uncertain(&scene.row("monitor"), Created, "has a macro");

    scene.set_template("monitor", TemplateText::Unread("Denied.".to_owned()));
    assert_uncertain(&scene.row("monitor"), Created, "Denied.");
}

#[test]
fn an_unread_template_may_provide_what_another_set_imports() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("vpc"));
    scene.add_set("network", "ou-prod");
    assert_uncertain(&scene.row("monitor"), Created, "unless network exports it");
}

#[test]
fn nothing_is_blocked_in_an_account_that_cannot_be_read() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("zone"));
    scene.add_leaving("network");
    scene.add_export("vpc", &stack_name("network"), &["app"]);
    assert_certain(&scene.row("network"), Blocked);

    scene.inventory_read = failed_read(ReadState::Denied);
    assert_uncertain(&scene.row("monitor"), Created, "cannot be read");
    assert_uncertain(&scene.row("network"), Destroyed, "cannot be read");
    assert_eq!(scene.preview().unread, 1);
}

#[test]
fn a_stack_that_was_deleted_by_hand_is_not_destroyed() {
    let mut scene = Scene::new();
    scene.add_leaving("backup");
    assert_certain(&scene.row("backup"), Destroyed);

    scene.inventory.stacks_mut().clear();
    assert!(scene.preview().consequences.is_empty());
    assert_contains(&scene.notes(), "backup has no stack in us-east-1");
}

#[test]
fn a_stack_that_was_never_created_is_not_destroyed() {
    let mut scene = Scene::new();
    scene.add_leaving("backup");
    scene.inventory.stacks_mut().clear();
    *scene.instance("backup") = Instance {
        stack_id: None,
        ..instance(1, REGION, "OUTDATED", "CANCELLED")
    };
    assert!(scene.preview().consequences.is_empty());
}

#[test]
fn a_stack_may_exist_if_it_was_deployed_after_the_account_was_read() {
    let mut scene = Scene::new();
    scene.add_leaving("backup");
    scene.inventory.stacks_mut().clear();
    scene.set("backup").operations = vec![operation("CREATE", "SUCCEEDED")];
    scene.inventory_read = LatestRead::succeeded(NOW - HOUR);
    assert_uncertain(&scene.row("backup"), Destroyed, "whether its stack exists");
}

#[test]
fn no_stack_is_created_in_a_region_that_is_not_enabled() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", PLAIN);
    scene.set("monitor").targets = Some(vec![OuTarget {
        ou: "ou-prod".into(),
        regions: vec!["af-south-1".into()],
    }]);
    assert_uncertain(&scene.row("monitor"), Created, "does not enter");

    scene.enabled_regions = Some(vec![REGION.into()]);
    assert_certain(&scene.row("monitor"), Blocked);
    assert_contains(&scene.row("monitor").detail, "not enabled");
}

#[test]
fn a_region_that_a_policy_closes_is_not_taken_for_empty() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("vpc"));
    scene.inventory_read = failed_read(ReadState::RegionDenied);
    assert_uncertain(&scene.row("monitor"), Created, "cannot be read");
}

#[test]
fn a_suspended_account_is_skipped() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", PLAIN);
    scene.add_leaving("backup");
    scene.world.accounts[1].state = AccountState::Suspended;
    assert!(scene.preview().consequences.is_empty());
    assert_contains(&scene.notes(), "SUSPENDED");
}

#[test]
fn an_export_of_a_stack_that_stays_cannot_be_duplicated() {
    let mut scene = Scene::new();
    scene.add_arriving("network", &exporting("vpc"));
    scene.add_export("vpc", "legacy", &[]);
    assert_certain(&scene.row("network"), Blocked);
}

#[test]
fn an_export_that_passes_from_one_set_to_another_depends_on_the_order() {
    let mut scene = Scene::new();
    scene.add_arriving("prod-network", &exporting("vpc"));
    scene.add_leaving("network");
    scene.add_export("vpc", &stack_name("network"), &[]);
    assert_uncertain(&scene.row("prod-network"), Created, "removes that first");
}

#[test]
fn two_arriving_sets_cannot_both_have_an_export() {
    let mut scene = Scene::new();
    scene.add_arriving("blue", &exporting("vpc"));
    scene.add_arriving("green", &exporting("vpc"));
    assert_uncertain(&scene.row("blue"), Created, "green would export vpc too");
}

#[test]
fn a_set_that_is_left_and_entered_can_reuse_its_export_unless_it_retains_its_stack() {
    let mut scene = Scene::new();
    scene.add_leaving("network");
    scene.set("network").targets = Some(vec![target("ou-work"), target("ou-prod")]);
    scene.set_template("network", TemplateText::Read(exporting("vpc")));
    scene.add_export("vpc", &stack_name("network"), &[]);
    let rows = scene.preview().consequences;
    assert_certain(&rows[0], Destroyed);
    assert_certain(&rows[1], Created);

    scene.auto_deployment("network").retain_stacks_on_removal = true;
    let rows = scene.preview().consequences;
    assert_certain(&rows[0], Blocked);
    assert_certain(&rows[1], Retained);
}

#[test]
fn an_import_from_an_arriving_set_is_sure_only_with_depends_on() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("vpc"));
    scene.add_arriving("network", &exporting("vpc"));
    assert_uncertain(&scene.row("monitor"), Created, "DependsOn");

    scene.auto_deployment("monitor").depends_on = vec!["arn:stackset/network:1".into()];
    assert_certain(&scene.row("monitor"), Created);
}

#[test]
fn a_set_that_cannot_be_created_blocks_its_importers() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", &importing("vpc"));
    let outputs = "Outputs: {Id: {Value: one, Export: {Name: vpc}}}\n";
    scene.add_arriving("network", &format!("{}{outputs}", importing("pool")));
    assert_certain(&scene.row("monitor"), Blocked);
}

#[test]
fn a_deletion_is_not_sure_while_its_importer_is_deleted_too() {
    let mut scene = Scene::new();
    scene.add_leaving("network");
    scene.add_leaving("dns");
    scene.add_export("vpc", &stack_name("network"), &[&stack_name("dns")]);
    assert_uncertain(&scene.row("network"), Destroyed, "removes that first");
    assert_certain(&scene.row("dns"), Destroyed);
}

#[test]
fn a_deletion_is_not_sure_while_its_importers_are_unknown() {
    let mut scene = Scene::new();
    scene.add_leaving("network");
    scene.inventory.exports = vec![export("vpc", &stack_name("network"), None)];
    assert_uncertain(&scene.row("network"), Destroyed, "importers of vpc");
    assert_eq!(scene.preview().unread, 1);
}

#[test]
fn an_account_filter_does_not_keep_a_set_away() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", PLAIN);
    let request = OperationRequest {
        accounts: vec![account_id(1)],
        filter: Some(AccountFilterType::Difference),
        ..OperationRequest::default()
    };
    scene.set("monitor").operations = vec![Operation {
        request: Some(request),
        ..operation("CREATE", "SUCCEEDED")
    }];
    assert_certain(&scene.row("monitor"), Created);
    assert_contains(&scene.notes(), "ignores account filters");
}

#[test]
fn a_set_that_does_not_deploy_automatically_has_a_note_and_no_row() {
    let mut scene = Scene::new();
    scene.add_arriving("monitor", PLAIN);
    scene.add_leaving("backup");
    scene.auto_deployment("monitor").enabled = false;
    scene.auto_deployment("backup").enabled = false;
    assert!(scene.preview().consequences.is_empty());
    assert_contains(&scene.notes(), "monitor targets the new OU but does not");
    assert_contains(&scene.notes(), "backup does not deploy automatically");
}

#[test]
fn a_set_whose_targets_cannot_be_read_still_shows_the_stack_that_may_go() {
    let mut scene = Scene::new();
    scene.add_leaving("backup");
    scene.set("backup").targets = None;
    scene.set("backup").targets_error = partial_failure();
    assert_uncertain(&scene.row("backup"), Destroyed, "The targets of backup");
    assert_eq!(scene.preview().unread, 1);
}

#[test]
fn a_move_is_not_called_harmless_while_a_list_of_sets_cannot_be_read() {
    let mut scene = Scene::new();
    assert_contains(&scene.preview().summary(), "No StackSet");

    scene.world.list_read = failed_read(ReadState::Error);
    assert_eq!(scene.preview().unread, 1);
    assert_contains(&scene.preview().summary(), "cannot tell");
}

#[test]
fn a_running_update_casts_doubt_only_while_it_is_due_in_this_account() {
    let mut scene = Scene::new();
    scene.add_leaving("backup");
    scene.set("backup").operations = vec![operation("UPDATE", "RUNNING")];
    assert_certain(&scene.row("backup"), Destroyed);
    assert_contains(&scene.notes(), "An operation of backup is under way");

    scene.instance("backup").detailed_status = Some(DetailedStatus::Pending);
    assert_uncertain(&scene.row("backup"), Destroyed, "under way");
}

#[test]
fn a_self_managed_set_is_named_with_its_owner() {
    let name = "CustomControlTower-network";
    let mut scene = Scene::new();
    scene.add_leaving(name);
    scene.summary(name).permission_model = PermissionModel::SelfManaged;

    let outlook = scene.preview();
    assert!(outlook.consequences.is_empty());
    let detail = &outlook.self_managed_sets[0].detail;
    assert_contains(detail, "Customizations for Control Tower, may delete");
    assert_contains(&outlook.summary(), "cannot tell");
    assert_contains(&outlook.summary(), name);
}

#[test]
fn a_self_managed_set_with_no_tie_to_the_move_is_not_named() {
    let mut scene = Scene::new();
    scene.add_set("tools", "ou-work");
    scene.summary("tools").permission_model = PermissionModel::SelfManaged;
    assert!(scene.preview().self_managed_sets.is_empty());
}

#[test]
fn a_set_whose_template_has_failed_elsewhere_is_not_sure_to_be_created() {
    let mut scene = Scene::new();
    scene.add_arriving("broken", PLAIN);
    let failed = Instance {
        reason: Some("Template format error: unsupported structure".into()),
        ..instance(2, REGION, "OUTDATED", "FAILED")
    };
    scene.set("broken").instances = Arc::new(vec![failed]);

    let row = scene.row("broken");

    assert!(row.uncertain);
    assert_contains(&row.detail, "has failed in other accounts");
}

#[test]
fn a_stack_that_is_deleted_and_created_again_may_collide_with_what_it_retained() {
    let template = "Resources: {Role: {Type: 'AWS::IAM::Role', DeletionPolicy: Retain, \
                    Properties: {RoleName: audit}}}";
    let mut scene = Scene::new();
    scene.add_leaving("audit");
    scene.set_template("audit", TemplateText::Read(template.to_owned()));
    scene.set("audit").targets = Some(vec![target("ou-work"), target("ou-prod")]);
    scene.set("audit").definition.template_summary = Some(summarize_template(template));

    let rows = scene.preview().consequences;

    let creation = rows.iter().find(|row| row.effect == Created).unwrap();
    assert!(creation.uncertain);
    assert_contains(&creation.detail, "Role");
}
