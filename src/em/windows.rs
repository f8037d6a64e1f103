//! The windows of one sequence, laid out in vectors.

use std::ops::Range;

use super::words::Words;
use crate::simd::em::{LANES, Lanes};

/// The valid starts of one run.
pub(crate) struct Stretch {
    /// In the coordinates of all the sequences.
    pub starts: Range<usize>,
    /// The start of the first lane, at or just before the first valid one.
    pub origin: usize,
    /// Where its vectors are among the sequence's.
    pub vectors: Range<usize>,
}

/// One value for every window: first its score in bits, then its odds.
pub(crate) struct Windows {
    pub stretches: Vec<Stretch>,
    /// Reused between sequences, so it may be longer than they need.
    pub values: Vec<Lanes>,
    shift: usize,
}

impl Windows {
    pub fn new(words: &Words) -> Self {
        Self { stretches: Vec::new(), values: Vec::new(), shift: words.vector_shift() }
    }

    /// Makes room for the windows in `runs`. Returns the number of starts.
    pub fn lay_out(&mut self, runs: impl Iterator<Item = Range<usize>>, width: usize) -> usize {
        self.stretches.clear();
        let (mut vectors, mut total) = (0, 0);
        for run in runs.filter(|run| run.len() >= width) {
            let starts = run.start..run.end - width + 1;
            let origin = starts.start >> self.shift << self.shift;
            let count = ((starts.end - 1 - origin) >> self.shift) + 1;
            total += starts.len();
            self.stretches.push(Stretch { starts, origin, vectors: vectors..vectors + count });
            vectors += count;
        }
        if self.values.len() < vectors {
            self.values.resize(vectors, Lanes::default());
        }
        total
    }

    /// The vectors in use.
    pub fn all_values(&mut self) -> &mut [Lanes] {
        let used = self.stretches.last().map_or(0, |stretch| stretch.vectors.end);
        &mut self.values[..used]
    }

    /// The start and strand of a lane, numbered through the stretch's vectors.
    pub fn locate(&self, stretch: &Stretch, lane: usize) -> (usize, usize) {
        let (vector, lane) = (lane / LANES, lane % LANES);
        let start = stretch.origin + (vector << self.shift) + (lane & ((1 << self.shift) - 1));
        (start, lane >> self.shift)
    }

    /// Calls `visit(start, value)` on every valid window of one strand, in order.
    pub fn for_each(&mut self, strand: usize, mut visit: impl FnMut(usize, &mut f32)) {
        let within_vector = (1 << self.shift) - 1;
        for stretch in &self.stretches {
            let values = &mut self.values[stretch.vectors.clone()];
            for start in stretch.starts.clone() {
                let lane = (strand << self.shift) + (start & within_vector);
                visit(start, &mut values[(start - stretch.origin) >> self.shift].0[lane % LANES]);
            }
        }
    }
}
