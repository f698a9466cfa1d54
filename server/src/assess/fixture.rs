//! The smallest organization that a unit test can judge: accounts in one OU and one region, and one set.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::coverage::Declarations;
use super::survey::Survey;
use crate::model::*;

pub const NOW: Time = Time::from_millis(1_800_000_000_000);
pub const REGION: &str = "us-east-1";

pub struct World {
    accounts: usize,
    pub summary: SetSummary,
    pub set: StackSet,
    pub set_read: Read,
    pub inventories: BTreeMap<Place, Observed<Inventory>>,
}

impl World {
    pub fn new(accounts: usize) -> Self {
        let summary = SetSummary {
            id: "baseline:1".into(),
            name: "baseline".into(),
            description: None,
            permission_model: PermissionModel::ServiceManaged,
            auto_deployment: None,
            drift: Drift::default(),
        };
        let targets = Some(vec![Target { ou: "ou-work".into(), regions: vec![REGION.into()] }]);
        Self {
            accounts,
            summary,
            set: StackSet { targets, ..StackSet::default() },
            set_read: Read::succeeded(NOW),
            inventories: BTreeMap::new(),
        }
    }

    /// One for each account in turn, each with a healthy stack.
    pub fn with_instances(mut self, statuses: &[(&str, &str)]) -> Self {
        let instances = (1..).zip(statuses).map(|(n, (status, detailed))| instance(n, REGION, status, detailed));
        self.set.instances = Arc::new(instances.collect());
        (1..=statuses.len()).for_each(|n| self.stacks(n, vec![stack("member", "CREATE_COMPLETE")]));
        self
    }

    pub fn stacks(&mut self, account: usize, stacks: Vec<Stack>) {
        self.inventory(account, Inventory { stacks, exports: Vec::new() });
    }

    pub fn inventory(&mut self, account: usize, inventory: Inventory) {
        self.inventories.insert(place(account), seen(inventory));
    }

    pub fn survey(&self) -> Survey {
        let organization = Organization {
            id: "o-test".into(),
            management_account: id(0),
            root: "r-root".into(),
            units: vec![OrganizationalUnit { id: "ou-work".into(), name: "Work".into(), parent: "r-root".into() }],
            accounts: (0..=self.accounts).map(account).collect(),
            ..Organization::default()
        };
        let route = Route { account: id(0), region: REGION.into(), as_delegate: false };
        let facts = Facts {
            organization: seen(organization),
            regions: BTreeMap::new(),
            set_lists: [(route, seen(vec![self.summary.clone()]))].into(),
            stacksets: [(self.summary.id.clone(), Observed { read: self.set_read.clone(), ..seen(self.set.clone()) })]
                .into(),
            inventories: self.inventories.clone(),
        };
        Survey::new(&facts, &Declarations::new(), None)
    }
}

fn seen<T>(data: T) -> Observed<T> {
    Observed { data: Some(Arc::new(data)), read: Read::succeeded(NOW) }
}

pub fn id(n: usize) -> AccountId {
    format!("{n:012}").as_str().into()
}

pub fn place(n: usize) -> Place {
    Place { account: id(n), region: REGION.into() }
}

pub fn account(n: usize) -> Account {
    Account {
        id: id(n),
        name: format!("team-{n}").into(),
        state: AccountState::Active,
        parent: "ou-work".into(),
        joined_at: None,
    }
}

pub fn instance(n: usize, region: &str, status: &str, detailed: &str) -> Instance {
    Instance {
        place: Place { account: id(n), region: region.into() },
        status: status.into(),
        detailed_status: Some(detailed.into()),
        reason: None,
        stack_id: Some(stack("member", "").id),
        target_ou: None,
        last_operation: None,
        drift: Drift::default(),
    }
}

pub fn stack(name: &str, status: &str) -> Stack {
    Stack { id: format!("arn:stack/{name}/1").into(), name: name.into(), status: status.into(), ..Stack::default() }
}

pub fn export(name: &str, stack: &str, importers: Option<&[&str]>) -> Export {
    let importers = importers.map(|names| names.iter().copied().map(Text::from).collect());
    Export { name: name.into(), value: "value".into(), stack_name: stack.into(), importers }
}

pub fn operation(action: &str, status: &str) -> Operation {
    Operation {
        id: format!("{action}-{status}").into(),
        action: action.into(),
        status: status.into(),
        reason: None,
        created_at: NOW - MINUTE,
        ended_at: (status != "RUNNING").then_some(NOW - MINUTE),
        failed_instances: None,
        preferences: None,
        request: None,
        outcome: None,
    }
}

/// Each is empty, a count or a percentage; `concurrent` may end in ` soft`.
pub fn preferences(tolerated: &str, concurrent: &str) -> Preferences {
    let amount = |text: &str| (text.parse().ok(), text.strip_suffix('%').map(|share| share.parse().unwrap()));
    let (failure_tolerance_count, failure_tolerance_percentage) = amount(tolerated);
    let (max_concurrent_count, max_concurrent_percentage) = amount(concurrent.trim_end_matches(" soft"));
    Preferences {
        failure_tolerance_count,
        failure_tolerance_percentage,
        max_concurrent_count,
        max_concurrent_percentage,
        concurrency_mode: concurrent.ends_with(" soft").then_some(ConcurrencyMode::SoftFailureTolerance),
        ..Preferences::default()
    }
}

/// Property tests that run the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2026);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
