//! From scores to p-values, and back.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::atoms::{Atoms, Pooling};
use super::curve::Curve;
use super::matrix::{ScoreMatrix, TIE};
use crate::checks::checked_pvalue;
use crate::{Error, Monitor, Result, memory};

/// A motif with more cells than this is wide: its p-values come from a [`Curve`] where they can.
const NARROW_CELLS: usize = 256;
/// A motif with no more words than this, which is 13 bases or 6 residues, has exact p-values...
const EXACT_WORDS: f64 = 1e8;
/// ... as long as no more distinct scores than this come near its threshold.
const EXACT_SCORES: usize = 1 << 17;
/// Enough for a wide motif whose columns are all alike to keep each of its scores.
const LATTICE_SCORES: usize = 1 << 13;
/// Forgives the rounding of a p-value that equals the threshold.
const ROUNDING: f64 = 1.0 + 1e-12;

/// The chance that a word, drawn letter by letter from the background, reaches each score of a
/// matrix. It is worked out when it is first needed, and does not depend on when that is.
#[derive(Debug)]
pub struct ScoreDistribution {
    pub(crate) matrix: ScoreMatrix,
    /// The largest p-value that is covered.
    pub(crate) threshold: f64,
    best_pvalue: f64,
    pooling: Pooling,
    /// Whether scores are pooled even where they are few enough to list.
    is_pooled: bool,
    /// The least deficit that will be asked for.
    least_deficit: f64,
    curve: OnceLock<Option<Curve>>,
    /// Whatever the curve leaves out.
    atoms: OnceLock<Atoms>,
    cutoff: OnceLock<f64>,
    bound: OnceLock<f64>,
    close_bound: OnceLock<f64>,
}

impl ScoreDistribution {
    /// Covers the p-values up to `largest_pvalue`, as a scan with that threshold does. A smaller
    /// one is faster, and is exact for wider motifs; elsewhere the error is about 1%.
    pub fn new(matrix: ScoreMatrix, largest_pvalue: f64) -> Result<Self> {
        let threshold = checked_pvalue("largest_pvalue", largest_pvalue)?;
        let (curve, atoms, cutoff, bound, close_bound) = Default::default();
        Ok(Self {
            best_pvalue: matrix.best_pvalue(),
            pooling: Pooling::FINE,
            is_pooled: false,
            least_deficit: f64::NEG_INFINITY,
            matrix,
            threshold,
            curve,
            atoms,
            cutoff,
            bound,
            close_bound,
        })
    }

    /// Covers every score, within about 1%. It is many times quicker to work out than exactly.
    pub(crate) fn pooled(matrix: ScoreMatrix) -> Result<Self> {
        Ok(Self { is_pooled: true, ..Self::new(matrix, 1.0)? })
    }

    /// Covers the scores in `bits`, for words that are drawn from other `frequencies`
    /// than the matrix's background.
    pub(crate) fn drawn_from(
        matrix: &ScoreMatrix,
        frequencies: &[f64],
        bits: RangeInclusive<f64>,
    ) -> Result<Self> {
        let cutoff = OnceLock::from((matrix.best_bits - bits.start()).max(0.0) + TIE);
        let least_deficit = matrix.best_bits - bits.end();
        Ok(Self {
            cutoff,
            least_deficit,
            pooling: Pooling::COARSE,
            ..Self::new(matrix.drawn_from(frequencies), 1.0)?
        })
    }

    /// The p-value of a score. It is 0 above the best score, and 1 where it is not covered.
    pub fn pvalue(&self, score_bits: f64, monitor: &dyn Monitor) -> Result<f64> {
        match self.matrix.best_bits - score_bits {
            deficit if deficit.is_nan() => Err(Error::argument("score_bits", "must not be NaN")),
            deficit if deficit < -TIE => Ok(0.0),
            _ if !self.is_reachable() => Ok(1.0),
            deficit => Ok(self.hit_pvalue(deficit.max(0.0), monitor)?.unwrap_or(1.0)),
        }
    }

    /// The score that a word needs for a p-value of at most `pvalue`; infinity if none has one.
    pub fn threshold_bits(&self, pvalue: f64, monitor: &dyn Monitor) -> Result<f64> {
        if checked_pvalue("pvalue", pvalue)? > self.threshold {
            refuse!("pvalue", "{pvalue} is above the largest_pvalue, {}", self.threshold);
        }
        if self.best_pvalue > pvalue * ROUNDING {
            return Ok(f64::INFINITY);
        }
        Ok(self.matrix.best_bits - self.largest_deficit(pvalue, monitor)?)
    }

    pub(crate) fn is_reachable(&self) -> bool {
        self.best_pvalue <= self.threshold * ROUNDING
    }

    /// A deficit that no hit exceeds. Where `windows` are too few to expect a hit, it is a cheap
    /// bound: the distribution is then worked out only if a window comes close.
    pub(crate) fn limit(&self, windows: usize, monitor: &dyn Monitor) -> Result<f64> {
        let expects_none = (windows as f64) * self.threshold < 0.5;
        if expects_none && !self.is_wide() && self.cutoff.get().is_none() {
            return Ok(self.bound() + TIE);
        }
        self.cutoff(monitor)
    }

    /// The p-value of a deficit, if it is a hit.
    pub(crate) fn hit_pvalue(&self, deficit: f64, monitor: &dyn Monitor) -> Result<Option<f64>> {
        // Most windows that come close are told from hits without the distribution.
        let is_far =
            self.cutoff.get().is_none() && !self.is_wide() && deficit > self.close_bound() + TIE;
        if is_far || deficit > self.cutoff(monitor)? {
            return Ok(None);
        }
        let pvalue = match self.curve(monitor)? {
            None => self.atoms(monitor)?.pvalue(deficit),
            Some(curve) => match curve.pvalue(deficit) {
                pvalue if deficit >= curve.start() || pvalue < f64::MIN_POSITIVE => pvalue,
                at_start => self.atoms(monitor)?.pvalue(deficit).min(at_start),
            },
        };
        Ok(Some(pvalue.max(self.best_pvalue).min(self.threshold)))
    }

    fn is_wide(&self) -> bool {
        self.matrix.width() * self.matrix.letters() > NARROW_CELLS
    }

    fn words(&self) -> f64 {
        (self.matrix.letters() as f64).powi(self.matrix.width() as i32)
    }

    /// How many distinct scores are worth listing before they are pooled.
    fn exact_scores(&self) -> usize {
        match self.words() {
            ..=EXACT_WORDS if !self.is_pooled => EXACT_SCORES,
            _ if self.is_wide() => LATTICE_SCORES,
            _ => self.pooling.scores,
        }
    }

    fn cutoff(&self, monitor: &dyn Monitor) -> Result<f64> {
        let find = || Ok(self.largest_deficit(self.threshold, monitor)? + TIE);
        get_or_try(&self.cutoff, find).copied()
    }

    /// The largest deficit whose p-value is at most `pvalue`.
    fn largest_deficit(&self, pvalue: f64, monitor: &dyn Monitor) -> Result<f64> {
        let pvalue = pvalue * ROUNDING;
        Ok(match self.curve(monitor)? {
            Some(curve) if curve.pvalue(curve.start()) <= pvalue => {
                curve.cutoff(pvalue, self.matrix.largest_deficit())
            }
            _ if pvalue >= 1.0 => self.matrix.largest_deficit(),
            _ => self.atoms(monitor)?.cutoff(pvalue),
        })
    }

    fn curve(&self, monitor: &dyn Monitor) -> Result<Option<&Curve>> {
        let build = || {
            if self.is_wide() {
                Curve::new(&self.matrix, self.least_deficit, monitor)
            } else {
                Ok(None)
            }
        };
        get_or_try(&self.curve, build).map(Option::as_ref)
    }

    fn atoms(&self, monitor: &dyn Monitor) -> Result<&Atoms> {
        get_or_try(&self.atoms, || {
            let bound = match (self.curve(monitor)?, self.cutoff.get()) {
                (Some(curve), Some(&cutoff)) if self.threshold == 1.0 => curve.start().min(cutoff),
                (Some(curve), _) => curve.start(),
                (None, Some(&cutoff)) if self.threshold == 1.0 => cutoff,
                // A short list is never pooled, so its values do not depend on where it ends.
                (None, _)
                    if self.words() <= EXACT_WORDS
                        && self.words() * self.threshold <= LATTICE_SCORES as f64 =>
                {
                    self.close_bound()
                }
                (None, _) => self.bound(),
            };
            let (exact, threshold) = (self.exact_scores(), self.threshold * ROUNDING);
            let atoms = Atoms::new(&self.matrix, bound, (exact, self.pooling), threshold, monitor)?;
            memory::ensure("the distributions of the scores", atoms.bytes())?;
            Ok(atoms)
        })
    }

    /// An upper bound on the cutoff.
    fn bound(&self) -> f64 {
        *self.bound.get_or_init(|| {
            let matrix = &self.matrix;
            let mean: f64 = matrix.columns().map(|column| matrix.mean(column)).sum();
            // Markov's inequality gives a first bound.
            self.narrowed(matrix.largest_deficit().min(mean / (1.0 - self.threshold)), 12)
        })
    }

    /// A closer one, which takes longer.
    fn close_bound(&self) -> f64 {
        *self.close_bound.get_or_init(|| self.narrowed(self.bound(), 32))
    }

    /// A bound within `range`, from the distribution of deficits rounded up to a grid that spans it.
    fn narrowed(&self, range: f64, bins_per_column: usize) -> f64 {
        let matrix = &self.matrix;
        if self.is_wide() || range == 0.0 {
            return range;
        }
        let bins = bins_per_column * matrix.width();
        let (mut chances, mut next) = (vec![0.0; bins], vec![0.0; bins]);
        let spacing = range / bins as f64;
        chances[0] = 1.0;
        for column in matrix.columns() {
            next.fill(0.0);
            for (deficit, letter) in column.iter().zip(&matrix.background) {
                let shifted = &mut next[((deficit / spacing).ceil() as usize).min(bins)..];
                shifted.iter_mut().zip(&chances).for_each(|(sum, chance)| *sum += letter * chance);
            }
            std::mem::swap(&mut chances, &mut next);
        }
        let mut pvalue = 0.0;
        let passes_threshold = |chance: &f64| {
            pvalue += chance;
            pvalue > self.threshold * ROUNDING
        };
        chances.iter().position(passes_threshold).map_or(range, |bin| bin as f64 * spacing)
    }
}

/// `OnceLock::get_or_init` for work that can be cancelled.
fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
