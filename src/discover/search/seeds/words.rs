//! Words that occur more often than the background predicts, or than in the control, and words
//! that go with a signal.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use rayon::prelude::*;

use super::{Excerpt, Excess, Seed, top};
use crate::discover::corpus::Corpus;
use crate::discover::objective::worth::Objective;
use crate::discover::results::Effect;
use crate::sequences::words;
use crate::{Result, complement};

/// A table entry holds a word's count above this bit, and the sum of its code lengths below.
const COUNT_SHIFT: u32 = 40;
const UNITS_PER_BIT: f32 = 256.0;
/// Residuals are held within this many deviations, and shifted by it, so that their sums are positive.
const MOST_RESIDUAL: f64 = 4.0;

/// The words of some sizes in bits that stand out, best first: against the background, and if
/// `contrasts` are wanted, against the control.
pub(in crate::discover::search) fn enriched(
    objective: &Objective,
    word_bits: &[usize],
    contrasts: bool,
) -> Result<[Vec<Seed>; 2]> {
    let by_length = lengths(objective, word_bits).into_par_iter().map(|length| {
        let table = Table::of_lengths(&objective.corpus, length)?;
        let control =
            objective.control().map(|control| Table::of_lengths(control, length)).transpose()?;
        let against_background = |word: usize, strands: usize| {
            let [count, mut expected] = table.count_and_expected(word, strands)?;
            // What the control has in excess too is expected.
            if let Some([there, due]) =
                control.as_ref().and_then(|control| control.count_and_expected(word, strands))
            {
                expected *= (there / (due + 1.0)).max(1.0);
            }
            Some(Excess::over_background(count, expected))
        };
        let against_control = |word: usize, strands: usize| {
            let (control, count) = (control.as_ref()?, table.count(word, strands)?);
            Some(Excess::over_others(
                count,
                control.count(word, strands).unwrap_or(0.0),
                control.windows / table.windows,
            ))
        };
        let wanted = contrasts && control.is_some();
        Ok([
            table.best(objective, against_background, false),
            if wanted { table.best(objective, against_control, false) } else { Vec::new() },
        ])
    });
    let mut lists = [Vec::new(), Vec::new()];
    for found in by_length.collect::<Result<Vec<_>>>()? {
        lists.iter_mut().zip(found).for_each(|(list, found)| list.extend(found));
    }
    lists.iter_mut().for_each(|list| list.sort_by(|a: &Seed, b| b.strength.total_cmp(&a.strength)));
    Ok(lists)
}

/// The words whose sequences have high or low `residuals`, best first. With `takes_any` they need
/// not stand out.
pub(in crate::discover::search) fn ranked(
    objective: &Objective,
    residuals: &[f64],
    takes_any: bool,
) -> Result<Vec<(Effect, Seed)>> {
    let sequences = objective.corpus.sequences;
    let by_length = lengths(objective, &[16, 12]).into_par_iter().map(|length| {
        let table = Table::new(&objective.corpus, length, |run| {
            let index = sequences.offsets().partition_point(|&start| start <= run.start) - 1;
            let residual = residuals[index].clamp(-MOST_RESIDUAL, MOST_RESIDUAL);
            std::iter::repeat(((residual + MOST_RESIDUAL) as f32 * UNITS_PER_BIT).round() as u32)
        })?;
        let with = |(effect, sign): (Effect, f64)| {
            // A sum of residuals varies as a Poisson count of their number does.
            let scorer = |word: usize, strands: usize| {
                let count = table.count(word, strands)?;
                let sum = sign * (f64::from(table.sum(word, strands)) - count * MOST_RESIDUAL);
                let bits = 0.5 * LOG2_E * sum.max(0.0).powi(2) / count;
                Some(Excess { count: count + sum, expected: count, bits })
            };
            table.best(objective, scorer, takes_any).into_iter().map(move |seed| (effect, seed))
        };
        Ok([(Effect::Raises, 1.0), (Effect::Lowers, -1.0)].into_iter().flat_map(with).collect())
    });
    let mut seeds: Vec<_> =
        by_length.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect();
    seeds.sort_by(|a, b| b.1.strength.total_cmp(&a.1.strength));
    Ok(seeds)
}

fn lengths(objective: &Objective, word_bits: &[usize]) -> Vec<usize> {
    let shift = objective.corpus.sequences.alphabet().bits_per_letter();
    let mut lengths: Vec<usize> =
        word_bits.iter().map(|bits| (bits / shift).clamp(1, objective.rules.max_width)).collect();
    lengths.dedup();
    lengths
}

/// For every word of one length, its count and a sum over its windows.
struct Table {
    entries: Vec<u64>,
    length: usize,
    windows: f64,
    letters: usize,
}

impl Table {
    /// With the sums of the background's code lengths.
    fn of_lengths(corpus: &Corpus, length: usize) -> Result<Self> {
        Self::new(corpus, length, |run| {
            corpus.lengths.windows(run, length, UNITS_PER_BIT).map(|units| units as u32)
        })
    }

    /// `units` gives what each window of a run adds to the sum.
    fn new<I: Iterator<Item = u32>>(
        corpus: &Corpus,
        length: usize,
        units: impl Fn(Range<usize>) -> I + Sync,
    ) -> Result<Self> {
        // Twice as many letters, the most in an excerpt, cannot overflow an entry.
        let excerpt = Excerpt::new(corpus, 8_000_000);
        let shift = corpus.sequences.alphabet().bits_per_letter();
        let size = 1 << (length * shift);
        let entries = excerpt.count(size, |run, entries: &mut [u64]| {
            let (words, mut recent) =
                (words::rolling(&corpus.codes()[run.clone()], length, shift), [usize::MAX; 4]);
            if run.len() < length {
                return;
            }
            for (word, units) in words.zip(units(run)) {
                // A tandem repeat's words count once, however long it is.
                let is_new = (word != recent[0])
                    & (word != recent[1])
                    & (word != recent[2])
                    & (word != recent[3]);
                entries[word] += u64::from(is_new) * (1 << COUNT_SHIFT | u64::from(units));
                recent = [word, recent[0], recent[1], recent[2]];
            }
        })?;
        let windows = entries.iter().map(|entry| entry >> COUNT_SHIFT).sum::<u64>() as f64;
        Ok(Self { entries, length, windows, letters: excerpt.letters() })
    }

    /// The seeds of the hundred best words that stand out, or with `takes_any` that are in excess.
    /// `scorer` gives a word's excess on so many strands, unless it came less than twice.
    fn best(
        &self,
        objective: &Objective,
        scorer: impl Fn(usize, usize) -> Option<Excess>,
        takes_any: bool,
    ) -> Vec<Seed> {
        let (strands, shift) =
            (&objective.rules.strands, objective.corpus.sequences.alphabet().bits_per_letter());
        let least_bits = Excess::least_bits(if takes_any { 5 } else { self.entries.len() });
        let with_partner =
            |word: usize| [word, self.partner(word, *strands.end())].map(|word| self.entries[word]);
        // A word and its reverse complement are scored once, as the commoner of the two.
        let (mut words, mut kept) = (vec![0; self.entries.len()], 0);
        for word in 0..self.entries.len() {
            let [entry, other] = with_partner(word);
            words[kept] = word as u32;
            kept += usize::from((entry >= other) & ((entry + other) >> COUNT_SHIFT >= 2));
        }
        let score = |word: usize| {
            let [entry, other] = with_partner(word);
            let on = |strands: usize| {
                scorer(word, strands).map(|excess| (excess.bits, (word, strands, excess)))
            };
            let most = on(*strands.end());
            // Two strands take in chance words from both, so one must be clearly better.
            let is_uneven = *strands == (1..=2) && entry / 3 > other / 2 + (1 << COUNT_SHIFT);
            let one = is_uneven
                .then(|| on(1))
                .flatten()
                .filter(|one| most.is_none_or(|two| one.0 > two.0 + 8.0));
            one.or(most).filter(|(bits, _)| *bits >= least_bits)
        };
        let seed = |(word, strands, own): (usize, usize, Excess)| {
            // The words one change away say which other letters the sites have.
            let share = |column: usize, letter: usize| {
                let place = (self.length - 1 - column) * shift;
                match word & !(((1 << shift) - 1) << place) | letter << place {
                    changed if changed == word => 1.0,
                    changed => scorer(changed, strands).map_or(0.0, |other| {
                        let beyond_chance = other.count - other.expected - other.expected.sqrt();
                        (beyond_chance / (own.count - own.expected)).clamp(0.0, 1.0)
                    }),
                }
            };
            Seed::of_word(
                self.length,
                share,
                &objective.corpus.composition,
                strands,
                own,
                self.letters,
            )
        };
        top(words[..kept].iter().filter_map(|&word| score(word as usize)).collect(), 100)
            .map(seed)
            .collect()
    }

    fn partner(&self, word: usize, strands: usize) -> usize {
        if strands == 2 { complement::reverse_word(word, self.length) } else { word }
    }

    /// The entries of a word, and on two strands of its reverse complement too, and their number.
    #[inline]
    fn entry(&self, word: usize, strands: usize) -> (u64, f64) {
        match self.partner(word, strands) {
            other if other == word => (self.entries[word], 1.0),
            other => (self.entries[word] + self.entries[other], 2.0),
        }
    }

    /// `None` for a word that came less than twice.
    #[inline]
    fn count(&self, word: usize, strands: usize) -> Option<f64> {
        Some((self.entry(word, strands).0 >> COUNT_SHIFT) as f64).filter(|&count| count >= 2.0)
    }

    #[inline]
    fn sum(&self, word: usize, strands: usize) -> f32 {
        (self.entry(word, strands).0 & ((1 << COUNT_SHIFT) - 1)) as f32 / UNITS_PER_BIT
    }

    /// A word is expected by its probability where it was found, so words that merely suit the
    /// composition of their own sequences are no surprise.
    #[inline]
    fn count_and_expected(&self, word: usize, strands: usize) -> Option<[f64; 2]> {
        let (count, spellings) = (self.count(word, strands)?, self.entry(word, strands).1);
        let bits = self.sum(word, strands);
        Some([count, spellings * self.windows * f64::from((-bits / count as f32).exp2())])
    }
}
