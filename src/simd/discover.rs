//! Kernels of discovery: background code lengths, the columns around sites, and the comparison of
//! all pairs of windows.

use std::ops::Range;

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*};

use super::em::{Group, bits_between, exponentiate};
use super::{Level, dispatch};

/// Columns that one vector sums.
pub(crate) const COLUMN_LANES: usize = 16;
/// Seeds that one vector compares.
pub(crate) const SEED_LANES: usize = 32;

/// Writes -log2 of each probability, in parts of a bit. It is right to 2e-6 bits.
pub(crate) fn code_lengths(
    level: Level,
    probabilities: &mut Vec<f32>,
    units_per_bit: f32,
    out: &mut [i32],
) {
    probabilities.resize(probabilities.len().next_multiple_of(16), 1.0);
    dispatch!(level, simd => {
        for (out, probabilities) in out.chunks_mut(16).zip(probabilities.as_chunks::<16>().0) {
            let bits = log2(simd, f32x16::load_array_ref(simd, probabilities));
            let units = bits.mul_add(-units_per_bit, 0.5).to_int::<i32x16<_>>();
            match out.as_mut_array::<16>() {
                Some(whole) => *whole = *units,
                None => out.copy_from_slice(&units.as_slice()[..out.len()]),
            }
        }
    })
}

/// With x = 2^e · m and m near 1: ln m = 2 atanh((m - 1)/(m + 1)).
#[inline(always)]
fn log2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    const SCALE: f32 = 2.0 * std::f32::consts::LOG2_E;
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series =
        square.mul_add(f32x16::splat(simd, SCALE / 5.0), SCALE / 3.0).mul_add(square, SCALE);
    series.mul_add(ratio, exponent.to_float::<f32x16<S>>())
}

/// Adds a multiple of each row to `bits`. Returns log2 of the sum of 2 to the power of the results.
pub(crate) fn log_mixture<'a>(
    level: Level,
    mut bits: Vec<Group>,
    rows: impl Iterator<Item = (&'a [Group], f32)>,
) -> f64 {
    dispatch!(level, simd => {
        for (row, multiple) in rows {
            for (sums, terms) in bits.iter_mut().zip(row) {
                let ([low, high], terms) = (sums.halves(simd), terms.halves(simd));
                sums.set([terms[0].mul_add(multiple, low), terms[1].mul_add(multiple, high)]);
            }
        }
        let mut best = f32x16::splat(simd, f32::NEG_INFINITY);
        for sums in &bits {
            let [low, high] = sums.halves(simd);
            best = best.max(low.max(high));
        }
        let best = best.reduce_max();
        f64::from(best) + exponentiate(simd, &mut bits, best).iter().sum::<f64>().log2()
    })
}

/// The letters around a site.
pub(crate) struct Surroundings {
    /// The place of the first column, which may lie before the first letter.
    pub origin: isize,
    /// The columns that have a letter.
    pub columns: Range<usize>,
    pub weight: f32,
}

/// Adds each site's weight to the counts of its letters, and that times their bits by the running
/// `totals`. For each vector of columns, `sums` has `size` rows of counts and then one of bits.
pub(crate) fn sum_columns(
    level: Level,
    (codes, totals): (&[u8], &[i32]),
    sites: &[Surroundings],
    size: usize,
    sums: &mut [[f32; COLUMN_LANES]],
) {
    dispatch!(level, simd => {
        let (zeros, lanes) = (f32x16::splat(simd, 0.0), i32x16::from_fn(simd, |lane| lane as i32));
        for site in sites {
            for (vector, rows) in sums.chunks_exact_mut(size + 1).enumerate() {
                let first = vector * COLUMN_LANES;
                let (columns, at) = (lanes + first as i32, site.origin + first as isize);
                let has_letter = columns.simd_ge(site.columns.start as i32)
                    & columns.simd_lt(site.columns.end as i32);
                let weights = has_letter.select(f32x16::splat(simd, site.weight), zeros);
                let letters = i32x16::load_array(simd, from_place(codes, at).map(i32::from));
                for (letter, row) in rows[..size].iter_mut().enumerate() {
                    let own = letters.simd_eq(letter as i32).select(weights, zeros);
                    *row = *(f32x16::load_array_ref(simd, row) + own);
                }
                let bits = bits_between(simd, &from_place(totals, at), &from_place(totals, at + 1));
                rows[size] = *bits.mul_add(weights, f32x16::load_array_ref(simd, &rows[size]));
            }
        }
    })
}

/// The values from a place on, with zeros for those that lie outside.
#[inline(always)]
fn from_place<T: Copy + Default>(values: &[T], place: isize) -> [T; COLUMN_LANES] {
    #[cold]
    fn padded<T: Copy + Default>(values: &[T], place: isize) -> [T; COLUMN_LANES] {
        let value = |lane: usize| values.get(lane.wrapping_add_signed(place)).copied();
        std::array::from_fn(|lane| value(lane).unwrap_or_default())
    }
    match values.get(place as usize..).and_then(<[T]>::first_chunk) {
        Some(whole) => *whole,
        None => padded(values, place),
    }
}

/// Scores every window of `target` against every seed window, and raises `best` to the results.
///
/// `profiles[a][i]` is the score of letter `a` against the seeds' letter `i`, and `bonuses[j]` is
/// added to the target's window `j`. A pair of windows scores what the pair one step back on its
/// diagonal did, plus one pair of letters and less another: the width costs nothing.
pub(crate) fn best_windows(
    level: Level,
    profiles: &[&[i16]],
    target: &[u8],
    bonuses: &[i16],
    diagonals: &mut Vec<i16>,
    best: &mut [i16],
) {
    let (seeds, width) = (best.len(), target.len() + 1 - bonuses.len());
    let profile = |place: usize| profiles[usize::from(target[place])];
    // The score of seed i against window j is at diagonals[i + last - j].
    let last = bonuses.len() - 1;
    diagonals.clear();
    diagonals.resize(seeds + last, 0);
    dispatch!(level, simd => {
        for column in 0..width - 1 {
            for (sum, score) in diagonals[last..].iter_mut().zip(&profile(column)[column..]) {
                *sum += score;
            }
        }
        for (window, &bonus) in bonuses.iter().enumerate() {
            let sums = &mut diagonals[last - window..][..seeds];
            if window > 0 {
                sums[0] = (0..width - 1).map(|column| profile(window + column)[column]).sum();
            }
            let entering = profile(window + width - 1)[width - 1..].as_chunks::<SEED_LANES>().0;
            let leaving = profile(window).as_chunks::<SEED_LANES>().0;
            let (sums, best) = (sums.as_chunks_mut::<SEED_LANES>().0, best.as_chunks_mut::<SEED_LANES>().0);
            for (((sum, best), entering), leaving) in sums.iter_mut().zip(best).zip(entering).zip(leaving) {
                let whole = i16x32::load_array_ref(simd, sum) + i16x32::load_array_ref(simd, entering);
                *best = *i16x32::load_array_ref(simd, best).max(whole + bonus);
                *sum = *(whole - i16x32::load_array_ref(simd, leaving));
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn code_lengths_match_the_standard_library_on_every_level() {
        let probabilities: Vec<f32> = (0..1001).map(|i| 0.987f32.powi(i)).collect();
        for &level in crate::simd::levels() {
            let mut out = vec![0; probabilities.len()];
            code_lengths(level, &mut probabilities.clone(), 65_536.0, &mut out);
            for (&units, &p) in out.iter().zip(&probabilities) {
                assert!((f64::from(units) + 65_536.0 * f64::from(p).log2()).abs() < 0.8);
            }
        }
    }

    #[test]
    fn column_sums_match_a_loop_over_the_letters_on_every_level() {
        let codes: Vec<u8> = (0..50u32).map(|at| (at * at / 3 % 4) as u8).collect();
        let totals: Vec<i32> = (0..=50).map(|at| at * at * 4096).collect();
        let sites = [(-5, 5..20, 0.5), (10, 0..32, 1.0), (30, 3..20, 0.25)]
            .map(|(origin, columns, weight)| Surroundings { origin, columns, weight });
        let mut expected = [[0.0; COLUMN_LANES]; 10];
        for site in &sites {
            for column in site.columns.clone() {
                let (at, rows) = (column.wrapping_add_signed(site.origin), column / 16 * 5);
                expected[rows + usize::from(codes[at])][column % 16] += site.weight;
                expected[rows + 4][column % 16] += site.weight * (2 * at + 1) as f32 / 16.0;
            }
        }
        for &level in crate::simd::levels() {
            let mut sums = [[0.0; COLUMN_LANES]; 10];
            sum_columns(level, (&codes, &totals), &sites, 4, &mut sums);
            assert_eq!(sums, expected);
        }
    }

    #[test]
    fn best_windows_match_brute_force_on_every_level() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for width in [1, 2, 9] {
            let mut numbers =
                |count| (0..count).map(|_| rng.random_range(-20..20)).collect::<Vec<i16>>();
            let profiles = [numbers(64 + width), numbers(64 + width), numbers(64 + width)];
            let bonuses = numbers(30);
            let target: Vec<u8> = (0..29 + width).map(|_| rng.random_range(0..3)).collect();
            let score = |seed: usize, window: usize| {
                let letters =
                    (0..width).map(|c| profiles[usize::from(target[window + c])][seed + c]);
                bonuses[window] + letters.sum::<i16>()
            };
            let expected: Vec<_> =
                (0..64).map(|seed| (0..30).map(|w| score(seed, w)).max().unwrap()).collect();
            for &level in crate::simd::levels() {
                let (rows, mut best) = (profiles.each_ref().map(Vec::as_slice), vec![i16::MIN; 64]);
                best_windows(level, &rows, &target, &bonuses, &mut Vec::new(), &mut best);
                assert_eq!(best, expected);
            }
        }
    }
}
