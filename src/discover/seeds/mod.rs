//! Starting points for EM: enriched words, spaced pairs of words, and windows that others resemble.

pub(super) mod spaced;
pub(super) mod windows;
pub(super) mod words;

use std::ops::{AddAssign, Range};

use ndarray::Array2;

use super::corpus::Corpus;
use super::likeness::{SAME_SEED, Shape};
use crate::Result;
use crate::sequences::Sample;

/// Only some of a motif's sites spell its best word.
const SITES_PER_WORD: f64 = 3.0;
/// A word counts as more than chance from this many bits below what the luckiest would have.
const BENEFIT_OF_DOUBT: f64 = 2.0;
/// The share of a word seed's column that goes to its letter.
const LETTER_SHARE: f64 = 0.7;

pub(super) struct Seed {
    /// Of shape (width, letters).
    pub motif: Array2<f64>,
    /// A guess at the number of sites per letter.
    pub density: f64,
    /// The bits per letter that the seed is known to save, or 0.
    pub strength: f64,
    /// Whether the luckiest of the words tried would look as good.
    pub may_be_chance: bool,
}

impl Seed {
    /// The seed of a word, in which `None` is any letter, seen `count` times in `letters` letters
    /// where chance would give `expected`. It is one of `tried` words.
    fn of_word(
        word: &[Option<usize>],
        composition: &[f64],
        [count, expected]: [f64; 2],
        letters: usize,
        tried: usize,
    ) -> Self {
        let motif =
            Array2::from_shape_fn((word.len(), composition.len()), |(column, a)| {
                match word[column] {
                    Some(letter) => {
                        (1.0 - LETTER_SHARE) * composition[a]
                            + if a == letter { LETTER_SHARE } else { 0.0 }
                    }
                    None => composition[a],
                }
            });
        let (sites, letters) = (SITES_PER_WORD * (count - expected), letters as f64);
        let bits = surprise(count, expected);
        Self {
            motif,
            density: sites / letters,
            strength: bits / letters,
            may_be_chance: bits < (tried as f64).log2() - BENEFIT_OF_DOUBT,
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
        let span = self.corpus.engine.sequences.span(index);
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
            self.corpus.engine.monitor.check()
        })
    }
}

/// The bits saved by giving a word its own Poisson rate.
fn surprise(count: f64, expected: f64) -> f64 {
    if count > expected {
        count * (count / expected).log2() - (count - expected) * std::f64::consts::LOG2_E
    } else {
        0.0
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

/// The first `count` seeds that are like neither each other nor any shape in `taken`.
pub(super) fn distinct(
    seeds: impl IntoIterator<Item = Seed>,
    count: usize,
    taken: &mut Vec<Shape>,
    shape_of: impl Fn(&Array2<f64>) -> Shape,
) -> Vec<Seed> {
    let is_new = |seed: &Seed| {
        let shape = shape_of(&seed.motif);
        let is_new = taken.iter().all(|other| shape.likeness(other) < SAME_SEED);
        taken.extend(is_new.then_some(shape));
        is_new
    };
    seeds.into_iter().filter(is_new).take(count).collect()
}
