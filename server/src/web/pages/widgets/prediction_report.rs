//! Shows a whole prediction.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::assess::preflight::Prediction;

use super::change_list::ChangeList;
use super::named_change_list::NamedChangeList;
use crate::web::pages::context::PageContext;
use crate::web::pages::ui::{self, StatusStyle};

/// How many affected places a cause lists after its examples.
const MAX_MORE_AFFECTED: usize = 300;
const MAX_WARNINGS: usize = 100;

#[derive(Template)]
#[template(path = "widgets/prediction_report.html")]
pub struct PredictionReport<'a> {
    context: &'a PageContext,
    prediction: &'a Prediction,
    /// The command that lists whatever is left out here.
    full_source: &'a str,
}

impl HtmlSafe for PredictionReport<'_> {}

impl<'a> PredictionReport<'a> {
    pub fn new(context: &'a PageContext, prediction: &'a Prediction, full_source: &'a str) -> Self {
        Self {
            context,
            prediction,
            full_source,
        }
    }
}

/// Returns the style of a prediction's summary. Even if nothing blocks the rollout, it is no good
/// news that data would be destroyed, or that more may change than is listed.
fn prediction_style(prediction: &Prediction) -> StatusStyle {
    let verdict_style = ui::style_of(prediction.verdict);
    let has_no_known_blocker = matches!(verdict_style, StatusStyle::Good | StatusStyle::Unsure);
    let changes = &prediction.changes;
    if has_no_known_blocker && changes.changes.iter().any(|change| change.destroys_data) {
        StatusStyle::Warn
    } else {
        verdict_style.good_only_if(changes.is_complete())
    }
}
