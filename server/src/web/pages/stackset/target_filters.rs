//! The form that filters a set's targets, whether they are those of now or of an earlier time.

use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::assess::stackset::target::TargetState;
use rollcall_core::model::Region;

use crate::web::pages::context::PageContext;
use crate::web::pages::widgets::{Dropdown, FilterForm, TimeFields};

pub fn target_filters<'a, 'r>(
    context: &'a PageContext,
    set_key: &str,
    regions: impl IntoIterator<Item = &'r Region>,
) -> FilterForm<'a> {
    let dropdowns = vec![
        Dropdown::yes_or_no(context, "behind", "Behind"),
        Dropdown::for_enum::<TargetState>(context, "state", "State"),
        Dropdown::for_enum::<StackCheck>(context, "stack_check", "Stack"),
        Dropdown::new(context, "region", "Region", regions),
        Dropdown::teams(context),
        Dropdown::stages(context),
        Dropdown::ous(context),
    ];
    let api_route = format!("/stacksets/{set_key}/targets");
    FilterForm::new(context, &api_route, dropdowns)
        .with_search_box("Account or reason")
        .with_time_fields(TimeFields::AsOf)
}
