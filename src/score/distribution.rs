//! From scores to p-values, and back.

use std::sync::OnceLock;

use super::atoms::{Atoms, POOLED_SCORES};
use super::curve::Curve;
use super::matrix::{ScoreMatrix, TIE};
use crate::checks::checked_pvalue;
use crate::{Error, Monitor, Result};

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
    curve: OnceLock<Option<Curve>>,
    /// Whatever the curve leaves out.
    atoms: OnceLock<Atoms>,
    cutoff: OnceLock<f64>,
}

impl ScoreDistribution {
    /// Covers the p-values up to `largest_pvalue`, as a scan with that threshold does. A smaller
    /// one is faster, and is exact for wider motifs; elsewhere the error is about 1%.
    pub fn new(matrix: ScoreMatrix, largest_pvalue: f64) -> Result<Self> {
        let threshold = checked_pvalue("largest_pvalue", largest_pvalue)?;
        let (curve, atoms, cutoff) = Default::default();
        Ok(Self { best_pvalue: matrix.best_pvalue(), matrix, threshold, curve, atoms, cutoff })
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
        if deficit > self.cutoff(monitor)? {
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

    /// How many distinct scores are worth listing before they are pooled.
    fn exact_scores(&self) -> usize {
        match (self.matrix.letters() as f64).powi(self.matrix.width() as i32) {
            ..=EXACT_WORDS => EXACT_SCORES,
            _ if self.is_wide() => LATTICE_SCORES,
            _ => POOLED_SCORES,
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
        let build = || if self.is_wide() { Curve::new(&self.matrix, monitor) } else { Ok(None) };
        get_or_try(&self.curve, build).map(Option::as_ref)
    }

    fn atoms(&self, monitor: &dyn Monitor) -> Result<&Atoms> {
        get_or_try(&self.atoms, || {
            let bound = self.curve(monitor)?.map_or_else(|| self.bound(), Curve::start);
            Atoms::new(&self.matrix, bound, self.exact_scores(), monitor)
        })
    }

    /// An upper bound on the cutoff, from the distribution of deficits rounded up to a coarse grid.
    fn bound(&self) -> f64 {
        let matrix = &self.matrix;
        let mean: f64 = matrix.columns().map(|column| matrix.mean(column)).sum();
        // Markov's inequality gives a first bound, which the grid spans.
        let range = matrix.largest_deficit().min(mean / (1.0 - self.threshold));
        if self.is_wide() || range == 0.0 {
            return range;
        }
        let bins = 12 * matrix.width();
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
