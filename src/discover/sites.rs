//! The windows that match a matrix best.
//!
//! A score is the matrix's log odds and nothing else. Neither a window's place nor its surroundings
//! count, so the sites show where the matches really lie.

use std::ops::Range;

use ndarray::{Array2, aview1};

use super::options::SiteModel;
use crate::em::Occurrence;
use crate::em::context::Context;
use crate::em::engine::{Engine, Keep, Placement, Query, Window};
use crate::em::placement::SiteRate;
use crate::sequences::{Runs, Sample};
use crate::{Result, Strand};

/// Columns at the ends with fewer bits than this stay open: another motif may begin there.
pub(super) const CORE_BITS: f64 = 0.3;

/// The relative entropy of each column.
pub(super) fn column_bits(matrix: &Array2<f64>, background: &[f64]) -> impl Iterator<Item = f64> {
    let bits = move |row: ndarray::ArrayView1<f64>| {
        row.iter().zip(background).map(|(p, q)| p * (p.max(1e-300) / q).log2()).sum()
    };
    matrix.rows().into_iter().map(bits)
}

/// A matrix's columns from the first to the last that has so many bits, or all if none has.
pub(super) fn informative_columns(
    matrix: &Array2<f64>,
    background: &[f64],
    least_bits: f64,
) -> Range<usize> {
    let is_informative: Vec<bool> =
        column_bits(matrix, background).map(|bits| bits >= least_bits).collect();
    let [first, last] =
        [is_informative.iter().position(|&is| is), is_informative.iter().rposition(|&is| is)];
    first.unwrap_or(0)..last.map_or(matrix.nrows(), |last| last + 1)
}

/// A window and its score.
pub(super) struct Match {
    pub window: Window,
    pub bits: f64,
}

/// Finds the windows that match a matrix.
pub(super) struct Matcher {
    /// The odds of each letter over the background's.
    odds: Array2<f64>,
    /// The informative columns.
    core: Range<usize>,
    site_model: SiteModel,
    strands: usize,
    /// The expected number of sites in a sequence, and at a start.
    per_sequence: f64,
    per_start: f64,
}

impl Matcher {
    /// For a motif with so many `sites` in a sample.
    pub fn new(
        matrix: &Array2<f64>,
        background: &[f64],
        site_model: SiteModel,
        strands: usize,
        sites: f64,
        sample: &Sample,
    ) -> Self {
        let odds = matrix / &aview1(background);
        let (width, sequences) = (matrix.nrows(), sample.iter().len());
        let core = informative_columns(matrix, background, CORE_BITS);
        let starts = sample.letters.saturating_sub(sequences * (width - 1)).max(sequences);
        let per_sequence = if site_model == SiteModel::One {
            1.0
        } else {
            (sites / sequences as f64).clamp(1e-9, 0.999)
        };
        Self {
            odds,
            core,
            site_model,
            strands,
            per_sequence,
            per_start: (sites / starts as f64).clamp(1e-12, 0.2),
        }
    }

    /// The letters under a site's informative columns.
    pub fn core_letters(&self, window: &Window) -> Range<usize> {
        let before = if window.strand == Strand::Forward {
            self.core.start
        } else {
            self.odds.nrows() - self.core.end
        };
        window.start as usize + before..window.start as usize + before + self.core.len()
    }

    /// Every window that may well be a site, however many a sequence has.
    pub fn likely_windows(&self, engine: &Engine, runs: &Runs, least: f32) -> Result<Vec<Window>> {
        let rate = SiteRate::new(self.per_start, least.into(), self.strands);
        self.list(engine, runs, Placement::AnyNumber(&rate), Keep::Above(least))
    }

    /// The best window of each sequence, or with any number of sites the good ones that don't
    /// overlap better ones, with their scores in bits. They are in order.
    pub fn matches(&self, engine: &Engine, runs: &Runs) -> Result<Vec<Match>> {
        let (width, bits) = (self.odds.nrows(), self.odds.mapv(f64::log2));
        let is_any_number = self.site_model == SiteModel::AnyNumber;
        let windows = match is_any_number {
            true => self.likely_windows(engine, runs, 0.02)?,
            false => self.list(
                engine,
                runs,
                Placement::AtMostOne(&Occurrence::Shared(self.per_sequence)),
                Keep::NearBest { share: 0.999, least: 0.0 },
            )?,
        };
        let score = |window: &Window, strand: Strand| -> f64 {
            let codes =
                strand.read(&engine.sequences.all_codes()[window.start as usize..][..width]);
            codes.enumerate().map(|(column, code)| bits[[column, usize::from(code)]]).sum()
        };
        let mut scored: Vec<_> =
            windows.iter().map(|window| (*window, score(window, window.strand))).collect();
        let mut matches = Vec::new();
        for rivals in scored.chunk_by_mut(|(a, _), (b, _)| a.sequence == b.sequence) {
            rivals.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.start.cmp(&b.0.start)));
            let mut taken = std::collections::BTreeMap::new();
            for &(mut window, bits) in
                rivals.iter().take(if is_any_number { usize::MAX } else { 1 })
            {
                if taken
                    .range(
                        (window.start + 1).saturating_sub(width as u32)
                            ..window.start + width as u32,
                    )
                    .next()
                    .is_none()
                {
                    // A palindrome's posterior is split between its strands.
                    let other = Strand::from_sign(-window.strand.sign());
                    window.posterior *= if self.strands == 2 {
                        1.0 + (score(&window, other) - bits).exp2() as f32
                    } else {
                        1.0
                    };
                    taken.insert(window.start, Match { window, bits });
                }
            }
            matches.extend(taken.into_values());
        }
        Ok(matches)
    }

    fn list(
        &self,
        engine: &Engine,
        runs: &Runs,
        placement: Placement,
        keep: Keep,
    ) -> Result<Vec<Window>> {
        let relative = &self.odds / self.odds.ncols() as f64;
        let query = Query::listing(&relative, Context::Uniform, placement, keep);
        Ok(engine.expect(runs, &Sample::all(engine.sequences), &query)?.sites)
    }
}
