//! Where something is.

/// An account and a region.
pub type Key = (String, String);

pub fn key(account: &str, region: &str) -> Key {
    (account.to_owned(), region.to_owned())
}
