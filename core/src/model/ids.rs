//! A type for each kind of identifier, since they would be easy to swap if they were all strings.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::text::{SharedText, Text};

/// Declares a wrapper around a string that is serialized as a plain string and dereferences to `str`.
macro_rules! identifier {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, utoipa::ToSchema)]
        #[serde(transparent)]
        #[schema(value_type = String)]
        pub struct $name(SharedText);

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<Text> for $name {
            fn from(text: Text) -> Self {
                Self(text.into())
            }
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        // This lets a map be searched for an id that a user has typed.
        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

identifier!(
    /// An AWS account: twelve digits, which may begin with a zero.
    AccountId
);
identifier!(
    /// An AWS region, such as `eu-west-1`.
    Region
);
identifier!(
    /// An organizational unit or the organization's root.
    OuId
);
identifier!(
    /// A StackSet, as `name:uuid`.
    SetId
);
identifier!(
    /// A StackSet operation. The id is unique within its set, and the caller may have chosen it.
    OperationId
);
identifier!(
    /// A stack, as its ARN. Unlike a stack's name, the ARN is never used again.
    StackId
);
identifier!(
    /// A revision of a template, as a digest of the template's content.
    RevisionId
);
identifier!(
    /// A release, as a digest of its revision and its parameter values.
    ReleaseId
);
identifier!(
    /// A finding, as its kind and a digest of its subject.
    FindingId
);

impl AccountId {
    /// Parses twelve digits. They may have hyphens, as in AWS's console: `1111-2222-3333`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let digits = text.trim().replace('-', "");
        if digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            Ok(digits.as_str().into())
        } else {
            Err(format!(
                "{text:?} is not an account id; write all twelve digits"
            ))
        }
    }
}

impl Region {
    /// Parses a region's name in any letter case. Only the shape of the name is checked.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lowercase = text.to_ascii_lowercase();
        if is_region_name(&lowercase) {
            Ok(lowercase.as_str().into())
        } else {
            Err(format!("{text:?} is not a region; write it like eu-west-1"))
        }
    }
}

/// Whether `text` is two or more words and then a number, all joined by hyphens.
fn is_region_name(text: &str) -> bool {
    let parts: Vec<&str> = text.split('-').collect();
    let Some((number, words)) = parts.split_last() else {
        return false;
    };
    words.len() >= 2
        && words.iter().all(|word| is_lowercase_word(word))
        && number.parse::<u8>().is_ok()
}

fn is_lowercase_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase())
}

impl OuId {
    /// Parses the id of an OU or of the root, in any letter case. Only the prefix is checked.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lowercase = text.to_ascii_lowercase();
        if lowercase.starts_with("ou-") || lowercase.starts_with("r-") {
            Ok(lowercase.as_str().into())
        } else {
            Err(format!(
                "{text:?} is not the id of an OU; write it like ou-ab12-cd34ef56, or r-ab12 for \
                 the root"
            ))
        }
    }
}

impl SetId {
    /// Whether `text` is this id, or the set's ARN, which ends with the id.
    pub fn is_given_by(&self, text: &str) -> bool {
        text.ends_with(self.as_str())
    }

    /// Returns the set's name, which is the part of the id before the colon.
    pub fn name(&self) -> &str {
        self.split(':').next().unwrap_or_default()
    }
}

/// One account and region. A stack lives in one place, and an export is visible only in its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub account: AccountId,
    pub region: Region,
}

impl Place {
    pub fn new(account: &AccountId, region: &Region) -> Self {
        Self {
            account: account.clone(),
            region: region.clone(),
        }
    }

    /// Returns a key that sorts before every place of `account`, to begin a range in a sorted map.
    pub fn lower_bound_of(account: &AccountId) -> Self {
        Self::new(account, &Region::from(""))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.account, self.region)
    }
}

/// A stack's name. It is stored as a plain string.
///
/// The name is a part of the stack's ARN, so this holds the ARN's text and takes no room of its own.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct StackName(SharedText);

impl StackName {
    pub fn new(name: &str, stack_id: &StackId) -> Self {
        if stack_name_in(stack_id) == name {
            Self(stack_id.0.clone())
        } else {
            Self(name.into())
        }
    }

    pub fn as_str(&self) -> &str {
        stack_name_in(&self.0)
    }

    pub fn to_text(&self) -> Text {
        self.as_str().into()
    }
}

impl From<&str> for StackName {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl Deref for StackName {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for StackName {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.as_str() == other.as_str()
    }
}

impl PartialEq<Text> for StackName {
    fn eq(&self, other: &Text) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<&str> for StackName {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Debug for StackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for StackName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for StackName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Returns the name in `arn:aws:cloudformation:REGION:ACCOUNT:stack/NAME/UUID`. Text without a
/// slash is returned as it is.
pub fn stack_name_in(arn: &str) -> &str {
    arn.split('/').nth(1).unwrap_or(arn)
}

/// Returns a short, stable, URL-safe digest of `parts`.
pub fn digest(parts: &[&str]) -> String {
    const DIGEST_BYTES: usize = 8;

    let hash = Sha256::digest(parts.join("\0"));
    hex::encode(&hash[..DIGEST_BYTES])
}
