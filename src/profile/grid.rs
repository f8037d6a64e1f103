//! An alignment laid on its query: one column for each of the query's residues.

use std::ops::Range;

use super::alignment::{Alignment, is_insertion};
use super::letters::{GAP, code};
use crate::limits::{self, Limit};
use crate::simd::purge::PADDING;
use crate::{Error, Monitor, Result, memory};

/// The code of a cell that its row does not cover.
pub(super) const OFF: u8 = 31;
/// A run of this many gaps, or one at either end of a row, does not cover its columns.
pub(super) const LONG_GAP: usize = 10;
/// A row is padded with `OFF` to a whole number of words of this many cells.
pub(super) const WORD: usize = 8;

/// A query's insertions widen every row, so a small A3M file can ask for a large grid.
const CELLS: Limit = Limit { what: "rows times the query's length", most: 2_000_000_000 };

/// The most that the grid, the purge and the weights take together for a cell, a row and a column.
const CELL_BYTES: usize = 4;
const ROW_BYTES: usize = 256;
const COLUMN_BYTES: usize = 2048;

/// Rows of letter codes, the query first.
pub(super) struct Grid {
    /// The rows, and then `PADDING` more cells, so that a vector can be loaded at any cell.
    cells: Vec<u8>,
    length: usize,
    stride: usize,
}

impl Grid {
    /// The row `query` changes places with the first, as it does in psiblast.
    pub(super) fn new(alignment: &Alignment, query: usize, monitor: &dyn Monitor) -> Result<Self> {
        let (rows, query_text) = (alignment.rows().len(), alignment.row(query));
        let residues = query_text.iter().map(|&byte| code(byte)).filter(|&code| code != GAP);
        let length = limits::QUERY_LENGTH.check(residues.clone().count())?;
        if length == 0 {
            let row = alignment.describe_row(query);
            return Err(alignment.error(&format!("the query, {row}, has no residues")));
        }
        let cells = CELLS.check(rows.saturating_mul(length))?;
        let bytes = CELL_BYTES * cells + ROW_BYTES * rows + COLUMN_BYTES * length;
        memory::ensure("the profile", bytes)?;
        let stride = length.next_multiple_of(WORD);
        let mut grid = Self { cells: Vec::new(), length, stride };
        grid.cells.try_reserve_exact(rows * stride + PADDING).map_err(Error::Memory)?;
        grid.cells.extend(residues);
        grid.cells.resize(stride, OFF);

        let has_insertions = alignment.has_insertions() && !alignment.has_lower_case_columns();
        let stretches = shared_stretches(query_text, has_insertions);
        let mut aligned = Vec::new();
        for row in 1..rows {
            monitor.check()?;
            let mut text = alignment.row(if row == query { 0 } else { row });
            if has_insertions && text.len() != alignment.columns() {
                drop_insertions(text, &mut aligned);
                text = &aligned;
            }
            let start = grid.cells.len();
            for (position, columns) in &stretches {
                grid.cells.resize(start + position, GAP);
                grid.cells.extend(text[columns.clone()].iter().map(|&byte| code(byte)));
            }
            grid.cells.resize(start + stride, GAP);
            uncover_gaps(&mut grid.cells[start..]);
        }
        grid.cells.extend([OFF; PADDING]);
        Ok(grid)
    }

    pub(super) fn rows(&self) -> usize {
        (self.cells.len() - PADDING) / self.stride
    }

    /// The query's length.
    pub(super) fn length(&self) -> usize {
        self.length
    }

    pub(super) fn row(&self, row: usize) -> &[u8] {
        &self.cells[row * self.stride..][..self.length]
    }

    pub(super) fn words(&self, row: usize) -> &[[u8; WORD]] {
        self.cells[row * self.stride..][..self.stride].as_chunks().0
    }

    /// A row's cells from `column` on, and then at least `PADDING` others.
    pub(super) fn padded(&self, row: usize, column: usize) -> &[u8] {
        &self.cells[row * self.stride + column..]
    }

    pub(super) fn switch_off(&mut self, row: usize, columns: Range<usize>) {
        self.cells[row * self.stride..][columns].fill(OFF);
    }

    /// Appends a copy of a row, and returns its index.
    pub(super) fn duplicate(&mut self, row: usize) -> usize {
        let copy = self.rows();
        self.cells.truncate(copy * self.stride);
        self.cells.extend_from_within(row * self.stride..(row + 1) * self.stride);
        self.cells.extend([OFF; PADDING]);
        copy
    }
}

/// The maximal runs of columns that a row covers.
pub(super) fn runs(cells: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + cells[end..].iter().position(|&cell| cell != OFF)?;
        end = memchr::memchr(OFF, &cells[start..]).map_or(cells.len(), |found| start + found);
        Some(start..end)
    })
}

/// The stretches of aligned columns in which the query has residues, each with its position in the
/// query. No other row is aligned to an insertion of the query, so they have gaps there.
fn shared_stretches(query: &[u8], has_insertions: bool) -> Vec<(usize, Range<usize>)> {
    let mut stretches: Vec<(usize, Range<usize>)> = Vec::new();
    let (mut position, mut column) = (0, 0);
    for &byte in query {
        let (is_residue, is_aligned) = (code(byte) != GAP, !(has_insertions && is_insertion(byte)));
        if is_residue && is_aligned {
            match stretches.last_mut() {
                Some((start, last)) if last.end == column && *start + last.len() == position => {
                    last.end += 1;
                }
                _ => stretches.push((position, column..column + 1)),
            }
        }
        position += usize::from(is_residue);
        column += usize::from(is_aligned);
    }
    stretches
}

fn drop_insertions(text: &[u8], aligned: &mut Vec<u8>) {
    aligned.resize(text.len(), 0);
    let mut kept = 0;
    for &byte in text {
        aligned[kept] = byte;
        kept += usize::from(!is_insertion(byte));
    }
    aligned.truncate(kept);
}

fn uncover_gaps(cells: &mut [u8]) {
    let mut end = 0;
    while let Some(found) = memchr::memchr(GAP, &cells[end..]) {
        let start = end + found;
        end = start + cells[start..].iter().take_while(|&&cell| cell == GAP).count();
        if start == 0 || end == cells.len() || end - start >= LONG_GAP {
            cells[start..end].fill(OFF);
        }
    }
}
