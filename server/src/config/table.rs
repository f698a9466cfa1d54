//! Reads the tables of the settings file, and refuses keys that nothing reads.

use std::collections::BTreeMap;

use anyhow::{anyhow, bail, ensure};
use toml::{Table, Value};

/// Parses one value. Its error is a clause without a full stop, which says how to write the value.
type ValueParser<T> = fn(&str) -> Result<T, String>;

/// Reads each table of a section such as `[stacksets.NAME]`, and returns the results by name.
///
/// `read_table` is given a table's name and its keys. An error names the table that caused it.
pub fn read_section<T>(
    section: &str,
    tables: Value,
    read_table: impl Fn(&str, &mut TableReader) -> anyhow::Result<T>,
) -> anyhow::Result<BTreeMap<String, T>> {
    let mut results = BTreeMap::new();
    for (name, value) in expect_table(section, tables)? {
        let table = expect_table(section, value)?;
        let result = TableReader::read_whole(table, |reader| read_table(&name, reader))
            .map_err(|error| anyhow!("in [{section}.{name}], {error}"))?;
        results.insert(name, result);
    }
    Ok(results)
}

/// Reads each table of a list such as `[[stages]]`, in order. An error says which table caused it.
pub fn read_table_list<T>(
    section: &str,
    tables: Value,
    read_table: impl Fn(&mut TableReader) -> anyhow::Result<T>,
) -> anyhow::Result<Vec<T>> {
    let usage =
        format!("begin each of the {section} with [[{section}]], since they have an order.");
    let Value::Array(items) = tables else {
        bail!(usage);
    };

    let mut results = Vec::new();
    for (number, item) in (1..).zip(items) {
        let Value::Table(table) = item else {
            bail!(usage);
        };
        let result = TableReader::read_whole(table, &read_table)
            .map_err(|error| anyhow!("in [[{section}]] number {number}, {error}"))?;
        results.push(result);
    }
    Ok(results)
}

fn expect_table(section: &str, value: Value) -> anyhow::Result<Table> {
    match value {
        Value::Table(table) => Ok(table),
        _ => bail!("write each of the {section} as a table, such as [{section}.example]."),
    }
}

/// The keys of one table. Each is taken out as it is read, so any that are left over are unknown.
pub struct TableReader {
    unread: BTreeMap<String, Value>,
    /// Every key that was asked for. The error about an unknown key lists them.
    known_keys: Vec<&'static str>,
}

impl TableReader {
    /// Lets `read` take keys out of `table`, and fails if it leaves any.
    pub fn read_whole<T>(
        table: Table,
        read: impl FnOnce(&mut Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut reader = Self {
            unread: normalize_keys(table)?,
            known_keys: Vec::new(),
        };
        let result = read(&mut reader)?;
        reader.refuse_unknown_keys()?;
        Ok(result)
    }

    /// Fails if the table has a key that has not been taken.
    pub fn refuse_unknown_keys(&self) -> anyhow::Result<()> {
        if let Some(unknown) = self.unread.keys().next() {
            let known = self.known_keys.join(", ");
            bail!("there is no setting {unknown}; use {known}.");
        }
        Ok(())
    }

    /// Takes a key's value as trimmed text. Returns `None` if the key is absent or blank.
    pub fn take_text(&mut self, key: &'static str) -> anyhow::Result<Option<String>> {
        let Some(value) = self.take(key) else {
            return Ok(None);
        };
        let text = to_flag_text(key, &value)?.trim().to_owned();
        if text.is_empty() {
            return Ok(None);
        }
        Ok(Some(text))
    }

    /// Takes and parses a key's value. Returns `None` if the key is absent or blank.
    pub fn take_value<T>(
        &mut self,
        key: &'static str,
        parse: ValueParser<T>,
    ) -> anyhow::Result<Option<T>> {
        let Some(text) = self.take_text(key)? else {
            return Ok(None);
        };
        let value = parse(&text).map_err(|reason| anyhow!("{key} is not valid: {reason}."))?;
        Ok(Some(value))
    }

    /// Takes and parses a list, which is written as an array or as one text with commas.
    ///
    /// An item of an array is not split, because it may hold a comma, as the name of an OU may.
    pub fn take_list<T>(
        &mut self,
        key: &'static str,
        parse: ValueParser<T>,
    ) -> anyhow::Result<Vec<T>> {
        let texts = match self.take(key) {
            None => Vec::new(),
            Some(Value::Array(items)) => to_flag_texts(key, &items)?,
            Some(value) => {
                let text = to_flag_text(key, &value)?;
                text.split(',').map(str::to_owned).collect()
            }
        };
        let mut items = Vec::new();
        for text in &texts {
            let text = text.trim();
            if !text.is_empty() {
                items.push(parse(text).map_err(|reason| anyhow!("{reason}."))?);
            }
        }
        Ok(items)
    }

    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known_keys.push(key);
        self.unread.remove(key)
    }
}

/// The parser for values that may be any text.
pub fn any_text(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

/// Rewrites each key in `snake_case`, so that people may use any letter case, and `-` or `_`.
pub fn normalize_keys(table: Table) -> anyhow::Result<BTreeMap<String, Value>> {
    let mut entries = BTreeMap::new();
    for (written_key, value) in table {
        let key = written_key.to_lowercase().replace('-', "_");
        ensure!(
            !entries.contains_key(&key),
            "{key} is given twice; remove one."
        );
        entries.insert(key, value);
    }
    Ok(entries)
}

/// Writes the value of `key` as it would be written on the command line.
pub fn to_flag_text(key: &str, value: &Value) -> anyhow::Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Boolean(boolean) => Ok(boolean.to_string()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Array(items) => Ok(to_flag_texts(key, items)?.join(",")),
        _ => bail!("{key} must be text, a number or a list."),
    }
}

fn to_flag_texts(key: &str, items: &[Value]) -> anyhow::Result<Vec<String>> {
    items.iter().map(|item| to_flag_text(key, item)).collect()
}
