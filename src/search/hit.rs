//! What a search finds.

use std::ops::Range;

/// A stretch of a target that aligns to the query. A target with several domains has a hit for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// The target's index in the database.
    pub target: usize,
    /// The target's name.
    pub name: Box<str>,
    /// The number of hits this good that a database of unrelated sequences would give.
    pub evalue: f64,
    /// The bits that the profile saves on the target, over all alignments and less those that
    /// biased composition or short repeats would save.
    pub bits: f64,
    /// The aligned residues of the query, from 0.
    pub query_range: Range<usize>,
    /// The aligned residues of the target, from 0.
    pub target_range: Range<usize>,
    /// The best alignment, as in A3M: the target's residues, with insertions in lower case and `-`
    /// for deletions.
    pub row: Box<str>,
}

/// The counts of an alignment that BLAST reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Its columns, gaps included.
    pub length: usize,
    /// Those with the same letter twice.
    pub identities: usize,
    /// Those with two different letters.
    pub mismatches: usize,
    /// Its gaps, each counted once whatever its length.
    pub gaps: usize,
}

impl Tally {
    /// The share of the columns that have the same letter twice.
    pub fn identity(&self) -> f64 {
        self.identities as f64 / self.length as f64
    }
}

impl Hit {
    /// The query's letter and the target's in each column of the alignment, with `-` for a gap.
    /// `query` is the query's residues.
    pub fn columns<'a>(&'a self, query: &'a str) -> impl Iterator<Item = [u8; 2]> + 'a {
        let mut residues = query.bytes().skip(self.query_range.start);
        self.row.bytes().map(move |letter| match letter {
            b'a'..=b'z' => [b'-', letter.to_ascii_uppercase()],
            _ => [residues.next().unwrap_or(b'X'), letter],
        })
    }

    /// Counts those columns.
    pub fn tally(&self, query: &str) -> Tally {
        let (mut tally, mut gaps_before) = (Tally::default(), [false; 2]);
        for letters in self.columns(query) {
            let gaps = letters.map(|letter| letter == b'-');
            tally.length += 1;
            match gaps {
                [false, false] if letters[0] == letters[1] => tally.identities += 1,
                [false, false] => tally.mismatches += 1,
                _ => tally.gaps += usize::from(gaps != gaps_before),
            }
            gaps_before = gaps;
        }
        tally
    }
}
