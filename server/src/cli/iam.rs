//! `rollcall iam` prints the templates under `deploy/`, so that an installed binary has them too.

use super::exit::Exit;
use super::output::print_verbatim;

/// The CloudFormation templates of Rollcall's roles, and of the route that events take.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Template {
    /// The role that Rollcall assumes in each account
    ReaderRole,
    /// The role that Rollcall itself runs with
    RollcallRole,
    /// The bus and the queue that gather events
    EventsHub,
    /// The rule that sends the events of one account and region to the hub
    EventsForwarder,
}

impl Template {
    fn text(self) -> &'static str {
        match self {
            Self::ReaderRole => include_str!("../../../deploy/reader-role.yaml"),
            Self::RollcallRole => include_str!("../../../deploy/rollcall-role.yaml"),
            Self::EventsHub => include_str!("../../../deploy/events-hub.yaml"),
            Self::EventsForwarder => include_str!("../../../deploy/events-forwarder.yaml"),
        }
    }
}

pub fn run(template: Template) -> Exit {
    print_verbatim(template.text().trim_end());
    Exit::Success
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use regex::Regex;
    use strum::VariantArray;

    use super::Template;
    use crate::aws::{Api, QUEUE_CALLS, RoleKind};

    /// Returns the actions that a template grants, in order, apart from those for assuming a role.
    fn granted_read_actions(template: Template) -> Vec<&'static str> {
        let action_line =
            Regex::new(r"(?m)^\s+(?:- |Action: )([a-z0-9-]+:[\w*]+|['\x22]?\*['\x22]?)$").unwrap();
        let mut actions = Vec::new();
        for line in action_line.captures_iter(template.text()) {
            let action = line.get(1).unwrap().as_str();
            if !["sts:AssumeRole", "sts:TagSession"].contains(&action) {
                actions.push(action);
            }
        }
        actions.sort_unstable();
        actions
    }

    fn count_tag_session_grants(policy: &str) -> usize {
        policy
            .lines()
            .filter(|line| line.contains("Action") && line.contains("sts:TagSession"))
            .count()
    }

    /// Returns the text of all source files in `folder` and below it.
    fn read_sources(folder: &Path) -> String {
        let mut sources = String::new();
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                sources.push_str(&read_sources(&path));
            } else {
                sources.push_str(&std::fs::read_to_string(&path).unwrap());
            }
        }
        sources
    }

    #[test]
    fn the_templates_grant_exactly_what_the_session_policies_allow() {
        assert_eq!(
            granted_read_actions(Template::ReaderRole),
            RoleKind::Member.read_actions()
        );
        let mut caller_actions = RoleKind::Caller.read_actions();
        caller_actions.extend(QUEUE_CALLS.map(Api::action));
        assert_eq!(granted_read_actions(Template::RollcallRole), caller_actions);
    }

    #[test]
    fn every_role_in_the_chain_lets_session_tags_through() {
        let session_policy = RoleKind::Caller.session_policy("aws", "RollcallReader", None);
        assert_eq!(count_tag_session_grants(Template::RollcallRole.text()), 3);
        assert_eq!(count_tag_session_grants(Template::ReaderRole.text()), 1);
        assert_eq!(count_tag_session_grants(&session_policy), 1);
    }

    #[test]
    fn the_code_makes_exactly_the_calls_that_are_listed() {
        let sources = read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src/aws"));
        // This matches a method of one of the SDK's clients, as in `.client.describe_stacks()`.
        let sdk_call =
            Regex::new(r"\.\s*(?:client|sts|organizations|aws\s*\.account)\s*\.([a-z_]+)\(\)")
                .unwrap();

        let calls_made: BTreeSet<String> = sdk_call
            .captures_iter(&sources)
            .map(|call| call[1].replace('_', ""))
            .collect();
        let calls_listed: BTreeSet<String> = Api::VARIANTS
            .iter()
            .map(|api| api.to_string().to_lowercase())
            .collect();

        assert_eq!(calls_made, calls_listed);
    }
}
