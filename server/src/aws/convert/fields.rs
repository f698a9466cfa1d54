//! Converts the kinds of field that many of AWS's answers have.

use aws_sdk_cloudformation::types as sdk;
use aws_smithy_types::DateTime;
use rollcall_core::model::{Place, Text, Time};

use crate::aws::api::Api;
use crate::aws::failure::AwsFailure;

/// Unwraps a field that the answer to `api` must have. `what` names it in the error: "an id".
///
/// A row that cannot be identified fails the whole read, since leaving it out could hide a failure.
pub fn required<T>(api: Api, value: Option<T>, what: &str) -> Result<T, AwsFailure> {
    value.ok_or_else(|| AwsFailure::incomplete_answer(api, what))
}

/// Unwraps a field as [`required`] does, and converts its text to one of the model's ids or enums.
pub fn required_as<T>(api: Api, value: Option<impl AsRef<str>>, what: &str) -> Result<T, AwsFailure>
where
    T: for<'a> From<&'a str>,
{
    let value = required(api, value, what)?;
    Ok(T::from(value.as_ref()))
}

/// Converts each of a list of strings to one of the model's ids.
pub fn ids<T: for<'a> From<&'a str>>(values: &[String]) -> Vec<T> {
    values.iter().map(|value| T::from(value.as_str())).collect()
}

/// Converts a time. The SDK puts 1970 in place of a required time that is missing, and that
/// becomes `None`.
pub fn time(sdk_time: DateTime) -> Option<Time> {
    match sdk_time.to_millis() {
        Ok(0) | Err(_) => None,
        Ok(millis) => Some(Time::from_millis(millis)),
    }
}

/// Converts optional text. AWS sends an empty string for some absent values, and that becomes
/// `None`.
pub fn text(value: Option<impl AsRef<str>>) -> Option<Text> {
    value.map(Text::new).filter(|text| !text.is_empty())
}

/// Converts optional text as [`text`] does, to one of the model's ids or to shared text.
pub fn non_empty<T: From<String>>(value: Option<String>) -> Option<T> {
    value.filter(|value| !value.is_empty()).map(T::from)
}

/// Converts optional text for a field of the model that is empty when AWS gives no value.
pub fn text_or_empty(value: Option<impl AsRef<str>>) -> Text {
    text(value).unwrap_or_default()
}

pub fn place(
    api: Api,
    account: Option<String>,
    region: Option<String>,
) -> Result<Place, AwsFailure> {
    Ok(Place {
        account: required_as(api, account, "an account")?,
        region: required_as(api, region, "a region")?,
    })
}

/// Returns the name and the value of each parameter, sorted by name.
pub fn parameters(parameters: Option<Vec<sdk::Parameter>>) -> Vec<(Text, Text)> {
    let mut pairs: Vec<(Text, Text)> = Vec::new();
    for parameter in parameters.unwrap_or_default() {
        if let Some(name) = parameter.parameter_key {
            let value = parameter.parameter_value.unwrap_or_default();
            pairs.push((name.into(), value.into()));
        }
    }
    pairs.sort();
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_time_never_becomes_1970() {
        assert_eq!(time(DateTime::from_secs(0)), None);
    }
}
