//! Works out what an update does to each nested stack, as far as the stack's parent shows.

use super::effects::{ChangeAction, Effects, NestedChange, NestedStack, ResourceEffect};
use super::resource::{Resource, ResourcePair, ResourcePairs};
use crate::assess::stack::change_set::Disposal;
use crate::assess::template::evaluate::{EvaluationMode, Evaluator};
use crate::assess::template::volatility::Volatility;
use crate::model::hash_of;

/// Describes the nested stacks that have not been inlined. `deployed` evaluates the old template.
pub fn find_nested_stacks(
    pairs: &ResourcePairs,
    effects: &Effects,
    deployed: &mut Evaluator,
) -> Vec<NestedStack> {
    let mut stacks = Vec::new();
    for (&path, pair) in pairs {
        let mut resources = pair.old.iter().chain(&pair.new);
        if !resources.all(|resource| resource.is_nested_stack() && !resource.is_inlined) {
            continue;
        }
        let Some(change) = find_change(pair, effects.changes.get(path)) else {
            continue;
        };

        // A copy of a template in each region's bucket is taken to be the same template.
        deployed.mode = EvaluationMode::Placeholders;
        let declaration = deployed.template.entry("Resources", path);
        let url = declaration.and_then(|stack| stack.property("TemplateURL"));
        stacks.push(NestedStack {
            path: path.into(),
            change,
            deployed_url_hash: hash_of(&url.map(|url| deployed.evaluate(url))),
        });
    }
    stacks
}

/// Returns `None` for a stack that does not exist, or that is left as it is outside its parent.
fn find_change(pair: &ResourcePair, effect: Option<&ResourceEffect>) -> Option<NestedChange> {
    let (old, new) = match (&pair.old, &pair.new) {
        (None, None) => return None,
        (None, Some(_)) => return Some(NestedChange::Added),
        (Some(old), None) if old.disposal_on_removal() == Disposal::Retained => return None,
        (Some(_), None) => return Some(NestedChange::Removed),
        (Some(old), Some(new)) => (old, new),
    };
    let may_be_removed = effect.is_some_and(|effect| effect.outcome.action == ChangeAction::Remove);
    let has_other_url = old.properties.get("TemplateURL") != new.properties.get("TemplateURL");
    let change = if has_other_url
        || is_volatile(new, "TemplateURL")
        || is_edited(effect, "TemplateURL")
    {
        NestedChange::Template
    } else if may_be_removed || is_volatile(new, "Parameters") || is_edited(effect, "Parameters") {
        NestedChange::Parameters
    } else {
        NestedChange::Nothing
    };
    Some(change)
}

fn is_edited(effect: Option<&ResourceEffect>, property: &str) -> bool {
    effect.is_some_and(|effect| effect.caused_by.contains(property))
}

/// Whether the property may get another value although nothing was edited.
pub fn is_volatile(resource: &Resource, property: &str) -> bool {
    let unknowns = resource.properties.get(property).unknowns();
    unknowns
        .iter()
        .any(|unknown| unknown.volatility == Volatility::Always)
}
