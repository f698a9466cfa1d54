//! The form above a list, which keeps every filter in the page's address.

use askama::Template;
use askama::filters::HtmlSafe;

use super::dropdown::Dropdown;
use crate::web::pages::context::PageContext;

/// The filters that a link from another page may set, whether or not the form has a control for
/// them.
const LINKED_FILTERS: [&str; 11] = [
    "account", "ou", "team", "stage", "region", "name", "stackset", "finding", "subject",
    "revision", "importer",
];

/// A list's filters, and a link to the same list as CSV.
#[derive(Template)]
#[template(path = "widgets/filter_form.html")]
pub struct FilterForm<'a> {
    context: &'a PageContext,
    /// The placeholder of the search box, if the form has one.
    search_hint: Option<&'static str>,
    dropdowns: Vec<Dropdown<'a>>,
    time_fields: TimeFields,
    /// The parameter that says what the page is about, and that therefore cannot be removed.
    required_param: Option<&'static str>,
    csv_href: String,
}

impl HtmlSafe for FilterForm<'_> {}

/// Which fields for times a form has.
#[derive(Clone, Copy)]
pub enum TimeFields {
    Absent,
    /// `since` and `until`, which select a period.
    Period,
    /// `at`, which shows the list as it was at an earlier time.
    AsOf,
}

/// A filter that is in force and has no control in the form. It is shown as a tag, and it outlasts
/// a change of the other filters.
struct FilterTag<'a> {
    name: &'static str,
    value: &'a str,
    display_value: &'a str,
    is_removable: bool,
}

impl<'a> FilterForm<'a> {
    /// Creates the form for the list that the API serves at `api_route`, such as `/stacks`.
    pub fn new(context: &'a PageContext, api_route: &str, dropdowns: Vec<Dropdown<'a>>) -> Self {
        Self {
            context,
            search_hint: None,
            dropdowns,
            time_fields: TimeFields::Absent,
            required_param: None,
            csv_href: context.address.csv_href(api_route),
        }
    }

    pub fn with_search_box(mut self, hint: &'static str) -> Self {
        self.search_hint = Some(hint);
        self
    }

    pub fn with_time_fields(mut self, time_fields: TimeFields) -> Self {
        self.time_fields = time_fields;
        self
    }

    pub fn with_required_param(mut self, name: &'static str) -> Self {
        self.required_param = Some(name);
        self
    }

    fn filter_tags(&self) -> Vec<FilterTag<'a>> {
        let mut tags = Vec::new();
        for name in LINKED_FILTERS {
            let Some(value) = self.context.address.get(name) else {
                continue;
            };
            if self.dropdowns.iter().any(|dropdown| dropdown.name == name) {
                continue;
            }
            // The address may give an OU by its id, which means little to a reader.
            let display_value = if name == "ou" {
                self.context.selected_ou_path().unwrap_or(value)
            } else {
                value
            };
            tags.push(FilterTag {
                name,
                value,
                display_value,
                is_removable: self.required_param != Some(name),
            });
        }
        tags
    }
}
