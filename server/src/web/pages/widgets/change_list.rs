//! Lists what an update of a set changes, worst first, with the accounts behind each row.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use rollcall_core::assess::changes::{ChangeAction, ChangeRow, Changes};
use rollcall_core::assess::stack::change_set::Replacement;
use rollcall_core::model::{AccountId, Region};

use super::pager::first_items;
use crate::web::pages::context::PageContext;
use crate::web::pages::ui::{self, Badge, StatusStyle};

const MAX_ROWS: usize = 100;
const MAX_PROPERTIES_PER_ROW: usize = 8;
/// The lists of accounts share this many between them, so that the page stays light.
const MAX_ACCOUNTS: usize = 1500;

#[derive(Template)]
#[template(path = "widgets/change_list.html")]
pub struct ChangeList<'a> {
    context: &'a PageContext,
    changes: &'a Changes,
    rows: Vec<Row<'a>>,
    /// Where the reader can get what is left out, as the subject of a sentence, such as `the API`.
    full_source: &'a str,
}

impl HtmlSafe for ChangeList<'_> {}

struct Row<'a> {
    change: &'a ChangeRow,
    badge: Badge,
    /// The index of the first row that is about the same instances. Only that row lists them.
    listing_row: usize,
    /// The accounts, grouped by the regions in which they have the change.
    accounts_by_regions: Vec<(String, Vec<&'a AccountId>)>,
}

impl<'a> ChangeList<'a> {
    pub fn new(context: &'a PageContext, changes: &'a Changes, full_source: &'a str) -> Self {
        let shown = first_items(&changes.changes, MAX_ROWS);
        let list_count = shown.iter().unique_by(|change| &change.groups).count();
        let mut listing_rows: HashMap<&[usize], usize> = HashMap::new();
        let mut rows = Vec::new();
        for (index, change) in shown.iter().enumerate() {
            let listing_row = *listing_rows.entry(&change.groups).or_insert(index);
            let mut accounts_by_regions = Vec::new();
            if listing_row == index {
                accounts_by_regions = list_accounts(changes, change, MAX_ACCOUNTS / list_count);
            }
            rows.push(Row {
                change,
                badge: action_badge(change),
                listing_row,
                accounts_by_regions,
            });
        }
        Self {
            context,
            changes,
            rows,
            full_source,
        }
    }
}

impl Row<'_> {
    fn has_concerns(&self) -> bool {
        !self.change.concerns.is_empty()
    }

    fn unlisted_account_count(&self) -> usize {
        let lists = self.accounts_by_regions.iter();
        self.change.accounts - lists.map(|(_, accounts)| accounts.len()).sum::<usize>()
    }
}

/// Returns up to `limit` of the accounts in which `change` happens, by their regions and names.
fn list_accounts<'a>(
    changes: &'a Changes,
    change: &ChangeRow,
    limit: usize,
) -> Vec<(String, Vec<&'a AccountId>)> {
    let mut regions_by_account: BTreeMap<(Option<&str>, &AccountId), Vec<&Region>> =
        BTreeMap::new();
    for &group_index in &change.groups {
        for member in &changes.instance_groups[group_index].members {
            let account = (member.account_name.as_deref(), &member.account_id);
            regions_by_account
                .entry(account)
                .or_default()
                .push(&member.region);
        }
    }

    let mut accounts_by_regions: BTreeMap<String, Vec<&AccountId>> = BTreeMap::new();
    for ((_, account), regions) in regions_by_account.into_iter().take(limit) {
        let regions = regions.iter().sorted().join(", ");
        accounts_by_regions
            .entry(regions)
            .or_default()
            .push(account);
    }
    accounts_by_regions.into_iter().collect()
}

fn action_badge(change: &ChangeRow) -> Badge {
    let (style, text) = match (change.action, change.replacement) {
        (ChangeAction::Add, _) => (StatusStyle::Note, "add"),
        (ChangeAction::Remove, _) => (StatusStyle::Warn, "remove"),
        (_, Some(Replacement::Never)) => (StatusStyle::Idle, "update"),
        _ => (StatusStyle::Warn, "replace"),
    };
    if change.destroys_data {
        Badge::new(StatusStyle::Bad, text)
    } else {
        Badge::new(style, text)
    }
}
