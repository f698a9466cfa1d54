//! Exports, and who pins them.

use axum::extract::State;
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::{List, Listing, Paging, Row};
use crate::assess::stack::health::ExportState;
use crate::fleet::ExportQuery;
use crate::model::{AccountId, Region, SetId, Text};
use crate::web::App;
use crate::web::error::Result;

#[derive(Serialize, ToSchema)]
pub struct Export {
    account_id: AccountId,
    account_name: Option<String>,
    region: Region,
    name: String,
    value: String,
    stack_name: String,
    /// The set that owns the exporting stack.
    stackset_id: Option<SetId>,
    state: ExportState,
    /// Null while the state is `unknown`.
    importers: Option<Vec<Importer>>,
}

#[derive(Serialize, ToSchema)]
struct Importer {
    name: String,
    stackset_id: Option<SetId>,
}

impl Row for Export {
    const NAME: &str = "exports";
    const COLUMNS: &[&str] = &[
        "account_id",
        "account_name",
        "region",
        "name",
        "value",
        "stack_name",
        "stackset_id",
        "state",
        "importers.name",
    ];

    fn key(&self) -> String {
        format!("{} {} {}", self.account_id, self.region, self.name)
    }
}

/// The exports of every account and region.
#[utoipa::path(
    get, path = "/exports", tag = "Stacks", params(ExportQuery, Paging), responses((status = OK, body = List<Export>)),
)]
pub async fn list_exports(State(app): State<App>, Listing(paging, query): Listing<ExportQuery>) -> Result<Response> {
    let fleet = app.fleet();
    let rows = fleet.select_exports(&query);
    paging.with_unread(fleet.unread_in(&query.account, &query.region)).respond(rows.len(), move |at| {
        let (site, export) = fleet.sites.export(rows[at]);
        let owner = |stack: &Text| fleet.owner_of_named(rows[at].site, stack).map(|set| set.summary.id.clone());
        let importer = |name: &Text| Importer { name: name.to_string(), stackset_id: owner(name) };
        Export {
            account_id: site.place.account.clone(),
            account_name: fleet.directory.name_of(&site.place.account).map(str::to_owned),
            region: site.place.region.clone(),
            name: export.name.to_string(),
            value: export.value.to_string(),
            stack_name: export.stack_name.to_string(),
            stackset_id: owner(&export.stack_name),
            state: ExportState::of(export),
            importers: export.importers.as_ref().map(|names| names.iter().map(importer).collect()),
        }
    })
}
