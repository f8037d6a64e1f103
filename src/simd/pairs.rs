//! Kernels of the search for pairs. A vector holds 16 gaps of one flank.
//!
//! A table gives what each letter, at each place in the flank, does to the partner at every gap.
//! So the odds take one load for each place, and counting is the same walk with a store.

use fearless_simd::{f32x16, prelude::*};

use super::{Level, dispatch};

pub(crate) const GAP_LANES: usize = 16;
const VECTORS: usize = 3;

/// A number for each gap.
pub(crate) type Gaps = [[f32; GAP_LANES]; VECTORS];
/// For one place in a flank: a vector for each code, up to a power of two.
pub(crate) type ByCode = [[f32; GAP_LANES]; 8];

/// Sets one `vector` of each flank's odds to the product of the table's rows for its letters, which
/// are read from place `first` on.
pub(crate) fn multiply_odds<const N: usize>(
    level: Level,
    flanks: &[[u8; N]],
    (vector, first): (usize, usize),
    table: &[ByCode],
    odds: &mut [Gaps],
) {
    dispatch!(level, simd => {
        for (flank, odds) in flanks.iter().zip(odds) {
            let mut product = f32x16::splat(simd, 1.0);
            for (rows, &code) in table.iter().zip(&flank[first..]) {
                product *= f32x16::load_array_ref(simd, &rows[usize::from(code & 7)]);
            }
            odds[vector] = *product;
        }
    })
}

/// Writes each flank's likelihood: `none`, plus the odds weighted by the `prior`. Returns the sum of
/// the odds over the likelihoods.
pub(crate) fn weigh_gaps(
    level: Level,
    odds: &[Gaps],
    prior: &Gaps,
    none: f32,
    likelihoods: &mut [f32],
) -> Gaps {
    dispatch!(level, simd => {
        for (odds, likelihood) in odds.iter().zip(&mut *likelihoods) {
            let mut sum = f32x16::splat(simd, 0.0);
            for (odds, prior) in odds.iter().zip(prior) {
                sum = f32x16::load_array_ref(simd, odds).mul_add(f32x16::load_array_ref(simd, prior), sum);
            }
            *likelihood = none + sum.reduce_sum();
        }
        let mut pulls = [f32x16::splat(simd, 0.0); VECTORS];
        for (odds, likelihood) in odds.iter().zip(&*likelihoods) {
            for (pull, odds) in pulls.iter_mut().zip(odds) {
                *pull = f32x16::load_array_ref(simd, odds).mul_add(likelihood.recip(), *pull);
            }
        }
        pulls.map(|pull| *pull)
    })
}

/// Adds the posteriors that are above `least` to the rows that [`multiply_odds`] reads.
pub(crate) fn count_gaps<const N: usize>(
    level: Level,
    flanks: &[[u8; N]],
    (vector, first): (usize, usize),
    (odds, likelihoods): (&[Gaps], &[f32]),
    (prior, least): (&Gaps, f32),
    table: &mut [ByCode],
) {
    dispatch!(level, simd => {
        let (prior, zeros) = (f32x16::load_array_ref(simd, &prior[vector]), f32x16::splat(simd, 0.0));
        for ((flank, odds), likelihood) in flanks.iter().zip(odds).zip(likelihoods) {
            let posteriors = f32x16::load_array_ref(simd, &odds[vector]) * prior * likelihood.recip();
            let posteriors = posteriors.simd_gt(least).select(posteriors, zeros);
            for (rows, &code) in table.iter_mut().zip(&flank[first..]) {
                let row = &mut rows[usize::from(code & 7)];
                *row = *(f32x16::load_array_ref(simd, row) + posteriors);
            }
        }
    })
}
