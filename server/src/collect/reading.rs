//! One read of one StackSet. Its instances are asked for only when its operations give a reason to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Collector;
use super::backfill::Backfill;
use super::stackset::{Depth, LARGE, Lane};
use crate::aws::{Failure, FailureKind, InstanceFilter, Priority, SetReader};
use crate::model::{DetailedStatus, Instance, ListedSet, MINUTE, Observed, Operation, Place, StackSet, Text, Time};

const PAGES_PER_POLL: usize = 6;

pub struct Reading<'a> {
    pub collector: &'a Collector,
    pub listed: &'a ListedSet,
    pub old: &'a Observed<StackSet>,
    pub depth: Depth,
    pub began: Time,
}

impl Reading<'_> {
    pub async fn read(&self, priority: Priority, lane: &mut Lane) -> Result<Arc<StackSet>, Failure> {
        let reader_at = |priority| SetReader::new(&self.collector.aws, &self.listed.route, priority);
        let old = self.old.data.clone().unwrap_or_default();
        let mut set = StackSet::clone(&old);
        self.update_operations(&reader_at(priority), &mut set.operations).await?;

        let is_deploying = set.active_deployment().is_some();
        let is_trusted = self.old.data.is_some() && self.old.read.is_ok() && self.depth != Depth::Full;
        let has_news = !is_trusted || signature(&set).ne(signature(&old));
        let has_moved = has_news || is_deploying || has_lagging_instances(&old, self.began);
        if !has_moved && self.depth == Depth::Poll {
            return Ok(if set == *old { old } else { Arc::new(set) });
        }
        let reader = reader_at(if is_deploying { Priority::Urgent } else { priority });
        let is_large_and_running = is_deploying && old.instances.len() > LARGE;
        if is_large_and_running && has_news && is_trusted {
            // The listing will take a while, and that the set is deploying is already certain.
            self.collector.ledger.record(&self.listed.summary.id, self.began, Ok(Arc::new(set.clone())));
        }
        if has_news || (self.depth == Depth::Pass && set.targets_error.is_some()) {
            self.update_definition(&reader, &mut set).await;
        }
        if is_large_and_running && !has_news {
            if self.depth != Depth::Gate {
                self.update_some_instances(&reader, &mut set, lane).await?;
            }
        } else if has_moved || (self.depth == Depth::Gate && self.gate_needs_listing(&reader, &old).await?) {
            lane.next_page = None;
            set.instances = sorted(reader.instances(&self.listed.summary.id, InstanceFilter::All).await?.0, &old);
            self.catch_unlisted_operations(&reader, &mut set, &old).await?;
        }
        Backfill::new(&reader, &self.listed.summary.id).outcomes(&mut set, self.began).await;
        set.progressed_at = progressed_at(self.old.data.as_deref(), &set, self.began);
        Ok(Arc::new(set))
    }

    /// Listing a large set takes longer than a request may, so the gate would never answer. While the operations are
    /// unchanged it only looks for a running instance, which is how one that is not listed yet would show.
    async fn gate_needs_listing(&self, reader: &SetReader, old: &StackSet) -> Result<bool, Failure> {
        if old.instances.len() <= LARGE {
            return Ok(true);
        }
        let (running, _) = reader.instances(&self.listed.summary.id, InstanceFilter::DetailedStatus("RUNNING")).await?;
        Ok(!running.is_empty())
    }

    async fn update_operations(&self, reader: &SetReader, operations: &mut Vec<Operation>) -> Result<(), Failure> {
        let id = &self.listed.summary.id;
        let known: HashMap<&Text, &Operation> = operations.iter().map(|operation| (&operation.id, operation)).collect();
        // AWS promises no order, so a page with nothing new ends the listing only if it runs from new to old.
        let is_enough = |page: &[Operation]| {
            self.depth != Depth::Full
                && page.is_sorted_by(|a, b| a.created_at >= b.created_at)
                && page.iter().all(|listed| known.get(&listed.id).is_some_and(|known| known.reports_same_as(listed)))
        };
        let listed = reader.operations(id, is_enough).await?;
        merge(operations, listed);
        let active: Vec<Text> =
            operations.iter().filter(|it| it.is_active() && !it.is_queued()).map(|it| it.id.clone()).collect();
        for operation in active {
            match reader.operation(id, &operation).await {
                Ok(described) => merge(operations, vec![described]),
                Err(failure) if failure.kind == FailureKind::NotFound => operations.retain(|it| it.id != operation),
                Err(failure) => tracing::debug!(%failure, "going by the list of operations"),
            }
        }
        Ok(())
    }

    /// Failing costs coverage only: the rollout is judged all the same.
    async fn update_definition(&self, reader: &SetReader, set: &mut StackSet) {
        let summary = &self.listed.summary;
        let targets =
            async { if summary.is_service_managed() { reader.targets(&summary.id).await.map(Some) } else { Ok(None) } };
        let (described, targets) = tokio::join!(reader.describe(&summary.id), targets);
        let described = described.map(|(definition, _template)| set.definition = definition);
        let targets = targets.map(|targets| set.targets = targets);
        set.targets_error = targets.and(described).err().map(|failure| failure.message);
    }

    async fn update_some_instances(
        &self,
        reader: &SetReader,
        set: &mut StackSet,
        lane: &mut Lane,
    ) -> Result<(), Failure> {
        let id = &self.listed.summary.id;
        let (mut fresh, next_page) =
            reader.instances(id, InstanceFilter::Pages { from: lane.next_page.take(), most: PAGES_PER_POLL }).await?;
        lane.next_page = next_page;
        for status in ["RUNNING", "FAILED"] {
            fresh.extend(reader.instances(id, InstanceFilter::DetailedStatus(status)).await?.0);
        }
        set.instances = sorted(set.instances.iter().cloned().chain(fresh).collect(), set);
        Ok(())
    }

    /// The list of operations lags, and one may begin while instances are listed. Missing it would make a rollout
    /// that has only just started look partial.
    async fn catch_unlisted_operations(
        &self,
        reader: &SetReader,
        set: &mut StackSet,
        old: &StackSet,
    ) -> Result<(), Failure> {
        const MOST: usize = 3;
        if Arc::ptr_eq(&set.instances, &old.instances) {
            return Ok(());
        }
        let named = |set: &StackSet| {
            set.instances.iter().filter_map(|it| it.last_operation.clone()).collect::<BTreeSet<Text>>()
        };
        let unlisted: Vec<Text> =
            named(set).difference(&named(old)).filter(|id| set.operation(id).is_none()).take(MOST).cloned().collect();
        for operation in unlisted {
            match reader.operation(&self.listed.summary.id, &operation).await {
                Err(failure) if failure.kind == FailureKind::NotFound => {}
                described => merge(&mut set.operations, vec![described?]),
            }
        }
        if set.active_deployment().is_none() && set.instances.iter().any(is_open) {
            let before = set.operations.len();
            self.update_operations(reader, &mut set.operations).await?;
            if set.operations.len() > before && set.active_deployment().is_none() {
                set.instances = sorted(reader.instances(&self.listed.summary.id, InstanceFilter::All).await?.0, old);
            }
        }
        Ok(())
    }
}

/// What must stay the same for the instances to be taken as unchanged.
fn signature(set: &StackSet) -> impl Iterator<Item = (&Text, bool, bool, Option<usize>)> {
    set.operations
        .iter()
        .map(|it| (&it.id, it.is_active(), it.is_queued(), it.failed_instances.filter(|_| !it.is_active())))
}

/// Keeps what was read separately of each, and never lets a lagging list reopen one that has ended.
fn merge(operations: &mut Vec<Operation>, fresh: Vec<Operation>) {
    let mut positions: HashMap<Text, usize> = operations.iter().map(|it| it.id.clone()).zip(0..).collect();
    let mut added = 0;
    for operation in fresh {
        match positions.get(&operation.id).map(|&position| &mut operations[position]) {
            Some(known) if operation.is_active() && !known.is_active() => {}
            Some(known) => {
                *known = Operation {
                    request: operation.request.or(known.request.take()),
                    outcome: known.outcome.take(),
                    failed_instances: operation.failed_instances.or(known.failed_instances),
                    preferences: operation.preferences.or(known.preferences.take()),
                    ..operation
                }
            }
            None => {
                positions.insert(operation.id.clone(), operations.len());
                operations.push(operation);
                added += 1;
            }
        }
    }
    // Of two made in the same millisecond, the one that was seen later is the newer.
    operations.rotate_right(added);
    operations.sort_by_key(|operation| std::cmp::Reverse(operation.created_at));
}

/// The later of two with the same place wins. An unchanged list keeps its address.
fn sorted(instances: Vec<Instance>, old: &StackSet) -> Arc<Vec<Instance>> {
    let by_place: BTreeMap<Place, Instance> =
        instances.into_iter().map(|instance| (instance.place.clone(), instance)).collect();
    let instances: Vec<Instance> = by_place.into_values().collect();
    if instances == *old.instances { old.instances.clone() } else { Arc::new(instances) }
}

fn is_open(instance: &Instance) -> bool {
    matches!(instance.detailed_status, Some(DetailedStatus::Pending | DetailedStatus::Running))
}

/// Whether the newest operation has just ended, and its instances or results have yet to say so.
fn has_lagging_instances(set: &StackSet, now: Time) -> bool {
    let just_ended = set.operations.first().filter(|it| it.ended_at.is_some_and(|end| now.since(end) < MINUTE * 5));
    just_ended.is_some_and(|operation| {
        operation.outcome.as_ref().is_some_and(|outcome| !outcome.is_final)
            || set
                .instances
                .iter()
                .any(|instance| is_open(instance) && instance.last_operation.as_ref() == Some(&operation.id))
    })
}

fn progressed_at(old: Option<&StackSet>, set: &StackSet, now: Time) -> Option<Time> {
    fn mark(set: &StackSet) -> Option<(&Text, bool, usize)> {
        let operation = set.active_deployment()?;
        Some((
            &operation.id,
            operation.is_queued(),
            operation.outcome.as_ref().map_or(0, |it| it.sum(|region| region.settled())),
        ))
    }
    let (id, _, settled) = mark(set)?;
    match old.and_then(mark) {
        earlier if earlier == mark(set) => old?.progressed_at,
        Some((earlier, ..)) if earlier == id => Some(now),
        // Met for the first time: AWS does not say when the last instance settled, unless none has.
        _ if settled > 0 => Some(now),
        _ => set.operations.iter().filter_map(|operation| operation.ended_at).max(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::fixture::operation;

    #[test]
    fn a_lagging_list_does_not_reopen_an_operation_that_has_ended() {
        let ended = operation("UPDATE", "SUCCEEDED");
        let mut operations = vec![ended.clone()];
        merge(
            &mut operations,
            vec![Operation { id: ended.id.clone(), ..operation("UPDATE", "RUNNING") }, operation("CREATE", "QUEUED")],
        );
        assert_eq!(operations, [operation("CREATE", "QUEUED"), ended]);
    }
}
