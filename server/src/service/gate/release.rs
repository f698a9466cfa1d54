//! Checks that a set's release is the one that a pipeline is waiting for, and that the instances
//! which AWS calls current really got it.
//!
//! AWS may show a new template before it lists the operation or outdates the instances. Nothing in
//! the set itself tells that moment from a finished rollout, so the gate looks at a few stacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stackset::attribution::FailureAttribution;
use rollcall_core::assess::stackset::judged_deployment::JudgedPart;
use rollcall_core::assess::stackset::rollout::InstanceState;
use rollcall_core::assess::template::damage::is_reported_form_of;
use rollcall_core::model::words::{count, format_duration, list};
use rollcall_core::model::{
    AccountId, Instance, InstanceStatus, ListedSet, MINUTE, RevisionId, StackSet, Text, Time,
    is_masked,
};

use crate::aws::{PlaceReader, Priority, SetReader};
use crate::collect::read::{Reader, read_places};

/// How many stacks of one deployment are looked at, until one shows the release.
const MAX_SAMPLES: usize = 3;
/// Where no stack can be looked at, the set has to keep its release for this long instead.
const SETTLING_TIME: Duration = MINUTE;

/// The release that a caller is waiting for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WantedRelease {
    pub revision: RevisionId,
    /// The values that the set must have. Any other parameter may have any value.
    pub parameters: BTreeMap<String, String>,
}

impl WantedRelease {
    /// Says how the set's release differs from this one, or returns `None` if it is the same.
    pub fn describe_mismatch(&self, set: &StackSet) -> Option<String> {
        let Some(revision) = &set.definition.revision else {
            return Some("The set's template could not be read.".to_owned());
        };
        if set.has_deployed_since_described() {
            return Some("The set has been deployed since its template was read.".to_owned());
        }
        if *revision != self.revision {
            return Some(format!(
                "The set does not have that template: its revision is {revision}, and not {}.",
                self.revision
            ));
        }

        let mut differing_names = Vec::new();
        for (name, wanted) in &self.parameters {
            let value = set.definition.parameters.get(name.as_str());
            if !value.is_some_and(|value| is_masked(value) || value == wanted) {
                differing_names.push(name);
            }
        }
        if differing_names.is_empty() {
            return None;
        }
        Some(format!(
            "The set has that template, but not that value of {}.",
            list(differing_names)
        ))
    }

    /// Returns a note if current stacks of the snapshot's one set have other values than these.
    pub fn describe_overrides(&self, snapshot: &Snapshot) -> Option<String> {
        let set = &snapshot.sets[0];
        let mut names = BTreeSet::new();
        let mut stack_count = 0;
        for index in set.indexes_where(|state| state == InstanceState::Current) {
            let mut differences = set.differing_parameters(index, &snapshot.inventories);
            differences.retain(|difference| self.parameters.contains_key(difference.name));
            stack_count += usize::from(!differences.is_empty());
            names.extend(differences.iter().map(|difference| difference.name));
        }
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "In {}, the value of {} differs from the set's, as after an override. This does not \
             fail the gate.",
            count(stack_count, "stack"),
            list(names)
        ))
    }

    /// Returns the wanted values that AWS shows, and that can therefore be compared.
    fn visible_values<'a>(&'a self, set: &StackSet) -> Vec<(&'a String, &'a String)> {
        let parameters = self.parameters.iter();
        parameters
            .filter(|(name, _)| !is_masked_in(set, name))
            .collect()
    }
}

/// Whether the current instances are known to have got the set's release.
pub enum Delivery {
    /// They have. The notes say what could not be checked.
    Confirmed { notes: Vec<String> },
    /// That is not known yet, for this reason.
    Unconfirmed(String),
}

/// What looking at some stacks has shown.
enum StackComparison {
    HasRelease,
    /// The stack in this account has another template, or another value.
    LacksRelease(AccountId),
    /// The stacks cannot be read, or override the parameters in question.
    Inconclusive,
}

/// Checks that one set's release has been delivered. The set must have the wanted release.
pub struct DeliveryCheck<'a> {
    pub reader: &'a Arc<Reader>,
    pub listed: &'a ListedSet,
    pub part: &'a JudgedPart<'a>,
    pub wanted: &'a WantedRelease,
}

impl DeliveryCheck<'_> {
    pub async fn run(&self) -> Delivery {
        let set = self.part.set;
        let mut notes = Vec::new();
        let names = self.wanted.parameters.keys();
        let masked_names = list(names.filter(|name| is_masked_in(set, name)));
        if !masked_names.is_empty() {
            notes.push(format!(
                "AWS hides the value of {masked_names}, so it was not compared."
            ));
        }

        let groups = self.groups_to_sample();
        if groups.is_empty() && self.awaits_first_deployment() {
            let reason = "AWS shows the release, and has yet to list its operation.";
            return Delivery::Unconfirmed(reason.to_owned());
        }
        for instances in groups {
            match self.look_at_stacks(&instances).await {
                StackComparison::HasRelease => {}
                StackComparison::LacksRelease(account) => {
                    return Delivery::Unconfirmed(format!(
                        "AWS shows the release and calls the instances current, but the stack in \
                         {} does not have it. Its operation may not have begun, or the stack was \
                         edited.",
                        self.part.directory.label(&account)
                    ));
                }
                StackComparison::Inconclusive if self.were_seen_to_be_deployed(&instances) => {}
                StackComparison::Inconclusive if self.has_settled() => notes.push(format!(
                    "No stack could be compared with the release. The set has had it for more than \
                     {}, so AWS is believed.",
                    format_duration(SETTLING_TIME)
                )),
                StackComparison::Inconclusive => {
                    return Delivery::Unconfirmed(format!(
                        "AWS may show a release before its operation, and no stack could be \
                         compared with this one. So the gate waits until it has seen it for {}.",
                        format_duration(SETTLING_TIME)
                    ));
                }
            }
        }
        notes.dedup();
        Delivery::Confirmed { notes }
    }

    /// Returns the current instances that are likeliest to lack the release, in up to two groups:
    /// those of the oldest deployment, and those whose deployment a drift check has hidden. If the
    /// oldest deployment delivered the release, so did every later one.
    fn groups_to_sample(&self) -> Vec<Vec<&Instance>> {
        let mut current: Vec<&Instance> = self.part.instances().collect();
        current.retain(|instance| self.is_current_in_usable_account(instance));
        // If the judged accounts have no current instance, those of the whole set are used. They
        // show equally well whether the release has started to deploy.
        if current.is_empty() {
            current.extend(self.part.set.instances.iter());
            current.retain(|instance| self.is_current_in_usable_account(instance));
        }

        let attribution = FailureAttribution::new(self.part.set);
        let mut by_time: BTreeMap<Option<Time>, Vec<&Instance>> = BTreeMap::new();
        for instance in current {
            let deployment = attribution.deployment_named_by(instance);
            let created_at = deployment.map(|deployment| deployment.created_at);
            by_time.entry(created_at).or_default().push(instance);
        }

        let of_unknown_deployment = by_time.remove(&None);
        let of_oldest_deployment = by_time.into_values().next();
        let groups = [of_unknown_deployment, of_oldest_deployment];
        groups.into_iter().flatten().collect()
    }

    fn is_current_in_usable_account(&self, instance: &Instance) -> bool {
        let account = self.part.directory.account(&instance.place.account);
        instance.status == InstanceStatus::Current
            && account.is_none_or(|account| account.is_usable())
    }

    /// Looks at a few of these instances' stacks. One that has the release settles the question,
    /// since any other may have been edited.
    async fn look_at_stacks(&self, instances: &[&Instance]) -> StackComparison {
        let settings = &self.reader.settings;
        let readable = instances
            .iter()
            .filter(|instance| settings.may_read(&instance.place, self.part.directory))
            .unique_by(|instance| &instance.place.account);
        let samples: Vec<&&Instance> = readable.take(MAX_SAMPLES).collect();

        let mut outcome = StackComparison::Inconclusive;
        for instance in samples {
            match self.look_at_stack(instance).await {
                StackComparison::HasRelease => return StackComparison::HasRelease,
                lack @ StackComparison::LacksRelease(_) => outcome = lack,
                StackComparison::Inconclusive => {}
            }
        }
        outcome
    }

    async fn look_at_stack(&self, instance: &Instance) -> StackComparison {
        let Some(stack_id) = &instance.stack_id else {
            return StackComparison::Inconclusive;
        };
        let place_reader = PlaceReader::new(&self.reader.aws, &instance.place, Priority::Urgent);
        let text = match place_reader.read_template(stack_id).await {
            Ok(text) => text,
            Err(failure) => {
                // Logging is enough, because `run` tells the caller if no stack could be compared.
                tracing::debug!(%failure, "The gate could not read the template of a stack");
                return StackComparison::Inconclusive;
            }
        };
        if self.reader.revision_finder.revision_of(&text).await != self.wanted.revision {
            return StackComparison::LacksRelease(instance.place.account.clone());
        }

        let wanted_values = self.wanted.visible_values(self.part.set);
        if wanted_values.is_empty() {
            return StackComparison::HasRelease;
        }
        let Some(values) = self.read_inherited_parameters(instance).await else {
            return StackComparison::Inconclusive;
        };
        let mut outcome = StackComparison::HasRelease;
        for (name, wanted) in wanted_values {
            match values.get(name.as_str()) {
                Some(value) if is_reported_form_of(value, wanted) => {}
                Some(_) => return StackComparison::LacksRelease(instance.place.account.clone()),
                None => outcome = StackComparison::Inconclusive,
            }
        }
        outcome
    }

    /// Reads the values of the instance's stack, without those that the instance overrides.
    async fn read_inherited_parameters(&self, instance: &Instance) -> Option<BTreeMap<Text, Text>> {
        let place = &instance.place;
        read_places(self.reader, vec![place.clone()]).await;
        let inventory = self.reader.fact_store.document_if_read_ok(place)?;
        let stack_id = instance.stack_id.as_ref()?;
        let stack_index = inventory.index_of_id(stack_id)?;
        let stack = &inventory.stacks[stack_index];

        let set_reader =
            SetReader::new(&self.reader.aws, &self.listed.admin_place, Priority::Urgent);
        let overrides = set_reader.read_overrides(&self.listed.summary.id, place);
        let overrides = overrides.await.ok()?;
        let values = stack.parameters.iter().cloned();
        Some(
            values
                .filter(|(name, _)| !overrides.contains_key(name))
                .collect(),
        )
    }

    /// Whether Rollcall saw the release arrive a moment ago, and knows of no deployment since.
    fn awaits_first_deployment(&self) -> bool {
        let Some(previous_at) = self.part.set.previous_release_deployed_at() else {
            return false;
        };
        let mut deployments = self.part.set.deployments();
        !self.has_settled() && deployments.all(|deployment| deployment.created_at <= previous_at)
    }

    /// Whether Rollcall saw the previous release, and a later deployment has reached these
    /// instances. They share one deployment, so only the first is checked.
    fn were_seen_to_be_deployed(&self, instances: &[&Instance]) -> bool {
        let set = self.part.set;
        let attribution = FailureAttribution::new(set);
        set.previous_release_deployed_at().is_some()
            && attribution.deployment_named_by(instances[0]).is_some()
            && !attribution.predates_release(instances[0])
    }

    fn has_settled(&self) -> bool {
        // A document without an origin was stored by an earlier version, and so is older still.
        let origin = self.part.set.release_origin.as_ref();
        origin.is_none_or(|origin| Time::now().since(origin.first_seen_at) >= SETTLING_TIME)
    }
}

fn is_masked_in(set: &StackSet, name: &str) -> bool {
    let value = set.definition.parameters.get(name);
    value.is_some_and(|value| is_masked(value))
}
