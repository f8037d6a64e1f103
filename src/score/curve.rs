//! The score distribution of a wide motif, by the saddlepoint approximation.
//!
//! Tilting each letter's chance by exp(−θ·deficit) moves the mean deficit to some x. With K the
//! log of the tilted total and σ the tilted deviation, r = −sign(θ)·√(2(K(0) − K − θx)) and
//! u = −θσ, the chance of a deficit of at most x is Φ(r + ln(u/r)/r): Barndorff-Nielsen's form.
//!
//! That holds only where the distribution is smooth. It is not near the best word, nor anywhere
//! if the columns are all alike, so the curve ends where a test of smoothness fails.

use std::f64::consts::{SQRT_2, TAU};

use super::matrix::{ScoreMatrix, largest_finite};
use crate::{Monitor, Result};

/// The distance between nodes, in standard deviations.
const SPACING: f64 = 0.25;
const MOST_NODES: usize = 1000;
/// The normal quantile past which the p-value is as good as 1.
const BULK_END: f64 = 3.0;
/// The largest relative error that lumps in the distribution may cause.
const MOST_ROUGHNESS: f64 = 0.02;
/// Frequencies are tested up to this many times θ. Finer lumps change a p-value by under π/200.
const FREQUENCY_RANGE: f64 = 200.0;
/// Bits of a p-value's mantissa that are dropped, so that a tally of p-values stays small.
const DROPPED_BITS: u32 = 43;

#[derive(Clone, Copy, Debug)]
struct Node {
    tilt: f64,
    deviation: f64,
    deficit: f64,
    quantile: f64,
}

/// P-values from some deficit upwards.
#[derive(Debug)]
pub(super) struct Curve {
    /// By rising deficit.
    nodes: Vec<Node>,
    /// K(0): the log of the chance that a word's score is finite.
    log_finite: f64,
}

impl Curve {
    /// Returns `None` if even the middle of the distribution is not smooth. The curve need not go
    /// below `least_deficit`.
    pub fn new(
        matrix: &ScoreMatrix,
        least_deficit: f64,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>> {
        let (log_finite, _, deviation) = cumulants(matrix, 0.0);
        let mut curve = Self { nodes: Vec::new(), log_finite };
        let first_tilt = SPACING / 2.0 / deviation;
        let in_bulk = |node: &Node| node.quantile < BULK_END;
        let is_needed = |node: &Node| {
            node.deficit >= least_deficit && curve.chance(node.quantile) >= f64::MIN_POSITIVE
        };
        let bulk = curve.walk(matrix, -first_tilt, in_bulk, monitor)?;
        if bulk.last().is_none_or(in_bulk) || !is_smooth(matrix, &bulk[0], monitor)? {
            return Ok(None);
        }
        let tail = curve.walk(matrix, first_tilt, is_needed, monitor)?;
        let smooth = count_smooth(&tail, |node| is_smooth(matrix, node, monitor))?;
        curve.nodes = tail[..smooth].iter().rev().chain(&bulk).copied().collect();
        Ok(Some(curve))
    }

    /// Nodes from `tilt` away from the middle, up to the first that is not `wanted`.
    fn walk(
        &self,
        matrix: &ScoreMatrix,
        mut tilt: f64,
        wanted: impl Fn(&Node) -> bool,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Node>> {
        let (mut nodes, side) = (Vec::<Node>::new(), tilt.signum());
        while nodes.len() < MOST_NODES && nodes.last().is_none_or(&wanted) {
            monitor.check()?;
            let (log_total, deficit, deviation) = cumulants(matrix, tilt);
            let r = -side * (2.0 * (self.log_finite - log_total - tilt * deficit)).sqrt();
            let quantile = r + libm::log(-tilt * deviation / r) / r;
            let advances = |last: &Node| side * (last.quantile - quantile) > 0.0;
            if !quantile.is_finite() || !nodes.last().is_none_or(advances) {
                break;
            }
            nodes.push(Node { tilt, deviation, deficit, quantile });
            tilt += side * SPACING / deviation;
        }
        Ok(nodes)
    }

    fn chance(&self, quantile: f64) -> f64 {
        libm::exp(self.log_finite) * libm::erfc(-quantile / SQRT_2) / 2.0
    }

    /// The least deficit that the curve covers.
    pub fn start(&self) -> f64 {
        self.nodes[0].deficit
    }

    /// The p-value of a deficit, or of the nearest that the curve covers.
    pub fn pvalue(&self, deficit: f64) -> f64 {
        let above = self.nodes.partition_point(|node| node.deficit <= deficit);
        let quantile = match (above.checked_sub(1), self.nodes.get(above)) {
            (Some(below), Some(high)) => {
                let low = &self.nodes[below];
                let share = (deficit - low.deficit) / (high.deficit - low.deficit);
                low.quantile + share * (high.quantile - low.quantile)
            }
            (None, Some(first)) => first.quantile,
            (_, None) => f64::INFINITY,
        };
        f64::from_bits(self.chance(quantile).to_bits() >> DROPPED_BITS << DROPPED_BITS)
    }

    /// The largest deficit up to `largest` whose p-value is at most `threshold`.
    pub fn cutoff(&self, threshold: f64, largest: f64) -> f64 {
        let (mut low, mut high) = (self.start(), largest);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = low.midpoint(high);
            *(if self.pvalue(middle) <= threshold { &mut low } else { &mut high }) = middle;
        }
        low
    }
}

/// Fills `letters` with a column's finite deficits and their tilted chances. Returns its term of K.
fn tilt_column(column: &[f64], background: &[f64], tilt: f64, letters: &mut Vec<[f64; 2]>) -> f64 {
    let origin = if tilt < 0.0 { largest_finite(column) } else { 0.0 };
    let finite = column.iter().zip(background).filter(|(deficit, _)| deficit.is_finite());
    letters.clear();
    letters.extend(finite.map(|(&d, chance)| [d, chance * libm::exp(tilt * (origin - d))]));
    let total: f64 = letters.iter().map(|[_, chance]| chance).sum();
    letters.iter_mut().for_each(|[_, chance]| *chance /= total);
    libm::log(total) - tilt * origin
}

/// K, and the mean and standard deviation of the tilted deficit.
fn cumulants(matrix: &ScoreMatrix, tilt: f64) -> (f64, f64, f64) {
    let (mut log_total, mut mean, mut variance, mut letters) = (0.0, 0.0, 0.0, Vec::new());
    for column in matrix.columns() {
        log_total += tilt_column(column, &matrix.background, tilt, &mut letters);
        let middle: f64 = letters.iter().map(|[deficit, chance]| deficit * chance).sum();
        variance += letters.iter().map(|[d, chance]| (d - middle).powi(2) * chance).sum::<f64>();
        mean += middle;
    }
    (log_total, mean, f64::sqrt(variance))
}

/// How many of the first nodes are smooth. It tests ever sparser ones, and bisects at a failure.
fn count_smooth(nodes: &[Node], is_smooth: impl Fn(&Node) -> Result<bool>) -> Result<usize> {
    let (mut smooth, mut end) = (0, nodes.len());
    while smooth < end {
        let step = if end == nodes.len() { 8 + smooth / 3 } else { (end - smooth) / 2 };
        let tried = (smooth + step).min(end - 1);
        if is_smooth(&nodes[tried])? { smooth = tried + 1 } else { end = tried }
    }
    Ok(smooth)
}

/// The p-value is an integral of φ(t)/(θ + it), where φ is the tilted characteristic function.
/// The approximation takes in the central peak of φ; this bounds what the rest could add.
fn is_smooth(matrix: &ScoreMatrix, node: &Node, monitor: &dyn Monitor) -> Result<bool> {
    // Frequencies are counted in steps of 1/σ.
    const PEAK_END: usize = 4;
    const VANISHED: f64 = 1e-10;
    let tilt = (node.tilt * node.deviation).abs().max(1.0);
    let mut powers = vec![1.0; (FREQUENCY_RANGE * tilt) as usize];
    let (mut letters, mut sums) = (Vec::new(), Vec::new());
    for column in matrix.columns() {
        monitor.check()?;
        tilt_column(column, &matrix.background, node.tilt, &mut letters);
        sums.clear();
        sums.resize(powers.len().div_ceil(CHAINS), [[0.0; CHAINS]; 2]);
        for &[deficit, chance] in &letters {
            add_wave(&mut sums, chance, deficit / node.deviation);
        }
        for (powers, [real, imaginary]) in powers.chunks_mut(CHAINS).zip(&sums) {
            for (i, power) in powers.iter_mut().enumerate() {
                *power *= real[i] * real[i] + imaginary[i] * imaginary[i];
            }
        }
        powers.truncate(powers.iter().rposition(|&power| power > VANISHED).map_or(0, |i| i + 1));
    }
    let side_peaks = powers.iter().enumerate().skip(PEAK_END);
    let added = side_peaks.map(|(t, power)| (power / (1.0 + (t as f64 / tilt).powi(2))).sqrt());
    Ok(2.0 * added.sum::<f64>() / TAU.sqrt() <= MOST_ROUGHNESS)
}

/// Recurrences that run side by side.
const CHAINS: usize = 4;

/// Adds amplitude·exp(i·angle·t) for t = 0, 1, ...
fn add_wave(sums: &mut [[[f64; CHAINS]; 2]], amplitude: f64, angle: f64) {
    let turn = |(sin, cos): (f64, f64), x: f64, y: f64| (x * cos - y * sin, x * sin + y * cos);
    let (one_step, all_steps) = (libm::sincos(angle), libm::sincos(angle * CHAINS as f64));
    let (mut x, mut y) = ([amplitude; CHAINS], [0.0; CHAINS]);
    for i in 1..CHAINS {
        (x[i], y[i]) = turn(one_step, x[i - 1], y[i - 1]);
    }
    for [real, imaginary] in sums {
        for i in 0..CHAINS {
            real[i] += x[i];
            imaginary[i] += y[i];
            (x[i], y[i]) = turn(all_steps, x[i], y[i]);
        }
    }
}
