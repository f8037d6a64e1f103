//! The best local alignment of a model with some letters.

use std::ops::Range;

use super::model::Model;
use crate::simd::Level;
use crate::simd::search::SLOTS;
use crate::simd::search::striped::States;
use crate::{Monitor, Result, memory};

/// The bytes of rows that are kept at once, unless the square root of their number takes more.
const KEPT_BYTES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Match,
    Insertion,
    Deletion,
}

/// An alignment. It starts and ends with a match.
#[derive(Debug, PartialEq)]
pub(super) struct Path {
    pub(super) score: f32,
    pub(super) columns: Range<usize>,
    pub(super) letters: Range<usize>,
    pub(super) steps: Vec<Step>,
}

impl Path {
    /// Each step with its column and the index of its letter. A gap has those that follow it.
    pub(super) fn cells(&self) -> impl Iterator<Item = (Step, usize, usize)> {
        self.steps.iter().scan(
            (self.columns.start, self.letters.start),
            |(column, letter), &step| {
                let cell = (step, *column, *letter);
                *column += usize::from(step != Step::Insertion);
                *letter += usize::from(step != Step::Deletion);
                Some(cell)
            },
        )
    }
}

/// The rows of the dynamic programme. One block of them is kept, and the row before each block, from
/// which it is filled again when the traceback reaches it.
struct Rows<'a> {
    level: Level,
    model: &'a Model,
    letters: &'a [u8],
    block_length: usize,
    checkpoints: Vec<Vec<States>>,
    block: usize,
    rows: &'a mut Vec<States>,
}

impl Rows<'_> {
    fn fill(&mut self, block: usize, best: &mut Vec<f32>) {
        let (first, start) = (&self.checkpoints[block], block * self.block_length);
        let letters = &self.letters[start..self.letters.len().min(start + self.block_length)];
        self.rows.resize(self.rows.len().max(first.len() * (letters.len() + 1)), first[0]);
        self.rows[..first.len()].copy_from_slice(first);
        self.model.best.fill(self.level, letters, self.rows, best);
        self.block = block;
    }

    fn row(&mut self, letter: usize) -> &[States] {
        if letter / self.block_length != self.block {
            self.fill(letter / self.block_length, &mut Vec::new());
        }
        let depth = self.checkpoints[0].len();
        &self.rows[(letter % self.block_length + 1) * depth..][..depth]
    }

    /// M, I and D of a cell.
    fn states(&mut self, letter: usize, column: usize) -> [f32; 3] {
        let stripes = &self.model.best;
        stripes.states(self.row(letter), column)
    }
}

/// The best alignment within `range` of `target`, if any scores above zero. `rows` is room to work in.
pub(super) fn align(
    level: Level,
    model: &Model,
    (target, range): (&[u8], Range<usize>),
    rows: &mut Vec<States>,
    monitor: &dyn Monitor,
) -> Result<Option<Path>> {
    let (letters, first) = (&target[range.clone()], model.best.first_row());
    let row_bytes = size_of_val(&first[..]);
    let block_length = (KEPT_BYTES / row_bytes).max(letters.len().isqrt()).max(1);
    if letters.len() > block_length {
        memory::ensure("an alignment", row_bytes * (block_length + letters.len() / block_length))?;
    }
    let mut rows =
        Rows { level, model, letters, block_length, checkpoints: vec![first], block: 0, rows };
    let mut best = Vec::with_capacity(letters.len());
    for block in 0..letters.len().div_ceil(block_length) {
        monitor.check()?;
        if block > 0 {
            let checkpoint = rows.row(block * block_length - 1).to_vec();
            rows.checkpoints.push(checkpoint);
        }
        rows.fill(block, &mut best);
    }
    let score = best.iter().copied().fold(0.0, f32::max);
    // Of equal ends, the middle one halves what is left of a perfect repeat.
    let ends = (0..letters.len()).filter(|&letter| best[letter] == score && score > 0.0);
    let Some(mut letter) = ends.min_by_key(|letter| letter.abs_diff(letters.len() / 2)) else {
        return Ok(None);
    };
    let mut column =
        (0..model.length()).find(|&column| rows.states(letter, column)[0] == score).unwrap_or(0);
    let (column_end, letter_end) = (column + 1, range.start + letter + 1);

    let (mut steps, mut step, mut left) = (Vec::new(), Step::Match, score);
    loop {
        steps.push(step);
        if steps.len() % 1024 == 0 {
            monitor.check()?;
        }
        let weights = match step {
            Step::Match => {
                left -= model.scores[column][usize::from(letters[letter]) % SLOTS];
                if left == 0.0 {
                    break;
                }
                (letter, column) = (letter - 1, column - 1);
                [0.0; 3]
            }
            Step::Insertion => {
                letter -= 1;
                let gaps = model.gap_scores[column];
                [gaps.insert_open, gaps.insert_extend, f32::NEG_INFINITY]
            }
            Step::Deletion => {
                column -= 1;
                let gaps = model.gap_scores[column];
                [gaps.delete_open, f32::NEG_INFINITY, gaps.delete_extend]
            }
        };
        let states = rows.states(letter, column);
        let before = (0..2).find(|&state| states[state] + weights[state] == left).unwrap_or(2);
        (step, left) = ([Step::Match, Step::Insertion, Step::Deletion][before], states[before]);
    }
    steps.reverse();
    Ok(Some(Path {
        score,
        columns: column..column_end,
        letters: range.start + letter..letter_end,
        steps,
    }))
}
