//! Bounds the time and the memory of an evaluation. A unit stands for one small step, and for about 64 bytes.

use std::cell::Cell;

/// For one walk over a template, all of which may be in memory at once. The largest real one takes a tenth of it.
pub const FOR_ONE_EVALUATION: usize = 500_000;
pub const BYTES_PER_UNIT: usize = 64;

/// What is left for a whole prediction.
pub struct Fuel(Cell<usize>);

impl Fuel {
    pub fn new(units: usize) -> Self {
        Self(Cell::new(units))
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    /// False once it has run out. What was worked out from then on means nothing.
    pub fn spend(&self, units: usize) -> bool {
        self.0.set(self.left().saturating_sub(units));
        self.left() > 0
    }
}
