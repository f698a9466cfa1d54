//! Works out which permissions each of Rollcall's roles needs, and the session policy that limits
//! a session to them.

use serde_json::json;
use strum::VariantArray;

use super::api::{Api, AwsService};
use super::queue_url::EventsQueue;

/// The calls that are allowed only on the queue of events.
pub const QUEUE_CALLS: [Api; 2] = [Api::DeleteMessageBatch, Api::ReceiveMessage];

/// One of the two kinds of role that Rollcall assumes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RoleKind {
    /// The reader role in a member account.
    Member,
    /// Rollcall's own role, which also reads the organization and assumes the member roles.
    Caller,
}

impl RoleKind {
    /// Returns the actions that the role needs on every resource, sorted.
    ///
    /// `sts:AssumeRole` is not among them, because it is granted on the reader role alone. Nor
    /// are the [`QUEUE_CALLS`].
    pub fn read_actions(self) -> Vec<String> {
        let mut actions = Vec::new();
        for &api in Api::VARIANTS {
            if self.needs_permission_for(api) {
                actions.push(api.action());
            }
        }
        // Rollcall never calls ListStacks, but DescribeStacks without a stack name requires it.
        actions.push("cloudformation:ListStacks".to_owned());
        actions.sort();
        actions
    }

    fn needs_permission_for(self, api: Api) -> bool {
        match api.service() {
            AwsService::Sts | AwsService::Sqs => false,
            // When a delegate calls CloudFormation, that checks for ListDelegatedAdministrators.
            AwsService::Organizations => {
                self == Self::Caller || api == Api::ListDelegatedAdministrators
            }
            AwsService::Account | AwsService::CloudFormation => true,
        }
    }

    /// Returns the policy that is sent with every AssumeRole, so that the session can only read,
    /// whatever else its role may do. `role_name` is the name of the reader role. The caller may
    /// also take the messages of `queue`.
    pub fn session_policy(
        self,
        partition: &str,
        role_name: &str,
        queue: Option<&EventsQueue>,
    ) -> String {
        let may_read = json!({"Effect": "Allow", "Action": self.read_actions(), "Resource": "*"});
        let mut statements = vec![may_read];
        if self == Self::Caller {
            // EKS Pod Identity's session tags are transitive, so every hop needs sts:TagSession.
            statements.push(json!({
                "Effect": "Allow",
                "Action": [Api::AssumeRole.action(), "sts:TagSession"],
                "Resource": format!("arn:{partition}:iam::*:role/{role_name}"),
            }));
            if let Some(queue) = queue {
                statements.push(json!({
                    "Effect": "Allow",
                    "Action": QUEUE_CALLS.map(Api::action),
                    "Resource": queue.arn(partition),
                }));
            }
        }
        json!({"Version": "2012-10-17", "Statement": statements}).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_session_policy_only_reads() {
        let actions = RoleKind::Caller.read_actions();
        let neither_list_nor_describe: Vec<&str> = actions
            .iter()
            .map(|action| action.split_once(':').unwrap().1)
            .filter(|name| !name.starts_with("List") && !name.starts_with("Describe"))
            .collect();
        assert_eq!(neither_list_nor_describe, ["GetTemplate"]);
    }

    #[test]
    fn the_session_policy_fits_in_what_sts_accepts() {
        let longest_role_name = "r".repeat(64);
        let longest_url = format!(
            "https://sqs.us-gov-west-1.amazonaws.com/111122223333/{}",
            "q".repeat(80)
        );
        let queue = EventsQueue::parse(&longest_url).unwrap();
        let policy =
            RoleKind::Caller.session_policy("aws-us-gov", &longest_role_name, Some(&queue));
        assert!(policy.len() < 2048);
    }

    #[test]
    fn only_the_caller_may_use_the_queue_and_no_other_queue() {
        let url = "https://sqs.eu-west-1.amazonaws.com/111122223333/rollcall";
        let queue = EventsQueue::parse(url).unwrap();

        let policy = RoleKind::Caller.session_policy("aws", "Reader", Some(&queue));
        let policy: serde_json::Value = serde_json::from_str(&policy).unwrap();
        let expected = json!({
            "Effect": "Allow",
            "Action": ["sqs:DeleteMessage", "sqs:ReceiveMessage"],
            "Resource": "arn:aws:sqs:eu-west-1:111122223333:rollcall",
        });
        assert_eq!(policy["Statement"][2], expected);

        let member_policy = RoleKind::Member.session_policy("aws", "Reader", Some(&queue));
        assert!(!member_policy.contains("sqs:"));
    }
}
