//! Judges whether anything is wrong in one account.

use std::fmt::Display;

use super::account_findings::AccountFindings;
use super::links::SetLinks;
use super::verdicts::Snapshot;
use crate::assess::blind_spots::{BlindSpot, Topic};
use crate::assess::organization::{PlaceInventory, StackRef};
use crate::assess::stack::health::Health;
use crate::assess::stack::nested::has_busy_root;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::members::StackCheck;
use crate::assess::stackset::target::{SetTarget, TargetState};
use crate::model::words::{list, singular_or_plural};
use crate::model::{AccountId, Place, ReadState, Region, Time, own_enum};

own_enum!(
    /// Whether anything is wrong in an account. The values are listed worst first.
    AccountVerdict { Problems, Unverified, Ok }
);

/// Everything that an account's verdict rests on. The lists hold the names of sets.
#[derive(Debug, Default)]
pub struct AccountReport<'a> {
    /// The sets whose instance here is missing or behind, or has a broken stack.
    pub behind: Vec<&'a str>,
    /// The sets whose instance or stack here has drifted.
    pub drifted: Vec<&'a str>,
    /// The number of critical and warning findings about the account's own stacks, muted or not.
    pub stack_findings: usize,
    /// The stuck stacks that are nested or belong to a set. Neither their roots nor their instances
    /// need show that. Any other stuck stack has a finding of its own.
    pub stuck_stacks: Vec<StackRef>,
    /// The sets whose instance here is running or pending.
    pub deploying: Vec<&'a str>,
    /// The sets that have a current instance here whose stack Rollcall could not verify.
    pub unverified: Vec<&'a str>,
    /// The sets whose finding about drift still covers the account, although AWS has forgotten the
    /// result that opened it.
    pub awaiting_drift_check: Vec<&'a str>,
    /// The sets that leave the account out on purpose, each with the reason.
    pub left_out: Vec<(&'a str, &'a str)>,
    /// The sets that have no instance here, and of which it is not known where they should be.
    pub of_unknown_coverage: Vec<&'a str>,
    /// The number of sets that have a current instance here.
    pub current: usize,
    /// Whether the stacks of at least one region could be read. That is not so if the account is
    /// closed or is excluded by the settings.
    pub has_readable_region: bool,
    /// The widest blind spot that could hide a problem in the account.
    pub blind_spot: Option<&'a BlindSpot>,
}

impl<'a> AccountReport<'a> {
    /// Collects the report. The caller supplies `findings`, because a snapshot has none.
    pub fn new(id: &'a AccountId, snapshot: &'a Snapshot, findings: &AccountFindings) -> Self {
        let mut inventories = snapshot.inventories.in_account(id).iter();
        let mut report = Self {
            stack_findings: findings.stack_finding_count(id),
            stuck_stacks: find_stuck_stacks(snapshot, id),
            has_readable_region: inventories.any(|inventory| inventory.observed.read.is_ok()),
            blind_spot: snapshot.blind_spots.affecting(Topic::Account(id)).next(),
            ..Self::default()
        };
        for (set, links) in snapshot.sets.iter().zip(&snapshot.links.by_set) {
            let set_name = set.summary.name.as_str();
            let targets: Vec<SetTarget> = set.targets_in(id).collect();
            report.add_targets(set_name, &targets);
            if targets.is_empty() && set.verdict.coverage.obstacle.is_some() {
                report.of_unknown_coverage.push(set_name);
            }
            if has_drifted_in(id, set, links, snapshot) {
                report.drifted.push(set_name);
            } else if findings.has_open_drift(id, &set.summary.id) {
                report.awaiting_drift_check.push(set_name);
            }
        }
        report
    }

    /// Adds one set, given its targets in this account. The set can land in several lists,
    /// because its regions may differ.
    fn add_targets(&mut self, set_name: &'a str, targets: &[SetTarget<'a>]) {
        if targets.iter().any(|target| target.condition.is_behind()) {
            self.behind.push(set_name);
        }
        if targets.iter().any(|target| target.condition.is_deploying()) {
            self.deploying.push(set_name);
        }
        if targets
            .iter()
            .any(|target| target.check == Some(StackCheck::Unverified))
        {
            self.unverified.push(set_name);
        }
        if targets
            .iter()
            .any(|target| target.state == TargetState::Current)
        {
            self.current += 1;
        }
        let excluded = targets
            .iter()
            .find(|target| target.state == TargetState::Excluded);
        if let Some(reason) = excluded.and_then(|target| target.reason) {
            self.left_out.push((set_name, reason));
        }
    }

    /// Returns the verdict. A known problem is reported whatever else is unknown, but `Ok` needs
    /// everything to have been read and to be at rest.
    pub fn verdict(&self) -> AccountVerdict {
        let has_problems = !self.behind.is_empty()
            || !self.drifted.is_empty()
            || !self.stuck_stacks.is_empty()
            || self.stack_findings > 0;
        if has_problems {
            return AccountVerdict::Problems;
        }
        let was_fully_read = self.has_readable_region && self.blind_spot.is_none();
        let is_settled = self.deploying.is_empty()
            && self.unverified.is_empty()
            && self.awaiting_drift_check.is_empty();
        if was_fully_read && is_settled {
            AccountVerdict::Ok
        } else {
            AccountVerdict::Unverified
        }
    }
}

/// Says that an account's verdict leaves out the sets in [`AccountReport::of_unknown_coverage`].
pub fn describe_unknown_coverage(set_names: &[impl Display]) -> Option<String> {
    if set_names.is_empty() {
        return None;
    }
    Some(format!(
        "It has no instance of {}. Rollcall cannot tell whether it should, because it does not \
         know where {}.",
        list(set_names),
        singular_or_plural(set_names.len(), "that set belongs", "those sets belong")
    ))
}

/// Returns the names of the sets that an account lacks, and that AWS may still deploy to it by
/// itself because the account has only just joined.
pub fn awaited_sets<'a>(id: &AccountId, snapshot: &'a Snapshot, now: Time) -> Vec<&'a str> {
    let mut names = Vec::new();
    for set in &snapshot.sets {
        if set.awaits_automatic_deployment(id, &snapshot.directory, now)
            && set
                .targets_in(id)
                .any(|target| target.state == TargetState::Missing)
        {
            names.push(set.summary.name.as_str());
        }
    }
    names
}

/// Explains why no finding is open for the [`awaited_sets`] of an account.
pub fn describe_awaited_sets(set_names: &[impl Display]) -> Option<String> {
    if set_names.is_empty() {
        return None;
    }
    Some(format!(
        "It has only just joined the organization, so AWS may still deploy {} to it by itself.",
        list(set_names)
    ))
}

/// Whether the last drift check of the set, or of its stack, found drift in this place.
pub fn has_drifted_at(place: &Place, set_index: usize, snapshot: &Snapshot) -> bool {
    let set = &snapshot.sets[set_index];
    let instance_index = set.data().and_then(|data| data.instance_index(place));
    let drifted_instances = &set.verdict.drifted_indexes;
    if instance_index.is_some_and(|index| drifted_instances.binary_search(&index).is_ok()) {
        return true;
    }
    let links = &snapshot.links.by_set[set_index];
    let inventory_index = snapshot.inventories.index_of(place);
    inventory_index.is_some_and(|index| links.has_drift_in(index..index + 1))
}

/// Returns the regions of an account that a policy closes to Rollcall, and in which nothing is
/// known to be. They are no blind spot, so a verdict leaves them out.
pub fn closed_regions(snapshot: &Snapshot, account: &AccountId) -> Vec<Region> {
    let inventories = snapshot.inventories.in_account(account).iter();
    inventories
        .filter(|inventory| is_closed_and_left_out(snapshot, inventory))
        .map(|inventory| inventory.place.region.clone())
        .collect()
}

/// Whether the place is in one of its account's [`closed_regions`].
pub fn is_closed_and_left_out(snapshot: &Snapshot, inventory: &PlaceInventory) -> bool {
    inventory.observed.read.state == ReadState::RegionDenied
        && snapshot.inventory_completeness(inventory).is_complete()
}

/// Finds the account's stuck stacks that are nested or belong to a set.
fn find_stuck_stacks(snapshot: &Snapshot, account: &AccountId) -> Vec<StackRef> {
    let mut stuck_stacks = Vec::new();
    for inventory_index in snapshot.inventories.indexes_of_account(account) {
        let inventory = &snapshot.inventories.all[inventory_index];
        for (stack_index, stack) in inventory.stacks().iter().enumerate() {
            let is_stuck = Health::from_status(&stack.status) == Health::Stuck;
            if !is_stuck || has_busy_root(inventory, stack) {
                continue;
            }
            let stack_ref = StackRef {
                inventory_index,
                stack_index,
            };
            if stack.root_id.is_some() || snapshot.owner(stack_ref).is_some() {
                stuck_stacks.push(stack_ref);
            }
        }
    }
    stuck_stacks
}

/// Whether a check of one of the set's stacks, or of the set itself, found drift in the account.
fn has_drifted_in(
    account: &AccountId,
    set: &AssessedSet,
    links: &SetLinks,
    snapshot: &Snapshot,
) -> bool {
    if links.has_drift_in(snapshot.inventories.indexes_of_account(account)) {
        return true;
    }
    let mut instance_indexes = set.indexes_of_account(account);
    instance_indexes.any(|index| set.verdict.drifted_indexes.binary_search(&index).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::findings::find;
    use crate::assess::fixture::*;
    use crate::model::DriftStatus;

    /// Returns the verdict on account 1, which has no findings about its own stacks.
    fn verdict(world: &World) -> AccountVerdict {
        let no_findings = AccountFindings::default();
        AccountReport::new(&account_id(1), &world.snapshot(), &no_findings).verdict()
    }

    /// Returns a world in which account 1 is fine, although the set failed in account 2.
    fn healthy_world() -> World {
        World::from_instances(&[CURRENT, FAILED])
    }

    #[test]
    fn a_stack_that_was_gone_stays_a_problem_until_it_is_seen_again() {
        let mut gone =
            World::from_instances(&[CURRENT]).after_operation(operation("UPDATE", "SUCCEEDED"));
        gone.set_stacks(1, Vec::new());
        assert_eq!(verdict(&gone), AccountVerdict::Problems);

        let unreadable =
            gone.with_change(|world| world.inventory_read_mut(1).state = ReadState::Denied);
        assert_eq!(verdict(&unreadable), AccountVerdict::Problems);

        let running = operation("CREATE", "RUNNING");
        let deploying_elsewhere = gone.with_change(|world| world.set.operations.insert(0, running));
        assert_eq!(verdict(&deploying_elsewhere), AccountVerdict::Problems);
    }

    #[test]
    fn trouble_in_another_account_does_not_count() {
        let mut world = healthy_world();
        assert_eq!(verdict(&world), AccountVerdict::Ok);

        *world.inventory_read_mut(2) = failed_read(ReadState::Denied);
        assert_eq!(verdict(&world), AccountVerdict::Ok);
    }

    #[test]
    fn an_instance_that_is_behind_or_missing_is_a_problem() {
        let behind = World::from_instances(&[PENDING]);
        assert_eq!(verdict(&behind), AccountVerdict::Problems);

        let missing = World::new(1);
        assert_eq!(verdict(&missing), AccountVerdict::Problems);
    }

    #[test]
    fn a_deleted_stack_is_a_problem() {
        let mut world = healthy_world();
        world.set_stacks(1, Vec::new());
        assert_eq!(verdict(&world), AccountVerdict::Problems);
    }

    /// Returns a world in which account 1 has a stuck stack that is nested in the set's stack.
    fn world_with_stuck_nested_stack(root_status: &str) -> World {
        let root = stack("member", root_status);
        let mut nested = stack("member-Cdn", "UPDATE_ROLLBACK_FAILED");
        nested.root_id = Some(root.id.clone());
        let mut world = healthy_world();
        world.set_stacks(1, vec![root, nested]);
        world
    }

    #[test]
    fn a_stuck_nested_stack_under_a_healthy_root_is_a_problem() {
        let world = world_with_stuck_nested_stack("UPDATE_COMPLETE");
        assert_eq!(verdict(&world), AccountVerdict::Problems);
    }

    #[test]
    fn a_nested_stack_is_not_called_stuck_while_its_root_is_busy() {
        let world = world_with_stuck_nested_stack("UPDATE_ROLLBACK_IN_PROGRESS");
        assert_eq!(verdict(&world), AccountVerdict::Unverified);
    }

    #[test]
    fn a_region_is_closed_only_if_nothing_is_known_to_be_there() {
        let mut world = World::new(2).with_instances(&[CURRENT]);
        world.set_stacks(2, Vec::new());
        *world.inventory_read_mut(1) = failed_read(ReadState::RegionDenied);
        *world.inventory_read_mut(2) = failed_read(ReadState::RegionDenied);
        let snapshot = world.snapshot();

        assert!(closed_regions(&snapshot, &account_id(1)).is_empty());
        assert_eq!(closed_regions(&snapshot, &account_id(2)), [place(2).region]);
    }

    #[test]
    fn drift_is_a_problem() {
        let mut world = healthy_world();
        world.instance_mut(1).drift.status = DriftStatus::Drifted;
        assert_eq!(verdict(&world), AccountVerdict::Problems);
    }

    #[test]
    fn an_account_that_was_not_fully_read_is_unverified() {
        let unread_targets =
            healthy_world().with_change(|world| world.set.targets_error = partial_failure());
        assert_eq!(verdict(&unread_targets), AccountVerdict::Unverified);

        let unread_stacks = healthy_world().with_change(|world| world.inventories.clear());
        assert_eq!(verdict(&unread_stacks), AccountVerdict::Unverified);
    }

    #[test]
    fn an_account_that_is_changing_is_unverified() {
        let mut being_deleted = healthy_world();
        being_deleted.set_stacks(1, vec![stack("member", "DELETE_IN_PROGRESS")]);
        assert_eq!(verdict(&being_deleted), AccountVerdict::Unverified);

        let deploying =
            World::from_instances(&[RUNNING]).after_operation(operation("UPDATE", "RUNNING"));
        assert_eq!(verdict(&deploying), AccountVerdict::Unverified);
    }

    #[test]
    fn a_finding_about_a_stack_is_a_problem_despite_a_blind_spot() {
        let mut world = healthy_world();
        let dead_stack = stack("app", "ROLLBACK_COMPLETE");
        world.set_stacks(1, vec![dead_stack, stack("member", "CREATE_COMPLETE")]);
        world.set_read = failed_read(ReadState::Error);
        let snapshot = world.snapshot();
        let findings = AccountFindings::new(find(&snapshot, std::iter::empty(), NOW).values());

        let verdict = AccountReport::new(&account_id(1), &snapshot, &findings).verdict();

        assert_eq!(verdict, AccountVerdict::Problems);
    }
}
