//! The stretches of each sequence in which a site may lie.

use std::ops::Range;

use crate::Sequences;

/// Stretches of letters, in the coordinates of [`Sequences::all_codes`] and in order.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    ranges: Vec<[u32; 2]>,
    /// Sequence `i` has `ranges[first[i]..first[i + 1]]`.
    first: Vec<u32>,
}

impl Runs {
    /// The stretches with no ambiguous letter.
    pub fn unambiguous(sequences: &Sequences) -> Self {
        let (codes, ambiguous) = (sequences.all_codes(), sequences.alphabet().size() as u8);
        let ranges = sequences.offsets().windows(2).map(|ends| [ends[0] as u32, ends[1] as u32]);
        let whole =
            Self { ranges: ranges.collect(), first: (0..=sequences.len() as u32).collect() };
        let mut at = 0;
        whole.without(std::iter::from_fn(|| {
            let start = at + memchr::memchr(ambiguous, &codes[at..])?;
            at = start + codes[start..].iter().take_while(|&&code| code == ambiguous).count();
            Some(start..at)
        }))
    }

    /// What is left when `cuts`, in the order of their starts, are taken out.
    pub fn without(&self, cuts: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut cuts = cuts.into_iter().peekable();
        let mut left = Self { ranges: Vec::with_capacity(self.ranges.len()), first: vec![0] };
        let mut cut_until = 0;
        for sequence in 0..self.first.len() - 1 {
            for run in self.of(sequence) {
                loop {
                    let start = run.start.max(cut_until);
                    let cut = cuts.next_if(|cut| cut.start < run.end);
                    let end = cut.as_ref().map_or(run.end, |cut| cut.start);
                    if start < end {
                        left.ranges.push([start as u32, end as u32]);
                    }
                    let Some(cut) = cut else { break };
                    cut_until = cut_until.max(cut.end);
                }
            }
            left.first.push(left.ranges.len() as u32);
        }
        left
    }

    /// The runs of one sequence.
    pub fn of(&self, sequence: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        self.slice(sequence).iter().map(range)
    }

    /// The parts of one sequence's runs that lie in `part`.
    pub fn within(
        &self,
        sequence: usize,
        part: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let runs = self.slice(sequence);
        let first = runs.partition_point(|run| run[1] as usize <= part.start);
        let overlapping =
            runs[first..].iter().map(range).take_while(move |run| run.start < part.end);
        overlapping.map(move |run| run.start.max(part.start)..run.end.min(part.end))
    }

    /// The runs of all the sequences.
    pub fn all(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.ranges.iter().map(range)
    }

    /// The number of letters in all the runs.
    pub fn letters(&self) -> usize {
        self.all().map(|run| run.len()).sum()
    }

    /// The length of the longest run.
    pub fn longest(&self) -> usize {
        self.all().map(|run| run.len()).max().unwrap_or(0)
    }

    fn slice(&self, sequence: usize) -> &[[u32; 2]] {
        &self.ranges[self.first[sequence] as usize..self.first[sequence + 1] as usize]
    }
}

fn range(ends: &[u32; 2]) -> Range<usize> {
    ends[0] as usize..ends[1] as usize
}
