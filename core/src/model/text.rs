//! The string types of the model, and a way to share other values that repeat.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use internment::ArcIntern;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An immutable string that is cheap to clone, and needs no allocation when it is short.
pub type Text = smol_str::SmolStr;

/// A value of which the process holds only one copy, for as long as anything uses it.
pub type Shared<T> = ArcIntern<T>;

/// An immutable string that takes the room of one pointer, because equal ones share their text.
///
/// Creating one takes a lookup in a table. So it suits what is kept for every stack or instance,
/// and [`Text`] suits the rest.
#[derive(Clone, PartialEq, Eq)]
pub struct SharedText(Shared<Box<str>>);

impl SharedText {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for SharedText {
    fn from(text: &str) -> Self {
        Self(Shared::from_ref(text))
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Text> for SharedText {
    fn from(text: Text) -> Self {
        text.as_str().into()
    }
}

impl Default for SharedText {
    fn default() -> Self {
        "".into()
    }
}

impl Deref for SharedText {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for SharedText {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

// The text is hashed, and not its address, so that a map can be searched with a `&str`.
impl Hash for SharedText {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_str().hash(hasher);
    }
}

impl Ord for SharedText {
    fn cmp(&self, other: &Self) -> Ordering {
        // Equality compares only the addresses, and so reads no text.
        if self == other {
            return Ordering::Equal;
        }
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for SharedText {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for SharedText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for SharedText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Text::deserialize(deserializer).map(Self::from)
    }
}
