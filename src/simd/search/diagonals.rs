//! The best score without gaps on every diagonal, for several queries at once.
//!
//! The queries' columns are striped (Farrar 2007): a lane holds a few consecutive ones, each in a
//! vector of its own. A letter of the target then costs one addition a vector, and one shift in all.
//! The vectors never leave the registers. Scores are looked at after every second letter and after
//! the last, which misses a peak by little and saves a fifth of the time with AVX2.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i8x64};

use super::{FLOOR, Line, SLOTS, above_floor};
use crate::simd::{Level, dispatch, set_bits};

/// Seeds are placed to this many letters, in the query and in the target.
pub(crate) const BLOCK: usize = 24;
/// The columns that a lane can hold. Each divides [`BLOCK`], so packing does not move a seed.
const DEPTHS: [usize; 7] = [1, 2, 3, 4, 6, 8, 12];
const DEEPEST: usize = DEPTHS[DEPTHS.len() - 1];
/// Columns after each query, which take any score back to zero.
const SEPARATOR: usize = 2;
/// The most columns that a pack holds at every level.
pub(crate) const LONGEST: usize = 32 * DEEPEST - SEPARATOR;

/// Columns to look for, and the score that a diagonal must exceed.
pub(crate) struct Piece<'a> {
    pub(crate) scores: &'a [[i8; SLOTS]],
    pub(crate) threshold: u8,
}

/// A place where a diagonal exceeds its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seed {
    pub(crate) piece: usize,
    pub(crate) target: usize,
    /// The start of the block of the target.
    pub(crate) letter: usize,
    /// The start of the block of the piece.
    pub(crate) column: usize,
}

/// Pieces that share their vectors.
pub(crate) struct Pack {
    level: Level,
    depth: usize,
    /// `depth` vectors for each letter.
    scores: Vec<Line<[i8; 64]>>,
    thresholds: [i8; 64],
    /// Each lane's piece and block of columns.
    lanes: Vec<(usize, usize)>,
}

/// Puts pieces of at most [`LONGEST`] columns in few packs, by first fit from the longest down.
pub(crate) fn pack(level: Level, pieces: &[Piece]) -> Vec<Pack> {
    let width = dispatch!(level, simd => lane_count(simd));
    let lanes = |members: &[usize], depth: usize| -> usize {
        members.iter().map(|&at| (pieces[at].scores.len() + SEPARATOR).div_ceil(depth)).sum()
    };
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(pieces[at].scores.len()));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for piece in order {
        let room = width - lanes(&[piece], DEEPEST);
        match groups.iter_mut().find(|members| lanes(members, DEEPEST) <= room) {
            Some(members) => members.push(piece),
            None => groups.push(vec![piece]),
        }
    }
    let pack = |members: &Vec<usize>| {
        let depth = DEPTHS.into_iter().find(|&depth| lanes(members, depth) <= width);
        Pack::new(level, depth.unwrap_or(DEEPEST), members, pieces)
    };
    groups.iter().map(pack).collect()
}

#[inline(always)]
fn lane_count<S: Simd>(_: S) -> usize {
    S::i8s::LEN.max(32)
}

impl Pack {
    fn new(level: Level, depth: usize, members: &[usize], pieces: &[Piece]) -> Self {
        let (mut scores, mut thresholds) = (vec![Line([FLOOR; 64]); SLOTS * depth], [i8::MAX; 64]);
        let mut lanes = Vec::new();
        for &member in members {
            let piece = &pieces[member];
            for first in (0..piece.scores.len() + SEPARATOR).step_by(depth) {
                let lane = lanes.len();
                for (vector, column) in piece.scores.iter().skip(first).take(depth).enumerate() {
                    for (letter, &score) in column.iter().enumerate() {
                        scores[letter * depth + vector].0[lane] = score;
                    }
                }
                // A high score outlasts one separator, which may or may not have a lane of its own.
                if first <= piece.scores.len() {
                    thresholds[lane] = above_floor(piece.threshold);
                }
                lanes.push((member, first / BLOCK * BLOCK));
            }
        }
        Self { level, depth, scores, thresholds, lanes }
    }

    /// Gives `take` the seeds of the targets, target by target. A seed can come several times.
    pub(crate) fn seed(
        &self,
        targets: &mut dyn Iterator<Item = &[u8]>,
        take: &mut dyn FnMut(Seed),
    ) {
        macro_rules! at_depths {
            ($($depth:literal)*) => {
                match self.depth {
                    $($depth => dispatch!(self.level, simd => match lane_count(simd) {
                        64 => self.seed_with::<_, i8x64<_>, $depth>(simd, targets, take),
                        _ => self.seed_with::<_, i8x32<_>, $depth>(simd, targets, take),
                    }),)*
                    _ => unreachable!("a depth is one of DEPTHS"),
                }
            };
        }
        at_depths!(1 2 3 4 6 8 12)
    }

    #[inline(always)]
    fn seed_with<S: Simd, V: SimdInt<S, Element = i8>, const DEPTH: usize>(
        &self,
        simd: S,
        targets: &mut dyn Iterator<Item = &[u8]>,
        take: &mut dyn FnMut(Seed),
    ) {
        let table = &self.scores.as_chunks::<DEPTH>().0[..SLOTS];
        let (floor, thresholds) =
            (V::splat(simd, FLOOR), V::from_slice(simd, &self.thresholds[..V::LEN]));
        // Each block's lanes that passed. With no call in the loop, the sums stay in registers.
        let mut passed = Vec::new();
        for (target, letters) in targets.enumerate() {
            passed.resize(passed.len().max(letters.len().div_ceil(BLOCK)), 0);
            let (mut sums, mut any) = ([floor; DEPTH], 0);
            for (passed, letters) in passed.iter_mut().zip(letters.chunks(BLOCK)) {
                let mut best = [floor; 2];
                let (pairs, last) = letters.as_chunks::<2>();
                for &[first, second] in pairs {
                    extend(simd, &mut sums, &table[usize::from(first) % SLOTS]);
                    extend(simd, &mut sums, &table[usize::from(second) % SLOTS]);
                    keep_best(&mut best, &sums);
                }
                if let &[last] = last {
                    extend(simd, &mut sums, &table[usize::from(last) % SLOTS]);
                    keep_best(&mut best, &sums);
                }
                *passed = best[0].max(best[1]).simd_gt(thresholds).to_bitmask();
                any |= *passed;
            }
            if any != 0 {
                self.report(target, &passed[..letters.len().div_ceil(BLOCK)], take);
            }
        }
    }

    fn report(&self, target: usize, passed: &[u64], take: &mut dyn FnMut(Seed)) {
        for (block, &lanes) in passed.iter().enumerate() {
            for (piece, column) in set_bits(lanes).map(|lane| self.lanes[lane]) {
                take(Seed { piece, target, letter: block * BLOCK, column });
            }
        }
    }
}

/// Moves every diagonal on by one letter.
#[inline(always)]
fn extend<S: Simd, V: SimdInt<S, Element = i8>, const DEPTH: usize>(
    simd: S,
    sums: &mut [V; DEPTH],
    scores: &[Line<[i8; 64]>; DEPTH],
) {
    // The last lane ends with a separator, so what comes round is zero.
    let mut diagonal = sums[DEPTH - 1].rotate_elements_right::<1>();
    for (sum, Line(scores)) in sums.iter_mut().zip(scores) {
        let next = diagonal.saturating_add(V::from_slice(simd, &scores[..V::LEN]));
        diagonal = std::mem::replace(sum, next);
    }
}

#[inline(always)]
fn keep_best<S: Simd, V: SimdInt<S>, const DEPTH: usize>(best: &mut [V; 2], sums: &[V; DEPTH]) {
    for (vector, &sum) in sums.iter().enumerate() {
        best[vector % 2] = best[vector % 2].max(sum);
    }
}
