//! Words that occur more often than the background predicts.

use rayon::prelude::*;

use super::{Excerpt, Seed, surprise, top};
use crate::discover::corpus::Corpus;
use crate::discover::options::Rules;
use crate::sequences::words;
use crate::{Result, complement};

/// A table entry holds a word's count above this bit, and the sum of its code lengths below.
const COUNT_SHIFT: u32 = 40;
const UNITS_PER_BIT: f32 = 256.0;
/// Twice as many letters, the most in an excerpt, cannot overflow an entry.
const SAMPLED_LETTERS: usize = 8_000_000;
const WORDS_PER_TASK: usize = 8192;
const WORDS_KEPT: usize = 200;

/// The most surprising words of some sizes in bits, best first.
pub(in crate::discover) fn enriched(
    corpus: &Corpus,
    control: Option<&Corpus>,
    rules: &Rules,
    word_bits: &[usize],
) -> Result<Vec<Seed>> {
    let shift = corpus.engine.sequences.alphabet().bits_per_letter();
    let mut lengths: Vec<usize> =
        word_bits.iter().map(|bits| (bits / shift).clamp(1, rules.max_width)).collect();
    lengths.dedup();
    let by_length = lengths.into_par_iter().map(|length| {
        let table = Table::new(corpus, length)?;
        let control = control.map(|control| Table::new(control, length)).transpose()?;
        let score = |word: usize| {
            let [count, mut expected] = table.count_and_expected(word)?;
            if let Some([there, expected_there]) =
                control.as_ref().and_then(|control| control.count_and_expected(word))
            {
                expected *= (there / (expected_there + 1.0)).max(1.0);
            }
            // One tandem repeat gives many copies of a word that overlaps itself.
            let has_period = |period: usize| {
                word >> (period * shift) == word & ((1 << ((length - period) * shift)) - 1)
            };
            let discount = if (1..=length / 2).any(has_period) { 0.25 } else { 1.0 };
            (count >= 2.0 && count > expected).then(|| {
                (discount * surprise(count, expected), (word, discount, [count, expected]))
            })
        };
        let scored = (0..table.entries.len())
            .into_par_iter()
            .with_min_len(WORDS_PER_TASK)
            .filter_map(score)
            .collect();
        let seed = |(word, discount, counts): (usize, f64, [f64; 2])| {
            let letters: Vec<_> = words::unpack(word, length, shift).map(Some).collect();
            let seed = Seed::of_word(
                &letters,
                &corpus.composition,
                counts,
                table.letters,
                table.entries.len(),
            );
            (discount * seed.strength, Seed { strength: discount * seed.strength, ..seed })
        };
        Ok(top(scored, WORDS_KEPT).map(seed).collect::<Vec<_>>())
    });
    Ok(top(by_length.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(), WORDS_KEPT)
        .collect())
}

/// The count and total code length of every word of one length.
struct Table {
    entries: Vec<u64>,
    length: usize,
    strands: usize,
    windows: f64,
    letters: usize,
}

impl Table {
    fn new(corpus: &Corpus, length: usize) -> Result<Self> {
        let excerpt = Excerpt::new(corpus, SAMPLED_LETTERS);
        let shift = corpus.engine.sequences.alphabet().bits_per_letter();
        let size = 1 << (length * shift);
        let entries = excerpt.count(size, |run, entries: &mut [u64]| {
            if run.len() < length {
                return;
            }
            let words = words::rolling(&corpus.codes()[run.clone()], length, shift);
            for (word, units) in words.zip(corpus.lengths.windows(run, length, UNITS_PER_BIT)) {
                entries[word] += 1 << COUNT_SHIFT | u64::from(units as u32);
            }
        })?;
        Ok(Self {
            windows: entries.iter().map(|entry| entry >> COUNT_SHIFT).sum::<u64>() as f64,
            letters: excerpt.letters(),
            entries,
            length,
            strands: corpus.engine.strands(),
        })
    }

    /// Of a word and its reverse complement together; `None` for the later of the two, or if unseen.
    ///
    /// A word is expected by its probability where it was found, so words that merely suit the
    /// composition of their own sequences are no surprise.
    fn count_and_expected(&self, word: usize) -> Option<[f64; 2]> {
        let other =
            if self.strands == 2 { complement::reverse_word(word, self.length) } else { word };
        let (entry, spellings) = match word.cmp(&other) {
            std::cmp::Ordering::Less => (self.entries[word] + self.entries[other], 2.0),
            std::cmp::Ordering::Equal => (self.entries[word], 1.0),
            std::cmp::Ordering::Greater => return None,
        };
        let count = (entry >> COUNT_SHIFT) as f64;
        let bits = (entry & ((1 << COUNT_SHIFT) - 1)) as f64 / f64::from(UNITS_PER_BIT);
        (entry > 0).then(|| {
            [count, spellings * self.windows * f64::from((-bits as f32 / count as f32).exp2())]
        })
    }
}
