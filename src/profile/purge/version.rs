//! The states that a row passes through.

use std::ops::Range;

/// A row between two of the trims that it suffers.
pub(super) struct Version {
    /// The row's place in the alignment.
    pub row: usize,
    /// The row of the grid that holds its cells.
    pub cells: usize,
    /// How far ahead the rows are that meet this version.
    pub distances: Range<usize>,
}
