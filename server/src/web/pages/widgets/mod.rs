//! The larger pieces that pages are put together from: tables, forms, cards and drawings.
//!
//! Each has a template of the same name in `templates/widgets/`. Each escapes its own text and is
//! marked `HtmlSafe`, so a page's template can embed it as it is.

mod blind_spot_notice;
mod change_list;
mod change_set_section;
mod chart;
mod diagnosis;
mod drift_table;
mod dropdown;
mod event_table;
mod export_table;
mod filter_form;
mod finding_card;
mod finding_list;
mod fix_block;
mod grid_table;
mod import_graph;
mod left_out_notice;
mod named_change_list;
mod pager;
mod prediction_report;
mod preference_fields;
mod progress_card;
mod removal_order;
mod revision_list;
mod set_table;
mod sort_heading;
mod stage_strip;
mod target_table;
mod tolerance_table;
mod unread_places_notice;

pub use self::blind_spot_notice::BlindSpotNotice;
pub use self::change_list::ChangeList;
pub use self::change_set_section::ChangeSetSection;
pub use self::chart::Chart;
pub use self::diagnosis::Diagnosis;
pub use self::drift_table::DriftTable;
pub use self::dropdown::Dropdown;
pub use self::event_table::EventTable;
pub use self::export_table::ExportTable;
pub use self::filter_form::{FilterForm, TimeFields};
pub use self::finding_card::{FindingCard, unfold_first_alarm};
pub use self::finding_list::FindingList;
pub use self::fix_block::FixBlock;
pub use self::grid_table::GridTable;
pub use self::import_graph::ImportGraph;
pub use self::left_out_notice::LeftOutNotice;
pub use self::named_change_list::NamedChangeList;
pub use self::pager::{Pager, first_items};
pub use self::prediction_report::PredictionReport;
pub use self::preference_fields::PreferenceFields;
pub use self::progress_card::ProgressCard;
pub use self::removal_order::{MAX_REMOVAL_STEPS_SHOWN, RemovalOrder};
pub use self::revision_list::RevisionList;
pub use self::set_table::SetTable;
pub use self::sort_heading::SortHeading;
pub use self::stage_strip::StageStrip;
pub use self::target_table::TargetTable;
pub use self::tolerance_table::{ToleranceTable, describe_preferences};
pub use self::unread_places_notice::UnreadPlacesNotice;
