//! The α that minimises the cost n·D(f‖q) - min(saving, cap), for `L` columns side by side.
//!
//! D is convex in α. While the saving is concave the cost therefore has one minimum at most, which
//! bisection finds. Beyond that, the sign of the cost's slope is read at every node until a bound
//! rules out the rest. Each minimum is polished by Newton's method, and all are compared with the
//! two ends: α = 0, and the α at which the saving meets the cap or the curve stops.

use std::f64::consts::LOG2_E;

use super::curve::{Curve, partition_points};
use crate::simd::dispatch;
use crate::simd::pseudocount::{Brackets, Columns, each};

/// A candidate must be better by this many bits, so that rounding never decides for a larger α.
const MARGIN: f64 = 1e-12;
/// Two or three are usual. The rest are for halving an interval where Newton's method fails.
const MOST_STEPS: usize = 60;

pub(super) struct Search<'a, const L: usize> {
    curve: &'a Curve,
    columns: &'a Columns<L>,
    /// n, times the bits in a nat.
    weight: [f64; L],
    cap: [f64; L],
    /// The lanes with a minimum that is yet to be tried, and the pieces that hold them.
    pending: [bool; L],
    pieces: [usize; L],
    alpha: [f64; L],
    bits_saved: [f64; L],
}

impl<'a, const L: usize> Search<'a, L> {
    /// Each column's best α, and the bits that it saves.
    pub(super) fn run(
        curve: &'a Curve,
        columns: &'a Columns<L>,
        n: [f64; L],
        cap: [f64; L],
    ) -> ([f64; L], [f64; L]) {
        let (pieces, alpha, bits_saved) = ([0; L], [0.0; L], [0.0; L]);
        let weight = each(|lane| n[lane] * LOG2_E);
        let mut search =
            Self { curve, columns, weight, cap, pending: [false; L], pieces, alpha, bits_saved };
        dispatch!(columns.level, _simd => {
            let slopes = search.data_slopes(&[curve.nodes[curve.last_concave].alpha; L]);
            search.bisect_concave_part(&slopes);
            let end_may_win = search.scan_rest(slopes);
            search.try_pending();
            if any(&end_may_win) {
                search.try_points(end_may_win, curve.reach(&cap));
            }
        });
        (search.alpha, search.bits_saved)
    }

    /// The derivative of n·D by α, in bits.
    #[inline(always)]
    fn data_slopes(&self, alpha: &[f64; L]) -> [f64; L] {
        let slopes = self.columns.slope(alpha);
        each(|lane| self.weight[lane] * f64::from(slopes[lane]))
    }

    /// Finds the first node at which the cost rises, given the data's `slopes` at the last.
    #[inline(always)]
    fn bisect_concave_part(&mut self, slopes: &[f64; L]) {
        let (nodes, last) = (&self.curve.nodes, self.curve.last_concave);
        self.pending = each(|lane| slopes[lane] >= nodes[last].slope);
        if !any(&self.pending) {
            return;
        }
        self.pieces = partition_points(
            0..=last,
            #[inline(always)]
            |probes| {
                let probes: [_; L] =
                    each(|lane| (nodes[probes[lane]].alpha, nodes[probes[lane]].slope));
                let slopes = self.data_slopes(&each(|lane| probes[lane].0));
                each(|lane| slopes[lane] < probes[lane].1)
            },
        );
    }

    /// Notes the minima past the concave part. Returns the lanes whose far end is not ruled out.
    #[inline(always)]
    fn scan_rest(&mut self, mut slopes: [f64; L]) -> [bool; L] {
        let nodes = &self.curve.nodes[self.curve.last_concave..];
        let (mut open, mut end_may_win) = ([true; L], [true; L]);
        let mut falling: [bool; L] = each(|lane| slopes[lane] < nodes[0].slope);
        // The most that going further could still gain over the first of these nodes.
        let mut at_stake: [f64; L] = each(|lane| self.cap[lane] - nodes[0].saving);
        for (piece, two) in (self.curve.last_concave + 1..).zip(nodes.windows(2)) {
            let (from, to) = (two[0], two[1]);
            for lane in 0..L {
                let is_open = open[lane] & (from.highest < self.cap[lane]);
                let is_hopeless = (slopes[lane] >= from.steepest) | (at_stake[lane] < 0.0);
                end_may_win[lane] &= !(is_open & is_hopeless);
                open[lane] = is_open & !is_hopeless;
                at_stake[lane] -= slopes[lane] * (to.alpha - from.alpha);
            }
            if !any(&open) {
                break;
            }
            slopes = self.data_slopes(&[to.alpha; L]);
            let still_falling: [bool; L] = each(|lane| slopes[lane] < to.slope);
            let turned: [bool; L] = each(|lane| open[lane] & falling[lane] & !still_falling[lane]);
            if any::<L>(&each(|lane| turned[lane] & self.pending[lane])) {
                self.try_pending();
            }
            self.pending = each(|lane| self.pending[lane] | turned[lane]);
            self.pieces = each(|lane| if turned[lane] { piece } else { self.pieces[lane] });
            falling = still_falling;
        }
        end_may_win
    }

    /// Finds the minimum in each pending piece, in x = √α, and keeps it if it is the best so far.
    #[inline(always)]
    fn try_pending(&mut self) {
        let pending = std::mem::replace(&mut self.pending, [false; L]);
        if !any(&pending) {
            return;
        }
        let pieces = self.curve.gather(&self.pieces);
        let (low, high) = (pieces.start, pieces.end);
        let [_, saving @ ..] = pieces.coefficients;
        let mut brackets = Brackets {
            weight: self.weight,
            origin: low,
            saving,
            x: each(|lane| (low[lane] + high[lane]) / 2.0),
            low,
            high,
            moving: each(|lane| f64::from(pending[lane])),
        };
        for _ in 0..MOST_STEPS {
            if self.columns.descend(&mut brackets) {
                break;
            }
        }
        self.try_points(pending, pieces.points(&brackets.x));
    }

    /// Tries an α with its saving in each of the `lanes`.
    #[inline(always)]
    fn try_points(&mut self, lanes: [bool; L], [alpha, saving]: [[f64; L]; 2]) {
        let divergence = self.columns.divergence(&alpha);
        for lane in 0..L {
            let lost = self.weight[lane] * f64::from(divergence[lane]);
            let bits = saving[lane].min(self.cap[lane]) - lost;
            let is_better = lanes[lane] & (bits > self.bits_saved[lane] + MARGIN);
            self.alpha[lane] = if is_better { alpha[lane] } else { self.alpha[lane] };
            self.bits_saved[lane] = if is_better { bits } else { self.bits_saved[lane] };
        }
    }
}

#[inline(always)]
fn any<const L: usize>(lanes: &[bool; L]) -> bool {
    *lanes != [false; L]
}
