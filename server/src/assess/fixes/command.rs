//! Builds one AWS CLI line, quoted for a POSIX shell.

use std::borrow::Cow;

use crate::model::{AccountId, Place, Region, Route, SetId};
use crate::records::Step;

pub struct Command {
    line: String,
    account: AccountId,
}

impl Command {
    fn new(action: &str, account: &AccountId, region: &Region) -> Self {
        Self { line: format!("aws cloudformation {action}"), account: account.clone() }.option("--region", region)
    }

    pub fn on_stack(action: &str, place: &Place, arn: &str) -> Self {
        Self::new(action, &place.account, &place.region).option("--stack-name", arn)
    }

    pub fn on_set(action: &str, route: &Route, set: &SetId) -> Self {
        let command = Self::new(action, &route.account, &route.region).option("--stack-set-name", set.name());
        if route.as_delegate { command.option("--call-as", "DELEGATED_ADMIN") } else { command }
    }

    pub fn flag(self, name: &str) -> Self {
        self.list(name, std::iter::empty::<&str>())
    }

    pub fn option(self, name: &str, value: &str) -> Self {
        self.list(name, [value])
    }

    pub fn list(mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.line.extend([" ", name]);
        for value in values {
            self.line.extend([" ", &quote(value.as_ref())]);
        }
        self
    }

    pub fn step(self, note: impl Into<String>) -> Step {
        Step { command: self.line, account_id: self.account, destructive: false, note: note.into() }
    }

    pub fn destructive_step(self, note: impl Into<String>) -> Step {
        Step { destructive: true, ..self.step(note) }
    }
}

fn quote(word: &str) -> Cow<'_, str> {
    // A control character would act in the terminal that the line is pasted into, however it is quoted.
    if word.contains(char::is_control) {
        return quote(&word.replace(char::is_control, "\u{fffd}")).into_owned().into();
    }
    shlex::try_quote(word).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::place;

    #[test]
    fn hostile_text_stays_one_word() {
        let hostile = "a b; $(touch x) `id` 'q' \"d\" {a,b}";
        let step = Command::on_stack("delete-stack", &place(1), hostile).option("--note", "one\ntwo\u{1b}").step("");
        assert_eq!(shlex::split(&step.command).unwrap()[6..], [hostile, "--note", "one\u{fffd}two\u{fffd}"]);
    }
}
