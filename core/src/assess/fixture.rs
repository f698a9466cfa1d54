//! Builds test data. A [`World`] is the smallest organization that a unit test can judge: some
//! accounts in one OU and one region, and one set.
//!
//! Tests refer to accounts by number. Account 0 is the management account.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::snapshot::Snapshot;
use super::stackset::declarations::Declarations;
use crate::model::*;

/// The time at which a world is read.
pub const NOW: Time = Time::from_millis(1_800_000_000_000);
/// The only region of a world.
pub const REGION: &str = "us-east-1";
/// The suffix in the name of a set's stack, `StackSet-<set>-<uuid>`.
pub const UUID: &str = "0b9e3c1a-7c5d-4e8f-9a21-3f6d5c4b2a10";

/// An instance's status and detailed status.
pub type Statuses = (&'static str, &'static str);
pub const CURRENT: Statuses = ("CURRENT", "SUCCEEDED");
pub const FAILED: Statuses = ("OUTDATED", "FAILED");
pub const CANCELLED: Statuses = ("OUTDATED", "CANCELLED");
pub const PENDING: Statuses = ("OUTDATED", "PENDING");
pub const RUNNING: Statuses = ("OUTDATED", "RUNNING");
pub const INOPERABLE: Statuses = ("INOPERABLE", "INOPERABLE");

/// An organization whose facts a test can edit before it takes a snapshot.
#[derive(Clone)]
pub struct World {
    /// The accounts, in order of number.
    pub accounts: Vec<Account>,
    /// The summary of the world's main set, which is called `baseline`.
    pub summary: SetSummary,
    /// The document of the main set.
    pub set: StackSet,
    /// Further sets. A set without a document is listed but has not been read.
    pub other_sets: Vec<(SetSummary, Option<StackSet>)>,
    pub inventories: BTreeMap<Place, Observed<Inventory>>,
    /// The latest read of the tree.
    pub organization_read: LatestRead,
    /// The latest read of the list of sets.
    pub list_read: LatestRead,
    /// The latest read of the main set.
    pub set_read: LatestRead,
}

impl World {
    /// Returns a world whose set targets all member accounts, and has no instances yet.
    pub fn new(member_accounts: usize) -> Self {
        let ou_target = OuTarget {
            ou: "ou-work".into(),
            regions: vec![REGION.into()],
        };
        Self {
            accounts: (0..=member_accounts).map(account).collect(),
            summary: summary("baseline"),
            set: StackSet {
                definition: Definition {
                    template_summary: Some(TemplateSummary::default()),
                    ..Definition::default()
                },
                targets: Some(vec![ou_target]),
                ..StackSet::default()
            },
            other_sets: Vec::new(),
            inventories: BTreeMap::new(),
            organization_read: LatestRead::succeeded(NOW),
            list_read: LatestRead::succeeded(NOW),
            set_read: LatestRead::succeeded(NOW),
        }
    }

    /// Returns a world with one member account and one instance for each of `statuses`.
    pub fn from_instances(statuses: &[Statuses]) -> Self {
        Self::new(statuses.len()).with_instances(statuses)
    }

    /// Gives accounts 1, 2 and so on an instance each, with these statuses and a healthy stack.
    pub fn with_instances(mut self, statuses: &[Statuses]) -> Self {
        let mut instances = Vec::new();
        for (number, (status, detailed_status)) in (1..).zip(statuses) {
            instances.push(instance(number, REGION, status, detailed_status));
            self.set_stacks(number, vec![stack("member", "CREATE_COMPLETE")]);
        }
        self.set.instances = Arc::new(instances);
        self
    }

    /// Adds `operation` as the set's newest, and as the last one to have reached every instance.
    pub fn after_operation(mut self, operation: Operation) -> Self {
        for instance in Arc::make_mut(&mut self.set.instances) {
            instance.last_operation = Some(operation.id.clone());
        }
        self.set.operations.insert(0, operation);
        self
    }

    /// Returns a copy of the world to which `change` has been applied.
    pub fn with_change(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut world = self.clone();
        change(&mut world);
        world
    }

    /// Returns the instance that `with_instances` gave to the account with this number.
    pub fn instance_mut(&mut self, account: usize) -> &mut Instance {
        &mut Arc::make_mut(&mut self.set.instances)[account - 1]
    }

    /// Replaces the account's inventory with one that has these stacks and no exports.
    pub fn set_stacks(&mut self, account: usize, stacks: Vec<Stack>) {
        let inventory = Inventory {
            stacks: stacks.into(),
            ..Inventory::default()
        };
        self.set_inventory(account, inventory);
    }

    /// Replaces the account's inventory, as if it had just been read.
    pub fn set_inventory(&mut self, account: usize, mut inventory: Inventory) {
        inventory.stacks_mut().sort_by(|a, b| a.name.cmp(&b.name));
        self.inventories
            .insert(place(account), freshly_read(inventory));
    }

    /// Returns the latest read of the account's inventory.
    pub fn inventory_read_mut(&mut self, account: usize) -> &mut LatestRead {
        &mut self.inventories.entry(place(account)).or_default().read
    }

    /// Returns the facts that a collector would have after reading this world.
    pub fn facts(&self) -> Facts {
        let mut summaries = vec![self.summary.clone()];
        let mut stacksets = BTreeMap::new();
        for (summary, set) in &self.other_sets {
            summaries.push(summary.clone());
            if let Some(set) = set {
                stacksets.insert(summary.id.clone(), freshly_read(set.clone()));
            }
        }
        let main_set = observed_with_read(self.set.clone(), &self.set_read);
        stacksets.insert(self.summary.id.clone(), main_set);
        let set_list = observed_with_read(summaries, &self.list_read);

        Facts {
            organization: observed_with_read(self.organization(), &self.organization_read),
            regions: BTreeMap::new(),
            set_lists: BTreeMap::from([(admin_place(), set_list)]),
            stacksets,
            inventories: self.inventories.clone(),
        }
    }

    /// Judges the world with default settings.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(&self.facts(), &Declarations::default(), None)
    }

    fn organization(&self) -> Organization {
        let unit = OrganizationalUnit {
            id: "ou-work".into(),
            name: "Work".into(),
            parent: "r-root".into(),
        };
        Organization {
            id: "o-test".into(),
            management_account: account_id(0),
            root: "r-root".into(),
            units: vec![unit],
            accounts: self.accounts.clone(),
            ..Organization::default()
        }
    }
}

/// Returns `data` as the result of a read that has just succeeded.
pub fn freshly_read<T>(data: T) -> Observed<T> {
    observed_with_read(data, &LatestRead::succeeded(NOW))
}

fn observed_with_read<T>(data: T, read: &LatestRead) -> Observed<T> {
    Observed {
        data: Some(Arc::new(data)),
        read: read.clone(),
    }
}

/// Returns a read that succeeded an hour ago, and has just failed for the first time.
pub fn failed_read(state: ReadState) -> LatestRead {
    LatestRead {
        state,
        error: Some("down".to_owned()),
        tried_at: Some(NOW),
        failing_since: Some(NOW),
        ..LatestRead::succeeded(NOW - HOUR)
    }
}

/// A change to a world, for use in a table of test cases.
pub type WorldEdit = fn(&mut World);

/// Returns a value for a field such as `targets_error`, which says that the part could not be read.
pub fn partial_failure() -> Option<PartialFailure> {
    Some(PartialFailure {
        call: Some("ListSomething".into()),
        message: "down".to_owned(),
        since: Some(NOW),
    })
}

/// Returns the place from which a world's sets are administered.
pub fn admin_place() -> AdminPlace {
    AdminPlace {
        account: account_id(0),
        region: REGION.into(),
        as_delegate: false,
    }
}

/// Returns the summary of a service-managed set whose id is `<name>:1`.
pub fn summary(name: &str) -> SetSummary {
    SetSummary {
        id: format!("{name}:1").as_str().into(),
        name: name.into(),
        description: None,
        permission_model: PermissionModel::ServiceManaged,
        auto_deployment: None,
        queues_operations: false,
        drift: Drift::default(),
    }
}

/// Returns the id of the account with this number.
pub fn account_id(number: usize) -> AccountId {
    format!("{number:012}").as_str().into()
}

/// Returns the place of the account with this number, in the world's only region.
pub fn place(number: usize) -> Place {
    Place {
        account: account_id(number),
        region: REGION.into(),
    }
}

/// Returns an active account in the OU `/Work`, named `team-<number>`.
pub fn account(number: usize) -> Account {
    Account {
        id: account_id(number),
        name: format!("team-{number}").into(),
        state: AccountState::Active,
        parent: "ou-work".into(),
        joined_at: None,
    }
}

/// Returns an instance in the account with this number, whose stack is called `member`.
pub fn instance(number: usize, region: &str, status: &str, detailed_status: &str) -> Instance {
    Instance {
        place: Place {
            account: account_id(number),
            region: region.into(),
        },
        status: status.into(),
        detailed_status: Some(detailed_status.into()),
        reason: None,
        stack_id: Some(stack("member", "").id),
        target_ou: None,
        last_operation: None,
        drift: Drift::default(),
    }
}

/// Returns a stack that was created a day ago.
pub fn stack(name: &str, status: &str) -> Stack {
    Stack {
        id: format!("arn:stack/{name}/1").into(),
        name: name.into(),
        status: status.into(),
        reason: None,
        created_at: NOW - DAY,
        updated_at: None,
        deleted_at: None,
        resumed_after: None,
        root_id: None,
        parameters: Vec::new().into(),
        drift: Drift::default(),
        refusal: None,
        is_protected: None,
        template: None,
    }
}

/// Returns an export of the stack `stack_name`. `importers` is `None` if they are unread.
pub fn export(name: &str, stack_name: &str, importers: Option<&[&str]>) -> Export {
    let importers = importers.map(|names| names.iter().map(Text::new).collect());
    Export {
        name: name.into(),
        value: "value".into(),
        stack_name: stack_name.into(),
        importers,
        has_old_importers: false,
    }
}

/// Returns an operation without details that began a minute ago. Its id is `<action>-<status>`.
pub fn operation(action: &str, status: &str) -> Operation {
    let mut operation = Operation {
        id: format!("{action}-{status}").into(),
        action: action.into(),
        status: status.into(),
        reason: None,
        created_at: NOW - MINUTE,
        ended_at: None,
        failed_instances: None,
        preferences: None,
        request: None,
        outcome: None,
        dequeued_at: None,
    };
    if !operation.is_active() {
        operation.ended_at = Some(NOW - MINUTE);
    }
    operation
}

/// How many accounts of an operation have each result.
#[derive(Default)]
pub struct ResultCounts {
    succeeded: usize,
    failed: usize,
    cancelled: usize,
    running: usize,
    pending: usize,
}

/// Returns counts that are all zero. A test names the others, as in `result_counts().failed(1)`.
pub fn result_counts() -> ResultCounts {
    ResultCounts::default()
}

impl ResultCounts {
    pub fn succeeded(self, succeeded: usize) -> Self {
        Self { succeeded, ..self }
    }

    pub fn failed(self, failed: usize) -> Self {
        Self { failed, ..self }
    }

    pub fn cancelled(self, cancelled: usize) -> Self {
        Self { cancelled, ..self }
    }

    pub fn running(self, running: usize) -> Self {
        Self { running, ..self }
    }

    pub fn pending(self, pending: usize) -> Self {
        Self { pending, ..self }
    }
}

/// Returns an UPDATE in one region, with these results.
pub fn update_operation(
    status: &str,
    preferences: Preferences,
    results: ResultCounts,
) -> Operation {
    let tally = RegionTally {
        region: REGION.into(),
        succeeded: results.succeeded,
        failed: results.failed,
        cancelled: results.cancelled,
        running: results.running,
        pending: results.pending,
    };
    let outcome = OperationOutcome {
        accounts: tally.accounts(),
        is_final: tally.unfinished() == 0,
        regions: vec![tally],
        ..OperationOutcome::default()
    };
    Operation {
        failed_instances: Some(results.failed),
        preferences: Some(preferences),
        outcome: Some(outcome),
        ..operation("UPDATE", status)
    }
}

/// Returns one result with each of `statuses`, for accounts 1, 2 and so on.
pub fn operation_results(statuses: &[&str]) -> Vec<OperationResult> {
    let mut results = Vec::new();
    for (number, &status) in (1..).zip(statuses) {
        results.push(OperationResult {
            place: place(number),
            status: status.into(),
            reason: None,
            gate_reason: None,
        });
    }
    results
}

/// Returns preferences with this failure tolerance and concurrency. Each is a count such as `"3"`,
/// a percentage such as `"10%"`, or `""` to leave it unset. A concurrency that ends in `" soft"`
/// also selects the soft concurrency mode.
pub fn preferences(tolerance: &str, concurrency: &str) -> Preferences {
    let (concurrency, concurrency_mode) = match concurrency.strip_suffix(" soft") {
        Some(amount) => (amount, Some(ConcurrencyMode::SoftFailureTolerance)),
        None => (concurrency, None),
    };
    Preferences {
        failure_tolerance_count: tolerance.parse().ok(),
        failure_tolerance_percentage: parse_percentage(tolerance),
        max_concurrent_count: concurrency.parse().ok(),
        max_concurrent_percentage: parse_percentage(concurrency),
        concurrency_mode,
        ..Preferences::default()
    }
}

fn parse_percentage(text: &str) -> Option<u32> {
    let digits = text.strip_suffix('%')?;
    Some(digits.parse().unwrap())
}

/// Returns the configuration of a property test that runs the same cases every time.
#[cfg(test)]
pub fn seeded_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2026);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
