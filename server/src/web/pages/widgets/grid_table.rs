//! Shows a set's instances as a grid of accounts by regions. Healthy accounts are folded into their
//! OU's row, so that the grid stays light at any size.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::condition::TargetCondition;

use super::pager::first_items;
use crate::fleet::{Grid, GridAccount, GridTotal, GridUnit};
use crate::web::pages::context::PageContext;
use crate::web::pages::ui::{self, StatusStyle};

/// A set with no more accounts than this folds nothing.
const SMALL_SET_ACCOUNTS: usize = 20;
/// If there are more healthy OUs than this, they all share one row.
const MAX_HEALTHY_OUS: usize = 8;
/// A folded OU lists at most this many of its troubled accounts.
const MAX_TROUBLED_ROWS_PER_OU: usize = 6;
/// The troubled accounts of all OUs share this many cells. The OU that the reader unfolds gets as
/// many again.
const ACCOUNT_CELL_BUDGET: usize = 300;
/// The rows with the OUs' totals have at most this many cells.
const OU_CELL_BUDGET: usize = 400;
/// Labels the accounts that have an instance and are in no known OU.
const NO_OU_LABEL: &str = "Not in the organization";

#[derive(Template)]
#[template(path = "widgets/grid_table.html")]
pub struct GridTable<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    set_path: String,
    grid: &'a Grid,
    sections: Vec<OuSection<'a>>,
    /// The healthy OUs that share one row.
    merged_ous: Vec<&'a GridUnit>,
}

impl HtmlSafe for GridTable<'_> {}

/// An OU's row of totals, and the rows of some of its accounts.
struct OuSection<'a> {
    ou: &'a GridUnit,
    path: &'a str,
    shown_accounts: &'a [GridAccount],
    /// The address that shows more of the OU's accounts.
    more_href: String,
}

impl OuSection<'_> {
    fn hidden_accounts(&self) -> usize {
        self.ou.accounts.len() - self.shown_accounts.len()
    }
}

impl<'a> GridTable<'a> {
    /// Chooses the rows to show. The parameter `open` unfolds one OU, and `ous` gives every healthy
    /// OU its own row.
    pub fn new(context: &'a PageContext, set_index: usize) -> Self {
        let grid = context.fleet().grid(set_index);
        let columns = grid.regions.len().max(1);
        let account_count: usize = grid.units.iter().map(|ou| ou.accounts.len()).sum();
        let is_small = account_count <= SMALL_SET_ACCOUNTS;

        let healthy_ous = grid.units.iter().filter(|ou| is_healthy(ou)).count();
        let merges_healthy_ous =
            healthy_ous > MAX_HEALTHY_OUS && !is_small && !context.address.has("ous");
        let (merged_ous, mut listed_ous): (Vec<&GridUnit>, Vec<&GridUnit>) = grid
            .units
            .iter()
            .partition(|ou| merges_healthy_ous && is_healthy(ou));
        let max_listed_ous = OU_CELL_BUDGET / columns;
        if listed_ous.len() > max_listed_ous {
            // The healthy OUs are the first to be left out.
            listed_ous.sort_by_key(|ou| is_healthy(ou));
            listed_ous.truncate(max_listed_ous);
        }

        // The rows are shared out evenly, so that the first OUs do not use up those of the last.
        let row_budget = ACCOUNT_CELL_BUDGET / columns;
        let troubled_ous = listed_ous.iter().filter(|ou| !is_healthy(ou)).count();
        let rows_per_folded_ou = (row_budget / troubled_ous.max(1)).min(MAX_TROUBLED_ROWS_PER_OU);
        let rows_per_unfolded_ou = row_budget.max(SMALL_SET_ACCOUNTS);

        let set = &context.snapshot().sets[set_index];
        let mut table = Self {
            context,
            set,
            set_path: context.links().set_path(set),
            grid,
            sections: Vec::new(),
            merged_ous,
        };
        for ou in listed_ous {
            let section = if is_small || context.address.param("open") == ou_key(ou) {
                table.unfolded_section(ou, rows_per_unfolded_ou)
            } else {
                table.folded_section(ou, rows_per_folded_ou)
            };
            table.sections.push(section);
        }
        table
    }

    /// Lists accounts whatever their state, and links to the list of instances for the rest.
    fn unfolded_section(&self, ou: &'a GridUnit, max_rows: usize) -> OuSection<'a> {
        let path = self.ou_path(ou);
        let links = self.context.links();
        let in_ou = [("ou", path.unwrap_or_default())];
        OuSection {
            ou,
            path: path.unwrap_or(NO_OU_LABEL),
            shown_accounts: first_items(&ou.accounts, max_rows),
            more_href: links.set_tab_href(self.set, "/instances", &in_ou),
        }
    }

    /// Lists only troubled accounts, which come first in an OU, and links to the unfolded OU.
    fn folded_section(&self, ou: &'a GridUnit, max_rows: usize) -> OuSection<'a> {
        let unfold_href = self.context.address.with_param("open", ou_key(ou));
        OuSection {
            ou,
            path: self.ou_path(ou).unwrap_or(NO_OU_LABEL),
            shown_accounts: first_items(&ou.accounts, ou.troubled.min(max_rows)),
            more_href: format!("{unfold_href}#grid"),
        }
    }

    fn ou_path(&self, ou: &'a GridUnit) -> Option<&'a str> {
        self.context.snapshot().directory.ou_path(ou.ou.as_ref()?)
    }

    /// Returns the address that one cell links to. Templates pass the column by reference.
    fn cell_href(&self, account: &GridAccount, column: &usize) -> String {
        let set_path = &self.set_path;
        if let Some(TargetCondition::Gap(_)) = account.cells[*column] {
            format!("{set_path}/coverage?account={}", account.id)
        } else {
            let region = &self.grid.regions[*column];
            format!("{set_path}/instances/{}/{region}", account.id)
        }
    }

    fn merged_account_count(&self) -> usize {
        self.merged_ous.iter().map(|ou| ou.accounts.len()).sum()
    }

    /// Returns the totals of the merged OUs in each region.
    fn merged_totals(&self) -> Vec<GridTotal> {
        let mut totals = Vec::new();
        for column in 0..self.grid.regions.len() {
            totals.push(self.merged_ous.iter().map(|ou| &ou.totals[column]).sum());
        }
        totals
    }

    /// Returns how many OUs are in no row at all.
    fn omitted_ous(&self) -> usize {
        self.grid.units.len() - self.sections.len() - self.merged_ous.len()
    }
}

fn is_healthy(ou: &GridUnit) -> bool {
    ou.troubled == 0
}

/// Returns the value of the parameter `open` that unfolds an OU.
fn ou_key(ou: &GridUnit) -> &str {
    ou.ou.as_deref().unwrap_or("none")
}

/// Returns the CSS classes of an account's cell. A good cell is drawn more quietly.
fn cell_class(condition: &TargetCondition) -> String {
    match ui::style_of(condition) {
        StatusStyle::Good => "mark good".to_owned(),
        style => format!("badge {style}"),
    }
}

/// Returns the style of the worst state in one cell of totals.
fn total_style(total: &GridTotal) -> StatusStyle {
    if total.missing + total.broken > 0 {
        return StatusStyle::Bad;
    }
    match total.counts.nonzero().next() {
        Some((worst_state, _)) => ui::style_of(worst_state).good_only_if(total.unverified == 0),
        None => StatusStyle::Idle,
    }
}
