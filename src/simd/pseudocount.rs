//! Kernels of the pseudocount optimiser and of its volume integral.
//!
//! Each lane of an array `[_; L]` holds one column or one draw. Lanes never meet and no operation
//! is fused, so a result is the same to the last bit for every `L` and on every instruction set.

use std::f32::consts::LN_2;

use super::{Level, dispatch};

/// Columns in a batch: two AVX-512 registers of `f32`, so that one works while the other waits.
pub(crate) const COLUMN_LANES: usize = 32;
/// Draws in a batch.
pub(crate) const LANES: usize = 16;
/// Stands for a frequency of 0, which has no logarithm and cannot divide.
const TINY: f32 = 1e-36;

/// A value for each lane. Unlike `array::from_fn`, it is always inlined, and so vectorised.
#[inline(always)]
pub(crate) fn each<T: Copy + Default, const L: usize>(value: impl Fn(usize) -> T) -> [T; L] {
    let mut out = [T::default(); L];
    for (lane, out) in out.iter_mut().enumerate() {
        *out = value(lane);
    }
    out
}

/// Visits each item. Left to itself, the compiler vectorises a short loop across the items and not
/// along their lanes, with gathers and scatters that are several times slower.
#[inline(always)]
fn in_turn<T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    items.into_iter().inspect(|_| std::hint::black_box(()))
}

/// One row of a matrix times `x`.
#[inline(always)]
fn dot<'a, const L: usize>(row: &[f64], x: impl Iterator<Item = &'a [f64; L]>) -> [f64; L] {
    let mut sum = [0.0; L];
    for (entry, x) in row.iter().zip(x) {
        sum = each(|lane| sum[lane] + entry * x[lane]);
    }
    sum
}

/// f·ln(f/q) + q - f for positive normal numbers, given also `excess` = q - f. These terms sum to
/// D(f‖q) and none is negative, so single precision keeps five digits however close q is to f.
#[inline(always)]
fn divergence_term(f: f32, q: f32, excess: f32) -> f32 {
    const MANTISSA: i32 = 23;
    let (f_bits, q_bits) = (f.to_bits() as i32, q.to_bits() as i32);
    let octaves = (f_bits - q_bits + (1 << (MANTISSA - 1))) >> MANTISSA;
    let near = f32::from_bits((q_bits + (octaves << MANTISSA)) as u32);
    // ln(f/near) = 2 atanh(u). Where near is q, the first term of the series cancels the excess.
    let u = if octaves == 0 { -excess } else { f - near } / (f + near);
    let first = if octaves == 0 { -excess * u } else { excess + 2.0 * f * u };
    let rest = (u * u * u) * (2.0 / 3.0 + (u * u) * (2.0 / 5.0 + (u * u) * (2.0 / 7.0)));
    first + f * (octaves as f32 * LN_2 + rest)
}

/// One letter's values in `L` columns. Aligned, no load straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Letter<const L: usize> {
    /// f.
    observed: [f64; L],
    /// Mf.
    substituted: [f64; L],
    /// f, Mf and Mf - f. Single precision is enough for D once the difference is taken.
    single: [[f32; L]; 3],
}

impl<const L: usize> Letter<L> {
    #[inline(always)]
    fn smoothed(&self, alpha: &[f64; L]) -> [f64; L] {
        each(|lane| {
            (1.0 - alpha[lane]) * self.observed[lane] + alpha[lane] * self.substituted[lane]
        })
    }
}

/// `L` columns f, with what substitution makes of them, Mf.
pub(crate) struct Columns<const L: usize> {
    pub level: Level,
    letters: Vec<Letter<L>>,
}

impl<const L: usize> Columns<L> {
    pub(crate) fn new(letters: usize) -> Self {
        let zero = Letter { observed: [0.0; L], substituted: [0.0; L], single: [[0.0; L]; 3] };
        Self { level: super::level(), letters: vec![zero; letters] }
    }

    /// Takes one column for each lane and scales it to sum to 1. Returns the sums that they had:
    /// NaN for a column with a negative value.
    pub(crate) fn load(&mut self, matrix: &[f64], columns: [&[f64]; L]) -> [f64; L] {
        // Letter by letter, the columns' cache misses overlap.
        for (index, letter) in self.letters.iter_mut().enumerate() {
            letter.observed.iter_mut().zip(&columns).for_each(|(f, column)| *f = column[index]);
        }
        dispatch!(self.level, _simd => {
            let (mut sum, mut least) = ([0.0; L], [0.0; L]);
            for Letter { observed: f, .. } in in_turn(&self.letters) {
                sum = each(|lane| sum[lane] + f[lane]);
                least = each(|lane| if f[lane] < least[lane] { f[lane] } else { least[lane] });
            }
            let scale: [f64; L] = each(|lane| 1.0 / sum[lane]);
            for Letter { observed: f, .. } in in_turn(&mut self.letters) {
                *f = each(|lane| f[lane] * scale[lane]);
            }
            self.substitute(matrix);
            each(|lane| if least[lane] < 0.0 { f64::NAN } else { sum[lane] })
        })
    }

    /// Replaces each column by its smoothed form.
    pub(crate) fn presmooth(&mut self, matrix: &[f64], alpha: &[f64; L]) {
        dispatch!(self.level, _simd => {
            for letter in in_turn(&mut self.letters) {
                letter.observed = letter.smoothed(alpha);
            }
            self.substitute(matrix);
        })
    }

    #[inline(always)]
    fn substitute(&mut self, matrix: &[f64]) {
        // Subnormal numbers are slow, and a frequency this small changes nothing that matters.
        let narrow = |value: f64| (if value.abs() < 1e-18 { 0.0 } else { value }) as f32;
        for (index, row) in matrix.chunks_exact(self.letters.len()).enumerate() {
            let g = dot(row, self.letters.iter().map(|letter| &letter.observed));
            let Letter { observed: f, substituted, single } = &mut self.letters[index];
            *substituted = g;
            single[0] = each(|lane| narrow(f[lane]));
            single[1] = each(|lane| narrow(g[lane]));
            single[2] = each(|lane| narrow(g[lane] - f[lane]));
        }
    }

    /// Writes the first lanes' smoothed columns to those `rows` of `out`. This uses them up.
    pub(crate) fn store(&mut self, alpha: &[f64; L], rows: &[usize], out: &mut [f64]) {
        dispatch!(self.level, _simd => for letter in in_turn(&mut self.letters) {
            letter.observed = letter.smoothed(alpha);
        });
        for (lane, row) in (0..L).zip(rows) {
            out[row * self.letters.len()..]
                .iter_mut()
                .zip(&self.letters)
                .for_each(|(out, letter)| *out = letter.observed[lane]);
        }
    }

    /// D(f‖q) in nats, where q is f smoothed by `alpha`.
    pub(crate) fn divergence(&self, alpha: &[f64; L]) -> [f32; L] {
        dispatch!(self.level, _simd => {
            let ([keep, alpha], mut sum) = (shares(alpha), [0.0; L]);
            for Letter { single: [f, g, w], .. } in &self.letters {
                for lane in 0..L {
                    let q = keep[lane] * f[lane] + alpha[lane] * g[lane] + TINY;
                    sum[lane] += divergence_term(f[lane] + TINY, q, alpha[lane] * w[lane]);
                }
            }
            sum
        })
    }

    /// dD/dα in nats. With w = Mf - f it is α Σ w²/q. No term is negative, so nothing cancels,
    /// and letters that f lacks need no special case.
    pub(crate) fn slope(&self, alpha: &[f64; L]) -> [f32; L] {
        dispatch!(self.level, _simd => self.derivatives(alpha)[0])
    }

    /// One step of Newton's method towards the least cost in each lane's bracket, or a halving
    /// where that fails. A lane that has settled stays where it is. Returns whether all have.
    pub(crate) fn descend(&self, brackets: &mut Brackets<L>) -> bool {
        // The error that is left is about the square of the last step.
        const SETTLED_SHARE: f64 = 3e-3;
        const SETTLED_BITS: f64 = 2e-4;
        dispatch!(self.level, _simd => {
            let Brackets { weight, origin, saving: [b, c, d], x, low, high, moving } = brackets;
            let [first, second] = self.derivatives(&each(|lane| x[lane] * x[lane]));
            for i in 0..L {
                let (first, second, t) = (f64::from(first[i]), f64::from(second[i]), x[i] - origin[i]);
                let slope = 2.0 * weight[i] * x[i] * first - (b[i] + t * (2.0 * c[i] + 3.0 * d[i] * t));
                let bend = 2.0 * weight[i] * (first + 2.0 * second) - (2.0 * c[i] + 6.0 * d[i] * t);
                low[i] = if slope < 0.0 { x[i] } else { low[i] };
                high[i] = if slope < 0.0 { high[i] } else { x[i] };
                let newton = x[i] - slope / bend;
                let usable = (bend > 0.0) & (bend < f64::INFINITY) & (newton < 1.0);
                let inside = if newton < low[i] { low[i] } else { newton };
                let inside = if inside > high[i] { high[i] } else { inside };
                let step = if usable { inside } else { (low[i] + high[i]) / 2.0 } - x[i];
                x[i] += moving[i] * step;
                let settled = (step.abs() < SETTLED_SHARE * x[i]) & ((step * slope).abs() < SETTLED_BITS);
                moving[i] = if settled { 0.0 } else { moving[i] };
            }
            *moving == [0.0; L]
        })
    }

    /// dD/dα and α·d²D/dα², in nats.
    #[inline(always)]
    fn derivatives(&self, alpha: &[f64; L]) -> [[f32; L]; 2] {
        let [keep, alpha] = shares(alpha);
        let (mut first, mut second) = ([0.0; L], [0.0; L]);
        for Letter { single: [f, g, w], .. } in &self.letters {
            for lane in 0..L {
                let q = keep[lane] * f[lane] + alpha[lane] * g[lane] + TINY;
                let moved = alpha[lane] * w[lane] / q;
                first[lane] += w[lane] * moved;
                second[lane] += w[lane] * moved * (1.0 - moved);
            }
        }
        [first, second]
    }
}

/// For each lane, an interval of x = √α that holds a minimum of `weight`·D - saving.
pub(crate) struct Brackets<const L: usize> {
    pub weight: [f64; L],
    pub origin: [f64; L],
    /// The saving's coefficients of the first three powers of x - `origin`.
    pub saving: [[f64; L]; 3],
    pub x: [f64; L],
    pub low: [f64; L],
    pub high: [f64; L],
    /// 1 until the lane has settled, then 0.
    pub moving: [f64; L],
}

/// 1 - α and α. The subtraction comes first, to keep its digits near α = 1.
#[inline(always)]
fn shares<const L: usize>(alpha: &[f64; L]) -> [[f32; L]; 2] {
    [each(|lane| (1.0 - alpha[lane]) as f32), each(|lane| alpha[lane] as f32)]
}

/// Turns an exponential variate e into a coordinate x = z(z + 2·`shift`), where z solves
/// e = `hazard`·z + `bend`·z².
#[derive(Clone, Copy)]
pub(crate) struct Quantile {
    pub shift: f64,
    pub hazard: f64,
    pub bend: f64,
}

/// One letter's x in `LANES` draws, and (dx/de)² as a fraction.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Coordinate {
    x: [f64; LANES],
    numerator: [f64; LANES],
    denominator: [f64; LANES],
}

/// For each draw of one exponential variate per letter, the pair Σ x and Π (dx/de)² / (Ax).
pub(crate) fn weigh_draws(
    smoothing: &[f64],
    quantiles: &[Quantile],
    draws: &[[f64; LANES]],
) -> Vec<(f64, f64)> {
    let mut letters = vec![Coordinate::default(); quantiles.len()];
    let mut out = Vec::with_capacity(draws.len() / quantiles.len() * LANES);
    dispatch!(super::level(), _simd => {
        for draw in draws.chunks_exact(quantiles.len()) {
            let (mut total, mut product) = ([0.0; LANES], [1.0; LANES]);
            for ((letter, e), &Quantile { shift, hazard, bend }) in letters.iter_mut().zip(draw).zip(quantiles) {
                let square: [f64; LANES] = each(|i| hazard * hazard + 4.0 * bend * e[i]);
                let z: [f64; LANES] = each(|i| (square[i].sqrt() - hazard) * (0.5 / bend));
                letter.x = each(|i| z[i] * (z[i] + 2.0 * shift));
                letter.numerator = each(|i| 4.0 * (z[i] + shift) * (z[i] + shift));
                letter.denominator = square;
                total = each(|i| total[i] + letter.x[i]);
            }
            for (letter, row) in letters.iter().zip(smoothing.chunks_exact(letters.len())) {
                let y = dot(row, letters.iter().map(|letter| &letter.x));
                product = each(|i| product[i] * letter.numerator[i] / (letter.denominator[i] * y[i]));
            }
            out.extend(total.into_iter().zip(product));
        }
    });
    out
}

#[cfg(test)]
mod tests {
    use super::divergence_term;

    #[test]
    fn divergence_terms_keep_five_digits() {
        for f in (0..200).map(|i| 0.83_f64.powi(i)) {
            for ratio in (-150..150).map(|i| 1.0001_f64.powf(f64::from(i).powi(3) / 30.0)) {
                let (q, exact) = (f * ratio, f * (ratio - 1.0 - (ratio - 1.0).ln_1p()));
                let term = f64::from(divergence_term(f as f32, q as f32, (q - f) as f32));
                assert!((term - exact).abs() <= 1e-5 * exact, "{f}, {q}: {term} for {exact}");
            }
        }
    }
}
