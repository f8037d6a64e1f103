//! Genome coordinates in sequence names.

use super::Hit;
use crate::{Error, Result, Sequences};

/// The part of a chromosome that a sequence was cut from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The chromosome's name.
    pub chromosome: String,
    /// The first position, from 0.
    pub start: usize,
    /// The position after the last.
    pub end: usize,
    /// Whether the sequence is the region's reverse complement.
    pub is_reversed: bool,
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

    fn parse(name: &str, base: usize) -> Option<Self> {
        let name = name.rsplit("::").next()?;
        let strip = |marks: &[&str]| marks.iter().find_map(|mark| name.strip_suffix(mark));
        let reversed = strip(&["(-)", "/rc"]);
        let plain = reversed.or(strip(&["(+)", "(.)", "()"])).unwrap_or(name);
        let (chromosome, range) = plain.rsplit_once(':')?;
        let (start, end) = range.split_once('-')?;
        let number = |text: &str| usize::try_from(text.replace(',', "").parse::<i64>().ok()?).ok();
        let (start, end) = (number(start)?.checked_sub(base)?, number(end)?);
        let (chromosome, is_reversed) = (chromosome.to_owned(), reversed.is_some());
        (start <= end && !chromosome.is_empty()).then_some(Self {
            chromosome,
            start,
            end,
            is_reversed,
        })
    }

    /// A hit in this region's sequence, in the chromosome's coordinates.
    pub fn place(&self, hit: Hit) -> Hit {
        if self.is_reversed {
            let mirror = |position| self.end.saturating_sub(position);
            let strand = -hit.strand.signum();
            return Hit { start: mirror(hit.end), end: mirror(hit.start), strand, ..hit };
        }
        let shift = |position| self.start.saturating_add(position);
        Hit { start: shift(hit.start), end: shift(hit.end), ..hit }
    }
}
