//! Points in time: `Time` on the wall clock, as AWS reports it, and `Moment` on both clocks.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, Instant};

use nonmax::NonMaxI64;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A time in UTC, to the millisecond, written as RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(
    // Leaving out the largest number lets an `Option<Time>` take no more room than a `Time`.
    NonMaxI64,
);

impl Time {
    pub fn now() -> Self {
        Self::from_millis(jiff::Timestamp::now().as_millisecond())
    }

    /// Returns the time that is `millis` milliseconds after the Unix epoch.
    pub const fn from_millis(millis: i64) -> Self {
        match NonMaxI64::new(millis) {
            Some(millis) => Self(millis),
            None => Self(NonMaxI64::MAX),
        }
    }

    /// Returns the milliseconds since the Unix epoch.
    pub const fn millis(self) -> i64 {
        self.0.get()
    }

    /// Parses a time that a person typed or a form sent. That is RFC 3339, or a date with or
    /// without a time of day, which is taken to be in UTC.
    pub fn parse_user_input(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(time) => Ok(time),
            Err(message) => Self::parse_without_offset(text).ok_or(message),
        }
    }

    fn parse_without_offset(text: &str) -> Option<Self> {
        let date_time: jiff::civil::DateTime = text.parse().ok()?;
        let timestamp = jiff::tz::Offset::UTC.to_timestamp(date_time).ok()?;
        Some(Self::from_millis(timestamp.as_millisecond()))
    }

    /// Formats the date alone, such as `3 March 2026`.
    pub fn date(self) -> String {
        self.timestamp().strftime("%-d %B %Y").to_string()
    }

    /// Formats the time as the value of a form's `datetime-local` field.
    pub fn to_form_value(self) -> String {
        self.timestamp().strftime("%Y-%m-%dT%H:%M").to_string()
    }

    /// Formats the time without seconds, such as `2026-03-01 14:05 UTC`.
    pub fn to_the_minute(self) -> String {
        self.timestamp().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    /// Returns how long after `earlier` this time is, or zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        let millis = self.millis().saturating_sub(earlier.millis());
        Duration::from_millis(u64::try_from(millis).unwrap_or(0))
    }

    /// Formats the time for a person to read, such as `2026-03-01 14:05:09 UTC`.
    pub fn readable(self) -> String {
        self.timestamp()
            .strftime("%Y-%m-%d %H:%M:%S UTC")
            .to_string()
    }

    fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.millis()).unwrap_or(jiff::Timestamp::MAX)
    }
}

/// One moment on both the wall clock and the monotonic clock. The wall clock can be set back, so
/// reads are ordered and paced by the monotonic clock alone.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The time on the wall clock.
    pub time: Time,
    /// The time on the monotonic clock.
    pub instant: Instant,
}

impl Moment {
    pub fn now() -> Self {
        Self {
            time: Time::now(),
            instant: Instant::now(),
        }
    }
}

fn saturating_millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_millis(self.millis().saturating_add(saturating_millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_millis(self.millis().saturating_sub(saturating_millis(duration)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.timestamp())
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<jiff::Timestamp>() {
            Ok(timestamp) => Ok(Self::from_millis(timestamp.as_millisecond())),
            Err(_) => Err(format!(
                "{text:?} is not an RFC 3339 time; write it like 2026-03-01T14:05:00Z"
            )),
        }
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}
