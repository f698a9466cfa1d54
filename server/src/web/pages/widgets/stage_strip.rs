//! Shows each stage of a set, what it runs, and where the present release stands in it.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::rollout::Counts;

use crate::web::pages::context::PageContext;
use crate::web::pages::ui;
use crate::wire::Stage;

#[derive(Template)]
#[template(path = "widgets/stage_strip.html")]
pub struct StageStrip<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    stages: Vec<Stage>,
    /// Whether to leave out the revisions, as on a page that shows several sets.
    is_brief: bool,
}

impl HtmlSafe for StageStrip<'_> {}

impl<'a> StageStrip<'a> {
    pub fn new(context: &'a PageContext, set: &'a AssessedSet) -> Self {
        let progress = set.stages(&context.snapshot().directory);
        Self::with_stages(context, set, progress.iter().map(Stage::from).collect())
    }

    pub fn with_stages(context: &'a PageContext, set: &'a AssessedSet, stages: Vec<Stage>) -> Self {
        Self {
            context,
            set,
            stages,
            is_brief: false,
        }
    }

    pub fn brief(mut self) -> Self {
        self.is_brief = true;
        self
    }

    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Where no stage is declared, the one stage has every account, and is called so.
    fn label<'s>(&self, stage: &'s Stage) -> &'s str {
        if self.context.snapshot().directory.stages.are_declared() {
            &stage.name
        } else {
            "All accounts"
        }
    }

    fn href(&self, stage: &Stage) -> String {
        let links = self.context.links();
        links.set_tab_href(self.set, "/instances", &[("stage", &stage.name)])
    }

    fn is_present(&self, revision: &str) -> bool {
        let present = self.set.present_revision();
        present.is_some_and(|present| present.as_str() == revision)
    }
}

fn bar_of(stage: &Stage) -> ui::Bar {
    ui::bar(&Counts::from(stage.counts)).good_only_if(stage.reason.is_none())
}
