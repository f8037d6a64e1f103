//! Setting motifs against shuffled sequences: which one leads, and a last pass that sharpens it.
//!
//! Bits favour a long motif in a few sequences over a short one in most, though the second is the
//! likelier reason why the sequences were collected. And EM fits the sites as they are, with the
//! composition of their surroundings mixed in. A comparison with shuffles mends both.

use ndarray::Array2;
use rayon::prelude::*;

use super::corpus::Corpus;
use crate::em::Occurrence;
use crate::em::context::Context;
use crate::em::engine::{Engine, Keep, Placement, Query, Tally};
use crate::mdl::exact_model_length;
use crate::sequences::{Preserve, Runs, Sample, Shuffler};
use crate::{Result, Sequences};

pub(super) const SAMPLED_LETTERS: usize = 1_000_000;
/// Many more steps would blend in the sequences' other motifs.
const STEPS: usize = 4;
const PSEUDOCOUNT: f64 = 2.0;

/// A sample of the sequences, and their shuffles.
pub(super) struct Contrast<'a> {
    sides: [(&'a Engine<'a>, &'a Runs, &'a Sample); 2],
}

/// How often a motif scores a sequence above a shuffle, and the standard error of that.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub value: f64,
    pub error: f64,
}

impl Contrast<'_> {
    /// Shuffles the `runs` of a sample of nucleotide sequences, and lends the result to `work`.
    pub fn with<T>(
        corpus: &Corpus,
        runs: &Runs,
        seed: u64,
        work: impl FnOnce(&Contrast) -> Result<T>,
    ) -> Result<T> {
        let (engine, sample) = (&corpus.engine, corpus.sample(SAMPLED_LETTERS));
        let shuffle_task = |(task, indices): (usize, &[u32])| {
            let (mut codes, mut lengths) = (Vec::new(), Vec::new());
            let mut shuffler = Shuffler::new(4, Preserve::Pairs, seed ^ !(task as u64));
            for &index in indices {
                engine.monitor.check()?;
                let before = codes.len();
                for run in runs.of(index as usize) {
                    let start = codes.len();
                    codes.extend_from_slice(&corpus.codes()[run]);
                    shuffler.shuffle(&mut codes[start..]);
                    codes.push(4);
                }
                lengths.push(codes.len() - before);
            }
            Ok((codes, lengths))
        };
        let (codes, lengths): (Vec<_>, Vec<_>) =
            sample.tasks().enumerate().map(shuffle_task).collect::<Result<_>>()?;
        let shuffled = Sequences::from_codes(
            engine.sequences.alphabet().clone(),
            codes.concat(),
            lengths.concat(),
        )?;
        let other = Engine::new(&shuffled, engine.strands(), engine.monitor);
        work(&Contrast {
            sides: [
                (engine, runs, &sample),
                (&other, &Runs::unambiguous(&shuffled), &Sample::all(&shuffled)),
            ],
        })
    }

    /// E steps on both sides against equal letter frequencies, as a scan scores by default. Each
    /// sequence's counts are weighted by the probability of taking it for the other side.
    fn expect(&self, motif: &Array2<f64>, rate: f64) -> Result<[Tally; 2]> {
        let weights: [fn(f64) -> f64; 2] =
            [|bits| 1.0 / (1.0 + bits.exp2()), |bits| 1.0 / (1.0 + (-bits).exp2())];
        let side = |side: usize| {
            let ((engine, runs, sample), occurrence) = (self.sides[side], Occurrence::Shared(rate));
            let query =
                Query::new(motif, Context::Uniform, Placement::AtMostOne(&occurrence), Keep::None);
            engine.expect(runs, sample, &Query { weight: Some(weights[side]), ..query })
        };
        let (real, shuffled) = rayon::join(|| side(0), || side(1));
        Ok([real?, shuffled?])
    }

    /// The area under the ROC curve.
    pub fn area(&self, motif: &Array2<f64>) -> Result<Area> {
        let [mut real, mut shuffled] = self.expect(motif, 0.5)?.map(|tally| tally.presence);
        real.sort_unstable_by(f64::total_cmp);
        shuffled.sort_unstable_by(f64::total_cmp);
        let rank = |score: f64| {
            shuffled.partition_point(|&s| s < score) + shuffled.partition_point(|&s| s <= score)
        };
        let count = real.len() as f64;
        let value = real.into_iter().map(rank).sum::<usize>() as f64 / (2.0 * count * count);
        Ok(Area { value, error: (6.0 * count).sqrt().recip() })
    }

    /// Moves a motif towards the one that best tells the two sides apart, by scaling each cell with
    /// the ratio of its weighted counts on the two. A column moves only once that ratio is well
    /// beyond chance, so a motif that is right already stays as it is.
    pub fn sharpen(&self, mut sharp: Array2<f64>, share: f64) -> Result<Array2<f64>> {
        let (mut is_moving, mut rate, mut scale) =
            (vec![false; sharp.nrows()], share.clamp(0.02, 0.9), 1.0);
        for _ in 0..STEPS {
            let mut scaled = sharp.clone();
            scaled.row_mut(0).mapv_inplace(|p| p * scale);
            let tallies = self.expect(&scaled, rate)?;
            let [real, shuffled] =
                [0, 1].map(|side| Mistakes::new(&tallies[side].presence, rate, side));
            if real.with_site.min(shuffled.with_site) < 1.0 {
                break;
            }
            // The number of unweighted sites that would tell as much.
            let effective = real.with_site.powi(2) / real.squares;
            let ratio = real.with_site / shuffled.with_site;
            for (column, mut row) in sharp.rows_mut().into_iter().enumerate() {
                let (here, there) =
                    (tallies[0].motif.row(column), &tallies[1].motif.row(column) * ratio);
                let weight =
                    real.squares / real.with_site + ratio * shuffled.squares / shuffled.with_site;
                let terms = here
                    .iter()
                    .zip(&there)
                    .map(|(a, b)| 2.0 * (a - b).powi(2) / (weight * (a + b + PSEUDOCOUNT)));
                // This overstates the variance about twofold where a posterior is spread out, so χ²,
                // and not half of it, stands for the nats gained.
                let chi_square: f64 = terms.sum();
                is_moving[column] |=
                    chi_square * std::f64::consts::LOG2_E > exact_model_length(effective, 4);
                if is_moving[column] {
                    // James and Stein's shrinkage takes off what chance would give.
                    let step = (1.0 - 3.0 / chi_square).max(0.0);
                    let factors = ((&here + PSEUDOCOUNT) / (&there + PSEUDOCOUNT)).powf(step);
                    row *= &factors;
                    scale *= row.sum() * there.sum() / there.dot(&factors);
                    row /= row.sum();
                }
            }
            let next_rate =
                (1.0 - (1.0 - rate) * real.without_site / shuffled.without_site).clamp(0.02, 0.98);
            scale *= ratio * rate / next_rate;
            rate = next_rate;
        }
        Ok(sharp)
    }
}

/// The expected number of one side's sequences that are taken for the other side's.
#[derive(Default)]
struct Mistakes {
    with_site: f64,
    /// The sum of the squared terms of `with_site`.
    squares: f64,
    without_site: f64,
}

impl Mistakes {
    fn new(presence: &[f64], rate: f64, side: usize) -> Self {
        let mut sums = Self::default();
        for presence in presence {
            // The likelihood ratio of a sequence is (1 - rate)/(1 - presence).
            let weight =
                if side == 0 { 1.0 - presence } else { 1.0 - rate } / (2.0 - rate - presence);
            sums.with_site += weight * presence;
            sums.squares += (weight * presence).powi(2);
            sums.without_site += weight * (1.0 - presence);
        }
        sums
    }
}
