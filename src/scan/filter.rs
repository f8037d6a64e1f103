//! The prefilter: deficits as bytes, for vector look-ups in tables of 16 or 64 entries.
//!
//! Deficits are rounded down and their sums saturate, so a sum is never too high and no hit is
//! lost. Four letters are looked up two or three at a time. A larger alphabet is spread over
//! *planes* of letters, in each of which the last word of the table stands for all other letters.

use super::blocks::Block;
use crate::Strand;
use crate::score::{ScoreMatrix, largest_finite};
use crate::simd::scan::{self, GROUP, NARROW_LIMIT, Step, Sums, WIDEST};
use crate::simd::{self, Level};

/// With more rounded terms than this, sums in bytes would let too many windows pass.
const MOST_NARROW_TERMS: usize = 24;

/// How letters become the words that filters look up.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    level: Level,
    table_size: usize,
    /// How far apart the planes lie.
    plane_size: usize,
}

impl Encoding {
    pub fn new(plane_size: usize) -> Self {
        let level = simd::level();
        Self { level, table_size: scan::table_size(level), plane_size }
    }

    /// The bases in a word.
    pub fn bases(self) -> usize {
        self.table_size.ilog(4) as usize
    }

    /// Writes a block's words.
    pub fn encode(self, block: &mut Block, letters: usize) {
        if letters == 4 {
            block.words.resize(block.codes.len(), 0);
            return match self.bases() {
                2 => scan::base_words::<2>(&block.codes, &mut block.words),
                _ => scan::base_words::<3>(&block.codes, &mut block.words),
            };
        }
        let plane_letters = self.table_size - 1;
        block.words.resize(letters.div_ceil(plane_letters) * self.plane_size, 0);
        for (plane, words) in block.words.chunks_mut(self.plane_size).enumerate() {
            let first = (plane * plane_letters) as u8;
            for (word, code) in words.iter_mut().zip(&block.codes) {
                *word = code.wrapping_sub(first).min(plane_letters as u8);
            }
        }
    }

    fn base_tables(self, matrix: &ScoreMatrix) -> Vec<Tables> {
        let table = |strand, start| {
            let mut table = [0.0; WIDEST];
            // The last base is the lowest digit of a word.
            for (digit, position) in (start..start + self.bases()).rev().enumerate() {
                let (shorter, longer) = table.split_at_mut(1 << (2 * digit));
                for (code, words) in (1..4).zip(longer.chunks_mut(shorter.len())) {
                    let cell = matrix.cell(strand, position, code);
                    words.iter_mut().zip(&*shorter).for_each(|(word, rest)| *word = cell + rest);
                }
                let cell = matrix.cell(strand, position, 0);
                shorter.iter_mut().for_each(|word| *word += cell);
            }
            table
        };
        let starts = (0..matrix.width()).step_by(self.bases());
        starts.map(|start| (start, Strand::BOTH.map(|strand| table(strand, start)))).collect()
    }

    fn plane_tables(self, matrix: &ScoreMatrix) -> Vec<Tables> {
        let mut tables = Vec::new();
        for (position, column) in matrix.columns().enumerate() {
            for (plane, deficits) in column.chunks(self.table_size - 1).enumerate() {
                let mut table = [0.0; WIDEST];
                table[..deficits.len()].copy_from_slice(deficits);
                tables.push((plane * self.plane_size + position, [table, [0.0; WIDEST]]));
            }
        }
        tables
    }
}

/// A [`Step`] before its tables are rounded and repeated.
type Tables = (usize, [[f64; WIDEST]; 2]);

/// Passes every window whose deficit is within a limit, and few others.
pub(super) struct Filter {
    pub limit: f64,
    steps: Vec<Step>,
    sums: Sums,
    strands: usize,
    level: Level,
}

impl Filter {
    pub fn new(matrix: &ScoreMatrix, limit: f64, strands: usize, encoding: Encoding) -> Self {
        let (terms, tables) = match matrix.letters() {
            4 => (matrix.width().div_ceil(encoding.bases()), encoding.base_tables(matrix)),
            _ => (matrix.width(), encoding.plane_tables(matrix)),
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
        let round = |(offset, tables): &Tables| {
            let mut step = Step { offset: *offset, tables: [[0; WIDEST]; 2] };
            for (bytes, deficits) in step.tables.iter_mut().zip(tables) {
                let (first, copies) = bytes.split_at_mut(encoding.table_size);
                first
                    .iter_mut()
                    .zip(deficits)
                    .for_each(|(to, deficit)| *to = (deficit * scale) as u8);
                copies.chunks_mut(first.len()).for_each(|copy| copy.copy_from_slice(first));
            }
            step
        };
        let mut steps: Vec<_> = tables.iter().map(round).collect();
        if let Sums::Wide { .. } = sums {
            let nothing = Step { offset: 0, tables: [[0; WIDEST]; 2] };
            steps.resize(steps.len().next_multiple_of(GROUP), nothing);
        }
        Self { limit, steps, sums, strands, level: encoding.level }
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
        scan::passing_windows(self.level, words, windows, &self.steps, kernel, passed);
    }
}
