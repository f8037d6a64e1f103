//! The 28 letters of a protein alignment, and BLOSUM62 on the eight that are not standard.

use crate::alphabet::{are_nucleotides, count_letters};
use crate::pseudocount::blosum62::RATIOS;

/// The letters in the order of their codes. The standard ones come first.
pub(crate) const LETTERS: &[u8; ALL] = b"ARNDCQEGHILKMFPSTWYVBZJXUO*-";
pub(crate) const STANDARD: usize = 20;
pub(crate) const ALL: usize = 28;
/// The score that stands for minus infinity.
pub(crate) const IMPOSSIBLE: i16 = i16::MIN;

/// The letters that are looked at to tell nucleotides from protein.
pub(crate) const SAMPLED_LETTERS: usize = 4096;

const B: u8 = 20;
const Z: u8 = 21;
const J: u8 = 22;
pub(crate) const X: u8 = 23;
const U: u8 = 24;
const O: u8 = 25;
pub(crate) const STOP: u8 = 26;
pub(crate) const GAP: u8 = 27;
/// The code of a byte that is no letter.
pub(crate) const INVALID: u8 = u8::MAX;

/// The code of every byte. Case means nothing, `.`, `~` and `_` are gaps, and `?` is X.
pub(crate) const CODES: [u8; 256] = {
    let mut codes = [INVALID; 256];
    let mut code = 0;
    while code < ALL {
        codes[LETTERS[code] as usize] = code as u8;
        codes[LETTERS[code].to_ascii_lowercase() as usize] = code as u8;
        code += 1;
    }
    codes[b'.' as usize] = GAP;
    codes[b'~' as usize] = GAP;
    codes[b'_' as usize] = GAP;
    codes[b'?' as usize] = X;
    codes
};

pub(crate) fn code(byte: u8) -> u8 {
    CODES[usize::from(byte)]
}

/// Whether the first letters of a text that is expected to be protein are nucleotides. Proteins are
/// about 30% ACGTUN, and a quarter of their letters are no IUPAC code of a base.
pub(crate) fn look_like_nucleotides(text: impl Iterator<Item = u8>) -> bool {
    let mut counts = [0; 256];
    let letters = text.filter(u8::is_ascii_alphabetic).take(SAMPLED_LETTERS);
    letters.for_each(|byte| counts[usize::from(byte)] += 1);
    // A short peptide can spell IUPAC codes.
    let bases = count_letters(&counts, "ACGTUN");
    bases > 0 && are_nucleotides(&counts, "ACGTUN", if bases >= 50 { 3 } else { 9 })
}

/// The odds ratios of B, Z and J with the standard letters and with each other.
#[rustfmt::skip]
const AMBIGUOUS_RATIOS: [[f64; STANDARD + 3]; 3] = [
    [0.564459671, 0.702873767, 4.07083696, 4.74290926, 0.345226274, 0.944103648, 1.33503378,
     0.738524318, 0.925449581, 0.333981361, 0.29725762, 0.854849426, 0.404640322, 0.32410142,
     0.553838329, 1.0579862, 0.826250098, 0.252855433, 0.409444638, 0.351280513,
     4.43758048, 1.18382127, 0.312208474],
    [0.747274948, 1.13292384, 0.945834265, 1.38195506, 0.316819526, 3.58149606, 4.08949895,
     0.503463109, 1.04047242, 0.350796872, 0.413275887, 1.40344922, 0.641102583, 0.331992746,
     0.664534287, 0.956235816, 0.76072514, 0.426541694, 0.540805192, 0.443577702,
     1.18382127, 3.89300249, 0.387839626],
    [0.614377313, 0.425403989, 0.317327197, 0.307946931, 0.646828489, 0.438898727, 0.355631838,
     0.280638726, 0.358533474, 2.6322265, 2.94078574, 0.415284382, 1.78399892, 1.06958025,
     0.376634549, 0.434703235, 0.708974203, 0.503239261, 0.666952325, 1.76339815,
     0.312208474, 0.387839626, 2.81516607],
];

/// BLOSUM62's unrounded odds ratio of two letters, as NCBI distributes it.
pub(crate) fn ratio(a: u8, c: u8) -> f64 {
    let (low, high) = (a.min(c), a.max(c));
    match high {
        ..B => RATIOS[usize::from(high)][usize::from(low)],
        B | Z | J => AMBIGUOUS_RATIOS[usize::from(high - B)][usize::from(low)],
        X | U | O => 0.75,
        STOP if low == STOP => 1.333,
        STOP => 0.25,
        _ => 0.0,
    }
}

/// BLOSUM62's integer scores of a letter against X and against `*`.
pub(crate) fn unknown_and_stop_scores(letter: u8) -> [i16; 2] {
    if letter == STOP { [-4, 1] } else { [-1, -4] }
}
