//! Remembers each principal's credentials, or the failure to get them, until they are due again.

use std::time::{Duration, Instant, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use parking_lot::Mutex;
use rollcall_core::model::{AccountId, Text};

use super::failure::{AwsFailure, FailureKind};
use crate::single_flight::{Retention, SingleFlight};

/// Credentials that state no expiry are taken to last this long.
const DEFAULT_LIFETIME: Duration = Duration::from_mins(20);

/// Credentials are renewed this long before they expire, or at three quarters of a short lifetime.
const MAX_RENEWAL_MARGIN: Duration = Duration::from_mins(5);

/// Each refusal of a role is a CloudTrail event that somebody may be alerted to. It is remembered
/// for this long, so that it is not repeated for each region.
const REFUSAL_LIFETIME: Duration = Duration::from_mins(5);

/// Any other failure to get credentials is remembered only for this long.
const FAILURE_LIFETIME: Duration = Duration::from_secs(1);

/// The credentials of every principal that has made a call.
pub(super) struct CredentialCache {
    /// The source of the process's own credentials, if the environment has one.
    pub process_provider: Option<SharedCredentialsProvider>,
    /// Who Rollcall is. This is `None` until [`super::Aws::identify`] has succeeded.
    pub caller: Mutex<Option<CallerIdentity>>,
    /// Concurrent calls share one attempt, and so assume a role only once.
    pub attempts: SingleFlight<Principal, CachedCredentials>,
}

/// Whose credentials sign a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Principal {
    /// The credentials that the process was started with.
    Process,
    /// The role that `--organization-role-arn` names.
    OrganizationRole,
    /// The reader role in a member account.
    Member(AccountId),
}

/// The account that Rollcall reads the organization from.
#[derive(Clone, Debug)]
pub(super) struct CallerIdentity {
    pub account: AccountId,
    pub partition: Text,
}

/// The outcome of the latest attempt to obtain a principal's credentials.
#[derive(Clone)]
pub(super) struct CachedCredentials {
    pub outcome: Result<Credentials, AwsFailure>,
    valid_until: Instant,
}

impl CredentialCache {
    pub fn new(process_provider: Option<SharedCredentialsProvider>) -> Self {
        Self {
            process_provider,
            caller: Mutex::default(),
            attempts: SingleFlight::new(Retention::UntilForgotten),
        }
    }

    /// Forgets every failure to get credentials, so that the next call tries again, and the
    /// credentials that have expired.
    pub fn forget_unusable(&self) {
        self.attempts
            .forget(|cached| cached.outcome.is_err() || !cached.is_valid());
    }

    /// Drops credentials that AWS has rejected, unless they have been renewed meanwhile.
    pub async fn discard(&self, principal: &Principal, rejected: &Credentials) {
        self.attempts
            .between_runs(principal, |latest| {
                latest.take_if(|cached| cached.outcome.as_ref().ok() == Some(rejected));
            })
            .await;
    }
}

impl CachedCredentials {
    pub fn new(outcome: Result<Credentials, AwsFailure>) -> Self {
        let lifetime = match &outcome {
            Ok(credentials) => time_until_renewal(credentials),
            Err(failure) if failure.kind == FailureKind::Denied => REFUSAL_LIFETIME,
            Err(_) => FAILURE_LIFETIME,
        };
        Self {
            outcome,
            valid_until: Instant::now() + lifetime,
        }
    }

    pub fn is_valid(&self) -> bool {
        Instant::now() < self.valid_until
    }
}

fn time_until_renewal(credentials: &Credentials) -> Duration {
    let time_left = match credentials.expiry() {
        Some(expiry) => expiry.duration_since(SystemTime::now()).unwrap_or_default(),
        None => DEFAULT_LIFETIME,
    };
    let margin = (time_left / 4).min(MAX_RENEWAL_MARGIN);
    time_left - margin
}
