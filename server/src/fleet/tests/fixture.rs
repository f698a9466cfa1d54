//! Builds the fleets and queries that the tests use.

use std::sync::Arc;

use rollcall_core::assess::findings::find;
use rollcall_core::assess::fixture::{
    CURRENT, FAILED, NOW, World, account_id, export, failed_read, stack,
};
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::declarations::Declarations;
use rollcall_core::model::{Facts, Inventory, ReadState};
use rollcall_core::records::OpenFinding;
use serde::de::DeserializeOwned;

use crate::fleet::Fleet;

/// Judges `facts`, reusing what it can of `previous`.
pub fn build_fleet(facts: &Facts, previous: Option<&Fleet>) -> Fleet {
    let previous_snapshot = previous.map(|fleet| &*fleet.snapshot);
    let snapshot = Snapshot::new(facts, &Declarations::default(), previous_snapshot);
    let findings = find(&snapshot, std::iter::empty(), NOW)
        .into_values()
        .map(|finding| Arc::new(OpenFinding::new(finding, NOW)))
        .collect();
    Fleet::new(Arc::new(snapshot), findings, previous)
}

/// Parses a query string, as the API would.
pub fn query<Query: DeserializeOwned>(text: &str) -> Query {
    serde_urlencoded::from_str(text).unwrap()
}

/// An organization in which each member account is in another condition.
///
/// Account 1 is current, and also has a stuck stack and two exports. Account 2 has failed. Account
/// 3 has lost its stack. Account 4 has no instance and cannot be read.
pub fn mixed_world() -> World {
    let mut world = World::new(4).with_instances(&[CURRENT, FAILED, CURRENT]);
    let inventory = Inventory {
        stacks: vec![
            stack("app", "DELETE_FAILED"),
            stack("member", "CREATE_COMPLETE"),
        ]
        .into(),
        exports: vec![
            export("queue", "app", None),
            export("vpc", "member", Some(&["app"])),
        ],
        ..Inventory::default()
    };
    world.set_inventory(1, inventory);
    world.instance_mut(2).reason = Some("Rate exceeded".into());
    world.set_stacks(3, Vec::new());
    *world.inventory_read_mut(4) = failed_read(ReadState::Denied);
    world
}

pub fn mixed_fleet() -> Fleet {
    build_fleet(&mixed_world().facts(), None)
}

pub fn everywhere() -> PlaceFilter {
    PlaceFilter::default()
}

pub fn in_account(number: usize) -> PlaceFilter {
    PlaceFilter {
        account: Some(account_id(number)),
        ..PlaceFilter::default()
    }
}
