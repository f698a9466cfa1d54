//! Keeps the statuses that AWS has added since this release, so that a status takes only two bytes.
//!
//! Every stack and instance has several statuses. If each had room for a text, that room would be a
//! quarter of their size, although such a text is all but never needed.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::text::Text;

/// Every text that has been seen. The table only grows, so an index stays valid.
static TEXTS: Mutex<Vec<Text>> = Mutex::new(Vec::new());

/// The index that stands for every text that the table has no room for.
const OVERFLOW: u8 = u8::MAX;

/// A status that this release does not know. Only AWS's answers may create one, and never a user's
/// request, because the table has room for just 255 texts. Any more are all called `UNKNOWN`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnknownStatus(u8);

impl UnknownStatus {
    pub fn to_text(self) -> Text {
        let texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        let text = texts.get(usize::from(self.0)).cloned();
        text.unwrap_or(Text::new_static("UNKNOWN"))
    }
}

impl From<&str> for UnknownStatus {
    fn from(text: &str) -> Self {
        let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        Self(find_or_add(&mut texts, text))
    }
}

fn find_or_add(texts: &mut Vec<Text>, text: &str) -> u8 {
    let known_index = texts.iter().position(|known| known == text);
    let index = known_index.unwrap_or(texts.len()) as u8;
    if known_index.is_none() && index != OVERFLOW {
        texts.push(text.into());
    }
    index
}

impl fmt::Debug for UnknownStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_text(), f)
    }
}

impl fmt::Display for UnknownStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

impl Serialize for UnknownStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_text().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for UnknownStatus {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Text::deserialize(deserializer)?.as_str().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::StackStatus;

    #[test]
    fn a_status_that_aws_adds_later_survives_storage() {
        let stored = serde_json::to_string(&StackStatus::from("PAUSE_FAILED")).unwrap();
        assert_eq!(stored, r#""PAUSE_FAILED""#);

        let loaded: StackStatus = serde_json::from_str(&stored).unwrap();
        assert_eq!(loaded.to_string(), "PAUSE_FAILED");
        assert_ne!(loaded, StackStatus::from("PAUSED"));
    }

    #[test]
    fn a_full_table_keeps_what_it_has_and_takes_no_more() {
        let mut texts = Vec::new();
        for number in 0..300 {
            find_or_add(&mut texts, &number.to_string());
        }

        assert_eq!(find_or_add(&mut texts, "254"), 254);
        assert_eq!(find_or_add(&mut texts, "255"), OVERFLOW);
        assert_eq!(texts.len(), 255);
    }
}
