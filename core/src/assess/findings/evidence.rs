//! Writes the lines of evidence that quote AWS.

use crate::assess::reasons::causes::Cause;
use crate::model::words::{number, shorten};

/// A line of evidence quotes at most this many characters of a message from AWS.
const MAX_QUOTE_LENGTH: usize = 300;

/// Shortens a message from AWS so that it can serve as one line of evidence.
pub fn quote_message(message: &str) -> String {
    shorten(message, MAX_QUOTE_LENGTH)
}

/// Returns a line such as `3 × Rate exceeded`, for three instances that failed for that cause.
pub fn describe_cause(cause: &Cause) -> String {
    describe_failures(cause.member_indexes.len(), &cause.message)
}

/// Returns the line of [`describe_cause`], given the number of instances and their message.
pub fn describe_failures(instance_count: usize, message: &str) -> String {
    format!("{} × {}", number(instance_count), quote_message(message))
}

/// Whether a line of evidence has the form of [`describe_failures`].
pub fn is_description_of_failures(line: &str) -> bool {
    line.contains(" × ")
}
