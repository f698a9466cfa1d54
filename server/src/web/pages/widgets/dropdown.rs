//! A drop-down list that sets one parameter of the page's address.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use strum::VariantArray;

use crate::web::pages::context::PageContext;
use crate::web::pages::ui;

/// A `<select>` whose first option leaves its parameter unset. It renders as nothing if it has no
/// other options.
#[derive(Template)]
#[template(path = "widgets/dropdown.html")]
pub struct Dropdown<'a> {
    /// The name of the parameter.
    pub(super) name: &'static str,
    label: &'static str,
    /// What follows the label in the first option.
    placeholder_suffix: &'static str,
    /// The parameter's present value, which is empty if it is unset.
    selected: &'a str,
    options: Vec<String>,
}

impl HtmlSafe for Dropdown<'_> {}

impl<'a> Dropdown<'a> {
    /// Creates a filter on the parameter `name`.
    pub fn new(
        context: &'a PageContext,
        name: &'static str,
        label: &'static str,
        options: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        Self::with_selected(name, label, context.address.param(name), options)
    }

    /// Creates a filter with an option for each variant of `T`.
    pub fn for_enum<T: VariantArray + Display>(
        context: &'a PageContext,
        name: &'static str,
        label: &'static str,
    ) -> Self {
        Self::new(context, name, label, T::VARIANTS)
    }

    pub fn yes_or_no(context: &'a PageContext, name: &'static str, label: &'static str) -> Self {
        Self::new(context, name, label, ["true", "false"])
    }

    pub fn regions(context: &'a PageContext) -> Self {
        let regions = &context.fleet().unread().regions;
        Self::new(context, "region", "Region", regions)
    }

    pub fn teams(context: &'a PageContext) -> Self {
        let typed = context.address.param("team");
        let selected = context.place_filter.team.as_deref().unwrap_or(typed);
        let teams = &context.snapshot().directory.teams.names;
        Self::with_selected("team", "Team", selected, teams)
    }

    /// Creates the list of stages, which has no options unless some are declared.
    pub fn stages(context: &'a PageContext) -> Self {
        let stages = &context.snapshot().directory.stages;
        let selected = match context.place_filter.stage {
            Some(stage) => stages.name(stage),
            None => context.address.param("stage"),
        };
        let names = stages.names().filter(|_| stages.are_declared());
        Self::with_selected("stage", "Stage", selected, names)
    }

    pub fn ous(context: &'a PageContext) -> Self {
        let typed = context.address.param("ou");
        let selected = context.selected_ou_path().unwrap_or(typed);
        Self::with_selected("ou", "OU", selected, sorted_ou_paths(context))
    }

    /// Creates the list of where an account could be moved to: the root, and every OU.
    pub fn move_destinations(context: &'a PageContext) -> Self {
        let mut paths = vec!["/"];
        paths.extend(sorted_ou_paths(context));
        let mut dropdown = Self::new(context, "to", "Move to", paths);
        dropdown.placeholder_suffix = "…";
        dropdown
    }

    fn with_selected(
        name: &'static str,
        label: &'static str,
        selected: &'a str,
        options: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        let mut options: Vec<String> = options
            .into_iter()
            .map(|option| option.to_string())
            .collect();
        // The selected value is always offered, so that a filter in force never shows as "any".
        if !selected.is_empty() && !options.iter().any(|option| option == selected) {
            options.push(selected.to_owned());
        }
        Self {
            name,
            label,
            placeholder_suffix: ": any",
            selected,
            options,
        }
    }

    /// Returns the text that is shown for an option. OU paths and team names keep their spelling.
    fn option_text(&self, option: &str) -> String {
        if option == "true" {
            format!("{}: yes", self.label)
        } else if option == "false" {
            format!("{}: no", self.label)
        } else if option.starts_with('/') || matches!(self.name, "team" | "stage") {
            option.to_owned()
        } else {
            ui::humanize(option)
        }
    }
}

fn sorted_ou_paths(context: &PageContext) -> Vec<&str> {
    let directory = &context.snapshot().directory;
    let units = directory.organization.units.iter();
    let mut paths: Vec<&str> = units
        .filter_map(|unit| directory.ou_path(&unit.id))
        .collect();
    paths.sort_unstable();
    paths
}
