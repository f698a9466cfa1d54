//! The whole simulated state: accounts, stacks and StackSets, as AWS would hold them.
//!
//! Ids come from a random generator with a fixed seed, so the same steps in the same order always
//! give the same ids.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::stack::EventRow;

pub use super::operation::Operation;
pub use super::place::{PlaceKey, place_key};
pub use super::stack::{Contents, Stack, THE_STACK, USER_INITIATED};
pub use super::stack_set::{HOME_REGION, Instance, StackSet};

/// The id of the organization's management account.
pub const MANAGEMENT_ACCOUNT: &str = "100000000001";
/// The id of the organization's root.
pub const ROOT_ID: &str = "r-demo";

const RANDOM_SEED: u64 = 11;
const ORGANIZATION_AGE_IN_HOURS: i64 = 60 * 24;
/// A new account counts as having joined this long ago, so that Rollcall no longer waits for its
/// automatic deployments.
const TIME_SINCE_JOINING: SignedDuration = SignedDuration::from_hours(1);
const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(2);
const TIME_BETWEEN_EVENTS: SignedDuration = SignedDuration::from_secs(9);
const DEFAULT_TEMPLATE: &str = "Resources:\n  Topic:\n    Type: AWS::SNS::Topic\n";

/// A world that the HTTP server reads while something else changes it.
pub type SharedWorld = Arc<Mutex<World>>;

/// One simulated organization.
pub struct World {
    /// The organization's id.
    pub id: String,
    /// The regions that are enabled in every account.
    pub regions: Vec<String>,
    /// The organizational units (OUs).
    pub units: Vec<Node>,
    /// The accounts, by id.
    pub accounts: BTreeMap<String, Account>,
    /// The stacks of each place, deleted ones included.
    pub stacks: BTreeMap<PlaceKey, Vec<Stack>>,
    pub sets: Vec<StackSet>,
    /// The accounts that are delegated administrators for StackSets.
    pub delegates: BTreeSet<String>,
    /// The accounts in which no role can be assumed.
    pub without_role: BTreeSet<String>,
    /// The places where a service control policy denies every CloudFormation call.
    pub denied_by_policy: BTreeSet<PlaceKey>,
    /// The resource types that a region lacks, each after its region.
    pub lacking_types: BTreeSet<(String, String)>,
    /// Whether every call fails with `ExpiredToken`.
    pub credentials_expired: bool,
    clock: Clock,
    random: fastrand::Rng,
}

/// Where the times of changes come from.
enum Clock {
    /// The world's past is being written, and has come as far as this moment.
    Simulated(Timestamp),
    Real,
}

/// An OU or an account, as a member of the organization's tree.
#[derive(Clone)]
pub struct Node {
    pub id: String,
    pub name: String,
    /// The id of the OU or root that holds it.
    pub parent: String,
}

/// An account of the organization.
pub struct Account {
    pub node: Node,
    pub state: &'static str,
    pub joined: Timestamp,
    /// The value of the account's `team` tag.
    pub team: Option<String>,
}

impl World {
    /// Creates an organization that has only a management account, with its clock 60 days ago.
    pub fn new(regions: &[&str]) -> Self {
        let mut world = Self {
            id: "o-demo012345".to_owned(),
            regions: owned_strings(regions),
            units: Vec::new(),
            accounts: BTreeMap::new(),
            stacks: BTreeMap::new(),
            sets: Vec::new(),
            delegates: BTreeSet::new(),
            without_role: BTreeSet::new(),
            denied_by_policy: BTreeSet::new(),
            lacking_types: BTreeSet::new(),
            credentials_expired: false,
            clock: Clock::Real,
            random: fastrand::Rng::with_seed(RANDOM_SEED),
        };
        world.set_clock_hours_ago(ORGANIZATION_AGE_IN_HOURS);
        world.add_account_with_id(MANAGEMENT_ACCOUNT.to_owned(), "management", ROOT_ID);
        world
    }

    /// Dates the changes that follow from `hours` before the real time.
    pub fn set_clock_hours_ago(&mut self, hours: i64) {
        self.clock = Clock::Simulated(Timestamp::now() - SignedDuration::from_hours(hours));
    }

    /// Dates the changes that follow from `seconds` before the real time.
    pub fn set_clock_seconds_ago(&mut self, seconds: i64) {
        self.clock = Clock::Simulated(Timestamp::now() - SignedDuration::from_secs(seconds));
    }

    /// Gives the changes that follow the real time.
    pub fn use_real_clock(&mut self) {
        self.clock = Clock::Real;
    }

    /// Returns the world's time. Each call moves a simulated clock on a little, so that no two
    /// changes have the same time.
    pub fn now(&mut self) -> Timestamp {
        self.pass_time(CLOCK_TICK);
        match self.clock {
            Clock::Simulated(moment) => moment,
            Clock::Real => Timestamp::now(),
        }
    }

    /// Moves a simulated clock on. Does nothing to the real one.
    pub fn pass_time(&mut self, duration: SignedDuration) {
        if let Clock::Simulated(moment) = &mut self.clock {
            *moment += duration;
        }
    }

    /// Draws the next random UUID.
    pub fn uuid(&mut self) -> String {
        let bytes = self.random.u128(..).to_le_bytes();
        let uuid = uuid::Builder::from_random_bytes(bytes).into_uuid();
        uuid.to_string()
    }

    /// Adds an OU, and returns its id.
    pub fn add_unit(&mut self, name: &str, parent: &str) -> String {
        let id = format!("ou-demo-{:08x}", self.random.u32(..));
        self.units.push(Node {
            id: id.clone(),
            name: name.to_owned(),
            parent: parent.to_owned(),
        });
        id
    }

    /// Adds an active account, and returns its id.
    pub fn add_account(&mut self, name: &str, parent: &str) -> String {
        let id = format!("{:012}", self.random.u64(10_000_000_000..1_000_000_000_000));
        self.add_account_with_id(id, name, parent)
    }

    fn add_account_with_id(&mut self, id: String, name: &str, parent: &str) -> String {
        let account = Account {
            node: Node {
                id: id.clone(),
                name: name.to_owned(),
                parent: parent.to_owned(),
            },
            state: "ACTIVE",
            joined: self.now() - TIME_SINCE_JOINING,
            team: None,
        };
        self.accounts.insert(id.clone(), account);
        id
    }

    /// Returns the account with this id. Panics if there is none.
    pub fn account(&mut self, id: &str) -> &mut Account {
        self.accounts
            .get_mut(id)
            .expect("the scenario names only accounts that it made")
    }

    pub(super) fn is_active_account(&self, id: &str) -> bool {
        self.accounts
            .get(id)
            .is_some_and(|account| account.state == "ACTIVE")
    }

    /// Returns the accounts that a service-managed set reaches when it targets `parent`: those at
    /// any depth below it, apart from the management account.
    pub fn accounts_under(&self, parent: &str) -> Vec<String> {
        let mut accounts = Vec::new();
        self.collect_accounts_under(parent, &mut accounts);
        accounts
    }

    fn collect_accounts_under(&self, parent: &str, accounts: &mut Vec<String>) {
        for account in self.accounts.values() {
            if account.node.parent == parent && account.node.id != MANAGEMENT_ACCOUNT {
                accounts.push(account.node.id.clone());
            }
        }
        for unit in &self.units {
            if unit.parent == parent {
                self.collect_accounts_under(&unit.id, accounts);
            }
        }
    }

    /// Adds a stack that was created successfully.
    pub fn add_stack(&mut self, place: &PlaceKey, name: &str, contents: &Contents) -> &mut Stack {
        let (account, region) = place;
        let uuid = self.uuid();
        let mut contents = contents.clone();
        for (_, value) in &mut contents.exports {
            let digits = format!("{:017x}", self.random.u64(..));
            *value = value.replace("{place}", &digits);
        }
        let stack = Stack {
            id: format!("arn:aws:cloudformation:{region}:{account}:stack/{name}/{uuid}"),
            name: name.to_owned(),
            status: "CREATE_COMPLETE",
            created: self.now(),
            contents,
            ..Stack::default()
        };
        let stacks = self.stacks.entry(place.clone()).or_default();
        stacks.push_mut(stack)
    }

    /// Adds a stack that is nested in another under `logical_id`, and returns its ARN.
    pub fn nest(
        &mut self,
        place: &PlaceKey,
        parent_id: &str,
        logical_id: &str,
        template: &str,
    ) -> String {
        let parent = self.stack(place, parent_id).clone();
        let name = format!("{}-{logical_id}-1A2B3C", parent.name);
        let nested = self.add_stack(place, &name, &Contents::default());
        nested.created = parent.created;
        nested.root = Some(parent.root.unwrap_or(parent.id));
        nested.template = template.to_owned();
        let nested_id = nested.id.clone();

        let resource = format!("{logical_id} {nested_id}");
        self.stack(place, parent_id)
            .record_event(parent.created, &resource, "CREATE_COMPLETE", "");
        nested_id
    }

    /// Nests a stack in each stack of a set.
    pub fn nest_in_every_stack(&mut self, set_index: usize, logical_id: &str, template: &str) {
        for (place, instance) in self.sets[set_index].instances.clone() {
            if let Some(stack_id) = &instance.stack_id
                && self.stack(&place, stack_id).is_live()
            {
                self.nest(&place, stack_id, logical_id, template);
            }
        }
    }

    /// Finds a stack by its ARN, or by its name if it is live.
    pub fn find_stack(&mut self, place: &PlaceKey, name_or_id: &str) -> Option<&mut Stack> {
        self.stacks
            .get_mut(place)?
            .iter_mut()
            .find(|stack| stack.id == name_or_id || (stack.name == name_or_id && stack.is_live()))
    }

    /// Like [`Self::find_stack`], but panics if there is no such stack.
    pub fn stack(&mut self, place: &PlaceKey, name_or_id: &str) -> &mut Stack {
        self.find_stack(place, name_or_id)
            .expect("the scenario names only stacks that it made")
    }

    /// Returns a set's instance in `place`. Panics if there is none.
    pub fn instance(&mut self, set_index: usize, place: &PlaceKey) -> &mut Instance {
        self.sets[set_index]
            .instances
            .get_mut(place)
            .expect("an operation reaches only instances that exist")
    }

    /// Returns the stack of a set's instance in `place`. Panics if there is none.
    pub fn member_stack(&mut self, set_index: usize, place: &PlaceKey) -> &mut Stack {
        let instance = &self.sets[set_index].instances[place];
        let stack_id = instance.stack_id.clone().unwrap_or_default();
        self.stack(place, &stack_id)
    }

    /// Adds a set that has no instances yet, and returns its index in `sets`. A set without
    /// `targets` is self-managed.
    pub fn add_set(&mut self, name: &str, targets: &[&str], regions: &[&str]) -> usize {
        let id = format!("{name}:{}", self.uuid());
        self.sets.push(StackSet {
            id,
            name: name.to_owned(),
            administrator: MANAGEMENT_ACCOUNT.to_owned(),
            targets: owned_strings(targets),
            regions: owned_strings(regions),
            template: DEFAULT_TEMPLATE.to_owned(),
            ..StackSet::default()
        });
        self.sets.len() - 1
    }

    /// Adds events to a stack, a few seconds apart. The last row that is about the stack itself
    /// sets the stack's status.
    pub fn record_stack_events(&mut self, place: &PlaceKey, name_or_id: &str, rows: &[EventRow]) {
        for &(resource, status, reason) in rows {
            self.pass_time(TIME_BETWEEN_EVENTS);
            let now = self.now();
            let stack = self.stack(place, name_or_id);
            stack.record_event(now, resource, status, reason);
        }
    }
}

fn owned_strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}
