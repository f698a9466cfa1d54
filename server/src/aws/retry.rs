//! Makes the attempts at one call: each is paced and has a deadline, and some failures are retried.

use std::time::Duration;

use aws_credential_types::Credentials;
use rollcall_core::model::{Place, words};

use super::api::{Api, AwsService, LONGEST_WAIT};
use super::client::Aws;
use super::credential_cache::Principal;
use super::failure::{AwsFailure, FailureKind};
use super::limiter::Priority;
use super::request::{ErasedAnswer, ErasedRequest, send_with_credentials};

const BASE_BACKOFF: Duration = Duration::from_millis(100);
const MAX_BACKOFF: Duration = Duration::from_secs(2);

/// One call to AWS, which may take several attempts.
pub(super) struct Call<'a> {
    pub api: Api,
    /// Whose credentials sign the call.
    pub principal: &'a Principal,
    /// The account and region whose rate limit the call counts against.
    pub place: &'a Place,
    pub priority: Priority,
    /// Builds the request anew for each attempt.
    pub build_request: &'a (dyn Fn() -> ErasedRequest + Sync),
}

impl Aws {
    /// Repeats the call until it succeeds, or until one kind of failure has used up its attempts.
    pub(super) async fn call_with_retries(
        &self,
        call: &Call<'_>,
    ) -> Result<ErasedAnswer, AwsFailure> {
        let mut failure_kinds: Vec<FailureKind> = Vec::new();
        loop {
            let credentials = self.get_credentials(call.principal, call.priority).await?;
            let failure = match self.attempt_call(call, &credentials).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            if proves_credentials_bad(call.api, failure.kind) {
                self.credential_cache
                    .discard(call.principal, &credentials)
                    .await;
            }

            failure_kinds.push(failure.kind);
            let failures_of_this_kind = failure_kinds
                .iter()
                .filter(|kind| **kind == failure.kind)
                .count();
            if failures_of_this_kind >= max_attempts(failure.kind) {
                return Err(failure);
            }
            tracing::debug!(place = %call.place, %failure, "retrying");
            tokio::time::sleep(backoff(failures_of_this_kind)).await;
        }
    }

    /// Waits for the limiter, sends the request once, and reports to the limiter how that went.
    async fn attempt_call(
        &self,
        call: &Call<'_>,
        credentials: &Credentials,
    ) -> Result<ErasedAnswer, AwsFailure> {
        // A wait for messages would hold a place among the calls in flight for all of its length.
        // There is only ever one call to the queue at a time, so it needs no limit.
        if call.api.service() == AwsService::Sqs {
            let timeout = self.settings.timeout + LONGEST_WAIT;
            return self.send_once(call, credentials, timeout).await;
        }

        let permit = self
            .limiter
            .admit(call.place, call.api, call.priority)
            .await;
        let outcome = self
            .send_once(call, credentials, self.settings.timeout)
            .await;
        if is_throttled(&outcome) {
            permit.report_throttled();
        } else {
            permit.report_not_throttled();
        }
        outcome
    }

    async fn send_once(
        &self,
        call: &Call<'_>,
        credentials: &Credentials,
        timeout: Duration,
    ) -> Result<ErasedAnswer, AwsFailure> {
        let request = send_with_credentials(credentials.clone(), (call.build_request)());
        let outcome = match tokio::time::timeout(timeout, request).await {
            Ok(outcome) => outcome,
            Err(_elapsed) => Err(timeout_failure(call.api, timeout)),
        };
        self.count_attempt(call.api, is_throttled(&outcome));
        outcome
    }
}

fn is_throttled(outcome: &Result<ErasedAnswer, AwsFailure>) -> bool {
    matches!(outcome, Err(failure) if failure.kind == FailureKind::Throttled)
}

fn timeout_failure(api: Api, timeout: Duration) -> AwsFailure {
    let message = format!(
        "{api} got no answer within {}.",
        words::format_duration(timeout)
    );
    AwsFailure::new(FailureKind::TimedOut, api, message)
}

fn proves_credentials_bad(api: Api, kind: FailureKind) -> bool {
    match kind {
        FailureKind::Expired => true,
        // A region that is not enabled gives the same error as a dead token. Only the identity
        // check, which goes to a region that every account has, tells the two apart.
        FailureKind::UnknownToken => api == Api::GetCallerIdentity,
        _ => false,
    }
}

/// Returns how many attempts may end in this kind of failure before the call is given up.
fn max_attempts(kind: FailureKind) -> usize {
    match kind {
        FailureKind::Throttled => 10,
        FailureKind::Transient => 4,
        FailureKind::TimedOut | FailureKind::Expired => 3,
        _ => 1,
    }
}

/// Returns the pause before the next attempt. It doubles with each failure, and is shortened at
/// random by up to half.
fn backoff(failures: usize) -> Duration {
    let doubled = BASE_BACKOFF * 2u32.pow(failures as u32);
    let jitter = 0.5 + fastrand::f64() / 2.0;
    doubled.min(MAX_BACKOFF).mul_f64(jitter)
}
