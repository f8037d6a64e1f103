//! The windows of one sequence, laid out in vectors.

use std::ops::Range;

use super::words::Words;
use crate::simd::em::{GROUP, GROUP_LANES, Group, LANES};
use crate::{Monitor, Result, Sequences, Strand};

/// Starts or letters that are worked on between two looks at the monitor.
pub(crate) const BLOCK: usize = 1 << 16;

/// The sequence in hand.
pub(crate) struct Place<'a> {
    pub sequences: &'a Sequences,
    pub sequence: usize,
    /// Its letters, in the coordinates of all the sequences.
    pub span: Range<usize>,
    pub width: usize,
    pub strands: usize,
    /// Only for a sequence long enough to keep a caller waiting.
    pub monitor: Option<&'a dyn Monitor>,
}

impl Place<'_> {
    pub fn codes(&self) -> &[u8] {
        &self.sequences.all_codes()[self.span.clone()]
    }

    #[inline(always)]
    pub fn heed_monitor(&self) -> Result<()> {
        // `map_or` would build and copy a whole error value for every short sequence.
        if let Some(monitor) = self.monitor {
            monitor.check()?;
        }
        Ok(())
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
    /// The number of vectors that hold its starts.
    pub vectors: usize,
    /// Where its groups are among the sequence's.
    pub groups: Range<usize>,
}

/// One value for every window: first its score in bits, then its odds.
pub(crate) struct Windows {
    pub stretches: Vec<Stretch>,
    /// Reused between sequences, so it may be longer than they need.
    pub values: Vec<Group>,
    shift: usize,
}

impl Windows {
    pub fn new(words: &Words) -> Self {
        Self { stretches: Vec::new(), values: Vec::new(), shift: words.vector_shift() }
    }

    /// Makes room for the windows in `runs`. Returns the number of starts.
    #[inline(always)]
    pub fn lay_out(
        &mut self,
        at: &Place,
        runs: impl Iterator<Item = Range<usize>>,
    ) -> Result<usize> {
        self.stretches.clear();
        let (mut groups, mut total) = (0, 0);
        for run in runs {
            let (mut first, end) = (run.start, (run.end + 1).saturating_sub(at.width));
            while first < end {
                let starts = first..end.min(first + BLOCK);
                let origin = first >> self.shift << self.shift;
                let vectors = ((starts.end - 1 - origin) >> self.shift) + 1;
                (first, total) = (starts.end, total + starts.len());
                let own = groups..groups + vectors.div_ceil(GROUP);
                groups = own.end;
                self.stretches.push(Stretch { starts, origin, vectors, groups: own });
            }
        }
        if self.values.len() < groups {
            at.grow(&mut self.values, groups)?;
        }
        Ok(total)
    }

    /// The groups in use.
    #[inline(always)]
    pub fn all_values(&mut self) -> &mut [Group] {
        let used = self.stretches.last().map_or(0, |stretch| stretch.groups.end);
        &mut self.values[..used]
    }

    /// The start and strand of a lane, numbered through the stretch's groups.
    #[inline(always)]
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
            let values = &mut self.values[stretch.groups.clone()];
            for start in stretch.starts.clone() {
                let vector = (start - stretch.origin) >> self.shift;
                let lane = vector * LANES + (strand << self.shift) + (start & within_vector);
                visit(start, &mut values[lane / GROUP_LANES].0[lane % GROUP_LANES]);
            }
        }
        Ok(())
    }
}
