//! Measures how soon an event leads to its finding, and how many calls a day of watching takes.
//!
//! A day is too long to wait for. So each kind of round is run once and its calls are counted, and
//! the day is worked out from how often each would run.

use std::time::Duration;

use rollcall::demo::rollout::OperationRequest;
use rollcall::demo::world::{HOME_REGION, place_key};
use rollcall_core::model::{DAY, HOUR, MINUTE};

use crate::measure::{SERVER_FLAGS, time};
use crate::support::app::App;
use crate::support::aws::Aws;
use crate::support::queue::{QUEUE_FLAG, set_event, stack_event};
use crate::support::wait::wait_until;
use crate::support::worlds::add_stack_with_status;

const ACCOUNT_COUNT: usize = 1000;
const EVENTS_TIMED: usize = 10;

/// An empty queue is asked this often.
const LONG_POLL: Duration = Duration::from_secs(20);
/// An event leads to a second read after half a minute, and this leaves time for that to end.
const TIME_FOR_SECOND_LOOK: Duration = Duration::from_secs(45);

struct Intervals {
    poll: Duration,
    pass: Duration,
    full_pass: Duration,
}

const DEFAULT_INTERVALS: Intervals = Intervals {
    poll: Duration::from_secs(30),
    pass: Duration::from_mins(10),
    full_pass: Duration::from_hours(6),
};

/// These are the settings that the manual gives for events.
const INTERVALS_WITH_EVENTS: Intervals = Intervals {
    poll: Duration::from_mins(15),
    pass: Duration::from_hours(6),
    full_pass: DAY,
};

/// How many calls each kind of round takes.
struct RoundCalls {
    poll: usize,
    pass: usize,
    pass_duration: Duration,
    full_pass: usize,
}

pub async fn measure_events() {
    let aws = Aws::serve(rollcall::demo::scenario::build(ACCOUNT_COUNT)).await;
    let rounds = count_calls_of_rounds(&aws).await;
    let without_events = rounds.calls_in_a_day(&DEFAULT_INTERVALS);
    let with_events = rounds.calls_in_a_day(&INTERVALS_WITH_EVENTS) + times_a_day(LONG_POLL);
    println!(
        "{ACCOUNT_COUNT} accounts: a poll takes {} calls, a pass {} and a full pass {}",
        rounds.poll, rounds.pass, rounds.full_pass
    );
    println!(
        "a quiet day: {without_events:.0} calls without events, {with_events:.0} with them, which \
         is {:.1}%",
        100.0 * with_events / without_events
    );

    let mut app = App::new(&aws.url);
    let flags = [
        QUEUE_FLAG,
        "--aws-rate=1000",
        "--poll-interval=1h",
        "--pass-interval=6h",
    ];
    app.start(&flags).await;
    measure_time_to_finding(&app, &aws).await;
    measure_calls_of_rollout(&aws).await;
}

async fn count_calls_of_rounds(aws: &Aws) -> RoundCalls {
    let mut app = App::new(&aws.url);
    // The passes follow each other, with a pause that is just long enough to count their calls.
    let flags = [SERVER_FLAGS.as_slice(), &["--pass-interval=3s"]].concat();
    app.start(&flags).await;
    aws.reset_call_counts();
    app.wait_for_pass(2).await;
    let calls_by_action = aws.take_call_counts();
    let pass_duration = time(app.wait_for_pass(3)).await;
    aws.reset_call_counts();
    app.refresh_fully().await;
    RoundCalls {
        // A poll asks each list and each set once, as a pass does.
        poll: calls_by_action["ListStackSets"] + calls_by_action["ListStackSetOperations"],
        pass: calls_by_action.values().sum(),
        pass_duration,
        full_pass: aws.take_total_calls(),
    }
}

impl RoundCalls {
    fn calls_in_a_day(&self, intervals: &Intervals) -> f64 {
        let pass_period = intervals.pass + self.pass_duration;
        let full_passes = times_a_day(intervals.full_pass);
        let other_passes = times_a_day(pass_period) - full_passes;
        // A role is assumed again once its hour is over and its account is read.
        let roles = ACCOUNT_COUNT as f64 * times_a_day(pass_period.max(HOUR));
        self.poll as f64 * times_a_day(intervals.poll)
            + self.pass as f64 * other_passes
            + self.full_pass as f64 * full_passes
            + roles
    }
}

fn times_a_day(period: Duration) -> f64 {
    DAY.div_duration_f64(period)
}

async fn measure_time_to_finding(app: &App, aws: &Aws) {
    let accounts: Vec<String> = aws.world().accounts.keys().cloned().collect();
    let mut times = Vec::new();
    // The demo's unreadable and closed accounts are among its first.
    for account in accounts.iter().rev().take(EVENTS_TIMED) {
        let findings = format!("/findings?kind=stack_stuck&account={account}");
        let count_before = app.total(&findings).await;
        let place = place_key(account, HOME_REGION);
        add_stack_with_status(&mut aws.world(), &place, "shop", "DELETE_FAILED");

        aws.announce(&stack_event(account, HOME_REGION));
        let finding_shows = wait_until("the finding shows", async || {
            app.total(&findings).await > count_before
        });
        times.push(time(finding_shows).await);
    }
    times.sort();
    println!(
        "from an event to its finding: {:.1?} in the middle, {:.1?} at worst, of {EVENTS_TIMED}",
        times[EVENTS_TIMED / 2],
        times[EVENTS_TIMED - 1]
    );
}

/// Rolls the first set out, and sends an event for each of its instances and each of its stacks.
async fn measure_calls_of_rollout(aws: &Aws) {
    tokio::time::sleep(TIME_FOR_SECOND_LOOK).await;
    aws.reset_call_counts();
    aws.world().roll_out(0, OperationRequest::new("UPDATE"));
    let set_id = aws.world().sets[0].id.clone();
    let places: Vec<_> = aws.world().sets[0].instances.keys().cloned().collect();
    for (account, region) in &places {
        aws.announce(&set_event("StackSet StackInstance", &set_id));
        aws.announce(&stack_event(account, region));
    }

    wait_until("the queue is empty", async || aws.queue().is_empty()).await;
    tokio::time::sleep(MINUTE).await;
    println!(
        "a rollout to {} instances, with its events: {:?}",
        places.len(),
        aws.take_call_counts()
    );
}
