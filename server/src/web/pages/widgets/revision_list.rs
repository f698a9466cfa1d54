//! Lists which revisions a set's instances run, and the releases that it can go back to.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::assess::stackset::AssessedSet;

use crate::service::{Revisions, SetOverview};
use crate::web::pages::context::PageContext;
use crate::web::pages::ui;
use crate::wire::Release;

const MAX_REVISIONS: usize = 30;

#[derive(Template)]
#[template(path = "widgets/revision_list.html")]
pub struct RevisionList<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    revisions: Revisions,
    present_release: Option<Release>,
    earlier_releases: Vec<Release>,
    /// Whether there are enough revisions to show.
    is_shown: bool,
    /// Whether the revisions could not be loaded, which the page then says.
    is_unavailable: bool,
}

impl HtmlSafe for RevisionList<'_> {}

impl<'a> RevisionList<'a> {
    /// Lists every revision and release of a set.
    pub fn all(context: &'a PageContext, set: &'a AssessedSet, overview: &SetOverview) -> Self {
        let mut list = Self::empty(context, set);
        let Some(history) = &overview.history else {
            list.is_unavailable = true;
            return list;
        };

        list.revisions = history.revisions.clone();
        list.is_shown = !list.revisions.rows.is_empty();
        for release in history.releases.iter().cloned() {
            if release.is_present {
                list.present_release = Some(release);
            } else {
                list.earlier_releases.push(release);
            }
        }
        list
    }

    /// Lists what matters while a set has not reached every account: the way back, the present
    /// revision, and those that instances run. The revisions are shown only if there are several,
    /// or if some instances may run another.
    pub fn relevant(
        context: &'a PageContext,
        set: &'a AssessedSet,
        overview: &SetOverview,
    ) -> Self {
        if !set.is_behind_anywhere() {
            return Self::empty(context, set);
        }
        let mut list = Self::all(context, set, overview);
        list.earlier_releases.retain(|release| release.is_way_back);
        let revisions = &mut list.revisions;
        revisions
            .rows
            .retain(|row| row.is_present || row.instances > 0);
        list.is_shown = revisions.rows.len() > 1 || revisions.unknown > 0;
        list
    }

    fn empty(context: &'a PageContext, set: &'a AssessedSet) -> Self {
        Self {
            context,
            set,
            revisions: Revisions::default(),
            present_release: None,
            earlier_releases: Vec::new(),
            is_shown: false,
            is_unavailable: false,
        }
    }

    fn download_href(&self, revision_id: &str) -> String {
        let set_id = &self.set.summary.id;
        format!("/api/v1/stacksets/{set_id}/revisions/{revision_id}/template")
    }
}
