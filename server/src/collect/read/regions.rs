//! Reads which regions one account has enabled.

use std::sync::Arc;

use rollcall_core::model::{AccountId, Moment};

use super::reader::Reader;
use crate::aws::{AwsFailure, FailureKind, Priority};

/// Lists the account's regions into the fact store.
pub async fn read_enabled_regions(reader: &Reader, account: &AccountId) {
    let began = Moment::now();
    let session = reader.aws.session(account, Priority::Bulk);
    let outcome = session
        .list_enabled_regions()
        .await
        .map_err(as_account_failure);
    reader
        .fact_store
        .record(account, began, outcome.map(Arc::new));
}

/// A denial by a service control policy usually stands for a closed region. The list of regions
/// belongs to no region, so there it is an ordinary denial.
fn as_account_failure(failure: AwsFailure) -> AwsFailure {
    if failure.kind == FailureKind::DeniedByPolicy {
        failure.with_kind(FailureKind::Denied)
    } else {
        failure
    }
}
