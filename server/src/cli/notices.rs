//! The notices that keep incomplete output from being taken for an all-clear.

use rollcall_core::assess::stackset::rollout::RolloutState;

use super::client::Client;
use super::output::{print_line, sanitize};
use crate::wire::{List, StackSet};

/// Says so if a list may be incomplete. Such a list is no all-clear, however empty it is.
pub fn warn_if_incomplete<T>(client: &Client, list: &List<T>) {
    if list.has_unread() {
        let source = where_reads_are_explained(client);
        print_line(format!(
            "\nNot everything was read, so this may be incomplete or old. {source} says why."
        ));
    }
}

/// Names the page or the command that says what cannot be read. `doctor` uses the caller's own
/// credentials, so it cannot speak for a server.
pub fn where_reads_are_explained(client: &Client) -> String {
    if client.is_in_process() {
        "`rollcall doctor`".to_owned()
    } else {
        client.url(&["reads"]).to_string()
    }
}

/// Names the sets whose failures may have no finding, because none opens during a deployment.
pub fn warn_of_unjudged_failures(sets: &[StackSet]) {
    for set in sets {
        if set.rollout.state == RolloutState::InProgress && set.rollout.counts.failed > 0 {
            print_line(format!(
                "\n{} has failed instances, and is being deployed. They are judged when that ends.",
                sanitize(&set.name)
            ));
        }
    }
}

/// Prints the sentences that say which closed regions and excluded accounts are left out.
pub fn print_left_out(sentences: &[String]) {
    for sentence in sentences {
        print_line(format!("\n{}", sanitize(sentence)));
    }
}

/// Says what cannot be known under `--stacksets-only`.
pub fn warn_of_stacksets_only() {
    print_line(
        "\nNo member account was entered, so nothing is known of stacks and exports. A \
         self-managed set of another account, even a delegate, shows only if --stackset-accounts \
         names that account.",
    );
}

/// Says what cannot be known under `--direct`.
pub fn warn_of_direct_read() {
    print_line(
        "\nThe stacks in the member accounts were not read, so one that was deleted or edited \
         does not show, and one whose rollback failed may not.",
    );
}

/// Ends an answer with the organization that gave it.
pub fn print_organization(client: &Client) {
    if let Some(line) = client.describe_organization() {
        print_line(format!("\n{}", sanitize(&line)));
    }
}

/// Says what findings lack under `--direct`.
pub fn warn_of_direct_findings(client: &Client) {
    if client.is_in_process() {
        print_line("\nWithout a server, mutes do not apply, and each finding counts as new.");
    }
}
