//! Reads the URL of an SQS queue, which names its region, its account and itself.

use rollcall_core::model::{AccountId, Region};
use url::Url;

const MAX_NAME_LENGTH: usize = 80;

/// An SQS queue, as its URL names it.
#[derive(Clone, Debug)]
pub struct EventsQueue {
    pub url: Url,
    /// This is `None` for the URL of an emulator, which names no region.
    pub(super) region: Option<Region>,
    account: AccountId,
    name: String,
}

impl EventsQueue {
    /// Parses a URL such as `https://sqs.eu-west-1.amazonaws.com/111122223333/rollcall`.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::from_url(text.trim()).ok_or_else(|| {
            "this is not the URL of an SQS queue; write it like \
             https://sqs.eu-west-1.amazonaws.com/111122223333/rollcall, as in the hub's output \
             QueueUrl"
                .to_owned()
        })
    }

    fn from_url(text: &str) -> Option<Self> {
        let url = Url::parse(text.trim_end_matches('/')).ok()?;
        let has_secret = !url.username().is_empty() || url.password().is_some();
        if !matches!(url.scheme(), "http" | "https") || has_secret || url.query().is_some() {
            return None;
        }
        let segments: Vec<&str> = url.path_segments()?.collect();
        let [account, name] = segments[..] else {
            return None;
        };
        if !is_queue_name(name) {
            return None;
        }
        Some(Self {
            region: region_in_host(url.host_str()?),
            account: AccountId::parse(account).ok()?,
            name: name.to_owned(),
            url,
        })
    }

    pub(super) fn arn(&self, partition: &str) -> String {
        let region = self.region.as_deref().unwrap_or("*");
        format!(
            "arn:{partition}:sqs:{region}:{}:{}",
            self.account, self.name
        )
    }
}

fn is_queue_name(name: &str) -> bool {
    let has_only_allowed_bytes = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    (1..=MAX_NAME_LENGTH).contains(&name.len()) && has_only_allowed_bytes
}

fn region_in_host(host: &str) -> Option<Region> {
    // The oldest form of the address names no region.
    if host == "queue.amazonaws.com" {
        return Some("us-east-1".into());
    }
    host.split('.').find_map(|label| Region::parse(label).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arn_of(url: &str) -> String {
        EventsQueue::parse(url).unwrap().arn("aws")
    }

    #[test]
    fn the_region_is_taken_from_every_form_of_the_address() {
        for url in [
            "https://sqs.eu-west-1.amazonaws.com/111122223333/events",
            " https://SQS.EU-WEST-1.amazonaws.com/111122223333/events/\r\n",
            "https://eu-west-1.queue.amazonaws.com/111122223333/events",
            "https://vpce-0a1b-c2d3.sqs.eu-west-1.vpce.amazonaws.com/111122223333/events",
        ] {
            assert_eq!(arn_of(url), "arn:aws:sqs:eu-west-1:111122223333:events");
        }
        assert_eq!(
            arn_of("https://queue.amazonaws.com/111122223333/events"),
            "arn:aws:sqs:us-east-1:111122223333:events"
        );
    }

    #[test]
    fn what_is_not_the_url_of_a_queue_is_refused() {
        for text in [
            "arn:aws:sqs:eu-west-1:111122223333:events",
            "events",
            "https://sqs.eu-west-1.amazonaws.com/events",
            "https://sqs.eu-west-1.amazonaws.com/111122223333/*",
            "https://user:secret@sqs.eu-west-1.amazonaws.com/111122223333/events",
        ] {
            assert!(EventsQueue::parse(text).is_err(), "{text}");
        }
    }
}
