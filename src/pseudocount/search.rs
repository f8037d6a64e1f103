//! The α that minimises the cost n·D(f‖q) - min(saving, cap), for `L` columns side by side.
//!
//! D is convex in α. While the saving is concave the cost therefore has one minimum at most, which
//! bisection finds. Beyond that, the sign of the cost's slope is read at every node until a bound
//! rules out the rest. Each minimum is polished by Newton's method, and all are compared with the
//! two ends: α = 0, and the α at which the saving meets the cap or the curve stops.

use std::array::from_fn;
use std::f64::consts::LOG2_E;

use super::curve::Curve;
use crate::simd::pseudocount::Columns;

/// A candidate must be better by this many bits, so that rounding never decides for a larger α.
const MARGIN: f64 = 1e-12;
/// Two or three are usual. The rest are for halving an interval where Newton's method fails.
const MOST_STEPS: usize = 60;

pub(super) struct Search<'a, const L: usize> {
    curve: &'a Curve,
    columns: &'a Columns<L>,
    n: [f64; L],
    cap: [f64; L],
    /// For each lane, a piece that holds a minimum that is yet to be tried.
    pending: [Option<usize>; L],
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
        let (pending, alpha, bits_saved) = ([None; L], [0.0; L], [0.0; L]);
        let mut search = Self { curve, columns, n, cap, pending, alpha, bits_saved };
        let slopes = search.data_slopes(&[curve.nodes[curve.last_concave].alpha; L]);
        search.bisect_concave_part(&slopes);
        let end_may_win = search.scan_rest(slopes);
        search.try_pending();
        if end_may_win.contains(&true) {
            search.try_points(from_fn(|lane| end_may_win[lane].then(|| curve.reach(cap[lane]))));
        }
        (search.alpha, search.bits_saved)
    }

    /// The derivative of n·D by α, in bits.
    fn data_slopes(&self, alpha: &[f64; L]) -> [f64; L] {
        let [slopes, _] = self.columns.slopes(alpha);
        from_fn(|lane| self.n[lane] * LOG2_E * f64::from(slopes[lane]))
    }

    /// Finds the first node at which the cost rises, given the data's `slopes` at the last.
    fn bisect_concave_part(&mut self, slopes: &[f64; L]) {
        let (nodes, last) = (&self.curve.nodes, self.curve.last_concave);
        let has_minimum = slopes.map(|slope| slope >= nodes[last].slope);
        if !has_minimum.contains(&true) {
            return;
        }
        let (mut first, mut count) = ([0; L], last + 1);
        while count > 1 {
            let half = count / 2;
            let probes: [_; L] = from_fn(|lane| &nodes[first[lane] + half - 1]);
            let slopes = self.data_slopes(&from_fn(|lane| probes[lane].alpha));
            for lane in 0..L {
                first[lane] += half * usize::from(slopes[lane] < probes[lane].slope);
            }
            count -= half;
        }
        self.pending = from_fn(|lane| has_minimum[lane].then_some(first[lane]));
    }

    /// Notes the minima past the concave part. Returns the lanes whose far end is not ruled out.
    fn scan_rest(&mut self, mut slopes: [f64; L]) -> [bool; L] {
        let nodes = &self.curve.nodes[self.curve.last_concave..];
        let (mut open, mut end_may_win) = ([true; L], [true; L]);
        // The most that going further could still gain over the first of these nodes.
        let mut at_stake = self.cap.map(|cap| cap - nodes[0].saving);
        for (piece, two) in (self.curve.last_concave + 1..).zip(nodes.windows(2)) {
            let (from, to) = (&two[0], &two[1]);
            for lane in 0..L {
                open[lane] &= from.highest < self.cap[lane];
                let hopeless = (slopes[lane] >= from.steepest) | (at_stake[lane] < 0.0);
                end_may_win[lane] &= !(open[lane] & hopeless);
                open[lane] &= !hopeless;
                at_stake[lane] -= slopes[lane] * (to.alpha - from.alpha);
            }
            if !open.contains(&true) {
                break;
            }
            let next = self.data_slopes(&[to.alpha; L]);
            for lane in 0..L {
                if open[lane] & (slopes[lane] < from.slope) & (next[lane] >= to.slope) {
                    if self.pending[lane].is_some() {
                        self.try_pending();
                    }
                    self.pending[lane] = Some(piece);
                }
            }
            slopes = next;
        }
        end_may_win
    }

    /// Finds the minimum in each pending piece, in x = √α, and keeps it if it is the best so far.
    fn try_pending(&mut self) {
        let pending = std::mem::replace(&mut self.pending, [None; L]);
        let mut moving = pending.map(|piece| piece.is_some());
        if !moving.contains(&true) {
            return;
        }
        let pieces = pending.map(|piece| &self.curve.pieces[piece.unwrap_or(0)]);
        let (mut low, mut high) = (pieces.map(|piece| piece.start), pieces.map(|piece| piece.end));
        let mut x: [f64; L] = from_fn(|lane| (low[lane] + high[lane]) / 2.0);
        for _ in 0..MOST_STEPS {
            let [first, second] = self.columns.slopes(&x.map(|x| x * x));
            for lane in 0..L {
                let [_, saving_slope, saving_bend] = pieces[lane].at(x[lane]);
                let (first, second) = (f64::from(first[lane]), f64::from(second[lane]));
                let scale = 2.0 * LOG2_E * self.n[lane];
                let slope = scale * x[lane] * first - saving_slope;
                let bend = scale * (first + 2.0 * second) - saving_bend;
                low[lane] = if slope < 0.0 { x[lane] } else { low[lane] };
                high[lane] = if slope < 0.0 { high[lane] } else { x[lane] };
                let newton = (x[lane] - slope / bend).min(high[lane]).max(low[lane]);
                let usable = (bend > 0.0) & (newton < 1.0) & bend.is_finite();
                let next = if usable { newton } else { (low[lane] + high[lane]) / 2.0 };
                let step = (next - x[lane]).abs();
                x[lane] = if moving[lane] { next } else { x[lane] };
                moving[lane] &= (step > 2e-3 * next) | (step * slope.abs() > 1e-4);
            }
            if !moving.contains(&true) {
                break;
            }
        }
        let point = |lane: usize| (x[lane] * x[lane], pieces[lane].at(x[lane])[0]);
        self.try_points(from_fn(|lane| pending[lane].map(|_| point(lane))));
    }

    /// Keeps each pair of α and its saving that beats the best so far.
    fn try_points(&mut self, points: [Option<(f64, f64)>; L]) {
        let points = points.map(Option::unwrap_or_default);
        let divergence = self.columns.divergence(&points.map(|(alpha, _)| alpha));
        for (lane, (alpha, saving)) in points.into_iter().enumerate() {
            let bits = saving.min(self.cap[lane]) - self.n[lane] * divergence[lane].max(0.0);
            let better = bits > self.bits_saved[lane] + MARGIN;
            self.alpha[lane] = if better { alpha } else { self.alpha[lane] };
            self.bits_saved[lane] = if better { bits } else { self.bits_saved[lane] };
        }
    }
}
