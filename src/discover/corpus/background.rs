//! The code for letters outside motifs: a Markov chain that adapts to each sequence as it is read.
//!
//! Under one fixed chain, a GC-rich "motif" would save bits merely by marking the GC-rich
//! sequences. So a letter's probability is drawn towards the letters that came before it in its
//! sequence. No letter helps to predict itself, so this is a true code, and it takes from a site
//! only what the earlier letters foretell.

use std::ops::Range;

use rayon::prelude::*;

use crate::background::{Background, WordCounts};
use crate::em::context::CodeLengths;
use crate::mdl::{self, Method};
use crate::sequences::{Runs, Sample, words};
use crate::simd::em::UNITS_PER_BIT;
use crate::{Monitor, Result, Sequences, simd};

/// Higher orders learn the motifs themselves: order 3 took a fifth of the bits of short ones.
const HIGHEST_CHOSEN_ORDER: usize = 2;

/// A higher order must win by this much. In a small set a motif's own sites give it some bits, and
/// it then takes them: the CRP motif of 18 promoters saves 22 bits with this, and 2 without.
const ORDER_MARGIN_BITS: f64 = 32.0;

/// The letters that a background describes.
#[derive(Clone, Copy)]
pub(super) struct Letters<'a> {
    pub sequences: &'a Sequences,
    pub runs: &'a Runs,
    pub monitor: &'a dyn Monitor,
}

/// Sequences, each with the part of it that is meant.
type Parts = Vec<(usize, Range<usize>)>;

impl Letters<'_> {
    fn first(&self, count: usize) -> Parts {
        let spans = (0..self.sequences.len()).map(|index| (index, self.sequences.span(index)));
        spans
            .take_while(|(_, span)| span.start < count)
            .map(|(index, span)| (index, span.start..span.end.min(count)))
            .collect()
    }

    /// How often each word occurs in the first million letters, which pin down a chain well enough.
    fn word_counts(&self, length: usize) -> Vec<f64> {
        let shift = self.sequences.alphabet().bits_per_letter();
        let mut counts = vec![0u32; 1 << (length * shift)];
        for (index, part) in self.first(counts.len().max(10_000) * 100) {
            for run in self.runs.within(index, part) {
                words::rolling(&self.sequences.all_codes()[run], length, shift)
                    .for_each(|word| counts[word] += 1);
            }
        }
        counts.into_iter().map(f64::from).collect()
    }
}

/// How far the chain follows a sequence.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Adaptation {
    /// How many letters the chain counts for beside the sequence's own.
    prior: f32,
    /// How far a base is evidence for its complement: 1 if only the GC share varies.
    complement_share: f32,
    /// The share of the counts that is forgotten with each letter.
    forgetting: f32,
}

const NO_ADAPTATION: Adaptation = Adaptation { prior: 1e9, complement_share: 0.0, forgetting: 0.0 };

pub(super) struct AdaptiveChain {
    chain: Background,
    adaptation: Adaptation,
    /// A factor on each of the chain's probabilities. See [`calibrate`](Self::calibrate).
    calibration: Vec<f64>,
}

impl AdaptiveChain {
    /// Without an `order`, it takes the one that codes shortest.
    pub fn new(letters: Letters, order: Option<usize>) -> Result<Self> {
        let alphabet = letters.sequences.alphabet();
        let highest = order.unwrap_or(if alphabet.size() <= 4 { HIGHEST_CHOSEN_ORDER } else { 0 });
        let counts =
            WordCounts::from_longest(alphabet, highest, &letters.word_counts(highest + 1))?.tables;
        let length = |counts: &Vec<f64>| -> Result<f64> {
            let rows = counts.chunks(1 << alphabet.bits_per_letter());
            rows.map(|row| mdl::description_length(&row[..alphabet.size()], Method::Exact)).sum()
        };
        let lengths = counts.iter().map(length).collect::<Result<Vec<_>>>()?;
        let shortest = (0..=highest).fold(0, |best, i| {
            if lengths[i] + ORDER_MARGIN_BITS < lengths[best] { i } else { best }
        });
        let order = order.unwrap_or(shortest);
        let mut background = Self {
            chain: chain_of(letters, order, &counts[order])?,
            adaptation: NO_ADAPTATION,
            calibration: vec![1.0; counts[order].len()],
        };
        let is_nucleotide = alphabet.is_nucleotide();
        let start = Adaptation {
            prior: 64.0,
            complement_share: f32::from(is_nucleotide) / 2.0,
            forgetting: 1.0 / 256.0,
        };
        // Sharing adds to the evidence, so the prior keeps step with it.
        let shared = |a: Adaptation, share: f32| Adaptation {
            prior: a.prior * (1.0 + share) / (1.0 + a.complement_share),
            complement_share: share,
            ..a
        };
        let scaled = |factor: f32| {
            move |a: Adaptation| Adaptation { prior: (a.prior * factor).clamp(1.0, 1024.0), ..a }
        };
        let changes: [&dyn Fn(Adaptation) -> Adaptation; 6] = [
            &scaled(0.5),
            &scaled(2.0),
            &|a| shared(a, f32::from(is_nucleotide)),
            &|a| shared(a, 0.0),
            &|a| Adaptation { forgetting: 0.0, ..a },
            // A shorter memory would learn the runs and clusters that are motifs.
            &|a| Adaptation { forgetting: 1.0 / 128.0, ..a },
        ];
        background.adapt(letters, start, &changes)?;
        if background.adaptation != NO_ADAPTATION {
            background.calibrate(letters)?;
            background.adapt(letters, background.adaptation, &[&scaled(0.8), &scaled(1.25)])?;
            background.calibrate(letters)?;
        }
        Ok(background)
    }

    /// Fits the chain again, to fewer letters.
    pub fn refit(&mut self, letters: Letters) -> Result<()> {
        self.chain = chain_of(letters, self.order(), &letters.word_counts(self.order() + 1))?;
        Ok(())
    }

    pub fn order(&self) -> usize {
        self.chain.order()
    }

    pub fn composition(&self) -> &[f64] {
        self.chain.frequencies()
    }

    /// Writes the length of every letter in the runs, and 0 for the others.
    pub fn write(&self, letters: Letters, all: &Sample, lengths: &mut CodeLengths) -> Result<()> {
        let sequences = letters.sequences;
        lengths.rewrite(sequences.all_codes().len(), |mut unwritten| {
            let mut tasks = Vec::new();
            for indices in all.tasks().collect::<Vec<_>>() {
                let parts: Parts = indices
                    .iter()
                    .map(|&index| (index as usize, sequences.span(index as usize)))
                    .collect();
                let count = parts.iter().map(|(_, span)| span.len()).sum();
                tasks.push((parts, unwritten.split_off_mut(..count).unwrap_or_default()));
            }
            tasks
                .into_par_iter()
                .try_for_each(|(parts, out)| self.lengths(self.adaptation, letters, &parts, out))
        })
    }

    /// Takes the adaptation that codes the first letters shortest, if it pays. Each of the `changes`
    /// is made to `start` for as long as it helps.
    fn adapt(
        &mut self,
        letters: Letters,
        start: Adaptation,
        changes: &[&dyn Fn(Adaptation) -> Adaptation],
    ) -> Result<()> {
        let parts = letters.first(30_000);
        let mut units = vec![0; parts.last().map_or(0, |(_, part)| part.end)];
        let mut bits = |adaptation: Adaptation| -> Result<f64> {
            self.lengths(adaptation, letters, &parts, &mut units)?;
            Ok(units.iter().map(|&units| f64::from(units)).sum::<f64>() / f64::from(UNITS_PER_BIT))
        };
        let (plain, mut best) = (bits(NO_ADAPTATION)?, (bits(start)?, start));
        for change in changes {
            while let Some(next) = Some(change(best.1)).filter(|next| *next != best.1) {
                match bits(next)? {
                    bits if bits < best.0 => best = (bits, next),
                    _ => break,
                }
            }
        }
        // Stating the three numbers takes about six bits.
        self.adaptation = if best.0 + 6.0 < plain { best.1 } else { NO_ADAPTATION };
        Ok(())
    }

    /// Scales the chain so that, on average, it is with the adaptation what it was without.
    ///
    /// A chain fitted to unlike sequences has learned that G follows GG more often, which the
    /// adaptation then says again. Counted twice, that makes words of mixed letters seem enriched:
    /// by hundreds of bits in shuffled peaks.
    fn calibrate(&mut self, letters: Letters) -> Result<()> {
        // Each step mends about half of what is wrong.
        for _ in 0..if self.order() > 0 { 10 } else { 0 } {
            if self.calibration_step(letters)? < 0.01 {
                break;
            }
        }
        Ok(())
    }

    /// Returns the share of the predictions that was off.
    fn calibration_step(&mut self, letters: Letters) -> Result<f64> {
        let (size, order) = (self.composition().len(), self.order());
        let (parts, stride) = (letters.first(100_000), size.next_power_of_two());
        let mut predicted = vec![0.0; self.calibration.len()];
        self.predict(self.adaptation, letters, &parts, |_, _, context, row| {
            if let Some(context) = context {
                predicted[context * stride..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, p)| *sum += f64::from(*p));
            }
        })?;
        let (mut misplaced, mut all) = (0.0, 1.0);
        let rows = predicted.chunks(stride).zip(self.chain.table(order).chunks(stride));
        for (factors, (predicted, wanted)) in self.calibration.chunks_mut(stride).zip(rows) {
            let total: f64 = predicted.iter().sum();
            for letter in 0..size {
                factors[letter] *= (total * wanted[letter] + 1.0) / (predicted[letter] + 1.0);
                (misplaced, all) = (
                    misplaced + (total * wanted[letter] - predicted[letter]).abs(),
                    all + predicted[letter],
                );
            }
        }
        Ok(misplaced / all)
    }

    /// Writes the length of each letter of some consecutive parts, in units of 1/[`UNITS_PER_BIT`].
    fn lengths(
        &self,
        adaptation: Adaptation,
        letters: Letters,
        parts: &Parts,
        out: &mut [i32],
    ) -> Result<()> {
        let (mut probabilities, origin) =
            (vec![1.0; out.len()], parts.first().map_or(0, |(_, part)| part.start));
        self.predict(adaptation, letters, parts, |at, letter, _, row| {
            probabilities[at - origin] = row[letter]
        })?;
        simd::discover::code_lengths(simd::level(), &mut probabilities, UNITS_PER_BIT, out);
        Ok(())
    }

    /// Calls `visit` on each letter in the runs with its place, its code, its context if that is
    /// whole, and the probabilities that were predicted for it.
    fn predict(
        &self,
        adaptation: Adaptation,
        letters: Letters,
        parts: &Parts,
        visit: impl FnMut(usize, usize, Option<usize>, &[f32]),
    ) -> Result<()> {
        match self.composition().len() {
            ..=4 => self.predict_in_rows::<4>(adaptation, letters, parts, visit),
            5..=20 => self.predict_in_rows::<20>(adaptation, letters, parts, visit),
            _ => self.predict_in_rows::<96>(adaptation, letters, parts, visit),
        }
    }

    /// The chain's row is scaled by how often each letter has been seen over how often it was
    /// expected. For order 0 that is a Dirichlet prior's prediction, or with complements a beta's.
    fn predict_in_rows<const K: usize>(
        &self,
        Adaptation { prior, complement_share, forgetting }: Adaptation,
        letters: Letters,
        parts: &Parts,
        mut visit: impl FnMut(usize, usize, Option<usize>, &[f32]),
    ) -> Result<()> {
        let (size, order, shift) = (
            self.composition().len(),
            self.order(),
            letters.sequences.alphabet().bits_per_letter(),
        );
        let padded = |row: &[f64]| {
            Row::<K>(std::array::from_fn(|a| if a < size { row[a] as f32 } else { 0.0 }))
        };
        let prior = Row(padded(self.composition()).0.map(|p| prior * p.max(1e-9)));
        // What a letter, or a prediction, adds to a count. Forgetting must not wear the prior away.
        let evidence = |row: Row<K>| {
            Row::<K>(std::array::from_fn(|a| {
                row.0[a] + complement_share * row.0[K - 1 - a] + forgetting * prior.0[a]
            }))
        };
        let observed: [_; K] = std::array::from_fn(|letter| {
            evidence(Row(std::array::from_fn(|a| f32::from(a == letter))))
        });
        let rows_of = |length: usize| -> Vec<_> {
            let rows = self.chain.table(length).chunks(1 << shift).map(padded);
            let factors = self.calibration.chunks(1 << shift).map(padded);
            let calibrated = rows.zip(factors).map(|(row, factors)| {
                if length == order { row.with(factors, |p, f| p * f) } else { row }
            });
            calibrated.map(Row::normalised).map(|row| (row, evidence(row))).collect()
        };
        // The first letters of a run have shorter contexts.
        let (chains, kept): (Vec<_>, _) = ((0..=order).map(rows_of).collect(), 1.0 - forgetting);
        for (index, part) in parts {
            let (mut seen, mut expected) = (prior, prior);
            for run in letters.runs.within(*index, part.clone()) {
                letters.monitor.check()?;
                let (mut context, mut rows) = (0, &chains[0][..]);
                for (place, &code) in letters.sequences.all_codes()[run.clone()].iter().enumerate()
                {
                    rows = chains.get(place).map_or(rows, Vec::as_slice);
                    context &= rows.len() - 1;
                    let (letter, (row, predicted)) = (usize::from(code).min(K - 1), rows[context]);
                    let row = row
                        .with(seen, |p, seen| p * seen)
                        .with(expected, |p, expected| p / expected);
                    visit(
                        run.start + place,
                        letter,
                        (place >= order).then_some(context),
                        &row.normalised().0[..size.min(K)],
                    );
                    seen = seen.with(observed[letter], |count, new| kept * count + new);
                    expected = expected.with(predicted, |count, new| kept * count + new);
                    context = context << shift | letter;
                }
            }
        }
        Ok(())
    }
}

/// Half a count for each letter is Jeffreys' prior.
fn chain_of(letters: Letters, order: usize, counts: &[f64]) -> Result<Background> {
    Background::from_word_counts(letters.sequences.alphabet(), order, counts, 0.5)
}

/// A number for each letter, in a form that the compiler makes vectors of.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Row<const K: usize>([f32; K]);

impl<const K: usize> Row<K> {
    #[inline(always)]
    fn with(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self(std::array::from_fn(|a| combine(self.0[a], other.0[a])))
    }

    #[inline(always)]
    fn normalised(self) -> Self {
        let total: f32 =
            self.0.as_chunks::<4>().0.iter().map(|[a, b, c, d]| (a + c) + (b + d)).sum();
        Self(self.0.map(|value| value / total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Alphabet, Silent};

    #[test]
    fn the_probabilities_of_all_sequences_of_a_length_sum_to_one() {
        let skewed =
            Sequences::new(["GCGGCCGCGGGCCGCGAGC", "ATTTAATATTTAAATTACT"].repeat(200), None)
                .unwrap();
        let letters =
            Letters { sequences: &skewed, runs: &Runs::unambiguous(&skewed), monitor: &Silent };
        let mut background = AdaptiveChain::new(letters, Some(2)).unwrap();
        background.adaptation = Adaptation { prior: 3.0, complement_share: 0.5, forgetting: 0.1 };

        let codes = (0..1024).flat_map(|word| words::unpack(word, 5, 2)).map(|code| code as u8);
        let all = Sequences::from_codes(Alphabet::Dna, codes.collect(), [5; 1024]).unwrap();
        let letters = Letters { sequences: &all, runs: &Runs::unambiguous(&all), monitor: &Silent };
        let mut lengths = CodeLengths::default();
        background.write(letters, &Sample::all(&all), &mut lengths).unwrap();
        let probability = |index| (-lengths.each(all.span(index)).sum::<f64>()).exp2();
        assert!(((0..1024).map(probability).sum::<f64>() - 1.0).abs() < 1e-4);
    }
}
