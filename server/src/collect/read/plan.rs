//! Chooses what more to read of a set once its operations have been listed. Does no I/O.

/// A set with more instances than this takes too long to list at every read.
pub const LARGE_SET_INSTANCES: usize = 1000;

/// Why a set is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReadPurpose {
    /// A poll reads on only if the operations give a reason to.
    Poll,
    /// A pass also tries again whatever failed last time.
    Pass,
    /// An event may be about an operation that is not listed yet, so the instances are checked.
    Event,
    /// A gate checks the instances whatever the operations say.
    Gate,
    /// A gate that judges the release reads the definition, which may change before any operation.
    Release,
    /// A full pass trusts nothing that is stored.
    Full,
}

impl ReadPurpose {
    /// Whether a pipeline is waiting for the read.
    pub fn is_for_gate(self) -> bool {
        matches!(self, Self::Gate | Self::Release)
    }

    /// Whether a read for this purpose does all that a read for `other` would do.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Full, _) | (_, Self::Poll) => true,
            _ => self == other,
        }
    }
}

/// What is known of a set once its operations have been listed.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub purpose: ReadPurpose,
    pub operations: OperationsComparison,
    pub activity: Activity,
    pub stored_instances: usize,
    /// Whether the set's template or targets are still to be read, or failed last time.
    pub lacks_definition: bool,
}

/// How the listed operations compare with the stored ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperationsComparison {
    /// There is nothing to compare with: the set is new, its last read failed, or this read is a
    /// full one.
    Untrusted,
    Changed,
    Unchanged,
}

/// What is going on in a set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Deploying,
    /// An operation has just ended, and its instances or results have yet to show that.
    Settling,
    Idle,
}

/// The remaining steps of a read.
#[derive(Debug, PartialEq)]
pub struct ReadPlan {
    /// Whether to record the operations before going on. That shows a new deployment at once, where
    /// listing the instances will take a while.
    pub records_operations_first: bool,
    pub reads_definition: bool,
    pub listing: Listing,
}

/// Which instances to list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listing {
    Nothing,
    /// The next few pages, and whatever is running or has failed.
    Slice,
    /// All of them, if a few small listings show the work of an operation that is not listed yet.
    AllIfAnyDiffers,
    All,
}

/// Returns `None` if the operations have shown all there is to know.
pub fn plan_read(situation: Situation) -> Option<ReadPlan> {
    let are_operations_unchanged = situation.operations == OperationsComparison::Unchanged;
    if are_operations_unchanged
        && situation.activity == Activity::Idle
        && situation.purpose == ReadPurpose::Poll
    {
        return None;
    }
    let has_new_deployment = situation.activity == Activity::Deploying
        && situation.operations == OperationsComparison::Changed;
    let retries_definition = situation.purpose != ReadPurpose::Poll && situation.lacks_definition;
    Some(ReadPlan {
        records_operations_first: has_new_deployment && situation.is_large(),
        reads_definition: !are_operations_unchanged
            || retries_definition
            || situation.purpose == ReadPurpose::Release,
        listing: choose_listing(situation),
    })
}

fn choose_listing(situation: Situation) -> Listing {
    if situation.operations != OperationsComparison::Unchanged {
        return Listing::All;
    }
    let is_large = situation.is_large();
    match (situation.activity, situation.purpose) {
        // While the set deploys, the gate's answer does not depend on the instances.
        (Activity::Deploying, ReadPurpose::Gate | ReadPurpose::Release) if is_large => {
            Listing::Nothing
        }
        (Activity::Deploying, _) if is_large => Listing::Slice,
        (Activity::Deploying | Activity::Settling, _) => Listing::All,
        // Listing a large set takes longer than a request may, so the gate would never answer.
        (Activity::Idle, ReadPurpose::Gate | ReadPurpose::Event) if is_large => {
            Listing::AllIfAnyDiffers
        }
        (Activity::Idle, ReadPurpose::Gate | ReadPurpose::Event) => Listing::All,
        (Activity::Idle, _) => Listing::Nothing,
    }
}

impl Situation {
    fn is_large(&self) -> bool {
        self.stored_instances > LARGE_SET_INSTANCES
    }
}

#[cfg(test)]
mod tests {
    use super::Activity::*;
    use super::Listing::*;
    use super::OperationsComparison::*;
    use super::ReadPurpose::*;
    use super::*;

    const SMALL: usize = LARGE_SET_INSTANCES;
    const BIG: usize = LARGE_SET_INSTANCES + 1;

    fn situation(
        purpose: ReadPurpose,
        operations: OperationsComparison,
        activity: Activity,
        stored_instances: usize,
    ) -> Situation {
        Situation {
            purpose,
            operations,
            activity,
            stored_instances,
            lacks_definition: false,
        }
    }

    #[track_caller]
    fn check_listing(situation: Situation, expected: Listing) {
        assert_eq!(plan_read(situation).unwrap().listing, expected);
    }

    fn reads_definition(situation: Situation) -> bool {
        plan_read(situation).unwrap().reads_definition
    }

    fn shows_early(situation: Situation) -> bool {
        plan_read(situation).unwrap().records_operations_first
    }

    #[test]
    fn a_poll_of_an_unchanged_idle_set_reads_no_further() {
        assert_eq!(plan_read(situation(Poll, Unchanged, Idle, SMALL)), None);
        assert_eq!(plan_read(situation(Poll, Unchanged, Idle, BIG)), None);
    }

    #[test]
    fn changed_or_untrusted_operations_lead_to_a_whole_listing() {
        check_listing(situation(Poll, Changed, Idle, BIG), All);
        check_listing(situation(Poll, Changed, Deploying, BIG), All);
        check_listing(situation(Poll, Untrusted, Idle, SMALL), All);
        check_listing(situation(Full, Untrusted, Deploying, BIG), All);
    }

    #[test]
    fn with_unchanged_operations_instances_are_listed_only_while_they_move() {
        check_listing(situation(Poll, Unchanged, Settling, BIG), All);
        check_listing(situation(Poll, Unchanged, Deploying, SMALL), All);
        check_listing(situation(Poll, Unchanged, Deploying, BIG), Slice);
        check_listing(situation(Pass, Unchanged, Deploying, BIG), Slice);
        check_listing(situation(Pass, Unchanged, Idle, SMALL), Nothing);
    }

    #[test]
    fn a_gate_lists_every_instance_unless_that_would_take_too_long() {
        check_listing(situation(Gate, Unchanged, Idle, SMALL), All);
        check_listing(situation(Gate, Unchanged, Idle, BIG), AllIfAnyDiffers);
        check_listing(situation(Gate, Unchanged, Settling, BIG), All);
        check_listing(situation(Gate, Unchanged, Deploying, SMALL), All);
        check_listing(situation(Gate, Unchanged, Deploying, BIG), Nothing);
    }

    #[test]
    fn an_event_checks_the_instances_and_lets_the_listing_of_a_deployment_go_on() {
        check_listing(situation(Event, Unchanged, Idle, SMALL), All);
        check_listing(situation(Event, Unchanged, Idle, BIG), AllIfAnyDiffers);
        check_listing(situation(Event, Unchanged, Deploying, BIG), Slice);
    }

    #[test]
    fn the_definition_is_read_when_the_operations_may_have_changed_it() {
        assert!(reads_definition(situation(Poll, Changed, Deploying, 1)));
        assert!(reads_definition(situation(Gate, Untrusted, Deploying, 1)));
        assert!(!reads_definition(situation(Pass, Unchanged, Deploying, 1)));
    }

    #[test]
    fn a_missing_definition_is_retried_only_by_a_pass() {
        let in_pass = Situation {
            lacks_definition: true,
            ..situation(Pass, Unchanged, Deploying, 1)
        };
        assert!(reads_definition(in_pass));

        let in_poll = Situation {
            purpose: Poll,
            ..in_pass
        };
        assert!(!reads_definition(in_poll));
    }

    #[test]
    fn only_a_large_trusted_set_shows_a_new_deployment_ahead_of_its_instances() {
        assert!(shows_early(situation(Poll, Changed, Deploying, BIG)));
        assert!(!shows_early(situation(Poll, Changed, Deploying, SMALL)));
        assert!(!shows_early(situation(Poll, Untrusted, Deploying, BIG)));
        assert!(!shows_early(situation(Poll, Changed, Idle, BIG)));
    }
}
