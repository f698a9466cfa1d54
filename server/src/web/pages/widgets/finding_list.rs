//! Lists the findings of one account or team.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::records::OpenFinding;

use super::finding_card::{FindingCard, unfold_first_alarm};
use super::pager::first_items;
use crate::fleet::group_by_subject;
use crate::web::pages::context::PageContext;
use crate::web::pages::ui;

const MAX_CARDS: usize = 12;
const MAX_TITLES: usize = 200;

/// The things to do in a narrowed fleet: the worst with their commands, and the next by title only.
#[derive(Template)]
#[template(path = "widgets/finding_list.html")]
pub struct FindingList<'a> {
    context: &'a PageContext,
    total: usize,
    cards: Vec<FindingCard<'a>>,
    title_only: Vec<&'a OpenFinding>,
    /// How many findings are not listed at all.
    omitted: usize,
}

impl HtmlSafe for FindingList<'_> {}

impl<'a> FindingList<'a> {
    pub fn new(context: &'a PageContext) -> Self {
        let mut findings = Vec::new();
        for subject in group_by_subject(context.fleet().things_to_do()) {
            findings.push(subject.worst);
            findings.extend(subject.others);
        }
        let mut cards = Vec::new();
        for open in first_items(&findings, MAX_CARDS) {
            cards.push(FindingCard::new(context, open));
        }
        unfold_first_alarm(&mut cards);
        let remaining = &findings[cards.len()..];
        let title_only = first_items(remaining, MAX_TITLES);
        Self {
            context,
            total: findings.len(),
            cards,
            title_only: title_only.to_vec(),
            omitted: remaining.len() - title_only.len(),
        }
    }
}
