//! A suggested fix: advice, and the steps that carry it out.

use super::action::StepAction;
use super::command::{command_for, wait_command_for};
use crate::assess::blind_spots::Completeness;
use crate::records::{RenderedFix, RenderedStep};

/// What to do about a problem.
#[derive(Clone, Debug)]
pub struct Fix {
    pub summary: String,
    /// The steps, with the gentlest first.
    pub steps: Vec<FixStep>,
    /// Whether the fix depends on data that cannot be read at present. If so, rendering it leaves
    /// out the destructive steps.
    is_unconfirmed: bool,
    /// Whether the fix has to wait for the set's active deployment. If so, rendering it leaves out
    /// the steps that deploy.
    pub(super) awaits_deployment: bool,
}

/// One command of a fix.
#[derive(Clone, Debug)]
pub struct FixStep {
    pub action: StepAction,
    /// What the command does, and what to know before running it.
    pub note: String,
}

impl Fix {
    pub fn new(summary: impl Into<String>, steps: Vec<FixStep>) -> Self {
        Self {
            summary: summary.into(),
            steps,
            is_unconfirmed: false,
            awaits_deployment: false,
        }
    }

    /// Creates a fix that has no commands.
    pub fn advice(summary: impl Into<String>) -> Self {
        Self::new(summary, Vec::new())
    }

    /// Marks the fix as unconfirmed, unless the data that it is based on is complete and fresh.
    pub(super) fn based_on(mut self, completeness: Completeness) -> Self {
        if !completeness.is_complete() {
            self.is_unconfirmed = true;
        }
        self
    }

    /// Writes the steps out as commands. It leaves out those that must be withheld.
    pub fn render(&self) -> RenderedFix {
        let mut rendered = RenderedFix {
            summary: self.summary.clone(),
            steps: self.steps.iter().map(FixStep::render).collect(),
        };
        if self.is_unconfirmed {
            rendered.withhold_destructive_steps();
        }
        if self.awaits_deployment {
            rendered.withhold_deployments();
        }
        rendered
    }
}

impl FixStep {
    fn render(&self) -> RenderedStep {
        RenderedStep {
            command: command_for(&self.action),
            account_id: self.action.account().clone(),
            destructive: self.action.is_destructive(),
            note: self.note.clone(),
            wait: wait_command_for(&self.action),
        }
    }
}
