//! How the letters outside a site are drawn.

use fearless_simd::Simd;
use ndarray::Array2;

use super::windows::{BLOCK, Place, Windows};
use crate::simd::em::{self as kernels, GROUP_LANES, Group, LANES, UNITS_PER_BIT};
use crate::{Result, complement};

/// Stands for log2(0): it rules a state out, yet sums and differences of it stay finite.
const IMPOSSIBLE: f64 = -1e4;

/// log2 of a probability.
pub(crate) fn bits(probability: f64) -> f64 {
    probability.log2().max(IMPOSSIBLE)
}

/// The length of every letter under some background code, as a running total that wraps round:
/// the difference between two entries is exact however long the sequences are.
#[derive(Default)]
pub(crate) struct CodeLengths {
    totals: Vec<i32>,
}

impl CodeLengths {
    /// Replaces the lengths by those that `write` gives, in units of 1/[`UNITS_PER_BIT`].
    pub fn rewrite<T>(&mut self, letters: usize, write: impl FnOnce(&mut [i32]) -> T) -> T {
        if self.totals.is_empty() {
            // New memory is touched first by the threads that write it.
            self.totals = vec![0; letters + 1 + 2 * GROUP_LANES];
        }
        let outcome = write(&mut self.totals[1..=letters]);
        let mut total = 0i32;
        for entry in &mut self.totals[..=letters] {
            total = total.wrapping_add(*entry);
            *entry = total;
        }
        outcome
    }

    /// Entry `i` is the sum of the lengths before letter `i`.
    pub fn totals(&self) -> &[i32] {
        &self.totals
    }

    /// The bits of each letter in a range.
    pub fn each(&self, letters: std::ops::Range<usize>) -> impl Iterator<Item = f64> {
        let ends = self.totals[letters.start..=letters.end].windows(2);
        ends.map(|ends| f64::from(ends[1].wrapping_sub(ends[0])) / f64::from(UNITS_PER_BIT))
    }

    /// The length of each window of a run, in a smaller number of parts of a bit: a power of two.
    pub fn windows(
        &self,
        run: std::ops::Range<usize>,
        width: usize,
        units_per_bit: f32,
    ) -> impl Iterator<Item = i32> {
        let (totals, shift) =
            (&self.totals[run.start..=run.end], ((UNITS_PER_BIT / units_per_bit) as u32).ilog2());
        totals
            .iter()
            .zip(&totals[width..])
            .map(move |(start, end)| end.wrapping_sub(*start) >> shift)
    }
}

/// A model of the letters outside a site. Tables are in bits and indexed by strand, then by the
/// forward strand's letter; an ambiguous letter has 0.
pub(crate) enum Context<'a> {
    /// A fixed code, which likelihoods are then relative to.
    Coded(&'a CodeLengths),
    /// Equal frequencies, which likelihoods are then relative to.
    Uniform,
    /// One distribution. It is folded into the motif's scores, and needs no walk over the letters.
    Shared { tables: [Vec<f64>; 2], letter_counts: &'a [u32] },
    /// One distribution before the site and one after it.
    Sided { before: [Vec<f64>; 2], after: [Vec<f64>; 2] },
}

/// What a context says of one sequence, in bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Baseline {
    /// What every other figure, the windows' values included, is relative to.
    pub offset: f64,
    /// The motif-free states of each strand: all letters as if before a site, or as if after.
    pub free: [[f64; 2]; 2],
}

/// The posteriors of one sequence's states.
#[derive(Default)]
pub(crate) struct Weights {
    /// As [`Baseline::free`].
    pub free: [[f64; 2]; 2],
    /// Of a site on each strand.
    pub site: [f64; 2],
    /// Turns a window's odds into its posterior.
    pub scale: f64,
}

/// A distribution in bits for each strand. The second is meaningful for nucleotides only.
fn strand_tables(distribution: &[f64]) -> [Vec<f64>; 2] {
    let forward: Vec<_> = distribution.iter().map(|&p| bits(p)).collect();
    [[&forward[..], &[0.0]].concat(), complement::reverse_rows(&forward).chain([0.0]).collect()]
}

impl<'a> Context<'a> {
    /// `letter_counts` has one row for each sequence.
    pub fn shared(background: &[f64], letter_counts: &'a [u32]) -> Self {
        // Dividing by a probability near 0 would cost the scores their precision.
        if background.iter().any(|&p| p < 1e-6) {
            return Self::sided(background, background);
        }
        Self::Shared { tables: strand_tables(background), letter_counts }
    }

    /// `left` is upstream of the motif on the motif's own strand.
    pub fn sided(left: &[f64], right: &[f64]) -> Self {
        let ([left, left_flipped], [right, right_flipped]) =
            (strand_tables(left), strand_tables(right));
        Self::Sided { before: [left, right_flipped], after: [right, left_flipped] }
    }

    /// The motif's scores, in bits.
    pub fn scores(&self, motif: &Array2<f64>) -> Array2<f64> {
        let mut scores = motif.mapv(bits);
        match self {
            Self::Uniform => scores += (motif.ncols() as f64).log2(),
            Self::Shared { tables, .. } => scores -= &ndarray::aview1(&tables[0][..motif.ncols()]),
            Self::Coded(_) | Self::Sided { .. } => {}
        }
        scores
    }

    /// Whether likelihoods are relative to this context, which then has no counts.
    pub fn is_fixed(&self) -> bool {
        matches!(self, Self::Coded(_) | Self::Uniform)
    }

    /// Sets each window to what the context adds to its score.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &self,
        simd: S,
        at: &Place,
        windows: &mut Windows,
        scratch: &mut Vec<f64>,
        baseline: &mut Baseline,
    ) -> Result<()> {
        let strands = at.strands;
        match self {
            Self::Coded(lengths) => {
                for stretch in &windows.stretches {
                    let totals = &lengths.totals[stretch.origin..];
                    let values = &mut windows.values[stretch.groups.clone()];
                    kernels::fill_code_lengths(simd, totals, at.width, strands, values);
                }
            }
            Self::Uniform => windows.all_values().fill(Group::default()),
            Self::Shared { tables, letter_counts } => {
                let counts = row(at, letter_counts);
                let total = |table: &[f64]| -> f64 {
                    counts.iter().zip(table).map(|(&count, bits)| f64::from(count) * bits).sum()
                };
                let totals = [total(&tables[0]), total(&tables[strands - 1])];
                let offset = totals[0].max(totals[1]);
                let lanes =
                    std::array::from_fn(|lane| (totals[lane % LANES * 2 / LANES] - offset) as f32);
                windows.all_values().fill(Group(lanes));
                *baseline = Baseline { offset, free: totals.map(|total| [total - offset; 2]) };
            }
            Self::Sided { before, after } => {
                *baseline = fill_sided(before, after, at, windows, scratch)?
            }
        }
        Ok(())
    }

    /// Adds a sequence's expected letters to `counts`, which is indexed as the tables are: by
    /// strand, side and letter.
    pub fn count(
        &self,
        at: &Place,
        windows: &mut Windows,
        weights: &Weights,
        scratch: &mut Vec<f64>,
        counts: &mut [[Vec<f64>; 2]; 2],
    ) -> Result<()> {
        for (strand, [before, after]) in counts.iter_mut().enumerate().take(at.strands) {
            let ([all_before, all_after], site) = (weights.free[strand], weights.site[strand]);
            match self {
                Self::Coded(_) | Self::Uniform => {}
                // The sites' own letters are taken off at the end.
                Self::Shared { letter_counts, .. } => {
                    for (sum, &count) in before.iter_mut().zip(row(at, letter_counts)) {
                        *sum += (all_before + all_after + site) * f64::from(count);
                    }
                }
                Self::Sided { .. } => {
                    let (codes, first) = (at.codes(), at.span.start);
                    // Entry i + width is the posterior of start i.
                    scratch.clear();
                    at.grow(scratch, codes.len() + at.width)?;
                    let mut ahead = 0.0;
                    windows.for_each(at, strand, |start, odds| {
                        let posterior = f64::from(*odds) * weights.scale;
                        scratch[start - first + at.width] = posterior;
                        ahead += posterior;
                    })?;
                    let mut behind = all_after;
                    for (block, codes) in codes.chunks(BLOCK).enumerate() {
                        at.heed_monitor()?;
                        let endings = &scratch[block * BLOCK..];
                        for ((&code, starting), ending) in
                            codes.iter().zip(&endings[at.width..]).zip(endings)
                        {
                            (ahead, behind) = (ahead - starting, behind + ending);
                            before[usize::from(code)] += all_before + ahead;
                            after[usize::from(code)] += behind;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// The left and right counts, on the motif's own strand, from those of [`count`](Self::count).
    pub fn left_and_right(
        &self,
        counts: &[[Vec<f64>; 2]; 2],
        motif: &Array2<f64>,
    ) -> [Vec<f64>; 2] {
        let size = motif.ncols();
        let side = |side: usize| {
            let reverse = complement::reverse_rows(&counts[1][1 - side][..size]);
            counts[0][side].iter().zip(reverse).map(|(a, b)| (a + b).max(0.0))
        };
        if let Self::Shared { .. } = self {
            let outside = side(0).zip(side(1)).zip(motif.columns());
            let half: Vec<_> =
                outside.map(|((a, b), inside)| (a + b - inside.sum()).max(0.0) / 2.0).collect();
            return [half.clone(), half];
        }
        [side(0).collect(), side(1).collect()]
    }
}

fn row<'a>(at: &Place, letter_counts: &'a [u32]) -> &'a [u32] {
    let size = at.sequences.alphabet().size();
    &letter_counts[at.sequence * size..][..size]
}

/// Prefix sums are in double precision: single drifts by 0.3 nats over 100,000 letters.
fn fill_sided(
    before: &[Vec<f64>; 2],
    after: &[Vec<f64>; 2],
    at: &Place,
    windows: &mut Windows,
    scratch: &mut Vec<f64>,
) -> Result<Baseline> {
    let (codes, first) = (at.codes(), at.span.start);
    // For each strand and start: the letters before it, plus those after its window.
    scratch.clear();
    at.grow(scratch, at.strands * codes.len())?;
    let (mut free, mut offset) = ([[f64::NEG_INFINITY; 2]; 2], f64::NEG_INFINITY);
    for strand in 0..at.strands {
        let outside = &mut scratch[strand * codes.len()..][..codes.len()];
        let (before, after) = (&before[strand][..], &after[strand][..]);
        let (inside, beyond) = codes.split_at(at.width.min(codes.len()));
        let (mut all_before, mut passed) = (0.0, 0.0);
        for (block, (codes, outside)) in
            codes.chunks(BLOCK).zip(outside.chunks_mut(BLOCK)).enumerate()
        {
            at.heed_monitor()?;
            for (start, (&code, outside)) in (block * BLOCK..).zip(codes.iter().zip(outside)) {
                *outside = all_before - passed;
                all_before += before[usize::from(code)];
                passed += beyond.get(start).map_or(0.0, |&code| after[usize::from(code)]);
            }
        }
        outside.iter_mut().for_each(|outside| *outside += passed);
        free[strand] =
            [all_before, passed + inside.iter().map(|&code| after[usize::from(code)]).sum::<f64>()];
        for stretch in &windows.stretches {
            at.heed_monitor()?;
            let valid = &outside[stretch.starts.start - first..stretch.starts.end - first];
            offset = valid.iter().fold(offset, |most, &bits| if bits > most { bits } else { most });
        }
    }
    if windows.stretches.is_empty() {
        offset = free[0][0];
    }
    windows.all_values().fill(Group::default());
    for strand in 0..at.strands {
        let outside = &scratch[strand * codes.len()..];
        windows.for_each(at, strand, |start, value| {
            *value = (outside[start - first] - offset) as f32
        })?;
    }
    Ok(Baseline { offset, free: free.map(|states| states.map(|bits| bits - offset)) })
}
