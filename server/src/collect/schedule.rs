//! When passes run, and which pass answers which request for a refresh.

use std::sync::Arc;
use std::time::Duration;

use super::pass::Thoroughness;
use super::{Collector, WrongOrganization};
use crate::model::{MINUTE, Time, words};
use crate::records::{Event, EventKind, Journal};
use crate::store::StoreError;

/// Refreshes that no finished pass has answered yet.
#[derive(Default)]
pub struct Requests {
    tickets: Vec<Ticket>,
    pub wanted_at: Option<Time>,
    pub full_wanted_at: Option<Time>,
}

/// The promise that once `passes` reaches `pass`, everything has been read since `at`.
struct Ticket {
    pass: u64,
    at: Time,
    is_full: bool,
}

impl Requests {
    /// The count of passes now that another has finished. It stops short of any promise that this one does not keep.
    fn count_pass(&mut self, passes: u64, journal: &Journal) -> u64 {
        let is_kept = |ticket: &Ticket| {
            (if ticket.is_full { journal.full_pass_began_at } else { journal.pass_began_at }) > Some(ticket.at)
        };
        let reached =
            self.tickets.iter().filter(|ticket| is_kept(ticket)).map(|ticket| ticket.pass).fold(passes + 1, u64::max);
        let first_unkept = self.tickets.iter().filter(|ticket| !is_kept(ticket)).map(|ticket| ticket.pass).min();
        let passes = first_unkept.map_or(reached, |pass| reached.min(pass - 1));
        self.tickets.retain(|ticket| ticket.pass > passes);
        passes
    }
}

impl Collector {
    /// Asks for a pass. Gives the number that `passes` reaches once everything has been read after this moment.
    pub async fn refresh(&self, is_full: bool, actor: Option<String>) -> Result<u64, StoreError> {
        let at = Time::now();
        if !self.status().is_leader {
            self.store.want_refresh(at, is_full).await?;
        }
        let pass = {
            let mut requests = self.requests.lock();
            let status = self.status();
            let pass = status.passes + 1 + u64::from(status.journal.is_collecting);
            requests.tickets.retain(|ticket| (ticket.pass, ticket.is_full) != (pass, is_full));
            requests.tickets.push(Ticket { pass, at, is_full });
            *if is_full { &mut requests.full_wanted_at } else { &mut requests.wanted_at } = Some(at);
            pass
        };
        self.pass_wanted.notify_one();
        if actor.is_some() {
            let summary = if is_full { "A full refresh was requested" } else { "A refresh was requested" };
            let event = Event { actor, ..Event::new(at, EventKind::RefreshRequested, summary, summary.to_owned()) };
            if let Err(error) = self.store.add_event(event).await {
                tracing::warn!(%error, "the refresh goes ahead, but is not in the history");
            }
        }
        Ok(pass)
    }

    /// Takes in a journal, this process's own or another's, once the data that it speaks of is visible.
    pub(super) fn show_journal(&self, journal: &Journal) {
        let mut requests = self.requests.lock();
        self.update_status(|status| {
            if journal.pass_ended_at != status.journal.pass_ended_at {
                status.passes = requests.count_pass(status.passes, journal);
            }
            status.journal = journal.clone();
        });
    }

    pub(super) async fn pass_forever(self: Arc<Self>) -> WrongOrganization {
        let mut least = Thoroughness::Refresh;
        loop {
            if let Err(wrong) = self.run_pass(least).await {
                return wrong;
            }
            least = Thoroughness::Scheduled;
            let rest = match self.fleet().organization.is_ok() {
                true => self.settings.pass_interval,
                false => self.settings.poll_interval.clamp(Duration::from_secs(5), MINUTE) * 2,
            };
            let wanted = async {
                while self.wanted() == Thoroughness::Scheduled {
                    self.pass_wanted.notified().await;
                }
            };
            drop(tokio::time::timeout(rest.min(self.settings.pass_interval), wanted).await);
        }
    }

    fn wanted(&self) -> Thoroughness {
        let (requests, journal) = (self.requests.lock(), self.status().journal);
        let is_after = |request: Option<Time>, began: Option<Time>| request.is_some() && request >= began;
        match (
            is_after(requests.full_wanted_at, journal.full_pass_began_at),
            is_after(requests.wanted_at, journal.pass_began_at),
        ) {
            (true, _) => Thoroughness::Full,
            (_, true) => Thoroughness::Refresh,
            _ => Thoroughness::Scheduled,
        }
    }

    pub(super) async fn run_pass(self: &Arc<Self>, least: Thoroughness) -> Result<(), WrongOrganization> {
        // A request made in this very millisecond must count as earlier than the pass.
        tokio::time::sleep(Duration::from_millis(2)).await;
        let began = Time::now();
        let last_full = self.status().journal.full_pass_began_at;
        let is_full_due = last_full.is_none_or(|last| began.since(last) >= self.settings.full_pass_interval);
        let wanted = self.wanted();
        let thoroughness = if is_full_due {
            Thoroughness::Full
        } else if wanted > least {
            wanted
        } else {
            least
        };
        self.begin_pass(began).await;
        self.pass(thoroughness).await?;
        self.publish().await;
        self.confirm_missing_stacks().await;
        self.end_pass(began, thoroughness == Thoroughness::Full).await;

        let fleet = self.fleet();
        match &fleet.organization.error {
            Some(error) => tracing::error!("The organization cannot be read. {error}"),
            None => tracing::info!(
                accounts = fleet.directory.accounts().len(),
                stacksets = fleet.sets.len(),
                unreadable_accounts = fleet.unread().faulty_accounts,
                findings = fleet.findings.len(),
                "pass finished in {}",
                words::span(Time::now().since(began)),
            ),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_began_before_a_request_does_not_answer_it() {
        let at = |millis| Some(Time::from_millis(millis));
        let ticket = |pass, is_full| Ticket { pass, at: Time::from_millis(10), is_full };
        let mut requests = Requests { tickets: vec![ticket(1, false), ticket(2, true)], ..Requests::default() };
        assert_eq!(requests.count_pass(0, &Journal { pass_began_at: at(5), ..Journal::default() }), 0);
        assert_eq!(requests.count_pass(0, &Journal { pass_began_at: at(20), ..Journal::default() }), 1);
        assert_eq!(
            requests
                .count_pass(1, &Journal { pass_began_at: at(30), full_pass_began_at: at(30), ..Journal::default() }),
            2
        );
    }
}
