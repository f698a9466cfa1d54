//! Evaluates once for each distinct combination of inputs, however many instances share it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::evaluate::{Answers, Input};
use super::fuel::Fuel;
use super::value::Value;

/// Results by the values of the inputs that any evaluation so far has asked for.
pub struct Memory<T> {
    asked: BTreeSet<Input>,
    results: HashMap<Vec<Value>, Rc<T>>,
}

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self { asked: BTreeSet::new(), results: HashMap::new() }
    }
}

impl<T> Memory<T> {
    /// Where every instance differs, remembering them all would only cost memory.
    const MOST: usize = 512;

    /// `evaluate` gives its result and the inputs that it asked for.
    pub fn recall(
        &mut self,
        inputs: &dyn Answers,
        fuel: &Fuel,
        evaluate: impl FnOnce() -> (T, BTreeSet<Input>),
    ) -> Rc<T> {
        let key = |asked: &BTreeSet<Input>| {
            asked
                .iter()
                .map(|input| inputs.get(input))
                .take_while(|value| fuel.spend(value.weight()))
                .collect::<Vec<_>>()
        };
        if let Some(result) = self.results.get(&key(&self.asked)) {
            return result.clone();
        }
        let (result, asked) = evaluate();
        if !asked.is_subset(&self.asked) || self.results.len() >= Self::MOST {
            self.asked.extend(asked);
            self.results.clear();
        }
        self.results.entry(key(&self.asked)).or_insert(Rc::new(result)).clone()
    }
}
