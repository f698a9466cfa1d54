//! Finds what a request names, or says why it is not there.
//!
//! Where something may only be missing because it could not be read, the error says so.

use std::sync::Arc;

use itertools::Itertools;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::organization::StageIndex;
use rollcall_core::assess::organization::{Directory, PlaceFilter, StackRef};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::words::{list, shorten};
use rollcall_core::model::{Account, AccountId, OuId, Place, Text};
use rollcall_core::records::OpenFinding;

use super::error::{Error, Result};
use crate::fleet::{Fleet, SetLookupError};

/// Only this much of a mistyped name is compared, which bounds the work.
const MAX_COMPARED_LENGTH: usize = 200;
/// A suggested name may differ from the typed one by one edit in this many letters.
const LETTERS_PER_EDIT: usize = 3;
/// However long the typed name is, a suggested one differs from it by at most this many edits.
const MAX_EDITS: usize = 3;

/// Finds the set with this id, or the only one with this name. Returns its index and the set.
pub fn find_set<'a>(fleet: &'a Fleet, id_or_name: &str) -> Result<(usize, &'a AssessedSet)> {
    let error = match fleet.find_set(id_or_name) {
        Ok(found) => return Ok(found),
        Err(error) => error,
    };
    let unread_list = fleet.snapshot.blind_spots.affecting(Topic::SetLists).next();
    match (error, unread_list) {
        (SetLookupError::NotFound, Some(spot)) if spot.awaits_first_read() => {
            Err(Error::Unavailable(format!(
                "No StackSet called {id_or_name} is known yet, as the first read is under way; \
                 ask again."
            )))
        }
        (SetLookupError::NotFound, Some(spot)) => Err(Error::NotFound(format!(
            "No StackSet called {id_or_name} is known, but not everything could be read. {}",
            spot.sentence(&fleet.snapshot.directory)
        ))),
        (error, _) => Err(explain_set_lookup(fleet, id_or_name, error)),
    }
}

/// Says why `id_or_name` does not identify one set, and suggests a similar name if there is one.
pub fn explain_set_lookup(fleet: &Fleet, id_or_name: &str, error: SetLookupError) -> Error {
    if matches!(error, SetLookupError::NotFound)
        && let Some(similar) = find_similar_set_name(fleet, id_or_name)
    {
        return Error::NotFound(format!(
            "No StackSet is called {id_or_name}; did you mean {similar}?"
        ));
    }
    Error::from_set_lookup(id_or_name, error)
}

/// Finds the name of a set that `typed` could be a misspelling of.
pub fn find_similar_set_name<'a>(fleet: &'a Fleet, typed: &str) -> Option<&'a str> {
    let sets = fleet.snapshot.sets.iter();
    find_similar_name(typed, sets.map(|set| set.summary.name.as_str()))
}

/// Returns how the ids of the sets that `id_or_name` means begin, for searching the database.
///
/// A set's id has the form `name:uuid`, so this also finds sets that have been deleted.
pub fn set_id_prefix(id_or_name: &str) -> String {
    if is_set_id(id_or_name) {
        id_or_name.to_owned()
    } else {
        format!("{id_or_name}:")
    }
}

/// Whether `id_or_name` is a set's id. A name cannot contain a colon.
pub fn is_set_id(id_or_name: &str) -> bool {
    id_or_name.contains(':')
}

/// Finds the account with this id, or the only one with this name.
pub fn find_one_account<'a>(directory: &'a Directory, id_or_name: &str) -> Result<&'a Account> {
    let matches: Vec<&Account> = directory
        .find_accounts(id_or_name)
        .into_iter()
        .filter_map(|id| directory.account(id))
        .collect();
    match matches[..] {
        [only] => Ok(only),
        [] => Err(no_such_account(directory, id_or_name)),
        _ => {
            let ids = matches.iter().map(|account| &account.id).join(", ");
            Err(Error::BadRequest(format!(
                "Several accounts are called {id_or_name}; use one of their ids: {ids}."
            )))
        }
    }
}

fn no_such_account(directory: &Directory, typed: &str) -> Error {
    let accounts = directory.accounts().iter();
    let names = accounts.map(|account| account.name.as_str());
    Error::NotFound(match find_similar_name(typed, names) {
        Some(similar) => {
            format!("The organization has no account {typed}; did you mean {similar}?")
        }
        None => format!("The organization has no account {typed}."),
    })
}

/// Finds the account with this id.
pub fn find_account<'a>(fleet: &'a Fleet, id: &AccountId) -> Result<&'a Account> {
    let account = fleet.snapshot.directory.account(id);
    account.ok_or_else(|| Error::NotFound(format!("The organization has no account {id}.")))
}

/// Finds the OU with this id or path.
pub fn find_unit(directory: &Directory, id_or_path: &str) -> Result<OuId> {
    let matches = directory.find_units(id_or_path);
    match matches[..] {
        [only] => Ok(only.clone()),
        [] if !directory.is_known() => Err(Error::Unavailable(
            "The organization has not been read yet, so no OU is known; ask again.".to_owned(),
        )),
        [] => Err(Error::BadRequest(format!(
            "The organization has no OU {id_or_path:?}; give its id or its whole path, such as \
             /Workloads/Prod."
        ))),
        _ => {
            let ids = matches.iter().sorted().join(", ");
            Err(Error::BadRequest(format!(
                "Several OUs match {id_or_path:?}; use one of their ids: {ids}."
            )))
        }
    }
}

/// Finds a stage by its name, in any letter case.
pub fn find_stage(directory: &Directory, name: &str) -> Result<StageIndex> {
    let stages = &directory.stages;
    if let Some(stage) = stages.find(name) {
        return Ok(stage);
    }
    let message = if stages.are_declared() {
        format!(
            "There is no stage {name:?}; there are {}.",
            stages.names().join(", ")
        )
    } else {
        format!("There is no stage {name:?}; declare it with [[stages]] in the settings file.")
    };
    Err(Error::BadRequest(message))
}

/// Finds the team with this name in any letter case, and returns its name as it is known.
pub fn find_team(fleet: &Fleet, name: &str) -> Result<Text> {
    let directory = &fleet.snapshot.directory;
    if let Some(team) = directory.teams.find(name) {
        return Ok(team.clone());
    }
    if !directory.is_known() {
        return Err(Error::Unavailable(
            "The organization has not been read yet, so no team is known; ask again.".to_owned(),
        ));
    }
    let known_teams = &directory.teams.names[..];
    let mut message = if known_teams.is_empty() {
        "No team is known; set owner_tag or [teams] in the settings file.".to_owned()
    } else {
        format!(
            "There is no team {name:?}; there are {}.",
            list(known_teams)
        )
    };
    // The team may be named in tags that could not be read.
    if let Some(spot) = fleet.snapshot.blind_spots.affecting(Topic::Teams).next() {
        message.push(' ');
        message.push_str(&spot.sentence(directory));
    }
    Err(Error::BadRequest(message))
}

/// Finds the live stack with this name in one place.
pub fn find_stack(fleet: &Fleet, place: &Place, name: &str) -> Result<StackRef> {
    let inventories = &fleet.snapshot.inventories;
    if let Some(stack_ref) = inventories.find_stack(place, name) {
        return Ok(stack_ref);
    }
    let was_read = inventories
        .get(place)
        .is_some_and(|inventory| inventory.observed.read.is_ok());
    let message = if was_read {
        format!("{place} has no stack called {name}.")
    } else {
        format!("No stack called {name} is known, but {place} has not been read.")
    };
    Err(Error::NotFound(message))
}

/// Finds the open finding with this id.
pub fn find_finding<'a>(fleet: &'a Fleet, id: &str) -> Result<&'a OpenFinding> {
    fleet.finding(id).ok_or_else(|| {
        Error::NotFound("This finding is not open. History says when it was resolved.".to_owned())
    })
}

/// Narrows the fleet to the filter's accounts, for an answer that is made of whole accounts. Such
/// an answer cannot honour a region, so a filter with one is refused.
pub fn narrow_to_accounts(fleet: &Arc<Fleet>, filter: &PlaceFilter) -> Result<Arc<Fleet>> {
    if filter.region.is_some() {
        return Err(Error::BadRequest(
            "This cannot be narrowed by region; leave that filter out.".to_owned(),
        ));
    }
    Ok(fleet.within(filter))
}

/// Finds the name that is closest to `typed`, if it is close enough to be what was meant.
fn find_similar_name<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shorten(typed, MAX_COMPARED_LENGTH).to_lowercase();
    let (edits, closest) = names
        .map(|name| {
            (
                strsim::damerau_levenshtein(&typed, &name.to_lowercase()),
                name,
            )
        })
        .min()?;
    let allowed_edits = (typed.len() / LETTERS_PER_EDIT).clamp(1, MAX_EDITS);
    if edits <= allowed_edits {
        Some(closest)
    } else {
        None
    }
}
