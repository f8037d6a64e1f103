//! The prefilter: deficits as bytes, for vector look-ups in tables of 16.
//!
//! Deficits are rounded down and their sums saturate, so a sum is never too high and no hit is
//! lost. Four letters are looked up in pairs, which halves the work. A larger alphabet is spread
//! over *planes* of 15 letters, in each of which the word 15 stands for all other letters.

use super::blocks::Block;
use crate::Strand;
use crate::score::{ScoreMatrix, largest_finite};
use crate::simd::scan::{self, GROUP, NARROW_LIMIT, Step, Sums};

const PLANE_LETTERS: usize = 15;
/// With more rounded terms than this, sums in bytes would let too many windows pass.
const MOST_NARROW_TERMS: usize = 24;

/// Writes a block's words. Planes lie `plane_size` apart.
pub(super) fn encode(block: &mut Block, letters: usize, plane_size: usize) {
    if letters == 4 {
        block.words.resize(block.codes.len(), 0);
        return scan::base_words::<2>(&block.codes, &mut block.words);
    }
    block.words.resize(letters.div_ceil(PLANE_LETTERS) * plane_size, 0);
    for (plane, words) in block.words.chunks_mut(plane_size).enumerate() {
        let first = (plane * PLANE_LETTERS) as u8;
        for (word, code) in words.iter_mut().zip(&block.codes) {
            *word = code.wrapping_sub(first).min(PLANE_LETTERS as u8);
        }
    }
}

/// Passes every window whose deficit is within a limit, and few others.
pub(super) struct Filter {
    pub limit: f64,
    steps: Vec<Step>,
    sums: Sums,
    strands: usize,
}

impl Filter {
    pub fn new(matrix: &ScoreMatrix, limit: f64, strands: usize, plane_size: usize) -> Self {
        let (terms, tables) = match matrix.letters() {
            4 => (matrix.width().div_ceil(2), pair_tables(matrix)),
            _ => (matrix.width(), plane_tables(matrix, plane_size)),
        };
        let (scale, sums) = if terms <= MOST_NARROW_TERMS {
            (f64::from(NARROW_LIMIT) / limit, Sums::Narrow)
        } else {
            let largest = |(_, tables): &Tables| largest_finite(tables.as_flattened());
            let groups = tables.chunks(GROUP).map(|group| group.iter().map(largest).sum());
            let fits_a_byte = f64::from(u8::MAX) / groups.fold(1.0, f64::max);
            let scale = fits_a_byte.min(f64::from(u16::MAX - 2) / limit);
            (scale, Sums::Wide { limit: (limit * scale).ceil() as u16 })
        };
        let round = |(offset, tables): &Tables| Step {
            offset: *offset,
            tables: tables.map(|table| table.map(|deficit| (deficit * scale) as u8)),
        };
        let mut steps: Vec<_> = tables.iter().map(round).collect();
        if let Sums::Wide { .. } = sums {
            let nothing = Step { offset: 0, tables: [[0; 16]; 2] };
            steps.resize(steps.len().next_multiple_of(GROUP), nothing);
        }
        Self { limit, steps, sums, strands }
    }

    /// The filter for words in which a sequence's neighbours lie `stride` apart.
    pub fn interleaved(mut self, stride: usize) -> Self {
        self.steps.iter_mut().for_each(|step| step.offset *= stride);
        self
    }

    /// Sets `passed` to `2 * offset + strand` of the windows that pass. Some may lie in no run.
    pub fn apply(&self, words: &[u8], windows: usize, passed: &mut Vec<u32>) {
        passed.clear();
        let kernel = (self.sums, self.strands);
        scan::passing_windows(words, windows, &self.steps, kernel, passed);
    }
}

/// A [`Step`] before rounding.
type Tables = (usize, [[f64; 16]; 2]);

fn pair_tables(matrix: &ScoreMatrix) -> Vec<Tables> {
    let table = |strand, position| {
        let column = |position| [0, 1, 2, 3].map(|code| matrix.cell(strand, position, code));
        let (first, second) = (column(position), column(position + 1));
        std::array::from_fn(|pair| first[pair / 4] + second[pair % 4])
    };
    (0..matrix.width())
        .step_by(2)
        .map(|at| (at, Strand::BOTH.map(|strand| table(strand, at))))
        .collect()
}

fn plane_tables(matrix: &ScoreMatrix, plane_size: usize) -> Vec<Tables> {
    let mut tables = Vec::new();
    for (position, column) in matrix.columns().enumerate() {
        for (plane, deficits) in column.chunks(PLANE_LETTERS).enumerate() {
            let mut table = [0.0; 16];
            table[..deficits.len()].copy_from_slice(deficits);
            tables.push((plane * plane_size + position, [table, [0.0; 16]]));
        }
    }
    tables
}
