//! Says why an instance that is waiting for a release gets no command that deploys it.

use super::set::SetFixes;

/// A reason not to deploy the release to an instance that has not been tried with it.
pub enum Hold<'a> {
    /// The release has failed elsewhere, and may itself be at fault.
    SuspectRelease,
    /// An earlier stage, which has this name, does not have the release everywhere yet.
    EarlierStage(&'a str),
}

impl<'a> Hold<'a> {
    /// Returns why the waiting instance at `index` has to go on waiting, if it has to.
    pub fn for_waiting_instance(fixes: &SetFixes<'a>, index: usize) -> Option<Self> {
        let holds = fixes.set.verdict.holds;
        if holds.is_release_suspect {
            return Some(Self::SuspectRelease);
        }

        let stages = &fixes.snapshot.directory.stages;
        let own_stage = stages.stage_of(&fixes.set.instances()[index].place.account);
        let unfinished_stage = holds.first_unfinished_stage?;
        if unfinished_stage < own_stage {
            Some(Self::EarlierStage(stages.name(unfinished_stage)))
        } else {
            None
        }
    }

    /// Returns the reason as it appears in a fix's summary.
    pub fn sentence(&self) -> String {
        match self {
            Self::SuspectRelease => String::from(
                "The release has failed for a reason that may lie in the release itself, so no \
                 command takes it to the instances that are waiting. If its template or a \
                 parameter is at fault, correct that, or go back with `rollcall rollback`.",
            ),
            Self::EarlierStage(name) => format!(
                "Finish the release in the stage {name} first. Until then, Rollcall gives no \
                 command for a later stage."
            ),
        }
    }
}
