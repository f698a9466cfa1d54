//! Finds the fixed names that an update needs and cannot have, because another of its instances
//! needs them too, or because another stack holds them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::candidates::{Candidate, Step};
use super::examination::{Assumptions, Examination};
use super::instance::Examiner;
use super::prediction::Obstacle;
use super::problems::Problems;
use super::proposal::{Omitted, ProposedUpdate};
use crate::assess::changes::{ExactNames, NameScope, NamedResource};
use crate::assess::organization::Directory;
use crate::assess::stackset::AssessedSet;
use crate::assess::template::Template;
use crate::assess::template::diff::Certainty;
use crate::model::{AccountId, Place, Text};

/// The names of no more instances are collected once there are this many.
const MAX_CLAIMS: usize = 500_000;

/// The fixed names that the instances of one prediction would take, and those that they give up.
#[derive(Default)]
pub struct NameClaims {
    /// The new names of each instance that has any, by the index of its candidate.
    names_by_instance: BTreeMap<usize, NewNames>,
    claim_count: usize,
    /// The logical ids of the resources that the update deletes in each place.
    deleted_by_place: HashMap<Place, Rc<BTreeSet<Text>>>,
    /// The deployed template of each place in which nested stacks were followed, with those in it.
    pub inlined_templates: HashMap<Place, Arc<Template>>,
    /// The places where a new name depends on whether a parameter is overridden.
    pub doubtful_places: BTreeSet<Place>,
    /// The resources whose new name cannot be worked out in some instance.
    pub unknown_names: BTreeSet<Text>,
    /// How many instances were left out, because there were too many names.
    pub unexamined_count: usize,
}

struct NewNames {
    names: Rc<ExactNames>,
    /// It is only `Possible` if the template that the instance runs is not known.
    certainty: Certainty,
}

impl NameClaims {
    /// Adds the candidate at `index`, which has been examined with this treatment of `omitted`.
    pub fn add(
        &mut self,
        index: usize,
        candidate: &Candidate,
        examination: &Examination,
        omitted: Omitted,
        examiner: &mut Examiner,
    ) {
        let place = &candidate.place;
        let (compared, certainty) = match (&examination.compared, &examination.presumed) {
            (Some(compared), _) => (compared, Certainty::Certain),
            (None, Some(presumed)) => (presumed, Certainty::Possible),
            (None, None) => return,
        };
        let effects = &compared.effects;
        if !effects.deleted.is_empty() {
            self.deleted_by_place
                .insert(place.clone(), effects.deleted.clone());
        }
        if !compared.running.inlined_paths.is_empty() {
            self.inlined_templates
                .insert(place.clone(), compared.running.clone());
        }
        if effects.newly_named.is_empty() {
            return;
        }
        if self.claim_count >= MAX_CLAIMS {
            self.unexamined_count += 1;
            return;
        }

        let names = examiner.find_new_names(candidate, compared, omitted.into());
        self.claim_count += effects.newly_named.len();
        self.unknown_names.extend(names.unknown.iter().cloned());
        if !examination.inferred_parameters.is_empty() {
            let misjudged = Assumptions {
                misjudged_parameters: &examination.inferred_parameters,
                ..omitted.into()
            };
            let other_names = examiner.find_new_names(candidate, compared, misjudged);
            for logical_id in other_names.named_otherwise_than_in(&names) {
                self.doubtful_places.insert(place.clone());
                self.unknown_names.insert(logical_id.clone());
            }
        }
        self.names_by_instance
            .insert(index, NewNames { names, certainty });
    }

    /// Returns where another stack could hold one of the names.
    pub fn reach<'a>(&self, candidates: &'a [Candidate]) -> ClaimReach<'a> {
        let mut reach = ClaimReach::default();
        for (&index, NewNames { names, .. }) in &self.names_by_instance {
            let place = &candidates[index].place;
            for resource in &names.known {
                reach.resource_types.insert(resource.resource_type.clone());
                match resource.scope {
                    NameScope::Region => reach.places.extend([place]),
                    NameScope::Account => reach.accounts.extend([&place.account]),
                    NameScope::Partition => reach.is_everywhere = true,
                }
            }
        }
        reach
    }
}

/// The types of the names that an update needs, and where those have to be unique.
#[derive(Default)]
pub struct ClaimReach<'a> {
    pub resource_types: BTreeSet<Text>,
    places: HashSet<&'a Place>,
    accounts: HashSet<&'a AccountId>,
    is_everywhere: bool,
}

impl ClaimReach<'_> {
    pub fn includes(&self, place: &Place) -> bool {
        self.is_everywhere || self.places.contains(place) || self.accounts.contains(&place.account)
    }
}

/// An instance whose stack exists.
pub struct Holder<'a> {
    pub set: &'a AssessedSet,
    pub place: &'a Place,
    /// It is only `Possible` if the stack is presumed to run its set's present template.
    pub certainty: Certainty,
}

/// One resource of one instance, which needs a name.
#[derive(Clone, Copy)]
struct Claim<'a> {
    /// The index of the instance's candidate.
    index: usize,
    place: &'a Place,
    /// Whether the instance gets a new stack, while any that it had there stays.
    is_new_stack: bool,
    resource: &'a NamedResource,
    certainty: Certainty,
}

/// Decides which claims fail.
pub struct NameConflicts<'a> {
    update: ProposedUpdate<'a>,
    directory: &'a Directory,
    deleted_by_place: &'a HashMap<Place, Rc<BTreeSet<Text>>>,
    /// The claims that are still open, by the key of their name.
    claims_by_key: HashMap<u64, Vec<Claim<'a>>>,
    /// The keys of the names that some stack may hold.
    doubted_keys: HashSet<u64>,
    /// The problems so far, by the index of their candidate.
    problems: BTreeMap<usize, Problems>,
}

impl<'a> NameConflicts<'a> {
    pub fn new(
        claims: &'a NameClaims,
        candidates: &'a [Candidate],
        update: ProposedUpdate<'a>,
        directory: &'a Directory,
    ) -> Self {
        let mut claims_by_key: HashMap<u64, Vec<Claim>> = HashMap::new();
        for (&index, NewNames { names, certainty }) in &claims.names_by_instance {
            let place = &candidates[index].place;
            for resource in &names.known {
                let certainty = resource.certainty.min(*certainty);
                let claim = Claim {
                    index,
                    place,
                    is_new_stack: candidates[index].step == Step::Create,
                    resource,
                    certainty,
                };
                claims_by_key
                    .entry(resource.key_in(place))
                    .or_default()
                    .push(claim);
            }
        }
        Self {
            update,
            directory,
            deleted_by_place: &claims.deleted_by_place,
            claims_by_key,
            doubted_keys: HashSet::new(),
            problems: BTreeMap::new(),
        }
    }

    /// Fails the claims to the name that a deployed resource holds.
    pub fn add_holder(&mut self, holder: &Holder, held: &NamedResource) {
        let key = held.key_in(holder.place);
        let deleted = self.deleted_by_place.get(holder.place);
        let is_own_set = Some(&holder.set.summary.id) == self.update.present.id.as_ref();
        let is_given_up = is_own_set && deleted.is_some_and(|ids| ids.contains(&held.logical_id));
        let changing_sets = &self.update.proposal.alongside.set_names;
        let certainty = if is_given_up || changing_sets.contains(holder.set.summary.name.as_str()) {
            Certainty::Possible
        } else {
            held.certainty.min(holder.certainty)
        };
        // A second uncertain holder of a name says nothing new, and there may be thousands.
        let is_repeat =
            certainty == Certainty::Possible && !is_given_up && !self.doubted_keys.insert(key);
        if is_repeat {
            return;
        }
        let Some(claims) = self.claims_by_key.remove(&key) else {
            return;
        };
        let owner = if is_own_set {
            "this set".to_owned()
        } else {
            format!("the set {}", holder.set.summary.name)
        };

        let mut open_claims = Vec::new();
        for claim in claims {
            // The comparison of an instance's own templates has judged the names that it holds.
            let is_own_stack = is_own_set && claim.place == holder.place && !claim.is_new_stack;
            if is_own_stack || (is_given_up && self.is_certainly_before(holder.place, claim.place))
            {
                open_claims.push(claim);
                continue;
            }
            let location = self.describe_location(holder.place, claim.place);
            let rival = format!("{} of {owner} exists {location}", held.logical_id);
            self.fail(claim, certainty, &rival);
            // If this holder may not be in the way, another still could be.
            if certainty == Certainty::Possible {
                open_claims.push(claim);
            }
        }
        self.claims_by_key.insert(key, open_claims);
    }

    /// Gives each name to the first instance that would get as far as creating it, and fails the
    /// other claims. Returns the problems, by the index of their candidate.
    pub fn finish(mut self, is_blocked: impl Fn(usize) -> bool) -> BTreeMap<usize, Problems> {
        let mut contests: Vec<Vec<Claim>> = std::mem::take(&mut self.claims_by_key)
            .into_values()
            .collect();
        contests.retain(|claims| claims.len() > 1);
        for claims in &mut contests {
            claims.sort_by_cached_key(|claim| {
                let may_not_create =
                    is_blocked(claim.index) || claim.certainty == Certainty::Possible;
                (
                    may_not_create,
                    self.update.rank_of(&claim.place.region),
                    claim.index,
                )
            });
        }
        // The details must not depend on the order of a hash map.
        contests.sort_by_key(|claims| (claims[0].index, &claims[0].resource.logical_id));

        for claims in contests {
            let winner = claims[0];
            for &claim in &claims[1..] {
                let location = self.describe_location(winner.place, claim.place);
                let rival = format!(
                    "the update also creates {} {location}",
                    winner.resource.logical_id
                );
                self.fail(claim, winner.certainty, &rival);
            }
        }
        self.problems
    }

    /// `rival` is a clause about the resource that is in the way.
    fn fail(&mut self, claim: Claim, rival_certainty: Certainty, rival: &str) {
        let certainty = rival_certainty.min(claim.certainty);
        let problems = self.problems.entry(claim.index).or_default();
        if problems.is_full(certainty) {
            return;
        }
        let NamedResource {
            logical_id,
            resource_type,
            ..
        } = claim.resource;
        let area = match claim.resource.scope {
            NameScope::Region => "an account's region",
            NameScope::Account => "an account",
            NameScope::Partition => "all accounts and regions",
        };
        let detail = if claim.resource.is_single {
            format!("{logical_id} has to be the only {resource_type} in {area}, and {rival}")
        } else {
            format!(
                "{logical_id} has a fixed name that must be unique in {area}, and {rival} under that name"
            )
        };
        problems.add_with_certainty(certainty, Obstacle::AlreadyExists, detail);
    }

    /// Says where `other` is, as seen from `own`.
    fn describe_location(&self, other: &Place, own: &Place) -> String {
        if other == own {
            "here".to_owned()
        } else if other.account == own.account {
            format!("in {}", other.region)
        } else {
            format!(
                "in {} in {}",
                self.directory.label(&other.account),
                other.region
            )
        }
    }

    /// Whether the update has ended in `first` before it begins in `second`. Only an order of
    /// regions that the request itself gives makes that certain.
    fn is_certainly_before(&self, first: &Place, second: &Place) -> bool {
        let is_ordered = self
            .update
            .proposal
            .preferences
            .as_ref()
            .is_some_and(|preferences| {
                preferences.region_order.contains(&first.region) && !preferences.is_parallel()
            });
        is_ordered && self.update.rank_of(&first.region) < self.update.rank_of(&second.region)
    }
}
