//! The result of examining one instance, and how two such results compare.

use std::rc::Rc;
use std::sync::Arc;

use super::problems::Problem;
use super::proposal::Omitted;
use crate::assess::changes::{Effects, Risks};
use crate::assess::template::Template;
use crate::model::Text;
use crate::model::words::list;

/// What an update would do to one instance.
pub struct Examination {
    /// What blocks the update, or keeps Rollcall from ruling that out.
    pub problem: Option<Problem>,
    /// It is `None` if the templates could not be compared.
    pub compared: Option<Compared>,
    /// If the template that the stack runs is not known, this is the comparison with the set's own.
    /// It lists no change and blocks nothing, but can keep the instance from being cleared.
    pub presumed: Option<Compared>,
    /// The parameters whose new value was inferred from the stack, and may be another.
    pub inferred_parameters: Vec<Text>,
}

/// What an examination takes to be true of an instance's parameters.
#[derive(Clone, Copy)]
pub struct Assumptions<'a> {
    /// What becomes of the parameters that the request leaves out.
    pub omitted: Omitted,
    /// The parameters for which the inference about overrides is taken to be wrong.
    pub misjudged_parameters: &'a [Text],
    /// Whether the values that are not known until the deployment may differ from today's.
    pub unknown_values_differ: bool,
}

impl From<Omitted> for Assumptions<'_> {
    fn from(omitted: Omitted) -> Self {
        Self {
            omitted,
            misjudged_parameters: &[],
            unknown_values_differ: false,
        }
    }
}

/// How an instance would fare, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstanceOutlook {
    Clear,
    Undecided,
    Blocked,
}

/// The two templates of one instance, and how they differ. Their loops are unrolled, and the nested
/// stacks that could be followed are written into them.
pub struct Compared {
    pub running: Arc<Template>,
    pub proposed: Arc<Template>,
    pub effects: Rc<Effects>,
}

impl Examination {
    pub fn effects(&self) -> Option<&Rc<Effects>> {
        Some(&self.compared.as_ref()?.effects)
    }

    pub fn outlook(&self) -> InstanceOutlook {
        match &self.problem {
            None => InstanceOutlook::Clear,
            Some(problem) if problem.blocks => InstanceOutlook::Blocked,
            Some(_) => InstanceOutlook::Undecided,
        }
    }

    /// Returns the logical ids of the resources whose data would or may be destroyed.
    pub fn resources_losing_data(&self) -> Vec<&Text> {
        match self.effects() {
            Some(effects) => effects.resources_losing_data().collect(),
            None => Vec::new(),
        }
    }

    /// Describes a worse problem, or else a loss of data, that `baseline` does not have.
    pub fn describe_harm_beyond(&self, baseline: &Self) -> Option<String> {
        if let Some(problem) = &self.problem
            && self.outlook() > baseline.outlook()
        {
            return Some(problem.detail.clone());
        }
        let baseline_losses = baseline.resources_losing_data();
        let mut extra_losses = self.resources_losing_data();
        extra_losses.retain(|logical_id| !baseline_losses.contains(logical_id));
        if extra_losses.is_empty() {
            return None;
        }
        Some(format!("The data in {} is destroyed", list(extra_losses)))
    }

    /// Returns the risks of the changes that `baseline` does not have.
    pub fn risks_beyond(&self, baseline: &Self) -> Risks {
        match self.effects().zip(baseline.effects()) {
            Some((effects, baseline)) => effects.risks_beyond(baseline),
            None => Risks::new(),
        }
    }
}
