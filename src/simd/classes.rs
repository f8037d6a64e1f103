//! Kernels of the mixture of aligned peptides. A vector holds eight classes.
//!
//! Tables have a row for each column and code. Every row, and each peptide's shares, is a few vectors.

use fearless_simd::{f64x8, prelude::*};

use super::{Level, dispatch};

pub(crate) const CLASS_LANES: usize = 8;

/// A number for each of eight classes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Classes(pub [f64; CLASS_LANES]);

impl Classes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

/// Writes each peptide's shares: the `sizes` times the table's rows for its letters, scaled to a
/// sum of 1.
pub(crate) fn class_posteriors(
    level: Level,
    peptides: &[&[u8]],
    (table, codes): (&[Classes], usize),
    sizes: &[Classes],
    shares: &mut [Classes],
) {
    let vectors = sizes.len();
    dispatch!(level, simd => {
        for (peptide, shares) in peptides.iter().zip(shares.chunks_exact_mut(vectors)) {
            for (vector, (shares, sizes)) in shares.iter_mut().zip(sizes).enumerate() {
                let mut product = sizes.load(simd);
                for (column, &code) in peptide.iter().enumerate() {
                    let row = column * codes + usize::from(code);
                    product *= table[row * vectors + vector].load(simd);
                }
                shares.0 = *product;
            }
        }
        for shares in shares.chunks_exact_mut(vectors) {
            let mut sum = f64x8::splat(simd, 0.0);
            for shares in &*shares {
                sum += shares.load(simd);
            }
            let scale = sum.reduce_sum().recip();
            for shares in shares {
                shares.0 = *(shares.load(simd) * scale);
            }
        }
    })
}

/// Adds each peptide's shares to the `sizes`, and to the rows that [`class_posteriors`] reads.
pub(crate) fn count_classes(
    level: Level,
    peptides: &[&[u8]],
    (table, codes): (&mut [Classes], usize),
    sizes: &mut [Classes],
    shares: &[Classes],
) {
    let vectors = sizes.len();
    dispatch!(level, simd => {
        for (peptide, shares) in peptides.iter().zip(shares.chunks_exact(vectors)) {
            for (vector, (shares, sizes)) in shares.iter().zip(&mut *sizes).enumerate() {
                let shares = shares.load(simd);
                sizes.0 = *(sizes.load(simd) + shares);
                for (column, &code) in peptide.iter().enumerate() {
                    let counts = &mut table[(column * codes + usize::from(code)) * vectors + vector];
                    counts.0 = *(counts.load(simd) + shares);
                }
            }
        }
    })
}
