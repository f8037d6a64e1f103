//! Complements. Bases have the codes 0 to 3 in the order ACGT, which the complement reverses.

use ndarray::{Array2, ArrayView2, s};

/// The complement of a base.
#[inline]
pub(crate) fn base(code: u8) -> u8 {
    code ^ 3
}

/// The reverse complement of unambiguous bases.
#[inline]
pub(crate) fn reverse_codes(codes: &[u8]) -> impl Iterator<Item = u8> {
    codes.iter().rev().map(|&code| base(code))
}

/// The reverse complement of a word of `length` bases, packed in two bits each.
#[inline]
pub(crate) fn reverse_word(word: usize, length: usize) -> usize {
    const LOW_BASES: usize = usize::MAX / 5;
    const LOW_HALVES: usize = usize::MAX / 17;
    let bytes = (!word).swap_bytes();
    let halves = (bytes & LOW_HALVES) << 4 | bytes >> 4 & LOW_HALVES;
    ((halves & LOW_BASES) << 2 | halves >> 2 & LOW_BASES) >> (usize::BITS as usize - 2 * length)
}

/// The reverse complement of one or more rows that each have a value for every base.
#[inline]
pub(crate) fn reverse_rows<T: Copy>(rows: &[T]) -> impl Iterator<Item = T> {
    rows.iter().rev().copied()
}

/// The reverse complement of a matrix of shape (width, 4).
pub(crate) fn reverse_matrix(matrix: ArrayView2<f64>) -> Array2<f64> {
    matrix.slice(s![..;-1, ..;-1]).as_standard_layout().into_owned()
}

/// Reverse-complements text, keeping case. Ambiguous letters share a code, so they need no swap.
pub(crate) fn reverse_text(letters: &mut [u8]) {
    letters.reverse();
    for letter in letters {
        if let Some(index) = b"ACGTUacgtu".iter().position(|base| base == letter) {
            *letter = b"TGCAAtgcaa"[index];
        }
    }
}
