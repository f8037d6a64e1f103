//! Comparing rows of an alignment.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u64x8};

use super::{Level, dispatch};

/// The cells that must follow a row, so that a vector can be loaded anywhere in it.
pub(crate) const PADDING: usize = 64;
/// Rows whose sketches are compared at once.
pub(crate) const TILE: usize = 8 * size_of::<Plane>();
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

/// One bit for each row of a tile.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Plane(pub [u64; 8]);

/// A weighted sum of the bits that a row has in some planes, and the most that it may be.
#[derive(Default)]
pub(crate) struct Probe {
    /// For each power of two, the planes of that weight, each with a mask that flips it or not.
    terms: Vec<Vec<(usize, u64)>>,
    limit: usize,
    addends: Vec<Plane>,
}

impl Probe {
    /// Starts an empty sum.
    pub(crate) fn reset(&mut self, limit: usize) {
        self.terms.iter_mut().for_each(Vec::clear);
        self.limit = limit;
    }

    /// Adds a plane's bit, or its complement, times 2^`power`.
    pub(crate) fn add(&mut self, plane: usize, is_flipped: bool, power: usize) {
        if self.terms.len() <= power {
            self.terms.resize(power + 1, Vec::new());
        }
        self.terms[power].push((plane, u64::from(is_flipped).wrapping_neg()));
    }

    /// Takes a plane's bit times 2^`power` from the sum.
    pub(crate) fn subtract(&mut self, plane: usize, power: usize) {
        self.add(plane, true, power);
        self.limit += 1 << power;
    }

    /// Makes a bit that the sum holds already count as its complement.
    pub(crate) fn invert(&mut self, plane: usize) {
        self.add(plane, true, 1);
        self.limit += 1;
    }

    /// The rows of a tile whose sums are within the limit.
    pub(crate) fn rows_within(&mut self, level: Level, tile: &[Plane]) -> Plane {
        self.addends.resize(self.terms.iter().map(Vec::len).sum(), Plane::default());
        dispatch!(level, simd => self.sum_digits(simd, tile))
    }

    /// Adds in binary, a digit of all rows at a time: a full adder takes two more bits of one
    /// weight, and leaves a carry for the next.
    #[inline(always)]
    fn sum_digits<S: Simd>(&mut self, simd: S, tile: &[Plane]) -> Plane {
        let zero = u64x8::splat(simd, 0);
        let (mut above, mut count, mut power) = (zero, 0, 0);
        let addends = &mut self.addends[..];
        while count > 0 || power < self.terms.len() {
            let terms = self.terms.get(power).map_or(&[][..], Vec::as_slice);
            for (addend, &(plane, flip)) in addends[count..].iter_mut().zip(terms) {
                addend.0 = (u64x8::load_array_ref(simd, &tile[plane].0) ^ flip).to_array();
            }
            count += terms.len();
            let mut digit = if count % 2 == 1 {
                u64x8::load_array_ref(simd, &addends[count - 1].0)
            } else {
                zero
            };
            count /= 2;
            for pair in 0..count {
                let a = u64x8::load_array_ref(simd, &addends[2 * pair].0);
                let b = u64x8::load_array_ref(simd, &addends[2 * pair + 1].0);
                addends[pair].0 = (a & b | (a ^ b) & digit).to_array();
                digit ^= a ^ b;
            }
            above = if self.limit >> power & 1 == 1 { above & digit } else { above | digit };
            power += 1;
        }
        Plane((!if self.limit >> power == 0 { above } else { zero }).to_array())
    }
}
