//! Macros that declare the two kinds of enum: AWS's, which may gain values without notice, and
//! Rollcall's own.

/// Declares an enum of AWS's `SCREAMING_SNAKE_CASE` values. It gets one more variant, `Other`,
/// which keeps the text of any value that this version of Rollcall does not know.
macro_rules! aws_enum {
    ($(#[$meta:meta])* $name:ident { $($variant:ident),+ $(,)? }) => {
        aws_enum!($(#[$meta])* $name { $($variant),+ } or $crate::model::Text);
    };
    // `or` names the type that holds any other value.
    ($(#[$meta:meta])* $name:ident { $($variant:ident),+ $(,)? } or $other:ty) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, strum::Display)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
        pub enum $name {
            $($variant,)+
            #[serde(untagged)]
            #[strum(default)]
            Other($other),
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                use serde::de::value::{BorrowedStrDeserializer, Error};

                // Parsing through serde gives the same variant as loading the stored text does.
                let deserializer = BorrowedStrDeserializer::<Error>::new(text);
                let parsed = serde::Deserialize::deserialize(deserializer);
                parsed.unwrap_or_else(|_| Self::Other(text.into()))
            }
        }
    };
}

/// Declares one of Rollcall's own enums. The `snake_case` names of its variants are part of the
/// API, and the variants compare in the order in which they are declared.
#[macro_export]
macro_rules! own_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, utoipa::ToSchema,
            strum::Display, strum::EnumString, strum::VariantArray,
        )]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }
    };
}

pub(super) use aws_enum;

#[cfg(test)]
mod tests {
    use crate::model::OperationStatus;

    #[test]
    fn a_value_that_aws_adds_later_survives_storage() {
        let statuses = ["PAUSED", "RUNNING"].map(OperationStatus::from);
        let stored = serde_json::to_string(&statuses).unwrap();
        assert_eq!(stored, r#"["PAUSED","RUNNING"]"#);

        let loaded: Vec<OperationStatus> = serde_json::from_str(&stored).unwrap();
        let unknown = OperationStatus::Other("PAUSED".into());
        assert_eq!(loaded, [unknown, OperationStatus::Running]);
    }
}
