//! Samples of sequences.

use rayon::prelude::*;

use crate::{Result, Sequences};

/// Letters in one parallel task. Tasks do not depend on the threads, so neither do the sums.
const TASK_LETTERS: usize = 1 << 15;

/// Some of the sequences, cut into parallel tasks.
#[derive(Clone)]
pub(crate) struct Sample {
    indices: Vec<u32>,
    /// Task `i` has `indices[cuts[i]..cuts[i + 1]]`.
    cuts: Vec<usize>,
    pub longest: usize,
    pub letters: usize,
}

impl Sample {
    pub fn all(sequences: &Sequences) -> Self {
        Self::first(sequences, sequences.len())
    }

    /// The first `count` sequences.
    pub fn first(sequences: &Sequences, count: usize) -> Self {
        Self::new(sequences, (0..count as u32).collect())
    }

    /// The first sequences of `order` that together have `letters` letters.
    pub fn first_of(sequences: &Sequences, order: &[u32], letters: usize) -> Self {
        let mut taken = 0;
        let more = |&index: &u32| {
            let before = taken;
            taken += sequences.span(index as usize).len();
            before < letters
        };
        let mut indices: Vec<u32> = order.iter().copied().take_while(more).collect();
        indices.sort_unstable();
        Self::new(sequences, indices)
    }

    fn new(sequences: &Sequences, indices: Vec<u32>) -> Self {
        let lengths = || indices.iter().map(|&index| sequences.span(index as usize).len());
        let (longest, letters) = (lengths().max().unwrap_or(0), lengths().sum::<usize>());
        // A task's position counts are as long as the longest sequence, so it gets as many letters.
        let task_letters = TASK_LETTERS.max(longest).max(letters / 32).min(longest.max(1 << 21));
        let (mut cuts, mut filled) = (vec![0], 0);
        for (place, length) in lengths().enumerate() {
            if filled >= task_letters {
                cuts.push(place);
                filled = 0;
            }
            filled += length + 1;
        }
        cuts.push(indices.len());
        Self { indices, cuts, longest, letters }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.indices.iter().map(|&index| index as usize)
    }

    /// The sequences, if they are too few to share out.
    pub fn only_task(&self) -> Option<&[u32]> {
        (self.cuts.len() == 2).then_some(&self.indices)
    }

    /// Fills a table of whole numbers from every sequence. They add up alike however the tasks are
    /// grouped, so each thread gets one table.
    pub fn count<T>(
        &self,
        entries: usize,
        add: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Vec<T>>
    where
        T: Copy + Default + Send + std::ops::AddAssign,
    {
        let threads = rayon::current_num_threads().min(self.cuts.len() - 1);
        let groups = self.indices.par_chunks(self.indices.len().div_ceil(threads).max(1));
        let tables = groups.map(|indices| {
            let mut table = vec![T::default(); entries];
            indices.iter().try_for_each(|&index| add(index as usize, &mut table))?;
            Ok(table)
        });
        let sum = tables.try_reduce_with(|mut sum, part| {
            crate::sums::add_to(&mut sum, &part);
            Ok(sum)
        });
        sum.unwrap_or_else(|| Ok(vec![T::default(); entries]))
    }

    pub fn tasks(&self) -> impl IndexedParallelIterator<Item = &[u32]> {
        self.cuts.par_windows(2).map(|ends| &self.indices[ends[0]..ends[1]])
    }
}
