//! The largest inputs accepted. Anything larger fails early with [`Error::Limit`].

use crate::{Error, Result};

/// The largest size of one quantity.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The quantity, as error messages name it.
    pub what: &'static str,
    /// Its largest accepted size.
    pub most: usize,
}

impl Limit {
    /// Passes `value` on if it is within the limit.
    pub fn check(self, value: usize) -> Result<usize> {
        if value > self.most {
            return Err(Error::Limit { what: self.what, value, limit: self.most });
        }
        Ok(value)
    }
}

const fn limit(what: &'static str, most: usize) -> Limit {
    Limit { what, most }
}

/// Columns of a motif that is read, built or scanned.
pub const MOTIF_WIDTH: Limit = limit("the motif's width", 100_000);
/// Columns of a motif that is fitted or discovered.
pub const FITTED_WIDTH: Limit = limit("the width", 300);
/// Columns of a motif that scores variants.
pub const VARIANT_MOTIF_WIDTH: Limit = limit("the motif's width", 1000);
/// Letters of one sequence.
pub const SEQUENCE_LENGTH: Limit = limit("the length of a sequence", i32::MAX as usize);
/// Bytes of one line of a file.
pub const LINE_LENGTH: Limit = limit("the length of a line", SEQUENCE_LENGTH.most);
/// Letters of all the sequences that are fitted or searched for motifs together.
pub const FITTED_LETTERS: Limit = limit("the number of letters", 2_000_000_000);
/// Letters that peaks ask of a genome, before they are clipped at the ends of its chromosomes.
pub const PEAK_LETTERS: Limit = limit("the peaks' total size", FITTED_LETTERS.most);
/// Letters of the alphabet in a description length.
pub const MODEL_LETTERS: Limit = limit("letters", 1_000_000);
/// Rows of an alignment.
pub const ALIGNMENT_ROWS: Limit = limit("the number of rows in the alignment", 2_000_000);
/// Residues of a profile's query.
pub const QUERY_LENGTH: Limit = limit("the query's length", 100_000);
/// Worker threads.
pub const THREADS: Limit = limit("threads", 1024);
