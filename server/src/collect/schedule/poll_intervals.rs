//! Works out how often each set can be polled within its administrator's rate limit.

use std::collections::HashMap;
use std::time::Duration;

use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::{AdminPlace, DAY, Time};

use crate::collect::read::{Reader, is_settling};
use crate::fleet::Fleet;

/// A set whose instances have yet to show the end of its operation is polled at least this often.
/// No event tells when they have caught up.
const SETTLING_POLL_INTERVAL: Duration = Duration::from_secs(30);

/// How often to poll each of a fleet's sets.
pub struct PollSchedule<'a> {
    /// Each set with its interval.
    pub sets: Vec<(&'a AssessedSet, Duration)>,
    /// The longest interval that any administrator's idle sets get.
    pub slowest_interval: Duration,
}

/// How many sets one place administers.
#[derive(Clone, Copy, Default)]
struct SetCounts {
    /// The sets that have had an operation within the last day.
    recent: usize,
    idle: usize,
}

/// How often the sets of one place are polled while they are not deploying.
struct PollIntervals {
    recent: Duration,
    idle: Duration,
}

impl<'a> PollSchedule<'a> {
    pub fn new(fleet: &'a Fleet, reader: &Reader, now: Time) -> Self {
        let poll_interval = reader.poll_interval();
        let rate = reader.aws.settings.rate;
        let mut intervals_by_place = HashMap::new();
        for (admin_place, counts) in count_sets_by_place(fleet, now) {
            let intervals = PollIntervals::fit_to_rate(poll_interval, rate, counts);
            intervals_by_place.insert(admin_place, intervals);
        }

        let mut sets = Vec::with_capacity(fleet.snapshot.sets.len());
        for set in &fleet.snapshot.sets {
            let intervals = &intervals_by_place[&set.admin_place];
            let awaits_confirmation = set.observed.read.is_ok()
                && set.has_unconfirmed_missing_stack(&fleet.snapshot.inventories);
            let interval = if set.active_deployment().is_some() || awaits_confirmation {
                reader.settings.deployment_poll_interval()
            } else if set.data().is_some_and(|data| is_settling(data, now)) {
                intervals.recent.min(SETTLING_POLL_INTERVAL)
            } else if is_recently_active(set, now) {
                intervals.recent
            } else {
                intervals.idle
            };
            sets.push((set, interval));
        }

        let idle_intervals = intervals_by_place.values().map(|intervals| intervals.idle);
        let slowest_interval = idle_intervals.max().unwrap_or(poll_interval);
        Self {
            sets,
            slowest_interval,
        }
    }
}

fn count_sets_by_place(fleet: &Fleet, now: Time) -> HashMap<&AdminPlace, SetCounts> {
    let mut counts_by_place: HashMap<&AdminPlace, SetCounts> = HashMap::new();
    for set in &fleet.snapshot.sets {
        let counts = counts_by_place.entry(&set.admin_place).or_default();
        if is_recently_active(set, now) {
            counts.recent += 1;
        } else {
            counts.idle += 1;
        }
    }
    counts_by_place
}

fn is_recently_active(set: &AssessedSet, now: Time) -> bool {
    let newest_operation = set.operations().first();
    newest_operation.is_some_and(|operation| now.since(operation.created_at) < DAY)
}

impl PollIntervals {
    /// Lengthens the `configured` interval as far as needed for polling to take at most half of
    /// `rate`.
    ///
    /// That half is the budget. The recent sets may take half of it, or all of it if there are no
    /// idle sets, but they never do worse than if all sets were treated alike. The idle sets get
    /// what is left, and are never polled more often than the recent ones.
    fn fit_to_rate(configured: Duration, rate: f64, counts: SetCounts) -> Self {
        let recent_sets = counts.recent as f64;
        let idle_sets = counts.idle as f64;
        let budget = rate / 2.0;

        let recent_budget = if counts.idle == 0 {
            budget
        } else {
            budget / 2.0
        };
        let seconds_within_own_budget = recent_sets / recent_budget;
        let seconds_if_all_alike = (recent_sets + idle_sets) / budget;
        let shortest_affordable = seconds_within_own_budget.min(seconds_if_all_alike);
        let recent_seconds = configured.as_secs_f64().max(shortest_affordable);

        let idle_seconds = if counts.idle == 0 {
            recent_seconds
        } else {
            let budget_left = budget - recent_sets / recent_seconds;
            recent_seconds.max(idle_sets / budget_left)
        };
        Self {
            recent: Duration::from_secs_f64(recent_seconds),
            idle: Duration::from_secs_f64(idle_seconds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fits a configured interval of 30 seconds to a rate of four calls a second.
    fn intervals_for(counts: SetCounts) -> PollIntervals {
        PollIntervals::fit_to_rate(Duration::from_secs(30), 4.0, counts)
    }

    fn seconds(interval: Duration) -> f64 {
        interval.as_secs_f64().round()
    }

    #[test]
    fn a_few_sets_are_polled_as_often_as_configured() {
        let intervals = intervals_for(SetCounts {
            recent: 5,
            idle: 35,
        });
        assert_eq!(seconds(intervals.recent), 30.0);
        assert_eq!(seconds(intervals.idle), 30.0);
    }

    #[test]
    fn many_idle_sets_do_not_slow_the_recently_active_ones() {
        let intervals = intervals_for(SetCounts {
            recent: 30,
            idle: 600,
        });
        assert_eq!(seconds(intervals.recent), 30.0);
        assert_eq!(seconds(intervals.idle), 600.0);
    }

    #[test]
    fn without_idle_sets_the_recently_active_ones_get_the_whole_budget() {
        let intervals = intervals_for(SetCounts {
            recent: 600,
            idle: 0,
        });
        assert_eq!(seconds(intervals.recent), 300.0);
        assert_eq!(seconds(intervals.idle), 300.0);
    }
}
