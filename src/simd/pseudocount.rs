//! Kernels of the pseudocount optimiser and of its volume integral.
//!
//! Each lane of an array `[_; L]` holds one column or one draw. Lanes never meet and no operation
//! is fused, so a result is the same to the last bit for every `L` and on every instruction set.

use std::array::from_fn;
use std::f64::consts::LOG2_E;

use super::{Level, dispatch};

/// Lanes of a batch: two AVX2 registers of `f32`, or one of AVX-512.
pub(crate) const LANES: usize = 16;

/// `out` = `matrix` · `x`, for a square matrix stored by rows.
#[inline(always)]
fn multiply<const L: usize>(matrix: &[f64], x: &[[f64; L]], out: &mut [[f64; L]]) {
    for (row, out) in matrix.chunks_exact(x.len()).zip(out) {
        let mut sum = [0.0; L];
        for (entry, x) in row.iter().zip(x) {
            sum = from_fn(|lane| sum[lane] + entry * x[lane]);
        }
        *out = sum;
    }
}

/// log2(a/b) for positive normal numbers, to 1e-10, and to the last bits where they are close.
#[inline(always)]
fn log2_ratio(a: f64, b: f64) -> f64 {
    const OCTAVE: u64 = 1 << 52;
    const SERIES: [f64; 6] = [1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0];
    let octaves = a.to_bits().wrapping_sub(b.to_bits()).wrapping_add(OCTAVE / 2) & !(OCTAVE - 1);
    let b = f64::from_bits(b.to_bits().wrapping_add(octaves));
    // AVX2 cannot convert 64-bit integers, so the count goes into the mantissa of 2^52.
    let biased = (octaves.wrapping_add(1024 * OCTAVE) / OCTAVE) | (OCTAVE as f64).to_bits();
    let whole = f64::from_bits(biased) - (OCTAVE + 1024) as f64;
    // ln(a/b) = 2 atanh(u)
    let u = (a - b) / (a + b);
    let series = SERIES.iter().fold(1.0 / 13.0, |sum, term| sum * (u * u) + term);
    whole + 2.0 * LOG2_E * u * series
}

/// `L` columns f, with what substitution makes of them, Mf. The outer index is the letter.
pub(crate) struct Columns<const L: usize> {
    level: Level,
    observed: Vec<[f64; L]>,
    substituted: Vec<[f64; L]>,
    /// f, Mf and Mf - f. Single precision is enough for slopes once the difference is taken.
    single: Vec<[[f32; L]; 3]>,
}

impl<const L: usize> Columns<L> {
    pub(crate) fn new(letters: usize) -> Self {
        let (observed, substituted) = (vec![[0.0; L]; letters], vec![[0.0; L]; letters]);
        Self { level: super::level(), observed, substituted, single: vec![[[0.0; L]; 3]; letters] }
    }

    /// Takes one column for each lane and scales it to sum to 1. Returns the sums that they had:
    /// NaN for a column with a negative value.
    pub(crate) fn load(&mut self, matrix: &[f64], columns: [&[f64]; L]) -> [f64; L] {
        dispatch!(self.level, _simd => {
            let (mut sum, mut least) = ([0.0; L], [0.0; L]);
            let columns = columns.map(|column| &column[..self.observed.len()]);
            for (letter, f) in self.observed.iter_mut().enumerate() {
                *f = from_fn(|lane| columns[lane][letter]);
                sum = from_fn(|lane| sum[lane] + f[lane]);
                least = from_fn(|lane| if f[lane] < least[lane] { f[lane] } else { least[lane] });
            }
            let scale: [f64; L] = from_fn(|lane| 1.0 / sum[lane]);
            for f in &mut self.observed {
                *f = from_fn(|lane| f[lane] * scale[lane]);
            }
            self.substitute(matrix);
            from_fn(|lane| if least[lane] < 0.0 { f64::NAN } else { sum[lane] })
        })
    }

    /// Replaces each column by its smoothed form.
    pub(crate) fn presmooth(&mut self, matrix: &[f64], alpha: &[f64; L]) {
        dispatch!(self.level, _simd => {
            for (f, g) in self.observed.iter_mut().zip(&self.substituted) {
                *f = mix(f, g, alpha);
            }
            self.substitute(matrix);
        })
    }

    #[inline(always)]
    fn substitute(&mut self, matrix: &[f64]) {
        // Subnormal numbers are slow, and a frequency this small changes no slope that matters.
        let narrow = |value: f64| (if value.abs() < 1e-18 { 0.0 } else { value }) as f32;
        multiply(matrix, &self.observed, &mut self.substituted);
        for ((f, g), single) in self.observed.iter().zip(&self.substituted).zip(&mut self.single) {
            single[0] = from_fn(|lane| narrow(f[lane]));
            single[1] = from_fn(|lane| narrow(g[lane]));
            single[2] = from_fn(|lane| narrow(g[lane] - f[lane]));
        }
    }

    /// Writes the smoothed columns one after another, as many as `out` has room for.
    pub(crate) fn store(&self, alpha: &[f64; L], out: &mut [f64]) {
        dispatch!(self.level, _simd => {
            for (lane, out) in (0..L).zip(out.chunks_exact_mut(self.observed.len())) {
                let (keep, alpha) = (1.0 - alpha[lane], alpha[lane]);
                for ((out, f), g) in out.iter_mut().zip(&self.observed).zip(&self.substituted) {
                    *out = keep * f[lane] + alpha * g[lane];
                }
            }
        })
    }

    /// D(f‖q) in bits, where q is f smoothed by `alpha`.
    pub(crate) fn divergence(&self, alpha: &[f64; L]) -> [f64; L] {
        const TINY: f64 = 1e-300;
        dispatch!(self.level, _simd => {
            let mut sum = [0.0; L];
            for (f, g) in self.observed.iter().zip(&self.substituted) {
                let q = mix(f, g, alpha);
                for lane in 0..L {
                    sum[lane] += f[lane] * log2_ratio(f[lane] + TINY, q[lane] + TINY);
                }
            }
            sum
        })
    }

    /// dD/dα and α·d²D/dα², in nats. With w = Mf - f and ρ = αw/q they are Σ wρ and Σ wρ(1 - ρ).
    /// No term is negative, so nothing cancels, and letters that f lacks need no special case.
    pub(crate) fn slopes(&self, alpha: &[f64; L]) -> [[f32; L]; 2] {
        const TINY: f32 = 1e-36;
        dispatch!(self.level, _simd => {
            let keep: [f32; L] = from_fn(|lane| (1.0 - alpha[lane]) as f32);
            let alpha: [f32; L] = from_fn(|lane| alpha[lane] as f32);
            let (mut first, mut second) = ([0.0; L], [0.0; L]);
            for [f, g, w] in &self.single {
                for lane in 0..L {
                    let q = keep[lane] * f[lane] + alpha[lane] * g[lane] + TINY;
                    let rho = alpha[lane] * w[lane] / q;
                    first[lane] += w[lane] * rho;
                    second[lane] += w[lane] * rho * (1.0 - rho);
                }
            }
            [first, second]
        })
    }
}

#[inline(always)]
fn mix<const L: usize>(f: &[f64; L], g: &[f64; L], alpha: &[f64; L]) -> [f64; L] {
    from_fn(|lane| (1.0 - alpha[lane]) * f[lane] + alpha[lane] * g[lane])
}

/// Turns an exponential variate e into a coordinate x = z(z + 2·`shift`), where z solves
/// e = `hazard`·z + `bend`·z².
#[derive(Clone, Copy)]
pub(crate) struct Quantile {
    pub shift: f64,
    pub hazard: f64,
    pub bend: f64,
}

/// For each draw of one exponential variate per letter, the pair Σ x and Π (dx/de)² / (Ax).
pub(crate) fn weigh_draws(
    smoothing: &[f64],
    quantiles: &[Quantile],
    draws: &[[f64; LANES]],
) -> Vec<(f64, f64)> {
    let mut x = vec![[0.0; LANES]; quantiles.len()];
    let (mut smoothed, mut stretch) = (x.clone(), x.clone());
    let mut out = Vec::with_capacity(draws.len() / quantiles.len() * LANES);
    dispatch!(super::level(), _simd => {
        for draw in draws.chunks_exact(quantiles.len()) {
            let (mut total, mut product) = ([0.0; LANES], [1.0; LANES]);
            for (letter, (e, quantile)) in draw.iter().zip(quantiles).enumerate() {
                let Quantile { shift, hazard, bend } = *quantile;
                let rate: [f64; LANES] = from_fn(|i| (hazard * hazard + 4.0 * bend * e[i]).sqrt());
                let z: [f64; LANES] = from_fn(|i| (rate[i] - hazard) * (0.5 / bend));
                x[letter] = from_fn(|i| z[i] * (z[i] + 2.0 * shift));
                stretch[letter] = from_fn(|i| 2.0 * (z[i] + shift) / rate[i]);
                total = from_fn(|i| total[i] + x[letter][i]);
            }
            multiply(smoothing, &x, &mut smoothed);
            for (stretch, y) in stretch.iter().zip(&smoothed) {
                product = from_fn(|i| product[i] * (stretch[i] * stretch[i] / y[i]));
            }
            out.extend(total.into_iter().zip(product));
        }
    });
    out
}

#[cfg(test)]
mod tests {
    use super::log2_ratio;

    #[test]
    fn log2_ratio_agrees_with_the_standard_library() {
        let values: Vec<f64> = (0..300).map(|i| 0.83_f64.powi(i)).chain([1e-300]).collect();
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (*a, *b))) {
            assert!((log2_ratio(a, b) - (a / b).log2()).abs() < 1e-10, "{a} / {b}");
        }
    }
}
