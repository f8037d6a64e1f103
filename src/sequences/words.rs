//! Words packed into integers, at `bits` bits a letter with the first letter highest.

use crate::complement;

/// Every word of `length` letters in unambiguous `codes`, in order. `length` is at least 1.
#[inline]
pub(crate) fn rolling(codes: &[u8], length: usize, bits: usize) -> impl Iterator<Item = usize> {
    rolling_with_reverse(codes, length, bits).map(|[forward, _]| forward as usize)
}

/// [`rolling`] words, each with its reverse complement, which has a meaning for bases only.
#[inline]
pub(crate) fn rolling_with_reverse(
    codes: &[u8],
    length: usize,
    bits: usize,
) -> impl Iterator<Item = [u64; 2]> {
    let (mask, first_base) = (u64::MAX >> (64 - length * bits), 2 * (length - 1) % 64);
    let push = move |[forward, reverse]: [u64; 2], &code: &u8| {
        [
            forward << bits | u64::from(code),
            reverse >> 2 | u64::from(complement::base(code)) << first_base,
        ]
    };
    let (head, rest) = codes.split_at(codes.len().min(length - 1));
    let mut words = head.iter().fold([0; 2], push);
    rest.iter().map(move |code| {
        words = push(words, code);
        [words[0] & mask, words[1]]
    })
}

/// The word that `codes` spell.
#[inline]
pub(crate) fn pack(codes: &[u8], bits: usize) -> usize {
    codes.iter().fold(0, |word, &code| word << bits | usize::from(code))
}

/// The letters of a word, first to last.
pub(crate) fn unpack(word: usize, length: usize, bits: usize) -> impl Iterator<Item = usize> {
    (0..length).rev().map(move |place| word >> (place * bits) & ((1 << bits) - 1))
}
