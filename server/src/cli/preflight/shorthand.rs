//! Parses the shorthand in which the AWS CLI takes a structure, such as `A=1,B=x,y`.

use std::collections::BTreeMap;

use anyhow::ensure;

const QUOTES: [char; 2] = ['"', '\''];

/// One `Name=value` of the shorthand, whose value may still have its quotes.
struct Field<'a> {
    name: &'a str,
    value: String,
}

/// Parses shorthand into the value of each field.
///
/// The text is split at every comma, and the pieces that belong to one value are joined again. A
/// comma starts a new field only if it is outside quotes, is not escaped, and comes before `Name=`.
pub fn parse_shorthand(text: &str) -> anyhow::Result<BTreeMap<String, String>> {
    let mut fields: Vec<Field> = Vec::new();
    for piece in text.split(',') {
        if let Some(field) = fields.last_mut()
            && field.is_continued_by(piece)
        {
            field.append_after_comma(piece);
        } else if let Some((name, value)) = piece.split_once('=') {
            fields.push(Field {
                name: name.trim(),
                value: value.to_owned(),
            });
        }
    }

    let mut values = BTreeMap::new();
    for Field { name, value } in fields {
        let earlier = values.insert(name.to_owned(), unquote(&value).to_owned());
        ensure!(
            earlier.is_none(),
            "One word has {name} twice; give it once, and each parameter as a word of its own."
        );
    }
    Ok(values)
}

impl Field<'_> {
    /// Whether the piece after the next comma is still part of this field's value.
    fn is_continued_by(&self, piece: &str) -> bool {
        let is_comma_escaped = self.value.ends_with('\\');
        is_comma_escaped || has_open_quote(&self.value) || !piece.contains('=')
    }

    fn append_after_comma(&mut self, piece: &str) {
        // A backslash that escaped the comma is not part of the value.
        if self.value.ends_with('\\') {
            self.value.pop();
        }
        self.value.push(',');
        self.value.push_str(piece);
    }
}

fn has_open_quote(value: &str) -> bool {
    for quote in QUOTES {
        if let Some(rest) = value.strip_prefix(quote) {
            return !rest.ends_with(quote);
        }
    }
    false
}

/// Removes a matching pair of quotes from around a value.
fn unquote(value: &str) -> &str {
    for quote in QUOTES {
        if let Some(rest) = value.strip_prefix(quote)
            && let Some(inner) = rest.strip_suffix(quote)
        {
            return inner;
        }
    }
    value
}
