//! Alphabets, and the codes that stand for their letters.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// The table entry of a byte that is no letter of an alphabet.
pub(crate) const INVALID: u8 = u8::MAX;

/// The letters that sequences are written in. Case means nothing.
///
/// The letter at index `i` has the code `i`. Every ambiguous letter (N, X, the other IUPAC codes,
/// a gap, a stop) has the code [`size`](Self::size).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Alphabet {
    /// `ACGT`, on two strands. U is read as T.
    Dna,
    /// `ACGU`, on one strand. T is read as U.
    Rna,
    /// `ARNDCQEGHILKMFPSTWYV`.
    Protein,
    /// Any other letters. Make it with [`str::parse`].
    #[non_exhaustive]
    Custom(String),
}

impl Alphabet {
    /// The letters, in the order of their codes.
    pub fn letters(&self) -> &str {
        match self {
            Self::Dna => "ACGT",
            Self::Rna => "ACGU",
            Self::Protein => "ARNDCQEGHILKMFPSTWYV",
            Self::Custom(letters) => letters,
        }
    }

    /// `dna`, `rna`, `protein` or the custom letters: what [`str::parse`] reads back.
    pub fn name(&self) -> &str {
        match self {
            Self::Dna => "dna",
            Self::Rna => "rna",
            Self::Protein => "protein",
            Self::Custom(letters) => letters,
        }
    }

    /// The number of letters, which is also the code of an ambiguous one.
    pub fn size(&self) -> usize {
        self.letters().len()
    }

    /// The bits that a letter takes in a packed word.
    pub fn bits_per_letter(&self) -> usize {
        self.size().next_power_of_two().ilog2() as usize
    }

    /// Whether this is DNA or RNA. The two share their codes.
    pub fn is_nucleotide(&self) -> bool {
        matches!(self, Self::Dna | Self::Rna)
    }

    /// Whether a code means the same in both alphabets.
    pub fn shares_codes_with(&self, other: &Self) -> bool {
        self == other || (self.is_nucleotide() && other.is_nucleotide())
    }

    /// The alphabet to read sequences in for motifs of this one. It is `None` for nucleotides,
    /// since the sequences' own letters tell DNA from RNA, and with it the number of strands.
    pub fn for_sequences(&self) -> Option<Self> {
        (!self.is_nucleotide()).then(|| self.clone())
    }

    /// The letter of a code; N or X for an ambiguous one.
    pub fn letter(&self, code: u8) -> char {
        match self.letters().as_bytes().get(usize::from(code)) {
            Some(&letter) => letter.into(),
            None if self.is_nucleotide() => 'N',
            None if self.letters().contains('X') => '?',
            None => 'X',
        }
    }

    /// The letters of some codes.
    pub fn decode(&self, codes: &[u8]) -> String {
        codes.iter().map(|&code| self.letter(code)).collect()
    }

    /// The code of every byte, or [`INVALID`].
    pub(crate) fn code_table(&self) -> [u8; 256] {
        let ambiguous = match self {
            Self::Dna | Self::Rna => "NXRYSWKMBDHV-.*?",
            Self::Protein => "XBZJUO-_.*?",
            Self::Custom(_) => "XN-.*?",
        };
        let mut table = [INVALID; 256];
        let mut set = |letter: u8, code: usize| {
            table[usize::from(letter)] = code as u8;
            table[usize::from(letter.to_ascii_lowercase())] = code as u8;
        };
        ambiguous.bytes().for_each(|letter| set(letter, self.size()));
        self.letters().bytes().enumerate().for_each(|(code, letter)| set(letter, code));
        if self.is_nucleotide() {
            b"TU".iter().for_each(|&letter| set(letter, 3));
        }
        table
    }

    /// The standard alphabet that best explains how often each byte occurs in some `sequences`.
    pub(crate) fn detect(byte_counts: &[u64], sequences: usize) -> Self {
        // Peptides can spell IUPAC codes, of which real bases have few. A lone consensus has more.
        let ratio = if sequences > 1 { 3 } else { 2 };
        let count = |letters| count_letters(byte_counts, letters);
        // A few stray letters among bases are typing errors to report, and do not make a protein.
        if !are_nucleotides(byte_counts, "ACGTU", ratio) {
            Self::Protein
        } else if count("U") > count("T") {
            Self::Rna
        } else {
            Self::Dna
        }
    }
}

/// Whether the `bases` among some bytes outnumber the other letters nine times over, or `ratio`
/// times if all of those could be IUPAC codes. Proteins are about a quarter ACGT.
pub(crate) fn are_nucleotides(byte_counts: &[u64], bases: &str, ratio: u64) -> bool {
    let [bases, either, residues] =
        [bases, "RYSWKMBDHV", "EFILPQZJO"].map(|letters| count_letters(byte_counts, letters));
    bases >= (either + residues) * if residues == 0 { ratio } else { 9 }
}

/// How often any of `letters` occurs, in either case.
pub(crate) fn count_letters(byte_counts: &[u64], letters: &str) -> u64 {
    let cases = letters.bytes().flat_map(|byte| [byte, byte.to_ascii_lowercase()]);
    cases.map(|byte| byte_counts[usize::from(byte)]).sum()
}

impl fmt::Display for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dna => f.write_str("DNA"),
            Self::Rna => f.write_str("RNA"),
            Self::Protein => f.write_str("protein"),
            Self::Custom(letters) => write!(f, "the alphabet {letters}"),
        }
    }
}

/// Reads `dna`, `rna`, `protein`, or two or more distinct printable ASCII letters.
impl FromStr for Alphabet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = text.to_ascii_uppercase();
        for standard in [Self::Dna, Self::Rna, Self::Protein] {
            if letters == standard.letters() || letters.eq_ignore_ascii_case(standard.name()) {
                return Ok(standard);
            }
        }
        let bytes = letters.as_bytes();
        let usable = |(i, b): (usize, &u8)| b.is_ascii_graphic() && !bytes[..i].contains(b);
        if bytes.len() < 2 || !bytes.iter().enumerate().all(usable) {
            let expected = "\"dna\", \"rna\", \"protein\" or two or more distinct ASCII letters";
            refuse!("alphabet", "{text:?} is not {expected}");
        }
        Ok(Self::Custom(letters))
    }
}
