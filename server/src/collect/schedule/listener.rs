//! Takes events from the SQS queue, and makes due the reads that they call for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rollcall_core::model::Moment;
use tokio::time::{sleep, sleep_until};

use super::cues::Event;
use super::poll::TICK;
use crate::aws::{AwsFailure, LONGEST_WAIT, QueueReader};
use crate::collect::event_log::SECOND_LOOK_DELAY;
use crate::collect::read::{Cause, DueRead, ReadKey, Reader};

/// A read waits this long after its event, so that the rest of a burst joins it.
const GATHERING_TIME: Duration = Duration::from_millis(300);

/// The pause after a failure doubles from the first of these to the second.
const MIN_RETRY_PAUSE: Duration = Duration::from_secs(2);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(60);

/// A queue that is empty, or whose messages cannot be deleted, is not asked more often than this.
const MIN_IDLE_INTERVAL: Duration = Duration::from_secs(1);

/// Reads the queue until the task is aborted.
pub async fn listen(reader: Arc<Reader>, queue: QueueReader) {
    // Other credentials must not use up the events of the database's organization.
    while !reader.is_verified() {
        sleep(TICK).await;
    }

    // The first call, and the first after a failure, do not wait. The status then shows at once
    // that the queue can be read.
    let mut wait = Duration::ZERO;
    let mut retry_pause = MIN_RETRY_PAUSE;
    // A failure to delete stands until a deletion succeeds. It does not stop the receiving, since
    // that would hold up the events behind the messages that stay.
    let mut deletion_failure = None;
    loop {
        let began = Moment::now();
        let messages = match queue.receive(wait).await {
            Ok(messages) => messages,
            Err(failure) => {
                record_read(&reader, began, Some(&failure));
                wait = Duration::ZERO;
                sleep(retry_pause).await;
                retry_pause = (retry_pause * 2).min(MAX_RETRY_PAUSE);
                continue;
            }
        };
        wait = LONGEST_WAIT;
        retry_pause = MIN_RETRY_PAUSE;

        for message in &messages {
            match Event::parse(&message.body) {
                Some(event) => queue_reads(&reader, &event),
                None => tracing::debug!("a message in the queue is no event that Rollcall knows"),
            }
        }
        // If this process stops now, the reads are lost. The next leader begins by reading everything.
        if !messages.is_empty() {
            deletion_failure = queue.delete(&messages).await.err();
        }
        record_read(&reader, began, deletion_failure.as_ref());
        if messages.is_empty() || deletion_failure.is_some() {
            sleep_until((began.instant + MIN_IDLE_INTERVAL).into()).await;
        }
    }
}

fn record_read(reader: &Reader, began: Moment, failure: Option<&AwsFailure>) {
    let has_state_changed = reader.fact_store.event_log.record_read(began, failure);
    if !has_state_changed {
        return;
    }
    if let Some(failure) = failure {
        tracing::error!("The queue of events cannot be used. {failure}");
    }
    // The next round stores the state, so that the other processes show it too.
    reader.fact_store.changed.notify_one();
}

fn queue_reads(reader: &Reader, event: &Event) {
    let event_log = &reader.fact_store.event_log;
    event_log.record_event();

    let now = Instant::now();
    for key in reader.fact_store.view(|facts| event.cues(facts)) {
        if let ReadKey::Document(scope) = &key {
            event_log.record_cue(scope, now);
        }
        let read = DueRead {
            key,
            cause: Cause::Event,
        };
        let second_look = DueRead {
            cause: Cause::SecondLook,
            ..read.clone()
        };
        reader.queue.make_due(read, now + GATHERING_TIME);
        reader.queue.make_due(second_look, now + SECOND_LOOK_DELAY);
    }
}
