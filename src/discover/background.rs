//! The code for letters outside motifs: a Markov chain, tilted towards each stretch's composition.
//!
//! With one chain for all, a GC-rich "motif" would save bits merely by marking the GC-rich
//! sequences. So each block of up to [`BLOCK`] letters scales the chain by how much more often it
//! has each letter, and each pair of letters, than the whole set. The ratios are shrunk towards 1
//! by as much as the blocks' spread says is chance: a uniform set is not tilted at all.

use std::ops::Range;

use rayon::prelude::*;

use crate::background::WordCounts;
use crate::em::context::CodeLengths;
use crate::em::engine::Engine;
use crate::mdl::{self, Method};
use crate::sequences::{Runs, Sample, words};
use crate::simd::em::UNITS_PER_BIT;
use crate::{Result, Sequences, complement, simd};

const BLOCK: usize = 200;
/// The spread of compositions is judged on about this many blocks.
const SURVEYED_BLOCKS: usize = 1000;
/// Higher orders start to absorb the motifs themselves.
const HIGHEST_CHOSEN_ORDER: usize = 2;
/// Bits by which a higher order must win. In a small set, a motif's own sites give it that many.
const ORDER_MARGIN: f64 = 32.0;
/// Tables with more entries than this are not worth filling for one block.
const TABULATED: usize = 64;
/// Added to every count of the chain.
const PSEUDOCOUNT: f64 = 0.5;

pub(super) struct Background {
    size: usize,
    /// Bits per letter in a table's index.
    shift: usize,
    pub order: usize,
    pub composition: Vec<f64>,
    /// The probability of a letter after one other, and after `order` others.
    pairs: Vec<f32>,
    chain: Vec<f32>,
    /// How many letters the whole set counts for beside a block's own letters, and pairs.
    letter_prior: f32,
    pair_prior: f32,
}

/// One block's letters and what follows from them.
struct Tilt {
    letter_counts: Vec<f32>,
    pair_counts: Vec<f32>,
    composition: Vec<f32>,
    /// For each pair, the factor on the probability of its second letter.
    factors: Vec<f32>,
}

impl Background {
    /// Estimates the chain and the spread from the letters of a sample that are in `runs`.
    pub fn new(
        engine: &Engine,
        runs: &Runs,
        sample: &Sample,
        order: Option<usize>,
    ) -> Result<Self> {
        let alphabet = engine.sequences.alphabet();
        let (size, shift) = (alphabet.size(), alphabet.bits_per_letter());
        let highest = order.unwrap_or(if size <= 4 { HIGHEST_CHOSEN_ORDER } else { 0 });
        let longest = word_counts(engine, runs, sample, highest + 1, shift)?;
        let counts = WordCounts::from_longest(alphabet, highest, &longest)?.tables;
        // Both strands were counted, but only one has to be described.
        let length = |counts: &[f64]| {
            let rows = counts
                .chunks(1 << shift)
                .map(|row| mdl::description_length(&row[..size], Method::Exact));
            rows.sum::<Result<f64>>()
        };
        let lengths = counts.iter().map(|counts| length(counts)).collect::<Result<Vec<_>>>()?;
        let shortest = (0..=highest)
            .fold(0, |best, i| if lengths[i] + ORDER_MARGIN < lengths[best] { i } else { best });
        let order = order.unwrap_or(shortest);
        let chain =
            crate::Background::from_word_counts(alphabet, order, &counts[order], PSEUDOCOUNT)?;
        let conditional = |order| chain.table(order).iter().map(|&p| p as f32).collect::<Vec<_>>();
        let letters = conditional(0);
        let mut background = Self {
            size,
            shift,
            order,
            composition: letters[..size].iter().map(|&p| p.into()).collect(),
            pairs: if order == 0 { letters.repeat(1 << shift) } else { conditional(1) },
            chain: conditional(order),
            letter_prior: f32::INFINITY,
            pair_prior: f32::INFINITY,
        };
        background.measure_spread(engine.sequences, runs, sample);
        Ok(background)
    }

    /// Sets the priors by the method of moments. If n draws come from a distribution that is
    /// itself drawn with prior weight m, Pearson's χ² has the mean (K - 1)(1 + (n - 1)/(m + 1)).
    fn measure_spread(&mut self, sequences: &Sequences, runs: &Runs, sample: &Sample) {
        let all = sample
            .iter()
            .flat_map(|index| blocks(sequences.span(index)).map(move |block| (index, block)));
        let stride = all.clone().count().div_ceil(SURVEYED_BLOCKS).max(1);
        let free = self.size as f32 - 1.0;
        let mut tilt = self.empty_tilt();
        let (mut letters, mut pairs) = (Spread::default(), Spread::default());
        let composition: Vec<f32> = self.composition.iter().map(|&p| p as f32).collect();
        // With no prior, the factors give what a block's own composition predicts of its pairs.
        self.letter_prior = 1.0;
        for (index, block) in all.step_by(stride) {
            self.tilt(sequences.all_codes(), runs.within(index, block), &mut tilt);
            letters.add(&tilt.letter_counts, composition.iter().copied(), free);
            if self.order > 0 {
                let rows = tilt
                    .pair_counts
                    .chunks(1 << self.shift)
                    .zip(self.pairs.chunks(1 << self.shift));
                for ((counts, usual), factors) in
                    rows.zip(tilt.factors.chunks(1 << self.shift)).take(self.size)
                {
                    let expected = usual.iter().zip(factors).map(|(pair, factor)| pair * factor);
                    // The composition was fitted too, which takes one row's worth of freedom.
                    pairs.add(&counts[..self.size], expected, free * free / self.size as f32);
                }
            }
        }
        (self.letter_prior, self.pair_prior) = (letters.prior(), pairs.prior());
    }

    fn empty_tilt(&self) -> Tilt {
        let (letters, pairs) = (vec![0.0; self.size], vec![0.0; 1 << (2 * self.shift)]);
        Tilt {
            letter_counts: letters.clone(),
            pair_counts: pairs.clone(),
            composition: letters,
            factors: pairs,
        }
    }

    fn tilt(&self, codes: &[u8], runs: impl Iterator<Item = Range<usize>>, tilt: &mut Tilt) {
        let (size, shift) = (self.size, self.shift);
        tilt.letter_counts.fill(0.0);
        tilt.pair_counts.fill(0.0);
        for run in runs {
            tilt.letter_counts[usize::from(codes[run.end - 1])] += 1.0;
            for pair in codes[run].windows(2) {
                tilt.pair_counts[usize::from(pair[0]) << shift | usize::from(pair[1])] += 1.0;
            }
        }
        for (count, row) in tilt.letter_counts.iter_mut().zip(tilt.pair_counts.chunks(1 << shift)) {
            *count += row.iter().sum::<f32>();
        }
        let letters: f32 = tilt.letter_counts.iter().sum();
        for letter in 0..size {
            let usual = self.composition[letter] as f32;
            tilt.composition[letter] =
                shrink(tilt.letter_counts[letter], letters, usual, self.letter_prior);
            tilt.factors[letter] = tilt.composition[letter] / usual;
        }
        // The first row holds the letters' own factors until last.
        for row in (0..if self.order == 0 { 1 } else { size }).rev().map(|before| before << shift) {
            let (pairs, counts) =
                (&self.pairs[row..row + size], &tilt.pair_counts[row..row + size]);
            let seen: f32 = counts.iter().sum();
            let total: f32 =
                pairs.iter().zip(&tilt.factors).map(|(pair, factor)| pair * factor).sum();
            for letter in 0..size {
                let predicted = pairs[letter] * tilt.factors[letter] / total;
                tilt.factors[row + letter] =
                    shrink(counts[letter], seen, predicted, self.pair_prior) / pairs[letter];
            }
        }
    }

    /// Writes the length of every unambiguous letter. Only the letters in `runs` tilt the chain.
    pub fn write(
        &self,
        engine: &Engine,
        runs: &Runs,
        all: &Sample,
        lengths: &mut CodeLengths,
    ) -> Result<()> {
        let sequences = engine.sequences;
        lengths.rewrite(sequences.all_codes().len(), |mut unwritten| {
            let mut tasks = Vec::new();
            for indices in all.tasks().collect::<Vec<_>>() {
                let letters =
                    indices.iter().map(|&index| sequences.span(index as usize).len()).sum();
                tasks.push((indices, unwritten.split_off_mut(..letters).unwrap_or_default()));
            }
            tasks.into_par_iter().try_for_each(|(indices, mut unwritten)| {
                let (mut tilt, mut probabilities) = (self.empty_tilt(), Vec::new());
                for index in indices.iter().map(|&index| index as usize) {
                    let mut history = (0, 0);
                    for block in blocks(sequences.span(index)) {
                        engine.monitor.check()?;
                        self.tilt(
                            sequences.all_codes(),
                            runs.within(index, block.clone()),
                            &mut tilt,
                        );
                        let out = unwritten.split_off_mut(..block.len()).unwrap_or_default();
                        self.predict(
                            &tilt,
                            &sequences.all_codes()[block],
                            &mut history,
                            &mut probabilities,
                        );
                        simd::discover::code_lengths(
                            simd::level(),
                            &mut probabilities,
                            UNITS_PER_BIT,
                            out,
                        );
                    }
                }
                Ok(())
            })
        })
    }

    /// The probability of each letter of a block. `history` is the last letters, and their number.
    fn predict(&self, tilt: &Tilt, codes: &[u8], history: &mut (usize, usize), out: &mut Vec<f32>) {
        let (size, last_letter, last_pair) =
            (self.size, (1 << self.shift) - 1, tilt.factors.len() - 1);
        let factor_mask = if self.order == 0 { last_letter } else { last_pair };
        let weight = |word: usize| self.chain[word] * tilt.factors[word & factor_mask];
        let row_total =
            |word: usize| (0..size).map(|letter| weight(word & !last_letter | letter)).sum::<f32>();
        let mut table = [0.0; TABULATED];
        let is_tabulated = self.chain.len() <= TABULATED;
        for row in (0..self.chain.len()).step_by(1 << self.shift).take_while(|_| is_tabulated) {
            let scale = row_total(row).recip();
            (row..row + size).for_each(|word| table[word] = weight(word) * scale);
        }
        let (mut word, mut known) = *history;
        out.clear();
        out.extend(codes.iter().map(|&code| {
            if usize::from(code) == size {
                known = 0;
                return 1.0;
            }
            word = word << self.shift | usize::from(code);
            known += 1;
            let word = word & (self.chain.len() - 1);
            match known > self.order {
                true if is_tabulated => table[word % TABULATED],
                true => weight(word) / row_total(word),
                false => tilt.composition[usize::from(code)],
            }
        }));
        *history = (word, known);
    }
}

/// `count` of `total`, drawn towards `usual` by a prior of that many observations.
fn shrink(count: f32, total: f32, usual: f32, prior: f32) -> f32 {
    usual + (count - total * usual) / (total + prior)
}

/// A sequence cut into equal blocks.
fn blocks(span: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
    let count = span.len().div_ceil(BLOCK);
    let cut = move |block: usize| span.start + block * span.len() / count;
    (0..count).map(move |block| cut(block)..cut(block + 1))
}

/// How often each word occurs, averaged over the strands.
fn word_counts(
    engine: &Engine,
    runs: &Runs,
    sample: &Sample,
    length: usize,
    shift: usize,
) -> Result<Vec<f64>> {
    let entries = 1 << (length * shift);
    let counts = sample.count(entries, |index, counts: &mut [u32]| {
        for run in runs.of(index) {
            let codes = &engine.sequences.all_codes()[run];
            words::rolling(codes, length, shift).for_each(|word| counts[word] += 1);
        }
        engine.monitor.check()
    })?;
    let other =
        |word| if engine.strands() == 2 { complement::reverse_word(word, length) } else { word };
    Ok((0..entries)
        .map(|word| (f64::from(counts[word]) + f64::from(counts[other(word)])) / 2.0)
        .collect())
}

/// Sums of Pearson's χ² over blocks.
#[derive(Default)]
struct Spread {
    excess: f32,
    freedom: f32,
    /// The excess that blocks with nothing in common would give.
    greatest_excess: f32,
}

impl Spread {
    fn add(&mut self, counts: &[f32], expected: impl Iterator<Item = f32>, freedom: f32) {
        let total: f32 = counts.iter().sum();
        if total >= 2.0 {
            let terms = counts
                .iter()
                .zip(expected)
                .map(|(count, p)| (count - total * p).powi(2) / (total * p));
            self.excess += terms.sum::<f32>() - freedom;
            self.freedom += freedom;
            self.greatest_excess += freedom * (total - 1.0);
        }
    }

    fn prior(&self) -> f32 {
        // χ² has a variance of twice its freedom. An excess within one deviation is no evidence.
        let excess = self.excess - (2.0 * self.freedom).sqrt();
        if excess > 0.0 { (self.greatest_excess / excess - 1.0).max(2.0) } else { f32::INFINITY }
    }
}
