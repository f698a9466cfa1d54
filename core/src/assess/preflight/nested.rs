//! Follows an update into the nested stacks that it changes.
//!
//! To follow a nested stack is to inline its template into the root template, both before and after
//! the update. The deployed templates have to be read from AWS. A prediction does no I/O, so it
//! records which ones it wants, and its caller reads those and runs it again.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::candidates::Candidate;
use super::proposal::{DeployedChild, ProposedUpdate};
use super::refusal::describe_exceeded_quota;
use crate::assess::changes::{Effects, HiddenRisk, NestedChange, NestedStack, Risk};
use crate::assess::organization::StackRef;
use crate::assess::snapshot::Snapshot;
use crate::assess::template::Template;
use crate::assess::template::budget::WorkBudget;
use crate::assess::template::damage::repair_template;
use crate::assess::template::inline::Children;
use crate::assess::template::inputs::Sides;
use crate::assess::template::node::Node;
use crate::model::words::list;
use crate::model::{Text, hash_of};

/// This many nested stacks can be followed in one instance.
pub const MAX_NESTED_STACKS: usize = 50;
/// A stack has up to two templates: the deployed one, and the proposed one.
const MAX_TEMPLATES: usize = 2 * MAX_NESTED_STACKS;
/// A deployed template is looked for under at most this many root stacks.
const MAX_ROOTS_TO_ASK: usize = 3;
const MAX_CACHED_INLININGS: usize = 16;

/// The deployed templates that are worth reading, each with some root stacks that have it.
pub type WantedChildren = BTreeMap<DeployedChild, Vec<StackRef>>;

/// What has been followed so far in one instance.
#[derive(Default)]
pub struct Followed {
    deployed: Children,
    proposed: Children,
    /// What CloudFormation would refuse about the children that the request gives.
    pub mistakes: Vec<String>,
}

/// The templates of one nested stack. An added stack has no deployed template, and a removed one
/// has no proposed template.
#[derive(Clone, Copy)]
struct ChildTemplates<'a> {
    deployed: Option<&'a Arc<Template>>,
    proposed: Option<&'a Arc<Template>>,
}

impl ChildTemplates<'_> {
    fn can_be_inlined(self) -> bool {
        let mut templates = [self.deployed, self.proposed].into_iter().flatten();
        templates.all(|template| template.can_be_inlined())
    }

    fn are_the_same(self) -> bool {
        match (self.deployed, self.proposed) {
            (Some(deployed), Some(proposed)) => deployed.fingerprint == proposed.fingerprint,
            _ => false,
        }
    }
}

/// Follows the nested stacks of the instances of one prediction.
pub struct NestedFollower<'a> {
    snapshot: &'a Snapshot,
    update: ProposedUpdate<'a>,
    pub wanted: WantedChildren,
    /// The paths of the stacks that were followed in some instance.
    pub followed_paths: BTreeSet<Text>,
    /// The paths of the stacks whose template the request gives, and that were not followed in some
    /// instance that has them.
    ignored_paths: BTreeSet<Text>,
    /// The results of inlining, by a hash of all the templates that went into them.
    inlinings: HashMap<u64, Option<Sides<Arc<Template>>>>,
}

impl<'a> NestedFollower<'a> {
    pub fn new(snapshot: &'a Snapshot, update: ProposedUpdate<'a>) -> Self {
        Self {
            snapshot,
            update,
            wanted: WantedChildren::new(),
            followed_paths: BTreeSet::new(),
            ignored_paths: BTreeSet::new(),
            inlinings: HashMap::new(),
        }
    }

    /// Adds to `followed` each nested stack that the update may change, and whose templates are
    /// available. Returns whether any was added. `deployed_root` is the instance's own template,
    /// and `proposed` is the new one with whatever has been inlined so far.
    pub fn follow_changed_stacks(
        &mut self,
        effects: &Effects,
        deployed_root: &Template,
        proposed: &Template,
        candidate: &Candidate,
        followed: &mut Followed,
    ) -> bool {
        let count_before = followed.template_count();
        for stack in &effects.nested_stacks {
            if followed.template_count() < MAX_TEMPLATES {
                let deployed_key = DeployedChild {
                    path: stack.path.clone(),
                    root_fingerprint: deployed_root.fingerprint,
                    url_hash: stack.deployed_url_hash,
                    is_current: candidate.is_current,
                    last_update_at: candidate.last_update_at,
                };
                let declaration = proposed.entry("Resources", &stack.path);
                self.follow(stack, deployed_key, declaration, candidate, followed);
            }
        }
        followed.template_count() > count_before
    }

    /// Writes the followed stacks into both root templates. Returns `None` if either gets too large.
    pub fn inline(
        &mut self,
        roots: Sides<&Template>,
        followed: &Followed,
        budget: &WorkBudget,
    ) -> Option<Sides<Arc<Template>>> {
        if self.inlinings.len() > MAX_CACHED_INLININGS {
            self.inlinings.clear();
        }
        let key = hash_of(&(
            roots.present.fingerprint,
            roots.proposed.fingerprint,
            fingerprints(&followed.deployed),
            fingerprints(&followed.proposed),
        ));
        let entry = self.inlinings.entry(key);
        let inlined = entry
            .or_insert_with(|| followed.inline_into(roots, budget))
            .clone()?;
        let paths = inlined
            .present
            .inlined_paths
            .union(&inlined.proposed.inlined_paths);
        self.followed_paths.extend(paths.cloned());
        Some(inlined)
    }

    /// Records which of the given templates were not compared in an instance with these `effects`.
    pub fn note_unfollowed(&mut self, effects: &Effects) {
        for stack in &effects.nested_stacks {
            let path = &stack.path;
            let is_given =
                self.update.proposal.children.contains_key(path) || self.is_given_below(path);
            if is_given && stack.change == NestedChange::Nothing {
                self.ignored_paths.insert(path.clone());
            }
        }
    }

    /// Returns a risk if a stack gets a template that was not compared, while its parent shows no
    /// change. The parent's own comparison reports every other case.
    pub fn hidden_risk(&self) -> Option<HiddenRisk> {
        if self.ignored_paths.is_empty() {
            return None;
        }
        let explanation = format!(
            "The new template of {} could not be compared with the deployed one, so it may remove \
             or replace any resource in there.",
            list(&self.ignored_paths)
        );
        HiddenRisk::in_general(&[Risk::Destroy, Risk::Security].into(), explanation)
    }

    /// Follows one stack, if the templates for that are at hand. `declaration` is the stack's
    /// resource in the new template.
    fn follow(
        &mut self,
        stack: &NestedStack,
        deployed_key: DeployedChild,
        declaration: Option<&Node>,
        candidate: &Candidate,
        followed: &mut Followed,
    ) {
        let Some(templates) = self.choose_templates(stack, deployed_key, candidate) else {
            return;
        };
        if !templates.can_be_inlined() {
            return;
        }

        let path = &stack.path;
        if let (Some(proposed), Some(declaration)) = (templates.proposed, declaration) {
            // If `Parameters` is one function call, such as `Fn::If`, its names are not known.
            let parameters = declaration.property("Parameters");
            if parameters.is_some_and(|all| all.as_call().is_some()) {
                return;
            }
            if let Some(mistake) = describe_mistake(proposed, declaration) {
                // A mistake is reported only for a template that the request gives and that matters
                // to the update. If the deployed template was assumed and does not fit, the file at
                // its URL has probably been replaced.
                let is_given = self.update.proposal.children.contains_key(path);
                let is_changed = !templates.are_the_same() || stack.change != NestedChange::Nothing;
                if is_given && is_changed {
                    let sentence = format!("The template of {path} {mistake}");
                    followed.mistakes.push(sentence);
                }
                return;
            }
        }
        followed.add(path, templates);
    }

    /// Returns a stack's templates before and after the update. Returns `None` if one of them is
    /// not available, or if there is nothing to compare.
    fn choose_templates(
        &mut self,
        stack: &NestedStack,
        deployed_key: DeployedChild,
        candidate: &Candidate,
    ) -> Option<ChildTemplates<'a>> {
        let given = self.update.proposal.children.get(&stack.path);
        match (stack.change, given) {
            // The stack gets a new template, which the request does not include.
            (NestedChange::Added | NestedChange::Template, None) => None,
            // Neither the stack nor any stack in it changes.
            (NestedChange::Nothing, None) if !self.is_given_below(&stack.path) => None,
            (NestedChange::Added, Some(_)) => Some(ChildTemplates {
                deployed: None,
                proposed: given,
            }),
            (NestedChange::Removed, _) => Some(ChildTemplates {
                deployed: Some(self.deployed_template(deployed_key, candidate)?),
                proposed: None,
            }),
            // Unless the request gives another template, the stack keeps the deployed one.
            _ => {
                let deployed = self.deployed_template(deployed_key, candidate)?;
                Some(ChildTemplates {
                    deployed: Some(deployed),
                    proposed: Some(given.unwrap_or(deployed)),
                })
            }
        }
    }

    /// Whether the request gives the template of a stack that is nested in the one at `path`.
    fn is_given_below(&self, path: &str) -> bool {
        let mut given_paths = self.update.proposal.children.keys();
        given_paths.any(|given| {
            given
                .strip_prefix(path)
                .is_some_and(|rest| rest.starts_with('/'))
        })
    }

    /// Returns a deployed template if it has been read. Otherwise it records where to ask for it.
    fn deployed_template(
        &mut self,
        key: DeployedChild,
        candidate: &Candidate,
    ) -> Option<&'a Arc<Template>> {
        if let Some(outcome) = self.update.present.children.get(&key) {
            return outcome.as_ref();
        }
        let root = candidate.stack?;
        let (inventory, _) = self.snapshot.inventories.stack(root);
        if inventory.observed.read.is_ok() {
            let roots = self.wanted.entry(key).or_default();
            if roots.len() < MAX_ROOTS_TO_ASK && !roots.contains(&root) {
                roots.push(root);
            }
        }
        None
    }
}

impl Followed {
    /// Counts the deployed and the proposed templates.
    fn template_count(&self) -> usize {
        self.deployed.len() + self.proposed.len()
    }

    fn add(&mut self, path: &Text, templates: ChildTemplates) {
        if let Some(deployed) = templates.deployed {
            self.deployed.insert(path.clone(), deployed.clone());
        }
        if let Some(proposed) = templates.proposed {
            self.proposed.insert(path.clone(), proposed.clone());
        }
    }

    fn inline_into(
        &self,
        roots: Sides<&Template>,
        budget: &WorkBudget,
    ) -> Option<Sides<Arc<Template>>> {
        // The deployed templates come from GetTemplate, which damages some characters.
        let mut repaired = self.deployed.clone();
        for (path, child) in &mut repaired {
            if let Some(model) = self.proposed.get(path) {
                *child = repair_template(child, model);
            }
        }
        Some(Sides {
            present: Arc::new(roots.present.inline(&repaired, budget)?),
            proposed: Arc::new(roots.proposed.inline(&self.proposed, budget)?),
        })
    }
}

fn fingerprints(children: &Children) -> Vec<(&Text, u64)> {
    let children = children.iter();
    children
        .map(|(path, child)| (path, child.fingerprint))
        .collect()
}

/// Says why CloudFormation would refuse `child` as the template of the stack `declaration`.
fn describe_mistake(child: &Template, declaration: &Node) -> Option<String> {
    let passed = declaration.property("Parameters");
    let undeclared = passed
        .into_iter()
        .flat_map(Node::entries)
        .filter(|(name, value)| child.parameter(name).is_none() && !value.may_be_no_value());
    let undeclared_names = list(undeclared.map(|(name, _)| name));
    if !undeclared_names.is_empty() {
        return Some(format!(
            "does not have {undeclared_names}, which its parent passes"
        ));
    }

    let missing = child
        .section("Parameters")
        .filter(|(_, parameter)| parameter.get("Default").is_none())
        .filter(|(name, _)| passed.and_then(|passed| passed.get(name)).is_none());
    let missing_names = list(missing.map(|(name, _)| name));
    if !missing_names.is_empty() {
        return Some(format!(
            "needs {missing_names}, which its parent does not pass"
        ));
    }
    describe_exceeded_quota(child)
}
