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

/// An empty queue is not asked more often than this, even if it does not wait as it is told to.
const MIN_EMPTY_INTERVAL: Duration = Duration::from_secs(1);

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
    loop {
        let began = Moment::now();
        let outcome = take_messages(&reader, &queue, wait).await;
        let event_log = &reader.fact_store.event_log;
        let has_state_changed = event_log.record_read(began, outcome.as_ref().err());
        if has_state_changed {
            // The next round stores the state, so that the other processes show it too.
            reader.fact_store.changed.notify_one();
        }

        match outcome {
            Ok(message_count) => {
                wait = LONGEST_WAIT;
                retry_pause = MIN_RETRY_PAUSE;
                if message_count == 0 {
                    sleep_until((began.instant + MIN_EMPTY_INTERVAL).into()).await;
                }
            }
            Err(failure) => {
                if has_state_changed {
                    tracing::error!("The queue of events cannot be used. {failure}");
                }
                wait = Duration::ZERO;
                sleep(retry_pause).await;
                retry_pause = (retry_pause * 2).min(MAX_RETRY_PAUSE);
            }
        }
    }
}

/// Receives some messages, queues their reads and deletes them. Returns how many there were.
///
/// A read that is lost because this process stops is made up for: the next leader begins by reading
/// everything.
async fn take_messages(
    reader: &Reader,
    queue: &QueueReader,
    wait: Duration,
) -> Result<usize, AwsFailure> {
    let messages = queue.receive(wait).await?;
    for message in &messages {
        match Event::parse(&message.body) {
            Some(event) => queue_reads(reader, &event),
            None => tracing::debug!("a message in the queue is no event that Rollcall knows"),
        }
    }
    queue.delete(&messages).await?;
    Ok(messages.len())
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
