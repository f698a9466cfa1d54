//! Whether one account has every set that it should.

use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::CoverageState;
use crate::assess::stackset::standing::Standing;
use crate::model::Account;

#[derive(Debug, PartialEq)]
pub enum AccountVerdict<'a> {
    /// It is not usable, so rollouts pass it by.
    Skipped,
    /// It lacks the sets of these names.
    Wanting(Vec<&'a str>),
    /// It lacks nothing that is known, and this many sets have unknown targets.
    Unjudged(usize),
    Deploying(Vec<&'a str>),
    Untargeted,
    Complete,
}

impl<'a> AccountVerdict<'a> {
    pub fn of(account: &Account, sets: &'a [AssessedSet]) -> Self {
        let names_where = |holds: fn(Standing) -> bool| -> Vec<&str> {
            let concerns = |set: &&AssessedSet| set.standings(Some(&account.id)).any(|(_, standing)| holds(standing));
            sets.iter().filter(concerns).map(|set| set.summary.name.as_str()).collect()
        };
        let (wanting, deploying) = (names_where(Standing::is_wanting), names_where(Standing::is_deploying));
        let is_unjudged = |set: &&AssessedSet| {
            set.summary.is_service_managed() && set.verdict.coverage.state == CoverageState::Unknown
        };
        match sets.iter().filter(is_unjudged).count() {
            _ if !account.is_usable() => Self::Skipped,
            _ if !wanting.is_empty() => Self::Wanting(wanting),
            unjudged @ 1.. => Self::Unjudged(unjudged),
            _ if !deploying.is_empty() => Self::Deploying(deploying),
            _ if names_where(|_| true).is_empty() => Self::Untargeted,
            _ => Self::Complete,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::*;
    use crate::model::AccountState;

    fn verdicts(world: &World) -> Vec<String> {
        let snapshot = world.snapshot();
        world.accounts.iter().map(|account| format!("{:?}", AccountVerdict::of(account, &snapshot.sets))).collect()
    }

    #[test]
    fn an_account_is_judged_by_its_own_instances_stacks_and_gaps() {
        let world = World::new(5).with_instances(&[CURRENT, FAILED, CURRENT, FAILED]).but(|world| {
            world.stacks(3, Vec::new());
            world.accounts[4].state = AccountState::Closed;
        });
        let wanting = r#"Wanting(["baseline"])"#;
        assert_eq!(verdicts(&world), ["Untargeted", "Complete", wanting, wanting, "Skipped", wanting]);
        let running = World::of(&[RUNNING]).after(operation("UPDATE", "RUNNING"));
        assert_eq!(verdicts(&running)[1], r#"Deploying(["baseline"])"#);
        assert_eq!(verdicts(&running.but(|world| world.set.targets = None))[1], "Unjudged(1)");
    }
}
