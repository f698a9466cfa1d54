//! Reads operation preferences in each form that the AWS CLI takes: its shorthand, JSON, or
//! `file://` with the path of a JSON file.

use std::path::Path;

use anyhow::{anyhow, bail};
use itertools::Itertools;
use rollcall_core::model::{Preferences, Region};
use serde_json::Value;

use super::shorthand::parse_shorthand;
use crate::config::read_text;

const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// Parses the argument of `--operation-preferences`.
pub fn parse_preferences(argument: &str) -> anyhow::Result<Preferences> {
    let Value::Object(fields) = parse_argument(argument)? else {
        bail!("Write preferences like FailureToleranceCount=1,MaxConcurrentCount=2.")
    };
    let mut preferences = Preferences::default();
    for (name, value) in &fields {
        set_preference(&mut preferences, name, &to_text(value))?;
    }
    Ok(preferences)
}

/// Sets one preference. Its name may be spelled as by the AWS CLI or as by Rollcall's API.
pub fn set_preference(preferences: &mut Preferences, name: &str, text: &str) -> anyhow::Result<()> {
    match name.to_lowercase().replace('_', "").as_str() {
        "failuretolerancecount" => {
            preferences.failure_tolerance_count = Some(parse_number(name, text)?);
        }
        "failuretolerancepercentage" => {
            preferences.failure_tolerance_percentage = Some(parse_number(name, text)?);
        }
        "maxconcurrentcount" => {
            preferences.max_concurrent_count = Some(parse_number(name, text)?);
        }
        "maxconcurrentpercentage" => {
            preferences.max_concurrent_percentage = Some(parse_number(name, text)?);
        }
        "concurrencymode" => {
            preferences.concurrency_mode = Some(text.to_uppercase().as_str().into());
        }
        "regionconcurrencytype" | "regionconcurrency" => {
            preferences.region_concurrency = Some(text.to_uppercase().as_str().into());
        }
        "regionorder" => preferences.region_order = parse_regions(text)?,
        _ => bail!(
            "There is no preference {name}; see --operation-preferences in the AWS CLI's help."
        ),
    }
    Ok(())
}

fn parse_number(name: &str, text: &str) -> anyhow::Result<u32> {
    text.parse()
        .map_err(|_| anyhow!("{name} must be a whole number."))
}

/// Parses regions that are separated by commas. The shorthand may put brackets around them.
fn parse_regions(text: &str) -> anyhow::Result<Vec<Region>> {
    let mut regions = Vec::new();
    for item in text.trim_matches(['[', ']']).split(',') {
        let name = item.trim();
        if !name.is_empty() {
            regions.push(Region::parse(name).map_err(|reason| anyhow!("{reason}."))?);
        }
    }
    Ok(regions)
}

/// Turns an argument in any of the three forms into JSON.
fn parse_argument(argument: &str) -> anyhow::Result<Value> {
    if let Some(path) = argument.strip_prefix("file://") {
        let text = read_text(Path::new(path), MAX_FILE_BYTES)?;
        parse_json(&text, path)
    } else if argument.trim_start().starts_with(['[', '{']) {
        parse_json(argument, "The argument")
    } else {
        Ok(parse_shorthand(argument)?.into_iter().collect())
    }
}

/// Parses JSON. The error begins with `source`, which says where the text came from.
fn parse_json(text: &str, source: &str) -> anyhow::Result<Value> {
    serde_json::from_str(text)
        .map_err(|error| anyhow!("{source} is not valid JSON ({error}); correct it."))
}

/// Writes a JSON value as the shorthand would have it.
pub fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(to_text).join(","),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rollcall_core::assess::fixture;
    use rollcall_core::assess::stackset::shorthand::preferences_argument;

    #[test]
    fn preferences_survive_the_round_trip_through_the_shorthand() {
        let preferences = Preferences {
            region_order: vec!["eu-west-1".into(), "us-east-1".into()],
            ..fixture::preferences("10%", "5 soft")
        };
        let shorthand = preferences_argument(&preferences);
        assert_eq!(parse_preferences(&shorthand).unwrap(), preferences);
    }
}
