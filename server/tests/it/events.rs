//! Tests that events make changes show at once, that none is believed, and that lost ones are seen.

use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, ROOT_ID, place_key};
use rollcall_core::assess::template::Template;
use rollcall_core::assess::template::node::{Content, Node};
use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::assertions::{assert_contains, assert_empty};
use crate::support::aws::{Aws, Fault};
use crate::support::moto::start_moto;
use crate::support::queue::{QUEUE_FLAG, organizations_event, set_event, stack_event};
use crate::support::wait::wait_until;
use crate::support::worlds::{
    ARCHIVE_BUCKET, BASELINE, add_stack_with_status, masked_failure, small_world, workloads_ou,
};

/// With these flags, nothing but an event makes Rollcall read.
const ONLY_EVENTS: [&str; 3] = [QUEUE_FLAG, "--pass-interval=1h", "--poll-interval=1h"];

struct Organization {
    aws: Aws,
    app: App,
    accounts: Vec<String>,
}

impl Organization {
    async fn serve() -> Self {
        let (world, accounts) = small_world(4);
        let aws = Aws::serve(world).await;
        let app = App::serve(&aws.url, &ONLY_EVENTS).await;
        aws.reset_call_counts();
        Self { aws, app, accounts }
    }

    fn break_stack_in(&self, account: &str) {
        let place = place_key(account, HOME_REGION);
        add_stack_with_status(&mut self.aws.world(), &place, "shop", "DELETE_FAILED");
    }

    fn announce_about_baseline(&self, kind: &str) {
        let id = self.aws.world().sets[BASELINE].id.clone();
        self.aws.announce(&set_event(kind, &id));
    }

    async fn wait_for_finding(&self, kind: &str) {
        wait_until(kind, async || self.app.has_finding(kind).await).await;
    }

    async fn wait_for_empty_queue(&self) {
        wait_until("the queue is empty", async || self.aws.queue().is_empty()).await;
    }
}

async fn events_status(app: &App) -> Value {
    app.get("/status").await["events"].take()
}

async fn wait_for_queue_state(app: &App, state: &str) {
    wait_until(state, async || {
        events_status(app).await["read"]["state"] == state
    })
    .await;
}

#[tokio::test]
async fn a_stack_event_leads_to_a_read_of_its_place_alone() {
    let organization = Organization::serve().await;
    let account = &organization.accounts[1];
    organization.break_stack_in(account);

    organization
        .aws
        .announce(&stack_event(account, HOME_REGION));

    organization.wait_for_finding("stack_stuck").await;
    organization.wait_for_empty_queue().await;
    // The second of the two is the second look.
    assert!(organization.aws.call_count("DescribeStacks") <= 2);
    let events = events_status(&organization.app).await;
    assert_eq!(events["announced_changes"], 1);
    assert_eq!(events["unannounced_changes"], 0);
    assert!(events["last_event_at"].is_string());
}

#[tokio::test]
async fn a_change_that_aws_shows_only_after_its_event_is_found_by_a_second_look() {
    let organization = Organization::serve().await;
    let account = &organization.accounts[1];
    organization
        .aws
        .announce(&stack_event(account, HOME_REGION));
    wait_until("the place is read", async || {
        organization.aws.call_count("DescribeStacks") == 1
    })
    .await;

    organization.break_stack_in(account);

    organization.wait_for_finding("stack_stuck").await;
    assert_eq!(
        events_status(&organization.app).await["unannounced_changes"],
        0
    );
}

#[tokio::test]
async fn an_event_is_enough_to_find_that_a_member_stack_was_deleted_or_edited() {
    let organization = Organization::serve().await;
    let [deleted, edited, ..] = &organization.accounts[..] else {
        unreachable!("the organization has four accounts");
    };
    {
        let mut world = organization.aws.world();
        world
            .member_stack(BASELINE, &place_key(deleted, HOME_REGION))
            .status = "DELETE_COMPLETE";
        let now = world.now();
        let stack = world.member_stack(BASELINE, &place_key(edited, HOME_REGION));
        stack.template += ARCHIVE_BUCKET;
        stack.updated = Some(now);
    }

    organization
        .aws
        .announce(&stack_event(deleted, HOME_REGION));
    organization.aws.announce(&stack_event(edited, HOME_REGION));

    organization
        .wait_for_finding("instance_stack_missing")
        .await;
    organization
        .wait_for_finding("instance_stack_modified")
        .await;
}

#[tokio::test]
async fn an_event_finds_an_operation_that_aws_does_not_list_yet() {
    let organization = Organization::serve().await;
    let aws = &organization.aws;
    aws.fail("ListStackSetOperations", Fault::OmitNewestOperation);
    aws.world()
        .roll_out(BASELINE, masked_failure(&organization.accounts[0]));

    for _ in 0..100 {
        organization.announce_about_baseline("StackSet StackInstance");
    }

    organization.wait_for_finding("failures_masked").await;
    organization.wait_for_empty_queue().await;
    assert!(aws.call_count("ListStackInstances") <= 10);
}

#[tokio::test]
async fn an_event_about_a_new_set_leads_to_its_first_read() {
    let organization = Organization::serve().await;
    let set_id = {
        let mut world = organization.aws.world();
        let workloads = workloads_ou(&world);
        let set = world.add_set("audit", &[&workloads], &[HOME_REGION]);
        world.roll_out(set, OperationRequest::new("CREATE"));
        world.sets[set].id.clone()
    };

    organization
        .aws
        .announce(&set_event("StackSet Operation", &set_id));

    wait_until("the set is read", async || {
        organization.app.total("/instances").await == 8
    })
    .await;
}

#[tokio::test]
async fn a_change_in_the_tree_enters_only_the_new_account() {
    let organization = Organization::serve().await;
    let newcomer = organization.aws.world().add_account("new", ROOT_ID);
    organization.break_stack_in(&newcomer);

    organization
        .aws
        .announce(&organizations_event("CreateAccountResult", ""));

    organization.wait_for_finding("stack_stuck").await;
    assert_eq!(organization.aws.call_count("DescribeStacks"), 1);
    assert_eq!(organization.app.pass_count().await, 1);
}

#[tokio::test]
async fn a_new_tag_is_read_for_its_account_alone() {
    let (world, accounts) = small_world(4);
    let aws = Aws::serve(world).await;
    let mut app = App::new(&aws.url);
    app.write_file("rollcall.toml", "owner_tag = 'team'");
    let flags = [ONLY_EVENTS.as_slice(), &["--config=rollcall.toml"]].concat();
    app.start(&flags).await;
    aws.reset_call_counts();
    aws.world().account(&accounts[2]).team = Some("payments".to_owned());

    aws.announce(&organizations_event("TagResource", &accounts[2]));

    wait_until("the team shows", async || {
        let teams = app.column("/teams", "name").await;
        teams.iter().any(|team| team == "payments")
    })
    .await;
    assert!(aws.call_count("ListTagsForResource") <= 2);
}

#[tokio::test]
async fn messages_that_name_nothing_of_rollcalls_are_deleted_and_cause_no_call() {
    let (world, accounts) = small_world(2);
    let aws = Aws::serve(world).await;
    let exclusion = format!("--exclude-accounts={}", accounts[0]);
    let flags = [ONLY_EVENTS.as_slice(), &[&exclusion]].concat();
    let app = App::serve(&aws.url, &flags).await;
    aws.reset_call_counts();

    aws.queue().send("not JSON".to_owned());
    aws.announce(&json!({"source": "aws.ec2"}));
    aws.announce(&stack_event("999999999999", HOME_REGION));
    aws.announce(&stack_event(&accounts[0], HOME_REGION));
    aws.announce(&stack_event(&accounts[1], "moon-base-1"));
    // Once this last one has been followed up, so would the others have been.
    aws.announce(&set_event("StackSet", "any"));

    wait_until("the list is read", async || {
        aws.call_count("ListStackSets") > 0
    })
    .await;
    assert!(aws.queue().is_empty());
    assert_eq!(aws.call_count("DescribeStacks"), 0);
    assert_eq!(aws.call_count("AssumeRole"), 0);
    assert_empty(&app.finding_kinds().await);
}

#[tokio::test]
async fn a_change_without_an_event_is_counted_and_shown_with_its_place() {
    let organization = Organization::serve().await;
    let app = &organization.app;
    assert_contains(&app.page("/reads").await, "too early to say");
    organization.break_stack_in(&organization.accounts[1]);

    app.refresh().await;

    assert_eq!(events_status(app).await["unannounced_changes"], 1);
    let page = app.page("/reads").await;
    let (_, events_section) = page.split_once("No event announced").unwrap();
    assert_contains(events_section, &organization.accounts[1]);
    assert_contains(events_section, HOME_REGION);
    assert_contains(
        &app.page("/metrics").await,
        "rollcall_unannounced_changes 1",
    );
}

#[tokio::test]
async fn a_queue_that_cannot_be_used_is_shown_until_it_recovers() {
    let organization = Organization::serve().await;
    let app = &organization.app;
    wait_for_queue_state(app, "ok").await;

    for action in ["ReceiveMessage", "DeleteMessageBatch"] {
        organization.aws.fail(action, Fault::Denied);
        // The simulator hands a message over only once, so each attempt needs a new one.
        wait_until("the failure shows", async || {
            organization.aws.queue().send("not JSON".to_owned());
            let events = events_status(app).await;
            events["read"]["state"] == "denied"
        })
        .await;
        assert_contains(&app.page("/").await, "The queue of events cannot be used");
        assert_contains(&app.page("/metrics").await, "rollcall_events_queue_up 0");

        organization.aws.recover();
        organization.aws.queue().send("not JSON".to_owned());
        wait_for_queue_state(app, "ok").await;
    }
}

#[tokio::test]
async fn while_the_queue_fails_sets_are_polled_as_usual_and_nothing_is_blamed_on_forwarders() {
    let organization = Organization::serve().await;
    let app = &organization.app;
    organization.aws.fail("ReceiveMessage", Fault::Denied);
    wait_for_queue_state(app, "denied").await;

    let failure = masked_failure(&organization.accounts[0]);
    organization.aws.world().roll_out(BASELINE, failure);

    organization.wait_for_finding("failures_masked").await;
    assert_eq!(events_status(app).await["unannounced_changes"], 0);
}

#[tokio::test]
async fn a_pass_makes_up_for_the_events_that_an_outage_may_have_lost() {
    let organization = Organization::serve().await;
    organization.aws.fail("ReceiveMessage", Fault::Denied);
    wait_for_queue_state(&organization.app, "denied").await;
    organization.break_stack_in(&organization.accounts[1]);

    organization.aws.recover();

    organization.wait_for_finding("stack_stuck").await;
}

#[tokio::test]
async fn an_event_from_a_region_that_was_just_enabled_leads_to_its_first_read() {
    let organization = Organization::serve().await;
    let account = &organization.accounts[1];
    organization
        .aws
        .world()
        .regions
        .push("af-south-1".to_owned());
    let place = place_key(account, "af-south-1");
    add_stack_with_status(
        &mut organization.aws.world(),
        &place,
        "shop",
        "DELETE_FAILED",
    );

    organization
        .aws
        .announce(&stack_event(account, "af-south-1"));

    organization.wait_for_finding("stack_stuck").await;
}

#[tokio::test]
async fn an_event_from_an_account_that_has_gained_its_role_ends_the_blind_spot_in_every_region() {
    let (mut world, accounts) = small_world(2);
    world.regions.push("eu-west-1".to_owned());
    world.without_role.insert(accounts[0].clone());
    let aws = Aws::serve(world).await;
    let app = App::serve(&aws.url, &ONLY_EVENTS).await;
    assert!(app.total("/blind-spots").await > 0);
    aws.world().without_role.clear();

    aws.announce(&stack_event(&accounts[0], HOME_REGION));

    wait_until("the account is read", async || {
        app.total("/blind-spots").await == 0
    })
    .await;
}

#[tokio::test]
async fn a_follower_shows_the_leaders_queue_and_does_not_read_it() {
    let aws = Aws::serve_small_world(1).await;
    aws.fail("ReceiveMessage", Fault::Denied);
    let leader = App::serve_binary(&aws.url, &ONLY_EVENTS).await;
    // The follower's own calls would succeed, and be counted.
    let follower_aws = Aws::serve_small_world(1).await;
    let database_url = leader.variable("ROLLCALL_DATABASE_URL");
    let mut follower = App::new(&follower_aws.url).with_env("ROLLCALL_DATABASE_URL", database_url);

    follower.launch(&["serve", QUEUE_FLAG]).await;

    wait_for_queue_state(&follower, "denied").await;
    assert_eq!(follower_aws.call_count("ReceiveMessage"), 0);
}

#[tokio::test]
async fn without_a_queue_the_status_has_no_events() {
    let aws = Aws::serve_small_world(1).await;
    let app = App::serve(&aws.url, &[]).await;

    assert_eq!(events_status(&app).await, Value::Null);
    assert_eq!(aws.call_count("ReceiveMessage"), 0);
}

#[tokio::test]
async fn the_doctor_tries_both_calls_and_leaves_the_messages() {
    let aws = Aws::serve_small_world(1).await;
    aws.queue().send("a message".to_owned());
    let app = App::new(&aws.url);

    let output = app.run(&["doctor", QUEUE_FLAG]).await.expect_exit(0);
    assert_contains(&output.stdout, "the queue can be read");
    assert!(aws.queue().has_visible_message());

    for action in ["ReceiveMessage", "DeleteMessageBatch"] {
        aws.fail(action, Fault::Denied);
        let output = app.run(&["doctor", QUEUE_FLAG]).await.expect_exit(1);
        assert_contains(
            &output.stdout,
            &format!("{action} failed with AccessDenied"),
        );
    }
}

const HUB: &str = include_str!("../../../deploy/events-hub.yaml");
const FORWARDER: &str = include_str!("../../../deploy/events-forwarder.yaml");

/// Builds what the two templates describe, and prints the queue's URL. moto's CloudFormation
/// creates no targets, so the templates themselves cannot be deployed there.
const BUILD_HUB_AND_FORWARDER: &str = r#"
    # Some versions of the AWS CLI ignore the variable for SQS, and would call the real service.
    aws() { command aws --endpoint-url "$AWS_ENDPOINT_URL" "$@"; }
    aws organizations create-organization >&2
    queue_url=$(aws sqs create-queue --queue-name events --query QueueUrl --output text)
    bus=$(aws events create-event-bus --name hub --query EventBusArn --output text)
    add_rule() {
        aws events put-rule --name "$1" --event-bus-name "$2" --event-pattern "file://$1.json" >&2
        aws events put-targets --rule "$1" --event-bus-name "$2" --targets "Id=1,Arn=$3" >&2
    }
    add_rule Rule hub arn:aws:sqs:us-east-1:123456789012:events
    add_rule CloudFormationRule default "$bus"
    add_rule OrganizationsRule default "$bus"
    echo "$queue_url""#;

/// Writes the pattern of each rule in a template to a file that is named after the rule.
fn write_event_patterns(app: &App, template: &str) {
    let template = Template::parse(template).unwrap();
    for (name, resource) in template.section("Resources") {
        if let Some(pattern) = resource.property("EventPattern") {
            app.write_file(&format!("{name}.json"), &to_json(pattern).to_string());
        }
    }
}

fn to_json(node: &Node) -> Value {
    match &node.content {
        Content::Null => Value::Null,
        Content::Text(text) => json!(text),
        Content::List(items) => items.iter().map(to_json).collect(),
        Content::Map(_) => node
            .entries()
            .map(|(key, value)| (key, to_json(value)))
            .collect(),
    }
}

/// Adds a stack and an account. moto sends no event of its own about either.
const ADD_STACK_AND_ACCOUNT: &str = r#"
    aws cloudformation create-stack --stack-name shop \
        --template-body '{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}'
    aws organizations create-account --email a@example.com --account-name member"#;

#[tokio::test]
#[ignore = "needs moto_server and the AWS CLI"]
async fn events_reach_rollcall_through_the_shipped_rules() {
    let (mut app, _moto) = start_moto().await;
    write_event_patterns(&app, HUB);
    write_event_patterns(&app, FORWARDER);
    let deployed = app.run_bash(BUILD_HUB_AND_FORWARDER).await.expect_exit(0);
    let queue_flag = format!("--events-queue-url={}", deployed.stdout.trim());
    let mut flags = ONLY_EVENTS;
    flags[0] = &queue_flag;
    app.start(&[flags.as_slice(), &["--regions", HOME_REGION]].concat())
        .await;
    app.run_bash(ADD_STACK_AND_ACCOUNT).await.expect_exit(0);

    // The forwarder's patterns must hold these two back.
    let mut resource_event = stack_event("123456789012", HOME_REGION);
    resource_event["detail-type"] = json!("CloudFormation Resource Status Change");
    put_event(&app, &resource_event).await;
    put_event(&app, &organizations_event("CreatePolicy", "")).await;
    wait_for_queue_state(&app, "ok").await;
    assert_eq!(events_status(&app).await["last_event_at"], Value::Null);

    put_event(&app, &stack_event("123456789012", HOME_REGION)).await;
    wait_until("the stack shows", async || {
        app.total("/stacks?q=shop").await == 1
    })
    .await;

    put_event(&app, &organizations_event("CreateAccountResult", "")).await;
    wait_until("the account shows", async || {
        app.total("/accounts").await == 2
    })
    .await;
}

/// Puts an event on the default bus, where AWS puts its own.
async fn put_event(app: &App, event: &Value) {
    let entries = json!([{
        "Source": event["source"],
        "DetailType": event["detail-type"],
        "Detail": event["detail"].to_string(),
    }]);
    let arguments = ["events", "put-events", "--entries", &entries.to_string()];
    app.run_program("aws", &arguments).await.expect_exit(0);
}
