//! Obtains credentials: the process's own from the environment, and all others by assuming a role.
//!
//! The principals form a chain. The process assumes the organization role, if one is configured.
//! Whichever of the two reads the organization is the *caller*, and assumes the member roles.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::operation::assume_role::AssumeRoleOutput;
use futures::future::BoxFuture;
use rollcall_core::model::{AccountId, Place};

use super::api::Api;
use super::client::Aws;
use super::credential_cache::{CachedCredentials, Principal};
use super::failure::{AwsFailure, FailureKind};
use super::limiter::Priority;
use super::policy::RoleKind;
use super::request::{downcast, erase};
use super::retry::Call;

/// A role that assumes another gets an hour at most, and asking for more is refused.
const SESSION_SECONDS: i32 = 60 * 60;

const DEFAULT_PARTITION: &str = "aws";

const NO_CREDENTIALS_FOUND: &str = "No AWS credentials were found; set AWS_PROFILE or \
    AWS_ACCESS_KEY_ID, or try `rollcall demo`, which needs none.";
const CREDENTIALS_NOT_LOADED: &str = "The AWS credentials could not be loaded; sign in again, and \
    check with `aws sts get-caller-identity`.";

impl Aws {
    /// Returns the principal that reads the organization.
    pub(super) fn caller_principal(&self) -> Principal {
        if self.settings.organization_role_arn.is_some() {
            Principal::OrganizationRole
        } else {
            Principal::Process
        }
    }

    /// Returns the principal that reads `account`. The caller's own account needs no reader role.
    pub(super) fn principal_for(&self, account: &AccountId) -> Principal {
        match self.credential_cache.caller.lock().as_ref() {
            Some(caller) if caller.account == *account => self.caller_principal(),
            _ => Principal::Member(account.clone()),
        }
    }

    /// Forgets that the account's reader role was refused, so that the next call tries it again.
    pub async fn forget_refusal(&self, account: &AccountId) {
        let attempts = &self.credential_cache.attempts;
        attempts
            .between_runs(&self.principal_for(account), |latest| {
                latest.take_if(|cached| cached.outcome.is_err());
            })
            .await;
    }

    /// Returns the principal's credentials from the cache, renewing them first if they are due.
    pub(super) async fn get_credentials(
        &self,
        principal: &Principal,
        priority: Priority,
    ) -> Result<Credentials, AwsFailure> {
        let attempts = &self.credential_cache.attempts;
        let cached = attempts
            .get_or_run(
                principal.clone(),
                CachedCredentials::is_valid,
                async |_old| {
                    CachedCredentials::new(self.obtain_credentials(principal, priority).await)
                },
            )
            .await;
        cached.outcome
    }

    /// Obtains new credentials. The future is boxed because it is recursive: assuming a role is
    /// itself a call that needs credentials.
    fn obtain_credentials<'a>(
        &'a self,
        principal: &'a Principal,
        priority: Priority,
    ) -> BoxFuture<'a, Result<Credentials, AwsFailure>> {
        Box::pin(async move {
            match (principal, &self.settings.organization_role_arn) {
                (Principal::Member(account), _) => {
                    let arn = self.reader_role_arn(account);
                    let caller = self.caller_principal();
                    self.assume_role(&caller, &arn, RoleKind::Member, priority)
                        .await
                }
                (Principal::OrganizationRole, Some(arn)) => {
                    self.assume_role(&Principal::Process, arn, RoleKind::Caller, priority)
                        .await
                }
                (Principal::OrganizationRole, None) | (Principal::Process, _) => {
                    self.load_process_credentials().await
                }
            }
        })
    }

    fn reader_role_arn(&self, account: &AccountId) -> String {
        let caller = self.credential_cache.caller.lock();
        let partition = match caller.as_ref() {
            Some(caller) => caller.partition.as_str(),
            None => DEFAULT_PARTITION,
        };
        let role_name = &self.settings.role_name;
        format!("arn:{partition}:iam::{account}:role/{role_name}")
    }

    async fn load_process_credentials(&self) -> Result<Credentials, AwsFailure> {
        let Some(provider) = &self.credential_cache.process_provider else {
            return Err(AwsFailure::without_call(
                FailureKind::NoCredentials,
                NO_CREDENTIALS_FOUND,
            ));
        };
        let loading = provider.provide_credentials();
        // A provider's own error may quote a credential process's output, so it is not passed on.
        let message = match tokio::time::timeout(self.settings.timeout, loading).await {
            Ok(Ok(credentials)) => return Ok(credentials),
            Ok(Err(CredentialsError::CredentialsNotLoaded(_))) => NO_CREDENTIALS_FOUND,
            Ok(Err(_)) | Err(_) => CREDENTIALS_NOT_LOADED,
        };
        Err(AwsFailure::without_call(
            FailureKind::NoCredentials,
            message,
        ))
    }

    /// Assumes the role `arn` as the principal `source`, with a session that can only read.
    async fn assume_role(
        &self,
        source: &Principal,
        arn: &str,
        role_kind: RoleKind,
        priority: Priority,
    ) -> Result<Credentials, AwsFailure> {
        let api = Api::AssumeRole;
        let queue = self.settings.events_queue.as_ref();
        let policy = role_kind.session_policy(partition_of(arn), &self.settings.role_name, queue);
        let request = self
            .sts
            .assume_role()
            .role_arn(arn)
            .role_session_name("rollcall")
            .duration_seconds(SESSION_SECONDS)
            .set_external_id(self.settings.external_id.clone())
            .policy(policy);

        // The source's credentials are fetched first, so that a failure to get them is not reported
        // below as a refusal of this role.
        self.get_credentials(source, priority).await?;

        // All roles are assumed under one rate limit, so the place names no account.
        let place = Place::new(&AccountId::default(), &self.home_region);
        let call = Call {
            api,
            principal: source,
            place: &place,
            priority,
            build_request: &|| erase(api, request.clone().send()),
        };
        match self.call_with_retries(&call).await {
            Ok(answer) => credentials_from_answer(downcast(answer)),
            Err(failure) => Err(explain_refusal(arn, failure)),
        }
    }
}

fn credentials_from_answer(answer: AssumeRoleOutput) -> Result<Credentials, AwsFailure> {
    let Some(granted) = answer.credentials else {
        return Err(AwsFailure::incomplete_answer(
            Api::AssumeRole,
            "credentials",
        ));
    };
    let expiry = SystemTime::try_from(granted.expiration).ok();
    Ok(Credentials::new(
        granted.access_key_id,
        granted.secret_access_key,
        Some(granted.session_token),
        expiry,
        "AssumeRole",
    ))
}

/// Adds advice to a failure to assume the role `arn`.
///
/// Such a failure is about the whole account, so it never keeps a kind that means a closed region.
fn explain_refusal(arn: &str, failure: AwsFailure) -> AwsFailure {
    let advice = match failure.kind {
        FailureKind::Denied if failure.message.contains("sts:TagSession") => {
            " for want of sts:TagSession; update both roles from the templates that \
             `rollcall iam` prints"
        }
        FailureKind::Denied => "; check that it exists and that it trusts Rollcall's role",
        FailureKind::DeniedByPolicy => {
            " by a service control policy; exempt Rollcall's role from it"
        }
        FailureKind::RegionDisabled => return failure.with_kind(FailureKind::Rejected),
        _ => return failure,
    };
    let message = format!("The role {arn} was refused{advice}. {}", failure.message);
    AwsFailure::new(FailureKind::Denied, Api::AssumeRole, message)
}

/// Returns the partition that an ARN names, such as `aws` or `aws-us-gov`.
pub(super) fn partition_of(arn: &str) -> &str {
    arn.split(':').nth(1).unwrap_or(DEFAULT_PARTITION)
}
