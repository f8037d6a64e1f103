//! The windows of one sequence, laid out in vectors.

use std::ops::Range;

use super::words::Words;
use crate::simd::Level;
use crate::simd::em::{LANES, Lanes};
use crate::{Monitor, Result, Sequences, Strand};

/// Starts or letters that are worked on between two looks at the monitor.
pub(crate) const BLOCK: usize = 1 << 16;

/// The sequence in hand.
pub(crate) struct Place<'a> {
    pub level: Level,
    pub sequences: &'a Sequences,
    pub sequence: usize,
    pub width: usize,
    pub strands: usize,
    /// Only for a sequence long enough to keep a caller waiting.
    pub monitor: Option<&'a dyn Monitor>,
}

impl Place<'_> {
    pub fn first(&self) -> usize {
        self.sequences.offsets()[self.sequence]
    }

    pub fn codes(&self) -> &[u8] {
        self.sequences.codes(self.sequence)
    }

    #[inline]
    pub fn heed_monitor(&self) -> Result<()> {
        self.monitor.map_or(Ok(()), |monitor| monitor.check())
    }

    /// Appends zeros until there are `length` values. Touching new memory takes time too.
    #[inline]
    pub fn grow<T: Clone + Default>(&self, values: &mut Vec<T>, length: usize) -> Result<()> {
        values.reserve(length.saturating_sub(values.len()));
        while values.len() < length {
            self.heed_monitor()?;
            values.resize(length.min(values.len() + BLOCK), T::default());
        }
        Ok(())
    }
}

/// The valid starts of one run, or of a block of it.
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
    #[inline]
    pub fn lay_out(
        &mut self,
        at: &Place,
        runs: impl Iterator<Item = Range<usize>>,
    ) -> Result<usize> {
        self.stretches.clear();
        let (mut vectors, mut total) = (0, 0);
        for run in runs {
            let (mut first, end) = (run.start, (run.end + 1).saturating_sub(at.width));
            while first < end {
                let starts = first..end.min(first + BLOCK);
                let origin = first >> self.shift << self.shift;
                let count = ((starts.end - 1 - origin) >> self.shift) + 1;
                (first, total) = (starts.end, total + starts.len());
                self.stretches.push(Stretch { starts, origin, vectors: vectors..vectors + count });
                vectors += count;
            }
        }
        at.grow(&mut self.values, vectors)?;
        Ok(total)
    }

    /// The vectors in use.
    pub fn all_values(&mut self) -> &mut [Lanes] {
        let used = self.stretches.last().map_or(0, |stretch| stretch.vectors.end);
        &mut self.values[..used]
    }

    /// The start and strand of a lane, numbered through the stretch's vectors.
    pub fn locate(&self, stretch: &Stretch, lane: usize) -> (usize, Strand) {
        let (vector, lane) = (lane / LANES, lane % LANES);
        let start = stretch.origin + (vector << self.shift) + (lane & ((1 << self.shift) - 1));
        (start, Strand::BOTH[lane >> self.shift])
    }

    /// Calls `visit(start, value)` on every valid window of one strand, in order.
    pub fn for_each(
        &mut self,
        at: &Place,
        strand: usize,
        mut visit: impl FnMut(usize, &mut f32),
    ) -> Result<()> {
        let within_vector = (1 << self.shift) - 1;
        for stretch in &self.stretches {
            at.heed_monitor()?;
            let values = &mut self.values[stretch.vectors.clone()];
            for start in stretch.starts.clone() {
                let lane = (strand << self.shift) + (start & within_vector);
                visit(start, &mut values[(start - stretch.origin) >> self.shift].0[lane % LANES]);
            }
        }
        Ok(())
    }
}
