//! The best local score with gaps, in bytes, with another target in each lane (Rognes 2011).
//!
//! One state serves for gaps in the query and in the target, so a gap may skip letters of both.
//! That saves a fifth of the work, and a score is never below Smith and Waterman's.

use std::cmp::Reverse;

use fearless_simd::i8x16;
use fearless_simd::prelude::*;

use super::{FLOOR, Line, SLOTS};
use crate::simd::{Level, dispatch};

/// Letters of each target that are taken in one sweep over the columns.
const SWEPT: usize = 4;
/// A look-up takes 16 entries, so two tables share the letters. The last entry of each is 0.
const LOW_LETTERS: u8 = 15;
/// The code that fills a lane after its target. It scores [`FLOOR`].
const FILLER: u8 = 2 * LOW_LETTERS - 1;

/// A query's scores, and the costs of its gaps.
pub(crate) struct Columns {
    columns: Vec<Column>,
    extend: i8,
}

struct Column {
    tables: [[i8; 16]; 2],
    open: i8,
}

impl Columns {
    /// `open` is the cost of the first letter of a gap after each column, and `extend` of the others.
    pub(crate) fn new(scores: &[[i8; SLOTS]], open: impl Iterator<Item = i8>, extend: i8) -> Self {
        let column = |(scores, open): (&[i8; SLOTS], i8)| {
            let (mut tables, low) = ([[0; 16]; 2], usize::from(LOW_LETTERS));
            tables[0][..low].copy_from_slice(&scores[..low]);
            tables[1][..low].copy_from_slice(&scores[low..2 * low]);
            tables[1][usize::from(FILLER - LOW_LETTERS)] = FLOOR;
            Column { tables, open }
        };
        Self { columns: scores.iter().zip(open).map(column).collect(), extend }
    }

    /// The best score in each target. One that would be above 255 is 255.
    pub(crate) fn best_scores(&self, level: Level, targets: &[&[u8]]) -> Vec<u8> {
        dispatch!(level, simd => self.best_scores_with(simd, targets))
    }

    #[inline(always)]
    fn best_scores_with<S: Simd>(&self, simd: S, targets: &[&[u8]]) -> Vec<u8> {
        let (mut sweeps, ends) = fill_lanes(targets, S::i8s::LEN);
        let floor = S::i8s::splat(simd, FLOOR);
        let (mut states, mut best) = (vec![[floor; 2]; self.columns.len()], floor);
        for Line(sweep) in &mut sweeps {
            let ceiling = S::i8s::from_slice(simd, &sweep.scores[..S::i8s::LEN]);
            best = best.min(ceiling).max(self.sweep(simd, &sweep.letters, ceiling, &mut states));
            best.store_slice(&mut sweep.scores[..S::i8s::LEN]);
        }
        ends.iter().map(|&(sweep, lane)| sweeps[sweep].0.scores[lane].abs_diff(FLOOR)).collect()
    }

    /// Moves each column's best score and gap score on by [`SWEPT`] letters.
    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        letters: &[[u8; 64]; SWEPT],
        ceiling: S::i8s,
        states: &mut [[S::i8s; 2]],
    ) -> S::i8s {
        let (floor, extend) = (S::i8s::splat(simd, FLOOR), S::i8s::splat(simd, self.extend));
        let none = S::u8s::splat(simd, LOW_LETTERS);
        let mut entries = [[none; 2]; SWEPT];
        for (entries, letters) in entries.iter_mut().zip(letters) {
            let letters = S::u8s::from_slice(simd, &letters[..S::u8s::LEN]);
            *entries = [letters.min(none), (letters - none).min(none)];
        }
        let (mut diagonals, mut gaps_above, mut best) = ([floor; SWEPT], [floor; SWEPT], floor);
        for (column, state) in self.columns.iter().zip(states) {
            let low = S::i8s::block_splat(i8x16::from_slice(simd, &column.tables[0]));
            let high = S::i8s::block_splat(i8x16::from_slice(simd, &column.tables[1]));
            let open = S::i8s::splat(simd, column.open);
            let (mut left, mut gap) = (state[0].min(ceiling), state[1].min(ceiling));
            for letter in 0..SWEPT {
                let score = low.swizzle_dyn_within_blocks(entries[letter][0])
                    | high.swizzle_dyn_within_blocks(entries[letter][1]);
                let matched = diagonals[letter].saturating_add(score);
                let skipped = gap.max(gaps_above[letter]);
                diagonals[letter] = left;
                left = matched.max(skipped);
                gap = matched.saturating_sub(open).max(skipped.saturating_sub(extend));
                gaps_above[letter] = gap;
                best = best.max(matched);
            }
            *state = [left, gap];
        }
        best
    }
}

/// [`SWEPT`] letters of every lane.
#[derive(Clone)]
struct Sweep {
    letters: [[u8; 64]; SWEPT],
    /// Beforehand, [`FLOOR`] where a new target starts. Afterwards, each target's best so far.
    scores: [i8; 64],
}

/// Lays the targets end to end, the longest first and each in the emptiest lane. Also gives the
/// sweep and the lane in which each ends.
fn fill_lanes(targets: &[&[u8]], lanes: usize) -> (Vec<Line<Sweep>>, Vec<(usize, usize)>) {
    let empty = Line(Sweep { letters: [[FILLER; 64]; SWEPT], scores: [i8::MAX; 64] });
    let mut order: Vec<usize> = (0..targets.len()).collect();
    order.sort_unstable_by_key(|&target| Reverse(targets[target].len()));
    let mut filled: std::collections::BinaryHeap<_> =
        (0..lanes).map(|lane| Reverse((0, lane))).collect();
    let (mut sweeps, mut ends) = (Vec::new(), vec![(0, 0); targets.len()]);
    for target in order {
        let Some(mut emptiest) = filled.peek_mut() else { break };
        let Reverse((start, lane)) = *emptiest;
        let end = start + targets[target].len().div_ceil(SWEPT).max(1);
        *emptiest = Reverse((end, lane));
        sweeps.resize(sweeps.len().max(end), empty.clone());
        sweeps[start].0.scores[lane] = FLOOR;
        let (whole, rest) = targets[target].as_chunks::<SWEPT>();
        let put = |sweep: &mut Line<Sweep>, letters: &[u8]| {
            sweep.0.letters.iter_mut().zip(letters).for_each(|(row, &code)| row[lane % 64] = code);
        };
        sweeps[start..].iter_mut().zip(whole).for_each(|(sweep, letters)| put(sweep, letters));
        put(&mut sweeps[end - 1], rest);
        ends[target] = (end - 1, lane);
    }
    (sweeps, ends)
}
