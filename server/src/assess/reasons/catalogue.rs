//! Known failure reasons, with what each means and what to do. To teach Rollcall another, add a row to `CATALOGUE`.

use crate::model::own_enum;

own_enum!(Category {
    ExecutionRole,
    AdministrationRole,
    RegionDisabled,
    AccountSuspended,
    AccountGate,
    ScpDenied,
    PermissionDenied,
    AlreadyExists,
    ExportInUse,
    ExportMissing,
    ExportDuplicate,
    StackNotUpdatable,
    Capabilities,
    SignalTimeout,
    CustomResource,
    ResourceGone,
    Quota,
    Transient,
    Hook,
    DeleteBlocked,
    Unclassified,
});

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub category: Category,
    /// Any one of these must occur in the reason, in any letter case. `…` stands for any text.
    patterns: &'static [&'static str],
    pub explanation: &'static str,
    pub remedy: &'static str,
    /// A reason that this row must win.
    example: &'static str,
}

pub fn classify(reason: &str) -> &'static Entry {
    let reason = reason.to_lowercase();
    let occurs = |pattern: &&str| {
        pattern.split('…').try_fold(reason.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
    };
    CATALOGUE.iter().find(|entry| entry.patterns.iter().any(occurs)).unwrap_or(&UNCLASSIFIED)
}

static UNCLASSIFIED: Entry = Entry {
    category: Category::Unclassified,
    patterns: &[],
    explanation: "Rollcall does not know this failure.",
    remedy: "Read the stack's events for the first resource that failed, and fix that.",
    example: "",
};

/// The first row that matches wins, so a row goes above any whose words its reasons may quote.
static CATALOGUE: &[Entry] = &[
    Entry {
        category: Category::CustomResource,
        patterns: &["did not receive a response from your custom resource", "custom resource failed to stabilize"],
        explanation: "A custom resource never answered CloudFormation.",
        remedy: "Read its function's logs. It must answer on every path, errors and deletes too, and needs a route \
                 to S3. Set ServiceTimeout so that the next silence costs minutes, not an hour.",
        example: "CloudFormation did not receive a response from your Custom Resource. Please check your logs",
    },
    Entry {
        category: Category::CustomResource,
        patterns: &["from custom resource"],
        explanation: "A custom resource reported a failure.",
        remedy: "Read its function's logs in that account.",
        example: "Received response status [FAILED] from custom resource. Message returned: bucket does not exist",
    },
    Entry {
        category: Category::RegionDisabled,
        patterns: &["should enable … and have '"],
        explanation: "The region is not enabled in the account.",
        remedy: "Enable the region there, or take it out of the set's targets.",
        example: "Account 1 should enable af-south-1 and have 'stacksets-exec-1' role with trust relationship to \
                  Role 'x'.",
    },
    Entry {
        category: Category::AdministrationRole,
        patterns: &["role with trust relationship to cloudformation service"],
        explanation: "The administration role is missing, or CloudFormation may not assume it.",
        remedy: "Repair it in the administrator account. For an opt-in region it must also trust that region's \
                 CloudFormation service principal.",
        example: "Account 1 should have 'AWSCloudFormationStackSetAdministrationRole' role with trust relationship \
                  to CloudFormation service.",
    },
    Entry {
        category: Category::ExecutionRole,
        patterns: &["role with trust relationship to role"],
        explanation: "The execution role is missing from the account, or does not trust the administrator.",
        remedy: "Create it or repair its trust policy. If it is named stacksets-exec-…, first check that the account \
                 is not suspended.",
        example: "Account 1 should have 'stacksets-exec-9f2' role with trust relationship to Role 'Admin'.",
    },
    Entry {
        category: Category::ExecutionRole,
        patterns: &["default_role_creation_error"],
        explanation: "StackSets could not create its execution role in the account.",
        remedy: "Check that no service control policy denies iam:CreateRole, and that the account is below its \
                 quota of roles.",
        example: "DEFAULT_ROLE_CREATION_ERROR",
    },
    Entry {
        category: Category::RegionDisabled,
        patterns: &["sts is not activated in this region"],
        explanation: "STS is switched off for this region in the account.",
        remedy: "Activate the region's STS endpoint in the account's IAM settings.",
        example: "STS is not activated in this region for account:1",
    },
    Entry {
        category: Category::RegionDisabled,
        patterns: &["security token included in the request is invalid"],
        explanation: "The region is not enabled in the account, or the execution role is only seconds old.",
        remedy: "Check that the account has opted in to the region.",
        example: "The security token included in the request is invalid",
    },
    Entry {
        category: Category::AccountSuspended,
        patterns: &["account is suspended", "account_suspended"],
        explanation: "The account was suspended when the operation ran.",
        remedy: "If it is closed for good, remove the instance and retain its stack. If it is back, retry.",
        example: "This account is suspended. To remove this instance from the stack set, run DeleteStackInstances",
    },
    Entry {
        category: Category::AccountGate,
        patterns: &["accountgate check failed", "account gate"],
        explanation: "The account's gate function refused the deployment.",
        remedy: "Read the gate's reason in the operation's results, and clear what it objects to.",
        example: "AccountGate check failed",
    },
    Entry {
        category: Category::Hook,
        patterns: &["hook(s)/validation failed", "hook(s) failed"],
        explanation: "A hook or an early validation rejected the template.",
        remedy: "Run `aws cloudformation describe-events` on the stack for the detail, and change what it names.",
        example: "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck]",
    },
    Entry {
        category: Category::ScpDenied,
        patterns: &["in a service control policy", "no service control policy allows"],
        explanation: "A service control policy denies an action that the template needs.",
        remedy: "Exempt the execution role in that policy, or take these accounts or regions out of the set.",
        example: "is not authorized to perform: s3:CreateBucket with an explicit deny in a service control policy",
    },
    Entry {
        category: Category::PermissionDenied,
        patterns: &["is invalid or cannot be assumed"],
        explanation: "The stack's service role is gone, or no longer trusts CloudFormation.",
        remedy: "Create the role again under the same name, or pass another with --role-arn.",
        example: "Role arn:aws:iam::1:role/deploy is invalid or cannot be assumed",
    },
    Entry {
        category: Category::PermissionDenied,
        patterns: &[
            "not authorized to perform",
            "access denied",
            "role has insufficient",
            "handlererrorcode: accessdenied",
        ],
        explanation: "The role that deploys the stack lacks a permission.",
        remedy: "Grant it the action that the message names.",
        example: "Access denied for operation 'AWS::Logs::LogGroup'.",
    },
    Entry {
        category: Category::ExportDuplicate,
        patterns: &["is already exported by stack"],
        explanation: "Another stack already exports that name in the account and region.",
        remedy: "Rename one of the two exports.",
        example: "Export with name vpc is already exported by stack network",
    },
    Entry {
        category: Category::ExportInUse,
        patterns: &["export…as it is in use by"],
        explanation: "Another stack imports an export that this change would alter or remove.",
        remedy: "First deploy the importers without the import, while the export still exists. Then change the \
                 exporter.",
        example: "Export vpc cannot be deleted as it is in use by app and db",
    },
    Entry {
        category: Category::ExportMissing,
        patterns: &["no export named"],
        explanation: "The template imports an export that the account and region lack.",
        remedy: "Deploy the exporting stack there first.",
        example: "No export named vpc found. Rollback requested by user.",
    },
    Entry {
        category: Category::AlreadyExists,
        patterns: &["already exists in stack"],
        explanation: "Another stack owns a resource of that name.",
        remedy: "Remove it from that stack, or give this one another name.",
        example: "audit already exists in stack arn:aws:cloudformation:us-east-1:1:stack/old/1",
    },
    Entry {
        category: Category::AlreadyExists,
        patterns: &["already exists", "handlererrorcode: alreadyexists"],
        explanation: "A resource of that name already exists. IAM names are global, so a second region collides \
                      with the first.",
        remedy: "Delete, import or rename the existing one. Create global resources in one region only, under a \
                 condition.",
        example: "audit already exists",
    },
    Entry {
        category: Category::StackNotUpdatable,
        patterns: &["is in rollback_complete state"],
        explanation: "The stack's first creation failed, and such a stack can only be deleted.",
        remedy: "Delete the stack in the member account, then deploy again.",
        example: "Stack:arn is in ROLLBACK_COMPLETE state and can not be updated.",
    },
    Entry {
        category: Category::StackNotUpdatable,
        patterns: &["state and can not be updated", "state and cannot be updated"],
        explanation: "The stack in the member account is stuck or busy.",
        remedy: "If its rollback failed, continue the rollback. If it is in progress, wait.",
        example: "Stack:arn is in UPDATE_ROLLBACK_FAILED state and can not be updated.",
    },
    Entry {
        category: Category::Capabilities,
        patterns: &["requires capabilities"],
        explanation: "The template needs a capability that the request did not acknowledge.",
        remedy: "Deploy again with --capabilities and the ones that the message lists.",
        example: "Requires capabilities : [CAPABILITY_NAMED_IAM]",
    },
    Entry {
        category: Category::SignalTimeout,
        patterns: &["failed to receive … resource signal", "received … signal(s) out of", "received failure signal"],
        explanation: "An instance did not signal success in time.",
        remedy: "Check that its user data ends by running cfn-signal, read /var/log/cloud-init-output.log, and make \
                 sure that it has a route to CloudFormation.",
        example: "Failed to receive 1 resource signal(s) within the specified duration",
    },
    Entry {
        category: Category::Transient,
        patterns: &[
            "rate exceeded",
            "did not stabilize",
            "handlererrorcode: notstabilized",
            "handlererrorcode: throttling",
        ],
        explanation: "AWS throttled a call, or a resource was slow to settle. This often passes.",
        remedy: "Retry, with less concurrency if it happens again.",
        example: "Rate exceeded",
    },
    Entry {
        category: Category::Quota,
        patterns: &["maximum number of…reached", "limitexceeded", "limit exceeded", "cannot exceed quota"],
        explanation: "The account is at a quota, or already has the one resource of this kind that it may have.",
        remedy: "Raise the quota, or remove the existing resource.",
        example: "The maximum number of VPCs has been reached.",
    },
    Entry {
        category: Category::DeleteBlocked,
        patterns: &[
            "terminationprotection is enabled",
            "cannot delete entity",
            "is not empty",
            "has dependencies and cannot be deleted",
            "has a dependent object",
        ],
        explanation: "Something protects the resource, or still depends on it.",
        remedy: "Clear the obstacle that the message names, then delete again.",
        example: "Cannot delete entity, must delete login profile first",
    },
    Entry {
        category: Category::ResourceGone,
        patterns: &["does not exist", "handlererrorcode: notfound"],
        explanation: "A resource was deleted outside CloudFormation, which still expects it.",
        remedy: "Recreate it under the same name, or give it a new logical id in the template so that CloudFormation \
                 makes a new one.",
        example: "i-0123456789abcdef0 does not exist",
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_wins_its_own_example() {
        for entry in CATALOGUE {
            assert_eq!(classify(entry.example), entry);
            assert!(entry.patterns.iter().all(|pattern| *pattern == pattern.to_lowercase()), "{entry:?}");
        }
        assert_eq!(classify("something new").category, Category::Unclassified);
    }
}
