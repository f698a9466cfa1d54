//! One export name: where it is pinned, by which stacks, and in what order to move them.

use std::cmp::Reverse;

use askama::Template;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::fixes::stack::PINNED_EXPORT_ADVICE;
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::model::Place;

use super::context::PageContext;
use super::exports::export_dropdowns;
use super::render::{PageResult, render};
use super::ui::{self, Link};
use super::widgets::{
    ExportTable, FilterForm, LeftOutNotice, MAX_REMOVAL_STEPS_SHOWN, Pager, RemovalOrder,
    UnreadPlacesNotice, first_items,
};
use crate::fleet::{self, Chain, ExportName, ExportQuery, SetOrStack};
use crate::service::{Error, lists};
use crate::web::links::link;

const MAX_EXPORTERS: usize = 5;
const MAX_IMPORTERS: usize = 50;
const MAX_CHAINS: usize = 20;
const MAX_PLACES_PER_CHAIN: usize = 3;

#[derive(Template)]
#[template(path = "export.html")]
struct ExportPage<'a> {
    context: &'a PageContext,
    /// The export's totals within the page's place filter.
    export: &'a ExportName,
    /// The export's totals in the whole organization.
    whole: &'a ExportName,
    /// The sets and stacks that import it, each with its number of places, most places first.
    importers: Vec<(&'a SetOrStack, &'a usize)>,
    /// Whether every place that could export the name was read, whatever the table is filtered to.
    is_every_place_read: bool,
    unpinning_advice: &'static str,
    unread_notice: UnreadPlacesNotice,
    /// This covers the whole organization, because an importer anywhere can stop a rollout.
    left_out: LeftOutNotice,
    chains: Vec<ChainSection<'a>>,
    omitted_chains: usize,
    chains_csv_href: String,
    filters: FilterForm<'a>,
    table: ExportTable<'a>,
    pager: Pager,
}

impl ExportPage<'_> {
    /// Returns what follows a number of places, to say that it counts only those in the filter.
    fn scope(&self) -> &'static str {
        if self.context.place_filter.matches_everything() {
            ""
        } else {
            " within this filter"
        }
    }

    /// Returns the address that lists the places where `importer` imports the export.
    fn importer_href(&self, importer: &SetOrStack) -> String {
        let name = importer.name(self.context.snapshot());
        self.context.address.with_param("importer", name) + "#places"
    }

    fn unfiltered_href(&self) -> String {
        link("/exports/named", &[("name", &self.whole.name)])
    }
}

/// One order of removal, and the places where it applies.
struct ChainSection<'a> {
    place_count: usize,
    /// The first few of the places.
    place_links: Vec<Link>,
    order: RemovalOrder<'a>,
}

pub async fn show(mut context: PageContext) -> PageResult {
    context.accept_place_filter();
    let fleet = context.fleet();
    let snapshot = context.snapshot();
    let name = context.address.param("name");
    let Some(whole) = find_name(fleet.export_names(), name) else {
        let message = format!("No account that could be read exports {name}.");
        return Err(Error::NotFound(message));
    };

    let names_in_filter = fleet.export_names_in(&context.place_filter);
    let nowhere = ExportName::default();
    let export = find_name(&names_in_filter, name).unwrap_or(&nowhere);
    let mut importers: Vec<(&SetOrStack, &usize)> = export.importers.iter().collect();
    importers.sort_by_key(|&(_, place_count)| Reverse(place_count));

    let query: ExportQuery = context.address.parse_filters(&[])?;
    let listed = lists::exports(fleet, &context.place_filter, &query);
    let pager = Pager::new(&context.address, listed.rows.len());
    let mut rows = Vec::new();
    for &export_ref in pager.visible(&listed.rows) {
        rows.push(snapshot.inventories.export(export_ref));
    }

    let chains = fleet::chains(fleet, name, &context.place_filter);
    let omitted_chains = chains.len().saturating_sub(MAX_CHAINS);
    let chains_csv_href = chains_csv_href(&context, name);
    let filters = FilterForm::new(&context, "/exports", export_dropdowns(&context));
    render(&ExportPage {
        context: &context,
        export,
        whole,
        importers,
        is_every_place_read: snapshot
            .blind_spots
            .completeness(Topic::Stacks)
            .is_complete(),
        unpinning_advice: PINNED_EXPORT_ADVICE,
        unread_notice: UnreadPlacesNotice::new(&context, listed.unread),
        left_out: LeftOutNotice::within(&context, &PlaceFilter::default()),
        chains: chain_sections(&context, chains, &chains_csv_href),
        omitted_chains,
        chains_csv_href,
        filters: filters.with_required_param("name"),
        table: ExportTable::for_one_name(&context, rows),
        pager,
    })
}

fn find_name<'a>(names: &'a [ExportName], name: &str) -> Option<&'a ExportName> {
    names.iter().find(|export| export.name == name)
}

fn chains_csv_href(context: &PageContext, export_name: &str) -> String {
    let mut params: Vec<(&str, &str)> = Vec::new();
    if let Some(region) = context.place_filter.region.as_deref() {
        params.push(("region", region));
    }
    params.push(("name", export_name));
    params.push(("format", "csv"));
    context
        .links()
        .narrowed_href("/api/v1/export-chains", &params)
}

/// Returns a section for each of the first chains. They share the page's steps evenly.
fn chain_sections<'a>(
    context: &'a PageContext,
    mut chains: Vec<Chain<'a>>,
    csv_href: &str,
) -> Vec<ChainSection<'a>> {
    chains.truncate(MAX_CHAINS);
    let max_leading_steps = MAX_REMOVAL_STEPS_SHOWN / chains.len().max(1);
    let inventories = &context.snapshot().inventories.all;
    let mut sections = Vec::new();
    for chain in chains {
        let inventory_indexes = chain.inventory_indexes;
        let mut place_links = Vec::new();
        for &index in first_items(&inventory_indexes, MAX_PLACES_PER_CHAIN) {
            place_links.push(place_link(context, &inventories[index].place));
        }
        sections.push(ChainSection {
            place_count: inventory_indexes.len(),
            place_links,
            order: RemovalOrder {
                context,
                // The steps link to the stacks of the chain's first place.
                inventory: &inventories[inventory_indexes[0]],
                steps: chain.steps,
                max_leading_steps,
                csv_href: csv_href.to_owned(),
            },
        });
    }
    sections
}

fn place_link(context: &PageContext, place: &Place) -> Link {
    let Place { account, region } = place;
    let directory = &context.snapshot().directory;
    let account_name = directory.account_name(account).unwrap_or(account);
    Link {
        href: format!("/accounts/{account}/{region}"),
        text: format!("{account_name} {region}"),
    }
}
