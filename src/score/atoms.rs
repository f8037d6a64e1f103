//! A score distribution as a sorted list of its values, built column by column.
//!
//! The list is exact while it is short. Past that, neighbours are pooled wherever together they
//! weigh less than a small share of all better words. This bounds the *relative* error of a
//! p-value at every depth of the tail, and leaves heavy values such as ties in place, neither of
//! which a fixed grid of scores does.

use super::matrix::{ScoreMatrix, TIE};
use crate::{Monitor, Result};

/// Probabilities are held multiplied by this, so that the smallest p-values keep their digits.
const SCALE: f64 = f64::from_bits((1023 + 512) << 52);
/// Scaled probabilities below this cannot add up to a p-value that a float holds.
const NEGLIGIBLE: f64 = f64::MIN_POSITIVE * SCALE * 1e-9;
/// Steps past a threshold that a deficit at its cutoff may still tie with.
const NEAR_TIES: usize = 4;

/// When a list is pooled, and how much.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pooling {
    /// Once a list has been pooled, it is pooled again whenever it is longer than this.
    pub scores: usize,
    /// The most that a pool weighs, as a share of all better words.
    pub share: f64,
}

impl Pooling {
    /// For p-values, which are within about 1%.
    pub const FINE: Self = Self { scores: 1 << 11, share: 0.01 };
    /// For expected numbers of false hits, which are within about 3%.
    pub const COARSE: Self = Self { scores: 1 << 8, share: 0.03 };
}

/// One value of the deficit, with its scaled probability.
#[derive(Clone, Copy, Debug, Default)]
struct Atom {
    deficit: f64,
    mass: f64,
}

/// The p-values of all deficits up to some bound.
#[derive(Debug)]
pub(super) struct Atoms {
    /// Each deficit, rising, with its p-value.
    steps: Vec<(f64, f64)>,
    /// The first step of each bucket of deficits. A search of all the steps would miss the cache
    /// many times for each hit.
    buckets: Vec<u32>,
    buckets_per_bit: f64,
}

impl Atoms {
    /// Pooling starts once there are more than `exact` distinct scores. Only the p-values up to
    /// `threshold` are kept.
    pub fn new(
        matrix: &ScoreMatrix,
        bound: f64,
        (exact, pooling): (usize, Pooling),
        threshold: f64,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        // With selective columns first, the list stays short for as long as it can.
        let mut columns: Vec<_> = matrix.columns().map(|c| (matrix.mean(c), c)).collect();
        columns.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut convolution = Convolution { bound: bound + TIE, longest: exact, pooling };
        let mut atoms = vec![Atom { deficit: 0.0, mass: SCALE }];
        for (_, column) in columns {
            monitor.check()?;
            atoms = convolution.add_letters(&atoms, &distinct_letters(column, &matrix.background));
        }
        let mut sum = 0.0;
        let cumulate = |atom: Atom| {
            sum += atom.mass;
            (atom.deficit, sum / SCALE)
        };
        let steps: Vec<_> = atoms.into_iter().map(cumulate).collect();
        let kept = steps.partition_point(|step| step.1 <= threshold) + NEAR_TIES;
        Ok(Self::indexed(steps[..kept.min(steps.len())].to_vec()))
    }

    fn indexed(steps: Vec<(f64, f64)>) -> Self {
        let span = steps.last().map_or(0.0, |last| last.0);
        let buckets_per_bit = steps.len() as f64 / span.max(1.0);
        let bucket = |deficit: f64| (deficit * buckets_per_bit) as u32 as usize;
        // Each bucket counts the steps of the one before it, and then those of all before it.
        let (mut buckets, mut before) = (vec![0; bucket(span) + 2], 0);
        steps.iter().for_each(|step| buckets[bucket(step.0) + 1] += 1);
        for first in &mut buckets {
            before += *first;
            *first = before;
        }
        Self { steps, buckets, buckets_per_bit }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.steps) + size_of_val(&*self.buckets)
    }

    pub fn pvalue(&self, deficit: f64) -> f64 {
        let deficit = deficit + TIE;
        let bucket = (deficit * self.buckets_per_bit) as usize;
        let first =
            |bucket| self.buckets.get(bucket).map_or(self.steps.len(), |&i: &u32| i as usize);
        let within = &self.steps[first(bucket)..first(bucket.saturating_add(1))];
        let count = first(bucket) + within.partition_point(|step| step.0 <= deficit);
        count.checked_sub(1).map_or(0.0, |last| self.steps[last].1)
    }

    /// The largest deficit whose p-value is at most `threshold`, or else that of the best word.
    pub fn cutoff(&self, threshold: f64) -> f64 {
        let count = self.steps.partition_point(|step| step.1 <= threshold);
        count.checked_sub(1).map_or(0.0, |last| self.steps[last].0)
    }
}

/// The distribution of one column.
fn distinct_letters(column: &[f64], background: &[f64]) -> Vec<Atom> {
    let letters = column.iter().zip(background).map(|(&deficit, &mass)| Atom { deficit, mass });
    let mut letters: Vec<_> = letters.filter(|letter| letter.deficit.is_finite()).collect();
    letters.sort_by(|a, b| a.deficit.total_cmp(&b.deficit));
    join_ties(&mut letters);
    letters
}

struct Convolution {
    bound: f64,
    /// A list that is longer than this is pooled.
    longest: usize,
    pooling: Pooling,
}

/// Words that are each followed by one letter.
#[derive(Clone, Copy)]
struct Extended<'a>(&'a [Atom], Atom);

impl Extended<'_> {
    fn get(self, index: usize) -> Atom {
        let Self(words, letter) = self;
        Atom {
            deficit: words[index].deficit + letter.deficit,
            mass: words[index].mass * letter.mass,
        }
    }
}

impl Convolution {
    /// The distribution of a word from `atoms` that is followed by one of `letters`.
    fn add_letters(&mut self, atoms: &[Atom], letters: &[Atom]) -> Vec<Atom> {
        const NO_LETTER: Atom = Atom { deficit: 0.0, mass: 1.0 };
        let mut merged = match *letters {
            [only] => merge(self.extend(atoms, only), Extended(&[], NO_LETTER)),
            [better, worse] => merge(self.extend(atoms, better), self.extend(atoms, worse)),
            _ => {
                let (better, worse) = letters.split_at(letters.len() / 2);
                let halves = [better, worse].map(|half| self.add_letters(atoms, half));
                merge(Extended(&halves[0], NO_LETTER), Extended(&halves[1], NO_LETTER))
            }
        };
        join_ties(&mut merged);
        if merged.len() > self.longest {
            self.longest = self.pooling.scores;
            pool(&mut merged, self.pooling.share);
        }
        merged
    }

    /// The words that still count when `letter` follows them.
    fn extend<'a>(&self, atoms: &'a [Atom], letter: Atom) -> Extended<'a> {
        let within = atoms.partition_point(|atom| atom.deficit + letter.deficit <= self.bound);
        let counts = |atom: &Atom| atom.mass > NEGLIGIBLE;
        let end = atoms[..within].iter().rposition(counts).map_or(0, |last| last + 1);
        Extended(&atoms[atoms[..end].iter().position(counts).unwrap_or(end)..end], letter)
    }
}

/// Of equal deficits, those of `a` come first.
fn merge(a: Extended, b: Extended) -> Vec<Atom> {
    let mut merged = vec![Atom::default(); a.0.len() + b.0.len()];
    let (mut i, mut j, mut a_end, mut b_end) = (0, 0, a.0.len(), b.0.len());
    // Each step waits for the one before it, so the two ends advance side by side.
    while i < a_end && j < b_end {
        let first = [b.get(j), a.get(i)];
        let from_a = usize::from(first[1].deficit <= first[0].deficit);
        merged[i + j] = first[from_a];
        (i, j) = (i + from_a, j + 1 - from_a);
        let last = [b.get(b_end - 1), a.get(a_end - 1)];
        let from_a = usize::from(last[1].deficit > last[0].deficit);
        merged[a_end + b_end - 1] = last[from_a];
        (a_end, b_end) = (a_end - from_a, b_end + from_a - 1);
    }
    (i..a_end).for_each(|i| merged[i + j] = a.get(i));
    (j..b_end).for_each(|j| merged[i + j] = b.get(j));
    merged
}

fn join_ties(atoms: &mut Vec<Atom>) {
    atoms.dedup_by(|next, kept| {
        let is_tie = next.deficit - kept.deficit < TIE / 2.0;
        if is_tie {
            kept.mass += next.mass;
        }
        is_tie
    });
}

/// Replaces each run of light atoms by one at their mean.
fn pool(atoms: &mut Vec<Atom>, share: f64) {
    let (mut kept, mut next, mut better) = (0, 0, 0.0);
    while let Some(&Atom { deficit, mut mass }) = atoms.get(next) {
        let (most, mut moment) = (share * better, 0.0);
        next += 1;
        while let Some(atom) = atoms.get(next).filter(|atom| mass + atom.mass <= most) {
            mass += atom.mass;
            moment += atom.mass * (atom.deficit - deficit);
            next += 1;
        }
        let shift = if moment > 0.0 { moment / mass } else { 0.0 };
        atoms[kept] = Atom { deficit: deficit + shift, mass };
        kept += 1;
        better += mass;
    }
    atoms.truncate(kept);
}
