//! Simulates the SQS queue that EventBridge feeds.

use serde_json::{Value, json};

/// The simulator serves one queue, whatever URL is asked for.
pub const QUEUE_FLAG: &str =
    "--events-queue-url=https://sqs.eu-west-1.amazonaws.com/100000000001/rollcall";

const MESSAGES_PER_CALL: usize = 10;

/// The messages that have not been deleted. One that has been received does not come again.
#[derive(Default)]
pub struct Queue {
    messages: Vec<Message>,
    sent_count: usize,
}

struct Message {
    receipt_handle: String,
    body: String,
    is_hidden: bool,
}

impl Queue {
    pub fn send(&mut self, body: String) {
        self.sent_count += 1;
        self.messages.push(Message {
            receipt_handle: self.sent_count.to_string(),
            body,
            is_hidden: false,
        });
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn has_visible_message(&self) -> bool {
        self.messages.iter().any(|message| !message.is_hidden)
    }

    /// Answers a call to SQS.
    pub fn answer(&mut self, action: &str, request: &Value) -> Value {
        match action {
            "ReceiveMessage" => self.receive(request["VisibilityTimeout"] != 0),
            "DeleteMessageBatch" => self.delete(request["Entries"].as_array().unwrap()),
            _ => panic!("Rollcall has no reason to call {action}"),
        }
    }

    fn receive(&mut self, hides_messages: bool) -> Value {
        let visible = self
            .messages
            .iter_mut()
            .filter(|message| !message.is_hidden);
        let mut received = Vec::new();
        for message in visible.take(MESSAGES_PER_CALL) {
            message.is_hidden = hides_messages;
            received.push(json!({"ReceiptHandle": message.receipt_handle, "Body": message.body}));
        }
        json!({"Messages": received})
    }

    fn delete(&mut self, entries: &[Value]) -> Value {
        assert!((1..=MESSAGES_PER_CALL).contains(&entries.len()));
        for entry in entries {
            self.messages
                .retain(|message| entry["ReceiptHandle"] != message.receipt_handle);
        }
        json!({"Successful": [], "Failed": []})
    }
}

/// Returns the event that a stack in this account and region has changed.
pub fn stack_event(account: &str, region: &str) -> Value {
    let arn = format!("arn:aws:cloudformation:{region}:{account}:stack/any");
    cloudformation_event("Stack", &json!({"stack-id": arn}))
}

/// Returns an event about a set of the management account. `kind` is, for example, `StackSet
/// Operation`.
pub fn set_event(kind: &str, set_id: &str) -> Value {
    let arn = format!("arn:aws:cloudformation:us-east-1:100000000001:stackset/{set_id}");
    cloudformation_event(kind, &json!({"stack-set-arn": arn}))
}

fn cloudformation_event(kind: &str, detail: &Value) -> Value {
    json!({
        "source": "aws.cloudformation",
        "detail-type": format!("CloudFormation {kind} Status Change"),
        "detail": detail,
    })
}

/// Returns the event of a call to Organizations about `resource`.
pub fn organizations_event(call: &str, resource: &str) -> Value {
    json!({
        "source": "aws.organizations",
        "detail-type": "AWS API Call via CloudTrail",
        "detail": {"eventName": call, "requestParameters": {"resourceId": resource}},
    })
}
