//! The sequences that are searched.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::profile::letters::{GAP, LETTERS, SAMPLED_LETTERS, X, look_like_nucleotides};
use crate::{Alphabet, Error, Monitor, Result, Sequences, SequencesBuilder};

/// About this many residues are one task, and stay in the processor's cache.
pub(crate) const CHUNK_RESIDUES: usize = 1 << 19;
/// A search needs to know the targets' size beforehand only up to this many residues.
pub(crate) const LARGE_RESIDUES: usize = 100_000_000;

/// How much there is to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The number of sequences.
    pub sequences: usize,
    /// Their summed length.
    pub residues: usize,
}

impl Size {
    /// Itself, or if it is large a smaller one that is the same however much of it has been read.
    pub(super) fn capped(self) -> Self {
        if self.residues < LARGE_RESIDUES {
            return self;
        }
        let mean_length = (self.residues / self.sequences).clamp(1, 100);
        Self { sequences: LARGE_RESIDUES / mean_length, residues: LARGE_RESIDUES }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |sum, size| Self {
            sequences: sum.sequences + size.sequences,
            residues: sum.residues + size.residues,
        })
    }
}

/// Some consecutive targets.
#[derive(Clone, Debug)]
pub struct Chunk(pub(super) Sequences);

impl Chunk {
    /// The letters to read targets in. They have the codes of a profile's, but that `?` takes the
    /// place of its gap, and gaps are this alphabet's ambiguous letters.
    pub(crate) fn alphabet() -> Alphabet {
        Alphabet::Custom(String::from_utf8_lossy(LETTERS).replace('-', "?"))
    }

    /// Takes sequences in that alphabet, closes their gaps, and makes `?` an X.
    pub(crate) fn new(sequences: Sequences) -> Result<Self> {
        if memchr::memchr2(GAP, GAP + 1, sequences.all_codes()).is_none() {
            return Ok(Self(sequences));
        }
        let residue = |&code: &u8| (code <= GAP).then_some(if code == GAP { X } else { code });
        let codes = sequences.all_codes().iter().filter_map(residue).collect();
        let lengths = sequences.iter().map(|codes| codes.iter().filter_map(residue).count());
        let names = (0..sequences.len()).map(|index| sequences.name(index));
        Sequences::from_codes(Self::alphabet(), codes, lengths)?.with_names(names).map(Self)
    }

    pub(crate) fn size(&self) -> Size {
        Size { sequences: self.0.len(), residues: self.0.all_codes().len() }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.0.len()).map(|index| self.0.name(index))
    }

    pub(crate) fn sequences(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|codes| self.0.alphabet().decode(codes))
    }
}

/// Whether a text is nucleotides. A run of alanine and glycine is not, for want of the third base.
pub(super) fn spells_nucleotides(text: impl Iterator<Item = u8> + Clone) -> bool {
    let has = |base: &u8| text.clone().take(SAMPLED_LETTERS).any(|letter| letter == *base);
    b"ACG".iter().all(has) && look_like_nucleotides(text)
}

/// Says why the first chunks of a database are none that can be searched.
pub(crate) fn check_chunks(chunks: &[Chunk]) -> std::result::Result<(), &'static str> {
    let codes = chunks.iter().flat_map(|chunk| chunk.0.all_codes());
    if codes.clone().next().is_none() {
        return Err("the database is empty: it has no residues");
    }
    if spells_nucleotides(codes.map(|&code| LETTERS[usize::from(code)])) {
        return Err(
            "these are nucleotide sequences, and a database must be protein: translate them",
        );
    }
    Ok(())
}

/// What a search runs over: a [`Database`], or a [`DatabaseFile`](crate::io::search::DatabaseFile).
pub trait Targets: Sync {
    /// Their size, or that of a part of them with at least 100 million residues.
    fn known_size(&self) -> Size;

    /// Runs `work` on every chunk, on the current rayon pool, and returns the results in order.
    fn map_chunks<T: Send>(
        &self,
        monitor: &dyn Monitor,
        work: impl Fn(&Chunk) -> Result<T> + Sync,
    ) -> Result<Vec<T>>;
}

/// Protein sequences in memory, at one byte a residue. Case means nothing, and gaps are dropped.
#[derive(Clone, Debug)]
pub struct Database {
    pub(crate) chunks: Vec<Chunk>,
}

impl Database {
    /// Takes each target's name and letters. Unnamed ones become `seq1`, `seq2`, ...
    pub fn new<N: AsRef<str>, L: AsRef<[u8]>>(
        targets: impl IntoIterator<Item = (N, L)>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let new_builder = || SequencesBuilder::new(Some(Chunk::alphabet()));
        let (mut chunks, mut builder) = (Vec::new(), new_builder());
        for (index, (name, letters)) in targets.into_iter().enumerate() {
            if builder.letters() >= CHUNK_RESIDUES {
                monitor.check()?;
                chunks.push(Chunk::new(std::mem::replace(&mut builder, new_builder()).finish()?)?);
            }
            builder.extend(letters.as_ref(), index).map_err(|error| error.renamed("database"))?;
            match name.as_ref() {
                "" => builder.end_sequence(&format!("seq{}", index + 1))?,
                name => builder.end_sequence(name)?,
            }
        }
        chunks.push(Chunk::new(builder.finish()?)?);
        check_chunks(&chunks).map_err(|message| Error::argument("database", message))?;
        Ok(Self { chunks })
    }

    /// The numbers of sequences and of residues.
    pub fn size(&self) -> Size {
        self.chunks.iter().map(Chunk::size).sum()
    }

    /// Each target's name.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.chunks.iter().flat_map(Chunk::names)
    }

    /// Each target's residues, in upper case.
    pub fn sequences(&self) -> impl Iterator<Item = String> {
        self.chunks.iter().flat_map(Chunk::sequences)
    }
}

impl Targets for Database {
    fn known_size(&self) -> Size {
        self.size()
    }

    fn map_chunks<T: Send>(
        &self,
        _: &dyn Monitor,
        work: impl Fn(&Chunk) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.chunks.par_iter().with_max_len(1).map(&work).collect()
    }
}
