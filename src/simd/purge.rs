//! Comparing rows of an alignment.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u8x64, u64x8};

use super::{Level, dispatch};

/// The cells that must follow a row, so that a vector can be loaded anywhere in it.
pub(crate) const PADDING: usize = 64;
/// Rows whose sketches are compared at once.
pub(crate) const TILE: usize = 8;
const LANES: usize = 32;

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

/// Sets bit i of `bits` if two rows have the same cell at i.
pub(crate) fn equal_bits(level: Level, [a, b]: [&[u8]; 2], bits: &mut [u64]) {
    dispatch!(level, simd => {
        for ((bits, a), b) in bits.iter_mut().zip(a.chunks_exact(64)).zip(b.chunks_exact(64)) {
            *bits = u8x64::from_slice(simd, a).simd_eq(u8x64::from_slice(simd, b)).to_bitmask();
        }
    })
}

/// Bits that are looked for in many rows' sketches.
pub(crate) struct Probe<'a> {
    /// Where the first of `bits` lies in a tile.
    pub(crate) offset: usize,
    pub(crate) bits: &'a [u64],
    /// The bits that count.
    pub(crate) masks: &'a [u64],
    pub(crate) allowed: usize,
}

/// The last tile with a row that differs from `probe` in no more bits than are allowed, and those
/// rows as a bit mask. A tile is `stride` entries, of which the first is each row's own allowance.
pub(crate) fn last_close_tile(
    level: Level,
    tiles: &[[u64; TILE]],
    stride: usize,
    probe: &Probe,
) -> Option<(usize, u64)> {
    dispatch!(level, simd => sift(simd, tiles, stride, probe))
}

#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    tiles: &[[u64; TILE]],
    stride: usize,
    probe: &Probe,
) -> Option<(usize, u64)> {
    for (index, tile) in tiles.chunks_exact(stride).enumerate().rev() {
        let mut differences = u64x8::splat(simd, 0);
        for ((rows, &bits), &mask) in tile[probe.offset..].iter().zip(probe.bits).zip(probe.masks) {
            differences += ((u64x8::from_slice(simd, rows) ^ bits) & mask).count_ones();
        }
        let allowed = u64x8::from_slice(simd, &tile[0]) + probe.allowed as u64;
        let close = differences.simd_le(allowed).to_bitmask();
        if close != 0 {
            return Some((index, close));
        }
    }
    None
}
