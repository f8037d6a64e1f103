//! Starting points for EM: enriched words, spaced pairs of words, and windows that others resemble.

pub(super) mod aligned;
pub(super) mod central;
pub(super) mod spaced;
pub(super) mod windows;
pub(super) mod words;

use std::f64::consts::LOG2_E;
use std::ops::{AddAssign, Range};

use ndarray::Array2;

use crate::Result;
use crate::discover::corpus::Corpus;
use crate::discover::objective::positions::Positions;
use crate::sequences::Sample;

pub(super) struct Seed {
    /// Of shape (width, letters).
    pub matrix: Array2<f64>,
    pub strands: usize,
    /// A guess at the number of sites per letter.
    pub density: f64,
    /// The bits per letter that the seed is known to save, or 0.
    pub strength: f64,
    pub positions: Positions,
}

/// How often a word was seen, how often chance would give it, and the bits that the excess saves.
#[derive(Clone, Copy)]
struct Excess {
    count: f64,
    expected: f64,
    bits: f64,
}

impl Excess {
    /// By giving the word its own Poisson rate.
    fn over_background(count: f64, expected: f64) -> Self {
        // Most words are within chance, and need no logarithm.
        let is_high = (count - expected).max(0.0).powi(2) > 2.0 * expected;
        let nats = if is_high { count * (count / expected).ln() - (count - expected) } else { 0.0 };
        Self { count, expected, bits: nats * LOG2_E }
    }

    /// By giving it a lower rate in other letters, which have `ratio` times as many windows.
    fn over_others(count: f64, in_others: f64, ratio: f64) -> Self {
        let part =
            |count: f64, due: f64| if count > 0.0 { count * (count / due).log2() } else { 0.0 };
        let pooled = (count + in_others) / (1.0 + ratio);
        let is_high = count > pooled && (count - pooled).powi(2) > pooled * ratio / (1.0 + ratio);
        let bits =
            if is_high { part(count, pooled) + part(in_others, pooled * ratio) } else { 0.0 };
        Self { count, expected: in_others / ratio, bits }
    }

    /// The bits of the luckiest of so many words, less two. A word with as many stands out.
    fn least_bits(tried: usize) -> f64 {
        (tried as f64).log2() - 2.0
    }
}

impl Seed {
    pub fn new(matrix: Array2<f64>, strands: usize, density: f64) -> Self {
        Self { matrix, strands, density, strength: 0.0, positions: Positions::default() }
    }

    /// The seed of a word that was counted in so many `letters`. `share(column, letter)` is 1 for
    /// its own letters, less for others that its sites have, and 0 for all in a gap.
    fn of_word(
        width: usize,
        share: impl Fn(usize, usize) -> f64,
        composition: &[f64],
        strands: usize,
        excess: Excess,
        letters: usize,
    ) -> Self {
        let mut matrix = Array2::from_shape_fn((width, composition.len()), |(column, letter)| {
            share(column, letter) + 0.2 * composition[letter]
        });
        for mut row in matrix.rows_mut() {
            row /= row.sum();
        }
        // About a third of a motif's sites spell its best word.
        let sites = 3.0 * (excess.count - excess.expected);
        Self {
            strength: excess.bits / letters as f64,
            ..Self::new(matrix, strands, sites / letters as f64)
        }
    }
}

/// The letters that words are counted in: a sample, with each sequence cut short if a few very long
/// ones would make it more than twice the size asked for.
struct Excerpt<'a> {
    corpus: &'a Corpus<'a>,
    sample: Sample,
    longest: usize,
}

impl<'a> Excerpt<'a> {
    fn new(corpus: &'a Corpus, letters: usize) -> Self {
        let sample = corpus.sample(letters);
        let longest = if sample.letters > 2 * letters {
            2 * letters / sample.iter().len()
        } else {
            sample.longest
        };
        Self { corpus, sample, longest }
    }

    fn part(&self, index: usize) -> Range<usize> {
        let span = self.corpus.sequences.span(index);
        span.start..span.end.min(span.start + self.longest)
    }

    fn letters(&self) -> usize {
        self.sample.iter().map(|index| self.part(index).len()).sum()
    }

    /// Fills a table from every open run.
    fn count<T>(
        &self,
        entries: usize,
        add: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<Vec<T>>
    where
        T: Copy + Default + Send + AddAssign,
    {
        self.sample.count(entries, |index, table| {
            self.corpus.open.within(index, self.part(index)).for_each(|run| add(run, table));
            self.corpus.monitor.check()
        })
    }
}

/// The first `count` items by falling score.
fn top<T>(mut scored: Vec<(f64, T)>, count: usize) -> impl Iterator<Item = T> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        scored.truncate(count);
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, item)| item)
}
