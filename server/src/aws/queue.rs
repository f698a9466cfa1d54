//! Takes messages from the SQS queue that EventBridge feeds. Deleting them is Rollcall's only write.

use std::sync::Arc;
use std::time::Duration;

use aws_sdk_sqs::types::DeleteMessageBatchRequestEntry;
use rollcall_core::model::Region;

use super::api::{Api, LONGEST_WAIT};
use super::client::Aws;
use super::failure::{AwsFailure, FailureKind};
use super::limiter::Priority;
use super::session::Session;

/// The most messages that SQS hands over, or deletes, in one call.
const MESSAGES_PER_CALL: i32 = 10;

/// A message that is hidden from other readers for a while, and comes again unless it is deleted.
pub struct Message {
    pub body: String,
    receipt_handle: String,
}

/// Reads the queue as the principal that reads the organization.
pub struct QueueReader {
    session: Session,
    client: aws_sdk_sqs::Client,
    url: String,
    region: Region,
}

impl QueueReader {
    /// Returns `None` if no queue is configured.
    pub fn new(aws: &Arc<Aws>) -> Option<Self> {
        let queue = aws.settings.events_queue.as_ref()?;
        let region = queue.region.as_ref().unwrap_or(&aws.home_region);
        Some(Self {
            session: Session::for_unidentified_caller(aws, Priority::Urgent),
            client: aws.build_sqs_client(region),
            url: queue.url.to_string(),
            region: region.clone(),
        })
    }

    /// Returns some messages as soon as there are any, or none once `wait` is over.
    pub async fn receive(&self, wait: Duration) -> Result<Vec<Message>, AwsFailure> {
        let request = self
            .client
            .receive_message()
            .queue_url(&self.url)
            .max_number_of_messages(MESSAGES_PER_CALL)
            .wait_time_seconds(wait.min(LONGEST_WAIT).as_secs() as i32);
        let answer = self
            .session
            .call(Api::ReceiveMessage, &self.region, || request.clone().send())
            .await?;

        let mut messages = Vec::new();
        for message in answer.messages.unwrap_or_default() {
            let receipt_handle = message.receipt_handle.ok_or_else(|| {
                AwsFailure::incomplete_answer(Api::ReceiveMessage, "a receipt handle")
            })?;
            messages.push(Message {
                body: message.body.unwrap_or_default(),
                receipt_handle,
            });
        }
        Ok(messages)
    }

    /// Deletes the messages that one call of [`Self::receive`] returned. There must be some.
    pub async fn delete(&self, messages: &[Message]) -> Result<(), AwsFailure> {
        let mut request = self.client.delete_message_batch().queue_url(&self.url);
        for (index, message) in messages.iter().enumerate() {
            let entry = DeleteMessageBatchRequestEntry::builder()
                .id(index.to_string())
                .receipt_handle(&message.receipt_handle)
                .build()
                .expect("an entry needs only an id and a receipt handle");
            request = request.entries(entry);
        }
        let api = Api::DeleteMessageBatch;
        let answer = self
            .session
            .call(api, &self.region, || request.clone().send())
            .await?;

        // The call succeeds even if none of its entries does.
        match answer.failed.first() {
            Some(entry) => {
                let reason = entry.message().unwrap_or("a message was not deleted");
                Err(AwsFailure::from_error_code(api, None, entry.code(), reason))
            }
            None => Ok(()),
        }
    }

    /// Checks that both calls are allowed, without hiding or deleting any message.
    pub async fn check_permissions(&self) -> Result<(), AwsFailure> {
        let request = self
            .client
            .receive_message()
            .queue_url(&self.url)
            .visibility_timeout(0)
            .wait_time_seconds(0);
        self.session
            .call(Api::ReceiveMessage, &self.region, || request.clone().send())
            .await?;

        // AWS checks the permission before it finds that no message has this handle.
        let absent_message = Message {
            body: String::new(),
            receipt_handle: "rollcall-doctor".to_owned(),
        };
        match self.delete(&[absent_message]).await {
            Err(failure)
                if !matches!(failure.kind, FailureKind::Rejected | FailureKind::NotFound) =>
            {
                Err(failure)
            }
            _ => Ok(()),
        }
    }
}
