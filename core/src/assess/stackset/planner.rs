//! Forecasts what given preferences would mean for a rollout of a given size, and suggests safer
//! and faster ones.

use super::shorthand::preferences_argument;
use super::tolerance::Tolerance;
use crate::model::words::{count, number};
use crate::model::{ConcurrencyMode, Preferences, RegionConcurrency, own_enum};

/// The forecast for the preferences that were asked for, and the alternatives to them.
#[derive(Debug)]
pub struct Plan {
    pub forecast: Forecast,
    /// At most one safer alternative, followed by at most one faster one.
    pub alternatives: Vec<Alternative>,
}

/// How a rollout would go with given preferences.
#[derive(Debug)]
pub struct Forecast {
    /// How many failures each region tolerates.
    pub tolerated_failures: usize,
    /// How many accounts the preferences ask to deploy at once in each region.
    pub max_concurrency: usize,
    /// How many accounts really deploy at once in each region, before any failure.
    pub starting_concurrency: usize,
    /// How many instances, over all regions, can fail while AWS still reports SUCCEEDED.
    pub max_masked_failures: usize,
    /// How many instances, over all regions, a template that fails everywhere breaks before the
    /// operation is stopped.
    pub max_failures: usize,
    /// Which failure stops the rollout, in sentences for the user.
    pub what_stops_it: String,
    /// How many rounds of deployments follow one another if nothing fails.
    pub waves: usize,
    /// The same preferences as options for the AWS CLI.
    pub cli_flags: String,
}

own_enum!(
    /// What an alternative improves on.
    Aim { Safer, Faster }
);

/// Other preferences that might serve better.
#[derive(Debug)]
pub struct Alternative {
    pub aim: Aim,
    /// What would be gained and lost, in sentences for the user.
    pub summary: String,
    pub preferences: Preferences,
    pub forecast: Forecast,
}

impl Plan {
    /// Plans a rollout to `accounts` accounts in each of `regions` regions.
    pub fn new(accounts: usize, regions: usize, preferences: &Preferences) -> Self {
        let planner = Planner {
            accounts,
            regions,
            requested: preferences,
        };
        let forecast = Forecast::new(accounts, regions, preferences);
        let mut alternatives = Vec::new();
        alternatives.extend(planner.safer_alternative(&forecast));
        alternatives.extend(planner.faster_alternative(&forecast));
        Self {
            forecast,
            alternatives,
        }
    }
}

impl Forecast {
    fn new(accounts: usize, regions: usize, preferences: &Preferences) -> Self {
        let tolerance = Tolerance::new(Some(preferences), accounts);
        // When regions go one at a time, the first to exceed its tolerance stops all the others.
        let regions_that_can_fail = if preferences.is_parallel() || tolerance.is_unlimited() {
            regions
        } else {
            1
        };
        let waves = if preferences.is_parallel() {
            tolerance.waves()
        } else {
            tolerance.waves() * regions
        };
        let argument = preferences_argument(preferences);
        Self {
            tolerated_failures: tolerance.tolerated_failures,
            max_concurrency: tolerance.max_concurrency,
            starting_concurrency: tolerance.starting_concurrency(),
            max_masked_failures: tolerance.max_masked_failures() * regions,
            max_failures: tolerance.max_failures() * regions_that_can_fail,
            what_stops_it: describe_stop(&tolerance, regions, preferences),
            waves,
            cli_flags: format!("--operation-preferences {argument}"),
        }
    }
}

fn describe_stop(tolerance: &Tolerance, regions: usize, preferences: &Preferences) -> String {
    if tolerance.is_unlimited() {
        return "No number of failures stops the rollout, so AWS always reports SUCCEEDED."
            .to_owned();
    }
    let failure = match tolerance.tolerated_failures {
        0 => "The first failure".to_owned(),
        tolerated => format!("Failure number {}", number(tolerated + 1)),
    };
    if regions == 1 {
        format!("{failure} stops the rollout.")
    } else if preferences.is_parallel() {
        format!(
            "{failure} in any one region stops the rollout there. Expect the other regions to go \
             on, since they have already started."
        )
    } else {
        format!(
            "{failure} in any one region stops the rollout there, and cancels the regions that \
             have not started."
        )
    }
}

/// Derives alternatives from the requested preferences. In each method, `baseline` is the
/// forecast for those preferences.
struct Planner<'a> {
    accounts: usize,
    regions: usize,
    requested: &'a Preferences,
}

impl Planner<'_> {
    /// Suggests tolerating no failure, if the requested preferences can hide some. Soft mode keeps
    /// the pace, which strict mode would cut to one account at a time.
    fn safer_alternative(&self, baseline: &Forecast) -> Option<Alternative> {
        if baseline.max_masked_failures == 0 {
            return None;
        }
        // A failure can stop only what has not started. So if all accounts would start at once,
        // a quarter of them is suggested instead.
        let concurrency = if baseline.starting_concurrency < self.accounts {
            baseline.starting_concurrency
        } else {
            self.accounts.div_ceil(4)
        };
        let preferences = Preferences {
            failure_tolerance_count: Some(0),
            failure_tolerance_percentage: None,
            max_concurrent_count: u32::try_from(concurrency).ok(),
            max_concurrent_percentage: None,
            concurrency_mode: Some(ConcurrencyMode::SoftFailureTolerance),
            ..self.requested.clone()
        };
        let forecast = Forecast::new(self.accounts, self.regions, &preferences);
        let summary = format!(
            "SUCCEEDED then means that nothing failed. It takes {}, and a template that fails \
             everywhere would break up to {}.",
            count(forecast.waves, "wave"),
            count(forecast.max_failures, "instance")
        );
        Some(Alternative {
            aim: Aim::Safer,
            summary,
            preferences,
            forecast,
        })
    }

    fn faster_alternative(&self, baseline: &Forecast) -> Option<Alternative> {
        let preferences = self.faster_preferences(baseline)?;
        let forecast = Forecast::new(self.accounts, self.regions, &preferences);
        let summary = format!(
            "{} instead of {}. A template that fails everywhere would break up to {} instead of \
             {}.",
            count(forecast.waves, "wave"),
            number(baseline.waves),
            count(forecast.max_failures, "instance"),
            number(baseline.max_failures),
        );
        Some(Alternative {
            aim: Aim::Faster,
            summary,
            preferences,
            forecast,
        })
    }

    /// Removes the first of three limits that applies: strict mode that holds the concurrency
    /// down, a concurrency below a quarter of the accounts, or regions that go one at a time.
    fn faster_preferences(&self, baseline: &Forecast) -> Option<Preferences> {
        let tolerance = Tolerance::new(Some(self.requested), self.accounts);
        let mut faster = self.requested.clone();
        if tolerance.is_clamped() {
            faster.concurrency_mode = Some(ConcurrencyMode::SoftFailureTolerance);
        } else if baseline.starting_concurrency < self.accounts / 4 {
            faster.max_concurrent_count = None;
            faster.max_concurrent_percentage = Some(25);
            faster.concurrency_mode = Some(ConcurrencyMode::SoftFailureTolerance);
        } else if self.regions > 1 && !self.requested.is_parallel() {
            faster.region_concurrency = Some(RegionConcurrency::Parallel);
            faster.region_order.clear();
        } else {
            return None;
        }
        Some(faster)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::preferences;

    #[test]
    fn a_safer_plan_hides_nothing_and_a_faster_one_takes_fewer_waves() {
        let accounts = 500;
        let regions = 4;
        let plan = Plan::new(accounts, regions, &preferences("10%", "100%"));
        assert_eq!(plan.forecast.starting_concurrency, 51);
        assert_eq!(plan.forecast.max_masked_failures, 200);
        assert_eq!(plan.forecast.waves, 40);

        let [safer, faster] = &plan.alternatives[..] else {
            panic!("{plan:?}")
        };
        assert_eq!(safer.aim, Aim::Safer);
        assert_eq!(safer.forecast.max_masked_failures, 0);
        assert_eq!(safer.forecast.waves, 40);
        assert_eq!(faster.aim, Aim::Faster);
        assert_eq!(faster.forecast.waves, 4);
    }

    #[test]
    fn the_safer_plan_for_deploying_everywhere_at_once_starts_with_a_quarter() {
        let accounts = 58;
        let regions = 1;
        let plan = Plan::new(accounts, regions, &preferences("100%", "100%"));
        assert_eq!(plan.alternatives[0].forecast.max_failures, 15);
    }
}
