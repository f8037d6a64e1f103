//! Named sequences, encoded once and stored end to end.

mod builder;
mod runs;
mod sample;
mod shuffle;
pub(crate) mod words;

use std::borrow::Cow;
use std::ops::Range;

pub use builder::SequencesBuilder;
pub(crate) use runs::Runs;
pub(crate) use sample::Sample;
pub use shuffle::Preserve;
pub(crate) use shuffle::Shuffler;

use crate::{Alphabet, Monitor, Result, Strand, limits, memory};

/// Sequences of one alphabet, at one byte a letter. An index past the last one panics, as a
/// slice's does, except in [`get`](Self::get).
///
/// ```
/// use parsimotif::{Alphabet, Sequences};
///
/// let sequences = Sequences::new(["ACGT", "ggNc"], None)?;
/// assert_eq!(sequences.alphabet(), &Alphabet::Dna);
/// assert_eq!(sequences.codes(1), [2, 2, 4, 1]);
/// # Ok::<(), parsimotif::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequences {
    alphabet: Alphabet,
    codes: Vec<u8>,
    /// Sequence `i` is `codes[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    /// All the names end to end, which spares a million short sequences a million allocations.
    names: String,
    name_offsets: Vec<usize>,
    /// Bit `i % 8` of byte `i / 8` is set where letter `i` was in lower case. Zeros may be cut off.
    lower_case: Vec<u8>,
}

impl Sequences {
    /// Encodes unnamed sequences. With no `alphabet`, it is detected.
    pub fn new(
        texts: impl IntoIterator<Item = impl AsRef<[u8]>>,
        alphabet: Option<Alphabet>,
    ) -> Result<Self> {
        let mut builder = SequencesBuilder::new(alphabet);
        for text in texts {
            builder.push("", text.as_ref())?;
        }
        builder.finish()
    }

    /// Takes codes laid end to end, with the length of each sequence.
    pub fn from_codes(
        alphabet: Alphabet,
        codes: Vec<u8>,
        lengths: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        let largest = codes.iter().copied().max().unwrap_or(0);
        if usize::from(largest) > alphabet.size() {
            refuse!("sequences", "{largest} is no code of {alphabet}");
        }
        let (mut offsets, mut end) = (vec![0], 0);
        for length in lengths {
            end += limits::SEQUENCE_LENGTH.check(length)?;
            offsets.push(end);
        }
        if end != codes.len() {
            refuse!("lengths", "they add up to {end}, but there are {} codes", codes.len());
        }
        let name_offsets = vec![0; offsets.len()];
        let (names, lower_case) = Default::default();
        Ok(Self { alphabet, codes, offsets, names, name_offsets, lower_case })
    }

    /// Gives every sequence a new name.
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.names.clear();
        self.name_offsets.truncate(1);
        for name in names {
            self.names.push_str(name.as_ref());
            self.name_offsets.push(self.names.len());
        }
        let given = self.name_offsets.len() - 1;
        if given != self.len() {
            refuse!("names", "there are {given} names for {} sequences", self.len());
        }
        Ok(self)
    }

    /// Restores what [`lower_case_bits`](Self::lower_case_bits) returned.
    pub fn with_lower_case_bits(self, lower_case: Vec<u8>) -> Self {
        Self { lower_case, ..self }
    }

    /// The alphabet.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where sequence `index` lies in [`all_codes`](Self::all_codes).
    pub fn span(&self, index: usize) -> Range<usize> {
        self.offsets[index]..self.offsets[index + 1]
    }

    /// The codes of sequence `index`.
    pub fn codes(&self, index: usize) -> &[u8] {
        &self.codes[self.span(index)]
    }

    /// The codes of sequence `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        (index < self.len()).then(|| self.codes(index))
    }

    /// The codes of each sequence in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.offsets.windows(2).map(|ends| &self.codes[ends[0]..ends[1]])
    }

    /// The codes of all the sequences, end to end.
    pub fn all_codes(&self) -> &[u8] {
        &self.codes
    }

    /// Where each sequence starts in [`all_codes`](Self::all_codes), then where the last ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The name of sequence `index`. Unnamed ones are `seq1`, `seq2`, ... by their place.
    pub fn name(&self, index: usize) -> Cow<'_, str> {
        match &self.names[self.name_offsets[index]..self.name_offsets[index + 1]] {
            "" => format!("seq{}", index + 1).into(),
            name => name.into(),
        }
    }

    /// One bit a letter, lowest first, set where it was written in lower case.
    /// Trailing zeros may be left out.
    pub fn lower_case_bits(&self) -> &[u8] {
        &self.lower_case
    }

    /// A copy in which the letters that were written in lower case are ambiguous.
    pub fn mask_lower_case(&self) -> Self {
        let mut masked = self.clone();
        for (codes, bits) in masked.codes.chunks_mut(8).zip(&self.lower_case) {
            for (bit, code) in codes.iter_mut().enumerate() {
                if bits >> bit & 1 == 1 {
                    *code = self.alphabet.size() as u8;
                }
            }
        }
        masked
    }

    /// A copy in which each stretch between ambiguous letters is shuffled. Names and case stay.
    ///
    /// With [`Preserve::Pairs`], the last occurrence of each letter keeps its successor, so the
    /// result is drawn from most, and not all, of the sequences that have the same pairs.
    pub fn shuffled(&self, preserve: Preserve, seed: u64, monitor: &dyn Monitor) -> Result<Self> {
        let (mut shuffled, size) = (self.clone(), self.alphabet.size());
        let mut shuffler = Shuffler::new(size, preserve, seed);
        for index in 0..self.len() {
            monitor.check()?;
            let runs = shuffled.codes[self.span(index)].split_mut(|&code| code == size as u8);
            runs.for_each(|run| shuffler.shuffle(run));
        }
        Ok(shuffled)
    }

    /// A copy of the sequences from index `first` on, until they have `letters` letters together.
    /// They keep their names and their case.
    pub fn batch(&self, first: usize, letters: usize) -> Result<Self> {
        let start = self.offsets[first];
        let count = self.offsets[first..self.len()].partition_point(|&at| at - start < letters);
        let (indices, end) = (first..first + count, self.offsets[first + count]);
        let lengths = indices.clone().map(|index| self.span(index).len());
        let batch =
            Self::from_codes(self.alphabet.clone(), self.codes[start..end].into(), lengths)?;
        let byte = |at: usize| self.lower_case.get(at).copied().unwrap_or(0);
        let bits = |at| (u16::from_le_bytes([byte(at / 8), byte(at / 8 + 1)]) >> (at % 8)) as u8;
        let lower_case = (start..end.min(8 * self.lower_case.len())).step_by(8).map(bits).collect();
        Self { lower_case, ..batch }.with_names(indices.map(|index| self.name(index)))
    }

    /// How often each code occurs. The last entry counts the ambiguous letters.
    pub fn letter_counts(&self) -> Vec<u64> {
        count_bytes(&self.codes)[..=self.alphabet.size()].to_vec()
    }

    /// A copy in which each sequence of nucleotides is as its strand reads it.
    pub fn turned(&self, strands: &[Strand]) -> Result<Self> {
        if !self.alphabet.is_nucleotide() || strands.len() != self.len() {
            refuse!(
                "strands",
                "there must be one for each sequence, and those must be nucleotides"
            );
        }
        memory::ensure("a copy of the sequences", self.codes.len())?;
        let mut turned = self.clone();
        let is_lower =
            |at: usize| self.lower_case.get(at / 8).is_some_and(|bits| bits >> (at % 8) & 1 == 1);
        if !self.lower_case.is_empty() {
            turned.lower_case = vec![0; self.codes.len().div_ceil(8)];
        }
        for (ends, &strand) in self.offsets.windows(2).zip(strands) {
            for at in ends[0]..ends[1] {
                let from = if strand == Strand::Forward { at } else { ends[0] + ends[1] - 1 - at };
                let code = self.codes[from];
                turned.codes[at] = if code < 4 { strand.letter(code) } else { code };
                if is_lower(from) {
                    turned.lower_case[at / 8] |= 1 << (at % 8);
                }
            }
        }
        Ok(turned)
    }
}

fn count_bytes(bytes: &[u8]) -> [u64; 256] {
    // Four tables, so that a run of one letter does not wait on its own counter.
    let mut tables = [[0u64; 256]; 4];
    let (quads, rest) = bytes.as_chunks::<4>();
    for quad in quads {
        for (table, &byte) in tables.iter_mut().zip(quad) {
            table[usize::from(byte)] += 1;
        }
    }
    rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
    std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum())
}
