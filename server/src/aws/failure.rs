//! Sorts the SDK's errors into the few kinds that matter, each with a message for the user.

use std::error::Error;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use rollcall_core::model::{PartialFailure, ReadFailure, ReadState, Time, words};

use super::api::{Api, AwsService};
use super::truncation::TruncatedAnswer;

/// AWS's own message is shortened to this length.
const MAX_MESSAGE_LENGTH: usize = 600;

const HTTP_TOO_MANY_REQUESTS: u16 = 429;

/// Why something could not be read from AWS.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct AwsFailure {
    pub kind: FailureKind,
    /// The call that failed, or `None` if the failure came before any call.
    pub api: Option<Api>,
    /// Full sentences for the user, with advice where there is any.
    pub message: String,
}

/// The class of a failure. It decides whether the call is retried, and how the read is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    /// AWS asked for fewer calls.
    Throttled,
    /// The network or the service had a fault that may pass.
    Transient,
    /// No answer came within the timeout.
    TimedOut,
    /// The credentials have expired.
    Expired,
    /// The credentials are bad, or the region is not enabled: AWS answers both alike.
    UnknownToken,
    /// The region is not enabled in the account.
    RegionDisabled,
    /// A service control policy forbids the call.
    DeniedByPolicy,
    /// The principal lacks the permission, or its role could not be assumed.
    Denied,
    /// What was asked about does not exist.
    NotFound,
    /// The process has no credentials of its own.
    NoCredentials,
    /// Any other failure that trying again would not cure.
    Rejected,
}

impl FailureKind {
    /// Whether the same call may succeed later, without anybody changing anything.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Throttled | Self::Transient | Self::TimedOut)
    }
}

/// What an SDK error holds, whichever action it came from.
struct SdkErrorParts<'a> {
    http_status: Option<u16>,
    /// AWS's error code, or `None` if the answer did not come from AWS.
    code: Option<&'a str>,
    message: Option<&'a str>,
    error: &'a (dyn Error + 'static),
}

impl AwsFailure {
    pub(super) fn new(kind: FailureKind, api: Api, message: String) -> Self {
        Self {
            kind,
            api: Some(api),
            message,
        }
    }

    /// Returns a failure that came before any call could be made.
    pub(super) fn without_call(kind: FailureKind, message: &str) -> Self {
        Self {
            kind,
            api: None,
            message: message.to_owned(),
        }
    }

    /// Returns the failure for an answer that lacks something, which `missing` names: "an id".
    pub(super) fn incomplete_answer(api: Api, missing: &str) -> Self {
        let message = format!("AWS answered {api} without {missing}.");
        Self::new(FailureKind::Rejected, api, message)
    }

    pub(super) fn from_sdk_error<E>(api: Api, error: &SdkError<E, HttpResponse>) -> Self
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        let parts = SdkErrorParts {
            http_status: error
                .raw_response()
                .map(|response| response.status().as_u16()),
            code: error.code(),
            message: error.message(),
            error,
        };
        Self::from_sdk_error_parts(api, parts)
    }

    fn from_sdk_error_parts(api: Api, parts: SdkErrorParts<'_>) -> Self {
        let cause = root_cause(parts.error);
        if cause.is::<TruncatedAnswer>() {
            let message =
                format!("The answer to {api} was cut short. Check for a proxy in between.");
            return Self::new(FailureKind::Transient, api, message);
        }
        let mut failure = match (parts.code, parts.http_status) {
            (Some(code), http_status) => {
                let message = parts.message.unwrap_or_default();
                Self::from_error_code(api, http_status, code, message)
            }
            (None, Some(http_status)) => Self::from_foreign_answer(api, http_status),
            (None, None) => Self::from_network_error(api, cause),
        };
        if api == Api::ListRegions {
            failure.message +=
                " With --regions this call is not needed, and GovCloud does not have it.";
        }
        failure
    }

    /// Classifies an error that AWS itself sent.
    pub(super) fn from_error_code(
        api: Api,
        http_status: Option<u16>,
        code: &str,
        aws_message: &str,
    ) -> Self {
        // After its first line, a signature error repeats the request, session token included.
        let first_line = aws_message.lines().next().unwrap_or_default();
        let reason = words::shorten(first_line.trim_end_matches('.'), MAX_MESSAGE_LENGTH);
        let kind = classify(http_status, code, &reason);
        let advice = advice_for(api, kind, code);
        Self::new(
            kind,
            api,
            format!("{api} failed with {code}: {reason}.{advice}"),
        )
    }

    /// Classifies an HTTP answer that has no error code of AWS's.
    fn from_foreign_answer(api: Api, http_status: u16) -> Self {
        let kind = if http_status == HTTP_TOO_MANY_REQUESTS {
            FailureKind::Throttled
        } else {
            FailureKind::Transient
        };
        let message = format!(
            "{api} got an answer (HTTP {http_status}) that is not AWS's. Check for a proxy in \
             between."
        );
        Self::new(kind, api, message)
    }

    fn from_network_error(api: Api, cause: &dyn Error) -> Self {
        let message =
            format!("{api} could not reach AWS: {cause}. Check the network and the endpoint.");
        Self::new(FailureKind::Transient, api, message)
    }

    pub fn with_kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    /// Turns this into the failure of one part of a document that is otherwise good.
    ///
    /// `earlier` is the failure that the same part had at the last read. The part counts as failing
    /// since then.
    pub fn into_partial(self, earlier: Option<&PartialFailure>) -> PartialFailure {
        let ReadFailure { call, message, .. } = self.into();
        let failing_since = earlier.and_then(|earlier| earlier.since);
        PartialFailure {
            call,
            message,
            since: Some(failing_since.unwrap_or_else(Time::now)),
        }
    }
}

impl From<AwsFailure> for ReadFailure {
    fn from(failure: AwsFailure) -> Self {
        let state = match failure.kind {
            FailureKind::RegionDisabled => ReadState::RegionDisabled,
            FailureKind::DeniedByPolicy => ReadState::RegionDenied,
            FailureKind::Denied => ReadState::Denied,
            _ => ReadState::Error,
        };
        Self {
            state,
            call: failure.api.map(|api| api.to_string().into()),
            message: failure.message,
        }
    }
}

/// Returns the last error in the chain of sources.
fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause
}

fn classify(http_status: Option<u16>, code: &str, reason: &str) -> FailureKind {
    match code {
        "Throttling"
        | "ThrottlingException"
        | "TooManyRequestsException"
        | "RequestThrottled"
        | "RequestLimitExceeded" => FailureKind::Throttled,
        "ExpiredToken" | "ExpiredTokenException" | "RequestExpired" => FailureKind::Expired,
        "InvalidClientTokenId" | "UnrecognizedClientException" => FailureKind::UnknownToken,
        "OptInRequired" | "RegionDisabledException" => FailureKind::RegionDisabled,
        "AccessDenied" | "AccessDeniedException" => {
            if reason.contains("service control policy") {
                FailureKind::DeniedByPolicy
            } else {
                FailureKind::Denied
            }
        }
        _ => classify_by_wording(http_status, code, reason),
    }
}

/// Classifies an error whose code alone does not decide. CloudFormation, for one, sends
/// `ValidationError` both for a stack that does not exist and for a caller that is no delegate.
fn classify_by_wording(http_status: Option<u16>, code: &str, reason: &str) -> FailureKind {
    let is_not_a_delegate = reason
        .to_ascii_lowercase()
        .contains("delegated administrator");
    let is_not_found = code.contains("NotFound")
        || (code == "ValidationError" && reason.ends_with("does not exist"));
    let is_server_error =
        code == "ServiceException" || http_status.is_some_and(|status| status >= 500);
    if is_not_a_delegate {
        FailureKind::Denied
    } else if is_not_found {
        FailureKind::NotFound
    } else if is_server_error {
        FailureKind::Transient
    } else {
        FailureKind::Rejected
    }
}

/// Returns a sentence to append to the message, with its leading space, or else nothing.
fn advice_for(api: Api, kind: FailureKind, code: &str) -> &'static str {
    let reads_tree = matches!(
        api,
        Api::ListRoots | Api::ListAccountsForParent | Api::ListOrganizationalUnitsForParent
    );
    match (kind, code) {
        (FailureKind::Denied, _) if api.service() == AwsService::Sqs => {
            " Pass the queue's ARN to the template of Rollcall's role, and the role's ARN to the \
             template of the hub."
        }
        (_, "QueueDoesNotExist" | "AWS.SimpleQueueService.NonExistentQueue") => {
            " Check --events-queue-url, and that the queue's policy names Rollcall's role."
        }
        (FailureKind::Expired | FailureKind::UnknownToken, _) => {
            " Renew the AWS credentials that Rollcall runs with."
        }
        (FailureKind::Throttled, _) => " Lower --aws-rate if this goes on.",
        (_, "PackedPolicyTooLarge") => {
            " Under EKS Pod Identity, set disableSessionTags on the association."
        }
        (_, "AWSOrganizationsNotInUseException") => {
            " Use credentials from an account in an AWS Organization."
        }
        (FailureKind::Denied, _) if reads_tree => {
            " Only the management account or a delegated administrator may read the organization: \
             use credentials from one, or pass --organization-role-arn."
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure_for(http_status: u16, code: &str, message: &str) -> AwsFailure {
        AwsFailure::from_error_code(Api::DescribeStacks, Some(http_status), code, message)
    }

    #[test]
    fn errors_are_classified_by_their_code_or_status() {
        let throttled = failure_for(400, "Throttling", "Rate exceeded");
        assert_eq!(throttled.kind, FailureKind::Throttled);

        let over_a_limit = failure_for(400, "LimitExceededException", "");
        assert_eq!(over_a_limit.kind, FailureKind::Rejected);

        let unavailable = failure_for(503, "Unavailable", "");
        assert_eq!(unavailable.kind, FailureKind::Transient);
    }

    #[test]
    fn denials_are_classified_by_their_wording() {
        let by_policy = failure_for(
            403,
            "AccessDenied",
            "with an explicit deny in a service control policy: arn",
        );
        assert_eq!(by_policy.kind, FailureKind::DeniedByPolicy);

        let by_role = failure_for(
            403,
            "AccessDenied",
            "because no identity-based policy allows",
        );
        assert_eq!(by_role.kind, FailureKind::Denied);

        let not_a_delegate = failure_for(
            400,
            "ValidationError",
            "Account used is not a delegated administrator",
        );
        assert_eq!(not_a_delegate.kind, FailureKind::Denied);
    }

    #[test]
    fn a_signature_error_does_not_repeat_the_session_token() {
        let aws_message = "No match.\n\nx-amz-security-token:secret";
        let failure = failure_for(403, "SignatureDoesNotMatch", aws_message);
        assert_eq!(
            failure.message,
            "DescribeStacks failed with SignatureDoesNotMatch: No match."
        );
    }
}
