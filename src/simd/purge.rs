//! Comparing two rows of an alignment.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::{Level, dispatch};

/// Cells that are compared at once. A row must be followed by this many more.
pub(crate) const LANES: usize = 32;

/// Whether the first `length` cells of two rows differ in at most `allowed` places. A place where
/// either row has `wildcard` is no difference.
#[inline]
pub(crate) fn differ_in_few(
    level: Level,
    rows: [&[u8]; 2],
    length: usize,
    wildcard: u8,
    allowed: usize,
) -> bool {
    dispatch!(level, simd => count_differences(simd, rows, length, wildcard, allowed))
}

#[inline(always)]
fn count_differences<S: Simd>(
    simd: S,
    [a, b]: [&[u8]; 2],
    length: usize,
    wildcard: u8,
    allowed: usize,
) -> bool {
    let mut differences = 0;
    for start in (0..length).step_by(LANES) {
        let a = u8x32::from_slice(simd, &a[start..start + LANES]);
        let b = u8x32::from_slice(simd, &b[start..start + LANES]);
        let alike = a.simd_eq(b) | a.simd_eq(wildcard) | b.simd_eq(wildcard);
        let within = (1 << (length - start).min(LANES)) - 1;
        differences += (!alike.to_bitmask() & within).count_ones() as usize;
        if differences > allowed {
            return false;
        }
    }
    true
}
