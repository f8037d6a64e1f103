//! Strands, and the places of sequences in a genome.

use std::fmt;
use std::ops::Range;

use crate::{Error, Result, Sequences, complement};

/// The strand that a site, a hit or a sequence is read on. It displays as its [`sign`](Self::sign).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strand {
    /// As written.
    Forward,
    /// The reverse complement.
    Reverse,
}

impl Strand {
    /// Both, in the order of `strand as usize`, which indexes the tables that are kept by strand.
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Reverse];

    /// The strand of a [`sign`](Self::sign).
    pub fn from_sign(sign: i8) -> Self {
        Self::BOTH[usize::from(sign < 0)]
    }

    /// 1 or -1, as columns of results hold a strand.
    pub fn sign(self) -> i8 {
        [1, -1][self as usize]
    }

    /// `+` or `-`, as files write it.
    pub fn symbol(self) -> char {
        ['+', '-'][self as usize]
    }

    /// The letter that this strand has where the forward one has the unambiguous `code`.
    #[inline]
    pub(crate) fn letter(self, code: u8) -> u8 {
        if self == Self::Forward { code } else { complement::base(code) }
    }

    /// The letters that this strand reads where the forward one has the unambiguous `codes`.
    #[inline]
    pub(crate) fn read(self, codes: &[u8]) -> impl Iterator<Item = u8> {
        let place = move |i| if self == Self::Forward { i } else { codes.len() - 1 - i };
        (0..codes.len()).map(move |i| self.letter(codes[place(i)]))
    }
}

impl fmt::Display for Strand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sign().fmt(f)
    }
}

/// The part of a chromosome that a sequence was cut from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The chromosome's name.
    pub chromosome: String,
    /// The first position, from 0.
    pub start: usize,
    /// The position after the last.
    pub end: usize,
    /// The strand that the sequence reads.
    pub strand: Strand,
}

impl Region {
    /// Reads every sequence's name as `chromosome:start-end`, where the first position is `base`:
    /// 0 from bedtools, 1 from samtools. Their marks `name::`, `(-)` and `/rc` are understood.
    pub fn from_names(sequences: &Sequences, base: usize) -> Result<Vec<Self>> {
        let fail = |message| Error::argument("header_base", message);
        if base > 1 {
            return Err(fail(format!("must be 0 or 1, but got {base}")));
        }
        let read = |index| {
            let (name, length) = (sequences.name(index), sequences.codes(index).len());
            let region = Self::parse(&name, base).ok_or_else(|| {
                fail(format!("the name {name:?} is not chromosome:start-end, counted from {base}"))
            })?;
            match region.end - region.start {
                span if span == length => Ok(region),
                span => Err(fail(format!(
                    "counted from {base}, {name:?} spans {span} letters, but it has {length}"
                ))),
            }
        };
        (0..sequences.len()).map(read).collect()
    }

    pub(crate) fn parse(name: &str, base: usize) -> Option<Self> {
        let name = name.rsplit("::").next()?;
        let strip = |marks: &[&str]| marks.iter().find_map(|mark| name.strip_suffix(mark));
        let reversed = strip(&["(-)", "/rc", ":-"]);
        let plain = reversed.or(strip(&["(+)", "(.)", "()", ":+", ":*", ":."])).unwrap_or(name);
        let (chromosome, range) = plain.rsplit_once(':')?;
        let (start, end) = range.split_once('-')?;
        let number = |text: &str| usize::try_from(text.replace(',', "").parse::<i64>().ok()?).ok();
        let (start, end) = (number(start)?.checked_sub(base)?, number(end)?);
        let (chromosome, strand) =
            (chromosome.to_owned(), Strand::BOTH[usize::from(reversed.is_some())]);
        (start <= end && !chromosome.is_empty()).then_some(Self { chromosome, start, end, strand })
    }

    /// Where some letters on a strand of this region's sequence lie in the chromosome.
    pub fn place(&self, letters: Range<usize>, strand: Strand) -> (Range<usize>, Strand) {
        let ends = match self.strand {
            Strand::Forward => [letters.start, letters.end].map(|at| self.start.saturating_add(at)),
            Strand::Reverse => [letters.end, letters.start].map(|at| self.end.saturating_sub(at)),
        };
        (ends[0]..ends[1], Strand::from_sign(strand.sign() * self.strand.sign()))
    }
}
