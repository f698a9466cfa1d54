//! Lists where a rollout fell short and how to fix it, so that a failed pipeline's log has all that
//! its reader needs.

use std::collections::HashMap;

use itertools::Itertools;
use rollcall_core::assess::findings;
use rollcall_core::assess::fixes::set::SetFixes;
use rollcall_core::assess::organization::Directory;
use rollcall_core::assess::reasons::causes::Cause;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::snapshot::gate_decision::Requirement;
use rollcall_core::assess::stackset::condition::TargetCondition;
use rollcall_core::assess::stackset::target::SetTarget;
use rollcall_core::model::words::{list, singular_or_plural};
use rollcall_core::model::{AccountId, OperationId, OperationResult, Place, ResultStatus, Time};
use rollcall_core::records::FindingKind;

use crate::wire::{Fix, GateAccount, GateCause};

/// An answer lists at most this many places.
const MAX_PLACES: usize = 1000;

/// The places that count against the gate's result, and the fixes for them.
#[derive(Clone, Default)]
pub struct Shortfall {
    /// The places, worst first.
    pub accounts: Vec<GateAccount>,
    pub fixes: Vec<Fix>,
    /// The advice for each cause of the set's failures, by the cause's message.
    advice_by_cause: HashMap<String, String>,
}

impl Shortfall {
    /// Describes a cause, with advice that takes the set and its stacks into account. A cause that
    /// the set's instances do not have at present gets the catalogue's remedy.
    pub fn describe_cause(&self, cause: &Cause) -> GateCause {
        let mut described = GateCause::from(cause);
        if let Some(advice) = self.advice_by_cause.get(&cause.message) {
            described.remedy = advice.clone();
        }
        described
    }

    /// Finds what is wrong with the instances of the snapshot's one set, and with what is required.
    pub fn in_set(snapshot: &Snapshot, required: &[Requirement]) -> Self {
        let judged = JudgedAspects {
            rollout: true,
            ..JudgedAspects::from_requirements(required)
        };
        Self {
            advice_by_cause: advice_by_cause(snapshot),
            ..Self::find(snapshot, judged)
        }
    }

    /// Finds where an operation did not succeed, and then what is wrong with what is required.
    pub fn in_operation(
        snapshot: &Snapshot,
        unsuccessful: &[OperationResult],
        reached_places: &[Place],
        required: &[Requirement],
    ) -> Self {
        // The fixes keep to the accounts in which the operation did not succeed, so that the fix
        // for a canary never rolls out to the rest.
        let result_accounts = unsuccessful.iter().map(|result| &result.place.account);
        let affected: Vec<AccountId> = result_accounts.sorted().dedup().cloned().collect();
        let of_affected = Self::in_set(&snapshot.narrow_to(&affected), &[]);
        let mut fixes = of_affected.fixes;

        let failures_first = unsuccessful
            .iter()
            .sorted_by_key(|result| (result.status != ResultStatus::Failed, &result.place));
        let mut accounts = Vec::new();
        for result in failures_first.take(MAX_PLACES) {
            let state = result.status.to_string().to_lowercase();
            accounts.push(describe_place(&result.place, state, &snapshot.directory));
        }

        let mut judged = JudgedAspects::from_requirements(required);
        if !required.contains(&Requirement::Current) {
            judged.stacks_only_in = Some(reached_places);
        }
        let of_requirements = Self::find(snapshot, judged);
        accounts.extend(of_requirements.accounts);
        accounts = accounts
            .into_iter()
            .unique_by(|row| Place::new(&row.account_id, &row.region))
            .take(MAX_PLACES)
            .collect();
        fixes.extend(of_requirements.fixes);
        Self {
            accounts,
            fixes,
            advice_by_cause: of_affected.advice_by_cause,
        }
    }

    /// Lists where an operation that is still running has failed, with the command that stops it.
    pub fn in_active_operation(
        snapshot: &Snapshot,
        id: &OperationId,
        unsuccessful: &[OperationResult],
    ) -> Self {
        let results = unsuccessful.iter();
        let failures = results.filter(|result| result.status == ResultStatus::Failed);
        let mut accounts = Vec::new();
        for failure in failures.take(MAX_PLACES) {
            let state = "failed".to_owned();
            accounts.push(describe_place(&failure.place, state, &snapshot.directory));
        }

        let set = &snapshot.sets[0];
        let fixes = SetFixes { set, snapshot };
        let advice = "The operation goes on until you stop it, or until it passes its tolerance.";
        let fix = fixes.build_fix(advice, || vec![fixes.stop_operation(id)]);
        Self {
            accounts,
            fixes: vec![fix.into()],
            ..Self::default()
        }
    }

    /// Finds what is wrong with the judged aspects of the snapshot's one set.
    fn find(snapshot: &Snapshot, judged: JudgedAspects) -> Self {
        let worst_first = snapshot.sets[0]
            .targets()
            .filter(|target| target.condition.is_behind())
            .filter(|target| judged.includes_target(target))
            .sorted_by_key(|target| target.condition.urgency());
        let mut accounts = Vec::new();
        for target in worst_first.take(MAX_PLACES) {
            let state = target.condition.to_string();
            accounts.push(describe_place(target.place, state, &snapshot.directory));
        }
        if accounts.is_empty() {
            return Self::default();
        }

        let set_findings = findings::find(snapshot, std::iter::empty(), Time::now());
        let mut fixes = Vec::new();
        for finding in set_findings
            .into_values()
            .sorted_by_key(|finding| finding.kind)
        {
            if judged.includes_finding(finding.kind)
                && let Some(fix) = finding.fix
            {
                fixes.push(Fix::from(fix));
            }
        }
        if judged.coverage {
            fixes.extend(advise_on_new_accounts(snapshot));
        }
        Self {
            accounts,
            fixes,
            ..Self::default()
        }
    }
}

/// Returns advice for the accounts whose gaps have no finding yet, because they have just joined.
fn advise_on_new_accounts(snapshot: &Snapshot) -> Option<Fix> {
    let set = &snapshot.sets[0];
    let directory = &snapshot.directory;
    let now = Time::now();
    let gaps = set.verdict.coverage.missing_gaps();
    let new_accounts: Vec<String> = gaps
        .map(|gap| &gap.place.account)
        .dedup()
        .filter(|account| set.awaits_automatic_deployment(account, directory, now))
        .map(|account| directory.label(account))
        .collect();
    if new_accounts.is_empty() {
        return None;
    }
    let advice = format!(
        "{} {} only just joined the organization, so AWS may still deploy the set there by itself. \
         Ask again in a few minutes.",
        list(&new_accounts),
        singular_or_plural(new_accounts.len(), "has", "have")
    );
    Some(SetFixes { set, snapshot }.advice(advice).into())
}

fn advice_by_cause(snapshot: &Snapshot) -> HashMap<String, String> {
    let set = &snapshot.sets[0];
    let fixes = SetFixes { set, snapshot };
    let mut advice = HashMap::new();
    for cause in &set.verdict.causes {
        advice.insert(cause.message.clone(), fixes.advice_for_cause(cause));
    }
    advice
}

/// Which kinds of trouble count towards a shortfall.
#[derive(Clone, Copy)]
struct JudgedAspects<'a> {
    /// Instances that are behind.
    rollout: bool,
    /// Instances that are missing.
    coverage: bool,
    /// Current instances whose stacks are gone or broken.
    stacks: bool,
    /// The places whose stacks count, sorted, or `None` if all do.
    stacks_only_in: Option<&'a [Place]>,
}

impl JudgedAspects<'_> {
    /// Counts only what is required. Requiring `current` makes everything count.
    fn from_requirements(required: &[Requirement]) -> Self {
        let requires_current = required.contains(&Requirement::Current);
        Self {
            rollout: requires_current,
            coverage: requires_current || required.contains(&Requirement::Coverage),
            stacks: requires_current || required.contains(&Requirement::Stacks),
            stacks_only_in: None,
        }
    }

    fn includes_target(self, target: &SetTarget) -> bool {
        let places = self.stacks_only_in;
        let is_stack_judged =
            places.is_none_or(|places| places.binary_search(target.place).is_ok());
        match target.condition {
            TargetCondition::Gap(_) => self.coverage,
            TargetCondition::BrokenStack(_) => self.stacks && is_stack_judged,
            TargetCondition::Instance(_) | TargetCondition::Unverified => self.rollout,
        }
    }

    fn includes_finding(self, kind: FindingKind) -> bool {
        match kind {
            FindingKind::RolloutFailed
            | FindingKind::RolloutPartial
            | FindingKind::InstanceInoperable => self.rollout,
            FindingKind::CoverageGap => self.coverage,
            FindingKind::InstanceStackMissing
            | FindingKind::InstanceStackUnhealthy
            | FindingKind::InstanceStackModified => self.stacks,
            _ => false,
        }
    }
}

fn describe_place(place: &Place, state: String, directory: &Directory) -> GateAccount {
    GateAccount {
        account_id: place.account.clone(),
        account_name: directory.account_name(&place.account).map(str::to_owned),
        region: place.region.clone(),
        state,
    }
}
