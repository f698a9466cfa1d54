//! Shows one page of the history, with links to newer and older events.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::records::Event;

use crate::service::Result;
use crate::store::HistoryFilter;
use crate::web::links::link;
use crate::web::pages::context::{Address, PageContext};
use crate::web::pages::ui;

const EVENTS_PER_PAGE: usize = 50;
const MAX_CURSORS_KEPT: usize = 50;

#[derive(Template)]
#[template(path = "widgets/event_table.html")]
pub struct EventTable<'a> {
    context: &'a PageContext,
    events: Vec<Event>,
    older_href: Option<String>,
    newer_href: Option<String>,
}

impl HtmlSafe for EventTable<'_> {}

impl<'a> EventTable<'a> {
    /// Loads the page of events that the address asks for.
    ///
    /// The history can be paged only towards older events. So the parameter `before` is a list of
    /// cursors: first this page's, and then those of the pages by which the reader came here.
    /// "Older" adds a cursor at the front, and "Newer" takes one off.
    pub async fn load(context: &'a PageContext, filter: &HistoryFilter) -> Result<Self> {
        let address = &context.address;
        let cursors = parse_cursors(address);
        let history = context.viewer.history();
        let cursor = cursors.first().copied();
        let page = history.page(filter, cursor, EVENTS_PER_PAGE).await?;

        let mut older_href = None;
        if let Some(older_cursor) = &page.older {
            let mut older_cursors = vec![older_cursor.as_str()];
            older_cursors.extend_from_slice(&cursors);
            older_href = Some(href_with_cursors(address, &older_cursors));
        }
        let mut newer_href = None;
        if let Some((_, newer_cursors)) = cursors.split_first() {
            newer_href = Some(href_with_cursors(address, newer_cursors));
        }
        Ok(Self {
            context,
            events: page.events,
            older_href,
            newer_href,
        })
    }

    /// Returns the address of the set that an event is about. If the set has been deleted, that is
    /// the address of its past.
    fn set_href(&self, event: &Event) -> Option<String> {
        let set_id = event.stackset.as_deref()?;
        if let Some(set) = self.context.snapshot().set(set_id) {
            return Some(self.context.links().set_href(set));
        }
        let path = format!("/stacksets/{set_id}/instances");
        Some(link(&path, &[("at", &event.at.to_string())]))
    }
}

fn parse_cursors(address: &Address) -> Vec<&str> {
    let cursors = address.param("before").split(',');
    let valid_cursors = cursors.filter(|cursor| Event::is_id(cursor));
    valid_cursors.take(MAX_CURSORS_KEPT).collect()
}

fn href_with_cursors(address: &Address, cursors: &[&str]) -> String {
    if cursors.is_empty() {
        address.without_param("before")
    } else {
        address.with_param("before", &cursors.join(","))
    }
}
