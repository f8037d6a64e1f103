//! The saving as cubic pieces in x = √α, laid out for the search.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use crate::simd::pseudocount::each;

/// The most that a piece's midpoint may be off, in bits.
const TOLERANCE: f64 = 3e-4;
const FIRST_END: f64 = 1.0 / 32.0;
const WIDEST: f64 = 1.0 / 16.0;
/// The curve ends where pieces get this narrow: just short of a singular A.
const NARROWEST: f64 = 1e-13;
/// Bounds the time where rounding, next to a singular A, keeps every piece narrow.
const MOST_PIECES: usize = 2048;
/// No piece ends further out than this many times its start, so Newton's method starts close.
const GROWTH: f64 = 1.5;
/// The pieces that the first is cut into. They reach down to α = 1e-24.
const SMALL_PIECES: i32 = 60;

/// A cubic on `start..end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub start: f64,
    pub end: f64,
    /// In rising powers of x - `start`.
    pub coefficients: [f64; 4],
}

impl Piece {
    /// The cubic with the given x, value and slope at each end.
    fn hermite([start, low, low_slope]: [f64; 3], [end, high, high_slope]: [f64; 3]) -> Self {
        let width = end - start;
        let chord = (high - low) / width;
        let square = (3.0 * chord - 2.0 * low_slope - high_slope) / width;
        let cube = (low_slope + high_slope - 2.0 * chord) / (width * width);
        Self { start, end, coefficients: [low, low_slope, square, cube] }
    }

    /// The same cubic on a part of its range.
    fn part(&self, start: f64, end: f64) -> Self {
        let [value, slope, bend] = self.at(start);
        Self { start, end, coefficients: [value, slope, bend / 2.0, self.coefficients[3]] }
    }

    /// The value at `x`, and the first two derivatives by x.
    #[inline(always)]
    fn at(&self, x: f64) -> [f64; 3] {
        let ([a, b, c, d], t) = (self.coefficients, x - self.start);
        [a + t * (b + t * (c + t * d)), b + t * (2.0 * c + 3.0 * d * t), 2.0 * c + 6.0 * d * t]
    }
}

/// A piece for each lane.
pub(super) struct Pieces<const L: usize> {
    pub start: [f64; L],
    pub end: [f64; L],
    pub coefficients: [[f64; L]; 4],
}

impl<const L: usize> Pieces<L> {
    #[inline(always)]
    fn lane(&self, lane: usize) -> Piece {
        let coefficients = each(|power| self.coefficients[power][lane]);
        Piece { start: self.start[lane], end: self.end[lane], coefficients }
    }

    /// The α of each `x`, and the savings there.
    #[inline(always)]
    pub(super) fn points(&self, x: &[f64; L]) -> [[f64; L]; 2] {
        [each(|lane| x[lane] * x[lane]), each(|lane| self.lane(lane).at(x[lane])[0])]
    }
}

/// For each lane, the first of some `indices` that `is_before` denies, or else the last.
#[inline(always)]
pub(super) fn partition_points<const L: usize>(
    indices: RangeInclusive<usize>,
    is_before: impl Fn(&[usize; L]) -> [bool; L],
) -> [usize; L] {
    let (mut first, mut count) = ([*indices.start(); L], indices.count());
    while count > 1 {
        let half = count / 2;
        let before = is_before(&each(|lane| first[lane] + half - 1));
        first = each(|lane| first[lane] + select_unpredictable(before[lane], half, 0));
        count -= half;
    }
    first
}

/// The end of a piece.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub alpha: f64,
    pub saving: f64,
    /// The saving's derivative by α.
    pub slope: f64,
    /// The largest saving up to here.
    pub highest: f64,
    /// No chord from here to a later node is steeper.
    pub steepest: f64,
}

/// The saving from α = 0 to 1, or to the first α where it is infinite.
#[derive(Clone, Debug)]
pub(super) struct Curve {
    pub pieces: Vec<Piece>,
    pub nodes: Vec<Node>,
    /// The saving is concave in α up to this node.
    pub last_concave: usize,
}

impl Curve {
    /// Tabulates `saving`, a function of √α.
    pub(super) fn new(saving: impl Fn(f64) -> f64) -> Self {
        let pieces = fit_pieces(saving);
        let mut nodes = Vec::with_capacity(pieces.len());
        let mut highest = 0.0;
        for piece in &pieces {
            let ([saving, slope, _], x) = (piece.at(piece.end), piece.end);
            let slope = slope / (2.0 * x);
            highest = saving.max(highest);
            nodes.push(Node { alpha: x * x, saving, slope, highest, steepest: slope });
        }
        let last_concave = nodes.windows(2).take_while(|two| two[1].slope < two[0].slope).count();
        // The turn itself may lie in the last piece whose slope fell.
        let last_concave = last_concave.saturating_sub(1);
        for index in last_concave..nodes.len() {
            let from = nodes[index];
            let chord = |to: &Node| (to.saving - from.saving) / (to.alpha - from.alpha);
            nodes[index].steepest = nodes[index + 1..].iter().map(chord).fold(from.slope, f64::max);
        }
        Self { pieces, nodes, last_concave }
    }

    /// The saving at α = `x`², if the curve reaches that far.
    pub(super) fn saving(&self, x: f64) -> Option<f64> {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.end < x))?;
        Some(piece.at(x)[0])
    }

    /// The last node.
    pub(super) fn end(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    #[inline(always)]
    pub(super) fn gather<const L: usize>(&self, indices: &[usize; L]) -> Pieces<L> {
        let mut all = Pieces { start: [0.0; L], end: [0.0; L], coefficients: [[0.0; L]; 4] };
        for (lane, &index) in indices.iter().enumerate() {
            let piece = &self.pieces[index];
            (all.start[lane], all.end[lane]) = (piece.start, piece.end);
            for (to, from) in all.coefficients.iter_mut().zip(piece.coefficients) {
                to[lane] = from;
            }
        }
        all
    }

    /// For each lane, the least α that saves `bits`, or else the curve's end, and the saving there.
    #[inline(always)]
    pub(super) fn reach<const L: usize>(&self, bits: &[f64; L]) -> [[f64; L]; 2] {
        let end = self.end();
        let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
        for &bits in bits {
            (least, most) = (least.min(bits), most.max(bits));
        }
        if least >= end.highest {
            return [[end.alpha; L], [end.saving; L]];
        }
        let index =
            |bits: f64| self.nodes.partition_point(|node| node.highest < bits.min(end.highest));
        let indices = partition_points::<L>(
            index(least)..=index(most),
            #[inline(always)]
            |probes| each(|lane| self.nodes[probes[lane]].highest < bits[lane]),
        );
        let pieces = self.gather(&indices);
        let mut x = [0.0; L];
        for (lane, (x, &bits)) in x.iter_mut().zip(bits).enumerate() {
            let piece = pieces.lane(lane);
            let (low, high) = (piece.coefficients[0], piece.at(piece.end)[0]);
            let step = |x: f64| {
                let [value, slope, _] = piece.at(x);
                // Unlike `clamp`, these turn the NaN of a flat piece into its start.
                (x - (value - bits) / slope).max(piece.start).min(piece.end)
            };
            *x = step(step(piece.start + (piece.end - piece.start) * (bits - low) / (high - low)));
        }
        let [alpha, saving] = pieces.points(&x);
        [
            each(|lane| if bits[lane] < end.highest { alpha[lane] } else { end.alpha }),
            each(|lane| if bits[lane] < end.highest { saving[lane] } else { end.saving }),
        ]
    }
}

/// Steps from 0 towards 1, halving each step until a cubic fits it.
fn fit_pieces(saving: impl Fn(f64) -> f64) -> Vec<Piece> {
    let point = |x: f64, width: f64| {
        let (below, above) = (x - width / 128.0, x + width / 128.0);
        [x, saving(x), (saving(above) - saving(below)) / (above - below)]
    };
    let mut last = point(FIRST_END, FIRST_END);
    let first = Piece::hermite(point(0.0, FIRST_END), last);
    let cut =
        |index: i32| if index == 0 { 0.0 } else { FIRST_END * GROWTH.powi(index - SMALL_PIECES) };
    let mut pieces: Vec<_> = (0..SMALL_PIECES).map(|i| first.part(cut(i), cut(i + 1))).collect();
    let mut width = WIDEST;
    while last[0] < 1.0 && width > NARROWEST && pieces.len() < MOST_PIECES {
        let start = last[0];
        let end = (start + width).min(start * GROWTH);
        let end = if end > 1.0 - width / 4.0 { 1.0 } else { end };
        let next = point(end, end - start);
        let (piece, middle) = (Piece::hermite(last, next), (start + end) / 2.0);
        let error = (piece.at(middle)[0] - saving(middle)).abs();
        if error <= TOLERANCE {
            pieces.push(piece);
            last = next;
            // The error goes as the fourth power of the width.
            width = WIDEST.min(width * (TOLERANCE / 3.0 / error).powf(0.25).min(2.0));
        } else {
            width /= 2.0;
        }
    }
    pieces
}
