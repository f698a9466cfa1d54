//! Shows one finding with its evidence, its fix and the form that mutes it.

use askama::Template;
use askama::filters::HtmlSafe;
use rollcall_core::model::{DAY, Time};
use rollcall_core::records::{OpenFinding, Severity, SubjectType};

use super::fix_block::FixBlock;
use crate::web::pages::context::PageContext;
use crate::web::pages::ui::{self, Link};

/// A finding's title, which unfolds to the rest of it.
#[derive(Template)]
#[template(path = "widgets/finding_card.html")]
pub struct FindingCard<'a> {
    context: &'a PageContext,
    open: &'a OpenFinding,
    fix: Option<FixBlock<'a>>,
    is_unfolded: bool,
    /// What the form for a mute is filled in with.
    mute_reason: &'a str,
    mute_end: String,
}

impl HtmlSafe for FindingCard<'_> {}

impl<'a> FindingCard<'a> {
    /// Creates a card that starts folded.
    pub fn new(context: &'a PageContext, open: &'a OpenFinding) -> Self {
        let finding_href = context.links().finding_href(open);
        let fix = open.finding.fix.as_ref();
        Self {
            context,
            open,
            fix: fix.map(|fix| FixBlock::for_finding(context, fix, finding_href)),
            is_unfolded: false,
            mute_reason: "",
            mute_end: (Time::now() + DAY).to_form_value(),
        }
    }

    /// Creates a folded card for each finding about one set or stack, except for those that only
    /// repeat another.
    pub fn for_subject(context: &'a PageContext, subject_id: &'a str) -> Vec<Self> {
        let fleet = context.fleet();
        fleet
            .findings_on(subject_id)
            .filter(|open| fleet.original_of(open).is_none())
            .map(|open| Self::new(context, open))
            .collect()
    }

    /// Fills in the form for a mute with what the user had typed.
    pub fn with_typed_mute(mut self, reason: &'a str, end: Option<&str>) -> Self {
        self.mute_reason = reason;
        if let Some(end) = end {
            self.mute_end = end.to_owned();
        }
        self
    }

    pub fn is_fact_about_set(&self) -> bool {
        self.open.finding.kind.is_fact_about_set()
    }

    pub fn unfolded(mut self) -> Self {
        self.is_unfolded = true;
        self
    }

    /// Shows every step of the fix, however many there are.
    pub fn with_all_steps(mut self) -> Self {
        if let Some(fix) = &mut self.fix {
            fix.show_all_steps();
        }
        self
    }

    /// Whether the finding is about a set, and is shown for only some of that set's accounts.
    fn is_narrowed(&self) -> bool {
        self.context.fleet().is_narrowed && self.open.finding.subject.kind == SubjectType::Stackset
    }

    /// A mute silences the whole finding, for every team, so it is offered only where the whole
    /// finding is in view.
    fn may_mute(&self) -> bool {
        self.context.may_operate() && !self.is_narrowed()
    }

    /// Returns a link to the set or stack that the finding is about, unless this page is about it.
    fn subject_link(&self) -> Option<Link> {
        let subject = &self.open.finding.subject;
        let address = &self.context.address;
        let text = match subject.kind {
            SubjectType::Stack if address.path != subject.path() => "Its stack",
            SubjectType::Stackset if !address.is_in_section("/stacksets") => "Its StackSet",
            _ => return None,
        };
        Some(Link {
            href: self.context.links().subject_href(subject),
            text: text.to_owned(),
        })
    }

    fn history_href(&self) -> String {
        let links = self.context.links();
        links.narrowed_href("/history", &[("finding", &self.open.finding.id)])
    }
}

/// Unfolds the first card, unless its finding only informs.
pub fn unfold_first_alarm(cards: &mut [FindingCard]) {
    if let Some(first) = cards.first_mut()
        && first.open.finding.severity != Severity::Info
    {
        first.is_unfolded = true;
    }
}
