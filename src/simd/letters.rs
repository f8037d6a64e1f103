//! Letters as written. ACGTUN are checked and encoded by arithmetic, which needs no table.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u8x64};

use super::{dispatch, level};

const LOWER_CASE: u8 = 0x20;

/// Whether all are ACGTUN, in either case.
pub(crate) fn are_bases(letters: &[u8]) -> bool {
    dispatch!(level(), simd => {
        let Some(last) = letters.last_chunk() else {
            let mut padded = [b'A'; _];
            padded[..letters.len()].copy_from_slice(letters);
            return all_bases(simd, &padded);
        };
        let mut all = all_bases(simd, last);
        for letters in letters.as_chunks().0 {
            all &= all_bases(simd, letters);
        }
        all
    })
}

#[inline(always)]
fn all_bases<S: Simd>(simd: S, letters: &[u8; 32]) -> bool {
    // Folding T into U and C into G leaves four comparisons.
    let lower = u8x32::load_array_ref(simd, letters) | LOWER_CASE;
    let (a_or_n, c_or_g) = (lower.simd_eq(b'a') | lower.simd_eq(b'n'), (lower | 4).simd_eq(b'g'));
    (a_or_n | c_or_g | (lower | 1).simd_eq(b'u')).all_true()
}

/// Replaces letters that [`are_bases`] by their codes.
pub(crate) fn encode_bases(bases: &mut [u8]) {
    dispatch!(level(), _simd => for base in bases {
        *base = if *base | LOWER_CASE == b'n' { 4 } else { (*base >> 1 ^ *base >> 2) & 3 };
    })
}

/// Whether any letter is in lower case.
pub(crate) fn has_lower_case(letters: &[u8]) -> bool {
    dispatch!(level(), _simd => {
        let mut least = u8::MAX;
        for letter in letters {
            least = least.min(letter.wrapping_sub(b'a'));
        }
        least <= b'z' - b'a'
    })
}

/// Appends one bit a letter, lowest first, that is set for lower case.
pub(crate) fn push_lower_case_bits(letters: &[u8], bits: &mut Vec<u8>) {
    let (vectors, rest) = letters.as_chunks();
    let mut last = [0; _];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(level(), simd => {
        for letters in vectors {
            bits.extend(lower_case_bits(simd, letters));
        }
        bits.extend(&lower_case_bits(simd, &last)[..rest.len().div_ceil(8)]);
    })
}

#[inline(always)]
fn lower_case_bits<S: Simd>(simd: S, letters: &[u8; 64]) -> [u8; 8] {
    (u8x64::load_array_ref(simd, letters) - b'a').simd_le(b'z' - b'a').to_bitmask().to_le_bytes()
}
