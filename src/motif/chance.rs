//! The chance that an unrelated motif is as like a query as a known one is.
//!
//! The unrelated motif has columns as strong as the known one's, but each favours the letters of a
//! column that is drawn from the known motif or from the whole collection. Its length is therefore
//! fixed, and at each offset its cosine with the query is a sum of independent terms. The tail of
//! that sum is taken from the saddlepoint approximation, and the offsets count as independent.

use std::f64::consts::SQRT_2;

use super::compare::{TIE, dot, for_overlaps};
use crate::{Monitor, Result};

/// The share of the draws from the known motif's own columns. Without them, motifs that are merely
/// rich in the same letters match: shuffled ones had 8 times too many p-values under 1e-4.
const OWN_SHARE: f64 = 0.5;
/// Bins of the cosine between two columns.
const BINS: usize = 32;
/// Within this many standard deviations above its mean, a sum counts as normal.
const NORMAL_RANGE: f64 = 0.5;
const MOST_STEPS: usize = 50;

/// The products of one of the query's columns with columns of length 1.
#[derive(Clone)]
struct Histogram {
    /// Each bin's sum of products times their chances, and its chance.
    bins: [(f64, f64); BINS],
    largest: f64,
}

/// Rising values, with their chances.
type Atoms = Vec<(f64, f64)>;

impl Histogram {
    /// Each bin at its mean, but the last at the largest product, so that every sum can be reached.
    fn atoms(&self) -> Atoms {
        let filled = self.bins.iter().filter(|(_, chance)| *chance > 0.0);
        let mut atoms: Atoms = filled.map(|&(sum, chance)| (sum / chance, chance)).collect();
        atoms.last_mut().into_iter().for_each(|last| last.0 = self.largest);
        atoms
    }
}

/// What a query meets by chance in a collection.
pub(super) struct Null<'a> {
    query: &'a [f64],
    letters: usize,
    /// For each of the query's columns, the collection's share of the draws.
    histograms: Vec<Histogram>,
}

impl<'a> Null<'a> {
    /// Takes matrices less the background, row after row.
    pub fn new<'b>(
        query: &'a [f64],
        collection: impl Iterator<Item = &'b Vec<f64>>,
        letters: usize,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let histograms = vec![
            Histogram { bins: [(0.0, 0.0); BINS], largest: f64::NEG_INFINITY };
            query.len() / letters
        ];
        let empty = Self { query, letters, histograms };
        Ok(Self { histograms: empty.with_draws(collection, 1.0 - OWN_SHARE, monitor)?, ..empty })
    }

    /// The histograms with a `share` of the draws from the columns of some motifs. A column is drawn
    /// in proportion to its squared length, which is its part in a cosine.
    fn with_draws<'b>(
        &self,
        motifs: impl Iterator<Item = &'b Vec<f64>>,
        share: f64,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Histogram>> {
        let columns = motifs.flat_map(|rows| rows.chunks_exact(self.letters));
        let mut pool: Vec<_> = columns.map(|column| (column, length(column))).collect();
        pool.retain(|(_, length)| *length > TIE);
        let unit = share / pool.iter().map(|(_, length)| length * length).sum::<f64>();
        let mut histograms = self.histograms.clone();
        for (own, histogram) in self.query.chunks_exact(self.letters).zip(&mut histograms) {
            monitor.check()?;
            let (middle, own_length) = (BINS as f64 / 2.0, length(own).max(TIE));
            for &(column, length) in &pool {
                let (product, chance) = (dot(own, column) / length, length * length * unit);
                let bin = ((product / own_length + 1.0) * middle) as usize;
                let bin = &mut histogram.bins[bin.min(BINS - 1)];
                *bin = (bin.0 + chance * product, bin.1 + chance);
                histogram.largest = histogram.largest.max(product);
            }
        }
        Ok(histograms)
    }

    /// The chance of a cosine of at least `similarity` at any offset, on any of `target`'s strands.
    /// Once it is seen to be above `limit`, it is not worked out further.
    pub fn pvalue(
        &self,
        target: &[Vec<f64>; 2],
        similarity: f64,
        limit: f64,
        monitor: &dyn Monitor,
    ) -> Result<f64> {
        let histograms = self.with_draws(target.iter(), OWN_SHARE, monitor)?;
        let columns: Vec<_> = histograms.iter().map(Histogram::atoms).collect();
        let lengths = |rows: &Vec<f64>| rows.chunks_exact(self.letters).map(length).collect();
        let (lengths, mut pvalue) = (target.each_ref().map(lengths), 0.0);
        for_overlaps(&columns, &lengths, 1, |_, _, columns, lengths| {
            if pvalue <= limit {
                pvalue += (1.0 - pvalue) * tail(columns, lengths, similarity);
            }
            monitor.check()
        })?;
        Ok(pvalue.max(f64::MIN_POSITIVE))
    }
}

fn length(column: &[f64]) -> f64 {
    dot(column, column).sqrt()
}

/// The chance that the products, each times its length, add up to at least `sum`.
fn tail(columns: &[Atoms], lengths: &[f64], sum: f64) -> f64 {
    let terms = || columns.iter().zip(lengths);
    // The sum is counted down from its largest value, so that no exponential overflows.
    let top = |column: &Atoms| column[column.len() - 1].0;
    let deficit = terms().map(|(column, length)| top(column) * length).sum::<f64>() - sum + TIE;
    if deficit < 0.0 {
        return 0.0;
    }
    // K(θ), the log of the mean of exp(−θ·deficit), and the mean and variance under that tilt.
    let cumulants = |tilt: f64| {
        terms().fold((0.0, 0.0, 0.0), |(log_total, mean, variance), (column, length)| {
            let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
            for &(product, chance) in column {
                let deficit = (top(column) - product) * length;
                let weight = chance * libm::exp(-tilt * deficit);
                (total, first) = (total + weight, first + weight * deficit);
                second += weight * deficit * deficit;
            }
            let own = first / total;
            (log_total + libm::log(total), mean + own, variance + second / total - own * own)
        })
    };
    let normal_tail = |z: f64| libm::erfc(z / SQRT_2) / 2.0;
    let (mut tilt, (mut log_total, mut mean, mut variance)) = (0.0, cumulants(0.0));
    if variance < TIE * TIE {
        return 1.0;
    }
    if mean - deficit < NORMAL_RANGE * variance.sqrt() {
        return normal_tail((mean - deficit) / variance.sqrt());
    }
    // Newton's method finds the tilt whose mean is the deficit. It can swing between the ends of
    // its bracket, so it bisects unless a step stays in the nearer half.
    let (mut low, mut high) = (0.0, f64::INFINITY);
    for _ in 0..MOST_STEPS {
        *(if mean > deficit { &mut low } else { &mut high }) = tilt;
        let half = (high - low) / 2.0;
        tilt += ((mean - deficit) / variance.max(TIE * TIE)).clamp(-half, half);
        (log_total, mean, variance) = cumulants(tilt);
        if (mean - deficit).abs() * tilt < 0.01 {
            break;
        }
    }
    // Barndorff-Nielsen's form fails near the largest sum, where Chernoff's bound is exact.
    let log_bound = (log_total + tilt * deficit).min(-TIE);
    let (r, u) = ((-2.0 * log_bound).sqrt(), tilt * variance.max(0.0).sqrt());
    normal_tail(r + libm::log(u / r) / r).min(libm::exp(log_bound))
}
