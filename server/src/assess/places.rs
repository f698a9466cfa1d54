//! Every account and region that Rollcall reads, by position, so that other indexes can point into it cheaply.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::model::{AccountId, Export, Inventory, Observed, Place, Stack, same_document};

#[derive(Debug, Default)]
pub struct Places {
    /// Sorted.
    pub all: Vec<Site>,
    positions: HashMap<Place, usize>,
}

#[derive(Debug)]
pub struct Site {
    pub place: Place,
    pub observed: Observed<Inventory>,
}

impl Site {
    pub fn inventory(&self) -> Option<&Inventory> {
        self.observed.data.as_deref()
    }

    pub fn stacks(&self) -> &[Stack] {
        self.inventory().map_or(&[], |inventory| &inventory.stacks)
    }

    pub fn exports(&self) -> &[Export] {
        self.inventory().map_or(&[], |inventory| &inventory.exports)
    }
}

/// A site, and one of its stacks or exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    site: u32,
    item: u32,
}

impl Spot {
    pub fn new(site: usize, item: usize) -> Self {
        Self { site: site as u32, item: item as u32 }
    }

    pub fn site(self) -> usize {
        self.site as usize
    }

    pub fn item(self) -> usize {
        self.item as usize
    }
}

impl Places {
    pub fn new(inventories: &BTreeMap<Place, Observed<Inventory>>) -> Self {
        let site =
            |(place, observed): (&Place, &Observed<_>)| Site { place: place.clone(), observed: observed.clone() };
        let positions = inventories.keys().cloned().zip(0..).collect();
        Self { all: inventories.iter().map(site).collect(), positions }
    }

    pub fn shows(&self, inventories: &BTreeMap<Place, Observed<Inventory>>) -> bool {
        self.all.len() == inventories.len()
            && self.all.iter().zip(inventories).all(|(site, (place, observed))| {
                site.place == *place
                    && site.observed.read == observed.read
                    && same_document(&site.observed.data, &observed.data)
            })
    }

    pub fn position(&self, place: &Place) -> Option<usize> {
        self.positions.get(place).copied()
    }

    pub fn site(&self, place: &Place) -> Option<&Site> {
        self.position(place).map(|position| &self.all[position])
    }

    pub fn range_of(&self, account: &AccountId) -> Range<usize> {
        self.all.partition_point(|site| site.place.account < *account)
            ..self.all.partition_point(|site| site.place.account <= *account)
    }

    pub fn of_account(&self, account: &AccountId) -> &[Site] {
        &self.all[self.range_of(account)]
    }

    pub fn find_stack(&self, place: &Place, name: &str) -> Option<Spot> {
        let site = self.position(place)?;
        Some(Spot::new(site, self.all[site].inventory()?.position(name)?))
    }

    pub fn stack(&self, spot: Spot) -> (&Site, &Stack) {
        let site = &self.all[spot.site()];
        (site, &site.stacks()[spot.item()])
    }

    pub fn export(&self, spot: Spot) -> (&Site, &Export) {
        let site = &self.all[spot.site()];
        (site, &site.exports()[spot.item()])
    }
}
