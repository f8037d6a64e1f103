//! ACGTUN in either case, by arithmetic that the compiler vectorises, as it cannot a table.

const LOWER_CASE: u8 = 0x20;

pub(super) fn are_bases(letters: &[u8]) -> bool {
    // Folding T into U and C into G leaves four comparisons.
    let is_base = |letter: u8| {
        let lower = letter | LOWER_CASE;
        (lower == b'a') | (lower | 4 == b'g') | (lower | 1 == b'u') | (lower == b'n')
    };
    let all = |letters: &[u8]| letters.iter().fold(true, |all, &letter| all & is_base(letter));
    match letters.last_chunk::<16>() {
        Some(last) => all(&letters[..letters.len() & !15]) & all(last),
        None => all(letters),
    }
}

pub(super) fn has_uracil(bases: &[u8]) -> bool {
    memchr::memchr2(b'U', b'u', bases).is_some()
}

/// One bit a letter, lowest first.
pub(super) fn lower_case_bits(bases: &[u8; 8]) -> u8 {
    let bits = u64::from_le_bytes(*bases) >> 5 & 0x0101_0101_0101_0101;
    (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

pub(super) fn encode(bases: &mut [u8]) {
    for base in bases {
        *base = if *base | LOWER_CASE == b'n' { 4 } else { (*base >> 1 ^ *base >> 2) & 3 };
    }
}
