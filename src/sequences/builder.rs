//! Turning text into [`Sequences`]: checking letters, detecting the alphabet, encoding.

use super::{Sequences, count_bytes};
use crate::alphabet::INVALID;
use crate::simd::letters::{are_bases, encode_bases, has_lower_case, push_lower_case_bits};
use crate::sums::add_to;
use crate::{Alphabet, Error, Monitor, Result, Silent, limits};

/// Fewer letters than this may be a peptide that happens to spell DNA.
const CERTAINLY_NUCLEOTIDES: u64 = 100;
/// Letters between two looks at the monitor. A multiple of 8, for the bits of case.
const PIECE: usize = 1 << 22;

/// Collects sequences one at a time. White space within them is dropped.
#[derive(Debug)]
pub struct SequencesBuilder {
    given: Option<Alphabet>,
    /// The file being read, if any: errors then give its lines.
    path: Option<String>,
    /// Holds the letters as written until `finish` knows their alphabet.
    sequences: Sequences,
    /// The codes of the given alphabet, or else of DNA.
    expected: [u8; 256],
    /// The first letter that only a protein can have, while the alphabet is unknown.
    first_residue: Option<(u8, usize)>,
    /// Whether every letter so far is one of ACGTUN in nucleotides, which need no table.
    is_plain: bool,
}

impl SequencesBuilder {
    /// Starts with no sequences. With no `alphabet`, it is detected at the end.
    pub fn new(alphabet: Option<Alphabet>) -> Self {
        let assumed = alphabet.clone().unwrap_or(Alphabet::Dna);
        Self {
            is_plain: assumed.is_nucleotide(),
            given: alphabet,
            path: None,
            expected: assumed.code_table(),
            first_residue: None,
            sequences: Sequences {
                alphabet: assumed,
                codes: Vec::new(),
                offsets: vec![0],
                names: String::new(),
                name_offsets: vec![0],
                lower_case: Vec::new(),
            },
        }
    }

    pub(crate) fn for_file(path: &str, alphabet: Option<Alphabet>) -> Self {
        Self { path: Some(path.to_owned()), ..Self::new(alphabet) }
    }

    /// Adds a whole sequence. Its name may be empty.
    pub fn push(&mut self, name: &str, letters: &[u8]) -> Result<()> {
        self.push_watched(name, letters, &Silent)
    }

    /// [`push`](Self::push), which `monitor` can cancel.
    pub fn push_watched(
        &mut self,
        name: &str,
        letters: &[u8],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.extend_watched(letters, self.sequences.len(), monitor)?;
        self.end_sequence(name)
    }

    /// The number of letters so far.
    pub(crate) fn letters(&self) -> usize {
        self.sequences.codes.len()
    }

    /// Adds letters to the sequence under way. `place` is their line, or the sequence's index.
    pub(crate) fn extend(&mut self, letters: &[u8], place: usize) -> Result<()> {
        self.sequences.codes.try_reserve(letters.len()).map_err(Error::Memory)?;
        let is_expected = |byte: u8| self.expected[usize::from(byte)] != INVALID;
        let is_plain = self.is_plain && are_bases(letters);
        if is_plain || letters.iter().fold(true, |all, &byte| all & is_expected(byte)) {
            self.is_plain = is_plain;
            self.sequences.codes.extend_from_slice(letters);
        } else {
            self.is_plain = false;
            self.extend_with_care(letters, place)?;
        }
        let start = self.sequences.offsets[self.sequences.len()];
        limits::SEQUENCE_LENGTH.check(self.letters() - start).map(drop)
    }

    /// [`extend`](Self::extend) for a line that may be a whole chromosome.
    pub(crate) fn extend_watched(
        &mut self,
        mut letters: &[u8],
        place: usize,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        // Cutting before an ASCII byte splits no character.
        while let Some(end) = (PIECE..letters.len()).find(|&at| letters[at].is_ascii()) {
            monitor.check()?;
            self.sequences.codes.try_reserve(letters.len()).map_err(Error::Memory)?;
            self.extend(&letters[..end], place)?;
            letters = &letters[end..];
        }
        self.extend(letters, place)
    }

    fn extend_with_care(&mut self, letters: &[u8], place: usize) -> Result<()> {
        for piece in letters.utf8_chunks() {
            for letter in piece.valid().chars().filter(|letter| !letter.is_whitespace()) {
                if !letter.is_ascii() || self.expected[letter as usize] == INVALID {
                    if self.given.is_some() || !(letter.is_ascii_alphabetic() || letter == '_') {
                        return Err(self.bad_letter(letter, place, self.given.as_ref()));
                    }
                    self.first_residue = Some((letter as u8, place));
                    self.expected = Alphabet::Protein.code_table();
                }
                self.sequences.codes.push(letter as u8);
            }
            if !piece.invalid().is_empty() {
                return Err(self.bad_letter(char::REPLACEMENT_CHARACTER, place, None));
            }
        }
        Ok(())
    }

    /// Ends the sequence under way.
    pub(crate) fn end_sequence(&mut self, name: &str) -> Result<()> {
        let sequences = &mut self.sequences;
        let (offsets, names) =
            (sequences.offsets.try_reserve(1), sequences.names.try_reserve(name.len()));
        offsets.and(names).and(sequences.name_offsets.try_reserve(1)).map_err(Error::Memory)?;
        sequences.offsets.push(sequences.codes.len());
        sequences.names.push_str(name);
        sequences.name_offsets.push(sequences.names.len());
        Ok(())
    }

    /// Encodes what was added.
    pub fn finish(self) -> Result<Sequences> {
        self.finish_watched(&Silent)
    }

    /// [`finish`](Self::finish), which `monitor` can cancel.
    pub fn finish_watched(self, monitor: &dyn Monitor) -> Result<Sequences> {
        let alphabet = self.settle_alphabet(monitor)?;
        let table = alphabet.code_table();
        let mut sequences = Sequences { alphabet, ..self.sequences };
        for (index, letters) in sequences.codes.chunks_mut(PIECE).enumerate() {
            monitor.check()?;
            if has_lower_case(letters) {
                let more = (index * PIECE + letters.len()).div_ceil(8) - sequences.lower_case.len();
                sequences.lower_case.try_reserve(more).map_err(Error::Memory)?;
                sequences.lower_case.resize(index * PIECE / 8, 0);
                push_lower_case_bits(letters, &mut sequences.lower_case);
            }
            if self.is_plain {
                encode_bases(letters);
            } else {
                letters.iter_mut().for_each(|letter| *letter = table[usize::from(*letter)]);
            }
        }
        sequences.codes.shrink_to_fit();
        Ok(sequences)
    }

    fn settle_alphabet(&self, monitor: &dyn Monitor) -> Result<Alphabet> {
        let has_uracil = || memchr::memchr2(b'U', b'u', &self.sequences.codes).is_some();
        match &self.given {
            Some(Alphabet::Protein) if self.spells_nucleotides() => {
                Err(self.error(None, "these are nucleotide sequences, not protein".into()))
            }
            Some(alphabet) => Ok(alphabet.clone()),
            None if self.is_plain && !has_uracil() => Ok(Alphabet::Dna),
            None => {
                let mut counts = vec![0; 256];
                for letters in self.sequences.codes.chunks(PIECE) {
                    monitor.check()?;
                    add_to(&mut counts, &count_bytes(letters));
                }
                let detected = Alphabet::detect(&counts, self.sequences.len());
                match self.first_residue {
                    Some((letter, place)) if detected.is_nucleotide() => {
                        let letter = char::from(letter);
                        let message = format!("{letter:?} is not a letter of {detected}");
                        Err(self.error(Some(place), message))
                    }
                    _ => Ok(detected),
                }
            }
        }
    }

    fn spells_nucleotides(&self) -> bool {
        let letters = &self.sequences.codes;
        let upper = || letters.iter().map(u8::to_ascii_uppercase);
        letters.len() as u64 >= CERTAINLY_NUCLEOTIDES
            && upper().all(|letter| b"ACGTUN".contains(&letter))
            && b"ACG".iter().all(|&base| upper().any(|letter| letter == base))
    }

    fn bad_letter(&self, letter: char, place: usize, alphabet: Option<&Alphabet>) -> Error {
        let message = match alphabet {
            Some(alphabet) if alphabet.is_nucleotide() && letter.is_ascii_alphabetic() => {
                format!("{letter:?} is not a letter of {alphabet}; are these protein sequences?")
            }
            Some(alphabet) => format!("{letter:?} is not a letter of {alphabet}"),
            None => format!("{letter:?} is not a letter of a DNA, RNA or protein sequence"),
        };
        self.error(Some(place), message)
    }

    fn error(&self, place: Option<usize>, message: String) -> Error {
        match (&self.path, place) {
            (Some(path), line) => Error::Format { path: path.clone(), line, message },
            (None, Some(index)) => Error::argument("sequences", format!("item {index}: {message}")),
            (None, None) => Error::argument("sequences", message),
        }
    }
}
